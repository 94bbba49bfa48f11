// SPDX-License-Identifier: GPL-2.0-only

#include "plan-export.h"

#include "helper/settings/options.h"
#include "model/core/units.h"
#include "model/mpi/ranks.h"
#include "model/schedule/schedulers.h"
#include "model/workload/graph/graph-binding.h"
#include "plan-blocks.h"
#include "plan-designs.h"
#include "plan-xml.h"
#include "planning-network.h"

#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

[[noreturn]] void
RefusePlan(const std::string& cause)
{
    throw InputError("--export: " + cause);
}

/// A plan depends on the NPUs' attributes and transport, so it takes a simulation to ask for it.
std::shared_ptr<const Plan>
MakePlan(const RunSettings& run)
{
    if (!run.bare || run.HasJobs() || run.collective == CollectiveKind::BARRIER || run.skew > 0)
    {
        RefusePlan("an MSCCL file holds the plan of one --collective, and not of a workload, jobs, "
                   "a barrier or a --skew");
    }
    if (run.collective == CollectiveKind::GATHER || run.collective == CollectiveKind::SCATTER)
    {
        RefusePlan(Concat("only RCCL has a ",
                          ToString(run.collective),
                          ", and it counts nchunksperloop for each rank, so the file would give "
                          "wrong data there"));
    }
    if (const Scheduling& scheduling = GetSchedulers().Find(run.plan.scheduler);
        scheduling.nccl || scheduling.adapts)
    {
        RefusePlan(run.plan.scheduler +
                   " has no fixed plan of chunks; take --scheduler=themis, optimal or baseline");
    }
    const PlanningNetwork network(run);
    const Job& job = run.traffic.jobs[0];
    if (job.npus < 2)
    {
        RefusePlan("a collective of one NPU sends nothing");
    }
    GraphBinding binding(*job.GetGraphs(), job.pinned, 1);
    auto plan =
        network.GetEngine().GetPlan(binding.MakeAlone(job.GetGraphs()->graphs[0].operations[0], 0));
    for (size_t level = 0; level < plan->algorithms.size(); ++level)
    {
        const Algorithm& algorithm = *plan->algorithms[level];
        if (algorithm.inNetwork || algorithm.file ||
            algorithm.Find(plan->kind)->GetBlocks(plan->hierarchy->GetLevels()[level].size, 0))
        {
            RefusePlan(Concat(
                "it writes no switch that adds, no MSCCL file as a stage, and no all-to-all that "
                "forwards within a dimension; take another --algorithm than ",
                Quote(plan->algorithmNames)));
        }
    }
    return plan;
}

/// \return the run whose plan is meant. Beside another, the baseline and NCCL are only for
/// comparison.
const RunSettings&
ChooseRun(const std::vector<RunSettings>& runs)
{
    std::vector<const RunSettings*> meant;
    const auto getRank = [](const RunSettings& run) {
        return run.plan.scheduler == "nccl" ? 0 : run.plan.scheduler == "baseline" ? 1 : 2;
    };
    for (const RunSettings& run : runs)
    {
        if (!meant.empty() && getRank(run) > getRank(*meant[0]))
        {
            meant.clear();
        }
        if (meant.empty() || getRank(run) == getRank(*meant[0]))
        {
            meant.push_back(&run);
        }
    }
    for (const RunSettings* run : meant)
    {
        const auto isSame = [](const auto& a, const auto& b) {
            return a == b || boost::starts_with(a.first, "Rng") || a.first == "fidelity" ||
                   a.first == "fold" || a.first == "fault" || a.first == "jitter";
        };
        const SettingValues& first = meant[0]->shown;
        if (const auto other = std::mismatch(first.begin(),
                                             first.end(),
                                             run->shown.begin(),
                                             run->shown.end(),
                                             isSame)
                                   .first;
            other != first.end())
        {
            RefusePlan(Concat("a file holds one plan, so --", other->first, " takes one value"));
        }
    }
    return *meant[0];
}

/// A number of chunks that can be written.
struct ChunkFit
{
    uint32_t chunks;
    std::string reason; ///< why it is not the run's own, if it is not
    RuntimeLimits limits;
};

/// Halves a run's chunks until they fit, and then until the file keeps up with its plan.
/// \return those of the fastest file \throws PlanTooLarge if none fit
ChunkFit
HalveChunks(RunSettings run, RuntimeLimits limits)
{
    std::optional<ChunkFit> best;
    double bestPs = 0;
    std::string reason;
    for (std::shared_ptr<const Plan> plan = MakePlan(run);; plan = MakePlan(run))
    {
        const uint32_t chunks = plan->chunks.size();
        try
        {
            const double filePs = LowerPlan(*plan, *run.topology, limits).predictedPs;
            if (!best || filePs < bestPs)
            {
                best = {chunks, reason, limits};
                bestPs = filePs;
            }
            if (filePs <= LOWERING_TOLERANCE * plan->schedule.predictedPs)
            {
                return *best;
            }
            reason = "thread blocks would fall behind the plan";
        }
        catch (const PlanTooLarge& error)
        {
            reason = Concat("the plan is beyond the MSCCL runtime, since ", error.what());
        }
        if (chunks == 1 && best)
        {
            return *best;
        }
        if (chunks == 1)
        {
            throw PlanTooLarge(reason);
        }
        run.plan.chunks = 1U << std::ilogb(chunks - 1);
    }
}

/// Takes more blocks than an A100 runs at once only if no number of chunks does without.
/// \throws InputError if none fit
ChunkFit
FitChunks(const RunSettings& run)
{
    std::string obstacle;
    for (const RuntimeLimits limits : {MSCCL_LIMITS, MSCCL_TABLE_LIMITS})
    {
        try
        {
            return HalveChunks(run, limits);
        }
        catch (const PlanTooLarge& error)
        {
            obstacle = error.what();
        }
    }
    RefusePlan(Concat("even in one chunk ",
                      obstacle,
                      "; take fewer NPUs, or an --algorithm with fewer peers and steps, such as "
                      "halving-doubling"));
}

/// \throws InputError with a number of chunks that fits, if the plan's does not
LoweredPlan
LowerOrAdvise(const Plan& plan, const RunSettings& run)
{
    std::optional<ChunkFit> fit;
    for (RuntimeLimits limits = MSCCL_LIMITS;; limits = fit->limits)
    {
        try
        {
            return LowerPlan(plan, *run.topology, limits);
        }
        catch (const PlanTooLarge& error)
        {
            fit = fit ? *fit : FitChunks(run);
            if (fit->limits.blocks == limits.blocks)
            {
                RefusePlan(Concat("in ",
                                  plan.chunks.size(),
                                  " chunks the plan is beyond the MSCCL runtime, since ",
                                  error.what(),
                                  "; it fits with --chunks=",
                                  fit->chunks));
            }
        }
    }
}

std::string
DescribeExport(const LoweredPlan& lowered,
               const Plan& plan,
               const RunSettings& run,
               const std::filesystem::path& path)
{
    const MscclSchedule& schedule = lowered.schedule;
    uint32_t blocks = 0;
    uint32_t steps = 0;
    for (const MscclSchedule::Block& block : schedule.blocks)
    {
        blocks = std::max(blocks, block.id + 1);
        steps = std::max(steps, block.steps);
    }
    std::string text = Concat("wrote ",
                              path.string(),
                              ": the plan of ",
                              run.plan.scheduler,
                              ", ",
                              DescribeChoice(plan),
                              ", as up to ",
                              blocks,
                              " thread blocks of up to ",
                              steps,
                              " steps on each of ",
                              schedule.gpus.size(),
                              " GPUs");
    if (const double ratio = lowered.predictedPs / plan.schedule.predictedPs;
        ratio > LOWERING_TOLERANCE)
    {
        text += Concat(". Those are predicted to take ",
                       std::lround(100 * (ratio - 1)),
                       " % longer than the plan");
    }
    if (blocks > MSCCL_LIMITS.blocks)
    {
        text += Concat(". It needs a GPU with at least ", blocks, " SMs, or it may hang");
    }
    if (blocks > RCCL_LIMITS.blocks || steps > RCCL_LIMITS.steps)
    {
        text += Concat(". RCCL takes ",
                       RCCL_LIMITS.blocks,
                       " of ",
                       RCCL_LIMITS.steps,
                       steps > RCCL_LIMITS.steps && plan.chunks.size() > 1
                           ? ", so name fewer --chunks for it"
                           : ", so it cannot load the file");
    }
    if (IsRooted(plan.kind))
    {
        text += Concat(". It serves only calls whose root is ",
                       plan.root,
                       ", which a runtime does not check");
    }
    if (plan.bytes % schedule.chunks != 0)
    {
        text += Concat(". A runtime uses it only for a multiple of ",
                       schedule.chunks,
                       " elements, which this --size is not");
    }
    return text;
}

} // namespace

void
FitPlanToExport(Scenario& scenario)
{
    if (!boost::iends_with(ReadOptions(scenario).exported, ".xml"))
    {
        return;
    }
    if (CountRanks() > 1)
    {
        RefusePlan("a plan is written without MPI");
    }
    const std::vector<RunSettings> runs = Expand(scenario);
    const RunSettings& run = ChooseRun(runs);
    if (run.plan.chunks > 0)
    {
        return;
    }
    if (const ChunkFit fit = FitChunks(run); !fit.reason.empty())
    {
        scenario.Set("chunks", std::to_string(fit.chunks));
        scenario.warnings.push_back(Concat("--export takes --chunks=",
                                           fit.chunks,
                                           ", for the runs too: with more, ",
                                           fit.reason));
    }
}

std::string
ExportPlan(const std::vector<RunSettings>& runs, const std::filesystem::path& path)
{
    const RunSettings& run = ChooseRun(runs);
    const std::shared_ptr<const Plan> plan = MakePlan(run);
    LoweredPlan lowered = LowerOrAdvise(*plan, run);
    lowered.schedule.name = run.plan.scheduler;
    WriteMsccl(lowered.schedule, path);
    return DescribeExport(lowered, *plan, run, path);
}

} // namespace ns3::themis
