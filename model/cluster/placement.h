// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLACEMENT_H
#define THEMIS_PLACEMENT_H

#include "job.h"
#include "model/core/registry.h"

#include <functional>

namespace ns3::themis
{

class Health;

/// What a placement sees of the cluster.
struct Occupancy
{
    struct Running
    {
        const Job* job;
        const JobOutcome* outcome;
        bool yields = false; ///< it can be stopped now, to make room
    };

    Hosts hosts;
    std::vector<std::vector<uint32_t>> free; ///< NPUs, rising, by host
    std::vector<Running> running;
    const Health* health = nullptr;
};

/// Chooses NPUs for a job for which enough are free, unless it is pinned; and a strategy, unless it
/// has one.
using Placement = std::function<Assignment(const Job&, const Occupancy&)>;

/// Chooses other NPUs for a running job, which has done so many iterations on its present ones; or
/// none, to leave it. The occupancy has the job's own NPUs among the free, and not the job among
/// those that run. Those of a job that yields may be chosen too. That job then writes a checkpoint,
/// and is placed anew.
using Mover = std::function<
    std::vector<uint32_t>(const Occupancy::Running&, uint32_t iterations, const Occupancy&)>;

/// On as few hosts as can be, and the rest on the fullest host that has room for it.
std::vector<uint32_t> PackTightly(const Job& job, const Occupancy& occupancy);
/// One NPU from each host in turn, the emptiest first.
std::vector<uint32_t> Spread(const Job& job, const Occupancy& occupancy);
/// \return a placement that leaves every strategy as it is
Placement MakePlainPlacement(
    std::function<std::vector<uint32_t>(const Job&, const Occupancy&)> choose);

/// \return every placement. Those after STRN are null, since they are made for a run's jobs.
const Registry<Placement>& GetPlacements();

} // namespace ns3::themis

#endif // THEMIS_PLACEMENT_H
