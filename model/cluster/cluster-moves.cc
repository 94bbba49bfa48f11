// SPDX-License-Identifier: GPL-2.0-only

// How a cluster moves a job. The job, and those that make room for it, each end their iteration and
// write a checkpoint. The job then takes its new NPUs, the others go back to the queue, and each
// reads its checkpoint before it goes on.

#include "cluster.h"
#include "model/core/text.h"

#include "ns3/log.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisClusterMoves");

void
Cluster::ConsiderMove(size_t index, uint32_t iterations)
{
    State& state = m_states[index];
    if (state.cutSince)
    {
        return;
    }
    state.target =
        m_allocator.Move({&m_list.jobs[index], &m_outcomes[index]}, iterations, m_list.mover);
    if (state.target.empty())
    {
        return;
    }
    m_allocator.Claim(state.target, true);
    Interrupt(index);
    for (const uint32_t npu : state.target)
    {
        if (const Job* holder = m_allocator.GetHolder(npu))
        {
            Interrupt(holder - m_list.jobs.data());
        }
    }
}

void
Cluster::Interrupt(size_t index)
{
    m_allocator.SetYielding({&m_list.jobs[index], &m_outcomes[index]}, false);
    m_states[index].run->EndEarly();
}

void
Cluster::NoteSaved(size_t index)
{
    State& state = m_states[index];
    if (state.cutSince)
    {
        state.ended = true; // Its checkpoint is not whole.
        return;
    }
    NS_LOG_INFO("Job " << Quote(m_list.jobs[index].name) << " has saved its state, to move");
    state.saved = std::exchange(state.run, nullptr)->GetEnd();
    m_outcomes[index].moves += state.target.empty();
    state.target.empty() ? Requeue(index) : m_movers.push_back(index);
    Dispatch();
}

void
Cluster::CompleteMoves()
{
    for (const size_t index : std::list(m_movers))
    {
        const std::vector<uint32_t> target = m_states[index].target;
        if (std::all_of(target.begin(), target.end(), [&](uint32_t npu) {
                const Job* holder = m_allocator.GetHolder(npu);
                return !holder || holder == &m_list.jobs[index];
            }))
        {
            Vacate(index);
            m_outcomes[index].assignment.npus = target;
            ++m_outcomes[index].moves;
            Occupy(index);
            AfterCheckpoint(index, &Cluster::Launch);
            CheckNpus(index);
        }
    }
}

} // namespace ns3::themis
