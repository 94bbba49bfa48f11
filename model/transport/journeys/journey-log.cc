// SPDX-License-Identifier: GPL-2.0-only

#include "journey-log.h"

#include "model/core/pooled.h"
#include "model/transport/rdma/connection.h"

namespace ns3::themis
{

namespace
{

JourneyLog* g_journeyLog = nullptr;

/// Joins a message to the one before it if their time has gone alike, which keeps the path of a
/// ring short.
void
Absorb(MessageCause& cause)
{
    if (!cause.tally.others.empty() || !cause.before || cause.before->kind != Delay::MESSAGE ||
        cause.before->end != cause.start)
    {
        return;
    }
    const auto& earlier = static_cast<const MessageCause&>(*cause.before);
    const auto getShare = [](const MessageCause& one) {
        return static_cast<double>(one.tally.sending) / static_cast<double>(one.end - one.start);
    };
    if (earlier.tally.others.empty() && earlier.tally.dimension == cause.tally.dimension &&
        std::abs(getShare(earlier) - getShare(cause)) < 1e-3)
    {
        cause.tally.Add(earlier.tally);
        cause.start = earlier.start;
        cause.before = Cause::Pointer(earlier.before);
    }
}

Outgoing&
GetOutgoing(const Frame& packet)
{
    return *const_cast<Outgoing*>(static_cast<const Outgoing*>(packet.content));
}

} // namespace

JourneyLog::JourneyLog(Fabric& fabric, CauseLog& causes, bool slows)
    : m_fabric(fabric),
      m_causes(causes),
      m_finder(fabric, slows)
{
    fabric.observer = g_journeyLog = this;
}

JourneyLog::~JourneyLog()
{
    g_journeyLog = g_journeyLog == this ? nullptr : g_journeyLog;
}

void
JourneyLog::Begin(Message& message, MessageTransport::SentCallback& sent)
{
    if (!g_journeyLog)
    {
        return;
    }
    Journey& journey = *(message.journey = MakePooled<Journey>());
    journey.source = message.source;
    journey.order = {message.turn, message.destination, message.priority, message.flow};
    g_journeyLog->Start(journey);
    if (sent)
    {
        sent = [journey = message.journey, sent = std::move(sent)] {
            if (g_journeyLog)
            {
                g_journeyLog->NoteSent(*journey);
            }
            sent();
        };
    }
}

void
JourneyLog::Start(Journey& journey)
{
    journey.number = ++m_journeys;
    journey.posted = Simulator::Now().GetTimeStep();
    journey.wait = {journey.posted, journey.posted, m_causes.GetLatest(journey.source)};
}

void
JourneyLog::Admit(const Message& message, const Port& port, Tick now)
{
    auto& ports = message.journey->ports;
    if (std::none_of(ports.begin(), ports.end(), [&](const SenderReading& reading) {
            return reading.port == &port;
        }))
    {
        ports.emplace_back(port, now);
    }
}

void
JourneyLog::AdmitAnywhere(const Message& message)
{
    if (g_journeyLog && message.journey)
    {
        FabricSwitch& node = g_journeyLog->m_fabric.GetNode(message.source);
        node.GetLoop().CatchUp();
        for (const uint32_t port :
             node.GetFabric().GetRoutes().ListPorts(message.source, message.destination))
        {
            Admit(message, node.GetPort(port), message.journey->posted);
        }
    }
}

void
JourneyLog::Hold(const Message& message)
{
    if (g_journeyLog && message.journey && !std::exchange(message.journey->held, true))
    {
        g_journeyLog->m_held[message.journey->source].push_back(message);
    }
}

void
JourneyLog::Release(uint32_t npu, const std::function<bool(const Message&)>& isFree)
{
    if (!g_journeyLog)
    {
        return;
    }
    for (const Message& message : std::exchange(g_journeyLog->m_held[npu], {}))
    {
        Journey& journey = *message.journey;
        journey.held = false;
        if (journey.delivered || !journey.flight.ports.empty())
        {
            continue;
        }
        if (!isFree(message))
        {
            Hold(message);
            continue;
        }
        g_journeyLog->Start(journey);
        for (SenderReading& reading : journey.ports)
        {
            reading = {*reading.port, journey.posted};
        }
    }
}

void
JourneyLog::NoteQueued(const Port& port, const Frame& packet, Tick now)
{
    const Tick paused = port.GetPausedTicks(now);
    if (Journey* journey =
            paused > 0 || port.replays > 0 ? GetOutgoing(packet).message.journey.get() : nullptr)
    {
        journey->flight.paused = paused;
        journey->flight.resent = port.resentTicks;
    }
}

void
JourneyLog::NoteLeaving(const Port& port, const Frame& packet, Tick start, Tick duration)
{
    Outgoing& outgoing = GetOutgoing(packet);
    Journey* journey = outgoing.message.journey.get();
    if (!journey)
    {
        return;
    }
    PrefetchRange(journey, journey + 1);
    if (journey->delivered)
    {
        return;
    }
    const bool begun = !journey->flight.ports.empty();
    if (begun && journey->flight.last->peer->owner == port.owner &&
        start >= journey->flight.arrival && port.owner->GetGraphNode() != packet.destination)
    {
        ChargeHop(*journey, port, start);
    }
    else if (port.owner->GetGraphNode() != journey->source)
    {
        return; // It is an earlier copy.
    }
    else if (begun)
    {
        journey->flight = {};
        journey->flight.tally.Add(TimePart::RETRANSMISSION,
                                  start - journey->wait.end,
                                  port,
                                  m_finder.BlameLoss(journey->source, 0, start)
                                      .value_or(Blame{&port, Blame::Trouble::CONTROL}));
    }
    else
    {
        Span wait = m_waits.Depart(*journey, port, start);
        if (outgoing.stripes > 1)
        {
            auto stripe = MakePooled<Journey>();
            stripe->source = journey->source;
            stripe->posted = journey->posted;
            stripe->whole = std::move(outgoing.message.journey);
            journey = (outgoing.message.journey = std::move(stripe)).get();
        }
        journey->wait = std::move(wait);
    }
    Journey::Flight& flight = journey->flight;
    m_finder.ChargeSending(flight.tally, port, duration);
    flight.tally.Add(TimePart::RETRANSMISSION,
                     port.busyUntil - start - duration,
                     port,
                     {&port, Blame::Trouble::LOSS});
    flight.sent = port.busyUntil;
    flight.arrival = port.lastArrival;
    flight.last = &port;
    flight.paused = 0;
    if (flight.ports.size() < flight.ports.capacity())
    {
        flight.ports.push_back(&port);
    }
    if (!begun && journey->whole && !outgoing.message.awaitsAck)
    {
        journey->whole->departed = outgoing.message.journey;
    }
}

void
JourneyLog::ChargeHop(Journey& journey, const Port& port, Tick until)
{
    Journey::Flight& flight = journey.flight;
    flight.tally.Add(TimePart::PROPAGATION, flight.arrival - flight.sent, *flight.last, {});
    const Tick ticks = until - flight.arrival;
    if (ticks == 0)
    {
        return;
    }
    // A queue at a port that is paused has the same root as those pauses.
    const bool wasPaused = port.pausedSince > journey.posted || port.paused != 0;
    const Tick paused =
        wasPaused ? std::clamp<Tick>(port.GetPausedTicks(until) - flight.paused, 0, ticks) : 0;
    const Tick replayed =
        port.replays > 0 ? std::min(port.resentTicks - flight.resent, ticks - paused) : 0;
    const Blame blame = wasPaused && m_finder.CheckRate(port).trouble == Blame::Trouble::NONE
                            ? m_finder.BlamePauses(port, journey.posted, until)
                            : m_finder.BlameQueue(port, journey.posted, until);
    flight.tally.Add(TimePart::PAUSES, paused, port, blame);
    flight.tally.Add(TimePart::RETRANSMISSION, replayed, port, {&port, Blame::Trouble::LOSS});
    flight.tally.Add(TimePart::QUEUEING, ticks - paused - replayed, port, blame);
}

void
JourneyLog::NoteLost(const Port& port, const Frame& packet, bool forRoom, Tick now)
{
    m_finder.NoteLost(port, packet, forRoom, now);
}

void
JourneyLog::Estimate(Journey& journey, Tick now)
{
    Journey::Flight& flight = journey.flight;
    Routes& routes = m_fabric.GetRoutes();
    uint32_t node = journey.source;
    Tick left = now;
    for (const GraphLink* link : routes.Trace(node, journey.order.peer))
    {
        const int end = link->nodes[1] == node;
        const Symmetry::End own = m_fabric.GetSymmetry().Fold(routes, *link, end);
        const Port& port = *(flight.last = &m_fabric.GetNode(own.node).GetPort(own.port));
        const Tick delay = std::min(port.delay, left - journey.posted);
        flight.tally.Add(TimePart::PROPAGATION, delay, port, {});
        if (flight.ports.size() < flight.ports.capacity())
        {
            flight.ports.push_back(&port);
        }
        left -= delay;
        node = link->nodes[1 - end];
    }
    journey.wait = m_waits.Estimate(journey, *flight.ports[0], left, now);
    flight.sent = flight.arrival = now;
}

void
JourneyLog::ChargeRest(Tally& tally, const Journey& journey, Tick ticks, Tick now)
{
    if (ticks <= 0)
    {
        return;
    }
    const Port& port = *journey.flight.last;
    if (const std::optional<Blame> loss = m_finder.BlameLoss(journey.source, journey.posted, now))
    {
        tally.Add(TimePart::RETRANSMISSION, ticks, port, *loss);
        return;
    }
    Blame blame{&port, Blame::Trouble::CONTENTION};
    for (const Port* hop : journey.flight.ports)
    {
        const Blame slow = m_finder.FindSlowParallel(*hop);
        blame = slow.factor < blame.factor ? slow : blame;
    }
    tally.Add(TimePart::QUEUEING, ticks, port, blame);
}

void
JourneyLog::End(const Message& message, uint32_t npu)
{
    if (!g_journeyLog || !message.journey)
    {
        return;
    }
    JourneyLog& log = *g_journeyLog;
    Journey& journey = *message.journey;
    PrefetchRange(&journey, &journey + 1);
    __builtin_prefetch(journey.wait.before.get());
    Journey::Flight& flight = journey.flight;
    const Tick now = Simulator::Now().GetTimeStep();
    if (flight.ports.empty())
    {
        log.Estimate(journey, now);
    }
    else if (flight.arrival > now) // A copy that was sent in vain has been followed.
    {
        flight.tally = {};
        flight.sent = flight.arrival = journey.wait.end;
    }
    flight.tally.Add(TimePart::PROPAGATION, flight.arrival - flight.sent, *flight.last, {});
    Tally tally = std::move(journey.wait.tally);
    log.m_finder.BlameControl(tally, journey, now);
    tally.Add(flight.tally);
    log.ChargeRest(tally, journey, now - flight.arrival, now);
    const auto cause = MakePooled<MessageCause>(npu,
                                                journey.wait.start,
                                                now,
                                                std::move(journey.wait.before),
                                                std::move(tally));
    Absorb(*cause);
    log.m_causes.Note(cause);
    journey.delivered = true;
    Journey& whole = journey.whole ? *journey.whole : journey;
    whole.delivered = true;
    whole.arrived = cause;
    if (whole.left)
    {
        log.m_finder.BlameControl(whole.left->tally, journey, now);
    }
    if (journey.whole)
    {
        whole.flight = std::move(flight);
    }
    // Its transport keeps the message for reuse, by when this would have left the cache.
    const_cast<Message&>(message).journey.reset();
}

void
JourneyLog::NoteSent(Journey& journey)
{
    const Tick now = Simulator::Now().GetTimeStep();
    if (journey.arrived)
    {
        // The acknowledgement is taken to come back over links as long.
        Tally back;
        Tick left = now - journey.arrived->end;
        for (const Port* port : journey.flight.ports)
        {
            const Tick delay = std::min(port->delay, left);
            back.Add(TimePart::PROPAGATION, delay, *port, {});
            left -= delay;
        }
        ChargeRest(back, journey, left, now);
        m_causes.Note(MakePooled<MessageCause>(journey.source,
                                               journey.arrived->end,
                                               now,
                                               journey.arrived,
                                               std::move(back)));
        return;
    }
    const std::shared_ptr<const Journey> stripe = journey.departed.lock();
    const Journey& last = stripe && !stripe->delivered ? *stripe : journey;
    Tally tally = last.wait.tally;
    tally.Add(last.flight.tally);
    const auto cause = MakePooled<MessageCause>(journey.source,
                                                last.wait.start,
                                                now,
                                                last.wait.before,
                                                std::move(tally));
    journey.left = cause->tally.others.empty() ? nullptr : cause;
    m_causes.Note(cause);
}

} // namespace ns3::themis
