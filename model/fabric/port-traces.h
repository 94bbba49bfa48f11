// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PORT_TRACES_H
#define THEMIS_PORT_TRACES_H

#include "port.h"

#include "ns3/event-id.h"
#include "ns3/mac48-address.h"
#include "ns3/packet.h"
#include "ns3/trace-source-accessor.h"
#include "ns3/traced-value.h"

namespace ns3::themis
{

/**
 * The trace sources of one port. They exist only once a sink is connected, and a frame becomes an
 * ns3::Packet only for a source that has one. A node with a traced port runs each event at its
 * time.
 */
class PortTraces
{
  public:
    using PacketTrace = TracedCallback<Ptr<const Packet>>;

    PortTraces(Port& port, Mac48Address own, Mac48Address peer);

    /// A frame starts to leave. \param queued it was in an output queue until now
    void NoteSent(const Frame& frame, Tick duration, bool queued);
    void NoteReceived(const Frame& frame);
    void NoteQueued(const Frame& frame);
    void NoteDropped(const Frame& frame, DropReason reason);
    /// \param frame as it was before \param queued it was in an output queue until now
    void NoteTrimmed(const Frame& frame, bool queued);

    // The packets of a train are shown one by one at their times, and the train is left as it is.

    /// \param run its time and spacing are those of the first bits' leaving
    void NoteReserved(const Wire::Entry& run);
    /// The last that were reserved will not leave. \param flags of the packet that ends the rest
    void NoteWithdrawn(uint32_t packets, uint8_t flags);
    /// So many packets of the train that is coming in are about to be taken off the wire.
    void NoteDetached(uint32_t arrived);
    /// \return when to call Observe next, or NEVER if that is not needed or planned already
    Tick PlanObservation();
    void Observe(Tick now);

    PacketTrace macTx;
    PacketTrace macTxDrop;
    PacketTrace macRx;
    PacketTrace phyTxBegin;
    PacketTrace phyTxEnd;
    PacketTrace phyRxEnd;
    PacketTrace phyRxDrop;
    PacketTrace sniffer;
    PacketTrace enqueue;
    PacketTrace dequeue;
    PacketTrace drop;
    PacketTrace trim;
    TracedValue<uint32_t> bytesInQueue;
    TracedValue<uint32_t> packetsInQueue;
    TracedValue<bool> paused;
    /// For the module's own recorders, which need no headers: a frame, and whether it is leaving.
    TracedCallback<const Frame&, bool> frames;

  private:
    /// Fires those of the traces that have sinks, with one packet for all. \return that, if made
    Ptr<const Packet> Fire(const Frame& frame,
                           bool leaving,
                           std::initializer_list<const PacketTrace*> traces) const;
    Ptr<const Packet> Make(const Frame& frame, bool leaving) const;
    void UpdateLevels();

    /// A pause frame holds for a limited time, so real ports repeat it. Without PauseTimers that is
    /// shown, but takes no time on the link.
    void PlanRenewal(bool leaving, uint8_t classes, uint32_t renewals);
    void Renew(bool leaving, uint32_t renewals);

    Port& m_port;
    Fifo<Wire::Entry> m_reserved;
    uint32_t m_left = 0;    ///< packets of the first of those
    uint32_t m_arrived = 0; ///< packets of the train that is coming in
    Tick m_observation = NEVER;
    std::array<EventId, 2> m_renewals; ///< coming in, and leaving
    Mac48Address m_own;
    Mac48Address m_peer;
};

/// \return the accessor of a member of the PortTraces that `Owner::GetTraces` makes on demand
template <typename Owner, typename Source>
Ptr<const TraceSourceAccessor>
MakePortTraceAccessor(Source PortTraces::*member)
{
    struct Accessor : TraceSourceAccessor
    {
        Source& Get(ObjectBase* owner) const
        {
            return dynamic_cast<Owner&>(*owner).GetTraces().*source;
        }

        bool ConnectWithoutContext(ObjectBase* owner, const CallbackBase& sink) const override
        {
            Get(owner).ConnectWithoutContext(sink);
            return true;
        }

        bool Connect(ObjectBase* owner,
                     std::string context,
                     const CallbackBase& sink) const override
        {
            Get(owner).Connect(sink, context);
            return true;
        }

        bool DisconnectWithoutContext(ObjectBase* owner, const CallbackBase& sink) const override
        {
            Get(owner).DisconnectWithoutContext(sink);
            return true;
        }

        bool Disconnect(ObjectBase* owner,
                        std::string context,
                        const CallbackBase& sink) const override
        {
            Get(owner).Disconnect(sink, context);
            return true;
        }

        Source PortTraces::*source = nullptr;
    };

    const auto accessor = Create<Accessor>();
    accessor->source = member;
    return accessor;
}

} // namespace ns3::themis

#endif // THEMIS_PORT_TRACES_H
