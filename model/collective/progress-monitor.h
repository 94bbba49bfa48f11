// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PROGRESS_MONITOR_H
#define THEMIS_PROGRESS_MONITOR_H

#include "model/core/causes.h"

#include "ns3/event-id.h"
#include "ns3/nstime.h"

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace ns3::themis
{

class CollectiveEngine;
class Fabric;
class Meetings;

/**
 * Ends a simulation that cannot finish, and says why. It only observes.
 *
 * A stall is a span of time in which communication is pending, no NPU is at work, and nothing is
 * issued or finishes, and no byte arrives but those of background traffic. An empty event queue
 * would not tell, since other traffic may keep it full.
 */
class ProgressMonitor
{
  public:
    using FailureCallback = std::function<void(const std::string&)>;

    /// How a simulation has ended.
    struct Ending
    {
        Time time;
        std::string failure; ///< a report, or nothing
    };

    /// Without one, a failure throws SimulationError out of Simulator::Run.
    void SetFailureCallback(FailureCallback callback);

    void Watch(const CollectiveEngine& engine);
    void Forget(const CollectiveEngine& engine);

    /// Fails a run that is still under way after so long.
    void SetDeadline(const Time& deadline);

    /// Has the monitors of all MPI ranks judge a stall together. Every rank must call this.
    void Join(Meetings& meetings);

    /// Adds to all patience, for progress that is out of sight.
    void Extend(const Time& more);

    /// \param patience how long this collective or message may go without progress
    void NoteIssued(Time patience);
    void NoteFinished();

    void NoteMessage()
    {
        ++m_messages;
    }

    /// Something that others may be waiting for is sure to take so long from now.
    void NoteBusy(const Time& duration);

    /// Notes that, and calls back after it; at once if it takes no time.
    void After(Delay kind, uint32_t npu, const Time& duration, const std::function<void()>& next);

    /// \return for how long anything was pending, up to the last time that nothing was
    Time GetPendingTime() const
    {
        return m_pendingTime;
    }

    /// Stops the simulator. Only the first failure is reported.
    void Fail(const std::string& report);

    /// Every MPI rank must call this after the simulation.
    /// \return the first failure on any of them; that of a stall has the waits of all
    Ending GatherEnding(Fabric& fabric) const;

  private:
    uint64_t MeasureProgress() const;
    void LookForProgress();
    void ScheduleCheck(const Time& at);
    void Check();
    /// Fails on all ranks if none has made progress.
    void Confer();
    bool MeetsDeadline();
    std::string DescribeStall(bool allRanks) const;

    FailureCallback m_callback;
    std::map<uint32_t, const CollectiveEngine*> m_engines; ///< by NPU
    uint64_t m_issued = 0;
    uint64_t m_finished = 0;
    uint64_t m_messages = 0;
    uint64_t m_progress = 0; ///< at the last check
    Time m_patience;
    Time m_extension;
    Time m_busyUntil;
    Time m_deadline = Time::Max();
    Time m_pendingSince;
    Time m_pendingTime;
    EventId m_check;
    Meetings* m_meetings = nullptr; ///< null unless there are other ranks to ask
    uint32_t m_topic = 0;
    Time m_suspectedAt = Time::Max(); ///< a stall, on which the ranks have yet to confer
    std::optional<Ending> m_failure;
    bool m_stalled = false; ///< on all ranks
};

} // namespace ns3::themis

#endif // THEMIS_PROGRESS_MONITOR_H
