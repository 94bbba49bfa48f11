// SPDX-License-Identifier: GPL-2.0-only

#include "simulate.h"

#include "folding.h"
#include "huge-pages.h"
#include "model/cluster/policy-search.h"
#include "model/core/hash.h"
#include "model/mpi/ranks.h"
#include "model/topology/network-graph.h"
#include "simulation.h"

#include "ns3/simulator.h"

#include <numeric>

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
Outcome
RunOnce(const RunSettings& settings, bool traced, const std::function<void(Simulation&)>& prepare)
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
            return {std::move(result), simulation.GetOutcomes()};
        }
        shortcuts.symmetry = {};
        shortcuts.limit = simulation.GetBreach() ? simulation.GetBreach() : "it does not finish";
    }
}

/// Runs other jobs on the run's network, without its faults and its background.
/// \param bandwidth the part of its rate that every link has
std::vector<JobOutcome>
RunTrial(RunSettings settings, const JobList& jobs, double bandwidth, const Progress& progress)
{
    std::vector<Fault> faults;
    if (bandwidth < 1)
    {
        Fault& slow = faults.emplace_back(
            Fault{Fault::Kind::SLOW,
                  std::vector<uint32_t>(GetGraph(*settings.topology)->links.size())});
        std::iota(slow.links.begin(), slow.links.end(), 0);
        slow.amount = bandwidth;
    }
    settings.faults = std::make_shared<std::vector<Fault>>(faults);
    settings.background = std::make_shared<BackgroundTraffic>();
    settings.traffic = jobs;
    Outcome outcome = RunOnce(settings, false, [&](Simulation& simulation) {
        simulation.ReportProgress(progress);
    });
    if (!outcome.result.ok)
    {
        throw std::runtime_error("a trial of the jobs could not finish: " + outcome.result.error);
    }
    return std::move(outcome.jobs);
}

/// Gives the settings the placement that goes by trials of their jobs. \return what it has learned
std::optional<RunResult::Learning>
LearnPlacement(RunSettings& settings, const Progress& progress)
{
    // Their number is not known, so they never quite come to the end.
    double trials = 0;
    const TrialRunner runTrial = [&](const JobList& jobs, double bandwidth) {
        progress(trials / (trials + 4));
        ++trials;
        return RunTrial(settings, jobs, bandwidth, nullptr);
    };
    const JobList& traffic = settings.traffic;
    const auto placer =
        std::make_shared<AwarePlacer>(*settings.topology,
                                      MeasureSensitivities(traffic.jobs, traffic.hosts, runTrial));
    std::optional<RunResult::Learning> learned;
    AwarePlacer::Weights weights = AwarePlacer::HEURISTIC;
    if (settings.placement == "strn-rl")
    {
        const Training training = Train(*placer,
                                        traffic.jobs,
                                        traffic.hosts,
                                        runTrial,
                                        settings.trainingRounds,
                                        ~Mix(settings.rngSeed, settings.rngRun));
        weights = training.takesOver ? training.weights : weights;
        learned = {training.takesOver,
                   training.gain,
                   training.error,
                   {training.weights.begin(), training.weights.end()}};
    }
    settings.traffic.placement = [placer, weights](const Job& job, const Occupancy& occupancy) {
        return placer->Place(job, occupancy, weights);
    };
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
    const std::vector<JobOutcome> alone = RunTrial(settings, inTurn, 1, progress);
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
            progress((number + part) / (1 + learns + settings.HasJobs()));
        };
    };
    RunSettings placed = settings;
    const auto learned = learns ? LearnPlacement(placed, getPart(0)) : std::nullopt;
    Outcome outcome = RunOnce(placed, traces.IsAnythingOn(), [&](Simulation& simulation) {
        simulation.Record(traces, files);
        simulation.ReportProgress(getPart(learns));
    });
    if (!outcome.result.jobs.empty())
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
