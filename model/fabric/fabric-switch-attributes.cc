// SPDX-License-Identifier: GPL-2.0-only

// FabricSwitch's attributes and set-up. The way of its frames is in fabric-switch.cc.

#include "fabric-switch.h"
#include "model/core/text.h"
#include "model/topology/links.h"
#include "model/topology/machine.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(FabricSwitch);

namespace
{

constexpr uint64_t MOST_BYTES = 1ULL << 40;

} // namespace

template <auto Member, typename Value>
void
FabricSwitch::SetBufferSetting(Value value)
{
    m_node.loop.CatchUp();
    m_buffer.settings.*Member = value;
}

template <auto Member, typename Value>
Value
FabricSwitch::GetBufferSetting() const
{
    return m_buffer.settings.*Member;
}

TypeId
FabricSwitch::GetTypeId()
{
    using Settings = SharedBuffer::Settings;

    constexpr uint32_t FIXED = TypeId::ATTR_GET | TypeId::ATTR_CONSTRUCT;
    static TypeId tid =
        TypeId("ns3::themis::FabricSwitch")
            .SetParent<Object>()
            .SetGroupName("Themis")
            .AddConstructor<FabricSwitch>()
            .AddAttribute(
                "BufferSize",
                "The bytes of packet buffer that a node's output queues share. The headroom for "
                "packets that arrive after a PFC pause was sent is reserved on top. Unless it is "
                "set, a node with a long link has enough for one queue to hold that link's round "
                "trip.",
                UintegerValue(32 << 20),
                MakeUintegerAccessor(&FabricSwitch::SetBufferSetting<&Settings::size, uint64_t>,
                                     &FabricSwitch::GetBufferSetting<&Settings::size, uint64_t>),
                MakeUintegerChecker<uint64_t>(0, MOST_BYTES))
            .AddAttribute(
                "Pfc",
                "Whether priority flow control pauses the sender of a link before the buffer "
                "overflows. If false, a full output queue drops packets.",
                BooleanValue(true),
                MakeBooleanAccessor(&FabricSwitch::SetBufferSetting<&Settings::pfc, bool>,
                                    &FabricSwitch::GetBufferSetting<&Settings::pfc, bool>),
                MakeBooleanChecker())
            .AddAttribute(
                "PauseFraction",
                "With PFC, the fraction of the free buffer that packets from one input port and "
                "traffic class may hold before their sender is paused. For a port that is faster "
                "than the NPUs' links it grows with the rate, up to 1.",
                DoubleValue(0.125),
                MakeDoubleAccessor(
                    &FabricSwitch::SetBufferSetting<&Settings::pauseFraction, double>,
                    &FabricSwitch::GetBufferSetting<&Settings::pauseFraction, double>),
                MakeDoubleChecker<double>(0, 1024))
            .AddAttribute("ResumeOffset",
                          "With PFC, a paused sender resumes when its packets in the buffer have "
                          "fallen this many bytes below the level at which it is paused.",
                          UintegerValue(3072),
                          MakeUintegerAccessor(
                              &FabricSwitch::SetBufferSetting<&Settings::resumeOffset, uint64_t>,
                              &FabricSwitch::GetBufferSetting<&Settings::resumeOffset, uint64_t>),
                          MakeUintegerChecker<uint64_t>(0, MOST_BYTES))
            .AddAttribute(
                "PauseQuanta",
                "With PFC, for how many quanta of 64 bytes a pause holds unless it is renewed. "
                "With 0 it holds until it is lifted, as if renewals took no time on the link.",
                FIXED,
                UintegerValue(0),
                MakeUintegerAccessor(&FabricSwitch::m_pauseQuanta),
                MakeUintegerChecker<uint16_t>())
            .AddAttribute("RenewalQuanta",
                          "After how many quanta a pause is sent again while it is still needed. 0 "
                          "means half of PauseQuanta. If it is more than PauseQuanta, pauses lapse "
                          "and packets may be dropped.",
                          FIXED,
                          UintegerValue(0),
                          MakeUintegerAccessor(&FabricSwitch::m_renewalQuanta),
                          MakeUintegerChecker<uint32_t>(0, 1 << 24))
            .AddAttribute("Watchdog",
                          "With PFC, an output queue that has been paused for this long drops what "
                          "it holds, and ignores pauses for WatchdogRecovery. 0 means no watchdog.",
                          FIXED,
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&FabricSwitch::m_watchdog),
                          MakeTimeChecker(Time(0), Days(1)))
            .AddAttribute("WatchdogRecovery",
                          "How long a queue ignores pauses after its watchdog has struck. 0 means "
                          "as long as Watchdog.",
                          FIXED,
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&FabricSwitch::m_recovery),
                          MakeTimeChecker(Time(0), Days(1)))
            .AddAttribute("DropFraction",
                          "Without PFC, an output queue drops new packets while it holds more than "
                          "this multiple of the free buffer.",
                          DoubleValue(1),
                          MakeDoubleAccessor(
                              &FabricSwitch::SetBufferSetting<&Settings::dropFraction, double>,
                              &FabricSwitch::GetBufferSetting<&Settings::dropFraction, double>),
                          MakeDoubleChecker<double>(0, 1024))
            .AddAttribute("EcnMin",
                          "The output queue at which RED starts to give ECN marks to ECT(0) "
                          "packets, which DCQCN sends: a size such as 100KB, or the time to send "
                          "it such as 32us. After \"up to\", the level is lowered to half of the "
                          "queue that would pause or drop, if that is less.",
                          FIXED,
                          StringValue("up to 32us"),
                          MakeQueueLevelAccessor(&FabricSwitch::m_ecnMin),
                          MakeQueueLevelChecker())
            .AddAttribute("EcnMax",
                          "The output queue beyond which every ECT(0) packet gets an ECN mark: a "
                          "size such as 400KB, or the time to send it such as 128us. After \"up "
                          "to\", the level is lowered in proportion whenever EcnMin is lowered.",
                          FIXED,
                          StringValue("up to 128us"),
                          MakeQueueLevelAccessor(&FabricSwitch::m_ecnMax),
                          MakeQueueLevelChecker())
            .AddAttribute("EcnProbability",
                          "The probability of an ECN mark at a queue of EcnMax. It rises linearly "
                          "from 0 at a queue of EcnMin.",
                          FIXED,
                          DoubleValue(0.2),
                          MakeDoubleAccessor(&FabricSwitch::m_ecnProbability),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute("EcnStep",
                          "The output queue beyond which every ECT(1) packet, which DCTCP sends, "
                          "gets an ECN mark: a size such as 100KB, or the time to send it such as "
                          "24us. After \"up to\", the level is lowered to half of the queue that "
                          "would pause or drop, if that is less.",
                          FIXED,
                          StringValue("up to 24us"),
                          MakeQueueLevelAccessor(&FabricSwitch::m_ecnStep),
                          MakeQueueLevelChecker())
            .AddAttribute(
                "Routing",
                "How a data packet chooses among paths of equal cost: ecmp hashes its connection "
                "onto one path, spray takes the paths in turn, adaptive takes the port that "
                "can send it soonest, and flowlet does so only after a gap in its connection. "
                "RegisterRouting adds further names.",
                FIXED,
                StringValue("ecmp"),
                MakeStringAccessor(&FabricSwitch::m_routing),
                MakeStringChecker())
            .AddAttribute("FlowletGap",
                          "With the routing flowlet, a connection may change its port once it has "
                          "brought no packet for longer than this. 0 stands for the round trip of "
                          "the longest path in the switch's dimension.",
                          FIXED,
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&FabricSwitch::m_flowletGap),
                          MakeTimeChecker(Time(0)))
            .AddAttribute("UgalThreshold",
                          "In a Dragonfly with route=ugal, the bytes of the minimal port's queue "
                          "that do not count against it. If the queue never holds so many, as "
                          "under a congestion controller, no packet takes a detour.",
                          FIXED,
                          UintegerValue(0),
                          MakeUintegerAccessor(&FabricSwitch::m_ugalThreshold),
                          MakeUintegerChecker<uint64_t>(0, MOST_BYTES))
            .AddAttribute("Fidelity",
                          "packet simulates every packet by itself; train moves runs of packets "
                          "that nothing disturbs in one event, which is faster and nearly as "
                          "exact. All nodes of a network must agree.",
                          FIXED,
                          StringValue("packet"),
                          MakeStringAccessor(&FabricSwitch::m_fidelity),
                          MakeStringChecker())
            .AddAttribute("Weight1",
                          "The weight of data class 1 when classes compete for a port. Each gets "
                          "bandwidth in proportion to its weight, and class 0 has the weight 1.",
                          FIXED,
                          DoubleValue(1),
                          MakeDoubleAccessor(&FabricSwitch::m_weight1),
                          MakeDoubleChecker<double>(1e-3, 1e3))
            .AddAttribute("Weight2",
                          "The weight of data class 2 when classes compete for a port. Each gets "
                          "bandwidth in proportion to its weight, and class 0 has the weight 1.",
                          FIXED,
                          DoubleValue(1),
                          MakeDoubleAccessor(&FabricSwitch::m_weight2),
                          MakeDoubleChecker<double>(1e-3, 1e3))
            .AddAttribute("HostQueueSize",
                          "An NPU drops the packets of its own IP stack while their output queue "
                          "holds this many bytes.",
                          FIXED,
                          UintegerValue(8 << 20),
                          MakeUintegerAccessor(&FabricSwitch::m_hostQueueBytes),
                          MakeUintegerChecker<uint64_t>(1, MOST_BYTES));
    return tid;
}

void
FabricSwitch::Join(std::shared_ptr<Fabric> fabric, int64_t stream)
{
    m_selector.SetPolicy(m_routing);
    m_node.trains = Choose("fidelity", m_fidelity, FIDELITY_NAMES) == 1;
    m_buffer.settings.reservedBytes =
        m_node.trains ? TrainForwarder::MAX_RESERVED_BYTES + GetWireBytes(MAX_PAYLOAD) : 0;
    m_marker.settings = {QueueLevel::Parse(m_ecnMin),
                         QueueLevel::Parse(m_ecnMax),
                         QueueLevel::Parse(m_ecnStep),
                         m_ecnProbability};
    m_queues.Configure({1, m_weight1, m_weight2});
    m_ip.maxQueueBytes = m_hostQueueBytes;
    m_pauseTimers.settings = {m_pauseQuanta,
                              m_renewalQuanta,
                              m_watchdog.GetTimeStep(),
                              (m_recovery.IsZero() ? m_watchdog : m_recovery).GetTimeStep()};
    m_flowControl.observer =
        m_pauseQuanta > 0 || m_watchdog.IsStrictlyPositive() ? &m_pauseTimers : nullptr;
    m_node.number = fabric->Add(this);
    m_node.isNpu = m_node.number < fabric->GetRoutes().GetNetwork().npus;
    if (const NetworkGraph& graph = fabric->GetRoutes().GetNetwork(); !m_node.isNpu)
    {
        const uint32_t dimension = graph.switches[m_node.number - graph.npus].dimension;
        m_buffer.settings.copies = fabric->GetSymmetry().GetOrder(dimension);
        // A rail's one switch stands for a whole fabric, and NVLink has credits for each port.
        const Topology& topology = fabric->GetRoutes().GetTopology();
        const Machine* machine = GetMachine(topology);
        m_buffer.settings.perPort =
            machine && !machine->bare && !HasTiers(topology.GetDimension(dimension));
        m_flowControl.defers = m_buffer.settings.perPort;
        m_watchesTies = fabric->GetSymmetry().Interleaves(dimension);
    }
    m_node.fabric = std::move(fabric);
    m_selector.Join(m_flowletGap, m_ugalThreshold);
    m_node.loop.SetContext(GetObject<Node>()->GetId());
    m_node.loop.SetCalendar(m_node.trains ? &m_node.fabric->GetCalendar() : nullptr);
    SetStream(stream);
}

void
FabricSwitch::ExpectMingling()
{
    m_node.loop.SetCalendar(&m_node.fabric->GetCalendar());
}

void
FabricSwitch::FitBufferToLinks()
{
    // What a resumed sender sends takes a round trip to come, and the queue must last that long.
    double roundTrip = 0;
    for (const Port* port : m_node.ports)
    {
        roundTrip = std::max(roundTrip, 2 * static_cast<double>(port->delay) / port->ticksPerByte);
    }
    if (const double depth = m_buffer.GetDepth(); depth > 0 && depth < roundTrip)
    {
        m_buffer.settings.size = static_cast<uint64_t>(
            std::min(static_cast<double>(m_buffer.settings.size) * roundTrip / depth,
                     static_cast<double>(MOST_BYTES)));
    }
}

void
FabricSwitch::SetStream(int64_t stream)
{
    m_node.SetStream(stream);
}

void
FabricSwitch::AddPort(Ptr<FabricNetDevice> device)
{
    GetObject<Node>()->AddDevice(device);
    Port& port = device->GetPort();
    port.owner = this;
    port.index = m_node.ports.size();
    m_node.ports.push_back(&port);
    m_devices.push_back(device);
}

void
FabricSwitch::DoDispose()
{
    m_node.loop.Stop();
    if (m_node.fabric)
    {
        m_node.fabric->Close();
    }
    m_node.endpoint = nullptr;
    m_node.ports.clear();
    m_ip.receiver = nullptr;
    m_devices.clear();
    Object::DoDispose();
}

} // namespace ns3::themis
