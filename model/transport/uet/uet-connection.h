// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_CONNECTION_H
#define THEMIS_UET_CONNECTION_H

#include "model/transport/rdma/connection.h"
#include "sprayer.h"
#include "uet-network.h"

#include <queue>

namespace ns3::themis
{

/// What the frames of a connection carry, in one direction.
struct UetAddress
{
    uint32_t peer = 0;
    uint32_t source = 0; ///< as Fabric::Address has it
    uint32_t destination = 0;
    uint32_t number = 0;
    uint8_t dataClass = 0;
    /// The equal ports that lead to the peer.
    struct UetPortGroup* ports = nullptr;
};

template <typename Value>
using LeastFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

/// The sending end of a connection. Packets are numbered in 64 bits, of which frames carry 32, and
/// bytes are counted as on the wire.
struct UetSource : UetAddress
{
    struct Packet
    {
        enum State : uint8_t
        {
            OUTSTANDING,
            LOST, ///< and yet to be sent again
            ARRIVED,
        };

        Outgoing* outgoing;
        Tick time; ///< of its last sending
        uint32_t offset;
        uint16_t payload;
        uint16_t entropy;
        uint8_t flags; ///< those that tell of its place in the message
        uint8_t sendings;
        State state;
        bool timedOut;
    };

    /// A message that has more to send.
    struct Waiting
    {
        uint64_t rank;
        Outgoing* outgoing;

        bool operator>(const Waiting& other) const
        {
            return rank != other.rank ? rank > other.rank
                                      : outgoing->number > other.outgoing->number;
        }
    };

    explicit UetSource(const UetPath& like)
        : path(&like),
          nscc(like.constants)
    {
    }

    /// \return null unless it was sent, and not acknowledged with all before it
    Packet* Find(uint64_t sequence)
    {
        return sequence - acked < packets.GetSize() ? &packets[sequence - acked] : nullptr;
    }

    uint64_t CountSent() const
    {
        return acked + packets.GetSize();
    }

    const UetPath* path;
    Sprayer sprayer;
    uint8_t dimensions = 0; ///< a bit for each that it loads
    bool gaveUp = false;

    // Its claim on the ports.
    bool claims = false;
    uint32_t version = 0;        ///< older claims are void
    Outgoing* claimed = nullptr; ///< null to send packets again

    LeastFirst<Waiting> waiting;
    int64_t backlog = 0;  ///< of those
    Fifo<Packet> packets; ///< from `acked` on
    uint64_t acked = 0;
    uint64_t arrivedBytes = 0; ///< the receiver's total
    int64_t inFlight = 0;
    bool asked = true;  ///< for an ACK, with the last packet
    Tick departure = 0; ///< of the last bit so far
    Nscc nscc;

    // Credit.
    int64_t credit = 0;
    uint64_t granted = 0;
    bool speculates = true; ///< its credit is its own guess
    Tick lastAsked = 0;     ///< for credit, or granted some

    // Loss.
    LeastFirst<uint64_t> lost; ///< some may have arrived since
    int64_t lostBytes = 0;
    Fifo<std::pair<uint64_t, Tick>> resent; ///< in the order of sending, with its time
    uint64_t oldest = 0;  ///< no earlier packet is outstanding from its first sending
    Tick timeout = 0;     ///< before it doubles
    Tick stretchedAt = 0; ///< when it last proved too short
    Tick timerAt = NEVER;
    Tick timerFloor = 0;   ///< packets count as sent no sooner than this
    uint64_t gracedAt = 0; ///< CountSent when that was set
    Tick heardAt = 0;      ///< of the peer, or the start of the wait for it
    Tick progressAt = 0;
    Tick roundStart = 0;
    uint32_t rounds = 0; ///< of timeouts since the last progress
    uint32_t probes = 0;
    Tick probeTime = 0;    ///< of the last
    Tick probeAt = NEVER;  ///< for losses at the tail
    bool recovers = false; ///< the SACKs have shown loss
    uint64_t recoveryEnd = 0;
    uint64_t recoveredUpTo = 0;
};

/// The receiving end of a connection.
struct UetSink : UetAddress
{
    /// \return a bit for each of 64 packets that has come out of order \pre first >= expected
    uint64_t GetBits(uint64_t first)
    {
        const uint64_t index = first / 64 - expected / 64;
        const auto get = [&](uint64_t at) { return at < bits.GetSize() ? bits[at] : 0; };
        return get(index) >> first % 64 | get(index + 1) << 1 << (63 - first % 64);
    }

    bool Has(uint64_t sequence)
    {
        return sequence < expected || (outOfOrder > 0 && (GetBits(sequence) & 1));
    }

    uint64_t expected = 0;
    uint64_t bytes = 0; ///< of new packets
    uint32_t outOfOrder = 0;
    uint32_t sinceAck = 0; ///< bytes
    bool owesAck = false;  ///< when the holes have filled
    Fifo<uint64_t> bits;   ///< from the word that has `expected`
    /// The last packets of messages that wait for a hole, each with its content.
    LeastFirst<std::pair<uint64_t, const void*>> ends;

    // Credit.
    struct CreditLine* line = nullptr;
    int64_t mostCredit = 0;
    uint64_t wanted = 0;
    uint64_t granted = 0;
    uint16_t grants = 0;
    bool active = false; ///< it is in the line's list of those that want more
    bool idle = false;   ///< it is in that of the others
};

} // namespace ns3::themis

#endif // THEMIS_UET_CONNECTION_H
