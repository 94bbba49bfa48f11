// SPDX-License-Identifier: GPL-2.0-only

#include "plan-units.h"

#include "model/algorithm/msccl/msccl-kernel.h"
#include "model/schedule/stages.h"
#include "plan-blocks.h"

#include <cmath>
#include <numeric>
#include <set>

namespace ns3::themis
{

namespace
{

// Parts of the buffer that rounding may move to another chunk.
constexpr double AIMED_ROUNDING = 0.01;
constexpr double WORST_ROUNDING = 0.04;
constexpr uint32_t MOST_STRIPES = 16;
/// Blocks also spend time on their steps, so they are given this factor on a link's rate.
constexpr double SPARE_RATE = 2;

/// Calls back with the level, the member and the transfer of each send of a plan's patterns.
template <typename Visit>
void
VisitSends(const Plan& plan, Visit visit)
{
    Step step;
    for (const std::vector<Stage>& stages : plan.schedule.admissions)
    {
        std::set<std::pair<const Pattern*, bool>> seen;
        for (const Stage& stage : stages)
        {
            const uint32_t size = plan.hierarchy->GetLevels()[stage.level].size;
            const bool fresh = seen.emplace(stage.pattern, stage.reversed).second;
            for (uint32_t member = 0; fresh && member < size; ++member)
            {
                for (uint32_t i = 0; i < stage.pattern->CountSteps(size, member); ++i)
                {
                    stage.pattern->GetStep(stage.reversed, size, member, i, step);
                    for (const Transfer& send : step.sends)
                    {
                        visit(stage.level, member, send);
                    }
                }
            }
        }
    }
}

/// A machine's thread block copies far more slowly than a link carries.
std::vector<uint32_t>
CountStripes(const Plan& plan, const Topology& topology, uint32_t stripedBlocks)
{
    const std::vector<uint32_t> peers = CountPeers(plan);
    const double copyPs =
        GetGpuCosts(topology).copyPsPerByte[static_cast<size_t>(plan.costs.protocol)];
    std::vector<uint32_t> stripes(peers.size(), 1);
    while (copyPs > 0)
    {
        // The level whose blocks fall furthest short of its links gets twice as many.
        size_t neediest = 0;
        double shortfall = 0;
        for (size_t level = 0; level < peers.size(); ++level)
        {
            const Dimension& dimension =
                topology.GetDimension(plan.hierarchy->GetLevels()[level].dimension);
            const double own =
                copyPs * static_cast<double>(dimension.bandwidthBps) / 8e12 / stripes[level];
            // Each stripe to a peer has a block at each end.
            const uint32_t blocks = 2 * std::inner_product(peers.begin(),
                                                           peers.end(),
                                                           stripes.begin(),
                                                           peers[level] * stripes[level]);
            if (own > shortfall && stripes[level] < MOST_STRIPES && blocks <= stripedBlocks)
            {
                neediest = level;
                shortfall = own;
            }
        }
        if (shortfall * SPARE_RATE <= 1)
        {
            break;
        }
        stripes[neediest] *= 2;
    }
    return stripes;
}

/// Gives each chunk a whole number of granules. \return the part of the buffer that this moves
double
ShareOut(const Plan& plan, uint64_t granules, uint64_t granule, Plan& cut)
{
    cut.bytes = granules * granule;
    const auto total = static_cast<double>(plan.bytes);
    double moved = 0;
    uint64_t begin = 0;
    for (size_t i = 0; i < plan.chunks.size(); ++i)
    {
        const ByteRange& bytes = plan.chunks[i].bytes;
        const uint64_t end = std::clamp<uint64_t>(
            std::llround(static_cast<double>(bytes.end) / total * static_cast<double>(granules)),
            begin + 1,
            granules - (plan.chunks.size() - 1 - i));
        moved += std::abs(static_cast<double>(end - begin) / static_cast<double>(granules) -
                          static_cast<double>(bytes.GetSize()) / total) /
                 2;
        cut.chunks[i].bytes = {begin * granule, end * granule};
        begin = end;
    }
    return moved;
}

} // namespace

std::vector<uint32_t>
CountPeers(const Plan& plan)
{
    std::map<std::pair<uint32_t, uint32_t>, std::set<uint32_t>> peers;
    std::vector<uint32_t> most(plan.hierarchy->GetLevels().size());
    VisitSends(plan, [&](uint32_t level, uint32_t member, const Transfer& send) {
        std::set<uint32_t>& own = peers[{level, member}];
        own.insert(send.peer);
        most[level] = std::max<uint32_t>(most[level], own.size());
    });
    return most;
}

std::vector<PlanInUnits>
CutIntoUnits(const Plan& plan, const Topology& topology, uint32_t stripedBlocks)
{
    PlanInUnits cut{plan, plan.bytes, CountStripes(plan, topology, stripedBlocks)};
    uint64_t slices = 1;
    bool shares = HasShares(plan.kind);
    VisitSends(plan, [&](uint32_t level, uint32_t, const Transfer& send) {
        slices = std::lcm(slices, send.piece.slices);
        shares = shares || send.piece.count < plan.hierarchy->GetLevels()[level].size;
    });
    uint64_t granule = slices * (shares ? plan.hierarchy->GetSize() : 1);
    // A share that is quicker to copy than a step is to take gains nothing from stripes.
    const GpuCosts& costs = GetGpuCosts(topology);
    const auto protocol = static_cast<size_t>(plan.costs.protocol);
    const double chunkPs = costs.copyPsPerByte[protocol] * static_cast<double>(plan.bytes) /
                           static_cast<double>(plan.chunks.size());
    const uint32_t widest = *std::max_element(cut.stripes.begin(), cut.stripes.end());
    for (uint32_t parts = 1;
         parts < widest && chunkPs > costs.stepPs[protocol] * static_cast<double>(granule);
         parts *= 2)
    {
        granule *= 2;
    }

    std::vector<PlanInUnits> cuts;
    // Powers of two divide the usual sizes, as a runtime needs.
    for (uint64_t granules = plan.chunks.size(); granules * granule <= MAX_RUNTIME_CHUNKS;
         granules = uint64_t{2} << std::ilogb(granules))
    {
        const double moved = ShareOut(plan, granules, granule, cut.plan);
        const bool finest = 2 * cut.plan.bytes > plan.bytes;
        if (moved <= WORST_ROUNDING || finest)
        {
            cuts.insert(cuts.begin(), cut);
        }
        if (moved <= AIMED_ROUNDING || finest)
        {
            break;
        }
    }
    // A runtime pipelines units that are larger than a slice, which the plan does not. On a
    // machine that makes up for some of the blocks' own time.
    if (!cuts.empty() && costs.copyPsPerByte[protocol] == 0)
    {
        const uint64_t rounds =
            MscclSlicing(plan.costs.protocol, cuts[0].plan.bytes, plan.bytes).CountRounds();
        const uint64_t factor = uint64_t{1} << std::ilogb(2 * rounds - 1);
        if (factor > 1 && factor * cuts[0].plan.bytes <= MAX_RUNTIME_CHUNKS)
        {
            ShareOut(plan, factor * cuts[0].plan.bytes / granule, granule, cut.plan);
            cuts.insert(cuts.begin(), cut);
        }
    }
    return cuts;
}

} // namespace ns3::themis
