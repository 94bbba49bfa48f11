// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_POLICY_SEARCH_H
#define THEMIS_POLICY_SEARCH_H

#include "aware-placement.h"

namespace ns3::themis
{

/// Simulates jobs. \return an outcome for each
using Rehearsal = std::function<std::vector<JobOutcome>(const JobList&)>;

/// Sums of picoseconds over jobs. They are infinite unless all have ended.
struct Score
{
    Score(const JobList& list, const Rehearsal& rehearse);

    double completion = 1; ///< from arrival to end
    double waiting = 0;    ///< from arrival to start
    double npuTime = 1;    ///< from start to end, for each NPU
};

/// What came of training a placement's weights.
struct Training
{
    AwarePlacer::Weights weights;
    double gain = 0; ///< the mean part of the completion time that they save on the weights that it
                     ///< started from, on traces that were not trained on
    double error = 0; ///< the standard error of that
    bool takesOver = false;
};

/// \return weights that are each moved up or down at random, by so many of their own steps
AwarePlacer::Weights Perturb(AwarePlacer::Weights weights, double steps, uint64_t seed);

/**
 * Learns the weights by reinforcement, as a random search of policies (Mania et al., NeurIPS 2018).
 * Each round draws a trace from the jobs, simulates it with the weights moved a little one way and
 * the other, and steps towards the shorter mean completion time. Who happens to wait for whom makes
 * that time noisy, so a step counts only the part of the change in waiting that goes with the
 * change in the NPU time that the jobs take. The weights take over if they then beat the first
 * weights on other traces by more than twice the standard error.
 */
Training Train(const std::shared_ptr<AwarePlacer>& placer,
               const AwarePlacer::Weights& first,
               const JobList& jobs,
               const Rehearsal& rehearse,
               uint32_t rounds,
               uint64_t seed);

} // namespace ns3::themis

#endif // THEMIS_POLICY_SEARCH_H
