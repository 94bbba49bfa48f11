// SPDX-License-Identifier: GPL-2.0-only

// The tables that go into where a run's time went.

#include "model/core/text.h"
#include "model/core/units.h"
#include "model/workload/graph/graph.h"
#include "table.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace ns3::themis
{

namespace
{

void
AddFlowRow(Table& table,
           const std::vector<std::string>& labels,
           const RunResult& run,
           const std::string& which,
           const FlowResult& flows)
{
    const FlowResult::Distribution none{NAN, NAN, NAN, NAN, NAN};
    const FlowResult::Distribution time = flows.completionNs.value_or(none);
    const FlowResult::Distribution slowdown = flows.slowdown.value_or(none);
    std::vector<std::string>& row = StartRow(table, labels, run);
    row.insert(
        row.end(),
        {which + (flows.upToBytes ? "up to " + FormatBytes(*flows.upToBytes) : "all"),
         Concat(flows.count,
                flows.unfinished > 0U ? Concat(" of ", flows.count + *flows.unfinished) : ""),
         FormatCell(time.p50, 1e-3, 2),
         FormatCell(time.p99, 1e-3, 2),
         FormatCell(slowdown.p50, 1, 2),
         FormatCell(slowdown.p99, 1, 2),
         FormatCell(flows.fairness, 1, 3)});
}

} // namespace

Table
MakeLimitsTable(const Results& results)
{
    const std::vector<std::string> labels = results.GetLabelFlags();
    Table table =
        StartTable("What limited each run",
                   labels,
                   {"busiest dimension", "deepest queues", "pauses", "gap to prediction"});
    table.labelColumns += 2;
    for (const RunResult& run : results.GetRuns())
    {
        if (!run.ok || run.utilizationPerDimension.empty())
        {
            continue;
        }
        const std::vector<double>& used = run.utilizationPerDimension;
        const auto busiest = std::max_element(used.begin(), used.end());
        std::string queues;
        for (const RunResult::Queue& queue : run.deepestQueues)
        {
            queues += Concat(queues.empty() ? "" : "\n",
                             FormatFixed(static_cast<double>(queue.bytes) / 1024, 1),
                             " KiB, ",
                             queue.from,
                             " to ",
                             queue.to,
                             ", dimension ",
                             queue.dimension);
        }
        const double predicted = run.predictedNs.value_or(0);
        const double gap = run.completionNs.value_or(NAN) - predicted;
        std::vector<std::string>& row = StartRow(table, labels, run);
        row.insert(
            row.end(),
            {Concat(busiest - used.begin() + 1, ", at ", FormatFixed(100 * *busiest, 1), " %"),
             queues.empty() ? "none" : queues,
             std::to_string(run.pfcPauses),
             predicted <= 0 ? "-"
                            : Concat(std::showpos,
                                     std::fixed,
                                     std::setprecision(2),
                                     gap / 1e3,
                                     " us (",
                                     100 * gap / predicted,
                                     " %)")});
    }
    return table;
}

Table
MakeFlowTable(const Results& results)
{
    const std::vector<std::string> labels = results.GetLabelFlags();
    Table table = StartTable(
        "Flows by size",
        labels,
        {"flows", "arrived", "p50 us", "p99 us", "slowdown p50", "slowdown p99", "fairness"});
    ++table.labelColumns;
    for (const RunResult& run : results.GetRuns())
    {
        for (const auto& [which, flows] :
             {std::pair("", &run.flows), std::pair("background, ", &run.backgroundFlows)})
        {
            for (size_t i = 0; *flows && i < (*flows)->bySize.size(); ++i)
            {
                AddFlowRow(table, labels, run, which, (*flows)->bySize[i]);
            }
            if (*flows && (*flows)->bySize.size() > 1)
            {
                AddFlowRow(table, labels, run, which, **flows);
            }
        }
    }
    return table;
}

Table
MakeExposedTable(const Results& results)
{
    const std::vector<std::string> labels = results.GetLabelFlags();
    std::vector<const RunResult*> runs;
    for (const RunResult& run : results.GetRuns())
    {
        if (run.workload && !run.workload->exposedByParallelismNs.empty())
        {
            runs.push_back(&run);
        }
    }
    Table table = StartTable("Exposed time by kind of parallelism", labels, {"compute us"});
    for (const RunResult* run : runs)
    {
        StartRow(table, labels, *run).push_back(FormatCell(run->workload->computeNs, 1e-3, 2));
    }
    for (const std::string& kind : PARALLELISM_NAMES)
    {
        const RunNumber get = FindMetric("exposed_by_parallelism_ns." + kind).get;
        if (std::any_of(runs.begin(), runs.end(), [&](const RunResult* run) {
                return get(*run) > 0.0;
            }))
        {
            table.rows[0].push_back(kind + " us");
            for (size_t i = 0; i < runs.size(); ++i)
            {
                table.rows[i + 1].push_back(FormatCell(get(*runs[i]), 1e-3, 2));
            }
        }
    }
    return table;
}

} // namespace ns3::themis
