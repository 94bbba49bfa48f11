// SPDX-License-Identifier: GPL-2.0-only

// The figures of --explain.

#include "bars.h"
#include "figure-makers.h"
#include "helper/explain/wording.h"
#include "model/core/text.h"

#include <set>

namespace ns3::themis
{

namespace
{

constexpr size_t MOST_CAUSES_DRAWN = 6;

double
GetPartTime(const RunResult& run, const std::string& words)
{
    for (const auto& [key, time] : run.explanation.value().partsNs)
    {
        if (NamePart(key) == words)
        {
            return time;
        }
    }
    return 0;
}

/// \return what the like causes of several runs have in common
std::string
NameCause(const Explanation::Reason& cause)
{
    std::string name = cause.kind;
    std::replace(name.begin(), name.end(), '-', ' ');
    return cause.dimension ? Concat(name, ", dim ", *cause.dimension) : name;
}

Estimate
AverageCause(const ShownRun& run, const std::string& name)
{
    return run.Average([&](const RunResult& each) {
        double time = 0;
        for (const Explanation::Reason& cause : each.explanation.value().causes)
        {
            time += NameCause(cause) == name ? cause.timeNs : 0;
        }
        return time;
    });
}

} // namespace

Figure
DrawExplanation(const Comparison& runs)
{
    Figure figure{"explanation",
                  "The completion time, by what its critical path was spent on." +
                      DescribeMeans(runs)};
    std::vector<std::string> names;
    names.reserve(PART_NAMES.size());
    for (const PartName& part : PART_NAMES)
    {
        names.emplace_back(part.words);
    }
    DrawStackedTimes(figure, runs, names, GetPartTime, true);
    return figure;
}

Figure
DrawCauses(const Comparison& runs)
{
    Figure figure{"explanation-causes",
                  "The causes that cost most time on the critical path. One that a run's "
                  "explanation does not name counts as 0 there." +
                      DescribeMeans(runs)};
    std::map<std::string, std::set<std::optional<uint32_t>>> npus; // That each cause names.
    for (const ShownRun& run : runs)
    {
        for (const RunResult* each : run.repetitions)
        {
            for (const Explanation::Reason& cause : each->explanation.value().causes)
            {
                npus[NameCause(cause)].insert(cause.npu);
            }
        }
    }
    std::vector<std::pair<double, std::string>> worst;
    TimeAxis axis;
    for (const auto& entry : npus)
    {
        double most = 0;
        for (const ShownRun& run : runs)
        {
            most = std::max(most, AverageCause(run, entry.first).mean);
        }
        axis.Cover(most);
        worst.emplace_back(most, entry.first);
    }
    if (worst.empty())
    {
        return figure;
    }
    std::sort(worst.rbegin(), worst.rend());
    worst.resize(std::min(worst.size(), MOST_CAUSES_DRAWN));
    BarChart chart{"Cause", "Time (" + axis.GetUnit() + ")"};
    for (const auto& [time, name] : worst)
    {
        const std::optional<uint32_t> npu = *npus[name].begin();
        chart.groups.push_back(npu && npus[name].size() == 1 ? Concat(name, ", NPU ", *npu) : name);
    }
    for (const ShownRun& run : runs)
    {
        Rows rows;
        for (const auto& [time, name] : worst)
        {
            const Estimate cost = AverageCause(run, name);
            rows.push_back({static_cast<double>(rows.size() + 1),
                            axis.Scale(cost.mean),
                            axis.Scale(cost.margin)});
        }
        chart.series.push_back({run.name, rows});
    }
    chart.Draw(figure);
    return figure;
}

} // namespace ns3::themis
