// SPDX-License-Identifier: GPL-2.0-only

#include "backlog.h"

#include "model/fabric/ticks.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

namespace
{

/// So many are always under way together.
constexpr uint64_t LEAST_UNDER_WAY = 256;
/// And enough to keep the NICs busy for so many times what the next would take alone.
constexpr double LEAD = 2;
constexpr double DAY_PS = 86400e12;

} // namespace

Backlog::Backlog(ProgressMonitor& monitor)
    : m_monitor(monitor),
      m_limit(LEAST_UNDER_WAY)
{
}

void
Backlog::Add(Load load, std::function<void()> start)
{
    m_waiting.emplace_back(load, std::move(start));
    Release();
}

void
Backlog::NoteFinished(Load load)
{
    ++m_finished;
    m_sendingPs -= load.sendingPs;
    Release();
}

void
Backlog::Release()
{
    while (!m_waiting.empty() && (m_started - m_finished < m_limit ||
                                  m_sendingPs < LEAD * m_waiting.front().first.predictedPs))
    {
        const auto [load, start] = std::move(m_waiting.front());
        m_waiting.pop_front();
        ++m_started;
        m_sendingPs += load.sendingPs;
        start();
    }
    if (!m_waiting.empty() && !std::exchange(m_watching, true))
    {
        Watch();
    }
}

void
Backlog::Watch()
{
    // A peer may have issued them in another order, and need one that waits here before any other
    // can end. So while none ends, ever more are let through.
    const uint64_t underWay = m_started - m_finished;
    const double inTurnPs = static_cast<double>(underWay) * m_waiting.front().first.predictedPs;
    m_monitor.After(Delay::WAIT,
                    Simulator::NO_CONTEXT,
                    FromPicoseconds(std::min(inTurnPs, DAY_PS)) + TimeStep(1),
                    [this, underWay, finished = m_finished] {
                        m_limit = m_finished == finished ? 2 * underWay : LEAST_UNDER_WAY;
                        m_watching = false;
                        Release();
                    });
}

} // namespace ns3::themis
