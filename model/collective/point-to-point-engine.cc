// SPDX-License-Identifier: GPL-2.0-only

#include "point-to-point-engine.h"

#include "collective-engine.h"
#include "model/core/hash.h"
#include "model/fabric/frame.h"
#include "model/fabric/ticks.h"
#include "program-run.h"

#include "ns3/simulator.h"
#include "ns3/themis-error.h"

#include <utility>

namespace ns3::themis
{

PointToPointEngine::PointToPointEngine(CollectiveDomain& domain, CollectiveEngine& engine)
    : m_domain(domain),
      m_engine(engine),
      m_transport(engine.GetTransport())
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
    if (message.dataClass >= DATA_CLASSES)
    {
        throw InputError("a data class must be from 0 to 2");
    }
    // No collective of the communicator has this number.
    const uint64_t context =
        MakeContext(Mix(m_engine.Identify(group, message.communicator), ~uint64_t{0}));
    const uint32_t number = m_counts[{context, message.peer, message.tag, sending}]++;
    return {group.hierarchy->GetNpu(message.peer), {uint64_t{message.tag} << 32 | number, context}};
}

void
PointToPointEngine::Send(const PointToPoint& message, const Time& delay, std::function<void()> done)
{
    const Address address = Resolve(message, true);
    const Time launch = delay + m_engine.GetSettings().GetLaunch(message.bytes);
    if (RunAsNccl(message, address, true, launch, done))
    {
        return;
    }
    Message out{address.npu,
                message.bytes,
                address.tag,
                message.priority,
                0,
                nullptr,
                message.dataClass};
    out.collective = true;
    out.awaitsAck = false;
    out.needsReceiver = !message.eager;
    Post(std::move(out), message.tag, launch, std::move(done));
}

bool
PointToPointEngine::RunAsNccl(const PointToPoint& message,
                              const Address& address,
                              bool sending,
                              Time launch,
                              const std::function<void()>& done)
{
    Executor::Order order;
    order.plan = m_engine.GetSendPlan(message.communicator, address.npu, message.bytes);
    if (!order.plan)
    {
        return false;
    }
    ProgramRun::Single single{{m_transport.GetNpu(), address.npu}, message.eager};
    order.rank = sending ? 0 : 1;
    std::swap(single.npus[0], single.npus[order.rank]);
    order.id = {Mix(address.tag.context, single.npus[0]), address.tag.id};
    order.priority = message.priority;
    order.dataClass = message.dataClass;
    order.settings.costs = m_engine.GetSettings().plan.costs;
    launch += FromPicoseconds(order.plan->launchPs);
    const auto awaited = Await({address.npu, message.bytes, message.tag, sending, done}, launch);
    const auto finish = [this, awaited](bool) {
        Simulator::ScheduleNow(&PointToPointEngine::Finish, this, awaited, awaited->bytes);
    };
    awaited->run = std::make_shared<ProgramRun>(m_engine, std::move(order), finish, single);
    m_domain.GetMonitor().After(Delay::LAUNCH, m_engine.GetNpu(), launch, [awaited] {
        if (!awaited->abandoned)
        {
            awaited->run->Start();
        }
    });
    return true;
}

void
PointToPointEngine::SendFlow(Message message, std::function<void()> done, const void* job)
{
    Post(std::move(message), 0, Time(0), std::move(done), job);
}

std::function<void()>
PointToPointEngine::Expect(uint32_t npu,
                           std::function<std::string()> describe,
                           std::function<void()> done)
{
    const auto awaited = Await({npu, 0, 0, false, std::move(done)}, Time(0));
    awaited->describe = std::move(describe);
    return [this, awaited] {
        Simulator::ScheduleNow(&PointToPointEngine::Finish, this, awaited, awaited->bytes);
    };
}

void
PointToPointEngine::Abandon(const void* job)
{
    for (Awaited& awaited : m_awaited)
    {
        if ((!awaited.job || awaited.job == job) && !std::exchange(awaited.abandoned, true))
        {
            m_domain.GetMonitor().NoteFinished();
        }
    }
}

PointToPointEngine::Entry
PointToPointEngine::Await(Awaited awaited, const Time& launch)
{
    m_domain.GetMonitor().NoteIssued(m_engine.GetSettings().stallTimeout + launch);
    return m_awaited.insert(m_awaited.end(), std::move(awaited));
}

void
PointToPointEngine::Post(Message message,
                         uint32_t tag,
                         const Time& launch,
                         std::function<void()> done,
                         const void* job)
{
    const auto awaited =
        Await({message.destination, message.bytes, tag, true, std::move(done), nullptr, job},
              launch);
    m_domain.GetMonitor().After(
        Delay::LAUNCH,
        m_engine.GetNpu(),
        launch,
        [this, awaited, message = std::move(message)] {
            if (!awaited->abandoned)
            {
                m_engine.Post(message, [this, awaited] { Finish(awaited, awaited->bytes); });
            }
        });
}

void
PointToPointEngine::Receive(const PointToPoint& message, std::function<void()> done)
{
    const Address address = Resolve(message, false);
    const Time launch = m_engine.GetSettings().launchOverhead;
    if (RunAsNccl(message, address, false, launch, done))
    {
        return;
    }
    const auto awaited =
        Await({address.npu, message.bytes, message.tag, false, std::move(done)}, launch);
    m_domain.GetMonitor().After(Delay::LAUNCH, m_engine.GetNpu(), launch, [this, address, awaited] {
        m_transport.Receive(address.npu, address.tag, [this, awaited](const Message& arrived) {
            Simulator::ScheduleNow(&PointToPointEngine::Finish, this, awaited, arrived.bytes);
        });
    });
}

void
PointToPointEngine::Finish(Entry awaited, uint64_t bytes)
{
    const Awaited own = std::move(*awaited);
    m_awaited.erase(awaited);
    if (own.abandoned)
    {
        return;
    }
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
        if (awaited.abandoned)
        {
            continue;
        }
        if (awaited.describe)
        {
            waits.push_back({awaited.npu, {}, "", awaited.describe()});
            continue;
        }
        waits.push_back({awaited.npu,
                         {},
                         "",
                         Concat(awaited.sending ? "a send of " : "a receive of ",
                                awaited.bytes,
                                " bytes with tag ",
                                awaited.tag)});
    }
}

} // namespace ns3::themis
