// SPDX-License-Identifier: GPL-2.0-only

// Runs seeded random cases, each in a process of its own, and prints those that fail.

#include "helper/exit-status.h"
#include "helper/files/json.h"
#include "helper/results/manifest.h"
#include "helper/sweep/process-pool.h"
#include "trial.h"

#include "ns3/command-line.h"
#include "ns3/themis-topology-helper.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace ns3::themis::soak
{

namespace
{

struct Options
{
    uint64_t runs = 1000;
    uint64_t first = 1;
    uint32_t processes = CountProcessors();
    uint32_t seconds = 10;
    uint32_t examples = 5;
    bool show = false;
    bool regular = false;
};

/// Memory that a child shares with its parent, and that outlasts a crash.
struct Slate
{
    char command[8192]; ///< of the simulation that began last
    char verdict[32768];
};

template <typename Result>
Result
Require(Result result, Result bad, const char* what)
{
    return result != bad ? result : throw std::system_error(errno, std::generic_category(), what);
}

std::string
SpellCommand(const Case& drawn)
{
    std::vector<std::string> words = drawn.ListArguments();
    words.insert(words.begin(), "utils/run");
    return QuoteCommand(words);
}

[[noreturn]] void
Serve(const Case& drawn, const Options& options, Slate& slate)
{
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    const Verdict verdict = (options.regular ? TryRegular : Try)(drawn, [&](const Case& next) {
        std::snprintf(slate.command, sizeof(slate.command), "%s", SpellCommand(next).c_str());
        const itimerval limit{{0, 0}, {static_cast<time_t>(options.seconds), 0}};
        setitimer(ITIMER_PROF, &limit, nullptr);
    });
    const Json json = {{"complaint", verdict.complaint},
                       {"details", verdict.details.substr(0, 600)},
                       {"finished", verdict.finished},
                       {"chance", verdict.chance},
                       {"difference", verdict.difference ? Json(*verdict.difference) : Json()},
                       {"met", verdict.met}};
    std::snprintf(slate.verdict, sizeof(slate.verdict), "%s", json.dump().c_str());
    _exit(0);
}

class Soak
{
  public:
    explicit Soak(const Options& options)
        : m_options(options)
    {
        std::string pattern = std::filesystem::temp_directory_path() / "themis-soak-XXXXXX";
        m_folder = Require<char*>(mkdtemp(pattern.data()), nullptr, "mkdtemp");
    }

    /// \return whether all cases pass
    bool Run()
    {
        // The children then inherit ns-3's tables, which take longer to make than most cases run.
        Try({m_folder, {{"topology", "Switch(2,100Gbps,1us)"}, {"size", "1"}, {"verify", "1"}}},
            [](const Case&) {});
        for (uint64_t i = 0; i < m_options.runs; ++i)
        {
            if (m_children.size() >= m_options.processes)
            {
                Reap();
            }
            Start(m_options.first + i);
        }
        while (!m_children.empty())
        {
            Reap();
        }
        std::error_code unlessEmpty;
        std::filesystem::remove(m_folder, unlessEmpty);
        Summarise();
        return m_complaints.empty();
    }

  private:
    std::filesystem::path GetFolder(uint64_t seed) const
    {
        return m_folder / std::to_string(seed);
    }

    void Start(uint64_t seed)
    {
        const Case drawn = (m_options.regular ? DrawRegularCase : DrawCase)(seed, GetFolder(seed));
        drawn.WriteFiles();
        auto* slate = static_cast<Slate*>(Require(
            mmap(nullptr, sizeof(Slate), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
            MAP_FAILED,
            "mmap"));
        std::cout.flush();
        const pid_t pid = Require(fork(), -1, "fork");
        if (pid == 0)
        {
            Serve(drawn, m_options, *slate);
        }
        m_children[pid] = {seed, slate};
    }

    void Reap()
    {
        int status = 0;
        rusage usage{};
        const auto child = m_children.extract(Require(wait4(-1, &status, 0, &usage), -1, "wait"));
        const auto [seed, slate] = child.mapped();
        const double seconds =
            static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
            1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
        m_seconds += seconds;
        const bool late = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
        const Json verdict =
            status == 0 && slate->verdict[0]
                ? Json::parse(slate->verdict)
                : Json{{"complaint", late ? "it does not end" : "it crashes"},
                       {"details",
                        WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                            : Concat("exit status ", WEXITSTATUS(status))}};
        const std::string complaint = verdict["complaint"];
        const bool failed = !complaint.empty();
        if ((failed && ++m_complaints[complaint] <= m_options.examples) || m_options.show)
        {
            std::cout << "Seed " << seed << " (" << std::lround(1e3 * seconds) << " ms): "
                      << (failed ? Concat(complaint, ": ", verdict["details"].get<std::string>())
                                 : "passes")
                      << "\n  " << slate->command << "\n";
        }
        else
        {
            std::filesystem::remove_all(GetFolder(seed));
        }
        m_finished += !failed && verdict["finished"];
        m_diagnosed += !failed && !verdict["finished"];
        for (const Json& counter : verdict.value("met", Json::array()))
        {
            ++m_met[counter];
        }
        if (verdict.value("difference", Json()).is_number())
        {
            m_differences[verdict["chance"].get<bool>()].push_back(
                100 * std::abs(verdict["difference"].get<double>()));
        }
        munmap(slate, sizeof(Slate));
    }

    void Summarise()
    {
        std::cout << std::fixed << std::setprecision(2) << "\n"
                  << m_options.runs << " cases in " << m_seconds << " CPU seconds: " << m_finished
                  << " finished, " << m_diagnosed << " ended with a true diagnosis, "
                  << m_options.runs - m_finished - m_diagnosed << " failed\n";
        for (const auto& [complaint, count] : m_complaints)
        {
            std::cout << std::setw(8) << count << " FAILED: " << complaint << "\n";
        }
        for (const auto& [counter, count] : m_met)
        {
            std::cout << std::setw(8) << count << " had " << counter << "\n";
        }
        std::cout << (m_options.regular ? "\nShortcuts from none, in %"
                                        : "\nTrains from packets, in %")
                  << "    cases   median       90       99     99.9    worst\n";
        for (const bool chance : {false, true})
        {
            std::vector<double>& all = m_differences[chance];
            if (chance && m_options.regular)
            {
                break;
            }
            std::sort(all.begin(), all.end());
            std::cout << (chance ? "  with chance            " : "  without chance         ")
                      << std::setw(9) << all.size();
            for (const size_t perMille : {500, 900, 990, 999, 1000})
            {
                std::cout << std::setw(9)
                          << (all.empty() ? 0 : all[(all.size() - 1) * perMille / 1000]);
            }
            std::cout << "\n";
        }
    }

    Options m_options;
    std::filesystem::path m_folder;
    std::map<pid_t, std::pair<uint64_t, Slate*>> m_children;
    double m_seconds = 0;
    uint64_t m_finished = 0;
    uint64_t m_diagnosed = 0;
    std::map<std::string, uint64_t> m_complaints;
    std::map<std::string, uint64_t> m_met;
    std::map<bool, std::vector<double>> m_differences; ///< by whether chance had a part
};

} // namespace

} // namespace ns3::themis::soak

int
main(int argc, char* argv[])
{
    using namespace ns3::themis;
    ConfigureSimulator();
    soak::Options options;
    ns3::CommandLine line;
    line.Usage("Runs seeded random cases at both fidelities, and prints those that fail.");
    line.AddValue("runs", "How many cases", options.runs);
    line.AddValue("first", "The seed of the first; the others count up", options.first);
    line.AddValue("processes", "Cases at a time", options.processes);
    line.AddValue("seconds",
                  "Of CPU time, after which a simulation counts as hung",
                  options.seconds);
    line.AddValue("examples", "How many failures of each kind to print", options.examples);
    line.AddValue("regular",
                  "Draw cases that fold or repeat, and compare them with --fold=off",
                  options.regular);
    line.AddValue("show", "Print every case, and keep its files", options.show);
    line.Parse(argc, argv);
    options.processes = std::max(options.processes, 1U);
    return RunGuarded("themis-soak", [&] { return soak::Soak(options).Run() ? 0 : 1; });
}
