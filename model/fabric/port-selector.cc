// SPDX-License-Identifier: GPL-2.0-only

#include "port-selector.h"

#include "model/core/hash.h"
#include "routing-policies.h"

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

} // namespace

void
PortSelector::SetPolicy(const std::string& name)
{
    m_policy = &GetRoutingPolicies().Find(name);
    m_ecmp = m_policy == &GetRoutingPolicies().Find("ecmp");
}

Port&
PortSelector::Select(const Frame& packet, Port* ingress)
{
    if (std::exchange(m_stale, false))
    {
        m_tree = m_node.fabric->GetRoutes().FindTreeRoutes(m_node.number);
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
        if (ingress)
        {
            ingress->lastDestination = packet.destination;
            ingress->lastEgress = m_node.ports[options[0]];
        }
        return *m_node.ports[options[0]];
    }
    m_node.fabric->BreakSymmetry("a node chooses among several paths");
    const uint64_t hash = HashConnection(m_node.salt, packet);
    // ACKs and other stacks' packets always keep to one path.
    if (m_ecmp || (packet.type != FrameType::DATA && packet.type != FrameType::PROBE))
    {
        return *m_node.ports[options[hash % options.count]];
    }
    return AskPolicy(*m_policy, {packet, m_node.ports, options, m_node.GetNow()}, hash);
}

} // namespace ns3::themis
