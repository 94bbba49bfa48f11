// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PREDICTOR_H
#define THEMIS_PREDICTOR_H

#include "latency-model.h"
#include "plan.h"

namespace ns3::themis
{

/// What is settled already: the stages of an earlier schedule, up to the end of one of its epochs.
struct Prefix
{
    const Schedule* schedule = nullptr;
    const Epoch* epoch = nullptr;
    double releasePs = 0;  ///< until which nothing else is admitted,
    uint32_t released = 0; ///< but for so many of the first chunks
};

/// One way to settle what a plan's policy leaves open.
struct Tactic
{
    /// Which of the steps that are ready goes first.
    enum class Preference
    {
        POLICY, ///< that of the most urgent stage
        SHORTEST,
        FURTHEST, ///< from its chunk's end
    };

    double slack = 1;             ///< a factor on the model's
    uint32_t window = MAX_CHUNKS; ///< it uses no more of the plan's
    Preference preference = Preference::POLICY;
    double latePs = 0; ///< added to the time from sending to arrival, which it cannot make negative
};

/**
 * Simulates one NPU at the level of chunks, taking its peers to do the same at the same time.
 *
 * Each level admits waiting stages by its policy while fewer than the plan's window are in flight,
 * and sends the step of the most urgent. A real run that admits stages in the recorded order cannot
 * deadlock, whatever its delays: the earliest unfinished stage of this simulation is always
 * admissible on every NPU.
 *
 * Where all members do alike, a step is sent whole, and the order of steps is recorded too. Members
 * that keep to it send to different peers at any time, even if some are late.
 *
 * A prefix is admitted and sent in its own order.
 */
Schedule Predict(const LatencyModel& model, const Prefix& prefix = {}, const Tactic& tactic = {});

} // namespace ns3::themis

#endif // THEMIS_PREDICTOR_H
