// SPDX-License-Identifier: GPL-2.0-only

#include "bound.h"

#include "model/topology/network-graph.h"
#include "split.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

/// Where it is not certain which links a level uses, all NPUs count as one level that has them all.
LevelCosts
ListLevels(const Topology& topology, const Hierarchy& hierarchy)
{
    const auto make = [](uint32_t size, double bitsPerSecond) {
        return CollectiveScheduler::Level{0, size, 8e12 / bitsPerSecond * (size - 1) / size, 0};
    };
    LevelCosts levels;
    for (const Level& level : hierarchy.GetLevels())
    {
        // Links that cross rails can relieve a first dimension that is slow enough to set the pace.
        const Dimension& dimension = topology.GetDimension(level.dimension);
        const bool relieves = dimension.crossesRails && !levels.empty() &&
                              topology.GetDimension(0).bandwidthBps < 2 * dimension.bandwidthBps;
        if (!level.aligned || relieves || IsEdgeList(topology))
        {
            return {make(hierarchy.GetSize(), GetWidestNpu(topology))};
        }
        levels.push_back(make(level.size, static_cast<double>(dimension.bandwidthBps)));
    }
    return levels;
}

/// \return the most that a rank sends to others or gets from them
double
FindBusiestRank(const std::vector<uint64_t>& sizes, size_t ranks)
{
    std::vector<double> sums(2 * ranks);
    for (size_t i = 0; i < sizes.size(); ++i)
    {
        const double bytes = i / ranks == i % ranks ? 0 : static_cast<double>(sizes[i]);
        sums[i / ranks] += bytes;
        sums[ranks + i % ranks] += bytes;
    }
    return *std::max_element(sums.begin(), sums.end());
}

} // namespace

double
GetLowerBound(const Topology& topology,
              const Hierarchy& hierarchy,
              const Demand& demand,
              bool inNetwork)
{
    const LevelCosts levels = ListLevels(topology, hierarchy);
    if (levels.empty() || demand.kind == CollectiveKind::BARRIER)
    {
        return 0;
    }
    const auto bytes = static_cast<double>(demand.bytes);
    if (demand.kind <= CollectiveKind::ALL_GATHER)
    {
        const bool twice = demand.kind == CollectiveKind::ALL_REDUCE && !inNetwork;
        return SolveSplit(levels, bytes).busiestPs * (twice ? 2 : 1);
    }
    double slowest = 0;
    double bytesPerPs = 0;
    for (const CollectiveScheduler::Level& level : levels)
    {
        slowest = std::max(slowest, level.psPerByte);
        bytesPerPs += (1 - 1.0 / level.shrinkage) / level.psPerByte;
    }
    if (demand.kind == CollectiveKind::ALL_TO_ALL)
    {
        // What is for another coordinate of a dimension must cross that dimension.
        return demand.sizes ? FindBusiestRank(*demand.sizes, hierarchy.GetSize()) / bytesPerPs
                            : bytes * slowest;
    }
    // The root must send or get all of the buffer, or all but its own part.
    const bool whole =
        demand.kind == CollectiveKind::BROADCAST || demand.kind == CollectiveKind::REDUCE;
    return (whole ? bytes : std::max(bytes - std::ceil(bytes / hierarchy.GetSize()), 0.0)) /
           bytesPerPs;
}

double
GetWidestNpu(const Topology& topology)
{
    if (!IsEdgeList(topology))
    {
        return SumBandwidth(topology);
    }
    const auto graph = GetGraph(topology);
    std::vector<double> rates(graph->npus + graph->switches.size());
    for (const GraphLink& link : graph->links)
    {
        for (uint32_t node : link.nodes)
        {
            rates[node] += static_cast<double>(link.rateBps);
        }
    }
    return *std::max_element(rates.begin(), rates.begin() + graph->npus);
}

} // namespace ns3::themis
