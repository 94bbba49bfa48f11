// SPDX-License-Identifier: GPL-2.0-only

#include "graph-symmetry.h"

#include "graph-binding.h"
#include "model/collective/collective-engine.h"

#include <numeric>
#include <set>

namespace ns3::themis
{

namespace
{

/// What a workload asks of a digit.
class Demands
{
  public:
    Demands(const GraphWorkload& workload, double computeScale, CollectiveEngine& engine)
        : m_workload(workload),
          m_engine(engine),
          m_binding(workload, ListRanks(workload), computeScale),
          m_oneOfAKind(workload.ofGoal != nullptr),
          m_offsets(workload.graphs.size()),
          m_collectives(workload.graphs.size())
    {
        // A trace has a graph for each rank, and the first stands for those that are the same.
        const auto precedes = [](const Graph* a, const Graph* b) { return *a < *b; };
        std::map<const Graph*, uint32_t, decltype(precedes)> distinct(precedes);
        std::vector<uint32_t> firsts;
        for (const Graph& graph : workload.graphs)
        {
            firsts.push_back(distinct.emplace(&graph, firsts.size()).first->second);
        }
        for (const uint32_t graph : workload.graphOfRank)
        {
            m_graphOfRank.push_back(firsts[graph]);
        }
        for (const auto& [same, graph] : distinct)
        {
            std::set<std::tuple<uint32_t, uint32_t, int32_t, uint32_t, Rates>> seen;
            for (uint32_t index = 0; index < same->operations.size(); ++index)
            {
                const Operation& operation = same->operations[index];
                if (operation.type == Operation::Type::COLLECTIVE)
                {
                    m_groups.insert(operation.group);
                    const uint32_t table = workload.inputs.count(operation.label) > 0
                                               ? operation.label + 1
                                               : operation.table;
                    if (seen.emplace(operation.group,
                                     operation.row,
                                     operation.peer,
                                     table,
                                     m_binding.GetTaken(engine, index, graph))
                            .second)
                    {
                        m_collectives[graph].push_back(index);
                    }
                }
                else if (operation.type == Operation::Type::SEND ||
                         operation.type == Operation::Type::RECEIVE)
                {
                    m_offsets[graph].insert(operation.peer);
                }
                else if (operation.Communicates())
                {
                    m_oneOfAKind = true;
                }
            }
        }
    }

    /// Has Judge look at the plans of a rank's collectives too. \return whether any was new
    bool AddPlans(uint32_t rank)
    {
        const size_t before = m_plans.size();
        const uint32_t graph = m_graphOfRank[rank];
        for (const uint32_t index : m_collectives[graph])
        {
            const Operation* operation = &m_workload.graphs[graph].operations[index];
            if (m_planned.emplace(operation, m_workload.groups[operation->group].Identify(rank))
                    .second)
            {
                m_plans.push_back(
                    m_engine.GetPlan(m_binding.MakeCollective(m_engine, index, rank)));
            }
        }
        return m_plans.size() > before;
    }

    Asymmetry Judge(const Symmetry::Digit& digit)
    {
        const auto [entry, isNew] = m_verdicts.try_emplace({digit.stride, digit.size});
        auto& [verdict, plans] = entry->second;
        if (isNew && !KeepsRoles(digit))
        {
            verdict = Asymmetry::ROLES;
        }
        for (; verdict == Asymmetry::NONE && plans < m_plans.size(); ++plans)
        {
            verdict = FindAsymmetry(*m_plans[plans], m_engine.GetPlanner().GetTopology(), digit);
        }
        return verdict;
    }

  private:
    static std::vector<uint32_t> ListRanks(const GraphWorkload& workload)
    {
        std::vector<uint32_t> ranks(workload.graphOfRank.size());
        std::iota(ranks.begin(), ranks.end(), 0);
        return ranks;
    }

    /// \return whether it turns every group into itself or into another of its kind
    static bool KeepsGroups(const Grouping& group, const Symmetry::Digit& digit)
    {
        const std::set<uint32_t> listed(group.ranks.begin(), group.ranks.end());
        return std::all_of(listed.begin(),
                           listed.end(),
                           [&](uint32_t rank) { return listed.count(digit.Turn(rank)) > 0; }) &&
               std::all_of(group.digits.begin(),
                           group.digits.end(),
                           [&](const Grouping::Digit& own) {
                               return own.size == 1 || digit.IsWithin({own.stride, own.size}) ||
                                      digit.IsApartFrom({own.stride, own.size});
                           });
    }

    bool KeepsRoles(const Symmetry::Digit& digit) const
    {
        const std::vector<uint32_t>& graphs = m_graphOfRank;
        for (uint32_t rank = 0; rank < graphs.size(); ++rank)
        {
            const std::set<int32_t>& offsets = m_offsets[graphs[rank]];
            if (graphs[digit.Turn(rank)] != graphs[rank] ||
                std::any_of(offsets.begin(), offsets.end(), [&](int32_t offset) {
                    return digit.Of(rank + offset) != digit.Of(rank);
                }))
            {
                return false;
            }
        }
        return !m_oneOfAKind && std::all_of(m_groups.begin(), m_groups.end(), [&](uint32_t group) {
            return KeepsGroups(m_workload.groups[group], digit);
        });
    }

    const GraphWorkload& m_workload;
    CollectiveEngine& m_engine;
    GraphBinding m_binding;
    /// It has flows, checks that go along a tree, or messages that are matched as they come.
    bool m_oneOfAKind;
    std::vector<uint32_t> m_graphOfRank;
    std::set<uint32_t> m_groups;
    std::vector<std::set<int32_t>> m_offsets;                  ///< of each graph's peers
    std::vector<std::vector<uint32_t>> m_collectives;          ///< one of each sort, by graph
    std::set<std::pair<const Operation*, uint32_t>> m_planned; ///< with the group's identity
    std::vector<std::shared_ptr<const Plan>> m_plans;
    /// By digit, with the number of plans that it has been through.
    std::map<std::pair<uint32_t, uint32_t>, std::pair<Asymmetry, size_t>> m_verdicts;
};

} // namespace

Folding
FindFolding(const GraphWorkload& workload,
            double computeScale,
            const NpuApplication& planner,
            const std::function<bool(const Symmetry::Digit&)>& suitsFaults)
{
    CollectiveEngine& engine = GetEngine(planner);
    const Topology& topology = engine.GetPlanner().GetTopology();
    Demands demands(workload, computeScale, engine);
    demands.AddPlans(0);
    // Only the plans of representatives count, and which those are depends on the plans.
    for (;;)
    {
        Folding folding;
        std::vector<std::pair<Symmetry::Digit, Asymmetry>> verdicts;
        folding.symmetry = Symmetry(topology, [&](const Symmetry::Digit& digit) {
            const Asymmetry found = demands.Judge(digit);
            const Asymmetry verdict =
                found == Asymmetry::NONE && !suitsFaults(digit) ? Asymmetry::FAULTS : found;
            verdicts.emplace_back(digit, verdict);
            return verdict == Asymmetry::NONE;
        });
        bool more = false;
        for (uint32_t npu = 0; npu < topology.GetNNpus() && folding.symmetry.GetOrder() > 1; ++npu)
        {
            more = (folding.symmetry.Represents(npu) && demands.AddPlans(npu)) || more;
        }
        if (more)
        {
            continue;
        }
        for (const auto& [digit, verdict] : verdicts)
        {
            folding.limit =
                folding.symmetry.Spares(digit) ? std::max(folding.limit, verdict) : folding.limit;
        }
        for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
        {
            folding.limit = HasEnds(topology.GetDimension(d)) ? Asymmetry::ENDS : folding.limit;
        }
        return folding;
    }
}

} // namespace ns3::themis
