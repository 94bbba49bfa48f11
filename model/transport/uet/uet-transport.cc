// SPDX-License-Identifier: GPL-2.0-only

#include "uet-transport.h"

#include "load-balancers.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(UetTransport);

namespace
{

const std::vector<std::string> HEADER_NAMES = {"standard", "htsim"};
const std::vector<std::string> DETECTION_NAMES = {"auto", "timeout", "sack"};

template <typename Value, typename Type>
auto
ReadAttribute(const AttributeMap& attributes, const std::string& name)
{
    Value value;
    MakeFactory(Type::GetTypeId(), attributes).template Create<Type>()->GetAttribute(name, value);
    return value.Get();
}

} // namespace

TypeId
UetTransport::GetTypeId()
{
    constexpr uint32_t FIXED = TypeId::ATTR_GET | TypeId::ATTR_CONSTRUCT;
    static TypeId tid =
        TypeId("ns3::themis::UetTransport")
            .SetParent<RdmaTransport>()
            .SetGroupName("Themis")
            .AddConstructor<UetTransport>()
            .AddAttribute("Balancer",
                          "How a sender chooses each packet's entropy: oblivious, bitmap, reps or "
                          "mixed. RegisterBalancer adds further names.",
                          FIXED,
                          StringValue("mixed"),
                          MakeStringAccessor(&UetTransport::m_balancer),
                          MakeStringChecker())
            .AddAttribute("Entropies",
                          "How many entropy values a connection has, a power of two. With 1 it "
                          "keeps to one path, as under ECMP.",
                          FIXED,
                          UintegerValue(64),
                          MakeUintegerAccessor(&UetTransport::m_entropies),
                          MakeUintegerChecker<uint32_t>(1, MAX_ENTROPIES))
            .AddAttribute("AckBytes",
                          "After how many bytes on the wire a receiver sends an ACK, unless a "
                          "packet is marked or asks for one.",
                          FIXED,
                          UintegerValue(16384),
                          MakeUintegerAccessor(&UetTransport::m_ackBytes),
                          MakeUintegerChecker<uint32_t>(1, 1 << 24))
            .AddAttribute("Trimming",
                          "Whether a switch cuts a packet that finds its queue full to the "
                          "headers. If false, it drops it.",
                          FIXED,
                          BooleanValue(true),
                          MakeBooleanAccessor(&UetTransport::m_trims),
                          MakeBooleanChecker())
            .AddAttribute("LossDetection",
                          "How a sender finds the losses that no NACK reports: timeout; sack, "
                          "which also goes by packets out of order and by probes; or auto, which "
                          "is sack where full queues drop packets.",
                          FIXED,
                          StringValue("auto"),
                          MakeStringAccessor(&UetTransport::m_lossDetection),
                          MakeStringChecker())
            .AddAttribute("QueueSize",
                          "What a port's queue for a data class holds, in bandwidth-delay products "
                          "of its dimension. 0 means 1 with trimming, and 5 without.",
                          FIXED,
                          DoubleValue(0),
                          MakeDoubleAccessor(&UetTransport::m_queueBdps),
                          MakeDoubleChecker<double>(0, 1e4))
            .AddAttribute(
                "MarkFrom",
                "The queue at which a port starts to mark packets, in bandwidth-delay products.",
                FIXED,
                DoubleValue(0.2),
                MakeDoubleAccessor(&UetTransport::m_markFrom),
                MakeDoubleChecker<double>(0, 1e4))
            .AddAttribute(
                "MarkAll",
                "The queue beyond which a port marks every packet, in bandwidth-delay products.",
                FIXED,
                DoubleValue(0.8),
                MakeDoubleAccessor(&UetTransport::m_markAll),
                MakeDoubleChecker<double>(0, 1e4))
            .AddAttribute("TargetDelay",
                          "The queueing delay that NSCC aims at. 0 means three quarters of the "
                          "network's round trip with trimming, and all of it without.",
                          FIXED,
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&UetTransport::m_target),
                          MakeTimeChecker(Time(0), Seconds(10)))
            .AddAttribute("Timeout",
                          "The least time after which a packet without an answer is taken for "
                          "lost. 0 means 15 us and the time to send six full queues.",
                          FIXED,
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&UetTransport::m_timeout),
                          MakeTimeChecker(Time(0), Seconds(10)))
            .AddAttribute("Headers",
                          "The sizes of packets: standard for the real headers, or htsim for the "
                          "64 bytes that the consortium's simulator gives every header.",
                          FIXED,
                          StringValue("standard"),
                          MakeStringAccessor(&UetTransport::m_headers),
                          MakeStringChecker())
            .AddTraceSource("Window",
                            "A connection has had an answer or a timeout. A sink gets the peer, "
                            "the connection's number (0 unless it is a flow's), and NSCC's window "
                            "in bytes on the wire.",
                            MakeTraceSourceAccessor(&UetTransport::m_windowTrace),
                            "ns3::themis::UetTransport::WindowTracedCallback");
    return tid;
}

TransportKind
UetTransport::GetKind()
{
    return {GetTypeId(), false, true, &Install, &Configure, &Equip};
}

void
UetTransport::Configure(AttributeMap& attributes)
{
    const auto sample = MakeFactory(GetTypeId(), attributes).Create<UetTransport>();
    GetBalancers().Find(sample->m_balancer);
    Choose("kind of headers", sample->m_headers, HEADER_NAMES);
    Choose("loss detection", sample->m_lossDetection, DETECTION_NAMES);
    if ((sample->m_entropies & (sample->m_entropies - 1)) != 0)
    {
        throw InputError(Concat("Entropies must be a power of two, and is ", sample->m_entropies));
    }
    Suggest(attributes, GetTypeId(), "CongestionControl", StringValue(CONTROL_NAMES[0]));
    Suggest(attributes, FabricSwitch::GetTypeId(), "Pfc", BooleanValue(false));
}

UetSettings
UetTransport::ReadSettings(const AttributeMap& attributes)
{
    const auto sample = MakeFactory(GetTypeId(), attributes).Create<UetTransport>();
    const size_t control = Choose("controller for UET", sample->GetControllerName(), CONTROL_NAMES);
    UetSettings settings;
    settings.window = control != 1;
    settings.credit = control != 0;
    settings.trims = sample->m_trims;
    settings.pfc = ReadAttribute<BooleanValue, FabricSwitch>(attributes, "Pfc");
    settings.cbfc = ReadAttribute<BooleanValue, FabricChannel>(attributes, "Cbfc");
    settings.weights = {1,
                        ReadAttribute<DoubleValue, FabricSwitch>(attributes, "Weight1"),
                        ReadAttribute<DoubleValue, FabricSwitch>(attributes, "Weight2")};
    settings.framing = Choose("kind of headers", sample->m_headers, HEADER_NAMES) == 1
                           ? Framing::HTSIM
                       : settings.credit ? Framing::UET_CREDIT
                                         : Framing::UET;
    settings.payload =
        ReadAttribute<UintegerValue, FabricNetDevice>(attributes, "Mtu") - ROCE_OVERHEAD;
    settings.queueBdps = sample->m_queueBdps;
    settings.markFromBdps = sample->m_markFrom;
    settings.markAllBdps = sample->m_markAll;
    settings.target = sample->m_target.GetSeconds();
    settings.timeout = sample->m_timeout.GetTimeStep();
    if (settings.payload > MAX_UET_PAYLOAD)
    {
        throw InputError(Concat("a UET packet has at most ", MAX_UET_PAYLOAD, " bytes of payload"));
    }
    if (settings.markFromBdps > settings.markAllBdps)
    {
        throw InputError("UetTransport's MarkFrom must not be above its MarkAll");
    }
    return settings;
}

void
UetTransport::Equip(Fabric& fabric, const AttributeMap& attributes)
{
    UetNetwork(fabric, ReadSettings(attributes)).EquipPorts();
}

std::vector<Ptr<MessageTransport>>
UetTransport::Install(const NodeContainer& npus,
                      const NodeContainer& switches,
                      const AttributeMap& attributes)
{
    const NodeContainer nodes(npus, switches);
    if (nodes.GetN() == 0)
    {
        return {};
    }
    const auto network =
        std::make_shared<UetNetwork>(nodes.Get(0)->GetObject<FabricSwitch>()->GetFabric(),
                                     ReadSettings(attributes));
    return InstallEach(MakeFactory(GetTypeId(), attributes),
                       npus,
                       switches,
                       [&](RdmaTransport& transport) {
                           static_cast<UetTransport&>(transport).m_context.network = network;
                       });
}

void
UetTransport::Attach(Ptr<FabricSwitch> nic)
{
    RdmaTransport::Attach(nic);
    const RdmaConfig& rdma = GetConfig();
    static_cast<UetSettings&>(m_context) = m_context.network->GetSettings();
    m_context.nic = rdma.nic;
    m_context.fabric = rdma.fabric;
    m_context.balancers = &GetBalancers().Find(m_balancer);
    m_context.entropies = m_entropies;
    m_context.ackBytes = m_ackBytes;
    m_context.overhead = GetSizes(m_context.framing).overhead;
    m_context.retryLimit = rdma.retryLimit;
    // It outlasts the outages that RDMA's retries do.
    m_context.patience = rdma.minTimeout.GetTimeStep() << (std::min(rdma.retryLimit, 10U) + 1);
    if (const size_t detection = Choose("loss detection", m_lossDetection, DETECTION_NAMES);
        detection > 0)
    {
        m_context.readsSacks = detection == 2;
    }
    m_context.secondsPerTick = 1 / rdma.ticksPerSecond;
    m_runs.resize(nic->GetNPorts());
}

MessageTransport::Counters
UetTransport::GetCounters() const
{
    Counters counters = RdmaTransport::GetCounters();
    const Counters& own = m_uetSender.GetCounters();
    counters.arrivedBytes += m_uetReceiver.arrivedBytes;
    counters.retransmissions += own.retransmissions;
    counters.sentPackets += own.sentPackets;
    counters.acknowledgedPackets += own.acknowledgedPackets;
    for (size_t d = 0; d < own.dimensions.size(); ++d)
    {
        counters.dimensions[d].bytes += own.dimensions[d].bytes;
        counters.dimensions[d].collectiveBytes += own.dimensions[d].collectiveBytes;
    }
    return counters;
}

bool
UetTransport::LoadsPathsEvenly(bool /* spread */) const
{
    return m_entropies > 1 || GetConfig().reorders;
}

bool
UetTransport::IsPaced() const
{
    return true;
}

uint64_t
UetTransport::GetProgress() const
{
    const uint64_t others = RdmaTransport::GetProgress(); // It brings the node up to the present.
    return others + m_uetReceiver.progressBytes;
}

void
UetTransport::DoSend(Message message, SentCallback sent)
{
    if (!m_windowTrace.IsEmpty() && !m_traced)
    {
        m_context.nic->HoldExact();
        m_traced = true;
    }
    if (m_connections.FindPath(message.destination))
    {
        m_uetSender.Post(std::move(message), std::move(sent));
        return;
    }
    m_hasRdma = true;
    RdmaTransport::DoSend(std::move(message), std::move(sent));
}

void
UetTransport::Reconsider(uint32_t peer)
{
    RdmaTransport::Reconsider(peer);
    m_uetSender.Reconsider(peer, m_context.nic->GetNow());
}

[[gnu::flatten]] void
UetTransport::Accept(const Frame& packet, uint32_t port, Tick now)
{
    if (!packet.IsUet())
    {
        RdmaTransport::Accept(packet, port, now);
        return;
    }
    const UetFields fields = m_context.fabric->uetFields[packet.attachment];
    m_context.fabric->uetFields.Release(packet.attachment);
    if (packet.type == FrameType::ACK || packet.type == FrameType::NAK ||
        packet.type == FrameType::GRANT)
    {
        m_uetSender.Accept(m_connections.FindSource(packet), packet, fields, now);
    }
    else
    {
        m_uetReceiver.Accept(m_connections.FindSink(packet), packet, fields, port, now);
    }
}

void
UetTransport::OfferData(uint32_t port, uint8_t dataClass)
{
    if (m_hasRdma)
    {
        GetScheduler().Lend(port, dataClass, true);
    }
    m_context.nic->OfferData(port, dataClass);
}

[[gnu::flatten]] bool
UetTransport::Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now)
{
    // On NVLink, messages for other servers and for this one take turns, a quantum each.
    const bool uet = m_ports.HasWork(port, dataClass);
    const bool rdma =
        m_hasRdma && !std::as_const(GetScheduler()).GetQueue(port, dataClass).IsEmpty();
    if (uet && !(rdma && m_runs[port] >= GetConfig().quantumPackets))
    {
        m_runs[port] += rdma;
        const bool more = m_ports.Pull(port, dataClass, run, now);
        if (run.bytes > 0 || !rdma)
        {
            return more || rdma;
        }
    }
    m_runs[port] = 0;
    run = {};
    GetScheduler().Lend(port, dataClass, uet);
    return RdmaTransport::Pull(port, dataClass, run, now) || uet;
}

void
UetTransport::Refresh()
{
    RdmaTransport::Refresh();
    if (!m_connections.IsEmpty())
    {
        m_rerouted = true;
        const Tick now = Simulator::Now().GetTimeStep();
        m_context.nic->RequestWake(now, now + 1);
    }
}

void
UetTransport::Wake(Tick now)
{
    RdmaTransport::Wake(now);
    if (std::exchange(m_rerouted, false))
    {
        m_connections.Reroute();
    }
    m_detector.Wake(now);
    m_uetSender.AdmitPosted(now);
    m_pacer.Wake(now);
}

} // namespace ns3::themis
