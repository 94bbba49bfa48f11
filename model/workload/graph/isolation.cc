// SPDX-License-Identifier: GPL-2.0-only

#include "isolation.h"

#include "model/fabric/ticks.h"

#include <algorithm>

namespace ns3::themis
{

bool
KeepsToBlocks(const GraphWorkload& workload, uint32_t size)
{
    const auto keeps = [size](const Grouping& group) {
        const auto isWithin = [&](const Grouping::Digit& digit) {
            return digit.size == 1 || size % (digit.stride * digit.size) == 0;
        };
        const auto isAcross = [&](const Grouping::Digit& digit) {
            return digit.size == 1 || digit.stride % size == 0;
        };
        const std::vector<uint32_t>& ranks = group.ranks;
        const auto sharesBlock = [&](uint32_t rank) { return rank / size == ranks[0] / size; };
        const auto sharesPlace = [&](uint32_t rank) { return rank % size == ranks[0] % size; };
        const auto all = [](const auto& list, const auto& test) {
            return std::all_of(list.begin(), list.end(), test);
        };
        return (all(group.digits, isWithin) && all(ranks, sharesBlock)) ||
               (all(group.digits, isAcross) && all(ranks, sharesPlace));
    };
    const auto strays = [size](const Operation& operation) {
        return operation.type > Operation::Type::RECEIVE ||
               (operation.type > Operation::Type::COLLECTIVE &&
                operation.peer % static_cast<int32_t>(size) != 0);
    };
    return std::all_of(workload.groups.begin(), workload.groups.end(), keeps) &&
           std::none_of(workload.graphs.begin(), workload.graphs.end(), [&](const Graph& graph) {
               return std::any_of(graph.operations.begin(), graph.operations.end(), strays);
           });
}

std::vector<Time>
ListLeads(const Graph& graph, const GraphBinding& binding)
{
    const size_t count = graph.operations.size();
    std::vector<Time> toCollective(count, Days(1));
    std::vector<Time> toEnd(count);
    std::vector<Time> leads(count);
    const std::vector<uint32_t> order = graph.Sort();
    for (auto index = order.rbegin(); index != order.rend(); ++index)
    {
        for (auto [edge, end] = graph.GetEdges(*index); edge != end; ++edge)
        {
            if (edge->carried)
            {
                continue;
            }
            const Operation& next = graph.operations[edge->to];
            const Time duration =
                next.Communicates() ? Time(0) : FromPicoseconds(binding.GetDuration(next));
            toCollective[*index] =
                Min(toCollective[*index],
                    next.type == Operation::Type::COLLECTIVE ? Time(0)
                                                             : duration + toCollective[edge->to]);
            toEnd[*index] =
                next.lingers ? toEnd[*index] : Max(toEnd[*index], duration + toEnd[edge->to]);
        }
        leads[*index] =
            graph.operations[*index].lingers ? Time(0) : Min(toCollective[*index], toEnd[*index]);
    }
    return leads;
}

} // namespace ns3::themis
