// SPDX-License-Identifier: GPL-2.0-only

#include "plan-buffers.h"

#include <utility>

namespace ns3::themis
{

namespace
{

bool
IsAfter(const MscclSchedule::Place& place, const MscclSchedule::Place& start, size_t distance)
{
    return place.buffer == start.buffer && place.offset == start.offset + distance;
}

} // namespace

UnitMap::UnitMap(const Plan& plan, BlockBuilder& builder, uint32_t copiers)
    : m_plan(plan),
      m_builder(builder),
      m_ranks(plan.hierarchy->GetSize()),
      m_resultCopiers(copiers),
      m_copies(m_ranks),
      m_scratch(m_ranks)
{
    for (uint32_t chunk = 0; chunk < plan.chunks.size() && HasShares(plan.kind); ++chunk)
    {
        std::vector<uint32_t>& owners = m_owners.emplace_back(plan.chunks[chunk].bytes.GetSize());
        for (uint32_t rank = 0; rank < m_ranks; ++rank)
        {
            const ByteRange owned = GetLayout(plan, chunk, rank, ~0U).GetHeld();
            std::fill_n(&owners[owned.begin], owned.GetSize(), rank);
        }
    }
}

std::vector<UnitMap::Units>
UnitMap::ListRows(const Stage& stage, uint32_t rank, const Piece& piece, bool packs) const
{
    const bool exchange = m_plan.kind == CollectiveKind::ALL_TO_ALL;
    // By now a rank has the blocks of all that differ from it in lower levels alone.
    const uint32_t sources = exchange ? m_plan.hierarchy->GetLevels()[stage.level].stride : 1;
    const uint32_t first = exchange ? rank - rank % sources : 0;
    const uint32_t share = m_owners.empty() ? m_plan.bytes : m_owners[stage.chunk].size() / m_ranks;
    std::vector<Units> rows;
    for (const ByteRange& range : piece.ranges)
    {
        for (uint32_t start = range.begin, end = 0; start < range.end; start = end)
        {
            end = std::min<uint64_t>(range.end, start - start % share + share);
            for (uint32_t source = first; source < first + sources; ++source)
            {
                if (!packs || (start == range.begin && source == first))
                {
                    rows.emplace_back();
                }
                for (uint32_t index = start; index < end; ++index)
                {
                    rows.back().push_back({index, source});
                }
            }
        }
    }
    return rows;
}

uint32_t
UnitMap::GetOffset(uint32_t chunk, uint32_t index, uint32_t part) const
{
    const ByteRange& units = m_plan.chunks[chunk].bytes;
    return !HasShares(m_plan.kind) ? units.begin + index
                                   : (part * m_plan.bytes + units.begin) / m_ranks +
                                         index % (units.GetSize() / m_ranks);
}

UnitMap::Place
UnitMap::FindInput(uint32_t chunk, Unit unit) const
{
    const bool gathers = m_plan.kind == CollectiveKind::ALL_GATHER;
    return {MscclSchedule::INPUT,
            GetOffset(chunk,
                      unit.index,
                      gathers || m_owners.empty() ? 0 : m_owners[chunk][unit.index])};
}

std::optional<UnitMap::Place>
UnitMap::FindOutput(uint32_t rank, uint32_t chunk, Unit unit) const
{
    const CollectiveKind kind = m_plan.kind;
    if (kind == CollectiveKind::ALL_REDUCE) // It runs in place.
    {
        return FindInput(chunk, unit);
    }
    const uint32_t owner = m_owners.empty() ? 0 : m_owners[chunk][unit.index];
    const bool scatters =
        kind == CollectiveKind::REDUCE_SCATTER || kind == CollectiveKind::ALL_TO_ALL;
    if (scatters ? owner != rank : rank != m_plan.root && kind == CollectiveKind::REDUCE)
    {
        return std::nullopt;
    }
    return Place{MscclSchedule::OUTPUT,
                 GetOffset(chunk, unit.index, scatters ? unit.source : owner)};
}

UnitMap::Place
UnitMap::Find(uint32_t rank, uint32_t chunk, Unit unit) const
{
    if (const auto moved = m_moved.find({rank, chunk}); moved != m_moved.end())
    {
        if (const auto place = moved->second.find(unit.index * m_ranks + unit.source);
            place != moved->second.end())
        {
            return place->second;
        }
    }
    return FindInput(chunk, unit);
}

UnitMap::Place
UnitMap::Reserve(const Load& load)
{
    if (m_plan.kind == CollectiveKind::ALL_TO_ALL)
    {
        return {MscclSchedule::SCRATCH,
                std::exchange(m_scratch[load.rank], m_scratch[load.rank] + load.units.size())};
    }
    return {MscclSchedule::SCRATCH,
            static_cast<uint32_t>(m_plan.chunks[load.chunk].bytes.begin + load.units[0].index)};
}

void
UnitMap::Note(const Load& load, Place start)
{
    for (size_t i = 0; i < load.units.size() && m_plan.kind != CollectiveKind::ALL_REDUCE;
         ++i, ++start.offset)
    {
        m_moved[{load.rank, load.chunk}][load.units[i].index * m_ranks + load.units[i].source] =
            start;
    }
}

void
UnitMap::Copy(const Load& load,
              const std::vector<Place>& targets,
              uint32_t purpose,
              uint32_t blocks)
{
    const auto find = [&](size_t i) { return Find(load.rank, load.chunk, load.units[i]); };
    // A rank's own share alone must keep all blocks busy.
    const size_t share =
        m_plan.chunks[load.chunk].bytes.GetSize() / (m_owners.empty() ? 1 : m_ranks);
    const size_t most =
        blocks > 1 ? std::min<size_t>((share - 1) / blocks + 1, MSCCL_MAX_COUNT) : MSCCL_MAX_COUNT;
    for (size_t first = 0, count = 0; first < targets.size(); first += count)
    {
        const Place source = find(first);
        count = 1;
        while (first + count < targets.size() && count < most &&
               IsAfter(find(first + count), source, count) &&
               IsAfter(targets[first + count], targets[first], count))
        {
            ++count;
        }
        if (IsAfter(source, targets[first], 0))
        {
            continue;
        }
        const auto [copier, fresh] =
            m_copiers.try_emplace({load.rank, purpose, m_copies[load.rank]++ % blocks});
        if (fresh || !m_builder.HasRoom(load.rank, copier->second, 1))
        {
            copier->second = m_builder.AddLocalBlock(load.rank);
        }
        m_builder.Add(
            load.rank,
            copier->second,
            {MscclSchedule::COPY, false, source, targets[first], static_cast<uint32_t>(count)},
            load.chunk,
            {});
    }
}

UnitMap::Place
UnitMap::Gather(const Load& load, uint32_t purpose)
{
    const Place first = Find(load.rank, load.chunk, load.units[0]);
    size_t row = 1;
    while (row < load.units.size() &&
           IsAfter(Find(load.rank, load.chunk, load.units[row]), first, row))
    {
        ++row;
    }
    if (row == load.units.size())
    {
        return first;
    }
    const Place start = Reserve(load);
    std::vector<Place> targets;
    for (uint32_t i = 0; i < load.units.size(); ++i)
    {
        targets.push_back({start.buffer, start.offset + i});
    }
    Copy(load, targets, purpose, 1);
    Note(load, start);
    return start;
}

UnitMap::Place
UnitMap::Admit(const Load& load)
{
    std::optional<Place> start = FindOutput(load.rank, load.chunk, load.units[0]);
    for (size_t i = 1; start && i < load.units.size(); ++i)
    {
        const std::optional<Place> place = FindOutput(load.rank, load.chunk, load.units[i]);
        start = place && IsAfter(*place, *start, i) ? start : std::nullopt;
    }
    start = start ? start : Reserve(load);
    Note(load, *start);
    return *start;
}

void
UnitMap::Deliver(uint32_t rank, uint32_t chunk, uint32_t purpose)
{
    const bool exchange = m_plan.kind == CollectiveKind::ALL_TO_ALL;
    const ByteRange held = GetLayout(m_plan, chunk, rank, exchange ? ~0U : 0).GetHeld();
    Load load{rank, chunk, {}};
    std::vector<Place> targets;
    for (uint32_t source = 0; source < (exchange ? m_ranks : 1); ++source)
    {
        for (uint32_t index = held.begin; index < held.end; ++index)
        {
            if (const std::optional<Place> target = FindOutput(rank, chunk, {index, source}))
            {
                load.units.push_back({index, source});
                targets.push_back(*target);
            }
        }
    }
    Copy(load, targets, purpose, m_resultCopiers);
    m_moved.erase({rank, chunk});
}

} // namespace ns3::themis
