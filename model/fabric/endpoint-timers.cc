// SPDX-License-Identifier: GPL-2.0-only

#include "endpoint-timers.h"

#include "nic.h"

#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

void
EndpointTimers::Set(Nic& node, Tick time, bool uet)
{
    const uint32_t index = 2 * node.GetGraphNode() + uet;
    m_times.resize(std::max<size_t>(m_times.size(), index + 1), NEVER);
    m_pending.erase({std::exchange(m_times[index], time), index});
    if (const Tick clock = Simulator::Now().GetTimeStep(); time <= clock)
    {
        node.RequestWake(clock, time);
    }
    else if (time != NEVER)
    {
        m_pending[{time, index}] = &node;
    }
    Arm();
}

void
EndpointTimers::Arm()
{
    // It rings a tick early, so that a node takes its wake in order with all else at that time.
    const Tick time = m_pending.empty() ? NEVER : m_pending.begin()->first.first - 1;
    if (time >= m_eventTime && time != NEVER)
    {
        return;
    }
    if (std::exchange(m_eventTime, time) != NEVER)
    {
        Simulator::Remove(m_event);
    }
    if (time != NEVER)
    {
        m_event =
            Simulator::Schedule(TimeStep(time) - Simulator::Now(), &EndpointTimers::Ring, this);
    }
}

void
EndpointTimers::Ring()
{
    m_eventTime = NEVER;
    const Tick clock = Simulator::Now().GetTimeStep();
    for (auto due = m_pending.begin(); due != m_pending.end() && due->first.first <= clock + 1;
         due = m_pending.erase(due))
    {
        due->second->RequestWake(clock, due->first.first);
    }
    Arm();
}

} // namespace ns3::themis
