// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_PROOF_H
#define THEMIS_MSCCL_PROOF_H

#include "msccl-schedule.h"

namespace ns3::themis
{

/// What a schedule's steps make of their inputs, held against one collective.
struct MscclVerdict
{
    uint32_t root = 0; ///< files name none, so this is the GPU that fits best
    std::string fault; ///< the first chunk that is wrong, or nothing
};

/**
 * Does the steps in one order. Each chunk of each input has a token of its own, and a step adds up
 * tokens in place of data. If FindRace finds nothing, any other order has the same result.
 * \param order as OrderSteps gives it
 */
MscclVerdict CheckResult(const MscclSchedule& schedule,
                         const std::vector<uint32_t>& order,
                         CollectiveKind kind,
                         bool inPlace);

} // namespace ns3::themis

#endif // THEMIS_MSCCL_PROOF_H
