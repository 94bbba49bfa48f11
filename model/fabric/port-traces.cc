// SPDX-License-Identifier: GPL-2.0-only

#include "port-traces.h"

#include "fabric-switch.h"
#include "frame-packet.h"

#include "ns3/simulator.h"

#include <limits>

namespace ns3::themis
{

namespace
{

/// Half of the longest pause that a frame can ask for: 65535 quanta of 64 bytes.
constexpr double RENEWAL_BYTES = 65535 * 32;
/// A deadlock must not keep the simulation going.
constexpr uint32_t MAX_RENEWALS = 1 << 16;

void
FireLater(const PortTraces::PacketTrace* trace, Ptr<const Packet> packet)
{
    (*trace)(packet);
}

} // namespace

PortTraces::PortTraces(Port& port, Mac48Address own, Mac48Address peer)
    : m_port(port),
      m_own(own),
      m_peer(peer)
{
    UpdateLevels();
}

Ptr<const Packet>
PortTraces::Fire(const Frame& frame,
                 bool leaving,
                 std::initializer_list<const PacketTrace*> traces) const
{
    Ptr<const Packet> packet;
    for (const PacketTrace* trace : traces)
    {
        if (!trace->IsEmpty())
        {
            if (!packet)
            {
                packet = Make(frame, leaving);
            }
            (*trace)(packet);
        }
    }
    return packet;
}

Ptr<const Packet>
PortTraces::Make(const Frame& frame, bool leaving) const
{
    return MakePacket(frame,
                      leaving ? m_own : m_peer,
                      leaving ? m_peer : m_own,
                      m_port.owner->GetFabric());
}

void
PortTraces::UpdateLevels()
{
    uint32_t packets = 0;
    for (const Fifo<Frame>& queue : m_port.queues)
    {
        packets += queue.GetSize();
    }
    packetsInQueue = packets;
    bytesInQueue = std::min<uint64_t>(m_port.queuedBytes, std::numeric_limits<uint32_t>::max());
    paused = m_port.paused != 0 && !m_port.credits;
}

void
PortTraces::NoteSent(const Frame& frame, Tick duration, bool queued)
{
    Ptr<const Packet> packet;
    if (frame.type == FrameType::PAUSE)
    {
        if (m_port.credits)
        {
            return;
        }
        if (frame.repeats == 0)
        {
            PlanRenewal(true, frame.note == 0 ? frame.sequence : 0, 0);
        }
        packet = Fire(frame, true, {&sniffer, &phyTxBegin});
    }
    else if (queued)
    {
        UpdateLevels();
        packet = Fire(frame, true, {&dequeue, &sniffer, &phyTxBegin});
    }
    else
    {
        // As on stock devices, a packet that need not wait passes through the queue at once.
        packet = Fire(frame, true, {&macTx, &enqueue, &dequeue, &sniffer, &phyTxBegin});
    }
    frames(frame, true);
    if (!phyTxEnd.IsEmpty())
    {
        packet = packet ? packet : Make(frame, true);
        Simulator::Schedule(TimeStep(duration), &FireLater, &phyTxEnd, packet);
    }
}

void
PortTraces::NoteReceived(const Frame& frame)
{
    if (frame.type == FrameType::PAUSE)
    {
        if (m_port.credits)
        {
            return;
        }
        if (frame.repeats == 0)
        {
            PlanRenewal(false, frame.note == 0 ? frame.sequence : 0, 0);
        }
        Fire(frame, false, {&phyRxEnd, &sniffer});
        paused = frame.sequence != 0;
    }
    else
    {
        Fire(frame, false, {&phyRxEnd, &sniffer, &macRx});
    }
    frames(frame, false);
}

void
PortTraces::NoteQueued(const Frame& frame)
{
    UpdateLevels();
    Fire(frame, true, {&macTx, &enqueue});
}

void
PortTraces::NoteDropped(const Frame& frame, DropReason reason)
{
    if (reason == DropReason::DISPLACED)
    {
        UpdateLevels();
    }
    reason == DropReason::ARRIVING   ? Fire(frame, false, {&phyRxDrop})
    : reason == DropReason::GIVEN_UP ? Fire(frame, true, {&macTxDrop})
    : reason == DropReason::NO_ROOM  ? Fire(frame, true, {&macTx, &drop, &macTxDrop})
                                     : Fire(frame, true, {&dequeue, &drop, &macTxDrop});
}

void
PortTraces::NoteTrimmed(const Frame& frame, bool queued)
{
    UpdateLevels();
    queued ? Fire(frame, true, {&dequeue, &trim}) : Fire(frame, true, {&trim});
}

void
PortTraces::PlanRenewal(bool leaving, uint8_t classes, uint32_t renewals)
{
    Simulator::Remove(m_renewals[leaving]);
    if (classes != 0 && renewals < MAX_RENEWALS)
    {
        const Port& sender = leaving ? m_port : *m_port.peer;
        const auto period = static_cast<Tick>(RENEWAL_BYTES * sender.ticksPerByte);
        m_renewals[leaving] =
            Simulator::Schedule(TimeStep(period), &PortTraces::Renew, this, leaving, renewals + 1);
    }
}

void
PortTraces::Renew(bool leaving, uint32_t renewals)
{
    Frame pause{};
    pause.type = FrameType::PAUSE;
    pause.sequence = static_cast<uint8_t>(leaving ? m_port.announced : m_port.paused);
    pause.repeats = 1;
    if (pause.sequence != 0 && !m_port.down)
    {
        leaving ? NoteSent(pause, m_port.GetSendingTime(PAUSE_WIRE_BYTES), false)
                : NoteReceived(pause);
        PlanRenewal(leaving, pause.sequence, renewals);
    }
}

void
PortTraces::NoteReserved(const Wire::Entry& run)
{
    m_reserved.Push() = run;
}

void
PortTraces::NoteWithdrawn(uint32_t packets, uint8_t flags)
{
    if (!m_reserved.IsEmpty())
    {
        Wire::Entry& run = m_reserved[m_reserved.GetSize() - 1];
        run.count -= packets;
        run.lastFlags = flags;
    }
}

void
PortTraces::NoteDetached(uint32_t arrived)
{
    for (; m_arrived < arrived; ++m_arrived)
    {
        NoteReceived(m_port.wire.GetRun().GetFrame(m_arrived));
    }
    m_arrived = 0;
}

Tick
PortTraces::PlanObservation()
{
    for (; !m_reserved.IsEmpty() && m_left >= m_reserved.Front().count; m_left = 0)
    {
        m_reserved.Pop();
    }
    Tick next = m_reserved.IsEmpty()
                    ? NEVER
                    : m_reserved.Front().time + m_left * m_reserved.Front().spacing;
    if (m_port.attachedTo && m_arrived < m_port.wire.GetRun().count)
    {
        next = std::min(next, m_port.wire.GetRun().time + m_arrived * m_port.wire.GetRun().spacing);
    }
    return next < m_observation ? m_observation = next : NEVER;
}

void
PortTraces::Observe(Tick now)
{
    m_observation = now < m_observation ? m_observation : NEVER;
    if (!m_reserved.IsEmpty())
    {
        if (const Wire::Entry& run = m_reserved.Front();
            m_left < run.count && run.time + m_left * run.spacing <= now)
        {
            const Frame frame = run.GetFrame(m_left++);
            NoteSent(frame, m_port.GetSendingTime(frame.GetWireSize()), false);
        }
    }
    if (m_port.attachedTo)
    {
        if (const Wire::Entry& run = m_port.wire.GetRun();
            m_arrived < run.count && run.time + m_arrived * run.spacing <= now)
        {
            NoteReceived(run.GetFrame(m_arrived++));
        }
    }
}

} // namespace ns3::themis
