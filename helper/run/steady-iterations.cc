// SPDX-License-Identifier: GPL-2.0-only

#include "steady-iterations.h"

#include "model/fabric/fabric-switch.h"
#include "model/schedule/planner.h"

#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// Each takes a round or more, after the first of the like ones.
constexpr uint32_t ROUND_TRIPS = 2;

} // namespace

SteadyIterations::SteadyIterations(uint32_t total,
                                   uint32_t ranks,
                                   Fabric& fabric,
                                   std::function<RunCounts()> count)
    : m_total(total),
      m_toRun(m_total),
      m_fabric(fabric),
      m_simulated(ranks / fabric.GetSymmetry().GetOrder()),
      m_count(std::move(count)),
      m_ends(ranks)
{
    const NetworkGraph& graph = fabric.GetRoutes().GetNetwork();
    for (uint32_t node = 0; node < graph.npus + graph.switches.size(); ++node)
    {
        for (uint32_t i = 0; fabric.HasNode(node) && i < fabric.GetNode(node).GetNPorts(); ++i)
        {
            m_paces.push_back({&fabric.GetNode(node).GetPort(i)});
        }
    }
}

bool
SteadyIterations::NoteFinished(uint32_t rank, uint32_t iteration)
{
    if (m_count)
    {
        m_open.resize(std::max<size_t>(m_open.size(), iteration - m_closed + 1));
        Round& round = m_open[iteration - m_closed];
        const Time period = Simulator::Now() - std::exchange(m_ends[rank], Simulator::Now());
        round.even = round.even && (round.npus == 0 || round.period == period);
        round.period = period;
        if (++round.npus == m_simulated)
        {
            Close(round);
            m_open.pop_front();
        }
    }
    return iteration + 1 < m_toRun;
}

void
SteadyIterations::Close(const Round& round)
{
    const RunCounts counts = m_count();
    const std::vector<long double> sums = counts.ListSums();
    m_pendingGrowth = counts.pending - std::exchange(m_pending, counts.pending);
    m_sums.resize(sums.size());
    std::vector<long double> growth(sums.size());
    for (size_t i = 0; i < sums.size(); ++i)
    {
        growth[i] = sums[i] - std::exchange(m_sums[i], sums[i]);
    }
    InFlight inFlight(m_fabric);
    for (auto& [port, total, grown] : m_paces)
    {
        const Port::Work work = port->GetWork(Simulator::Now().GetTimeStep());
        grown = {};
        grown.Add(std::exchange(total, work), work);
    }
    inFlight.shape.push_back(static_cast<int64_t>(m_open.size()));
    // Ranks that are ahead must have kept the pace too.
    const bool alike = growth == m_growth && inFlight.shape == m_shape &&
                       std::all_of(m_open.begin(), m_open.end(), [this](const Round& open) {
                           return open.even && open.period == m_period;
                       });
    m_shape = inFlight.shape;
    if (!alike || inFlight.HasCleared(m_tripStart))
    {
        m_roundTrips = alike ? m_roundTrips + 1 : 0;
        m_tripStart = std::move(inFlight);
    }
    m_period = round.period;
    m_growth = growth;
    ++m_closed;
    if (m_roundTrips == ROUND_TRIPS)
    {
        // Each NPU must run all that any has begun.
        m_toRun = std::min<uint32_t>(m_total, m_closed + m_open.size());
        m_count = nullptr;
    }
}

void
SteadyIterations::AddSkipped(RunCounts& counts) const
{
    counts.skipped = m_total - m_toRun;
    if (counts.skipped > 0)
    {
        CheckDuration(1e12 *
                      (counts.completion.GetSeconds() + m_period.GetSeconds() * counts.skipped));
        counts.completion += m_period * counts.skipped;
        counts.pending += m_pendingGrowth * counts.skipped;
        counts.Add(m_growth, counts.skipped);
        for (const PortPace& pace : m_paces)
        {
            pace.port->spared.Add({}, pace.growth, counts.skipped);
        }
    }
}

} // namespace ns3::themis
