// SPDX-License-Identifier: GPL-2.0-only

#include "fabric.h"

#include "fabric-switch.h"
#include "model/core/text.h"

#include "ns3/log.h"
#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisFabric");

Fabric::Fabric(const Topology& topology, Symmetry symmetry)
    : m_routes(topology),
      m_symmetry(std::move(symmetry)),
      m_folded(m_symmetry.GetOrder() > 1)
{
}

std::pair<uint32_t, uint32_t>
Fabric::Address(uint32_t node, uint32_t peer) const
{
    return std::max(node, peer) >= m_routes.GetNetwork().npus
               ? std::pair(node, peer)
               : std::pair(m_symmetry.Renumber(node, peer), m_symmetry.Renumber(peer, peer));
}

void
Fabric::SetBoundary(std::unique_ptr<Boundary> boundary)
{
    m_boundary = std::move(boundary);
}

uint32_t
Fabric::Add(FabricSwitch* node)
{
    m_nodes.push_back(node);
    return m_nodes.size() - 1;
}

FabricSwitch&
Fabric::GetNode(uint32_t node) const
{
    return *m_nodes.at(node);
}

std::string
Fabric::DescribeLink(uint32_t link) const
{
    const auto& ends = m_routes.GetNetwork().links[link].nodes;
    return Concat("the link from ", GetNode(ends[0]).GetName(), " to ", GetNode(ends[1]).GetName());
}

void
Fabric::Close()
{
    if (!IsClosed())
    {
        m_calendar.Stop();
    }
    m_nodes.clear();
}

void
Fabric::SetUsable(uint32_t link, bool usable)
{
    // A switch that fails takes many links with it; the nodes hear of them all at once.
    m_changes.emplace_back(link, usable);
    if (m_changes.size() == 1)
    {
        Simulator::ScheduleNow(&Fabric::Refresh, this);
    }
}

void
Fabric::Refresh()
{
    for (FabricSwitch* node : m_nodes)
    {
        node->GetLoop().CatchUp();
    }
    for (const auto& [link, usable] : std::exchange(m_changes, {}))
    {
        NS_LOG_INFO("routes now " << (usable ? "use " : "avoid ") << DescribeLink(link));
        m_routes.SetUsable(link, usable);
    }
    for (FabricSwitch* node : m_nodes)
    {
        node->Refresh();
    }
}

void
Fabric::Release(uint32_t handle)
{
    if (handle != 0)
    {
        Get(handle).hops.clear();
        Get(handle).packet = nullptr;
        m_attachments.Release(handle);
    }
}

} // namespace ns3::themis
