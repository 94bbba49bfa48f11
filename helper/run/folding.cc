// SPDX-License-Identifier: GPL-2.0-only

#include "folding.h"

#include "model/mpi/ranks.h"

#include "ns3/boolean.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// A run's faults as things that a digit can turn.
class FaultPattern
{
  public:
    explicit FaultPattern(const RunSettings& settings)
    {
        const auto graph = settings.faults->empty() ? nullptr : GetGraph(*settings.topology);
        for (const Fault& fault : *settings.faults)
        {
            if (fault.kind == Fault::Kind::STRAGGLER)
            {
                m_delays[fault.npu] += fault.delayPs;
            }
            for (const uint32_t index : fault.links)
            {
                const GraphLink& link = graph->links[index];
                const bool direct = link.nodes[1] < graph->npus;
                m_spells[{link.nodes[0], link.nodes[direct], direct ? 0 : link.ports[0]}].emplace(
                    fault.atPs,
                    fault.untilPs,
                    fault.amount);
            }
        }
        for (const auto& [link, spells] : Spells(m_spells))
        {
            m_spells[{link[1], link[0], link[2]}] = spells;
        }
    }

    bool IsInvariant(const Symmetry::Digit& digit) const
    {
        return IsInvariant(m_delays, [&](uint32_t npu) { return digit.Turn(npu); }) &&
               IsInvariant(m_spells, [&](const Link& link) {
                   return Link{digit.Turn(link[0]), digit.Turn(link[1]), link[2]};
               });
    }

  private:
    /// Two NPUs, or one twice and its port to a switch.
    using Link = std::array<uint32_t, 3>;
    using Spells =
        std::map<Link, std::multiset<std::tuple<uint64_t, std::optional<uint64_t>, double>>>;

    template <typename Map, typename Turn>
    static bool IsInvariant(const Map& map, Turn turn)
    {
        return std::all_of(map.begin(), map.end(), [&](const auto& entry) {
            const auto image = map.find(turn(entry.first));
            return image != map.end() && image->second == entry.second;
        });
    }

    std::map<uint32_t, uint64_t> m_delays; ///< of stragglers
    Spells m_spells;                       ///< of slowness
};

bool
HasTiers(const Topology& topology)
{
    bool tiers = false;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        const Dimension& dimension = topology.GetDimension(d);
        tiers = tiers ||
                (IsSwitched(dimension) && dimension.wiring != Wiring::SWITCH && dimension.size > 1);
    }
    return tiers;
}

} // namespace

const char*
FindObstacleToFolding(const RunSettings& settings)
{
    const Topology& topology = *settings.topology;
    const Job& job = settings.traffic.jobs[0];
    const bool inOrder =
        job.npus == topology.GetNNpus() && std::is_sorted(job.pinned.begin(), job.pinned.end());
    const std::pair<bool, const char*> causes[] = {
        {settings.verify, "--verify follows the data of every NPU"},
        {settings.HasJobs(), "it has jobs"},
        {settings.HasFlows() || !settings.background->IsEmpty(),
         "it has flows or background traffic"},
        {!job.GetGraphs(), "its workload is no fixed graph"},
        {IsEdgeList(topology), "its network is an edge list"},
        {HasTiers(topology), "its network has leaves and spines, which choose paths by a hash"},
        {!inOrder, "its ranks are not all NPUs in order"},
        {settings.jitterPs > 0, "its ranks start at random times"},
        {settings.IsOnIp(), "it runs on TCP"},
        {settings.MayLosePackets(), "links may lose packets"},
        {!settings.HasPresetController(), "its controller is a script's own"},

        {CountRanks() > 1, "it runs under MPI"}};
    const auto* cause = std::find_if(std::begin(causes), std::end(causes), [](const auto& one) {
        return one.first;
    });
    return cause == std::end(causes) ? nullptr : cause->second;
}

Folding
FindFolding(const RunSettings& settings, const NpuApplication& planner)
{
    BooleanValue checked;
    planner.GetAttribute("CheckCollectives", checked);
    if (checked.Get()) // The checks go along a tree.
    {
        return {{}, Asymmetry::ALGORITHM};
    }
    const FaultPattern faults(settings);
    return FindFolding(*settings.traffic.jobs[0].GetGraphs(),
                       planner,
                       [&](const Symmetry::Digit& digit) { return faults.IsInvariant(digit); });
}

const char*
Describe(Asymmetry asymmetry)
{
    switch (asymmetry)
    {
    case Asymmetry::ALGORITHM:
        return "a collective's algorithm gives its members different parts";
    case Asymmetry::DATELINE:
        return "messages are forwarded round a ring, across its dateline";
    case Asymmetry::ADAPTIVE:
        return "the adaptive scheduler agrees on rates along a tree";
    case Asymmetry::UNEVEN:
        return "the bytes of a chunk do not divide evenly among the members";
    case Asymmetry::FAULTS:
        return "faults strike some NPUs or links and not others";
    default:
        return "ranks differ in their operations, groups or peers";
    }
}

} // namespace ns3::themis
