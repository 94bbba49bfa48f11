// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-switch.h"

#include "port-traces.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

Ptr<FabricNetDevice>
FabricSwitch::GetDevice(uint32_t port) const
{
    return m_devices.at(port);
}

const SharedBuffer&
FabricSwitch::GetBuffer()
{
    m_node.loop.CatchUp();
    return m_buffer;
}

std::string
FabricSwitch::GetName() const
{
    return m_node.GetName();
}

bool
FabricSwitch::Reorders() const
{
    return m_selector.Reorders();
}

bool
FabricSwitch::HasTrains() const
{
    return m_node.trains;
}

void
FabricSwitch::SetDown(Port& port, bool down)
{
    m_trains.Stop(port);
    m_node.loop.BeginChange();
    port.down = down;
    if (m_node.fabric->IsLocal(m_node.number))
    {
        m_flowControl.Reset(port);
        m_node.loop.EndChange();
    }
}

void
FabricSwitch::StopTrains(Port& port)
{
    m_trains.Stop(port);
    if (m_node.endpoint)
    {
        m_node.endpoint->NoteLinkChange();
    }
}

void
FabricSwitch::Refresh()
{
    m_selector.Refresh();
    for (Port* port : m_node.ports)
    {
        StopTrains(*port);
        port->lastDestination = Port::NO_DESTINATION;
    }
    if (m_node.endpoint)
    {
        m_node.endpoint->Refresh();
    }
}

void
FabricSwitch::Import(Port& port, const Wire::Entry& run, bool express)
{
    const Tick clock = Simulator::Now().GetTimeStep();
    Wire& wire = express ? port.express : port.wire;
    if (wire.IsEmpty())
    {
        m_node.loop.Request(clock,
                            run.time,
                            express ? NodeEventQueue::RECEIVE_EXPRESS : NodeEventQueue::RECEIVE,
                            port.index);
    }
    if ((run.lastFlags & Frame::PROMPT) && run.frame.destination == m_node.number)
    {
        m_node.loop.RequestExactBatch(clock, run.GetLastTime());
    }
    wire.Push(run);
}

void
FabricSwitch::ImportOutOfBand(const std::string& bytes)
{
    m_node.endpoint->AcceptOutOfBand(bytes);
}

Tick
FabricSwitch::SurveyLinks()
{
    const Boundary* boundary = m_node.fabric->GetBoundary();
    Tick slack = boundary ? boundary->GetMaxSlack() : NEVER;
    for (Port* port : m_node.ports)
    {
        slack = std::min(slack, port->peer ? port->delay : NEVER);
        if (port->peer && !port->remote && port->peer->owner->GetLoop().GetCalendar())
        {
            port->peerLoop = &port->peer->owner->GetLoop();
            port->peerIndex = port->peer->index;
        }
    }
    return m_node.ports.empty() ? 0 : slack;
}

/// In a large network a node's state has left the cache since its last batch.
inline void
FabricSwitch::Prefetch(Tick until)
{
    __builtin_prefetch(m_node.endpoint);
    NodeEventQueue& events = GetLoop().GetQueue();
    const auto prefetchEndpoint = [&](uint32_t event, int depth) {
        if (m_node.isNpu && m_node.endpoint)
        {
            m_node.endpoint->Prefetch(events[event].GetPort(), depth);
        }
    };
    uint32_t due = 0;
    for (; due < events.GetSize() && events[due].time <= until; ++due)
    {
        m_node.ports[events[due].GetPort()]->Prefetch();
        prefetchEndpoint(due, 0);
    }
    for (uint32_t i = 0; i < due; ++i)
    {
        const Port& port = *m_node.ports[events[i].GetPort()];
        port.wire.Prefetch();
        __builtin_prefetch(&port.peer->wire);
        __builtin_prefetch(port.lastEgress);
        __builtin_prefetch(port.queues[DATA_CLASS].GetAddress());
        __builtin_prefetch(port.queues[ACK_CLASS].GetAddress());
        prefetchEndpoint(i, 1);
    }
    for (uint32_t i = 0; i < due; ++i)
    {
        const Port& peer = *m_node.ports[events[i].GetPort()]->peer;
        peer.wire.PrefetchBack();
        __builtin_prefetch(&peer.owner->GetLoop());
        prefetchEndpoint(i, 2);
    }
}

[[gnu::always_inline]] inline void
FabricSwitch::RunEvent()
{
    const NodeEventQueue::Entry event = m_node.loop.Pop();
    if (event.GetTask() == NodeEventQueue::RECEIVE)
    {
        Receive(GetPort(event.GetPort()));
    }
    else if (event.GetTask() == NodeEventQueue::TRANSMIT)
    {
        m_queues.Transmit(GetPort(event.GetPort()));
    }
    else if (event.GetTask() == NodeEventQueue::RECEIVE_EXPRESS)
    {
        ReceiveExpress(GetPort(event.GetPort()));
    }
    else if (event.GetTask() == NodeEventQueue::WAKE_ENDPOINT)
    {
        m_node.endpoint->Wake(event.time);
    }
    else if (event.GetTask() == NodeEventQueue::DECIDE)
    {
        m_flowControl.Decide(GetPort(event.GetPort()));
    }
    else if (event.GetTask() == NodeEventQueue::PAUSE_TIMER)
    {
        m_pauseTimers.Ring(GetPort(event.GetPort()));
    }
    else if (event.GetTask() == NodeEventQueue::OBSERVE)
    {
        GetPort(event.GetPort()).traces->Observe(event.time);
        m_transmitter.ScheduleObservation(GetPort(event.GetPort()));
    }
    else
    {
        m_ip.Inject();
    }
}

void
FabricSwitch::RunBatch(Tick until)
{
    if (!m_node.loop.GetCalendar())
    {
        Prefetch(until);
    }
    if (m_node.loop.GetInbox().GetNextTime() <= until)
    {
        RunInbox(until);
    }
    while (m_node.loop.HasDue(until))
    {
        RunEvent();
    }
}

void
FabricSwitch::RunInbox(Tick until)
{
    NodeEventLoop& loop = m_node.loop;
    NodeEventQueue& events = loop.GetQueue();
    FramePool& frames = loop.GetCalendar()->frames;
    DueFrames& due = loop.GetCalendar()->due;
    const uint32_t begin = due.GetSize();
    for (uint32_t i = 0; !m_node.isNpu && i < events.GetSize() && events[i].time <= until; ++i)
    {
        const Fifo<Frame>& queue = m_node.ports[events[i].GetPort()]->queues[DATA_CLASS];
        __builtin_prefetch(queue.GetAddress());
        __builtin_prefetch(queue.GetAddress(2));
    }
    due.Take(loop.GetInbox(), until);
    const uint32_t end = due.GetSize();
    for (uint32_t i = begin; i < end; ++i)
    {
        __builtin_prefetch(&frames[due[i].slot]);
    }
    for (uint32_t i = begin; i < end; ++i)
    {
        const Inbox::Entry entry = due[i];
        while (events.Front() < entry)
        {
            RunEvent();
        }
        loop.SetNow(entry.time);
        const Frame frame = frames[entry.slot];
        frames.Free(entry.slot);
        Port& port = GetPort(entry.GetPort());
        if (entry.GetTask() == NodeEventQueue::RECEIVE_EXPRESS)
        {
            ReceiveExpress(port, frame);
            continue;
        }
        NS_ASSERT_MSG(!port.attachedTo, "a frame arrives in the middle of a train");
        if (m_watchesTies)
        {
            WatchForTie(frame);
        }
        Receive(port, frame);
    }
    due.Shrink(begin);
}

[[gnu::always_inline]] inline void
FabricSwitch::Receive(Port& port)
{
    if (port.attachedTo)
    {
        m_trains.Finish(port);
        return;
    }
    if (m_watchesTies)
    {
        WatchForTie(port.wire.Front());
    }
    if (port.wire.GetRun().train && m_trains.TryAttach(port))
    {
        return;
    }
    // A callback may have the neighbour catch up, and a folded port may be its own peer. Both add
    // to the wire, and then a copy is safer.
    const Frame& front = port.wire.Front();
    const bool looped = port.peer == &port;
    Receive(port,
            m_node.loop.IsExact() || (front.flags & Frame::PROMPT) || looped ? m_inHand = front
                                                                             : front);
    port.wire.Pop();
    if (!port.wire.IsEmpty())
    {
        m_node.loop.Add(port.wire.GetNextTime(), NodeEventQueue::RECEIVE, port.index);
    }
}

[[gnu::always_inline]] inline void
FabricSwitch::Receive(Port& port, const Frame& packet)
{
    const bool lost = port.impaired && m_devices[port.index]->Loses(packet, m_node.salt);
    if (port.traces && !lost)
    {
        port.traces->NoteReceived(packet);
    }

    if (lost)
    {
        m_admission.Drop(port, packet, DropReason::ARRIVING);
    }
    else if (packet.type == FrameType::PAUSE)
    {
        ReceivePause(port, packet);
    }
    else if (packet.destination != m_node.number)
    {
        Forward(port, packet);
    }
    else if (packet.type != FrameType::IP)
    {
        m_node.endpoint->Accept(packet, port.index, m_node.GetNow());
    }
    else
    {
        m_ip.Receive(packet);
    }
    if (port.counted)
    {
        m_credits.NoteArrival(port, packet);
    }
}

void
FabricSwitch::WatchForTie(const Frame& frame)
{
    if (frame.type != FrameType::PAUSE &&
        std::exchange(m_lastArrivals[frame.destination], m_node.GetNow()) == m_node.GetNow())
    {
        m_node.fabric->BreakSymmetry(
            "packets reach a switch together, and its ports' numbers decide their order");
    }
}

void
FabricSwitch::ReceiveExpress(Port& port)
{
    const Frame frame = port.express.Front();
    port.express.Pop();
    if (!port.express.IsEmpty())
    {
        m_node.loop.Add(port.express.GetNextTime(), NodeEventQueue::RECEIVE_EXPRESS, port.index);
    }
    ReceiveExpress(port, frame);
}

void
FabricSwitch::ReceiveExpress(Port& port, Frame frame)
{
    if (frame.type == FrameType::CUT)
    {
        m_trains.ReceiveCut(port, frame);
        return;
    }
    if (frame.type == FrameType::FREED)
    {
        m_credits.ReceiveReport(port, frame);
        return;
    }
    if (port.impaired && LosesExpress(port, frame))
    {
        return;
    }
    for (uint32_t i = 0; port.traces && i <= frame.repeats; ++i)
    {
        port.traces->NoteReceived(frame);
    }
    if (frame.type == FrameType::PAUSE)
    {
        ReceivePause(port, frame);
    }
    else if (frame.destination == m_node.number)
    {
        m_node.endpoint->Accept(frame, port.index, m_node.GetNow());
    }
    else
    {
        Port& egress = m_selector.Select(frame);
        Frame ack = frame;
        ack.trafficClass = egress.GetNextClass(port, frame);
        m_transmitter.SendExpress(egress, ack);
    }
}

bool
FabricSwitch::LosesExpress(Port& port, Frame& frame)
{
    // Each of the ACKs for which a frame stands takes its own chance. The last has the news.
    Frame one = frame;
    one.repeats = 0;
    for (uint32_t left = port.down ? 0 : frame.repeats; left > 0; --left)
    {
        Frame earlier = one;
        earlier.attachment = 0;
        if (m_devices[port.index]->Loses(earlier, m_node.salt))
        {
            m_admission.Drop(port, earlier, DropReason::ARRIVING);
            --frame.repeats;
        }
    }
    const bool lost = m_devices[port.index]->Loses(one, m_node.salt);
    if (lost)
    {
        m_admission.Drop(port, one, DropReason::ARRIVING);
    }
    return lost;
}

void
FabricSwitch::ReceivePause(Port& port, const Frame& pause)
{
    m_trains.Cut(port);
    m_flowControl.ReceivePause(port, pause);
}

[[gnu::always_inline]] inline void
FabricSwitch::Forward(Port& ingress, const Frame& packet)
{
    const bool known = packet.destination == ingress.lastDestination;
    if (!known && packet.type == FrameType::PROBE && !packet.IsUet() && Reorders())
    {
        Replicate(ingress, packet);
        return;
    }
    Forward(ingress, known ? *ingress.lastEgress : m_selector.Select(packet, &ingress), packet);
}

void
FabricSwitch::Replicate(Port& ingress, const Frame& probe)
{
    const std::vector<uint32_t> options = m_selector.ListPorts(probe, ingress);
    auto weight = static_cast<uint32_t>(probe.note);
    for (size_t left = options.size(); weight > 0; --left)
    {
        const uint32_t part = (weight + left - 1) / left;
        weight -= part;
        Frame copy = probe;
        copy.note = probe.note >> 32 << 32 | part;
        Port& egress = GetPort(options[left - 1]);
        if (left == options.size() || !m_buffer.IsLossless(ingress))
        {
            Forward(ingress, egress, copy);
            continue;
        }
        // The headroom holds only what a link can bring, so the further copies are this node's own.
        const uint8_t trafficClass = egress.GetNextClass(ingress, copy);
        m_trains.Cut(egress);
        m_queues.SendLocal(egress, copy, trafficClass);
    }
}

[[gnu::always_inline]] inline void
FabricSwitch::Forward(Port& ingress, Port& egress, const Frame& packet)
{
    const uint8_t trafficClass = egress.GetNextClass(ingress, packet);
    const bool sent =
        (m_node.trains && m_trains.TrySendAhead(ingress, egress, packet, trafficClass)) ||
        m_queues.TrySend(egress, packet, trafficClass);
    if (!sent && packet.IsUet() && !m_buffer.IsLossless(ingress))
    {
        m_trimmer.Offer(egress, packet, trafficClass);
    }
    else if (!sent && m_admission.Admit(ingress, egress, packet, trafficClass))
    {
        m_flowControl.Announce(ingress);
        m_queues.Enqueue(egress, packet, trafficClass, ingress.index);
        if (ingress.pausing != 0 || ingress.counted)
        {
            ingress.NoteBlocker(egress);
        }
        if (PassageObserver::Follows(packet, packet.flags) && m_node.fabric->observer)
        {
            m_node.fabric->observer->NoteQueued(egress, packet, m_node.GetNow());
        }
    }
}

} // namespace ns3::themis
