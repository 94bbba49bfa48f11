// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RDMA_SENDER_H
#define THEMIS_RDMA_SENDER_H

#include "callback-watch.h"
#include "loss-recovery.h"
#include "message-table.h"
#include "model/transport/posted-messages.h"

namespace ns3::themis
{

/// Cuts messages into runs of numbered packets, and keeps them until they are acknowledged.
class RdmaSender
{
  public:
    RdmaSender(const RdmaConfig& config,
               const RdmaTransport& transport,
               QueuePairTable& queuePairs,
               MessageTable& messages,
               SendScheduler& scheduler,
               LossRecovery& recovery,
               CallbackWatch& watch)
        : m_config(config),
          m_transport(transport),
          m_queuePairs(queuePairs),
          m_messages(messages),
          m_scheduler(scheduler),
          m_recovery(recovery),
          m_watch(watch)
    {
    }

    /// Takes a message, of which the ports learn one tick later.
    void Post(Message message, MessageTransport::SentCallback sent);
    /// Hands the scheduler the messages that were posted before a time.
    void AdmitPosted(Tick now);

    /// Fills a run with the next packets of a message. \return whether it has more
    bool CutNew(const Turn& turn, const SendQueue& queue, Run& run, Tick now);
    /// Fills a run with lost packets, or a probe. \return whether more may be due
    bool CutAgain(Connection& connection, Run& run, Tick now);
    /// Undoes the last bytes of the last CutNew. \return whether that had ended the message's claim
    bool TakeBack(const Turn& turn, uint32_t bytes);

    /// Calls back a message that does not await its ACK, at the time when it will have left.
    void NoteDeparture(const Run& run, Tick time) const;
    /// Takes an ACK or a NAK.
    void AcceptAck(Connection& connection, const Frame& ack, Tick now);

    const MessageTransport::Counters& GetCounters() const
    {
        return m_counters;
    }

  private:
    /// Cuts a message into a stripe for each port that leads to its destination, and each path if
    /// it is spread.
    void Admit(Outgoing* outgoing);
    /// Paces a run, and asks for the feedback that its controller needs.
    void Control(Connection& connection, Run& run, uint32_t packets, Tick now) const;
    /// Lets go of what is newly acknowledged. \return the round trip in ticks, or 0
    Tick Retire(Connection& connection, Tick now);

    const RdmaConfig& m_config;
    const RdmaTransport& m_transport;
    QueuePairTable& m_queuePairs;
    MessageTable& m_messages;
    SendScheduler& m_scheduler;
    LossRecovery& m_recovery;
    CallbackWatch& m_watch;
    PostedMessages m_posted;
    uint64_t m_turns = 0; ///< stripes so far
    MessageTransport::Counters m_counters;
};

} // namespace ns3::themis

#endif // THEMIS_RDMA_SENDER_H
