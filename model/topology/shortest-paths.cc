// SPDX-License-Identifier: GPL-2.0-only

#include "shortest-paths.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr uint64_t UNREACHED = std::numeric_limits<uint64_t>::max();
/// Of entering an NPU. Each link costs 1, so this is above any count of them.
constexpr uint64_t NPU_COST = 1ULL << 32;
constexpr size_t MAX_KEPT_BYTES = 256 << 20;
/// An NPU's link that is this many times slower than another is no equal of it.
constexpr uint64_t MUCH_SLOWER = 4;
/// With more candidates to try at every node, one search for all nodes costs less.
constexpr size_t MAX_RELAYS = 64;
/// A search that has reached one in so many nodes goes on to all.
constexpr size_t NEAR_SHARE = 8;

} // namespace

ShortestPaths::ShortestPaths(const NetworkGraph& graph,
                             const std::vector<uint32_t>& links,
                             bool npusForward)
    : m_graph(graph),
      m_npusForward(npusForward)
{
    const auto add = [&](uint32_t node) {
        const auto [entry, isNew] = m_indices.emplace(node, m_nodes.size());
        if (isNew)
        {
            m_nodes.push_back({node < graph.npus});
        }
        return entry->second;
    };
    for (uint32_t index : links)
    {
        const GraphLink& link = graph.links[index];
        const uint32_t a = add(link.nodes[0]);
        const uint32_t b = add(link.nodes[1]);
        m_nodes[a].edges.push_back({{index, link.ports[0], link.nodes[1]}, b});
        m_nodes[b].edges.push_back({{index, link.ports[1], link.nodes[0]}, a});
    }
    for (Node& node : m_nodes)
    {
        std::sort(node.edges.begin(), node.edges.end(), [](const Edge& a, const Edge& b) {
            return a.exit.port < b.exit.port;
        });
    }
    FindComponents();
    FindRacks();
    if (graph.IsEdgeList())
    {
        FindServerSwitches();
    }
}

void
ShortestPaths::FindComponents()
{
    for (Node& first : m_nodes)
    {
        if (first.npu || first.component != NONE)
        {
            continue;
        }
        first.component = m_componentSizes.size();
        std::vector<const Node*> members{&first};
        for (size_t i = 0; i < members.size(); ++i)
        {
            for (const Edge& edge : members[i]->edges)
            {
                if (Node& next = m_nodes[edge.neighbour]; !next.npu && next.component == NONE)
                {
                    next.component = first.component;
                    next.place = members.size();
                    members.push_back(&next);
                }
            }
        }
        m_componentSizes.push_back(members.size());
    }
}

void
ShortestPaths::FindRacks()
{
    std::map<std::vector<uint32_t>, uint32_t> known;
    for (Node& node : m_nodes)
    {
        std::map<uint32_t, std::vector<uint32_t>> byComponent;
        for (const Edge& edge : node.edges)
        {
            if (const Node& next = m_nodes[edge.neighbour]; node.npu && !next.npu)
            {
                byComponent[next.component].push_back(edge.neighbour);
            }
        }
        for (auto& [component, switches] : byComponent)
        {
            std::sort(switches.begin(), switches.end());
            const auto [rack, isNew] = known.emplace(switches, m_racks.size());
            if (isNew)
            {
                m_racks.push_back({component, switches});
            }
            node.racks.push_back(rack->second);
        }
    }
}

void
ShortestPaths::FindServerSwitches()
{
    // Failed links count too, since a failure does not move a switch into a server.
    std::vector<uint32_t> npus(m_graph.npus + m_graph.switches.size());
    std::vector<bool> stacked(npus.size());
    for (const GraphLink& link : m_graph.links)
    {
        const auto [low, high] = link.nodes;
        npus[high] += low < m_graph.npus;
        if (low >= m_graph.npus)
        {
            stacked[low] = stacked[high] = true;
        }
    }
    for (const auto& [node, index] : m_indices)
    {
        m_nodes[index].inServer =
            node >= m_graph.npus && !stacked[node] && npus[node] < m_graph.npus;
    }
}

std::optional<uint32_t>
ShortestPaths::FindRackIn(uint32_t component, const Node& npu) const
{
    const auto found = std::find_if(npu.racks.begin(), npu.racks.end(), [&](uint32_t rack) {
        return m_racks[rack].component == component;
    });
    return found == npu.racks.end() ? std::nullopt : std::optional(*found);
}

std::optional<uint32_t>
ShortestPaths::FindRack(uint32_t fromSwitch, uint32_t to) const
{
    return FindRackIn(m_nodes[m_indices.at(fromSwitch)].component, m_nodes[m_indices.at(to)]);
}

bool
ShortestPaths::NeedsNpus(uint32_t from, uint32_t to) const
{
    const Node& source = m_nodes[m_indices.at(from)];
    const Node& target = m_nodes[m_indices.at(to)];
    return std::none_of(source.edges.begin(), source.edges.end(), [&](const Edge& edge) {
        return edge.exit.node == to || FindRackIn(m_nodes[edge.neighbour].component, target);
    });
}

bool
ShortestPaths::DoSwitchesJoinAll() const
{
    std::vector<uint32_t> npus(m_componentSizes.size());
    for (const Node& node : m_nodes)
    {
        for (uint32_t rack : node.racks)
        {
            ++npus[m_racks[rack].component];
        }
    }
    return std::find(npus.begin(), npus.end(), m_graph.npus) != npus.end();
}

void
ShortestPaths::MakeRoom(size_t bytes)
{
    if ((m_keptBytes += bytes) > MAX_KEPT_BYTES)
    {
        m_keptBytes = bytes;
        m_costs.clear();
        for (Rack& rack : m_racks)
        {
            rack.distances = std::vector<uint32_t>();
        }
    }
}

uint32_t
ShortestPaths::CountLinks(const Node& from, const Node& to)
{
    const std::optional<uint32_t> found = FindRackIn(from.component, to);
    if (!found)
    {
        return NONE;
    }
    Rack& rack = m_racks[*found];
    if (rack.distances.empty())
    {
        MakeRoom(m_componentSizes[rack.component] * sizeof(uint32_t));
        rack.distances.assign(m_componentSizes[rack.component], NONE);
        std::vector<uint32_t> open = rack.switches;
        for (uint32_t index : open)
        {
            rack.distances[m_nodes[index].place] = 0;
        }
        for (size_t i = 0; i < open.size() && open.size() < rack.distances.size(); ++i)
        {
            const Node& node = m_nodes[open[i]];
            for (const Edge& edge : node.edges)
            {
                if (const Node& next = m_nodes[edge.neighbour];
                    !next.npu && rack.distances[next.place] == NONE)
                {
                    rack.distances[next.place] = rack.distances[node.place] + 1;
                    open.push_back(edge.neighbour);
                }
            }
        }
    }
    return rack.distances[from.place];
}

uint32_t
ShortestPaths::CountDirectLinks(const Node& from, uint32_t to)
{
    uint32_t least = NONE;
    for (const Edge& edge : from.edges)
    {
        if (edge.neighbour == to)
        {
            return 1;
        }
        const Node& next = m_nodes[edge.neighbour];
        const uint32_t links = next.npu ? NONE : CountLinks(next, m_nodes[to]);
        least = std::min(least, links == NONE ? NONE : links + 2);
    }
    return least;
}

void
ShortestPaths::FindRelays()
{
    m_relays.emplace();
    for (uint32_t index = 0; index < m_nodes.size() && !m_relaysAreMany; ++index)
    {
        const std::vector<uint32_t>& racks = m_nodes[index].racks;
        m_relaysAreMany = racks.size() * racks.size() > MAX_RELAYS;
        for (size_t i = 0; i < racks.size() && !m_relaysAreMany; ++i)
        {
            for (size_t j = 0; j < i; ++j)
            {
                (*m_relays)[std::minmax(m_racks[racks[i]].component, m_racks[racks[j]].component)]
                    .push_back(index);
            }
        }
    }
}

std::optional<uint32_t>
ShortestPaths::CountRelayedLinks(const Node& from, uint32_t to)
{
    if (from.npu)
    {
        return CountDirectLinks(from, to);
    }
    if (!m_relays)
    {
        FindRelays();
    }
    std::vector<uint32_t> relays;
    for (const Edge& edge : m_nodes[to].edges)
    {
        if (m_nodes[edge.neighbour].npu)
        {
            relays.push_back(edge.neighbour);
        }
    }
    for (uint32_t rack : m_nodes[to].racks)
    {
        const auto found = m_relays->find(std::minmax(from.component, m_racks[rack].component));
        if (found != m_relays->end())
        {
            if (found->second.size() > MAX_RELAYS)
            {
                return std::nullopt;
            }
            relays.insert(relays.end(), found->second.begin(), found->second.end());
        }
    }
    if (m_relaysAreMany || relays.size() > MAX_RELAYS)
    {
        return std::nullopt;
    }
    uint32_t least = NONE;
    for (uint32_t relay : relays)
    {
        if (const uint32_t links = CountLinks(from, m_nodes[relay]); links != NONE)
        {
            least = std::min(least, links + 1 + CountDirectLinks(m_nodes[relay], to));
        }
    }
    return least;
}

uint64_t
ShortestPaths::Costs::Find(uint32_t node) const
{
    if (!all.empty())
    {
        return all[node];
    }
    const auto found = std::lower_bound(near.begin(), near.end(), std::pair(node, uint64_t{0}));
    return found != near.end() && found->first == node ? found->second : UNREACHED;
}

const ShortestPaths::Costs&
ShortestPaths::GetCosts(uint32_t from, uint32_t to)
{
    // Each search goes at least twice as far as the last, so all of them cost as much as two.
    size_t wanted = 0;
    if (const auto found = m_costs.find(to); found != m_costs.end())
    {
        if (!found->second.all.empty() || found->second.Find(from) != UNREACHED)
        {
            return found->second;
        }
        wanted = 2 * found->second.near.size();
    }
    std::vector<uint64_t>& labels = m_labels;
    labels.resize(m_nodes.size(), UNREACHED);
    std::vector<uint32_t> reached{to};
    // A link has one of two costs, so a queue for each stays in order, and Dijkstra needs no heap.
    std::array<std::queue<std::pair<uint64_t, uint32_t>>, 2> open;
    open[0].emplace(labels[to] = 0, to);
    uint64_t radius = UNREACHED; // The labels up to it are final.
    for (size_t settled = 0; !open[0].empty() || !open[1].empty(); ++settled)
    {
        auto& least =
            open[open[0].empty() || (!open[1].empty() && open[1].front() < open[0].front())];
        const auto [cost, index] = least.front();
        least.pop();
        const bool few = reached.size() * NEAR_SHARE < m_nodes.size();
        if (few && cost >= labels[from] && settled >= wanted)
        {
            radius = cost;
            break;
        }
        const Node& node = m_nodes[index];
        const uint64_t further = cost + 1 + node.npu * NPU_COST;
        for (const Edge& edge : node.edges)
        {
            if (uint64_t& label = labels[edge.neighbour]; further < label)
            {
                if (few && label == UNREACHED)
                {
                    reached.push_back(edge.neighbour);
                }
                open[node.npu].emplace(label = further, edge.neighbour);
            }
        }
    }
    Costs costs;
    if (radius == UNREACHED)
    {
        costs.all = std::exchange(labels, {});
    }
    else
    {
        std::sort(reached.begin(), reached.end());
        for (uint32_t index : reached)
        {
            if (const uint64_t cost = std::exchange(labels[index], UNREACHED); cost <= radius)
            {
                costs.near.emplace_back(index, cost);
            }
        }
    }
    MakeRoom(costs.all.size() * sizeof(costs.all[0]) + costs.near.size() * sizeof(costs.near[0]));
    return m_costs[to] = std::move(costs);
}

std::vector<ShortestPaths::Exit>
ShortestPaths::ListExits(uint32_t from, uint32_t to)
{
    const auto source = m_indices.find(from);
    const auto target = m_indices.find(to);
    if (source == m_indices.end() || target == m_indices.end())
    {
        return {};
    }
    const Node& here = m_nodes[source->second];
    const Node& there = m_nodes[target->second];
    for (const Edge& edge : there.edges)
    {
        if (edge.exit.node == from)
        {
            const GraphLink& link = m_graph.links[edge.exit.link];
            return {{edge.exit.link, link.ports[link.nodes[1] == from], to}};
        }
    }

    std::vector<Exit> exits;
    const auto keepCheapest = [&](const auto& getCost) {
        uint64_t least = UNREACHED - 1;
        for (const Edge& edge : here.edges)
        {
            if (const uint64_t cost = getCost(edge.neighbour); cost <= least)
            {
                exits.resize(cost < least ? 0 : exits.size());
                exits.push_back(edge.exit);
                least = cost;
            }
        }
    };
    keepCheapest([&](uint32_t next) {
        const uint32_t links = m_nodes[next].npu ? NONE : CountLinks(m_nodes[next], there);
        return links == NONE ? UNREACHED : links;
    });
    if (exits.empty() && m_npusForward)
    {
        bool known = true;
        keepCheapest([&](uint32_t next) {
            const std::optional<uint32_t> links = CountRelayedLinks(m_nodes[next], target->second);
            known = known && links;
            return links.value_or(NONE) == NONE ? UNREACHED : *links;
        });
        if (exits.empty() || !known)
        {
            exits.clear();
            const Costs& costs = GetCosts(source->second, target->second);
            keepCheapest([&](uint32_t next) {
                const uint64_t cost = costs.Find(next);
                return cost == UNREACHED ? UNREACHED : cost + m_nodes[next].npu * NPU_COST;
            });
        }
    }
    if (exits.size() > 1 && m_graph.IsEdgeList())
    {
        KeepToServer(here, exits);
    }
    return exits;
}

void
ShortestPaths::KeepToServer(const Node& from, std::vector<Exit>& exits) const
{
    const auto keepOnly = [&](const auto& isKept) {
        if (std::any_of(exits.begin(), exits.end(), isKept))
        {
            exits.erase(std::stable_partition(exits.begin(), exits.end(), isKept), exits.end());
        }
    };
    keepOnly([&](const Exit& exit) {
        return exit.node >= m_graph.npus && m_graph.switches[exit.node - m_graph.npus].nvSwitch;
    });
    if (!from.npu)
    {
        return;
    }
    const auto getRate = [&](const Exit& exit) { return m_graph.links[exit.link].rateBps; };
    const auto isInServer = [&](const Exit& exit) {
        return m_nodes[m_indices.at(exit.node)].inServer;
    };
    std::array<uint64_t, 2> sums{};
    for (const Exit& exit : exits)
    {
        sums[isInServer(exit)] += getRate(exit);
    }
    if (sums[1] > sums[0])
    {
        keepOnly(isInServer);
    }
    uint64_t fastest = 0;
    for (const Exit& exit : exits)
    {
        fastest = std::max(fastest, getRate(exit));
    }
    keepOnly([&](const Exit& exit) {
        return exit.node < m_graph.npus || MUCH_SLOWER * getRate(exit) > fastest;
    });
}

} // namespace ns3::themis
