// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOAD_GOAL_H
#define THEMIS_WORKLOAD_GOAL_H

#include "helper/files/output-file.h"
#include "helper/settings/run-settings.h"

namespace ns3::themis
{

/**
 * Writes a run's only job as GOAL text, with each collective as the messages of its plan.
 * \return how many operations that makes
 * \throws InputError, OutputError
 */
uint64_t WriteGoal(const RunSettings& run, OutputFile& file);

} // namespace ns3::themis

#endif // THEMIS_WORKLOAD_GOAL_H
