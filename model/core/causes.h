// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CAUSES_H
#define THEMIS_CAUSES_H

#include "ns3/nstime.h"
#include "ns3/simulator.h"

#include <memory>
#include <vector>

namespace ns3::themis
{

/// What an NPU has waited for.
enum class Delay : uint8_t
{
    COMPUTE,
    HOST,      ///< its CPU, or a copy to or from that
    REDUCTION, ///< of what it has received
    COPY,      ///< a kernel moves a slice
    LAUNCH,    ///< of a collective, a step or a message
    LATENESS,  ///< of a straggler
    WAIT,      ///< for a time that the workload names
    MESSAGE,
    REUSED, ///< a collective that goes by a like one
};

/// In place of an NPU, for what belongs to none, such as the wait for a job's arrival.
constexpr uint32_t NO_NPU = ~0U;

/// A span of time at whose end something could go on. Following `before` gives its critical path.
struct Cause
{
    using Pointer = std::shared_ptr<const Cause>;

    Cause(Delay kind, uint32_t npu, int64_t start, int64_t end, Pointer before);
    virtual ~Cause();

    Delay kind;
    uint32_t npu;  ///< on which it ends
    int64_t start; ///< in ticks, like the end
    int64_t end;
    mutable Pointer before; ///< what released it; that ends no later than this starts
    Pointer model;          ///< of REUSED: what ended the like one
    uint32_t repeats = 1;   ///< of that, one after another
};

/**
 * Keeps, for as long as it exists, what has last let each NPU go on. It only observes. Causes that
 * lead to nothing pending are freed, so memory follows the length of the critical paths.
 */
class CauseLog
{
  public:
    CauseLog();
    CauseLog(const CauseLog&) = delete;
    ~CauseLog();

    /// \return null unless a run is being explained
    static CauseLog* Get();

    /// \return what has released the work that an NPU does now
    Cause::Pointer GetLatest(uint32_t npu) const;
    /// A cause has ended, now.
    void Note(Cause::Pointer cause);

    /// \return for how many ticks an NPU has computed
    int64_t GetComputed(uint32_t npu) const;

  private:
    struct Npu
    {
        Cause::Pointer latest;
        int64_t computed = 0;
    };

    /// NO_NPU wraps round to the first.
    static uint32_t GetSlot(uint32_t npu)
    {
        return npu + 1;
    }

    std::vector<Npu> m_npus{1};
    uint32_t m_last = 0; ///< the slot that has the latest of all
};

/// \return CauseLog::GetLatest, or null without a log
Cause::Pointer GetLatestCause(uint32_t npu);

/// \return the event, or one in its place that first tells the CauseLog of the delay before it
EventImpl* TrackDelay(Delay kind,
                      uint32_t npu,
                      const Time& duration,
                      EventImpl* event,
                      Cause::Pointer model = nullptr);

/// Simulator::Schedule, for a delay that may lie on the critical path.
template <typename... Arguments>
EventId
ScheduleDelay(Delay kind, uint32_t npu, const Time& duration, Arguments... arguments)
{
    EventImpl* event = TrackDelay(kind, npu, duration, MakeEvent(std::move(arguments)...));
    return Simulator::Schedule(duration, Ptr<EventImpl>(event, false));
}

} // namespace ns3::themis

#endif // THEMIS_CAUSES_H
