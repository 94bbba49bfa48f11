// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_COST_H
#define THEMIS_MSCCL_COST_H

#include "model/algorithm/msccl/msccl-schedule.h"
#include "pattern-cost.h"

namespace ns3::themis
{

/// \param root the GPU that takes the part of member 0
/// \return the cost of an MSCCL file, whose times throw InputError if it deadlocks at their size
std::unique_ptr<PatternCost> MeasureMsccl(const GroupView& group,
                                          const MscclSchedule& schedule,
                                          uint32_t root,
                                          const NpuCosts& costs);

} // namespace ns3::themis

#endif // THEMIS_MSCCL_COST_H
