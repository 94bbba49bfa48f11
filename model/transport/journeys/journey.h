// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_JOURNEY_H
#define THEMIS_JOURNEY_H

#include "model/core/causes.h"
#include "model/fabric/port.h"

#include <boost/container/small_vector.hpp>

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

/// In the order of time.
using Charges = boost::container::small_vector<Charge, 6>;

/// A port's running totals, at some time.
struct PortReading
{
    PortReading(const Port& port, Tick time)
        : port(&port),
          busy(port.GetSent(time).busyTicks),
          paused(port.GetPausedTicks(time)),
          resent(port.resentTicks)
    {
    }

    const Port* port;
    Tick busy;
    Tick paused;
    Tick resent;
};

/// Where a message's time has gone, from when it could be sent until its last packet had come.
struct Journey
{
    uint64_t number = 0;
    uint32_t source = 0; ///< a node
    uint32_t destination = 0;
    Tick start = 0;
    Tick arrival = 0;  ///< of the last packet that `charges` follow
    bool held = false; ///< it waits for room at its receiver
    bool delivered = false;
    Cause::Pointer before;
    boost::container::small_vector<PortReading, 1> ports; ///< by which it may leave, at the start
    Charges charges;
};

/// Something has waited for a message to leave, to arrive or to be acknowledged.
struct MessageCause : Cause
{
    MessageCause(const std::shared_ptr<const Journey>& journey, uint32_t npu, Tick end)
        : Cause(Delay::MESSAGE, npu, journey->start, end, journey->before),
          journey(journey)
    {
    }

    std::shared_ptr<const Journey> journey; ///< its charges may go on beyond the end
    Charges back{};                         ///< of the acknowledgement, after those
};

} // namespace ns3::themis

#endif // THEMIS_JOURNEY_H
