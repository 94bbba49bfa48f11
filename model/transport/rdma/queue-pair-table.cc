// SPDX-License-Identifier: GPL-2.0-only

#include "queue-pair-table.h"

#include "model/core/hash.h"
#include "model/topology/crossings.h"

#include "ns3/log.h"
#include "ns3/themis-error.h"

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisQueuePairTable");

namespace
{

/// Seconds that count toward the timeout, which keeps its backoff within the clock's range.
constexpr double MAX_RTT = 100;

} // namespace

Connection&
QueuePairTable::Open(const Message& message,
                     uint8_t lane,
                     std::optional<uint32_t> path,
                     uint32_t npus)
{
    const uint32_t number =
        path ? FIRST_SPREAD_QUEUE_PAIR + *path * FIRST_FLOW_QUEUE_PAIR + lane : lane;
    Connection& connection = message.flow ? OpenFlow(message, lane)
                                          : Get(message.destination, message.dataClass, number);
    if (connection.timeout == 0)
    {
        MeasurePath(connection, npus);
    }
    if (m_config.controllers && connection.controlled && !connection.controller)
    {
        connection.firstPacket = connection.sent;
        connection.controller = m_config.controllers->Create<CongestionControl>();
        NS_LOG_INFO(m_config.Describe(connection)
                    << " has the controller " << connection.controller);
        m_newController(connection.controller, connection.peer);
        connection.controller->Start(connection.path);
    }
    return connection;
}

EqualPaths
QueuePairTable::GetPaths(uint32_t peer)
{
    const auto [entry, fresh] = m_paths.try_emplace(peer);
    if (fresh)
    {
        const uint32_t self = m_config.nic->GetGraphNode();
        const uint32_t port = m_config.fabric->GetRoutes().ListPorts(self, peer)[0];
        entry->second = FindEqualPaths(*m_config.fabric, self, port, peer);
    }
    return entry->second;
}

void
QueuePairTable::Release(Connection& connection)
{
    if (connection.number >= FIRST_FLOW_QUEUE_PAIR && connection.number < FIRST_SPREAD_QUEUE_PAIR)
    {
        m_flowPairs[MakeKey(connection.peer, connection.dataClass, 0)].idle.push_back(&connection);
    }
}

void
QueuePairTable::Reroute()
{
    m_paths.clear();
    for (Connection& connection : m_all)
    {
        ChoosePort(connection);
    }
}

Connection&
QueuePairTable::Get(uint32_t peer, uint8_t dataClass, uint32_t number)
{
    const uint64_t key = MakeKey(peer, dataClass, number);
    Connection*& connection =
        number < FIRST_FLOW_QUEUE_PAIR ? m_connections[key] : m_flowConnections[key];
    if (!connection)
    {
        connection = &m_all.emplace_back();
        connection->peer = peer;
        std::tie(connection->source, connection->destination) =
            m_config.fabric->Address(m_config.nic->GetGraphNode(), peer);
        connection->number = number;
        connection->dataClass = dataClass;
        connection->lane = number;
        ChoosePort(*connection);
    }
    return *connection;
}

Connection&
QueuePairTable::OpenFlow(const Message& message, uint8_t lane)
{
    FlowPairs& pairs = m_flowPairs[MakeKey(message.destination, message.dataClass, 0)];
    if (pairs.idle.empty())
    {
        if (FIRST_FLOW_QUEUE_PAIR + pairs.count == FIRST_SPREAD_QUEUE_PAIR)
        {
            throw SimulationError("2^23 flows to one peer are open");
        }
        pairs.idle.push_back(
            &Get(message.destination, message.dataClass, FIRST_FLOW_QUEUE_PAIR + pairs.count++));
    }
    Connection& connection = *pairs.idle.back();
    pairs.idle.pop_back();
    connection.entropy = 1 + (Mix(message.port, 0) + m_flows++) % UINT16_MAX;
    connection.lane = lane;
    ChoosePort(connection);
    connection.controller = nullptr;
    connection.nextSend = connection.sinceRequest = 0;
    return connection;
}

void
QueuePairTable::ChoosePort(Connection& connection) const
{
    const std::vector<uint32_t>& ports =
        m_config.fabric->GetRoutes().ListPorts(m_config.nic->GetGraphNode(), connection.peer);
    connection.port = ports[connection.lane % ports.size()];
    if (connection.number >= FIRST_SPREAD_QUEUE_PAIR)
    {
        const uint32_t path = (connection.number - FIRST_SPREAD_QUEUE_PAIR) / FIRST_FLOW_QUEUE_PAIR;
        connection.entropy = FindSourcePort(*m_config.fabric,
                                            m_config.MakeFrame(connection, FrameType::DATA),
                                            connection.port,
                                            path);
    }
}

void
QueuePairTable::MeasurePath(Connection& connection, uint32_t npus) const
{
    const uint32_t self = m_config.nic->GetGraphNode();
    Routes& routes = m_config.fabric->GetRoutes();
    connection.dimensions = std::max(self, connection.peer) >= npus
                                ? 1U << m_config.nic->GetPort(connection.port).dimension
                                : GetCrossedDimensions(routes, self, connection.peer);
    const std::vector<const GraphLink*> links = routes.Trace(self, connection.peer);
    const auto nic = std::find_if(links.begin(), links.end(), [](const GraphLink* link) {
        return !link->credits;
    });
    connection.controlled = nic != links.end();
    CongestionControl::Path& path = connection.path;
    path.lineRate = static_cast<double>((connection.controlled ? *nic : links[0])->rateBps);
    path.packetBytes = GetWireBytes(m_config.payload);
    path.switches = links.size() - 1;
    for (const GraphLink* link : links)
    {
        path.baseRtt += 2e-12 * link->delayPs + 8.0 *
                                                    (path.packetBytes + GetWireBytes(ACK_PAYLOAD)) /
                                                    static_cast<double>(link->rateBps);
    }
    const double packet = 8.0 * path.packetBytes / path.lineRate;
    path.ackedRtt = path.baseRtt + packet * m_config.ackInterval;
    const double rtt = std::min(path.ackedRtt + packet * (m_config.quantumPackets + 1), MAX_RTT);
    connection.timeout = std::max(m_config.minTimeout.GetTimeStep(),
                                  static_cast<Tick>(4 * rtt * m_config.ticksPerSecond));
    NS_LOG_INFO(m_config.Describe(connection)
                << " opens at " << path.lineRate << " b/s, with a round trip of " << path.baseRtt
                << " s");
}

} // namespace ns3::themis
