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

void
Forget(std::vector<Occupancy::Running>& running, const Occupancy::Running& job)
{
    running.erase(std::find_if(running.begin(), running.end(), [&](const auto& entry) {
        return entry.outcome == job.outcome;
    }));
}

} // namespace

Allocator::Allocator(uint32_t npus, const Hosts& hosts, const Health* health)
    : m_npus(npus),
      m_occupancy{hosts, std::vector<Npus>((npus + hosts.npus - 1) / hosts.npus), {}, health}
{
    Release(ListAll(npus));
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
    const Health& health = *m_occupancy.health;
    Npus npus = job.outcome->assignment.npus;
    for (const uint32_t npu : ListFree())
    {
        if (health.IsAlive(npu))
        {
            npus.push_back(npu);
        }
    }
    if (npus.size() == job.job->npus)
    {
        return {};
    }
    std::sort(npus.begin(), npus.end());
    Occupancy offer = Offer(npus);
    Forget(offer.running, job);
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
    const size_t most = health.FindJoined(ListAll(m_npus), job.npus).size();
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
    [[maybe_unused]] const uint32_t before = m_free;
    Take(job.outcome->assignment.npus);
    NS_ASSERT_MSG(before - m_free == job.job->npus, "a job was placed on a busy NPU");
    m_occupancy.running.push_back(job);
}

void
Allocator::Remove(const Occupancy::Running& job)
{
    Release(job.outcome->assignment.npus);
    Forget(m_occupancy.running, job);
}

void
Allocator::Take(const Npus& npus)
{
    for (const uint32_t npu : npus)
    {
        Npus& free = m_occupancy.free[npu / m_occupancy.hosts.npus];
        if (const auto place = std::lower_bound(free.begin(), free.end(), npu);
            place != free.end() && *place == npu)
        {
            free.erase(place);
            --m_free;
        }
    }
}

void
Allocator::Release(const Npus& npus)
{
    for (const uint32_t npu : npus)
    {
        Npus& free = m_occupancy.free[npu / m_occupancy.hosts.npus];
        if (const auto place = std::lower_bound(free.begin(), free.end(), npu);
            place == free.end() || *place != npu)
        {
            free.insert(place, npu);
            ++m_free;
        }
    }
}

} // namespace ns3::themis
