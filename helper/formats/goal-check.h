// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GOAL_CHECK_H
#define THEMIS_GOAL_CHECK_H

#include "model/workload/graph/goal-schedule.h"

namespace ns3::themis
{

/**
 * Looks for what keeps a GOAL schedule from ending at any timing: a message without its other end,
 * or operations that wait for each other. A deadlock that depends on which of several like messages
 * a receive takes is left to the simulation.
 * \throws InputError with the lines
 */
void CheckGoal(const GraphWorkload& workload);

} // namespace ns3::themis

#endif // THEMIS_GOAL_CHECK_H
