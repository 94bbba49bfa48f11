// SPDX-License-Identifier: GPL-2.0-only

#include "rdma-sender.h"

#include "model/core/call-back.h"
#include "model/transport/journeys/journey-log.h"
#include "model/transport/packed-content.h"
#include "rdma-transport.h"

#include "ns3/assert.h"
#include "ns3/simulator.h"

#include <cmath>
#include <utility>

namespace ns3::themis
{

namespace
{

/// A small window asks for so many ACKs, to keep moving.
constexpr double ACKS_PER_WINDOW = 4;

/// Stripes leave one after another, and a long one queues on an uplink that is slower than the NIC.
/// So a message goes round its paths in stripes of so many packets, but no more often than this.
constexpr uint64_t USUAL_STRIPE = 4;
constexpr uint64_t MOST_ROUNDS = 16;

/// \return into how many stripes to cut so many packets
uint32_t
CountStripes(uint64_t packets, uint32_t paths)
{
    const uint64_t rounds = std::clamp<uint64_t>(packets / paths / USUAL_STRIPE, 1, MOST_ROUNDS);
    return paths == 1 ? 1 : std::clamp<uint64_t>(packets, 1, paths * rounds);
}

} // namespace

void
RdmaSender::Post(Message message, MessageTransport::SentCallback sent)
{
    if (sent)
    {
        m_config.nic->HoldExact(); // The CallbackWatch takes this over.
    }
    Outgoing* outgoing = m_messages.Allocate();

    outgoing->unsentBytes = message.bytes;
    outgoing->message = std::move(message);
    outgoing->sent = std::move(sent);

    m_posted.Post(outgoing, *m_config.nic);
}

void
RdmaSender::AdmitPosted(Tick now)
{
    m_posted.TakeDue(now, [this](Outgoing* outgoing) { Admit(outgoing); });
}

void
RdmaSender::Admit(Outgoing* outgoing)
{
    const Message& message = outgoing->message;
    const size_t ports =
        m_config.nic->HasEqualPorts()
            ? m_config.fabric->GetRoutes().ListPorts(message.source, message.destination).size()
            : 1;
    const uint32_t lanes = std::min<size_t>(ports, FIRST_FLOW_QUEUE_PAIR);
    const EqualPaths paths = message.spread && m_config.spreads && !message.flow &&
                                     message.destination < m_transport.GetNNpus()
                                 ? m_queuePairs.GetPaths(message.destination)
                                 : EqualPaths();
    const uint64_t packets =
        lanes * paths.count > 1 ? (message.bytes - 1) / m_config.payload + 1 : 1;
    outgoing->stripes =
        std::min(uint64_t{lanes} * CountStripes(packets / lanes, paths.count), packets);
    const uint8_t queuePair = message.spread ? 0 : message.queuePair;
    outgoing->number = m_turns;
    if (outgoing->stripes > 1 && outgoing->sent)
    {
        const auto left = std::make_shared<uint32_t>(outgoing->stripes);
        outgoing->sent = [left, sent = outgoing->sent] { --*left == 0 ? sent() : void(); };
    }
    const uint64_t rank = Turn::GetRank(message);
    const uint64_t quantum = m_config.GetQuantumBytes();
    const uint64_t early = m_transport.GetEarlyBytes(message);
    for (uint32_t left = outgoing->stripes; left > 0; --left)
    {
        Outgoing* stripe = outgoing;
        if (left > 1)
        {
            stripe = &(*m_messages.Allocate() = *outgoing);
            stripe->unsentBytes =
                ((outgoing->unsentBytes - 1) / m_config.payload + 1) / left * m_config.payload;
            outgoing->unsentBytes -= stripe->unsentBytes;
            if (stripe->sent)
            {
                m_config.nic->HoldExact();
            }
        }
        const uint64_t part =
            early == 0 ? 0 : (early / outgoing->stripes + quantum - 1) / quantum * quantum;
        stripe->fillsAt = part > 0 && part < stripe->unsentBytes ? stripe->unsentBytes - part : 0;

        const uint8_t lane =
            lanes > 1 ? m_turns % lanes + queuePair % (FIRST_FLOW_QUEUE_PAIR / lanes) * lanes
                      : queuePair;
        // Odd packets fall on the paths in turn, from message to message.
        const uint32_t path = (paths.first + message.queuePair * (packets / lanes) +
                               (outgoing->stripes - left) / lanes) %
                              paths.count;
        Connection& connection =
            m_queuePairs.Open(message,
                              lane,
                              paths.count > 1 ? std::optional(path) : std::nullopt,
                              m_transport.GetNNpus());
        ++connection.unsentMessages;
        if (message.journey)
        {
            JourneyLog::Admit(message,
                              m_config.nic->GetPort(connection.port),
                              m_config.nic->GetNow());
        }
        if (!m_config.fabric->IsLocal(message.destination))
        {
            m_messages.PostCopy(*stripe);
        }
        m_scheduler.Enter({rank, ++m_turns, &connection, stripe});
        if (stripe->sent)
        {
            m_watch.Add(*stripe, connection);
        }
    }
}

bool
RdmaSender::CutNew(const Turn& turn, const SendQueue& queue, Run& run, Tick now)
{
    Connection& connection = *turn.connection;
    Outgoing& outgoing = *turn.outgoing;
    NS_ASSERT(outgoing.unsentBytes > 0 && connection.unsentMessages > 0);
    const bool contested = queue.IsContested(turn);
    const bool free = m_config.IsFree(connection);
    const bool train = free && m_config.trainPackets > 0;
    // A whole quantum would be unfair to a paced queue pair, which has one packet at a turn.
    const bool single = !free || (connection.controller && (contested || queue.parked > 0));
    const uint64_t quantum = m_config.GetQuantumBytes();
    const uint64_t until = outgoing.unsentBytes > outgoing.fillsAt ? outgoing.fillsAt : 0;
    uint64_t allowed = single                ? m_config.payload
                       : train && !contested ? uint64_t{m_config.trainPackets} * m_config.payload
                                             : quantum;
    if (turn.Shares() && allowed > quantum && outgoing.unsentBytes > quantum)
    {
        // The last quantum lets the next message of the line go, which a recall could not undo.
        allowed = std::min(allowed, (outgoing.unsentBytes - 1) / quantum * quantum);
    }
    run.bytes = std::min(outgoing.unsentBytes - until, allowed);
    const uint32_t packets = (run.bytes + m_config.payload - 1) / m_config.payload;
    outgoing.unsentBytes -= run.bytes;
    const bool ends = outgoing.unsentBytes == 0;
    const uint8_t endFlags =
        Frame::ENDS_QUANTUM | (ends                            ? Frame::ENDS_MESSAGE | Frame::PROMPT
                               : outgoing.unsentBytes == until ? Frame::FILLS | Frame::PROMPT
                                                               : 0);

    run.first = m_config.MakeFrame(connection, FrameType::DATA);
    run.first.content = &outgoing;
    run.first.sequence = connection.sent;
    run.first.payload = m_config.payload;
    run.first.flags = endFlags;
    run.first.train = train;
    run.first.background = !IsProgress(outgoing.message);
    const bool callsBack = ends && outgoing.sent && outgoing.message.awaitsAck;
    run.reports = ends && outgoing.sent && !callsBack;
    if (ends && (--connection.unsentMessages == 0 || callsBack))
    {
        run.first.flags |= Frame::WANTS_ACK;
    }
    CountPayload(m_counters, connection.dimensions, outgoing.message, run.bytes);

    m_recovery.NoteSending(connection, run.bytes, now);
    connection.unacked.Push() = {&outgoing,
                                 connection.sent,
                                 packets > m_config.quantumPackets ? -1 : now,
                                 packets,
                                 run.bytes,
                                 endFlags,
                                 callsBack};
    connection.sent += packets;
    if (connection.controller)
    {
        Control(connection, run, packets, now);
    }
    return !ends;
}

bool
RdmaSender::CutAgain(Connection& connection, Run& run, Tick now)
{
    Fifo<PacketRange>& ranges = connection.resend;
    // A recall may have taken back the end of a range.
    const auto getEnd = [&] { return std::min(ranges.Front().end, connection.sent); };
    while (!ranges.IsEmpty() && getEnd() <= std::max(connection.acked, ranges.Front().begin))
    {
        ranges.Pop();
    }
    if (ranges.IsEmpty())
    {
        m_recovery.CutProbe(connection, run);
        return connection.resendQueued = false;
    }
    const uint64_t begin = std::max(ranges.Front().begin, connection.acked);
    uint32_t low = 0;
    for (uint32_t high = connection.unacked.GetSize(); high - low > 1;)
    {
        const uint32_t middle = (low + high) / 2;
        (connection.unacked[middle].begin <= begin ? low : high) = middle;
    }
    Connection::SentRun& original = connection.unacked[low];
    const uint64_t originalEnd = original.begin + original.packets;
    NS_ASSERT_MSG(original.begin <= begin && begin < originalEnd, "a lost packet was let go");
    // A train goes again as the quanta that it stands for.
    const uint64_t quantumEnd =
        begin + m_config.quantumPackets - (begin - original.begin) % m_config.quantumPackets;
    const uint64_t end = ranges.Front().begin =
        std::min({getEnd(), originalEnd, m_config.IsFree(connection) ? quantumEnd : begin + 1});
    const uint32_t packets = end - begin;
    original.time = -1;

    run.bytes = std::min<uint64_t>(uint64_t{packets} * m_config.payload,
                                   original.bytes - (begin - original.begin) * m_config.payload);
    run.resumes = begin != original.begin;
    run.first = m_config.MakeFrame(connection, FrameType::DATA);
    run.first.content = original.outgoing;
    run.first.sequence = begin;
    run.first.payload = m_config.payload;
    run.first.background = !IsProgress(original.outgoing->message);
    run.first.flags =
        (end == originalEnd ? original.endFlags : 0) |
        (packets > 1 || end == getEnd() || !connection.controller ? Frame::WANTS_ACK : 0);
    m_counters.retransmissions += packets;
    m_config.nic->NoteResending(connection.port, GetWireBytes(run.bytes, m_config.payload));
    if (begin == connection.acked)
    {
        connection.wait.timerStart = now;
    }
    if (connection.controller)
    {
        Control(connection, run, packets, now);
    }
    return true;
}

bool
RdmaSender::TakeBack(const Turn& turn, uint32_t bytes)
{
    Connection& connection = *turn.connection;
    Connection::SentRun& run = connection.unacked[connection.unacked.GetSize() - 1];
    NS_ASSERT(run.outgoing == turn.outgoing && bytes <= run.bytes);
    run.bytes -= bytes;
    run.packets = run.bytes / m_config.payload;
    run.endFlags = Frame::ENDS_QUANTUM;
    run.callsBack = false;
    connection.sendingUntil -=
        static_cast<Tick>(static_cast<double>(GetWireBytes(bytes, m_config.payload)) *
                          m_config.nic->GetPort(connection.port).ticksPerByte);
    connection.sent = run.begin + run.packets;
    CountPayload(m_counters, connection.dimensions, turn.outgoing->message, -int64_t{bytes});
    m_config.nic->ShortenRun(connection.port, connection.dataClass, run.packets);
    if (connection.acked == connection.sent) // The port has stood still since the last quantum.
    {
        Retire(connection, m_config.nic->GetNow());
    }
    const bool ended = turn.outgoing->unsentBytes == 0;
    turn.outgoing->unsentBytes += bytes;
    connection.unsentMessages += ended;
    return ended;
}

void
RdmaSender::Control(Connection& connection, Run& run, uint32_t packets, Tick now) const
{
    CongestionControl& controller = *connection.controller;
    const CongestionControl::Path& path = connection.path;
    const uint64_t wireBytes = GetWireBytes(run.bytes, m_config.payload);
    controller.OnSend(m_config.ToSeconds(now), wireBytes);
    run.first.ecn = static_cast<uint8_t>(m_config.needs.ecn);
    const double rate = controller.GetRate();
    const Tick gap =
        rate < path.lineRate
            ? std::llround(8 * static_cast<double>(wireBytes) / rate * m_config.ticksPerSecond)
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
    const double due = std::min<double>(window < m_config.ackInterval ? window / ACKS_PER_WINDOW
                                                                      : m_config.ackInterval,
                                        controller.GetAckSpacing());
    const bool late = static_cast<double>(connection.nextSend - connection.lastRequest) >
                          2 * path.ackedRtt * m_config.ticksPerSecond &&
                      rate < path.lineRate;
    const bool fills = static_cast<double>(connection.CountInFlight()) >= window &&
                       connection.requestedUpTo <= connection.acked;
    if (++connection.sinceRequest >= due || late || fills || (run.first.flags & Frame::WANTS_ACK))
    {
        run.first.flags |= Frame::WANTS_ACK;
        run.first.attachment = m_config.needs.telemetry ? m_config.fabric->Attach() : 0;
        connection.sinceRequest = 0;
        connection.lastRequest = now;
        connection.requestedUpTo =
            std::max(connection.requestedUpTo, Widen(run.first.sequence, connection.sent) + 1);
    }
}

void
RdmaSender::NoteDeparture(const Run& run, Tick time) const
{
    auto* outgoing = const_cast<Outgoing*>(static_cast<const Outgoing*>(run.first.content));
    Simulator::Schedule(TimeStep(time) - Simulator::Now(),
                        &CallBack,
                        std::exchange(outgoing->sent, nullptr));
    m_watch.Remove(*outgoing);
}

void
RdmaSender::AcceptAck(Connection& connection, const Frame& ack, Tick now)
{
    if (ack.flags & Frame::ECHO)
    {
        connection.wait.answered = true; // As progress, it would start the timeouts anew.
        return;
    }
    const uint64_t next = Widen(ack.sequence + 1, connection.acked);
    const uint32_t newly = next > connection.acked ? next - connection.acked : 0;
    Tick rtt = 0;
    if (newly > 0)
    {
        connection.acked = next;
        connection.wait = {now, now};
        rtt = Retire(connection, now);
    }
    const bool nak = m_recovery.NoteHoles(connection, ack, now);
    // A probe's answer is as late as the probe, and tells nothing of the round trip.
    rtt = ack.flags & Frame::POLL ? 0 : rtt;
    if (CongestionControl* controller = PeekPointer(connection.controller))
    {
        static const std::vector<HopReport> none;
        const double seconds = m_config.ToSeconds(now);
        controller->OnAck({seconds,
                           m_config.ToSeconds(rtt),
                           connection.acked - connection.firstPacket,
                           connection.sent - connection.firstPacket,
                           newly,
                           ack.type == FrameType::ACK ? static_cast<uint32_t>(ack.note) : 0,
                           (ack.flags & Frame::CONGESTION) != 0,
                           ack.attachment != 0 ? m_config.fabric->Get(ack.attachment).hops : none});
        if (nak)
        {
            controller->OnLoss(seconds, false);
        }
        m_scheduler.NoteFeedback(connection);
    }
    m_config.fabric->Release(ack.attachment);
}

Tick
RdmaSender::Retire(Connection& connection, Tick now)
{
    m_recovery.NoteProgress(connection, now);
    Tick rtt = 0;
    bool repaired = false; // What lay behind a hole has waited for its repair, not in a queue.
    while (!connection.unacked.IsEmpty())
    {
        const Connection::SentRun run = connection.unacked.Front();
        if (run.begin + run.packets > connection.acked)
        {
            break;
        }
        connection.unacked.Pop();
        repaired = repaired || run.time < 0;
        rtt = repaired ? 0 : now - run.time;
        if (run.endFlags & Frame::ENDS_MESSAGE)
        {
            const MessageTransport::SentCallback sent =
                run.callsBack ? std::exchange(run.outgoing->sent, nullptr) : nullptr;
            if (sent)
            {
                m_watch.Remove(*run.outgoing);
            }
            m_messages.Free(run.outgoing);
            m_queuePairs.Release(connection);
            if (sent)
            {
                sent();
            }
        }
    }
    return rtt;
}

} // namespace ns3::themis
