// SPDX-License-Identifier: GPL-2.0-only

#include "link-loads.h"

#include "model/algorithm/member-order.h"
#include "model/core/hash.h"
#include "model/topology/framing.h"

#include <numeric>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_KNOWN = 256;

std::vector<uint32_t>
ListLinks(const NetworkGraph& graph)
{
    std::vector<uint32_t> all(graph.links.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

/// \return the sends of one step, or of all if the pattern is a list
SendList
ListSends(const Pattern& pattern, uint32_t size, uint32_t step)
{
    if (const SendList* list = pattern.GetList(size))
    {
        return *list;
    }
    SendList sends;
    Step transfers;
    for (uint32_t member = 0; member < size; ++member)
    {
        pattern.GetStep(false, size, member, step, transfers);
        for (const Transfer& send : transfers.sends)
        {
            sends.push_back({step, member, send.peer, send.piece});
        }
    }
    return sends;
}

} // namespace

LinkLoads::LinkLoads(const Topology& topology)
    : m_graph(GetGraph(topology)),
      m_paths(*m_graph, ListLinks(*m_graph), true)
{
}

const LinkLoads::Loads&
LinkLoads::Measure(const Hierarchy& hierarchy,
                   const Level& level,
                   const Pattern& pattern,
                   const std::vector<Level>* grid,
                   bool even)
{
    uint64_t npus = 0;
    for (uint32_t rank = 0; rank < hierarchy.GetSize(); ++rank)
    {
        npus = Mix(npus, hierarchy.GetNpu(rank));
    }
    if (m_known.size() == MAX_KNOWN)
    {
        m_known.clear();
    }
    const auto [entry, fresh] =
        m_known.try_emplace({npus, level.stride, level.size, &pattern, grid != nullptr, even});
    Loads& loads = entry->second;
    const uint32_t steps = pattern.GetList(level.size) ? 1 : pattern.CountSteps(level.size, 0);
    const uint32_t repeats = pattern.RepeatsFirstStep() ? steps : 1;
    const MemberOrder order(level.size, 0, grid);
    for (uint32_t step = 0; fresh && step < steps; step += repeats)
    {
        double latency = 0;
        std::map<uint32_t, double> links;
        for (const CollectiveAlgorithm::Send& send : ListSends(pattern, level.size, step))
        {
            const double part = 1.0 * repeats * send.piece.count / send.piece.slices / level.size;
            for (uint32_t group = 0; group < hierarchy.GetSize() / level.size; ++group)
            {
                const uint32_t first =
                    group / level.stride * level.stride * level.size + group % level.stride;
                const auto getNpu = [&](uint32_t member) {
                    return hierarchy.GetNpu(level.GetPeer(first, order.GetPlace(member)));
                };
                latency = std::max(latency,
                                   Follow(getNpu(send.from), getNpu(send.to), part, even, links));
            }
        }
        double busiest = 0;
        for (const auto& [link, time] : links)
        {
            loads.links[link] += time;
            busiest = std::max(busiest, time);
        }
        loads.psPerByte += busiest;
        loads.latencyPs += latency * repeats;
    }
    return loads;
}

double
LinkLoads::Follow(uint32_t from,
                  uint32_t to,
                  double part,
                  bool even,
                  std::map<uint32_t, double>& links)
{
    double latency = 0;
    for (std::map<uint32_t, double> front = {{from, part}}; !front.empty();)
    {
        double longest = 0;
        for (const auto& [node, flow] : std::exchange(front, {}))
        {
            std::vector<ShortestPaths::Exit> exits = m_paths.ListExits(node, to);
            if (!even && node != from) // A NIC stripes over its own ports in any case.
            {
                exits = {exits[Mix(Mix(node, from), to) % exits.size()]};
            }
            const double each = flow / static_cast<double>(exits.size());
            for (const ShortestPaths::Exit& exit : exits)
            {
                const GraphLink& link = m_graph->links[exit.link];
                links[2 * exit.link + (link.nodes[1] == node)] +=
                    each * 8e12 / static_cast<double>(link.rateBps);
                front[exit.node] += each;
                longest =
                    std::max(longest,
                             link.delayPs + (node == from ? 0
                                                          : DEFAULT_PAYLOAD * 8e12 /
                                                                static_cast<double>(link.rateBps)));
            }
        }
        front.erase(to);
        latency += longest;
    }
    return latency;
}

} // namespace ns3::themis
