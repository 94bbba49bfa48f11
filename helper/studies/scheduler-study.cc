// SPDX-License-Identifier: GPL-2.0-only

#include "helper/results/table.h"
#include "model/core/text.h"
#include "studies.h"
#include "troubled-network.h"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <iterator>

namespace ns3::themis
{

namespace
{

using Flags = Study::Flags;
using Words = Study::Words;

const std::string FIRST = "Switch(4,800Gbps,700ns)_";
const std::string SWITCHES = FIRST + "Switch(8,800Gbps,1700ns)";

constexpr int ITERATIONS = 10;

std::string
MakeClos(const std::string& oversubscription)
{
    return FIRST + "Clos(8,800Gbps,1700ns,leaf=2,spines=2,oversub=" + oversubscription + ")";
}

class SchedulerStudy
{
  public:
    explicit SchedulerStudy(Study& study)
        : m_study(study)
    {
    }

    void Run()
    {
        Vary("chunks",
             "Chunks",
             "A healthy network",
             {"2", "4", "8", "16", "64", "256"},
             [](const std::string& value) {
                 return Flags{{"chunks", value}, {"iterations", "1"}};
             });
        Vary("jitter",
             "Jitter (us)",
             "NPUs that start out of step, mean of three seeds",
             {"0", "1", "10", "100"},
             [](const std::string& value) {
                 return Flags{{"jitter", value + "us"},
                              {"iterations", "2"},
                              {"RngRun", value == "0" ? "1" : "1,2,3"}};
             });
        Vary("slow",
             "Rate of dimension 2",
             "A slowed dimension",
             {"1", "0.75", "0.5", "0.25", "0.125"},
             [](const std::string& value) {
                 return Flags{{"fault", "slow(dim=2,factor=" + value + ")"}};
             });
        Vary("link",
             "Rate of one link",
             "One slow link in dimension 2",
             {"1", "0.5", "0.25", "0.125", "0.0625"},
             [](const std::string& value) {
                 return Flags{{"fault", "slow(dim=2,rank=5,factor=" + value + ")"}};
             });
        Vary("hashed",
             "Oversubscription",
             "Leaves and spines, one hashed path",
             {"1", "2", "4", "8"},
             [](const std::string& value) {
                 return Flags{{"topology", MakeClos(value)},
                              {"paths", "hashed"},
                              {"iterations", "4"}};
             });
        Vary("oversubscription",
             "Oversubscription",
             "Leaves and spines, spread over paths",
             {"1", "2", "4", "8"},
             [](const std::string& value) {
                 return Flags{{"topology", MakeClos(value)}, {"iterations", "4"}};
             });
        Vary("controller",
             "Controller",
             "Oversubscribed twice",
             {"none", "dcqcn", "hpcc", "timely", "swift", "dctcp"},
             [](const std::string& value) {
                 return Flags{{"topology", MakeClos("2")}, {"cc", value}, {"iterations", "4"}};
             });
        Vary("loss",
             "Chance of loss on a link",
             "Go-back-N, mean of three seeds",
             {"0", "1e-6", "1e-5", "1e-4", "1e-3"},
             [](const std::string& value) {
                 return Flags{{"loss", value},
                              {"iterations", "2"},
                              {"RngRun", value == "0" ? "1" : "1,2,3"}};
             });
        CompareWithTruth();
    }

  private:
    /// \return the mean microseconds of each scheduler
    std::vector<double> Time(const Flags& flags, const Words& schedulers = SCHEDULERS) const
    {
        const std::vector<RunResult> runs = Simulate(flags, boost::join(schedulers, ","));
        std::vector<double> times(schedulers.size());
        for (const RunResult& run : runs)
        {
            const auto index =
                std::find(schedulers.begin(), schedulers.end(), SpellSetting(run, "scheduler")) -
                schedulers.begin();
            times[index] += run.completionNs.value() / 1e3 *
                            static_cast<double>(schedulers.size()) /
                            static_cast<double>(runs.size());
        }
        return times;
    }

    std::vector<RunResult> Simulate(const Flags& flags, const std::string& schedulers) const
    {
        Flags all = {{"topology", SWITCHES},
                     {"size", "64MiB"},
                     {"chunks", "64"},
                     {"iterations", std::to_string(ITERATIONS)},
                     {"scheduler", schedulers},
                     {"verify", "1"}};
        all.insert(all.end(), flags.begin(), flags.end());
        if (m_study.trial)
        {
            all.insert(all.end(), {{"size", "64KiB"}, {"chunks", "1"}, {"iterations", "1"}});
        }
        return m_study.Simulate(all);
    }

    /// \return the least time of optimal, when it is told each of some rates for dimension 2
    double TimeTold(Flags flags, const Words& rates) const
    {
        flags.emplace_back("planned-rates", "1_" + boost::join(rates, ",1_"));
        double least = std::numeric_limits<double>::infinity();
        for (const RunResult& run : Simulate(flags, "optimal"))
        {
            least = std::min(least, run.completionNs.value() / 1e3);
        }
        return least;
    }

    static Words MakeRow(const std::string& label, const std::vector<double>& numbers)
    {
        Words row = {label};
        for (double number : numbers)
        {
            row.push_back(FormatFixed(number, number < 10 ? 2 : 0));
        }
        return row;
    }

    static Table StartTable(const std::string& title, const std::string& first)
    {
        Table table{title + " (us)", {SCHEDULERS}, 1};
        table.rows[0].insert(table.rows[0].begin(), first);
        return table;
    }

    void Vary(const std::string& name,
              const std::string& axis,
              const std::string& title,
              Words values,
              const std::function<Flags(const std::string&)>& makeFlags)
    {
        values.resize(m_study.trial ? 2 : values.size());
        Table table = StartTable(title, axis);
        Rows rows;
        std::vector<std::pair<std::string, double>> tics;
        for (const std::string& value : values)
        {
            const std::vector<double> times = Time(makeFlags(value));
            table.rows.push_back(MakeRow(value, times));
            tics.emplace_back(value, rows.size());
            rows.push_back({tics.back().second,
                            times[0] / times[1],
                            times[0] / times[2],
                            times[0] / times[3]});
        }
        m_study.text += table.ToText() + "\n";

        Figure figure{name, title + ": speed-up over the baseline. Bars below 1 are losses."};
        const std::string block = AddBlock(figure, title, "place\tthemis\toptimal\tadaptive", rows);
        Words parts;
        for (int i = 1; i <= 3; ++i)
        {
            parts.push_back(Concat(block,
                                   " using ($1 + ",
                                   0.26 * (i - 2),
                                   "):",
                                   i + 1,
                                   " with boxes lt ",
                                   i,
                                   " dt 1 lw 0.3 title ",
                                   QuoteForGnuplot(SCHEDULERS[i])));
        }
        PanelStack stack{axis,
                         "Speed-up over baseline",
                         Concat("set xrange [-0.6:",
                                static_cast<double>(values.size()) - 0.4,
                                "]\nset yrange [0:*]\nset ytics 0.5\nset xtics scale 0 ",
                                ListTics(tics),
                                "\nset boxwidth 0.26\nset style fill solid border lc \"black\"\n"
                                "set arrow from graph 0, first 1 to graph 1, first 1 nohead front "
                                "lc \"black\" lw 0.6\n"),
                         1.3};
        stack.panels.emplace_back(title, Plot(parts));
        m_study.Keep(figure, stack);
    }

    /// Each NPU sends its next in dimension 2 three quarters of the line rate.
    Flags MakeBackground(const std::string& name,
                         const std::vector<std::pair<int, int>>& spans) const
    {
        return {{"background",
                 WriteCrossTraffic(m_study, name, Topology::Parse(SWITCHES), 1, 0.75, spans)}};
    }

    void CompareWithTruth()
    {
        Table table =
            StartTable("Ten iterations, beside a planner that is told the rates", "Trouble");
        table.rows[0].insert(table.rows[0].end(), {"told", "adaptive / told", "replans"});
        const auto add = [&](const std::string& name, const Flags& flags, double told) {
            std::vector<double> times = Time(flags);
            times.insert(times.end(), {told, times.back() / told});
            table.rows.push_back(MakeRow(name, times));
            table.rows.back().push_back(
                std::to_string(Simulate(flags, "adaptive")[0].replans.value()));
        };
        const double healthy = Time({}, {"optimal"})[0];
        add("none", {}, healthy);
        for (const auto& [name, fault] : {std::pair("dimension at 1/4", "slow(dim=2,factor=0.25)"),
                                          {"one link at 1/4", "slow(dim=2,rank=5,factor=0.25)"},
                                          {"one NPU at 1/4", "slow(rank=5,factor=0.25)"}})
        {
            add(name, {{"fault", fault}}, TimeTold({{"fault", fault}}, {"1", "0.25", "0.2"}));
        }

        const Flags clos = {{"topology", MakeClos("2")}};
        add("oversubscribed twice", clos, Time(clos, {"optimal"})[0]);

        // This planner goes at the pace of steady traffic while there is some, and else at the
        // healthy one.
        const std::vector<std::pair<int, int>> spans = {{1000, 3000}, {4500, 6500}};
        Flags steady = MakeBackground("steady-flows.txt", {{0, 2500}});
        steady.emplace_back("iterations", "2");
        const double busy = TimeTold(steady, {"0.3", "0.25", "0.2"}) / 2 * ITERATIONS;
        double told = healthy;
        for (const auto& [from, until] : spans)
        {
            told += std::clamp<double>((told - from) * busy / healthy, 0, until - from) *
                    (1 - healthy / busy);
        }
        add("traffic that comes and goes", MakeBackground("bursts-of-flows.txt", spans), told);
        m_study.text += table.ToText();
    }

    Study& m_study;
};

} // namespace

void
CompareSchedulers(Study& study)
{
    SchedulerStudy(study).Run();
}

} // namespace ns3::themis
