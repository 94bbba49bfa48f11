// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_EPOCHS_H
#define THEMIS_EPOCHS_H

#include "latency-model.h"

namespace ns3::themis
{

/// \return about how long the members of a plan take to agree on anything
double EstimateAgreement(const LatencyModel& model);

/// \return for how long a level must send, for its rate to show
double GetLeastSample(const LatencyModel& model, uint32_t level);

/// Admits each stage only for its first step, and numbers the chunks in the order in which they
/// start. So an epoch binds as little as it can. \param kept chunks that keep their numbers
void AdmitLate(Plan& plan, size_t kept);

/**
 * Gives a plan the epochs in which its NPUs may change their minds.
 * \param agreed an epoch to start after, or null
 */
void PlaceEpochs(Plan& plan, double agreementPs, const Epoch* agreed = nullptr);

/**
 * \return a plan for a network of which nothing is known yet. Its first epoch has only a small
 *         chunk for each level to start in, and the others follow as in `plan`.
 */
Plan AddProbes(const Plan& plan, const Topology& topology);

} // namespace ns3::themis

#endif // THEMIS_EPOCHS_H
