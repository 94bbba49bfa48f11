// SPDX-License-Identifier: GPL-2.0-only

#include "group-links.h"

#include "model/core/hash.h"
#include "model/topology/dragonfly.h"

#include <algorithm>

namespace ns3::themis
{

GroupLinks::GroupLinks(const GroupView& group)
    : m_group(group),
      m_topology(group.topology),
      m_level(group.level)
{
}

GroupLinks::Path
GroupLinks::Find(uint32_t from, uint32_t to)
{
    if (std::max(from, to) == m_level.size)
    { // One of the two links to another member.
        const uint32_t place = std::min(from, to);
        const uint32_t other = (place + 1) % m_level.size;
        const Path both = place == from ? Find(place, other) : Find(other, place);
        return {{both.links[place == to]}, both.latencyPs / 2, both.psPerByte, 0};
    }
    Path path;
    const uint32_t target = GetNpu(to);
    for (uint32_t at = GetNpu(from); at != target;)
    {
        const Hop hop = GetNextHop(m_topology, at, target);
        Cross(path, {at, hop.dimension, FROM_NPU, hop.port}, hop.psPerByte);
        if (hop.links > 2 && m_group.trunks)
        {
            IsTree(m_topology.GetDimension(hop.dimension)) ? CrossTree(path, at, hop)
                                                           : CrossDragonfly(path, at, hop);
        }
        if (hop.links > 1)
        {
            Cross(path, {hop.next, hop.dimension, TO_NPU, 0}, hop.psPerByte);
        }
        path.latencyPs += hop.latencyPs;
        path.relayPsPerByte += hop.psPerByte * hop.links;
        at = hop.next;
    }
    path.relayPsPerByte = std::max(path.relayPsPerByte - path.psPerByte, 0.0);
    return path;
}

uint32_t
GroupLinks::GetNpu(uint32_t place) const
{
    return m_group.hierarchy.GetNpu(m_level.GetPeer(m_group.root, place));
}

void
GroupLinks::CrossTree(Path& path, uint32_t from, const Hop& hop)
{
    const Dimension& dimension = m_topology.GetDimension(hop.dimension);
    const uint32_t sharers = dimension.sharedLeaves ? m_topology.GetDimension(0).size : 1;
    // A packet is stored and forwarded on single links, however many others there are.
    const double uplink = dimension.oversubscription * dimension.spines / dimension.leaf / sharers;
    const double core = hop.links > 4 ? uplink * dimension.cores / dimension.spines /
                                                dimension.pod * dimension.coreOversubscription -
                                            1
                                      : 0;
    path.relayPsPerByte += 2 * hop.psPerByte * (uplink - 1 + core);

    // Where a group keeps to one rail, those on the leaf's other rails do as it does.
    const uint32_t rails = m_level.aligned ? sharers : 1;
    const auto cross = [&](Kind up, uint32_t span, uint32_t links, double oversubscription) {
        const double yield = m_group.paced && oversubscription > 1 ? PACED_YIELD : 1;
        const uint32_t ways = m_group.even ? 1 : links;
        const uint32_t drawn = m_group.even ? 1 : rails; // Spread evenly, one stands for all.
        const uint32_t npus = span * sharers * drawn / rails;
        for (uint32_t i = 0; i < 2 * drawn; ++i)
        {
            const uint32_t npu = i % 2 == 0 ? from : hop.next;
            const uint32_t first = m_topology.GetCoordinate(npu, hop.dimension) / span * span;
            const uint32_t way = Mix(Mix(from + i / 2, hop.next + i / 2), m_group.draw) % ways;
            Cross(path,
                  {m_topology.GetPeer(npu - npu % sharers, hop.dimension, first),
                   hop.dimension,
                   up + i % 2,
                   way},
                  hop.psPerByte * oversubscription * ways / npus / yield);
        }
    };
    cross(LEAF_UP, dimension.leaf, dimension.spines, dimension.oversubscription);
    if (hop.links > 4 && dimension.coreOversubscription > 1) // Else the leaves' links fill first.
    {
        cross(POD_UP,
              dimension.leaf * dimension.pod,
              dimension.cores,
              dimension.oversubscription * dimension.coreOversubscription);
    }
}

void
GroupLinks::CrossDragonfly(Path& path, uint32_t from, const Hop& hop)
{
    const Dimension& dimension = m_topology.GetDimension(hop.dimension);
    const Dragonfly dragonfly(dimension);
    const uint32_t source = dragonfly.GetRouter(m_topology.GetCoordinate(from, hop.dimension));
    const uint32_t target = dragonfly.GetRouter(m_topology.GetCoordinate(hop.next, hop.dimension));
    const uint32_t group = dragonfly.GetGroup(source);
    const uint32_t otherGroup = dragonfly.GetGroup(target);
    const auto cross = [&](Kind kind, uint32_t router, uint32_t number, double links) {
        Cross(path,
              {m_topology.GetPeer(from, hop.dimension, router * dimension.leaf),
               hop.dimension,
               kind,
               number},
              hop.psPerByte / links);
    };
    const auto crossLocal = [&](uint32_t a, uint32_t b) {
        if (a != b)
        {
            cross(LOCAL, a, b, 1);
        }
    };
    if (group == otherGroup)
    {
        crossLocal(source, target);
        return;
    }
    const uint32_t parallel = dragonfly.CountParallelLinks();
    if (HasDetours(dimension))
    {
        // All but the direct links are crossed twice. UGAL does at least as well as Valiant.
        const bool always = dimension.route == DragonflyRoute::VALIANT;
        const double links = (dragonfly.CountGlobalLinks() + (always ? 0 : parallel)) / 2.0;
        cross(GROUP_OUT, group * dimension.pod, 0, links);
        cross(GROUP_IN, otherGroup * dimension.pod, 0, links);
        // Each group on the way has a local link to cross, unless the packet is at the right router
        // already. The first and the last group share that load, on all their local links.
        if (const double routers = dimension.pod; routers > 1)
        {
            for (const uint32_t end : {group, otherGroup})
            {
                cross(LOCAL,
                      end * dimension.pod,
                      end * dimension.pod,
                      routers * routers / (always ? 1.5 : 1));
            }
        }
        const uint32_t more = always ? CountMostLinks(dimension) + 2 - hop.links : 0;
        path.latencyPs += hop.latencyPs / hop.links * more;
        path.relayPsPerByte += hop.psPerByte * more;
        return;
    }
    if (m_group.even && parallel > 1)
    {
        cross(GLOBAL, group * dimension.pod, otherGroup, parallel);
        return;
    }
    const uint32_t link =
        dragonfly.PickMinimalLink(source, otherGroup, Mix(Mix(from, hop.next), m_group.draw));
    crossLocal(source, dragonfly.GetOwner(group, link));
    cross(GLOBAL, group * dimension.pod, link, 1);
    crossLocal(dragonfly.GetFarRouter(group, link), target);
}

void
GroupLinks::Cross(Path& path, const Key& key, double time)
{
    const auto [entry, fresh] = m_numbers.try_emplace(key, psPerByte.size());
    if (fresh)
    {
        psPerByte.push_back(time);
    }
    path.links.push_back(entry->second);
    path.psPerByte = std::max(path.psPerByte, time);
}

} // namespace ns3::themis
