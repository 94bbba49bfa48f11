// SPDX-License-Identifier: GPL-2.0-only

#include "uet-network.h"

#include "model/fabric/fabric-switch.h"

#include <cmath>
#include <numeric>

namespace ns3::themis
{

namespace
{

constexpr uint32_t SAMPLED_PEERS = 64;
constexpr double UNTRIMMED_QUEUE_BDPS = 5;
constexpr double TRIMMED_TARGET_RTTS = 0.75;
/// The timeout is this, and the time to send so many full queues, or one for each link.
constexpr double TIMEOUT_MARGIN = 15e-6;
constexpr size_t TIMEOUT_QUEUES = 6;
/// Seconds, which keeps the backoff within the clock's range.
constexpr double LONGEST_TIMEOUT = 400;
constexpr double LEAST_GRANT_RATE = 0.01;

double
ToTicks(double seconds)
{
    return seconds * static_cast<double>(Seconds(1).GetTimeStep());
}

/// \return the rate of a dimension's links to NPUs over that of its thinnest tier; infinite if
/// packets also go sideways, as they do round a ring
double
MeasureOversubscription(const NetworkGraph& graph, uint32_t dimension)
{
    constexpr uint32_t UNREACHED = ~0U;
    std::vector<uint32_t> tiers(graph.npus + graph.switches.size(), UNREACHED);
    std::fill_n(tiers.begin(), graph.npus, 0);
    std::vector<double> rates;
    for (uint32_t tier = 0; rates.empty() || rates.back() > 0; ++tier)
    {
        double& rate = rates.emplace_back();
        for (const GraphLink& link : graph.links)
        {
            const auto [low, high] = std::minmax(tiers[link.nodes[0]], tiers[link.nodes[1]]);
            if ((link.dimension != dimension && !graph.IsEdgeList()) || link.credits || low != tier)
            {
                continue;
            }
            if (low == high)
            {
                return INFINITY;
            }
            tiers[link.nodes[tiers[link.nodes[0]] == tier]] = tier + 1;
            rate += static_cast<double>(link.rateBps);
        }
    }
    return rates.size() > 1 ? rates[0] / *std::min_element(rates.begin(), rates.end() - 1) : 1;
}

} // namespace

UetNetwork::UetNetwork(Fabric& fabric, const UetSettings& settings)
    : m_fabric(fabric),
      m_settings(settings)
{
    const Topology& topology = fabric.GetRoutes().GetTopology();
    if (IsEdgeList(topology))
    {
        const uint32_t far = FindFarthest(0, 1, topology.GetNNpus()).second;
        m_roundTrips.assign(topology.GetNDimensions(),
                            FindFarthest(far, 1, topology.GetNNpus()).first);
        return;
    }
    for (uint32_t d = 0, stride = 1; d < topology.GetNDimensions();
         stride *= topology.GetDimension(d++).size)
    {
        m_roundTrips.push_back(FindFarthest(0, stride, topology.GetDimension(d).size).first);
    }
}

double
UetNetwork::Measure(const std::vector<const GraphLink*>& links) const
{
    const FrameSizes& sizes = GetSizes(m_settings.framing);
    return std::accumulate(links.begin(), links.end(), 0.0, [&](double sum, const GraphLink* link) {
        return sum + 2e-12 * link->delayPs +
               8.0 * (m_settings.payload + sizes.overhead + sizes.ack) /
                   static_cast<double>(link->rateBps);
    });
}

std::pair<double, uint32_t>
UetNetwork::FindFarthest(uint32_t npu, uint32_t stride, uint32_t count) const
{
    std::pair<double, uint32_t> farthest(0, npu);
    for (uint64_t i = 0; i <= SAMPLED_PEERS; ++i)
    {
        const uint32_t peer = stride * std::min<uint32_t>(i * count / SAMPLED_PEERS, count - 1);
        if (peer != npu)
        {
            farthest = std::max(farthest, {Measure(m_fabric.GetRoutes().Trace(npu, peer)), peer});
        }
    }
    return farthest;
}

double
UetNetwork::GetDepth(double rtt, double bytesPerSecond, double bdps) const
{
    const double packet =
        (m_settings.payload + GetSizes(m_settings.framing).overhead) / bytesPerSecond;
    return std::ceil(bdps * std::ceil(rtt / packet) - 1e-9) * packet;
}

double
UetNetwork::GetQueueBdps() const
{
    return m_settings.queueBdps > 0 ? m_settings.queueBdps
           : m_settings.trims       ? 1
                                    : UNTRIMMED_QUEUE_BDPS;
}

void
UetNetwork::EquipPorts() const
{
    m_fabric.framing = m_settings.framing;
    const NetworkGraph& graph = m_fabric.GetRoutes().GetNetwork();
    for (uint32_t node = 0; node < graph.npus + graph.switches.size(); ++node)
    {
        for (uint32_t index = 0;
             m_fabric.HasNode(node) && index < m_fabric.GetNode(node).GetNPorts();
             ++index)
        {
            Port& port = m_fabric.GetNode(node).GetPort(index);
            // A packet on NVLink may be on its way from any dimension.
            const double rtt = port.credits
                                   ? *std::max_element(m_roundTrips.begin(), m_roundTrips.end())
                                   : m_roundTrips[port.dimension];
            // A byte more keeps rounding from deciding whether the last packet fits.
            const auto getTicks = [&](double bdps) {
                return ToTicks(GetDepth(rtt, ToTicks(1) / port.ticksPerByte, bdps)) +
                       port.ticksPerByte;
            };
            port.uet.depth = getTicks(GetQueueBdps());
            port.uet.markFrom = getTicks(m_settings.markFromBdps);
            port.uet.markAll = getTicks(m_settings.markAllBdps);
            port.uet.trims = m_settings.trims;
            port.uet.marksLastHop = !m_settings.credit;
            if (node >= graph.npus && port.peer && port.peer->owner->GetGraphNode() < graph.npus)
            {
                port.uet.neighbour = port.peer->owner->GetGraphNode();
            }
            port.maxWireBytes =
                std::max(port.maxWireBytes,
                         m_settings.payload + GetSizes(m_settings.framing).overhead);
        }
        if (m_fabric.HasNode(node))
        {
            m_fabric.GetNode(node).ExpectMingling();
        }
    }
}

const UetPath*
UetNetwork::FindPath(uint32_t source, uint32_t destination)
{
    Routes& routes = m_fabric.GetRoutes();
    const NetworkGraph& graph = routes.GetNetwork();
    const std::vector<const GraphLink*> links = routes.Trace(source, destination);
    unsigned dimensions = 0;
    double rate = INFINITY;
    bool lossless = false;
    bool overflows = false;
    uint32_t node = source;
    for (const GraphLink* link : links)
    {
        dimensions |= 1U << (graph.IsEdgeList() ? 0 : link->dimension);
        if (!link->credits && (node < graph.npus || std::isinf(rate)))
        {
            double sum = 0;
            for (const uint32_t port : routes.ListPorts(node, destination))
            {
                sum += static_cast<double>(routes.GetLink(node, port).rateBps) / 8;
            }
            rate = std::min(rate, sum);
        }
        node = link->nodes[link->nodes[0] == node];
    }
    if (std::isinf(rate))
    {
        return nullptr;
    }
    for (size_t i = 0; i + 1 < links.size(); ++i)
    {
        const bool holds = m_settings.pfc || links[i]->credits || m_settings.cbfc ||
                           routes.GetTopology().GetDimension(links[i]->dimension).cbfc;
        lossless = lossless || holds;
        overflows = overflows || !holds;
    }
    double rtt = 0;
    for (; dimensions != 0; dimensions &= dimensions - 1)
    {
        rtt += m_roundTrips[__builtin_ctz(dimensions)];
    }
    rtt = std::max(rtt, Measure(links));
    const double queues =
        static_cast<double>(std::max(links.size(), TIMEOUT_QUEUES)) *
        GetDepth(rtt, rate, std::max(GetQueueBdps(), lossless ? UNTRIMMED_QUEUE_BDPS : 0));

    const std::tuple key(rtt, rate, queues, overflows && !m_settings.trims);
    auto found = m_paths.find(key);
    if (found == m_paths.end())
    {
        const double target = m_settings.target > 0 ? m_settings.target
                              : m_settings.trims    ? TRIMMED_TARGET_RTTS * rtt
                                                    : rtt;
        const Nscc::Constants constants(rtt,
                                        rate,
                                        target,
                                        m_settings.payload,
                                        GetSizes(m_settings.framing).overhead);
        // A queue that a user has made small must not take the timeout below the round trip.
        const double timeout =
            std::min(TIMEOUT_MARGIN + std::max(queues, 2 * rtt), LONGEST_TIMEOUT);
        found = m_paths
                    .emplace(key,
                             UetPath{constants,
                                     m_settings.timeout > 0 ? m_settings.timeout
                                                            : std::llround(ToTicks(timeout)),
                                     std::llround(constants.GetCeiling(rtt)),
                                     std::get<bool>(key)})
                    .first;
    }
    return &found->second;
}

double
UetNetwork::GetLeastGrantRate(uint32_t dimension) const
{
    const auto [entry, fresh] = m_leastRates.try_emplace(dimension);
    if (fresh)
    {
        const double ratio = MeasureOversubscription(m_fabric.GetRoutes().GetNetwork(), dimension);
        entry->second = ratio > 1.001 ? std::max(0.9 / ratio, LEAST_GRANT_RATE) : 1;
    }
    return entry->second;
}

} // namespace ns3::themis
