// SPDX-License-Identifier: GPL-2.0-only

#include "in-flight.h"

#include "model/collective/switch-reducer.h"
#include "model/fabric/fabric-switch.h"

#include <algorithm>

namespace ns3::themis
{

InFlight::InFlight(Fabric& fabric)
{
    const NetworkGraph& graph = fabric.GetRoutes().GetNetwork();
    const Tick now = Simulator::Now().GetTimeStep();
    for (uint32_t index = 0; index < graph.npus + graph.switches.size(); ++index)
    {
        if (!fabric.HasNode(index))
        {
            continue;
        }
        FabricSwitch& node = fabric.GetNode(index);
        node.GetLoop().CatchUp();
        for (uint32_t number = 0; number < node.GetNPorts(); ++number)
        {
            if (const Port& port = node.GetPort(number); port.peer)
            {
                shape.insert(shape.end(),
                             {std::max<Tick>(port.busyUntil - now, 0),
                              std::max<Tick>(port.lastArrival - now, 0),
                              static_cast<int64_t>(port.queuedBytes),
                              port.paused,
                              port.backoff,
                              port.singles});
            }
        }
        if (const auto transport = FindTransport(node))
        {
            const MessageTransport::Counters counters = transport->GetCounters();
            sent.push_back(counters.sentPackets);
            acknowledged.push_back(counters.acknowledgedPackets);
            shape.push_back(static_cast<int64_t>(sent.back() - acknowledged.back()));
        }
    }
}

bool
InFlight::HasCleared(const InFlight& earlier) const
{
    return std::equal(acknowledged.begin(),
                      acknowledged.end(),
                      earlier.sent.begin(),
                      std::greater_equal<>());
}

} // namespace ns3::themis
