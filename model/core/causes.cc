// SPDX-License-Identifier: GPL-2.0-only

#include "causes.h"

#include <utility>

namespace ns3::themis
{

namespace
{

CauseLog* g_causeLog = nullptr;

class DelayedEvent : public EventImpl
{
  public:
    DelayedEvent(Cause::Pointer cause, EventImpl* event)
        : m_cause(std::move(cause)),
          m_event(event, false)
    {
    }

  private:
    void Notify() override
    {
        if (g_causeLog)
        {
            g_causeLog->Note(std::move(m_cause));
        }
        m_event->Invoke();
    }

    Cause::Pointer m_cause;
    Ptr<EventImpl> m_event;
};

} // namespace

Cause::Cause(Delay kind, uint32_t npu, int64_t start, int64_t end, Pointer before)
    : kind(kind),
      npu(npu),
      start(start),
      end(end),
      before(std::move(before))
{
}

Cause::~Cause()
{
    // A path may be millions long, which recursion would not survive.
    while (before.use_count() == 1)
    {
        Pointer next = std::move(before->before);
        before = std::move(next);
    }
}

CauseLog::CauseLog()
{
    g_causeLog = this;
}

CauseLog::~CauseLog()
{
    g_causeLog = g_causeLog == this ? nullptr : g_causeLog;
}

CauseLog*
CauseLog::Get()
{
    return g_causeLog;
}

Cause::Pointer
CauseLog::GetLatest(uint32_t npu) const
{
    const int64_t now = Simulator::Now().GetTimeStep();
    const auto own = m_npus.find(npu);
    if (own != m_npus.end() && own->second.latest->end == now)
    {
        return own->second.latest;
    }
    // A job starts on the NPUs that another has freed, and a step on all NPUs of a replica.
    if (m_last && m_last->latest->end == now && now > 0)
    {
        return m_last->latest;
    }
    return own != m_npus.end() ? own->second.latest : nullptr;
}

void
CauseLog::Note(Cause::Pointer cause)
{
    Npu& npu = m_npus[cause->npu];
    npu.computed += cause->kind == Delay::COMPUTE ? cause->end - cause->start : 0;
    npu.latest = std::move(cause);
    m_last = &npu;
}

int64_t
CauseLog::GetComputed(uint32_t npu) const
{
    const auto own = m_npus.find(npu);
    return own == m_npus.end() ? 0 : own->second.computed;
}

Cause::Pointer
GetLatestCause(uint32_t npu)
{
    return g_causeLog ? g_causeLog->GetLatest(npu) : nullptr;
}

EventImpl*
TrackDelay(Delay kind, uint32_t npu, const Time& duration, EventImpl* event, Cause::Pointer model)
{
    if (!g_causeLog || duration.IsZero())
    {
        return event;
    }
    const int64_t now = Simulator::Now().GetTimeStep();
    const auto cause = std::make_shared<Cause>(kind,
                                               npu,
                                               now,
                                               now + duration.GetTimeStep(),
                                               g_causeLog->GetLatest(npu));
    cause->model = std::move(model);
    return new DelayedEvent(cause, event);
}

} // namespace ns3::themis
