// SPDX-License-Identifier: GPL-2.0-only

#include "routes.h"

#include "links.h"
#include "shortest-paths.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// Pairs of a node and a destination whose ports are remembered.
constexpr size_t MAX_SEARCHED = 1 << 20;

} // namespace

Routes::Routes(const Topology& topology)
    : m_topology(topology),
      m_graph(GetGraph(topology)),
      m_links(m_graph->npus + m_graph->switches.size()),
      m_strides{1}
{
    std::vector<uint32_t> all(m_graph->links.size());
    std::iota(all.begin(), all.end(), 0);
    for (uint32_t index : all)
    {
        const GraphLink& link = m_graph->links[index];
        for (int end : {0, 1})
        {
            std::vector<uint32_t>& ports = m_links[link.nodes[end]];
            ports.resize(std::max<size_t>(ports.size(), link.ports[end] + 1));
            ports[link.ports[end]] = index;
        }
    }
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        m_dragonflies.emplace_back();
        if (topology.GetDimension(d).wiring == Wiring::DRAGONFLY)
        {
            m_dragonflies.back().emplace(topology.GetDimension(d));
        }
        m_branches = m_branches || m_graph->IsEdgeList() || topology.GetDimension(d).planes > 1;
        m_strides.push_back(m_strides.back() * topology.GetDimension(d).size);
    }
    if (m_graph->IsEdgeList())
    {
        m_edgeList = std::make_shared<ShortestPaths>(*m_graph, all, true);
    }
}

const Topology&
Routes::GetTopology() const
{
    return m_topology;
}

const NetworkGraph&
Routes::GetNetwork() const
{
    return *m_graph;
}

uint32_t
Routes::GetNPorts(uint32_t node) const
{
    return m_links[node].size();
}

const GraphLink&
Routes::GetLink(uint32_t node, uint32_t port) const
{
    return m_graph->links[m_links[node][port]];
}

const std::vector<uint32_t>&
Routes::ListPorts(uint32_t node, uint32_t destination)
{
    m_ports.clear();
    if (destination >= m_graph->npus)
    {
        const auto link =
            std::find_if(m_links[node].begin(), m_links[node].end(), [&](uint32_t index) {
                return m_graph->links[index].nodes[1] == destination;
            });
        m_ports.push_back(link - m_links[node].begin());
        return m_ports;
    }
    if (!m_edgeList && m_failed.empty())
    {
        ListHealthyPorts(node, destination);
        return m_ports;
    }
    if (m_searched.size() > MAX_SEARCHED)
    {
        m_searched.clear();
    }
    std::vector<uint32_t>& ports = m_searched[uint64_t{node} << 32 | destination];
    if (ports.empty())
    {
        if (!Search(node, destination))
        {
            ListHealthyPorts(node, destination);
        }
        ports = m_ports;
    }
    return ports;
}

void
Routes::ListHealthyPorts(uint32_t node, uint32_t destination)
{
    if (m_edgeList)
    {
        for (const ShortestPaths::Exit& exit : m_edgeList->ListExits(node, destination))
        {
            m_ports.push_back(exit.port);
        }
        return;
    }
    ListRegularPorts(node, destination, m_ports);
}

void
Routes::ListRegularPorts(uint32_t node, uint32_t destination, std::vector<uint32_t>& ports) const
{
    PortRange range{};
    if (node < m_graph->npus)
    {
        const Hop hop = GetNextHop(m_topology, node, destination);
        range = {GetFirstPort(m_topology, node, hop.dimension) + hop.port,
                 m_topology.GetDimension(hop.dimension).planes};
    }
    else if (const GraphSwitch& router = m_graph->switches[node - m_graph->npus];
             const auto& dragonfly = m_dragonflies[router.dimension])
    {
        dragonfly->ListMinimalPorts(dragonfly->GetRouter(router.firstCoordinate),
                                    m_topology.GetCoordinate(destination, router.dimension),
                                    ports);
    }
    else
    {
        range = GetTreeRoutes(node).Find(destination);
    }
    for (uint32_t port = range.first; port < range.first + range.count; ++port)
    {
        ports.push_back(port);
    }
}

std::vector<uint32_t>
Routes::ListIntactPorts(uint32_t node, uint32_t destination) const
{
    std::vector<uint32_t> ports;
    ListRegularPorts(node, destination, ports);
    const auto isBroken = [&](uint32_t port) {
        const GraphLink& link = GetLink(node, port);
        const uint32_t next = link.nodes[link.nodes[0] == node];
        return !IsUsable(node, port) ||
               (next >= m_graph->npus && !HasMinimalRoute(next, destination));
    };
    ports.erase(std::remove_if(ports.begin(), ports.end(), isBroken), ports.end());
    return ports;
}

bool
Routes::HasMinimalRoute(uint32_t node, uint32_t destination) const
{
    return m_failed.empty() || !ListIntactPorts(node, destination).empty();
}

bool
Routes::CrossesMeshAsUsual(uint32_t npu, uint32_t destination, uint32_t last) const
{
    while (npu != destination)
    {
        const Hop hop = GetNextHop(m_topology, npu, destination);
        if (hop.dimension > last)
        {
            break;
        }
        if (!IsUsable(npu, GetFirstPort(m_topology, npu, hop.dimension) + hop.port))
        {
            return false;
        }
        npu = hop.next;
    }
    return true;
}

bool
Routes::IsUsable(uint32_t node, uint32_t port) const
{
    return m_failed.count(m_links[node][port]) == 0;
}

std::optional<Routes::TreeRoutes>
Routes::FindTreeRoutes(uint32_t node) const
{
    return node < m_graph->npus || m_edgeList || !m_failed.empty() ||
                   m_dragonflies[m_graph->switches[node - m_graph->npus].dimension]
               ? std::nullopt
               : std::optional(GetTreeRoutes(node));
}

Routes::TreeRoutes
Routes::GetTreeRoutes(uint32_t node) const
{
    const GraphSwitch& tree = m_graph->switches[node - m_graph->npus];
    const uint64_t stride = m_strides[tree.dimension];
    const uint32_t period = m_strides[tree.dimension + 1];
    const auto clip = [period](uint64_t npus) {
        return static_cast<uint32_t>(std::min<uint64_t>(npus, period));
    };
    const bool ofOneRail = m_topology.GetDimension(tree.dimension).crossesRails &&
                           !m_topology.GetDimension(tree.dimension).sharedLeaves &&
                           tree.upPorts > 0;
    return {period,
            clip(tree.firstCoordinate * stride),
            clip(tree.span * stride * tree.downPorts),
            clip(tree.span * stride),
            tree.rails,
            tree.downPorts,
            {tree.rails * tree.downPorts, tree.upPorts},
            ofOneRail ? m_strides[1] : 0,
            tree.member % m_strides[1]};
}

bool
Routes::Search(uint32_t node, uint32_t destination)
{
    uint32_t port = 0;
    uint32_t target = destination;
    if (!m_edgeList)
    {
        // The packet leaves this island at the NPU that has the destination's coordinates so far.
        const bool npu = node < m_graph->npus;
        const uint32_t d = npu ? GetNextHop(m_topology, node, destination).dimension
                               : m_graph->switches[node - m_graph->npus].dimension;
        const uint32_t member = npu ? node : m_graph->switches[node - m_graph->npus].member;
        // The shortest paths of a Dragonfly may cross two global links, so they are a last resort.
        if (m_dragonflies[d] && !(m_ports = ListIntactPorts(node, destination)).empty())
        {
            return true;
        }
        // So are those of a mesh, which turn in any order.
        const uint32_t last = FindLastOfMesh(m_topology, d);
        if (m_topology.GetDimension(d).wiring == Wiring::MESH &&
            CrossesMeshAsUsual(node, destination, last))
        {
            return false;
        }
        port = npu ? GetFirstPort(m_topology, node, d) : 0;
        target = member - member % m_strides[last + 1] + destination % m_strides[last + 1];
    }
    if (m_links[node].empty())
    {
        return false;
    }
    const auto damaged = m_damaged.find(m_graph->links[m_links[node][port]].island);
    if (damaged == m_damaged.end())
    {
        return false;
    }
    if (!damaged->second)
    {
        std::vector<uint32_t> usable;
        for (uint32_t link = 0; link < m_graph->links.size(); ++link)
        {
            if (m_graph->links[link].island == damaged->first && m_failed.count(link) == 0)
            {
                usable.push_back(link);
            }
        }
        // Where an edge list's switches do all the forwarding, a failure does not teach it to NPUs.
        const bool npusForward = !m_edgeList || !m_edgeList->DoSwitchesJoinAll();
        damaged->second = std::make_shared<ShortestPaths>(*m_graph, usable, npusForward);
    }
    for (const ShortestPaths::Exit& exit : damaged->second->ListExits(node, target))
    {
        m_ports.push_back(exit.port);
    }
    return !m_ports.empty();
}

std::vector<const GraphLink*>
Routes::Trace(uint32_t source, uint32_t destination)
{
    std::vector<const GraphLink*> path;
    for (uint32_t node = source; node != destination && path.size() < m_links.size();)
    {
        const auto getLink = [&](uint32_t port) -> const GraphLink& { return GetLink(node, port); };
        const std::vector<uint32_t>& ports = ListPorts(node, destination);
        const GraphLink& link =
            getLink(*std::max_element(ports.begin(), ports.end(), [&](uint32_t a, uint32_t b) {
                return getLink(a).rateBps < getLink(b).rateBps;
            }));
        path.push_back(&link);
        node = link.nodes[link.nodes[0] == node];
    }
    return path;
}

void
Routes::SetUsable(uint32_t link, bool usable)
{
    if (usable)
    {
        m_failed.erase(link);
    }
    else
    {
        m_failed.insert(link);
    }
    const uint32_t island = m_graph->links[link].island;
    m_damaged[island] = nullptr;
    if (usable && std::none_of(m_failed.begin(), m_failed.end(), [&](uint32_t other) {
            return m_graph->links[other].island == island;
        }))
    {
        m_damaged.erase(island);
    }
    if (!m_searched.empty())
    {
        m_searched.clear();
    }
}

uint32_t
Routes::GetSwitch(uint32_t npu, uint32_t dimension, uint32_t turn) const
{
    const uint32_t port =
        GetFirstPort(m_topology, npu, dimension) + turn % m_topology.GetDimension(dimension).planes;
    return GetLink(npu, port).nodes[1];
}

} // namespace ns3::themis
