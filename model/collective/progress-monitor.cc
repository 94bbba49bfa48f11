// SPDX-License-Identifier: GPL-2.0-only

#include "progress-monitor.h"

#include "collective-engine.h"
#include "model/core/byte-packing.h"
#include "model/core/call-back.h"
#include "model/fabric/fabric-switch.h"
#include "model/mpi/meetings.h"
#include "model/mpi/remote-pauses.h"
#include "switch-reducer.h"
#include "wait-report.h"

#include "ns3/log.h"
#include "ns3/node-list.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/themis-error.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisProgressMonitor");

namespace
{

/// Throws from an event of its own, so that no node is left in the middle of its work.
class FailureEvent : public EventImpl
{
  public:
    explicit FailureEvent(std::string report)
        : m_report(std::move(report))
    {
    }

  private:
    void Notify() override
    {
        const std::string report = std::move(m_report);
        Unref(); // The simulator would do this after the event, and now never gets there.
        throw SimulationError(report);
    }

    std::string m_report;
};

} // namespace

void
ProgressMonitor::SetFailureCallback(FailureCallback callback)
{
    m_callback = std::move(callback);
}

void
ProgressMonitor::Watch(const CollectiveEngine& engine)
{
    m_engines[engine.GetTransport().GetNpu()] = &engine;
}

void
ProgressMonitor::Forget(const CollectiveEngine& engine)
{
    m_engines.erase(engine.GetTransport().GetNpu());
    if (m_engines.empty())
    {
        // The simulation is over, and the helper may serve another.
        ProgressMonitor fresh;
        fresh.m_callback = std::move(m_callback);
        *this = std::move(fresh);
    }
}

void
ProgressMonitor::SetDeadline(const Time& deadline)
{
    m_deadline = deadline;
}

void
ProgressMonitor::Join(Meetings& meetings)
{
    if (CountRanks() > 1)
    {
        m_meetings = &meetings;
        m_topic = meetings.Add([this] { Confer(); });
    }
}

void
ProgressMonitor::Extend(const Time& more)
{
    m_extension += more;
}

void
ProgressMonitor::NoteIssued(Time patience)
{
    m_patience = Max(m_patience, patience + m_extension);
    if (m_issued++ == m_finished)
    {
        m_pendingSince = Simulator::Now();
        ScheduleCheck(Simulator::Now() + m_patience);
    }
}

void
ProgressMonitor::NoteFinished()
{
    NS_ASSERT(m_finished < m_issued);
    if (++m_finished == m_issued)
    {
        m_pendingTime += Simulator::Now() - m_pendingSince;
        // A cancelled event would still move the clock on to its time.
        Simulator::Remove(m_check);
    }
}

void
ProgressMonitor::NoteBusy(const Time& duration)
{
    m_busyUntil = Max(m_busyUntil, Simulator::Now() + duration);
    MeetsDeadline();
}

void
ProgressMonitor::After(Delay kind,
                       uint32_t npu,
                       const Time& duration,
                       const std::function<void()>& next)
{
    if (duration.IsZero())
    {
        next();
        return;
    }
    NoteBusy(duration);
    ScheduleDelay(kind, npu, duration, &CallBack, next);
}

bool
ProgressMonitor::MeetsDeadline()
{
    if (Simulator::Now() >= m_deadline)
    {
        Fail(Concat("it has passed ",
                    m_deadline.GetDays(),
                    " days of simulated time, which is the limit"));
    }
    return Simulator::Now() < m_deadline;
}

uint64_t
ProgressMonitor::MeasureProgress() const
{
    uint64_t progress = m_issued + m_finished + m_messages;
    for (const auto& [npu, engine] : m_engines)
    {
        progress += engine->GetTransport().GetProgress();
    }
    for (auto node = NodeList::Begin(); node != NodeList::End(); ++node)
    {
        if (const auto reducer = (*node)->GetObject<SwitchReducer>())
        {
            progress += reducer->GetTransport()->GetProgress();
        }
    }
    return progress;
}

void
ProgressMonitor::LookForProgress()
{
    if (const uint64_t progress = MeasureProgress();
        std::exchange(m_progress, progress) != progress)
    {
        m_busyUntil = Max(m_busyUntil, Simulator::Now());
    }
}

void
ProgressMonitor::ScheduleCheck(const Time& at)
{
    m_check = Simulator::Schedule(Max(Min(at, m_deadline) - Simulator::Now(), Time(0)),
                                  &ProgressMonitor::Check,
                                  this);
}

void
ProgressMonitor::Check()
{
    if (m_check.GetTs() != static_cast<uint64_t>(Simulator::Now().GetTimeStep()) ||
        m_issued == m_finished)
    {
        return; // Once in 2^32 events ns-3 gives one an id that Simulator::Remove passes over.
    }
    LookForProgress();
    if (Simulator::Now() < m_busyUntil + m_patience)
    {
        if (MeetsDeadline())
        {
            ScheduleCheck(m_busyUntil + m_patience);
        }
    }
    else if (m_meetings)
    {
        m_suspectedAt = Simulator::Now();
        m_meetings->Call(m_topic);
    }
    else
    {
        Fail(DescribeStall(false));
    }
}

void
ProgressMonitor::Confer()
{
    LookForProgress();
    std::string own;
    for (const Time& time : {m_suspectedAt, m_busyUntil, m_patience})
    {
        Pack(own, time.GetTimeStep());
    }
    Time first = Time::Max();
    for (const std::string& part : m_meetings->Gather(own))
    {
        Unpacker bytes(part);
        first = Min(first, TimeStep(bytes.Take<int64_t>()));
        m_busyUntil = Max(m_busyUntil, TimeStep(bytes.Take<int64_t>()));
        m_patience = Max(m_patience, TimeStep(bytes.Take<int64_t>()));
    }
    const bool suspected = std::exchange(m_suspectedAt, Time::Max()) != Time::Max();
    if (first != Time::Max() && first >= m_busyUntil + m_patience)
    {
        m_stalled = true;
        Fail(DescribeStall(false));
        m_failure->time = first;
    }
    else if (suspected && m_issued != m_finished && MeetsDeadline())
    {
        Simulator::Remove(m_check);
        ScheduleCheck(m_busyUntil + m_patience);
    }
}

std::string
ProgressMonitor::DescribeStall(bool allRanks) const
{
    return Concat("stalled: nothing has arrived for ",
                  m_patience.GetSeconds() * 1e3,
                  " ms of simulated time",
                  ReportWaits(m_engines, allRanks));
}

void
ProgressMonitor::Fail(const std::string& report)
{
    NS_LOG_WARN(report);
    if (m_failure)
    {
        return;
    }
    m_failure = Ending{Simulator::Now(), report};
    if (!m_callback)
    {
        Simulator::ScheduleNow(Ptr<EventImpl>(Create<FailureEvent>(report)));
        return;
    }
    Simulator::Stop();
    m_callback(report);
}

ProgressMonitor::Ending
ProgressMonitor::GatherEnding(Fabric& fabric) const
{
    const Ending own = m_failure.value_or(Ending{Simulator::Now(), ""});
    if (CountRanks() == 1)
    {
        return {Simulator::Now(), own.failure};
    }
    if (m_stalled)
    {
        CopyRemotePauses(fabric);
        return {own.time, DescribeStall(true)};
    }
    std::string packed;
    Pack(packed, own.time.GetTimeStep());
    Pack(packed, own.failure);
    Time last;
    std::optional<Ending> first;
    for (const std::string& part : GatherFromRanks(packed))
    {
        Unpacker bytes(part);
        const Ending other{TimeStep(bytes.Take<int64_t>()), bytes.TakeText()};
        last = Max(last, other.time);
        if (!other.failure.empty() && (!first || other.time < first->time))
        {
            first = other;
        }
    }
    return first.value_or(Ending{last, ""});
}

} // namespace ns3::themis
