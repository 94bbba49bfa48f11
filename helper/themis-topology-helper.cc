// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-topology-helper.h"

#include "helper/results/figures/topology-figure.h"
#include "model/collective/switch-reducer.h"
#include "model/core/hash.h"
#include "model/core/radix-scheduler.h"
#include "model/fabric/fabric-switch.h"
#include "model/fabric/fault-injection.h"
#include "model/fabric/ticks.h"
#include "model/mpi/partition-boundary.h"
#include "model/mpi/partition.h"
#include "model/topology/machine.h"
#include "model/transport/transports.h"

#include "ns3/global-value.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/themis-congestion-control.h"
#include "ns3/themis-error.h"
#include "ns3/themis-npu-application.h"
#include "ns3/uinteger.h"

#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

constexpr int64_t FIRST_STREAM = 1 << 20;

uint64_t
HashGraph(const NetworkGraph& graph)
{
    uint64_t hash = 0;
    for (const GraphLink& link : graph.links)
    {
        hash = Mix(Mix(Mix(Mix(hash, link.nodes[0]), link.nodes[1]), link.rateBps),
                   static_cast<uint64_t>(link.delayPs));
    }
    return hash;
}

/// \return their bits per second, by dimension
std::vector<double>
FindSlowestNpuLinks(const NetworkGraph& graph, size_t dimensions)
{
    std::vector<double> rates(dimensions, std::numeric_limits<double>::infinity());
    for (const GraphLink& link : graph.links)
    {
        if (std::min(link.nodes[0], link.nodes[1]) < graph.npus)
        {
            rates[link.dimension] =
                std::min(rates[link.dimension], static_cast<double>(link.rateBps));
        }
    }
    return rates;
}

bool
HasAttribute(const TypeId& type, const std::string& name)
{
    TypeId::AttributeInformation attribute;
    return type.LookupAttributeByName(name, &attribute);
}

} // namespace

void
ConfigureSimulator()
{
    if (Time::GetResolution() != Time::PS)
    {
        Time::SetResolution(Time::PS);
    }
    GlobalValue::Bind("SchedulerType", TypeIdValue(RadixScheduler::GetTypeId()));
}

TopologyHelper::TopologyHelper(Topology topology)
    : m_topology(std::move(topology)),
      m_switches(m_topology.GetNDimensions()),
      m_devices(m_topology.GetNDimensions())
{
}

void
TopologyHelper::SetAttribute(const std::string& fullName, const AttributeValue& value)
{
    const size_t end = fullName.rfind("::");
    TypeId type;
    if (end == std::string::npos || !TypeId::LookupByNameFailSafe(fullName.substr(0, end), &type) ||
        !(boost::starts_with(fullName, "ns3::themis::") ||
          type.IsChildOf(CongestionControl::GetTypeId())))
    {
        throw InputError(Concat("unknown attribute ",
                                Quote(fullName),
                                "; a full name is such as ns3::themis::FabricSwitch::BufferSize"));
    }
    if (type == NpuApplication::GetTypeId())
    {
        throw InputError(fullName + " is set by NpuHelper::SetAttribute");
    }
    if (fullName == "ns3::themis::FabricNetDevice::DataRate" ||
        fullName == "ns3::themis::FabricChannel::Delay")
    {
        throw InputError(fullName +
                         " comes from the topology; to change one link, set it after Install");
    }
    Assign(m_attributes, type, fullName.substr(end + 2), value);
}

void
TopologyHelper::SetDeviceAttribute(const std::string& name, const AttributeValue& value)
{
    SetAttribute("ns3::themis::FabricNetDevice::" + name, value);
}

void
TopologyHelper::SetSwitchAttribute(const std::string& name, const AttributeValue& value)
{
    SetAttribute("ns3::themis::FabricSwitch::" + name, value);
}

void
TopologyHelper::SetTransportAttribute(const std::string& name, const AttributeValue& value)
{
    const std::vector<std::string>& kinds = GetTransports().GetNames();
    if (std::none_of(kinds.begin(), kinds.end(), [&](const std::string& kind) {
            return HasAttribute(GetTransports().Find(kind).type, name);
        }))
    {
        throw InputError("no transport has the attribute " + Quote(name));
    }
    m_transportAttributes[name] = value.Copy();
}

void
TopologyHelper::SetTransport(const std::string& name)
{
    m_transport = GetTransports().Spell(name);
}

void
TopologyHelper::OmitTransport()
{
    m_transport.clear();
}

NodeContainer
TopologyHelper::Install()
{
    return Install(Symmetry());
}

NodeContainer
TopologyHelper::Install(const Symmetry& symmetry)
{
    if (m_fabric)
    {
        throw InputError("a TopologyHelper builds its network once");
    }
    std::string transports;
    if (!m_transport.empty())
    {
        const TransportKind& kind = GetTransports().Find(m_transport);
        for (const auto& [name, value] : m_transportAttributes)
        {
            if (HasAttribute(kind.type, name))
            {
                Assign(m_attributes, kind.type, name, *value);
            }
        }
        if (kind.configure)
        {
            kind.configure(m_attributes);
        }
        transports = Concat(MakeFactory(kind.type, m_attributes));
    }
    const ObjectFactory channels = MakeFactory(FabricChannel::GetTypeId(), m_attributes);
    const bool layered =
        channels.Create<FabricChannel>()->HasLinkLayer() || HasLinkLayer(m_topology);
    if (layered) // Such links look at each frame, so no train may pass them.
    {
        SetSwitchAttribute("Fidelity", StringValue("packet"));
    }
    const ObjectFactory devices = MakeFactory(FabricNetDevice::GetTypeId(), m_attributes);
    const ObjectFactory switches = MakeFactory(FabricSwitch::GetTypeId(), m_attributes);
    CheckResolution(m_topology, devices.Create<FabricNetDevice>()->GetMtu() - ROCE_OVERHEAD);

    m_fabric = std::make_shared<Fabric>(m_topology, symmetry);
    const NetworkGraph& graph = m_fabric->GetRoutes().GetNetwork();
    const std::vector<uint32_t> ranks = Partition(m_topology, graph, CountRanks());
    for (uint32_t index = 0; index < graph.npus + graph.switches.size(); ++index)
    {
        if (!symmetry.Represents(index < graph.npus ? index
                                                    : graph.switches[index - graph.npus].member))
        {
            m_fabric->Add(nullptr);
            continue;
        }
        const auto node = CreateObject<Node>(ranks[index]);
        const auto hub = switches.Create<FabricSwitch>();
        if (index < graph.npus && GetMachine(m_topology) && !GetMachine(m_topology)->bare)
        {
            // What a GPU passes on to its NIC waits in its memory, and holds up no NVLink.
            hub->SetAttribute("BufferSize", UintegerValue(1 << 30));
        }
        node->AggregateObject(hub);
        hub->Join(m_fabric, FIRST_STREAM + index);
        for (uint32_t port = 0; port < m_fabric->GetRoutes().GetNPorts(index); ++port)
        {
            const auto device = devices.Create<FabricNetDevice>();
            device->SetAddress(Mac48Address::Allocate());
            hub->AddPort(device);
        }
        (index < graph.npus ? m_npus : m_switches[graph.switches[index - graph.npus].dimension])
            .Add(node);
    }
    const std::vector<double> slowestNpuLinks = FindSlowestNpuLinks(graph, m_devices.size());
    for (uint32_t index = 0; index < graph.links.size(); ++index)
    {
        const GraphLink& link = graph.links[index];
        // Folded, a link may join two ports of one node, or a port to itself.
        if (!symmetry.Represents(link) ||
            m_fabric->GetNode(link.nodes[0]).GetPort(link.ports[0]).peer)
        {
            continue;
        }
        std::array<Ptr<FabricNetDevice>, 2> ends;
        for (int end : {0, 1})
        {
            const auto [node, port] = symmetry.Fold(m_fabric->GetRoutes(), link, end);
            ends[end] = m_fabric->GetNode(node).GetDevice(port);
            if (ends[0] == ends[1])
            {
                break;
            }
            ends[end]->SetDataRate(link.rateBps);
            if (link.errorRate > 0)
            {
                ends[end]->SetErrorRate(1 - (1 - link.errorRate) * (1 - ends[end]->GetErrorRate()));
            }

            ends[end]->GetPort().dimension = link.dimension;
            ends[end]->GetPort().credits = link.credits;
            ends[end]->GetPort().speed =
                std::max(1.0, static_cast<double>(link.rateBps) / slowestNpuLinks[link.dimension]);
            ends[end]->GetPort().dateline = link.dateline ? PAST_DATELINE : 0;
            ends[end]->GetPort().global = link.dateline && link.nodes[0] >= graph.npus;
            m_devices[link.dimension].Add(ends[end]);
        }
        const auto channel = channels.Create<FabricChannel>();
        channel->SetDelay(FromPicoseconds(link.delayPs));
        channel->Connect(ends[0], ends[1], index);
    }
    EquipPorts(layered);
    if (!m_transport.empty())
    {
        InstallTransports();
    }
    CheckRanksAgree(Concat(m_topology.GetName(),
                           devices,
                           switches,
                           transports,
                           RngSeedManager::GetSeed(),
                           " ",
                           RngSeedManager::GetRun(),
                           " ",
                           HashGraph(graph)),
                    "built another network");
    if (CountRanks() > 1)
    {
        m_fabric->SetBoundary(std::make_unique<PartitionBoundary>(*m_fabric, ranks));
    }
    return m_npus;
}

void
TopologyHelper::EquipPorts(bool layered)
{
    if (const auto equip = m_transport.empty() ? nullptr : GetTransports().Find(m_transport).equip)
    {
        equip(*m_fabric, m_attributes);
    }
    for (uint32_t d = 0; d < m_devices.size() && layered; ++d)
    {
        for (auto device = m_devices[d].Begin(); device != m_devices[d].End(); ++device)
        {
            const Dimension& dimension = m_topology.GetDimension(d);
            StaticCast<FabricChannel>((*device)->GetChannel())
                ->EnableLinkLayer(dimension.retry, dimension.cbfc);
        }
    }
    const NetworkGraph& graph = m_fabric->GetRoutes().GetNetwork();
    const bool sized = IsChosen(m_attributes, FabricSwitch::GetTypeId(), "BufferSize");
    for (uint32_t node = 0; node < graph.npus + graph.switches.size() && !sized; ++node)
    {
        if (m_fabric->HasNode(node))
        {
            m_fabric->GetNode(node).FitBufferToLinks();
        }
    }
}

void
TopologyHelper::InstallTransports()
{
    const TransportKind& kind = GetTransports().Find(m_transport);
    if (kind.onIp)
    {
        InstallIp();
    }
    const NetworkGraph& graph = m_fabric->GetRoutes().GetNetwork();
    NodeContainer npus;
    NodeContainer reducers;
    for (uint32_t index = 0; index < graph.npus + graph.switches.size(); ++index)
    {
        const bool npu = index < graph.npus;
        const bool reduces =
            !npu && kind.inSwitches && !graph.IsEdgeList() &&
            m_topology.GetDimension(graph.switches[index - graph.npus].dimension).wiring ==
                Wiring::SWITCH;
        if (m_fabric->HasNode(index) && m_fabric->IsLocal(index) && (npu || reduces))
        {
            (npu ? npus : reducers).Add(m_fabric->GetNode(index).GetObject<Node>());
        }
    }
    const auto transports = kind.install(npus, reducers, m_attributes);
    for (uint32_t i = 0; i < reducers.GetN(); ++i)
    {
        reducers.Get(i)->AggregateObject(CreateObject<SwitchReducer>(transports[i]));
    }
}

Fabric&
TopologyHelper::GetFabric() const
{
    if (!m_fabric || m_fabric->IsClosed())
    {
        throw InputError("call TopologyHelper::Install first, and Simulator::Destroy last");
    }
    return *m_fabric;
}

void
TopologyHelper::ScheduleFaults(const std::string& faults)
{
    const std::vector<Fault> parsed = ParseFaults(faults, m_topology);
    if (std::any_of(parsed.begin(), parsed.end(), [](const Fault& fault) {
            return fault.kind == Fault::Kind::STRAGGLER;
        }))
    {
        throw InputError(
            "to make a straggler in a script, set its NpuApplication's attribute IssueDelay");
    }
    InjectFaults(parsed, GetFabric());
}

void
TopologyHelper::Draw(const std::string& path) const
{
    WriteTopologyFigures({m_topology}, path);
}

int64_t
TopologyHelper::AssignStreams(int64_t stream)
{
    const NetworkGraph& graph = GetFabric().GetRoutes().GetNetwork();
    const uint32_t nodes = graph.npus + graph.switches.size();
    for (uint32_t node = 0; node < nodes; ++node)
    {
        m_fabric->GetNode(node).SetStream(stream + node);
    }
    return nodes;
}

NodeContainer
TopologyHelper::GetSwitches(uint32_t dimension) const
{
    return m_switches.at(dimension);
}

NetDeviceContainer
TopologyHelper::GetDevices(uint32_t dimension) const
{
    return m_devices.at(dimension);
}

FabricCounters
TopologyHelper::GetCounters() const
{
    Fabric& fabric = GetFabric();
    FabricCounters counters;
    for (const NetDeviceContainer& devices : m_devices)
    {
        for (auto device = devices.Begin(); device != devices.End(); ++device)
        {
            const Port& port = StaticCast<FabricNetDevice>(*device)->GetPort();
            const Port::Sent sent = port.GetSent(Simulator::Now().GetTimeStep());
            counters.packetHops += sent.dataPackets;
            counters.ackHops += sent.acks;
            counters.maxQueueBytes = std::max(counters.maxQueueBytes, port.GetMaxQueuedBytes());
            counters.drops += port.drops;
            counters.pfcPauses += port.pauses;
            counters.ecnMarks += port.marks;
            counters.trims += port.trims;
            counters.linkRetries += port.linkRetries;
            counters.watchdogTrips += port.watchdogTrips;
            counters.sentBytes += sent.ownPayloadBytes;
            counters.droppedBytes += port.droppedBytes;
        }
    }
    counters.payloadBytes.resize(m_devices.size());
    counters.collectiveBytes.resize(m_devices.size());
    const NetworkGraph& graph = fabric.GetRoutes().GetNetwork();
    for (uint32_t node = 0; node < graph.npus + graph.switches.size(); ++node)
    {
        if (!fabric.HasNode(node))
        {
            continue;
        }
        const auto transport = FindTransport(fabric.GetNode(node));
        const MessageTransport::Counters own =
            transport ? transport->GetCounters() : MessageTransport::Counters();
        counters.retransmissions += own.retransmissions;
        counters.arrivedBytes += own.arrivedBytes;
        // What a switch that reduces passes on has counted at the NPUs that sent it.
        for (size_t d = 0; d < m_devices.size() && node < graph.npus; ++d)
        {
            counters.payloadBytes[d] += std::llround(own.dimensions[d].bytes);
            counters.collectiveBytes[d] += std::llround(own.dimensions[d].collectiveBytes);
        }
    }
    return counters;
}

} // namespace ns3::themis
