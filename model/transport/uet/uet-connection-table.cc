// SPDX-License-Identifier: GPL-2.0-only

#include "uet-connection-table.h"

#include "model/core/hash.h"
#include "model/topology/crossings.h"

#include "ns3/themis-error.h"

namespace ns3::themis
{

const UetPath*
UetConnectionTable::FindPath(uint32_t peer)
{
    const auto [entry, fresh] = m_paths.try_emplace(peer);
    if (fresh)
    {
        entry->second = m_context.network->FindPath(m_context.nic->GetGraphNode(), peer);
    }
    return entry->second;
}

UetSource&
UetConnectionTable::Open(const Message& message)
{
    if (!message.flow)
    {
        return GetSource(message, 0);
    }
    Flows& flows = m_flows[MakeKey(message.destination, message.dataClass, 0)];
    if (flows.idle.empty())
    {
        if (++flows.count == FIRST_SPREAD_QUEUE_PAIR)
        {
            throw SimulationError("2^23 flows to one peer are open");
        }
        return GetSource(message, flows.count);
    }
    UetSource& source = *flows.idle.back();
    flows.idle.pop_back();
    Start(source, message.port);
    return source;
}

void
UetConnectionTable::Release(UetSource& source)
{
    if (source.number > 0)
    {
        m_flows[MakeKey(source.peer, source.dataClass, 0)].idle.push_back(&source);
    }
}

void
UetConnectionTable::Reroute()
{
    for (UetSource* source : m_ordered)
    {
        if (m_scheduler.Reroute(*source))
        {
            StartSpraying(*source, 0);
        }
    }
    for (auto& [key, sink] : m_sinks)
    {
        m_scheduler.Route(sink);
    }
}

void
UetConnectionTable::Address(UetAddress& address, uint32_t peer, uint8_t dataClass, uint32_t number)
{
    const uint32_t self = m_context.nic->GetGraphNode();
    const auto [source, destination] = m_context.fabric->Address(self, peer);
    address = {peer, source, destination, number, dataClass};
    m_scheduler.Route(address);
}

UetSource&
UetConnectionTable::GetSource(const Message& message, uint32_t number)
{
    const uint32_t peer = message.destination;
    const auto [entry, fresh] =
        m_sources.try_emplace(MakeKey(peer, message.dataClass, number), *FindPath(peer));
    UetSource& source = entry->second;
    if (fresh)
    {
        Address(source, peer, message.dataClass, number);
        Routes& routes = m_context.fabric->GetRoutes();
        const uint32_t self = m_context.nic->GetGraphNode();
        source.dimensions = std::max(self, peer) >= routes.GetNetwork().npus
                                ? 1U << m_context.nic->GetPort(source.ports->ports[0]).dimension
                                : GetCrossedDimensions(routes, self, peer);
        Start(source, message.port);
        m_ordered.push_back(&source);
    }
    return source;
}

UetSink&
UetConnectionTable::GetSink(const Frame& packet)
{
    const auto [entry, fresh] = m_sinks.try_emplace(MakeKey(packet));
    UetSink& sink = entry->second;
    if (fresh)
    {
        Address(sink, packet.source, packet.dataClass, packet.queuePair);
        const UetPath* path = m_context.credit ? FindPath(sink.peer) : nullptr;
        sink.mostCredit = path ? path->mostCredit : 0;
    }
    return sink;
}

void
UetConnectionTable::StartSpraying(UetSource& source, uint16_t port)
{
    const uint64_t seed = Mix(Mix(m_context.GetSalt(), port), ++m_starts);
    source.sprayer.Start(*m_context.balancers,
                         {m_context.entropies, seed, m_context.nic->GetGraphNode(), source.peer},
                         source.ports->ports.size());
}

void
UetConnectionTable::Start(UetSource& source, uint16_t port)
{
    StartSpraying(source, port);
    source.nscc = Nscc(source.path->constants);
    source.credit = source.path->mostCredit;
    source.speculates = true;
    source.timeout = source.path->timeout;
}

} // namespace ns3::themis
