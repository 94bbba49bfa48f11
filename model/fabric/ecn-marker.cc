// SPDX-License-Identifier: GPL-2.0-only

#include "ecn-marker.h"

#include "ns3/log.h"

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisEcnMarker");

bool
EcnMarker::Decide(Port& port, const Frame& packet, uint64_t queued)
{
    const double wait = static_cast<double>(queued) * port.ticksPerByte;
    const auto [low, high] = GetRange(port, packet.ecn == 2);
    if (wait <= high && m_node.Draw() * (high - low) >= settings.probability * (wait - low))
    {
        return false;
    }
    NS_LOG_INFO(m_node.Describe(port) << "marks " << packet << ", with " << queued << " B queued");
    ++port.marks;
    return true;
}

bool
EcnMarker::DecideForUet(Port& port, const Frame& packet, double wait)
{
    const Port::UetQueue& queue = port.uet;
    const bool marks = (queue.marksLastHop || packet.destination != queue.neighbour) &&
                       (wait > queue.markAll ||
                        m_node.Draw() * (queue.markAll - queue.markFrom) < wait - queue.markFrom);
    port.marks += marks;
    return marks;
}

} // namespace ns3::themis
