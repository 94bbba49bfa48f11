// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FLOW_CONTROL_H
#define THEMIS_FLOW_CONTROL_H

#include "transmitter.h"

namespace ns3::themis
{

/**
 * Priority flow control (IEEE 802.1Qbb) on a node's links. The SharedBuffer decides which classes
 * of a port to pause; this sends those decisions to the peer, and obeys the peer's. A pause holds
 * until the frame that lifts it, unless PauseTimers give it a time.
 */
class FlowControl
{
  public:
    /// Follows the pauses of Ethernet links.
    class Observer
    {
      public:
        /// A frame with Port::decided leaves. \return the quanta for which it holds, or 0
        virtual uint16_t NoteSending(Port& port) = 0;
        /// The peer pauses some classes, for so many quanta. \return those that are to obey
        virtual uint8_t NotePaused(Port& port, uint8_t classes, uint16_t quanta) = 0;

      protected:
        ~Observer() = default;
    };

    FlowControl(NodeContext& node, Transmitter& transmitter)
        : m_node(node),
          m_transmitter(transmitter)
    {
    }

    /// Has a pause frame sent as soon as may be, if Port::pausing has changed.
    [[gnu::always_inline]] void Announce(Port& port)
    {
        if (port.pausing != port.decided)
        {
            defers ? m_node.loop.Add(m_node.GetNow() + 1, NodeEventQueue::DECIDE, port.index)
                   : Decide(port);
        }
    }

    void Decide(Port& port)
    {
        port.decided = port.pausing;
        if (port.decided != port.announced)
        {
            m_node.trains || port.replays > 0 ? SendPause(port) : m_transmitter.Activate(port);
        }
    }

    /// It decides a tick later. Else the ports' numbers would say whether a pause leaves before a
    /// packet of the same instant, and a switch that pauses could not be folded.
    bool defers = false;
    Observer* observer = nullptr;

    /// Has the present pause sent again.
    void Repeat(Port& port)
    {
        port.announced = ~port.pausing;
        Decide(port);
    }

    void SendPause(Port& port);
    void ReceivePause(Port& port, const Frame& pause);
    /// Has a port hold back these classes, and send the others.
    void Obey(Port& port, uint8_t classes);
    /// The link has failed or is repaired, and both its ends forget their pauses.
    void Reset(Port& port);

  private:
    NodeContext& m_node;
    Transmitter& m_transmitter;
};

} // namespace ns3::themis

#endif // THEMIS_FLOW_CONTROL_H
