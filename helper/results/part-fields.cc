// SPDX-License-Identifier: GPL-2.0-only

// The descriptions of what a run's result holds: its jobs, requests, flows and explanation.

#include "fields.h"

namespace ns3::themis
{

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
    static const Fields<E> fields = {{"parts_ns", ByName(&E::partsNs)},
                                     {"dimensions_ns", Always(&E::dimensionsNs)},
                                     {"causes", ListOf(&E::causes, cause)}};
    return fields;
}

const Fields<ServingResult>&
GetServingFields()
{
    using S = ServingResult;
    using L = S::Latency;
    static const Fields<L> latency = {{"mean", Always(&L::meanNs)},
                                      {"p50", Always(&L::p50Ns)},
                                      {"p99", Always(&L::p99Ns)}};
    static const Fields<S> fields = {
        {"requests",
         Always(&S::requests),
         "With serve: how many requests were served.",
         {46, "Requests served"}},
        {"rejected_requests",
         Always(&S::rejected),
         "With serve: how many more were too long for a KV cache. They miss the target, and are in "
         "no latency.",
         {46, "Requests rejected"}},
        {"ttft_ns",
         PartOf(&S::ttft, latency),
         "With serve: the mean, p50 and p99 of the time from a request's arrival to its first "
         "token. In the CSV files: ttft_ns_mean and so on.",
         {40, "Time to first token (ms)", 1e-6},
         {"mean", "p50", "p99"}},
        {"tpot_ns",
         PartOf(&S::tpot, latency),
         "With serve: the same of a request's mean time for each later token; null if none has a "
         "second.",
         {41, "Time per token (ms)", 1e-6},
         {"mean", "p50", "p99"}},
        {"itl_ns",
         PartOf(&S::itl, latency),
         "With serve: the same of the times between two tokens, over all requests.",
         {42, "Gap between tokens (ms)", 1e-6},
         {"mean", "p50", "p99"}},
        {"target_ttft_ns",
         OrNull(&S::targetTtftNs),
         "With serve: the target for the first token; null if jobs differ in it.",
         {46, "Target for the first token (ms)", 1e-6}},
        {"target_tpot_ns",
         OrNull(&S::targetTpotNs),
         "With serve: that for the mean time of each later one.",
         {46, "Target for each token (ms)", 1e-6}},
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
         "With serve: the tokens of prompts that were computed.",
         {46, "Computed tokens"}},
        {"reused_tokens",
         Always(&S::reusedTokens),
         "With serve: those that were found in a cache.",
         {46, "Reused tokens"}},
        {"output_tokens",
         Always(&S::outputTokens),
         "With serve: the tokens that were put out.",
         {46, "Output tokens"}},
        {"kv_bytes",
         Always(&S::kvBytes),
         "With serve: the bytes of KV caches that were sent between replicas.",
         {46, "KV caches sent (MiB)", 1.0 / (1 << 20)}},
        {"steps", Always(&S::steps), "With serve: the steps of all replicas.", {46, "Steps"}},
        {"peak_cache",
         Always(&S::peakCache),
         "With serve: the largest part of any KV cache that requests held, from 0 to 1.",
         {46, "Fullest KV cache (%)", 100, Metric::SHARE}},
    };
    return fields;
}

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

const Fields<FlowResult>&
GetFlowFields()
{
    using F = FlowResult;
    using D = F::Distribution;
    static const Fields<D> distribution = {{"mean", Always(&D::mean)},
                                           {"p50", Always(&D::p50)},
                                           {"p95", Always(&D::p95)},
                                           {"p99", Always(&D::p99)},
                                           {"max", Always(&D::max)}};
    static const Fields<F> all = [] {
        Fields<F> fields = {{"up_to_bytes", IfAny(OrNull(&F::upToBytes))},
                            {"count", Always(&F::count)},
                            {"unfinished", IfAny(OrNull(&F::unfinished))},
                            {"completion_ns", PartOf(&F::completionNs, distribution)},
                            {"slowdown", PartOf(&F::slowdown, distribution)},
                            {"fairness", OrNull(&F::fairness)}};
        fields.push_back({"by_size", ListOf(&F::bySize, fields)});
        return fields;
    }();
    return all;
}

std::vector<std::string>
ListFlowMembers()
{
    std::vector<std::string> members;
    for (const std::string prefix : {"", "by_size.*."})
    {
        members.insert(members.end(),
                       {prefix + "count", prefix + "unfinished", prefix + "fairness"});
        for (const char* name : {"completion_ns.", "slowdown."})
        {
            for (const char* statistic : {"mean", "p50", "p95", "p99", "max"})
            {
                members.push_back(prefix + name + statistic);
            }
        }
    }
    return members;
}

} // namespace ns3::themis
