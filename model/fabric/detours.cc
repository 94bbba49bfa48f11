// SPDX-License-Identifier: GPL-2.0-only

#include "detours.h"

#include "fabric-switch.h"

namespace ns3::themis
{

namespace
{

const GraphSwitch&
GetGraphSwitch(const NodeContext& node)
{
    const NetworkGraph& graph = node.fabric->GetRoutes().GetNetwork();
    return graph.switches[node.number - graph.npus];
}

} // namespace

Detours::Detours(NodeContext& node, uint64_t threshold)
    : m_node(node),
      m_routes(node.fabric->GetRoutes()),
      m_dimension(GetGraphSwitch(node).dimension),
      m_dragonfly(m_routes.GetTopology().GetDimension(m_dimension)),
      m_adaptive(m_routes.GetTopology().GetDimension(m_dimension).route == DragonflyRoute::UGAL),
      m_router(m_dragonfly.GetRouter(GetGraphSwitch(node).firstCoordinate)),
      m_group(m_dragonfly.GetGroup(m_router)),
      m_firstNode(node.number - m_router),
      m_threshold(static_cast<double>(threshold))
{
}

bool
Detours::IsFree(const Frame& packet)
{
    return (packet.type == FrameType::DATA || packet.type == FrameType::PROBE) &&
           packet.dataClass != LENT_DATA_CLASS &&
           packet.trafficClass == DATA_CLASS + 2 * packet.dataClass;
}

uint32_t
Detours::FindLastRouter(const Frame& packet) const
{
    return m_dragonfly.GetRouter(
        m_routes.GetTopology().GetCoordinate(packet.destination, m_dimension));
}

std::optional<uint32_t>
Detours::FindPort(uint32_t link, const Frame& packet, const Port& ingress) const
{
    const uint32_t owner = m_dragonfly.GetOwner(m_group, link);
    const uint32_t global = m_dragonfly.GetGlobalPort(link);
    const uint32_t port = owner == m_router ? global : m_dragonfly.GetLocalPort(m_router, owner);
    // A detour that had to go round a failure too would need a fourth channel.
    const bool open =
        (owner == m_router || m_dragonfly.LeadsToNpu(ingress.index)) &&
        m_routes.IsUsable(m_node.number, port) && m_routes.IsUsable(m_firstNode + owner, global) &&
        m_routes.HasMinimalRoute(m_firstNode + m_dragonfly.GetFarRouter(m_group, link),
                                 packet.destination);
    return open ? std::optional(port) : std::nullopt;
}

Port&
Detours::Choose(const Frame& packet, const Port& ingress, Port& minimal) const
{
    // Its own salt would tie the draw to what the group's first router does among equal ports.
    const uint64_t salt =
        ~m_node.fabric->GetNode(m_firstNode + m_dragonfly.GetOwner(m_group, 0)).GetSalt();
    const auto link = static_cast<uint32_t>(Mix(HashConnection(salt, packet), packet.sequence) %
                                            m_dragonfly.CountGlobalLinks());
    const std::optional<uint32_t> port = FindPort(link, packet, ingress);
    if (!port)
    {
        return minimal;
    }
    Port& detour = *m_node.ports[*port];
    // The second router chooses only where the first could not, since both ways led here.
    if (!m_adaptive ||
        (!m_dragonfly.LeadsToNpu(ingress.index) && !m_dragonfly.IsGlobal(minimal.index)))
    {
        return detour;
    }
    const auto getWait = [&](const Port& egress, double overlooked) {
        const double bytes =
            static_cast<double>(egress.queuedBytes + packet.GetWireSize()) - overlooked;
        return static_cast<double>(std::max<Tick>(egress.busyUntil - m_node.GetNow(), 0)) +
               bytes * egress.ticksPerByte;
    };
    const uint32_t last = FindLastRouter(packet);
    const uint32_t hops = !m_dragonfly.IsGlobal(*port) + 1 +
                          m_dragonfly.CountHops(m_dragonfly.GetFarRouter(m_group, link), last);
    return getWait(minimal, m_threshold) * m_dragonfly.CountHops(m_router, last) <=
                   getWait(detour, 0) * hops
               ? minimal
               : detour;
}

std::vector<uint32_t>
Detours::ListPorts(const Frame& packet,
                   const Port& ingress,
                   const std::vector<uint32_t>& minimal) const
{
    std::set<uint32_t> ports;
    for (uint32_t link = 0; link < m_dragonfly.CountGlobalLinks(); ++link)
    {
        if (const std::optional<uint32_t> port = FindPort(link, packet, ingress))
        {
            ports.insert(*port);
        }
    }
    if (ports.empty() || m_dragonfly.LeadsToNpu(ingress.index))
    {
        ports.insert(minimal.begin(), minimal.end());
    }
    return {ports.begin(), ports.end()};
}

} // namespace ns3::themis
