// SPDX-License-Identifier: GPL-2.0-only

#include "summary.h"

#include "helper/results/flow-results.h"
#include "helper/results/serving-results.h"
#include "model/schedule/schedulers.h"
#include "model/topology/links.h"
#include "model/workload/serving/serving-log.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

double
ToNanoseconds(const Time& time)
{
    return static_cast<double>(time.GetPicoSeconds()) / 1e3;
}

WorkloadResult
SummariseWorkload(const Job& job, const RunCounts& counts)
{
    const ReplaySums& sums = counts.sums;
    const auto getMean = [&](size_t activity) {
        return static_cast<double>(sums.activities[activity] / job.npus / 1e3);
    };
    const double completion = ToNanoseconds(counts.completion);
    WorkloadResult result;
    result.iterationNs = completion / job.iterations;
    result.computeNs = getMean(COMPUTING);
    if (const auto& training = job.GetGraphs()->training; training && completion > 0)
    {
        result.layout = training->layout;
        result.tokensPerSecond = 1e9 * training->tokens / result.iterationNs;
        result.npuFlops = 1e9 * training->flops / result.iterationNs / job.npus;
    }
    for (size_t activity = COMPUTING + 1; activity < sums.activities.size(); ++activity)
    {
        if (getMean(activity) > 0)
        {
            result.exposedNs.emplace_back(GetActivityNames()[activity], getMean(activity));
            result.exposedTotalNs += getMean(activity);
        }
    }
    for (size_t kind = 0; kind < sums.parallelisms.size(); ++kind)
    {
        if (sums.parallelisms[kind] > 0)
        {
            result.exposedByParallelismNs.emplace_back(
                PARALLELISM_NAMES[kind],
                static_cast<double>(sums.parallelisms[kind] / job.npus / 1e3));
        }
    }
    result.idleNs =
        std::max(std::round(1e3 * (completion - result.exposedTotalNs - result.computeNs)) / 1e3,
                 0.0);
    for (const auto& [name, bytes, ranks] : job.GetGraphs()->profile)
    {
        const size_t row = result.profile.size();
        result.profile.push_back(
            {name,
             bytes,
             ranks,
             static_cast<uint64_t>(sums.calls[row] / ranks),
             static_cast<double>(sums.callTimes[row] / sums.calls[row] / 1e3)});
    }
    return result;
}

/// Adds what a job's generated model needs, to a run's or a job's result, if that is the most.
template <typename Result>
void
AddMemory(Result& result, const Job& job)
{
    if (const GraphWorkload* graphs = job.GetGraphs();
        graphs && graphs->training && result.memoryBytes < graphs->training->memoryBytes)
    {
        result.memoryBytes = graphs->training->memoryBytes;
        result.fits = graphs->training->fits;
    }
}

/// Adds the payload, and for a run that has finished the utilisation that follows from it.
void
AddUtilization(RunResult& result, const RunSettings& settings, const RunCounts& counts)
{
    const Topology& topology = *settings.topology;
    const Job& first = settings.traffic.jobs[0];
    const uint32_t ranks = settings.HasJobs() ? topology.GetNNpus() : first.npus;
    // The ranks of a graph each know when they communicate. Of other traffic, only the network
    // does.
    // Serving has the whole run, since a collective that it reuses is never pending.
    const double pendingNs = settings.Serves() ? ToNanoseconds(counts.completion)
                             : settings.HasJobs() || settings.HasFlows() || !first.GetGraphs()
                                 ? ToNanoseconds(counts.pending)
                             : settings.bare
                                 ? ToNanoseconds(counts.completion)
                                 : static_cast<double>(counts.sums.communicating / ranks / 1e3);
    const double busyNs = std::max(pendingNs, 1e-3); // Where nothing is sent, nothing is used.

    double totalBits = 0;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        const auto [all, collective] = counts.payload[d];
        const double bytes = std::round(settings.HasFlows() ? all : collective) / ranks;
        result.payloadBytesPerDimension.push_back(bytes);
        totalBits += 8 * bytes;
        if (result.ok)
        {
            result.utilizationPerDimension.push_back(
                8e9 * bytes / static_cast<double>(topology.GetDimension(d).bandwidthBps) / busyNs);
        }
    }
    if (result.ok)
    {
        result.idealNs = 1e9 * totalBits / SumBandwidth(topology);
        result.utilization = *result.idealNs / busyNs;
    }
}

/// The forecast times no message, so it says nothing of a run that communicates by those alone.
std::optional<double>
GetPrediction(const RunSettings& settings, const RunCounts& counts, const RunForecast& forecast)
{
    if (!forecast.predicted)
    {
        return std::nullopt;
    }
    const GraphWorkload* graphs = settings.traffic.jobs[0].GetGraphs();
    const bool untimed =
        forecast.predicted->IsZero() || (graphs && (graphs->ofGoal || graphs->ofFlows));
    return untimed && counts.counters.packetHops > 0
               ? std::nullopt
               : std::optional(ToNanoseconds(*forecast.predicted));
}

std::string
DescribeFailure(const RunSettings& settings,
                const RunCounts& counts,
                const std::vector<JobOutcome>& outcomes)
{
    std::string error = counts.failure.empty() ? "stalled: nothing moves any more or the simulator "
                                                 "was stopped, but some NPUs have not finished"
                                               : counts.failure;
    for (size_t i = 0; i < settings.traffic.jobs.size() && settings.HasJobs(); ++i)
    {
        if (outcomes[i].startPs >= 0 && outcomes[i].finishPs < 0)
        {
            error += "\njob " + Quote(settings.traffic.jobs[i].name) + " did not finish";
        }
    }
    return counts.counters.drops == 0
               ? error
               : Concat(error, "\n", counts.counters.drops, " packets were dropped");
}

/// \return what the user asked for and the run turned out to have no use for
std::vector<std::string>
ListLateWarnings(const RunSettings& settings,
                 const RunCounts& counts,
                 std::vector<JobOutcome> outcomes)
{
    outcomes.resize(settings.traffic.jobs.size());
    const auto hasJob = [&](auto test) {
        return std::any_of(outcomes.begin(), outcomes.end(), test);
    };
    const bool ok = counts.unfinished == 0;
    std::vector<std::string> warnings;
    if (ok && settings.verify && counts.verified == 0)
    {
        warnings.emplace_back(
            "nothing is verified, since --verify follows collectives and none ran");
    }
    const auto countLate = [&](const auto& events) {
        return std::count_if(events.begin(), events.end(), [&](const auto& event) {
            return event.atPs > static_cast<uint64_t>(counts.completion.GetPicoSeconds());
        });
    };
    if (const auto late = countLate(*settings.faults) + countLate(settings.background->flows) +
                          countLate(settings.background->arrivals);
        ok && late > 0)
    {
        warnings.push_back(Concat(late,
                                  " of the faults and background flows start after the collective "
                                  "has ended, and have no effect"));
    }
    if (counts.verified > 0 && hasJob([](const JobOutcome& job) {
            return job.assignment.strategy.kind != Strategy::Kind::ALL_REDUCE;
        }))
    {
        warnings.emplace_back(
            "--verify has checked the collectives, but not the jobs with parameter servers");
    }
    for (const Fault& fault : *settings.faults)
    {
        const auto isOnIt = [&](const JobOutcome& job) {
            return std::count(job.assignment.npus.begin(), job.assignment.npus.end(), fault.npu) >
                   0;
        };
        if (fault.kind == Fault::Kind::STRAGGLER && !hasJob(isOnIt))
        {
            warnings.push_back(
                Concat("no job ran on NPU ", fault.npu, ", so its straggler has no effect"));
        }
    }
    for (size_t i = 0; i < outcomes.size(); ++i)
    {
        const std::string& name = settings.traffic.jobs[i].name;
        const std::string subject = name.empty() ? "" : Concat("job ", Quote(name), ": ");
        const ServingLog* log = outcomes[i].served.get();
        if (const auto rejected = log ? std::count_if(log->requests.begin(),
                                                      log->requests.end(),
                                                      std::not_fn(&ServedRequest::IsServed))
                                      : 0)
        {
            warnings.push_back(Concat(subject,
                                      rejected,
                                      " of ",
                                      log->requests.size(),
                                      " requests are too long for a KV cache, and were rejected"));
        }
        if (log && outcomes[i].restarts > 0)
        {
            warnings.push_back(subject + "it began its requests anew after a failure, so their "
                                         "latencies do not show the outage");
        }
    }
    return warnings;
}

} // namespace

RunResult
BeginResult(const RunSettings& settings)
{
    RunResult result;
    result.settings = settings.shown;
    result.npus = settings.topology->GetNNpus();
    result.sizeBytes = settings.bytes;
    for (const Job& job : settings.traffic.jobs)
    {
        AddMemory(result, job);
    }
    return result;
}

RunResult
Summarise(const RunSettings& settings,
          const RunCounts& counts,
          const RunForecast& forecast,
          const std::vector<JobOutcome>& outcomes)
{
    const FabricCounters& counters = counts.counters;
    RunResult result = BeginResult(settings);
    // A sender may give up on a last ACK after every NPU has its result, which is no failure.
    result.ok = counts.unfinished == 0;
    result.warnings = ListLateWarnings(settings, counts, outcomes);
    result.predictedNs = GetPrediction(settings, counts, forecast);
    result.boundNs = ToNanoseconds(forecast.bound);
    AddUtilization(result, settings, counts);
    result.packetHops = counters.packetHops;
    result.simulatedHops = counts.simulatedHops;
    result.reusedResults = counts.reused;
    result.ackHops = counters.ackHops;
    result.maxQueueBytes = counters.maxQueueBytes;
    for (const RunCounts::Queue& queue : counts.queues)
    {
        result.deepestQueues.push_back({queue.dimension + 1, queue.from, queue.to, queue.bytes});
    }
    result.drops = counters.drops;
    result.pfcPauses = counters.pfcPauses;
    result.ecnMarks = counters.ecnMarks;
    result.retransmissions = counters.retransmissions;
    result.trims = settings.IsUet() ? std::optional(counters.trims) : std::nullopt;
    result.linkRetries = settings.HasRetry() ? std::optional(counters.linkRetries) : std::nullopt;
    result.watchdogTrips = settings.Sets("FabricSwitch::Watchdog")
                               ? std::optional(counters.watchdogTrips)
                               : std::nullopt;
    const bool adapts = GetSchedulers().Find(settings.plan.scheduler).adapts && !settings.HasJobs();
    result.replans = adapts ? std::optional(counts.replans) : std::nullopt;
    result.skippedIterations = settings.wantsSkip && settings.traffic.jobs[0].iterations > 1
                                   ? std::optional(counts.skipped)
                                   : std::nullopt;
    result.verifiedResults = settings.verify ? std::optional(counts.verified) : std::nullopt;
    if (!result.ok) // It has no time, lest its last moment be taken for one.
    {
        result.error = DescribeFailure(settings, counts, outcomes);
        return result;
    }
    result.completionNs = ToNanoseconds(counts.completion);
    result.flows = SummariseFlows(counts.flows, false);
    result.backgroundFlows = SummariseFlows(counts.flows, true);
    std::vector<const ServingLog*> logs;
    for (const JobOutcome& outcome : outcomes)
    {
        if (outcome.served)
        {
            logs.push_back(outcome.served.get());
        }
    }
    result.serving = logs.empty() ? std::nullopt : std::optional(SummariseServing(logs));
    const Job& first = settings.traffic.jobs[0];
    if (settings.HasJobs())
    {
        result.jobs = SummariseJobs(settings.traffic.jobs, outcomes);
    }
    else if (first.GetGraphs() && !settings.bare)
    {
        result.workload = SummariseWorkload(first, counts);
    }
    else
    {
        result.metrics = outcomes[0].metrics;
    }
    return result;
}

std::string
DescribeShortcuts(const RunResult& result,
                  const RunSettings& settings,
                  const std::string& limit,
                  const char* againstReuse)
{
    const uint32_t simulated = result.simulatedNpus.value_or(result.npus);
    std::string text = simulated == result.npus
                           ? "not folded, since " + limit
                           : Concat("folded onto ",
                                    simulated,
                                    " of ",
                                    result.npus,
                                    " NPUs",
                                    simulated > 1 ? ", and no further since " + limit : "");
    if (result.reusedResults > 0U)
    {
        text += Concat("; ", *result.reusedResults, " results of collectives reused");
    }
    else if ((result.workload || result.serving) && !(againstReuse && againstReuse == limit))
    {
        text += Concat(
            "; no collective reused, since ",
            againstReuse
                ? againstReuse
                : "none repeats on links of its own, with the same gaps between its members");
    }
    if (result.skippedIterations > 0U)
    {
        text += Concat("; ",
                       *result.skippedIterations,
                       " of ",
                       settings.traffic.jobs[0].iterations,
                       " iterations skipped");
    }
    else if (result.skippedIterations)
    {
        text += settings.againstSkipping
                    ? Concat("; no iteration can be skipped with ", settings.againstSkipping)
                : settings.skips
                    ? "; no iteration skipped, since they did not become steady in time"
                    : "";
    }
    return text;
}

void
ShowChoices(RunResult& result, const RunSettings& settings, const PlanSummary& plan)
{
    const bool nccl = GetSchedulers().Find(settings.plan.scheduler).nccl;
    if (settings.namesAuto || nccl || GetMachine(*settings.topology))
    {
        result.chosen = plan.choice;
    }
    const std::map<std::string, SettingValue> choices = {
        {"algorithm", settings.plan.algorithm.empty() ? plan.algorithms : settings.plan.algorithm},
        {"chunks", uint64_t{plan.chunks}},
        {"window", uint64_t{plan.window}},
        {"intra", plan.intra}};
    for (auto& [name, value] : result.settings)
    {
        // NCCL's run keeps the values that were meant for the others, and so its place in a sweep.
        value = choices.count(name) > 0 && !(nccl && settings.given.count(name) > 0)
                    ? choices.at(name)
                    : value;
    }
}

std::vector<JobResult>
SummariseJobs(const std::vector<Job>& jobs, const std::vector<JobOutcome>& outcomes)
{
    std::vector<JobResult> results;
    for (size_t i = 0; i < jobs.size() && jobs[i].role != Job::Role::BACKGROUND; ++i)
    {
        const Job& job = jobs[i];
        const JobOutcome& outcome = outcomes[i];
        const auto arrivalPs = static_cast<double>(job.arrivalPs);
        results.push_back({job.name,
                           outcome.assignment.npus,
                           outcome.assignment.strategy.Spell(job.npus),
                           job.iterations,
                           arrivalPs / 1e3,
                           (outcome.startPs - arrivalPs) / 1e3,
                           (outcome.finishPs - arrivalPs) / 1e3,
                           std::nullopt,
                           std::nullopt,
                           outcome.computed,
                           outcome.dropped,
                           outcome.stragglers,
                           outcome.staleness,
                           outcome.metrics,
                           outcome.restarts,
                           outcome.moves,
                           outcome.lostPs / 1e3});
        if (outcome.served)
        {
            results.back().serving = SummariseServing({outcome.served.get()});
        }
        AddMemory(results.back(), job);
        for (size_t stay = 0; stay < outcome.stays.size() && outcome.stays.size() > 1; ++stay)
        {
            const auto& [npus, startPs, endPs] = outcome.stays[stay];
            results.back().stays.push_back({npus, startPs / 1e3, endPs / 1e3});
        }
    }
    return results;
}

} // namespace ns3::themis
