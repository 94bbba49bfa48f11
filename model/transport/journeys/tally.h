// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TALLY_H
#define THEMIS_TALLY_H

#include "model/core/causes.h"
#include "model/fabric/port.h"

#include <vector>

namespace ns3::themis
{

/// What a span of the critical path went into.
enum class TimePart : uint8_t
{
    COMPUTE,
    LAUNCH,
    SERIALIZATION,
    PROPAGATION,
    QUEUEING,
    PAUSES,
    RETRANSMISSION,
    WAITING,
};

/// The port that is to blame for a message's delay, and why.
struct Blame
{
    enum class Trouble : uint8_t
    {
        NONE,       ///< the time is what the link's rate or length asks for
        SLOW,       ///< it runs below its rate
        COLLISION,  ///< it has more traffic than its parallel links
        CONTENTION, ///< more wants to pass than it can carry
        LOSS,       ///< it corrupts packets
        DOWN,
        CONTROL, ///< it is the sender's, which a window or a rate held back
    };

    const Port* port = nullptr;
    Trouble trouble = Trouble::NONE;
    /// Of SLOW: its rate over its nominal one. Of COLLISION: its load over the parallel links'
    /// mean.
    float factor = 1;
};

struct Charge
{
    Tick ticks;
    Blame blame;
    TimePart part;
    uint8_t dimension; ///< in which the message spent them
};

/// What a message's time has gone into, in no order. One that meets no trouble allocates nothing.
struct Tally
{
    /// \param where the message was
    void Add(TimePart part, Tick ticks, const Port& where, const Blame& blame)
    {
        if (ticks > 0)
        {
            Add({ticks, blame, part, where.dimension});
        }
    }

    void Add(const Charge& charge);
    void Add(const Tally& other);
    /// \return all, with those that `others` lacks
    std::vector<Charge> List() const;

    // Of the first dimension that it has met, and to blame on nothing.
    Tick sending = 0;
    Tick travelling = 0;
    uint8_t dimension = 0;

    std::vector<Charge> others{};
};

/// Something has waited for a message to leave, to arrive or to be acknowledged.
struct MessageCause : Cause
{
    MessageCause(uint32_t npu, Tick start, Tick end, Pointer before, Tally tally)
        : Cause(Delay::MESSAGE, npu, start, end, std::move(before)),
          tally(std::move(tally))
    {
    }

    Tally tally;
};

} // namespace ns3::themis

#endif // THEMIS_TALLY_H
