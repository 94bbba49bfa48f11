// SPDX-License-Identifier: GPL-2.0-only

#include "crossings.h"

#include "links.h"

namespace ns3::themis
{

uint8_t
GetCrossedDimensions(Routes& routes, uint32_t source, uint32_t destination)
{
    const Topology& topology = routes.GetTopology();
    unsigned crossed = 0;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        crossed |= topology.GetCoordinate(source, d) != topology.GetCoordinate(destination, d)
                       ? 1U << d
                       : 0;
    }
    if ((crossed & (crossed - 1)) == 0)
    {
        return crossed;
    }
    if (!IsEdgeList(topology))
    {
        return GetNextHop(topology, source, destination).dimension > 0 ? crossed & ~1U : crossed;
    }
    crossed = 0;
    uint32_t node = source;
    for (const GraphLink* link : routes.Trace(source, destination))
    {
        crossed |= node < topology.GetNNpus() ? 1U << link->dimension : 0;
        node = link->nodes[link->nodes[0] == node];
    }
    return crossed;
}

bool
MayHaveEqualPaths(const Topology& topology)
{
    bool tiers = IsEdgeList(topology);
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        tiers = tiers || HasTiers(topology.GetDimension(d));
    }
    return tiers;
}

} // namespace ns3::themis
