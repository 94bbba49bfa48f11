// SPDX-License-Identifier: GPL-2.0-only

#include "admission-control.h"

#include "port-traces.h"

#include "ns3/log.h"

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisAdmissionControl");

bool
AdmissionControl::HandleOverflow(Port& ingress,
                                 Port& egress,
                                 const Frame& packet,
                                 uint8_t trafficClass)
{
    if (Displace(ingress, egress, packet, trafficClass))
    {
        return true;
    }
    Drop(egress, packet, DropReason::NO_ROOM);
    return false;
}

// Simulated clocks tick in step, so the same sender would always come first after a departure and
// get its place. Real clocks do not. So all packets that came since then have equal chances.
bool
AdmissionControl::Displace(Port& ingress, Port& egress, const Frame& packet, uint8_t trafficClass)
{
    const Port::Arrivals& recent = egress.arrivals[trafficClass];
    const auto lot =
        static_cast<uint32_t>(recent.admitted == 0 ? 0 : m_node.Draw() * recent.arrived);
    Fifo<Frame>& queue = egress.queues[trafficClass];
    if (lot >= std::min(recent.admitted, queue.GetSize()) || m_buffer.IsLossless(ingress))
    {
        return false;
    }
    const uint32_t place = queue.GetSize() - 1 - lot;
    Frame loser = queue[place];
    if (loser.ingress == Frame::LOCAL || m_buffer.IsLossless(*m_node.ports[loser.ingress]) ||
        loser.GetWireSize() < packet.GetWireSize())
    {
        return false;
    }
    m_buffer.Exchange(*m_node.ports[loser.ingress], loser, ingress, packet);
    queue.Erase(place);
    egress.queuedBytes -= loser.GetWireSize();
    egress.pairBytes[trafficClass / 2] -= loser.GetWireSize();
    loser.trafficClass = trafficClass;
    Drop(egress, loser, DropReason::DISPLACED);
    return true;
}

void
AdmissionControl::Drop(NodeContext& node, Port& port, const Frame& packet, DropReason reason)
{
    if (packet.type == FrameType::PAUSE)
    {
        return;
    }
    NS_LOG_INFO(node.Describe(port)
                << "drops " << packet << ": "
                << (reason == DropReason::NO_ROOM || reason == DropReason::DISPLACED
                        ? "no room in the queue"
                    : port.down ? "the link is down"
                                : "corrupted"));
    ++port.drops;
    if (PassageObserver* observer = node.fabric->observer)
    {
        observer->NoteLost(reason == DropReason::ARRIVING ? *port.peer : port,
                           packet,
                           reason == DropReason::NO_ROOM || reason == DropReason::DISPLACED,
                           node.GetNow());
    }
    port.droppedBytes += packet.type == FrameType::DATA ? packet.payload : 0;
    if (port.traces)
    {
        port.traces->NoteDropped(packet, reason);
    }
    packet.IsUet() ? node.fabric->uetFields.Release(packet.attachment)
                   : node.fabric->Release(packet.attachment);
}

} // namespace ns3::themis
