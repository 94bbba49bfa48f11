// SPDX-License-Identifier: GPL-2.0-only

#include "plan-connections.h"

namespace ns3::themis
{

namespace
{

/// A credit may queue, and a run does not keep exactly to its forecast.
constexpr double ROUND_TRIP_MARGIN = 2;
/// A credit and its ACK take 2 % of what a message of this size does.
constexpr double SMALL_MESSAGE_BYTES = 8192;

} // namespace

ConnectionPool::ConnectionPool(const Plan& plan,
                               const Topology& topology,
                               const MscclSlicing& slicing,
                               BlockBuilder& builder,
                               uint32_t mostLinks)
    : m_plan(plan),
      m_routes(topology),
      m_slicing(slicing),
      m_builder(builder),
      m_mostLinks(mostLinks)
{
}

const ConnectionPool::Way&
ConnectionPool::GetWay(uint32_t from, uint32_t to)
{
    const auto [entry, fresh] = m_ways.try_emplace({from, to});
    Way& way = entry->second;
    if (fresh)
    {
        const uint32_t source = m_plan.hierarchy->GetNpu(from);
        const uint32_t destination = m_plan.hierarchy->GetNpu(to);
        const std::vector<uint32_t> ports = m_routes.ListPorts(source, destination);
        const auto rate =
            static_cast<double>(m_routes.GetLink(source, ports[0]).rateBps * ports.size());
        way = {ports[0], 8e12 / rate, m_plan.costs.overheadPs};
        const std::vector<const GraphLink*> path = m_routes.Trace(source, destination);
        way.shared =
            path.size() > 2 || (path.size() == 2 && path[0]->nodes[1] < m_routes.GetNetwork().npus);
        for (const GraphLink* link : path)
        {
            way.roundTripPs += 2 * (link->delayPs + 8e12 * GetWireBytes(m_plan.costs.payloadBytes) /
                                                        static_cast<double>(link->rateBps));
        }
        const uint32_t server = GetServerSize(m_routes.GetTopology());
        way.roundTripPs += source / server != destination / server ? 2 * m_plan.costs.proxyPs : 0;
    }
    return way;
}

uint32_t
ConnectionPool::GetLongestStep(const Way& way) const
{
    const uint64_t slice = std::min(m_slicing.chunkBytes, m_slicing.sliceBytes);
    const auto bytes = static_cast<double>(slice * m_slicing.group * (m_slicing.window - 1));
    return bytes * way.psPerByte >= way.roundTripPs
               ? MSCCL_MAX_COUNT
               : std::min(m_slicing.group * m_slicing.window, MSCCL_MAX_COUNT);
}

BlockBuilder::Ends
ConnectionPool::Take(uint32_t from, uint32_t to, uint32_t strand, uint32_t count, double startPs)
{
    const Way& way = GetWay(from, to);
    // Large chunks go in rounds, each of which is the plan in small.
    const auto slice = static_cast<double>(std::min(m_slicing.chunkBytes, m_slicing.sliceBytes));
    double& busyPs = m_busyPs[{from, way.port}];
    busyPs = std::max(busyPs, startPs * slice / static_cast<double>(m_slicing.chunkBytes));

    std::vector<Link>& links = m_links[{from, to, strand}];
    links.erase(std::remove_if(links.begin(),
                               links.end(),
                               [&](const Link& link) {
                                   return !m_builder.HasRoom(from, link.ends.sender, 1) ||
                                          !m_builder.HasRoom(to, link.ends.receiver, 1);
                               }),
                links.end());
    // It stays on a connection for as long as it can, since that saves a dependence. But a credit
    // may be late by all that the window has queued, and is a burden beside a small message.
    const bool spreads =
        count * slice < SMALL_MESSAGE_BYTES || (way.shared && links.size() < m_plan.window);
    auto link = std::find_if(links.begin(), links.end(), [&](const Link& one) {
        return one.freePs[0] <= (spreads ? 0 : busyPs);
    });
    if (link == links.end() && (links.empty() || (links.size() < m_mostLinks &&
                                                  m_builder.CountFreeChannels(from, to) > 0)))
    {
        link = links.insert(link,
                            {m_builder.Connect(from, to), std::vector<double>(m_slicing.window)});
    }
    else if (link == links.end())
    {
        link = std::min_element(links.begin(), links.end(), [](const Link& a, const Link& b) {
            return a.freePs[0] < b.freePs[0];
        });
    }
    std::rotate(links.begin(), link, link + 1);

    std::vector<double>& freePs = links[0].freePs;
    for (uint32_t sent = 0; sent < count; sent += m_slicing.group)
    {
        busyPs += std::min(count - sent, m_slicing.group) * slice * way.psPerByte;
        freePs.erase(freePs.begin());
        freePs.push_back(busyPs + ROUND_TRIP_MARGIN * way.roundTripPs);
    }
    return links[0].ends;
}

} // namespace ns3::themis
