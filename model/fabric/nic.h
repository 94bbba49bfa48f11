// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NIC_H
#define THEMIS_NIC_H

#include "train-forwarder.h"

namespace ns3::themis
{

class OutputQueues;

/**
 * Joins a node's transport to its ports; it is all that a FabricEndpoint sees of its node.
 *
 * The endpoint's data is never queued here. The endpoint
 * offers it, and a port pulls a quantum whenever it is ready to send one.
 */
class Nic
{
  public:
    Nic(NodeContext& node, Transmitter& transmitter, OutputQueues& queues, TrainForwarder& trains);

    void SetEndpoint(FabricEndpoint* endpoint);

    Fabric& GetFabric() const
    {
        return *m_node.fabric;
    }

    uint32_t GetGraphNode() const
    {
        return m_node.number;
    }

    uint32_t GetNPorts() const
    {
        return m_node.ports.size();
    }

    const Port& GetPort(uint32_t port) const
    {
        return *m_node.ports[port];
    }

    /// \return false if one port at most leads to any destination
    bool HasEqualPorts() const
    {
        return GetFabric().GetRoutes().MayBranchAtNpus();
    }

    // NodeEventLoop explains the node's time, the simulator's clock, and these calls.

    Tick GetNow() const
    {
        return m_node.GetNow();
    }

    void CatchUp();
    void HoldExact();
    void ReleaseExact();
    /// Has FabricEndpoint::Wake called at a time.
    void RequestWake(Tick clock, Tick time);
    /// The same, and the simulator's clock will show that time.
    void RequestExactWake(Tick time);

    /// \return the payload that has come in trains which the endpoint has yet to take
    uint64_t CountUntakenBytes(bool withBackground) const;
    /// \return the packets of a port's own run that have begun to leave
    uint32_t CountBegunPackets(uint32_t port, uint8_t dataClass, Tick now) const;

    // The endpoint calls these only from within Accept, Pull or Wake.

    /// Has a port pull data from the endpoint until there is no more.
    void OfferData(uint32_t port, uint8_t dataClass);
    /// Sends a frame in the class of ACKs.
    void SendAck(uint32_t port, const Frame& ack);
    /// Sends a frame of headers alone in its data class.
    void SendWithData(uint32_t port, const Frame& packet);
    /// A port is handed so many wire bytes that it, or another, has sent before.
    void NoteResending(uint32_t port, uint32_t wireBytes);
    /// Ends a port's own run after so many packets, which must include all that have begun.
    void ShortenRun(uint32_t port, uint8_t dataClass, uint32_t packets);

    /// Sends the endpoint's next packet, or train, on a port that is idle.
    void SendData(Port& port, uint8_t dataClass);

  private:
    NodeContext& m_node;
    Transmitter& m_transmitter;
    OutputQueues& m_queues;
    TrainForwarder& m_trains;
};

[[gnu::always_inline]] inline void
Nic::SendData(Port& port, uint8_t dataClass)
{
    Run& run = port.ownRuns[dataClass];
    if (run.sentBytes == run.bytes &&
        !m_node.endpoint->Pull(port.index, dataClass, run, m_node.GetNow()))
    {
        port.offered &= ~(1U << dataClass);
    }
    if (run.first.train && m_trains.TrySendOwnRun(port, dataClass))
    {
        return;
    }
    if (const uint16_t payload = std::min<uint32_t>(run.first.payload, run.bytes - run.sentBytes);
        payload > 0)
    {
        const uint8_t trafficClass = (DATA_CLASS + 2 * dataClass) | port.dateline;
        m_transmitter.Send(
            port,
            run.first,
            {run.first.sequence + run.sentPackets++, payload, trafficClass, run.GetFlags(payload)},
            m_node.GetNow());
        run.sentBytes += payload;
        port.ownPayloadBytes += run.first.type == FrameType::DATA ? payload : 0;
        if (run.reports && run.sentBytes == run.bytes)
        {
            m_node.endpoint->NoteDeparture(run, port.busyUntil);
        }
    }
    if (run.sentBytes == run.bytes && !((port.offered >> dataClass) & 1))
    {
        port.backlog &= ~(1U << (Port::OWN_DATA + dataClass));
    }
}

} // namespace ns3::themis

#endif // THEMIS_NIC_H
