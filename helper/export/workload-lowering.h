// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOAD_LOWERING_H
#define THEMIS_WORKLOAD_LOWERING_H

#include "model/collective/collective-engine.h"
#include "model/schedule/stages.h"
#include "workload-goal-text.h"

namespace ns3::themis
{

/// One rank's part in a collective, or in a send that goes as NCCL's do.
struct PlannedPart
{
    const Plan& plan;
    uint32_t member;                   ///< its rank in the plan
    const std::vector<uint32_t>& npus; ///< of the plan's ranks
    GoalText::Identity identity;       ///< whose last two words are left to each message
    GoalText::Point start;             ///< after its launch
};

/**
 * Writes the messages that an Executor would send and receive, and the NPU's work between them.
 *
 * Nothing within a part waits for a send. In GOAL a large send waits for its receive, and ranks
 * that all send first would then wait for each other.
 */
class GoalLowering
{
  public:
    /// \param ranks the rank in the schedule of each NPU that has one
    GoalLowering(GoalText& text, CollectiveEngine& engine, const std::vector<uint32_t>& ranks);

    /// \return its end \throws InputError if GOAL cannot say what it does
    GoalText::Point Lower(const PlannedPart& part);

  private:
    using Point = GoalText::Point;
    /// Tells apart the messages of a part from one rank to another.
    using Name = std::pair<uint64_t, uint64_t>;
    struct Level;
    class Kernel;

    /// A stage that has been admitted.
    struct Flight
    {
        StageRole role;
        Point ready; ///< for its next step
        uint32_t cpu;
        uint32_t step = 0;
    };

    static Name Identify(const Stage& stage, uint64_t label)
    {
        return {uint64_t{stage.chunk} << 8 | stage.position, label};
    }

    [[noreturn]] static void RefuseSwitch(const Plan& plan);

    Point LowerChunks(const PlannedPart& part);
    /// Writes a level's next step, unless that waits for another level. \return whether it did
    /// \param chunks for each, how many of its stages have ended, and when the last did
    bool LowerStep(const PlannedPart& part,
                   Level& level,
                   std::vector<std::pair<uint8_t, Point>>& chunks);
    /// Writes a stage's next step. \return its end
    /// \param[in,out] turn when the level's last step was offered, if its steps have an order
    Point LowerTransfers(const PlannedPart& part,
                         const Stage& stage,
                         const Flight& flight,
                         Point* turn);
    /// The same for a whole stage that runs an MSCCL file.
    Point LowerFile(const PlannedPart& part,
                    const Stage& stage,
                    const Flight& flight,
                    const MscclPattern& pattern);
    bool IsRemote(const PlannedPart& part, uint32_t npu) const;
    /// Within a server a kernel's copy is its sending, and the receiver waits for both.
    /// \return after how much of the copy a message must leave, to come when that ends
    double GetLead(double copyPs, uint64_t bytes) const;
    void LowerLane(const PlannedPart& part, const Lane& lane);
    Point Exchange(const PlannedPart& part,
                   bool sends,
                   uint64_t bytes,
                   uint32_t npu,
                   Name name,
                   Point after);

    GoalText& m_text;
    const Topology& m_topology;
    NpuCosts m_costs; ///< of the NPU, without those of a machine
    uint32_t m_serverSize;
    const std::vector<uint32_t>& m_ranks;
    std::vector<Point> m_ends; ///< of the part in hand
    uint32_t m_reducer = 0;    ///< its CPU
    Step m_step;               ///< kept for its storage
};

} // namespace ns3::themis

#endif // THEMIS_WORKLOAD_LOWERING_H
