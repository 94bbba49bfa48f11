// SPDX-License-Identifier: GPL-2.0-only

#include "overlaps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <set>

namespace ns3::themis
{

namespace
{

constexpr double STEPS = 8;

/// A collective, and when it runs.
struct Span
{
    uint32_t operation;
    double begin;
    double end;
    std::vector<double> busy;
    bool queued; ///< it is in flight with another of its lane
};

/// By group and priority. The collectives of one lane follow each other.
using Lanes = std::map<std::pair<uint32_t, uint8_t>, std::vector<Span>>;

Lanes
LayOut(const Graph& graph, const std::function<Need(const Operation&)>& getNeed)
{
    Lanes lanes;
    std::vector<uint32_t> needs = graph.CountNeeds(true);
    std::vector<double> starts(needs.size());
    std::array<double, Operation::UNITS> units{};
    using Ready = std::pair<double, uint32_t>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
    for (uint32_t index = 0; index < needs.size(); ++index)
    {
        if (needs[index] == 0)
        {
            ready.emplace(0, index);
        }
    }
    while (!ready.empty())
    {
        auto [time, index] = ready.top();
        ready.pop();
        const Operation& operation = graph.operations[index];
        Need need = getNeed(operation);
        if (const auto unit = static_cast<size_t>(operation.type); unit < units.size())
        {
            time = std::max(time, units[unit]);
            units[unit] = time + need.durationPs;
        }
        else if (operation.type == Operation::Type::COLLECTIVE)
        {
            std::vector<Span>& lane = lanes[{operation.group, operation.priority}];
            const bool queued = !lane.empty() && lane.back().end > time;
            if (queued)
            {
                lane.back().queued = true;
                time = lane.back().end;
            }
            lane.push_back({index, time, time + need.durationPs, std::move(need.busy), queued});
        }
        for (auto [edge, end] = graph.GetEdges(index); edge != end; ++edge)
        {
            if (!edge->carried)
            {
                starts[edge->to] = std::max(starts[edge->to], time + need.durationPs);
                if (--needs[edge->to] == 0)
                {
                    ready.emplace(starts[edge->to], edge->to);
                }
            }
        }
    }
    return lanes;
}

/// Adds what a lane's collectives take of a span's time.
/// \param precedes whether one of them is served before the span's
void
AddTaken(const Span& span,
         const std::vector<Span>& lane,
         const std::function<bool(const Span&)>& precedes,
         std::vector<double>& taken)
{
    auto other = std::partition_point(lane.begin(), lane.end(), [&](const Span& one) {
        return one.end <= span.begin;
    });
    for (; other != lane.end() && other->begin < span.end; ++other)
    {
        const double common = std::min(span.end, other->end) - std::max(span.begin, other->begin);
        for (size_t d = 0; d < other->busy.size() && common > 0 && precedes(*other); ++d)
        {
            taken[d] += other->busy[d] * common / (span.end - span.begin);
        }
    }
}

} // namespace

std::map<uint32_t, std::vector<double>>
FindOverlaps(const Graph& graph,
             const std::function<Need(const Operation&)>& getNeed,
             bool newestFirst)
{
    std::map<uint32_t, std::vector<double>> overlaps;
    const Lanes lanes = LayOut(graph, getNeed);
    for (const auto& [key, lane] : lanes)
    {
        for (const Span& span : lane)
        {
            std::vector<double> taken(span.busy.size());
            for (const auto& [otherKey, others] : lanes)
            {
                const bool urgent = otherKey.second < key.second;
                const auto precedes = [&](const Span& other) {
                    return urgent || (std::pair(other.begin, other.operation) <
                                      std::pair(span.begin, span.operation)) != newestFirst;
                };
                if (otherKey != key && otherKey.second <= key.second)
                {
                    AddTaken(span, others, precedes, taken);
                }
            }
            // If all its dimensions lose alike, its plan is right as it is.
            std::set<double> parts;
            for (size_t d = 0; d < taken.size(); ++d)
            {
                taken[d] =
                    span.busy[d] > 0
                        ? *parts.insert(std::round(std::min(taken[d], 1.0) * STEPS) / STEPS).first
                        : 0;
            }
            if (parts.size() > 1)
            {
                overlaps[span.operation] = std::move(taken);
            }
            else if (span.queued || parts.count(0) == 0)
            {
                overlaps[span.operation].resize(taken.size());
            }
        }
    }
    return overlaps;
}

} // namespace ns3::themis
