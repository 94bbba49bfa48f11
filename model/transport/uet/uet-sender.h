// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_SENDER_H
#define THEMIS_UET_SENDER_H

#include "model/transport/posted-messages.h"
#include "uet-connection-table.h"
#include "uet-loss-detector.h"

namespace ns3::themis
{

/// Cuts messages into UET packets as the window and the credit allow, and takes their answers.
class UetSender
{
  public:
    UetSender(const UetContext& context,
              UetTransport& transport,
              MessageTable& messages,
              UetConnectionTable& connections,
              UetScheduler& scheduler,
              UetLossDetector& detector)
        : m_context(context),
          m_transport(transport),
          m_messages(messages),
          m_connections(connections),
          m_scheduler(scheduler),
          m_detector(detector)
    {
    }

    /// Takes a message, of which the ports learn one tick later.
    void Post(Message message, MessageTransport::SentCallback sent);
    /// Hands the scheduler the messages that were posted before a time.
    void AdmitPosted(Tick now);
    /// What a peer has room for has changed.
    void Reconsider(uint32_t peer, Tick now);

    /// \return whether a connection has a packet that its window and its credit allow
    bool MaySend(UetSource& source) const;
    /// \return whether the next packet's message must wait for room at its receiver, as it now does
    bool SetAsideIfHeld(UetSource& source);
    /// \return which of its ports takes a connection's next packet \param idle the one to prefer
    uint32_t ChooseLane(UetSource& source, uint32_t idle) const;
    /// \param claimants connections that share the ports \pre MaySend
    Frame Cut(UetSource& source, uint32_t lane, uint32_t claimants, Tick now);
    /// Sends a packet of headers alone, which asks for an ACK and for the credit that is needed.
    /// \param withData it queues as data does, and so finds out how long that takes
    void Probe(UetSource& source, bool withData, Tick now);

    /// Takes an ACK, a NACK or a grant.
    void Accept(UetSource& source, const Frame& answer, const UetFields& fields, Tick now);

    /// Has an outstanding packet sent again.
    void DeclareLost(UetSource& source, uint64_t sequence) const;

    const MessageTransport::Counters& GetCounters() const
    {
        return m_counters;
    }

  private:
    void Enter(UetSource& source, Outgoing* outgoing, Tick now);
    /// \return the wire bytes of what a message has yet to send
    int64_t CountUnsent(const Outgoing& outgoing) const;
    /// \return the number of a connection's next new packet, which it has entered
    uint64_t CutNew(UetSource& source);

    /// \return the running total of credit that a connection asks for
    uint64_t GetWanted(const UetSource& source, uint32_t claimants) const;
    /// Calls back a message that does not await its ACK, when its last packet will have left.
    void NoteDeparture(UetSource& source,
                       const Frame& packet,
                       uint32_t lane,
                       Outgoing& outgoing,
                       Tick now) const;

    void AcceptAck(UetSource& source, const Frame& ack, const UetFields& fields, Tick now);
    void AcceptNack(UetSource& source, const Frame& nack, Tick now);
    /// \return the queueing delay that an ACK shows, or else the average
    double MeasureDelay(UetSource& source,
                        const Frame& ack,
                        const UetFields& fields,
                        Tick now) const;
    void NoteArrived(UetSource& source, UetSource::Packet& packet) const;
    /// Lets go of the packets before one.
    void Retire(UetSource& source, uint64_t next);

    const UetContext& m_context;
    UetTransport& m_transport;
    MessageTable& m_messages;
    UetConnectionTable& m_connections;
    UetScheduler& m_scheduler;
    UetLossDetector& m_detector;
    bool m_mayHold = false;  ///< some peer has said what it has room for
    uint64_t m_admitted = 0; ///< messages
    uint64_t m_open = 0;     ///< those that are not acknowledged
    PostedMessages m_posted;
    std::vector<std::pair<UetSource*, Outgoing*>> m_held;
    MessageTransport::Counters m_counters;
};

} // namespace ns3::themis

#endif // THEMIS_UET_SENDER_H
