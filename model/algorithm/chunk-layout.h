// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CHUNK_LAYOUT_H
#define THEMIS_CHUNK_LAYOUT_H

#include "model/topology/hierarchy.h"
#include "model/topology/links.h"
#include "themis-collective-algorithm.h"

#include <array>

namespace ns3::themis
{

/// The bytes from begin up to, but not including, end.
struct ByteRange
{
    uint64_t begin = 0;
    uint64_t end = 0;

    uint64_t GetSize() const
    {
        return end - begin;
    }
};

/// The bytes of a Transfer. The second range is empty unless its shares wrap round.
struct Piece
{
    std::array<ByteRange, 2> ranges;

    uint64_t GetSize() const
    {
        return ranges[0].GetSize() + ranges[1].GetSize();
    }
};

/// How an all-reduce spares one rank: in each level, all ranks at its place get a smaller share.
struct Relief
{
    static constexpr uint32_t WHOLE = 16;

    uint32_t rank = 0;
    std::array<uint8_t, MAX_DIMENSIONS> cuts{}; ///< by level, in parts of WHOLE, and below that

    bool IsNone() const
    {
        return cuts == decltype(cuts){};
    }
};

/**
 * Says which bytes of a chunk one rank handles, as the chunk is scattered level by level.
 *
 * The bytes of a collective are dealt to its N ranks like cards: byte j belongs to rank j mod N.
 * So each rank owns the same amount to within a byte, whatever the chunks and their orders.
 * Within a chunk the bytes are numbered from 0, sorted by their owner's digit in the level that is
 * scattered first, then by the next, which makes every share one range.
 *
 * An all-reduce leaves no rank with bytes of its own, so with a Relief it simply cuts each range in
 * proportion.
 */
class ChunkLayout
{
  public:
    /// Starts with the whole chunk, which is a range of the collective's bytes.
    ChunkLayout(const Hierarchy& hierarchy,
                uint32_t rank,
                ByteRange chunk,
                const Relief& relief = {});

    /// Keeps only the rank's own share, as a reduce-scatter in this level does.
    void Scatter(uint32_t level);

    ByteRange GetHeld() const
    {
        return m_held;
    }

    /// \return the held bytes that a transfer in a level, not yet scattered, carries
    Piece GetPiece(uint32_t level, const CollectiveAlgorithm::Piece& transfer) const;

  private:
    /// \return where share `digit` of a level starts
    uint64_t GetBoundary(uint32_t level, uint32_t digit) const;

    /// \return how many ranks below `limit` own held bytes and have less than `digit` in a level
    uint32_t CountOwners(uint32_t limit, uint32_t level, uint32_t digit) const;

    const std::vector<Level>* m_levels;
    uint32_t m_rank;
    uint32_t m_owners;        ///< ranks that own the held bytes
    uint32_t m_scattered = 0; ///< one bit for each level
    uint64_t m_rounds;        ///< how often the chunk deals a byte to the last rank
    uint32_t m_firstOwner;    ///< of the chunk's first byte
    uint32_t m_nextOwner;     ///< of the byte after the chunk
    ByteRange m_held;
    Relief m_relief;
};

} // namespace ns3::themis

#endif // THEMIS_CHUNK_LAYOUT_H
