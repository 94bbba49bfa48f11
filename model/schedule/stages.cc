// SPDX-License-Identifier: GPL-2.0-only

#include "stages.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

using Kind = CollectiveKind;

Stage
Reverse(Stage stage)
{
    stage.reversed = !stage.reversed;
    stage.kind = stage.kind == Kind::REDUCE_SCATTER ? Kind::ALL_GATHER
                 : stage.kind == Kind::BROADCAST    ? Kind::REDUCE
                                                    : Kind::GATHER;
    return stage;
}

/// A level whose algorithm has no reduce-scatter sums all that comes to it, and hands it back.
std::vector<Stage>
ListAllReduce(bool barrier,
              const std::vector<uint8_t>& order,
              const std::vector<const Algorithm*>& algorithms)
{
    std::vector<Stage> stages;
    std::vector<Stage> gathers;
    uint8_t scattered = 0;
    for (uint8_t level : order)
    {
        const Algorithm& algorithm = *algorithms[level];
        if (algorithm.file)
        {
            stages.push_back(
                {algorithm.Find(Kind::ALL_REDUCE), Kind::ALL_REDUCE, level, scattered});
            continue;
        }
        if (!algorithm.reduceScatter || (algorithm.spread && level == order.back()))
        {
            const Stage spread{(algorithm.spread ? algorithm.spread : algorithm.broadcast).get(),
                               Kind::BROADCAST,
                               level,
                               scattered};
            stages.insert(stages.end(), {Reverse(spread), spread});
            continue;
        }
        stages.push_back({algorithm.reduceScatter.get(), Kind::REDUCE_SCATTER, level, scattered});
        gathers.push_back(Reverse(stages.back()));
        scattered |= 1U << level;
    }
    // After a reduce-scatter every member has heard from all, which is all that a barrier needs.
    stages.insert(stages.end(), gathers.rbegin(), barrier ? gathers.rbegin() : gathers.rend());
    return stages;
}

std::vector<Stage>
ListOneWay(Kind kind,
           const std::vector<uint8_t>& order,
           const std::vector<const Algorithm*>& algorithms)
{
    const bool whole = kind == Kind::BROADCAST || kind == Kind::REDUCE;
    const Kind forward = whole                      ? Kind::BROADCAST
                         : kind == Kind::ALL_GATHER ? Kind::REDUCE_SCATTER
                         : kind == Kind::GATHER     ? Kind::SCATTER
                                                    : kind;
    std::vector<Stage> stages;
    uint8_t done = 0;
    for (size_t i = 0; i < order.size(); ++i)
    {
        // A broadcast crosses the highest level first, where it is then needed only once.
        const uint8_t level = order[whole ? order.size() - 1 - i : i];
        stages.push_back(
            {algorithms[level]->Find(kind), forward, level, whole ? uint8_t{0} : done});
        done |= 1U << level;
        stages.back().unreached = IsRooted(kind) ? ~done : 0;
    }
    if (forward != kind)
    {
        std::reverse(stages.begin(), stages.end());
        std::transform(stages.begin(), stages.end(), stages.begin(), Reverse);
    }
    return stages;
}

MemberOrder
OrderMembers(const Plan& plan, const Stage& stage)
{
    const Level& level = plan.hierarchy->GetLevels()[stage.level];
    if (!plan.snakes)
    {
        return {level.size, level.GetDigit(plan.root)};
    }
    // Chunks start their rings at different NPUs of a server, and so leave it by different links.
    const std::vector<Level>& grid = plan.grid->GetLevels();
    return {level.size, IsRooted(plan.kind) ? plan.root : stage.chunk % grid[0].size, &grid};
}

} // namespace

std::vector<Stage>
ListStages(CollectiveKind kind,
           uint32_t chunk,
           const std::vector<uint8_t>& order,
           const std::vector<const Algorithm*>& algorithms)
{
    std::vector<Stage> stages = kind == Kind::ALL_REDUCE || kind == Kind::BARRIER
                                    ? ListAllReduce(kind == Kind::BARRIER, order, algorithms)
                                    : ListOneWay(kind, order, algorithms);
    for (size_t position = 0; position < stages.size(); ++position)
    {
        stages[position].chunk = chunk;
        stages[position].position = position;
        stages[position].last = position + 1 == stages.size();
    }
    return stages;
}

ChunkLayout
GetLayout(const Plan& plan, uint32_t chunk, uint32_t rank, uint32_t levels)
{
    // With uneven sizes each destination has one place, whatever it is sent.
    ChunkLayout layout(*plan.hierarchy,
                       rank,
                       plan.sizes ? ByteRange{0, plan.hierarchy->GetSize()}
                                  : plan.chunks[chunk].bytes,
                       plan.chunks[chunk].relief);
    for (uint8_t level : plan.chunks[chunk].order)
    {
        if ((levels >> level) & 1)
        {
            layout.Scatter(level);
        }
    }
    return layout;
}

uint64_t
GetBlockBytes(const Plan& plan, uint32_t chunk, uint32_t from, uint32_t to)
{
    const uint64_t bytes = (*plan.sizes)[size_t{from} * plan.hierarchy->GetSize() + to];
    return (bytes + chunk) / plan.chunks.size();
}

StageRole::StageRole(const Plan& plan, const Stage& stage, uint32_t rank)
    : m_plan(&plan),
      m_stage(&stage),
      m_level(&plan.hierarchy->GetLevels()[stage.level]),
      m_rank(rank),
      m_memberOrder(OrderMembers(plan, stage)),
      m_member(m_memberOrder.GetMember(m_level->GetDigit(rank))),
      m_layout(GetLayout(plan, stage.chunk, rank, stage.scattered))
{
    const std::vector<Level>& levels = plan.hierarchy->GetLevels();
    for (size_t l = 0; l < levels.size(); ++l)
    {
        if (((stage.unreached >> l) & 1) &&
            levels[l].GetDigit(rank) != levels[l].GetDigit(plan.root))
        {
            return;
        }
    }
    m_steps = stage.pattern->CountSteps(m_level->size, m_member);
}

void
StageRole::GetStep(uint32_t step, Step& out) const
{
    if (step < m_steps)
    {
        m_stage->pattern->GetStep(m_stage->reversed, m_level->size, m_member, step, out);
    }
    else
    {
        out = {};
    }
}

std::vector<uint32_t>
StageRole::ListSwitchTargets(const Transfer& send, uint32_t& parts) const
{
    const bool sums = m_stage->kind == Kind::REDUCE_SCATTER || m_stage->kind == Kind::REDUCE;
    const bool toAll = m_stage->pattern == m_plan->algorithms[m_stage->level]->spread.get();
    parts = !sums ? 1 : m_level->size - !toAll;
    if (sums && !toAll)
    {
        return {GetNpu(send.piece.first)};
    }
    std::vector<uint32_t> targets;
    for (uint32_t member = 0; member < m_level->size; ++member)
    {
        if (toAll || member != m_member)
        {
            targets.push_back(GetNpu(member));
        }
    }
    return targets;
}

Piece
StageRole::GetPiece(const Transfer& transfer) const
{
    CollectiveAlgorithm::Piece piece = transfer.piece;
    piece.first = piece.count == m_level->size ? 0 : m_memberOrder.GetPlace(piece.first);
    return m_layout.GetPiece(m_stage->level, piece);
}

uint64_t
StageRole::GetBytes(const Transfer& transfer, bool sending) const
{
    if (m_stage->kind != Kind::ALL_TO_ALL)
    {
        const uint64_t bytes = GetPiece(transfer).GetSize();
        return m_plan->kind == Kind::BARRIER ? bytes > 0 : bytes;
    }
    const std::vector<Block>* blocks = m_stage->pattern->GetBlocks(m_level->size, transfer.label);
    if (!blocks)
    {
        return GetBytes(sending ? Block{m_member, transfer.peer} : Block{transfer.peer, m_member});
    }
    uint64_t sum = 0;
    for (const Block& block : *blocks)
    {
        sum += GetBytes(block);
    }
    return sum;
}

uint64_t
StageRole::GetBytes(const Block& block) const
{
    // By now a member has the blocks of all ranks that differ from it in lower levels alone.
    const uint32_t sources = m_level->stride;
    if (!m_plan->sizes)
    {
        return GetPiece({block.destination, {block.destination}, 0}).GetSize() * sources;
    }
    const uint32_t sender = GetRank(block.source);
    const uint32_t receiver = GetRank(block.destination);
    const uint32_t span = sources * m_level->size;
    uint64_t sum = 0;
    for (uint32_t from = sender - sender % sources; from < sender - sender % sources + sources;
         ++from)
    {
        for (uint32_t to = receiver % span; to < m_plan->hierarchy->GetSize(); to += span)
        {
            sum += GetBlockBytes(*m_plan, m_stage->chunk, from, to);
        }
    }
    return sum;
}

uint64_t
StageRole::GetGroupBytes() const
{
    return m_plan->kind == Kind::BARRIER       ? 0
           : m_stage->kind == Kind::ALL_TO_ALL ? m_plan->chunks[m_stage->chunk].bytes.GetSize()
                                               : m_layout.GetHeld().GetSize();
}

} // namespace ns3::themis
