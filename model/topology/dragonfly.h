// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_DRAGONFLY_H
#define THEMIS_DRAGONFLY_H

#include "ns3/themis-topology.h"

namespace ns3::themis
{

/**
 * The wiring of one plane of a Dragonfly, and its minimal routes (Kim et al., ISCA 2008).
 *
 * Routers are numbered through the groups. A router's ports lead to its NPUs, then to the other
 * routers of its group, and then to other groups. A group's global links are numbered through its
 * routers, and lead to the following groups in turn, for as many whole rounds as there are ports.
 */
class Dragonfly
{
  public:
    /// \pre a Topology has checked the dimension
    explicit Dragonfly(const Dimension& dimension);

    uint32_t CountGroups() const
    {
        return m_groups;
    }

    /// \return those between any two groups
    uint32_t CountParallelLinks() const
    {
        return m_parallel;
    }

    /// \return those of one group
    uint32_t CountGlobalLinks() const
    {
        return m_parallel * (m_groups - 1);
    }

    uint32_t GetRouter(uint32_t coordinate) const
    {
        return coordinate / m_npus;
    }

    uint32_t GetGroup(uint32_t router) const
    {
        return router / m_routers;
    }

    /// \return the router that has one of a group's global links
    uint32_t GetOwner(uint32_t group, uint32_t link) const
    {
        return group * m_routers + link / m_globals;
    }

    /// \return the number that a global link has at its other end
    uint32_t Reverse(uint32_t link) const;
    /// \return the router to which one of a group's global links leads
    uint32_t GetFarRouter(uint32_t group, uint32_t link) const;
    /// \return the first of a group's links to another; the others follow at CountGroups() - 1
    uint32_t GetFirstLink(uint32_t group, uint32_t otherGroup) const;

    /// \param from, to routers of one group
    uint32_t GetLocalPort(uint32_t from, uint32_t to) const
    {
        return m_npus + to % m_routers - (to > from);
    }

    /// \return the port of a global link, at its owner
    uint32_t GetGlobalPort(uint32_t link) const
    {
        return m_npus + m_routers - 1 + link % m_globals;
    }

    bool LeadsToNpu(uint32_t port) const
    {
        return port < m_npus;
    }

    bool IsGlobal(uint32_t port) const
    {
        return port >= GetGlobalPort(0);
    }

    /// Appends a router's ports towards an NPU. To another group those are its own global links, or
    /// if it has none, the local links to the routers that have.
    void ListMinimalPorts(uint32_t router, uint32_t coordinate, std::vector<uint32_t>& ports) const;

    /// \return the global link of a minimal route to another group \param turn chooses among equals
    uint32_t PickMinimalLink(uint32_t router, uint32_t otherGroup, uint64_t turn) const;

    /// \return the links between two routers, on the first minimal route
    uint32_t CountHops(uint32_t from, uint32_t to) const;

  private:
    uint32_t m_npus;    ///< on a router
    uint32_t m_routers; ///< in a group
    uint32_t m_globals; ///< ports of a router
    uint32_t m_groups;
    uint32_t m_parallel;
};

/// \return whether it is a Dragonfly whose packets may go by way of a third group
bool HasDetours(const Dimension& dimension);
/// \return whether any of its dimensions has
bool HasDetours(const Topology& topology);
/// \return whether one of its dimensions is a Dragonfly with such routes
bool HasRoute(const Topology& topology, DragonflyRoute route);

} // namespace ns3::themis

#endif // THEMIS_DRAGONFLY_H
