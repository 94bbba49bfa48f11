// SPDX-License-Identifier: GPL-2.0-only

#include "chunk-layout.h"

#include <algorithm>

namespace ns3::themis
{

ChunkLayout::ChunkLayout(const Hierarchy& hierarchy,
                         uint32_t rank,
                         ByteRange chunk,
                         const Relief& relief)
    : m_levels(&hierarchy.GetLevels()),
      m_rank(rank),
      m_owners(hierarchy.GetSize()),
      m_rounds(chunk.end / m_owners - chunk.begin / m_owners),
      m_firstOwner(chunk.begin % m_owners),
      m_nextOwner(chunk.end % m_owners),
      m_held{0, chunk.GetSize()},
      m_relief(relief)
{
}

void
ChunkLayout::Scatter(uint32_t level)
{
    const uint32_t digit = (*m_levels)[level].GetDigit(m_rank);
    m_held = {GetBoundary(level, digit), GetBoundary(level, digit + 1)};
    m_owners /= (*m_levels)[level].size;
    m_scattered |= 1U << level;
}

Piece
ChunkLayout::GetPiece(uint32_t level, const CollectiveAlgorithm::Piece& transfer) const
{
    const uint32_t size = (*m_levels)[level].size;
    const uint32_t last = transfer.first + transfer.count;
    const uint64_t begin = GetBoundary(level, transfer.first);
    if (last > size)
    {
        return {{{{begin, m_held.end}, {m_held.begin, GetBoundary(level, last - size)}}}};
    }
    const uint64_t bytes = GetBoundary(level, last) - begin;
    const ByteRange slice{begin + bytes * transfer.slice / transfer.slices,
                          begin + bytes * (transfer.slice + 1) / transfer.slices};
    return {{slice, {}}};
}

uint64_t
ChunkLayout::GetBoundary(uint32_t level, uint32_t digit) const
{
    if (!m_relief.IsNone())
    {
        const Level& group = (*m_levels)[level];
        const uint32_t cut = m_relief.cuts[level];
        const uint32_t below =
            Relief::WHOLE * digit - (digit > group.GetDigit(m_relief.rank) ? cut : 0);
        return m_held.begin + m_held.GetSize() * below / (Relief::WHOLE * group.size - cut);
    }
    uint64_t boundary = m_held.begin + m_rounds * (m_owners / (*m_levels)[level].size) * digit;
    if (m_firstOwner != m_nextOwner)
    {
        boundary += CountOwners(m_nextOwner, level, digit);
        boundary -= CountOwners(m_firstOwner, level, digit);
    }
    return boundary;
}

uint32_t
ChunkLayout::CountOwners(uint32_t limit, uint32_t level, uint32_t digit) const
{
    // Both counts are over the digits of the levels seen so far.
    uint32_t all = 1;
    uint32_t below = 0;
    for (uint32_t l = 0; l < m_levels->size(); ++l)
    {
        const Level& current = (*m_levels)[l];
        uint32_t low = 0;
        uint32_t high = l == level ? digit : current.size;
        if ((m_scattered >> l) & 1)
        {
            low = current.GetDigit(m_rank);
            high = low + 1;
        }
        const uint32_t bound = current.GetDigit(limit);
        below =
            (std::clamp(bound, low, high) - low) * all + (bound >= low && bound < high ? below : 0);
        all *= high - low;
    }
    return below;
}

} // namespace ns3::themis
