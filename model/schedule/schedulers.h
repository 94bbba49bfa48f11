// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SCHEDULERS_H
#define THEMIS_SCHEDULERS_H

#include "model/core/registry.h"
#include "plan.h"
#include "themis-collective-scheduler.h"

namespace ns3::themis
{

using LevelCosts = std::vector<CollectiveScheduler::Level>;
using Chunks = std::vector<CollectiveScheduler::Chunk>;

/// What a scheduler's name stands for.
struct Scheduling
{
    std::shared_ptr<const CollectiveScheduler> scheduler;
    IntraPolicy intra = IntraPolicy::SCF; ///< unless the user names one
    bool searches = false;                ///< for a better plan than `scheduler` makes
    bool adapts = false;                  ///< to the rates that the NPUs measure
    bool yields = false;  ///< to the baseline's plan, unless its own is clearly faster
    bool nccl = false;    ///< it has no chunks to order, and runs NCCL's programs
    bool nominal = false; ///< it is told the NPUs' bandwidths, whatever lies behind them
};

const Registry<Scheduling>& GetSchedulers();

/// Cuts a collective into chunks that are not empty, and in baseline order. They are equal to
/// within a granule, and all but the last are multiples of it, unless they would have only a few.
Chunks SplitIntoChunks(uint64_t bytes, uint32_t chunks, uint32_t levels, uint32_t granule = 1);

/// \return the chunks of SplitIntoChunks, as a scheduler changes them \throws InputError if that is
/// against the rules
Chunks OrderChunks(const std::string& scheduler, const LevelCosts& levels, Chunks split);

/// Appends chunks to those that a plan has, in the next bytes of its buffer.
void AppendChunks(Plan& plan, const Chunks& chunks, const Relief& relief = {});

} // namespace ns3::themis

#endif // THEMIS_SCHEDULERS_H
