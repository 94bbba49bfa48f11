// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_EPOCHS_H
#define THEMIS_EPOCHS_H

#include "latency-model.h"

namespace ns3::themis
{

/// \return about how long the members of a plan take to agree on anything
double EstimateAgreement(const LatencyModel& model);

/// \return the epoch that lasts until one predicted time, and has an exchange from another
Epoch MakeEpoch(const Schedule& schedule, double exchangePs, double endPs);

/// Admits each stage only for its first step, and numbers the chunks in the order in which they
/// start. So an epoch binds as little as it can.
/// \param kept chunks that keep their numbers
void AdmitLate(Plan& plan, size_t kept);

/**
 * Gives a plan the epochs in which its NPUs may change their minds.
 * \param agreed an epoch to start after, or null
 */
void PlaceEpochs(Plan& plan, double agreementPs, const Epoch* agreed = nullptr);

} // namespace ns3::themis

#endif // THEMIS_EPOCHS_H
