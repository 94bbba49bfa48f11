// SPDX-License-Identifier: GPL-2.0-only

#include "interference.h"

#include "health.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <numeric>
#include <utility>

namespace ns3::themis
{

namespace
{

/// How often each job's use is brought into line with the others'.
constexpr int SETTLING_ROUNDS = 3;
constexpr double UNLIMITED = std::numeric_limits<double>::infinity();

using Few = boost::container::small_vector<double, 16>;

/// \return the most cores that a worker gets, when each gets what it wants or else an equal share
double
GetShare(Few wants, double cores)
{
    std::sort(wants.begin(), wants.end());
    for (size_t i = 0; i < wants.size(); cores -= wants[i++])
    {
        if (const double share = cores / static_cast<double>(wants.size() - i); wants[i] > share)
        {
            return share;
        }
    }
    return UNLIMITED;
}

} // namespace

Interference::Interference(const Occupancy& occupancy,
                           const Sensitivities& sensitivities,
                           Footprints& footprints)
    : m_occupancy(occupancy),
      m_footprints(footprints),
      m_presence(2 * footprints.GetRoutes().GetNetwork().links.size()),
      m_wanted(occupancy.free.size() * occupancy.hosts.npus),
      m_shares(occupancy.free.size(), UNLIMITED)
{
    footprints.Avoid(occupancy.health->GetDown());
    for (const auto& [job, outcome, yields] : occupancy.running)
    {
        const Sensitivity& sensitivity = sensitivities.at(job->kind);
        m_tenants.push_back(MakeTenant(sensitivity,
                                       sensitivity.Find(outcome->assignment.strategy),
                                       outcome->assignment.npus));
    }
    for (int round = 0; round < SETTLING_ROUNDS; ++round)
    {
        for (Tenant& tenant : m_tenants)
        {
            Settle(tenant);
        }
    }
    for (Tenant& tenant : m_tenants)
    {
        tenant.slowdown = GetSlowdown(tenant);
    }
}

Interference::Tenant
Interference::MakeTenant(const Sensitivity& sensitivity,
                         const Sensitivity::Option& option,
                         const std::vector<uint32_t>& npus) const
{
    const Health& health = *m_occupancy.health;
    Tenant tenant{&sensitivity, &option, &npus, option.time, {}};
    for (size_t i = 0; i < npus.size() && sensitivity.calls > 0; ++i)
    {
        tenant.fixedPs = std::max(tenant.fixedPs,
                                  option.time + sensitivity.calls * health.GetLatenessPs(npus[i]));
    }
    // A job that is cut off sends nothing.
    if (sensitivity.bits > 0 && health.AreJoined(npus))
    {
        std::vector<uint32_t> rising = npus;
        std::sort(rising.begin(), rising.end());
        const Footprint footprint =
            m_footprints.Find(rising, [&](uint32_t link) { return health.GetRate(link); });
        tenant.fixedPs += sensitivity.bits * footprint.serial;
        for (const auto& [link, busy] : footprint.busy)
        {
            tenant.uses.push_back({link, sensitivity.bits * busy});
        }
    }
    return tenant;
}

double
Interference::GetPace(const Tenant& tenant) const
{
    double burstPs = 0;
    for (const Use& use : tenant.uses)
    {
        burstPs = std::max(burstPs, use.busyPs * (1 + m_presence[use.link] - use.presence));
    }
    return tenant.fixedPs + burstPs;
}

double
Interference::GetInputPs(const Tenant& tenant, uint32_t npu) const
{
    return tenant.sensitivity->corePs / m_shares[npu / m_occupancy.hosts.npus];
}

double
Interference::GetSlowdown(const Tenant& tenant) const
{
    const double pace = GetPace(tenant);
    Few rates; // Of each worker's iterations.
    for (const uint32_t npu : *tenant.npus)
    {
        rates.push_back(1 / std::max(pace, GetInputPs(tenant, npu)));
    }
    std::sort(rates.rbegin(), rates.rend());
    const Strategy& strategy = tenant.option->strategy;
    const double rate =
        strategy.kind == Strategy::Kind::ASYNC
            ? std::accumulate(rates.begin(), rates.end(), 0.0) / static_cast<double>(rates.size())
        : strategy.kind == Strategy::Kind::FIRST_K ? rates[strategy.limit - 1]
                                                   : rates.back();
    return tenant.option->steps / rate / tenant.sensitivity->GetLeastPs();
}

void
Interference::SetCores(uint32_t npu, double cores)
{
    if (std::exchange(m_wanted[npu], cores) != cores)
    {
        const Hosts& hosts = m_occupancy.hosts;
        const auto first = m_wanted.begin() + npu - npu % hosts.npus;
        m_shares[npu / hosts.npus] = GetShare({first, first + hosts.npus}, hosts.cores);
    }
}

void
Interference::Settle(Tenant& tenant)
{
    double pace = GetPace(tenant);
    for (const uint32_t npu : *tenant.npus)
    {
        SetCores(npu, tenant.sensitivity->corePs / pace);
    }
    for (const uint32_t npu : *tenant.npus)
    {
        pace = std::max(pace, GetInputPs(tenant, npu));
    }
    for (Use& use : tenant.uses)
    {
        const double others = m_presence[use.link] - use.presence;
        use.presence = use.busyPs * (1 + others) / pace;
        m_presence[use.link] = others + use.presence;
    }
}

double
Interference::GetCpuLoad(uint32_t host) const
{
    const Hosts& hosts = m_occupancy.hosts;
    const auto first = m_wanted.begin() + ptrdiff_t{host} * hosts.npus;
    return std::accumulate(first, first + hosts.npus, 0.0) / hosts.cores;
}

double
Interference::GetCrowding(uint32_t node) const
{
    const Routes& routes = m_footprints.GetRoutes();
    double crowding = 1;
    for (uint32_t port = 0; port < routes.GetNPorts(node); ++port)
    {
        const GraphLink& link = routes.GetLink(node, port);
        if (const uint32_t index = &link - routes.GetNetwork().links.data(); link.nodes[0] == node)
        {
            crowding =
                std::max(crowding,
                         (1 + m_presence[2 * size_t{index}]) * static_cast<double>(link.rateBps) /
                             m_occupancy.health->GetRate(index));
        }
    }
    return crowding;
}

Interference::Effect
Interference::Estimate(const Sensitivity& sensitivity,
                       const Sensitivity::Option& option,
                       const std::vector<uint32_t>& npus)
{
    const Hosts& hosts = m_occupancy.hosts;
    Tenant tenant = MakeTenant(sensitivity, option, npus);
    Few before;
    for (const uint32_t npu : npus)
    {
        before.push_back(m_wanted[npu]);
    }
    Settle(tenant);
    Effect effect{GetSlowdown(tenant)};
    const auto sharesHost = [&](uint32_t npu) {
        const auto next = std::lower_bound(npus.begin(), npus.end(), npu - npu % hosts.npus);
        return next != npus.end() && *next / hosts.npus == npu / hosts.npus;
    };
    const auto isTaken = [&](uint32_t npu) {
        return std::binary_search(npus.begin(), npus.end(), npu);
    };
    for (const Tenant& other : m_tenants)
    {
        if (std::any_of(other.npus->begin(), other.npus->end(), isTaken))
        {
            continue;
        }
        if ((!tenant.uses.empty() && !other.uses.empty()) ||
            std::any_of(other.npus->begin(), other.npus->end(), sharesHost))
        {
            const double harm = GetSlowdown(other) - other.slowdown;
            effect.harm += harm;
            effect.npuHarm += harm * static_cast<double>(other.npus->size());
        }
    }
    for (const uint32_t npu : npus)
    {
        effect.cpuLoad += GetCpuLoad(npu / hosts.npus) / static_cast<double>(npus.size());
    }
    const NetworkGraph& graph = m_footprints.GetRoutes().GetNetwork();
    const double pace = GetPace(tenant);
    for (const Use& use : tenant.uses)
    {
        if (graph.links[use.link / 2].nodes[0] >= graph.npus)
        {
            effect.linkLoad = std::max(effect.linkLoad, use.busyPs / pace);
        }
    }
    for (size_t i = 0; i < npus.size(); ++i)
    {
        SetCores(npus[i], before[i]);
    }
    for (const Use& use : tenant.uses)
    {
        m_presence[use.link] -= use.presence;
    }
    return effect;
}

} // namespace ns3::themis
