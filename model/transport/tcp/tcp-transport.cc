// SPDX-License-Identifier: GPL-2.0-only

#include "tcp-transport.h"

#include "model/core/text.h"
#include "model/fabric/fabric-switch.h"
#include "model/fabric/frame-packet.h"
#include "model/topology/crossings.h"
#include "model/topology/links.h"
#include "model/transport/journeys/journey-log.h"
#include "model/transport/packed-content.h"

#include "ns3/boolean.h"
#include "ns3/inet-socket-address.h"
#include "ns3/ipv4.h"
#include "ns3/log.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/tcp-cubic.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/tcp-socket-factory.h"
#include "ns3/uinteger.h"

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisTcpTransport");

NS_OBJECT_ENSURE_REGISTERED(TcpTransport);

namespace
{

constexpr uint32_t RECORD_HEADER = 16;
constexpr uint32_t QUANTUM = 64 << 10;
/// IPv4 and TCP. Data goes one way, so its segments have no options.
constexpr uint32_t SEGMENT_OVERHEAD = 40;
// A socket's buffers, in bytes.
constexpr uint32_t USUAL_BUFFER = 1 << 20;
constexpr uint32_t LARGEST_BUFFER = 1 << 30;

/// The first bytes of a connection.
struct Greeting
{
    uint32_t npu;
    uint32_t sender;
};

/// \return bytes for twice the largest bandwidth-delay product of a first hop
uint32_t
SizeSocketBuffer(const Topology& topology)
{
    double product = 0;
    for (uint32_t peer = 1; peer < topology.GetNNpus(); ++peer)
    {
        const Hop hop = GetNextHop(topology, 0, peer);
        product = std::max(product, 2 * hop.latencyPs / hop.psPerByte);
    }
    return static_cast<uint32_t>(std::clamp<double>(2 * product, USUAL_BUFFER, LARGEST_BUFFER));
}

} // namespace

TypeId
TcpTransport::GetTypeId()
{
    constexpr uint32_t FIXED = TypeId::ATTR_GET | TypeId::ATTR_CONSTRUCT;
    static TypeId tid =
        TypeId("ns3::themis::TcpTransport")
            .SetParent<MessageTransport>()
            .SetGroupName("Themis")
            .AddConstructor<TcpTransport>()
            .AddAttribute("Port",
                          "The TCP port on which each NPU listens for its peers.",
                          FIXED,
                          UintegerValue(5001),
                          MakeUintegerAccessor(&TcpTransport::m_port),
                          MakeUintegerChecker<uint16_t>(1))
            .AddAttribute("SocketBuffer",
                          "The size in bytes of each socket's send buffer, and of its receive "
                          "buffer. On the module's fabric, unless it is set, it grows to twice the "
                          "bandwidth-delay product of an NPU's links.",
                          FIXED,
                          UintegerValue(USUAL_BUFFER),
                          MakeUintegerAccessor(&TcpTransport::m_bufferBytes),
                          MakeUintegerChecker<uint32_t>(2 * QUANTUM, LARGEST_BUFFER))
            .AddAttribute("MinTimeout",
                          "The shortest retransmission timeout of each socket, and its timeout for "
                          "connecting. It replaces ns-3's default of a second, which suits the "
                          "Internet and not a cluster.",
                          FIXED,
                          TimeValue(MilliSeconds(5)),
                          MakeTimeAccessor(&TcpTransport::m_minTimeout),
                          MakeTimeChecker(MicroSeconds(10)));
    return tid;
}

TransportKind
TcpTransport::GetKind()
{
    const auto install = [](const NodeContainer& npus,
                            const NodeContainer& /* switches */,
                            const AttributeMap& attributes) {
        Install(npus, attributes, nullptr);
        return std::vector<Ptr<MessageTransport>>();
    };
    return {GetTypeId(), true, false, install};
}

void
TcpTransport::Install(const NodeContainer& npus, AttributeMap attributes, AddressMap getAddress)
{
    std::vector<Ipv4Address> addresses;
    for (auto node = npus.Begin(); node != npus.End(); ++node)
    {
        // Interface 0 is the loopback.
        const auto ip = (*node)->GetObject<Ipv4>();
        if (!ip || ip->GetNInterfaces() < 2 || ip->GetNAddresses(1) == 0)
        {
            throw InputError(Concat("node ", (*node)->GetId(), " has no IPv4 address"));
        }
        if ((*node)->GetObject<MessageTransport>())
        {
            throw InputError(Concat(
                "node ",
                (*node)->GetId(),
                " has a transport already; call TopologyHelper::OmitTransport before its Install"));
        }
        addresses.push_back(ip->GetAddress(1, 0).GetLocal());
    }
    const auto directory = std::make_shared<Directory>();
    directory->getAddress =
        getAddress ? std::move(getAddress)
                   : [addresses](uint32_t /* from */, uint32_t to) { return addresses[to]; };
    if (npus.GetN() > 0 && npus.Get(0)->GetObject<FabricSwitch>())
    {
        directory->routes = &npus.Get(0)->GetObject<FabricSwitch>()->GetFabric().GetRoutes();
        const uint32_t bytes = SizeSocketBuffer(directory->routes->GetTopology());
        Suggest(attributes, GetTypeId(), "SocketBuffer", UintegerValue(bytes));
    }
    const ObjectFactory factory = MakeFactory(GetTypeId(), attributes);
    for (uint32_t npu = 0; npu < npus.GetN(); ++npu)
    {
        const auto transport = factory.Create<TcpTransport>();
        transport->SetNpu(npu, npus.GetN());
        npus.Get(npu)->AggregateObject(transport);
        transport->Attach(directory);
        directory->transports.push_back(PeekPointer(transport));
    }
}

void
TcpTransport::Attach(std::shared_ptr<const Directory> directory)
{
    m_directory = std::move(directory);
    const auto ip = GetObject<Ipv4>();
    m_segmentBytes = QUANTUM;
    for (uint32_t interface = 1; interface < ip->GetNInterfaces(); ++interface)
    {
        m_segmentBytes = std::min(m_segmentBytes, ip->GetMtu(interface) - SEGMENT_OVERHEAD);
    }
    m_listener = MakeSocket();
    m_listener->Bind(InetSocketAddress(Ipv4Address::GetAny(), m_port));
    m_listener->Listen();
    m_listener->SetAcceptCallback(MakeNullCallback<bool, Ptr<Socket>, const Address&>(),
                                  MakeCallback(&TcpTransport::Accepted, this));
}

void
TcpTransport::DoDispose()
{
    m_listener = nullptr;
    m_senders.clear();
    m_sources.clear();
    m_pools.clear();
    m_directory = nullptr;
    MessageTransport::DoDispose();
}

uint32_t
TcpTransport::GetPacketPayload() const
{
    return m_segmentBytes;
}

uint32_t
TcpTransport::GetQuantumPackets() const
{
    return m_bufferBytes / m_segmentBytes;
}

uint64_t
TcpTransport::GetProgress() const
{
    return m_progress;
}

MessageTransport::Counters
TcpTransport::GetCounters() const
{
    return m_counters;
}

Ptr<Socket>
TcpTransport::MakeSocket() const
{
    const Ptr<Socket> socket =
        Socket::CreateSocket(GetObject<Node>(), TcpSocketFactory::GetTypeId());
    socket->SetAttribute("SegmentSize", UintegerValue(m_segmentBytes));
    socket->SetAttribute("SndBufSize", UintegerValue(m_bufferBytes));
    socket->SetAttribute("RcvBufSize", UintegerValue(m_bufferBytes));
    socket->SetAttribute("TcpNoDelay", BooleanValue(true));
    // Timestamps count milliseconds, in which these round trips take no time.
    socket->SetAttribute("Timestamp", BooleanValue(false));
    socket->SetAttribute("MinRto", TimeValue(m_minTimeout));
    socket->SetAttribute("ConnTimeout", TimeValue(m_minTimeout));
    socket->SetAttribute("PersistTimeout", TimeValue(m_minTimeout));
    socket->SetAttribute("ClockGranularity", TimeValue(MicroSeconds(1)));
    socket->SetAttribute("DelAckTimeout", TimeValue(m_minTimeout / 100));
    TypeIdValue congestionControl;
    GetObject<TcpL4Protocol>()->GetAttribute("SocketType", congestionControl);
    if (m_directory->routes && congestionControl.Get() == TcpCubic::GetTypeId())
    {
        // HyStart counts in milliseconds, and would end slow start far too soon on these links.
        DynamicCast<TcpSocketBase>(socket)->SetCongestionControlAlgorithm(
            CreateObjectWithAttributes<TcpCubic>("HyStart", BooleanValue(false)));
    }
    return socket;
}

TcpTransport::Sender&
TcpTransport::FindSender(const Message& message)
{
    std::vector<Sender*>& pool = m_pools[{message.destination, message.dataClass, message.flow}];
    for (Sender* sender : pool)
    {
        if (!message.flow ||
            (sender->queue.empty() && sender->socket->GetTxAvailable() == m_bufferBytes))
        {
            return *sender;
        }
    }
    Sender& sender = m_senders.emplace_back();
    pool.push_back(&sender);
    sender.index = m_senders.size() - 1;
    sender.peer = message.destination;
    sender.socket = MakeSocket();
    sender.socket->SetConnectCallback(MakeBoundCallback(&Connected, this, &sender),
                                      MakeBoundCallback(&Broken, this, &sender));
    sender.socket->SetCloseCallbacks(MakeBoundCallback(&Broken, this, &sender),
                                     MakeBoundCallback(&Broken, this, &sender));
    sender.socket->SetSendCallback(MakeBoundCallback(&Freed, this, &sender));
    sender.socket->TraceConnectWithoutContext("Tx", MakeBoundCallback(&Transmitted, this, &sender));
    if (sender.socket->Bind() != 0)
    {
        Fail(Concat("NPU ",
                    GetNpu(),
                    " has too many TCP connections open to find a port for another"));
    }
    else if (sender.socket->Connect(
                 InetSocketAddress(m_directory->getAddress(GetNpu(), sender.peer), m_port)) != 0)
    {
        Fail(Concat("NPU ", GetNpu(), " has no route to NPU ", sender.peer));
    }
    // Only now, since some releases of ns-3 reset it on connecting.
    sender.socket->SetIpTos(message.dataClass == 0 ? 0 : GetIpPrecedence(message.dataClass) << 5);
    return sender;
}

void
TcpTransport::Reconsider(uint32_t peer)
{
    for (auto pool = m_pools.lower_bound({peer, 0, false});
         pool != m_pools.end() && std::get<0>(pool->first) == peer;
         ++pool)
    {
        for (Sender* sender : pool->second)
        {
            Simulator::ScheduleNow(&TcpTransport::Write, this, sender);
        }
    }
}

void
TcpTransport::DoSend(Message message, SentCallback sent)
{
    JourneyLog::AdmitAnywhere(message);
    Sender& sender = FindSender(message);
    const std::pair rank(message.priority, message.turn);
    const uint64_t bytes = message.bytes;
    sender.queue.emplace(rank, Pending{std::move(message), std::move(sent), bytes});
    Simulator::ScheduleNow(&TcpTransport::Write, this, &sender);
}

void
TcpTransport::Connected(TcpTransport* self, Sender* sender, Ptr<Socket> socket)
{
    NS_LOG_INFO("NPU " << self->GetNpu() << " has connected to NPU " << sender->peer);
    const Greeting greeting = {self->GetNpu(), sender->index};
    socket->Send(reinterpret_cast<const uint8_t*>(&greeting), sizeof greeting, 0);
    sender->written = sizeof greeting;
    sender->connected = true;
    self->Write(sender);
}

void
TcpTransport::Broken(TcpTransport* self, Sender* sender, Ptr<Socket> /* socket */)
{
    sender->connected = false;
    if (self->Judge(sender->peer, Time(0)) != Verdict::FAIL)
    {
        // The next message to that peer opens another connection.
        for (auto& [key, pool] : self->m_pools)
        {
            pool.erase(std::remove(pool.begin(), pool.end(), sender), pool.end());
        }
        return;
    }
    self->Fail(Concat("NPU ",
                      self->GetNpu(),
                      " waits for NPU ",
                      sender->peer,
                      ", and their TCP connection has timed out"));
}

void
TcpTransport::Freed(TcpTransport* self, Sender* sender, Ptr<Socket> /* socket */, uint32_t room)
{
    while (!sender->unacked.empty() &&
           sender->unacked.front().first + (self->m_bufferBytes - room) <= sender->written)
    {
        const SentCallback sent = std::move(sender->unacked.front().second);
        sender->unacked.pop_front();
        sent();
    }
    self->Write(sender);
}

void
TcpTransport::Transmitted(TcpTransport* self,
                          Sender* sender,
                          Ptr<const Packet> packet,
                          const TcpHeader& header,
                          Ptr<const TcpSocketBase> /* socket */)
{
    if (packet->GetSize() > 0)
    {
        self->m_counters.retransmissions += header.GetSequenceNumber() < sender->highest;
        sender->highest =
            std::max(sender->highest,
                     header.GetSequenceNumber() + static_cast<int32_t>(packet->GetSize()));
    }
}

void
TcpTransport::Write(Sender* sender)
{
    while (sender->connected)
    {
        const auto next =
            std::find_if(sender->queue.begin(), sender->queue.end(), [this](const auto& entry) {
                return !IsHeld(entry.second.message);
            });
        if (next == sender->queue.end())
        {
            return;
        }
        Pending& pending = next->second;
        const uint32_t bytes = std::min<uint64_t>(pending.unwritten, QUANTUM);
        if (sender->socket->GetTxAvailable() < RECORD_HEADER + bytes)
        {
            return;
        }
        sender->written += RECORD_HEADER + bytes;
        const uint64_t before = pending.message.bytes - pending.unwritten;
        const uint64_t early = GetEarlyBytes(pending.message);
        pending.unwritten -= bytes;
        Record& record = sender->records.emplace_back(Record{RECORD_HEADER + bytes,
                                                             !IsProgress(pending.message),
                                                             pending.unwritten == 0,
                                                             {}});
        if (record.ends || (before < early && early <= before + bytes))
        {
            record.message = pending.message;
        }
        if (record.ends)
        {
            if (pending.sent)
            {
                sender->unacked.emplace_back(sender->written, std::move(pending.sent));
            }
            sender->queue.erase(next);
        }
        sender->socket->Send(Create<Packet>(RECORD_HEADER + bytes));
    }
}

void
TcpTransport::Accepted(Ptr<Socket> socket, const Address& /* from */)
{
    socket->SetRecvCallback(MakeCallback(&TcpTransport::Read, this));
}

void
TcpTransport::Read(Ptr<Socket> socket)
{
    if (m_sources.count(socket) == 0)
    {
        Greeting greeting{};
        if (socket->GetRxAvailable() < sizeof greeting)
        {
            return;
        }
        socket->Recv(reinterpret_cast<uint8_t*>(&greeting), sizeof greeting, 0);
        m_sources[socket] = &m_directory->transports[greeting.npu]->m_senders[greeting.sender];
    }
    std::deque<Record>& records = m_sources[socket]->records;
    while (socket->GetRxAvailable() > 0)
    {
        NS_ASSERT_MSG(!records.empty(), "more bytes have come than were written");
        Record& record = records.front();
        const uint32_t bytes = socket->Recv(record.unread, 0)->GetSize();
        m_progress += record.background ? 0 : bytes;
        if ((record.unread -= bytes) == 0)
        {
            const Record whole = std::move(record);
            records.pop_front();
            if (whole.ends && m_directory->routes)
            {
                const Message& message = *whole.message;
                CountPayload(m_counters,
                             GetCrossedDimensions(*m_directory->routes, message.source, GetNpu()),
                             message,
                             message.bytes);
            }
            if (whole.message)
            {
                whole.ends ? Deliver(*whole.message) : NoteArriving(*whole.message);
            }
        }
    }
}

} // namespace ns3::themis
