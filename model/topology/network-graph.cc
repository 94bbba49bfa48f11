// SPDX-License-Identifier: GPL-2.0-only

#include "network-graph.h"

#include "dragonfly.h"
#include "links.h"

#include <cmath>
#include <map>

namespace ns3::themis
{

namespace
{

uint32_t
DivideUp(uint32_t count, uint32_t size)
{
    return (count + size - 1) / size;
}

/// Adds one dimension to a graph, a group of NPUs at a time.
class DimensionBuilder
{
  public:
    DimensionBuilder(const Topology& topology, uint32_t index, NetworkGraph& graph)
        : m_topology(topology),
          m_dimension(topology.GetDimension(index)),
          m_index(index),
          m_graph(graph)
    {
    }

    /// \param first the group's NPU at coordinate 0
    void AddGroup(uint32_t first, uint32_t island)
    {
        m_first = first;
        m_island = island;
        m_firstPort = GetFirstPort(m_topology, first, m_index);
        const uint32_t size = m_dimension.size;
        if (IsSwitched(m_dimension))
        {
            for (uint32_t plane = 0; plane < m_dimension.planes; ++plane)
            {
                m_dimension.wiring == Wiring::DRAGONFLY ? AddDragonfly(plane) : AddPlane(plane);
            }
        }
        else if (m_dimension.wiring == Wiring::MESH)
        {
            for (uint32_t i = 1; i < size; ++i)
            {
                Link(GetNpu(i - 1), m_firstPort, GetNpu(i), m_firstPort + (i + 1 < size), 1);
            }
        }
        else if (m_dimension.wiring == Wiring::RING && size > 2)
        {
            for (uint32_t i = 0; i < size; ++i)
            {
                Link(GetNpu(i), m_firstPort, GetNpu((i + 1) % size), m_firstPort + 1, 1).dateline =
                    i == size - 1;
            }
        }
        else
        {
            for (uint32_t i = 0; i < size; ++i)
            {
                for (uint32_t j = i + 1; j < size; ++j)
                {
                    Link(GetNpu(i), m_firstPort + j - 1, GetNpu(j), m_firstPort + i, 1);
                }
            }
        }
    }

  private:
    uint32_t GetNpu(uint32_t coordinate) const
    {
        return m_topology.GetPeer(m_first, m_index, coordinate);
    }

    /// \param speed as a multiple of an NPU's link
    GraphLink& Link(uint32_t a, uint32_t portOfA, uint32_t b, uint32_t portOfB, double speed)
    {
        const auto rate = static_cast<uint64_t>(
            std::llround(speed * static_cast<double>(GetLinkRate(m_dimension))));
        const double delay = GetLinkDelay(m_dimension, std::min(a, b) >= m_graph.npus);
        GraphLink link{{a, b}, {portOfA, portOfB}, rate, delay, m_index, m_island};
        link.credits = m_dimension.credits;
        return m_graph.links.emplace_back(link);
    }

    uint32_t AddSwitch(const GraphSwitch& node)
    {
        m_graph.switches.emplace_back(node).member = m_first;
        return m_graph.npus + m_graph.switches.size() - 1;
    }

    /// \return the first of some like switches that each lead down to the same coordinates
    uint32_t AddTier(GraphSwitch node, uint32_t count)
    {
        const uint32_t first = m_graph.npus + m_graph.switches.size();
        for (uint32_t i = 0; i < count; ++i, node.spine += node.spine != GraphSwitch::NO_SPINE)
        {
            AddSwitch(node);
        }
        return first;
    }

    void AddDragonfly(uint32_t plane)
    {
        const Dragonfly dragonfly(m_dimension);
        const uint32_t first = m_graph.npus + m_graph.switches.size();
        const uint32_t leaf = m_dimension.leaf;
        for (uint32_t router = 0; router < m_dimension.size / leaf; ++router)
        {
            AddSwitch({m_index, GraphSwitch::NO_SPINE, router * leaf});
            for (uint32_t i = 0; i < leaf; ++i)
            {
                Link(GetNpu(router * leaf + i), m_firstPort + plane, first + router, i, 1);
            }
            for (uint32_t other = router - router % m_dimension.pod; other < router; ++other)
            {
                Link(first + other,
                     dragonfly.GetLocalPort(other, router),
                     first + router,
                     dragonfly.GetLocalPort(router, other),
                     1);
            }
        }
        for (uint32_t group = 0; group < dragonfly.CountGroups(); ++group)
        {
            for (uint32_t link = 0; link < dragonfly.CountGlobalLinks(); ++link)
            {
                const uint32_t near = dragonfly.GetOwner(group, link);
                if (const uint32_t far = dragonfly.GetFarRouter(group, link); near < far)
                {
                    const uint32_t back = dragonfly.GetGlobalPort(dragonfly.Reverse(link));
                    Link(first + near, dragonfly.GetGlobalPort(link), first + far, back, 1)
                        .dateline = true;
                }
            }
        }
    }

    /// Joins the NPUs of this rail from a coordinate on to a leaf.
    void FillLeaf(uint32_t node, uint32_t plane)
    {
        const GraphSwitch& leaf = m_graph.switches[node - m_graph.npus];
        for (uint32_t i = 0; i < leaf.downPorts; ++i)
        {
            Link(GetNpu(leaf.firstCoordinate + i),
                 m_firstPort + plane,
                 node,
                 m_first % leaf.rails * leaf.downPorts + i,
                 1);
        }
    }

    void AddPlane(uint32_t plane)
    {
        const uint32_t server = m_topology.GetDimension(0).size;
        const uint32_t sharers = m_dimension.sharedLeaves ? server : 1;
        m_leaves.resize(m_dimension.planes);
        if (m_first % sharers != 0)
        {
            for (const uint32_t node : m_leaves[plane])
            {
                FillLeaf(node, plane);
            }
            return;
        }
        m_leaves[plane].clear();
        const uint32_t size = m_dimension.size;
        const uint32_t spines = m_dimension.spines;
        const bool flat = m_dimension.wiring == Wiring::SWITCH;
        const bool threeTiers = m_dimension.wiring == Wiring::FAT_TREE;
        const uint32_t leaf = flat ? size : m_dimension.leaf;
        const uint32_t pod = threeTiers ? leaf * m_dimension.pod : size;
        const uint32_t coresPerSpine = threeTiers ? m_dimension.cores / spines : 0;
        const uint32_t rails = m_dimension.wiring == Wiring::RAIL ? server : 1;
        const uint32_t rail = m_first % rails;

        const uint32_t firstCore =
            AddTier({m_index, plane * m_dimension.cores, 0, pod, DivideUp(size, pod)},
                    coresPerSpine * spines);
        m_firstSpines.resize(m_dimension.planes);
        for (uint32_t podStart = 0; podStart < size; podStart += pod)
        {
            const uint32_t leaves = DivideUp(std::min(pod, size - podStart), leaf);
            if (!flat && rail == 0)
            {
                m_firstSpines[plane] = AddTier({m_index,
                                                threeTiers ? GraphSwitch::NO_SPINE : plane * spines,
                                                podStart,
                                                leaf,
                                                leaves,
                                                coresPerSpine,
                                                rails},
                                               spines);
            }
            for (uint32_t core = 0; core < coresPerSpine * spines; ++core)
            {
                Link(m_firstSpines[plane] + core / coresPerSpine,
                     leaves + core % coresPerSpine,
                     firstCore + core,
                     podStart / pod,
                     GetCoreSpeed(m_dimension, server));
            }
            for (uint32_t l = 0; l < leaves; ++l)
            {
                const uint32_t start = podStart + l * leaf;
                const uint32_t npus = std::min(leaf, size - start);
                const uint32_t node =
                    AddSwitch({m_index,
                               flat && m_dimension.planes > 1 ? plane : GraphSwitch::NO_SPINE,
                               start,
                               1,
                               npus,
                               flat ? 0 : spines,
                               sharers});
                FillLeaf(m_leaves[plane].emplace_back(node), plane);
                for (uint32_t spine = 0; spine < spines && !flat; ++spine)
                {
                    Link(node,
                         sharers * npus + spine,
                         m_firstSpines[plane] + spine,
                         rail * leaves + l,
                         GetUplinkSpeed(m_dimension, server));
                }
            }
        }
    }

    const Topology& m_topology;
    const Dimension& m_dimension;
    uint32_t m_index;
    NetworkGraph& m_graph;
    uint32_t m_firstPort = 0;
    uint32_t m_first = 0;
    uint32_t m_island = 0;
    std::vector<uint32_t> m_firstSpines;         ///< in each plane; rails keep those of rail 0
    std::vector<std::vector<uint32_t>> m_leaves; ///< the same, where they share the leaves
};

} // namespace

std::string
NetworkGraph::GetName(uint32_t node) const
{
    return node < npus ? "npu" + std::to_string(node)
                       : "switch" + std::to_string(IsEdgeList() ? fileIds[node] : node - npus);
}

std::shared_ptr<const NetworkGraph>
GetGraph(const Topology& topology)
{
    if (topology.m_edgeList)
    {
        return topology.m_edgeList;
    }
    auto graph = std::make_shared<NetworkGraph>();
    graph->npus = topology.GetNNpus();
    // An island is known by the last dimension that it spans, and by its first NPU.
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> islands;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        const Dimension& dimension = topology.GetDimension(d);
        DimensionBuilder builder(topology, d, *graph);
        const bool joinsRails = dimension.wiring == Wiring::RAIL || dimension.sharedLeaves;
        const uint32_t last = FindLastOfMesh(topology, d);
        for (uint32_t npu = 0; npu < graph->npus && dimension.size > 1; ++npu)
        {
            if (topology.GetCoordinate(npu, d) != 0)
            {
                continue;
            }
            uint32_t first = joinsRails ? topology.GetPeer(npu, 0, 0) : npu;
            for (uint32_t other = 0; other <= last; ++other)
            {
                first = FindLastOfMesh(topology, other) == last ? topology.GetPeer(first, other, 0)
                                                                : first;
            }
            builder.AddGroup(npu, islands.try_emplace({last, first}, islands.size()).first->second);
        }
    }
    return graph;
}

uint64_t
CountAllPorts(const Dimension& dimension, uint32_t npus, uint32_t rails)
{
    uint64_t ports = uint64_t{CountPorts(dimension)} * npus;
    const uint64_t copies =
        uint64_t{dimension.planes} * (npus / dimension.size / (dimension.sharedLeaves ? rails : 1));
    if (dimension.wiring == Wiring::DRAGONFLY)
    {
        const Dragonfly dragonfly(dimension);
        ports += copies * dragonfly.CountGroups() *
                 (dimension.pod * (dimension.pod - 1) + dragonfly.CountGlobalLinks());
    }
    if (IsTree(dimension))
    {
        const uint64_t leaves = DivideUp(dimension.size, dimension.leaf);
        const uint64_t cores = dimension.wiring == Wiring::FAT_TREE
                                   ? uint64_t{DivideUp(leaves, dimension.pod)} * dimension.cores
                                   : 0;
        ports += 2 * (leaves * dimension.spines + cores) * copies;
    }
    return ports;
}

bool
IsEdgeList(const Topology& topology)
{
    return topology.m_edgeList != nullptr;
}

} // namespace ns3::themis
