// SPDX-License-Identifier: GPL-2.0-only

#include "workload-unrolled.h"

#include "model/core/text.h"
#include "model/schedule/planner.h"
#include "model/workload/graph/graph-binding.h"

#include "ns3/themis-error.h"

#include <cmath>
#include <queue>

namespace ns3::themis
{

namespace
{

/// \return the operations in their own order, as far as each then follows all that it waits for
std::vector<uint32_t>
SortByIndex(const Graph& graph)
{
    std::vector<uint32_t> needs = graph.CountNeeds(true);
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
    for (uint32_t index = 0; index < needs.size(); ++index)
    {
        if (needs[index] == 0)
        {
            ready.push(index);
        }
    }
    std::vector<uint32_t> order;
    while (!ready.empty())
    {
        order.push_back(ready.top());
        ready.pop();
        for (auto [edge, end] = graph.GetEdges(order.back()); edge != end; ++edge)
        {
            if (!edge->carried && --needs[edge->to] == 0)
            {
                ready.push(edge->to);
            }
        }
    }
    return order;
}

} // namespace

void
CheckExported(double operations)
{
    if (operations > MAX_EXPORTED_OPERATIONS)
    {
        throw InputError(Concat("it comes to more than ",
                                MAX_EXPORTED_OPERATIONS,
                                " operations, which is the limit; take fewer NPUs, layers, "
                                "iterations or chunks"));
    }
}

UnrolledGraph::UnrolledGraph(const Job& job, uint32_t graph)
{
    const Graph& own = job.GetGraphs()->graphs[graph];
    const GraphBinding binding(*job.GetGraphs(), {}, job.computeScale);
    const std::vector<uint32_t> order = SortByIndex(own);
    const std::vector<uint32_t> needs = own.CountNeeds(true);
    std::vector<uint32_t> places(order.size());
    for (uint32_t place = 0; place < order.size(); ++place)
    {
        places[order[place]] = place;
    }
    // Between two iterations stands a node that waits for the end of one, and starts the next.
    const uint32_t period = order.size() + 1;
    nodes.resize(size_t{period} * job.iterations - 1, {{}, Graph::NONE, {}});
    for (uint32_t first = 0; first < nodes.size(); first += period)
    {
        const bool last = first + period > nodes.size();
        for (const uint32_t index : order)
        {
            const uint32_t place = first + places[index];
            Operation operation = own.operations[index];
            if (!operation.Communicates())
            {
                CheckDuration(binding.GetDuration(operation));
                operation.amount = std::llround(binding.GetDuration(operation));
            }
            nodes[place].operation =
                operation.type == Operation::Type::CHECK ? Operation() : operation;
            nodes[place].index = index;
            if (first > 0 && needs[index] == 0)
            {
                nodes[place].needs.push_back(first - 1);
            }
            bool holds = !operation.lingers && !last;
            for (auto [edge, end] = own.GetEdges(index); edge != end; ++edge)
            {
                holds = holds && (edge->carried || own.operations[edge->to].lingers);
                if (!edge->carried || !last)
                {
                    nodes[first + edge->carried * period + places[edge->to]].needs.push_back(place);
                }
            }
            if (holds)
            {
                nodes[first + period - 1].needs.push_back(place);
            }
        }
    }
}

std::vector<UnrolledGraph>
UnrollGraphs(const Job& job)
{
    const GraphWorkload& workload = *job.GetGraphs();
    double operations = 0;
    for (const uint32_t graph : workload.graphOfRank)
    {
        operations += static_cast<double>(workload.graphs[graph].operations.size() + 1);
    }
    CheckExported(operations * job.iterations);
    std::vector<UnrolledGraph> graphs;
    graphs.reserve(workload.graphs.size());
    for (uint32_t graph = 0; graph < workload.graphs.size(); ++graph)
    {
        graphs.emplace_back(job, graph);
    }
    return graphs;
}

} // namespace ns3::themis
