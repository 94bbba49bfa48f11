// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-results-helper.h"

#include "exit-status.h"
#include "explain/explanation-text.h"
#include "files/output-file.h"
#include "results/figures/figures.h"
#include "results/html-report.h"
#include "results/manifest.h"
#include "results/record.h"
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

Record
ReadRecordFor(const Scenario& scenario, const std::filesystem::path& path)
{
    try
    {
        return Record::Read(path);
    }
    catch (const InputError& error)
    {
        throw InputError(scenario.Locate("open") + error.what());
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

/// Writes the figures and the report, unless they are not wanted.
void
Draw(const Record& record, ResultsFolder& folder)
{
    const Scenario& scenario = record.scenario;
    const Options options = ReadOptions(scenario);
    const std::string shortcuts = NoteShortcuts(record.results);
    std::cout << (shortcuts.empty() ? "" : "\n" + shortcuts);
    if (!options.plots)
    {
        std::cout << "\nResults are in " << folder.GetPath().string() << "\n";
        return;
    }
    std::vector<std::string> notes = record.notes;
    const std::vector<Figure> figures =
        MakeFigures(record.results, folder.GetPath(), options.traces, options.figures, notes);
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
    std::vector<std::string> words = scenario.SpellFlags();
    words.insert(words.begin(), record.program);
    folder.Write("report.html",
                 MakeReport(record.results, figures, folder.GetPath(), notes, QuoteCommand(words)));
    std::cout << "\nResults are in " << (folder.GetPath() / "report.html").string() << "\n";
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
    ResultsFolder folder(ReadOptions(m_scenario).out);
    if (IsOfOtherCode(folder.GetPath())) // This code could not make that summary again.
    {
        Say("the summary of another release or build is kept in " + folder.KeepCopy().string());
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - m_start;
    record.Write(folder, MakeManifest(m_command, elapsed.count()));
    folder.RemoveStale(); // Now, so that old figures never stand beside this summary.
    Draw(record, folder);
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
        if (!Contains({"open", "plots", "plot-curves", "plot-flows", "style"}, name))
        {
            throw InputError("--open simulates nothing, and so does not go with --" + name);
        }
    }
    const std::filesystem::path path = m_scenario.GetEntries().at("open").text;
    std::optional<ResultsFolder> folder;
    if (std::error_code ignored; std::filesystem::exists(path / "summary.json", ignored))
    {
        folder.emplace(path); // No other summary is written until this one is drawn.
    }
    Record record = ReadRecordFor(m_scenario, path);
    record.scenario.Set("plots", "1");
    record.scenario.Overlay(m_scenario);
    const std::vector<RunResult>& runs = record.results.GetRuns();
    const Options options = ReadOptions(record.scenario);
    options.figures.Check(runs[0].npus);
    const TraceSettings& traces = options.traces;
    const auto isDamaged = [&](const RunResult& run) {
        return run.ok && !RunStore(path, traces).HasTraces(run.folder);
    };
    if (traces.IsAnythingOn() && std::any_of(runs.begin(), runs.end(), isDamaged))
    {
        record.notes.emplace_back(
            "traces are missing or were changed, so nothing is drawn from them");
        record.scenario.Set("trace", "none");
    }
    SayTroubles(record.results, record.notes);
    PrintTables(record.results);
    Draw(record, folder ? *folder : folder.emplace(path));
    return runs;
}

std::vector<RunResult>
ResultsHelper::Read(const std::string& folder)
{
    return Record::Read(folder).results.GetRuns();
}

} // namespace ns3::themis
