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

/// A span of time that ends with a packet's leaving or arriving, and what it went into.
struct Itinerary
{
    Tick start = 0;
    Tick end = 0;
    Cause::Pointer before;
    Charges charges;
    size_t atSender = 0; ///< so many come first, in no order; the rest are in the order of time
};

/// A message, from when it could be sent.
struct Journey
{
    /// Where it stands among its sender's messages.
    struct Order
    {
        /// \return whether a NIC sends all of such a message before any of a later one
        bool Precedes(const Order& later) const
        {
            const bool inLine = turn == 0
                                    ? later.turn == 0 && !flow && !later.flow && peer == later.peer
                                    : turn <= later.turn;
            return priority < later.priority || (priority == later.priority && inLine);
        }

        uint64_t turn;
        uint32_t peer;
        uint8_t priority;
        bool flow;
    };

    uint64_t number = 0;
    uint32_t source = 0; ///< a node
    Order order{};
    Tick start = 0;
    bool held = false; ///< it waits for room at its receiver
    bool delivered = false;
    boost::container::small_vector<PortReading, 1> ports; ///< by which it may leave, at the start
    Cause::Pointer released;                              ///< by this, until it is delivered
    /// That of its latest packet so far. It starts earlier if the message has waited for others.
    Itinerary way;
};

/// Something has waited for a message to leave, to arrive or to be acknowledged.
struct MessageCause : Cause
{
    MessageCause(Itinerary way, uint32_t npu, Tick end)
        : Cause(Delay::MESSAGE, npu, way.start, end, std::move(way.before)),
          charges(std::move(way.charges)),
          atSender(way.atSender)
    {
    }

    Charges charges; ///< they may go on beyond the end
    size_t atSender; ///< as in Itinerary
};

} // namespace ns3::themis

#endif // THEMIS_JOURNEY_H
