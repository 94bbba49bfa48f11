// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_UNITS_H
#define THEMIS_PLAN_UNITS_H

#include "model/schedule/plan.h"

namespace ns3::themis
{

/// A plan whose chunks are made of a file's equal chunks, or units.
struct PlanInUnits
{
    Plan plan;      ///< its sizes count units, and its times are those of the real one
    uint64_t bytes; ///< of the real one
    /// By level, over how many thread blocks a large message is spread.
    std::vector<uint32_t> stripes;
};

/// \return ways to cut a plan into units, the best first. There are several if its chunks differ
///         in size, since finer units come closer to those but take more steps.
/// \param stripedBlocks the most that the stripes of a machine may take on a GPU
std::vector<PlanInUnits> CutIntoUnits(const Plan& plan,
                                      const Topology& topology,
                                      uint32_t stripedBlocks);

/// \return the most peers that a rank sends to in each level
std::vector<uint32_t> CountPeers(const Plan& plan);

} // namespace ns3::themis

#endif // THEMIS_PLAN_UNITS_H
