// SPDX-License-Identifier: GPL-2.0-only

#include "planner.h"

#include "bound.h"
#include "draft.h"
#include "epochs.h"
#include "link-loads.h"
#include "model/algorithm/msccl/msccl-pattern.h"
#include "model/core/hash.h"
#include "model/core/units.h"
#include "model/schedule/nccl/nccl-plan.h"
#include "probes.h"
#include "refinement.h"
#include "tactics.h"

#include "ns3/log.h"
#include "ns3/themis-error.h"

#include <algorithm>
#include <iomanip>
#include <numeric>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisPlanner");

namespace
{

constexpr size_t MAX_CACHED_PLANS = 1024;

std::string
Describe(const Plan& plan, const PlanSettings& settings)
{
    const NpuCosts& costs = plan.costs;
    std::string rates;
    for (double rate : settings.rates)
    {
        rates += Concat(rates.empty() ? ", rates " : "_", rate);
    }
    for (size_t d = 0; d < plan.taken.size(); ++d)
    {
        rates += Concat(d == 0 ? ", taken " : "_", plan.taken[d]);
    }
    rates += costs.spreads ? "" : ", hashed paths";
    for (const Algorithm* algorithm : plan.algorithms)
    {
        rates +=
            algorithm->file ? Concat(", file ", std::hex, algorithm->file->GetFingerprint()) : "";
    }
    const std::string what = Concat(
        ToString(plan.kind),
        plan.kind == CollectiveKind::BARRIER ? "" : " of " + FormatBytes(plan.bytes),
        IsRooted(plan.kind) ? Concat(" with root ", plan.hierarchy->GetNpu(plan.root)) : "",
        plan.sizes
            ? Concat(" in uneven parts ",
                     std::accumulate(plan.sizes->begin(), plan.sizes->end(), uint64_t{0}, Mix))
            : "",
        " (",
        GetSchedulers().Spell(settings.scheduler),
        ", ");
    if (plan.program)
    {
        return Concat(what,
                      DescribeChoice(plan),
                      settings.nccl.empty() ? "" : ", ",
                      settings.nccl,
                      ")");
    }
    return Concat(std::setprecision(15),
                  what,
                  INTRA_NAMES[static_cast<size_t>(plan.intra)],
                  ", ",
                  plan.chunks.size(),
                  " chunks, window ",
                  plan.window,
                  ", ",
                  plan.algorithmNames,
                  rates,
                  ", packets of ",
                  costs.payloadBytes,
                  "B in runs of ",
                  costs.quantumPackets,
                  ", overhead ",
                  costs.overheadPs,
                  "ps, reduction ",
                  costs.reductionPsPerByte,
                  "ps/B)");
}

const Rates&
CheckTaken(const Rates& taken, const Topology& topology)
{
    const auto isPart = [](double part) { return part >= 0 && part <= 1; };
    if (!taken.empty() && (taken.size() != topology.GetNDimensions() ||
                           !std::all_of(taken.begin(), taken.end(), isPart)))
    {
        throw InputError(Concat("a collective's taken needs a part from 0 to 1 for each of the ",
                                topology.GetNDimensions(),
                                " dimensions"));
    }
    return taken;
}

/// \return the most that a rank sends or receives, but at least 1 \throws InputError
uint64_t
MeasureSizes(const Demand& demand, uint32_t ranks)
{
    const std::vector<uint64_t>& sizes = *demand.sizes;
    if (demand.kind != CollectiveKind::ALL_TO_ALL || sizes.size() != uint64_t{ranks} * ranks)
    {
        throw InputError(Concat("sizes are for an all-to-all, and for ",
                                ranks,
                                " NPUs there must be ",
                                uint64_t{ranks} * ranks));
    }
    std::vector<uint64_t> sums(2 * size_t{ranks});
    for (size_t i = 0; i < sizes.size(); ++i)
    {
        CheckSize(std::max<uint64_t>(sizes[i], 1));
        sums[i / ranks] += sizes[i];
        sums[ranks + i % ranks] += sizes[i];
    }
    return std::max<uint64_t>(*std::max_element(sums.begin(), sums.end()), 1);
}

} // namespace

std::string
DescribeChoice(const Plan& plan)
{
    const size_t count = plan.program ? plan.program->channels : plan.chunks.size();
    const bool flagged = plan.program || plan.costs.protocol != Protocol::SIMPLE;
    return Concat(plan.algorithmNames,
                  flagged ? "/" + PROTOCOL_NAMES[static_cast<size_t>(plan.costs.protocol)] : "",
                  plan.program ? " on " : " in ",
                  count,
                  plan.program ? " channel" : " chunk",
                  count == 1 ? "" : "s");
}

IntraPolicy
PlanSettings::ResolveIntra() const
{
    return intra.empty() ? GetSchedulers().Find(scheduler).intra
                         : static_cast<IntraPolicy>(Choose("policy", intra, INTRA_NAMES));
}

Planner::Planner(Topology topology)
    : m_topology(std::move(topology))
{
}

const Topology&
Planner::GetTopology() const
{
    return m_topology;
}

std::shared_ptr<const Plan>
Planner::GetPlan(const std::shared_ptr<const Hierarchy>& hierarchy,
                 const Demand& demand,
                 const PlanSettings& settings)
{
    const NpuCosts& costs = settings.costs;
    Key key{hierarchy.get(),
            demand.kind,
            demand.bytes,
            demand.root,
            demand.sizes.get(),
            settings.scheduler,
            settings.intra,
            settings.algorithm,
            settings.chunks,
            settings.window,
            costs.payloadBytes,
            costs.quantumPackets,
            costs.overheadPs,
            costs.reductionPsPerByte,
            settings.rates,
            settings.nccl,
            settings.reachesSwitches,
            demand.route,
            costs.spreads,
            costs.evenPaths,
            costs.paced,
            settings.measured,
            demand.taken};
    if (const auto found = m_plans.find(key); found != m_plans.end())
    {
        return found->second;
    }
    auto plan = std::make_shared<Plan>();
    plan->kind = demand.kind;
    plan->bytes = demand.sizes ? MeasureSizes(demand, hierarchy->GetSize())
                  : demand.kind == CollectiveKind::BARRIER ? hierarchy->GetSize()
                                                           : demand.bytes;
    CheckSize(plan->bytes);
    plan->root = demand.root;
    plan->sizes = demand.sizes;
    plan->grid = hierarchy;
    plan->hierarchy = hierarchy;
    plan->costs = costs;
    plan->told = !settings.rates.empty();
    plan->outlook = settings.measured.value_or(
        Outlook{plan->told ? settings.rates : Rates(m_topology.GetNDimensions(), 1)});
    plan->taken = CheckTaken(demand.taken, m_topology);
    if (!m_linkLoads && IsEdgeList(m_topology))
    {
        m_linkLoads = std::make_shared<LinkLoads>(m_topology);
    }
    plan->linkLoads = m_linkLoads;
    if (GetSchedulers().Find(settings.scheduler).nccl && hierarchy->GetSize() > 1)
    {
        PlanAsNccl(*plan, m_topology, demand, settings);
        CheckDuration(plan->schedule.predictedPs);
        if (demand.route == Demand::Route::NONE)
        {
            m_ncclChoices.insert(plan->algorithmNames + "/" +
                                 PROTOCOL_NAMES[static_cast<size_t>(plan->costs.protocol)]);
        }
    }
    else if (const std::shared_ptr<const Hierarchy> like = FindLike(hierarchy);
             like != hierarchy && !GetSchedulers().Find(settings.scheduler).adapts)
    {
        *plan = *GetPlan(like, demand, settings);
        const bool flat = plan->hierarchy != plan->grid;
        plan->grid = hierarchy;
        plan->hierarchy = flat ? std::make_shared<Hierarchy>(hierarchy->Flatten()) : hierarchy;
    }
    else
    {
        PlanChunks(*plan, demand, settings);
    }
    plan->description = Describe(*plan, settings);
    NS_LOG_INFO(plan->description << " is predicted to take " << plan->schedule.predictedPs
                                  << " ps, against a bound of " << plan->boundPs);

    if (m_plans.size() == MAX_CACHED_PLANS)
    {
        m_plans.clear();
    }
    return m_plans[std::move(key)] = plan;
}

std::shared_ptr<const Hierarchy>
Planner::FindLike(const std::shared_ptr<const Hierarchy>& group)
{
    std::vector<uint32_t> shape;
    for (uint32_t d = 0; d < m_topology.GetNDimensions(); ++d)
    {
        const Dimension& dimension = m_topology.GetDimension(d);
        if (IsEdgeList(m_topology) || HasTiers(dimension))
        {
            return group;
        }
        // In a ring, the way to the opposite NPU depends on the place.
        const uint32_t origin =
            dimension.wiring == Wiring::RING ? 0 : m_topology.GetCoordinate(group->GetNpu(0), d);
        for (uint32_t rank = 0; rank < group->GetSize(); ++rank)
        {
            shape.push_back(m_topology.GetCoordinate(group->GetNpu(rank), d) - origin);
        }
    }
    return m_firstGroups.try_emplace(std::move(shape), group).first->second;
}

void
Planner::PlanChunks(Plan& plan, const Demand& demand, PlanSettings settings) const
{
    if (GetSchedulers().Find(settings.scheduler).nccl) // A rank alone has nothing to do.
    {
        settings.scheduler = "baseline";
    }
    if (SpansAll(settings.algorithm, demand.kind, plan.grid->GetSize()))
    {
        plan.hierarchy = std::make_shared<Hierarchy>(plan.grid->Flatten());
    }
    const Machine* machine = GetMachine(m_topology);
    machine && !machine->bare ? DraftForMachine(plan, m_topology, settings)
                              : Draft(plan, m_topology, settings);
    if (plan.sizes && plan.HasFile())
    {
        throw InputError("an MSCCL file has equal chunks, and does no uneven all-to-all");
    }
    settings.costs = plan.costs;
    CheckDuration(plan.schedule.predictedPs);
    const bool inNetwork =
        std::any_of(plan.algorithms.begin(), plan.algorithms.end(), [](const Algorithm* algorithm) {
            return algorithm->inNetwork;
        });
    // A search books one load for a level, where a switch that reduces has one each way. Nor can
    // a file's steps be measured, or its shares be made unequal.
    const bool fixed = inNetwork || plan.HasFile();
    const Scheduling& scheduling = GetSchedulers().Find(settings.scheduler);
    if (scheduling.searches && !fixed && HasOrders(plan))
    {
        Refine(plan, m_topology, settings);
    }
    if (scheduling.adapts && !fixed && HasOrders(plan) && plan.hierarchy->GetLevels().size() > 1)
    {
        PrepareReplanning(plan, nullptr);
    }
    if (!plan.worthReplanning && !settings.measured)
    {
        LoosenIdleLevels(plan.schedule);
    }
    plan.boundPs = GetLowerBound(m_topology, *plan.grid, demand, inNetwork);
}

std::shared_ptr<const Plan>
Planner::GetStart(const std::shared_ptr<const Plan>& plan, const PlanSettings& settings)
{
    if (m_starts.size() == MAX_CACHED_PLANS)
    {
        m_starts.clear();
    }
    std::shared_ptr<const Plan>& known = m_starts[{plan, settings.measured}];
    if (known)
    {
        return known;
    }
    if (!settings.measured)
    {
        return known = std::make_shared<Plan>(AddProbes(*plan, m_topology, settings));
    }
    if (*settings.measured != plan->outlook)
    {
        const Demand demand{plan->kind, plan->bytes, 0, nullptr, Demand::Route::NONE, plan->taken};
        // Smallest-first starts its chunks at an even pace, which leaves most to change again.
        PlanSettings gradual = settings;
        gradual.intra = settings.intra.empty() ? INTRA_NAMES[static_cast<size_t>(IntraPolicy::SCF)]
                                               : settings.intra;
        const auto start = std::make_shared<Plan>(
            PreferKnown(*plan, *GetPlan(plan->grid, demand, gradual), m_topology));
        PrepareReplanning(*start, nullptr);
        return known = start;
    }
    return known = plan;
}

std::shared_ptr<const Plan>
Planner::GetRevision(const std::shared_ptr<const Plan>& plan, size_t epoch, const Outlook& outlook)
{
    if (m_revisions.size() == MAX_CACHED_PLANS)
    {
        m_revisions.clear();
    }
    std::shared_ptr<const Plan>& known = m_revisions[{plan, epoch, outlook}];
    if (!known)
    {
        const auto revised =
            std::make_shared<Plan>(Revise(*plan, plan->epochs[epoch], m_topology, outlook));
        PrepareReplanning(*revised, &plan->epochs[epoch]);
        known = revised;
    }
    return known;
}

void
Planner::PrepareReplanning(Plan& plan, const Epoch* agreed) const
{
    plan.nominal = std::make_shared<LatencyModel>(m_topology, plan, Outlook(), !plan.told);
    AdmitLate(plan, agreed ? agreed->chunks : 0);
    PlaceEpochs(plan, EstimateAgreement(*plan.nominal), agreed);
}

Rates
ParseRates(const std::string& text, const Topology& topology)
{
    Rates rates;
    for (const std::string& part :
         text.empty() ? std::vector<std::string>() : SplitOutsideParentheses(text, '_'))
    {
        rates.push_back(ParseFraction(part, LEAST_RATE, 1));
    }
    if (!rates.empty() && rates.size() != topology.GetNDimensions())
    {
        throw InputError(Concat(Quote(text),
                                " must have a rate for each of the ",
                                topology.GetNDimensions(),
                                " dimensions, joined by _"));
    }
    return rates;
}

void
CheckDuration(double predictedPs)
{
    const double days = predictedPs / 86400e12;
    if (days > MAX_PREDICTED_DAYS)
    {
        throw InputError(Concat("this would take about ",
                                static_cast<uint64_t>(days),
                                " days of simulated time, beyond the limit of ",
                                MAX_PREDICTED_DAYS));
    }
}

void
CheckSize(uint64_t bytes)
{
    if (bytes == 0 || bytes > MAX_COLLECTIVE_BYTES)
    {
        throw InputError(Concat("a collective's size must be from 1B to ",
                                FormatBytes(MAX_COLLECTIVE_BYTES),
                                ", not ",
                                FormatBytes(bytes)));
    }
}

} // namespace ns3::themis
