// SPDX-License-Identifier: GPL-2.0-only

#include "links.h"

#include "dragonfly.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "network-graph.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

void
CheckLink(uint64_t bitsPerSecond, uint64_t latencyPs, const std::string& what)
{
    constexpr uint64_t LEAST_BPS = 1'000'000;
    constexpr uint64_t MOST_BPS = 100'000'000'000'000;
    constexpr uint64_t MOST_PS = 1'000'000'000'000;
    if (bitsPerSecond < LEAST_BPS || bitsPerSecond > MOST_BPS)
    {
        throw InputError(Concat("the bandwidth of ",
                                what,
                                " must be from ",
                                FormatRate(LEAST_BPS),
                                " to ",
                                FormatRate(MOST_BPS)));
    }
    if (latencyPs > MOST_PS)
    {
        throw InputError(
            Concat("the latency of ", what, " must be at most ", FormatPicoseconds(MOST_PS)));
    }
}

bool
IsSwitched(const Dimension& dimension)
{
    return dimension.wiring != Wiring::RING && dimension.wiring != Wiring::MESH &&
           dimension.wiring != Wiring::FULLY_CONNECTED;
}

bool
HasTiers(const Dimension& dimension)
{
    return IsSwitched(dimension) && dimension.wiring != Wiring::SWITCH && dimension.size > 1;
}

bool
IsTree(const Dimension& dimension)
{
    return dimension.wiring == Wiring::CLOS || dimension.wiring == Wiring::FAT_TREE ||
           dimension.wiring == Wiring::RAIL;
}

bool
HasEnds(const Dimension& dimension)
{
    return dimension.wiring == Wiring::MESH && dimension.size > 2;
}

uint32_t
FindLastOfMesh(const Topology& topology, uint32_t dimension)
{
    const auto isMesh = [&](uint32_t d) {
        return d < topology.GetNDimensions() && topology.GetDimension(d).wiring == Wiring::MESH;
    };
    while (isMesh(dimension) && isMesh(dimension + 1))
    {
        ++dimension;
    }
    return dimension;
}

uint32_t
CountLinks(const Dimension& dimension, uint32_t from, uint32_t to)
{
    if (!IsSwitched(dimension))
    {
        return 1;
    }
    if (dimension.wiring == Wiring::SWITCH || from / dimension.leaf == to / dimension.leaf)
    {
        return 2;
    }
    if (dimension.wiring == Wiring::DRAGONFLY)
    {
        const Dragonfly dragonfly(dimension);
        return 2 + dragonfly.CountHops(dragonfly.GetRouter(from), dragonfly.GetRouter(to));
    }
    const uint32_t pod = dimension.leaf * dimension.pod;
    return dimension.wiring != Wiring::FAT_TREE || from / pod == to / pod ? 4 : 6;
}

double
GetLinkDelay(const Dimension& dimension, bool trunk)
{
    const uint32_t links = CountMostLinks(dimension);
    return dimension.trunkPs == 0 ? static_cast<double>(dimension.latencyPs) / links
           : trunk                ? static_cast<double>(dimension.trunkPs)
                   : static_cast<double>(dimension.latencyPs - (links - 2) * dimension.trunkPs) / 2;
}

uint32_t
CountMostLinks(const Dimension& dimension)
{
    return dimension.wiring == Wiring::DRAGONFLY ? 5 : CountLinks(dimension, 0, ~0U);
}

double
GetUplinkSpeed(const Dimension& dimension, uint32_t rails)
{
    return dimension.leaf * (dimension.sharedLeaves ? rails : 1) / dimension.oversubscription /
           dimension.spines;
}

double
GetCoreSpeed(const Dimension& dimension, uint32_t rails)
{
    const uint32_t coresPerSpine = dimension.cores / dimension.spines;
    return GetUplinkSpeed(dimension, rails) * dimension.pod / coresPerSpine /
           dimension.coreOversubscription;
}

uint32_t
CountPorts(const Dimension& dimension)
{
    const uint32_t peers = dimension.size - 1;
    if (dimension.wiring == Wiring::FULLY_CONNECTED)
    {
        return peers;
    }
    return !IsSwitched(dimension) ? std::min(peers, 2U) : peers == 0 ? 0 : dimension.planes;
}

uint32_t
GetFirstPort(const Topology& topology, uint32_t npu, uint32_t dimension)
{
    uint32_t port = 0;
    for (uint32_t d = 0; d < dimension; ++d)
    {
        const Dimension& earlier = topology.GetDimension(d);
        const bool end =
            HasEnds(earlier) && topology.GetCoordinate(npu, d) % (earlier.size - 1) == 0;
        port += CountPorts(earlier) - end;
    }
    return port;
}

uint64_t
GetLinkRate(const Dimension& dimension)
{
    const uint32_t ports = std::max(CountPorts(dimension), 1U);
    return (dimension.bandwidthBps + ports / 2) / ports;
}

Hop
GetNextHop(const Topology& topology, uint32_t from, uint32_t to)
{
    const auto differs = [&](uint32_t d) {
        return topology.GetCoordinate(from, d) != topology.GetCoordinate(to, d);
    };
    uint32_t d = 1;
    while (d < topology.GetNDimensions() && !differs(d))
    {
        ++d;
    }
    if (d == topology.GetNDimensions() || (differs(0) && !topology.GetDimension(d).crossesRails))
    {
        d = 0;
    }
    const Dimension& dimension = topology.GetDimension(d);
    const uint32_t here = topology.GetCoordinate(from, d);
    const uint32_t there = topology.GetCoordinate(to, d);
    const uint32_t size = dimension.size;
    const uint32_t start =
        dimension.crossesRails ? topology.GetPeer(from, 0, topology.GetCoordinate(to, 0)) : from;
    const auto hop = [&](uint32_t port, uint32_t coordinate) -> Hop {
        const uint32_t links = start != from && !dimension.sharedLeaves
                                   ? CountMostLinks(dimension)
                                   : CountLinks(dimension, here, there);
        return {d,
                port,
                topology.GetPeer(start, d, coordinate),
                links,
                dimension.trunkPs == 0
                    ? static_cast<double>(dimension.latencyPs) * links / CountMostLinks(dimension)
                    : static_cast<double>(dimension.latencyPs -
                                          (CountMostLinks(dimension) - links) * dimension.trunkPs),
                8e12 / static_cast<double>(GetLinkRate(dimension) * dimension.planes)};
    };
    if (dimension.wiring == Wiring::MESH)
    {
        return there > here ? hop(0, here + 1) : hop(here + 1 < size, here - 1);
    }
    if (dimension.wiring != Wiring::RING || size == 2)
    {
        const uint32_t port =
            dimension.wiring == Wiring::FULLY_CONNECTED ? there - (there > here) : 0;
        return hop(port, there);
    }
    // To the opposite NPU, even coordinates go one way and odd ones the other, to load both alike.
    const uint32_t ahead = (there + size - here) % size;
    if (2 * ahead < size || (2 * ahead == size && here % 2 == 0))
    {
        return hop(0, (here + 1) % size);
    }
    return hop(1, (here + size - 1) % size);
}

double
SumBandwidth(const Topology& topology)
{
    double sum = 0;
    if (const auto& graph = topology.m_edgeList)
    {
        // Logical dimensions may share a link, and NPUs may differ; so this is the mean.
        for (const GraphLink& link : graph->links)
        {
            sum += static_cast<double>(
                link.rateBps * ((link.nodes[0] < graph->npus) + (link.nodes[1] < graph->npus)));
        }
        return sum / graph->npus;
    }
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        const Dimension& dimension = topology.GetDimension(d);
        sum += dimension.size > 1 ? static_cast<double>(dimension.bandwidthBps) : 0;
    }
    return sum;
}

Topology
ScaleBandwidth(const Topology& topology, double efficiency)
{
    const auto scale = [&](uint64_t& rate) {
        rate = std::llround(efficiency * static_cast<double>(rate));
    };
    Topology scaled = topology;
    for (Dimension& dimension : scaled.m_dimensions)
    {
        scale(dimension.bandwidthBps);
    }
    if (IsEdgeList(topology))
    {
        auto graph = std::make_shared<NetworkGraph>(*topology.m_edgeList);
        for (GraphLink& link : graph->links)
        {
            scale(link.rateBps);
        }
        scaled.m_edgeList = graph;
        return scaled;
    }
    scaled = Topology(scaled.m_dimensions); // It checks the rates, and has them in its name.
    scaled.m_npuModel = topology.m_npuModel;
    scaled.m_machine = topology.m_machine;
    return scaled;
}

std::string
GetNpuModel(const Topology& topology)
{
    return topology.m_npuModel;
}

} // namespace ns3::themis
