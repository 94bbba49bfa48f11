// SPDX-License-Identifier: GPL-2.0-only

#include "trimmer.h"

#include "port-traces.h"

#include "ns3/log.h"

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisTrimmer");

// Senders in step would always lose in the same order, so a coin picks the packet that arrives or
// the last that did.
void
Trimmer::HandleOverflow(Port& egress, const Frame& packet, uint8_t trafficClass)
{
    Fifo<Frame>& queue = egress.queues[trafficClass];
    const Frame last = queue.IsEmpty() ? Frame{} : queue[queue.GetSize() - 1];
    if (trafficClass < DATA_CLASS || !last.IsUet() || last.ingress != Frame::LOCAL ||
        last.GetWireSize() < packet.GetWireSize() || m_node.Draw() < 0.5)
    {
        Reject(egress, packet, trafficClass, false);
        return;
    }
    queue.Erase(queue.GetSize() - 1);
    egress.queuedBytes -= last.GetWireSize();
    egress.pairBytes[trafficClass / 2] -= last.GetWireSize();
    Reject(egress, last, trafficClass, true);
    m_queues.Enqueue(egress, packet, trafficClass, Frame::LOCAL);
}

void
Trimmer::Reject(Port& egress, Frame packet, uint8_t trafficClass, bool queued)
{
    packet.trafficClass = trafficClass;
    if (!egress.uet.trims || packet.type != FrameType::DATA)
    {
        m_admission.Drop(egress, packet, queued ? DropReason::DISPLACED : DropReason::NO_ROOM);
        return;
    }
    NS_LOG_INFO(m_node.Describe(egress) << "trims " << packet);
    ++egress.trims;
    if (PassageObserver* observer = m_node.fabric->observer)
    {
        observer->NoteLost(egress, packet, true, m_node.GetNow());
    }
    egress.droppedBytes += packet.payload;
    if (egress.traces)
    {
        egress.traces->NoteTrimmed(packet, queued);
    }
    Frame header = packet;
    header.type = FrameType::TRIMMED;
    header.payload = std::min<uint32_t>(packet.GetWireSize(), GetSizes(packet.framing).trimmed);
    header.flags = (packet.flags & ~Frame::PROMPT) |
                   (packet.destination == egress.uet.neighbour ? Frame::LAST_HOP : 0);
    Offer(egress, header, ACK_CLASS | (trafficClass & PAST_DATELINE));
}

} // namespace ns3::themis
