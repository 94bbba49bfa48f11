// SPDX-License-Identifier: GPL-2.0-only

#include "block-gauge.h"

#include "model/fabric/fabric-switch.h"
#include "model/transport/flow-meter.h"

namespace ns3::themis
{

void
BlockGauge::Traffic::Add(const Traffic& before, const Traffic& after, uint64_t times)
{
    for (auto sum : {&Traffic::packetHops, &Traffic::ackHops, &Traffic::pauses, &Traffic::drops})
    {
        this->*sum += (after.*sum - before.*sum) * times;
    }
    for (size_t d = 0; d < payloadBytes.size(); ++d)
    {
        payloadBytes[d] +=
            (after.payloadBytes[d] - before.payloadBytes[d]) * static_cast<double>(times);
    }
    flows.Add(before.flows, after.flows, times);
    ports.resize(before.ports.size());
    for (size_t i = 0; i < ports.size(); ++i)
    {
        ports[i].Add(before.ports[i], after.ports[i], times);
    }
}

BlockGauge::BlockGauge(Fabric& fabric, const std::vector<uint32_t>& npus, uint32_t dimensions)
    : m_dimensions(dimensions)
{
    for (const uint32_t npu : npus)
    {
        if (!fabric.HasNode(npu))
        {
            continue;
        }
        const FabricSwitch& node = fabric.GetNode(npu);
        m_transports.push_back(node.GetObject<MessageTransport>());
        for (uint32_t index = 0;
             index < node.GetNPorts() && node.GetPort(index).dimension < dimensions;
             ++index)
        {
            Port& port = node.GetPort(index);
            m_ports.push_back(&port);
            if (port.peer->owner->GetGraphNode() >= fabric.GetRoutes().GetNetwork().npus)
            {
                m_ports.push_back(port.peer);
            }
        }
    }
    m_meter = std::make_shared<FlowMeter>(fabric, m_transports, npus);
}

std::optional<Time>
BlockGauge::GetQuietSince() const
{
    Tick last = 0;
    for (const Port* port : m_ports)
    {
        port->owner->GetLoop().CatchUp();
    }
    for (const Port* port : m_ports)
    {
        if (!port->wire.IsEmpty() || !port->express.IsEmpty() || port->due || port->backlog != 0 ||
            port->paused != 0 || port->train.open)
        {
            return std::nullopt;
        }
        last = std::max({last, port->lastArrival, port->busyUntil});
    }
    return TimeStep(last) < Simulator::Now() || last == 0 ? std::optional(TimeStep(last))
                                                          : std::nullopt;
}

std::vector<uint8_t>
BlockGauge::ListHabits() const
{
    std::vector<uint8_t> habits;
    for (const Port* port : m_ports)
    {
        habits.insert(habits.end(), port->lastServed.begin(), port->lastServed.end());
        habits.insert(habits.end(), {port->train.count > 0, port->backoff, port->singles});
    }
    return habits;
}

void
BlockGauge::Mark()
{
    m_meter->tally = {};
    for (Port* port : m_ports)
    {
        port->TakeMaxQueuedBytes(Simulator::Now().GetTimeStep());
    }
}

std::vector<BlockGauge::Residue>
BlockGauge::ListResidues() const
{
    std::vector<Residue> residues;
    residues.reserve(m_ports.size());
    for (const Port* port : m_ports)
    {
        residues.push_back({port->lastServed,
                            port->backoff,
                            port->singles,
                            port->train,
                            port->recentMaxQueuedBytes});
        residues.back().train.source = nullptr;
    }
    return residues;
}

void
BlockGauge::Leave(const std::vector<Residue>& residues)
{
    for (size_t i = 0; i < m_ports.size(); ++i)
    {
        Port& port = *m_ports[i];
        port.lastServed = residues[i].lastServed;
        port.backoff = residues[i].backoff;
        port.singles = residues[i].singles;
        port.train = residues[i].train;
        port.recentMaxQueuedBytes = std::max(port.recentMaxQueuedBytes, residues[i].maxQueuedBytes);
    }
}

void
BlockGauge::Credit(const Traffic& traffic, uint64_t times)
{
    for (size_t i = 0; i < traffic.ports.size(); ++i)
    {
        m_ports[i]->spared.Add({}, traffic.ports[i], times);
    }
}

BlockGauge::Traffic
BlockGauge::Read() const
{
    Traffic traffic;
    traffic.flows = m_meter->tally;
    for (const Port* port : m_ports)
    {
        const Port::Sent sent = port->GetSent(Simulator::Now().GetTimeStep());
        traffic.packetHops += sent.dataPackets;
        traffic.ackHops += sent.acks;
        traffic.pauses += port->pauses;
        traffic.drops += port->drops;
        traffic.ports.push_back({sent.busyTicks, sent.wireBytes});
    }
    for (const Ptr<MessageTransport>& transport : m_transports)
    {
        const MessageTransport::Counters counters = transport->GetCounters();
        for (uint32_t d = 0; d < m_dimensions; ++d)
        {
            traffic.payloadBytes[d] += counters.dimensions[d].bytes;
        }
    }
    return traffic;
}

} // namespace ns3::themis
