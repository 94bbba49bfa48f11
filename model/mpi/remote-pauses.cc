// SPDX-License-Identifier: GPL-2.0-only

#include "remote-pauses.h"

#include "model/core/byte-packing.h"
#include "model/fabric/fabric-switch.h"
#include "ranks.h"

#include <set>

namespace ns3::themis
{

namespace
{

void
PackPauses(std::string& bytes, Port& port)
{
    Pack(bytes, port.owner->GetGraphNode());
    Pack(bytes, port.index);
    Pack(bytes, port.paused);
    for (Fifo<Frame>& queue : port.queues)
    {
        std::set<std::pair<uint32_t, uint8_t>> origins;
        std::vector<Frame> frames;
        for (uint32_t i = 0; i < queue.GetSize(); ++i)
        {
            if (origins.emplace(queue[i].ingress, queue[i].trafficClass).second)
            {
                frames.push_back(queue[i]);
            }
        }
        Pack(bytes, frames);
    }
}

void
TakePauses(Unpacker& bytes, Fabric& fabric)
{
    const FabricSwitch& node = fabric.GetNode(bytes.Take<uint32_t>());
    Port& port = node.GetPort(bytes.Take<uint32_t>());
    port.paused = bytes.Take<decltype(port.paused)>();
    for (Fifo<Frame>& queue : port.queues)
    {
        for (const Frame& frame : bytes.TakeVector<Frame>())
        {
            Frame& copy = queue.Push() = Frame{};
            copy.ingress = frame.ingress;
            copy.trafficClass = frame.trafficClass;
        }
    }
}

} // namespace

void
CopyRemotePauses(Fabric& fabric)
{
    std::string own;
    for (const GraphLink& link : fabric.GetRoutes().GetNetwork().links)
    {
        for (int end : {0, 1})
        {
            Port& port = fabric.GetNode(link.nodes[end]).GetPort(link.ports[end]);
            if (fabric.IsLocal(link.nodes[end]) && port.paused != 0)
            {
                PackPauses(own, port);
            }
        }
    }
    std::vector<std::string> parts = GatherFromRanks(own);
    parts[GetOwnRank()].clear();
    for (const std::string& part : parts)
    {
        for (Unpacker bytes(part); !bytes.IsAtEnd();)
        {
            TakePauses(bytes, fabric);
        }
    }
}

} // namespace ns3::themis
