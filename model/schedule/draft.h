// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_DRAFT_H
#define THEMIS_DRAFT_H

#include "planner.h"

namespace ns3::themis
{

/**
 * Gives a plan its algorithms, chunks, window, policy and schedule. What the settings leave open is
 * chosen alike for every scheduler, so that a comparison of two is one of their orders alone.
 * \param plan has its collective and its hierarchies
 * \throws InputError
 */
void Draft(Plan& plan, const Topology& topology, const PlanSettings& settings);

/// The same, with the costs that NCCL pays on the machine, in the protocol that is fastest. It adds
/// at the rate at which all of NCCL's channels copy.
void DraftForMachine(Plan& plan, const Topology& topology, PlanSettings settings);

} // namespace ns3::themis

#endif // THEMIS_DRAFT_H
