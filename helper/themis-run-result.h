// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RUN_RESULT_H
#define THEMIS_RUN_RESULT_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace ns3::themis
{

/// The value of a setting, as results show it.
using SettingValue = std::variant<bool, uint64_t, double, std::string>;
/// Settings by name, in the order in which sweeps nest.
using SettingValues = std::vector<std::pair<std::string, SettingValue>>;

/// How requests were served. The manual's reference describes each under its key.
struct ServingResult
{
    struct Latency
    {
        double meanNs = 0;
        double p50Ns = 0;
        double p99Ns = 0;
    };

    uint64_t requests = 0; ///< that were served
    uint64_t rejected = 0;
    std::optional<Latency> ttft;        ///< to a request's first token
    std::optional<Latency> tpot;        ///< of the requests' mean times for each later token
    std::optional<Latency> itl;         ///< of the times of all later tokens
    std::optional<double> targetTtftNs; ///< none if several jobs have different ones
    std::optional<double> targetTpotNs;
    double attainment = 0;
    double goodput = 0; ///< requests a second
    double tokensPerSecond = 0;
    uint64_t computedTokens = 0;
    uint64_t reusedTokens = 0;
    uint64_t outputTokens = 0;
    uint64_t kvBytes = 0;
    uint64_t steps = 0;
    double peakCache = 0;
};

/// How long messages took, from when they were handed to a NIC until they had arrived.
struct FlowResult
{
    struct Distribution
    {
        double mean = 0;
        double p50 = 0;
        double p95 = 0;
        double p99 = 0;
        double max = 0;
    };

    std::optional<uint64_t> upToBytes;  ///< of a class of sizes, which starts above a quarter of it
    uint64_t count = 0;                 ///< that arrived; the rest describes these
    std::optional<uint64_t> unfinished; ///< background flows that were still under way at the end
    std::optional<Distribution> completionNs;
    std::optional<Distribution> slowdown; ///< a message's time, over its time alone
    std::optional<double> fairness;       ///< Jain's index, over the messages' 1 / slowdown
    std::vector<FlowResult> bySize;       ///< the classes that have any, the smallest first
};

/// What became of one job.
struct JobResult
{
    /// A span of time for which it held some NPUs.
    struct Stay
    {
        std::vector<uint32_t> npus; ///< by rank
        double startNs = 0;
        double endNs = 0;
    };

    std::string name;
    std::vector<uint32_t> npus; ///< by rank, those on which it finished
    std::string sync;           ///< how it synchronised its gradients
    uint32_t iterations = 0;
    double arrivalNs = 0;
    double waitNs = 0;       ///< from its arrival to its start
    double completionNs = 0; ///< from its arrival to its end
    /// From its start to its end, with the network to itself. That takes a further simulation, so
    /// only a sweep gives it.
    std::optional<double> aloneNs;
    std::optional<double> slowdown;        ///< its time from start to end, over that
    uint64_t gradients = 0;                ///< that its ranks computed
    uint64_t dropped = 0;                  ///< gradients that parameter servers did not apply
    uint64_t stragglers = 0;               ///< gradients that were slow
    double staleness = 0;                  ///< in rounds, the mean of those that were applied
    std::map<std::string, double> metrics; ///< from WorkloadRun::GetMetrics
    uint32_t restarts = 0;                 ///< from a checkpoint, after a failure
    uint32_t moves = 0;                    ///< to other NPUs, by the placement's choice
    /// Of its time from start to end, what did not go into iterations that were kept.
    double lostNs = 0;
    std::vector<Stay> stays{};             ///< none unless it was restarted or moved
    std::optional<uint64_t> memoryBytes{}; ///< that a generated model needs on the fullest NPU
    std::optional<bool> fits{};            ///< whether the NPU has that
    std::optional<ServingResult> serving{};
};

/// Where the time of a workload's mean rank went.
struct WorkloadResult
{
    /// Collectives, or messages, that are alike.
    struct ProfileRow
    {
        std::string operation;
        uint64_t sizeBytes = 0;
        uint32_t npus = 0;
        uint64_t calls = 0;
        double meanNs = 0;
        std::string chosen{}; ///< by NCCL
    };

    double iterationNs = 0;
    double computeNs = 0;
    /// Communication that no compute hid, by its kind.
    std::vector<std::pair<std::string, double>> exposedNs;
    /// The same time by the kind of parallelism that it is for.
    std::vector<std::pair<std::string, double>> exposedByParallelismNs;
    double exposedTotalNs = 0;
    double idleNs = 0;
    std::vector<ProfileRow> profile;

    // Of a model that was generated from its shape.
    std::optional<std::string> layout;
    std::optional<double> tokensPerSecond;
    std::optional<double> npuFlops; ///< the model's operations, for each NPU and second
};

/// Why a run took as long as it did, from its critical path.
struct Explanation
{
    /// Something that has cost time on that path.
    struct Reason
    {
        std::string kind;                    ///< such as "slow-link"; the manual lists them
        std::string text;                    ///< a sentence
        double timeNs = 0;                   ///< that it cost
        std::optional<uint32_t> dimension{}; ///< from 1
        std::string from{};                  ///< with `to`, a link's ends, as traces name them
        std::string to{};
        std::optional<uint32_t> npu{};
    };

    /// By name, such as "queueing". They sum to the completion time.
    std::vector<std::pair<std::string, double>> partsNs;
    std::vector<double> dimensionsNs; ///< the time of the path's messages in each dimension
    std::vector<Reason> causes;       ///< the worst first
};

/// What one simulation gave. The manual's reference describes each under its key in summary.json.
struct RunResult
{
    struct Queue
    {
        uint32_t dimension = 0; ///< from 1
        std::string from;
        std::string to;
        uint64_t bytes = 0;
    };

    /// What the placement strn-rl learned.
    struct Learning
    {
        bool tookOver = false;
        double gain = 0;
        double standardError = 0;
        std::vector<double> weights;
    };

    /// A trace that reached the limit of its rows.
    struct CutTrace
    {
        std::string file; ///< in the run's folder
        std::string note; ///< says how much it lacks
    };

    SettingValues settings; ///< in a sweep, with the arguments of calls that it sweeps
    /// By setting, where tables and figures show something else than its value.
    std::map<std::string, std::string> labels;
    uint32_t npus = 0;
    uint64_t sizeBytes = 0;
    bool ok = false;       ///< every job has finished; if not, there is no completion time
    std::string error;     ///< why not
    bool lost = false;     ///< its process left no record, so nothing was measured
    bool badInput = false; ///< it was lost since its input proved to be beyond a limit
    std::vector<std::string> warnings;

    std::optional<double> completionNs;
    std::optional<double> predictedNs;
    double boundNs = 0;
    std::optional<double> idealNs;
    std::optional<double> utilization;
    std::vector<double> utilizationPerDimension;
    std::vector<double> payloadBytesPerDimension;

    uint64_t packetHops = 0;
    std::optional<uint64_t> simulatedHops; ///< those that were really moved
    std::optional<uint32_t> simulatedNpus;
    std::optional<uint64_t> reusedResults; ///< of collectives, one for each member
    std::string shortcuts; ///< what was folded or reused, and why not more, in words
    uint64_t ackHops = 0;
    uint64_t maxQueueBytes = 0;
    std::vector<Queue> deepestQueues;
    uint64_t drops = 0;
    uint64_t pfcPauses = 0;
    uint64_t ecnMarks = 0;
    uint64_t retransmissions = 0;
    std::optional<uint64_t> trims;         ///< with UET
    std::optional<uint64_t> linkRetries;   ///< with link-level retry
    std::optional<uint64_t> watchdogTrips; ///< with a PFC watchdog

    std::optional<FlowResult> flows; ///< all messages but those of the background
    std::optional<FlowResult> backgroundFlows;

    std::optional<WorkloadResult> workload;
    std::optional<uint64_t> memoryBytes;   ///< that a generated model needs on the fullest NPU
    std::optional<bool> fits;              ///< whether the NPU has that
    std::map<std::string, double> metrics; ///< from WorkloadRun::GetMetrics
    std::optional<uint64_t> replans;
    std::optional<uint32_t> skippedIterations;
    std::optional<uint64_t> verifiedResults; ///< of collectives, one for each member
    std::string chosen;                      ///< what `auto` or NCCL came to

    std::optional<ServingResult> serving; ///< over all jobs that serve
    std::vector<JobResult> jobs;
    std::optional<Learning> learned;
    std::optional<Explanation> explanation; ///< with --explain

    std::string folder; ///< of its traces, within the results folder
    std::vector<CutTrace> cutTraces;
    std::optional<double> wallSeconds; ///< that it took, if it was stored

    // These compare it with other runs, so ResultsHelper gives them.
    std::optional<double> speedup;
    std::optional<double> saving;
};

} // namespace ns3::themis

#endif // THEMIS_RUN_RESULT_H
