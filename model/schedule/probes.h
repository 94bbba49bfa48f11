// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PROBES_H
#define THEMIS_PROBES_H

#include "latency-model.h"
#include "planner.h"

namespace ns3::themis
{

/// \return for how long a level must send, for its rate to show
double GetLeastSample(const LatencyModel& model, uint32_t level);

/**
 * \return a plan for a network of which nothing is known yet. A small chunk starts in each level,
 *         and rates are exchanged as soon as those have shown them. The rest is much as in `plan`.
 */
Plan AddProbes(const Plan& plan, const Topology& topology, const PlanSettings& settings);

} // namespace ns3::themis

#endif // THEMIS_PROBES_H
