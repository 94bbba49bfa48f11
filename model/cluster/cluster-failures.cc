// SPDX-License-Identifier: GPL-2.0-only

// What a cluster does when links fail.

#include "cluster.h"
#include "health.h"
#include "model/collective/collective-engine.h"
#include "model/collective/switch-reducer.h"
#include "model/core/text.h"
#include "model/fabric/fabric-switch.h"

#include "ns3/log.h"
#include "ns3/node.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisClusterFailures");

void
Cluster::Supervise()
{
    const Fabric& fabric =
        m_devices[0].application->GetNode()->GetObject<FabricSwitch>()->GetFabric();
    const NetworkGraph& graph = m_health->GetRoutes().GetNetwork();
    for (uint32_t node = 0; node < graph.npus + graph.switches.size(); ++node)
    {
        if (const Ptr<MessageTransport> transport = FindTransport(fabric.GetNode(node)))
        {
            transport->SetSupervisor([this, node](uint32_t peer, const Time& since) {
                return Judge(node, peer, since);
            });
        }
    }
}

MessageTransport::Verdict
Cluster::Judge(uint32_t node, uint32_t peer, const Time& since) const
{
    using Verdict = MessageTransport::Verdict;
    if (m_health->AreJoined(node, peer) && m_health->GetLastRepair() < since)
    {
        return Verdict::FAIL; // No link that is down explains it.
    }
    // The link may come back, and a later job need the connection.
    return m_unfinished > 0 ? Verdict::WAIT : Verdict::FORGET;
}

void
Cluster::NoteHealth()
{
    m_healthChanged = Simulator::Now();
    for (const size_t index : std::set(m_placed))
    {
        CheckNpus(index);
    }
    Dispatch();
}

void
Cluster::CheckNpus(size_t index)
{
    State& state = m_states[index];
    if (m_health->AreJoined(m_outcomes[index].assignment.npus))
    {
        state.cutSince.reset();
        Simulator::Remove(state.kill);
        if (state.ended)
        {
            EndRun(index);
        }
    }
    else if (!state.cutSince)
    {
        const Time timeout = PicoSeconds(m_list.failureTimeoutPs);
        state.cutSince = Simulator::Now();
        m_monitor.NoteBusy(timeout);
        state.kill = Simulator::Schedule(timeout, &Cluster::Kill, this, index);
    }
}

void
Cluster::Kill(size_t index)
{
    State& state = m_states[index];
    if (JobRun* run = std::exchange(state.run, nullptr))
    {
        // Each rank writes a part of a checkpoint.
        state.saved = run->FindCheckpoint(state.cutSince.value_or(Simulator::Now()));
        run->Kill();
    }
    NS_LOG_INFO("Job " << Quote(m_list.jobs[index].name) << " is killed, and keeps "
                       << state.saved.iterations << " iterations");
    Simulator::Remove(state.next);
    state.ended = false;
    ++m_kills;
    ++m_outcomes[index].restarts;
    Requeue(index);
    Dispatch();
}

void
Cluster::CheckQueue()
{
    Simulator::Remove(m_queueCheck);
    // Only on an idle cluster is it plain that a job waits for a repair, and not for another job.
    if (m_queue.empty() || !m_placed.empty())
    {
        return;
    }
    const Time patience = GetEngine(*m_devices[0].application).GetSettings().stallTimeout;
    // A tick after a repair, the queue has been tried again.
    const Time hopeless = lastRepair.value_or(m_healthChanged + patience) + TimeStep(1);
    if (Simulator::Now() < hopeless)
    {
        m_queueCheck = Simulator::Schedule(hopeless - Simulator::Now(), &Cluster::CheckQueue, this);
        return;
    }
    const Job& job = m_list.jobs[m_queue.front()];
    m_monitor.Fail(Concat("job ",
                          Quote(job.name),
                          m_outcomes[m_queue.front()].restarts > 0 ? " can never be placed again: "
                                                                   : " can never be placed: ",
                          m_allocator.DescribeObstacle(job),
                          "; ",
                          m_health->Describe()));
}

} // namespace ns3::themis
