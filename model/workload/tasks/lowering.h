// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LOWERING_H
#define THEMIS_LOWERING_H

#include "model/workload/graph/graph-workload.h"
#include "themis-task-program.h"

namespace ns3::themis
{

/// Who finds out what a program's tasks depend on.
struct Control
{
    bool central = false; ///< rank 0 does, and sends commands; or else each rank, for its own
    uint64_t analysisPs = 10'000'000; ///< of CPU time, for a task, or for a launch as a whole
};

/// \param parallelism what its data moves for
/// \return the operations of each rank: analysis, tasks, and the communication that their accesses
/// call for \throws InputError
GraphWorkload LowerProgram(const TaskProgram& program,
                           uint32_t ranks,
                           const Control& control,
                           Parallelism parallelism = Parallelism::OTHER);

} // namespace ns3::themis

#endif // THEMIS_LOWERING_H
