// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-net-device.h"

#include "fabric-switch.h"
#include "frame-packet.h"
#include "model/core/hash.h"

#include "ns3/abort.h"
#include "ns3/double.h"
#include "ns3/pointer.h"
#include "ns3/uinteger.h"

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(FabricNetDevice);

TypeId
FabricNetDevice::GetTypeId()
{
    const auto access = [](auto member) { return MakePortTraceAccessor<FabricNetDevice>(member); };
    static TypeId tid =
        TypeId("ns3::themis::FabricNetDevice")
            .SetParent<NetDevice>()
            .SetGroupName("Themis")
            .AddConstructor<FabricNetDevice>()
            .AddAttribute(
                "DataRate",
                "The rate at which the port sends, in bits per second on the wire. TopologyHelper "
                "sets it from the topology, and it may be changed during a run.",
                DataRateValue(DataRate(400'000'000'000)),
                MakeDataRateAccessor(&FabricNetDevice::SetDataRate, &FabricNetDevice::GetDataRate),
                MakeDataRateChecker())
            .AddAttribute("Mtu",
                          "The bytes of the largest IP packet. Of an RDMA packet, 44 are headers "
                          "and the rest is payload.",
                          TypeId::ATTR_GET | TypeId::ATTR_CONSTRUCT,
                          UintegerValue(DEFAULT_PAYLOAD + ROCE_OVERHEAD),
                          MakeUintegerAccessor(&FabricNetDevice::SetMtu, &FabricNetDevice::GetMtu),
                          MakeUintegerChecker<uint16_t>(MIN_PAYLOAD + ROCE_OVERHEAD,
                                                        MAX_PAYLOAD + ROCE_OVERHEAD))
            .AddAttribute(
                "ErrorRate",
                "The probability that a packet arrives at this port corrupted, and is dropped. "
                "Pause frames are spared, and a link with Retry sends the packet again.",
                DoubleValue(0),
                MakeDoubleAccessor(&FabricNetDevice::SetErrorRate, &FabricNetDevice::GetErrorRate),
                MakeDoubleChecker<double>(0, 1))
            .AddAttribute(
                "ReceiveErrorModel",
                "An ns-3 error model that decides which arriving packets are corrupted, beside "
                "those that ErrorRate strikes. It sees each packet with all its headers.",
                PointerValue(),
                MakePointerAccessor(&FabricNetDevice::SetErrorModel,
                                    &FabricNetDevice::GetErrorModel),
                MakePointerChecker<ErrorModel>())
            .AddAttribute("TxQueue",
                          "The port's output queues, as one object that has their trace sources.",
                          TypeId::ATTR_GET,
                          PointerValue(),
                          MakePointerAccessor(&FabricNetDevice::GetQueue),
                          MakePointerChecker<FabricQueue>())
            .AddTraceSource(
                "MacTx",
                "A packet is handed to the port for sending, before it is queued or dropped.",
                access(&PortTraces::macTx),
                "ns3::Packet::TracedCallback")
            .AddTraceSource("MacTxDrop",
                            "A packet is dropped because its output queue has no room.",
                            access(&PortTraces::macTxDrop),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource(
                "Trim",
                "A UET data packet is cut to its headers because its output queue has no room.",
                access(&PortTraces::trim),
                "ns3::Packet::TracedCallback")
            .AddTraceSource("MacRx",
                            "A packet has arrived intact, to be forwarded or delivered. Pause "
                            "frames are left out.",
                            access(&PortTraces::macRx),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource("PhyTxBegin",
                            "The first bit of a packet or pause frame leaves the port.",
                            access(&PortTraces::phyTxBegin),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource("PhyTxEnd",
                            "The last bit of a packet or pause frame has left the port.",
                            access(&PortTraces::phyTxEnd),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource("PhyRxEnd",
                            "The last bit of an intact packet or pause frame has arrived.",
                            access(&PortTraces::phyRxEnd),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource(
                "PhyRxDrop",
                "A packet is dropped because it arrived corrupted, or on a failed link.",
                access(&PortTraces::phyRxDrop),
                "ns3::Packet::TracedCallback")
            .AddTraceSource("Sniffer",
                            "A packet or pause frame starts to leave or has arrived intact, as a "
                            "packet capture would show it.",
                            access(&PortTraces::sniffer),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource("PromiscSniffer",
                            "A packet or pause frame starts to leave or has arrived intact, as a "
                            "promiscuous packet capture would show it.",
                            access(&PortTraces::sniffer),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource("Paused",
                            "Whether the other end of the link has paused any traffic class of "
                            "this port by PFC.",
                            access(&PortTraces::paused),
                            "ns3::TracedValueCallback::Bool");
    return tid;
}

Port&
FabricNetDevice::GetPort()
{
    if (m_port.owner)
    {
        m_port.owner->GetLoop().CatchUp();
    }
    return m_port;
}

PortTraces&
FabricNetDevice::GetTraces()
{
    if (!m_traces)
    {
        NS_ABORT_MSG_IF(!m_channel, "a FabricNetDevice has trace sources only while it has a link");
        m_port.owner->StopTrains(m_port);
        m_traces = std::make_unique<PortTraces>(GetPort(), m_address, GetPeer()->m_address);
        m_port.traces = m_traces.get();
        m_port.owner->GetLoop().HoldExact();
    }
    return *m_traces;
}

Ptr<FabricNetDevice>
FabricNetDevice::GetPeer() const
{
    return StaticCast<FabricNetDevice>(
        m_channel->GetDevice(PeekPointer(m_channel->GetDevice(0)) == this));
}

Ptr<FabricQueue>
FabricNetDevice::GetQueue() const
{
    if (!m_queue)
    {
        m_queue = CreateObject<FabricQueue>(const_cast<FabricNetDevice*>(this));
    }
    return m_queue;
}

void
FabricNetDevice::Attach(Ptr<FabricChannel> channel, Ptr<FabricNetDevice> peer)
{
    if (m_errorModel)
    {
        m_port.owner->GetLoop().HoldExact();
    }
    m_channel = channel;
    m_port.peer = &peer->m_port;
    UpdateImpairment();
}

void
FabricNetDevice::UpdateImpairment()
{
    const bool impaired = m_port.down || m_errorRate > 0 || m_errorModel;
    if ((impaired || m_port.impaired) && m_port.owner)
    {
        m_port.owner->StopTrains(m_port);
    }
    m_port.impaired = impaired;
    m_sparedUpTo = 0;
}

void
FabricNetDevice::SetErrorRate(double rate)
{
    GetPort(); // Earlier arrivals meet the old rate.
    if (m_port.replays > 0)
    {
        GetPeer()->GetPort();
    }
    m_errorRate = rate;
    UpdateImpairment();
}

double
FabricNetDevice::GetErrorRate() const
{
    return m_errorRate;
}

void
FabricNetDevice::SetErrorModel(Ptr<ErrorModel> model)
{
    if (model && !m_errorModel && m_port.owner)
    {
        m_port.owner->GetLoop().HoldExact(); // A model may look at the clock.
    }
    m_errorModel = model;
    UpdateImpairment();
}

Ptr<ErrorModel>
FabricNetDevice::GetErrorModel() const
{
    return m_errorModel;
}

inline bool
FabricNetDevice::Strikes(bool data, uint64_t number, uint64_t salt) const
{
    m_port.owner->GetFabric().BreakSymmetry("a link may lose packets");
    // Loss has draws of its own, so a rate that never strikes moves no mark. Data and the rest
    // have theirs apart, so trains, whose ACKs come in another order, lose the same packets.
    return ToUniform(Mix(Mix(~salt, 2ULL * m_port.index + data), number)) < m_errorRate;
}

uint32_t
FabricNetDevice::CountSpared(uint32_t limit, uint64_t salt)
{
    if (m_port.down || m_errorModel)
    {
        return 0;
    }
    const uint64_t next = m_lossDraws[1];
    m_sparedUpTo = std::exchange(m_sparedSalt, salt) == salt ? std::max(m_sparedUpTo, next) : next;
    while (m_sparedUpTo < next + limit && !Strikes(true, m_sparedUpTo, salt))
    {
        ++m_sparedUpTo;
    }
    return std::min<uint64_t>(m_sparedUpTo - next, limit);
}

void
FabricNetDevice::NoteSpared(uint32_t packets)
{
    m_lossDraws[1] += packets;
}

bool
FabricNetDevice::Corrupts(const Frame& frame, uint64_t salt)
{
    const bool data = frame.type == FrameType::DATA;
    return Strikes(data, m_lossDraws[data]++, salt);
}

bool
FabricNetDevice::Loses(const Frame& frame, uint64_t salt)
{
    if (m_port.down || frame.type == FrameType::PAUSE)
    {
        return m_port.down;
    }
    // With link-level retry the sender has drawn already.
    return (m_port.replays == 0 && Corrupts(frame, salt)) ||
           (m_errorModel &&
            m_errorModel->IsCorrupt(
                MakePacket(frame, GetPeer()->m_address, m_address, m_port.owner->GetFabric())));
}

void
FabricNetDevice::SetLinkUp(bool up)
{
    m_port.owner->SetDown(m_port, !up);
    UpdateImpairment();
    m_linkChanged();
}

void
FabricNetDevice::SetDataRate(DataRate rate)
{
    NS_ABORT_MSG_IF(rate.GetBitRate() == 0, "a FabricNetDevice's DataRate must be above 0");
    m_rate = rate;
    if (m_port.owner)
    {
        m_port.owner->StopTrains(m_port);
    }
    GetPort().ticksPerByte =
        8 * static_cast<double>(Seconds(1).GetTimeStep()) / static_cast<double>(rate.GetBitRate());
    m_port.NoteLinkChange();
}

DataRate
FabricNetDevice::GetDataRate() const
{
    return m_rate;
}

void
FabricNetDevice::SetIfIndex(uint32_t index)
{
    m_ifIndex = index;
}

uint32_t
FabricNetDevice::GetIfIndex() const
{
    return m_ifIndex;
}

Ptr<Channel>
FabricNetDevice::GetChannel() const
{
    return m_channel;
}

void
FabricNetDevice::SetAddress(Address address)
{
    m_address = Mac48Address::ConvertFrom(address);
}

Address
FabricNetDevice::GetAddress() const
{
    return m_address;
}

bool
FabricNetDevice::SetMtu(uint16_t mtu)
{
    // Transports and headroom are sized when the link is built.
    if (m_port.peer || mtu < MIN_PAYLOAD + ROCE_OVERHEAD || mtu > MAX_PAYLOAD + ROCE_OVERHEAD)
    {
        return false;
    }
    m_mtu = mtu;
    m_port.maxWireBytes = GetWireBytes(mtu - ROCE_OVERHEAD);
    return true;
}

uint16_t
FabricNetDevice::GetMtu() const
{
    return m_mtu;
}

bool
FabricNetDevice::IsLinkUp() const
{
    return m_port.peer != nullptr && !m_port.down;
}

void
FabricNetDevice::AddLinkChangeCallback(Callback<void> callback)
{
    m_linkChanged.ConnectWithoutContext(callback);
}

bool
FabricNetDevice::IsBroadcast() const
{
    return false;
}

Address
FabricNetDevice::GetBroadcast() const
{
    return Mac48Address::GetBroadcast();
}

bool
FabricNetDevice::IsMulticast() const
{
    return false;
}

Address
FabricNetDevice::GetMulticast(Ipv4Address group) const
{
    return Mac48Address::GetMulticast(group);
}

Address
FabricNetDevice::GetMulticast(Ipv6Address group) const
{
    return Mac48Address::GetMulticast(group);
}

bool
FabricNetDevice::IsBridge() const
{
    return false;
}

bool
FabricNetDevice::IsPointToPoint() const
{
    return true;
}

bool
FabricNetDevice::Send(Ptr<Packet> packet, const Address& to, uint16_t protocol)
{
    return SendFrom(packet, m_address, to, protocol);
}

bool
FabricNetDevice::SendFrom(Ptr<Packet> /* packet */,
                          const Address& /* from */,
                          const Address& /* to */,
                          uint16_t /* protocol */)
{
    // Dropping these in silence would pass for a network without that traffic.
    NS_FATAL_ERROR(
        "a protocol stack cannot use a FabricNetDevice itself; call TopologyHelper::InstallIp");
}

Ptr<Node>
FabricNetDevice::GetNode() const
{
    return m_node;
}

void
FabricNetDevice::SetNode(Ptr<Node> node)
{
    m_node = node;
}

bool
FabricNetDevice::NeedsArp() const
{
    return false;
}

void
FabricNetDevice::SetReceiveCallback(ReceiveCallback /* callback */)
{
    // Node sets one on every device; no frame is meant for it.
}

void
FabricNetDevice::SetPromiscReceiveCallback(PromiscReceiveCallback /* callback */)
{
}

bool
FabricNetDevice::SupportsSendFrom() const
{
    return false;
}

void
FabricNetDevice::DoDispose()
{
    m_port.owner = nullptr;
    m_port.traces = nullptr;
    m_traces.reset(); // Closes the files of its sinks.

    m_node = nullptr;
    m_errorModel = nullptr;
    m_channel = nullptr;
    NetDevice::DoDispose();
}

} // namespace ns3::themis
