// SPDX-License-Identifier: GPL-2.0-only

#include "stage-graph.h"

#include "model/schedule/planner.h"

#include <cmath>
#include <set>
#include <utility>

namespace ns3::themis
{

namespace
{

/// That Adam reads and writes for a parameter: a master copy and two moments, its gradient and
/// itself.
constexpr double OPTIMIZER_BYTES = 28;

/// A buffer is padded, so that each rank's shard has a multiple of so many elements. All ranks then
/// send alike, which lets a run fold.
constexpr double SHARD_ELEMENTS = 128;
/// It is not if that could add more than a thousandth.
constexpr double LEAST_PADDED_UNITS = 1000;

/// Of the gradients that the two copies of DualPipe exchange.
constexpr uint32_t MIRROR_LABEL = ~0U;

class StageBuilder
{
  public:
    explicit StageBuilder(const PipelineStage& stage)
        : m_stage(stage),
          m_plan(stage.plan),
          m_layout(stage.plan.layout),
          m_gathers(stage.chunks.size())
    {
    }

    Graph Build()
    {
        const bool sharded = m_layout.zero == 1 || m_layout.zero == 2;
        if (sharded && m_layout.overlaps)
        {
            GatherAhead();
        }
        const std::vector<StageTask>& tasks = m_stage.tasks;
        const std::vector<bool> reducing = FindReducingTasks();
        for (size_t i = 0; i < tasks.size(); ++i)
        {
            // Two tasks that run as a pair start together, and pass on their results together.
            const size_t first = i;
            i += tasks[i].paired;
            const uint32_t before = Reach();
            for (size_t task = first; task <= i; ++task)
            {
                Pipe(Type::RECEIVE, tasks[task]);
            }
            const uint32_t start = Reach();
            AddTask(tasks[first], reducing[first], before);
            if (i > first)
            {
                const uint32_t other = Reach();
                m_last = start;
                AddTask(tasks[i], reducing[i], before);
                Await(other);
            }
            for (size_t task = first; task <= i; ++task)
            {
                Pipe(Type::SEND, tasks[task]);
            }
        }
        AddOptimizer(sharded && !m_layout.overlaps);
        return std::move(m_graph);
    }

  private:
    using Type = Operation::Type;
    using Pass = StageTask::Pass;

    static Operation MakeCompute(double ps)
    {
        CheckDuration(ps);
        return {Type::COMPUTE, static_cast<uint64_t>(std::llround(ps))};
    }

    /// \return the operation that ends all that has been added, with the compute that has gathered
    uint32_t Reach()
    {
        if (m_duePs > 0)
        {
            m_last = m_graph.Add(MakeCompute(std::exchange(m_duePs, 0)), {m_last});
        }
        return m_last;
    }

    void Await(uint32_t operation)
    {
        m_last = operation == Graph::NONE ? m_last : m_graph.Add({}, {Reach(), operation});
    }

    void Run(const PassWork& pass)
    {
        for (const auto& [collectives, ps] : pass.beats)
        {
            if (collectives.empty())
            {
                m_duePs += ps;
                continue;
            }
            std::vector<uint32_t> started;
            for (Operation collective : collectives)
            {
                collective.accompanied = ps > 0 && collectives.size() == 1;
                started.push_back(m_graph.Add(collective, {Reach()}));
            }
            if (ps > 0)
            {
                started.push_back(m_graph.Add(MakeCompute(ps), {m_last}));
            }
            m_last = started.size() == 1 ? started[0] : m_graph.Add({}, started);
        }
    }

    /// \return a collective of so many parameters or gradients among their copies, or NONE
    uint32_t Share(CollectiveKind kind,
                   double elements,
                   bool routed,
                   uint8_t priority,
                   uint32_t after)
    {
        const uint32_t group = m_plan.groups.copies[routed];
        const double unit = SHARD_ELEMENTS * m_plan.workload.groups[group].GetSize();
        const double bytes =
            (kind == CollectiveKind::ALL_GATHER ? 2 : m_layout.gradientBytes) *
            (elements < LEAST_PADDED_UNITS * unit ? std::ceil(elements)
                                                  : unit * std::ceil(elements / unit));
        const Operation collective =
            m_plan.workload.MakeCollective(kind,
                                           static_cast<uint64_t>(std::min(bytes, 1e18)),
                                           group,
                                           priority);
        return collective.Communicates() ? m_graph.Add(collective, {after}) : Graph::NONE;
    }

    /// Gathers the parameters that the last step has updated, in the order of their first use.
    void GatherAhead()
    {
        uint32_t last = Graph::NONE;
        for (const StageTask& task : m_stage.tasks)
        {
            std::vector<uint32_t>& gathers = m_gathers[task.chunk];
            const std::vector<ModelBlock>& blocks = m_stage.chunks[task.chunk];
            while (gathers.size() < blocks.size())
            {
                std::array<double, 2> bucket{};
                size_t end = gathers.size();
                for (; end < blocks.size() &&
                       2 * (bucket[0] + bucket[1]) < std::max(m_layout.bucketBytes, 1.0);
                     ++end)
                {
                    bucket[blocks[end].routed] += blocks[end].parameters;
                }
                const uint32_t before = last;
                for (const bool routed : {false, true})
                {
                    const uint32_t gather = Share(CollectiveKind::ALL_GATHER,
                                                  bucket[routed],
                                                  routed,
                                                  Operation::USUAL,
                                                  last);
                    last = gather == Graph::NONE ? last : gather;
                }
                gathers.push_back(last == before ? Graph::NONE : last);
                gathers.resize(end, Graph::NONE);
            }
        }
    }

    /// \return for each task, whether its gradients are sent: in a chunk's last, or if they are
    /// sharded, whenever the stage turns to other work
    std::vector<bool> FindReducingTasks() const
    {
        const std::vector<StageTask>& tasks = m_stage.tasks;
        std::vector<bool> reducing(tasks.size());
        std::set<uint32_t> later;
        std::optional<uint32_t> next;
        for (size_t i = tasks.size(); i-- > 0;)
        {
            if (tasks[i].HasWeights())
            {
                const bool goesOn = m_stage.chunks.size() > 1 && next == tasks[i].chunk;
                reducing[i] = later.insert(tasks[i].chunk).second || m_layout.zero == 3 ||
                              (m_layout.zero == 2 && !goesOn);
                next = tasks[i].chunk;
            }
        }
        return reducing;
    }

    uint32_t AddMessage(Type type, uint32_t stage, double bytes, uint32_t label, uint32_t after)
    {
        Operation message{type, static_cast<uint64_t>(std::min(bytes, 1e18))};
        message.peer = static_cast<int32_t>((stage - m_stage.index) *
                                            m_layout.axes[TrainingLayout::STAGE].stride);
        message.label = label;
        message.priority = Operation::URGENT;
        message.parallelism = label == MIRROR_LABEL ? Parallelism::DATA : Parallelism::PIPELINE;
        return m_graph.Add(message, {after});
    }

    /// Passes a task's input or output between its part and the next one in that direction, if any.
    void Pipe(Type type, const StageTask& task)
    {
        const Pipelining& pipeline = m_layout.pipeline;
        const bool backward = task.pass != Pass::FORWARD;
        const uint32_t own = pipeline.GetPart(m_stage.index, task.chunk);
        const uint32_t other = backward == (type == Type::SEND) ? own - 1 : own + 1;
        if (other >= pipeline.CountParts() || task.pass == Pass::WEIGHTS)
        {
            return;
        }
        // Each tensor-parallel rank sends a part. Unless they keep to parts, the receivers join
        // them.
        const double elements = m_layout.CountTokens() * m_plan.model.hidden;
        const uint32_t message = AddMessage(
            type,
            pipeline.GetStage(other, task.chunk),
            2 * std::ceil(elements / m_layout.GetSize(TrainingLayout::TENSOR)),
            2 * (task.microBatch * pipeline.chunks + std::min(own, other) / pipeline.stages) +
                backward,
            Reach());
        if (type == Type::RECEIVE)
        {
            const auto bytes =
                static_cast<uint64_t>(m_layout.sequenceParallel ? 0 : std::min(2 * elements, 1e18));
            m_last = m_graph.Add(m_plan.workload.MakeCollective(CollectiveKind::ALL_GATHER,
                                                                bytes,
                                                                m_plan.groups.tensor,
                                                                Operation::URGENT),
                                 {message});
        }
    }

    /// \param fetchAfter what the fetch of its first sharded parameters waits for
    void AddTask(const StageTask& task, bool reduces, uint32_t fetchAfter)
    {
        const std::vector<ModelBlock>& blocks = m_stage.chunks[task.chunk];
        const bool forward = task.pass == Pass::FORWARD;

        for (size_t i = 0; i < blocks.size(); ++i)
        {
            const ModelBlock& block = blocks[forward ? i : blocks.size() - 1 - i];
            if (m_layout.zero == 3 && task.pass != Pass::WEIGHTS)
            {
                // Its parameters are fetched while the block before it runs.
                Await(Share(CollectiveKind::ALL_GATHER,
                            block.parameters,
                            block.routed,
                            Operation::URGENT + 1,
                            fetchAfter));
                fetchAfter = Reach();
            }
            if (forward && !m_gathers[task.chunk].empty())
            {
                Await(std::exchange(m_gathers[task.chunk][i], Graph::NONE));
            }
            if (task.pass == Pass::WEIGHTS)
            {
                m_duePs += block.weightsPs;
            }
            else
            {
                Run(forward                       ? block.forward
                    : task.pass == Pass::BACKWARD ? block.backward
                                                  : block.inputs);
            }
            if (reduces)
            {
                m_buckets[block.routed] += block.parameters;
                Flush(i + 1 == blocks.size());
            }
        }
    }

    void Flush(bool all)
    {
        for (const bool routed : {false, true})
        {
            if (m_buckets[routed] > 0 &&
                (all || m_layout.gradientBytes * m_buckets[routed] >= m_layout.bucketBytes))
            {
                m_gradients.push_back(Share(m_layout.zero == 0 ? CollectiveKind::ALL_REDUCE
                                                               : CollectiveKind::REDUCE_SCATTER,
                                            std::exchange(m_buckets[routed], 0),
                                            routed,
                                            Operation::USUAL,
                                            Reach()));
            }
        }
    }

    void AddOptimizer(bool gathers)
    {
        m_gradients.push_back(Reach());
        m_last = m_graph.Add({}, m_gradients);
        const Pipelining& pipeline = m_layout.pipeline;
        const double owned = m_stage.CountOwned();
        if (pipeline.scheme == Pipelining::Scheme::DUAL)
        {
            // The stage at the other end has the same two parts, and the other micro-batches.
            const uint32_t mirror = pipeline.stages - 1 - m_stage.index;
            const double bytes = std::max(std::ceil(m_layout.gradientBytes * owned), 1.0);
            AddMessage(Type::SEND, mirror, bytes, MIRROR_LABEL, m_last);
            m_last = AddMessage(Type::RECEIVE, mirror, bytes, MIRROR_LABEL, m_last);
        }
        m_last = m_graph.Add(
            {Type::COMPUTE, m_plan.times.GetNpu().peaks.GetTime(0, OPTIMIZER_BYTES * owned)},
            {m_last});
        for (const bool routed : {false, true})
        {
            Share(CollectiveKind::ALL_GATHER,
                  gathers ? m_stage.CountParameters()[routed] : 0,
                  routed,
                  Operation::USUAL,
                  m_last);
        }
    }

    const PipelineStage& m_stage;
    const TrainingPlan& m_plan;
    const TrainingLayout& m_layout;
    Graph m_graph;
    uint32_t m_last = Graph::NONE;
    double m_duePs = 0;                ///< compute after m_last that is no operation yet
    std::array<double, 2> m_buckets{}; ///< gradients that wait, by ModelBlock::routed
    std::vector<uint32_t> m_gradients;
    std::vector<std::vector<uint32_t>>
        m_gathers; ///< by chunk and block, what it has yet to wait for
};

} // namespace

PipelineStage::PipelineStage(const TrainingPlan& whole, uint32_t number, uint32_t place)
    : plan(whole),
      index(number),
      chunks(ListChunks(whole, number, place)),
      tasks(whole.layout.pipeline.ListTasks(number))
{
}

double
PipelineStage::CountOperations() const
{
    double count = 0;
    for (const std::vector<ModelBlock>& blocks : chunks)
    {
        for (const ModelBlock& block : blocks)
        {
            count +=
                static_cast<double>(block.forward.beats.size() + block.backward.beats.size() - 2);
        }
    }
    const Pipelining& pipeline = plan.layout.pipeline;
    return count * pipeline.microBatches / (pipeline.scheme == Pipelining::Scheme::DUAL ? 2 : 1) +
           static_cast<double>(tasks.size());
}

Graph
PipelineStage::BuildGraph() const
{
    return StageBuilder(*this).Build();
}

} // namespace ns3::themis
