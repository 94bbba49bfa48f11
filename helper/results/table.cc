// SPDX-License-Identifier: GPL-2.0-only

#include "table.h"

#include "helper/settings/quantity.h"
#include "labels.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

namespace ns3::themis
{

namespace
{

std::string
FormatCompletion(const RunResult& run, double scale)
{
    return run.ok ? FormatCell(run.completionNs, scale, 2) : "failed";
}

bool
HasAny(const Results& results, const std::function<bool(const RunResult&)>& test)
{
    return std::any_of(results.GetRuns().begin(), results.GetRuns().end(), test);
}

bool
HasSetting(const Results& results, const char* flag)
{
    return HasAny(results, [&](const RunResult& run) { return !GetSetting(run, flag).is_null(); });
}

bool
IsServing(const Results& results)
{
    return HasAny(results, [](const RunResult& run) { return run.serving.has_value(); });
}

bool
IsChoosing(const Results& results)
{
    return HasAny(results, [](const RunResult& run) { return !run.chosen.empty(); });
}

bool
DoChunksDiffer(const Results& results)
{
    const Json first = GetSetting(results.GetRuns().front(), "chunks");
    return HasAny(results,
                  [&](const RunResult& run) { return GetSetting(run, "chunks") != first; });
}

/// \return a setting that is not swept as a title shows it, with * for the arguments that are
std::string
SpellShared(const Results& results, const char* flag)
{
    std::vector<std::string> texts;
    for (const RunResult& run : results.GetRuns())
    {
        texts.push_back(SpellSetting(run, flag));
    }
    return ShowShared(texts);
}

/// Says below a table what the labels in it stand for.
void
AddLegend(Table& table, const Results& results)
{
    std::vector<std::string> flags = results.GetSwept();
    for (const auto& label : results.GetRuns().front().labels)
    {
        flags.resize(flags.size() + !Contains(flags, label.first), label.first);
    }
    for (const std::string& flag : flags)
    {
        std::vector<std::string> labels;
        std::map<std::string, std::vector<std::string>> values;
        for (const RunResult& run : results.GetRuns())
        {
            // A number's label is mostly the number with its unit.
            if (const std::string label = SpellSetting(run, flag);
                run.labels.count(flag) > 0 &&
                (GetSetting(run, flag).is_string() || !ReadMeasure(label)))
            {
                labels.resize(labels.size() + (values.count(label) == 0), label);
                values[label].push_back(ToPlainText(GetSetting(run, flag)));
            }
        }
        for (const std::string& label : labels)
        {
            if (const std::string value = ShowShared(values[label]); value != label)
            {
                table.note += Concat(table.note.empty() ? "" : "\n",
                                     ShortenFlag(flag),
                                     " ",
                                     label,
                                     ": ",
                                     value);
            }
        }
    }
}

/// \return the flag that says what a run does
std::string
FindTrafficFlag(const RunResult& run)
{
    return !GetSetting(run, "job-file").is_null()   ? "job-file"
           : !GetSetting(run, "workload").is_null() ? "workload"
                                                    : "collective";
}

std::string
MakeTitle(const Results& results)
{
    const RunResult& run = results.GetRuns().front();
    const auto ifShared = [&](const char* flag, const std::string& text) {
        return Contains(results.GetSwept(), flag) ? "" : text;
    };
    const bool sized =
        !HasAny(results, [&](const RunResult& other) { return other.npus != run.npus; });
    const auto varies = [&](const char* flag) {
        return Contains(results.GetSwept(), flag) || SpellShared(results, flag) == "*";
    };
    const std::string network = varies("topology")
                                    ? ""
                                    : " on " + SpellShared(results, "topology") +
                                          (sized ? Concat(" (", run.npus, " NPUs)") : "");
    if (HasAny(results, [&](const RunResult& other) {
            return FindTrafficFlag(other) != FindTrafficFlag(run);
        }))
    {
        return "runs of several kinds" + network;
    }
    if (HasSetting(results, "job-file"))
    {
        return "jobs" + ifShared("job-file", " of " + SpellSetting(run, "job-file")) + network;
    }
    const char* kind = GetSetting(run, "workload").is_null() ? "collective" : "workload";
    const Json chunks = GetSetting(run, "chunks");
    const Json iterations = GetSetting(run, "iterations");
    return Concat(
        varies(kind) ? Concat(kind, "s") : SpellShared(results, kind),
        run.sizeBytes == 0 ? "" : ifShared("size", " of " + FormatBytes(run.sizeBytes)),
        GetSetting(run, "collective") == "barrier" || !chunks.is_number() || chunks == 0 ||
                DoChunksDiffer(results) || IsChoosing(results)
            ? ""
            : ifShared("chunks", Concat(" in ", chunks, chunks == 1 ? " chunk" : " chunks")),
        ifShared("iterations", iterations == 1 ? "" : Concat(", ", iterations, " times,")),
        network);
}

/// Adds columns for generated models, if the runs have any.
void
AddModelColumns(Table& table, const Results& results)
{
    if (!HasAny(results, [](const RunResult& run) { return run.memoryBytes.has_value(); }))
    {
        return;
    }
    const bool rated =
        HasAny(results, [](const RunResult& run) { return run.workload.has_value(); });
    if (rated)
    {
        table.rows[0].insert(table.rows[0].end(), {"layout", "TFLOP/s"});
    }
    table.rows[0].insert(table.rows[0].end(), {"memory GiB", "fits"});
    auto row = table.rows.begin();
    for (const RunResult& run : results.GetRuns())
    {
        ++row;
        if (rated)
        {
            row->push_back(run.workload ? run.workload->layout.value_or("-") : "-");
            row->push_back(
                FormatCell(run.workload ? run.workload->npuFlops : std::nullopt, 1e-12, 1));
        }
        row->push_back(FormatCell(run.memoryBytes, 1.0 / (1 << 30), 1));
        row->emplace_back(!run.fits ? "-" : *run.fits ? "yes" : "NO");
    }
}

Table
MakeClusterTable(const Results& results)
{
    const std::vector<std::string> labels = results.GetLabelFlags();
    Table table = StartTable(MakeTitle(results),
                             labels,
                             {"last end ms",
                              "mean completion ms",
                              "wait ms",
                              "slowdown",
                              "stragglers",
                              "goodput %",
                              "saving %",
                              "learned"});
    for (const RunResult& run : results.GetRuns())
    {
        std::vector<std::string>& row = StartRow(table, labels, run);
        row.insert(row.end(),
                   {FormatCompletion(run, 1e-6),
                    FormatCell(MeanOfJobs(&JobResult::completionNs)(run), 1e-6, 2),
                    FormatCell(MeanOfJobs(&JobResult::waitNs)(run), 1e-6, 2),
                    FormatCell(MeanOfJobs(&JobResult::slowdown)(run), 1, 2),
                    FormatCell(MeanOfJobs(&JobResult::stragglers)(run), 1, 1),
                    FormatCell(GetGoodput(run), 100, 1),
                    FormatCell(run.saving, 100, 1),
                    run.learned ? (run.learned->tookOver ? "yes" : "no") : "-"});
    }
    AddModelColumns(table, results);
    return table;
}

} // namespace

Table
MakeTable(const Results& results)
{
    if (HasSetting(results, "job-file"))
    {
        return MakeClusterTable(results);
    }
    const std::vector<std::string> labels = results.GetLabelFlags();
    size_t dimensions = 0;
    for (const RunResult& run : results.GetRuns())
    {
        dimensions = std::max(dimensions, run.utilizationPerDimension.size());
    }
    const bool verifying =
        HasAny(results, [](const RunResult& run) { return run.verifiedResults.has_value(); });
    const bool workload =
        HasSetting(results, "workload") &&
        (HasAny(results, [](const RunResult& run) { return run.workload.has_value(); }) ||
         !HasAny(results, [](const RunResult& run) { return run.ok; }));
    const bool choosing = IsChoosing(results);
    const bool chunksDiffer = !choosing && DoChunksDiffer(results) && !Contains(labels, "chunks");

    Table table = StartTable(MakeTitle(results),
                             labels,
                             workload ? std::vector<std::string>{"time us",
                                                                 "iteration us",
                                                                 "compute us",
                                                                 "exposed us",
                                                                 "utilisation %"}
                                      : std::vector<std::string>{"time us",
                                                                 "predicted us",
                                                                 "bound us",
                                                                 "ideal us",
                                                                 "utilisation %"});
    std::vector<std::string>& headings = table.rows[0];
    for (size_t d = 1; d <= dimensions; ++d)
    {
        headings.push_back(Concat("dim ", d, " %"));
    }
    headings.emplace_back("speed-up");
    if (verifying)
    {
        headings.emplace_back("verified");
    }
    if (choosing)
    {
        headings.emplace_back("chosen");
    }
    if (chunksDiffer)
    {
        headings.emplace_back("chunks");
    }

    for (const RunResult& run : results.GetRuns())
    {
        std::vector<std::string>& row = StartRow(table, labels, run);
        row.push_back(FormatCompletion(run, 1e-3));
        using Times = std::array<std::optional<double>, 3>;
        const auto& spent = run.workload;
        for (const auto& time :
             spent ? Times{spent->iterationNs, spent->computeNs, spent->exposedTotalNs}
             : workload || run.lost ? Times{}
                                    : Times{run.predictedNs, run.boundNs, run.idealNs})
        {
            row.push_back(FormatCell(time, 1e-3, 2));
        }
        row.push_back(FormatCell(run.utilization, 100, 1));
        const std::vector<double>& used = run.utilizationPerDimension;
        for (size_t d = 0; d < dimensions; ++d)
        {
            row.push_back(d < used.size() ? FormatFixed(100 * used[d], 1) : "-");
        }
        row.push_back(FormatCell(run.speedup, 1, 2));
        if (verifying)
        {
            row.emplace_back(!run.verifiedResults ? "-" : IsVerified(run) ? "yes" : "no");
        }
        if (choosing)
        {
            row.push_back(run.chosen.empty() ? "-" : run.chosen);
        }
        if (chunksDiffer)
        {
            row.push_back(SpellSetting(run, "chunks"));
        }
    }
    AddModelColumns(table, results);
    return table;
}

Table
MakeServingTable(const Results& results)
{
    const std::vector<std::string> labels = results.GetLabelFlags();
    Table table = StartTable(HasSetting(results, "job-file") ? "Requests" : MakeTitle(results),
                             labels,
                             {"requests",
                              "TTFT ms mean",
                              "p50",
                              "p99",
                              "TPOT ms mean",
                              "p50",
                              "p99",
                              "gap p99",
                              "tokens/s",
                              "on target %",
                              "goodput req/s"});
    std::set<std::string> targets;
    for (const RunResult& run : results.GetRuns())
    {
        std::vector<std::string>& row = StartRow(table, labels, run);
        if (!run.serving)
        {
            row.emplace_back(run.ok ? "-" : "failed");
            row.resize(table.rows[0].size(), "-");
            continue;
        }
        const ServingResult& served = *run.serving;
        const ServingResult::Latency none{NAN, NAN, NAN};
        row.push_back(std::to_string(served.requests));
        for (const auto& [mean, p50, p99] :
             {served.ttft.value_or(none), served.tpot.value_or(none)})
        {
            row.insert(
                row.end(),
                {FormatCell(mean, 1e-6, 2), FormatCell(p50, 1e-6, 2), FormatCell(p99, 1e-6, 2)});
        }
        row.insert(row.end(),
                   {FormatCell(served.itl.value_or(none).p99Ns, 1e-6, 2),
                    FormatFixed(served.tokensPerSecond, 0),
                    FormatFixed(100 * served.attainment, 1),
                    FormatFixed(served.goodput, 2)});
        targets.insert(served.targetTtftNs && served.targetTpotNs
                           ? Concat("On target: the first token within ",
                                    *served.targetTtftNs / 1e6,
                                    " ms, and a mean of ",
                                    *served.targetTpotNs / 1e6,
                                    " ms for each later one.")
                           : "");
    }
    table.note = targets.size() == 1 ? *targets.begin() : "";
    return table;
}

std::vector<Table>
MakeTables(const Results& results)
{
    std::vector<Table> tables;
    if (!IsServing(results) || HasSetting(results, "job-file") ||
        HasAny(results, [](const RunResult& run) { return run.ok && !run.serving; }))
    {
        tables.push_back(MakeTable(results));
    }
    if (IsServing(results))
    {
        tables.push_back(MakeServingTable(results));
    }
    AddLegend(tables.back(), results);
    return tables;
}

Table
MakeMeansTable(const Results& results)
{
    const std::vector<std::string> labels = results.GetLabelFlags(CHANCE_FLAGS);
    using Columns = std::vector<std::tuple<RunNumber, double, int>>;
    const bool jobs = HasSetting(results, "job-file");
    const bool serves = !jobs && IsServing(results);
    const Columns columns = serves ? Columns{{FindMetric("ttft_ns_p99").get, 1e-6, 2},
                                             {FindMetric("tpot_ns_p99").get, 1e-6, 2},
                                             {FindMetric("goodput_rps").get, 1, 2}}
                            : jobs ? Columns{{MeanOfJobs(&JobResult::completionNs), 1e-6, 2},
                                             {MeanOfJobs(&JobResult::slowdown), 1, 2},
                                             {&RunResult::saving, 100, 1}}
                                   : Columns{{&RunResult::completionNs, 1e-3, 2},
                                             {&RunResult::utilization, 100, 1},
                                             {&RunResult::speedup, 1, 2}};
    Table table = StartTable("Means, with 95 % confidence intervals",
                             labels,
                             {"runs",
                              jobs ? "mean completion ms" : "time us",
                              jobs ? "slowdown" : "utilisation %",
                              jobs ? "saving %" : "speed-up"});
    if (serves)
    {
        const std::array<const char*, 3> headings = {"TTFT ms p99", "TPOT ms p99", "goodput req/s"};
        std::copy_backward(headings.begin(), headings.end(), table.rows[0].end());
    }
    for (const std::vector<size_t>& group : results.GroupIgnoring(CHANCE_FLAGS))
    {
        std::vector<std::string>& row = StartRow(table, labels, results.GetRuns()[group[0]]);
        row.push_back(std::to_string(
            EstimateMetric(results, group, &RunResult::completionNs).value_or(Estimate()).count));
        for (const auto& [get, scale, decimals] : columns)
        {
            const auto estimate = EstimateMetric(results, group, get);
            row.push_back(estimate ? FormatFixed(estimate->mean * scale, decimals) : "-");
            row.back() += estimate && estimate->count > 1
                              ? " +- " + FormatFixed(estimate->margin * scale, decimals)
                              : "";
        }
    }
    return table;
}

} // namespace ns3::themis
