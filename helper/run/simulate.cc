// SPDX-License-Identifier: GPL-2.0-only

#include "simulate.h"

#include "folding.h"
#include "helper/results/report/link-mapper.h"
#include "huge-pages.h"
#include "model/cluster/offline-search.h"
#include "model/core/hash.h"
#include "model/mpi/ranks.h"
#include "simulation.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

namespace
{

using Progress = std::function<void(double)>;

struct Outcome
{
    RunResult result;
    std::vector<JobOutcome> jobs;
};

/// However it ends, the simulator is destroyed while all that it calls is still there.
struct Attempt
{
    ~Attempt()
    {
        Simulator::Destroy();
    }

    std::optional<Simulation> simulation;
};

/// Looks for the symmetry of a run. \param traced it must show every NPU
Simulation::Shortcuts
ChooseShortcuts(const RunSettings& settings, bool traced)
{
    Simulation::Shortcuts shortcuts{{},
                                    "",
                                    FindObstacleToReuse(settings, traced),
                                    NpuHelper(*settings.topology)};
    shortcuts.againstServingReuse = FindObstacleToServingReuse(settings, traced);
    if (const char* obstacle = FindObstacleToFolding(settings, traced))
    {
        shortcuts.limit = obstacle;
        return shortcuts;
    }
    // The plans depend on the NPUs' attributes and transport. The smallest network has them too.
    shortcuts.symmetry = Symmetry(*settings.topology, [](const Symmetry::Digit&) { return true; });
    Attempt probe;
    const Folding folding =
        FindFolding(settings, probe.simulation.emplace(settings, shortcuts).GetPlanner());
    shortcuts.symmetry = folding.symmetry;
    shortcuts.limit = Describe(folding.limit);
    return shortcuts;
}

/// Runs with what shortcuts hold, and again with fewer if one proves not to.
/// \param prepare may add to the simulation before it runs
/// \param files get the map of the links
Outcome
RunOnce(const RunSettings& settings,
        bool traced,
        const std::function<void(Simulation&)>& prepare,
        RunFiles* files = nullptr)
{
    for (Simulation::Shortcuts shortcuts = ChooseShortcuts(settings, traced);;)
    {
        const uint32_t order = shortcuts.symmetry.GetOrder();
        PreferHugePages(settings.topology->GetNNpus() / order);
        Attempt attempt;
        if (CountRanks() > 1)
        {
            MpiSession::Distribute();
        }
        Simulation& simulation = attempt.simulation.emplace(settings, shortcuts);
        prepare(simulation);
        Simulator::Run();
        if (simulation.WasMisled())
        {
            shortcuts.follows = false;
            continue;
        }
        RunResult result = simulation.Finish();
        if (order == 1 || (result.ok && !simulation.GetBreach()))
        {
            if (files)
            {
                WriteLinkMap(settings, simulation.nodes, result, *files);
            }
            return {std::move(result), simulation.GetOutcomes()};
        }
        shortcuts.symmetry = {};
        shortcuts.limit = simulation.GetBreach() ? simulation.GetBreach() : "it does not finish";
    }
}

/// Runs other jobs on the run's network, with other faults and without its background.
std::vector<JobOutcome>
RunTrial(RunSettings settings,
         const JobList& jobs,
         const std::vector<Fault>& faults,
         const Progress& progress)
{
    settings.faults = std::make_shared<std::vector<Fault>>(faults);
    settings.background = std::make_shared<BackgroundTraffic>();
    settings.traffic = jobs;
    settings.explain = false;
    Outcome outcome = RunOnce(settings, false, [&](Simulation& simulation) {
        simulation.ReportProgress(progress);
    });
    if (!outcome.result.ok)
    {
        throw std::runtime_error("a trial of the jobs could not finish: " + outcome.result.error);
    }
    return std::move(outcome.jobs);
}

/// \return the slow links and NPUs that a manager sees before the first job
std::vector<Fault>
ListKnownFaults(const std::vector<Fault>& faults)
{
    std::vector<Fault> known;
    for (Fault fault : faults)
    {
        if (fault.atPs == 0 &&
            (fault.kind == Fault::Kind::SLOW || fault.kind == Fault::Kind::STRAGGLER))
        {
            fault.untilPs.reset();
            known.push_back(fault);
        }
    }
    return known;
}

/// Gives the settings the placement that goes by trials of their jobs. \return what it has learned
std::optional<RunResult::Learning>
LearnPlacement(RunSettings& settings, const Progress& progress)
{
    // Their number is not known, so they never quite come to the end.
    double trials = 0;
    const auto count = [&] {
        progress(trials / (trials + 4));
        ++trials;
    };
    const TrialRunner runTrial = [&](const JobList& jobs, const std::vector<Fault>& faults) {
        count();
        return RunTrial(settings, jobs, faults, nullptr);
    };
    JobList& traffic = settings.traffic;
    Footprints footprints(*settings.topology, settings.plan);
    Sensitivities sensitivities =
        MeasureSensitivities(traffic.jobs, traffic.hosts, footprints, runTrial);
    const auto placer =
        std::make_shared<AwarePlacer>(std::move(footprints), std::move(sensitivities));
    const uint64_t seed = ~Mix(settings.rngSeed, settings.rngRun);
    if (settings.placement == "offline")
    {
        const Rehearsal rehearse = [&](const JobList& jobs) {
            count();
            RunSettings trial = settings;
            trial.traffic = jobs;
            trial.explain = false;
            return RunOnce(trial, false, [](Simulation&) {}).jobs;
        };
        traffic = SearchPlacements(placer, traffic, rehearse, settings.searchTrials, seed);
        return std::nullopt;
    }
    AwarePlacer::Weights weights = AwarePlacer::HEURISTIC;
    std::copy(settings.placementWeights.begin(), settings.placementWeights.end(), weights.begin());
    std::optional<RunResult::Learning> learned;
    if (settings.placement == "strn-rl" && settings.trainingRounds > 0)
    {
        const Rehearsal rehearse = [&](const JobList& jobs) {
            return runTrial(jobs, ListKnownFaults(*settings.faults));
        };
        const Training training =
            Train(placer, weights, traffic, rehearse, settings.trainingRounds, seed);
        weights = training.takesOver ? training.weights : weights;
        learned = {training.takesOver,
                   training.gain,
                   training.error,
                   {training.weights.begin(), training.weights.end()}};
    }
    UsePlacer(traffic, placer, weights);
    return learned;
}

/// Runs each job again where it ran, with the network to itself.
void
AddSlowdowns(Outcome& shared, const RunSettings& settings, const Progress& progress)
{
    JobList inTurn{settings.traffic.jobs,
                   settings.traffic.hosts,
                   MakePlainPlacement(PackTightly),
                   true};
    for (size_t i = 0; i < inTurn.jobs.size(); ++i)
    {
        inTurn.jobs[i].pinned = shared.jobs[i].assignment.npus;
        inTurn.jobs[i].strategy = shared.jobs[i].assignment.strategy;
    }
    const std::vector<JobOutcome> alone = RunTrial(settings, inTurn, {}, progress);
    for (size_t i = 0; i < alone.size(); ++i)
    {
        const double alonePs = alone[i].finishPs - alone[i].startPs;
        shared.result.jobs[i].aloneNs = alonePs / 1e3;
        shared.result.jobs[i].slowdown =
            alonePs > 0 ? (shared.jobs[i].finishPs - shared.jobs[i].startPs) / alonePs : 1;
    }
}

} // namespace

RunResult
Simulate(const RunSettings& settings,
         const TraceSettings& traces,
         RunFiles& files,
         const Progress& progress)
{
    // The placement's trials, the run itself and the jobs alone each have an equal part of the bar.
    const int learns = settings.traffic.placement ? 0 : 1;
    const auto getPart = [&](int number) -> Progress {
        return [&, number](double part) {
            progress((number + part) / (1 + learns + (settings.HasJobs() && settings.timesAlone)));
        };
    };
    RunSettings placed = settings;
    const auto learned = learns ? LearnPlacement(placed, getPart(0)) : std::nullopt;
    Outcome outcome = RunOnce(
        placed,
        traces.IsAnythingOn(),
        [&](Simulation& simulation) {
            simulation.Record(traces, files);
            simulation.ReportProgress(getPart(learns));
        },
        &files);
    if (!outcome.result.jobs.empty() && settings.timesAlone)
    {
        AddSlowdowns(outcome, placed, getPart(learns + 1));
    }
    outcome.result.learned = learned;
    return std::move(outcome.result);
}

RunResult
Simulate(const RunSettings& settings)
{
    RunFiles none({}, 0);
    return Simulate(settings, {}, none, [](double) {});
}

} // namespace ns3::themis
