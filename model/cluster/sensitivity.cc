// SPDX-License-Identifier: GPL-2.0-only

#include "sensitivity.h"

#include "model/core/hash.h"

#include <numeric>

namespace ns3::themis
{

namespace
{

constexpr uint32_t STEADY_ITERATIONS = 2;
/// Stragglers come by chance, and need more.
constexpr uint32_t STRAGGLING_ITERATIONS = 24;
constexpr double AMPLE_CORES = 1e9;
/// So few that the input of any job that has some sets its pace.
constexpr double SCARCE_CORES_PER_NPU = 1.0 / 64;
constexpr uint64_t TRIAL_LATENESS_PS = 1'000'000'000;

std::vector<Strategy>
ListStrategies(const Job& job)
{
    if (job.strategy || !job.simple || job.npus == 1 || job.gradientBytes == 0)
    {
        return {job.strategy.value_or(Strategy())};
    }
    using Kind = Strategy::Kind;
    return {{}, {Kind::FIRST_K, job.npus - (job.npus + 3) / 4}, {Kind::BOUNDED, 2}, {Kind::ASYNC}};
}

double
GetIterationTime(const JobOutcome& outcome, const Job& job)
{
    return std::max(outcome.finishPs - outcome.startPs, 1.0) / job.iterations;
}

std::vector<Fault>
HalveLinks(const NetworkGraph& graph)
{
    Fault slow{Fault::Kind::SLOW, std::vector<uint32_t>(graph.links.size())};
    std::iota(slow.links.begin(), slow.links.end(), 0);
    slow.amount = 0.5;
    return {slow};
}

std::vector<Fault>
DelayNpus(const NetworkGraph& graph)
{
    std::vector<Fault> faults(graph.npus, Fault{Fault::Kind::STRAGGLER});
    for (uint32_t npu = 0; npu < graph.npus; ++npu)
    {
        faults[npu].npu = npu;
        faults[npu].delayPs = TRIAL_LATENESS_PS;
    }
    return faults;
}

/// \return the picoseconds for each bit of an all-reduce on some NPUs
double
GetPace(std::vector<uint32_t> npus, Footprints& footprints)
{
    std::sort(npus.begin(), npus.end());
    const Footprint footprint = footprints.Find(npus, [&](uint32_t link) {
        return static_cast<double>(footprints.GetRoutes().GetNetwork().links[link].rateBps);
    });
    double busiest = 0;
    for (const auto& [link, busy] : footprint.busy)
    {
        busiest = std::max(busiest, busy);
    }
    return busiest + footprint.serial;
}

uint32_t
CountMostOnAHost(const std::vector<uint32_t>& npus, const Hosts& hosts)
{
    std::map<uint32_t, uint32_t> counts;
    uint32_t most = 0;
    for (const uint32_t npu : npus)
    {
        most = std::max(most, ++counts[npu / hosts.npus]);
    }
    return most;
}

} // namespace

const Sensitivity::Option&
Sensitivity::Find(const Strategy& strategy) const
{
    return *std::find_if(options.begin(), options.end(), [&](const Option& option) {
        return option.strategy.kind == strategy.kind;
    });
}

Sensitivities
MeasureSensitivities(const std::vector<Job>& jobs,
                     const Hosts& hosts,
                     Footprints& footprints,
                     const TrialRunner& runTrial)
{
    Sensitivities all;
    // Spread out, a job shows even the traffic that its compute hides within a host.
    JobList steady{{}, {hosts.npus, AMPLE_CORES}, MakePlainPlacement(Spread), true};
    JobList straggling = steady;
    for (Job job : jobs)
    {
        if (!all.try_emplace(job.kind).second)
        {
            continue;
        }
        job.seed = Mix(job.seed, 0); // Not the stragglers that it will meet.
        job.checkpoints.every = 0;
        for (const Strategy& strategy : ListStrategies(job))
        {
            Job& trial = straggling.jobs.emplace_back(job);
            trial.strategy = strategy;
            trial.iterations = job.stragglers ? STRAGGLING_ITERATIONS : 2 * STEADY_ITERATIONS;
        }
        job.iterations = STEADY_ITERATIONS;
        job.stragglers = nullptr;
        job.strategy = Strategy();
        steady.jobs.push_back(job);
    }
    const NetworkGraph& graph = footprints.GetRoutes().GetNetwork();
    const std::vector<JobOutcome> free = runTrial(steady, {});
    const std::vector<JobOutcome> narrow = runTrial(steady, HalveLinks(graph));
    const std::vector<JobOutcome> late = runTrial(steady, DelayNpus(graph));
    steady.hosts.cores = SCARCE_CORES_PER_NPU * hosts.npus;
    const std::vector<JobOutcome> starved = runTrial(steady, {});
    std::map<std::string, double> networkPs;
    for (size_t i = 0; i < free.size(); ++i)
    {
        const Job& job = steady.jobs[i];
        const std::vector<uint32_t>& npus = free[i].assignment.npus;
        const double time = GetIterationTime(free[i], job);
        const double network = networkPs[job.kind] =
            std::clamp(GetIterationTime(narrow[i], job) - time,
                       0.0,
                       std::max(time - job.GetComputePs(), 0.0));
        Sensitivity& sensitivity = all[job.kind];
        const double pace = GetPace(npus, footprints);
        sensitivity.bits = pace > 0 ? network / pace : 0;
        sensitivity.calls =
            std::max(GetIterationTime(late[i], job) - time, 0.0) / TRIAL_LATENESS_PS;
        // Starved, it takes the time of all of its input, and then of one iteration.
        const double waiting = GetIterationTime(starved[i], job) - time / job.iterations;
        const bool hungry = GetIterationTime(starved[i], job) > 1.5 * time;
        sensitivity.corePs =
            hungry ? waiting * steady.hosts.cores / CountMostOnAHost(npus, hosts) : 0;
    }
    const std::vector<JobOutcome> outcomes = runTrial(straggling, {});
    for (size_t i = 0; i < outcomes.size(); ++i)
    {
        const Job& job = straggling.jobs[i];
        // A script's workload need not count its iterations.
        const double steps = outcomes[i].computed == 0 ? 1
                                                       : static_cast<double>(outcomes[i].computed) /
                                                             job.npus / job.iterations;
        const double time = GetIterationTime(outcomes[i], job) / steps - networkPs[job.kind];
        all[job.kind].options.push_back(
            {*job.strategy, std::max({time, job.GetComputePs(), 1.0}), steps});
    }
    return all;
}

} // namespace ns3::themis
