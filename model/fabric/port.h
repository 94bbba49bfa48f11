// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PORT_H
#define THEMIS_PORT_H

#include "wire.h"

#include <array>
#include <set>
#include <utility>

namespace ns3::themis
{

class FabricSwitch;
class NodeEventLoop;
class PortTraces;

enum class DropReason
{
    ARRIVING,  ///< it was corrupted, or its link is down
    NO_ROOM,   ///< in the queue by which it would leave
    DISPLACED, ///< from that queue
    GIVEN_UP,  ///< by a link that has replayed it in vain
};

/// One end of a link, as the per-packet path sees it. FabricNetDevice is its face to ns-3.
struct alignas(64) Port
{
    /// In the masks below, the bits after those of the traffic classes: this NPU's own data, by
    /// class.
    static constexpr uint8_t OWN_DATA = TRAFFIC_CLASSES;
    static constexpr uint32_t NO_DESTINATION = ~0U;

    /// The wire bytes that came in by this port in one class, and wait in some output queue.
    struct Account
    {
        uint64_t shared = 0;
        uint64_t headroom = 0;
    };

    /// Full packets of one message for which the port has reserved its link, at even intervals.
    struct Train
    {
        Port* source = nullptr; ///< by which it comes in; null for this NPU's own
        Tick start = 0;
        Tick spacing = 0;
        Tick duration = 0; ///< of a packet
        Tick wait = 0;     ///< of each packet, in the queue
        uint32_t count = 0;
        uint16_t payload = 0;
        uint8_t dataClass = 0;
        bool open = false; ///< it can still be cut

        /// \return how many packets have begun before a time; the first always counts
        uint32_t CountBegun(Tick time) const
        {
            return std::clamp<Tick>((time - start + spacing - 1) / spacing, 1, count);
        }
    };

    /// How a data class's queue treats UET's packets. Depths are in ticks, so that a port that
    /// slows down holds less.
    struct UetQueue
    {
        double depth = 0; ///< with the packet that is leaving; 0 if the network has no UET
        double markFrom = 0;
        double markAll = 0;
        uint32_t neighbour = NO_DESTINATION; ///< the NPU, if this is a switch's port to one
        uint32_t headerBytes = 0;            ///< sent in a row while data waited
        bool trims = false;
        bool marksLastHop = true;
    };

    /// Running totals of a link with credit-based flow control, by traffic class.
    struct Credits
    {
        using Totals = std::array<uint64_t, TRAFFIC_CLASSES>;

        uint64_t limit = 0; ///< that a class may have in use
        // As a sender.
        Totals consumed{};
        Totals returned{};
        // As a receiver.
        Totals received{};
        Totals held{}; ///< by frames that wait in this node
        Totals reported{};
    };

    /// What the port has sent.
    struct Sent
    {
        Tick busyTicks;
        uint64_t wireBytes;
        uint64_t ownPayloadBytes;
        uint64_t dataPackets;
        uint64_t acks;
    };

    /// What the port has sent, or would have in a run without shortcuts.
    struct Work
    {
        Tick busyTicks = 0;
        uint64_t wireBytes = 0;

        /// Adds so many times what was sent between two readings.
        void Add(const Work& before, const Work& after, uint64_t times = 1)
        {
            busyTicks += (after.busyTicks - before.busyTicks) * static_cast<Tick>(times);
            wireBytes += (after.wireBytes - before.wireBytes) * times;
        }
    };

    // The members are grouped by when they are used, so that a packet touches few cache lines.

    // For every frame, coming or going.
    PortTraces* traces = nullptr; ///< null until a sink is connected
    Port* lastEgress = nullptr;
    /// Caches a route: that of the last forwarded packet whose only way was lastEgress.
    uint32_t lastDestination = NO_DESTINATION;
    uint32_t index = 0;                ///< in the owner
    NodeEventLoop* peerLoop = nullptr; ///< null unless frames may go to the peer's Inbox
    uint32_t peerIndex = 0;            ///< set with that
    uint16_t backlog = 0;              ///< queues that have something to send
    uint16_t paused = 0;               ///< queues that the peer has paused
    uint8_t dimension = 0;
    bool remote = false;   ///< the link crosses a Boundary
    uint8_t dateline = 0;  ///< PAST_DATELINE if frames that leave here cross one, else 0
    bool impaired = false; ///< it is down, or may corrupt what it receives
    /// The link holds its sender back by credits, whatever Pfc says, and marks nothing. That takes
    /// the same course as pauses, which are neither counted nor traced.
    bool credits = false;
    uint8_t pausing = 0;                            ///< classes that the peer must not send
    uint8_t decided = 0;                            ///< `pausing` as the peer is to be told
    uint8_t announced = 0;                          ///< that as the peer was last told
    std::array<uint8_t, DATA_CLASSES> lastServed{}; ///< the queue of each that sent last
    bool due = false;                               ///< the owner will come back to transmit
    uint8_t offered = 0;         ///< a bit for each data class in which the endpoint has more
    uint8_t backoff = 0;         ///< grows while trains keep being cut short
    uint8_t singles = 0;         ///< packets to pass on before the next train
    bool expressToInbox = false; ///< that is where the last express frame went
    uint8_t replays = 0;         ///< of a corrupted frame, at most; 0 without link-level retry
    bool counted = false;        ///< it has `counts`

    uint32_t maxWireBytes = 0; ///< of one frame

    // Sending. With trains, the counters include what is reserved.
    Tick busyUntil = 0;
    Tick lastArrival = 0; ///< at the peer
    Tick delay = 0;
    double ticksPerByte = 0;
    Tick busyTicks = 0; ///< spent sending, up to busyUntil
    uint64_t sentWireBytes = 0;
    uint64_t queuedBytes = 0;          ///< wire bytes in `queues`
    uint64_t recentMaxQueuedBytes = 0; ///< since TakeMaxQueuedBytes
    std::array<uint64_t, 8> sent{};    ///< frames, by FrameType
    Tick lastExpress = 0;              ///< arrival at the peer
    uint64_t ownPayloadBytes = 0;      ///< sent, of this NPU's own data

    // Wires.
    Wire wire; ///< frames on their way here, other than those in the node's Inbox
    /// The port that passes on the wire's first run as a train. If the run is for this node, it is
    /// this port, and the endpoint takes it.
    Port* attachedTo = nullptr;
    FabricSwitch* owner = nullptr;
    Port* peer = nullptr;

    // Waiting.
    UetQueue uet;
    std::array<uint64_t, TRAFFIC_CLASSES / 2> pairBytes{}; ///< queuedBytes, by pair of classes
    std::array<Fifo<Frame>, TRAFFIC_CLASSES> queues;
    double speed = 1; ///< its nominal rate over that of the NPUs' links, but at least 1
    std::array<Account, TRAFFIC_CLASSES> accounts;
    std::array<Run, DATA_CLASSES> ownRuns{}; ///< the quanta that the endpoint handed over

    // Sending with trains.
    alignas(64) Train train; ///< the last
    Tick lastStart = 0;      ///< of a packet that was sent by reservation
    /// Earlier trains and single packets that may not have begun. They are kept only for a sampler.
    std::unique_ptr<Fifo<Train>> reservations;
    Wire express;               ///< frames on their way here that overtake trains
    Tick lossTime = NEVER;      ///< of the attached train's first packet that the link corrupts
    std::set<Tick> rateChanges; ///< when scheduled faults will change the rate

    // The extremes since the link came into use, whose frames may still be on their way.
    Tick longestDelay = 0;
    double leastTicksPerByte = 0;
    double mostTicksPerByte = 0;

    std::unique_ptr<Credits> counts;

    uint64_t earlierMaxQueuedBytes = 0;
    Tick pausedSince = 0;
    Tick pausedTicks = 0; ///< with any class paused, in pauses that have ended
    uint64_t pauses = 0;  ///< pause frames sent, other than those that only resume
    /// Packets that found no room to leave by this port, or were lost coming in.
    uint64_t drops = 0;
    uint64_t trims = 0;
    uint64_t droppedBytes = 0; ///< the payload of data that was dropped or trimmed
    uint64_t linkRetries = 0;
    /// Spent on packets that are sent again; counted when they are handed to the port.
    Tick resentTicks = 0;
    /// The port of this node with the longest queue that packets from here met while it paused.
    const Port* blocker = nullptr;
    uint64_t watchdogTrips = 0;
    uint64_t marks = 0;
    uint64_t bareIpPackets = 0; ///< sent, of TCP without payload
    Work spared; ///< by collectives that were reused, and iterations that were skipped
    /// Of each data class: the bytes that it sent while others waited, over its weight.
    std::array<double, DATA_CLASSES> service{};

    /// What has come for a queue that drops since it last sent.
    struct Arrivals
    {
        uint32_t arrived = 0;
        uint32_t admitted = 0; ///< and so the last in the queue
    };

    std::array<Arrivals, TRAFFIC_CLASSES> arrivals;
    bool down = false;
    bool global = false; ///< the link joins two groups of a Dragonfly, and is a dateline

    Tick GetSendingTime(uint32_t wireBytes) const
    {
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and llround is a call.
        return std::max<Tick>(1, static_cast<Tick>(wireBytes * ticksPerByte + 0.5));
    }

    Sent GetSent(Tick now) const
    {
        const auto count = [this](FrameType type) { return sent[static_cast<size_t>(type)]; };
        Sent all{busyTicks,
                 sentWireBytes,
                 ownPayloadBytes,
                 count(FrameType::DATA) + count(FrameType::IP) - bareIpPackets,
                 count(FrameType::ACK) + count(FrameType::NAK) + count(FrameType::PROBE) +
                     count(FrameType::TRIMMED) + count(FrameType::GRANT) + bareIpPackets};
        const auto leaveOut = [&](const Train& reservation) -> Tick {
            const uint64_t packets =
                reservation.count - (reservation.count > 0 && reservation.start < now
                                         ? reservation.CountBegun(now)
                                         : 0);
            all.wireBytes -= packets * GetWireBytes(reservation.payload);
            all.ownPayloadBytes -= reservation.source ? 0 : packets * reservation.payload;
            all.dataPackets -= packets;
            return static_cast<Tick>(packets) * (reservation.spacing - reservation.duration);
        };
        const Tick gaps = leaveOut(train);
        for (uint32_t i = 0; reservations && i < reservations->GetSize(); ++i)
        {
            leaveOut((*reservations)[i]);
        }
        all.busyTicks -= std::max<Tick>(busyUntil - now - gaps, 0);
        return all;
    }

    Work GetWork(Tick now) const
    {
        const Sent all = GetSent(now);
        return {all.busyTicks + spared.busyTicks, all.wireBytes + spared.wireBytes};
    }

    /// \pre `reservations` is not null
    void NoteReservation(const Train& reservation, Tick now) const
    {
        for (; !reservations->IsEmpty() &&
               reservations->Front().start +
                       reservations->Front().count * reservations->Front().spacing <
                   now;
             reservations->Pop())
        {
        }
        reservations->Push() = reservation;
    }

    /// \return queuedBytes, and those that are reserved and have yet to leave
    uint64_t GetQueuedBytes(Tick now) const
    {
        const Tick wait = train.open ? train.wait : std::max<Tick>(lastStart - now, 0);
        return queuedBytes + static_cast<uint64_t>(static_cast<double>(wait) / ticksPerByte);
    }

    uint64_t GetMaxQueuedBytes() const
    {
        return std::max(earlierMaxQueuedBytes, recentMaxQueuedBytes);
    }

    /// \return the most that was queued since the last call
    uint64_t TakeMaxQueuedBytes(Tick now)
    {
        earlierMaxQueuedBytes = GetMaxQueuedBytes();
        return std::exchange(recentMaxQueuedBytes, GetQueuedBytes(now));
    }

    Tick GetPausedTicks(Tick now) const
    {
        return pausedTicks + (paused != 0 ? now - pausedSince : 0);
    }

    /// A packet that came in here has been queued at another port.
    void NoteBlocker(const Port& egress)
    {
        const auto getWait = [](const Port& port) {
            return static_cast<double>(port.queuedBytes) * port.ticksPerByte;
        };
        blocker = blocker && getWait(*blocker) > getWait(egress) ? blocker : &egress;
    }

    /// Takes in a pause frame's classes.
    void SetPaused(uint8_t classes, Tick now)
    {
        pausedTicks = GetPausedTicks(now);
        pausedSince = now;
        paused = classes;
        for (unsigned c = 0; c < DATA_CLASSES; ++c)
        {
            paused |= ((classes >> ((DATA_CLASS + 2 * c) | dateline)) & 1) << (OWN_DATA + c);
        }
    }

    void Prefetch() const
    {
        PrefetchRange(this, &queues[DATA_CLASS + 1]);
        __builtin_prefetch(&accounts[DATA_CLASS]);
        __builtin_prefetch(&ownRuns[0]);
        __builtin_prefetch(&ownRuns[0].resumes);
    }

    /// Call this after changing `delay` or `ticksPerByte`.
    void NoteLinkChange()
    {
        const bool used = peer && busyUntil + peer->busyUntil > 0;
        longestDelay = std::max(used ? longestDelay : 0, delay);
        leastTicksPerByte = used ? std::min(leastTicksPerByte, ticksPerByte) : ticksPerByte;
        mostTicksPerByte = std::max(used ? mostTicksPerByte : 0, ticksPerByte);
    }

    /// \return how long a data class's queue takes to send, with so many bytes more
    double GetQueuedTicks(uint8_t trafficClass, uint32_t more) const
    {
        return static_cast<double>(static_cast<int64_t>(pairBytes[trafficClass / 2] + more)) *
               ticksPerByte;
    }

    bool HasWork() const
    {
        return (backlog & ~paused) != 0 || decided != announced;
    }

    /// \return the class in which a packet leaves by this port
    uint8_t GetNextClass(const Port& ingress, const Frame& packet) const
    {
        if (packet.trafficClass > DATA_CLASS)
        {
            const uint8_t first = DATA_CLASS + 2 * packet.dataClass;
            const bool borrows = (packet.trafficClass & ~PAST_DATELINE) != first ||
                                 (dateline && global && packet.trafficClass != first &&
                                  packet.dataClass != LENT_DATA_CLASS);
            if (borrows)
            {
                return dimension == ingress.dimension
                           ? DATA_CLASS + 2 * LENT_DATA_CLASS + packet.dataClass
                           : first | dateline;
            }
        }
        const uint8_t kept = dimension == ingress.dimension ? 0xff : ~PAST_DATELINE;
        return (packet.trafficClass & kept) | dateline;
    }
};

} // namespace ns3::themis

#endif // THEMIS_PORT_H
