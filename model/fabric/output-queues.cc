// SPDX-License-Identifier: GPL-2.0-only

#include "output-queues.h"

#include "port-traces.h"

namespace ns3::themis
{

OutputQueues::OutputQueues(NodeContext& node,
                           Transmitter& transmitter,
                           SharedBuffer& buffer,
                           FlowControl& flowControl,
                           LinkCredits& credits,
                           EcnMarker& marker,
                           Nic& nic)
    : m_node(node),
      m_transmitter(transmitter),
      m_buffer(buffer),
      m_flowControl(flowControl),
      m_credits(credits),
      m_marker(marker),
      m_nic(nic)
{
}

void
OutputQueues::Configure(const std::array<double, DATA_CLASSES>& weights)
{
    std::transform(weights.begin(), weights.end(), m_costs.begin(), [](double weight) {
        return 1 / weight;
    });
    m_ticksPerSecond = static_cast<double>(Seconds(1).GetTimeStep());
}

unsigned
OutputQueues::PickClass(Port& port, unsigned ready)
{
    unsigned best = DATA_CLASSES;
    for (unsigned c = 0; c < DATA_CLASSES; ++c)
    {
        if ((ready & GetQueues(c)) &&
            (best == DATA_CLASSES || port.service[c] < port.service[best]))
        {
            best = c;
        }
    }
    // A class earns no credit while it has nothing to send.
    const double least = port.service[best];
    for (double& service : port.service)
    {
        service = std::max(service - least, 0.0);
    }
    return best;
}

uint8_t
OutputQueues::Annotate(Port& port, const Frame& packet, uint8_t trafficClass)
{
    if (packet.type != FrameType::DATA || port.credits)
    {
        port.bareIpPackets +=
            packet.type == FrameType::IP && m_node.fabric->Get(packet.attachment).bare;
        return packet.flags;
    }
    m_node.fabric->Get(packet.attachment)
        .hops.push_back({static_cast<double>(m_node.GetNow()) / m_ticksPerSecond,
                         port.sentWireBytes,
                         port.pairBytes[trafficClass / 2],
                         8 * m_ticksPerSecond / port.ticksPerByte,
                         uint64_t{m_node.number} << 32 | port.index});
    return Mark(port, packet, trafficClass);
}

void
OutputQueues::TraceQueued(Port& egress, Frame packet, uint8_t trafficClass)
{
    packet.trafficClass = trafficClass;
    egress.traces->NoteQueued(packet);
}

} // namespace ns3::themis
