// SPDX-License-Identifier: GPL-2.0-only

#include "cluster.h"

#include "health.h"
#include "model/collective/collective-engine.h"
#include "model/core/text.h"
#include "model/fabric/fabric-switch.h"
#include "model/fabric/ticks.h"

#include "ns3/log.h"
#include "ns3/simulator.h"
#include "ns3/string.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisCluster");

namespace
{

CollectiveEngine&
GetFirstEngine(const ApplicationContainer& applications)
{
    return GetEngine(*StaticCast<NpuApplication>(applications.Get(0)));
}

double
GetNowPs()
{
    return static_cast<double>(Simulator::Now().GetPicoSeconds());
}

} // namespace

Cluster::Cluster(JobList list,
                 const ApplicationContainer& applications,
                 std::function<void()> onFinished)
    : m_list(std::move(list)),
      m_onFinished(std::move(onFinished)),
      m_monitor(GetFirstEngine(applications).GetMonitor()),
      m_health(m_list.jobs.empty() || m_list.jobs[0].name.empty() ||
                       !applications.Get(0)->GetNode()->GetObject<FabricSwitch>()
                   ? nullptr
                   : std::make_unique<Health>(applications, [this] { NoteHealth(); })),
      m_allocator(GetFirstEngine(applications).GetTransport().GetNNpus(),
                  m_list.hosts,
                  m_health.get()),
      m_outcomes(m_list.jobs.size()),
      m_states(m_list.jobs.size())
{
    for (uint32_t npu = 0; npu < m_allocator.CountFree(); ++npu)
    {
        if (npu % m_list.hosts.npus == 0)
        {
            m_cpus.emplace_back(m_list.hosts.cores, m_monitor);
        }
        m_devices.push_back({nullptr, &m_cpus.back()});
    }
    for (uint32_t i = 0; i < applications.GetN(); ++i)
    {
        const auto application = StaticCast<NpuApplication>(applications.Get(i));
        m_devices[application->GetNpu()].application = application;
    }
    for (const Job& job : m_list.jobs)
    {
        m_unfinished += job.role != Job::Role::BACKGROUND;
    }
    if (m_health)
    {
        Supervise();
    }
}

Cluster::~Cluster() = default;

void
Cluster::Start()
{
    // The background is there before the jobs that meet it.
    for (const bool background : {true, false})
    {
        for (size_t index = 0; index < (m_list.inTurn ? 1 : m_list.jobs.size()); ++index)
        {
            const Job& job = m_list.jobs[index];
            if ((job.role == Job::Role::BACKGROUND) != background)
            {
                continue;
            }
            if (job.name.empty())
            {
                Arrive(index);
                continue;
            }
            // Even at time 0 it is an event, which follows the faults of that instant.
            ScheduleDelay(Delay::WAIT,
                          NO_NPU,
                          PicoSeconds(m_list.inTurn ? 0 : job.arrivalPs),
                          &Cluster::Arrive,
                          this,
                          index);
        }
    }
}

void
Cluster::Arrive(size_t index)
{
    NS_LOG_INFO("Job " << Quote(m_list.jobs[index].name) << " arrives, with "
                       << m_allocator.CountFree() << " NPUs free");
    m_states[index].arrival = m_arrivals++;
    // Those that wait did not fit, and nothing has been freed since.
    if (!TryToStart(index))
    {
        m_queue.push_back(index);
        CheckQueue();
    }
}

void
Cluster::Dispatch()
{
    CompleteMoves();
    for (auto waiting = m_queue.begin(); waiting != m_queue.end() && m_allocator.CountFree() > 0;)
    {
        waiting = TryToStart(*waiting) ? m_queue.erase(waiting) : std::next(waiting);
    }
    CheckQueue();
}

bool
Cluster::TryToStart(size_t index)
{
    const Job& job = m_list.jobs[index];
    JobOutcome& outcome = m_outcomes[index];
    if (job.role == Job::Role::EXCLUSIVE)
    {
        const std::optional<Assignment> assignment = m_allocator.Place(job, m_list.placement);
        if (!assignment)
        {
            return false;
        }
        // A job that starts again keeps its way of training.
        outcome.assignment = {assignment->npus,
                              (outcome.stays.empty() ? *assignment : outcome.assignment).strategy};
    }
    if (!job.pinned.empty())
    {
        // In the order of its ranks, which a placement need not keep.
        outcome.assignment.npus = job.pinned;
    }
    if (outcome.stays.empty())
    {
        m_states[index].start = Simulator::Now();
        outcome.startPs = GetNowPs();
    }
    if (job.role == Job::Role::EXCLUSIVE)
    {
        Occupy(index);
    }
    m_states[index].saved.iterations > 0 ? AfterCheckpoint(index, &Cluster::Launch) : Launch(index);
    return true;
}

void
Cluster::Occupy(size_t index)
{
    const Job& job = m_list.jobs[index];
    JobOutcome& outcome = m_outcomes[index];
    for (uint32_t npu : outcome.assignment.npus)
    {
        if (!job.scheduler.empty())
        {
            StringValue own;
            m_devices[npu].application->GetAttribute("Scheduler", own);
            m_schedulers[npu] = own.Get();
            m_devices[npu].application->SetAttribute("Scheduler", StringValue(job.scheduler));
        }
        if (m_kills > 0)
        {
            GetEngine(*m_devices[npu].application).session = m_kills;
        }
    }
    outcome.stays.push_back({outcome.assignment.npus, GetNowPs(), GetNowPs()});
    m_allocator.Add({&job, &outcome});
    m_placed.insert(index);
}

void
Cluster::Vacate(size_t index)
{
    for (uint32_t npu : m_outcomes[index].assignment.npus)
    {
        if (const auto own = m_schedulers.extract(npu))
        {
            m_devices[npu].application->SetAttribute("Scheduler", StringValue(own.mapped()));
        }
    }
    m_outcomes[index].stays.back().endPs = GetNowPs();
    m_allocator.Remove({&m_list.jobs[index], &m_outcomes[index]});
    m_placed.erase(index);
    State& state = m_states[index];
    m_allocator.Claim(std::exchange(state.target, {}), false);
    m_movers.remove(index);
    state.cutSince.reset();
    Simulator::Remove(state.kill);
}

void
Cluster::Launch(size_t index)
{
    const Job& job = m_list.jobs[index];
    const std::vector<uint32_t>& npus = m_outcomes[index].assignment.npus;
    State& state = m_states[index];
    NS_LOG_INFO("Job " << Quote(job.name) << " starts after iteration " << state.saved.iterations
                       << ", with rank 0 on NPU " << npus[0]);
    std::vector<JobRun::Device> devices(job.npus);
    std::transform(npus.begin(), npus.end(), devices.begin(), [this](uint32_t npu) {
        return m_devices[npu];
    });
    JobRun& run =
        m_runs.emplace_back(job, m_outcomes[index], state.saved, devices, m_monitor, [this, index] {
            EndRun(index);
        });
    state.run = &run;
    run.hasNextIteration = hasNextIteration;
    if (m_list.mover && job.pinned.empty() && job.GetGraphs() &&
        m_outcomes[index].assignment.strategy.kind == Strategy::Kind::ALL_REDUCE)
    {
        m_allocator.SetYielding({&job, &m_outcomes[index]}, true);
        run.onIteration = [this, index](uint32_t iterations) { ConsiderMove(index, iterations); };
    }
    run.Start(index + m_list.jobs.size() * m_outcomes[index].restarts);
}

void
Cluster::AfterCheckpoint(size_t index, void (Cluster::*step)(size_t))
{
    const Time cost = FromPicoseconds(m_list.jobs[index].GetCheckpointPs());
    m_monitor.NoteBusy(cost);
    m_states[index].next = ScheduleDelay(Delay::WAIT, NO_NPU, cost, step, this, index);
}

void
Cluster::EndRun(size_t index)
{
    State& state = m_states[index];
    const std::vector<uint32_t>& npus = m_outcomes[index].assignment.npus;
    state.ended = state.cutSince && !std::all_of(npus.begin(), npus.end(), [this](uint32_t npu) {
                      return m_health->IsAlive(npu);
                  });
    if (m_list.mover && m_placed.count(index) > 0)
    {
        m_allocator.SetYielding({&m_list.jobs[index], &m_outcomes[index]}, false);
    }
    if (!state.ended)
    {
        state.run->GetEnd().iterations < m_list.jobs[index].iterations
            ? AfterCheckpoint(index, &Cluster::NoteSaved)
            : Finish(index);
    }
}

void
Cluster::Requeue(size_t index)
{
    Vacate(index);
    const auto cameLater = [&](size_t other) {
        return m_states[other].arrival > m_states[index].arrival;
    };
    m_queue.insert(std::find_if(m_queue.begin(), m_queue.end(), cameLater), index);
}

void
Cluster::Finish(size_t index)
{
    const Job& job = m_list.jobs[index];
    JobOutcome& outcome = m_outcomes[index];
    outcome.finishPs = GetNowPs();
    if (job.role == Job::Role::BACKGROUND)
    {
        return;
    }
    NS_LOG_INFO("Job " << Quote(job.name) << " has finished");
    const Time lost =
        Simulator::Now() - m_states[index].start - m_states[index].run->GetEnd().worked;
    outcome.lostPs = static_cast<double>(lost.GetPicoSeconds());
    if (job.role == Job::Role::EXCLUSIVE)
    {
        Vacate(index);
    }
    --m_unfinished;
    m_onFinished();
    if (m_list.inTurn && m_unfinished > 0)
    {
        // By then its last ACKs are in.
        Simulator::Schedule(MilliSeconds(1), &Cluster::Arrive, this, index + 1);
    }
    Dispatch();
}

} // namespace ns3::themis
