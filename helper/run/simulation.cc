// SPDX-License-Identifier: GPL-2.0-only

#include "simulation.h"

#include "folding.h"
#include "helper/results/serving-results.h"
#include "helper/settings/setting.h"
#include "helper/settings/traffic.h"
#include "model/collective/collective-engine.h"
#include "model/fabric/fabric-switch.h"
#include "model/fabric/fault-injection.h"
#include "model/fabric/ticks.h"
#include "model/workload/serving/serving.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>

namespace ns3::themis
{

namespace
{

/// In links.
constexpr double LONG_PATH = 16;
/// How often progress is sampled in a run that keeps to its forecast.
constexpr int PROGRESS_SAMPLES = 300;
/// The least that traffic without a forecast is taken to last.
constexpr double LEAST_SCALE_PS = 1e9;

const std::string NPU_ATTRIBUTES = OWN_TYPES + "NpuApplication::";

/// \return the delay of the latest straggler \throws InputError if one has nothing to delay
double
CheckStragglers(const std::vector<Fault>& faults, const Job& job)
{
    const GraphWorkload& workload = *job.GetGraphs();
    const std::vector<uint32_t>& npus = job.pinned;
    std::map<uint32_t, double> delays;
    double latest = 0;
    for (const Fault& fault : faults)
    {
        if (fault.kind != Fault::Kind::STRAGGLER)
        {
            continue;
        }
        const size_t rank = std::find(npus.begin(), npus.end(), fault.npu) - npus.begin();
        const Graph* graph =
            rank < npus.size() ? &workload.graphs[workload.graphOfRank[rank]] : nullptr;
        if (!graph || std::none_of(graph->operations.begin(), graph->operations.end(), CanStraggle))
        {
            throw InputError(
                Concat("--fault: NPU ",
                       fault.npu,
                       " issues no collective and sends nothing, so it cannot straggle"));
        }
        latest = std::max(latest, delays[fault.npu] += static_cast<double>(fault.delayPs));
    }
    return latest;
}

} // namespace

Simulation::Seeding::Seeding(const RunSettings& settings)
    : seed(RngSeedManager::GetSeed()),
      run(RngSeedManager::GetRun())
{
    RngSeedManager::SetSeed(settings.rngSeed);
    RngSeedManager::SetRun(settings.rngRun);
}

Simulation::Seeding::~Seeding()
{
    RngSeedManager::SetSeed(seed);
    RngSeedManager::SetRun(run);
}

Simulation::Simulation(const RunSettings& settings, Shortcuts shortcuts)
    : network(*settings.topology),
      m_settings(settings),
      m_shortcuts(std::move(shortcuts)),
      m_seeding(settings)
{
    if (!settings.eventScheduler.empty())
    {
        Simulator::SetScheduler(ObjectFactory(settings.eventScheduler));
    }
    InstallNetwork();
    InstallApplications();
    InstallFaults();
    Forecast();
    if (settings.explain)
    {
        m_explainer.emplace(settings, GetFabric());
    }
    InstallTraffic();
}

void
Simulation::InstallNetwork()
{
    for (const auto& [name, value] : m_settings.attributes)
    {
        if (!boost::starts_with(name, NPU_ATTRIBUTES))
        {
            network.SetAttribute(name, StringValue(value));
        }
    }
    network.SetDeviceAttribute("Mtu",
                               UintegerValue(m_settings.plan.costs.payloadBytes + ROCE_OVERHEAD));
    network.SetDeviceAttribute("ErrorRate", DoubleValue(m_settings.loss));
    network.SetSwitchAttribute(
        "Fidelity",
        StringValue(m_settings.MayFormTrains() ? m_settings.fidelity : "packet"));
    network.SetSwitchAttribute("Routing", StringValue(m_settings.routing));
    network.SetTransport(m_settings.transport);
    network.SetTransportAttribute("CongestionControl", StringValue(m_settings.controller));
    network.SetTransportAttribute("Balancer", StringValue(m_settings.balancer));
    nodes = network.Install(m_shortcuts.symmetry);
}

void
Simulation::InstallApplications()
{
    NpuHelper npus = m_shortcuts.npus ? *m_shortcuts.npus : NpuHelper(*m_settings.topology);
    for (const auto& [name, value] : m_settings.attributes)
    {
        if (boost::starts_with(name, NPU_ATTRIBUTES))
        {
            npus.SetAttribute(name.substr(NPU_ATTRIBUTES.size()), StringValue(value));
        }
    }
    const PlanSettings& plan = m_settings.plan;
    npus.SetAttribute("Scheduler", StringValue(plan.scheduler));
    npus.SetAttribute("Intra", StringValue(plan.intra));
    npus.SetAttribute("Algorithm", StringValue(plan.algorithm));
    npus.SetAttribute("Chunks", UintegerValue(plan.chunks));
    npus.SetAttribute("Window", UintegerValue(plan.window));
    npus.SetAttribute("PlannedRates", StringValue(m_settings.plannedRates));
    npus.SetAttribute("Paths", StringValue(PATHS_NAMES[!m_settings.plan.costs.spreads]));
    npus.SetAttribute("Nccl", StringValue(plan.nccl));
    npus.SetAttribute("Verify", BooleanValue(m_settings.verify));
    npus.SetFailureCallback([this](const std::string&) { m_stop->Abandon(); });
    applications = npus.Install(nodes);
    m_monitor = &GetEngine(GetPlanner()).GetMonitor();
    // Faults can make a run far slower than its forecast, and the clock would wrap.
    m_monitor->SetDeadline(Days(2 * MAX_PREDICTED_DAYS));
}

Time
Simulation::GetLongestSilence() const
{
    const std::vector<GraphLink>& links = GetFabric().GetRoutes().GetNetwork().links;
    std::vector<double> rates(links.size());
    std::transform(links.begin(), links.end(), rates.begin(), std::mem_fn(&GraphLink::rateBps));
    for (const Fault& fault : *m_settings.faults)
    {
        for (const uint32_t link : fault.links)
        {
            rates[link] *= fault.kind == Fault::Kind::SLOW ? fault.amount : 1;
        }
    }
    UintegerValue buffer(0);
    if (!m_settings.background->IsEmpty())
    {
        nodes.Get(0)->GetObject<FabricSwitch>()->GetAttribute("BufferSize", buffer);
    }
    const double bytes = LONG_PATH * GetWireBytes(m_settings.plan.costs.payloadBytes) +
                         static_cast<double>(buffer.Get());
    const double seconds = 8 * bytes / *std::min_element(rates.begin(), rates.end());
    return Seconds(std::min(seconds, Days(MAX_PREDICTED_DAYS).GetSeconds()));
}

void
Simulation::InstallFaults()
{
    InjectFaults(*m_settings.faults, GetFabric());
    m_monitor->Extend(GetLongestSilence());
    for (const Fault& fault : *m_settings.faults)
    {
        // Timeouts double, so the retry after a repair may come as long again after it.
        m_monitor->NoteBusy(FromPicoseconds(2 * static_cast<double>(fault.untilPs.value_or(0))));
        if (const Ptr<NpuApplication> application = FindApplication(fault.npu))
        {
            GetEngine(*application).lateness += FromPicoseconds(static_cast<double>(fault.delayPs));
        }
    }
}

void
Simulation::Forecast()
{
    const Job* only = FindOnlyGraphJob();
    if (!only)
    {
        double boundPs = 0;
        double scalePs = LEAST_SCALE_PS;
        for (const Job& job : m_settings.traffic.jobs)
        {
            const auto arrivalPs = static_cast<double>(job.arrivalPs);
            boundPs = std::max(boundPs, arrivalPs + job.GetComputePs() * job.iterations);
            scalePs = std::max(
                scalePs,
                arrivalPs + EstimateDuration(job, m_settings.traffic.hosts, *m_settings.topology));
        }
        m_forecast = {std::nullopt, FromPicoseconds(boundPs), FromPicoseconds(scalePs)};
        return;
    }
    const auto [once, bound] = GraphBinding(*only->GetGraphs(), only->pinned, only->computeScale)
                                   .Predict(GetPlanner(), *m_settings.topology);
    const double latenessPs = CheckStragglers(*m_settings.faults, *only);
    CheckDuration(std::max(once.GetSeconds() * 1e12, latenessPs) * only->iterations);
    m_forecast = {once * only->iterations, bound * only->iterations, once * only->iterations};
}

JobList
Simulation::AttachServing()
{
    if (!m_shortcuts.againstServingReuse && ChecksCollectives(GetPlanner()))
    {
        m_shortcuts.againstServingReuse = Describe(Asymmetry::CHECKS);
    }
    if (m_settings.Serves() && !m_shortcuts.againstServingReuse)
    {
        m_watch.emplace(GetFabric(), m_settings.controller != "none");
    }
    JobList all = ListAllTraffic(m_settings);
    for (Job& job : all.jobs)
    {
        if (const ServingWorkload* serving = job.GetServing())
        {
            const auto own = std::make_shared<ServingWorkload>(*serving);
            own->watch = m_watch ? &*m_watch : nullptr;
            own->progress = [this](double part) {
                if (m_progress && !m_settings.HasJobs())
                {
                    m_progress(part);
                }
            };
            job.workload = own;
        }
    }
    return all;
}

void
Simulation::InstallTraffic()
{
    std::vector<Ptr<MessageTransport>> transports;
    for (uint32_t i = 0; i < applications.GetN(); ++i)
    {
        transports.push_back(applications.Get(i)->GetNode()->GetObject<MessageTransport>());
    }
    m_meter.emplace(GetFabric(), transports);
    m_monitor->Join(m_meetings.emplace(GetFabric()));
    m_stop.emplace(GetFabric(), *m_meetings, !m_settings.background->IsEmpty());
    m_cluster.emplace(AttachServing(), applications, [this] { NoteJobFinished(); });
    const Job& first = m_settings.traffic.jobs[0];
    if (m_settings.skips)
    {
        m_steady.emplace(first.iterations, first.npus, GetFabric(), [this] {
            RunCounts counts = Count();
            m_roundFlows[0] = std::exchange(m_roundFlows[1], std::move(counts.flows));
            return counts;
        });
        m_cluster->hasNextIteration = [this](uint32_t rank, uint32_t iteration) {
            return m_steady->NoteFinished(rank, iteration);
        };
    }
    if (!m_settings.HasJobs() && FindApplication(first.pinned[0]))
    {
        FindApplication(first.pinned[0])
            ->TraceConnectWithoutContext("Replan", MakeCallback(&Simulation::NoteReplan, this));
    }
    m_cluster->lastRepair = Time(0);
    for (const Fault& fault : *m_settings.faults)
    {
        const Time until = FromPicoseconds(static_cast<double>(fault.untilPs.value_or(0)));
        m_cluster->lastRepair = Max(*m_cluster->lastRepair, until);
    }
    m_cluster->Start();
    if (!m_shortcuts.againstReuse && ChecksCollectives(GetPlanner()))
    {
        m_shortcuts.againstReuse = Describe(Asymmetry::CHECKS);
    }
    if (!m_shortcuts.againstReuse)
    {
        m_reuse = &static_cast<GraphReplay&>(m_cluster->GetRun(0)->GetWorkloadRun())
                       .Reuse(GetFabric(), m_settings.controller != "none", m_shortcuts.follows);
    }
}

void
Simulation::Record(const TraceSettings& traces, RunFiles& files)
{
    m_files = &files;

    const TracedRun run{traces,
                        *m_settings.topology,
                        network,
                        nodes,
                        applications,
                        m_settings.traffic.jobs,
                        m_forecast.scale,
                        files,
                        *m_meetings};
    for (auto add : {AddFctRecorder, AddPacketRecorders, AddSpanRecorder, AddLinkSampler})
    {
        add(run, m_recorders);
    }
}

void
Simulation::ReportProgress(std::function<void(double)> progress)
{
    m_progress = std::move(progress);
    if (m_forecast.predicted)
    {
        SampleProgress();
    }
}

/// Goes by the forecast, and then ever more slowly, which keeps the wait for a stall's timeout
/// short.
void
Simulation::SampleProgress()
{
    const double part =
        Simulator::Now().GetSeconds() / (m_forecast.scale + TimeStep(1)).GetSeconds();
    m_progress(part < 0.95 ? part : 1 - 0.05 * 0.95 / part);
    if (m_cluster->CountUnfinished() > 0 && Simulator::Now() < Days(30))
    {
        Simulator::Schedule(
            (part < 2 ? m_forecast.scale / PROGRESS_SAMPLES : Simulator::Now() / 4) + TimeStep(1),
            &Simulation::SampleProgress,
            this);
    }
}

Fabric&
Simulation::GetFabric() const
{
    return nodes.Get(0)->GetObject<FabricSwitch>()->GetFabric();
}

Ptr<NpuApplication>
Simulation::FindApplication(uint32_t npu) const
{
    const Ptr<Node> node =
        GetFabric().HasNode(npu) ? GetFabric().GetNode(npu).GetObject<Node>() : nullptr;
    return node && node->GetNApplications() > 0
               ? StaticCast<NpuApplication>(node->GetApplication(0))
               : nullptr;
}

const char*
Simulation::GetBreach() const
{
    return GetFabric().GetBreach();
}

const NpuApplication&
Simulation::GetPlanner() const
{
    return *StaticCast<NpuApplication>(applications.Get(0));
}

const Job*
Simulation::FindOnlyGraphJob() const
{
    const Job& first = m_settings.traffic.jobs[0];
    return !m_settings.HasJobs() && first.GetGraphs() ? &first : nullptr;
}

void
Simulation::NoteJobFinished()
{
    m_counts.completion = Simulator::Now();
    const size_t left = m_cluster->CountUnfinished();
    if (m_progress && !m_forecast.predicted)
    {
        m_progress(1 -
                   static_cast<double>(left) / static_cast<double>(m_settings.traffic.jobs.size()));
    }
    if (left == 0)
    {
        for (const auto& recorder : m_recorders)
        {
            recorder->Finish();
        }
        if (m_explainer)
        {
            m_explainer->NoteEnd();
        }
        m_stop->Cross();
    }
}

void
Simulation::NoteReplan(const ReplanEvent& /* event */)
{
    ++m_counts.replans;
}

RunCounts
Simulation::Count() const
{
    RunCounts counts = m_counts;
    counts.counters = network.GetCounters();
    counts.simulatedHops = counts.counters.packetHops;
    counts.flows = m_meter->tally;
    if (m_reuse)
    {
        counts.AddReused(m_reuse->reusedParts, m_reuse->reusedTraffic);
    }
    if (m_watch)
    {
        counts.AddReused(m_watch->reusedParts, m_watch->reusedTraffic);
    }
    counts.flowTimePs = static_cast<long double>(counts.flows.SumTimes());
    counts.unfinished = m_cluster->CountUnfinished();
    counts.pending = m_monitor->GetPendingTime();
    if (const JobRun* run = m_cluster->GetRun(0); run && (FindOnlyGraphJob() || m_steady))
    {
        counts.sums = static_cast<GraphReplay&>(run->GetWorkloadRun()).GetSums();
    }
    for (uint32_t i = 0; i < applications.GetN(); ++i)
    {
        const CollectiveEngine& engine =
            GetEngine(*StaticCast<NpuApplication>(applications.Get(i)));
        counts.AddPayload(engine.GetTransport());
        counts.verified += engine.CountVerified();
    }
    return counts;
}

std::string
Simulation::ListShortcuts(const RunResult& result) const
{
    if (!m_watch)
    {
        return DescribeShortcuts(result,
                                 m_settings,
                                 m_shortcuts.limit,
                                 m_settings.Serves() ? m_shortcuts.againstServingReuse
                                                     : m_shortcuts.againstReuse);
    }
    std::string text = DescribeShortcuts(
        result,
        m_settings,
        m_shortcuts.limit,
        m_watch->obstacle ? m_watch->obstacle : "none repeats with no other traffic near");
    if (m_watch->reusedParts > 0)
    {
        text += ", each from one of the same size that had its links to itself";
        text += m_watch->metParts > 0 ? Concat("; other traffic began during ",
                                               m_watch->metParts,
                                               " of them, and that overlap was not simulated")
                                      : "";
        text += m_watch->obstacle ? Concat("; some replicas reuse none, since ", m_watch->obstacle)
                                  : "";
    }
    return text;
}

RunResult
Simulation::Finish()
{
    RunCounts counts = Count();
    counts.queues = ListDeepestQueues(GetFabric());
    m_meetings->Close();
    const auto [end, failure] = m_monitor->GatherEnding(GetFabric());
    counts.failure = failure;
    for (const auto& recorder : m_recorders)
    {
        recorder->Close(end.GetPicoSeconds());
    }
    m_outcomes = m_cluster->GetOutcomes();
    if (m_files && counts.unfinished == 0)
    {
        WriteRequests(*m_files, m_settings.traffic.jobs, m_outcomes);
    }
    if (m_steady)
    {
        m_steady->AddSkipped(counts);
        counts.flows.Add(m_roundFlows[0], m_roundFlows[1], counts.skipped);
        m_outcomes[0].finishPs =
            counts.unfinished == 0 ? static_cast<double>(counts.completion.GetPicoSeconds()) : -1;
        m_outcomes[0].computed += uint64_t{counts.skipped} * m_settings.traffic.jobs[0].npus;
    }
    const uint32_t order = m_shortcuts.symmetry.GetOrder();
    counts.Add(counts.ListSums(), order - 1);
    counts.flows.Add({}, FlowTally(counts.flows), order - 1);
    counts.reused *= order;
    counts.replans /= order; // They are those of one rank.
    RunResult result = Summarise(m_settings, MergeRanks(counts), m_forecast, m_outcomes);
    result.simulatedNpus = result.npus / order;
    result.shortcuts = ListShortcuts(result);
    result.explanation = m_explainer ? m_explainer->Explain(result) : std::nullopt;
    if (const Job* only = FindOnlyGraphJob(); only && m_settings.bare)
    {
        const Operation& collective = only->GetGraphs()->graphs[0].operations[0];
        if (collective.Communicates())
        {
            GraphBinding binding(*only->GetGraphs(), only->pinned, 1);
            ShowChoices(result, m_settings, GetPlanner().Explain(binding.MakeAlone(collective, 0)));
        }
    }
    else if (const auto& chosen = GetEngine(GetPlanner()).GetPlanner().GetNcclChoices();
             !chosen.empty())
    {
        result.chosen = boost::join(chosen, " ");
        if (only && result.workload)
        {
            const std::vector<std::string> choices =
                GraphBinding(*only->GetGraphs(), only->pinned, 1).ListChoices(GetPlanner());
            for (size_t row = 0; row < choices.size(); ++row)
            {
                result.workload->profile[row].chosen = choices[row];
            }
        }
    }
    return result;
}

} // namespace ns3::themis
