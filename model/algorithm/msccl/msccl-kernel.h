// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_KERNEL_H
#define THEMIS_MSCCL_KERNEL_H

#include "msccl-schedule.h"

#include <map>

namespace ns3::themis
{

/// How a runtime cuts a schedule's chunks to fit the buffer of a connection.
struct MscclSlicing
{
    /// For chunks of no size, and connections without a limit.
    MscclSlicing() = default;
    /// \param bytes of the collective; a chunk's part of them is rounded up
    MscclSlicing(Protocol protocol, uint32_t chunks, uint64_t bytes);

    uint64_t chunkBytes = 1;
    uint64_t sliceBytes = 1; ///< each block does all of its steps once for each slice of a chunk
    uint32_t group = ~0U;    ///< the most chunks in one message
    uint32_t window = ~0U;   ///< messages that a connection holds

    uint64_t CountRounds() const
    {
        return (chunkBytes - 1) / sliceBytes + 1;
    }

    /// \return into how many messages a step's chunks go in one round
    uint32_t CountParts(uint32_t count) const
    {
        return count == 0 ? 1 : (count - 1) / group + 1;
    }
};

/// Takes one GPU's blocks through their steps. A subclass gives those their time and their effect.
class MscclKernel
{
  public:
    /// One message's worth of a step.
    struct Move
    {
        uint32_t block;
        uint32_t step;
        uint64_t bytes;
        uint64_t sent;     ///< how many messages the block has sent before
        uint64_t received; ///< and taken
        bool wantsCredit;  ///< a later message will need the room of the one that it sends
        bool owesCredit;   ///< the same of the one that it takes
    };

    /// What a block lacks.
    enum class Lack
    {
        NOTHING, ///< it is at work, or has ended
        STEP,
        MESSAGE,
        ROOM,
    };

    MscclKernel(const MscclSchedule& schedule, uint32_t gpu, const MscclSlicing& slicing);
    MscclKernel(const MscclKernel&) = delete;
    virtual ~MscclKernel() = default;

    /// Lets the blocks begin.
    void Launch();
    /// A block's next message is there.
    void NoteArrival(uint32_t block);
    /// Its peer has made room for one more.
    void NoteCredit(uint32_t block);
    /// The move that Perform was given has ended. This may be called from within that.
    void Complete(uint32_t block);

    bool HasEnded() const
    {
        return m_running == 0;
    }

    Lack GetLack(uint32_t block) const;
    /// \return the step in hand
    uint32_t GetStep(uint32_t block) const;
    /// \return how many messages a block receives in all
    uint64_t CountReceives(uint32_t block) const;

  protected:
    virtual void Perform(const Move& move) = 0;
    /// Called once, after the last move.
    virtual void End() = 0;

    const MscclSchedule& m_schedule;
    const MscclSchedule::Gpu& m_gpu;
    const MscclSlicing m_slicing;

  private:
    struct Cursor
    {
        uint64_t round = 0;
        uint32_t step = 0; ///< within the block
        uint32_t part = 0;
        uint64_t sends = 0; ///< in all
        uint64_t receives = 0;
        uint64_t sent = 0;
        uint64_t received = 0;
        uint64_t arrived = 0;
        uint64_t credits = 0;
        Lack lack = Lack::NOTHING;
        /// Other blocks, by the round and the step of this one that they wait for.
        std::multimap<std::pair<uint64_t, uint32_t>, uint32_t> waiters{};
    };

    Cursor& GetCursor(uint32_t block);
    /// Has a block try its step, after those that were woken before. A loop, and no recursion.
    void Wake(uint32_t block);
    void Try(uint32_t block);

    std::vector<Cursor> m_cursors;
    std::vector<uint32_t> m_woken;
    uint32_t m_running;
    bool m_waking = false;
};

} // namespace ns3::themis

#endif // THEMIS_MSCCL_KERNEL_H
