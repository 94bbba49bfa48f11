// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_POLICY_SEARCH_H
#define THEMIS_POLICY_SEARCH_H

#include "aware-placement.h"

namespace ns3::themis
{

/// Simulates jobs. \return the sum of their times from arrival to end, in picoseconds
using Scorer = std::function<double(const JobList&)>;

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
 * the other, and steps towards the shorter mean completion time. They take over if they then beat
 * the first weights on other traces by more than twice the standard error.
 */
Training Train(const std::shared_ptr<AwarePlacer>& placer,
               const AwarePlacer::Weights& first,
               const JobList& jobs,
               const Scorer& score,
               uint32_t rounds,
               uint64_t seed);

} // namespace ns3::themis

#endif // THEMIS_POLICY_SEARCH_H
