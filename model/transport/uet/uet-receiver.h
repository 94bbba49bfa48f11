// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_RECEIVER_H
#define THEMIS_UET_RECEIVER_H

#include "credit-pacer.h"

namespace ns3::themis
{

/// Takes UET's packets in any order, answers with SACKs and NACKs, and delivers the messages of
/// each connection in the order of their last packets.
class UetReceiver
{
  public:
    UetReceiver(const UetContext& context,
                UetTransport& transport,
                MessageTable& messages,
                CreditPacer& pacer)
        : m_context(context),
          m_transport(transport),
          m_messages(messages),
          m_pacer(pacer)
    {
    }

    /// Takes data, a trimmed packet or a probe.
    void Accept(UetSink& sink,
                const Frame& packet,
                const UetFields& fields,
                uint32_t port,
                Tick now);

    uint64_t arrivedBytes = 0;  ///< of payload, duplicates included
    uint64_t progressBytes = 0; ///< the part of those that is new, and not background traffic

  private:
    void AcceptNew(UetSink& sink, const Frame& packet, uint64_t sequence);
    /// Notes a new packet, and moves `expected` past all that have come.
    static void Record(UetSink& sink, uint64_t sequence);
    /// \param cause the number that it gives for the packet
    void Acknowledge(UetSink& sink, const Frame& packet, uint64_t sequence, uint32_t cause);
    void Answer(const UetSink& sink, const Frame& answer) const;
    /// \return a message as this node gets it, which in a folded network was sent to another
    Message Find(const UetSink& sink, const void* content) const;

    const UetContext& m_context;
    UetTransport& m_transport;
    MessageTable& m_messages;
    CreditPacer& m_pacer;
    uint32_t m_ingress = 0; ///< of the packet in hand
};

} // namespace ns3::themis

#endif // THEMIS_UET_RECEIVER_H
