// SPDX-License-Identifier: GPL-2.0-only

#include "blocks.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

using Recompute = TrainingLayout::Recompute;

/// A collective that has compute beside it ends a little before that compute can: a kernel lies
/// between it and the next. The links are then quiet in between, so that collectives can be reused.
constexpr double LAST_KERNEL_PS = 10e6;

/// The three products of some matrices: forward, and for the gradients of inputs and weights.
struct ProductTimes
{
    double forward = 0;
    double inputs = 0;
    double weights = 0;
};

/// Makes the blocks of one rank. Streamed bytes are those that each kernel reads and writes.
class BlockMaker
{
  public:
    BlockMaker(const TrainingPlan& plan, uint32_t place)
        : m_plan(plan),
          m_model(plan.model),
          m_layout(plan.layout),
          m_times(plan.times),
          m_place(place),
          m_tp(plan.layout.GetSize(TrainingLayout::TENSOR)),
          m_tokens(plan.layout.CountTokens()),
          m_whole(m_tokens * m_model.hidden),
          m_own(m_whole / (m_layout.sequenceParallel ? m_tp : 1)),
          m_mask(m_model.gated ? 0 : 1),
          m_input(m_layout.fp8 ? 1 : 2),
          m_remakes(m_layout.recompute == Recompute::SELECTIVE && m_layout.flash)
    {
    }

    ModelBlock MakeEmbeddings() const
    {
        ModelBlock block;
        block.parameters = m_model.vocab * m_model.hidden / m_tp;
        block.forward.Compute(m_times.Stream(4 * m_whole));
        Sum(block.forward, 0);
        Gather(block.inputs, 0, 2);
        block.backward = block.inputs;
        block.backward.Compute(block.weightsPs = m_times.Stream(10 * m_whole));
        return block;
    }

    /// \param owns whether its table is not another block's
    ModelBlock MakeOutput(bool owns) const
    {
        const WeightMatrix table{m_model.hidden, m_model.vocab / m_tp};
        const ProductTimes product = Time({table}, m_tokens, false);
        const double logits = m_tokens * table.out;
        ModelBlock block;
        block.parameters = owns ? table.in * table.out : 0;
        block.keptBytes = 4 * m_own + 4 * logits;
        block.weightsPs = product.weights;
        block.forward.Compute(m_times.Stream(4 * m_own));
        Gather(block.forward, product.forward, 2);
        block.forward.Compute(m_times.Stream(12 * logits));
        AddBackward(block, [&](PassWork& pass, double weights) {
            pass.Compute(m_times.Stream(8 * logits));
            SumBack(pass, product.inputs, weights * product.weights, 2);
        });
        return block;
    }

    ModelBlock MakeAttention(uint32_t layer) const
    {
        std::vector<WeightMatrix> matrices = m_model.ListAttention(m_tp);
        ModelBlock block;
        block.parameters = CountWeights(matrices);
        const ProductTimes last = Time({matrices.back()}, m_tokens, m_layout.fp8);
        matrices.pop_back();
        const ProductTimes first = Time(matrices, m_tokens, m_layout.fp8);
        const auto [forward, backward] = TimeCore(layer);
        // Models without dropout turn their queries and keys instead.
        const double turnPs = m_times.Stream(4 * (1 - m_mask) * (CountQueries() + CountKeys() / 2));

        PassWork core;
        core.Compute(turnPs);
        Attend(core, forward, false);
        PassWork back;
        const double latent = m_model.queryRank + m_model.CountCached();
        const double projected = CountQueries() + CountKeys();
        block.keptBytes = 2 * (projected + m_tokens * m_model.value / m_tp);
        double remade = m_layout.flash ? 0 : (2 + 3 * m_mask) * CountScores();
        block.keptBytes += remade;
        if (m_remakes && m_model.kvRank > 0)
        {
            remade = 2 * (projected - latent * m_own / m_model.hidden);
            back.Compute(
                Time({matrices.begin() + 1, matrices.end()}, m_tokens, m_layout.fp8).forward);
        }
        back.Compute(m_layout.recompute == Recompute::SELECTIVE && !m_layout.flash ? forward : 0);
        Attend(back, backward, true);
        back.Compute(turnPs);
        Wrap(block, first, core, back, last);
        Finish(block, remade, 2 * m_own);
        return block;
    }

    /// \param beside it shares its norm and its residual with the routed experts
    ModelBlock MakeFeedForward(double width, bool beside) const
    {
        const Network network = MakeNetwork(width, m_tokens, 1);
        ModelBlock block = network.block;
        Wrap(block, network.first, network.core, network.back, network.last, !beside);
        Finish(block, network.remadeBytes, 0);
        return block;
    }

    ModelBlock MakeExperts() const
    {
        const uint32_t ep = m_layout.GetSize(TrainingLayout::EXPERT);
        const double pairs = m_tokens * m_plan.exchange.GetLoad(m_place);
        const double held = static_cast<double>(m_model.experts) / ep;
        // An expert that no token goes to still takes its kernels' start.
        Network network = MakeNetwork(m_model.ffn, std::max(pairs / held, 1e-3), held);
        const double copies = std::max(pairs, 1.0) * m_model.hidden;
        const double sortPs = m_times.Stream(4 * copies / m_tp);
        ModelBlock block = network.block;
        block.routed = true;
        block.keptBytes += m_input * copies / (ep > 1 ? 1 : m_tp);
        if (ep == 1)
        {
            network.core.Compute(2 * sortPs);
            network.back.Compute(2 * sortPs);
            Wrap(block, network.first, network.core, network.back, network.last);
            Finish(block, network.remadeBytes, 0);
            return block;
        }
        // Each tensor-parallel rank sends its part of the tokens. Each also holds a part of every
        // expert, so they gather all that has come, and add up their results before these go back.
        // Without sequence parallelism, the attention's all-reduce stands for both the split of the
        // tokens and their joining.
        const auto visit = [&](PassWork& pass, double ps) {
            const double tokens = m_tokens / m_tp;
            pass.Exchange(m_plan.exchange.List(m_place,
                                               tokens * GetTokenBytes(m_model, m_layout.fp8),
                                               false));
            pass.Exchange(
                {Make(CollectiveKind::ALL_GATHER, copies * m_input / 2, m_plan.groups.tensor)});
            pass.Compute(2 * sortPs + ps);
            pass.Exchange({Make(CollectiveKind::REDUCE_SCATTER, copies, m_plan.groups.tensor)});
            pass.Exchange(
                m_plan.exchange.List(m_place, tokens * GetTokenBytes(m_model, false), true));
        };
        const ProductTimes& first = network.first;
        const ProductTimes& last = network.last;
        block.weightsPs = first.weights + last.weights;
        visit(block.forward, first.forward + network.core.beats[0].ps + last.forward);
        AddBackward(block, [&](PassWork& pass, double weights) {
            visit(pass,
                  first.inputs + network.back.beats[0].ps + last.inputs +
                      weights * block.weightsPs);
        });
        AddResidual(block);
        Finish(block, network.remadeBytes, 0);
        return block;
    }

  private:
    /// Some like feed-forward networks, without what surrounds them.
    struct Network
    {
        ModelBlock block;
        ProductTimes first;
        ProductTimes last;
        PassWork core; ///< their activation function, as one beat
        PassWork back;
        double remadeBytes = 0;
    };

    Network MakeNetwork(double width, double rows, double count) const
    {
        const std::vector<WeightMatrix> matrices = m_model.ListFeedForward(width, m_tp);
        const double before = count * rows * matrices[0].out;
        const double after = count * rows * matrices[1].in;
        const double forwardPs = m_times.Stream(2 * (before + after));
        Network network;
        network.block.parameters = count * CountWeights(matrices);
        network.block.keptBytes = m_input * (before + after);
        network.first = Time({matrices[0]}, rows, m_layout.fp8, count);
        network.last = Time({matrices[1]}, rows, m_layout.fp8, count);
        network.core.Compute(forwardPs);
        network.back.Compute(m_times.Stream(2 * (2 * before + after)) +
                             (m_remakes ? forwardPs : 0));
        network.remadeBytes = m_remakes ? m_input * after : 0;
        return network;
    }

    ProductTimes Time(const std::vector<WeightMatrix>& matrices,
                      double rows,
                      bool fp8,
                      double count = 1) const
    {
        ProductTimes sum;
        // FP8 needs copies of what goes in, as it is and transposed. What is gathered is cast
        // first.
        const auto cast = [&](double width) {
            const double share = width == m_model.hidden ? m_own / m_whole : 1;
            return fp8 ? m_times.Stream(4 * count * rows * width * share) : 0;
        };
        for (const auto& [in, out] : matrices)
        {
            sum.forward += cast(in) + m_times.Multiply(rows, out, in, fp8, count);
            sum.inputs += cast(out) + m_times.Multiply(rows, in, out, fp8, count);
            // The gradients are added to those of earlier micro-batches, which have 4 bytes.
            sum.weights +=
                m_times.Multiply(in, out, rows, fp8, count) + m_times.Stream(6 * count * in * out);
        }
        return sum;
    }

    double CountQueries() const
    {
        return m_tokens * m_model.query / m_tp;
    }

    /// With the values. \param trading ranks that split the heads further, and may need copies
    double CountKeys(uint32_t trading = 1) const
    {
        return m_tokens * (m_model.kvRank > 0 ? (m_model.query + m_model.value) / m_tp
                                              : 2 * trading * m_model.GetKvShare(m_tp * trading));
    }

    double CountScores() const
    {
        return m_tokens * m_layout.sequence * m_model.heads / m_tp;
    }

    /// \return the time of the attention itself, forward and backward
    std::pair<double, double> TimeCore(uint32_t layer) const
    {
        const double key = m_model.query / m_model.heads;
        const double value = m_model.value / m_model.heads;
        const double heads = m_model.heads / m_tp;
        const double seen = m_layout.sequence;
        if (m_layout.flash && !m_times.IsFlat())
        {
            const double bytes =
                2 * (m_tokens * heads * (key + value) +
                     CountKeys() * m_plan.workload.groups[m_plan.groups.keys].GetSize());
            const AttentionLoad load{heads,
                                     (key + value) / 2,
                                     m_tokens,
                                     m_model.CountSeen(layer, seen),
                                     bytes};
            return {m_times.Attend(load), m_times.Attend(load, true)};
        }
        // Separate kernels make every score, and the mask then hides half of them.
        const double rows = m_tokens / m_layout.batch;
        const auto multiply = [&](double m, double n, double k) {
            return m_times.Multiply(m, n, k, false, m_layout.batch * heads);
        };
        return {multiply(rows, seen, key) + multiply(rows, value, seen) +
                    m_times.Stream((4 + 5 * m_mask) * CountScores()),
                multiply(rows, seen, value) + multiply(seen, value, rows) +
                    multiply(rows, key, seen) + multiply(seen, key, rows) +
                    m_times.Stream((6 + 5 * m_mask) * CountScores())};
    }

    /// Adds the attention itself, with what context parallelism sends for it.
    void Attend(PassWork& pass, double ps, bool backward) const
    {
        const TrainingGroups& groups = m_plan.groups;
        const double ranks = m_plan.workload.groups[groups.keys].GetSize();
        const double keyElements = CountKeys(m_plan.workload.groups[groups.heads].GetSize());
        const Operation in =
            Make(CollectiveKind::ALL_TO_ALL, CountQueries() + keyElements, groups.heads);
        const Operation out =
            Make(CollectiveKind::ALL_TO_ALL, m_tokens * m_model.value / m_tp, groups.heads);
        const Operation keys = Make(CollectiveKind::ALL_GATHER, keyElements * ranks, groups.keys);
        const Operation gradients =
            backward ? Make(CollectiveKind::REDUCE_SCATTER, keyElements * ranks, groups.keys)
                     : Operation();
        pass.Exchange({backward ? out : in});
        if (m_layout.context == TrainingLayout::Context::ALL_GATHER)
        {
            pass.Exchange({keys});
            pass.Compute(ps);
            pass.Exchange({gradients});
        }
        else
        {
            // Each part of the keys travels while the part before it is attended to.
            pass.Exchange({keys, gradients}, ps - ps / ranks);
            pass.Compute(ps / ranks);
        }
        pass.Exchange({backward ? in : out});
    }

    Operation Make(CollectiveKind kind, double elements, uint32_t group) const
    {
        return m_plan.workload.MakeCollective(kind,
                                              static_cast<uint64_t>(std::min(2 * elements, 1e18)),
                                              group,
                                              Operation::URGENT);
    }

    Operation MakeTensor(CollectiveKind kind, double elementBytes = 2) const
    {
        return Make(kind, m_whole * elementBytes / 2, m_plan.groups.tensor);
    }

    /// \return the part of a product that can go on while the other ranks' tokens travel
    double GetBeside(double ps) const
    {
        return m_layout.overlapsTensor ? ps - ps / m_tp : 0;
    }

    /// Adds a product that needs all tokens.
    void Gather(PassWork& pass, double ps, double inputBytes) const
    {
        pass.Exchange({m_layout.sequenceParallel
                           ? MakeTensor(CollectiveKind::ALL_GATHER, inputBytes)
                           : Operation()},
                      GetBeside(ps));
        pass.Compute(ps - GetBeside(ps));
    }

    /// Adds a product whose results the tensor-parallel ranks add up.
    void Sum(PassWork& pass, double ps) const
    {
        pass.Compute(ps - GetBeside(ps));
        pass.Exchange({MakeTensor(m_layout.sequenceParallel ? CollectiveKind::REDUCE_SCATTER
                                                            : CollectiveKind::ALL_REDUCE)},
                      GetBeside(ps));
    }

    /// The backward pass of Gather. Its input was not kept whole, and so is gathered again.
    void SumBack(PassWork& pass, double inputsPs, double weightsPs, double inputBytes) const
    {
        if (m_layout.sequenceParallel)
        {
            const double lastPs = std::min(inputsPs, LAST_KERNEL_PS);
            pass.Exchange({MakeTensor(CollectiveKind::ALL_GATHER, inputBytes)}, inputsPs - lastPs);
            pass.Compute(lastPs);
            pass.Exchange({MakeTensor(CollectiveKind::REDUCE_SCATTER)}, weightsPs);
            return;
        }
        pass.Compute(inputsPs + (m_layout.overlapsTensor ? 0 : weightsPs));
        pass.Exchange({MakeTensor(CollectiveKind::ALL_REDUCE)},
                      m_layout.overlapsTensor ? weightsPs : 0);
    }

    /// \param add takes a pass, and 1 or 0 for whether that has the weights' gradients
    template <typename Add>
    static void AddBackward(ModelBlock& block, Add add)
    {
        add(block.backward, 1);
        add(block.inputs, 0);
    }

    /// Gives a block its passes, from products that are split by columns, a core, and a product
    /// that is split by rows.
    void Wrap(ModelBlock& block,
              const ProductTimes& first,
              const PassWork& core,
              const PassWork& back,
              const ProductTimes& last,
              bool residual = true) const
    {
        block.weightsPs = first.weights + last.weights;
        Gather(block.forward, first.forward, m_input);
        block.forward.Append(core);
        Sum(block.forward, last.forward);
        AddBackward(block, [&](PassWork& pass, double weights) {
            Gather(pass, last.inputs, m_input);
            pass.Compute(weights * last.weights);
            pass.Append(back);
            SumBack(pass, first.inputs, weights * first.weights, m_input);
        });
        if (residual)
        {
            AddResidual(block);
        }
    }

    static void Surround(PassWork& pass, double beforePs, double afterPs)
    {
        PassWork whole;
        whole.Compute(beforePs);
        whole.Append(pass);
        whole.Compute(afterPs);
        pass = std::move(whole);
    }

    /// Puts a norm before a block, and its dropout and its residual after it.
    void AddResidual(ModelBlock& block) const
    {
        const double normPs = m_times.Stream(4 * m_own);
        Surround(block.forward, normPs, m_times.Stream((6 + m_mask) * m_own));
        AddBackward(block, [&](PassWork& pass, double) {
            Surround(pass,
                     m_times.Stream(5 * m_mask * m_own) + (m_remakes ? normPs : 0),
                     m_times.Stream(12 * m_own));
        });
        block.keptBytes += (2 + m_input + m_mask) * m_own;
        block.remadeBytes = m_remakes ? m_input * m_own : 0;
    }

    /// Has a block drop what is recomputed.
    /// \param selectedBytes what selective recomputation drops \param startBytes what full keeps
    void Finish(ModelBlock& block, double selectedBytes, double startBytes) const
    {
        if (m_layout.recompute == Recompute::FULL)
        {
            block.remadeBytes = block.keptBytes - startBytes;
            AddBackward(block, [&](PassWork& pass, double) {
                PassWork again = block.forward;
                again.Append(pass);
                pass = std::move(again);
            });
        }
        block.remadeBytes += m_layout.recompute == Recompute::SELECTIVE ? selectedBytes : 0;
        block.keptBytes -= block.remadeBytes;
    }

    const TrainingPlan& m_plan;
    const ModelShape& m_model;
    const TrainingLayout& m_layout;
    const KernelTimes& m_times;
    uint32_t m_place;
    uint32_t m_tp;
    double m_tokens;
    double m_whole; ///< the elements of their activations
    double m_own;   ///< those that a rank has between blocks
    double m_mask;  ///< bytes that dropout keeps for an element; models with gates have none
    double m_input; ///< bytes of an element that goes into a product
    bool m_remakes; ///< what is cheap is recomputed, since fused attention keeps no scores anyway
};

/// \return a part's first layer. Unless the layers divide evenly, the embeddings and the output
/// layer count as one each.
uint32_t
GetFirstLayer(const ModelShape& model, uint32_t part, uint32_t parts)
{
    const uint32_t layers = model.layers + model.predictors;
    const uint32_t ends = model.vocab > 0 && layers % parts != 0 ? 1 : 0;
    return std::clamp((layers + 2 * ends) * part / parts, ends, layers + ends) - ends;
}

} // namespace

void
PassWork::Compute(double ps)
{
    if (beats.empty() || !beats.back().collectives.empty())
    {
        beats.push_back({{}, 0});
    }
    beats.back().ps += ps;
}

void
PassWork::Exchange(std::vector<Operation> collectives, double besidePs)
{
    const auto isIdle = [](const Operation& operation) { return !operation.Communicates(); };
    collectives.erase(std::remove_if(collectives.begin(), collectives.end(), isIdle),
                      collectives.end());
    collectives.empty() ? Compute(besidePs) : beats.push_back({std::move(collectives), besidePs});
}

void
PassWork::Append(const PassWork& more)
{
    for (const auto& [collectives, ps] : more.beats)
    {
        Exchange(collectives, ps);
    }
}

TrainingGroups::TrainingGroups(const TrainingLayout& layout,
                               const WorkloadRequest& request,
                               GraphWorkload& workload)
{
    using L = TrainingLayout;
    const Grouping::Digit context = layout.axes[L::CONTEXT];
    const uint32_t trading = layout.context == L::Context::ALL_TO_ALL ? context.size
                             : layout.context == L::Context::MIXED
                                 ? FindWithinServer(context, request).size
                                 : 1;
    tensor = workload.AddGroup(layout.Span({L::TENSOR}), Parallelism::TENSOR);
    heads = workload.AddGroup({{{context.stride, trading}}}, Parallelism::CONTEXT);
    keys = workload.AddGroup({{{context.stride * trading, context.size / trading}}},
                             Parallelism::CONTEXT);
    copies = {
        workload.AddGroup(layout.Span({L::CONTEXT, L::EXPERT, L::REPLICA}), Parallelism::DATA),
        workload.AddGroup(layout.Span({L::CONTEXT, L::REPLICA}), Parallelism::DATA)};
}

std::vector<std::vector<ModelBlock>>
ListChunks(const TrainingPlan& plan, uint32_t stage, uint32_t place)
{
    const ModelShape& model = plan.model;
    const Pipelining& pipeline = plan.layout.pipeline;
    const uint32_t parts = pipeline.CountParts();
    const BlockMaker maker(plan, place);

    std::vector<std::vector<ModelBlock>> chunks(pipeline.chunks);
    for (uint32_t chunk = 0; chunk < chunks.size(); ++chunk)
    {
        std::vector<ModelBlock>& blocks = chunks[chunk];
        const uint32_t part = pipeline.GetPart(stage, chunk);
        if (part == 0 && model.vocab > 0)
        {
            blocks.push_back(maker.MakeEmbeddings());
        }
        for (uint32_t layer = GetFirstLayer(model, part, parts);
             layer < GetFirstLayer(model, part + 1, parts);
             ++layer)
        {
            const bool routed = model.IsRouted(layer);
            const double width = model.GetCommonFfn(layer);
            blocks.push_back(maker.MakeAttention(layer));
            if (width > 0)
            {
                blocks.push_back(maker.MakeFeedForward(width, routed));
            }
            if (routed)
            {
                blocks.push_back(maker.MakeExperts());
            }
        }
        for (uint32_t output = 0;
             part + 1 == parts && model.vocab > 0 && output <= model.predictors;
             ++output)
        {
            blocks.push_back(maker.MakeOutput(output == 0 && !(model.tied && parts == 1)));
        }
    }
    return chunks;
}

} // namespace ns3::themis
