// SPDX-License-Identifier: GPL-2.0-only

#include "source-ports.h"

#include "model/fabric/fabric-switch.h"
#include "model/fabric/port-selector.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// Further choices are left to the hash.
constexpr uint32_t MAX_PATHS = 1024;
/// RoCE's source ports have 14 free bits.
constexpr uint16_t SOURCE_PORTS = 1 << 14;

/// A node at which paths part.
struct Fork
{
    uint32_t node;
    uint32_t ways;
    uint32_t taken;
};

uint32_t
GetNeighbour(const Routes& routes, uint32_t node, uint32_t port)
{
    const GraphLink& link = routes.GetLink(node, port);
    return link.nodes[link.nodes[0] == node];
}

std::vector<Fork>
ListForks(Routes& routes, uint32_t npu, uint32_t port, uint32_t peer, uint32_t path)
{
    std::vector<Fork> forks;
    uint32_t paths = 1;
    // While routes change, they may lead in a circle.
    size_t hops = routes.GetNetwork().npus + routes.GetNetwork().switches.size();
    for (uint32_t node = GetNeighbour(routes, npu, port); node != peer && hops-- > 0;)
    {
        const std::vector<uint32_t>& ports = routes.ListPorts(node, peer);
        const auto ways = static_cast<uint32_t>(ports.size());
        if (ways > 1)
        {
            if ((paths *= ways) > MAX_PATHS)
            {
                break;
            }
            forks.push_back({node, ways, path % ways});
        }
        node = GetNeighbour(routes, node, ports[path % ways]);
        path /= ways;
    }
    return forks;
}

} // namespace

EqualPaths
FindEqualPaths(Fabric& fabric, uint32_t npu, uint32_t port, uint32_t peer)
{
    EqualPaths paths;
    const std::vector<Fork> forks = ListForks(fabric.GetRoutes(), npu, port, peer, 0);
    for (const Fork& fork : forks)
    {
        paths.count *= fork.ways;
    }
    if (!forks.empty())
    {
        // An NPU starts at the spine with its port's number. Above that, each leaf has its own
        // start.
        const GraphLink& link = fabric.GetRoutes().GetLink(npu, port);
        paths.first =
            (link.ports[link.nodes[0] == npu] + forks[0].ways * forks[0].node) % paths.count;
    }
    return paths;
}

uint16_t
FindSourcePort(Fabric& fabric, Frame packet, uint32_t port, uint32_t path)
{
    const std::vector<Fork> forks =
        ListForks(fabric.GetRoutes(), packet.source, port, packet.destination, path);
    const auto isTaken = [&](const Fork& fork) {
        return HashConnection(fabric.GetNode(fork.node).GetSalt(), packet) % fork.ways ==
               fork.taken;
    };
    packet.entropy = 1;
    while (packet.entropy + 1 < SOURCE_PORTS && !std::all_of(forks.begin(), forks.end(), isTaken))
    {
        ++packet.entropy;
    }
    return packet.entropy;
}

} // namespace ns3::themis
