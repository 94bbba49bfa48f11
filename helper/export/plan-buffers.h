// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_BUFFERS_H
#define THEMIS_PLAN_BUFFERS_H

#include "model/schedule/stages.h"
#include "plan-blocks.h"

#include <unordered_map>

namespace ns3::themis
{

/**
 * Follows where each rank keeps each of a file's chunks, which are called units here.
 *
 * A plan's chunk is laid out so that each share is one range, but a runtime's buffers have each
 * rank's part in one piece. So what a message needs in a row is copied to the scratch buffer first,
 * and results are copied from there.
 */
class UnitMap
{
  public:
    /// A place in the layout of a plan's chunk. In an all-to-all each rank has its own data for it.
    struct Unit
    {
        uint32_t index;
        uint32_t source;
    };

    using Units = std::vector<Unit>;

    /// Some units of one of the plan's chunks, on one rank.
    struct Load
    {
        uint32_t rank;
        uint32_t chunk;
        Units units;
    };

    /// \param plan one whose chunks count units in place of bytes
    /// \param copiers over so many blocks the copies to the output are spread
    UnitMap(const Plan& plan, BlockBuilder& builder, uint32_t copiers);

    /// \param packs if not, each rank's share goes by itself, and so needs no copy
    /// \return the units of a piece that a rank sends in a stage, as they are to lie in rows
    std::vector<Units> ListRows(const Stage& stage,
                                uint32_t rank,
                                const Piece& piece,
                                bool packs) const;

    /// Has the units copied into a row, unless they are in one. \return where that starts
    /// \param purpose copies for one purpose are made in the order in which they are asked for
    MscclSchedule::Place Gather(const Load& load, uint32_t purpose);

    /// \return where units that arrive are to go
    MscclSchedule::Place Admit(const Load& load);

    /// Has a rank's result of a chunk copied to the output, where it is not there yet.
    void Deliver(uint32_t rank, uint32_t chunk, uint32_t purpose);

  private:
    using Place = MscclSchedule::Place;

    /// \return a unit's offset in a buffer of all ranks' parts, or with `part` 0 in one of its own
    uint32_t GetOffset(uint32_t chunk, uint32_t index, uint32_t part) const;
    Place FindInput(uint32_t chunk, Unit unit) const;
    /// \return none if it is no part of the rank's result
    std::optional<Place> FindOutput(uint32_t rank, uint32_t chunk, Unit unit) const;
    Place Find(uint32_t rank, uint32_t chunk, Unit unit) const;
    /// \return a row of the scratch buffer for the units
    Place Reserve(const Load& load);
    void Note(const Load& load, Place start);
    /// Copies each unit to its target, in as few steps as it can.
    void Copy(const Load& load,
              const std::vector<Place>& targets,
              uint32_t purpose,
              uint32_t blocks);

    const Plan& m_plan;
    BlockBuilder& m_builder;
    uint32_t m_ranks;
    uint32_t m_resultCopiers;
    std::vector<uint32_t> m_copies;              ///< so far, by rank
    std::vector<std::vector<uint32_t>> m_owners; ///< by chunk and index, if ranks have shares
    /// By rank and chunk, the units that have left the input.
    std::map<std::pair<uint32_t, uint32_t>, std::unordered_map<uint32_t, Place>> m_moved;
    std::vector<uint32_t> m_scratch;                       ///< used in an all-to-all, by rank
    std::map<std::array<uint32_t, 3>, uint32_t> m_copiers; ///< blocks, by rank, purpose and turn
};

} // namespace ns3::themis

#endif // THEMIS_PLAN_BUFFERS_H
