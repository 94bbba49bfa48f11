// SPDX-License-Identifier: GPL-2.0-only

#include "uet-sender.h"

#include "model/core/call-back.h"
#include "model/transport/journeys/journey-log.h"
#include "model/transport/packed-content.h"
#include "uet-transport.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

namespace
{

void
StopSpeculating(UetSource& source)
{
    source.credit = std::exchange(source.speculates, false) ? std::min<int64_t>(source.credit, 0)
                                                            : source.credit;
}

/// \pre lostBytes > 0
uint64_t
FindFirstLost(UetSource& source)
{
    for (;; source.lost.pop())
    {
        const UetSource::Packet* packet = source.Find(source.lost.top());
        if (packet && packet->state == UetSource::Packet::LOST)
        {
            return source.lost.top();
        }
    }
}

} // namespace

void
UetSender::Post(Message message, MessageTransport::SentCallback sent)
{
    if (sent && !message.awaitsAck)
    {
        m_context.nic->HoldExact();
    }

    Outgoing* outgoing = m_messages.Allocate();
    *outgoing = {message.bytes, 0, nullptr, 1, std::move(message), std::move(sent)};
    m_posted.Post(outgoing, *m_context.nic);
}

void
UetSender::AdmitPosted(Tick now)
{
    m_posted.TakeDue(now, [&](Outgoing* outgoing) {
        const Message& message = outgoing->message;
        outgoing->number = ++m_admitted;
        ++m_open;
        const uint64_t early = (m_transport.GetEarlyBytes(message) + m_context.payload - 1) /
                               m_context.payload * m_context.payload;
        outgoing->fillsAt = early > 0 && early < message.bytes ? message.bytes - early : 0;
        if (!m_context.fabric->IsLocal(message.destination))
        {
            m_messages.PostCopy(*outgoing);
        }
        UetSource& source = m_connections.Open(message);
        for (size_t lane = 0; message.journey && lane < source.ports->ports.size(); ++lane)
        {
            JourneyLog::Admit(message, m_context.nic->GetPort(source.ports->ports[lane]), now);
        }
        Enter(source, outgoing, now);
    });
}

void
UetSender::Enter(UetSource& source, Outgoing* outgoing, Tick now)
{
    const bool idle = source.backlog + source.lostBytes == 0;
    if (idle && source.packets.IsEmpty())
    {
        source.nscc.OnRestart();
    }
    source.waiting.push({Turn::GetRank(outgoing->message), outgoing});
    source.backlog += CountUnsent(*outgoing);
    if (idle && m_context.credit && source.credit <= 0 && !source.gaveUp)
    {
        m_detector.NoteSending(source, now);
        Probe(source, false, now); // The receiver takes it for satisfied.
    }
    m_scheduler.Claim(source);
}

int64_t
UetSender::CountUnsent(const Outgoing& outgoing) const
{
    const uint64_t packets = (outgoing.unsentBytes + m_context.payload - 1) / m_context.payload;
    return static_cast<int64_t>(outgoing.unsentBytes + packets * m_context.overhead);
}

void
UetSender::Reconsider(uint32_t peer, Tick now)
{
    m_mayHold = true;
    for (const auto& [source, outgoing] : std::exchange(m_held, {}))
    {
        source->peer != peer || m_transport.IsHeld(outgoing->message)
            ? void(m_held.emplace_back(source, outgoing))
            : Enter(*source, outgoing, now);
    }
}

bool
UetSender::SetAsideIfHeld(UetSource& source)
{
    if (!m_mayHold || source.lostBytes > 0 ||
        !m_transport.IsHeld(source.waiting.top().outgoing->message))
    {
        return false;
    }
    m_held.emplace_back(&source, source.waiting.top().outgoing);
    source.backlog -= CountUnsent(*source.waiting.top().outgoing);
    source.waiting.pop();
    return true;
}

bool
UetSender::MaySend(UetSource& source) const
{
    if (source.backlog + source.lostBytes == 0 || source.gaveUp ||
        (m_context.credit && source.credit <= 0))
    {
        return false;
    }
    const double room =
        source.nscc.GetWindow() - static_cast<double>(source.inFlight + m_context.overhead);
    // If the window has shrunk below a few packets that asked for no ACK, one more must go and ask.
    const bool stuck = !source.asked && source.inFlight < m_context.ackBytes;
    return !m_context.window || room >= m_context.payload || stuck ||
           (source.lostBytes > 0
                ? source.recovers || room >= source.Find(FindFirstLost(source))->payload
                : room >= static_cast<double>(source.waiting.top().outgoing->unsentBytes));
}

uint64_t
UetSender::CutNew(UetSource& source)
{
    Outgoing& outgoing = *source.waiting.top().outgoing;
    const uint64_t offset = outgoing.message.bytes - outgoing.unsentBytes;
    const auto payload =
        static_cast<uint16_t>(std::min<uint64_t>(outgoing.unsentBytes, m_context.payload));
    outgoing.unsentBytes -= payload;
    source.backlog -= payload + m_context.overhead;
    uint8_t flags = offset == 0 ? Frame::STARTS_MESSAGE : 0;
    if (outgoing.unsentBytes == 0)
    {
        flags |= Frame::ENDS_MESSAGE | Frame::PROMPT;
        source.waiting.pop();
        if (outgoing.sent && outgoing.message.awaitsAck)
        {
            m_context.nic->HoldExact(); // Any ACK may now be the one that calls back.
        }
    }
    else if (outgoing.unsentBytes == outgoing.fillsAt)
    {
        flags |= Frame::FILLS | Frame::PROMPT;
    }
    CountPayload(m_counters, source.dimensions, outgoing.message, payload);
    ++m_counters.sentPackets;
    source.packets
        .Push() = {&outgoing, 0, static_cast<uint32_t>(offset), payload, 0, flags, 0, {}, false};
    return source.CountSent() - 1;
}

Frame
UetSender::Cut(UetSource& source, uint32_t lane, uint32_t claimants, Tick now)
{
    m_detector.NoteSending(source, now);
    const bool again = source.lostBytes > 0;
    const uint64_t sequence = again ? FindFirstLost(source) : CutNew(source);
    UetSource::Packet& packet = *source.Find(sequence);
    const int64_t bytes = packet.payload + m_context.overhead;
    if (again)
    {
        source.lost.pop();
        source.lostBytes -= bytes;
        source.resent.Push() = {sequence, now};
        ++m_counters.retransmissions;
        m_context.nic->NoteResending(source.ports->ports[lane], bytes);
    }
    packet.state = UetSource::Packet::OUTSTANDING;

    packet.time = source.lastAsked = now;
    packet.sendings += packet.sendings < UINT8_MAX;
    packet.entropy = source.sprayer.ChooseEntropy(lane, m_context.ToSeconds(now));
    source.inFlight += bytes;
    source.credit -= m_context.credit ? bytes : 0;

    Outgoing& outgoing = *packet.outgoing;
    Frame frame = m_context.MakeFrame(source,
                                      FrameType::DATA,
                                      packet.entropy,
                                      {GetWanted(source, claimants),
                                       static_cast<uint32_t>(source.acked - 1),
                                       0,
                                       0,
                                       packet.offset,
                                       static_cast<uint32_t>(outgoing.message.bytes),
                                       static_cast<uint16_t>(outgoing.number),
                                       packet.payload});
    frame.content = &outgoing;
    frame.sequence = sequence;
    frame.payload = packet.payload;
    frame.ecn = 1;
    frame.background = !IsProgress(outgoing.message);
    frame.flags = packet.flags | (again ? Frame::RESENT : 0);
    source.asked = again || (packet.flags & Frame::ENDS_MESSAGE) ||
                   (m_context.credit && source.credit <= 0) ||
                   (m_context.window &&
                    static_cast<double>(source.inFlight + bytes) >= source.nscc.GetWindow());
    frame.flags |= source.asked ? Frame::WANTS_ACK : 0;
    if (!outgoing.message.awaitsAck && outgoing.sent)
    {
        NoteDeparture(source, frame, lane, outgoing, now);
    }
    return frame;
}

void
UetSender::NoteDeparture(UetSource& source,
                         const Frame& packet,
                         uint32_t lane,
                         Outgoing& outgoing,
                         Tick now) const
{
    const Port& port = m_context.nic->GetPort(source.ports->ports[lane]);
    const std::vector<Fifo<Frame>>& staged = source.ports->lines[source.dataClass].staged;
    const Tick ahead =
        staged.empty() ? 0 : staged[lane].GetSize() * port.GetSendingTime(port.maxWireBytes);
    source.departure =
        std::max(source.departure,
                 std::max(now, port.busyUntil) + ahead + port.GetSendingTime(packet.GetWireSize()));
    if (packet.flags & Frame::ENDS_MESSAGE)
    {
        Simulator::Schedule(TimeStep(source.departure) - Simulator::Now(),
                            &CallBack,
                            std::exchange(outgoing.sent, nullptr));
        m_context.nic->ReleaseExact();
    }
}

uint32_t
UetSender::ChooseLane(UetSource& source, uint32_t idle) const
{
    const std::vector<uint32_t>& ports = source.ports->ports;
    return ports.size() == 1 ? 0 : source.sprayer.ChooseLane(idle, [&](uint32_t lane) {
        const Port& port = m_context.nic->GetPort(ports[lane]);
        return port.down ? 0 : 1 / port.ticksPerByte;
    });
}

uint64_t
UetSender::GetWanted(const UetSource& source, uint32_t claimants) const
{
    if (!m_context.credit)
    {
        return 0;
    }
    const int64_t packet = m_context.payload + m_context.overhead;
    int64_t demand = std::min(source.backlog + source.lostBytes, source.path->mostCredit);
    if (m_context.window)
    {
        demand = std::min(demand, static_cast<int64_t>(source.nscc.GetWindow()) + packet);
    }
    demand -= source.credit;
    if (source.speculates && source.backlog > 0)
    {
        demand = std::max(demand, packet);
    }
    // The port cannot serve them all at its full rate.
    demand = (std::max<int64_t>(demand, 0) + claimants - 1) / claimants;
    return source.granted + (demand + CREDIT_UNIT - 1) / CREDIT_UNIT * CREDIT_UNIT;
}

void
UetSender::Probe(UetSource& source, bool withData, Tick now)
{
    UetFields fields{};
    fields.bytes = GetWanted(source, 1);
    fields.cause = ++source.probes;
    const uint32_t lane = ChooseLane(source, source.probes % source.ports->ports.size());
    Frame probe = m_context.MakeFrame(source,
                                      FrameType::PROBE,
                                      source.sprayer.ChooseEntropy(lane, m_context.ToSeconds(now)),
                                      fields);
    probe.sequence = source.CountSent() - 1;
    probe.flags = withData ? Frame::RESENT : 0; // Its answer repeats that.
    source.probeTime = source.lastAsked = now;
    const uint32_t port = source.ports->ports[lane];
    withData ? m_context.nic->SendWithData(port, probe) : m_context.nic->SendAck(port, probe);
}

void
UetSender::Accept(UetSource& source, const Frame& answer, const UetFields& fields, Tick now)
{
    source.heardAt = now;
    if (answer.type == FrameType::ACK)
    {
        AcceptAck(source, answer, fields, now);
    }
    else if (answer.type == FrameType::NAK)
    {
        AcceptNack(source, answer, now);
    }
    else if (StopSpeculating(source); fields.bytes > source.granted)
    {
        const auto more =
            static_cast<int64_t>(fields.bytes - std::exchange(source.granted, fields.bytes));
        source.credit = std::min(source.credit + more, source.path->mostCredit);
        source.lastAsked = now;
    }
    m_transport.NoteWindow(source);
    m_scheduler.Claim(source);
    m_detector.NoteAnswer(source);
}

double
UetSender::MeasureDelay(UetSource& source,
                        const Frame& ack,
                        const UetFields& fields,
                        Tick now) const
{
    const bool resent = ack.flags & Frame::RESENT;
    Tick start = -1;
    if (ack.flags & Frame::ECHO)
    {
        // A probe is short, and so no measure of the idle path.
        const Tick latest = now - m_context.ToTicks(source.nscc.GetBaseRtt()) - 1;
        start = resent && fields.cause == source.probes ? std::min(source.probeTime, latest) : -1;
    }
    else if (const UetSource::Packet* packet = source.Find(Widen(fields.cause, source.acked)))
    {
        const bool sure =
            packet->state == UetSource::Packet::OUTSTANDING && packet->sendings == 1 + resent;
        start = sure ? packet->time : -1;
        if (sure || (packet->timedOut && !resent))
        {
            UetLossDetector::NoteRoundTrip(source, sure ? now - start : source.timeout, sure, now);
        }
    }
    return start < 0 ? source.nscc.GetAverageDelay()
                     : source.nscc.Sample(m_context.ToSeconds(now - start),
                                          ack.flags & Frame::CONGESTION);
}

void
UetSender::AcceptAck(UetSource& source, const Frame& ack, const UetFields& fields, Tick now)
{
    // The receiver's total makes the order of ACKs immaterial.
    const uint64_t newly = std::max(fields.bytes, source.arrivedBytes) - source.arrivedBytes;
    source.arrivedBytes += newly;
    source.inFlight -= static_cast<int64_t>(newly);
    if (newly > 0)
    {
        UetLossDetector::NoteProgress(source, now);
    }
    const double delay = MeasureDelay(source, ack, fields, now);
    const uint64_t next = Widen(ack.sequence, source.acked);
    const uint64_t start = Widen(fields.sackStart, source.acked);
    for (uint64_t bits = ack.note; bits != 0; bits &= bits - 1)
    {
        if (UetSource::Packet* packet = source.Find(start + __builtin_ctzll(bits)))
        {
            NoteArrived(source, *packet);
        }
    }
    Retire(source, next);
    __builtin_prefetch(source.packets.GetAddress(2));
    __builtin_prefetch(source.packets.GetAddress(4));

    const bool marked = ack.flags & Frame::CONGESTION;
    source.sprayer.Hear(ack.entropy,
                        marked ? LoadBalancer::Verdict::MARKED : LoadBalancer::Verdict::GOOD,
                        m_context.ToSeconds(now));
    if (m_context.window)
    {
        source.nscc.OnAck(m_context.ToSeconds(now),
                          static_cast<double>(newly),
                          delay,
                          marked,
                          static_cast<double>(source.inFlight));
    }
    const uint8_t lateProbe = Frame::ECHO | Frame::RESENT;
    m_detector.ReadSack(source,
                        fields.outOfOrder,
                        (ack.flags & lateProbe) == lateProbe &&
                            delay < source.path->constants.target,
                        now);
    StopSpeculating(source);
}

void
UetSender::AcceptNack(UetSource& source, const Frame& nack, Tick now)
{
    const uint64_t sequence = Widen(nack.sequence, source.acked);
    const UetSource::Packet* packet = source.Find(sequence);
    if (!packet || packet->state != UetSource::Packet::OUTSTANDING)
    {
        return;
    }
    const bool lastHop = nack.flags & Frame::LAST_HOP;
    if (m_context.window)
    {
        // After a timeout the NACK may be of an earlier copy, and would show too short a path.
        source.nscc.OnNack(m_context.ToSeconds(now),
                           packet->payload + m_context.overhead,
                           packet->timedOut ? INFINITY : m_context.ToSeconds(now - packet->time),
                           lastHop && m_context.credit,
                           static_cast<double>(source.inFlight));
    }
    source.rounds = 0;
    DeclareLost(source, sequence);
    StopSpeculating(source);
    using Verdict = LoadBalancer::Verdict;
    source.sprayer.Hear(nack.entropy,
                        !lastHop                         ? Verdict::TRIMMED
                        : nack.flags & Frame::CONGESTION ? Verdict::MARKED
                                                         : Verdict::GOOD,
                        m_context.ToSeconds(now),
                        true);
}

void
UetSender::DeclareLost(UetSource& source, uint64_t sequence) const
{
    UetSource::Packet& packet = *source.Find(sequence);
    packet.state = UetSource::Packet::LOST;
    source.inFlight -= packet.payload + m_context.overhead;
    source.lostBytes += packet.payload + m_context.overhead;
    source.lost.push(sequence);
}

void
UetSender::NoteArrived(UetSource& source, UetSource::Packet& packet) const
{
    if (std::exchange(packet.state, UetSource::Packet::ARRIVED) == UetSource::Packet::LOST)
    {
        source.inFlight += packet.payload + m_context.overhead; // The receiver's total has it too.
        source.lostBytes -= packet.payload + m_context.overhead;
    }
}

void
UetSender::Retire(UetSource& source, uint64_t next)
{
    while (static_cast<int64_t>(next - source.acked) > 0)
    {
        UetSource::Packet packet = source.packets.Front();
        NoteArrived(source, packet);
        source.packets.Pop();
        ++source.acked;
        ++m_counters.acknowledgedPackets;
        if (packet.flags & Frame::ENDS_MESSAGE)
        {
            const MessageTransport::SentCallback sent =
                std::exchange(packet.outgoing->sent, nullptr);
            m_messages.Free(packet.outgoing);
            m_connections.Release(source);
            if (--m_open == 0)
            {
                m_detector.Stop();
            }
            if (sent)
            {
                m_context.nic->ReleaseExact();
                sent();
            }
        }
    }
}

} // namespace ns3::themis
