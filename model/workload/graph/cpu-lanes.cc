// SPDX-License-Identifier: GPL-2.0-only

#include "cpu-lanes.h"

#include <algorithm>

namespace ns3::themis
{

void
CpuLanes::Add(uint32_t index, const Operation& operation, int64_t now)
{
    m_cpus.resize(std::max<size_t>(m_cpus.size(), operation.lane + 1));
    m_due.emplace(now, !operation.Communicates() && operation.amount > 0, index, operation.lane);
}

std::optional<uint32_t>
CpuLanes::Take()
{
    while (!m_due.empty())
    {
        const Entry entry = m_due.top();
        const auto [ready, holds, index, lane] = entry;
        m_due.pop();
        Cpu& cpu = m_cpus[lane];
        if (cpu.busy)
        {
            cpu.waiting.push(entry);
            continue;
        }
        cpu.busy = holds;
        holds ? void(++m_busy) : Recall(cpu);
        return index;
    }
    return std::nullopt;
}

void
CpuLanes::Free(uint16_t lane)
{
    m_cpus[lane].busy = false;
    --m_busy;
    Recall(m_cpus[lane]);
}

void
CpuLanes::Recall(Cpu& cpu)
{
    if (!cpu.waiting.empty())
    {
        m_due.push(cpu.waiting.top());
        cpu.waiting.pop();
    }
}

} // namespace ns3::themis
