// SPDX-License-Identifier: GPL-2.0-only

#include "plan-designs.h"

#include "model/core/text.h"
#include "model/schedule/msccl-cost.h"
#include "plan-lowering.h"

#include <numeric>

namespace ns3::themis
{

namespace
{

constexpr uint32_t MACHINE_COPIERS = 8;

double
PredictBlocks(const MscclSchedule& schedule, const Plan& plan, const Topology& topology)
{
    const Hierarchy flat = plan.grid->Flatten();
    const GroupView group{topology,
                          flat,
                          flat.GetLevels()[0],
                          0,
                          nullptr,
                          true,
                          plan.costs.evenPaths,
                          plan.costs.paced};
    const StepTimes times =
        MeasureMsccl(group, schedule, 0, plan.costs)
            ->GetTimes(0, {false, false, static_cast<double>(plan.bytes), 1, 1});
    return times.sending + times.flight;
}

/// Adds the cuts whose stripes take so many blocks at most, unless it has those stripes already.
void
AddCuts(const Plan& plan, const Topology& topology, uint32_t blocks, std::vector<PlanInUnits>& cuts)
{
    const std::vector<PlanInUnits> more = CutIntoUnits(plan, topology, blocks);
    if (!more.empty() && std::none_of(cuts.begin(), cuts.end(), [&](const PlanInUnits& cut) {
            return cut.stripes == more[0].stripes;
        }))
    {
        cuts.insert(cuts.end(), more.begin(), more.end());
    }
}

/// \return the designs to try, the most faithful first
std::vector<BlockDesign>
ListDesigns(const PlanInUnits& cut, bool machine, RuntimeLimits limits)
{
    constexpr uint32_t ANY_LINKS = ~0U;
    const std::vector<uint32_t> peers = CountPeers(cut.plan);
    const uint32_t strands =
        std::inner_product(peers.begin(), peers.end(), cut.stripes.begin(), 0U);
    // Each connection takes two blocks. Some are left for copies, and for when others are full.
    const uint32_t fairLinks =
        std::clamp(std::min(limits.blocks, MAX_AWAITED_BLOCKS) * 3 / 8 / strands, 1U, 16U);
    std::vector<BlockDesign> designs = {{RCCL_LIMITS, ANY_LINKS}, {limits, ANY_LINKS}};
    for (uint32_t links = fairLinks; links > 0; links /= 4)
    {
        designs.push_back({limits, links});
    }
    // A machine's blocks take time to send and to copy, so it may pay to depart from the plan.
    for (const bool packs : {false, true})
    {
        for (const double stripeSteps : {1, 4})
        {
            for (const bool ordered : {true, false})
            {
                if (machine && (packs || HasShares(cut.plan.kind)))
                {
                    designs.push_back(
                        {limits, fairLinks, ordered, packs, stripeSteps, MACHINE_COPIERS});
                }
            }
        }
    }
    return designs;
}

} // namespace

LoweredPlan
LowerPlan(const Plan& plan, const Topology& topology, RuntimeLimits limits)
{
    std::string obstacle = Concat("it needs more than ", MAX_RUNTIME_CHUNKS, " chunks in a buffer");
    std::optional<LoweredPlan> best;
    const bool machine = GetMachine(topology) && !GetMachine(topology)->bare;
    const uint32_t blocks = std::min(limits.blocks, MAX_AWAITED_BLOCKS);
    std::vector<uint32_t> budgets = {blocks - MACHINE_COPIERS};
    if (plan.kind == CollectiveKind::ALL_REDUCE) // It runs in place, so it may do without copiers.
    {
        budgets.push_back(blocks);
    }
    std::vector<PlanInUnits> cuts;
    for (const uint32_t budget : budgets)
    {
        AddCuts(plan, topology, budget, cuts);
    }
    // Where those stripes leave too few blocks for the rest, there are narrower ones.
    const size_t wide = cuts.size();
    AddCuts(plan, topology, budgets[0] / 2, cuts);
    for (size_t i = 0; i < cuts.size(); ++i)
    {
        if (i == wide && best && best->predictedPs < 2 * plan.schedule.predictedPs)
        {
            break;
        }
        const PlanInUnits& cut = cuts[i];
        for (const BlockDesign& design : ListDesigns(cut, machine, limits))
        {
            try
            {
                MscclSchedule schedule = LowerCut(cut, topology, design);
                const double predictedPs = PredictBlocks(schedule, plan, topology);
                if (!best || predictedPs * LOWERING_TOLERANCE < best->predictedPs)
                {
                    best = {std::move(schedule), predictedPs};
                }
            }
            catch (const PlanTooLarge& error)
            {
                obstacle = error.what();
            }
            if (best && best->predictedPs <= LOWERING_TOLERANCE * plan.schedule.predictedPs)
            {
                return std::move(*best);
            }
        }
    }
    return best ? std::move(*best) : throw PlanTooLarge(obstacle);
}

} // namespace ns3::themis
