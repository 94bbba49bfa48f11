// SPDX-License-Identifier: GPL-2.0-only

#include "conflicts.h"

#include "model/algorithm/algorithm-text.h"
#include "model/fabric/frame.h"
#include "model/mpi/ranks.h"
#include "model/schedule/schedulers.h"
#include "model/topology/routes.h"
#include "model/transport/uet/uet-transport.h"
#include "run-facts.h"

namespace ns3::themis
{

namespace
{

bool
HasUetController(const RunSettings& run)
{
    const std::vector<std::string>& names = UetTransport::CONTROL_NAMES;
    return std::count(names.begin(), names.end(), run.controller) > 0;
}

} // namespace

const std::vector<Conflict>&
GetConflicts()
{
    using S = const RunSettings&;
    using O = const Options&;
    static const std::vector<Conflict> conflicts = {
        {"--workload",
         "--collective",
         "a workload has collectives of its own",
         [](S run, O) {
             return run.given.count("workload") > 0 && run.given.count("collective") > 0;
         }},
        {"--mapping",
         "jobs or background traffic alone",
         "it places the ranks of a collective or a workload; a job names its NPUs with the key on",
         [](S run, O) { return !run.mapping.empty() && !run.bare && !run.workload; }},
        {"serve",
         "--iterations, or a job's iterations",
         "it answers each of its requests once",
         [](S run, O) {
             return run.HasJob(
                 [](const Job& job) { return job.GetServing() && job.iterations > 1; });
         }},
        {"--cc=nscc, rccc or both",
         "another transport than uet",
         "those are Ultra Ethernet's controllers",
         [](S run, O) { return !run.IsUet() && HasUetController(run); }},
        {"--transport=uet",
         "another --cc than nscc, rccc or both",
         "a sender that sprays needs a window or credit, and the other controllers are for "
         "--transport=rdma",
         [](S run, O) { return run.IsUet() && !HasUetController(run); }},
        {"--transport=uet",
         "an --mtu above 16383",
         "its header has 14 bits for a packet's payload",
         [](S run, O) { return run.IsUet() && run.plan.costs.payloadBytes > MAX_UET_PAYLOAD; }},
        {"--transport=tcp",
         "--cc",
         "those controllers are for --transport=rdma, and TCP has ns-3's own",
         [](S run, O) { return run.IsOnIp() && run.controller != "none"; }},
        {"--transport=tcp",
         "--routing other than ecmp or flowlet",
         "TCP takes reordering for loss, so switches keep each connection to one path",
         [](S run, O) {
             return run.IsOnIp() && run.routing != "ecmp" && run.routing != "flowlet";
         }},
        {"--transport=tcp",
         "a Dragonfly's route=valiant or route=ugal",
         "TCP takes reordering for loss, and those routes choose a path for each packet",
         [](S run, O) { return run.IsOnIp() && HasDetours(*run.topology); }},
        {"a Dragonfly's route=valiant or route=ugal",
         "data class 2, or a weight for a class",
         "the other two classes take its queues for their third virtual channel, so it has none "
         "itself and could only go minimally",
         [](S run, O) {
             return HasDetours(*run.topology) &&
                    (UsesDataClass(run, LENT_DATA_CLASS) || run.Sets("FabricSwitch::Weight1") ||
                     run.Sets("FabricSwitch::Weight2"));
         }},
        {"--transport=tcp",
         "--algorithm=in-network",
         "a switch has no TCP stack with which to reduce",
         [](S run, O) {
             return !GetTransports().Find(run.transport).inSwitches &&
                    NamesAlgorithm(run.plan.algorithm, "in-network");
         }},
        {"a run under MPI",
         "--transport=tcp",
         "only the fabric's own packets cross between processes",
         [](S run, O) { return CountRanks() > 1 && run.IsOnIp(); }},
        {"a run under MPI",
         "jobs, a flow file, background traffic alone, serve, or a script's own workload",
         "their queue, placement and results need a view of all NPUs, which no process has",
         [](S run, O) {
             return CountRanks() > 1 &&
                    (run.HasJobs() || run.HasFlows() || !run.traffic.jobs[0].GetGraphs());
         }},
        {"MPI",
         "--explain",
         "the critical path crosses all NPUs, of which no process has a view",
         [](S run, O) { return CountRanks() > 1 && run.explain; }},
    };
    return conflicts;
}

const char*
FindObstacleToSkipping(const RunSettings& run, const Options& options)
{
    const bool faulty = std::any_of(run.faults->begin(), run.faults->end(), [](const Fault& fault) {
        return fault.kind != Fault::Kind::STRAGGLER;
    });
    const Job& job = run.traffic.jobs[0];
    const bool adapts =
        GetSchedulers().Find(job.scheduler.empty() ? run.plan.scheduler : job.scheduler).adapts;
    const bool servers =
        job.strategy ? job.strategy->kind != Strategy::Kind::ALL_REDUCE : !run.traffic.placement;
    return FindFirstCause(
        {{run.IsOnIp() || run.controller != "none", "congestion control"},
         {run.HasLinkLayer() || run.TimesPauses(),
          "link-level retry, counted credits or timed pauses"},
         {adapts, "the adaptive scheduler"},
         {run.routing != "ecmp", "--routing other than ecmp"},
         {HasDetours(*run.topology), "a Dragonfly's Valiant or UGAL routes"},
         {run.loss > 0 || run.Sets("FabricSwitch::Pfc", "false"), "loss, or without PFC"},
         {faulty, "faults other than stragglers"},
         {!run.background->IsEmpty(), "background traffic"},
         {Routes(*run.topology).MayBranchAtNpus(), "several planes, or an edge list"},
         {run.traffic.jobs.size() > 1, "several jobs"},
         {job.inputPs > 0 || job.stragglers, "a job's input or stragglers"},
         {job.checkpoints.stallPs > 0, "checkpoints that stall a job"},
         {servers, "parameter servers, or a placement that may choose them"},
         {!job.GetGraphs(), "a workload that is no fixed graph"},
         {options.traces.IsAnythingOn() || run.HasFlows(),
          "traces or fct.txt, in which it would leave gaps"},
         {run.verify && run.given.count("steady") == 0, "--verify, unless --steady=skip is named"},
         {CountRanks() > 1, "MPI"}});
}

const char*
FindFirstCause(std::initializer_list<std::pair<bool, const char*>> causes)
{
    for (const auto& [holds, cause] : causes)
    {
        if (holds)
        {
            return cause;
        }
    }
    return nullptr;
}

} // namespace ns3::themis
