// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_DESIGNS_H
#define THEMIS_PLAN_DESIGNS_H

#include "model/algorithm/msccl/msccl-schedule.h"
#include "model/schedule/plan.h"
#include "plan-blocks.h"

namespace ns3::themis
{

/// A plan as thread blocks.
struct LoweredPlan
{
    MscclSchedule schedule;
    double predictedPs; ///< of those, without the launch
};

/// The factor by which they may be predicted to take longer than the plan, and count as alike.
constexpr double LOWERING_TOLERANCE = 1.03;

/**
 * Tries ways to turn a plan into thread blocks, until those are predicted to keep up with it, and
 * takes the fastest. They keep to RCCL's limits if they can, and else to those that are given.
 * \param plan of chunks, with neither a switch that adds nor uneven sizes
 * \throws PlanTooLarge
 */
LoweredPlan LowerPlan(const Plan& plan, const Topology& topology, RuntimeLimits limits);

} // namespace ns3::themis

#endif // THEMIS_PLAN_DESIGNS_H
