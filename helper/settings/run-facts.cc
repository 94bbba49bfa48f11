// SPDX-License-Identifier: GPL-2.0-only

#include "run-facts.h"

#include "helper/formats/workload-file.h"
#include "job-file.h"
#include "model/topology/network-graph.h"
#include "model/transport/congestion/presets.h"
#include "traffic.h"

#include <cmath>

namespace ns3::themis
{

bool
Doings::HasAny(const std::set<CollectiveKind>& kinds) const
{
    return std::any_of(kinds.begin(), kinds.end(), [&](CollectiveKind kind) {
        return collectives.count(kind) > 0;
    });
}

Doings
ListDoings(const RunSettings& run)
{
    Doings doings;
    std::set<const GraphWorkload*> workloads;
    for (const Job& job : run.traffic.jobs)
    {
        if (job.GetGraphs())
        {
            workloads.insert(job.GetGraphs());
            continue;
        }
        // The background only sends, and a script's own workload may do anything.
        doings.sends = true;
        for (int kind = 0;
             job.role == Job::Role::EXCLUSIVE && kind <= static_cast<int>(CollectiveKind::BARRIER);
             ++kind)
        {
            doings.computes = true;
            doings.collectives.insert(static_cast<CollectiveKind>(kind));
        }
    }
    for (const GraphWorkload* workload : workloads)
    {
        for (const Graph& graph : workload->graphs)
        {
            for (const Operation& operation : graph.operations)
            {
                const bool timed = !operation.Communicates() && operation.amount > 0;
                doings.computes =
                    doings.computes || (timed && operation.type != Operation::Type::WAIT);
                doings.computePs += timed ? static_cast<double>(operation.amount) : 0;
                doings.sends = doings.sends || operation.Communicates();
                if (operation.type == Operation::Type::COLLECTIVE)
                {
                    doings.collectives.insert(operation.kind);
                }
            }
        }
    }
    return doings;
}

bool
UsesDataClass(const RunSettings& run, uint8_t dataClass)
{
    const auto hasIt = [=](const auto& list) {
        return std::any_of(list.begin(), list.end(), [=](const auto& traffic) {
            return traffic.dataClass == dataClass;
        });
    };
    bool found =
        hasIt(run.traffic.jobs) || hasIt(run.background->flows) || hasIt(run.background->arrivals);
    for (const Job& job : run.traffic.jobs)
    {
        const GraphWorkload* flows = job.GetGraphs();
        for (size_t i = 0; flows && flows->ofFlows && i < flows->graphs.size(); ++i)
        {
            for (const Operation& operation : flows->graphs[i].operations)
            {
                found = found ||
                        (operation.type == Operation::Type::FLOW && operation.group == dataClass);
            }
        }
    }
    return found;
}

bool
RunFacts::IsOneCollective() const
{
    return run.bare && !run.HasJobs();
}

bool
RunFacts::HasEthernet() const
{
    return run.HasLinks(false);
}

bool
RunFacts::MayBranch() const
{
    bool found = IsEdgeList(*run.topology);
    for (uint32_t d = 0; d < run.topology->GetNDimensions(); ++d)
    {
        const Dimension& dimension = run.topology->GetDimension(d);
        found = found || dimension.planes > 1 ||
                (dimension.wiring != Wiring::SWITCH &&
                 dimension.wiring != Wiring::FULLY_CONNECTED && dimension.wiring != Wiring::MESH);
    }
    return found;
}

bool
RunFacts::MayLose() const
{
    return run.loss > 0 || !run.HasPfc() || MayFail() ||
           std::any_of(run.faults->begin(), run.faults->end(), [](const Fault& fault) {
               return fault.kind != Fault::Kind::STRAGGLER;
           });
}

bool
RunFacts::MayFail() const
{
    return run.Sets("FabricChannel::Up") ||
           std::any_of(run.faults->begin(), run.faults->end(), [](const Fault& fault) {
               return fault.kind == Fault::Kind::DOWN;
           });
}

bool
RunFacts::Marks(CongestionControl::Ecn kind) const
{
    const std::optional<ObjectFactory> factory =
        run.IsUet() ? std::nullopt : FindController(run.controller);
    return factory && HasEthernet() && factory->Create<CongestionControl>()->GetNeeds().ecn == kind;
}

bool
RunFacts::HasAwarePlacement() const
{
    return std::set<std::string>{"pack", "spread", "random"}.count(run.placement) == 0;
}

bool
RunFacts::RetimesWith(void (*change)(WorkloadOptions&)) const
{
    if (!does.computes)
    {
        return false;
    }
    RunSettings probe = run;
    change(probe.workloadOptions);
    try
    {
        probe.traffic.jobs = run.HasJobs() ? MakeJobs("", probe) : std::vector<Job>();
        if (run.workload)
        {
            probe.traffic.jobs.emplace_back().SetWorkload(
                ReadWorkload(run.workloadName,
                             {*run.topology, CountMappedRanks(run), probe.workloadOptions},
                             probe.inputs));
        }
    }
    catch (const InputError&)
    {
        return true; // So slow that it is beyond a limit.
    }
    // The sums may be taken in another order.
    return std::abs(ListDoings(probe).computePs - does.computePs) > 1e-9 * does.computePs;
}

} // namespace ns3::themis
