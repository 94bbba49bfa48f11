// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_JOURNEY_H
#define THEMIS_JOURNEY_H

#include "tally.h"

#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>

namespace ns3::themis
{

/// The running totals of a sender's port, at some time.
struct SenderReading
{
    SenderReading(const Port& port, Tick now)
        : port(&port),
          busy(port.busyTicks - std::max<Tick>(port.busyUntil - now, 0)),
          paused(port.GetPausedTicks(now)),
          resent(port.resentTicks)
    {
    }

    const Port* port;
    Tick busy;
    Tick paused;
    Tick resent;
};

/// A span of time, what has released it, and what it went into.
struct Span
{
    Tick start = 0;
    Tick end = 0;
    Cause::Pointer before{};
    Tally tally{};
};

/// A message on its way, or one of its stripes from when that leaves.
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

    /// The way of the last packet, from when it first began to leave.
    struct Flight
    {
        Tally tally;
        Tick sent = 0;    ///< by the last port, up to which the tally goes
        Tick arrival = 0; ///< at the other end of that port's link
        const Port* last = nullptr;
        Tick paused = 0; ///< the total of the port at which it is queued, when it came
        Tick resent = 0; ///< likewise
        boost::container::static_vector<const Port*, 6> ports; ///< the first that it has left by
    };

    uint32_t source = 0; ///< a node
    bool held = false;   ///< it waits for room at its receiver
    bool delivered = false;
    Tick posted = 0;
    uint64_t number = 0;
    Order order{};
    boost::container::small_vector<SenderReading, 1>
        ports; ///< by which it may leave, when it was posted
    /// Until its last packet begins to leave. It starts before the message if that waits for
    /// others.
    Span wait;
    Flight flight;
    std::shared_ptr<Journey> whole; ///< of a stripe: the message's, which its sender's callback has
    std::weak_ptr<const Journey> departed; ///< the stripe that has last left
    /// What has told its sender that it has left, if that may yet learn who has held it back.
    std::shared_ptr<MessageCause> left;
    Cause::Pointer arrived; ///< once it is delivered
};

} // namespace ns3::themis

#endif // THEMIS_JOURNEY_H
