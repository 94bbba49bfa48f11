// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TRANSMITTER_H
#define THEMIS_TRANSMITTER_H

#include "node-context.h"

namespace ns3::themis
{

/// Serialises frames onto a node's links, counts them, and tells the neighbours when they arrive.
class Transmitter
{
  public:
    explicit Transmitter(NodeContext& node)
        : m_node(node)
    {
    }

    /// Gives a port a TRANSMIT event for when it is idle, if it has something to send.
    [[gnu::always_inline]] void Activate(Port& port)
    {
        if (!port.due && port.HasWork())
        {
            port.due = true;
            m_node.loop.Add(std::max(port.busyUntil, m_node.GetNow()),
                            NodeEventQueue::TRANSMIT,
                            port.index);
        }
    }

    /// \param start of the first bit; later than now only for a reservation
    /// \param queued the frame was in an output queue until now
    [[gnu::always_inline]] void Send(Port& port,
                                     const Frame& frame,
                                     Wire::Stamp stamp,
                                     Tick start,
                                     bool queued = false)
    {
        NS_ASSERT_MSG(start >= port.busyUntil, "a port sends one frame at a time");
        ++port.sent[static_cast<size_t>(frame.type)];
        const uint32_t wireBytes = frame.GetWireSize(stamp.payload);
        const Tick duration = port.GetSendingTime(wireBytes);
        port.sentWireBytes += wireBytes;
        port.busyTicks += duration;
        port.busyUntil = start + duration;
        if ((port.replays | uint8_t{port.counted}) != 0 &&
            !PassLinkLayer(port, stamp.Apply(frame), queued))
        {
            return;
        }
        // A link whose delay was just shortened still delivers in order, and no faster than its
        // rate.
        const Tick arrival = port.lastArrival =
            std::max(port.busyUntil + port.delay, port.lastArrival + duration);

        if (IsSoon(port, arrival))
        {
            stamp.Write(Post(port, arrival, NodeEventQueue::RECEIVE) = frame);
        }
        else
        {
            Wire& wire = port.peer->wire;
            if (wire.IsEmpty())
            {
                Notify(port, arrival, NodeEventQueue::RECEIVE);
            }
            wire.Push(frame, stamp, arrival, duration);
        }
        if (stamp.flags & Frame::PROMPT)
        {
            RequestExactArrival(port, frame.destination, arrival);
        }
        if (PassageObserver::Follows(frame, stamp.flags) && m_node.fabric->observer)
        {
            m_node.fabric->observer->NoteLeaving(port, frame, start, duration);
        }
        if (port.traces)
        {
            Trace(port, stamp.Apply(frame), start, queued);
        }
    }

    /// Reserves the link for a run of data packets.
    /// \param run its time and spacing are those of the first bits' leaving
    void SendTrain(Port& port, Wire::Entry run);

    /// Sends a short frame that overtakes trains. Its time on the link is made up after them.
    void SendExpress(Port& port, const Frame& frame);

    /// Sends a few bits that ride between frames, and so take none of the link's time.
    void Signal(Port& port, const Frame& frame);

    /// Has a traced port show the packets of its trains and reservations at their own times.
    void ScheduleObservation(Port& port);

  private:
    /// \return whether a frame goes to the neighbour's Inbox, and not onto the wire
    bool IsSoon(const Port& port, Tick arrival) const
    {
        // A sampler looks at the wire to see whether anything is on its way.
        return port.peerLoop && !port.reservations &&
               port.peerLoop->IsSoon(m_node.loop.GetClock(), arrival);
    }

    [[gnu::always_inline]] Frame& Post(const Port& port, Tick arrival, NodeEventQueue::Task task)
    {
        return port.peerLoop->Post(m_node.loop.GetClock(), arrival, task, port.peerIndex);
    }

    /// Applies the link's retry and credits to a frame that begins to leave.
    /// \return false if the link gives it up
    bool PassLinkLayer(Port& port, const Frame& frame, bool queued);

    /// Tells the neighbour of the first frame on a wire that is empty.
    void Notify(Port& port, Tick arrival, NodeEventQueue::Task task);
    void RequestExactArrival(const Port& port, uint32_t destination, Tick arrival);
    void Trace(Port& port, const Frame& frame, Tick start, bool queued);

    NodeContext& m_node;
};

} // namespace ns3::themis

#endif // THEMIS_TRANSMITTER_H
