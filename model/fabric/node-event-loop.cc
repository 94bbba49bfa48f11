// SPDX-License-Identifier: GPL-2.0-only

#include "node-event-loop.h"

#include "ns3/assert.h"
#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

/// Scheduled again and again, which spares an allocation for each batch.
class NodeEventLoop::BatchEvent : public EventImpl
{
  public:
    BatchEvent(NodeEventLoop* loop, bool deadline)
        : m_loop(loop),
          m_deadline(deadline)
    {
    }

  private:
    void Notify() override
    {
        if (m_deadline)
        {
            m_loop->MeetDeadline(false);
            return;
        }
        const Tick clock = Simulator::Now().GetTimeStep();
        m_loop->RunBatch(clock, clock);
    }

    NodeEventLoop* m_loop;
    bool m_deadline;
};

NodeEventLoop::NodeEventLoop(Client& client)
    : m_client(client),
      m_deadlineEvent(Create<BatchEvent>(this, true)),
      m_exactEvent(Create<BatchEvent>(this, false))
{
}

void
NodeEventLoop::SetContext(uint32_t context)
{
    m_context = context;
}

void
NodeEventLoop::SetCalendar(BatchCalendar* calendar)
{
    m_calendar = calendar;
}

inline Tick
NodeEventLoop::GetNextTime()
{
    return std::min(m_inbox.GetNextTime(), m_events.Front().time);
}

void
NodeEventLoop::Stop()
{
    m_deadlineEvent->Cancel();
    m_exactEvent->Cancel();
    m_events.Clear();
    m_inbox = {};
}

void
NodeEventLoop::RequestExactBatch(Tick clock, Tick time) const
{
    Schedule(*m_exactEvent, time - clock);
}

void
NodeEventLoop::CatchUp()
{
    if (!m_inBatch && GetNextTime() != NEVER)
    {
        const Tick clock = Simulator::Now().GetTimeStep();
        RunBatch(clock, clock - 1);
    }
}

void
NodeEventLoop::BeginChange()
{
    CatchUp();
    if (!m_inBatch)
    {
        m_now = m_clock = Simulator::Now().GetTimeStep();
    }
}

void
NodeEventLoop::EndChange()
{
    if (!m_inBatch && GetNextTime() != NEVER)
    {
        SetDeadline(Simulator::Now().GetTimeStep(), GetNextTime());
    }
}

void
NodeEventLoop::UpdateSlack()
{
    m_slack = 0;
    m_maxSlackIsStale = true;
    EndChange();
}

void
NodeEventLoop::HoldExact()
{
    CatchUp();
    ++m_exactHolds;
    m_slack = 0;
    EndChange();
}

void
NodeEventLoop::ReleaseExact()
{
    NS_ASSERT(m_exactHolds > 0);
    --m_exactHolds;
}

void
NodeEventLoop::AddDeadline(Tick clock, Tick time)
{
    if (m_deadline != NEVER)
    {
        m_laterDeadlines.push_back(m_deadline);
    }
    const bool shared = m_calendar && m_slack > 0;
    m_deadline = shared ? std::max(time - time % m_slack + m_slack, clock) : time + m_slack;
    if (!shared || !m_calendar->Add(*this, clock, m_deadline))
    {
        Schedule(*m_deadlineEvent, m_deadline - clock);
    }
}

void
NodeEventLoop::MeetDeadline(bool shared)
{
    const Tick clock = std::exchange(m_deadline, NEVER);
    NS_ASSERT(clock == Simulator::Now().GetTimeStep());
    if (!m_laterDeadlines.empty())
    {
        m_deadline = m_laterDeadlines.back();
        m_laterDeadlines.pop_back();
    }
    RunBatch(clock, clock - shared);
}

void
NodeEventLoop::Schedule(EventImpl& event, Tick delay) const
{
    NS_ASSERT_MSG(delay >= 0, "a node has heard of a frame too late");
    event.Ref(); // The simulator drops one reference for each time that it runs the event.
    Simulator::ScheduleWithContext(m_context, TimeStep(delay), &event);
}

[[gnu::always_inline]] inline void
NodeEventLoop::RunBatch(Tick clock, Tick until)
{
    m_clock = clock;
    m_inBatch = true;
    m_client.RunBatch(until);
    m_inBatch = false;
    if (m_maxSlackIsStale)
    {
        m_maxSlackIsStale = false;
        m_maxSlack = m_client.SurveyLinks();
    }
    m_slack = IsExact() ? 0 : m_maxSlack;
    if (const Tick next = GetNextTime(); next != NEVER)
    {
        SetDeadline(clock, next);
    }
}

} // namespace ns3::themis
