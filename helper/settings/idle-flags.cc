// SPDX-License-Identifier: GPL-2.0-only

#include "idle-flags.h"

#include "model/algorithm/algorithm-text.h"
#include "model/core/text.h"
#include "model/mpi/ranks.h"
#include "model/schedule/schedulers.h"
#include "model/topology/dragonfly.h"
#include "model/transport/congestion/presets.h"
#include "run-facts.h"
#include "setting.h"

#include "ns3/themis-congestion-control.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <map>
#include <set>

namespace ns3::themis
{

namespace
{

struct Rule
{
    /// Flags, attributes without "ns3::themis::", or the start of such names and then "*".
    std::vector<std::string> names;
    const char* need; ///< follows "it is for"
    bool (*uses)(const RunFacts&);
    bool byWorkload = false; ///< the answer is costly, and the same for runs of one workload
};

using S = const RunFacts&;

bool
HasScheduler(const RunSettings& run, bool nccl)
{
    return run.HasJob([&](const Job& job) {
        return GetSchedulers()
                   .Find(job.scheduler.empty() ? run.plan.scheduler : job.scheduler)
                   .nccl == nccl;
    });
}

/// Of the rules that name a flag, some run must satisfy all.
const std::vector<Rule> RULES = {
    {{"root"},
     "a broadcast, reduce, gather or scatter",
     [](S s) {
         return s.does.HasAny({CollectiveKind::BROADCAST,
                               CollectiveKind::REDUCE,
                               CollectiveKind::GATHER,
                               CollectiveKind::SCATTER});
     }},
    {{"skew"}, "an all-to-all", [](S s) { return s.does.HasAny({CollectiveKind::ALL_TO_ALL}); }},
    {{"algorithm",
      "chunks",
      "window",
      "intra",
      "planned-rates",
      "NpuApplication::NewestFirst",
      "NpuApplication::CheckCollectives"},
     "collectives, and there are none",
     [](S s) { return !s.does.collectives.empty(); }},
    {{"paths"},
     "collectives, and there are none",
     [](S s) {
         return !s.does.collectives.empty() || s.run.HasJob([](const Job& job) {
             return job.GetGraphs() && job.GetGraphs()->ofGoal;
         });
     }},
    {{"algorithm",
      "chunks",
      "window",
      "intra",
      "planned-rates",
      "paths",
      "NpuApplication::NewestFirst"},
     "other schedulers than nccl, which has --nccl",
     [](S s) { return HasScheduler(s.run, false); }},
    {{"nccl"}, "--scheduler=nccl", [](S s) { return HasScheduler(s.run, true); }},
    {{"scheduler"}, // One name is the way to have one run, in place of the usual two.
     "collectives, and there are none",
     [](S s) {
         const std::vector<std::string> swept = s.scenario.GetSwept();
         return !s.does.collectives.empty() || std::count(swept.begin(), swept.end(), s.name) == 0;
     }},
    {{"scheduler"},
     "jobs that name no scheduler of their own",
     [](S s) { return s.run.HasJob([](const Job& job) { return job.scheduler.empty(); }); }},
    {{"size", "chunks"},
     "collectives that carry data, and a barrier has none",
     [](S s) { return s.does.collectives != std::set{CollectiveKind::BARRIER}; }},
    {{"window", "intra"},
     "collectives of several chunks",
     [](S s) {
         const PlanSettings& plan = s.run.plan;
         const bool whole =
             plan.chunks == 0 && s.IsOneCollective() &&
             !ListMscclPaths(PickAlgorithms(plan.algorithm, s.run.collective)).empty() &&
             SpansAll(plan.algorithm, s.run.collective, s.run.traffic.jobs[0].npus);
         return !s.IsOneCollective() || s.run.iterations > 1 || (plan.chunks != 1 && !whole);
     }},
    {{"NpuApplication::NewestFirst"},
     "runs of several collectives",
     [](S s) { return !s.IsOneCollective() || s.run.iterations > 1; }},
    {{"NpuApplication::ReductionRate"},
     "collectives that add up data",
     [](S s) {
         return s.does.HasAny({CollectiveKind::ALL_REDUCE,
                               CollectiveKind::REDUCE_SCATTER,
                               CollectiveKind::REDUCE,
                               CollectiveKind::BARRIER});
     }},
    {{"NpuApplication::LaunchOverhead", "NpuApplication::Staging*"},
     "collectives, sends and receives",
     [](S s) { return s.does.sends && (!s.run.HasFlows() || s.run.HasJobs()); }},
    {{"NpuApplication::StagingBytes"},
     "a StagingRate above 0",
     [](S s) { return s.run.Sets("NpuApplication::StagingRate"); }},
    {{"NpuApplication::StagingRate"},
     "StagingBytes above 0",
     [](S s) { return s.run.Sets("NpuApplication::StagingBytes"); }},
    {{"compute-scale"}, "a --workload or jobs that compute", [](S s) { return s.does.computes; }},
    {{"peak-flops"},
     "workloads that give compute as operations, not as time",
     [](S s) {
         return s.run.Serves() ||
                s.RetimesWith([](WorkloadOptions& o) { o.roofline.flopsPerSecond = 1.001e6; });
     },
     true},
    {{"memory-bandwidth"},
     "workloads that give compute as bytes, not as time",
     [](S s) {
         return s.run.Serves() ||
                s.RetimesWith([](WorkloadOptions& o) { o.roofline.bytesPerSecond = 1.001e5; });
     },
     true},
    {{"roofline"},
     "Chakra traces whose nodes count their operations",
     [](S s) {
         return s.RetimesWith(
             [](WorkloadOptions& o) { o.byRoofline = !o.byRoofline.value_or(false); });
     },
     true},
    {{"jitter"},
     "other traffic than serve, whose clock starts when all of its ranks have",
     [](S s) { return s.run.HasJob([](const Job& job) { return !job.GetServing(); }); }},
    {{"steady"},
     "several --iterations",
     [](S s) { return s.run.HasJob([](const Job& job) { return job.iterations > 1; }); }},

    {{"mtu",
      "fidelity",
      "transport",
      "cc",
      "routing",
      "loss",
      "efficiency",
      "Fabric*",
      "Rdma*",
      "Uet*",
      "balancer",
      "Tcp*",
      "MessageTransport::*",
      "NpuApplication::MessageOverhead"},
     "runs that send something",
     [](S s) { return s.does.sends || !s.run.background->IsEmpty(); }},
    {{"Rdma*"},
     "--transport=rdma",
     [](S s) {
         const bool shared =
             boost::ends_with(s.name, "::RetryLimit") || boost::ends_with(s.name, "::MinTimeout");
         return s.run.transport == "rdma" || (s.run.IsUet() && (shared || s.run.HasLinks(true)));
     }},
    {{"Uet*", "balancer"}, "--transport=uet", [](S s) { return s.run.IsUet(); }},
    {{"Uet*", "balancer", "FabricChannel::Retry", "FabricChannel::Cbfc"},
     "links without credits",
     [](S s) { return s.HasEthernet(); }},
    {{"balancer", "UetTransport::Entropies"},
     "networks with several paths between two NPUs",
     [](S s) { return s.MayBranch(); }},
    {{"UetTransport::TargetDelay"},
     "--cc=nscc or both",
     [](S s) { return s.run.controller != "rccc"; }},
    {{"FabricChannel::Replays"}, "links with retry=1", [](S s) { return s.run.HasRetry(); }},
    {{"FabricChannel::CreditBytes"}, "links with flow=cbfc", [](S s) { return s.run.HasCbfc(); }},
    {{"fidelity"},
     "links without retry=1 or flow=cbfc, which look at every frame",
     [](S s) { return !s.run.HasLinkLayer() || s.run.fidelity == "packet"; }},
    {{"fidelity"},
     "links with credits or --transport=rdma, since UET's packets form no trains",
     [](S s) { return !s.run.IsUet() || s.run.HasLinks(true) || s.run.fidelity == "packet"; }},
    {{"FabricSwitch::PauseQuanta", "FabricSwitch::RenewalQuanta", "FabricSwitch::Watchdog"},
     "switches with PFC",
     [](S s) { return s.run.HasPfc() && s.run.HasCbfc(false); }},
    {{"FabricSwitch::WatchdogRecovery"},
     "a Watchdog above 0",
     [](S s) { return s.run.Sets("FabricSwitch::Watchdog"); }},
    {{"FabricSwitch::RenewalQuanta"},
     "PauseQuanta above 0",
     [](S s) { return s.run.Sets("FabricSwitch::PauseQuanta"); }},
    {{"FabricSwitch::BufferSize"},
     "a shared buffer; without PFC, UET has UetTransport::QueueSize",
     [](S s) { return !s.run.IsUet() || s.run.HasPfc() || s.run.HasLinks(true); }},
    {{"fidelity"},
     "--transport=rdma, since TCP's segments form no trains",
     [](S s) { return !s.run.IsOnIp() || s.run.fidelity == "packet"; }},
    {{"Tcp*", "FabricSwitch::HostQueueSize"},
     "--transport=tcp",
     [](S s) { return s.run.IsOnIp(); }},
    {{"cc"},
     "links without credits",
     [](S s) { return s.run.controller == "none" || s.HasEthernet(); }},
    {{"FabricSwitch::Pfc", "FabricSwitch::DropFraction"},
     "links without credits",
     [](S s) { return s.run.HasCbfc(false); }},
    {{"FabricSwitch::EcnM*", "FabricSwitch::EcnProbability"},
     "a controller whose packets are marked at random, such as --cc=dcqcn",
     [](S s) { return s.Marks(CongestionControl::Ecn::RAMP); }},
    {{"FabricSwitch::EcnStep*"},
     "a controller whose packets are marked beyond a step, such as --cc=dctcp",
     [](S s) { return s.Marks(CongestionControl::Ecn::STEP); }},
    {{"FabricSwitch::PauseFraction", "FabricSwitch::ResumeOffset"},
     "switches with PFC",
     [](S s) { return s.run.HasPfc() || s.run.HasLinks(true); }},
    {{"FabricSwitch::DropFraction"},
     "switches without PFC, under another transport than uet",
     [](S s) { return !s.run.HasPfc() && !s.run.IsUet(); }},
    {{"FabricSwitch::Weight*"},
     "traffic of another data class",
     [](S s) {
         return s.run.HasFlows() || !s.run.background->IsEmpty() || s.run.Serves() ||
                s.run.HasJob([](const Job& job) { return job.dataClass > 0; });
     }},
    {{"FabricChannel::RerouteDelay"},
     "a --fault that fails a link",
     [](S s) { return s.MayFail(); }},
    {{"paths"},
     "--transport=rdma with --routing=ecmp",
     [](S s) { return s.run.transport == "rdma" && s.run.routing == "ecmp"; }},
    {{"paths"},
     "networks without Valiant or UGAL routes",
     [](S s) { return !HasDetours(*s.run.topology); }},
    {{"FabricSwitch::FlowletGap"},
     "--routing=flowlet",
     [](S s) { return s.run.routing == "flowlet"; }},
    {{"FabricSwitch::UgalThreshold"},
     "a Dragonfly with route=ugal",
     [](S s) { return HasRoute(*s.run.topology, DragonflyRoute::UGAL); }},
    {{"routing"},
     "networks with several paths between two NPUs",
     [](S s) {
         return s.run.routing == "ecmp" || s.MayBranch() || s.MayLose() ||
                s.run.controller != "none";
     }},
    {{"RngRun", "RngSeed"},
     "runs with something random, such as --jitter",
     [](S s) {
         return s.run.jitterPs > 0 || s.MayBranch() || s.MayLose() || s.run.IsOnIp() ||
                s.run.controller != "none" || !s.run.background->IsEmpty() || s.run.HasJobs() ||
                !s.run.traffic.jobs[0].GetGraphs();
     }},

    {{"host-cores"},
     "jobs that have input-cpu",
     [](S s) {
         return s.HasAwarePlacement() ||
                s.run.HasJob([](const Job& job) { return job.inputPs > 0; });
     }},
    {{"host-npus"},
     "jobs that are placed or have input-cpu",
     [](S s) {
         return s.HasAwarePlacement() ||
                s.run.HasJob([](const Job& job) { return job.inputPs > 0 || job.pinned.empty(); });
     }},
    {{"placement"},
     "jobs that do not name their NPUs",
     [](S s) {
         return s.HasAwarePlacement() ||
                s.run.HasJob([](const Job& job) { return job.pinned.empty(); });
     }},
    {{"staleness"},
     "jobs with parameter servers",
     [](S s) {
         return s.run.HasJob([&](const Job& job) {
             return job.strategy ? job.strategy->kind != Strategy::Kind::ALL_REDUCE
                                 : s.HasAwarePlacement();
         });
     }},
    {{"search-trials"}, "--placement=offline", [](S s) { return s.run.placement == "offline"; }},
    {{"failure-timeout"}, "links that go down", [](S s) { return s.MayFail(); }},
    {{"training-rounds", "weights"},
     "--placement=strn-rl",
     [](S s) { return s.run.placement == "strn-rl"; }},

    {{"trace-npus"}, "--trace", [](S s) { return !s.options.traces.kinds.empty(); }},
    {{"trace-dims", "trace-from", "trace-to", "trace-rows"},
     "--trace and --pcap",
     [](S s) { return s.options.traces.IsAnythingOn(); }},
    {{"trace-interval"},
     "--trace=links and --trace=queues",
     [](S s) { return s.options.traces.IsOn("links") || s.options.traces.IsOn("queues"); }},
    {{"pcap-bytes"}, "--pcap", [](S s) { return !s.options.traces.pcap.IsEmpty(); }},
    {{"plot-curves", "plot-flows", "style"},
     "figures, which --plots=0 turns off",
     [](S s) { return s.options.plots; }},
    {{"plot-flows"}, "--trace=packets", [](S s) { return s.options.traces.IsOn("packets"); }},
    {{"processes"},
     "simulating without MPI",
     [](S s) { return !s.scenario.IsGiven("merge") && CountRanks() == 1; }},
};

/// This one goes by the attribute's type, and so holds for a program's own controllers too.
const Rule CONTROLLER_RULE = {{}, "a --cc of that type, on links without credits", [](S s) {
                                  const std::optional<ObjectFactory> factory =
                                      s.run.IsUet() ? std::nullopt
                                                    : FindController(s.run.controller);
                                  const TypeId owner =
                                      TypeId::LookupByName(s.name.substr(0, s.name.rfind("::")));
                                  return factory && s.HasEthernet() &&
                                         (factory->GetTypeId() == owner ||
                                          factory->GetTypeId().IsChildOf(owner));
                              }};

std::vector<const Rule*>
FindRules(const std::string& name)
{
    if (TypeId type; boost::starts_with(name, OWN_TYPES) &&
                     TypeId::LookupByNameFailSafe(name.substr(0, name.rfind("::")), &type) &&
                     type.IsChildOf(CongestionControl::GetTypeId()))
    {
        return {&CONTROLLER_RULE};
    }
    const std::string brief = boost::erase_first_copy(name, OWN_TYPES);
    std::vector<const Rule*> rules;
    for (const Rule& rule : RULES)
    {
        if (std::any_of(rule.names.begin(), rule.names.end(), [&](const std::string& pattern) {
                return pattern.back() == '*'
                           ? boost::starts_with(brief, pattern.substr(0, pattern.size() - 1))
                           : brief == pattern;
            }))
        {
            rules.push_back(&rule);
        }
    }
    return rules;
}

} // namespace

std::vector<std::string>
ListWarnings(const Scenario& scenario, const std::vector<RunSettings>& runs)
{
    const Options options = ReadOptions(scenario);
    std::map<const Workload*, Doings> doings;
    std::vector<std::string> warnings;
    std::set<std::string> said;
    for (const RunSettings& run : runs)
    {
        std::copy_if(run.inputs.warnings.begin(),
                     run.inputs.warnings.end(),
                     std::back_inserter(warnings),
                     [&](const std::string& warning) { return said.insert(warning).second; });
    }
    for (const auto& [name, entry] : scenario.GetEntries())
    {
        // A system file's keys have other names, and its reader judges them.
        const std::string& origin = entry.origin;
        if (scenario.IsGiven("system") &&
            boost::starts_with(origin, scenario.GetEntries().at("system").text + ":"))
        {
            continue;
        }
        const std::vector<const Rule*> rules = FindRules(name);
        std::set<const Workload*> tried;
        size_t passed = 0; // The most rules, one after another, that any run has satisfied.
        for (auto run = runs.begin(); run != runs.end() && passed < rules.size(); ++run)
        {
            const Workload* key = run->traffic.jobs[0].workload.get();
            if (!tried.insert(key).second && rules[0]->byWorkload)
            {
                continue;
            }
            if (doings.count(key) == 0 || run->traffic.jobs.size() > 1)
            {
                doings[key] = ListDoings(*run);
            }
            const RunFacts facts{*run, doings[key], scenario, options, name};
            const auto failed = std::find_if(rules.begin(), rules.end(), [&](const Rule* rule) {
                return !rule->uses(facts);
            });
            passed = std::max<size_t>(passed, failed - rules.begin());
        }
        if (passed < rules.size())
        {
            warnings.push_back(Concat(origin.empty() ? "--" : origin,
                                      name,
                                      " has no effect: it is for ",
                                      rules[passed]->need));
        }
    }
    return warnings;
}

} // namespace ns3::themis
