// SPDX-License-Identifier: GPL-2.0-only

#include "meetings.h"

#include "model/fabric/fabric-switch.h"
#include "partition-boundary.h"

#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

Meetings::Meetings(Fabric& fabric)
    : m_fabric(fabric)
{
}

Meetings::Topic
Meetings::Add(std::function<void()> hold, Tick notice)
{
    const auto topic = static_cast<Topic>(m_series.size());
    Series& series = m_series.emplace_back();
    series.hold = std::move(hold);
    if (const auto* boundary = dynamic_cast<const PartitionBoundary*>(m_fabric.GetBoundary()))
    {
        series.delay = std::min(notice - 1, boundary->GetLookahead());
        series.links.emplace(TimeStep(series.delay), [this, topic](const std::string&) {
            Enter(topic, Simulator::Now().GetTimeStep() + 1);
        });
    }
    return topic;
}

void
Meetings::Call(Topic topic)
{
    Series& series = m_series[topic];
    const Tick now = Simulator::Now().GetTimeStep();
    if (series.called > now)
    {
        return;
    }
    // The tick puts it beyond the time that the ranks may reach before they have heard the call.
    series.called = now + series.delay + 1;
    Enter(topic, series.called);
    if (series.links)
    {
        series.links->Broadcast("call");
    }
}

void
Meetings::Plan(Topic topic, Tick time)
{
    Series& series = m_series[topic];
    if (const auto old = m_due.find({series.planned, topic}); old != m_due.end())
    {
        m_due.erase(old);
        Simulator::Remove(series.plan);
    }
    series.planned = time;
    series.plan = time == NEVER ? EventId() : Enter(topic, time);
}

EventId
Meetings::Enter(Topic topic, Tick time)
{
    m_due.emplace(time, topic);
    return Simulator::Schedule(TimeStep(time) - Simulator::Now(), &Meetings::Settle, this);
}

/// How far a node lags behind the clock depends on the number of ranks.
void
Meetings::Settle()
{
    const Tick now = Simulator::Now().GetTimeStep();
    const NetworkGraph& graph = m_fabric.GetRoutes().GetNetwork();
    for (uint32_t node = 0; node < graph.npus + graph.switches.size(); ++node)
    {
        if (m_fabric.IsLocal(node))
        {
            NodeEventLoop& loop = m_fabric.GetNode(node).GetLoop();
            loop.CatchUp();
            if (loop.HasDue(now))
            {
                loop.RequestExactBatch(now, now);
            }
        }
    }
    Simulator::ScheduleNow(&Meetings::Hold, this);
}

/// The events of one instant come in another order on each rank, so the first holds all meetings.
void
Meetings::Hold()
{
    while (!m_due.empty() && m_due.begin()->first == Simulator::Now().GetTimeStep())
    {
        const std::pair<Tick, Topic> next = *m_due.begin();
        m_due.erase(next);
        m_series[next.second].hold();
    }
}

} // namespace ns3::themis
