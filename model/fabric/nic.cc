// SPDX-License-Identifier: GPL-2.0-only

#include "nic.h"

#include "output-queues.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

Nic::Nic(NodeContext& node, Transmitter& transmitter, OutputQueues& queues, TrainForwarder& trains)
    : m_node(node),
      m_transmitter(transmitter),
      m_queues(queues),
      m_trains(trains)
{
}

void
Nic::SetEndpoint(FabricEndpoint* endpoint)
{
    m_node.endpoint = endpoint;
}

void
Nic::CatchUp()
{
    m_node.loop.CatchUp();
}

void
Nic::HoldExact()
{
    m_node.loop.HoldExact();
}

void
Nic::ReleaseExact()
{
    m_node.loop.ReleaseExact();
}

void
Nic::RequestWake(Tick clock, Tick time)
{
    m_node.loop.Request(clock, time, NodeEventQueue::WAKE_ENDPOINT, 0);
}

void
Nic::RequestExactWake(Tick time)
{
    const Tick clock = Simulator::Now().GetTimeStep();
    RequestWake(clock, time);
    m_node.loop.RequestExactBatch(clock, time);
}

uint64_t
Nic::CountUntakenBytes(bool withBackground) const
{
    const Tick now = Simulator::Now().GetTimeStep();
    uint64_t bytes = 0;
    for (Port* port : m_node.ports)
    {
        if (port->attachedTo && port->wire.Front().destination == m_node.number &&
            (withBackground || !port->wire.Front().background))
        {
            const Wire::Entry& run = port->wire.GetRun();
            bytes +=
                std::clamp<Tick>((now - run.time + run.spacing - 1) / run.spacing, 1, run.count) *
                run.frame.payload;
        }
    }
    return bytes;
}

uint32_t
Nic::CountBegunPackets(uint32_t port, uint8_t dataClass, Tick now) const
{
    const Port& egress = *m_node.ports[port];
    const Port::Train& train = egress.train;
    const bool own = train.open && !train.source && train.dataClass == dataClass;
    return egress.ownRuns[dataClass].sentPackets - (own ? train.count - train.CountBegun(now) : 0);
}

void
Nic::OfferData(uint32_t port, uint8_t dataClass)
{
    Port& egress = *m_node.ports[port];
    if (egress.train.open && (egress.train.source || egress.train.dataClass != dataClass))
    {
        m_trains.Cut(egress);
    }
    egress.offered |= 1U << dataClass;
    egress.backlog |= 1U << (Port::OWN_DATA + dataClass);
    m_transmitter.Activate(egress);
}

void
Nic::SendAck(uint32_t port, const Frame& ack)
{
    Port& egress = *m_node.ports[port];
    const uint8_t trafficClass = ACK_CLASS | egress.dateline;
    if (!m_node.trains || !m_trains.TrySendAhead(egress, egress, ack, trafficClass))
    {
        m_queues.SendLocal(egress, ack, trafficClass);
    }
}

void
Nic::SendWithData(uint32_t port, const Frame& packet)
{
    Port& egress = *m_node.ports[port];
    m_trains.Cut(egress);

    m_queues.SendLocal(egress, packet, (DATA_CLASS + 2 * packet.dataClass) | egress.dateline);
}

void
Nic::NoteResending(uint32_t port, uint32_t wireBytes)
{
    m_node.ports[port]->resentTicks += m_node.ports[port]->GetSendingTime(wireBytes);
}

void
Nic::ShortenRun(uint32_t port, uint8_t dataClass, uint32_t packets)
{
    Port& egress = *m_node.ports[port];
    Run& run = egress.ownRuns[dataClass];
    run.bytes = packets * run.first.payload;
    run.first.flags = Frame::ENDS_QUANTUM;
    run.reports = false;
    if (run.sentPackets > packets)
    {
        m_trains.Withdraw(egress, run.sentPackets - packets, Frame::ENDS_QUANTUM);
    }
}

} // namespace ns3::themis
