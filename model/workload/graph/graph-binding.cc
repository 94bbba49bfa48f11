// SPDX-License-Identifier: GPL-2.0-only

#include "graph-binding.h"

#include "model/collective/collective-engine.h"
#include "model/fabric/ticks.h"
#include "model/schedule/bound.h"
#include "model/schedule/schedulers.h"
#include "model/topology/framing.h"
#include "overlaps.h"
#include "skew.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

/// \return the NPUs of a rank's group, in the order of their ranks
std::vector<uint32_t>
ListMemberNpus(const Grouping& group, uint32_t rank, const std::vector<uint32_t>& npus)
{
    std::vector<uint32_t> members = group.List(rank);
    for (uint32_t& member : members)
    {
        member = npus[member];
    }
    return members;
}

} // namespace

GraphBinding::GraphBinding(const GraphWorkload& work, std::vector<uint32_t> mapping, double scale)
    : workload(work),
      npus(std::move(mapping)),
      computeScale(scale)
{
}

Collective
GraphBinding::MakeCollective(CollectiveEngine& planner, uint32_t index, uint32_t rank)
{
    const uint32_t graph = workload.graphOfRank[rank];
    Collective collective = MakeAlone(workload.graphs[graph].operations[index], rank);
    collective.taken = GetTaken(planner, index, graph);
    return collective;
}

std::vector<double>
GraphBinding::GetTaken(CollectiveEngine& planner, uint32_t index, uint32_t graph)
{
    const auto [overlaps, fresh] = m_overlaps.try_emplace(graph);
    if (fresh && GetSchedulers().Find(planner.GetSettings().plan.scheduler).yields)
    {
        overlaps->second = Survey(planner, graph);
    }
    const auto found = overlaps->second.find(index);
    return found == overlaps->second.end() ? std::vector<double>() : found->second;
}

bool
GraphBinding::SharesGraph(uint32_t group)
{
    const auto [entry, fresh] = m_sharesGraph.try_emplace(group, true);
    const Grouping& grouping = workload.groups[group];
    std::map<uint32_t, uint32_t> graphs; // By identity.
    for (size_t i = 0; fresh && entry->second &&
                       i < (grouping.ranks.empty() ? npus.size() : grouping.ranks.size());
         ++i)
    {
        const uint32_t rank = grouping.ranks.empty() ? i : grouping.ranks[i];
        const uint32_t graph = workload.graphOfRank[rank];
        entry->second = graphs.try_emplace(grouping.Identify(rank), graph).first->second == graph;
    }
    return entry->second;
}

GraphBinding::Overlaps
GraphBinding::Survey(CollectiveEngine& planner, uint32_t graph)
{
    const bool adapts = GetSchedulers().Find(planner.GetSettings().plan.scheduler).adapts;
    const std::vector<Operation>& operations = workload.graphs[graph].operations;
    std::set<uint32_t> groups;
    for (const Operation& operation : operations)
    {
        if (operation.type == Operation::Type::COLLECTIVE)
        {
            groups.insert(operation.group);
        }
    }
    if ((groups.size() < 2 && !adapts) ||
        std::none_of(groups.begin(), groups.end(), [&](uint32_t group) {
            return SharesGraph(group);
        }))
    {
        return {};
    }
    const std::vector<uint32_t>& graphs = workload.graphOfRank;
    const uint32_t rank = std::find(graphs.begin(), graphs.end(), graph) - graphs.begin();
    const auto getNeed = [&](const Operation& operation) -> Need {
        if (operation.type != Operation::Type::COLLECTIVE)
        {
            return {operation.Communicates() ? 0 : GetDuration(operation)};
        }
        const auto plan = planner.GetPlan(MakeAlone(operation, rank));
        const Schedule& schedule = plan->schedule;
        Need need{schedule.predictedPs, Rates(plan->outlook.rates.size())};
        for (size_t level = 0; level < schedule.sendingPs.size(); ++level)
        {
            need.busy[plan->hierarchy->GetLevels()[level].dimension] +=
                schedule.sendingPs[level] / schedule.predictedPs;
        }
        return need;
    };
    Overlaps overlaps =
        FindOverlaps(workload.graphs[graph], getNeed, planner.GetSettings().newestFirst);
    for (auto entry = overlaps.begin(); entry != overlaps.end();)
    {
        const Operation& operation = operations[entry->first];
        const std::vector<double>& taken = entry->second;
        const bool matters =
            adapts || std::any_of(taken.begin(), taken.end(), [](double part) { return part > 0; });
        const bool hasChoice =
            matters && operation.kind <= CollectiveKind::ALL_GATHER && SharesGraph(operation.group);
        entry = hasChoice ? std::next(entry) : overlaps.erase(entry);
    }
    return overlaps;
}

Collective
GraphBinding::MakeAlone(const Operation& operation, uint32_t rank)
{
    const Grouping& group = workload.groups[operation.group];
    const auto [entry, fresh] =
        m_communicators.try_emplace({operation.group, group.Identify(rank)});
    if (fresh)
    {
        entry->second = Communicator(ListMemberNpus(group, rank, npus));
    }
    const std::vector<uint32_t>& members = entry->second.GetNpus();
    const auto root = IsRooted(operation.kind)
                          ? std::lower_bound(members.begin(),
                                             members.end(),
                                             npus[group.List(rank)[operation.peer]])
                          : members.begin();
    return {operation.kind,
            operation.amount,
            entry->second.WithLabel(operation.label),
            operation.priority,
            dataClass,
            static_cast<uint32_t>(root - members.begin()),
            FindSizes(operation, rank, entry->second)};
}

std::shared_ptr<const GraphBinding::Sizes>
GraphBinding::FindSizes(const Operation& operation, uint32_t rank, const Communicator& communicator)
{
    if (operation.table > 0)
    {
        const Grouping& group = workload.groups[operation.group];
        auto& sorted = m_tables[{operation.table, operation.group, group.Identify(rank)}];
        if (!sorted)
        {
            sorted =
                SortSizes(workload.tables[operation.table - 1], ListMemberNpus(group, rank, npus));
        }
        return sorted;
    }
    const auto inputs = workload.inputs.find(operation.label);
    if (inputs == workload.inputs.end())
    {
        return nullptr;
    }
    if (auto shared = m_sizes[operation.label].lock())
    {
        return shared;
    }
    const std::vector<uint32_t>& members = communicator.GetNpus();
    const std::vector<uint32_t> ranks = workload.groups[operation.group].List(rank);
    const size_t count = ranks.size();
    auto sizes = std::make_shared<Sizes>(count * count);
    for (size_t i = 0; i < count; ++i)
    {
        const size_t from =
            std::lower_bound(members.begin(), members.end(), npus[ranks[i]]) - members.begin();
        for (size_t to = 0; to < count; ++to)
        {
            (*sizes)[from * count + to] = (inputs->second[i] + to) / count;
        }
    }
    m_sizes[operation.label] = sizes;
    return sizes;
}

const Communicator&
GraphBinding::GetEveryone()
{
    return m_everyone ? *m_everyone : m_everyone.emplace(npus);
}

double
GraphBinding::GetDuration(const Operation& operation) const
{
    return static_cast<double>(operation.amount) *
           (operation.type <= Operation::Type::CPU ? computeScale : 1);
}

Backlog::Load
GraphBinding::GetLoad(const NpuApplication& planner, const Operation& collective, uint32_t rank)
{
    const auto [entry, fresh] = m_loads.try_emplace({collective.group, collective.row});
    if (fresh)
    {
        if (m_psPerByte == 0)
        {
            m_psPerByte = 8e12 / GetWidestNpu(GetEngine(planner).GetPlanner().GetTopology());
        }
        // Its busiest member moves at least half of the buffer, and a packet for each doubling.
        const double bytes =
            static_cast<double>(collective.amount) / 2 +
            std::ilogb(workload.groups[collective.group].GetSize()) * GetWireBytes(1);
        const PlanSummary plan = planner.Explain(MakeAlone(collective, rank));
        entry->second = {bytes * m_psPerByte, static_cast<double>(plan.predicted.GetPicoSeconds())};
    }
    return entry->second;
}

std::vector<std::string>
GraphBinding::ListChoices(const NpuApplication& planner)
{
    std::vector<std::string> choices(workload.profile.size());
    for (uint32_t rank = 0; rank < npus.size(); ++rank)
    {
        if (rank > 0 && workload.graphOfRank[rank] == workload.graphOfRank[rank - 1])
        {
            continue;
        }
        const std::vector<Operation>& operations =
            workload.graphs[workload.graphOfRank[rank]].operations;
        for (uint32_t index = 0; index < operations.size(); ++index)
        {
            const Operation& operation = operations[index];
            if (operation.type == Operation::Type::COLLECTIVE && choices[operation.row].empty())
            {
                choices[operation.row] =
                    planner.Explain(MakeCollective(GetEngine(planner), index, rank)).choice;
            }
        }
    }
    return choices;
}

GraphBinding::Forecast
GraphBinding::Predict(const NpuApplication& planner, const Topology& topology)
{
    const double psPerByte = 8e12 / GetWidestNpu(topology);
    double bound = 0;
    double longest = 0;
    for (uint32_t rank = 0; rank < npus.size(); ++rank)
    {
        if (rank > 0 && workload.graphOfRank[rank] == workload.graphOfRank[rank - 1])
        {
            continue;
        }
        const Graph& graph = workload.graphs[workload.graphOfRank[rank]];
        std::vector<double> starts(graph.operations.size());
        double computing = 0;
        double sending = 0;
        std::map<std::tuple<uint32_t, CollectiveKind, int32_t>, double> volumes;
        for (uint32_t index : graph.Sort())
        {
            const Operation& operation = graph.operations[index];
            double time = operation.Communicates() ? 0 : GetDuration(operation);
            if (operation.type == Operation::Type::COLLECTIVE)
            {
                const PlanSummary plan = planner.Explain(MakeAlone(operation, rank));
                time = static_cast<double>(plan.predicted.GetPicoSeconds());
                bound = std::max(bound,
                                 volumes[{operation.group, operation.kind, operation.peer}] +=
                                 static_cast<double>(plan.bound.GetPicoSeconds()));
            }
            sending += (operation.type == Operation::Type::SEND && operation.peer != 0) ||
                               operation.type == Operation::Type::FLOW
                           ? static_cast<double>(operation.amount) * psPerByte
                           : 0;
            computing += operation.type == Operation::Type::COMPUTE ? time : 0;
            bound = std::max({bound, computing, sending});
            longest = std::max({longest, computing, starts[index] + time});
            for (auto [edge, end] = graph.GetEdges(index); edge != end; ++edge)
            {
                starts[edge->to] =
                    std::max(starts[edge->to], starts[index] + (edge->onStart ? 0 : time));
            }
        }
    }
    CheckDuration(std::max(longest, bound));
    return {FromPicoseconds(longest), FromPicoseconds(bound)};
}

} // namespace ns3::themis
