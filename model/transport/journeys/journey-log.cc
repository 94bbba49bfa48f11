// SPDX-License-Identifier: GPL-2.0-only

#include "journey-log.h"

#include "model/fabric/fabric-switch.h"
#include "model/transport/rdma/connection.h"

namespace ns3::themis
{

namespace
{

using Trouble = Blame::Trouble;

JourneyLog* g_journeyLog = nullptr;

/// A link has held a controller back if it was so many times as busy as the sender's own.
constexpr double BUSIER_FROM = 1.2;
/// A port that sends or is paused for so much of a time has had no break.
constexpr double WORKING_SHARE = 0.95;

void
AddCharge(Charges& charges, TimePart part, Tick ticks, const Port& where, const Blame& blame)
{
    if (ticks > 0)
    {
        charges.push_back({ticks, blame, part, where.dimension});
    }
}

/// Adds up the charges that differ only in their time.
void
MergeCharges(Charges& charges)
{
    auto end = charges.begin();
    for (const Charge& charge : charges)
    {
        const auto like = std::find_if(charges.begin(), end, [&](const Charge& other) {
            return std::tie(other.part, other.blame.port, other.blame.trouble) ==
                   std::tie(charge.part, charge.blame.port, charge.blame.trouble);
        });
        like == end ? void(*end++ = charge) : void(like->ticks += charge.ticks);
    }
    charges.erase(end, charges.end());
}

/// \return whether a port has had something to send throughout so many ticks
bool
HasWorked(const PortReading& from, const PortReading& to, Tick ticks)
{
    return static_cast<double>(to.busy - from.busy + to.paused - from.paused) >=
           WORKING_SHARE * static_cast<double>(ticks);
}

const PortReading*
FindReading(const Journey& journey, const Port& port)
{
    const auto reading = std::find_if(journey.ports.begin(),
                                      journey.ports.end(),
                                      [&](const PortReading& one) { return one.port == &port; });
    return reading == journey.ports.end() ? nullptr : &*reading;
}

Journey*
GetJourney(const Frame& packet)
{
    return static_cast<const Outgoing*>(packet.content)->message.journey.get();
}

} // namespace

JourneyLog::JourneyLog(Fabric& fabric, CauseLog& causes)
    : m_fabric(fabric),
      m_causes(causes),
      m_finder(fabric)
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
    Journey& journey = *(message.journey = std::make_shared<Journey>());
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
    FabricSwitch& node = m_fabric.GetNode(journey.source);
    node.GetLoop().CatchUp();
    journey.number = ++m_journeys;
    journey.start = Simulator::Now().GetTimeStep();
    journey.released = m_causes.GetLatest(journey.source);
    journey.ports.clear();
    journey.way = {};
    for (const uint32_t port : m_fabric.GetRoutes().ListPorts(journey.source, journey.order.peer))
    {
        journey.ports.emplace_back(node.GetPort(port), journey.start);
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
        message.journey->held = false;
        if (!message.journey->delivered)
        {
            isFree(message) ? g_journeyLog->Start(*message.journey) : Hold(message);
        }
    }
}

void
JourneyLog::NoteForwarding(const Port& ingress, const Port& egress, const Frame& packet, Tick now)
{
    // An earlier copy of the packet may still be on its way.
    if (Trail& trail = m_trails[packet.content]; trail.last == ingress.peer && trail.way.end == now)
    {
        trail.next.emplace(egress, now);
    }
}

void
JourneyLog::NoteLeaving(const Port& port, const Frame& packet, Tick start, Tick duration)
{
    Journey* journey = GetJourney(packet);
    if (!journey || journey->delivered)
    {
        return;
    }
    Trail& trail = m_trails[packet.content];
    Itinerary& way = trail.way;
    if (trail.journey == journey->number && trail.next && trail.next->port == &port)
    {
        ChargeQueue(trail, *journey, start);
    }
    else if (port.owner->GetGraphNode() != journey->source)
    {
        return;
    }
    else if (trail.journey == journey->number)
    {
        way.charges.resize(way.atSender);
        AddCharge(way.charges,
                  TimePart::RETRANSMISSION,
                  start - trail.left,
                  port,
                  BlameLoss(*journey, start, true).value_or(Blame{&port, Trouble::CONTROL}));
    }
    else
    {
        trail.journey = journey->number;
        trail.left = start;
        way = Depart(*journey, port, start);
    }
    ChargeSending(way.charges, port, duration);
    AddCharge(way.charges,
              TimePart::RETRANSMISSION,
              port.busyUntil - start - duration,
              port,
              {&port, Trouble::LOSS});
    AddCharge(way.charges, TimePart::PROPAGATION, port.lastArrival - port.busyUntil, port, {&port});
    trail.next.reset();
    trail.last = &port;
    way.end = port.lastArrival;
    // Its sender may be called back before it has arrived.
    const bool arrives = port.peer->owner->GetGraphNode() == packet.destination;
    if ((arrives || trail.left == start) && way.end > journey->way.end)
    {
        journey->way = way;
    }
}

Itinerary
JourneyLog::Depart(const Journey& journey, const Port& port, Tick now)
{
    const PortReading to(port, now);
    const PortReading* from = FindReading(journey, port);
    const bool worked = from && HasWorked(*from, to, now - journey.start);
    std::array<Spell, 4>& spells = m_spells[&port];
    Spell* ahead = nullptr;
    Spell* oldest = spells.data();
    for (Spell& spell : spells)
    {
        const bool delays =
            spell.journey == journey.number ||
            (worked && spell.way.end > journey.start && spell.order.Precedes(journey.order));
        if (delays && spell.way.start <= (ahead ? ahead->way.start : journey.start))
        {
            ahead = &spell;
        }
        oldest = spell.way.end < oldest->way.end ? &spell : oldest;
    }
    // Without a reading its route has changed, and it has waited for that.
    Spell& spell = ahead ? * ahead
                         : * oldest = {{journey.start, journey.start, journey.released, {}},
                                       from ? *from : to};
    ChargeSender(spell.way, journey, spell.reading.value(), to, now - spell.way.end);
    spell.reading = to;
    spell.journey = journey.number;
    spell.order = journey.order;
    return spell.way;
}

void
JourneyLog::ChargeSending(Charges& charges, const Port& port, Tick ticks) const
{
    const Blame slow = m_finder.CheckRate(port);
    const Tick due = std::llround(static_cast<double>(ticks) * slow.factor);
    AddCharge(charges, TimePart::SERIALIZATION, due, port, {&port});
    AddCharge(charges, TimePart::SERIALIZATION, ticks - due, port, slow);
}

void
JourneyLog::ChargeSender(Itinerary& way,
                         const Journey& journey,
                         const PortReading& from,
                         const PortReading& to,
                         Tick ticks)
{
    const Port& port = *to.port;
    Charges& charges = way.charges;
    const Tick now = way.end += ticks;
    const Tick busy = std::clamp<Tick>(to.busy - from.busy, 0, ticks);
    const Tick paused = std::clamp<Tick>(to.paused - from.paused, 0, ticks - busy);
    if (paused > 0)
    {
        AddCharge(charges,
                  TimePart::PAUSES,
                  paused,
                  port,
                  m_finder.BlamePauses(port, journey.start, now));
    }
    AddCharge(charges, TimePart::QUEUEING, ticks - busy - paused, port, {&port, Trouble::CONTROL});
    const Tick resent = std::min(to.resent - from.resent, busy);
    if (resent > 0)
    {
        const Blame own{&port, port.replays > 0 ? Trouble::LOSS : Trouble::CONTROL};
        AddCharge(charges,
                  TimePart::RETRANSMISSION,
                  resent,
                  port,
                  BlameLoss(journey, now, true).value_or(own));
    }
    ChargeSending(charges, port, busy - resent);
    MergeCharges(charges);
    way.atSender = charges.size();
}

void
JourneyLog::ChargeQueue(Trail& trail, const Journey& journey, Tick until)
{
    const Port& port = *trail.next->port;
    const Tick span = until - trail.way.end;
    if (span <= 0)
    {
        return;
    }
    const Tick paused = std::clamp<Tick>(port.GetPausedTicks(until) - trail.next->paused, 0, span);
    const Tick replayed =
        port.replays > 0 ? std::min(port.resentTicks - trail.next->resent, span - paused) : 0;
    // A queue at a port that is paused has the same root as those pauses.
    const bool wasPaused = port.pausedTicks > 0 && port.pausedSince >= journey.start;
    const Blame blame = wasPaused && m_finder.CheckRate(port).trouble == Trouble::NONE
                            ? m_finder.BlamePauses(port, journey.start, until)
                            : m_finder.BlameQueue(port, journey.start, until);
    AddCharge(trail.way.charges, TimePart::PAUSES, paused, port, blame);
    AddCharge(trail.way.charges, TimePart::RETRANSMISSION, replayed, port, {&port, Trouble::LOSS});
    AddCharge(trail.way.charges, TimePart::QUEUEING, span - paused - replayed, port, blame);
}

void
JourneyLog::NoteLost(const Port& port, const Frame& packet, bool forRoom, Tick now)
{
    const bool answers = packet.type == FrameType::ACK || packet.type == FrameType::NAK ||
                         packet.type == FrameType::GRANT;
    // In a folded network a packet's source is renumbered.
    const uint32_t sender = answers ? packet.destination : packet.source;
    const bool isNpu = sender < m_fabric.GetRoutes().GetNetwork().npus;
    m_losses[isNpu ? m_fabric.GetSymmetry().Renumber(sender, sender) : sender] = {&port,
                                                                                  forRoom,
                                                                                  port.down,
                                                                                  now};
}

std::optional<Blame>
JourneyLog::BlameLoss(const Journey& journey, Tick now, bool evenEarlier)
{
    const auto found = m_losses.find(journey.source);
    if (found == m_losses.end() || (found->second.time < journey.start && !evenEarlier))
    {
        return std::nullopt;
    }
    const Loss& loss = found->second;
    return loss.forRoom ? m_finder.BlameQueue(*loss.port, journey.start, now)
                        : Blame{loss.port, loss.down ? Trouble::DOWN : Trouble::LOSS};
}

void
JourneyLog::ChargeUnseen(Journey& journey, Tick now)
{
    Charges flight;
    uint32_t node = journey.source;
    const Port* first = nullptr;
    Tick left = now;
    for (const GraphLink* link : m_fabric.GetRoutes().Trace(journey.source, journey.order.peer))
    {
        const int end = link->nodes[1] == node;
        const Symmetry::End own = m_fabric.GetSymmetry().Fold(m_fabric.GetRoutes(), *link, end);
        const Port& port = m_fabric.GetNode(own.node).GetPort(own.port);
        first = first ? first : &port;
        const Tick delay = std::min(port.delay, left - journey.start);
        AddCharge(flight, TimePart::PROPAGATION, delay, port, {&port});
        left -= delay;
        node = link->nodes[1 - end];
    }
    const PortReading to(*first, now);
    const PortReading* from = FindReading(journey, *first);
    Itinerary& way = journey.way = {journey.start, journey.start, journey.released, {}};
    ChargeSender(way, journey, from ? *from : to, to, left - journey.start);
    way.charges.insert(way.charges.end(), flight.begin(), flight.end());
    way.end = now;
}

void
JourneyLog::BlameControl(Charges& charges, const Journey& journey, Tick now)
{
    const auto held = std::find_if(charges.begin(), charges.end(), [](const Charge& charge) {
        return charge.part == TimePart::QUEUEING && charge.blame.trouble == Trouble::CONTROL;
    });
    if (held == charges.end())
    {
        return;
    }
    const Port* busiest = nullptr;
    double most = BUSIER_FROM * m_finder.GetLoad(*held->blame.port, journey.start, now);
    Blame slow;
    for (const Charge& hop : charges)
    {
        if (hop.part == TimePart::PROPAGATION && hop.blame.port != held->blame.port)
        {
            const Port& port = *hop.blame.port;
            for (const Blame& blame : {m_finder.CheckRate(port), m_finder.FindSlowParallel(port)})
            {
                slow = blame.factor < slow.factor ? blame : slow;
            }
            if (const double load = m_finder.GetLoad(port, journey.start, now); load > most)
            {
                most = load;
                busiest = &port;
            }
        }
    }
    // A sender that waits for a timeout is as silent as one that is throttled.
    const std::optional<Blame> loss = BlameLoss(journey, now);
    const bool faulty = loss && (loss->trouble == Trouble::LOSS || loss->trouble == Trouble::DOWN);
    held->part = faulty ? TimePart::RETRANSMISSION : TimePart::QUEUEING;
    held->blame = faulty      ? *loss
                  : slow.port ? slow
                  : loss      ? *loss
                  : busiest   ? m_finder.BlameQueue(*busiest, journey.start, now)
                              : held->blame;
}

void
JourneyLog::ChargeRest(Itinerary& way, const Journey& journey, Tick now)
{
    Charges& charges = way.charges;
    const Tick ticks = now - std::exchange(way.end, now);
    if (ticks <= 0)
    {
        return;
    }
    const Port& port = *charges.back().blame.port;
    if (const std::optional<Blame> loss = BlameLoss(journey, now))
    {
        AddCharge(charges, TimePart::RETRANSMISSION, ticks, port, *loss);
        return;
    }
    Blame blame{&port, Trouble::CONTENTION};
    for (const Charge& hop : charges)
    {
        const Blame slow = hop.part == TimePart::PROPAGATION
                               ? m_finder.FindSlowParallel(*hop.blame.port)
                               : Blame{};
        blame = slow.factor < blame.factor ? slow : blame;
    }
    AddCharge(charges, TimePart::QUEUEING, ticks, port, blame);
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
    const Tick now = Simulator::Now().GetTimeStep();
    journey.delivered = true;
    if (journey.way.charges.empty())
    {
        log.ChargeUnseen(journey, now);
    }
    log.BlameControl(journey.way.charges, journey, now);
    log.ChargeRest(journey.way, journey, now);
    journey.released = nullptr;
    log.m_causes.Note(std::make_shared<MessageCause>(journey.way, npu, now));
}

void
JourneyLog::NoteSent(const Journey& journey)
{
    const Tick now = Simulator::Now().GetTimeStep();
    Itinerary way = journey.way;
    if (journey.delivered)
    {
        // The acknowledgement is taken to come back over links as long.
        for (Charge hop : journey.way.charges)
        {
            if (hop.part == TimePart::PROPAGATION)
            {
                way.end += hop.ticks = std::min(hop.ticks, now - way.end);
                way.charges.push_back(hop);
            }
        }
        ChargeRest(way, journey, now);
    }
    else if (way.charges.empty())
    {
        way = {journey.start, now, journey.released, {}};
    }
    else
    {
        BlameControl(way.charges, journey, now);
    }
    m_causes.Note(std::make_shared<MessageCause>(std::move(way), journey.source, now));
}

} // namespace ns3::themis
