// SPDX-License-Identifier: GPL-2.0-only

// RdmaTransport's receiving half: order, ACKs and NAKs.

#include "rdma-transport.h"

namespace ns3::themis
{

namespace
{

/// Where routing reorders packets, a hole counts as a loss after so many base round trips.
constexpr double REORDER_RTTS = 4;
/// Its address stands for a held packet that ends no message. No Outgoing has an odd address, on
/// any rank.
alignas(2) constexpr std::array<char, 2> ODD{};
constexpr const char& PRESENT = ODD[1];
/// The ACKs for trains wait for the end of the message, unless they are more than this.
constexpr uint32_t MAX_OWED_ACKS = 127;

} // namespace

inline Connection&
RdmaTransport::GetConnection(const Frame& packet, uint32_t port)
{
    auto& [key, recent] = m_recent[port % m_recent.size()];
    if (const uint64_t wanted = MakeKey(packet.source, packet.dataClass, packet.lane);
        wanted != key || !recent)
    {
        key = wanted;
        recent = &GetConnection(packet.source, packet.dataClass, packet.lane);
    }
    return *recent;
}

bool
RdmaTransport::IsNext(const Frame& packet, uint32_t port)
{
    const Connection& connection = GetConnection(packet, port);
    return packet.sequence == static_cast<uint32_t>(connection.expected) &&
           connection.held.IsEmpty();
}

void
RdmaTransport::AcceptTrain(const Frame& first, uint32_t count, uint32_t port, Tick now)
{
    if (!IsNext(first, port)) // Routes have changed, and some packets came another way meanwhile.
    {
        for (Frame packet = first; count > 0; --count, ++packet.sequence)
        {
            Accept(packet, port, now);
        }
        return;
    }
    Connection& connection = GetConnection(first, port);
    m_counters.arrivedBytes += uint64_t{count} * first.payload;
    connection.expected += count;
    connection.nakSent = false;
    connection.owedAcks += (connection.sinceAck + count) / m_ackInterval;
    connection.sinceAck = (connection.sinceAck + count) % m_ackInterval;
    while (connection.owedAcks > MAX_OWED_ACKS)
    {
        --connection.owedAcks;
        Answer(connection, FrameType::ACK, std::exchange(connection.marked, 0));
    }
}

void
RdmaTransport::Accept(const Frame& packet, uint32_t port, Tick now)
{
    Connection& connection = GetConnection(packet, port);
    if (packet.type != FrameType::DATA)
    {
        AcceptAck(connection, packet, now);
        return;
    }
    m_counters.arrivedBytes += packet.payload;
    const uint64_t sequence = Widen(packet.sequence, connection.expected);
    const bool inOrder = sequence == connection.expected && connection.held.IsEmpty();
    bool wantsAck = packet.flags & Frame::WANTS_ACK;
    uint8_t flags = 0;
    if (packet.flags & Frame::CONGESTION)
    {
        ++connection.marked;
        if (m_needs.notificationGap >= 0 && now >= connection.nextNotification)
        {
            connection.nextNotification =
                now + static_cast<Tick>(m_needs.notificationGap * m_ticksPerSecond);
            flags = Frame::CONGESTION;
        }
    }
    if (inOrder)
    {
        ++connection.expected;
        connection.nakSent = false;
        wantsAck = ++connection.sinceAck >= m_ackInterval || wantsAck;
    }
    else
    {
        wantsAck = AcceptOutOfOrder(connection, packet, sequence, now) || wantsAck;
    }
    if (wantsAck || flags != 0)
    {
        connection.sinceAck = 0;
        Answer(connection,
               FrameType::ACK,
               std::exchange(connection.marked, 0),
               flags,
               packet.attachment);
    }
    else if (connection.owedAcks > 0 && (packet.flags & Frame::ENDS_MESSAGE))
    {
        --connection.owedAcks;
        Answer(connection, FrameType::ACK, std::exchange(connection.marked, 0));
    }
    if (inOrder && (packet.flags & Frame::ENDS_MESSAGE))
    {
        Complete(connection, packet.content);
    }
}

bool
RdmaTransport::AcceptOutOfOrder(Connection& connection,
                                const Frame& packet,
                                uint64_t sequence,
                                Tick now)
{
    const bool early = static_cast<int64_t>(sequence - connection.expected) >= 0;
    if (!m_selective)
    {
        if (early && (!std::exchange(connection.nakSent, true) || (packet.flags & Frame::POLL)))
        {
            Answer(connection, FrameType::NAK, 0);
        }
        return false;
    }

    Fifo<const void*>& held = connection.held;
    bool wantsAck = false;
    if (early)
    {
        const uint64_t end = connection.expected + held.GetSize();
        if (sequence > end && m_fabric->IsLossy())
        {
            connection.holes.Push() = {end, sequence, now};
        }
        while (connection.expected + held.GetSize() <= sequence)
        {
            held.Push() = nullptr;
        }
        if (const void*& entry = held[sequence - connection.expected]; !entry)
        {
            entry = packet.flags & Frame::ENDS_MESSAGE ? packet.content : &PRESENT;
            if (entry != &PRESENT)
            {
                m_nic->HoldExact(); // Any packet may now be the one that completes a message.
            }
            wantsAck = ++connection.sinceAck >= m_ackInterval;
        }
        if (packet.flags & Frame::WANTS_ACK)
        {
            connection.ackOwedAt = std::max(connection.ackOwedAt, sequence + 1);
        }
    }
    const uint64_t before = connection.expected;
    while (!held.IsEmpty() && held.Front())
    {
        const void* entry = held.Front();
        held.Pop();
        ++connection.expected;
        if (entry != &PRESENT)
        {
            m_nic->ReleaseExact();
            Complete(connection, entry);
        }
    }
    // An ACK that was asked for early did not cover its packet; one that does is owed.
    wantsAck = wantsAck ||
               (before < connection.ackOwedAt && (connection.expected >= connection.ackOwedAt ||
                                                  connection.expected - before >= m_ackInterval));
    ReportHoles(connection, packet.flags & Frame::POLL, now);
    return wantsAck;
}

void
RdmaTransport::ReportHoles(Connection& connection, bool all, Tick now)
{
    const auto report = [&](uint64_t begin, uint64_t end) {
        for (uint64_t at = std::max(begin, connection.expected); at < end; ++at)
        {
            const uint64_t first = at;
            while (at < end && !connection.held[at - connection.expected])
            {
                ++at;
            }
            if (at > first)
            {
                Answer(connection, FrameType::NAK, first << 32 | (at - first));
            }
        }
    };
    Fifo<PacketRange>& holes = connection.holes;
    const auto patience =
        static_cast<Tick>(!holes.IsEmpty() && m_nic->Reorders()
                              ? REORDER_RTTS * GetPath(connection).baseRtt * m_ticksPerSecond
                              : 0);
    for (; !holes.IsEmpty() && (all || holes.Front().end <= connection.expected ||
                                holes.Front().time + patience <= now);
         holes.Pop())
    {
        if (!all)
        {
            report(holes.Front().begin, holes.Front().end);
        }
    }
    if (all)
    {
        report(connection.expected, connection.expected + connection.held.GetSize());
    }
}

void
RdmaTransport::Answer(Connection& connection,
                      FrameType type,
                      uint64_t note,
                      uint8_t flags,
                      uint32_t attachment)
{
    Frame answer = MakeFrame(connection, type);
    answer.note = note;
    answer.sequence = connection.expected - 1;
    answer.payload = ACK_PAYLOAD;
    answer.flags = flags;
    answer.attachment = attachment;
    answer.train = m_trainPackets > 0;
    if (type == FrameType::ACK)
    {
        answer.repeats = std::min<uint32_t>(connection.owedAcks, UINT16_MAX);
        connection.owedAcks -= answer.repeats;
    }
    m_nic->SendAck(connection.port, answer);
}

void
RdmaTransport::Complete(const Connection& connection, const void* content)
{
    const bool local = m_fabric->IsLocal(connection.peer);
    const auto copy =
        local ? decltype(m_copies)::node_type() : m_copies.extract({connection.peer, content});
    const Outgoing& outgoing = local ? *static_cast<const Outgoing*>(content) : copy.mapped();
    if (outgoing.stripes > 1)
    {
        const auto entry =
            m_stripesSeen.try_emplace({outgoing.message.source, outgoing.number}).first;
        if (++entry->second < outgoing.stripes)
        {
            return;
        }
        m_stripesSeen.erase(entry);
    }
    Deliver(outgoing.message);
}

} // namespace ns3::themis
