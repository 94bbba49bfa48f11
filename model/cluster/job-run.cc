// SPDX-License-Identifier: GPL-2.0-only

#include "job-run.h"

#include "model/collective/collective-engine.h"
#include "model/core/text.h"
#include "model/fabric/ticks.h"
#include "model/schedule/planner.h"
#include "model/workload/serving/serving.h"
#include "parameter-servers.h"

#include "ns3/log.h"
#include "ns3/node.h"
#include "ns3/random-variable-stream.h"
#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisJobRun");

namespace
{

/// A gradient straggles if it takes this many times as long as the job's fastest.
constexpr double STRAGGLING = 1.5;

} // namespace

JobRun::JobRun(const Job& job,
               JobOutcome& outcome,
               Checkpoint from,
               const std::vector<Device>& devices,
               ProgressMonitor& monitor,
               std::function<void()> done)
    : m_job(job),
      m_outcome(outcome),
      m_monitor(monitor),
      m_done(std::move(done)),
      m_npus(outcome.assignment.npus),
      m_from(std::move(from)),
      m_end{job.iterations}
{
    NS_ASSERT_MSG(devices.size() == job.npus, "a job needs a device for each rank");
    for (const Device& device : devices)
    {
        m_ranks.push_back({device});
        m_running += device.application ? 1 : 0;
    }
    if (job.jitterPs > 0)
    {
        const auto most = static_cast<double>(job.jitterPs);
        const auto random = CreateObject<UniformRandomVariable>();
        random->SetStream(static_cast<int64_t>(job.seed >> 2));
        for (Rank& rank : m_ranks)
        {
            rank.jitter = FromPicoseconds(random->GetValue(0, most));
        }
        m_monitor.NoteBusy(FromPicoseconds(most));
    }
}

void
JobRun::Start(uint64_t serial)
{
    m_start = Simulator::Now();
    m_workload = HasServers() ? StartParameterServers(m_job, m_outcome, *this, serial)
                              : m_job.workload->Start(*this);
    if (!m_workload)
    {
        throw InputError("a workload's Start must not return null");
    }
    for (uint32_t rank = 0; rank < m_ranks.size(); ++rank)
    {
        if (m_ranks[rank].device.application)
        {
            PrepareInput(rank);
        }
    }
    if (m_running == 0)
    {
        End();
    }
}

bool
JobRun::HasServers() const
{
    return m_outcome.assignment.strategy.kind != Strategy::Kind::ALL_REDUCE;
}

void
JobRun::EndEarly()
{
    uint32_t begun = 0;
    for (const Rank& rank : m_ranks)
    {
        begun = std::max(begun, rank.iterations + rank.free);
    }
    m_end.iterations = m_from.iterations + begun;
}

void
JobRun::Kill()
{
    m_killed = true;
    for (const Rank& rank : m_ranks)
    {
        GetEngine(*rank.device.application).Abandon(static_cast<JobContext*>(this));
    }
    if (onKill)
    {
        onKill();
    }
    Close();
}

bool
JobRun::IsKilled() const
{
    return m_killed;
}

uint32_t
JobRun::CountCheckpoints(uint32_t iterations) const
{
    const uint32_t every = m_job.checkpoints.every;
    return every == 0 ? 0 : (m_from.iterations + iterations) / every - m_from.iterations / every;
}

Time
JobRun::GetWorked(uint32_t stalls) const
{
    return m_from.worked + Simulator::Now() - m_start -
           PicoSeconds(m_job.checkpoints.stallPs) * stalls;
}

void
JobRun::NoteProgress(uint32_t iterations)
{
    if (iterations < CountIterations() && CountCheckpoints(iterations) > m_checkpoints.size())
    {
        m_checkpoints.emplace_back(
            Simulator::Now() + FromPicoseconds(m_job.GetCheckpointPs()),
            Checkpoint{m_from.iterations + iterations, GetWorked(m_checkpoints.size())});
    }
}

JobRun::Checkpoint
JobRun::FindCheckpoint(const Time& by) const
{
    const auto last = std::find_if(m_checkpoints.rbegin(),
                                   m_checkpoints.rend(),
                                   [&](const auto& entry) { return entry.first <= by; });
    return last == m_checkpoints.rend() ? m_from : last->second;
}

uint32_t
JobRun::Check(uint32_t rank) const
{
    return rank < m_ranks.size()
               ? rank
               : throw InputError(
                     Concat("the workload names rank ", rank, " of a job of ", m_ranks.size()));
}

const std::vector<uint32_t>&
JobRun::GetNpus() const
{
    return m_npus;
}

Ptr<NpuApplication>
JobRun::GetApplication(uint32_t rank) const
{
    return m_ranks[Check(rank)].device.application;
}

uint8_t
JobRun::GetDataClass() const
{
    return m_job.dataClass;
}

double
JobRun::GetComputeScale() const
{
    return m_job.computeScale;
}

void
JobRun::PrepareInput(uint32_t rank)
{
    const auto ready = [this, rank] {
        m_ranks[rank].hasInput = true;
        TryIteration(rank);
    };
    m_job.inputPs == 0
        ? ready()
        : m_ranks[rank].device.cpu->Run(this, static_cast<double>(m_job.inputPs), ready);
}

void
JobRun::TryIteration(uint32_t rank)
{
    Rank& state = m_ranks[rank];
    if (!state.free || !state.hasInput)
    {
        return;
    }
    state.free = state.hasInput = false;
    const double factor =
        m_job.stragglers
            ? m_job.stragglers->GetFactor(m_job.seed, rank, m_from.iterations + state.iterations)
            : 1;
    CheckDuration(factor * m_job.GetComputePs());
    const Time delay = FromPicoseconds((factor - 1) * m_job.GetComputePs());
    // All wait for their first batch, which makes none of them a straggler.
    state.heldUp = delay + (state.iterations > 0 ? Simulator::Now() - state.freed : Time(0));
    // Workers of parameter servers each count their own iterations, and so go by the chief.
    const uint32_t due = HasServers() ? m_checkpoints.size() : CountCheckpoints(state.iterations);
    const Time stall =
        PicoSeconds(m_job.checkpoints.stallPs) * (due - std::exchange(state.checkpoints, due));
    const Time wait = delay + stall + std::exchange(state.jitter, Time(0));
    m_monitor.NoteBusy(wait);
    Simulator::ScheduleWithContext(state.device.application->GetNode()->GetId(),
                                   wait,
                                   TrackDelay(wait == stall ? Delay::WAIT : Delay::LATENESS,
                                              state.device.application->GetNpu(),
                                              wait,
                                              MakeEvent(&JobRun::StartIteration, this, rank)));
    // With parameter servers a rank cannot know which iteration is its last.
    if (++state.iterations < CountIterations() || HasServers())
    {
        PrepareInput(rank);
    }
}

void
JobRun::StartIteration(uint32_t rank)
{
    if (!m_killed)
    {
        m_workload->StartIteration(rank);
    }
}

void
JobRun::NoteGradient(uint32_t rank, const Time& time)
{
    ++m_gradientTimes[(m_ranks[rank].heldUp + time).GetSeconds()];
}

bool
JobRun::CountIteration(uint32_t rank)
{
    const uint32_t begun = m_ranks[Check(rank)].iterations;
    NS_LOG_LOGIC("Job " << Quote(m_job.name) << ": rank " << rank << " ends iteration " << begun);
    NoteGradient(rank, FromPicoseconds(m_job.GetComputePs()));
    const uint32_t ended = ++m_ended[begun];
    if (ended >= m_running)
    {
        m_ended.erase(begun);
        NoteProgress(begun);
    }
    if (ended == 1 && begun < CountIterations() && onIteration && !m_killed)
    {
        onIteration(begun);
    }
    return hasNextIteration ? hasNextIteration(rank, begun - 1) : begun < CountIterations();
}

void
JobRun::RequestIteration(uint32_t rank)
{
    Rank& state = m_ranks[Check(rank)];
    if (m_killed)
    {
        return;
    }
    state.free = true;
    state.freed = Simulator::Now();
    // A workload that runs on beyond the job's iterations has no batch waiting.
    const bool beyond = state.iterations >= CountIterations() && !HasServers();
    beyond ? PrepareInput(rank) : TryIteration(rank);
}

void
JobRun::Finish(uint32_t rank)
{
    if (std::exchange(m_ranks[Check(rank)].finished, true))
    {
        throw InputError(Concat("the workload has ended rank ", rank, " twice"));
    }
    if (--m_running == 0 && !m_killed)
    {
        End();
    }
}

void
JobRun::Close()
{
    for (size_t rank = 0; rank < m_ranks.size() && m_job.inputPs > 0; ++rank)
    {
        m_ranks[rank].device.cpu->Cancel(this);
    }
    for (const auto& [seconds, count] : m_gradientTimes)
    {
        m_outcome.computed += count;
        m_outcome.stragglers += seconds > STRAGGLING * m_gradientTimes.begin()->first ? count : 0;
    }
    m_gradientTimes.clear();
}

void
JobRun::End()
{
    Close();
    m_end.worked = GetWorked(m_ranks[0].checkpoints);
    m_outcome.metrics = m_workload->GetMetrics();
    if (const auto* serving = dynamic_cast<const ServingRun*>(m_workload.get()))
    {
        m_outcome.served = serving->log;
    }
    m_done();
}

} // namespace ns3::themis
