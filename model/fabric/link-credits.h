// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LINK_CREDITS_H
#define THEMIS_LINK_CREDITS_H

#include "transmitter.h"

namespace ns3::themis
{

/**
 * Credit-based flow control, as Ultra Ethernet and InfiniBand have it. Each traffic class of a link
 * has room of its own at the receiver, outside the shared buffer. The sender counts what it sends,
 * the receiver reports what has left that room, and the sender stops before it is full.
 */
class LinkCredits
{
  public:
    LinkCredits(NodeContext& node, Transmitter& transmitter)
        : m_node(node),
          m_transmitter(transmitter)
    {
    }

    /// \param bytes of room for each class; 0 for twice what the link's full rate needs
    /// \throws InputError if the link could come to a stop
    static void Enable(Port& port, uint64_t bytes);

    /// A frame leaves by a port. Its class waits, as if paused, if no full frame may follow.
    static void Consume(Port& port, const Frame& frame, Tick now);

    /// A frame that came in by a port has to wait. It keeps its room until Free.
    static void Hold(Port& ingress, const Frame& frame);
    /// A frame has come in, and has been passed on, taken, dropped or held.
    void NoteArrival(Port& ingress, const Frame& frame);
    void Free(Port& ingress, const Frame& frame);
    void ReceiveReport(Port& port, const Frame& report);

  private:
    void Report(Port& ingress, uint8_t trafficClass);

    NodeContext& m_node;
    Transmitter& m_transmitter;
};

} // namespace ns3::themis

#endif // THEMIS_LINK_CREDITS_H
