// SPDX-License-Identifier: GPL-2.0-only

#include "latency-model.h"

#include "link-loads.h"
#include "model/topology/links.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// ECMP falls differently in each group, and the slowest counts. So many stand for any more.
constexpr uint32_t MOST_DRAWS = 8;

} // namespace

LatencyModel::LatencyModel(const Topology& topology, const Plan& plan, Outlook outlook, bool trunks)
    : m_topology(topology),
      m_plan(plan),
      m_outlook(std::move(outlook)),
      m_trunks(trunks)
{
}

LatencyModel
LatencyModel::Of(const Topology& topology, const Plan& plan)
{
    return {topology, plan, LeaveRoom(plan.outlook, plan.taken), !plan.told};
}

const Plan&
LatencyModel::GetPlan() const
{
    return m_plan;
}

const LatencyModel::Measured&
LatencyModel::Measure(uint32_t level, const Pattern* pattern) const
{
    pattern = pattern ? pattern : m_plan.algorithms[level]->Find(m_plan.kind);
    Measured& measured = m_measured[{level, pattern}];
    if (measured.cost)
    {
        return measured;
    }
    const Level& place = m_plan.hierarchy->GetLevels()[level];
    NpuCosts costs = m_plan.costs;
    costs.overheadPs = costs.GetOverhead(place);
    GroupView group{m_topology,
                    *m_plan.hierarchy,
                    place,
                    m_plan.root,
                    m_plan.snakes ? &m_plan.grid->GetLevels() : nullptr,
                    m_trunks,
                    costs.evenPaths,
                    costs.paced};
    const bool drawn =
        m_trunks && !costs.evenPaths && HasTiers(m_topology.GetDimension(place.dimension));
    for (const uint32_t draws =
             drawn ? std::min(m_plan.hierarchy->GetSize() / place.size, MOST_DRAWS) : 1;
         group.draw < draws;
         ++group.draw)
    {
        auto cost = PatternCost::Measure(group, *pattern, costs);
        if (!measured.cost || cost->psPerByte > measured.cost->psPerByte)
        {
            measured.cost = std::move(cost);
        }
    }
    if (m_trunks && m_plan.linkLoads && HasOrders(m_plan))
    {
        const LinkLoads::Loads& loads =
            m_plan.linkLoads->Measure(group.hierarchy, place, *pattern, group.grid, group.even);
        const double real = loads.psPerByte;
        measured.flightPs =
            pattern->GetList(place.size) ? 0 : loads.latencyPs / measured.cost->CountSteps();
        measured.rate = real > measured.cost->psPerByte * (1 + 1e-6)
                            ? measured.cost->psPerByte / real * (costs.paced ? PACED_YIELD : 1)
                            : 1;
    }
    return measured;
}

const std::set<std::vector<double>>&
LatencyModel::ListSharedLinks() const
{
    const auto [entry, fresh] = m_shared.try_emplace(m_plan.algorithms);
    if (!fresh || !m_trunks || !m_plan.linkLoads || !HasOrders(m_plan) || GetNLevels() < 2)
    {
        return entry->second;
    }
    std::map<uint32_t, std::vector<double>> links;
    for (uint32_t level = 0; level < GetNLevels(); ++level)
    {
        const LinkLoads::Loads& loads =
            m_plan.linkLoads->Measure(*m_plan.hierarchy,
                                      m_plan.hierarchy->GetLevels()[level],
                                      *m_plan.algorithms[level]->Find(m_plan.kind),
                                      nullptr,
                                      m_plan.costs.evenPaths);
        for (const auto& [link, time] : loads.links)
        {
            links.try_emplace(link, GetNLevels()).first->second[level] = time / loads.psPerByte;
        }
    }
    for (const auto& [link, parts] : links)
    {
        if (std::count(parts.begin(), parts.end(), 0) + 1 < GetNLevels())
        {
            entry->second.insert(parts);
        }
    }
    return entry->second;
}

double
LatencyModel::GetSharedTime(const std::vector<double>& sending) const
{
    double longest = 0;
    for (const std::vector<double>& parts : ListSharedLinks())
    {
        longest =
            std::max(longest, std::inner_product(parts.begin(), parts.end(), sending.begin(), 0.0));
    }
    return longest;
}

double
LatencyModel::GetOverlap(uint32_t level) const
{
    // On a line, the one half fills the links from its ends and the other those to its ends, just
    // as with a switch that adds. But each needs a little of the other's, so they run side by side
    // only if all-gathers go first, and the window holds a stage of each with its successor.
    constexpr uint32_t LEAST_WINDOW = 4;
    static const Algorithm* const line = &FindAlgorithm(LINE);
    const Algorithm* algorithm = m_plan.algorithms[level];
    const Level& place = m_plan.hierarchy->GetLevels()[level];
    const bool opposite =
        algorithm->inNetwork ||
        (algorithm == line && m_plan.intra == IntraPolicy::SCF && m_plan.window >= LEAST_WINDOW &&
         place.aligned && HasEnds(m_topology.GetDimension(place.dimension)));
    return m_plan.kind == CollectiveKind::ALL_REDUCE && opposite ? 2 : 1;
}

uint32_t
LatencyModel::GetNLevels() const
{
    return m_plan.hierarchy->GetLevels().size();
}

uint32_t
LatencyModel::GetGroupSize(uint32_t level) const
{
    return m_plan.hierarchy->GetLevels()[level].size;
}

double
LatencyModel::GetRate(uint32_t level, const Measured& measured) const
{
    // A file has its own protocol, which is in its cost.
    const double flags = m_plan.algorithms[level]->file ? 0 : GetFlagPeriod(m_plan.costs.protocol);
    const Rates& rates = m_outlook.rates;
    return (rates.empty() ? 1 : rates[m_plan.hierarchy->GetLevels()[level].dimension]) *
           measured.rate * (flags > 0 ? 1 - 1 / flags : 1);
}

LatencyModel::Strain
LatencyModel::GetStrain(uint32_t level, uint32_t scattered, const Relief& relief) const
{
    Strain strain;
    if (m_outlook.laggardRates.empty() && relief.IsNone())
    {
        return strain;
    }
    for (uint32_t l = 0; l < GetNLevels(); ++l)
    {
        const double cut = 1.0 * relief.cuts[l] / Relief::WHOLE;
        const bool before = (scattered >> l) & 1;
        strain.bytes /= before || l == level ? 1 - cut / GetGroupSize(l) : 1;
        strain.time *= before && relief.rank == m_outlook.laggard ? 1 - cut : 1;
    }
    const uint32_t dimension = m_plan.hierarchy->GetLevels()[level].dimension;
    strain.time =
        std::max(1.0, strain.time * m_outlook.rates[dimension] / m_outlook.GetLowest()[dimension]);
    return strain;
}

LevelCosts
LatencyModel::GetLevelCosts() const
{
    LevelCosts levels;
    for (uint32_t level = 0; level < GetNLevels(); ++level)
    {
        // Levels that are to be busy all the time must share out the links that they have in
        // common.
        double sharers = 1;
        for (const std::vector<double>& parts : ListSharedLinks())
        {
            sharers =
                std::max(sharers,
                         parts[level] > 0 ? std::accumulate(parts.begin(), parts.end(), 0.0) : 0);
        }
        levels.push_back({m_plan.hierarchy->GetLevels()[level].dimension,
                          m_plan.algorithms[level]->reduceScatter ? GetGroupSize(level) : 1,
                          GetTransferTime(level, sharers) * GetStrain(level, 0, {}).time,
                          GetFixedDelay(level)});
    }
    return levels;
}

std::vector<double>
LatencyModel::GetLoads(const std::vector<uint8_t>& order, const Relief& relief) const
{
    std::vector<double> loads(GetNLevels());
    double part = 1;
    uint32_t scattered = 0;
    for (uint8_t level : order)
    {
        const Strain strain = GetStrain(level, scattered, relief);
        loads[level] = GetTransferTime(level, part * strain.bytes) * strain.time;
        if (m_plan.algorithms[level]->reduceScatter)
        {
            part /= GetGroupSize(level);
            scattered |= 1U << level;
        }
    }
    return loads;
}

double
LatencyModel::GetQuantumTime(uint32_t level) const
{
    const Measured& measured = Measure(level);
    return measured.cost->GetTimes(0, {false, false, 0, 1, 1}).quantum / GetRate(level, measured);
}

double
LatencyModel::GetFixedDelay(uint32_t level) const
{
    return Measure(level).cost->fixedDelayPs;
}

double
LatencyModel::GetTransferTime(uint32_t level, double bytes) const
{
    // One half of an all-reduce in a switch fills the way up, and the other the way down.
    const double size = GetGroupSize(level);
    const Measured& measured = Measure(level);
    return bytes * measured.cost->psPerByte / GetRate(level, measured) *
           (GetOverlap(level) > 1 ? size / (size - 1) / 2 : 1);
}

bool
LatencyModel::KeepsOrder(uint32_t level) const
{
    return !m_plan.algorithms[level]->Find(m_plan.kind)->GetList(GetGroupSize(level));
}

double
LatencyModel::GetSlack(uint32_t level) const
{
    return GetFixedDelay(level) / Measure(level).cost->CountSteps() + GetQuantumTime(level);
}

uint32_t
LatencyModel::GetNSteps(const Stage& stage) const
{
    return Measure(stage.level, stage.pattern).cost->CountSteps();
}

StepTimes
LatencyModel::GetStepTimes(const Stage& stage,
                           uint32_t step,
                           double bytes,
                           const Relief& relief) const
{
    const Measured& measured = Measure(stage.level, stage.pattern);
    const Strain strain = GetStrain(stage.level, stage.scattered, relief);
    const double rate = GetRate(stage.level, measured) / strain.time;
    bytes *= strain.bytes;
    StepTimes times = measured.cost->GetTimes(step,
                                              {stage.reversed,
                                               stage.Reduces(),
                                               bytes,
                                               m_plan.window,
                                               static_cast<uint32_t>(m_plan.chunks.size())});
    times.sending /= rate;
    times.quantum /= rate;
    times.flight = std::max(times.flight, measured.flightPs);
    times.reducing +=
        stage.level == 0 && !stage.Reduces() ? bytes * m_plan.costs.multicastPsPerByte : 0;
    if (GetOverlap(stage.level) == 1)
    {
        return times;
    }
    times.downwards = !stage.Reduces();
    if (stage.pattern != m_plan.algorithms[stage.level]->spread.get())
    {
        times.opposite = 1.0 / (GetGroupSize(stage.level) - 1);
    }
    else if (stage.Reduces())
    { // The switch sends the sum at once, whether or not the broadcast has been admitted.
        const StepTimes back = measured.cost->GetTimes(step, {false, false, bytes, 1, 1});
        times.flight += back.sending / rate + back.flight;
        times.opposite = 1;
    }
    else
    {
        times.sending = times.flight = 0;
    }
    return times;
}

} // namespace ns3::themis
