// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NETWORK_GRAPH_H
#define THEMIS_NETWORK_GRAPH_H

#include "ns3/themis-topology.h"

#include <array>

namespace ns3::themis
{

/// A full-duplex link. Nodes are numbered with the NPUs first.
struct GraphLink
{
    std::array<uint32_t, 2> nodes; ///< an NPU or the lower tier first
    std::array<uint32_t, 2> ports;
    uint64_t rateBps;
    double delayPs;
    uint32_t dimension;
    /// Numbers the part of a dimension, or of a mesh, within which routes may go round this link if
    /// it fails.
    uint32_t island;
    /// It joins a ring's last and first coordinates, or two groups of a Dragonfly.
    bool dateline = false;
    double errorRate = 0;
    bool credits = false; ///< as in Dimension
};

/**
 * A switch of a tree. Its first ports lead down, each to `span` coordinates, and the rest lead up.
 * A Dragonfly's router has its NPUs from `firstCoordinate` on, and the ports that Dragonfly says.
 * In an edge list only `dimension` and `nvSwitch` are set.
 */
struct GraphSwitch
{
    static constexpr uint32_t NO_SPINE = ~0U;

    uint32_t dimension = 0;
    uint32_t spine = NO_SPINE; ///< its number among the top switches of its group
    uint32_t firstCoordinate = 0;
    uint32_t span = 1;
    uint32_t downPorts = 0; ///< for each rail
    uint32_t upPorts = 0;
    uint32_t rails = 1;    ///< groups that it serves, which differ in dimension 1 alone
    uint32_t member = 0;   ///< an NPU of its group
    bool nvSwitch = false; ///< the file says so
};

/// The nodes and links of a network.
struct NetworkGraph
{
    uint32_t npus = 0;
    std::vector<GraphSwitch> switches;
    std::vector<GraphLink> links;
    std::vector<uint32_t> fileIds;     ///< of each node, if it came from an edge list
    std::vector<std::string> warnings; ///< about that file

    bool IsEdgeList() const
    {
        return !fileIds.empty();
    }

    /// \return "npu3", or "switch0"; an edge list's switches keep their numbers
    std::string GetName(uint32_t node) const;
};

/// \return an edge list's graph, or else the one that the dimensions describe
std::shared_ptr<const NetworkGraph> GetGraph(const Topology& topology);

bool IsEdgeList(const Topology& topology);

/// \return how many ports GetGraph would make for dimensions, at most
/// \param rails the size of the first dimension
uint64_t CountAllPorts(const Dimension& dimension, uint32_t npus, uint32_t rails);

} // namespace ns3::themis

#endif // THEMIS_NETWORK_GRAPH_H
