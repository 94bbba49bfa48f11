// SPDX-License-Identifier: GPL-2.0-only

#include "rdma-transport.h"

#include "congestion/presets.h"
#include "model/fabric/border.h"
#include "model/fabric/bytes.h"
#include "model/fabric/pause-cycle.h"
#include "model/topology/links.h"
#include "packed-content.h"

#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(RdmaTransport);

namespace
{

constexpr uint32_t MAX_LANES = 256;
/// A train's ACKs take their time on the link in one piece, which this keeps short.
constexpr uint64_t MAX_ACKS_PER_TRAIN = 256;
constexpr uint64_t MAX_TRAIN_BYTES = 1 << 30;

/// The plain part of a message that goes to another MPI rank.
struct Copy
{
    const void* original;
    uint64_t number;
    uint64_t bytes;
    uint64_t turn;
    MessageTag tag;
    Tick sendTime;
    uint32_t stripes;
    uint32_t source;
    uint8_t priority;
    uint8_t dataClass;
    bool hasContent;
};

} // namespace

TypeId
RdmaTransport::GetTypeId()
{
    constexpr uint32_t FIXED = TypeId::ATTR_GET | TypeId::ATTR_CONSTRUCT;
    static TypeId tid =
        TypeId("ns3::themis::RdmaTransport")
            .SetParent<MessageTransport>()
            .SetGroupName("Themis")
            .AddConstructor<RdmaTransport>()
            .AddAttribute("AckInterval",
                          "The packets that one ACK covers. A sender asks for one sooner when it "
                          "has no more for that peer, or its controller needs it.",
                          FIXED,
                          UintegerValue(16),
                          MakeUintegerAccessor(&RdmaTransport::m_ackInterval),
                          MakeUintegerChecker<uint32_t>(1, 1 << 20))
            .AddAttribute("Quantum",
                          "The bytes of one message that a port sends before a more urgent one may "
                          "overtake it, rounded down to whole packets but at least one.",
                          FIXED,
                          UintegerValue(64 << 10),
                          MakeUintegerAccessor(&RdmaTransport::m_quantumBytes),
                          MakeUintegerChecker<uint32_t>(1, 1 << 28))
            .AddAttribute("CongestionControl",
                          "none, a preset such as dcqcn, or the TypeId of a CongestionControl.",
                          FIXED,
                          StringValue("none"),
                          MakeStringAccessor(&RdmaTransport::m_controllerName),
                          MakeStringChecker())
            .AddAttribute(
                "Recovery",
                "go-back-n or selective-repeat; auto takes the second if routing reorders packets.",
                FIXED,
                StringValue("auto"),
                MakeStringAccessor(&RdmaTransport::m_recovery),
                MakeStringChecker())
            .AddAttribute("MinTimeout",
                          "The retransmission timeout is this or four round trips, and doubles at "
                          "each retry.",
                          FIXED,
                          TimeValue(MicroSeconds(100)),
                          MakeTimeAccessor(&RdmaTransport::m_minTimeout),
                          MakeTimeChecker(NanoSeconds(1), Seconds(10)))
            .AddAttribute("RetryLimit",
                          "A connection fails at the next timeout after so many in a row.",
                          FIXED,
                          UintegerValue(10),
                          MakeUintegerAccessor(&RdmaTransport::m_retryLimit),
                          MakeUintegerChecker<uint32_t>(0, 1000));
    return tid;
}

void
RdmaTransport::Attach(Ptr<FabricSwitch> nic)
{
    m_nic = PeekPointer(nic);
    m_fabric = &nic->GetFabric();
    m_nic->SetEndpoint(this);
    m_sendQueues.resize(size_t{nic->GetNPorts()} * DATA_CLASSES);
    m_payload = MAX_PAYLOAD;
    for (uint32_t port = 0; port < nic->GetNPorts(); ++port)
    {
        m_payload = std::min(m_payload, nic->GetDevice(port)->GetMtu() - ROCE_OVERHEAD);
    }
    m_quantumPackets = std::max(1U, m_quantumBytes / m_payload);
    m_ticksPerSecond = static_cast<double>(Seconds(1).GetTimeStep());

    const size_t recovery = Choose("recovery", m_recovery, RECOVERY_NAMES);
    m_selective = recovery == 0 ? nic->Reorders() : recovery == 2;
    if (!m_selective && nic->Reorders())
    {
        m_fabric->MakeLossy(); // Go-back-N throws away what comes early.
    }
    m_controllers = FindController(m_controllerName);
    if (m_controllers)
    {
        m_needs = m_controllers->Create<CongestionControl>()->GetNeeds();
    }
    if (nic->HasTrains() && (!m_controllers || m_needs.allowsBursts))
    {
        const uint64_t packets =
            std::min(MAX_ACKS_PER_TRAIN * m_ackInterval, MAX_TRAIN_BYTES / m_payload);
        m_trainPackets = std::max<uint64_t>(packets / m_quantumPackets, 1) * m_quantumPackets;
    }
}

void
RdmaTransport::DoDispose()
{
    m_nic = nullptr;
    m_pool.clear();
    m_connections.clear();
    m_connectionPool.clear();
    MessageTransport::DoDispose();
}

RdmaTransport::Counters
RdmaTransport::GetCounters() const
{
    m_nic->CatchUp();
    Counters counters = m_counters;
    counters.arrivedBytes += m_nic->CountUntakenBytes();
    for (size_t i = 0; i < m_sendQueues.size(); ++i)
    {
        if (const uint32_t bytes =
                CountRecallable(i / DATA_CLASSES, i % DATA_CLASSES, Simulator::Now().GetTimeStep()))
        {
            counters.Add(*m_sendQueues[i].inHand.connection,
                         *m_sendQueues[i].inHand.outgoing,
                         -int64_t{bytes});
        }
    }
    return counters;
}

uint32_t
RdmaTransport::GetPacketPayload() const
{
    return m_payload;
}

uint32_t
RdmaTransport::GetQuantumPackets() const
{
    return m_quantumPackets;
}

std::string
RdmaTransport::DescribeTrouble(uint32_t peer) const
{
    for (const auto& [key, connection] : m_connections)
    {
        if (connection->peer == peer &&
            (connection->unsentMessages > 0 || connection->acked < connection->sent))
        {
            if (std::string cycle = DescribePauseCycle(m_nic->GetPort(connection->port));
                !cycle.empty())
            {
                return cycle;
            }
        }
    }
    // Where no path is left, this is the one from before the failures.
    std::vector<std::string> failed;
    uint32_t node = GetNpu();
    for (const GraphLink* link : m_fabric->GetRoutes().Trace(node, peer))
    {
        const int end = link->nodes[1] == node;
        if (const Port& port = m_fabric->GetNode(node).GetPort(link->ports[end]); port.down)
        {
            failed.push_back(Concat("the link from ",
                                    port.owner->GetName(),
                                    " to ",
                                    port.peer->owner->GetName(),
                                    " is down"));
        }
        node = link->nodes[!end];
    }
    return ListNames(failed);
}

Connection&
RdmaTransport::Open(uint32_t peer, uint8_t dataClass, uint8_t lane)
{
    Connection& connection = m_connectionPool.emplace_back();
    const std::vector<uint32_t>& ports = m_fabric->GetRoutes().ListPorts(GetNpu(), peer);
    connection.peer = peer;
    connection.port = ports[lane % ports.size()];
    connection.dataClass = dataClass;
    connection.lane = lane;
    connection.dimension =
        std::max(GetNpu(), peer) >= GetNNpus()
            ? m_nic->GetPort(connection.port).dimension
            : GetNextHop(m_fabric->GetRoutes().GetTopology(), GetNpu(), peer).dimension;
    return connection;
}

Connection&
RdmaTransport::GetConnection(uint32_t peer, uint8_t dataClass, uint8_t lane)
{
    Connection*& connection = m_connections[MakeKey(peer, dataClass, lane)];
    connection = connection ? connection : &Open(peer, dataClass, lane);
    return *connection;
}

const CongestionControl::Path&
RdmaTransport::GetPath(Connection& connection)
{
    CongestionControl::Path& path = connection.path;
    if (path.lineRate == 0)
    {
        const std::vector<const GraphLink*> links =
            m_fabric->GetRoutes().Trace(GetNpu(), connection.peer);
        path.lineRate = static_cast<double>(links[0]->rateBps);
        path.packetBytes = GetWireBytes(m_payload);
        path.switches = links.size() - 1;
        for (const GraphLink* link : links)
        {
            path.baseRtt +=
                2e-12 * link->delayPs + 8.0 * (path.packetBytes + GetWireBytes(ACK_PAYLOAD)) /
                                            static_cast<double>(link->rateBps);
        }
        path.ackedRtt = path.baseRtt + 8.0 * path.packetBytes * m_ackInterval / path.lineRate;
    }
    return path;
}

Frame
RdmaTransport::MakeFrame(const Connection& connection, FrameType type) const
{
    Frame frame{};
    frame.type = type;
    frame.source = m_nic->GetGraphNode();
    frame.destination = connection.peer;
    frame.dataClass = connection.dataClass;
    frame.lane = connection.lane;
    return frame;
}

Outgoing*
RdmaTransport::NewOutgoing()
{
    if (m_unused.empty())
    {
        return &m_pool.emplace_back();
    }
    Outgoing* outgoing = m_unused.back();
    m_unused.pop_back();
    return outgoing;
}

void
RdmaTransport::DoSend(Message message, SentCallback sent)
{
    if (sent)
    {
        m_nic->HoldExact(); // Any ACK may be the one that calls back.
    }
    Outgoing* outgoing = NewOutgoing();
    const Tick now = message.sendTime.GetTimeStep();
    outgoing->unsentBytes = message.bytes;
    outgoing->message = std::move(message);
    outgoing->sent = std::move(sent);

    // The ports learn of a message one tick later. So what they send at this instant does not
    // depend on whether the caller's event runs before or after theirs.
    if (m_posted.IsEmpty() || m_posted[m_posted.GetSize() - 1].first != now)
    {
        m_nic->RequestWake(now, now + 1);
    }
    m_posted.Push() = {now, outgoing};
}

void
RdmaTransport::Prefetch(uint32_t port) const
{
    if (const Connection* connection = m_recent[port % m_recent.size()].second)
    {
        __builtin_prefetch(connection);
        __builtin_prefetch(&connection->unacked);
    }
    __builtin_prefetch(&m_sendQueues[size_t{port} * DATA_CLASSES]);
    __builtin_prefetch(&m_counters);
}

void
RdmaTransport::Refresh()
{
    if (!m_connections.empty())
    {
        m_stale = true;
        const Tick now = Simulator::Now().GetTimeStep();
        m_nic->RequestWake(now, now + 1);
    }
}

void
RdmaTransport::Wake(Tick now)
{
    if (std::exchange(m_stale, false))
    {
        for (size_t i = 0; i < m_sendQueues.size(); ++i)
        {
            Recall(i / DATA_CLASSES, i % DATA_CLASSES);
        }
        for (Connection& connection : m_connectionPool)
        {
            const std::vector<uint32_t>& ports =
                m_fabric->GetRoutes().ListPorts(GetNpu(), connection.peer);
            connection.port = ports[connection.lane % ports.size()];
            // A long train's ACKs come at its end, so their absence is no sign of a loss.
            connection.timerStart =
                m_trainPackets > 0 && connection.retries == 0 ? now : connection.timerStart;
        }
        for (SendQueue& queue :
             std::exchange(m_sendQueues, std::vector<SendQueue>(m_sendQueues.size())))
        {
            for (; !queue.turns.empty(); queue.turns.pop())
            {
                Offer(queue.turns.top());
            }
        }
        m_timerAt = now;
    }
    if (m_timerAt <= now)
    {
        CheckTimers(now);
    }
    for (; !m_pacing.empty() && std::get<Tick>(m_pacing.top()) <= now; m_pacing.pop())
    {
        Connection& connection = *std::get<Connection*>(m_pacing.top());
        connection.wakePending = false;
        Unpark(connection);
    }
    for (; !m_posted.IsEmpty() && m_posted.Front().first < now; m_posted.Pop())
    {
        Admit(m_posted.Front().second);
    }
}

void
RdmaTransport::Admit(Outgoing* outgoing)
{
    const Message& message = outgoing->message;
    const uint32_t lanes =
        m_nic->HasEqualPorts()
            ? std::min<size_t>(
                  m_fabric->GetRoutes().ListPorts(GetNpu(), message.destination).size(),
                  MAX_LANES)
            : 1;
    const uint64_t packets = lanes > 1 ? (message.bytes - 1) / m_payload + 1 : 1;
    outgoing->stripes = std::min<uint64_t>(lanes, packets);
    outgoing->number = m_turns;
    if (outgoing->stripes > 1 && outgoing->sent)
    {
        const auto left = std::make_shared<uint32_t>(outgoing->stripes);
        outgoing->sent = [left, sent = outgoing->sent] { --*left == 0 ? sent() : void(); };
    }
    const uint64_t rank =
        uint64_t{message.priority} << 56 | std::min<uint64_t>(message.turn, (1ULL << 56) - 1);
    for (uint32_t left = outgoing->stripes; left > 0; --left)
    {
        Outgoing* stripe = outgoing;
        if (left > 1)
        {
            stripe = &(*NewOutgoing() = *outgoing);
            stripe->unsentBytes = ((outgoing->unsentBytes - 1) / m_payload + 1) / left * m_payload;
            outgoing->unsentBytes -= stripe->unsentBytes;
            if (stripe->sent)
            {
                m_nic->HoldExact();
            }
        }
        Connection& connection =
            GetConnection(message.destination, message.dataClass, lanes > 1 ? m_turns % lanes : 0);

        ++connection.unsentMessages;
        if (m_controllers && !connection.controller)
        {
            connection.controller = m_controllers->Create<CongestionControl>();
            connection.controller->Start(GetPath(connection));
        }
        if (!m_fabric->IsLocal(message.destination))
        {
            PostCopy(*stripe);
        }
        Offer({rank, ++m_turns, &connection, stripe});
    }
}

void
RdmaTransport::Offer(const Turn& turn)
{
    const Connection& connection = *turn.connection;
    SendQueue& queue = m_sendQueues[connection.port * DATA_CLASSES + connection.dataClass];
    if (queue.inHand.connection && queue.inHand > turn)
    {
        Recall(connection.port, connection.dataClass);
    }
    queue.turns.push(turn);
    m_nic->OfferData(connection.port, connection.dataClass);
}

void
RdmaTransport::PostCopy(const Outgoing& outgoing)
{
    const Message& message = outgoing.message;
    const auto* content = dynamic_cast<const PortableContent*>(message.content.get());
    NS_ABORT_MSG_IF(message.content && !content,
                    "a script's own MessageContent cannot go to another MPI rank");
    std::string letter;
    Pack(letter,
         Copy{&outgoing,
              outgoing.number,
              message.bytes,
              message.turn,
              message.tag,
              message.sendTime.GetTimeStep(),
              outgoing.stripes,
              message.source,
              message.priority,
              message.dataClass,
              content != nullptr});
    Pack(letter, content ? content->Pack() : "");
    m_fabric->GetBorder()->Post(message.destination, letter);
}

void
RdmaTransport::AcceptLetter(const std::string& letter)
{
    Unpacker bytes(letter);
    const auto copy = bytes.Take<Copy>();
    const auto content = std::make_shared<PackedContent>();
    content->bytes = bytes.TakeText();
    // The sender reuses the original only after the ACK, and by then this entry is gone.
    m_copies[{copy.source, copy.original}] = {0,
                                              copy.stripes,
                                              {GetNpu(),
                                               copy.bytes,
                                               copy.tag,
                                               copy.priority,
                                               copy.turn,
                                               copy.hasContent ? content : nullptr,
                                               copy.dataClass,
                                               copy.source,
                                               TimeStep(copy.sendTime)},
                                              nullptr,
                                              copy.number};
}

} // namespace ns3::themis
