// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_LOSS_DETECTOR_H
#define THEMIS_UET_LOSS_DETECTOR_H

#include "uet-scheduler.h"

namespace ns3::themis
{

/**
 * Finds the losses that no NACK reports, and the connections that wait in vain for credit.
 *
 * A packet that is outstanding for a timeout is lost. A hole in the SACKs means nothing by itself,
 * since paths differ. But where nothing trims, a window's worth of packets beyond it does, and so
 * does a probe that follows the data and meets no queue.
 */
class UetLossDetector
{
  public:
    UetLossDetector(const UetContext& context,
                    UetTransport& transport,
                    UetSender& sender,
                    UetScheduler& scheduler)
        : m_context(context),
          m_transport(transport),
          m_sender(sender),
          m_scheduler(scheduler)
    {
    }

    /// A packet or a probe is about to be sent.
    void NoteSending(UetSource& source, Tick now);
    /// An answer has been acted on.
    void NoteAnswer(UetSource& source);
    /// New bytes have arrived.
    static void NoteProgress(UetSource& source, Tick now);
    /// Keeps the timeout above the round trips, which lossless links can make very long.
    /// \param exact if not, a timeout has proved too short
    static void NoteRoundTrip(UetSource& source, Tick rtt, bool exact, Tick now);

    /// \param overtaken the ACK answers a probe, which the data should have come before
    void ReadSack(UetSource& source, uint32_t outOfOrder, bool overtaken, Tick now);

    void Wake(Tick now);
    /// All messages are acknowledged, so no timer need move the simulator's clock on.
    void Stop();

  private:
    using Timer = std::tuple<Tick, uint64_t, UetSource*>;

    bool IsStarved(const UetSource& source) const;
    /// \return the outstanding packet that was sent longest ago
    static std::optional<uint64_t> FindOldest(UetSource& source);
    static Tick GetTimeout(const UetSource& source);
    Tick GetDeadline(UetSource& source) const;
    void Arm(UetSource& source, Tick deadline);
    void Expire(UetSource& source, Tick now);
    void TimeOut(UetSource& source, uint64_t sequence, Tick now);
    /// Counts a timeout of what was sent at a time. \return false if the connection gives up
    bool Persist(UetSource& source, Tick sent, Tick now);

    const UetContext& m_context;
    UetTransport& m_transport;
    UetSender& m_sender;
    UetScheduler& m_scheduler;
    LeastFirst<Timer> m_timers; ///< an entry is void unless its time is the connection's timerAt
    uint64_t m_armed = 0;       ///< timers so far
    Tick m_wakeAt = NEVER;
};

} // namespace ns3::themis

#endif // THEMIS_UET_LOSS_DETECTOR_H
