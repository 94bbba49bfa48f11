// SPDX-License-Identifier: GPL-2.0-only

#include "partition-boundary.h"

#include "model/core/byte-packing.h"
#include "model/fabric/fabric-switch.h"

#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// Comes before each item of a batch.
struct Label
{
    enum Kind : uint32_t
    {
        OUT_OF_BAND,
        RUN,
        EXPRESS
    };

    uint32_t node;
    uint32_t port;
    Kind kind;
};

} // namespace

PartitionBoundary::PartitionBoundary(Fabric& fabric, std::vector<uint32_t> ranks)
    : m_fabric(fabric),
      m_ranks(std::move(ranks)),
      m_lookahead(MarkPorts() / 4),
      m_links(TimeStep(m_lookahead), [this](const std::string& batch) { Accept(batch); }),
      m_batches(CountRanks())
{
}

bool
PartitionBoundary::IsLocal(uint32_t node) const
{
    return m_ranks[node] == m_ownRank;
}

Tick
PartitionBoundary::GetMaxSlack() const
{
    return 2 * m_lookahead;
}

Tick
PartitionBoundary::MarkPorts()
{
    Tick shortest = NEVER;
    for (const GraphLink& link : m_fabric.GetRoutes().GetNetwork().links)
    {
        if (m_ranks[link.nodes[0]] != m_ranks[link.nodes[1]])
        {
            Port& port = m_fabric.GetNode(link.nodes[0]).GetPort(link.ports[0]);
            port.remote = port.peer->remote = true;
            shortest = std::min(shortest, port.delay);
        }
    }
    return shortest;
}

void
PartitionBoundary::Collect(Port& port)
{
    m_ports.push_back(&port);
    ScheduleFlush();
}

void
PartitionBoundary::SendOutOfBand(uint32_t node, const std::string& bytes)
{
    std::string& batch = m_batches[m_ranks[node]];
    Pack(batch, Label{node, 0, Label::OUT_OF_BAND});
    Pack(batch, bytes);
    ScheduleFlush();
}

void
PartitionBoundary::ScheduleFlush()
{
    if (!std::exchange(m_flushPending, true))
    {
        Simulator::Schedule(TimeStep(m_lookahead), &PartitionBoundary::Flush, this);
    }
}

void
PartitionBoundary::Flush()
{
    m_flushPending = false;
    for (Port* port : m_ports)
    {
        const uint32_t node = port->owner->GetGraphNode();
        std::string& batch = m_batches[m_ranks[node]];
        for (Wire* wire : {&port->wire, &port->express})
        {
            for (; !wire->IsEmpty(); wire->Pop(wire->GetRun().count))
            {
                Pack(batch,
                     Label{node, port->index, wire == &port->wire ? Label::RUN : Label::EXPRESS});
                Pack(batch, wire->GetRun());
                const uint32_t attachment = wire->Front().attachment;
                if (wire->Front().IsUet())
                {
                    Pack(batch, m_fabric.uetFields[attachment]);
                    m_fabric.uetFields.Release(attachment);
                }
                else if (attachment != 0)
                {
                    Pack(batch, m_fabric.Get(attachment).hops);

                    m_fabric.Release(attachment);
                }
            }
        }
    }
    m_ports.clear();
    for (uint32_t rank = 0; rank < m_batches.size(); ++rank)
    {
        m_links.Send(rank, m_batches[rank]);
        m_batches[rank].clear();
    }
}

void
PartitionBoundary::Accept(const std::string& batch)
{
    for (Unpacker bytes(batch); !bytes.IsAtEnd();)
    {
        const auto label = bytes.Take<Label>();
        FabricSwitch& node = m_fabric.GetNode(label.node);
        if (label.kind == Label::OUT_OF_BAND)
        {
            node.ImportOutOfBand(bytes.TakeText());
            continue;
        }
        auto run = bytes.Take<Wire::Entry>();
        if (run.frame.IsUet())
        {
            run.frame.attachment = m_fabric.uetFields.Allocate();
            m_fabric.uetFields[run.frame.attachment] = bytes.Take<UetFields>();
        }
        else if (run.frame.attachment != 0)
        {
            run.frame.attachment = m_fabric.Attach();
            m_fabric.Get(run.frame.attachment).hops = bytes.TakeVector<HopReport>();
        }
        node.Import(node.GetPort(label.port), run, label.kind == Label::EXPRESS);
    }
}

} // namespace ns3::themis
