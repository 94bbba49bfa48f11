// SPDX-License-Identifier: GPL-2.0-only

#include "figures.h"

#include "explanation-figure.h"
#include "figure-makers.h"
#include "helper/results/statistics.h"
#include "model/core/units.h"

namespace ns3::themis
{

namespace
{

/// Drawing takes most of a second for each figure, and nobody reads hundreds.
constexpr size_t MAX_COMPARISONS_DRAWN = 6;

/// \param notes gets a line for each figure left out
std::vector<Figure>
DrawComparison(const Comparison& runs,
               const TraceSettings& traces,
               const FigureSettings& settings,
               std::vector<std::string>& notes)
{
    struct Maker
    {
        const char* kind;
        std::string file;
        std::function<Figure(const Comparison&)> draw;
        bool ofSomeNpus;
        const char* besides = ""; ///< what it has of other NPUs by default
    };

    const Maker makers[] = {
        {"links", "dimensions.csv", DrawTimeline, false},
        {"links", "links.csv", DrawHeatMap, true, "the busiest other ports"},
        {"chunks",
         "chunks.csv",
         [&](const Comparison& shown) {
             return DrawGantt(shown,
                              static_cast<double>(traces.fromPs) / 1e3,
                              static_cast<double>(traces.toPs) / 1e3);
         },
         false},
        {"activity", "activity.csv", DrawActivity, true},
        {"queues", "dimensions.csv", DrawQueues, false},
        {"packets",
         "packets.csv",
         [&](const Comparison& shown) { return DrawSequence(shown, settings.flows); },
         false},
        {"flows", "flows.csv", DrawCompletionCdf, true, "all background and listed flows"},
        {"flows", "flows.csv", DrawSlowdown, true, "all background and listed flows"},
    };
    std::vector<Figure> figures;
    if ((runs[0].run->jobs.empty() && !runs[0].run->serving) || traces.IsAnythingOn())
    {
        figures.push_back(DrawUtilization(runs));
    }
    const bool workload = runs[0].run->workload.has_value();
    if (workload)
    {
        figures.insert(figures.begin(), {DrawBreakdown(runs), DrawProfile(runs)});
    }
    for (const Maker& maker : makers)
    {
        if (!traces.IsOn(maker.kind) ||
            (!workload && !runs[0].run->serving && maker.file == "activity.csv"))
        {
            continue;
        }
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
            continue;
        }
        figures.push_back(maker.draw(runs));
        figures.back().caption +=
            (maker.ofSomeNpus ? traces.DescribeNpus(runs[0].run->npus, maker.besides) : "") +
            traces.DescribeWindow();
    }
    return figures;
}

/// Shows the first runs that have the first one's trace of jobs.
std::vector<Figure>
DrawCluster(const Results& results, std::vector<std::string>& notes)
{
    Comparison runs;
    for (const RunResult& run : results.GetRuns())
    {
        const auto isAlike = [&](const std::string& flag) {
            return runs.empty() || GetSetting(run, flag) == GetSetting(*runs[0].run, flag);
        };
        if (!run.jobs.empty() && std::all_of(CHANCE_FLAGS.begin(), CHANCE_FLAGS.end(), isAlike))
        {
            const std::string name = results.NameSettings(run, CHANCE_FLAGS);
            runs.push_back({name.empty() ? SpellSetting(run, "placement") : name, {}, &run});
        }
    }
    if (runs.size() > MAX_COMPARISONS_DRAWN)
    {
        runs.resize(MAX_COMPARISONS_DRAWN);
        notes.push_back(
            Concat("the figures of jobs show only the first ", runs.size(), " settings"));
    }
    if (runs.empty())
    {
        return {};
    }
    std::vector<Figure> figures = {
        DrawJobs(runs),
        DrawJobCdf(runs, "completion", "Completion time", &JobResult::completionNs, true),
        DrawJobCdf(runs, "wait", "Wait", &JobResult::waitNs, true)};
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

} // namespace

std::vector<Figure>
MakeFigures(const Results& results,
            const std::filesystem::path& folder,
            const TraceSettings& traces,
            const FigureSettings& settings,
            std::vector<std::string>& notes)
{
    std::vector<Figure> figures = DrawCluster(results, notes);
    const std::vector<Figure> served = DrawServing(results, folder, notes);
    figures.insert(figures.begin(), served.begin(), served.end());
    const std::vector<Figure> explained = DrawExplanations(results);
    figures.insert(figures.begin(), explained.begin(), explained.end());
    for (const auto& [metric, flag] : settings.curves)
    {
        const std::vector<Figure> curves = DrawCurves(results, metric, flag, notes);
        figures.insert(figures.end(), curves.begin(), curves.end());
    }

    std::set<std::string> seen; // Of several repetitions, the first is drawn.
    std::vector<std::string> ignored = SCHEDULE_FLAGS;
    ignored.insert(ignored.end(), CHANCE_FLAGS.begin(), CHANCE_FLAGS.end());
    for (const std::vector<size_t>& indices : results.GetComparisons())
    {
        Comparison runs;
        for (size_t i : indices)
        {
            if (const RunResult& run = results.GetRuns()[i]; run.ok && runs.size() < FIGURE_STYLES)
            {
                runs.push_back({results.NameSchedule(run), folder / run.folder, &run});
            }
        }
        if (runs.empty() || !seen.insert(results.NameSettings(*runs[0].run, ignored)).second ||
            seen.size() > MAX_COMPARISONS_DRAWN)
        {
            continue;
        }
        const std::string setting = results.NameSettings(*runs[0].run, SCHEDULE_FLAGS);
        for (Figure& figure : DrawComparison(runs, traces, settings, notes))
        {
            figure.name += seen.size() == 1 ? "" : Concat("-", seen.size());
            figure.caption += setting.empty() ? "" : " For " + setting + ".";
            if (figure.data.empty())
            {
                notes.push_back(figure.name +
                                " is not drawn, since the traces hold nothing for it");
                continue;
            }
            figures.push_back(std::move(figure));
        }
    }
    if (seen.size() > MAX_COMPARISONS_DRAWN)
    {
        notes.push_back(
            Concat("only the first ",
                   MAX_COMPARISONS_DRAWN,
                   " of ",
                   seen.size(),
                   " settings have figures of their own; to draw another, give its flags alone"));
    }
    return figures;
}

} // namespace ns3::themis
