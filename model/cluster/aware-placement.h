// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_AWARE_PLACEMENT_H
#define THEMIS_AWARE_PLACEMENT_H

#include "candidates.h"

#include <array>

namespace ns3::themis
{

/**
 * Straggler-aware placement, after STRN. It lists ways to place a job, each with each strategy,
 * estimates from the sensitivities what each would do, and takes the one of least weighted cost.
 * It does not look at how many iterations a job has left.
 */
class AwarePlacer
{
  public:
    /// What a choice costs, beside the job's own slowdown, whose weight is 1.
    enum Feature
    {
        HARM,          ///< the slowdown that it adds to other jobs
        NPU_TIME,      ///< its slowdown and theirs, each by its job's size in hosts
        HOST_BREAKAGE, ///< as Candidates::GetBreakage has it
        RACK_BREAKAGE,
        CPU_LOAD,      ///< of its hosts
        LINK_LOAD,     ///< that it puts on links between switches
        SOUND_NPUS,    ///< in hosts, those that it takes and that are not impaired
        STEPS,         ///< that its strategy wastes
        LONE_BREAKAGE, ///< both kinds again, if the job has one NPU
        SPAN,          ///< its hosts beyond the first, over the NPUs of a host
        /// No cost, but the binary logarithm of how much longer a job is taken to run than it has.
        HORIZON,
        SIZE_HORIZON, ///< the power of its NPUs by which that grows
        FEATURES
    };

    using Weights = std::array<double, FEATURES>;
    static constexpr Weights HEURISTIC = {1, 1, 0.25, 0.25, 0, 1, 0.25, 0, 0, 0, -1.5, 0};

    AwarePlacer(Footprints footprints, Sensitivities sensitivities);

    /// \return ways to place a job, the best first, with one for each cost
    std::vector<Assignment> Rank(const Job& job,
                                 const Occupancy& occupancy,
                                 const Weights& weights);

    /// \return NPUs that would repay a job's writing and reading a checkpoint, or none
    std::vector<uint32_t> Move(const Occupancy::Running& job,
                               uint32_t iterations,
                               const Occupancy& occupancy,
                               const Weights& weights);

  private:
    Footprints m_footprints;
    Sensitivities m_sensitivities;
};

/// Has a placer with some weights place and move the jobs.
void UsePlacer(JobList& jobs,
               const std::shared_ptr<AwarePlacer>& placer,
               const AwarePlacer::Weights& weights);

} // namespace ns3::themis

#endif // THEMIS_AWARE_PLACEMENT_H
