// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TACTICS_H
#define THEMIS_TACTICS_H

#include "predictor.h"

namespace ns3::themis
{

/// \return the fastest of the schedules that a few tactics give. All follow the plan's policy.
Schedule ChooseSchedule(const LatencyModel& model, const Prefix& prefix = {});

/// \param latePs as Tactic has it \return the same orders, with the times that a model gives them
Schedule Replay(const LatencyModel& model, const Schedule& schedule, double latePs = 0);

/// \param usualPs about what the collective takes
/// \return a schedule's time if every message is late, as among NPUs that are out of step
double GetTimeOutOfStep(const LatencyModel& model, const Schedule& schedule, double usualPs);

/// Drops the order of steps in each level that mostly waits for a saturated one. Collisions cost
/// little there, and if one of its links is slow, NPUs do better to send whatever is ready.
void LoosenIdleLevels(Schedule& schedule);

} // namespace ns3::themis

#endif // THEMIS_TACTICS_H
