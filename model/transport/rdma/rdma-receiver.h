// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RDMA_RECEIVER_H
#define THEMIS_RDMA_RECEIVER_H

#include "message-table.h"

namespace ns3::themis
{

/// Puts the packets of each connection in order, answers with ACKs and NAKs, and delivers messages.
class RdmaReceiver
{
  public:
    RdmaReceiver(const RdmaConfig& config, RdmaTransport& transport, MessageTable& messages)
        : m_config(config),
          m_transport(transport),
          m_messages(messages)
    {
    }

    /// \return whether a data packet is simply the next of its connection
    static bool IsNext(const Connection& connection, const Frame& packet)
    {
        return packet.sequence == static_cast<uint32_t>(connection.expected) &&
               connection.held.IsEmpty();
    }

    void AcceptData(Connection& connection, const Frame& packet, Tick now);
    /// Takes a data packet and those that followed it in a train.
    void AcceptTrain(Connection& connection, const Frame& first, uint32_t count, Tick now);
    void AcceptProbe(Connection& connection, const Frame& probe);

    uint64_t arrivedBytes = 0;  ///< of payload, duplicates included
    uint64_t progressBytes = 0; ///< the part of those that is not background traffic

  private:
    /// Handles a packet that is not simply the next. \return whether it calls for an ACK
    bool AcceptOutOfOrder(Connection& connection, const Frame& packet, uint64_t sequence);
    /// Sends a NAK for each hole among some packets.
    void ReportHoles(Connection& connection, uint64_t begin, uint64_t end);
    void Answer(Connection& connection,
                FrameType type,
                uint64_t note,
                uint8_t flags = 0,
                uint32_t attachment = 0);
    /// \return a message as this node gets it, which in a folded network was sent to another
    Message Readdress(const Connection& connection, Message message) const;
    /// \param content of a packet with Frame::FILLS
    void NoteArriving(const Connection& connection, const void* content);
    /// \param content of the last packet of a message, or of one of its stripes
    void Complete(const Connection& connection, const void* content);

    const RdmaConfig& m_config;
    RdmaTransport& m_transport;
    MessageTable& m_messages;
    std::map<std::pair<uint32_t, uint64_t>, uint32_t> m_stripesSeen; ///< by source and number
};

} // namespace ns3::themis

#endif // THEMIS_RDMA_RECEIVER_H
