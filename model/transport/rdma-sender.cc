// SPDX-License-Identifier: GPL-2.0-only

// RdmaTransport's sending half: cutting runs, pacing, ACKs and timers.

#include "rdma-transport.h"

#include "ns3/simulator.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// The timeout doubles no more often than this.
constexpr uint32_t MAX_BACKOFF = 10;
/// A small window asks for so many ACKs, to keep moving.
constexpr double ACKS_PER_WINDOW = 4;

void
CallBack(const MessageTransport::SentCallback& sent)
{
    sent();
}

} // namespace

bool
RdmaTransport::Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now)
{
    auto& [turns, inHand] = m_sendQueues[port * DATA_CLASSES + dataClass];
    run = {};
    inHand.connection = nullptr;
    while (run.bytes == 0 && !turns.empty())
    {
        const Turn turn = turns.top();
        __builtin_prefetch(turn.outgoing);
        __builtin_prefetch(&turn.connection->unacked);
        Connection& connection = *turn.connection;
        const bool goes = !connection.gaveUp && (!connection.controller || IsAllowed(turn, now));
        if (!goes || !(turn.outgoing ? CutNew(connection, *turn.outgoing, run, now)
                                     : CutAgain(connection, run, now)))
        {
            turns.pop();
        }
        if (run.bytes > m_quantumPackets * m_payload)
        {
            inHand = turn;
        }
    }
    return !turns.empty();
}

void
RdmaTransport::NoteDeparture(const Run& run, Tick time)
{
    auto* outgoing = const_cast<Outgoing*>(static_cast<const Outgoing*>(run.first.content));
    Simulator::Schedule(TimeStep(time) - Simulator::Now(),
                        &CallBack,
                        std::exchange(outgoing->sent, nullptr));
    m_nic->ReleaseExact();
}

bool
RdmaTransport::IsAllowed(const Turn& turn, Tick now)
{
    Connection& connection = *turn.connection;
    const auto inFlight =
        static_cast<double>((connection.sent - connection.acked) * connection.path.packetBytes);
    // If the window has shrunk below packets that asked for no ACK, one more must go and ask.
    const bool windowFull = turn.outgoing && connection.requestedUpTo > connection.acked &&
                            inFlight >= connection.controller->GetWindow();
    if (!windowFull && connection.nextSend <= now)
    {
        return true;
    }
    connection.parked.push_back(turn);
    if (!windowFull && !std::exchange(connection.wakePending, true))
    {
        m_pacing.emplace(connection.nextSend, turn.order, &connection);
        m_nic->RequestWake(now, connection.nextSend);
    }
    return false;
}

void
RdmaTransport::Unpark(Connection& connection)
{
    for (const Turn& turn : connection.parked)
    {
        Offer(turn);
    }
    connection.parked.clear();
}

bool
RdmaTransport::IsFree(const Connection& connection) const
{
    const CongestionControl* controller = PeekPointer(connection.controller);
    return !controller ||
           (m_needs.allowsBursts && controller->GetRate() == connection.path.lineRate &&
            std::isinf(controller->GetWindow()));
}

uint32_t
RdmaTransport::CountRecallable(uint32_t port, uint8_t dataClass, Tick now) const
{
    if (!m_sendQueues[port * DATA_CLASSES + dataClass].inHand.connection)
    {
        return 0;
    }
    const uint32_t quanta =
        (m_nic->CountBegunPackets(port, dataClass, now) + m_quantumPackets - 1) / m_quantumPackets;
    const uint64_t bytes = m_nic->GetPort(port).ownRuns[dataClass].bytes;
    return bytes - std::min(bytes, uint64_t{quanta} * m_quantumPackets * m_payload);
}

void
RdmaTransport::Recall(uint32_t port, uint8_t dataClass)
{
    const uint32_t bytes = CountRecallable(port, dataClass, m_nic->GetNow());
    SendQueue& queue = m_sendQueues[port * DATA_CLASSES + dataClass];
    const Turn turn = std::exchange(queue.inHand, {});
    if (bytes == 0)
    {
        return;
    }
    Connection& connection = *turn.connection;
    Connection::SentRun& run = connection.unacked[connection.unacked.GetSize() - 1];
    run.bytes -= bytes;
    run.packets = run.bytes / m_payload;
    run.endFlags = Frame::ENDS_QUANTUM;
    run.callsBack = false;
    connection.sent = run.begin + run.packets;
    m_counters.Add(connection, *turn.outgoing, -int64_t{bytes});
    m_nic->ShortenRun(port, dataClass, run.packets);
    if (std::exchange(turn.outgoing->unsentBytes, turn.outgoing->unsentBytes + bytes) == 0)
    {
        ++connection.unsentMessages;
        Offer(turn);
    }
}

bool
RdmaTransport::CutNew(Connection& connection, Outgoing& outgoing, Run& run, Tick now)
{
    const bool free = IsFree(connection);
    const bool train = free && m_trainPackets > 0 && !m_nic->GetPort(connection.port).traces;
    // Where packets can be lost, each quantum asks for its ACK.
    const uint64_t allowed = train && !m_fabric->IsLossy() ? m_trainPackets
                             : free                        ? m_quantumPackets
                                                           : 1;
    run.bytes = std::min(outgoing.unsentBytes, allowed * m_payload);
    const uint32_t packets = (run.bytes + m_payload - 1) / m_payload;
    outgoing.unsentBytes -= run.bytes;
    const bool ends = outgoing.unsentBytes == 0;
    const uint8_t endFlags = Frame::ENDS_QUANTUM | (ends ? Frame::ENDS_MESSAGE | Frame::PROMPT : 0);

    run.first = MakeFrame(connection, FrameType::DATA);
    run.first.content = &outgoing;
    run.first.sequence = connection.sent;
    run.first.payload = m_payload;
    run.first.flags = endFlags;
    run.first.train = train;
    const bool callsBack = ends && outgoing.sent && outgoing.message.awaitsAck;
    run.reports = ends && outgoing.sent && !callsBack;
    if (ends && (--connection.unsentMessages == 0 || callsBack))
    {
        run.first.flags |= Frame::WANTS_ACK;
    }
    m_counters.Add(connection, outgoing, run.bytes);

    if (connection.acked == connection.sent)
    {
        connection.timerStart = now;
    }
    connection.unacked.Push() = {&outgoing,
                                 connection.sent,
                                 packets > m_quantumPackets ? -1 : now,
                                 packets,
                                 run.bytes,
                                 endFlags,
                                 callsBack};
    connection.sent += packets;
    if (connection.controller)
    {
        Control(connection, run, packets, now);
    }
    if (m_fabric->IsLossy())
    {
        // The port may now serve others for long, and a tail without an ACK would look lost.
        run.first.flags |= packets > 1 || ends || !connection.controller ? Frame::WANTS_ACK : 0;
        ArmTimer(GetDeadline(connection));
    }
    return !ends;
}

bool
RdmaTransport::CutAgain(Connection& connection, Run& run, Tick now)
{
    Fifo<PacketRange>& ranges = connection.resend;
    while (!ranges.IsEmpty() &&
           ranges.Front().end <= std::max(connection.acked, ranges.Front().begin))
    {
        ranges.Pop();
    }
    if (ranges.IsEmpty())
    {
        connection.polling = false;
        return connection.resendQueued = false;
    }
    PacketRange& range = ranges.Front();
    const uint64_t begin = std::max(range.begin, connection.acked);
    uint32_t low = 0;
    for (uint32_t high = connection.unacked.GetSize(); high - low > 1;)
    {
        const uint32_t middle = (low + high) / 2;
        (connection.unacked[middle].begin <= begin ? low : high) = middle;
    }
    Connection::SentRun& original = connection.unacked[low];
    const uint64_t originalEnd = original.begin + original.packets;
    range.begin =
        std::min({range.end, originalEnd, begin + (IsFree(connection) ? m_quantumPackets : 1)});
    const uint32_t packets = range.begin - begin;
    original.time = -1;

    run.bytes = std::min<uint64_t>(uint64_t{packets} * m_payload,
                                   original.bytes - (begin - original.begin) * m_payload);
    run.first = MakeFrame(connection, FrameType::DATA);
    run.first.content = original.outgoing;
    run.first.sequence = begin;
    run.first.payload = m_payload;
    run.first.flags =
        (range.begin == originalEnd ? original.endFlags : Frame::ENDS_QUANTUM) |
        (packets > 1 || range.begin == range.end || !connection.controller ? Frame::WANTS_ACK : 0);
    if (range.begin == range.end && ranges.GetSize() == 1 &&
        std::exchange(connection.polling, false))
    {
        run.first.flags |= Frame::POLL;
    }
    m_counters.retransmissions += packets;
    if (begin == connection.acked || (run.first.flags & Frame::POLL))
    {
        connection.timerStart = now;
    }
    if (connection.controller)
    {
        Control(connection, run, packets, now);
    }
    return true;
}

void
RdmaTransport::Control(Connection& connection, Run& run, uint32_t packets, Tick now)
{
    CongestionControl& controller = *connection.controller;
    const CongestionControl::Path& path = connection.path;
    const uint64_t wireBytes = GetWireBytes(run.bytes, m_payload);
    controller.OnSend(static_cast<double>(now) / m_ticksPerSecond, wireBytes);
    run.first.ecn = static_cast<uint8_t>(m_needs.ecn);
    const double rate = controller.GetRate();
    const Tick gap =
        rate < path.lineRate
            ? std::llround(8 * static_cast<double>(wireBytes) / rate * m_ticksPerSecond)
            : 0;
    // Time that other traffic took from a paced packet is made up, by one packet at most.
    connection.nextSend = std::max(connection.nextSend, now - gap / packets) + gap;
    if (packets > 1)
    {
        connection.sinceRequest = 0;
        return;
    }

    // Coalescing must not starve a small window or a slow flow of feedback.
    const double window = controller.GetWindow() / path.packetBytes;
    const double due = window < m_ackInterval ? window / ACKS_PER_WINDOW : m_ackInterval;
    const bool late = static_cast<double>(connection.nextSend - connection.lastRequest) >
                          2 * path.ackedRtt * m_ticksPerSecond &&
                      rate < path.lineRate;
    const bool fills = static_cast<double>(connection.sent - connection.acked) >= window &&
                       connection.requestedUpTo <= connection.acked;
    if (++connection.sinceRequest >= due || late || fills || (run.first.flags & Frame::WANTS_ACK))
    {
        run.first.flags |= Frame::WANTS_ACK;
        run.first.attachment = m_needs.telemetry ? m_fabric->Attach() : 0;
        connection.sinceRequest = 0;
        connection.lastRequest = now;
        connection.requestedUpTo =
            std::max(connection.requestedUpTo, Widen(run.first.sequence, connection.sent) + 1);
    }
}

void
RdmaTransport::AcceptAck(Connection& connection, const Frame& ack, Tick now)
{
    const uint64_t next = Widen(ack.sequence + 1, connection.acked);
    const uint32_t newly = next > connection.acked ? next - connection.acked : 0;
    Tick rtt = 0;
    if (newly > 0)
    {
        connection.acked = next;
        connection.retries = 0;
        connection.timerStart = now;
        rtt = Retire(connection, now);
        connection.lastRtt = rtt > 0 ? rtt : connection.lastRtt;
        if (m_fabric->IsLossy() && connection.acked < connection.sent)
        {
            ArmTimer(GetDeadline(connection));
        }
    }
    const bool nak = ack.type == FrameType::NAK && (m_selective || next == connection.acked);
    if (nak && m_selective)
    {
        const uint64_t begin = Widen(ack.note >> 32, connection.acked);
        Resend(connection, begin, begin + (ack.note & 0xffffffff));
    }
    else if (nak)
    {
        Resend(connection, connection.acked, connection.sent);
    }
    if (CongestionControl* controller = PeekPointer(connection.controller))
    {
        static const std::vector<HopReport> none;
        const double seconds = static_cast<double>(now) / m_ticksPerSecond;
        controller->OnAck({seconds,
                           static_cast<double>(rtt) / m_ticksPerSecond,
                           connection.acked,
                           connection.sent,
                           newly,
                           ack.type == FrameType::ACK ? static_cast<uint32_t>(ack.note) : 0,
                           (ack.flags & Frame::CONGESTION) != 0,
                           ack.attachment != 0 ? m_fabric->Get(ack.attachment).hops : none});
        if (nak)
        {
            controller->OnLoss(seconds, false);
        }
        if (m_sendQueues[connection.port * DATA_CLASSES + connection.dataClass].inHand.connection ==
                &connection &&
            !IsFree(connection))
        {
            Recall(connection.port, connection.dataClass);
        }
        if (!connection.wakePending)
        {
            Unpark(connection);
        }
    }
    m_fabric->Release(ack.attachment);
}

Tick
RdmaTransport::Retire(Connection& connection, Tick now)
{
    Tick rtt = 0;
    while (!connection.unacked.IsEmpty())
    {
        const Connection::SentRun run = connection.unacked.Front();
        if (run.begin + run.packets > connection.acked)
        {
            break;
        }
        connection.unacked.Pop();
        rtt = run.time >= 0 ? now - run.time : 0;
        if (run.endFlags & Frame::ENDS_MESSAGE)
        {
            // Unless it calls back, the message is left as it is, out of the cache, until it is
            // reused.
            const SentCallback sent =
                run.callsBack ? std::exchange(run.outgoing->sent, nullptr) : nullptr;
            m_unused.push_back(run.outgoing);
            if (sent)
            {
                m_nic->ReleaseExact();
                sent();
            }
        }
    }
    return rtt;
}

void
RdmaTransport::Resend(Connection& connection, uint64_t begin, uint64_t end)
{
    while (!m_selective && !connection.resend.IsEmpty())
    {
        connection.resend.Pop();
    }
    connection.resend.Push() = {begin, std::min(end, connection.sent), 0};
    if (!std::exchange(connection.resendQueued, true))
    {
        Offer({0, 0, &connection, nullptr});
    }
}

Tick
RdmaTransport::GetDeadline(Connection& connection)
{
    const CongestionControl::Path& path = GetPath(connection);
    const double rate = connection.controller ? connection.controller->GetRate() : path.lineRate;
    const double quantum = 8.0 * path.packetBytes * (m_quantumPackets / path.lineRate + 1 / rate);
    const double rtt = std::max((path.ackedRtt + quantum) * m_ticksPerSecond,
                                static_cast<double>(connection.lastRtt));
    const double timeout = std::max(static_cast<double>(m_minTimeout.GetTimeStep()), 4 * rtt) *
                           (1U << std::min(connection.retries, MAX_BACKOFF));
    return connection.timerStart + static_cast<Tick>(std::min(timeout, 3600 * m_ticksPerSecond));
}

void
RdmaTransport::ArmTimer(Tick deadline)
{
    // One wake serves all connections, and is not taken back when a deadline moves on.
    if (deadline < m_timerAt)
    {
        m_timerAt = std::max(deadline, m_nic->GetNow());
        m_nic->RequestWake(m_nic->GetNow(), m_timerAt);
    }
}

void
RdmaTransport::CheckTimers(Tick now)
{
    m_timerAt = NEVER;
    Tick earliest = NEVER;
    for (Connection& connection : m_connectionPool)
    {
        if (connection.acked == connection.sent || connection.gaveUp || !m_fabric->IsLossy())
        {
            continue;
        }
        if (GetDeadline(connection) <= now)
        {
            if (connection.retries++ == m_retryLimit)
            {
                connection.gaveUp = true;
                const std::string trouble = DescribeTrouble(connection.peer);
                Fail(Concat("NPU ",
                            GetNpu(),
                            " waits for NPU ",
                            connection.peer,
                            " to acknowledge a packet, and gives up after ",
                            m_retryLimit,
                            " retries",
                            trouble.empty() ? "" : ": ",
                            trouble));
                continue;
            }
            connection.timerStart = now;
            // The packets may only be queued. So the last alone goes again, and asks what is
            // missing.
            if (!connection.resendQueued)
            {
                connection.polling = true;
                Resend(connection, connection.sent - 1, connection.sent);
            }
            if (connection.controller && connection.retries > 1)
            {
                connection.controller->OnLoss(static_cast<double>(now) / m_ticksPerSecond, true);
            }
        }
        earliest = std::min(earliest, GetDeadline(connection));
    }
    ArmTimer(earliest);
}

} // namespace ns3::themis
