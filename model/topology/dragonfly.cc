// SPDX-License-Identifier: GPL-2.0-only

#include "dragonfly.h"

#include <algorithm>

namespace ns3::themis
{

Dragonfly::Dragonfly(const Dimension& dimension)
    : m_npus(dimension.leaf),
      m_routers(dimension.pod),
      m_globals(dimension.globalLinks),
      m_groups(dimension.size / m_npus / m_routers),
      m_parallel(m_groups > 1 ? m_routers * m_globals / (m_groups - 1) : 0)
{
}

uint32_t
Dragonfly::Reverse(uint32_t link) const
{
    const uint32_t ahead = link % (m_groups - 1);
    return link - ahead + (m_groups - 2 - ahead);
}

uint32_t
Dragonfly::GetFarRouter(uint32_t group, uint32_t link) const
{
    return GetOwner((group + 1 + link % (m_groups - 1)) % m_groups, Reverse(link));
}

uint32_t
Dragonfly::GetFirstLink(uint32_t group, uint32_t otherGroup) const
{
    return (otherGroup + m_groups - group - 1) % m_groups;
}

void
Dragonfly::ListMinimalPorts(uint32_t router,
                            uint32_t coordinate,
                            std::vector<uint32_t>& ports) const
{
    const uint32_t last = GetRouter(coordinate);
    const uint32_t group = GetGroup(router);
    if (GetGroup(last) == group)
    {
        ports.push_back(last == router ? coordinate % m_npus : GetLocalPort(router, last));
        return;
    }
    const size_t before = ports.size();
    const uint32_t first = GetFirstLink(group, GetGroup(last));
    for (uint32_t link = first; link < CountGlobalLinks(); link += m_groups - 1)
    {
        if (GetOwner(group, link) == router)
        {
            ports.push_back(GetGlobalPort(link));
        }
    }
    if (ports.size() > before)
    {
        return;
    }
    for (uint32_t link = first; link < CountGlobalLinks(); link += m_groups - 1)
    {
        const uint32_t port = GetLocalPort(router, GetOwner(group, link));
        if (ports.size() == before || ports.back() != port)
        {
            ports.push_back(port);
        }
    }
}

uint32_t
Dragonfly::PickMinimalLink(uint32_t router, uint32_t otherGroup, uint64_t turn) const
{
    // Of the rounds of links, those from `begin` to `end` have theirs at this router.
    const uint32_t first = GetFirstLink(GetGroup(router), otherGroup);
    const auto countBelow = [&](uint32_t place) {
        return std::min((place * m_globals + m_groups - 2 - first) / (m_groups - 1), m_parallel);
    };
    const uint32_t begin = countBelow(router % m_routers);
    const uint32_t end = countBelow(router % m_routers + 1);
    return first +
           (m_groups - 1) * (end > begin ? begin + turn % (end - begin) : turn % m_parallel);
}

uint32_t
Dragonfly::CountHops(uint32_t from, uint32_t to) const
{
    const uint32_t group = GetGroup(from);
    if (GetGroup(to) == group)
    {
        return from != to;
    }
    const uint32_t link = PickMinimalLink(from, GetGroup(to), 0);
    return (GetOwner(group, link) != from) + 1 + (GetFarRouter(group, link) != to);
}

bool
HasDetours(const Dimension& dimension)
{
    return dimension.route != DragonflyRoute::MINIMAL;
}

bool
HasDetours(const Topology& topology)
{
    return HasRoute(topology, DragonflyRoute::VALIANT) || HasRoute(topology, DragonflyRoute::UGAL);
}

bool
HasRoute(const Topology& topology, DragonflyRoute route)
{
    bool found = false;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        const Dimension& dimension = topology.GetDimension(d);
        found = found || (dimension.wiring == Wiring::DRAGONFLY && dimension.route == route);
    }
    return found;
}

} // namespace ns3::themis
