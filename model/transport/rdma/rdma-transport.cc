// SPDX-License-Identifier: GPL-2.0-only

#include "rdma-transport.h"

#include "model/fabric/pause-cycle.h"
#include "model/topology/crossings.h"
#include "model/transport/congestion/presets.h"

#include "ns3/boolean.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <set>
#include <utility>

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(RdmaTransport);

namespace
{

/// A train's ACKs take their time on the link in one piece, which this keeps short.
constexpr uint64_t MAX_ACKS_PER_TRAIN = 256;
constexpr uint64_t MAX_TRAIN_BYTES = 1 << 30;
constexpr size_t MAX_NAMED_LINKS = 4;
const std::vector<std::string> RECOVERY_NAMES = {"auto", "go-back-n", "selective-repeat"};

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
                          "How many data packets a receiver covers with one ACK. A sender asks for "
                          "an ACK sooner when it has no more to send to the peer, or its "
                          "congestion control needs feedback.",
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
                          "The congestion control of every connection: none, for sending at line "
                          "rate; a preset such as dcqcn, hpcc, timely, swift or dctcp; or the "
                          "TypeId name of a subclass of CongestionControl. UetTransport takes "
                          "nscc, which is its default, rccc or both.",
                          FIXED,
                          StringValue("none"),
                          MakeStringAccessor(&RdmaTransport::m_controllerName),
                          MakeStringChecker())
            .AddAttribute("Recovery",
                          "How lost packets are sent again: go-back-n, selective-repeat, or auto, "
                          "which takes selective repeat if routing reorders packets or PFC is off "
                          "or has a watchdog, "
                          "and else go-back-N.",
                          FIXED,
                          StringValue("auto"),
                          MakeStringAccessor(&RdmaTransport::m_recoveryName),
                          MakeStringChecker())
            .AddAttribute("MinTimeout",
                          "The shortest retransmission timeout. A sender that has had no ACK for "
                          "this time, or for four round trips if they take longer, probes the "
                          "receiver for what is missing. The timeout doubles each time it expires.",
                          FIXED,
                          TimeValue(MicroSeconds(100)),
                          MakeTimeAccessor(&RdmaTransport::m_minTimeout),
                          MakeTimeChecker(NanoSeconds(1), Seconds(10)))
            .AddAttribute("RetryLimit",
                          "How many retries in a row a connection makes before it gives up and the "
                          "run fails. A timeout does not count as a retry if the peer answers a "
                          "probe and lacks nothing.",
                          FIXED,
                          UintegerValue(10),
                          MakeUintegerAccessor(&RdmaTransport::m_retryLimit),
                          MakeUintegerChecker<uint32_t>(0, 1000))
            .AddTraceSource("NewController",
                            "A queue pair has been given its CongestionControl, which is about to "
                            "start. A sink gets the controller, whose Rate and Window it can then "
                            "trace, and the peer's number. Each flow has a controller of its own.",
                            MakeTraceSourceAccessor(&RdmaTransport::m_newControllerTrace),
                            "ns3::themis::CongestionControl::CreatedTracedCallback");
    return tid;
}

TransportKind
RdmaTransport::GetKind()
{
    return {GetTypeId(), false, true, &Install, &Configure};
}

void
RdmaTransport::Configure(AttributeMap& attributes)
{
    const auto sample = MakeFactory(GetTypeId(), attributes).Create<RdmaTransport>();
    Choose("recovery", sample->m_recoveryName, RECOVERY_NAMES);
    SuggestMarking(sample->m_controllerName, attributes);
}

std::vector<Ptr<MessageTransport>>
RdmaTransport::Install(const NodeContainer& npus,
                       const NodeContainer& switches,
                       const AttributeMap& attributes)
{
    const ObjectFactory factory = MakeFactory(GetTypeId(), attributes);
    const std::optional<ObjectFactory> controllers =
        FindController(factory.Create<RdmaTransport>()->m_controllerName, attributes);
    return InstallEach(factory, npus, switches, [&](RdmaTransport& transport) {
        transport.m_config.controllers = controllers;
    });
}

std::vector<Ptr<MessageTransport>>
RdmaTransport::InstallEach(const ObjectFactory& factory,
                           const NodeContainer& npus,
                           const NodeContainer& switches,
                           const std::function<void(RdmaTransport&)>& prepare)
{
    const NodeContainer nodes(npus, switches);
    std::vector<Ptr<MessageTransport>> inSwitches;
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        const auto nic = (*node)->GetObject<FabricSwitch>();
        const auto transport = factory.Create<RdmaTransport>();
        transport->SetNpu(nic->GetGraphNode(), nic->GetFabric().GetRoutes().GetNetwork().npus);
        prepare(*transport);
        transport->Attach(nic);
        if (transport->GetNpu() < transport->GetNNpus())
        {
            (*node)->AggregateObject(transport);
        }
        else
        {
            inSwitches.emplace_back(transport);
        }
    }
    return inSwitches;
}

void
RdmaTransport::Attach(Ptr<FabricSwitch> nic)
{
    m_config.nic = &nic->GetNic();
    m_config.fabric = &nic->GetFabric();
    m_config.nic->SetEndpoint(this);
    m_scheduler.SetNPorts(nic->GetNPorts());
    m_config.ackInterval = m_ackInterval;
    m_config.retryLimit = m_retryLimit;
    m_config.minTimeout = m_minTimeout;
    m_config.payload = MAX_PAYLOAD;
    for (uint32_t port = 0; port < nic->GetNPorts(); ++port)
    {
        m_config.payload =
            std::min(m_config.payload, nic->GetDevice(port)->GetMtu() - ROCE_OVERHEAD);
    }
    m_config.quantumPackets = std::max(1U, m_quantumBytes / m_config.payload);
    m_config.ticksPerSecond = static_cast<double>(Seconds(1).GetTimeStep());

    const size_t recovery = Choose("recovery", m_recoveryName, RECOVERY_NAMES);
    BooleanValue pfc;
    nic->GetAttribute("Pfc", pfc);
    TimeValue watchdog;
    nic->GetAttribute("Watchdog", watchdog);
    m_config.watched = watchdog.Get().IsStrictlyPositive();
    m_config.reorders = nic->Reorders();
    m_config.spreads =
        !m_config.reorders && MayHaveEqualPaths(m_config.fabric->GetRoutes().GetTopology());
    // Go-back-N throws away what comes early, so it collapses behind a queue that drops.
    m_config.selective =
        recovery == 0 ? m_config.reorders || !pfc.Get() || m_config.watched : recovery == 2;
    if (m_config.controllers)
    {
        m_config.needs = m_config.controllers->Create<CongestionControl>()->GetNeeds();
    }
    if (nic->HasTrains())
    {
        const uint64_t packets =
            std::min(MAX_ACKS_PER_TRAIN * m_config.ackInterval, MAX_TRAIN_BYTES / m_config.payload);
        m_config.trainPackets =
            std::max<uint64_t>(packets / m_config.quantumPackets, 1) * m_config.quantumPackets;
    }
}

void
RdmaTransport::DoDispose()
{
    m_config.nic = nullptr;
    m_messages.Clear();
    m_queuePairs.GetAll().clear();
    MessageTransport::DoDispose();
}

MessageTransport::Counters
RdmaTransport::GetCounters() const
{
    m_config.nic->CatchUp();
    Counters counters = m_sender.GetCounters();
    counters.arrivedBytes = m_receiver.arrivedBytes + m_config.nic->CountUntakenBytes(true);
    m_scheduler.DeductRecallable(counters, Simulator::Now().GetTimeStep());
    for (const Connection& connection : m_queuePairs.GetAll())
    {
        counters.sentPackets += connection.sent;
        counters.acknowledgedPackets += connection.acked;
    }
    return counters;
}

bool
RdmaTransport::SendsInPlace() const
{
    return true;
}

bool
RdmaTransport::LoadsPathsEvenly(bool spread) const
{
    return spread || m_config.reorders;
}

bool
RdmaTransport::IsPaced() const
{
    return m_config.controllers.has_value();
}

bool
RdmaTransport::ReachesSwitches() const
{
    return true;
}

uint32_t
RdmaTransport::GetSwitch(uint32_t dimension, uint32_t turn) const
{
    return m_config.fabric->GetRoutes().GetSwitch(GetNpu(), dimension, turn);
}

uint32_t
RdmaTransport::GetPacketPayload() const
{
    return m_config.payload;
}

uint32_t
RdmaTransport::GetQuantumPackets() const
{
    return m_config.quantumPackets;
}

uint64_t
RdmaTransport::GetProgress() const
{
    m_config.nic->CatchUp();
    return m_receiver.progressBytes + m_config.nic->CountUntakenBytes(false);
}

std::string
RdmaTransport::DescribeTrouble(uint32_t peer) const
{
    if (std::string cycle = DescribePauseCycle(ListPortsToward(*m_config.fabric, GetNpu(), peer));
        !cycle.empty())
    {
        return cycle;
    }
    // Where no path is left, these are the ones from before the failures. ACKs have their own.
    std::set<const Port*> named;
    std::vector<std::string> failed;
    for (auto [node, end] : {std::pair(GetNpu(), peer), std::pair(peer, GetNpu())})
    {
        for (const Port* port : ListPortsToward(*m_config.fabric, node, end))
        {
            if (port->down && failed.size() < MAX_NAMED_LINKS &&
                named.insert(std::min<const Port*>(port, port->peer)).second)
            {
                failed.push_back(Concat("the link from ",
                                        port->owner->GetName(),
                                        " to ",
                                        port->peer->owner->GetName(),
                                        " is down"));
            }
        }
    }
    return ListNames(failed);
}

void
RdmaTransport::GiveUp(uint32_t peer, const std::string& effort)
{
    const std::string trouble = DescribeTrouble(peer);
    Fail(Concat("NPU ",
                GetNpu(),
                " waits for NPU ",
                peer,
                " to acknowledge a packet, and gives up after ",
                effort,
                trouble.empty() ? "" : ": ",
                trouble));
}

void
RdmaTransport::DoSend(Message message, SentCallback sent)
{
    if (!m_newControllerTrace.IsEmpty() && !std::exchange(m_exact, true))
    {
        m_config.nic->HoldExact();
    }
    m_sender.Post(std::move(message), std::move(sent));
}

void
RdmaTransport::Reconsider(uint32_t peer)
{
    m_scheduler.Reconsider(peer);
}

[[gnu::flatten]] void
RdmaTransport::Accept(const Frame& packet, uint32_t port, Tick now)
{
    Connection& connection = m_queuePairs.Find(packet, port);
    if (packet.type == FrameType::DATA)
    {
        m_receiver.AcceptData(connection, packet, now);
    }
    else if (packet.type == FrameType::PROBE)
    {
        m_receiver.AcceptProbe(connection, packet);
    }
    else
    {
        m_sender.AcceptAck(connection, packet, now);
    }
}

bool
RdmaTransport::IsNext(const Frame& packet, uint32_t port)
{
    return RdmaReceiver::IsNext(m_queuePairs.Find(packet, port), packet);
}

void
RdmaTransport::AcceptTrain(const Frame& first, uint32_t count, uint32_t port, Tick now)
{
    m_receiver.AcceptTrain(m_queuePairs.Find(first, port), first, count, now);
}

void
RdmaTransport::AcceptOutOfBand(const std::string& packed)
{
    m_messages.AcceptCopy(packed);
}

[[gnu::flatten]] bool
RdmaTransport::Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now)
{
    const bool more = m_scheduler.Pull(port, dataClass, run, now);
    m_watch.NotePull();
    return more;
}

void
RdmaTransport::NoteDeparture(const Run& run, Tick time)
{
    m_sender.NoteDeparture(run, time);
}

void
RdmaTransport::Prefetch(uint32_t port, int depth) const
{
    if (depth == 0)
    {
        __builtin_prefetch(&m_scheduler);
        __builtin_prefetch(&m_receiver);
        __builtin_prefetch(&m_queuePairs);
        return;
    }
    const Connection* connection = m_queuePairs.GetRecent(port);
    const SendQueue& queue = m_scheduler.GetQueue(port, 0);
    if (depth == 1)
    {
        PrefetchRange(&queue, &queue + 1);
        if (connection)
        {
            PrefetchRange(connection, &connection->lines);
        }
        return;
    }
    queue.PrefetchNext();
    __builtin_prefetch(connection ? connection->unacked.GetAddress() : nullptr);
}

void
RdmaTransport::NoteLinkChange()
{
    m_watch.Distrust(); // A message may now end sooner than was foreseen.
}

void
RdmaTransport::Refresh()
{
    if (!m_queuePairs.GetAll().empty())
    {
        m_stale = true;
        const Tick now = Simulator::Now().GetTimeStep();
        m_config.nic->RequestWake(now, now + 1);
    }
}

[[gnu::flatten]] void
RdmaTransport::Wake(Tick now)
{
    if (std::exchange(m_stale, false))
    {
        m_scheduler.Reroute(m_queuePairs);
    }
    if (m_recovery.CheckTimers(now))
    {
        m_watch.Distrust(); // A later timeout may end the run.
    }
    m_scheduler.WakePaced(now);
    m_sender.AdmitPosted(now);
    m_watch.Wake(now);
}

} // namespace ns3::themis
