// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NODE_EVENT_LOOP_H
#define THEMIS_NODE_EVENT_LOOP_H

#include "batch-calendar.h"

#include "ns3/event-impl.h"
#include "ns3/ptr.h"

#include <vector>

namespace ns3::themis
{

/**
 * Runs the events of one node in batches, with one ns-3 event for each batch.
 *
 * An event may run later than its time by the node's slack, which is the shortest delay of its
 * links: nothing that the node sends can reach a neighbour any sooner. So there are two times. The
 * node's own, `now`, is the exact time of the event in hand; the simulator's, `clock`, may be later
 * by up to the slack. A batch handles all packets of that span while the node is in the cache.
 *
 * With a BatchCalendar, deadlines fall on multiples of the slack, so that nodes share them, and
 * single frames that are about to arrive wait in an Inbox. Neither changes the order of events.
 */
class NodeEventLoop
{
  public:
    using Task = NodeEventQueue::Task;

    /// The node whose events these are.
    class Client
    {
      public:
        /// Pops and handles events as long as HasDue(until).
        virtual void RunBatch(Tick until) = 0;
        /// Called after the first batch, and whenever a link has changed. \return the most slack
        virtual Tick SurveyLinks() = 0;

      protected:
        ~Client() = default;
    };

    explicit NodeEventLoop(Client& client);

    /// \param context of the ns-3 events: the id of the Node
    void SetContext(uint32_t context);
    /// \param calendar null for an ns-3 event for each batch, and no inbox
    void SetCalendar(BatchCalendar* calendar);
    /// Discards all events, for good.
    void Stop();

    uint32_t GetContext() const
    {
        return m_context;
    }

    BatchCalendar* GetCalendar() const
    {
        return m_calendar;
    }

    Tick GetNow() const
    {
        return m_now;
    }

    /// \pre within a batch or a change
    Tick GetClock() const
    {
        return m_clock;
    }

    NodeEventQueue& GetQueue()
    {
        return m_events;
    }

    Inbox& GetInbox()
    {
        return m_inbox;
    }

    /// Moves the node's time to that of a frame from the inbox.
    void SetNow(Tick now)
    {
        m_now = now;
    }

    bool HasDue(Tick until)
    {
        return m_events.Front().time <= until;
    }

    /// Takes the next event, and moves the node's time to it.
    NodeEventQueue::Entry Pop()
    {
        const NodeEventQueue::Entry event = m_events.Pop();
        m_now = event.time;
        return event;
    }

    /// \pre within a batch or a change
    [[gnu::always_inline]] void Add(Tick time, Task task, uint32_t port)
    {
        m_events.Add(time, task, port);
    }

    void Remove(Task task, uint32_t port)
    {
        m_events.Remove(task, port);
    }

    /// Adds an event from anywhere. \param clock does not matter within this node's own batch
    void Request(Tick clock, Tick time, Task task, uint32_t port)
    {
        m_events.Add(time, task, port);
        if (!m_inBatch)
        {
            SetDeadline(clock, time);
        }
    }

    /// \return whether a frame may wait in the inbox, where each batch until then must look at it
    bool IsSoon(Tick clock, Tick time) const
    {
        return time - clock < INBOX_BATCHES * m_slack;
    }

    /// Like Request, but through the inbox. \return the frame, for the caller to fill at once
    [[gnu::always_inline]] Frame& Post(Tick clock, Tick time, Task task, uint32_t port)
    {
        if (!m_inBatch)
        {
            SetDeadline(clock, time);
        }
        const uint32_t slot = m_calendar->frames.Allocate();
        m_inbox.Add(NodeEventQueue::MakeEntry(time, task, port, slot));
        return m_calendar->frames[slot];
    }

    /// Runs the batch of the earliest deadline, which the clock has reached.
    /// \param shared the ns-3 event lacks this node's context, and so leaves out what is due at
    ///        this very instant, which may call back into a script
    void MeetDeadline(bool shared);

    void Prefetch() const
    {
        PrefetchRange(this, this + 1);
    }

    /// Runs a batch at exactly this time, for an event that may call back into a script.
    void RequestExactBatch(Tick clock, Tick time) const;

    /// Does all that was due before this instant. Call it before reading or changing a port.
    void CatchUp();
    /// These two enclose a change to the node, made from outside a batch, that may add events.
    void BeginChange();
    void EndChange();

    /// Call this when the delay of a link has changed.
    void UpdateSlack();
    /// Until as many calls of ReleaseExact, there is no slack: the clock shows each event's time.
    void HoldExact();
    void ReleaseExact();

    bool IsExact() const
    {
        return m_exactHolds > 0;
    }

  private:
    class BatchEvent;

    /// The most batches that a frame waits in the inbox. It bears on speed alone.
    static constexpr Tick INBOX_BATCHES = 16;

    /// Sees to it that a batch runs in time for an event.
    [[gnu::always_inline]] void SetDeadline(Tick clock, Tick time)
    {
        if (time + m_slack < m_deadline)
        {
            AddDeadline(clock, time);
        }
    }

    void AddDeadline(Tick clock, Tick time);
    /// \return NEVER if there is no event
    Tick GetNextTime();
    void Schedule(EventImpl& event, Tick delay) const;
    /// \param until the last time whose events are run
    void RunBatch(Tick clock, Tick until);

    // A neighbour that sends a frame needs only these, which fill one cache line.
    alignas(64) Inbox m_inbox;
    Tick m_slack = 0;
    Tick m_deadline = NEVER; ///< the earliest time for which a batch is pending
    BatchCalendar* m_calendar = nullptr;
    Tick m_maxSlack = 0;
    uint32_t m_exactHolds = 0;
    bool m_inBatch = false;
    bool m_maxSlackIsStale = true;

    NodeEventQueue m_events;
    Tick m_now = 0;
    Tick m_clock = 0;
    Client& m_client;
    uint32_t m_context = 0;
    std::vector<Tick> m_laterDeadlines; ///< latest first
    Ptr<EventImpl> m_deadlineEvent;
    Ptr<EventImpl> m_exactEvent;
};

} // namespace ns3::themis

#endif // THEMIS_NODE_EVENT_LOOP_H
