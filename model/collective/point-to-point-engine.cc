// SPDX-License-Identifier: GPL-2.0-only

#include "point-to-point-engine.h"

#include "model/topology/hash.h"
#include "model/topology/themis-error.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

PointToPointEngine::PointToPointEngine(CollectiveDomain& domain, MessageTransport& transport)
    : m_domain(domain),
      m_transport(transport)
{
}

PointToPointEngine::Address
PointToPointEngine::Resolve(const PointToPoint& message, bool sending)
{
    const Group& group = m_domain.GetGroup(message.communicator);
    const std::optional<uint32_t> own = group.hierarchy->FindRank(m_transport.GetNpu());
    if (!own || message.peer == *own || message.peer >= group.hierarchy->GetSize())
    {
        throw InputError(Concat("NPU ",
                                m_transport.GetNpu(),
                                " cannot exchange a message with rank ",
                                message.peer,
                                ": they must be two of the communicator's ",
                                group.hierarchy->GetSize(),
                                " members"));
    }
    if (message.bytes == 0 || message.bytes > MAX_COLLECTIVE_BYTES)
    {
        throw InputError("a message must have from 1 B to 1 TiB");
    }
    // No collective of the communicator has this number.
    const uint64_t context =
        Mix(Mix(group.id, message.communicator.GetLabel()), ~uint64_t{0}) | 1ULL << 63;
    const uint32_t number = m_counts[{context, message.peer, message.tag, sending}]++;
    return {group.hierarchy->GetNpu(message.peer), {uint64_t{message.tag} << 32 | number, context}};
}

void
PointToPointEngine::Send(const PointToPoint& message, std::function<void()> done)
{
    const Address address = Resolve(message, true);
    Message out{address.npu,
                message.bytes,
                address.tag,
                message.priority,
                0,
                nullptr,
                message.dataClass};
    out.awaitsAck = false;
    m_transport.Send(std::move(out), std::move(done));
}

void
PointToPointEngine::Receive(const PointToPoint& message,
                            const Time& patience,
                            std::function<void()> done)
{
    const Address address = Resolve(message, false);
    m_domain.GetMonitor().NoteIssued(patience);
    const auto awaited =
        m_awaited.insert(m_awaited.end(),
                         {address.npu, message.bytes, message.tag, std::move(done)});
    m_transport.Receive(address.npu, address.tag, [this, awaited](const Message& arrived) {
        Simulator::ScheduleNow(&PointToPointEngine::Finish, this, awaited, arrived.bytes);
    });
}

void
PointToPointEngine::Finish(std::list<Awaited>::iterator awaited, uint64_t bytes)
{
    const Awaited own = std::move(*awaited);
    m_awaited.erase(awaited);
    if (bytes != own.bytes)
    {
        m_domain.GetMonitor().Fail(Concat("NPU ",
                                          own.npu,
                                          " sent ",
                                          bytes,
                                          " bytes with tag ",
                                          own.tag,
                                          " where NPU ",
                                          m_transport.GetNpu(),
                                          " expects ",
                                          own.bytes));
        return;
    }
    m_domain.GetMonitor().NoteFinished();
    if (own.done)
    {
        own.done();
    }
}

void
PointToPointEngine::ListWaits(std::vector<CollectiveWait>& waits) const
{
    for (const Awaited& awaited : m_awaited)
    {
        waits.push_back({awaited.npu,
                         {},
                         "",
                         Concat("a receive of ", awaited.bytes, " bytes with tag ", awaited.tag)});
    }
}

} // namespace ns3::themis
