// SPDX-License-Identifier: GPL-2.0-only

#include "placement.h"

#include "model/core/hash.h"

#include "ns3/themis-placement-policy.h"

#include <algorithm>
#include <set>

namespace ns3::themis
{

namespace
{

using FreeLists = std::vector<std::vector<uint32_t>>;

FreeLists
SortEmptiestFirst(FreeLists hosts)
{
    std::stable_sort(hosts.begin(), hosts.end(), [](const auto& a, const auto& b) {
        return a.size() > b.size();
    });
    return hosts;
}

std::vector<uint32_t>
Scatter(const Job& job, const Occupancy& occupancy)
{
    std::vector<uint32_t> npus;
    for (const std::vector<uint32_t>& host : occupancy.free)
    {
        npus.insert(npus.end(), host.begin(), host.end());
    }
    std::sort(npus.begin(), npus.end(), [&](uint32_t a, uint32_t b) {
        return Mix(~job.seed, a) < Mix(~job.seed, b);
    });
    npus.resize(job.npus);
    return npus;
}

Registry<Placement>&
GetPlacementRegistry()
{
    static auto registry = [] {
        Registry<Placement> all("placement");
        all.Add("pack", std::make_shared<Placement>(MakePlainPlacement(PackTightly)));
        all.Add("spread", std::make_shared<Placement>(MakePlainPlacement(Spread)));
        all.Add("random", std::make_shared<Placement>(MakePlainPlacement(Scatter)));
        all.Add("strn", std::make_shared<Placement>());
        all.Add("strn-rl", std::make_shared<Placement>());
        all.Add("offline", std::make_shared<Placement>());
        return all;
    }();
    return registry;
}

/// \return whether they are as many different free NPUs as the job needs
bool
IsFit(const std::vector<uint32_t>& npus, const Job& job, const Occupancy& occupancy)
{
    std::set<uint32_t> taken(npus.begin(), npus.end());
    size_t free = 0;
    for (const std::vector<uint32_t>& host : occupancy.free)
    {
        free += std::count_if(host.begin(), host.end(), [&](uint32_t npu) {
            return taken.count(npu) > 0;
        });
    }
    return npus.size() == job.npus && free == job.npus;
}

} // namespace

std::vector<uint32_t>
PackTightly(const Job& job, const Occupancy& occupancy)
{
    const FreeLists hosts = SortEmptiestFirst(occupancy.free);
    std::vector<uint32_t> npus;
    auto host = hosts.begin();
    for (; npus.size() + host->size() < job.npus; ++host)
    {
        npus.insert(npus.end(), host->begin(), host->end());
    }
    const auto left = static_cast<ptrdiff_t>(job.npus - npus.size());
    for (auto other = host; other != hosts.end() && other->end() - other->begin() >= left; ++other)
    {
        host = other->size() < host->size() ? other : host;
    }
    npus.insert(npus.end(), host->begin(), host->begin() + left);
    return npus;
}

std::vector<uint32_t>
Spread(const Job& job, const Occupancy& occupancy)
{
    const FreeLists hosts = SortEmptiestFirst(occupancy.free);
    std::vector<uint32_t> npus;
    for (size_t round = 0; npus.size() < job.npus; ++round)
    {
        for (size_t host = 0;
             host < hosts.size() && round < hosts[host].size() && npus.size() < job.npus;
             ++host)
        {
            npus.push_back(hosts[host][round]);
        }
    }
    return npus;
}

Placement
MakePlainPlacement(std::function<std::vector<uint32_t>(const Job&, const Occupancy&)> choose)
{
    return [choose = std::move(choose)](const Job& job, const Occupancy& occupancy) {
        std::vector<uint32_t> npus = job.pinned.empty() ? choose(job, occupancy) : job.pinned;
        std::sort(npus.begin(), npus.end());
        return Assignment{npus, job.strategy.value_or(Strategy())};
    };
}

const Registry<Placement>&
GetPlacements()
{
    return GetPlacementRegistry();
}

void
RegisterPlacement(const std::string& name, const std::shared_ptr<const PlacementPolicy>& policy)
{
    GetPlacementRegistry().CheckNew(name, policy != nullptr);
    const auto choose = [name, policy](const Job& job, const Occupancy& occupancy) {
        std::vector<uint32_t> npus = policy->Place({job.name, job.npus, job.seed, occupancy.free});
        if (!IsFit(npus, job, occupancy))
        {
            throw InputError(Concat("the placement ",
                                    name,
                                    " did not give job ",
                                    Quote(job.name),
                                    " ",
                                    job.npus,
                                    " different free NPUs"));
        }
        return npus;
    };
    GetPlacementRegistry().Add(name, std::make_shared<Placement>(MakePlainPlacement(choose)));
}

} // namespace ns3::themis
