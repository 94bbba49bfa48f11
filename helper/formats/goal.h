// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GOAL_H
#define THEMIS_GOAL_H

#include "model/workload/graph/graph-workload.h"

namespace ns3::themis
{

constexpr uintmax_t MAX_GOAL_BYTES = 2ULL << 30;

/// \return whether there is such a file, and it is named .goal or starts as GOAL text does
bool IsGoalFile(const std::string& path);

/**
 * Reads a schedule in the text form of GOAL.
 * \param eagerBytes up to which a send does not wait for its receive
 * \throws InputError with the file and line
 */
GraphWorkload ReadGoal(const std::string& path, uint32_t ranks, uint64_t eagerBytes);

} // namespace ns3::themis

#endif // THEMIS_GOAL_H
