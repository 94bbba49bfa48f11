// SPDX-License-Identifier: GPL-2.0-only

#include "program-run.h"

#include "collective-engine.h"
#include "model/core/hash.h"
#include "model/fabric/ticks.h"

#include "ns3/log.h"
#include "ns3/simulator.h"

#include <map>
#include <set>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisProgramRun");

namespace
{

/// In a MessageTag::id, above a pipe's label and the number of a slice.
constexpr uint64_t CREDIT_BIT = 1ULL << 63;

uint64_t
MakeSliceId(uint32_t label, uint32_t slice)
{
    return uint64_t{label} << 32 | slice;
}

} // namespace

double
GetPsPerByte(const GpuCosts& costs, Protocol protocol, Lane::Task task)
{
    return task == Lane::Task::MULTICAST ? costs.multicastPsPerByte
           : task == Lane::Task::SEND && protocol == Protocol::SIMPLE
               ? costs.sendPsPerByte
               : costs.copyPsPerByte[static_cast<size_t>(protocol)];
}

ProgramRun::ProgramRun(CollectiveEngine& engine,
                       Order order,
                       std::function<void(bool)> done,
                       std::optional<Single> single)
    : Executor(std::move(order)),
      m_engine(engine),
      m_done(std::move(done)),
      m_single(single),
      m_program(*GetPlan().program),
      m_costs(GetGpuCosts(engine.GetPlanner().GetTopology())),
      m_serverSize(GetServerSize(engine.GetPlanner().GetTopology())),
      m_context(MakeContext(Mix(m_order.id.first, m_order.id.second))),
      m_content(Introduce())
{
}

ProgramRun::End
ProgramRun::Connect(const Pipe& pipe, uint32_t channel) const
{
    const MessageTransport& transport = m_engine.GetTransport();
    if (pipe.peer == Pipe::SWITCH)
    {
        return {transport.GetSwitch(pipe.dimension, channel), pipe.dimension > 0};
    }
    const uint32_t npu =
        m_single ? m_single->npus[pipe.peer] : GetPlan().hierarchy->GetNpu(pipe.peer);
    return {npu, npu / m_serverSize != transport.GetNpu() / m_serverSize};
}

void
ProgramRun::Start()
{
    if (m_order.tokenSum)
    {
        m_check = std::make_unique<ProgramCheck>(GetPlan(), m_order.rank, *m_order.tokenSum);
    }
    std::map<std::pair<uint32_t, bool>, uint32_t> connections; // By peer and direction.
    for (Lane& listed : m_program.listLanes(m_order.rank))
    {
        Worker& worker = m_workers.emplace_back(Worker{this, std::move(listed)});
        const Lane& lane = worker.lane;
        for (const auto& [pipes, ends] :
             {std::pair(&lane.in, &worker.in), std::pair(&lane.out, &worker.out)})
        {
            for (const Pipe& pipe : *pipes)
            {
                End& end = ends->emplace_back(Connect(pipe, lane.channel));
                end.connection = end.remote ? connections[{end.npu, ends == &worker.in}]++ : 0;
            }
        }
        for (uint64_t i = 0; i < lane.actions && !lane.out.empty(); ++i)
        {
            const Action action = lane.getAction(i);
            for (uint32_t k = 0; k < action.out.count && action.bytes.GetSize() > 0; ++k)
            {
                ++worker.out[action.out.first + k].total;
            }
        }
        worker.psPerByte = GetPsPerByte(m_costs, m_program.protocol, lane.task) / lane.share;
    }
    NS_LOG_INFO("NPU " << m_engine.GetTransport().GetNpu() << " starts " << m_workers.size()
                       << " lanes of " << GetPlan().description);
    m_unfinished = m_workers.size() + 1;
    for (Worker& worker : m_workers)
    {
        Advance(worker);
    }
    Conclude();
}

void
ProgramRun::Advance(Worker& worker)
{
    const Lane& lane = worker.lane;
    while (worker.next < lane.actions &&
           (worker.action = lane.getAction(worker.next)).bytes.GetSize() == 0)
    {
        ++worker.next;
    }
    const size_t index = &worker - m_workers.data();
    if (index > 0 && m_workers[index - 1].held)
    {
        Advance(m_workers[index - 1]);
    }
    if (worker.next == lane.actions)
    {
        Conclude();
        return;
    }
    worker.held = lane.lead > 0 && worker.next >= m_workers[index + 1].next + lane.lead;
    if (worker.held)
    {
        return;
    }

    const Action& action = worker.action;
    MessageTransport& transport = m_engine.GetTransport();
    worker.tokens = m_check && action.adds ? m_check->GetInput(action) : 0;
    worker.missing = action.in.count + 1;
    for (uint32_t pipe = action.in.first; pipe < action.in.first + action.in.count; ++pipe)
    {
        End& end = worker.in[pipe];
        end.awaited = true;
        transport.Receive(
            end.npu,
            {MakeSliceId(lane.in[pipe].label, end.slices), m_context},
            [&worker, pipe](const Message& message) { worker.run->Accept(worker, pipe, message); });
    }
    for (uint32_t pipe = action.out.first; pipe < action.out.first + action.out.count; ++pipe)
    {
        End& end = worker.out[pipe];
        if (end.slices >= m_program.window && lane.out[pipe].peer != Pipe::SWITCH &&
            !(m_single && m_single->eager))
        {
            end.awaited = true;
            ++worker.missing;
            const uint64_t id = MakeSliceId(lane.out[pipe].label, end.slices - m_program.window);
            transport.Receive(end.npu,
                              {id | CREDIT_BIT, m_context},
                              [&worker, &end](const Message&) {
                                  end.awaited = false;
                                  worker.run->Supply(worker);
                              });
        }
    }
    Supply(worker);
}

void
ProgramRun::Accept(Worker& worker, uint32_t pipe, const Message& message)
{
    m_engine.GetMonitor().NoteMessage();
    std::optional<CollectiveContent> storage;
    const CollectiveContent& theirs = CollectiveContent::Of(message, storage);
    if (theirs.fingerprint != m_content->fingerprint)
    {
        m_engine.GetMonitor().Fail(
            !m_single ? DescribeDisagreement(message, theirs)
                      : Concat("NPU ",
                               message.source,
                               " sent ",
                               theirs.plan ? Concat(theirs.plan->bytes) : "another number of",
                               " bytes where NPU ",
                               message.destination,
                               " expects ",
                               GetPlan().bytes));
        return;
    }
    if (m_check)
    {
        const ByteRange due = worker.action.bytes;
        const std::vector<Contribution>& parts = theirs.contributions;
        if (parts.size() != 1 || parts[0].bytes.begin != due.begin || parts[0].bytes.end != due.end)
        {
            Fail(Concat("node ", message.source, " sent other bytes than those from ", due.begin));
            return;
        }
        worker.tokens += parts[0].tokens;
    }
    worker.in[pipe].awaited = false;
    worker.in[pipe].owed = theirs.wantsCredit;
    worker.written =
        Max(worker.written,
            message.sendTime + FromPicoseconds(theirs.writingPsPerByte *
                                               static_cast<double>(worker.action.bytes.GetSize())));
    Supply(worker);
}

void
ProgramRun::Supply(Worker& worker)
{
    if (--worker.missing > 0)
    {
        return;
    }
    const double stepPs = m_order.settings.costs.overheadPs +
                          (worker.lane.task == Lane::Task::MULTICAST
                               ? m_costs.multicastStepPs
                               : m_costs.stepPs[static_cast<size_t>(m_program.protocol)]);
    const Time delay = Max(worker.written - Simulator::Now(), Time(0)) +
                       FromPicoseconds(worker.action.beginsStep ? stepPs : 0);
    m_engine.GetMonitor().NoteBusy(delay);
    ScheduleDelay(Delay::LAUNCH, m_engine.GetNpu(), delay, &ProgramRun::Copy, this, &worker);
}

void
ProgramRun::Copy(Worker* worker)
{
    const Action& action = worker->action;
    worker->missing = 1;
    for (uint32_t pipe = action.out.first; pipe < action.out.first + action.out.count; ++pipe)
    {
        if (!worker->out[pipe].remote && worker->lane.out[pipe].peer != Pipe::SWITCH)
        {
            Send(*worker, pipe);
        }
    }
    const auto bytes = static_cast<double>(action.bytes.GetSize());
    Time duration = FromPicoseconds(bytes * worker->psPerByte);
    if (const double psPerByte = m_order.settings.costs.reductionPsPerByte;
        psPerByte > 0 && action.in.count + action.adds > 1)
    {
        const auto added = static_cast<double>(action.bytes.GetSize() * action.in.count);
        duration = Max(duration, m_engine.ReserveReduction(FromPicoseconds(added * psPerByte)));
    }
    m_engine.GetMonitor().NoteBusy(duration);
    ScheduleDelay(Delay::COPY, m_engine.GetNpu(), duration, &ProgramRun::EndCopy, this, worker);
}

void
ProgramRun::EndCopy(Worker* worker)
{
    const Action& action = worker->action;
    const Lane& lane = worker->lane;
    for (uint32_t pipe = action.out.first; pipe < action.out.first + action.out.count; ++pipe)
    {
        if (worker->out[pipe].remote || lane.out[pipe].peer == Pipe::SWITCH)
        {
            Send(*worker, pipe);
        }
    }
    for (uint32_t pipe = action.in.first; pipe < action.in.first + action.in.count; ++pipe)
    {
        End& end = worker->in[pipe];
        if (end.owed)
        {
            Message credit = MakeMessage(end, lane.in[pipe].label);
            credit.tag.id |= CREDIT_BIT;
            credit.bytes = CREDIT_BYTES;
            credit.priority = 0;
            credit.background = true;
            m_engine.GetMonitor().After(
                Delay::LAUNCH,
                m_engine.GetNpu(),
                FromPicoseconds(end.remote ? m_costs.proxyPs : 0),
                [&transport = m_engine.GetTransport(), credit] { transport.Send(credit); });
        }
        ++end.slices;
    }
    if (m_check && action.keeps)
    {
        Fail(m_check->Keep(action.bytes, worker->tokens));
    }
    Release(*worker);
}

void
ProgramRun::Release(Worker& worker)
{
    if (--worker.missing == 0)
    {
        ++worker.next;
        Advance(worker);
    }
}

Message
ProgramRun::MakeMessage(const End& end, uint32_t label) const
{
    Message message{end.npu, 0, {MakeSliceId(label, end.slices), m_context}, m_order.priority};
    message.dataClass = m_order.dataClass;
    message.queuePair =
        end.remote ? end.connection * m_program.queuePairs + end.slices % m_program.queuePairs : 0;
    return message;
}

void
ProgramRun::Send(Worker& worker, uint32_t pipe)
{
    const Pipe& to = worker.lane.out[pipe];
    End& end = worker.out[pipe];
    const bool toSwitch = to.peer == Pipe::SWITCH;
    const bool buffered = end.remote || toSwitch;
    Message message = MakeMessage(end, to.label);
    message.bytes = AddFlags(worker.action.bytes.GetSize(), m_program.protocol);
    message.flagPeriod = GetFlagPeriod(m_program.protocol);
    message.collective = true;
    message.relayed = true;
    message.awaitsAck = false;

    const bool wantsCredit = !toSwitch && !(m_single && m_single->eager) &&
                             uint64_t{end.slices} + m_program.window < end.total;
    const double writing = buffered ? 0 : worker.psPerByte;
    std::shared_ptr<const CollectiveContent>& known = worker.contents[wantsCredit];
    if (!known || known->writingPsPerByte != writing || m_check || toSwitch || known->parts > 0)
    {
        const auto content = std::make_shared<CollectiveContent>(*m_content);
        content->wantsCredit = wantsCredit;
        content->writingPsPerByte = writing;
        if (m_check)
        {
            content->contributions = {{worker.action.bytes, worker.tokens}};
        }
        for (size_t i = 0; toSwitch && i < to.targets->size(); ++i)
        {
            content->targets.push_back(GetPlan().hierarchy->GetNpu((*to.targets)[i]));
        }
        content->parts = to.parts;
        content->resultId = message.tag.id;
        known = content;
    }
    message.content = known;
    ++end.slices;

    if (!buffered)
    {
        ++worker.missing;
        m_engine.Hand(std::move(message), [&worker] { worker.run->Release(worker); });
        return;
    }
    ++m_unfinished;
    end.filled.push_back(std::move(message));
    if (worker.action.endsStep)
    {
        m_engine.GetMonitor().After(
            Delay::LAUNCH,
            m_engine.GetNpu(),
            FromPicoseconds(end.remote ? m_costs.GetCrossing(m_program.protocol) : 0),
            [this, messages = std::exchange(end.filled, {})] {
                for (const Message& piece : messages)
                {
                    m_engine.Hand(piece, [this] { Conclude(); });
                }
            });
    }
}

void
ProgramRun::Conclude()
{
    if (--m_unfinished > 0)
    {
        return;
    }
    if (m_check)
    {
        Fail(m_check->Close());
    }
    if (!m_failed)
    {
        m_done(m_check != nullptr);
    }
}

void
ProgramRun::Fail(const std::string& fault)
{
    if (!fault.empty())
    {
        m_failed = true;
        m_engine.GetMonitor().Fail(Concat("verification failed on NPU ",
                                          m_engine.GetTransport().GetNpu(),
                                          " in ",
                                          GetPlan().description,
                                          ": ",
                                          fault));
    }
}

void
ProgramRun::ListWaits(std::vector<CollectiveWait>& waits) const
{
    std::set<uint32_t> peers;
    for (const Worker& worker : m_workers)
    {
        for (const std::vector<End>* ends : {&worker.in, &worker.out})
        {
            for (const End& end : *ends)
            {
                if (end.awaited && peers.insert(end.npu).second)
                {
                    waits.push_back({end.npu,
                                     m_order.id,
                                     GetPlan().description,
                                     Concat(Name(),
                                            ", channel ",
                                            worker.lane.channel,
                                            ends == &worker.in ? ", slice " : ", credit for slice ",
                                            end.slices + 1)});
                }
            }
        }
    }
}

} // namespace ns3::themis
