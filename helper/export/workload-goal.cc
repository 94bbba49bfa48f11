// SPDX-License-Identifier: GPL-2.0-only

#include "workload-goal.h"

#include "planning-network.h"
#include "workload-lowering.h"
#include "workload-unrolled.h"

namespace ns3::themis
{

namespace
{

/// Writes one rank after another.
class GoalBlocks
{
  public:
    GoalBlocks(const Job& job, CollectiveEngine& engine, OutputFile* file)
        : m_binding(*job.GetGraphs(), job.pinned, job.computeScale),
          m_engine(engine),
          m_ranks(engine.GetPlanner().GetTopology().GetNNpus()),
          m_text(file, job.npus),
          m_lowering(m_text, engine, m_ranks)
    {
        for (uint32_t rank = 0; rank < job.npus; ++rank)
        {
            m_ranks[job.pinned[rank]] = rank;
        }
    }

    /// \return how many operations they have
    uint64_t Write(const std::vector<UnrolledGraph>& graphs)
    {
        for (m_rank = 0; m_rank < m_binding.npus.size(); ++m_rank)
        {
            m_text.BeginRank(m_rank);
            m_counts.clear();
            std::vector<Point> ends;
            for (const auto& node : graphs[m_binding.workload.graphOfRank[m_rank]].nodes)
            {
                std::vector<Point> needs(node.needs.size());
                std::transform(node.needs.begin(),
                               node.needs.end(),
                               needs.begin(),
                               [&](uint32_t need) { return ends[need]; });
                ends.push_back(Add(node, m_text.Join(needs)));
            }
            m_text.EndRank();
        }
        return m_text.CountOperations();
    }

  private:
    using Point = GoalText::Point;
    using Type = Operation::Type;

    Point Add(const UnrolledGraph::Node& node, Point start)
    {
        const Operation& operation = node.operation;
        if (operation.type == Type::COLLECTIVE)
        {
            return AddCollective(node, start);
        }
        if (operation.Communicates())
        {
            return AddMessage(operation, start);
        }
        const auto ps = static_cast<double>(operation.amount);
        return operation.type == Type::WAIT
                   ? m_text.Delay(ps, start)
                   : m_text.Calc(ps, static_cast<uint32_t>(operation.type), start);
    }

    static double ToPs(const Time& time)
    {
        return static_cast<double>(time.GetPicoSeconds());
    }

    /// The nth of a label at one end meets the nth at the others.
    GoalText::Identity Identify(const Operation& operation)
    {
        const bool collective = operation.type == Type::COLLECTIVE;
        const uint32_t group = collective ? operation.group : Graph::NONE;
        const uint32_t number =
            m_counts[{operation.type, group, collective ? 0 : operation.peer, operation.label}]++;
        return {group, uint64_t{operation.label} << 32 | number, 0, 0};
    }

    Point AddCollective(const UnrolledGraph::Node& node, Point start)
    {
        const Collective collective = m_binding.MakeCollective(m_engine, node.index, m_rank);
        const auto plan = m_engine.GetPlan(collective);
        const std::vector<uint32_t>& npus = collective.communicator.GetNpus();
        const auto own = std::lower_bound(npus.begin(), npus.end(), m_binding.npus[m_rank]);
        return m_lowering.Lower(
            {*plan,
             static_cast<uint32_t>(own - npus.begin()),
             npus,
             Identify(node.operation),
             m_text.Delay(ToPs(m_engine.GetSettings().GetLaunch(*plan)), start)});
    }

    Point AddMessage(const Operation& message, Point start)
    {
        const bool sends = message.type == Type::SEND;
        const uint32_t peer = m_rank + message.peer;
        const std::vector<uint32_t> npus = {m_binding.npus[sends ? m_rank : peer],
                                            m_binding.npus[sends ? peer : m_rank]};
        // The engine is NPU 0's, and any like pair stands for the two.
        const uint32_t size = GetServerSize(m_engine.GetPlanner().GetTopology());
        const auto plan =
            m_engine.GetSendPlan({}, npus[0] / size == npus[1] / size ? 1 : size, message.amount);
        const Point launched =
            m_text.Delay(ToPs(m_engine.GetSettings().GetLaunch(sends ? message.amount : 0)) +
                             (plan ? plan->launchPs : 0),
                         start);
        const Point end =
            plan ? m_lowering.Lower({*plan, !sends, npus, Identify(message), launched})
                 : m_text.Exchange(sends, message.amount, peer, Identify(message), launched);
        // In GOAL a large send would wait for its receive.
        return sends && m_binding.workload.eagerSends ? launched : end;
    }

    GraphBinding m_binding;
    CollectiveEngine& m_engine;
    std::vector<uint32_t> m_ranks; ///< by NPU
    GoalText m_text;
    GoalLowering m_lowering;
    uint32_t m_rank = 0; ///< in hand
    /// Of its operations so far, by type, group, peer and label.
    std::map<std::tuple<Type, uint32_t, int32_t, uint32_t>, uint32_t> m_counts;
};

} // namespace

uint64_t
WriteGoal(const RunSettings& run, OutputFile& file)
{
    const Job& job = run.traffic.jobs[0];
    const std::vector<UnrolledGraph> graphs = UnrollGraphs(job);
    const PlanningNetwork network(run);
    // Counting finds what must be refused in a fraction of the time.
    GoalBlocks(job, network.GetEngine(), nullptr).Write(graphs);
    return GoalBlocks(job, network.GetEngine(), &file).Write(graphs);
}

} // namespace ns3::themis
