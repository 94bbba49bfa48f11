// SPDX-License-Identifier: GPL-2.0-only

#include "figures.h"

#include "figure-makers.h"
#include "gantt-figure.h"
#include "model/core/text.h"

#include <boost/algorithm/string/join.hpp>
#include <utility>

namespace ns3::themis
{

namespace
{

const char* const OF_FIRST_SEED = " Of several seeds, the first is drawn.";

template <typename Test>
Comparison
SelectRuns(const Comparison& runs, Test test)
{
    Comparison selected;
    std::copy_if(runs.begin(), runs.end(), std::back_inserter(selected), test);
    return selected;
}

void
AddFigures(std::vector<Figure>& figures, const std::vector<Figure>& more)
{
    figures.insert(figures.end(), more.begin(), more.end());
}

/// \return a run for each setting that has a finished one
Comparison
ListShownRuns(const Results& results,
              const std::filesystem::path& folder,
              const TracesOfRun& getTraces)
{
    Comparison runs;
    for (const std::vector<size_t>& series : ListSeries(results, {}))
    {
        std::vector<const RunResult*> finished;
        std::set<std::string> folders; // A run that is listed twice is still one sample.
        for (size_t i : series)
        {
            if (const RunResult& run = results.GetRuns()[i];
                run.ok && (run.folder.empty() || folders.insert(run.folder).second))
            {
                finished.push_back(&run);
            }
        }
        if (!finished.empty())
        {
            const RunResult& run = *finished[0];
            const std::string name = results.NameSettings(run, CHANCE_FLAGS);
            runs.push_back({name.empty()
                                ? SpellSetting(run, run.jobs.empty() ? "scheduler" : "placement")
                                : name,
                            folder / run.folder,
                            &run,
                            finished,
                            &getTraces(run)});
        }
    }
    return runs;
}

/// A figure that is drawn from a trace.
struct TraceFigure
{
    const char* kind;
    std::string file;
    std::function<Figure(const Comparison&)> draw;
    /// Null unless it is of some NPUs only; then what it has of the others by default.
    const char* besides = nullptr;
};

/// \return sentences for a caption, on what the traces of some runs leave out
std::string
DescribeTraces(const TraceFigure& maker, const Comparison& runs)
{
    std::map<std::string, std::vector<std::string>> names;
    for (const ShownRun& run : runs)
    {
        names[!run.traces->IsOn(maker.kind)
                  ? " There is no trace."
                  : (maker.besides ? run.traces->DescribeNpus(run.run->npus, maker.besides) : "") +
                        run.traces->DescribeDimensions() + run.traces->DescribeWindow()]
            .push_back(run.name);
    }
    std::string text = DescribeMeans(runs).empty() ? "" : OF_FIRST_SEED;
    for (const auto& [sentences, whose] : names)
    {
        text += names.size() == 1 || sentences.empty()
                    ? sentences
                    : Concat(" For ", boost::join(whose, "; "), ":", sentences);
    }
    return text;
}

/// \param notes gets a line for each figure left out
std::vector<Figure>
DrawTraces(const Comparison& all, const FigureSettings& settings, std::vector<std::string>& notes)
{
    using Runs = const Comparison&;
    const TraceFigure makers[] = {
        {"links", "dimensions.csv", [](Runs runs) { return DrawTimeline(runs, false); }},
        {"links", "links.csv", DrawHeatMap, "the busiest other ports"},
        {"links", "dimensions.csv", DrawTotalRate},
        {"links",
         "links.csv",
         [&](Runs runs) { return DrawSenders(runs, settings.senders); },
         settings.senders.empty() ? "" : nullptr},
        {"chunks", "chunks.csv", DrawGantt},
        {"activity", "activity.csv", DrawActivity, ""},
        {"queues", "dimensions.csv", DrawQueues},
        {"queues", "queues.csv", [&](Runs runs) { return DrawPortQueues(runs, settings.ports); }},
        {"packets", "packets.csv", [&](Runs runs) { return DrawSequence(runs, settings.flows); }},
        {"flows", "flows.csv", DrawCompletionCdf, "all background and listed flows"},
        {"flows", "flows.csv", DrawSlowdown, "all background and listed flows"},
    };
    std::vector<Figure> figures;
    for (const TraceFigure& maker : makers)
    {
        const Comparison runs = SelectRuns(all, [&](const ShownRun& run) {
            if (maker.file == "chunks.csv" && run.traces->IsOn(maker.kind) && RunsWholeFile(run))
            {
                notes.push_back(
                    Concat("gantt leaves out the run ",
                           run.name,
                           ", whose MSCCL file is the whole collective and has no stages"));
                return false;
            }
            return run.traces->IsOn(maker.kind) &&
                   (run.run->workload || run.run->serving || maker.file != "activity.csv");
        });
        // The start of a run is no sample of the whole.
        const auto isCut = [&](const ShownRun& run) {
            const auto& cuts = run.run->cutTraces;
            return std::any_of(cuts.begin(), cuts.end(), [&](const RunResult::CutTrace& cut) {
                return cut.file == maker.file;
            });
        };
        if (std::any_of(runs.begin(), runs.end(), isCut))
        {
            if (const std::string note =
                    "nothing is drawn from a " + maker.file + " that is cut short";
                !Contains(notes, note))
            {
                notes.push_back(note);
            }
        }
        else if (!runs.empty())
        {
            figures.push_back(maker.draw(runs));
            figures.back().caption += DescribeTraces(maker, all);
        }
    }
    return figures;
}

std::vector<Figure>
DrawCluster(const Comparison& runs)
{
    std::vector<Figure> figures = {
        DrawJobs(runs),
        DrawJobCdf(runs, "completion", "Completion time", &JobResult::completionNs, true),
        DrawJobCdf(runs, "wait", "Wait", &JobResult::waitNs, true)};
    figures[0].caption += DescribeMeans(runs).empty() ? "" : OF_FIRST_SEED;
    if (std::all_of(runs.begin(), runs.end(), [](const ShownRun& run) {
            return run.run->jobs[0].slowdown.has_value();
        }))
    {
        figures.push_back(DrawJobCdf(runs,
                                     "slowdown",
                                     "Slowdown against running alone",
                                     &JobResult::slowdown,
                                     false));
    }
    return figures;
}

/// \return each figure that some of the runs have something for
std::vector<Figure>
DrawComparison(const Comparison& all,
               const FigureSettings& settings,
               std::vector<std::string>& notes)
{
    using Run = const ShownRun&;
    std::vector<Figure> figures;
    const auto isExplained = [](Run run) {
        return std::all_of(run.repetitions.begin(),
                           run.repetitions.end(),
                           [](const RunResult* each) { return each->explanation.has_value(); });
    };
    if (const Comparison runs = SelectRuns(all, isExplained); !runs.empty())
    {
        figures = {DrawExplanation(runs), DrawCauses(runs)};
    }
    if (const Comparison runs =
            SelectRuns(all,
                       [](Run run) { return run.run->serving && run.run->serving->requests > 0; });
        !runs.empty())
    {
        for (Figure& figure : DrawServing(runs, notes))
        {
            figure.caption += DescribeMeans(runs).empty() ? "" : OF_FIRST_SEED;
            figures.push_back(std::move(figure));
        }
    }
    if (const Comparison runs = SelectRuns(all, [](Run run) { return !run.run->jobs.empty(); });
        !runs.empty())
    {
        AddFigures(figures, DrawCluster(runs));
    }
    if (const Comparison runs = SelectRuns(all, [](Run run) { return run.run->workload; });
        !runs.empty())
    {
        AddFigures(figures, {DrawBreakdown(runs), DrawProfile(runs)});
    }
    if (const Comparison runs = SelectRuns(
            all,
            [](Run run) {
                return (run.run->jobs.empty() && !run.run->serving) || run.traces->IsAnythingOn();
            });
        !runs.empty())
    {
        figures.push_back(DrawUtilization(runs));
    }
    AddFigures(figures, DrawTraces(all, settings, notes));
    return figures;
}

} // namespace

std::vector<Figure>
MakeFigures(const Results& results,
            const std::filesystem::path& folder,
            const TraceSettings& traces,
            const FigureSettings& settings,
            std::vector<std::string>& notes)
{
    return MakeFigures(
        results,
        folder,
        [&](const RunResult&) -> const TraceSettings& { return traces; },
        settings,
        notes);
}

std::vector<Figure>
MakeFigures(const Results& results,
            const std::filesystem::path& folder,
            const TracesOfRun& getTraces,
            const FigureSettings& settings,
            std::vector<std::string>& notes)
{
    std::vector<Figure> figures;
    for (const auto& [metric, flag] : settings.curves)
    {
        AddFigures(figures, DrawCurves(results, metric, flag, notes));
    }
    const Comparison runs = ListShownRuns(results, folder, getTraces);
    const std::string failures = DescribeFailures(results);
    auto first = runs.begin();
    size_t part = 0;
    for (size_t end :
         DealSeries(runs.size(), results.GetComparisons()[0].size(), "settings", notes))
    {
        const auto last = runs.begin() + static_cast<ptrdiff_t>(end);
        const std::string suffix = ++part == 1 ? "" : Concat("-", part);
        for (Figure& figure : DrawComparison({std::exchange(first, last), last}, settings, notes))
        {
            figure.name += suffix;
            figure.caption += failures.empty() ? "" : " " + failures + ".";
            if (figure.data.empty())
            {
                notes.push_back(figure.name +
                                " is not drawn, since the traces hold nothing for it");
                continue;
            }
            figures.push_back(std::move(figure));
        }
    }
    std::stable_partition(figures.begin(), figures.end(), [](const Figure& figure) {
        return figure.name.rfind("explanation", 0) == 0;
    });
    for (Figure& figure : figures)
    {
        figure.width = figure.width == COLUMN_WIDTH ? settings.columnWidth : figure.width;
    }
    return figures;
}

} // namespace ns3::themis
