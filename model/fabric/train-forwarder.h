// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TRAIN_FORWARDER_H
#define THEMIS_TRAIN_FORWARDER_H

#include "ecn-marker.h"
#include "port-selector.h"
#include "transmitter.h"

namespace ns3::themis
{

/**
 * Moves packet trains: many packets of one message, at even intervals, in one event.
 *
 * A port that nothing else wants reserves its link for a whole run of packets, and puts them on its
 * wire with the times that they would have one by one. The next node attaches the train to an idle
 * port, or to its endpoint, and has nothing to do until the last packet. When anything else claims
 * a port, the train is cut: the packets that have not begun are withdrawn. The news follows the
 * train at the speed of the link, so no node learns anything early, and results do not depend on
 * the order of events.
 *
 * On a port that has had a train, two things differ from packet fidelity. ACKs and pauses are
 * express frames, which overtake on a wire of their own. And a packet that would wait in a short
 * queue reserves its time on the link at once, so the buffer does not count it; a longer queue is
 * made of single packets as ever.
 */
class TrainForwarder
{
  public:
    /// The most that may wait at a port by reservation.
    static constexpr uint64_t MAX_RESERVED_BYTES = 256 << 10;

    TrainForwarder(NodeContext& node,
                   Transmitter& transmitter,
                   PortSelector& selector,
                   const SharedBuffer& buffer,
                   const EcnMarker& marker);

    /// \return whether the port's own run leaves as a train, but for its last packet
    bool TrySendOwnRun(Port& port, uint8_t dataClass);
    /// \return whether a single frame is sent by reservation or express, past the queues
    bool TrySendAhead(Port& ingress, Port& egress, const Frame& frame, uint8_t trafficClass);

    /// \return whether the train at the front of a port's wire is passed on, or taken, whole
    bool TryAttach(Port& ingress);
    /// An attached train has come to its end, or to a packet that the link corrupts.
    void Finish(Port& ingress);

    /// Ends any train that leaves by a port with the packet that is on its way.
    void Cut(Port& egress)
    {
        if (egress.train.open)
        {
            CutOpen(egress);
        }
    }

    /// Takes back the last packets of a port's train. \param flags of the packet that then ends it
    void Withdraw(Port& egress, uint32_t packets, uint8_t flags);
    /// Learns that the peer has withdrawn packets.
    void ReceiveCut(Port& port, const Frame& cut);
    /// Goes back to single packets on a port, in both directions, until another train comes.
    void Stop(Port& port);

  private:
    /// \param run its time and spacing are those of the first bits' leaving
    void Send(Port& port, Wire::Entry run, Port* source);

    /// \param span from the start of the first packet to that of the last
    bool MayReserve(const Port& ingress, const Port& egress, Tick span = 0) const
    {
        return egress.backlog == 0 && egress.paused == 0 &&
               (egress.busyUntil <= m_node.GetNow() || MayWait(ingress, egress, span));
    }

    /// \return MayReserve, for a port that is busy
    bool MayWait(const Port& ingress, const Port& egress, Tick span) const;
    void CutOpen(Port& egress);
    /// Takes the attached packets that came before a time off the wire, and leaves the rest single.
    void Detach(Port& ingress, Tick time);
    /// Counts the wait of a packet that is about to be reserved toward the port's deepest queue.
    void NoteWait(Port& egress, uint32_t wireBytes);
    /// Takes packets off a port's wire, and adds the event for the next.
    void PopWire(Port& port, uint32_t packets);

    NodeContext& m_node;
    Transmitter& m_transmitter;
    PortSelector& m_selector;
    const SharedBuffer& m_buffer;
    const EcnMarker& m_marker;
};

[[gnu::always_inline]] inline bool
TrainForwarder::TrySendAhead(Port& ingress, Port& egress, const Frame& frame, uint8_t trafficClass)
{
    if (egress.train.count == 0 && frame.repeats == 0)
    {
        return false; // Nothing is gained on a port that has never had a train.
    }
    if (frame.train && frame.type != FrameType::DATA)
    {
        Frame ack = frame;
        ack.trafficClass = trafficClass;
        m_transmitter.SendExpress(egress, ack);
        return true;
    }
    Cut(egress);
    if (!frame.train || !MayReserve(ingress, egress))
    {
        return false;
    }
    egress.singles -= egress.singles > 0;
    NoteWait(egress, frame.GetWireSize());
    egress.lastStart = std::max(egress.busyUntil, m_node.GetNow());
    m_transmitter.Send(egress,
                       frame,
                       {frame.sequence, frame.payload, trafficClass, frame.flags},
                       egress.lastStart);
    if (egress.reservations)
    {
        egress.NoteReservation({&ingress, egress.lastStart, 1, 1, 0, 1, frame.payload},
                               m_node.GetNow());
    }
    return true;
}

[[gnu::always_inline]] inline void
TrainForwarder::NoteWait(Port& egress, uint32_t wireBytes)
{
    if (const Tick wait = egress.busyUntil - m_node.GetNow(); wait > 0)
    {
        const auto bytes = static_cast<uint64_t>(static_cast<double>(wait) / egress.ticksPerByte);
        egress.recentMaxQueuedBytes =
            std::max<uint64_t>({egress.recentMaxQueuedBytes, bytes, wireBytes});
    }
}

} // namespace ns3::themis

#endif // THEMIS_TRAIN_FORWARDER_H
