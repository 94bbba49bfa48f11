// SPDX-License-Identifier: GPL-2.0-only

#include "layers.h"

#include "model/core/text.h"
#include "model/schedule/planner.h"
#include "pipeline.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <array>

namespace ns3::themis
{

namespace
{

using Scheme = LayerModel::Scheme;
using Layer = LayerModel::Layer;

/// The indices of a workload's groups.
struct LayerGroups
{
    LayerGroups(const LayerModel& model,
                const Topology& topology,
                uint32_t ranks,
                GraphWorkload& workload)
    {
        const uint32_t first = std::min(topology.GetDimension(0).size, ranks);
        const uint64_t parallel = uint64_t{model.modelRanks} * model.pipeline.stages;
        const uint32_t copies = ranks / parallel;
        if (ranks % parallel != 0 || copies % model.expertRanks != 0)
        {
            throw InputError(Concat("the workload's groups take a multiple of ",
                                    parallel * model.expertRanks,
                                    " NPUs, and there are ",
                                    ranks));
        }
        const auto add = [&](uint32_t stride, uint32_t size) {
            return workload.AddGroup({{{stride, size}}});
        };
        const uint32_t none = add(1, 1);
        const uint32_t all = add(1, ranks);
        const uint32_t inner = add(1, first);
        const uint32_t outer = add(first, ranks / first);
        schemes = {{none, all},
                   {all, none},
                   {inner, outer},
                   {outer, inner},
                   {add(1, model.modelRanks), add(model.modelRanks, copies)}};
        experts = {add(model.modelRanks, model.expertRanks),
                   add(model.modelRanks * model.expertRanks, copies / model.expertRanks)};
        for (const Layer& layer : model.layers)
        {
            if (ranks % first != 0 &&
                (layer.scheme == Scheme::DATA_MODEL || layer.scheme == Scheme::MODEL_DATA))
            {
                throw InputError("the workload's ranks must fill whole groups of dimension 1");
            }
        }
    }

    std::vector<std::pair<uint32_t, uint32_t>> schemes; ///< for passes, and for weights
    std::array<uint32_t, 2> experts{};
};

/// Builds the graph of one stage of the pipeline, which may be the only one.
class LayerBuilder
{
  public:
    LayerBuilder(const LayerModel& model,
                 const LayerGroups& groups,
                 const GraphWorkload& workload,
                 uint32_t stage,
                 uint32_t stageRanks)
        : m_model(model),
          m_groups(groups),
          m_workload(workload),
          m_stage(stage),
          m_stageRanks(stageRanks),
          m_forwards(model.layers.size(), Graph::NONE)
    {
    }

    Graph Build()
    {
        const LayerModel::Pipeline& pipeline = m_model.pipeline;
        const size_t count = m_model.layers.size();
        if (m_model.weightsAlone)
        {
            for (const Layer& layer : m_model.layers)
            {
                Await(Issue(layer, layer.weights));
            }
            m_graph.Add({}, {m_last});
        }
        else if (pipeline.stages == 1)
        {
            RunForward(0, count);
            RunBackward(0, count);
        }
        else
        {
            RunForward(0, pipeline.bounds.front());
            const uint32_t microBatches = (pipeline.bounds.size() - 1) / pipeline.chunks;
            for (const PipelineStep& step :
                 ListPipelineSteps(m_stage, pipeline.stages, microBatches, pipeline.chunks))
            {
                RunStep(step);
            }
            RunForward(pipeline.bounds.back(), count);
            RunBackward(pipeline.bounds.back(), count);
            RunBackward(0, pipeline.bounds.front());
        }
        return std::move(m_graph);
    }

    /// \return the collectives that were left out for want of a partner
    uint32_t CountAlone() const
    {
        return m_alone;
    }

  private:
    uint32_t Compute(const LayerModel::Pass& pass, uint32_t also = Graph::NONE)
    {
        return m_last = m_graph.Add({Operation::Type::COMPUTE, pass.computePs}, {m_last, also});
    }

    /// \return what ends when the collective and the delay after it have, or NONE
    uint32_t Issue(const Layer& layer, const LayerModel::Pass& pass, bool lingers = false)
    {
        if (!pass.collective)
        {
            return Graph::NONE;
        }
        const bool weights = &pass == &layer.weights;
        const bool tables = m_model.dlrm && !weights && &layer == m_model.layers.data();
        const auto [forPasses, forWeights] =
            m_groups.schemes[static_cast<size_t>(tables ? Scheme::MODEL : layer.scheme)];
        const uint32_t group =
            pass.among != LayerModel::Among::SCHEME
                ? m_groups.experts[pass.among == LayerModel::Among::EXPERT_COPIES]
            : weights ? forWeights
                      : forPasses;
        const bool part = m_model.sizesAreInputs && pass.collective == CollectiveKind::ALL_GATHER;
        const uint64_t bytes = pass.bytes * (part ? m_workload.groups[group].GetSize() : 1);
        if (bytes > MAX_COLLECTIVE_BYTES)
        {
            throw InputError(Concat("the all-gather of row ",
                                    &layer - m_model.layers.data() + 1,
                                    " comes to more than the limit of 1TiB over its group"));
        }
        Operation collective =
            m_workload.MakeCollective(*pass.collective,
                                      bytes,
                                      group,
                                      weights ? Operation::USUAL : Operation::URGENT);
        if (collective.type != Operation::Type::COLLECTIVE)
        {
            m_alone += pass.bytes > 0;
            return Graph::NONE;
        }
        collective.parallelism = pass.among == LayerModel::Among::EXPERTS ? Parallelism::EXPERT
                                 : weights || pass.among == LayerModel::Among::EXPERT_COPIES
                                     ? Parallelism::DATA
                                 : tables ? Parallelism::EMBEDDING
                                          : Parallelism::TENSOR;
        Operation delay{Operation::Type::WAIT, layer.delayPs};
        collective.lingers = delay.lingers = lingers;
        return m_graph.Add(delay, {m_graph.Add(collective, {m_last})});
    }

    void Await(uint32_t operation)
    {
        m_last = operation == Graph::NONE ? m_last : m_graph.Add({}, {m_last, operation});
    }

    /// \param direction 1 for the chunk after the step's in the whole model, or -1 for the one
    /// before
    void Pipe(Operation::Type type, const PipelineStep& step, int direction)
    {
        const LayerModel::Pipeline& pipeline = m_model.pipeline;
        const int64_t own = int64_t{step.chunk} * pipeline.stages + m_stage;
        const int64_t other = own + direction;
        if (other < 0 || other == int64_t{pipeline.chunks} * pipeline.stages)
        {
            return;
        }
        Operation message{type, std::max<uint64_t>(pipeline.bytes, 1)};
        message.peer = static_cast<int32_t>((other % pipeline.stages - m_stage) * m_stageRanks);
        const int64_t chunk = std::min(own, other) / pipeline.stages;
        message.label = 2 * (step.microBatch * pipeline.chunks + chunk) + step.backward;
        message.priority = Operation::URGENT;
        message.parallelism = Parallelism::PIPELINE;
        const uint32_t index = m_graph.Add(message, {m_last});
        m_last = type == Operation::Type::RECEIVE ? index : m_last;
    }

    void RunStep(const PipelineStep& step)
    {
        if (step.backward && !m_model.trains)
        {
            return;
        }
        const size_t* const bounds =
            &m_model.pipeline
                 .bounds[size_t{step.microBatch} * m_model.pipeline.chunks + step.chunk];
        Pipe(Operation::Type::RECEIVE, step, step.backward ? 1 : -1);
        step.backward ? RunBackward(bounds[0], bounds[1]) : RunForward(bounds[0], bounds[1]);
        Pipe(Operation::Type::SEND, step, step.backward ? -1 : 1);
    }

    bool Has(size_t i) const
    {
        return m_stage == 0 || !m_model.layers[i].embeds;
    }

    void RunForward(size_t begin, size_t end)
    {
        uint32_t embeddings = Graph::NONE;
        for (size_t i = begin; i < end; ++i)
        {
            if (!Has(i))
            {
                continue;
            }
            const Layer& layer = m_model.layers[i];
            m_forwards[i] = Compute(layer.forward);
            const uint32_t collective = Issue(layer, layer.forward);
            embeddings = m_model.dlrm && i == 0 ? collective : embeddings;
            Await(collective == embeddings ? Graph::NONE : collective);
            Await(i == m_model.bottomLayers ? embeddings : Graph::NONE);
        }
    }

    void RunBackward(size_t begin, size_t end)
    {
        for (size_t i = end; i > begin && m_model.trains; --i)
        {
            if (Has(i - 1))
            {
                AddBackward(i - 1);
            }
        }
    }

    void Recompute(size_t end)
    {
        size_t begin = end;
        for (; begin > 0 && !m_model.layers[begin].checkpoint; --begin)
        {
        }
        for (size_t i = begin; i < end; ++i)
        {
            if (Has(i))
            {
                Compute(m_model.layers[i].forward);
                Await(Issue(m_model.layers[i], m_model.layers[i].forward));
            }
        }
    }

    /// \param input the collective of the input gradient, which the next layer waits for
    void AddWeights(size_t i, uint32_t input)
    {
        const Layer& layer = m_model.layers[i];
        Compute(layer.weights, m_model.inputBlocks ? input : Graph::NONE);
        m_graph.Order(Issue(layer, layer.weights, true), m_forwards[i], true);
        Await(input);
    }

    void AddBackward(size_t i)
    {
        const Layer& layer = m_model.layers[i];
        if (layer.recomputes)
        {
            Recompute(i);
        }
        if (layer.scheme != Scheme::DATA || m_model.inputFirst)
        {
            Compute(layer.input);
            AddWeights(i, Issue(layer, layer.input));
            return;
        }
        AddWeights(i, i == 0 && !m_model.embeddingsLinger ? m_embeddings : Graph::NONE);
        if (i > 0)
        {
            Compute(layer.input);
        }
        if (m_model.dlrm && i == m_model.bottomLayers + 1)
        {
            const uint32_t computed = m_last;
            m_embeddings =
                Issue(m_model.layers[0], m_model.layers[0].input, m_model.embeddingsLinger);
            // One that lingers must end before the next begins.
            m_graph.Order(m_embeddings, computed, true);
        }
    }

    const LayerModel& m_model;
    const LayerGroups& m_groups;
    const GraphWorkload& m_workload;
    uint32_t m_stage;
    uint32_t m_stageRanks;
    Graph m_graph;
    std::vector<uint32_t> m_forwards; ///< each layer's computation
    uint32_t m_alone = 0;
    uint32_t m_last = Graph::NONE;
    uint32_t m_embeddings = Graph::NONE; ///< a DLRM's backward all-to-all
};

} // namespace

GraphWorkload
BuildLayers(const LayerModel& model, const Topology& topology, uint32_t ranks)
{
    GraphWorkload workload;
    const LayerGroups groups(model, topology, ranks, workload);
    const uint32_t stageRanks = ranks / model.pipeline.stages;
    for (uint32_t stage = 0; stage < model.pipeline.stages; ++stage)
    {
        LayerBuilder builder(model, groups, workload, stage, stageRanks);
        workload.AddSharedGraph(builder.Build(), stageRanks);
        if (stage == 0 && builder.CountAlone() > 0)
        {
            workload.warnings.push_back(
                Concat(builder.CountAlone(),
                       " collectives are left out, since their groups have one NPU each"));
        }
    }
    return workload;
}

} // namespace ns3::themis
