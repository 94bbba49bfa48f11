// SPDX-License-Identifier: GPL-2.0-only

#include "goal-schedule.h"

#include "model/core/text.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

void
NameBusiestLane(Graph& graph)
{
    std::vector<double> times;
    for (const Operation& operation : graph.operations)
    {
        times.resize(std::max<size_t>(times.size(), operation.lane + 1));
        times[operation.lane] +=
            operation.Communicates() ? 0 : static_cast<double>(operation.amount);
    }
    const auto busiest = std::max_element(times.begin(), times.end()) - times.begin();
    for (Operation& operation : graph.operations)
    {
        if (!operation.Communicates())
        {
            operation.type =
                operation.lane == busiest ? Operation::Type::COMPUTE : Operation::Type::CPU;
        }
    }
}

} // namespace

std::string
GoalSchedule::Spell(const Operation& operation, uint32_t rank) const
{
    if (!operation.Communicates())
    {
        return Concat("calc ", operation.amount / 1000);
    }
    const bool sends = operation.type == Operation::Type::SEND;
    return Concat(sends ? "send " : "recv ",
                  operation.amount,
                  sends ? "b to " : "b from ",
                  operation.peer == ANY_PEER ? -1 : int64_t{rank} + operation.peer,
                  " tag ",
                  operation.label == ANY ? "-1" : Concat(tags[operation.label]));
}

void
CompleteGoal(GraphWorkload& workload, GoalSchedule schedule)
{
    for (uint32_t rank = 0; rank < workload.graphs.size(); ++rank)
    {
        GoalSchedule::Rank& own = schedule.ranks[rank];
        std::map<std::pair<uint32_t, uint8_t>, uint32_t> counts; // By destination and NIC.
        for (const Operation& operation : workload.graphs[rank].operations)
        {
            if (operation.type == Operation::Type::RECEIVE)
            {
                const auto [source, label] = GoalSchedule::GetPattern(operation, rank);
                own.asks[2 * (source == GoalSchedule::ANY) + (label == GoalSchedule::ANY)] = true;
            }
            else if (operation.type == Operation::Type::SEND && operation.peer != 0)
            {
                ++counts[{rank + operation.peer, operation.nic}];
            }
        }
        for (const auto& [way, count] : counts)
        {
            schedule.ranks[way.first].streams.push_back({rank, way.second, count});
            own.hasSeveralNics = own.hasSeveralNics || way.second != counts.begin()->first.second;
        }
        NameBusiestLane(workload.graphs[rank]);
        workload.graphOfRank.push_back(rank);
    }
    workload.ofGoal = std::make_shared<GoalSchedule>(std::move(schedule));
}

} // namespace ns3::themis
