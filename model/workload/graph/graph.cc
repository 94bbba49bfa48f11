// SPDX-License-Identifier: GPL-2.0-only

#include "graph.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace ns3::themis
{

uint32_t
Graph::Add(const Operation& operation, const std::vector<uint32_t>& after)
{
    if (operations.size() == MAX_OPERATIONS)
    {
        throw InputError(Concat("the workload has more than ",
                                MAX_OPERATIONS,
                                " operations, which is the limit"));
    }
    operations.push_back(operation);
    for (uint32_t earlier : after)
    {
        Order(earlier, operations.size() - 1);
    }
    return operations.size() - 1;
}

void
Graph::Order(uint32_t from, uint32_t to, bool carried)
{
    if (from != NONE && to != NONE)
    {
        m_edges.push_back({from, to, carried, false});
    }
}

void
Graph::OrderStarts(uint32_t from, uint32_t to)
{
    m_edges.push_back({from, to, false, true});
}

std::optional<uint32_t>
Graph::Seal()
{
    std::stable_sort(m_edges.begin(), m_edges.end(), [](const Edge& a, const Edge& b) {
        return a.from < b.from;
    });
    m_firstEdges.assign(operations.size() + 1, 0);
    for (const Edge& edge : m_edges)
    {
        ++m_firstEdges[edge.from + 1];
    }
    std::partial_sum(m_firstEdges.begin(), m_firstEdges.end(), m_firstEdges.begin());

    std::vector<bool> stuck(operations.size(), true);
    for (uint32_t index : Sort())
    {
        stuck[index] = false;
    }
    // Each that is stuck waits for another such, so going back from any leads into a cycle.
    std::vector<uint32_t> blockers(operations.size());
    std::optional<uint32_t> found;
    for (const Edge& edge : m_edges)
    {
        if (stuck[edge.from] && !edge.carried)
        {
            blockers[edge.to] = edge.from;
            found = edge.from;
        }
    }
    for (; found && stuck[*found]; found = blockers[*found])
    {
        stuck[*found] = false;
    }
    return found;
}

std::vector<uint32_t>
Graph::CountNeeds(bool first) const
{
    std::vector<uint32_t> needs(operations.size());
    for (const Edge& edge : m_edges)
    {
        needs[edge.to] += !(first && edge.carried);
    }
    return needs;
}

bool
Graph::operator<(const Graph& other) const
{
    const auto precedes = [](const auto& own, const auto& others, auto tie) {
        return std::lexicographical_compare(
            own.begin(),
            own.end(),
            others.begin(),
            others.end(),
            [&](const auto& a, const auto& b) { return tie(a) < tie(b); });
    };
    const auto tieOperation = [](const Operation& o) {
        return std::tie(o.type,
                        o.amount,
                        o.kind,
                        o.group,
                        o.peer,
                        o.label,
                        o.priority,
                        o.lingers,
                        o.accompanied,
                        o.table,
                        o.parallelism,
                        o.nic,
                        o.lane);
    };
    const auto tieEdge = [](const Edge& edge) {
        return std::tie(edge.from, edge.to, edge.carried, edge.onStart);
    };
    return precedes(operations, other.operations, tieOperation) ||
           (!precedes(other.operations, operations, tieOperation) &&
            precedes(m_edges, other.m_edges, tieEdge));
}

std::vector<uint32_t>
Graph::Sort() const
{
    std::vector<uint32_t> needs = CountNeeds(true);
    std::vector<uint32_t> order;
    for (uint32_t index = 0; index < needs.size(); ++index)
    {
        if (needs[index] == 0)
        {
            order.push_back(index);
        }
    }
    for (size_t i = 0; i < order.size(); ++i)
    {
        for (auto [edge, end] = GetEdges(order[i]); edge != end; ++edge)
        {
            if (!edge->carried && --needs[edge->to] == 0)
            {
                order.push_back(edge->to);
            }
        }
    }
    return order;
}

} // namespace ns3::themis
