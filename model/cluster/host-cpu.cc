// SPDX-License-Identifier: GPL-2.0-only

#include "host-cpu.h"

#include "model/fabric/ticks.h"
#include "model/schedule/planner.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

HostCpu::HostCpu(double cores, ProgressMonitor& monitor)
    : m_cores(cores),
      m_monitor(monitor)
{
}

void
HostCpu::Run(const void* owner, double corePs, std::function<void()> done)
{
    Advance();
    m_tasks.emplace(m_served + corePs, std::pair(owner, std::move(done)));
    Plan();
}

void
HostCpu::Cancel(const void* owner)
{
    Advance();
    for (auto task = m_tasks.begin(); task != m_tasks.end();)
    {
        task = task->second.first == owner ? m_tasks.erase(task) : std::next(task);
    }
    Plan();
}

void
HostCpu::Advance()
{
    const auto elapsed = static_cast<double>((Simulator::Now() - m_clock).GetPicoSeconds());
    m_served =
        m_tasks.empty() ? 0 : m_served + elapsed * m_cores / static_cast<double>(m_tasks.size());
    m_clock = Simulator::Now();
}

void
HostCpu::Plan()
{
    m_next.Cancel();
    if (!m_tasks.empty())
    {
        const double left = std::max(m_tasks.begin()->first - m_served, 0.0);
        const double leftPs = left * static_cast<double>(m_tasks.size()) / m_cores;
        CheckDuration(leftPs);
        m_monitor.NoteBusy(FromPicoseconds(leftPs));
        m_next =
            ScheduleDelay(Delay::HOST, NO_NPU, FromPicoseconds(leftPs), &HostCpu::Expire, this);
    }
}

void
HostCpu::Expire()
{
    Advance();
    const std::function<void()> done = std::move(m_tasks.extract(m_tasks.begin()).mapped().second);
    Plan();
    done();
}

} // namespace ns3::themis
