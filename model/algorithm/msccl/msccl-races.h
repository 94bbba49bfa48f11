// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_RACES_H
#define THEMIS_MSCCL_RACES_H

#include "msccl-schedule.h"

namespace ns3::themis
{

/**
 * Looks for two steps that use one chunk, one of them to write, and that no chain of dependences
 * and messages puts in order. Without any, a schedule has one result whatever its timing.
 * \param order as OrderSteps gives it
 * \return the first such pair in words, or nothing
 * \throws InputError if that would take too long
 */
std::string FindRace(const MscclSchedule& schedule,
                     const std::vector<uint32_t>& order,
                     CollectiveKind kind,
                     bool inPlace);

} // namespace ns3::themis

#endif // THEMIS_MSCCL_RACES_H
