// SPDX-License-Identifier: GPL-2.0-only

#include "transmitter.h"

#include "fabric-switch.h"
#include "link-retry.h"
#include "port-traces.h"

namespace ns3::themis
{

void
Transmitter::SendTrain(Port& port, Wire::Entry run)
{
    const uint32_t wireBytes = run.frame.GetWireSize();
    const Tick duration = port.GetSendingTime(wireBytes);
    port.sent[static_cast<size_t>(FrameType::DATA)] += run.count;
    port.sentWireBytes += uint64_t{run.count} * wireBytes;
    port.busyTicks += run.count * duration;
    port.busyUntil = run.GetLastTime() + duration;
    port.lastArrival = port.busyUntil + port.delay;
    if (port.traces)
    {
        port.traces->NoteReserved(run);
        ScheduleObservation(port);
    }
    run.time += duration + port.delay;
    if (port.peer->wire.IsEmpty())
    {
        Notify(port, run.time, NodeEventQueue::RECEIVE);
    }
    port.peer->wire.Push(run);
}

void
Transmitter::SendExpress(Port& port, const Frame& frame)
{
    // All take as long as the shortest frame, which keeps them in order and ahead of what follows.
    const Tick shortest = port.GetSendingTime(PAUSE_WIRE_BYTES);
    if (frame.type != FrameType::CUT)
    {
        const uint32_t frames = frame.repeats + 1;
        const Tick duration = port.GetSendingTime(frame.GetWireSize());
        port.sent[static_cast<size_t>(frame.type)] += frames;
        port.sentWireBytes += uint64_t{frames} * frame.GetWireSize();
        port.busyTicks += frames * duration;
        port.busyUntil = std::max(port.busyUntil, m_node.GetNow()) + frames * duration;
        for (uint32_t i = 0; port.traces && i < frames; ++i)
        {
            port.traces->NoteSent(frame, duration, false);
        }
    }
    port.busyUntil = std::max(port.busyUntil, m_node.GetNow() + shortest);
    Signal(port, frame);
}

void
Transmitter::Signal(Port& port, const Frame& frame)
{
    // Frames that arrive at the same time keep their order by going the same way.
    if (const Tick arrival = m_node.GetNow() + port.GetSendingTime(PAUSE_WIRE_BYTES) + port.delay;
        arrival > port.lastExpress)
    {
        port.lastExpress = arrival;
        port.expressToInbox = IsSoon(port, arrival);
    }
    port.lastArrival = std::max(port.lastArrival, port.lastExpress);
    if (port.expressToInbox)
    {
        Post(port, port.lastExpress, NodeEventQueue::RECEIVE_EXPRESS) = frame;
        return;
    }
    if (port.peer->express.IsEmpty())
    {
        Notify(port, port.lastExpress, NodeEventQueue::RECEIVE_EXPRESS);
    }
    port.peer->express.Push({frame, port.lastExpress, 0, 1, 0, false});
}

bool
Transmitter::PassLinkLayer(Port& port, const Frame& frame, bool queued)
{
    if (port.replays > 0 && !ReplayUntilIntact(port, frame))
    {
        if (port.traces)
        {
            Trace(port, frame, m_node.GetNow(), queued);
        }
        AdmissionControl::Drop(m_node, port, frame, DropReason::GIVEN_UP);
        return false;
    }
    if (port.counted)
    {
        LinkCredits::Consume(port, frame, m_node.GetNow());
    }
    return true;
}

void
Transmitter::ScheduleObservation(Port& port)
{
    if (const Tick time = port.traces->PlanObservation(); time != NEVER)
    {
        m_node.loop.Add(time, NodeEventQueue::OBSERVE, port.index);
    }
}

void
Transmitter::Notify(Port& port, Tick arrival, NodeEventQueue::Task task)
{
    Port& peer = *port.peer;
    port.remote ? m_node.fabric->GetBoundary()->Collect(peer)
                : peer.owner->GetLoop().Request(m_node.loop.GetClock(), arrival, task, peer.index);
}

void
Transmitter::RequestExactArrival(const Port& port, uint32_t destination, Tick arrival)
{
    if (FabricSwitch& neighbour = *port.peer->owner;
        destination == neighbour.GetGraphNode() && !port.remote)
    {
        neighbour.GetLoop().RequestExactBatch(m_node.loop.GetClock(), arrival);
    }
}

void
Transmitter::Trace(Port& port, const Frame& frame, Tick start, bool queued)
{
    const Tick duration = port.busyUntil - start;
    if (start > m_node.GetNow())
    {
        port.traces->NoteReserved({frame, start, duration, 1, frame.flags, false});
        ScheduleObservation(port);
    }
    else
    {
        port.traces->NoteSent(frame, duration, queued);
    }
}

} // namespace ns3::themis
