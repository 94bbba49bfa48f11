// SPDX-License-Identifier: GPL-2.0-only

#include "port-selector.h"

#include "model/core/hash.h"
#include "routing-policies.h"
#include "ticks.h"

#include <cmath>
#include <utility>

namespace ns3::themis
{

namespace
{

/// Ports of equal cost: a range, or a list.
struct Options : Routes::PortRange
{
    const uint32_t* list = nullptr;

    uint32_t operator[](size_t index) const
    {
        return list ? list[index] : first + index;
    }
};

class PortChoice final : public RoutingPolicy::Choice
{
  public:
    PortChoice(const Frame& packet, const std::vector<Port*>& all, const Options& options, Tick now)
        : m_packet(packet),
          m_all(all),
          m_options(options),
          m_now(now)
    {
        ports = options.count;
        sequence = packet.sequence;
    }

    bool IsPaused(size_t port) const override
    {
        return (Get(port).paused >> m_packet.trafficClass) & 1;
    }

    Time GetWait(size_t port) const override
    {
        const Port& egress = Get(port);
        const auto bytes = static_cast<double>(egress.queuedBytes + m_packet.GetWireSize());
        return TimeStep(std::max<Tick>(egress.busyUntil - m_now, 0) +
                        std::llround(bytes * egress.ticksPerByte));
    }

    Port& Get(size_t port) const
    {
        return port < ports
                   ? *m_all[m_options[port]]
                   : throw InputError(Concat("the routing policy took port ", port, " of ", ports));
    }

  private:
    const Frame& m_packet;
    const std::vector<Port*>& m_all;
    Options m_options;
    Tick m_now;
};

Port&
AskPolicy(const RoutingPolicy& policy, PortChoice choice, uint64_t hash)
{
    choice.hash = hash;
    return choice.Get(policy.Choose(choice));
}

/// \return the picoseconds in which a full packet crosses a dimension and its ACK returns
double
GetRoundTrip(const Dimension& dimension)
{
    const double bits = 8.0 * (GetWireBytes(DEFAULT_PAYLOAD) + GetWireBytes(ACK_PAYLOAD));
    return 2 * static_cast<double>(dimension.latencyPs) +
           CountMostLinks(dimension) * bits * 1e12 / static_cast<double>(GetLinkRate(dimension));
}

} // namespace

void
PortSelector::SetPolicy(const std::string& name)
{
    m_policy = &GetRoutingPolicies().Find(name);
    m_ecmp = m_policy == &GetRoutingPolicies().Find("ecmp");
}

void
PortSelector::Join(const Time& flowletGap, uint64_t ugalThreshold)
{
    const Topology& topology = m_node.fabric->GetRoutes().GetTopology();
    const NetworkGraph& graph = m_node.fabric->GetRoutes().GetNetwork();
    // An NPU, or a switch of an edge list, may serve any dimension.
    const Dimension* own =
        m_node.isNpu || graph.IsEdgeList()
            ? nullptr
            : &topology.GetDimension(graph.switches[m_node.number - graph.npus].dimension);
    m_reorders = m_policy->Reorders() || HasDetours(topology);
    if (own && HasDetours(*own))
    {
        m_detours = std::make_unique<Detours>(m_node, ugalThreshold);
    }
    if (m_policy == &GetRoutingPolicies().Find("flowlet"))
    {
        double roundTrip = 0;
        for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
        {
            roundTrip = std::max(roundTrip, GetRoundTrip(own ? *own : topology.GetDimension(d)));
        }
        m_flowlets = std::make_unique<FlowletTable>(
            (flowletGap.IsZero() ? FromPicoseconds(roundTrip) : flowletGap).GetTimeStep());
    }
}

Port&
PortSelector::Select(const Frame& packet, Port* ingress)
{
    if (!m_detours || !m_detours->IsFar(packet))
    {
        return SelectMinimal(packet, ingress);
    }
    Port& minimal = SelectMinimal(packet, nullptr);
    return Detours::IsFree(packet) && ingress ? m_detours->Choose(packet, *ingress, minimal)
                                              : minimal;
}

std::vector<uint32_t>
PortSelector::ListPorts(const Frame& probe, const Port& ingress) const
{
    const std::vector<uint32_t>& minimal =
        m_node.fabric->GetRoutes().ListPorts(m_node.number, probe.destination);
    return m_detours && m_detours->IsFar(probe) && Detours::IsFree(probe)
               ? m_detours->ListPorts(probe, ingress, minimal)
               : minimal;
}

Port&
PortSelector::SelectMinimal(const Frame& packet, Port* memory)
{
    if (std::exchange(m_stale, false))
    {
        m_tree = m_node.fabric->GetRoutes().FindTreeRoutes(m_node.number);
        if (m_flowlets)
        {
            m_flowlets->Clear();
        }
    }
    Options options{};
    if (m_tree)
    {
        options = {m_tree->Find(packet.destination)};
    }
    else
    {
        const std::vector<uint32_t>& ports =
            m_node.fabric->GetRoutes().ListPorts(m_node.number, packet.destination);
        options.count = ports.size();
        options.list = ports.data();
    }
    if (options.count == 1)
    {
        if (memory)
        {
            memory->lastDestination = packet.destination;
            memory->lastEgress = m_node.ports[options[0]];
        }
        return *m_node.ports[options[0]];
    }
    m_node.fabric->BreakSymmetry("a node chooses among several paths");
    const uint64_t hash = HashConnection(m_node.salt, packet);
    const auto ask = [&]() -> Port& {
        return AskPolicy(*m_policy, {packet, m_node.ports, options, m_node.GetNow()}, hash);
    };
    const bool data = packet.type == FrameType::DATA || packet.type == FrameType::PROBE;
    if (m_flowlets && (data || packet.type == FrameType::IP))
    {
        return *m_node
                    .ports[m_flowlets->Follow(hash, m_node.GetNow(), [&] { return ask().index; })];
    }
    // ACKs and other stacks' packets keep to one path. Data that takes detours keeps to none.
    if (m_ecmp || !data)
    {
        const uint64_t draw = m_detours && data ? Mix(hash, packet.sequence) : hash;
        return *m_node.ports[options[draw % options.count]];
    }
    return ask();
}

} // namespace ns3::themis
