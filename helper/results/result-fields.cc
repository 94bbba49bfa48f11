// SPDX-License-Identifier: GPL-2.0-only

// The one description of each result. JSON, CSV, metrics and the manual's reference come from it.

#include "result-fields.h"

#include "model/core/text.h"

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <boost/algorithm/string/join.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

/// How a key's value comes from a result, and goes back into one.
template <typename T>
struct Access
{
    std::function<Json(const T&)> write;         ///< gives a discarded value to leave the key out
    std::function<void(T&, const Json&)> read{}; ///< null if it follows from other keys
};

template <typename T>
struct Field
{
    const char* key;
    Access<T> access;
    const char* help = "";
    Metric metric{};
};

template <typename T>
using Fields = std::vector<Field<T>>;

template <typename Value>
Json
OnlyIf(bool given, const Value& value)
{
    return given ? Json(value) : Json(Json::value_t::discarded);
}

template <typename T>
Json
WriteFields(const T& result, const Fields<T>& fields, Json entry = Json::object())
{
    for (const Field<T>& field : fields)
    {
        if (Json value = field.access.write(result); !value.is_discarded())
        {
            entry[field.key] = std::move(value);
        }
    }
    return entry;
}

template <typename T>
T
ReadFields(const Json& entry, const Fields<T>& fields)
{
    T result;
    for (const Field<T>& field : fields)
    {
        if (field.access.read && entry.contains(field.key) && !entry[field.key].is_null())
        {
            field.access.read(result, entry[field.key]);
        }
    }
    return result;
}

template <typename T, typename Value>
Access<T>
Always(Value T::*member)
{
    return {[=](const T& from) { return Json(from.*member); },
            [=](T& to, const Json& value) { to.*member = value.get<Value>(); }};
}

template <typename T, typename Value>
Access<T>
OrNull(std::optional<Value> T::*member)
{
    return {[=](const T& from) { return from.*member ? Json(*(from.*member)) : Json(); },
            [=](T& to, const Json& value) { to.*member = value.get<Value>(); }};
}

/// Leaves the key out where it would be null or empty.
template <typename T>
Access<T>
IfAny(const Access<T>& access)
{
    return {[write = access.write](const T& from) {
                const Json value = write(from);
                return OnlyIf(!value.empty() && value != "", value);
            },
            access.read};
}

template <typename T, typename Item>
Access<T>
ListOf(std::vector<Item> T::*member, const Fields<Item>& fields)
{
    return {[=](const T& from) {
                Json list = Json::array();
                for (const Item& item : from.*member)
                {
                    list.push_back(WriteFields(item, fields));
                }
                return list;
            },
            [=](T& to, const Json& list) {
                for (const Json& item : list)
                {
                    (to.*member).push_back(ReadFields(item, fields));
                }
            }};
}

Access<RunResult>
OfWorkload(const Access<WorkloadResult>& access)
{
    return {[=](const RunResult& run) {
                return run.workload ? access.write(*run.workload) : OnlyIf(false, 0);
            },
            [=](RunResult& run, const Json& value) {
                access.read(run.workload ? *run.workload : run.workload.emplace(), value);
            }};
}

Access<RunResult>
OfJobs(const JobNumber& get)
{
    return {[mean = MeanOfJobs(get)](const RunResult& run) {
        const std::optional<double> value = mean(run);
        return OnlyIf(!run.jobs.empty(), value ? Json(*value) : Json());
    }};
}

/// Leaves the key out for a run that was lost.
Access<RunResult>
Measured(const Access<RunResult>& access)
{
    return {[write = access.write](const RunResult& run) { return OnlyIf(!run.lost, write(run)); },
            access.read};
}

Access<ServingResult>
OfLatency(std::optional<ServingResult::Latency> ServingResult::*member)
{
    using L = ServingResult::Latency;
    static const Fields<L> fields = {{"mean", Always(&L::meanNs)},
                                     {"p50", Always(&L::p50Ns)},
                                     {"p99", Always(&L::p99Ns)}};
    return {[=](const ServingResult& from) {
                return from.*member ? WriteFields(*(from.*member), fields) : Json();
            },
            [=](ServingResult& to, const Json& value) { to.*member = ReadFields(value, fields); }};
}

const Fields<Explanation>&
GetExplanationFields()
{
    using E = Explanation;
    using C = E::Reason;
    static const Fields<C> cause = {{"kind", Always(&C::kind)},
                                    {"text", Always(&C::text)},
                                    {"time_ns", Always(&C::timeNs)},
                                    {"dimension", IfAny(OrNull(&C::dimension))},
                                    {"from", IfAny(Always(&C::from))},
                                    {"to", IfAny(Always(&C::to))},
                                    {"npu", IfAny(OrNull(&C::npu))}};
    static const Fields<E> fields = {{"parts_ns",
                                      {[](const E& from) {
                                           Json parts = Json::object();
                                           for (const auto& [name, time] : from.partsNs)
                                           {
                                               parts[name] = time;
                                           }
                                           return parts;
                                       },
                                       [](E& to, const Json& parts) {
                                           for (const auto& [name, time] : parts.items())
                                           {
                                               to.partsNs.emplace_back(name, time.get<double>());
                                           }
                                       }}},
                                     {"dimensions_ns", Always(&E::dimensionsNs)},
                                     {"causes", ListOf(&E::causes, cause)}};
    return fields;
}

const Fields<ServingResult>&
GetServingFields()
{
    using S = ServingResult;
    static const Fields<S> fields = {
        {"requests", Always(&S::requests), "With serve: how many requests were served."},
        {"rejected_requests",
         Always(&S::rejected),
         "With serve: how many more were too long for a KV cache. They miss the target, and are in "
         "no latency."},
        {"ttft_ns",
         OfLatency(&S::ttft),
         "With serve: the mean, p50 and p99 of the time from a request's arrival to its first "
         "token. In the CSV files: ttft_ns_mean and so on.",
         {40, "Time to first token", 1e-6}},
        {"tpot_ns",
         OfLatency(&S::tpot),
         "With serve: the same of a request's mean time for each later token; null if none has a "
         "second.",
         {41, "Time per token", 1e-6}},
        {"itl_ns",
         OfLatency(&S::itl),
         "With serve: the same of the times between two tokens, over all requests.",
         {42, "Gap between tokens", 1e-6}},
        {"target_ttft_ns",
         OrNull(&S::targetTtftNs),
         "With serve: the target for the first token; null if jobs differ in it."},
        {"target_tpot_ns",
         OrNull(&S::targetTpotNs),
         "With serve: that for the mean time of each later one."},
        {"attainment",
         Always(&S::attainment),
         "With serve: the part of all requests that met both targets, from 0 to 1.",
         {43, "Requests on target (%)", 100, Metric::SHARE}},
        {"goodput_rps",
         Always(&S::goodput),
         "With serve: those requests, over the seconds from the first arrival to the last token.",
         {44, "Goodput (requests/s)"}},
        {"tokens_per_s",
         Always(&S::tokensPerSecond),
         "With serve: the output tokens, over the same time.",
         {45, "Output (tokens/s)"}},
        {"computed_tokens",
         Always(&S::computedTokens),
         "With serve: the tokens of prompts that were computed."},
        {"reused_tokens",
         Always(&S::reusedTokens),
         "With serve: those that were found in a cache."},
        {"output_tokens", Always(&S::outputTokens), "With serve: the tokens that were put out."},
        {"kv_bytes",
         Always(&S::kvBytes),
         "With serve: the bytes of KV caches that were sent between replicas."},
        {"steps", Always(&S::steps), "With serve: the steps of all replicas."},
        {"peak_cache",
         Always(&S::peakCache),
         "With serve: the largest part of any KV cache that requests held, from 0 to 1."},
    };
    return fields;
}

/// \return the fields of a run or a job, and then those that it has if it serves requests
template <typename T>
Fields<T>
WithServing(Fields<T> fields)
{
    for (const Field<ServingResult>& field : GetServingFields())
    {
        const Access<ServingResult>& access = field.access;
        fields.push_back({field.key,
                          {[&access](const T& from) {
                               return from.serving ? access.write(*from.serving) : OnlyIf(false, 0);
                           },
                           [&access](T& to, const Json& value) {
                               access.read(to.serving ? *to.serving : to.serving.emplace(), value);
                           }},
                          field.help,
                          field.metric});
    }
    return fields;
}

bool
IsLatency(const std::string& key)
{
    return key == "ttft_ns" || key == "tpot_ns" || key == "itl_ns";
}

const char* const LATENCY_STATISTICS[] = {"mean", "p50", "p99"};

const Fields<JobResult>&
GetJobFields()
{
    using J = JobResult;
    static const Fields<J::Stay> stay = {{"on", Always(&J::Stay::npus)},
                                         {"start_ns", Always(&J::Stay::startNs)},
                                         {"end_ns", Always(&J::Stay::endNs)}};
    static const Fields<J> fields = {
        {"name", Always(&J::name), "The job's name."},
        {"npus", {[](const J& job) { return Json(job.npus.size()); }}, "How many NPUs it had."},
        {"on", Always(&J::npus), "The numbers of the NPUs on which it finished, by rank."},
        {"sync", Always(&J::sync), "How it synchronised its gradients."},
        {"iterations", Always(&J::iterations), "How many iterations it ran."},
        {"arrival_ns", Always(&J::arrivalNs), "When it arrived."},
        {"wait_ns", Always(&J::waitNs), "From its arrival to its start."},
        {"completion_ns", Always(&J::completionNs), "From its arrival to its end."},
        {"alone_ns",
         OrNull(&J::aloneNs),
         "From its start to its end on those NPUs, without other jobs, faults or background. "
         "That takes a further simulation, so it is null after RunHelper."},
        {"slowdown",
         OrNull(&J::slowdown),
         "Its time from start to end, over its time alone; null if that is."},
        {"gradients", Always(&J::gradients), "The gradients that its ranks computed."},
        {"dropped", Always(&J::dropped), "The gradients that parameter servers did not apply."},
        {"stragglers", Always(&J::stragglers), "The gradients that were slow."},
        {"staleness",
         Always(&J::staleness),
         "The mean age of the gradients that were applied, in rounds."},
        {"restarts", Always(&J::restarts), "How often a failure sent it back to a checkpoint."},
        {"moves", Always(&J::moves), "How often the placement moved it to other NPUs."},
        {"lost_ns",
         Always(&J::lostNs),
         "Of its time from start to end, what did not go into iterations that were kept: work that "
         "a failure undid, the wait for other NPUs, and standing still for checkpoints."},
        {"stays",
         IfAny(ListOf(&J::stays, stay)),
         "If it was restarted or moved: the NPUs that it was on, from start_ns to end_ns, each "
         "time. Not in jobs.csv."},
        {"memory_bytes",
         IfAny(OrNull(&J::memoryBytes)),
         "With a generated model: what its fullest NPU needs."},
        {"fits", IfAny(OrNull(&J::fits)), "Whether the NPU has so much memory, if that is known."},
        {"metrics",
         IfAny(Always(&J::metrics)),
         "The numbers that a script's workload reports, by name. In jobs.csv each is a column "
         "metrics_NAME."},
    };
    static const Fields<J> all = WithServing(fields);
    return all;
}

/// Their order is that of summary.json.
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
        {"npus", Always(&R::npus), "How many NPUs the network has."},
        {"size_bytes",
         Always(&R::sizeBytes),
         "The size of the collective, as --size was understood."},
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
         "summary.csv: utilization_dim1 and so on."},
        {"payload_bytes_per_dimension",
         Measured(Always(&R::payloadBytesPerDimension)),
         "The payload that the mean NPU sent in each dimension. In summary.csv: payload_bytes_dim1 "
         "and so on."},
        {"packet_hops",
         Measured(Always(&R::packetHops)),
         "How often a data packet crossed a link.",
         {12, "Packet hops (millions)", 1e-6}},
        {"simulated_hops",
         IfAny(OrNull(&R::simulatedHops)),
         "Those of packet_hops that were really moved, and not folded, reused or skipped."},
        {"simulated_npus",
         IfAny(OrNull(&R::simulatedNpus)),
         "The NPUs that were simulated. In a folded run each stands for the same number of "
         "others."},
        {"reused_results",
         IfAny(OrNull(&R::reusedResults)),
         "The results that were taken from an earlier collective, one for each member of each."},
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
         "and its bytes."},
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
         "corrupted frame."},
        {"watchdog_trips",
         IfAny(OrNull(&R::watchdogTrips)),
         "With a PFC watchdog: how often it struck."},
        {"iteration_ns",
         OfWorkload(Always(&W::iterationNs)),
         "With a workload: the completion time over the number of iterations."},
        {"compute_ns",
         OfWorkload(Always(&W::computeNs)),
         "With a workload: how long the mean rank computed, over all iterations."},
        {"exposed_ns",
         OfWorkload({[](const W& workload) {
                         return ToJson(
                             SettingValues(workload.exposedNs.begin(), workload.exposedNs.end()));
                     },
                     [](W& workload, const Json& value) {
                         for (const auto& item : value.items())
                         {
                             workload.exposedNs.emplace_back(item.key(),
                                                             item.value().get<double>());
                         }
                     }}),
         "With a workload: the mean rank's communication that no compute hid, by its kind."},
        {"exposed_total_ns",
         OfWorkload(Always(&W::exposedTotalNs)),
         "With a workload: the sum of that over all kinds."},
        {"idle_ns",
         OfWorkload(Always(&W::idleNs)),
         "With a workload: how long the mean rank neither computed nor communicated."},
        {"layout",
         OfWorkload(IfAny(OrNull(&W::layout))),
         "With a generated model: its parallel degrees and micro-batches, with the defaults filled "
         "in."},
        {"tokens_per_second",
         OfWorkload(IfAny(OrNull(&W::tokensPerSecond))),
         "With a generated model: the tokens that all ranks train on in a second."},
        {"npu_flops",
         OfWorkload(IfAny(OrNull(&W::npuFlops))),
         "With a generated model: its operations for each NPU and second. Recomputation does not "
         "count, nor attention that the causal mask hides."},
        {"memory_bytes",
         IfAny(OrNull(&R::memoryBytes)),
         "With a generated model: what the fullest NPU needs."},
        {"fits",
         IfAny(OrNull(&R::fits)),
         "Whether the NPU has so much memory, if that is known. If not, the times are those of an "
         "NPU that had."},
        {"profile",
         OfWorkload(ListOf(&W::profile, row)),
         "With a workload: its collectives and messages, by operation, size_bytes and npus, with "
         "their calls and mean_ns, and what nccl has chosen."},
        {"metrics",
         IfAny(Always(&R::metrics)),
         "The numbers that a script's workload reports, by name. In summary.csv each is a column "
         "metrics_NAME."},
        {"replans",
         IfAny(OrNull(&R::replans)),
         "With a scheduler that adapts: how often it planned anew."},
        {"skipped_iterations",
         IfAny(OrNull(&R::skippedIterations)),
         "With several iterations, unless --steady=run: those that were not simulated."},
        {"verified",
         {[](const R& run) { return OnlyIf(run.verifiedResults.has_value(), IsVerified(run)); },
          [](R& run, const Json& value) { run.verifiedResults = value.get<bool>() ? 1 : 0; }},
         "With --verify: whether the run finished, had collectives, and all of their results were "
         "right."},
        {"verified_results",
         IfAny(OrNull(&R::verifiedResults)),
         "With --verify: the results that were checked, one for each member of each collective."},
        {"explanation",
         IfAny<R>({[](const R& run) {
                       return run.explanation
                                  ? WriteFields(*run.explanation, GetExplanationFields())
                                  : Json();
                   },
                   [](R& run, const Json& value) {
                       run.explanation = ReadFields(value, GetExplanationFields());
                   }}),
         "With --explain, of a run that finished: parts_ns, which sum to completion_ns; "
         "dimensions_ns; and causes, the worst first, each with a kind, a text and its time_ns."},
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
        {"goodput",
         {[](const R& run) { return OnlyIf(!run.jobs.empty(), GetGoodput(run).value_or(1)); }},
         "With jobs: the part of their time from start to end that was not lost, each weighted by "
         "its NPUs, from 0 to 1.",
         {19, "Goodput (%)", 100, Metric::SHARE}},
        {"jobs",
         IfAny(ListOf(&R::jobs, GetJobFields())),
         "With jobs: the results of each, which are also in jobs.csv."},
        {"learned",
         {[](const R& run) {
              return OnlyIf(run.learned.has_value(),
                            WriteFields(run.learned.value_or(R::Learning()), learning));
          },
          [](R& run, const Json& value) { run.learned = ReadFields(value, learning); }},
         "With --placement=strn-rl: the learned weights, their gain on the heuristic with its "
         "standard_error, and whether they took_over."},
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

template <typename T>
std::vector<std::pair<std::string, std::string>>
DescribeFields(const Fields<T>& fields)
{
    std::vector<std::pair<std::string, std::string>> keys;
    for (const Field<T>& field : fields)
    {
        keys.emplace_back(field.key, field.help);
    }
    return keys;
}

/// \return an entry with a column for each dimension and metric, and without its other nested
/// values
Json
FlattenEntry(const Json& entry)
{
    Json row;
    for (const auto& item : entry.items())
    {
        const std::string& key = item.key();
        const Json& value = item.value();
        if (const size_t suffix = key.rfind("_per_dimension"); suffix != std::string::npos)
        {
            for (size_t d = 0; d < value.size(); ++d)
            {
                row[Concat(key.substr(0, suffix), "_dim", d + 1)] = value[d];
            }
        }
        else if (IsLatency(key))
        {
            for (const char* statistic : LATENCY_STATISTICS)
            {
                row[key + "_" + statistic] = value.is_null() ? value : value[statistic];
            }
        }
        else if (key == "metrics")
        {
            for (const auto& metric : value.items())
            {
                row[key + "_" + metric.key()] = metric.value();
            }
        }
        else if (key == "on" || !value.is_structured())
        {
            row[key] = value.is_structured() ? Json(value.dump()) : value;
        }
    }
    return row;
}

} // namespace

const std::vector<Metric>&
GetMetrics()
{
    static const std::vector<Metric> metrics = [] {
        std::vector<Metric> all;
        for (const Field<RunResult>& field : GetRunFields())
        {
            if (IsLatency(field.key))
            {
                for (const char* statistic : LATENCY_STATISTICS)
                {
                    all.push_back(field.metric);
                    all.back().key = Concat(field.key, "_", statistic);
                    all.back().label += Concat(", ", statistic, " (ms)");
                    all.back().get = [&field, statistic](const RunResult& run) {
                        const Json value = field.access.write(run);
                        return value.is_object() ? std::optional(value[statistic].get<double>())
                                                 : std::nullopt;
                    };
                }
            }
            else if (field.metric.place > 0)
            {
                all.push_back(field.metric);
                all.back().key = field.key;
                all.back().get = [&field](const RunResult& run) {
                    const Json value = field.access.write(run);
                    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
                };
            }
        }
        std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) {
            return a.place < b.place;
        });
        return all;
    }();
    return metrics;
}

std::vector<std::string>
ListUsualMetrics(bool jobs, bool serves)
{
    if (serves)
    {
        return {"ttft_ns_p99", "tpot_ns_p99", "goodput_rps"};
    }
    return {jobs ? "mean_completion_ns" : "completion_ns", jobs ? "mean_slowdown" : "utilization"};
}

RunNumber
MeanOfJobs(JobNumber get)
{
    return [get = std::move(get)](const RunResult& run) {
        double sum = run.jobs.empty() ? NAN : 0;
        for (const JobResult& job : run.jobs)
        {
            sum += get(job).value_or(NAN);
        }
        return std::isnan(sum) ? std::nullopt
                               : std::optional(sum / static_cast<double>(run.jobs.size()));
    };
}

std::optional<double>
GetGoodput(const RunResult& run)
{
    double all = 0;
    double lost = 0;
    for (const JobResult& job : run.jobs)
    {
        all += static_cast<double>(job.npus.size()) * (job.completionNs - job.waitNs);
        lost += static_cast<double>(job.npus.size()) * job.lostNs;
    }
    return all > 0 ? std::optional(1 - lost / all) : std::nullopt;
}

bool
IsVerified(const RunResult& run)
{
    return run.ok && run.verifiedResults > 0U;
}

std::vector<std::pair<std::string, std::string>>
DescribeRunKeys()
{
    return DescribeFields(GetRunFields());
}

std::vector<std::pair<std::string, std::string>>
DescribeJobKeys()
{
    return DescribeFields(GetJobFields());
}

Json
ToJson(const SettingValues& settings)
{
    Json json = Json::object();
    for (const auto& entry : settings)
    {
        std::visit([&](const auto& value) { json[entry.first] = value; }, entry.second);
    }
    return json;
}

Json
ToJson(const RunResult& run)
{
    return WriteFields(run, GetRunFields(), ToJson(run.settings));
}

Json
ToColumns(const RunResult& run)
{
    return FlattenEntry(ToJson(run));
}

Json
ToColumns(const JobResult& job)
{
    return FlattenEntry(WriteFields(job, GetJobFields()));
}

RunResult
ReadRunResult(const Json& entry)
{
    RunResult run = ReadFields(entry, GetRunFields());
    run.lost = !run.ok && !entry.contains("bound_ns");
    Json settings = entry;
    for (const Field<RunResult>& field : GetRunFields())
    {
        settings.erase(field.key);
    }
    for (const auto& item : settings.items())
    {
        const Json& value = item.value();
        run.settings.emplace_back(item.key(),
                                  value.is_boolean()           ? SettingValue(value.get<bool>())
                                  : value.is_number_unsigned() ? SettingValue(value.get<uint64_t>())
                                  : value.is_number()          ? SettingValue(value.get<double>())
                                                               : SettingValue(ToPlainText(value)));
    }
    return run;
}

RunResult::CutTrace
ReadCutTrace(const std::string& note)
{
    return {note.substr(0, note.find(' ')), note};
}

} // namespace ns3::themis
