// SPDX-License-Identifier: GPL-2.0-only

#include "rdma-receiver.h"

#include "rdma-transport.h"

#include "ns3/log.h"

#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisRdmaReceiver");

namespace
{

/// Its address stands for a held packet that ends no message. No Outgoing has an odd address, on
/// any rank.
alignas(2) constexpr std::array<char, 2> ODD{};
constexpr const char& PRESENT = ODD[1];
/// The ACKs for trains wait for the end of the message, unless they are more than this.
constexpr uint32_t MAX_OWED_ACKS = 127;
/// A probe that has lost a copy never gets whole, and is forgotten after so many others.
constexpr size_t MAX_PROBES_IN_PART = 64;

} // namespace

void
RdmaReceiver::AcceptTrain(Connection& connection, const Frame& first, uint32_t count, Tick now)
{
    if (!IsNext(connection, first))
    {
        // Routes have changed, and some packets came another way meanwhile.
        for (Frame packet = first; count > 0; --count, ++packet.sequence)
        {
            AcceptData(connection, packet, now);
        }
        return;
    }
    arrivedBytes += uint64_t{count} * first.payload;
    progressBytes += first.background ? 0 : uint64_t{count} * first.payload;
    connection.peerEntropy = first.entropy;
    connection.expected += count;
    connection.nakSent = false;
    connection.owedAcks += (connection.sinceAck + count) / m_config.ackInterval;
    connection.sinceAck = (connection.sinceAck + count) % m_config.ackInterval;
    while (connection.owedAcks > MAX_OWED_ACKS)
    {
        --connection.owedAcks;
        Answer(connection, FrameType::ACK, std::exchange(connection.marked, 0));
    }
}

void
RdmaReceiver::AcceptData(Connection& connection, const Frame& packet, Tick now)
{
    arrivedBytes += packet.payload;
    progressBytes += packet.background ? 0 : packet.payload;
    connection.peerEntropy = packet.entropy;
    const uint64_t sequence = Widen(packet.sequence, connection.expected);
    const bool inOrder = sequence == connection.expected && connection.held.IsEmpty();
    bool wantsAck = packet.flags & Frame::WANTS_ACK;
    uint8_t flags = 0;
    if (packet.flags & Frame::CONGESTION)
    {
        ++connection.marked;
        if (m_config.needs.notificationGap >= 0 && now >= connection.nextNotification)
        {
            connection.nextNotification =
                now + static_cast<Tick>(m_config.needs.notificationGap * m_config.ticksPerSecond);
            flags = Frame::CONGESTION;
        }
    }
    if (inOrder)
    {
        ++connection.expected;
        connection.nakSent = false;
        wantsAck = ++connection.sinceAck >= m_config.ackInterval || wantsAck;
    }
    else
    {
        wantsAck = AcceptOutOfOrder(connection, packet, sequence) || wantsAck;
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
    else if (inOrder && (packet.flags & Frame::FILLS))
    {
        NoteArriving(connection, packet.content);
    }
}

bool
RdmaReceiver::AcceptOutOfOrder(Connection& connection, const Frame& packet, uint64_t sequence)
{
    NS_LOG_LOGIC(m_config.Describe(connection)
                 << " gets packet " << sequence << " and expects " << connection.expected);
    const bool early = static_cast<int64_t>(sequence - connection.expected) >= 0;
    if (!m_config.selective)
    {
        if (early && !std::exchange(connection.nakSent, true))
        {
            Answer(connection, FrameType::NAK, 0);
        }
        // Should the NAK be lost, these ACKs tell the sender that it gets nowhere.
        return early && ++connection.sinceAck >= m_config.ackInterval;
    }

    Fifo<const void*>& held = connection.held;
    bool wantsAck = false;
    if (early)
    {
        const uint64_t end = connection.expected + held.GetSize();
        while (connection.expected + held.GetSize() <= sequence)
        {
            held.Push() = nullptr;
        }
        if (const void*& entry = held[sequence - connection.expected]; !entry)
        {
            entry = packet.flags & Frame::ENDS_MESSAGE ? packet.content : &PRESENT;
            if (entry != &PRESENT)
            {
                m_config.nic
                    ->HoldExact(); // Any packet may now be the one that completes a message.
            }
            else if (packet.flags & Frame::FILLS)
            {
                NoteArriving(connection, packet.content);
            }
            ++connection.heldCount;
            wantsAck = ++connection.sinceAck >= m_config.ackInterval;
        }
        if (!m_config.reorders)
        {
            ReportHoles(connection, end, sequence);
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
        NS_ASSERT(connection.heldCount > 0);
        --connection.heldCount;
        if (entry != &PRESENT)
        {
            m_config.nic->ReleaseExact();
            Complete(connection, entry);
        }
    }
    // An ACK that was asked for early did not cover its packet; one that does is owed.
    wantsAck = wantsAck || (before < connection.ackOwedAt &&
                            (connection.expected >= connection.ackOwedAt ||
                             connection.expected - before >= m_config.ackInterval));
    return wantsAck;
}

void
RdmaReceiver::AcceptProbe(Connection& connection, const Frame& probe)
{
    connection.peerEntropy = probe.entropy;
    auto& parts = connection.probeParts;
    const uint32_t number = probe.note >> 32;
    auto part = std::find_if(parts.begin(), parts.end(), [&](const auto& entry) {
        return entry.first == number;
    });
    part = part != parts.end() ? part : parts.emplace(part, number, 0);
    const bool first = part->second == 0;
    const bool whole = (part->second += static_cast<uint32_t>(probe.note)) == PROBE_WEIGHT;
    if (whole || parts.size() > MAX_PROBES_IN_PART)
    {
        parts.erase(whole ? part : parts.begin());
    }
    if (!(probe.flags & Frame::WANTS_ACK ? first : whole))
    {
        return;
    }
    const uint64_t end = Widen(probe.sequence + 1, connection.expected);
    if ((probe.flags & Frame::POLL) && m_config.selective)
    {
        ReportHoles(connection, connection.expected, end);
    }
    else if ((probe.flags & Frame::POLL) && connection.expected < end)
    {
        connection.nakSent = true;
        Answer(connection, FrameType::NAK, 0);
    }
    Answer(connection,
           FrameType::ACK,
           probe.flags & Frame::POLL ? std::exchange(connection.marked, 0) : 0,
           probe.flags & (Frame::POLL | Frame::ECHO));
}

void
RdmaReceiver::ReportHoles(Connection& connection, uint64_t begin, uint64_t end)
{
    const uint64_t heldEnd = connection.expected + connection.held.GetSize();
    for (uint64_t at = begin; at < end; ++at)
    {
        const uint64_t first = at;
        while (at < std::min(end, heldEnd) && !connection.held[at - connection.expected])
        {
            ++at;
        }
        at = at >= heldEnd ? end : at;
        if (at > first)
        {
            Answer(connection, FrameType::NAK, first << 32 | (at - first));
        }
    }
}

void
RdmaReceiver::Answer(Connection& connection,
                     FrameType type,
                     uint64_t note,
                     uint8_t flags,
                     uint32_t attachment)
{
    Frame answer = m_config.MakeFrame(connection, type);
    answer.note = note;
    answer.sequence = connection.expected - 1;
    answer.entropy = connection.peerEntropy;
    answer.payload = ACK_PAYLOAD;
    answer.flags = flags;
    answer.attachment = attachment;
    answer.train = m_config.trainPackets > 0;
    if (type == FrameType::ACK)
    {
        answer.note |= uint64_t{m_config.selective ? connection.heldCount : connection.nakSent}
                       << 32;
        answer.repeats = std::min<uint32_t>(connection.owedAcks, UINT8_MAX);
        connection.owedAcks -= answer.repeats;
    }
    m_config.nic->SendAck(connection.port, answer);
}

Message
RdmaReceiver::Readdress(const Connection& connection, Message message) const
{
    message.source = connection.peer;
    message.destination = m_config.nic->GetGraphNode();
    return message;
}

void
RdmaReceiver::NoteArriving(const Connection& connection, const void* content)
{
    m_transport.NoteArriving(
        Readdress(connection, m_messages.Find(connection.peer, content).message));
}

void
RdmaReceiver::Complete(const Connection& connection, const void* content)
{
    const Outgoing& outgoing = m_messages.Find(connection.peer, content);
    const std::pair key(connection.peer, outgoing.number);
    if (outgoing.stripes == 1 || ++m_stripesSeen[key] == outgoing.stripes)
    {
        m_stripesSeen.erase(key);
        connection.destination == connection.peer
            ? m_transport.Deliver(outgoing.message)
            : m_transport.Deliver(Readdress(connection, outgoing.message));
    }
    m_messages.Forget(connection.peer, content);
}

} // namespace ns3::themis
