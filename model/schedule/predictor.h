// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PREDICTOR_H
#define THEMIS_PREDICTOR_H

#include "latency-model.h"
#include "plan.h"

namespace ns3::themis
{

/**
 * Simulates one NPU at the level of chunks, taking its peers to do the same at the same time.
 *
 * Each level admits waiting stages by `intra` while fewer than the plan's window are in flight, and
 * sends the step of the most urgent. A real run that admits stages in the recorded order cannot
 * deadlock, whatever its delays: the earliest unfinished stage of this simulation is always
 * admissible on every NPU.
 */
Schedule Predict(const LatencyModel& model, IntraPolicy intra);

} // namespace ns3::themis

#endif // THEMIS_PREDICTOR_H
