// SPDX-License-Identifier: GPL-2.0-only

#include "pause-cycle.h"

#include "fabric-switch.h"

#include <set>

namespace ns3::themis
{

namespace
{

/// An output queue: a port and a traffic class.
using Queue = std::pair<const Port*, uint8_t>;

/// \return the paused queues of the next node that hold what this queue sent there
std::vector<Queue>
ListBlockers(const Queue& queue)
{
    const Port& ingress = *queue.first->peer;
    std::vector<Queue> blockers;
    for (uint32_t index = 0; index < ingress.owner->GetNPorts(); ++index)
    {
        Port& egress = ingress.owner->GetPort(index);
        for (uint8_t trafficClass = 0; trafficClass < TRAFFIC_CLASSES; ++trafficClass)
        {
            Fifo<Frame>& frames = egress.queues[trafficClass];
            for (uint32_t i = 0; i < frames.GetSize() && ((egress.paused >> trafficClass) & 1); ++i)
            {
                if (frames[i].ingress == ingress.index && frames[i].trafficClass == queue.second)
                {
                    blockers.emplace_back(&egress, trafficClass);
                    break;
                }
            }
        }
    }
    return blockers;
}

/// Searches by depth. \return whether `path` now ends in a queue that it holds earlier too
bool
FindCycle(const Queue& queue, std::vector<Queue>& path, std::set<Queue>& visited)
{
    const bool closes = std::find(path.begin(), path.end(), queue) != path.end();
    path.push_back(queue);
    if (closes)
    {
        return true;
    }
    for (const Queue& next :
         visited.insert(queue).second ? ListBlockers(queue) : std::vector<Queue>())
    {
        if (FindCycle(next, path, visited))
        {
            return true;
        }
    }
    path.pop_back();
    return false;
}

} // namespace

std::string
DescribePauseCycle(const std::vector<const Port*>& starts)
{
    std::vector<Queue> path;
    std::set<Queue> visited;
    for (const Port* start : starts)
    {
        for (uint8_t trafficClass = 0; trafficClass < TRAFFIC_CLASSES; ++trafficClass)
        {
            if (((start->paused >> trafficClass) & 1) &&
                FindCycle({start, trafficClass}, path, visited))
            {
                std::string text;
                for (auto queue = std::find(path.begin(), path.end(), path.back());
                     queue != path.end();
                     ++queue)
                {
                    text += (text.empty() ? "PFC is deadlocked in a pause cycle: " : " > ") +
                            queue->first->owner->GetName();
                }
                return text;
            }
        }
    }
    return "";
}

std::vector<const Port*>
ListPortsToward(Fabric& fabric, uint32_t source, uint32_t destination)
{
    if (fabric.IsFolded())
    {
        fabric.BreakSymmetry("an NPU waits in vain");
        return {};
    }
    std::vector<const Port*> ports;
    std::set<uint32_t> seen = {source, destination};
    for (std::vector<uint32_t> open = {source}; !open.empty();)
    {
        const uint32_t node = open.back();
        open.pop_back();
        for (uint32_t index : fabric.GetRoutes().ListPorts(node, destination))
        {
            const Port* port = ports.emplace_back(&fabric.GetNode(node).GetPort(index));
            if (const uint32_t next = port->peer->owner->GetGraphNode(); seen.insert(next).second)
            {
                open.push_back(next);
            }
        }
    }
    return ports;
}

} // namespace ns3::themis
