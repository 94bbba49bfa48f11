// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_REHEARSAL_H
#define THEMIS_MSCCL_REHEARSAL_H

#include "msccl-kernel.h"

#include <functional>

namespace ns3::themis
{

/// When the effects of a move come about.
struct MoveTimes
{
    double end = 0;
    double arrival = 0; ///< of its message
    double credit = 0;  ///< for the message that it took, at the sender of that
};

/**
 * Plays a schedule through on all GPUs, without a network. Whether it comes to an end does not
 * depend on the times.
 * \param time is called for each move, in the order in which they start
 * \return when the last has ended
 * \throws InputError with the cycle, if it deadlocks
 */
double Rehearse(const MscclSchedule& schedule,
                const MscclSlicing& slicing,
                const std::function<MoveTimes(const MscclKernel::Move&, double start)>& time);

/// \return all steps, each after those that it waits for \throws InputError as Rehearse does
std::vector<uint32_t> OrderSteps(const MscclSchedule& schedule);

} // namespace ns3::themis

#endif // THEMIS_MSCCL_REHEARSAL_H
