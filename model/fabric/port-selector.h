// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PORT_SELECTOR_H
#define THEMIS_PORT_SELECTOR_H

#include "detours.h"
#include "flowlet-table.h"
#include "model/core/hash.h"
#include "node-context.h"

#include "ns3/themis-routing-policy.h"

namespace ns3::themis
{

/// \param salt a node's \return what that node goes by to keep a packet's connection to one path
inline uint64_t
HashConnection(uint64_t salt, const Frame& packet)
{
    const uint64_t flow = packet.type == FrameType::IP ? packet.sequence
                          : packet.entropy != 0        ? uint32_t{packet.entropy} << 16
                                                       : packet.dataClass << 8 | packet.queuePair;
    return Mix(Mix(salt, uint64_t{packet.source} << 32 | packet.destination), flow);
}

/// Picks a packet's output port: the routes list those of equal cost, and a RoutingPolicy chooses.
class PortSelector
{
  public:
    explicit PortSelector(NodeContext& node)
        : m_node(node)
    {
    }

    /// \throws InputError if no policy has that name
    void SetPolicy(const std::string& name);

    /// Call it once the node is in its fabric, with the attributes of those names.
    void Join(const Time& flowletGap, uint64_t ugalThreshold);

    /// \return whether the packets of a connection can overtake each other
    bool Reorders() const
    {
        return m_reorders;
    }

    /// \param ingress if given, it remembers a destination to which only one port leads
    Port& Select(const Frame& packet, Port* ingress = nullptr);

    /// \return all the ports by which Select may send the data that a probe follows
    std::vector<uint32_t> ListPorts(const Frame& probe, const Port& ingress) const;

    /// Routes have changed.
    void Refresh()
    {
        m_stale = true;
    }

  private:
    /// \param memory if given, it remembers a destination to which only one port leads
    Port& SelectMinimal(const Frame& packet, Port* memory);

    NodeContext& m_node;
    const RoutingPolicy* m_policy = nullptr;
    bool m_ecmp = false; ///< the policy takes the hash modulo the ports, and need not be asked
    bool m_reorders = false;
    bool m_stale = true;
    std::optional<Routes::TreeRoutes> m_tree;
    std::unique_ptr<FlowletTable> m_flowlets; ///< null unless the policy is flowlet
    std::unique_ptr<Detours> m_detours;       ///< null unless the node is a router that has them
};

} // namespace ns3::themis

#endif // THEMIS_PORT_SELECTOR_H
