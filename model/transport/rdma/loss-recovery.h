// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LOSS_RECOVERY_H
#define THEMIS_LOSS_RECOVERY_H

#include "send-scheduler.h"

namespace ns3::themis
{

/**
 * Decides what a sender must send again, and when to give up.
 *
 * The sender is never told whether the network can lose packets, and silence may only mean a long
 * queue. So at a timeout it sends no data again, but two probes. One queues behind the data, on
 * every path that they may have taken: what the receiver lacks when all of its copies have come is
 * lost. The other goes in the class of ACKs: if that is answered the path works, and the sender
 * waits on.
 */
class LossRecovery
{
  public:
    LossRecovery(const RdmaConfig& config,
                 RdmaTransport& transport,
                 QueuePairTable& queuePairs,
                 SendScheduler& scheduler)
        : m_config(config),
          m_transport(transport),
          m_queuePairs(queuePairs),
          m_scheduler(scheduler)
    {
    }

    /// Starts the wait for the ACK of new data. Call it before `connection.sent` moves on.
    void NoteSending(Connection& connection, uint32_t bytes, Tick now);
    /// `connection.acked` has moved toward `connection.sent`, or that back to it.
    void NoteProgress(const Connection& connection, Tick now);
    /// Takes in what an ACK or NAK says of holes. \return whether it reports a loss
    bool NoteHoles(Connection& connection, const Frame& ack, Tick now);
    /// Fills a run with the probe that is to follow what was sent again, if one is due.
    void CutProbe(Connection& connection, Run& run) const;
    /// Acts on the timeouts that have passed.
    /// \return whether a connection has timed out
    bool CheckTimers(Tick now);

  private:
    void Resend(Connection& connection, uint64_t begin, uint64_t end);
    /// Has a probe follow all that was sent.
    void QueueProbe(Connection& connection);
    /// Claims the port for what is to be sent again.
    void Claim(Connection& connection);
    Frame MakeProbe(Connection& connection, uint8_t flags) const;
    /// \return whether a hole is to be probed after a round trip, and not only after a timeout
    bool ProbesEarly(const Connection& connection) const;
    Tick GetDeadline(const Connection& connection) const;
    void ArmTimer(Tick deadline);
    void SetTimer(Tick deadline);
    void TimeOut(Connection& connection, Tick now);

    Tick m_timerAt = NEVER;
    uint32_t m_awaiting = 0; ///< connections with packets that are not acknowledged
    const RdmaConfig& m_config;
    RdmaTransport& m_transport;
    QueuePairTable& m_queuePairs;
    SendScheduler& m_scheduler;
};

} // namespace ns3::themis

#endif // THEMIS_LOSS_RECOVERY_H
