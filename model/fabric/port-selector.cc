// SPDX-License-Identifier: GPL-2.0-only

#include "port-selector.h"

#include "model/core/hash.h"
#include "routing-policies.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

class PortChoice final : public RoutingPolicy::Choice
{
  public:
    PortChoice(const Frame& packet,
               const std::vector<Port*>& all,
               const std::vector<uint32_t>& options,
               Tick now)
        : m_packet(packet),
          m_all(all),
          m_options(options),
          m_now(now)
    {
        ports = options.size();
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
    const std::vector<uint32_t>& m_options;
    Tick m_now;
};

} // namespace

void
PortSelector::SetPolicy(const std::string& name)
{
    m_policy = &GetRoutingPolicies().Find(name);
}

Port&
PortSelector::Select(const Frame& packet, Port* ingress)
{
    const std::vector<uint32_t>& options =
        m_node.fabric->GetRoutes().ListPorts(m_node.number, packet.destination);
    if (options.size() == 1)
    {
        if (ingress)
        {
            ingress->lastDestination = packet.destination;
            ingress->lastEgress = m_node.ports[options[0]];
        }
        return *m_node.ports[options[0]];
    }
    m_node.fabric->BreakSymmetry("a node chooses among several paths");
    const uint64_t flow = packet.type == FrameType::IP ? packet.sequence
                          : packet.entropy != 0        ? uint32_t{packet.entropy} << 16
                                                       : packet.dataClass << 8 | packet.queuePair;
    PortChoice choice(packet, m_node.ports, options, m_node.GetNow());
    choice.hash = Mix(Mix(m_node.salt, uint64_t{packet.source} << 32 | packet.destination), flow);
    // ACKs and other stacks' packets always keep to one path.
    const bool data = packet.type == FrameType::DATA || packet.type == FrameType::PROBE;
    return choice.Get(data ? m_policy->Choose(choice) : choice.hash % options.size());
}

} // namespace ns3::themis
