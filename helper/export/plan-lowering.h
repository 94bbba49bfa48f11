// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_LOWERING_H
#define THEMIS_PLAN_LOWERING_H

#include "plan-blocks.h"
#include "plan-units.h"

namespace ns3::themis
{

/// One way to lay out a plan's thread blocks.
struct BlockDesign
{
    RuntimeLimits limits;
    uint32_t links;         ///< as ConnectionPool takes them
    bool ordered = true;    ///< a send waits for the one before it
    bool packs = true;      ///< as UnitMap::ListRows takes it
    double stripeSteps = 1; ///< a stripe takes at least as long to copy as so many steps do
    uint32_t copiers = 1;   ///< as UnitMap takes them
};

/// \return thread blocks that send a plan's messages, linked \throws PlanTooLarge
MscclSchedule LowerCut(const PlanInUnits& cut, const Topology& topology, const BlockDesign& design);

} // namespace ns3::themis

#endif // THEMIS_PLAN_LOWERING_H
