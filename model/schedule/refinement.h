// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_REFINEMENT_H
#define THEMIS_REFINEMENT_H

#include "planner.h"
#include "predictor.h"
#include "schedulers.h"

namespace ns3::themis
{

/// How many steps of a chunk the predictor may follow in one search. It is a count and not a time,
/// so that every NPU and every machine comes to the same plan.
constexpr uint64_t SEARCH_STEPS = 1'800'000;

/// \return the part of its bandwidth that each dimension should deliver, given the links between
/// its switches
Rates EstimateRates(const Topology& topology, const Plan& plan);

/**
 * Replaces a plan's chunks, window and policy by the best that a search finds, if that is clearly
 * better. What the settings name is left alone.
 * \param plan complete, for these settings
 */
void Refine(Plan& plan, const Topology& topology, const PlanSettings& settings);

/// A shorter search, for the chunks after the first so many. \param model of the plan
void Improve(Plan& plan,
             const LatencyModel& model,
             const Prefix& prefix,
             size_t kept,
             bool windowIsFree);

/// \return a fresh plan if it is clearly faster, or else the known one with the fresh one's outlook
Plan PreferKnown(Plan known, const Plan& fresh, const Topology& topology);

/**
 * \return a plan for other rates that begins with the same stages as `plan`, up to the end of an
 *         epoch. The chunks that have not started by then are cut and ordered anew.
 */
Plan Revise(const Plan& plan, const Epoch& epoch, const Topology& topology, const Outlook& outlook);

} // namespace ns3::themis

#endif // THEMIS_REFINEMENT_H
