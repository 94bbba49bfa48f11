// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CONNECTION_H
#define THEMIS_CONNECTION_H

#include "model/fabric/fifo.h"
#include "model/fabric/frame.h"

#include "ns3/themis-congestion-control.h"
#include "ns3/themis-message-transport.h"

namespace ns3::themis
{

struct Connection;

/// A message, or its stripe for one port, from Send until it is acknowledged. Packets point to it.
struct Outgoing
{
    uint64_t unsentBytes = 0;
    uint64_t fillsAt = 0; ///< what is unsent after the packet that has Frame::FILLS; 0 if none has
    Outgoing* next = nullptr; ///< that waits behind it, if they have no turn
    uint32_t stripes = 1;
    Message message;
    MessageTransport::SentCallback sent;
    uint64_t number = 0; ///< the same in all stripes
};

/// However plainly the peer is alive, a sender waits no longer than so many seconds.
constexpr double LONGEST_WAIT = 3600;

/// A claim on a port: to send some of a message, or without one, to send packets again.
template <typename Owner>
struct BasicTurn
{
    static constexpr unsigned PRIORITY_SHIFT = 56;

    uint64_t rank; ///< the message's priority above its turn
    uint64_t order;
    Owner* connection;
    Outgoing* outgoing;

    static uint64_t GetRank(const Message& message)
    {
        return uint64_t{message.priority} << PRIORITY_SHIFT |
               std::min<uint64_t>(message.turn, (1ULL << PRIORITY_SHIFT) - 1);
    }

    uint8_t GetPriority() const
    {
        return rank >> PRIORITY_SHIFT;
    }

    /// \return whether it goes to the back after each quantum
    bool Shares() const
    {
        return outgoing && rank << (64 - PRIORITY_SHIFT) == 0;
    }

    bool operator>(const BasicTurn& other) const
    {
        return rank != other.rank ? rank > other.rank : order > other.order;
    }
};

using Turn = BasicTurn<Connection>;

/// The packets from begin up to, but not including, end.
struct PacketRange
{
    uint64_t begin;
    uint64_t end;
};

/**
 * A queue pair: both directions between an NPU and a peer, in one data class and over one of the
 * equal ports. It is made on first use, and kept; that of a flow serves a later flow when it is
 * done. Packets are numbered in 64 bits, of which frames carry 32.
 */
struct alignas(64) Connection
{
    /// Packets that were handed to the port together, and await their ACK.
    struct SentRun
    {
        Outgoing* outgoing;
        uint64_t begin;
        Tick time; ///< negative if it tells nothing of the round trip
        uint32_t packets;
        uint32_t bytes;
        uint8_t endFlags;
        bool callsBack;
    };

    uint32_t peer = 0;
    uint32_t port = 0;
    uint32_t number = 0; ///< the same at both ends
    // What its frames carry, as Fabric::Address has it.
    uint32_t source = 0;
    uint32_t destination = 0;
    uint8_t dataClass = 0;
    uint8_t lane = 0;       ///< which of the equal ports
    uint8_t dimensions = 0; ///< a bit for each that it loads
    bool gaveUp = false;

    // Receiving.
    bool nakSent = false; ///< for the packet that is expected, under go-back-N
    uint16_t peerEntropy = 0;
    uint32_t sinceAck = 0;
    uint32_t owedAcks = 0;  ///< for packets that came in trains
    uint32_t marked = 0;    ///< since the last ACK
    uint32_t heldCount = 0; ///< of `held`, those that have come
    uint64_t expected = 0;

    /// Under selective repeat, an entry for each packet from `expected` to the last that came: null
    /// if it is missing, its Outgoing if it ends one, and else a marker.
    Fifo<const void*> held;

    // Sending.
    uint64_t sent = 0;
    uint64_t acked = 0;
    uint32_t unsentMessages = 0;
    uint16_t entropy = 0;
    Ptr<CongestionControl> controller;
    Fifo<SentRun> unacked;

    /// The wait for an ACK. It starts anew whenever one brings progress.
    struct Wait
    {
        Tick since = 0;
        Tick timerStart = 0;
        uint32_t timeouts = 0;
        uint16_t retries = 0;    ///< timeouts in a row after a sign of loss
        uint8_t earlyProbes = 0; ///< sent for a hole, before any timeout
        bool stuck = false;      ///< the receiver has a hole
        bool probing = false;    ///< a probe that follows the data is unanswered
        bool answered = false;   ///< a probe was, since the last timeout
        bool refused = false;    ///< a NAK has come since then
    };

    Wait wait;
    Tick timeout = 0;        ///< before it doubles; 0 until the first message
    Tick sendingUntil = 0;   ///< when the last run will have left, if nothing holds it up
    uint32_t beyondHole = 0; ///< packets that the receiver has, above `acked`
    bool controlled = false; ///< some link of its path has no credits

    /// For each priority, the last of the messages without a turn. Only the first claims the port.
    std::vector<std::pair<uint8_t, Outgoing*>> lines;

    // Recovery.
    Fifo<PacketRange> resend;
    uint64_t ackOwedAt = 0;    ///< when `expected` gets there, if not 0
    uint64_t reportedUpTo = 0; ///< the end of the highest hole that a NAK has named
    bool hasLost = false;      ///< it has ever had a NAK
    bool resendQueued = false;
    bool probeQueued = false; ///< a probe follows what is to be sent again
    uint32_t probes = 0;
    /// The weight that has come of each of the peer's probes that is not whole yet, by number.
    std::vector<std::pair<uint32_t, uint32_t>> probeParts;

    CongestionControl::Path path{};

    // Congestion control.
    std::vector<Turn> parked; ///< until the pace or the window allows more
    uint64_t firstPacket = 0; ///< that the controller knows
    Tick nextSend = 0;
    Tick lastRequest = 0;       ///< for an ACK
    uint64_t requestedUpTo = 0; ///< after the last packet that asked
    uint32_t sinceRequest = 0;
    bool wakePending = false;
    Tick nextNotification = 0;

    uint64_t CountInFlight() const
    {
        return sent - acked - std::min<uint64_t>(beyondHole, sent - acked);
    }
};

/// \return the number nearest to `near` that has these low bits
inline uint64_t
Widen(uint32_t sequence, uint64_t near)
{
    return near + static_cast<int32_t>(sequence - static_cast<uint32_t>(near));
}

} // namespace ns3::themis

#endif // THEMIS_CONNECTION_H
