// SPDX-License-Identifier: GPL-2.0-only

#include "judge.h"

#include "model/core/text.h"
#include "model/topology/dragonfly.h"
#include "model/topology/links.h"
#include "model/topology/network-graph.h"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <set>

namespace ns3::themis::soak
{

namespace
{

bool
Says(const std::string& text, const char* words)
{
    return text.find(words) != std::string::npos;
}

bool
HasFault(const RunSettings& settings, Fault::Kind kind)
{
    return std::any_of(settings.faults->begin(), settings.faults->end(), [&](const Fault& fault) {
        return fault.kind == kind;
    });
}

bool
IsLossless(const RunSettings& settings)
{
    return settings.HasPfc() || settings.Sets("FabricChannel::Cbfc", "true");
}

/// The network without the links that fail for good.
class Remains
{
  public:
    /// \param byPs leaves in those that fail later
    explicit Remains(const RunSettings& settings, uint64_t byPs = ~0ULL)
        : m_topology(*settings.topology),
          m_graph(GetGraph(m_topology))
    {
        for (const Fault& fault : *settings.faults)
        {
            if (fault.kind == Fault::Kind::DOWN && !fault.untilPs && fault.atPs <= byPs)
            {
                m_gone.insert(fault.links.begin(), fault.links.end());
            }
        }
    }

    bool IsWhole() const
    {
        return m_gone.empty();
    }

    /// Traffic corrects the lowest dimension first, and keeps to that dimension's links. One that
    /// crosses rails corrects the first too, and those of a mesh count as one.
    bool HasPath(uint32_t from, uint32_t to) const
    {
        if (m_graph->IsEdgeList())
        {
            return Reaches(from, to, 0);
        }
        while (from != to)
        {
            const uint32_t d = GetNextHop(m_topology, from, to).dimension;
            const uint32_t last = FindLastOfMesh(m_topology, d);
            uint32_t next = from;
            for (uint32_t corrected = 0; corrected <= last; ++corrected)
            {
                next = m_topology.GetPeer(next, corrected, m_topology.GetCoordinate(to, corrected));
            }
            if (!Reaches(from, next, last))
            {
                return false;
            }
            from = next;
        }
        return true;
    }

    bool IsPartitioned() const
    {
        for (uint32_t pair = 0; pair < m_graph->npus * m_graph->npus; ++pair)
        {
            if (!HasPath(pair / m_graph->npus, pair % m_graph->npus))
            {
                return true;
            }
        }
        return false;
    }

    bool HasLostAllLinks(uint32_t npu) const
    {
        for (uint32_t i = 0; i < m_graph->links.size(); ++i)
        {
            const auto [a, b] = m_graph->links[i].nodes;
            if ((a == npu || b == npu) && m_gone.count(i) == 0)
            {
                return false;
            }
        }
        return true;
    }

  private:
    /// Where there are switches, it does not count on NPUs to forward.
    bool Reaches(uint32_t from, uint32_t to, uint32_t dimension) const
    {
        std::set<uint32_t> seen = {from};
        for (std::vector<uint32_t> open = {from}; !open.empty();)
        {
            const uint32_t node = open.back();
            open.pop_back();
            for (uint32_t i = 0; i < m_graph->links.size(); ++i)
            {
                const GraphLink& link = m_graph->links[i];
                const uint32_t other = link.nodes[link.nodes[0] == node];
                if ((link.nodes[0] == node || link.nodes[1] == node) && m_gone.count(i) == 0 &&
                    (m_graph->IsEdgeList() ||
                     FindLastOfMesh(m_topology, link.dimension) == dimension) &&
                    seen.insert(other).second && (other >= m_graph->npus || node < m_graph->npus))
                {
                    open.push_back(other);
                }
            }
        }
        return seen.count(to) > 0;
    }

    const Topology& m_topology;
    std::shared_ptr<const NetworkGraph> m_graph;
    std::set<uint32_t> m_gone;
};

/// Buffers can wait in a circle only where links form one, and routes are free of the order and
/// the datelines that dimensions give them.
bool
MayDeadlock(const RunSettings& settings)
{
    const auto graph = GetGraph(*settings.topology);
    return IsLossless(settings) && graph->links.size() >= graph->npus + graph->switches.size() &&
           (graph->IsEdgeList() || HasFault(settings, Fault::Kind::DOWN));
}

std::string
JudgeFailure(const RunSettings& settings, const std::string& error)
{
    if (Says(error, "pause cycle"))
    {
        return MayDeadlock(settings) ? "" : "a pause cycle where none can form";
    }
    const Remains remains(settings);
    // A switch that adds has no stand-in, whatever other paths there are.
    const bool adds =
        Says(settings.plan.algorithm, "in-network") || Says(settings.plan.nccl, "COLLNET");
    const bool cut = adds ? !remains.IsWhole() : remains.IsPartitioned();
    if (!cut)
    {
        return "it failed though every NPU can reach every other";
    }
    if (!Says(error, "gives up") && !Says(error, "stalled") && !Says(error, "timed out") &&
        !Says(error, "can never be placed"))
    {
        return "the network is cut, but it failed for another reason";
    }
    if (!Says(error, " is down") && !settings.IsOnIp())
    {
        return "the network is cut, but the report names no link";
    }
    uint32_t from = 0;
    uint32_t to = 0;
    const bool blames = std::sscanf(error.c_str(), "NPU %u waits for NPU %u", &from, &to) == 2 &&
                        std::max(from, to) < settings.topology->GetNNpus();
    return blames && remains.HasPath(from, to) && remains.HasPath(to, from)
               ? "a sender gave up on an NPU that it can reach"
               : "";
}

/// \return the bytes of a flow file, each of which crosses at least one dimension
double
SumFlows(const GraphWorkload& workload)
{
    double bytes = 0;
    for (const uint32_t graph : workload.graphOfRank)
    {
        for (const Operation& operation : workload.graphs[graph].operations)
        {
            bytes += operation.Communicates() ? static_cast<double>(operation.amount) : 0;
        }
    }
    return bytes;
}

std::string
JudgeSuccess(const RunSettings& settings, const RunResult& run)
{
    const auto graph = GetGraph(*settings.topology);
    const GraphWorkload* first = settings.traffic.jobs[0].GetGraphs();
    const bool hasCollectives =
        first && std::any_of(first->graphs.begin(), first->graphs.end(), [](const Graph& g) {
            return std::any_of(g.operations.begin(), g.operations.end(), [](const Operation& o) {
                return o.type == Operation::Type::COLLECTIVE && o.kind != CollectiveKind::BARRIER;
            });
        });
    if (!settings.HasJobs() && hasCollectives && run.verifiedResults.value_or(0) == 0)
    {
        return "it is not verified";
    }
    if (*run.completionNs + 0.001 < run.boundNs)
    {
        return "it is faster than its bound";
    }
    // An edge list's bandwidth is a mean, which the busiest NPUs may well exceed.
    if (*run.utilization > 1 && !graph->IsEdgeList() && settings.bare && !settings.HasJobs())
    {
        return "its utilisation is above 1";
    }
    if (run.drops + run.trims.value_or(0) > 0 && IsLossless(settings) &&
        !settings.Sets("FabricSwitch::Watchdog") && settings.loss == 0 && !settings.IsOnIp() &&
        !HasFault(settings, Fault::Kind::DOWN) && !HasFault(settings, Fault::Kind::LOSS))
    {
        return "a lossless network dropped packets";
    }
    if (first && first->ofFlows && !settings.HasJobs())
    {
        const std::vector<double>& payload = run.payloadBytesPerDimension;
        const double sent = std::accumulate(payload.begin(), payload.end(), 0.0) * graph->npus;
        const double bytes = SumFlows(*first);
        if (sent < bytes - 0.5 || sent > bytes * static_cast<double>(payload.size()) + 0.5)
        {
            return "its payload is not that of its flows";
        }
    }
    const Remains atFirst(settings, 0);
    const bool needsAll =
        settings.bare && !settings.HasJobs() && settings.collective == CollectiveKind::ALL_REDUCE;
    for (uint32_t npu = 0; npu < graph->npus && needsAll && !atFirst.IsWhole(); ++npu)
    {
        if (atFirst.HasLostAllLinks(npu))
        {
            return "it finished without an NPU";
        }
    }
    return "";
}

} // namespace

std::string
Judge(const RunSettings& settings, const RunResult& run)
{
    return run.ok ? JudgeSuccess(settings, run) : JudgeFailure(settings, run.error);
}

bool
HasChance(const RunSettings& settings, const RunResult& run)
{
    return run.drops > 0 || run.retransmissions > 0 || settings.routing != "ecmp" ||
           HasDetours(*settings.topology) || settings.controller != "none" ||
           !settings.background->IsEmpty();
}

} // namespace ns3::themis::soak
