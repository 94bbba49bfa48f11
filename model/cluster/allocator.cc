// SPDX-License-Identifier: GPL-2.0-only

#include "allocator.h"

#include "health.h"
#include "model/core/text.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

std::vector<uint32_t>
ListAll(uint32_t count)
{
    std::vector<uint32_t> npus(count);
    std::iota(npus.begin(), npus.end(), 0);
    return npus;
}

template <typename List>
auto
FindRunning(List& running, const Occupancy::Running& job)
{
    return std::find_if(running.begin(), running.end(), [&](const auto& entry) {
        return entry.job == job.job;
    });
}

} // namespace

Allocator::Allocator(uint32_t npus, const Hosts& hosts, const Health* health)
    : m_holders(npus),
      m_claimed(npus),
      m_occupancy{hosts, std::vector<Npus>((npus + hosts.npus - 1) / hosts.npus), {}, health}
{
    Claim(ListAll(npus), false);
}

Allocator::Npus
Allocator::ListFree() const
{
    Npus npus;
    for (const Npus& host : m_occupancy.free)
    {
        npus.insert(npus.end(), host.begin(), host.end());
    }
    return npus;
}

Occupancy
Allocator::Offer(const Npus& npus) const
{
    Occupancy offer = m_occupancy;
    offer.free.assign(offer.free.size(), {});
    for (const uint32_t npu : npus)
    {
        offer.free[npu / offer.hosts.npus].push_back(npu);
    }
    return offer;
}

std::optional<Assignment>
Allocator::Place(const Job& job, const Placement& placement) const
{
    const Health* health = m_occupancy.health;
    const auto isFree = [&](uint32_t npu) {
        const Npus& free = m_occupancy.free[npu / m_occupancy.hosts.npus];
        return std::binary_search(free.begin(), free.end(), npu);
    };
    if (job.npus > m_free || !std::all_of(job.pinned.begin(), job.pinned.end(), isFree) ||
        (health && !health->AreJoined(job.pinned)))
    {
        return std::nullopt;
    }
    if (!health || health->IsWhole() || !job.pinned.empty())
    {
        return placement(job, m_occupancy);
    }
    // NPUs that are cut off from some others still serve a job that keeps among themselves.
    Npus npus = ListFree();
    const auto isDead = [&](uint32_t npu) { return !health->IsAlive(npu); };
    npus.erase(std::remove_if(npus.begin(), npus.end(), isDead), npus.end());
    if (npus.size() < job.npus)
    {
        return std::nullopt;
    }
    if (Assignment assignment = placement(job, Offer(npus)); health->AreJoined(assignment.npus))
    {
        return assignment;
    }
    npus = health->FindJoined(npus, job.npus);
    return npus.size() < job.npus ? std::nullopt : std::optional(placement(job, Offer(npus)));
}

Allocator::Npus
Allocator::Move(const Occupancy::Running& job, uint32_t iterations, const Mover& mover) const
{
    if (!FindRunning(m_occupancy.running, job)->yields)
    {
        return {};
    }
    const Health& health = *m_occupancy.health;
    Npus npus = job.outcome->assignment.npus;
    for (const uint32_t npu : ListFree())
    {
        if (health.IsAlive(npu))
        {
            npus.push_back(npu);
        }
    }
    std::sort(npus.begin(), npus.end());
    Occupancy offer = Offer(npus);
    offer.running.erase(FindRunning(offer.running, job));
    npus = mover(job, iterations, offer);
    return health.AreJoined(npus) ? npus : Npus();
}

std::string
Allocator::DescribeObstacle(const Job& job) const
{
    const Health& health = *m_occupancy.health;
    if (!job.pinned.empty())
    {
        return health.AreJoined(job.pinned)
                   ? ""
                   : "it names its NPUs, and not all of them can be reached";
    }
    const size_t most = health.FindJoined(ListAll(m_holders.size()), job.npus).size();
    return most >= job.npus ? ""
                            : Concat("it needs ",
                                     job.npus,
                                     " NPUs, and only ",
                                     most,
                                     " are left that reach each other");
}

void
Allocator::Add(const Occupancy::Running& job)
{
    for (const uint32_t npu : job.outcome->assignment.npus)
    {
        NS_ASSERT_MSG(!m_holders[npu] && !m_claimed[npu], "a job was placed on a busy NPU");
        m_holders[npu] = job.job;
        Update(npu);
    }
    m_occupancy.running.push_back(job);
}

void
Allocator::Remove(const Occupancy::Running& job)
{
    for (const uint32_t npu : job.outcome->assignment.npus)
    {
        m_holders[npu] = nullptr;
        Update(npu);
    }
    m_occupancy.running.erase(FindRunning(m_occupancy.running, job));
}

void
Allocator::SetYielding(const Occupancy::Running& job, bool yields)
{
    FindRunning(m_occupancy.running, job)->yields = yields;
}

void
Allocator::Claim(const Npus& npus, bool claimed)
{
    for (const uint32_t npu : npus)
    {
        m_claimed[npu] = claimed;
        Update(npu);
    }
}

void
Allocator::Update(uint32_t npu)
{
    Npus& free = m_occupancy.free[npu / m_occupancy.hosts.npus];
    const auto place = std::lower_bound(free.begin(), free.end(), npu);
    const bool listed = place != free.end() && *place == npu;
    if (listed != (!m_holders[npu] && !m_claimed[npu]))
    {
        listed ? free.erase(place) : free.insert(place, npu);
        listed ? --m_free : ++m_free;
    }
}

} // namespace ns3::themis
