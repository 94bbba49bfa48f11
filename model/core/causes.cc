// SPDX-License-Identifier: GPL-2.0-only

#include "causes.h"

#include "pooled.h"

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
    const Cause::Pointer none;
    const Cause::Pointer& own = GetSlot(npu) < m_npus.size() ? m_npus[GetSlot(npu)].latest : none;
    const Cause::Pointer& last = m_npus[m_last].latest;
    // A job starts on the NPUs that another has freed, and a step on all NPUs of a replica.
    return (own && own->end == now) || !last || last->end != now ? own : last;
}

void
CauseLog::Note(Cause::Pointer cause)
{
    m_last = GetSlot(cause->npu);
    m_npus.resize(std::max<size_t>(m_npus.size(), m_last + 1));
    Npu& npu = m_npus[m_last];
    npu.computed += cause->kind == Delay::COMPUTE ? cause->end - cause->start : 0;
    npu.latest = std::move(cause);
}

int64_t
CauseLog::GetComputed(uint32_t npu) const
{
    return GetSlot(npu) < m_npus.size() ? m_npus[GetSlot(npu)].computed : 0;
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
    const auto cause =
        MakePooled<Cause>(kind, npu, now, now + duration.GetTimeStep(), g_causeLog->GetLatest(npu));
    cause->model = std::move(model);
    return new DelayedEvent(cause, event);
}

} // namespace ns3::themis
