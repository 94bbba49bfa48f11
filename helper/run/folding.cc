// SPDX-License-Identifier: GPL-2.0-only

#include "folding.h"

#include "helper/settings/conflicts.h"
#include "model/mpi/ranks.h"

#include "ns3/boolean.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

const char* const STATEFUL_LINKS = "links have retry, counted credits or timed pauses";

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

/// Both shortcuts need one workload of graphs, on its own.
/// \param own obstacle of one of them, or null
const char*
FindObstacle(const RunSettings& settings, bool traced, const char* own)
{
    const Job& job = settings.traffic.jobs[0];
    return FindFirstCause({{!settings.folds, "--fold is off"},
                           {settings.verify, "--verify follows the data of every NPU"},
                           {settings.HasJobs(), "the run has jobs"},
                           {settings.HasFlows() || !settings.background->IsEmpty(),
                            "the run has flows or background traffic"},
                           {!job.GetGraphs(), "the workload is no fixed graph"},
                           {IsEdgeList(*settings.topology), "the network is an edge list"},
                           {job.npus < settings.topology->GetNNpus() ||
                                !std::is_sorted(job.pinned.begin(), job.pinned.end()),
                            "the ranks are not all NPUs in order"},
                           {settings.IsOnIp(), "the transport is TCP"},
                           {settings.HasLinkLayer() || settings.TimesPauses(), STATEFUL_LINKS},
                           {settings.MayLosePackets(), "links may lose packets"},
                           {own != nullptr, own},
                           {traced, "traces show single NPUs and packets"},
                           {CountRanks() > 1, "the run is under MPI"}});
}

} // namespace

const char*
FindObstacleToFolding(const RunSettings& settings, bool traced)
{
    bool tiers = false;
    for (uint32_t d = 0; d < settings.topology->GetNDimensions(); ++d)
    {
        tiers = tiers || HasTiers(settings.topology->GetDimension(d));
    }
    return FindObstacle(
        settings,
        traced,
        FindFirstCause({{tiers,
                         "the network has leaves and spines or a Dragonfly, whose switches choose "
                         "by themselves"},
                        {settings.jitterPs > 0, "the ranks start at random times"},
                        {!settings.HasPresetController(), "the controller is a script's own"}}));
}

const char*
FindObstacleToReuse(const RunSettings& settings, bool traced)
{
    bool planes = false;
    for (uint32_t d = 0; d < settings.topology->GetNDimensions(); ++d)
    {
        planes = planes || settings.topology->GetDimension(d).planes > 1;
    }
    const auto changesLinks = [](const Fault& fault) { return !fault.links.empty(); };
    return FindObstacle(
        settings,
        traced,
        FindFirstCause(
            {{planes, "messages take the planes in turn"},
             {std::any_of(settings.faults->begin(), settings.faults->end(), changesLinks),
              "faults change the links"}}));
}

const char*
FindObstacleToServingReuse(const RunSettings& settings, bool traced)
{
    const auto comesOrGoes = [](const Fault& fault) {
        return !fault.links.empty() && (fault.atPs > 0 || fault.untilPs);
    };
    return FindFirstCause(
        {{!settings.folds, "--fold is off"},
         {settings.verify, "--verify follows the data of every NPU"},
         {IsEdgeList(*settings.topology), "the network is an edge list"},
         {settings.IsOnIp(), "the transport is TCP"},
         {settings.HasLinkLayer() || settings.TimesPauses(), STATEFUL_LINKS},
         {settings.MayLosePackets(), "links may lose packets"},
         {!settings.background->IsEmpty(), "background traffic may begin at any time"},
         {std::any_of(settings.faults->begin(), settings.faults->end(), comesOrGoes),
          "faults change the links"},
         {traced, "traces show single NPUs and packets"}});
}

bool
ChecksCollectives(const NpuApplication& application)
{
    BooleanValue checks;
    application.GetAttribute("CheckCollectives", checks);
    return checks.Get();
}

Folding
FindFolding(const RunSettings& settings, const NpuApplication& planner)
{
    if (ChecksCollectives(planner))
    {
        return {{}, Asymmetry::CHECKS};
    }
    const FaultPattern faults(settings);
    return FindFolding(*settings.traffic.jobs[0].GetGraphs(),
                       settings.traffic.jobs[0].computeScale,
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
    case Asymmetry::ENDS:
        return "the ends of a mesh are unlike its middle";
    case Asymmetry::DATELINE:
        return "messages are forwarded round a ring, across its dateline";
    case Asymmetry::ADAPTIVE:
        return "the adaptive scheduler agrees on rates along a tree";
    case Asymmetry::UNEVEN:
        return "the bytes of a chunk do not divide evenly among the members";
    case Asymmetry::FAULTS:
        return "faults strike some NPUs or links and not others";
    case Asymmetry::CHECKS:
        return "CheckCollectives sends along a tree";
    default:
        return "ranks differ in their operations, groups or peers";
    }
}

} // namespace ns3::themis
