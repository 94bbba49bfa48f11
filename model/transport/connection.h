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
    uint32_t stripes = 1;
    Message message;
    MessageTransport::SentCallback sent;
    uint64_t number = 0; ///< the same in all stripes
};

/// A claim on a port: to send some of a message, or without one, to send packets again.
struct Turn
{
    uint64_t rank;
    uint64_t order;
    Connection* connection;
    Outgoing* outgoing;

    bool operator>(const Turn& other) const
    {
        return rank != other.rank ? rank > other.rank : order > other.order;
    }
};

/// The packets from begin up to, but not including, end.
struct PacketRange
{
    uint64_t begin;
    uint64_t end;
    Tick time; ///< when they were found missing
};

/**
 * Both directions between an NPU and a peer, in one data class and over one of the equal ports.
 * It is made on first use, and kept. Packets are numbered in 64 bits, of which frames carry 32.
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
    uint8_t dataClass = 0;
    uint8_t lane = 0;      ///< which of the equal ports
    uint8_t dimension = 0; ///< the lowest in which the two differ

    bool gaveUp = false;

    // Receiving.
    bool nakSent = false; ///< for the packet that is expected, under go-back-N
    uint32_t sinceAck = 0;
    uint32_t owedAcks = 0; ///< for packets that came in trains
    uint32_t marked = 0;   ///< since the last ACK
    uint64_t expected = 0;

    /// Under selective repeat, an entry for each packet from `expected` to the last that came: null
    /// if it is missing, its Outgoing if it ends one, and else a marker.
    Fifo<const void*> held;

    // Sending.
    uint64_t sent = 0;
    uint64_t acked = 0;
    uint32_t unsentMessages = 0;
    uint32_t retries = 0;
    Tick timerStart = 0;
    Tick lastRtt = 0;
    Ptr<CongestionControl> controller;
    Fifo<SentRun> unacked;

    // Recovery.
    Fifo<PacketRange> holes; ///< that the receiver has not reported yet
    Fifo<PacketRange> resend;
    uint64_t ackOwedAt = 0; ///< when `expected` gets there, if not 0
    bool resendQueued = false;
    bool polling = false; ///< the next packet that is sent again asks for all holes

    CongestionControl::Path path{}; ///< zero until it is needed

    // Congestion control.
    std::vector<Turn> parked; ///< until the pace or the window allows more
    Tick nextSend = 0;
    Tick lastRequest = 0;       ///< for an ACK
    uint64_t requestedUpTo = 0; ///< after the last packet that asked
    uint32_t sinceRequest = 0;
    bool wakePending = false;
    Tick nextNotification = 0;
};

/// \return the number nearest to `near` that has these low bits
inline uint64_t
Widen(uint32_t sequence, uint64_t near)
{
    return near + static_cast<int32_t>(sequence - static_cast<uint32_t>(near));
}

} // namespace ns3::themis

#endif // THEMIS_CONNECTION_H
