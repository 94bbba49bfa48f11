// SPDX-License-Identifier: GPL-2.0-only

#include "link-totals.h"

#include "model/core/byte-packing.h"
#include "model/fabric/fabric-switch.h"
#include "model/mpi/ranks.h"

namespace ns3::themis
{

LinkTotals::LinkTotals(Fabric& fabric)
    : m_fabric(fabric)
{
    const NetworkGraph& graph = fabric.GetRoutes().GetNetwork();
    const Tick now = Simulator::Now().GetTimeStep();
    for (const GraphLink& link : graph.links)
    {
        for (const int end : {0, 1})
        {
            // A folded switch has just the ports that lead to NPUs which are simulated.
            if (fabric.HasNode(link.nodes[link.nodes[end] < graph.npus ? end : 0]))
            {
                m_simulated.push_back(ReadOwn(link, end));
                m_busyUntil = std::max(m_busyUntil, std::min(FindPort(link, end).busyUntil, now));
            }
        }
    }
    if (CountRanks() > 1)
    {
        AddOtherRanks();
    }
}

const Port&
LinkTotals::FindPort(const GraphLink& link, int end) const
{
    const auto [node, port] = m_fabric.GetSymmetry().Fold(m_fabric.GetRoutes(), link, end);
    return m_fabric.GetNode(node).GetPort(port);
}

LinkTotals::Total
LinkTotals::ReadOwn(const GraphLink& link, int end) const
{
    const Port& port = FindPort(link, end);
    return {&link, end, port.GetWork(Simulator::Now().GetTimeStep()), port.GetMaxQueuedBytes()};
}

void
LinkTotals::AddOtherRanks()
{
    std::string own;
    Pack(own, m_busyUntil);
    for (size_t index = 0; index < m_simulated.size(); ++index)
    {
        if (const Total& total = m_simulated[index]; m_fabric.IsLocal(total.link->nodes[total.end]))
        {
            Pack(own, index);
            Pack(own, total.work);
            Pack(own, total.maxQueueBytes);
        }
    }
    for (const std::string& part : GatherFromRanks(own))
    {
        Unpacker bytes(part);
        m_busyUntil = std::max(m_busyUntil, bytes.Take<Tick>());
        while (!bytes.IsAtEnd())
        {
            Total& total = m_simulated[bytes.Take<size_t>()];
            total.work = bytes.Take<Port::Work>();
            total.maxQueueBytes = bytes.Take<uint64_t>();
        }
    }
}

LinkTotals::Total
LinkTotals::Get(const GraphLink& link, int end) const
{
    // A network is folded only within one process.
    return m_fabric.IsFolded() ? ReadOwn(link, end)
                               : m_simulated[2 * (&link - m_simulated[0].link) + end];
}

} // namespace ns3::themis
