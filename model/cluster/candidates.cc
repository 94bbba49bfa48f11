// SPDX-License-Identifier: GPL-2.0-only

#include "candidates.h"

#include "health.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// These keep a decision short on a large cluster.
constexpr size_t MOST_FIRST_RACKS = 8;
constexpr size_t MOST_NEIGHBOURS = 256;

} // namespace

Candidates::Candidates(const Occupancy& occupancy, const Npus& yielding)
    : m_occupancy(occupancy),
      m_open(occupancy.free),
      m_yields(occupancy.free.size() * occupancy.hosts.npus),
      m_impaired(m_yields)
{
    for (const uint32_t npu : yielding)
    {
        m_open[npu / occupancy.hosts.npus].push_back(npu);
        m_yields[npu] = true;
    }
    const Health& health = *occupancy.health;
    const Routes& routes = health.GetRoutes();
    std::map<uint32_t, uint32_t> numbers; // Of racks, by their switch.
    for (const Npus& free : occupancy.free)
    {
        const uint32_t first = m_racks.size() * occupancy.hosts.npus;
        const uint32_t ports = routes.GetNPorts(first);
        const uint32_t top = ports > 0 ? routes.GetLink(first, ports - 1).nodes[1] : first;
        m_racks.push_back(numbers.try_emplace(top, numbers.size()).first->second);
        m_switches.resize(numbers.size(), top);
        m_room.resize(numbers.size());
        m_widths.resize(numbers.size());
        m_room[m_racks.back()] += free.size();
        m_widths[m_racks.back()] += occupancy.hosts.npus;
        for (const uint32_t npu : m_open[m_racks.size() - 1])
        {
            m_impaired[npu] = health.IsImpaired(npu);
        }
    }
}

int
Candidates::Rate(uint32_t npu) const
{
    return m_impaired[npu] ? 0 : m_yields[npu] ? 3 : 4;
}

Candidates::Npus
Candidates::OrderHosts(uint32_t rack,
                       const std::vector<double>& rackKeys,
                       const std::vector<double>& hostKeys) const
{
    std::vector<std::tuple<bool, double, uint32_t, double, uint32_t>> order;
    for (uint32_t host = 0; host < m_racks.size(); ++host)
    {
        if (const uint32_t own = m_racks[host]; !m_open[host].empty())
        {
            order.emplace_back(own != rack, rackKeys[own], own, hostKeys[host], host);
        }
    }
    std::sort(order.begin(), order.end());
    Npus hosts(order.size());
    std::transform(order.begin(), order.end(), hosts.begin(), [](const auto& entry) {
        return std::get<4>(entry);
    });
    return hosts;
}

Candidates::Npus
Candidates::Fill(const Npus& hosts, uint32_t count, uint32_t least, uint32_t most) const
{
    const uint32_t width = m_occupancy.hosts.npus;
    std::vector<std::pair<uint32_t, uint32_t>> shares; // Hosts, and how many each gives.
    std::vector<int> sound(width);                     // By place in a host.
    for (auto host = hosts.begin(); host != hosts.end() && count > 0; ++host)
    {
        if (const Npus& free = m_open[*host]; free.size() >= least)
        {
            count -=
                shares.emplace_back(*host, std::min<size_t>({free.size(), most, count})).second;
            for (const uint32_t npu : free)
            {
                sound[npu % width] += Rate(npu);
            }
        }
    }
    Npus npus;
    for (size_t i = 0; i < shares.size() && count == 0; ++i)
    {
        Npus free = m_open[shares[i].first];
        std::sort(free.begin(), free.end(), [&](uint32_t a, uint32_t b) {
            return std::tuple(IsImpaired(a), -sound[a % width], a) <
                   std::tuple(IsImpaired(b), -sound[b % width], b);
        });
        std::copy_n(free.begin(), shares[i].second, std::back_inserter(npus));
    }
    std::sort(npus.begin(), npus.end());
    return npus;
}

std::set<Candidates::Npus>
Candidates::List(uint32_t count, const Interference& interference) const
{
    std::set<Npus> sets;
    for (uint32_t host = 0; host < m_racks.size(); ++host)
    {
        if (const Npus& free = m_open[host]; free.size() >= count)
        {
            sets.insert(Fill({host}, count, count, count));
            for (size_t i = 0; i < free.size() && count == 1; ++i)
            {
                if (m_impaired[free[i]])
                {
                    sets.insert({free[i]});
                }
            }
        }
    }
    if (count == 1)
    {
        return sets;
    }
    // Racks that hold it all come first, the tightest before the others; and then the emptiest.
    Npus racks(m_room.size());
    std::iota(racks.begin(), racks.end(), 0);
    std::stable_sort(racks.begin(), racks.end(), [&](uint32_t a, uint32_t b) {
        return std::min(m_room[a], m_room[b]) >= count ? m_room[a] < m_room[b]
                                                       : m_room[a] > m_room[b];
    });
    racks.resize(std::min(racks.size(), MOST_FIRST_RACKS));
    // The racks that follow go by their room or their uplinks, and hosts by their room or their
    // CPU.
    std::array<std::vector<double>, 2> rackKeys;
    std::array<std::vector<double>, 2> hostKeys;
    for (uint32_t rack = 0; rack < m_room.size(); ++rack)
    {
        rackKeys[0].push_back(-static_cast<double>(m_room[rack]));
        rackKeys[1].push_back(interference.GetCrowding(m_switches[rack]) - 1e-6 * m_room[rack]);
    }
    for (uint32_t host = 0; host < m_racks.size(); ++host)
    {
        double worth = 0;
        for (const uint32_t npu : m_open[host])
        {
            worth += Rate(npu);
        }
        hostKeys[0].push_back(-worth);
        hostKeys[1].push_back(interference.GetCpuLoad(host) + (worth == 0));
    }
    for (size_t i = 0; i < 4 * racks.size(); ++i)
    {
        const Npus hosts = OrderHosts(racks[i / 4], rackKeys[i / 2 % 2], hostKeys[i % 2]);
        for (uint32_t most = std::min(count, m_occupancy.hosts.npus); most > 0; most /= 2)
        {
            // The same number from each makes a grid, which collectives take level by level.
            sets.insert(Fill(hosts, count, most, most));
            sets.insert(Fill(hosts, count, 1, most));
        }
    }
    sets.erase(Npus());
    return sets;
}

std::vector<Candidates::Npus>
Candidates::ListNeighbours(const Npus& npus) const
{
    Npus others; // One from each host stands for the rest.
    for (const Npus& free : m_occupancy.free)
    {
        const auto other = std::find_if(free.begin(), free.end(), [&](uint32_t npu) {
            return !m_impaired[npu] && !std::binary_search(npus.begin(), npus.end(), npu);
        });
        others.insert(others.end(), other, other == free.end() ? other : other + 1);
    }
    std::vector<Npus> sets;
    const size_t all = npus.size() * others.size();
    for (size_t i = 0; i < all; i += 1 + all / MOST_NEIGHBOURS)
    {
        Npus& set = sets.emplace_back(npus);
        set[i / others.size()] = others[i % others.size()];
        std::sort(set.begin(), set.end());
    }
    return sets;
}

std::pair<double, double>
Candidates::GetBreakage(const Npus& npus) const
{
    const uint32_t width = m_occupancy.hosts.npus;
    std::pair<double, double> breakage;
    for (auto npu = npus.begin(); npu != npus.end(); ++npu)
    {
        const uint32_t host = *npu / width;
        auto onHost = static_cast<double>(m_occupancy.free[host].size());
        double inRack = m_room[m_racks[host]];
        for (auto earlier = npus.begin(); earlier != npu; ++earlier)
        {
            onHost -= *earlier / width == host;
            inRack -= m_racks[*earlier / width] == m_racks[host];
        }
        breakage.first += (2 * onHost - 1) / width / width;
        breakage.second += (2 * inRack - 1) / m_widths[m_racks[host]] / width;
    }
    return breakage;
}

} // namespace ns3::themis
