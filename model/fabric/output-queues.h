// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_OUTPUT_QUEUES_H
#define THEMIS_OUTPUT_QUEUES_H

#include "flow-control.h"
#include "link-credits.h"
#include "nic.h"

namespace ns3::themis
{

/**
 * Holds what waits at a node's ports, and chooses what each sends next.
 *
 * Pause frames go first, and then ACKs. The data classes share the rest by their weights. Within a
 * class, the queues for forwarded packets and the node's own data take turns, a packet at a time.
 */
class OutputQueues
{
  public:
    OutputQueues(NodeContext& node,
                 Transmitter& transmitter,
                 SharedBuffer& buffer,
                 FlowControl& flowControl,
                 LinkCredits& credits,
                 EcnMarker& marker,
                 Nic& nic);

    /// Call it once, when the time resolution is set.
    void Configure(const std::array<double, DATA_CLASSES>& weights);

    /// Sends a packet past the buffer. \return false if it would have to wait
    bool TrySend(Port& egress, const Frame& packet, uint8_t trafficClass);
    /// \param ingress the port whose share of the buffer is charged with it, or Frame::LOCAL
    void Enqueue(Port& egress, const Frame& packet, uint8_t trafficClass, uint32_t ingress);

    /// Sends or queues a frame that this node has made, and that takes no room in the buffer.
    void SendLocal(Port& egress, const Frame& frame, uint8_t trafficClass);

    /// Handles a port's TRANSMIT event.
    void Transmit(Port& port);

    /// Takes the first packet off a queue, and frees its room, which the caller must have
    /// FlowControl announce. It stays in place until the next is queued there.
    const Frame& Dequeue(Port& port, uint8_t trafficClass);

  private:
    /// Under UET, data gets a packet after a packet's worth of headers. Else a wide incast would
    /// fill a link with trimmed packets for good. \return whether the class of ACKs has something
    /// ready, and is to go first
    static bool ServesHeaders(Port& port, unsigned ready)
    {
        const unsigned headers = ready % (1U << DATA_CLASS);
        if (headers == 0 || headers == ready || port.uet.depth == 0)
        {
            port.uet.headerBytes = 0;
            return headers != 0;
        }
        if (port.uet.headerBytes >= port.maxWireBytes)
        {
            port.uet.headerBytes = 0;
            return false;
        }
        port.uet.headerBytes += port.queues[__builtin_ctz(headers)].Front().GetWireSize();
        return true;
    }

    /// \return the bits of a data class's three queues, in Port::backlog
    static constexpr unsigned GetQueues(unsigned dataClass)
    {
        return 3U << (DATA_CLASS + 2 * dataClass) | 1U << (Port::OWN_DATA + dataClass);
    }

    /// \return the ready data class that has had the least service
    static unsigned PickClass(Port& port, unsigned ready);

    /// \return the next in turn of a data class's ready queues
    static uint8_t PickQueue(Port& port, unsigned ready, unsigned dataClass)
    {
        ready &= GetQueues(dataClass);
        const unsigned later = ready & (~1U << port.lastServed[dataClass]);
        return port.lastServed[dataClass] = __builtin_ctz(later != 0 ? later : ready);
    }

    void SendQueued(Port& port, uint8_t trafficClass);

    /// \return the flags of a packet that is about to leave, perhaps with a mark
    [[gnu::always_inline]] uint8_t Mark(Port& port, const Frame& packet, uint8_t trafficClass)
    {
        const bool marks = packet.ecn != 0 && packet.type == FrameType::DATA && !port.credits &&
                           m_marker.ShouldMark(port, packet, port.pairBytes[trafficClass / 2]);
        return packet.flags | (marks ? Frame::CONGESTION : 0);
    }

    /// Like Mark, for a packet with an attachment, to which it adds telemetry.
    uint8_t Annotate(Port& port, const Frame& packet, uint8_t trafficClass);
    static void TraceQueued(Port& egress, Frame packet, uint8_t trafficClass);

    NodeContext& m_node;
    Transmitter& m_transmitter;
    SharedBuffer& m_buffer;
    FlowControl& m_flowControl;
    LinkCredits& m_credits;
    EcnMarker& m_marker;
    Nic& m_nic;
    double m_ticksPerSecond = 0;
    std::array<double, DATA_CLASSES> m_costs{}; ///< of a byte: one over the weight
};

[[gnu::always_inline]] inline bool
OutputQueues::TrySend(Port& egress, const Frame& packet, uint8_t trafficClass)
{
    if (egress.due || egress.busyUntil > m_node.GetNow() || ((egress.paused >> trafficClass) & 1))
    {
        return false;
    }
    const uint8_t flags = packet.attachment != 0 && !packet.IsUet()
                              ? Annotate(egress, packet, trafficClass)
                              : packet.flags;
    m_transmitter.Send(egress,
                       packet,
                       {packet.sequence, packet.payload, trafficClass, flags},
                       m_node.GetNow());
    return true;
}

[[gnu::always_inline]] inline void
OutputQueues::Enqueue(Port& egress, const Frame& packet, uint8_t trafficClass, uint32_t ingress)
{
    // The frame keeps the class that it is charged to; its queue is its class on the next link.
    Fifo<Frame>& queue = egress.queues[trafficClass];
    Frame& queued = queue.Push();
    __builtin_prefetch(queue.GetAddress(queue.GetSize() + 3));
    queued = packet;
    queued.ingress = ingress;
    egress.backlog |= 1U << trafficClass;
    egress.queuedBytes += packet.GetWireSize();
    egress.pairBytes[trafficClass / 2] += packet.GetWireSize();
    egress.recentMaxQueuedBytes = std::max(egress.recentMaxQueuedBytes, egress.queuedBytes);
    m_transmitter.Activate(egress);
    if (egress.traces)
    {
        TraceQueued(egress, packet, trafficClass);
    }
}

[[gnu::always_inline]] inline void
OutputQueues::SendLocal(Port& egress, const Frame& frame, uint8_t trafficClass)
{
    if (!TrySend(egress, frame, trafficClass))
    {
        Enqueue(egress, frame, trafficClass, Frame::LOCAL);
    }
}

[[gnu::always_inline]] inline void
OutputQueues::Transmit(Port& port)
{
    if (m_node.trains)
    {
        port.train.open = port.train.open && port.train.source;
        if (port.busyUntil > m_node.GetNow()) // Express frames have taken some of its time.
        {
            port.due = false;
            m_transmitter.Activate(port);
            return;
        }
    }
    if (port.decided != port.announced)
    {
        m_flowControl.SendPause(port);
    }
    else if (const unsigned ready = port.backlog & ~port.paused; ServesHeaders(port, ready))
    {
        SendQueued(port, __builtin_ctz(ready));
    }
    else if (ready != 0)
    {
        const bool shared = (ready & ~GetQueues(0)) >= 1U << DATA_CLASS;
        const unsigned dataClass = shared ? PickClass(port, ready) : 0;
        const uint8_t queue = PickQueue(port, ready, dataClass);
        const uint64_t before = port.sentWireBytes;
        queue >= Port::OWN_DATA ? m_nic.SendData(port, dataClass) : SendQueued(port, queue);
        if (shared)
        {
            port.service[dataClass] +=
                static_cast<double>(port.sentWireBytes - before) * m_costs[dataClass];
        }
    }
    port.due = false;
    m_transmitter.Activate(port);
}

[[gnu::always_inline]] inline const Frame&
OutputQueues::Dequeue(Port& port, uint8_t trafficClass)
{
    Fifo<Frame>& queue = port.queues[trafficClass];
    const Frame& packet = queue.Front();
    port.queuedBytes -= packet.GetWireSize();
    port.pairBytes[trafficClass / 2] -= packet.GetWireSize();
    if (packet.ingress != Frame::LOCAL)
    {
        Port& ingress = *m_node.ports[packet.ingress];
        ingress.counted ? m_credits.Free(ingress, packet)
                        : m_buffer.Release(ingress, packet.trafficClass, packet.GetWireSize());
    }
    if (!m_buffer.settings.pfc && !packet.IsUet())
    {
        port.arrivals[trafficClass] = {};
    }

    queue.Pop();
    __builtin_prefetch(queue.GetAddress(4)); // A long queue has left the cache.
    if (queue.IsEmpty())
    {
        port.backlog &= ~(1U << trafficClass);
    }
    return packet;
}

[[gnu::always_inline]] inline void
OutputQueues::SendQueued(Port& port, uint8_t trafficClass)
{
    const Frame& packet = Dequeue(port, trafficClass);
    const uint32_t ingress = packet.ingress;
    const uint8_t flags = packet.attachment != 0 && !packet.IsUet()
                              ? Annotate(port, packet, trafficClass)
                              : Mark(port, packet, trafficClass);
    m_transmitter.Send(port,
                       packet,
                       {packet.sequence, packet.payload, trafficClass, flags},
                       m_node.GetNow(),
                       true);
    // Not before: a packet that is turned back leaves by the port that the resume would take.
    if (ingress != Frame::LOCAL)
    {
        m_flowControl.Announce(*m_node.ports[ingress]);
    }
}

} // namespace ns3::themis

#endif // THEMIS_OUTPUT_QUEUES_H
