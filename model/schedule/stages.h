// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_STAGES_H
#define THEMIS_STAGES_H

#include "plan.h"

namespace ns3::themis
{

/**
 * \param order of the levels, as ChunkPlan has it
 * \param algorithms for each level; each must do the collective
 * \return a chunk's stages, in the order in which it takes them
 */
std::vector<Stage> ListStages(CollectiveKind kind,
                              uint32_t chunk,
                              const std::vector<uint8_t>& order,
                              const std::vector<const Algorithm*>& algorithms);

/// One rank's part in one stage: whom it sends how much, and what stands for which bytes.
class StageRole
{
  public:
    StageRole(const Plan& plan, const Stage& stage, uint32_t rank);

    /// \return 0 if the rank has no part
    uint32_t CountSteps() const
    {
        return m_steps;
    }

    uint32_t GetMember() const
    {
        return m_member;
    }

    void GetStep(uint32_t step, Step& out) const;

    bool IsWithSwitch(const Transfer& transfer) const
    {
        return transfer.peer == m_level->size;
    }

    /// \return the NPU of a member of the rank's group
    uint32_t GetNpu(uint32_t member) const
    {
        return m_plan->hierarchy->GetNpu(GetRank(member));
    }

    /// \return the NPUs to which the switch passes on what the rank sends it
    /// \param[out] parts how many such messages it adds up first
    std::vector<uint32_t> ListSwitchTargets(const Transfer& send, uint32_t& parts) const;

    Piece GetPiece(const Transfer& transfer) const;

    /// \return the size of a message; if that is 0 both ends leave it out
    uint64_t GetBytes(const Transfer& transfer, bool sending) const;

    /// \return the bytes of the chunk that the rank's group works on
    uint64_t GetGroupBytes() const;

    uint32_t GetRank(uint32_t member) const
    {
        return m_level->GetPeer(m_rank, m_memberOrder.GetPlace(member));
    }

  private:
    uint64_t GetBytes(const Block& block) const;

    const Plan* m_plan;
    const Stage* m_stage;
    const Level* m_level;
    uint32_t m_rank;
    MemberOrder m_memberOrder;
    uint32_t m_member;
    uint32_t m_steps = 0;
    ChunkLayout m_layout;
};

/// \param levels a bit for each \return what a rank holds of a chunk that is scattered over them
ChunkLayout GetLayout(const Plan& plan, uint32_t chunk, uint32_t rank, uint32_t levels);

/// \return one chunk's part of what one rank sends another in an uneven all-to-all
uint64_t GetBlockBytes(const Plan& plan, uint32_t chunk, uint32_t from, uint32_t to);

} // namespace ns3::themis

#endif // THEMIS_STAGES_H
