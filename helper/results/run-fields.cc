// SPDX-License-Identifier: GPL-2.0-only

// The description of a run's result.

#include "fields.h"
#include "model/workload/graph/graph-replay.h"
#include "statistics.h"

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <boost/algorithm/string/join.hpp>

namespace ns3::themis
{

namespace
{

FieldAccess<RunResult>
OfWorkload(const FieldAccess<WorkloadResult>& access)
{
    return {[=](const RunResult& run) {
                return run.workload ? access.write(*run.workload) : OnlyIf(false, 0);
            },
            [=](RunResult& run, const Json& value) {
                access.read(run.workload ? *run.workload : run.workload.emplace(), value);
            }};
}

FieldAccess<RunResult>
OfJobs(const JobNumber& get)
{
    return {[mean = MeanOfJobs(get)](const RunResult& run) {
        const std::optional<double> value = mean(run);
        return OnlyIf(!run.jobs.empty(), value ? Json(*value) : Json());
    }};
}

/// Leaves the key out for a run that was lost.
FieldAccess<RunResult>
Measured(const FieldAccess<RunResult>& access)
{
    return {[write = access.write](const RunResult& run) { return OnlyIf(!run.lost, write(run)); },
            access.read};
}

Json
GetJobFairness(const RunResult& run)
{
    std::vector<std::pair<double, double>> speeds;
    for (const JobResult& job : run.jobs)
    {
        if (job.slowdown > 0.0)
        {
            speeds.emplace_back(1 / *job.slowdown, 1);
        }
    }
    return speeds.empty() ? Json() : Json(GetJainIndex(speeds));
}

} // namespace

const Fields<RunResult>&
GetRunFields()
{
    using R = RunResult;
    using W = WorkloadResult;
    static const Fields<R::Queue> queue = {{"dimension", Always(&R::Queue::dimension)},
                                           {"from", Always(&R::Queue::from)},
                                           {"to", Always(&R::Queue::to)},
                                           {"bytes", Always(&R::Queue::bytes)}};
    static const Fields<W::ProfileRow> row = {{"operation", Always(&W::ProfileRow::operation)},
                                              {"size_bytes", Always(&W::ProfileRow::sizeBytes)},
                                              {"npus", Always(&W::ProfileRow::npus)},
                                              {"calls", Always(&W::ProfileRow::calls)},
                                              {"mean_ns", Always(&W::ProfileRow::meanNs)},
                                              {"chosen", IfAny(Always(&W::ProfileRow::chosen))}};
    static const Fields<R::Learning> learning = {
        {"took_over", Always(&R::Learning::tookOver)},
        {"gain", Always(&R::Learning::gain)},
        {"standard_error", Always(&R::Learning::standardError)},
        {"weights", Always(&R::Learning::weights)}};
    static const Fields<R> fields = {
        {"labels",
         IfAny(Always(&R::labels)),
         "What tables and figures show in place of a setting's value: its name, or what sets it "
         "apart. In the CSV files each is a column labels_SETTING."},
        {"npus", Always(&R::npus), "How many NPUs the network has.", {50, "NPUs"}},
        {"size_bytes",
         Always(&R::sizeBytes),
         "The size of the collective, as --size was understood.",
         {50, "Size (MiB)", 1.0 / (1 << 20)}},
        {"status",
         {[](const R& run) { return Json(run.ok ? "ok" : "failed"); },
          [](R& run, const Json& value) { run.ok = value == "ok"; }},
         "Either ok, if every job finished, or failed."},
        {"completion_ns",
         OrNull(&R::completionNs),
         "When the last NPU finished; null if the run failed.",
         {1, "Completion time (µs)", 1e-3}},
        {"predicted_ns",
         Measured(OrNull(&R::predictedNs)),
         "What the scheduler's cost model expects, without contention, ACKs or jitter; null if it "
         "makes no prediction. Under nccl it is NCCL's own forecast, which knows nothing of a "
         "machine's costs.",
         {2, "Predicted time (µs)", 1e-3}},
        {"bound_ns",
         Measured(Always(&R::boundNs)),
         "A lower bound on the completion time.",
         {3, "Lower bound (µs)", 1e-3}},
        {"ideal_ns",
         Measured(OrNull(&R::idealNs)),
         "The time that the mean NPU's payload takes at the summed bandwidth of all dimensions.",
         {4, "Ideal time (µs)", 1e-3}},
        {"utilization",
         Measured(OrNull(&R::utilization)),
         "The ideal time over the time in which communication was pending, from 0 to 1.",
         {5, "Utilisation (%)", 100, Metric::SHARE}},
        {"utilization_per_dimension",
         Measured({[](const R& run) { return run.ok ? Json(run.utilizationPerDimension) : Json(); },
                   Always(&R::utilizationPerDimension).read}),
         "The part of each dimension's bandwidth that carried payload in that time. In "
         "summary.csv: utilization_dim1 and so on.",
         {50, "Utilisation (%)", 100, Metric::SHARE},
         {"[1-8]"}},
        {"payload_bytes_per_dimension",
         Measured(Always(&R::payloadBytesPerDimension)),
         "The payload that the mean NPU sent in each dimension. In summary.csv: payload_bytes_dim1 "
         "and so on.",
         {50, "Payload of an NPU (MiB)", 1.0 / (1 << 20)},
         {"[1-8]"}},
        {"packet_hops",
         Measured(Always(&R::packetHops)),
         "How often a data packet crossed a link.",
         {12, "Packet hops (millions)", 1e-6}},
        {"simulated_hops",
         IfAny(OrNull(&R::simulatedHops)),
         "Those of packet_hops that were really moved, and not folded, reused or skipped.",
         {50, "Simulated hops (millions)", 1e-6}},
        {"simulated_npus",
         IfAny(OrNull(&R::simulatedNpus)),
         "The NPUs that were simulated. In a folded run each stands for the same number of "
         "others.",
         {50, "Simulated NPUs"}},
        {"reused_results",
         IfAny(OrNull(&R::reusedResults)),
         "The results that were taken from an earlier collective, one for each member of each.",
         {50, "Reused results"}},
        {"shortcuts",
         IfAny(Always(&R::shortcuts)),
         "In words, what was folded, reused or skipped, and why not if it was not."},
        {"ack_hops",
         Measured(Always(&R::ackHops)),
         "How often an ACK, or another packet of headers alone, crossed a link.",
         {13, "ACK hops (millions)", 1e-6}},
        {"max_queue_bytes",
         Measured(Always(&R::maxQueueBytes)),
         "The most that any one queue held.",
         {14, "Deepest queue (KiB)", 1.0 / 1024}},
        {"deepest_queues",
         Measured(ListOf(&R::deepestQueues, queue)),
         "The deepest queues, each with its dimension (from 1), the ends of its link (from, to) "
         "and its bytes.",
         {50, "Deepest queues"},
         {"[1-3].bytes"}},
        {"drops",
         Measured(Always(&R::drops)),
         "The packets that were dropped.",
         {15, "Drops (packets)"}},
        {"pfc_pauses",
         Measured(Always(&R::pfcPauses)),
         "The PFC pause frames that were sent.",
         {16, "Pauses (frames)"}},
        {"ecn_marks",
         Measured(Always(&R::ecnMarks)),
         "The packets that switches marked with ECN.",
         {17, "ECN marks (packets)"}},
        {"retransmissions",
         Measured(Always(&R::retransmissions)),
         "The packets that were sent again.",
         {18, "Retransmissions (packets)"}},
        {"trims",
         IfAny(OrNull(&R::trims)),
         "With UET: the packets that switches cut to their headers.",
         {20, "Trims (packets)"}},
        {"link_retries",
         IfAny(OrNull(&R::linkRetries)),
         "With link-level retry: how often a link replayed a "
         "corrupted frame.",
         {50, "Link retries"}},
        {"watchdog_trips",
         IfAny(OrNull(&R::watchdogTrips)),
         "With a PFC watchdog: how often it struck.",
         {50, "Watchdog trips"}},
        {"flows",
         IfAny(PartOf(&R::flows, GetFlowFields())),
         "Of a finished run's messages between NPUs: their count; the mean, p50, p95, p99 and max "
         "of their completion_ns and slowdown; their fairness; and the same by_size.",
         {50, "Flows"},
         ListFlowMembers()},
        {"background_flows",
         IfAny(PartOf(&R::backgroundFlows, GetFlowFields())),
         "The same of background traffic beside a workload, with the flows that were unfinished.",
         {50, "Background flows"},
         ListFlowMembers()},
        {"iteration_ns",
         OfWorkload(Always(&W::iterationNs)),
         "With a workload: the completion time over the number of iterations.",
         {50, "Iteration time (µs)", 1e-3}},
        {"compute_ns",
         OfWorkload(Always(&W::computeNs)),
         "With a workload: how long the mean rank computed, over all iterations.",
         {50, "Compute time (µs)", 1e-3}},
        {"exposed_ns",
         OfWorkload(ByName(&W::exposedNs)),
         "With a workload: the mean rank's communication that no compute hid, by its kind.",
         {50, "Exposed time (µs)", 1e-3},
         {GetActivityNames().begin() + 1, GetActivityNames().end()}},
        {"exposed_by_parallelism_ns",
         OfWorkload(ByName(&W::exposedByParallelismNs)),
         "With a workload: the same time by the parallelism that it is for, which is tensor, "
         "pipeline, data, expert, context, embedding or other.",
         {50, "Exposed time (µs)", 1e-3},
         PARALLELISM_NAMES},
        {"exposed_total_ns",
         OfWorkload(Always(&W::exposedTotalNs)),
         "With a workload: the sum of that over all kinds.",
         {50, "Exposed time (µs)", 1e-3}},
        {"idle_ns",
         OfWorkload(Always(&W::idleNs)),
         "With a workload: how long the mean rank neither computed nor communicated.",
         {50, "Idle time (µs)", 1e-3}},
        {"layout",
         OfWorkload(IfAny(OrNull(&W::layout))),
         "With a generated model: its parallel degrees and micro-batches, with the defaults filled "
         "in."},
        {"tokens_per_second",
         OfWorkload(IfAny(OrNull(&W::tokensPerSecond))),
         "With a generated model: the tokens that all ranks train on in a second.",
         {50, "Training (tokens/s)"}},
        {"npu_flops",
         OfWorkload(IfAny(OrNull(&W::npuFlops))),
         "With a generated model: its operations for each NPU and second. Recomputation does not "
         "count, nor attention that the causal mask hides.",
         {50, "Compute of an NPU (TFLOP/s)", 1e-12}},
        {"memory_bytes",
         IfAny(OrNull(&R::memoryBytes)),
         "With a generated model: what the fullest NPU needs.",
         {50, "Memory of the fullest NPU (GiB)", 1.0 / (1 << 30)}},
        {"fits",
         IfAny(OrNull(&R::fits)),
         "Whether the NPU has so much memory, if that is known. If not, the times are those of an "
         "NPU that had."},
        {"profile",
         OfWorkload(ListOf(&W::profile, row)),
         "With a workload: its collectives and messages, by operation, size_bytes and npus, with "
         "their calls and mean_ns, and what nccl has chosen.",
         {50, "Profile"},
         {"*.size_bytes", "*.npus", "*.calls", "*.mean_ns"}},
        {"metrics",
         IfAny(Always(&R::metrics)),
         "The numbers that a script's workload reports, by name. In summary.csv each is a column "
         "metrics_NAME.",
         {50, "Workload"},
         {"*"}},
        {"replans",
         IfAny(OrNull(&R::replans)),
         "With a scheduler that adapts: how often it planned anew.",
         {50, "Replans"}},
        {"skipped_iterations",
         IfAny(OrNull(&R::skippedIterations)),
         "With several iterations, unless --steady=run: those that were not simulated.",
         {50, "Skipped iterations"}},
        {"verified",
         {[](const R& run) { return OnlyIf(run.verifiedResults.has_value(), IsVerified(run)); },
          [](R& run, const Json& value) { run.verifiedResults = value.get<bool>() ? 1 : 0; }},
         "With --verify: whether the run finished, had collectives, and all of their results were "
         "right."},
        {"verified_results",
         IfAny(OrNull(&R::verifiedResults)),
         "With --verify: the results that were checked, one for each member of each collective.",
         {50, "Verified results"}},
        {"explanation",
         IfAny(PartOf(&R::explanation, GetExplanationFields())),
         "With --explain, of a run that finished: parts_ns, which sum to completion_ns; "
         "dimensions_ns; and causes, the worst first, each with a kind, a text and its time_ns.",
         {50, "Critical path"},
         {"*"}},
        {"error",
         IfAny(Always(&R::error)),
         "Why the run failed. If its process was lost, it has no measurements."},
        {"warning",
         IfAny<R>({[](const R& run) { return Json(boost::join(run.warnings, "; ")); },
                   [](R& run, const Json& value) {
                       const auto text = value.get<std::string>();
                       boost::iter_split(run.warnings, text, boost::first_finder("; "));
                   }}),
         "What was asked for and turned out to have no effect."},
        {"chosen",
         IfAny(Always(&R::chosen)),
         "The algorithms, protocol, and chunks or channels that auto or nccl came to. For a "
         "workload or jobs, all of nccl's."},
        {"mean_completion_ns",
         OfJobs(&JobResult::completionNs),
         "With jobs: their mean time from arrival to end.",
         {7, "Mean job completion (ms)", 1e-6}},
        {"mean_wait_ns",
         OfJobs(&JobResult::waitNs),
         "With jobs: their mean time from arrival to start.",
         {8, "Mean wait (ms)", 1e-6}},
        {"mean_slowdown",
         OfJobs(&JobResult::slowdown),
         "With jobs: their mean slowdown against running alone; null after RunHelper.",
         {9, "Mean slowdown (×)"}},
        {"mean_stragglers",
         OfJobs(&JobResult::stragglers),
         "With jobs: their mean number of slow gradients.",
         {10, "Stragglers of a job"}},
        {"job_fairness",
         IfAny<R>({GetJobFairness}),
         "With jobs that have slowdowns: Jain's index over their 1 / slowdown.",
         {50, "Fairness among jobs"}},
        {"goodput",
         {[](const R& run) { return OnlyIf(!run.jobs.empty(), GetGoodput(run).value_or(1)); }},
         "With jobs: the part of their time from start to end that was not lost, each weighted by "
         "its NPUs, from 0 to 1.",
         {19, "Goodput (%)", 100, Metric::SHARE}},
        {"jobs",
         IfAny(ListOf(&R::jobs, GetJobFields())),
         "With jobs: the results of each, which are also in jobs.csv.",
         {50, "Job"},
         {"*"}},
        {"learned",
         IfAny(PartOf(&R::learned, learning)),
         "With --placement=strn-rl: the learned weights, their gain on the heuristic with its "
         "standard_error, and whether they took_over.",
         {50, "Learned"},
         {"gain", "standard_error", "weights.*"}},
        {"folder",
         IfAny(Always(&R::folder)),
         "The folder of the run's traces, within the results folder."},
        {"speedup",
         IfAny(OrNull(&R::speedup)),
         "The completion time of the baseline scheduler over this run's, if the sweep has that "
         "run; or else that of nccl.",
         {6, "Speed-up (×)", 1, Metric::SPEEDUP}},
        {"saving",
         IfAny(OrNull(&R::saving)),
         "The part of the mean job completion that it saves on the best of pack, spread and "
         "random, if the sweep has one.",
         {11, "Saving on best plain placement (%)", 100}},
    };
    static const Fields<R> all = WithServing(fields);
    return all;
}

} // namespace ns3::themis
