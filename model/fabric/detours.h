// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_DETOURS_H
#define THEMIS_DETOURS_H

#include "node-context.h"

namespace ns3::themis
{

/**
 * The Valiant or UGAL routes of one router of a Dragonfly.
 *
 * A packet carries no record of its detour. Its hash draws one of its first group's global links,
 * and every router of that group can work out which. Its traffic class shows whether it has crossed
 * a global link, after which it goes on minimally.
 */
class Detours
{
  public:
    /// \param threshold the bytes of the minimal port's queue that UGAL overlooks
    Detours(NodeContext& node, uint64_t threshold);

    /// \return whether the destination is in another group
    bool IsFar(const Frame& packet) const
    {
        return m_dragonfly.GetGroup(FindLastRouter(packet)) != m_group;
    }

    /**
     * \pre IsFar
     * \return whether it is data, or a probe behind data, that has yet to leave its first group.
     *         The class that lends its queues has no third channel, and is never free. Its minimal
     *         routes lead from the first of those queues to the second, and so close no cycle.
     */
    static bool IsFree(const Frame& packet);

    /// \pre IsFree \return the port of the packet's detour, or else `minimal`
    Port& Choose(const Frame& packet, const Port& ingress, Port& minimal) const;

    /// \pre IsFree \param minimal ports \return all by which Choose may send a connection's packets
    std::vector<uint32_t> ListPorts(const Frame& packet,
                                    const Port& ingress,
                                    const std::vector<uint32_t>& minimal) const;

  private:
    uint32_t FindLastRouter(const Frame& packet) const;

    /// \return the port towards a global link of the group; none if the packet has had its one
    ///         local hop here, or if failures bar that way
    std::optional<uint32_t> FindPort(uint32_t link, const Frame& packet, const Port& ingress) const;

    NodeContext& m_node;
    Routes& m_routes;
    uint32_t m_dimension;
    Dragonfly m_dragonfly;
    bool m_adaptive;
    uint32_t m_router;
    uint32_t m_group;
    uint32_t m_firstNode; ///< that of router 0
    double m_threshold;
};

} // namespace ns3::themis

#endif // THEMIS_DETOURS_H
