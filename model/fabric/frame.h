// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FRAME_H
#define THEMIS_FRAME_H

#include "model/topology/framing.h"

#include <algorithm>
#include <limits>
#include <ostream>

namespace ns3::themis
{

/// Time in steps of ns-3's resolution. It spares the per-packet path ns3::Time's bookkeeping.
using Tick = int64_t;
constexpr Tick NEVER = std::numeric_limits<Tick>::max();

// Each traffic class has its own queues and is paused by itself. They come in pairs: one for ACKs,
// and one for each data class. A frame is in the odd class of its pair from a ring's dateline
// until it leaves that ring.
constexpr uint8_t ACK_CLASS = 0;
constexpr uint8_t DATA_CLASS = 2; ///< the first
constexpr uint8_t PAST_DATELINE = 1;
constexpr uint8_t DATA_CLASSES = 3;
constexpr uint8_t TRAFFIC_CLASSES = 8;
/// From its second global link of a Dragonfly on, a frame of data class 0 or 1 needs a third
/// channel. It takes the first or second of this data class's pair.
constexpr uint8_t LENT_DATA_CLASS = 2;

enum class FrameType : uint8_t
{
    DATA,
    /// `note` counts the packets that have come beyond a hole, above the marked packets since the
    /// last ACK.
    ACK,
    NAK, ///< under selective repeat, `note` has a hole's first packet above its length
    /// Headers alone, which ask the receiver to answer. `sequence` is the last packet that was
    /// sent. `note` has the probe's number above this copy's part of PROBE_WEIGHT: where routing
    /// spreads packets, a copy takes each path.
    PROBE,
    TRIMMED, ///< the headers of a UET data packet that found no room
    GRANT,   ///< of a UET receiver's credit
    IP, ///< `payload` counts the attached packet, headers included; `sequence` is its flow's hash
    /// `sequence` has a bit for each class that is paused from now on, and `note` for how many
    /// quanta; 0 for no limit.
    PAUSE,
    /// No frame, but the news that the train that was to end at the time `note` has `sequence`
    /// packets fewer. A real port learns that by their not coming.
    CUT,
    /// No frame, but a few bits between frames: of the class `sequence`, the link's receiver has
    /// freed `note` credits so far.
    FREED,
};

/// The most copies of a probe.
constexpr uint32_t PROBE_WEIGHT = 1024;
/// An NPU's lasting connections to a peer have the numbers below, one for each equal port.
constexpr uint32_t FIRST_FLOW_QUEUE_PAIR = 256;
/// From here on they are for spread messages, with the path's number above the port's.
constexpr uint32_t FIRST_SPREAD_QUEUE_PAIR = 1 << 23;

/// The bytes in which UET's headers count credit.
constexpr uint32_t CREDIT_UNIT = 256;

/// What a UET packet carries beyond the members of a Frame.
struct alignas(32) UetFields
{
    /// Wire bytes since the connection began. Of an ACK: those received. Of a grant: those granted.
    /// Of data or a probe: those that the sender wants granted.
    uint64_t bytes;
    /// Of an ACK: the packet or probe that it answers. Of a probe: its number. Of data: the last
    /// packet that the sender knows to have arrived with all before it.
    uint32_t cause;
    uint32_t sackStart;  ///< the packet of the lowest bit in an ACK's `note`
    uint32_t outOfOrder; ///< packets that the receiver holds beyond a hole
    uint32_t offset;     ///< of data, in its message; the low bits, like the next two
    uint32_t length;     ///< of that message
    uint16_t message;    ///< its number
    uint16_t payload;    ///< of data, before any trimming
};

/// A packet or a pause frame, in place of an ns3::Packet and its headers.
struct Frame
{
    static constexpr uint32_t LOCAL = ~0U;

    static constexpr uint8_t STARTS_QUANTUM = 1;
    static constexpr uint8_t ENDS_QUANTUM = 2;
    static constexpr uint8_t ENDS_MESSAGE = 4;
    /// The endpoint may call back on it, so the simulator's clock must show its time of arrival.
    static constexpr uint8_t PROMPT = 8;
    static constexpr uint8_t WANTS_ACK = 16;
    /// A probe that follows the data, to learn what of it was lost; or the ACK that answers it.
    static constexpr uint8_t POLL = 32;
    /// On data, an ECN mark; on an ACK, the notification of one.
    static constexpr uint8_t CONGESTION = 64;
    /// On data: with it, so much of the message has come that the receiver must have room for more.
    static constexpr uint8_t FILLS = 128;
    /// A probe that passes the data, to learn whether the path works; or the ACK that answers it.
    static constexpr uint8_t ECHO = 128;

    // UET has no quanta and no polls, and gives their bits other meanings.

    static constexpr uint8_t STARTS_MESSAGE = STARTS_QUANTUM;
    /// On a trimmed packet or its NACK: that happened on the last link before the receiver.
    static constexpr uint8_t LAST_HOP = ENDS_QUANTUM;
    /// On data that is sent again, and on its answer.
    static constexpr uint8_t RESENT = POLL;

    union {
        const void*
            content; ///< what the payload stands for; it means something to transports alone
        uint64_t note;
    };

    uint32_t source; ///< an NPU
    uint32_t destination;
    uint32_t sequence;
    uint32_t ingress;    ///< the port whose share of the buffer holds the frame, or LOCAL
    uint32_t attachment; ///< in the Fabric, or 0
    uint16_t payload;    ///< bytes; of a UET packet other than data, all that it has on the wire
    uint16_t entropy;    ///< a source port of its own, for a flow or a chosen path; else 0
    FrameType type;
    uint8_t trafficClass;
    uint8_t flags;
    uint8_t repeats; ///< how many more ACKs this one stands for; 1 if it only renews a pause
    uint32_t queuePair : 24;
    uint32_t dataClass : 2;  ///< of the connection, and so the same in its ACKs
    uint32_t ecn : 2;        ///< 0 if it cannot be marked, 1 for ECT(0), 2 for ECT(1)
    uint32_t train : 1;      ///< it may be sent by reservation, in a train or beside one
    uint32_t background : 1; ///< its arrival is no progress of a collective or a workload

    Framing framing : 2;

    bool IsUet() const
    {
        return framing != Framing::ROCE;
    }

    /// \return the bytes on the wire, if it had so much payload
    [[gnu::always_inline]] uint32_t GetWireSize(uint32_t bytes) const
    {
        if (IsUet())
        {
            return bytes + (type == FrameType::DATA) * GetSizes(framing).overhead;
        }
        return type < FrameType::IP ? GetWireBytes(bytes)
                                    : std::max(bytes + ETHERNET_OVERHEAD, PAUSE_WIRE_BYTES);
    }

    [[gnu::always_inline]] uint32_t GetWireSize() const
    {
        return GetWireSize(payload);
    }
};

/// For log messages.
inline std::ostream&
operator<<(std::ostream& stream, const Frame& frame)
{
    constexpr const char* TYPES[] =
        {"data", "ACK", "NAK", "probe", "trimmed", "grant", "IP", "pause", "cut", "freed"};
    return stream << TYPES[static_cast<size_t>(frame.type)] << " " << frame.sequence << " from "
                  << frame.source << " to " << frame.destination;
}

static_assert(sizeof(Frame) <= 40, "a run of frames on a wire should fit one cache line");

/// Packets of one message with consecutive sequence numbers, all full but perhaps the last.
struct Run
{
    Frame first;    ///< with the flags of the last packet
    uint32_t bytes; ///< of payload
    uint32_t sentBytes;
    uint32_t sentPackets;
    bool reports; ///< the endpoint is to hear when the last packet leaves
    bool resumes; ///< it is sent again, from the middle of a quantum

    /// \return the flags of the next packet, which has this payload
    uint8_t GetFlags(uint32_t payload) const
    {
        return (sentBytes == 0 && !resumes ? Frame::STARTS_QUANTUM : 0) |
               (sentBytes + payload == bytes ? first.flags : 0);
    }
};

} // namespace ns3::themis

#endif // THEMIS_FRAME_H
