// SPDX-License-Identifier: GPL-2.0-only

#include "footprint.h"

#include "model/schedule/stages.h"

#include "ns3/themis-error.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// A buffer for which bandwidth decides the plan.
constexpr uint64_t LARGE_BUFFER = 64 << 20;
constexpr size_t MAX_KNOWN_PATHS = 1 << 18;
/// The chunks under way where the planner chooses, as it aims to keep every link busy.
constexpr uint32_t USUAL_OVERLAP = 8;

/// \return a plan by the run's algorithm if that can do one for these NPUs, and else by the usual
std::shared_ptr<const Plan>
PlanAllReduce(const Topology& topology,
              const std::shared_ptr<const Hierarchy>& npus,
              PlanSettings settings)
{
    const Demand demand{CollectiveKind::ALL_REDUCE, LARGE_BUFFER};
    try
    {
        return Planner(topology).GetPlan(npus, demand, settings);
    }
    catch (const InputError&)
    {
        settings.algorithm.clear();
        return Planner(topology).GetPlan(npus, demand, settings);
    }
}

/// \return for each step of a stage, the part of the buffer that each rank sends each other
auto
ListSteps(const Plan& plan, const Stage& stage)
{
    const Hierarchy& ranks = *plan.hierarchy;
    std::vector<std::map<std::pair<uint32_t, uint32_t>, double>> steps;
    Step step;
    for (uint32_t rank = 0; rank < ranks.GetSize(); ++rank)
    {
        const StageRole role(plan, stage, rank);
        steps.resize(std::max<size_t>(steps.size(), role.CountSteps()));
        for (uint32_t number = 0; number < role.CountSteps(); ++number)
        {
            role.GetStep(number, step);
            for (const Transfer& send : step.sends)
            {
                const uint32_t peer =
                    role.IsWithSwitch(send)
                        ? ranks.GetSize() + ranks.GetLevels()[stage.level].dimension
                        : ranks.FindRank(role.GetNpu(send.peer)).value_or(rank);
                // Rounded, so that the steps of a ring are alike.
                const uint64_t bytes = (role.GetBytes(send, true) + 128) / 256 * 256;
                steps[number][{rank, peer}] += static_cast<double>(bytes) / LARGE_BUFFER;
            }
        }
    }
    return steps;
}

} // namespace

Footprints::Footprints(const Topology& topology, const PlanSettings& settings)
    : m_routes(topology),
      m_overlap(std::min(settings.chunks > 0 ? settings.chunks : USUAL_OVERLAP,
                         settings.window > 0 ? settings.window : USUAL_OVERLAP)),
      m_stepSums(2 * m_routes.GetNetwork().links.size()),
      m_sums(m_stepSums)
{
    m_settings.scheduler = "baseline";
    m_settings.algorithm = settings.algorithm;
    m_settings.chunks = m_settings.window = 1;
    m_settings.reachesSwitches = true;
}

void
Footprints::Avoid(const std::set<uint32_t>& down)
{
    if (down == m_down)
    {
        return;
    }
    for (const uint32_t link : std::exchange(m_down, down))
    {
        m_routes.SetUsable(link, true);
    }
    for (const uint32_t link : down)
    {
        m_routes.SetUsable(link, false);
    }
    m_paths.clear();
}

const Footprints::Steps&
Footprints::FindSteps(const std::vector<uint32_t>& npus)
{
    const auto hierarchy = std::make_shared<Hierarchy>(m_routes.GetTopology(), npus);
    std::vector<uint32_t> shape;
    for (const Level& level : hierarchy->GetLevels())
    {
        shape.insert(shape.end(), {level.size, level.dimension, level.aligned});
    }
    const auto [entry, fresh] = m_steps.try_emplace(shape);
    if (!fresh || shape.empty())
    {
        return entry->second;
    }
    const auto plan = PlanAllReduce(m_routes.GetTopology(), hierarchy, m_settings);
    for (const std::vector<Stage>& stages : plan->schedule.admissions)
    {
        for (const Stage& stage : stages)
        {
            for (Exchanges& step : ListSteps(*plan, stage))
            {
                ++entry->second[std::move(step)];
            }
        }
    }
    return entry->second;
}

const ByDirection&
Footprints::FindPaths(uint32_t from, uint32_t to)
{
    if (m_paths.size() > MAX_KNOWN_PATHS)
    {
        m_paths.clear();
    }
    const auto [entry, fresh] = m_paths.try_emplace(uint64_t{from} << 32 | to);
    const NetworkGraph& graph = m_routes.GetNetwork();
    // The parts of the traffic, by the node that they have come to. No path visits one twice.
    std::map<uint32_t, double> front;
    if (fresh)
    {
        front[from] = 1;
    }
    for (size_t hop = 0; !front.empty() && hop < graph.npus + graph.switches.size(); ++hop)
    {
        for (const auto& [node, part] : std::exchange(front, {}))
        {
            const std::vector<uint32_t>& ports = m_routes.ListPorts(node, to);
            for (const uint32_t port : ports)
            {
                const GraphLink& link = m_routes.GetLink(node, port);
                const bool back = link.nodes[1] == node;
                const double share = part / static_cast<double>(ports.size());
                entry->second.emplace_back(2 * (&link - graph.links.data()) + back, share);
                front[link.nodes[!back]] += share;
            }
        }
        front.erase(to);
    }
    return entry->second;
}

Footprint
Footprints::Find(const std::vector<uint32_t>& npus, const std::function<double(uint32_t)>& getRate)
{
    const auto add =
        [](std::vector<double>& sums, std::vector<uint32_t>& used, uint32_t link, double amount) {
            if (sums[link] == 0)
            {
                used.push_back(link);
            }
            sums[link] += amount;
        };
    Footprint footprint;
    std::vector<uint32_t> used;
    std::vector<uint32_t> usedInStep;
    for (const auto& [exchanges, count] : FindSteps(npus))
    {
        for (const auto& [ranks, part] : exchanges)
        {
            const uint32_t from = npus[ranks.first];
            const uint32_t to = ranks.second < npus.size()
                                    ? npus[ranks.second]
                                    : m_routes.GetSwitch(from, ranks.second - npus.size(), 0);
            for (const auto& [link, share] : FindPaths(from, to))
            {
                add(m_stepSums, usedInStep, link, share * part * count);
            }
        }
        double longest = 0;
        for (const uint32_t link : usedInStep)
        {
            const double busy = 1e12 * std::exchange(m_stepSums[link], 0) / getRate(link / 2);
            longest = std::max(longest, busy);
            add(m_sums, used, link, busy);
        }
        usedInStep.clear();
        footprint.serial += longest;
    }
    double busiest = 0;
    for (const uint32_t link : used)
    {
        busiest =
            std::max(busiest,
                     footprint.busy.emplace_back(link, std::exchange(m_sums[link], 0)).second);
    }
    footprint.serial = (footprint.serial - busiest) / m_overlap;
    return footprint;
}

} // namespace ns3::themis
