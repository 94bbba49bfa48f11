// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-results-helper.h"

#include "exit-status.h"
#include "explain/explanation-text.h"
#include "files/output-file.h"
#include "results/figures/figures.h"
#include "results/html-report.h"
#include "results/manifest.h"
#include "results/opened-folders.h"
#include "results/statistics.h"
#include "results/table.h"
#include "sweep/run-store.h"

#include <boost/algorithm/string/join.hpp>
#include <cerrno>
#include <iostream>
#include <utility>

namespace ns3::themis
{

namespace
{

/// \return what a function returns, with the place of --open before its complaints
template <typename Work>
auto
BlameOpen(const Scenario& scenario, Work work)
{
    try
    {
        return work();
    }
    catch (const InputError& error)
    {
        throw InputError(scenario.Locate("open") + error.what());
    }
}

/// \return where opened folders are drawn, unless that is the one folder itself
std::optional<std::filesystem::path>
ChooseOtherFolder(const Scenario& scenario, const std::vector<NamedFolder>& sources)
{
    if (!scenario.IsGiven("out"))
    {
        return sources.size() == 1 ? std::nullopt
                                   : throw InputError("--open with several folders needs --out, "
                                                      "for the figures that they share");
    }
    const std::filesystem::path out = scenario.GetEntries().at("out").text;
    std::error_code ignored;
    if (sources.size() == 1 && std::filesystem::equivalent(out, sources[0].path, ignored))
    {
        return std::nullopt;
    }
    if (out.empty() || std::filesystem::exists(out / "summary.json", ignored))
    {
        throw InputError(scenario.Locate("out") + Quote(out) +
                         (out.empty()
                              ? " names no folder"
                              : " has results of its own; name a new folder for the figures"));
    }
    return out;
}

/// \throws InputError if the user asks for a figure whose trace no run has
void
CheckTraced(const Scenario& scenario, const OpenedFolders& opened)
{
    for (const auto& [flag, kind] : {std::pair("plot-ports", "queues"), {"plot-senders", "links"}})
    {
        const auto hasIt = [wanted = kind](const auto& run) { return run.second.IsOn(wanted); };
        if (scenario.IsGiven(flag) && !scenario.GetEntries().at(flag).text.empty() &&
            std::none_of(opened.traces.begin(), opened.traces.end(), hasIt))
        {
            throw InputError(Concat(scenario.Locate(flag),
                                    "there is no trace of ",
                                    kind,
                                    "; give this flag to the command that simulates"));
        }
    }
}

std::vector<std::string>
NoteCutTraces(const std::vector<RunResult>& runs)
{
    std::vector<std::string> notes;
    for (const RunResult& run : runs)
    {
        for (const RunResult::CutTrace& cut : run.cutTraces)
        {
            notes.push_back(run.folder + "/" + cut.note);
        }
    }
    return notes;
}

void
SayTroubles(const Results& results, const std::vector<std::string>& notes)
{
    for (const RunResult& run : results.GetRuns())
    {
        if (!run.ok)
        {
            Say(results.DescribeFailure(run));
        }
        if (!run.warnings.empty())
        {
            Say(Concat(run.folder.empty() ? "warning" : run.folder,
                       ": ",
                       boost::join(run.warnings, "; ")));
        }
    }
    std::for_each(notes.begin(), notes.end(), Say);
}

void
PrintTables(const Results& results)
{
    const char* gap = "";
    for (const Table& table : MakeTables(results))
    {
        std::cout << std::exchange(gap, "\n") << table.ToText();
    }
    std::cout << (HasRepetitions(results) ? "\n" + MakeMeansTable(results).ToText() : "")
              << SpellExplanations(results) << std::flush;
}

/// \return a sentence on the runs that were not simulated in full, or nothing
std::string
NoteShortcuts(const Results& results)
{
    std::set<std::string> texts;
    size_t count = 0;
    for (const RunResult& run : results.GetRuns())
    {
        count += run.simulatedHops.value_or(run.packetHops) < run.packetHops;
        texts.insert(run.shortcuts);
    }
    return count == 0          ? ""
           : texts.size() == 1 ? Concat("Shortcuts: ", *texts.begin(), ".")
                               : Concat("Shortcuts were taken in ",
                                        count,
                                        " of the runs, and summary.json says which.");
}

/**
 * Writes the figures and the report, unless they are not wanted.
 * \param words the flags of a command that makes them again
 */
void
Draw(const Record& record,
     const TracesOfRun& getTraces,
     std::vector<std::string> words,
     ResultsFolder& folder)
{
    const Scenario& scenario = record.scenario;
    const Options options = ReadOptions(scenario);
    const std::string shortcuts = NoteShortcuts(record.results);
    std::cout << "\n" << (shortcuts.empty() ? "" : shortcuts + "\n");
    if (!options.plots)
    {
        std::cout << "Results are in " << folder.GetPath().string() << "\n";
        return;
    }
    std::vector<std::string> notes = record.notes;
    const std::vector<Figure> figures =
        MakeFigures(Results(record.results.GetRuns(), scenario.GetSwept()),
                    folder.GetPath(),
                    getTraces,
                    options.figures,
                    notes);
    std::for_each(notes.begin() + static_cast<ptrdiff_t>(record.notes.size()), notes.end(), Say);
    bool drawn = true;
    for (const Figure& figure : figures)
    {
        drawn = WriteFigure(figure, folder);
    }
    if (!drawn)
    {
        Say("gnuplot is not installed, so the figures' scripts and data are written but not "
            "drawn");
    }
    if (!shortcuts.empty())
    {
        notes.push_back(shortcuts);
    }
    words.insert(words.begin(), record.program);
    folder.Write("report.html",
                 MakeReport(record.results, figures, folder.GetPath(), notes, QuoteCommand(words)));
    std::cout << "Results are in " << (folder.GetPath() / "report.html").string() << "\n";
}

} // namespace

ResultsHelper::ResultsHelper(Scenario scenario)
    : m_scenario(std::move(scenario)),
      m_command{program_invocation_name}
{
}

void
ResultsHelper::SetCommand(std::vector<std::string> words)
{
    m_command = std::move(words);
}

void
ResultsHelper::Write(const std::vector<RunResult>& runs) const
{
    if (runs.empty())
    {
        throw InputError("there are no results to write");
    }
    const Record record{m_command.at(0),
                        m_scenario,
                        Results(runs, m_scenario.GetSwept()),
                        NoteCutTraces(runs)};
    SayTroubles(record.results, record.notes);
    PrintTables(record.results);
    const Options options = ReadOptions(m_scenario);
    ResultsFolder folder(options.out);
    if (IsOfOtherCode(folder.GetPath())) // This code could not make that summary again.
    {
        Say("the summary of another release or build is kept in " + folder.KeepCopy().string());
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - m_start;
    record.Write(folder, MakeManifest(m_command, elapsed.count()));
    folder.RemoveStale(); // Now, so that old figures never stand beside this summary.
    Draw(
        record,
        [&](const RunResult&) -> const TraceSettings& { return options.traces; },
        m_scenario.SpellFlags(),
        folder);
}

void
ResultsHelper::PrintTroubles(const std::vector<RunResult>& runs) const
{
    SayTroubles(Results(runs, m_scenario.GetSwept()), NoteCutTraces(runs));
}

std::vector<RunResult>
ResultsHelper::Open() const
{
    if (!m_scenario.IsGiven("open"))
    {
        throw InputError("set open to the folder that is to be opened");
    }
    for (const auto& [name, entry] : m_scenario.GetEntries())
    {
        if (!Contains({"open",
                       "plots",
                       "plot-curves",
                       "plot-flows",
                       "plot-ports",
                       "plot-senders",
                       "style",
                       "out"},
                      name))
        {
            throw InputError("--open simulates nothing, and so does not go with --" + name);
        }
    }
    const std::string& text = m_scenario.GetEntries().at("open").text;
    const auto sources = BlameOpen(m_scenario, [&] { return ListNamedFolders(text); });
    const std::optional<std::filesystem::path> other = ChooseOtherFolder(m_scenario, sources);
    const std::filesystem::path path = other.value_or(sources[0].path);
    std::optional<ResultsFolder> folder;
    if (std::error_code ignored; std::filesystem::exists(path / "summary.json", ignored))
    {
        folder.emplace(path); // No other summary is written until this one is drawn.
    }
    OpenedFolders opened =
        BlameOpen(m_scenario, [&] { return OpenedFolders::Read(sources, path); });
    Record& record = opened.record;
    record.scenario.Set("plots", "1");
    record.scenario.Overlay(m_scenario);
    const std::vector<RunResult>& runs = record.results.GetRuns();
    ReadOptions(record.scenario)
        .figures.Check(
            std::max_element(runs.begin(), runs.end(), [](const RunResult& a, const RunResult& b) {
                return a.npus < b.npus;
            })->npus);
    CheckTraced(m_scenario, opened);
    SayTroubles(record.results, record.notes);
    PrintTables(record.results);

    std::vector<std::string> words =
        (sources.size() > 1 ? m_scenario : record.scenario).SpellFlags();
    if (sources.size() > 1)
    {
        words.insert(words.begin(), {"--open=" + text, "--out=" + path.string()});
    }
    if (!folder)
    {
        folder.emplace(path);
    }
    if (other)
    {
        WriteTables(record.results, *folder);
        folder->RemoveStale();
    }
    Draw(
        record,
        [&](const RunResult& run) -> const TraceSettings& { return opened.traces.at(run.folder); },
        words,
        *folder);
    return runs;
}

std::vector<RunResult>
ResultsHelper::Read(const std::string& folder)
{
    return Record::Read(folder).results.GetRuns();
}

} // namespace ns3::themis
