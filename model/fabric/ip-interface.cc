// SPDX-License-Identifier: GPL-2.0-only

#include "ip-interface.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

IpInterface::IpInterface(NodeContext& node,
                         PortSelector& selector,
                         AdmissionControl& admission,
                         OutputQueues& queues,
                         TrainForwarder& trains)
    : m_node(node),
      m_selector(selector),
      m_admission(admission),
      m_queues(queues),
      m_trains(trains)
{
}

void
IpInterface::Send(Ptr<Packet> packet,
                  uint32_t destination,
                  uint8_t dataClass,
                  uint32_t flow,
                  bool bare)
{
    Frame& frame = m_pending.Push() = {};
    frame.type = FrameType::IP;
    frame.source = m_node.number;
    frame.destination = destination;
    frame.sequence = flow;
    frame.payload = packet->GetSize();
    frame.dataClass = dataClass;
    frame.flags = Frame::PROMPT;
    frame.attachment = m_node.fabric->Attach();
    m_node.fabric->Get(frame.attachment) = {{}, packet, bare};
    const Tick now = Simulator::Now().GetTimeStep();
    m_node.loop.Request(now, now + 1, NodeEventQueue::INJECT, 0);
}

void
IpInterface::Inject()
{
    const Frame packet = m_pending.Front();
    m_pending.Pop();
    Port& egress = m_selector.Select(packet);
    const uint8_t trafficClass = (DATA_CLASS + 2 * packet.dataClass) | egress.dateline;
    m_trains.Cut(egress);
    if (egress.pairBytes[trafficClass / 2] >= maxQueueBytes)
    {
        m_admission.Drop(egress, packet, DropReason::NO_ROOM);
    }
    else
    {
        m_queues.SendLocal(egress, packet, trafficClass);
    }
}

void
IpInterface::Receive(const Frame& frame)
{
    const Ptr<Packet> content = m_node.fabric->Get(frame.attachment).packet;
    m_node.fabric->Release(frame.attachment);
    receiver(content);
}

} // namespace ns3::themis
