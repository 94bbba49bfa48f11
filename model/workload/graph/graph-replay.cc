// SPDX-License-Identifier: GPL-2.0-only

#include "graph-replay.h"

#include "isolation.h"
#include "model/collective/collective-engine.h"
#include "model/fabric/ticks.h"
#include "model/schedule/schedulers.h"
#include "model/transport/packed-content.h"

#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

namespace
{

using Type = Operation::Type;

constexpr uint8_t COPYING = MESSAGING + 1;
constexpr uint8_t IDLE = COPYING + 1;
/// Up to so many operations in flight, none needs a Backlog.
constexpr size_t FEW_PENDING = 16;

uint8_t
GetActivity(const Operation& communication)
{
    return communication.type == Type::COLLECTIVE ? 1 + static_cast<uint8_t>(communication.kind)
                                                  : MESSAGING;
}

} // namespace

const std::vector<std::string>&
GetActivityNames()
{
    static const auto names = [] {
        std::vector<std::string> all = {"compute"};
        while (all.size() < MESSAGING)
        {
            all.push_back(ToString(static_cast<CollectiveKind>(all.size() - 1)));
        }
        all.insert(all.end(), {"send-receive", "host-link"});
        return all;
    }();
    return names;
}

bool
CanStraggle(const Operation& operation)
{
    return operation.type == Type::COLLECTIVE || operation.type == Type::SEND ||
           operation.type == Type::FLOW;
}

std::unique_ptr<WorkloadRun>
GraphWorkload::Start(JobContext& job) const
{
    return std::make_unique<GraphReplay>(*this, job);
}

GraphReplay::GraphReplay(const GraphWorkload& workload, JobContext& job)
    : m_job(job),
      m_binding(workload, job.GetNpus(), job.GetComputeScale())
{
    m_binding.dataClass = job.GetDataClass();
    m_sums.activities.resize(IDLE);
    m_sums.parallelisms.resize(PARALLELISM_NAMES.size());
    m_sums.calls.resize(workload.profile.size());
    m_sums.callTimes.resize(workload.profile.size());
}

void
GraphReplay::StartIteration(uint32_t rank)
{
    m_ranks.try_emplace(rank, *this, rank).first->second.Open();
}

const ReplaySums&
GraphReplay::GetSums()
{
    for (auto& entry : m_ranks)
    {
        entry.second.Account();
    }
    return m_sums;
}

const CollectiveReuse&
GraphReplay::Reuse(Fabric& fabric, bool controlled, bool follows)
{
    return m_reuse.emplace(m_binding.workload, fabric, controlled, follows);
}

RankReplay::RankReplay(GraphReplay& replay, uint32_t rank)
    : m_replay(replay),
      m_application(*replay.m_job.GetApplication(rank)),
      m_engine(GetEngine(m_application)),
      m_rank(rank),
      m_graph(replay.m_binding.workload.graphs[replay.m_binding.workload.graphOfRank[rank]]),
      m_activity(IDLE)
{
    if (replay.m_binding.workload.ofGoal)
    {
        m_messages.emplace(replay.m_binding.workload, replay.m_job, rank);
    }
}

void
RankReplay::Open()
{
    // Every operation also waits for its iteration to open.
    for (uint32_t iteration = m_opened == 0 ? 0 : m_opened + 1; iteration <= m_opened + 1;
         ++iteration)
    {
        GetNeeds(iteration) = m_graph.CountNeeds(iteration == 0);
        for (uint32_t& needs : GetNeeds(iteration))
        {
            ++needs;
        }
    }
    for (uint32_t index = 0; index < m_graph.operations.size(); ++index)
    {
        m_holding += !m_graph.operations[index].lingers;
        Release({m_opened, index});
    }
    m_unfinished += m_graph.operations.size();
    ++m_opened;
    m_open = true;
    if (m_messages)
    {
        m_messages->Open();
    }
    Proceed();
}

void
RankReplay::Release(Task task)
{
    if (--GetNeeds(task.first)[task.second] > 0)
    {
        return;
    }
    const Operation& operation = m_graph.operations[task.second];
    if (m_messages)
    {
        m_lanes.Add(task.second, operation, Simulator::Now().GetTimeStep());
        return;
    }
    const auto unit = static_cast<size_t>(operation.type);
    unit < m_units.size() ? m_units[unit].ready.push(task) : m_ready.push(task);
}

void
RankReplay::Proceed()
{
    for (; !m_ready.empty(); m_ready.pop())
    {
        Start(m_ready.front());
    }
    while (const std::optional<uint32_t> index = m_lanes.Take())
    {
        const Task task{m_opened - 1, *index};
        Start(task);
        ReleaseNext(task, true);
    }
    for (Unit& unit : m_units)
    {
        if (!unit.busy && !unit.ready.empty())
        {
            unit.busy = true;
            const Task task = unit.running = unit.ready.top();
            unit.ready.pop();
            Start(task);
        }
    }
    UpdateActivity();
    if (m_holding == 0 && std::exchange(m_open, false))
    {
        m_last = !m_replay.m_job.CountIteration(m_rank);
        if (!m_last)
        {
            m_replay.m_job.RequestIteration(m_rank);
        }
    }
    if (m_unfinished == 0 && std::exchange(m_last, false))
    {
        m_replay.m_job.Finish(m_rank);
    }
}

void
RankReplay::Start(Task task)
{
    const Operation& operation = m_graph.operations[task.second];
    m_releasing += MayRelease(task);
    if ((m_messages ? !operation.Communicates() : operation.type == Type::WAIT) &&
        operation.amount == 0)
    {
        Finish(task);
    }
    else if (!operation.Communicates())
    {
        const Time duration = FromPicoseconds(m_replay.m_binding.GetDuration(operation));
        m_engine.GetMonitor().NoteBusy(duration);
        const Delay kind = operation.type == Type::COMPUTE || m_messages ? Delay::COMPUTE
                           : operation.type == Type::WAIT                ? Delay::WAIT
                                                                         : Delay::HOST;
        ScheduleDelay(kind, m_engine.GetNpu(), duration, &RankReplay::Expire, this, task);
        Foresee(task, duration);
    }
    else if (m_engine.lateness.IsStrictlyPositive() && CanStraggle(operation))
    {
        m_engine.GetMonitor().After(Delay::LATENESS,
                                    m_engine.GetNpu(),
                                    m_engine.lateness,
                                    [this, task] {
                                        Issue(task);
                                        UpdateActivity();
                                    });
    }
    else
    {
        Issue(task);
    }
}

void
RankReplay::Issue(Task task)
{
    if (m_replay.m_job.IsKilled())
    {
        return;
    }
    const Operation& operation = m_graph.operations[task.second];
    const bool collective = operation.type == Type::COLLECTIVE;
    const Flight flight{
        task,
        m_pending.insert({{!MayRelease(task), operation.priority, ~m_issued++}, &operation}).first,
        Simulator::Now()};
    const Task next{task.first, task.second + 1};
    if (const std::optional<Time> lead =
            collective
                ? FindLead(task.second, operation.accompanied ? std::optional(next) : std::nullopt)
                : std::nullopt)
    {
        m_replay.m_reuse->Issue(MakePart(task, Simulator::Now(), *lead),
                                [this, flight] { Land(flight); });
    }
    else if (collective && m_pending.size() > FEW_PENDING && !m_engine.GetSettings().newestFirst)
    {
        Queue(operation, flight);
    }
    else
    {
        Communicate(task.second, [this, flight] { Land(flight); });
    }
}

bool
RankReplay::MayRelease(Task task) const
{
    const auto [edge, end] = m_graph.GetEdges(task.second);
    return m_graph.operations[task.second].type != Type::SEND || edge != end;
}

bool
RankReplay::IsAlone(std::optional<Task> companion) const
{
    size_t count = m_releasing;
    for (const Unit& unit : m_units)
    {
        count += unit.ready.size();
        count -= (unit.busy && unit.running == companion) ||
                 (!unit.ready.empty() && unit.ready.top() == companion);
    }
    return count == 1 && m_ready.size() <= 1;
}

std::optional<Time>
RankReplay::FindLead(uint32_t collective, std::optional<Task> companion)
{
    const GraphBinding& binding = m_replay.m_binding;
    const uint32_t size = binding.workload.groups[m_graph.operations[collective].group].GetSize();
    if (!m_replay.m_reuse || !m_replay.m_reuse->HasBlocksOf(size))
    {
        return std::nullopt;
    }
    // Collectives between blocks meet it on no link, but may in the NPU.
    const PlanSettings& settings = m_engine.GetSettings().plan;
    const auto [chain, fresh] = m_replay.m_chainLeads.try_emplace({&m_graph, size});
    if (fresh && settings.costs.reductionPsPerByte == 0 &&
        !GetSchedulers().Find(settings.scheduler).adapts)
    {
        chain->second = ListChainLeads(m_graph, binding, size);
    }
    if (!chain->second.empty())
    {
        return chain->second[collective].IsZero() ? std::nullopt
                                                  : std::optional(chain->second[collective]);
    }
    std::vector<Time>& leads = m_replay.m_leads[&m_graph];
    if (leads.empty())
    {
        leads = ListLeads(m_graph, binding);
    }
    return IsAlone(companion) ? std::optional(leads[collective]) : std::nullopt;
}

CollectiveReuse::Part
RankReplay::MakePart(Task collective, const Time& start, const Time& lead)
{
    const auto [iteration, index] = collective;
    return {&m_application,
            m_replay.m_binding.MakeCollective(m_engine, index, m_rank),
            iteration,
            start,
            lead};
}

void
RankReplay::Foresee(Task task, const Time& duration)
{
    const auto [edge, end] = m_graph.GetEdges(task.second);
    for (auto next = edge; m_replay.m_reuse && next != end; ++next)
    {
        const Operation& operation = m_graph.operations[next->to];
        if (operation.type != Type::COLLECTIVE || next->carried ||
            GetNeeds(task.first)[next->to] != 1)
        {
            continue;
        }
        // Outside a chain, whatever else this releases would keep it from being alone.
        const std::optional<Time> lead = FindLead(next->to, std::nullopt);
        const auto size = m_replay.m_binding.workload.groups[operation.group].GetSize();
        if (lead && (end - edge == 1 + operation.accompanied ||
                     !m_replay.m_chainLeads.at({&m_graph, size}).empty()))
        {
            const Time start = Simulator::Now() + duration + m_engine.lateness;
            m_replay.m_reuse->Announce(MakePart({task.first, next->to}, start, *lead));
        }
    }
}

void
RankReplay::Queue(const Operation& collective, const Flight& flight)
{
    Backlog& backlog =
        m_backlogs
            .try_emplace({collective.group, collective.kind, collective.peer, collective.priority},
                         m_engine.GetMonitor())
            .first->second;
    const Backlog::Load load = m_replay.m_binding.GetLoad(m_application, collective, m_rank);
    backlog.Add(load, [this, &backlog, load, flight, number = m_engine.TakeNumber()] {
        if (m_replay.m_job.IsKilled())
        {
            return;
        }
        m_application.IssueAtOnce(
            m_replay.m_binding.MakeCollective(m_engine, flight.task.second, m_rank),
            [this, &backlog, load, flight] {
                backlog.NoteFinished(load);
                Land(flight);
            },
            number);
    });
}

void
RankReplay::Land(const Flight& flight)
{
    const Operation& operation = m_graph.operations[flight.task.second];
    m_pending.erase(flight.pending);
    ++m_replay.m_sums.calls[operation.row];
    m_replay.m_sums.callTimes[operation.row] += (Simulator::Now() - flight.start).GetTimeStep();
    if (operation.type == Type::FLOW)
    {
        const std::vector<uint32_t>& npus = m_replay.m_binding.npus;
        m_application.NoteFlow({npus[m_rank],
                                npus[m_rank + operation.peer],
                                static_cast<uint16_t>(operation.label >> 16),
                                static_cast<uint16_t>(operation.label),
                                operation.amount,
                                flight.start});
    }
    Expire(flight.task);
}

void
RankReplay::Communicate(uint32_t index, std::function<void()> done)
{
    const Operation& operation = m_graph.operations[index];
    if (operation.type == Type::COLLECTIVE)
    {
        m_application.IssueAtOnce(m_replay.m_binding.MakeCollective(m_engine, index, m_rank),
                                  std::move(done));
        return;
    }
    if (m_messages)
    {
        operation.type == Type::SEND ? m_messages->Send(index, std::move(done))
                                     : m_messages->Receive(index, std::move(done));
        return;
    }
    if (operation.type == Type::CHECK)
    {
        const std::vector<std::string>& calls = *m_replay.m_binding.workload.calls[m_rank];
        const auto at = [&](uint64_t index) {
            return calls.begin() + static_cast<ptrdiff_t>(std::min<uint64_t>(index, calls.size()));
        };
        m_application.CheckCalls(
            {at(operation.label), at(operation.label + operation.amount / sizeof(uint64_t))},
            m_replay.m_binding.GetEveryone(),
            std::move(done));
        return;
    }
    const PointToPoint message{m_replay.m_binding.npus[m_rank + operation.peer],
                               operation.amount,
                               operation.label,
                               m_replay.m_binding.workload.sendsInOneGroup
                                   ? m_replay.m_binding.GetEveryone()
                                   : Communicator(),
                               operation.priority,
                               m_replay.m_binding.dataClass,
                               m_replay.m_binding.workload.eagerSends};
    if (operation.type == Type::FLOW)
    {
        Message flow{message.peer, message.bytes, {0, UNCLAIMED_CONTEXT}};
        flow.flow = true;
        flow.port = operation.label & 0xffff;
        // A job's own class goes before those of its file.
        flow.dataClass = message.dataClass > 0 ? message.dataClass : operation.group;
        m_engine.GetPointToPoint().SendFlow(std::move(flow), std::move(done), &m_replay.m_job);
        return;
    }
    operation.type == Type::SEND ? m_application.SendAtOnce(message, std::move(done))
                                 : m_application.Receive(message, std::move(done));
}

void
RankReplay::Expire(Task task)
{
    if (m_replay.m_job.IsKilled())
    {
        return;
    }
    const Operation& operation = m_graph.operations[task.second];
    if (const auto unit = static_cast<size_t>(operation.type); unit < m_units.size())
    {
        m_messages ? m_lanes.Free(operation.lane) : void(m_units[unit].busy = false);
    }
    Finish(task);
    Proceed();
}

void
RankReplay::Finish(Task task)
{
    m_holding -= !m_graph.operations[task.second].lingers;
    m_releasing -= MayRelease(task);
    --m_unfinished;
    ReleaseNext(task, false);
}

void
RankReplay::ReleaseNext(Task task, bool onStart)
{
    for (auto [edge, end] = m_graph.GetEdges(task.second); edge != end; ++edge)
    {
        if (edge->onStart == onStart)
        {
            Release({task.first + edge->carried, edge->to});
        }
    }
}

void
RankReplay::Account()
{
    const int64_t ticks =
        (Simulator::Now() - std::exchange(m_accounted, Simulator::Now())).GetTimeStep();
    if (m_activity != IDLE)
    {
        m_replay.m_sums.activities[m_activity] += ticks;
    }
    if (m_exposed)
    {
        m_replay.m_sums.parallelisms[static_cast<size_t>(*m_exposed)] += ticks;
    }
    m_replay.m_sums.communicating += m_communicating ? ticks : 0;
}

void
RankReplay::UpdateActivity()
{
    Account();
    const auto isBusy = [this](Type type) { return m_units[static_cast<size_t>(type)].busy; };
    m_communicating = !m_pending.empty();
    // A copy that nothing computes behind holds up the NPU, whatever else is in flight.
    const uint8_t activity = isBusy(Type::COMPUTE) || m_lanes.IsBusy()          ? COMPUTING
                             : isBusy(Type::FROM_HOST) || isBusy(Type::TO_HOST) ? COPYING
                             : m_communicating ? GetActivity(*m_pending.begin()->second)
                                               : IDLE;
    m_exposed.reset();
    if (activity != COMPUTING && activity != IDLE)
    {
        m_exposed =
            activity == COPYING ? Parallelism::OTHER : m_pending.begin()->second->parallelism;
    }
    if (activity == m_activity)
    {
        return;
    }
    if (m_activity != IDLE)
    {
        m_application.NoteActivity(GetActivityNames()[m_activity], m_since);
    }
    m_activity = activity;
    m_since = Simulator::Now();
}

} // namespace ns3::themis
