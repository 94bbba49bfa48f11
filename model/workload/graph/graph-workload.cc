// SPDX-License-Identifier: GPL-2.0-only

#include "graph-workload.h"

#include "model/schedule/planner.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::themis
{

namespace
{

/// \return whether it is a GOAL schedule with too many sizes for each to have a row of the profile
bool
HasManySizes(const GraphWorkload& workload)
{
    constexpr size_t MOST = 1000;
    std::set<uint64_t> sizes;
    for (size_t rank = 0; workload.ofGoal && rank < workload.graphs.size(); ++rank)
    {
        for (const Operation& operation : workload.graphs[rank].operations)
        {
            if (operation.Communicates() && sizes.size() <= MOST)
            {
                sizes.insert(operation.amount);
            }
        }
    }
    return sizes.size() > MOST;
}

uint64_t
RoundUpToPower(uint64_t bytes)
{
    return bytes < 2 ? bytes : uint64_t{2} << std::ilogb(bytes - 1);
}

} // namespace

uint32_t
Grouping::GetSize() const
{
    uint32_t size = std::max<size_t>(ranks.size(), 1);
    for (const Digit& digit : digits)
    {
        size *= digit.size;
    }
    return size;
}

uint32_t
Grouping::Identify(uint32_t rank) const
{
    for (const Digit& digit : digits)
    {
        rank -= rank / digit.stride % digit.size * digit.stride;
    }
    return ranks.empty() ? rank : ranks[0];
}

std::vector<uint32_t>
Grouping::List(uint32_t rank) const
{
    std::vector<uint32_t> members = ranks.empty() ? std::vector{Identify(rank)} : ranks;
    for (const Digit& digit : digits)
    {
        const size_t lower = members.size();
        for (size_t i = lower; i < lower * digit.size; ++i)
        {
            members.push_back(members[i - lower] + digit.stride);
        }
    }
    return members;
}

uint32_t
GraphWorkload::AddGroup(Grouping grouping, Parallelism parallelism)
{
    grouping.parallelism = parallelism;
    groups.push_back(std::move(grouping));
    return groups.size() - 1;
}

Operation
GraphWorkload::MakeCollective(CollectiveKind kind,
                              uint64_t bytes,
                              uint32_t group,
                              uint8_t priority) const
{
    if (groups[group].GetSize() == 1 || (bytes == 0 && kind != CollectiveKind::BARRIER))
    {
        return {};
    }
    Operation collective{Operation::Type::COLLECTIVE,
                         kind == CollectiveKind::BARRIER ? 0 : bytes,
                         kind,
                         group};
    collective.priority = priority;
    collective.parallelism = groups[group].parallelism;
    return collective;
}

void
GraphWorkload::AddSharedGraph(Graph graph, uint32_t ranks)
{
    for (uint32_t index = 0; index < graph.operations.size(); ++index)
    {
        if (graph.operations[index].type == Operation::Type::COLLECTIVE)
        {
            graph.operations[index].label = index;
        }
    }
    graph.Seal();
    graphOfRank.insert(graphOfRank.end(), ranks, graphs.size());
    graphs.push_back(std::move(graph));
}

std::shared_ptr<const GraphWorkload>
Share(GraphWorkload workload)
{
    std::vector<GraphWorkload::ProfileRow>& profile = workload.profile;
    std::map<std::tuple<int, uint64_t, uint32_t>, uint32_t> rows;
    const bool rounds = HasManySizes(workload);
    for (Graph& graph : workload.graphs)
    {
        for (Operation& operation : graph.operations)
        {
            if (!operation.Communicates())
            {
                CheckDuration(static_cast<double>(operation.amount));
                continue;
            }
            CheckSize(std::max<uint64_t>(operation.amount, 1));
            const bool collective = operation.type == Operation::Type::COLLECTIVE;
            const uint32_t ranks = collective ? workload.groups[operation.group].GetSize() : 1;
            const int what =
                collective ? static_cast<int>(operation.kind) : -static_cast<int>(operation.type);
            const uint64_t bytes = rounds ? RoundUpToPower(operation.amount) : operation.amount;
            const auto [entry, fresh] = rows.try_emplace({what, bytes, ranks}, profile.size());
            if (fresh)
            {
                profile.push_back({collective ? ToString(operation.kind)
                                   : operation.type == Operation::Type::CHECK   ? "check"
                                   : operation.type == Operation::Type::RECEIVE ? "receive"
                                                                                : "send",
                                   bytes,
                                   ranks});
            }
            operation.row = entry->second;
        }
    }
    return std::make_shared<GraphWorkload>(std::move(workload));
}

uint64_t
Roofline::GetTime(double flops, double bytes) const
{
    const double picoseconds = 1e12 * std::max(flops / flopsPerSecond, bytes / bytesPerSecond);
    CheckDuration(picoseconds);
    return std::llround(picoseconds);
}

} // namespace ns3::themis
