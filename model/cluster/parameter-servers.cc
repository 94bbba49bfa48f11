// SPDX-License-Identifier: GPL-2.0-only

// The parameters are cut into shards, one on each of the job's first NPUs. A worker computes,
// pushes each shard its part of the gradient, and when all are acknowledged reports to the chief,
// on the first NPU. The chief alone decides what counts and who may go on: shards that each took
// their own first k could hold different workers, and deadlock. A worker that may go on pulls every
// shard. Once the job is done, the chief tells those that are still at work to give up.

#include "parameter-servers.h"

#include "model/collective/collective-engine.h"
#include "model/core/hash.h"
#include "model/fabric/ticks.h"
#include "model/transport/packed-content.h"
#include "model/workload/graph/graph-replay.h"

#include "ns3/simulator.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr uint64_t CONTROL_BYTES = 64;

enum class Purpose
{
    PUSH,
    PARAMETERS,
    REPORT,
    ANSWER,
    PULL,
    STOP
};

class ParameterServers : public WorkloadRun
{
  public:
    ParameterServers(const Job& job, JobOutcome& outcome, JobRun& run, uint64_t serial)
        : m_job(job),
          m_outcome(outcome),
          m_run(run),
          m_serial(serial),
          m_strategy(outcome.assignment.strategy),
          m_servers(std::min<uint64_t>(job.servers, job.gradientBytes)),
          m_workers(job.npus)
    {
        for (uint32_t worker = 0; worker < job.npus; ++worker)
        {
            m_engines.push_back(&GetEngine(*run.GetApplication(worker)));
        }
        run.onKill = [this] {
            for (; m_pending > 0; --m_pending)
            {
                GetMonitor().NoteFinished();
            }
        };
    }

    void StartIteration(uint32_t worker) override
    {
        m_workers[worker].stepped = Simulator::Now();
        const Time compute = FromPicoseconds(m_job.GetComputePs());
        GetMonitor().NoteBusy(compute);
        ScheduleDelay(Delay::COMPUTE,
                      m_engines[worker]->GetNpu(),
                      compute,
                      &ParameterServers::Launch,
                      this,
                      worker);
    }

  private:
    struct Worker
    {
        Time stepped;
        Time computed;
        Time pulling;         ///< how long its last pull took
        uint32_t missing = 0; ///< of the messages that it waits for
        bool talking = false; ///< from its push to the end of its pull
        bool dismissed = false;
        // As the chief knows it.
        uint64_t version = 0; ///< of its parameters
        uint32_t clock = 0;   ///< its reports
        bool held = false;
    };

    /// \param arrived runs at the receiver \param acknowledged runs at the sender
    void Send(uint32_t from,
              uint32_t to,
              Purpose purpose,
              uint64_t bytes,
              const std::function<void()>& arrived,
              const std::function<void()>& acknowledged = nullptr)
    {
        if (m_run.IsKilled())
        {
            return;
        }
        if (from == to)
        {
            Simulator::ScheduleNow(&ParameterServers::Call, [arrived, acknowledged] {
                Call(arrived);
                Call(acknowledged);
            });
            return;
        }
        MessageTransport& receiver = m_engines[to]->GetTransport();
        const bool control = purpose >= Purpose::REPORT;
        const MessageTag tag{static_cast<uint64_t>(purpose),
                             MakeContext(Mix(m_serial, 0) >> 2 | 1)};
        GetMonitor().NoteIssued(m_engines[to]->GetSettings().stallTimeout);
        ++m_pending;
        receiver.Receive(m_engines[from]->GetTransport().GetNpu(),
                         tag,
                         [this, arrived](const Message&) {
                             if (!m_run.IsKilled())
                             {
                                 --m_pending;
                                 GetMonitor().NoteFinished();
                                 Call(arrived);
                             }
                         });
        Message message{receiver.GetNpu(), bytes, tag};
        message.priority = control ? 0 : 128;
        message.dataClass = m_job.dataClass;
        message.collective = !control;
        m_engines[from]->Post(std::move(message), acknowledged);
    }

    ProgressMonitor& GetMonitor() const
    {
        return m_engines[0]->GetMonitor();
    }

    void NoteActivity(uint32_t worker, uint8_t activity, const Time& start) const
    {
        m_run.GetApplication(worker)->NoteActivity(GetActivityNames()[activity], start);
    }

    static void Call(const std::function<void()>& function)
    {
        if (function)
        {
            function();
        }
    }

    /// Calls `send` with each server and its shard's bytes, from the worker's next on, so that they
    /// do not all crowd the same.
    template <typename Action>
    void VisitServers(uint32_t worker, Action send)
    {
        m_workers[worker].missing = m_servers;
        for (uint32_t i = 1; i <= m_servers; ++i)
        {
            const uint32_t server = (worker + i) % m_servers;
            send(server, (m_job.gradientBytes + server) / m_servers);
        }
    }

    void Dismiss(uint32_t worker)
    {
        if (!std::exchange(m_workers[worker].dismissed, true) && !m_workers[worker].talking)
        {
            m_run.Finish(worker);
        }
    }

    /// A push is launched as a collective is.
    void Launch(uint32_t worker)
    {
        if (!m_workers[worker].dismissed && !m_run.IsKilled())
        {
            NoteActivity(worker, COMPUTING, m_workers[worker].stepped);
            m_workers[worker].computed = Simulator::Now();
            CollectiveEngine& engine = *m_engines[worker];
            GetMonitor().After(engine.lateness.IsZero() ? Delay::LAUNCH : Delay::LATENESS,
                               engine.GetNpu(),
                               engine.lateness +
                                   engine.GetSettings().GetLaunch(m_job.gradientBytes),
                               [this, worker] { Push(worker); });
        }
    }

    void Add(uint32_t server, uint64_t bytes)
    {
        CollectiveEngine& engine = *m_engines[server];
        const double addingPs =
            static_cast<double>(bytes) * engine.GetSettings().plan.costs.reductionPsPerByte;
        CheckDuration(addingPs);
        engine.ReserveReduction(FromPicoseconds(addingPs));
    }

    void Push(uint32_t worker)
    {
        if (m_workers[worker].dismissed)
        {
            return;
        }
        m_workers[worker].talking = true;
        VisitServers(worker, [this, worker](uint32_t server, uint64_t bytes) {
            Send(
                worker,
                server,
                Purpose::PUSH,
                bytes,
                [this, server, bytes] { Add(server, bytes); },
                [this, worker, start = Simulator::Now()] {
                    if (Worker& state = m_workers[worker]; --state.missing == 0)
                    {
                        // Its first gradient follows no pull, so the push stands for one.
                        const Time pull =
                            state.pulling.IsZero() ? Simulator::Now() - start : state.pulling;
                        m_run.NoteGradient(worker, pull + Simulator::Now() - state.stepped);
                        Send(worker, 0, Purpose::REPORT, CONTROL_BYTES, [this, worker] {
                            Judge(worker);
                        });
                    }
                });
        });
    }

    void Pull(uint32_t worker, bool last)
    {
        const auto arrived = [this, worker, last, start = Simulator::Now()] {
            if (Worker& state = m_workers[worker]; --state.missing == 0)
            {
                state.pulling = Simulator::Now() - start;
                state.talking = false;
                NoteActivity(worker, MESSAGING, state.computed);
                state.dismissed = state.dismissed || last;
                state.dismissed ? m_run.Finish(worker) : m_run.RequestIteration(worker);
            }
        };
        VisitServers(worker, [&](uint32_t server, uint64_t bytes) {
            Send(worker,
                 server,
                 Purpose::PULL,
                 CONTROL_BYTES,
                 [this, worker, server, bytes, arrived] {
                     // It first adds what it has been pushed.
                     const Time adding = m_engines[server]->GetReducingUntil() - Simulator::Now();
                     GetMonitor().After(
                         Delay::REDUCTION,
                         m_engines[server]->GetNpu(),
                         Max(adding, Time(0)),
                         [this, worker, server, bytes, arrived] {
                             Send(server, worker, Purpose::PARAMETERS, bytes, arrived);
                         });
                 });
        });
    }

    bool IsDone() const
    {
        return m_worth > static_cast<double>(m_run.CountIterations()) * m_job.npus - 1e-6;
    }

    /// The chief has a worker's report.
    void Judge(uint32_t worker)
    {
        Worker& state = m_workers[worker];
        ++state.clock;
        if (IsDone() || (m_strategy.kind == Strategy::Kind::FIRST_K && state.version < m_version))
        {
            ++m_outcome.dropped;
            Release(worker);
            return;
        }
        state.held = true;
        uint32_t furthest =
            std::numeric_limits<uint32_t>::max(); // The clock up to which workers go on.
        if (m_strategy.kind == Strategy::Kind::FIRST_K)
        {
            if (++m_gathered < m_strategy.limit)
            {
                return;
            }
            m_worth += std::exchange(m_gathered, 0);
            ++m_version;
        }
        else
        {
            const double rounds = static_cast<double>(m_version++ - state.version) / m_job.npus;
            m_worth += m_job.staleness.GetWorth(rounds);
            double& mean = m_outcome.staleness;
            mean += (rounds - mean) / static_cast<double>(m_version);
        }
        m_run.NoteProgress(static_cast<uint32_t>((m_worth + 1e-6) / m_job.npus));
        if (m_strategy.kind == Strategy::Kind::BOUNDED && !IsDone())
        {
            const auto isBehind = [](const Worker& a, const Worker& b) {
                return a.clock < b.clock;
            };
            furthest = std::min_element(m_workers.begin(), m_workers.end(), isBehind)->clock +
                       m_strategy.limit;
        }
        for (uint32_t other = 0; other < m_workers.size(); ++other)
        {
            if (m_workers[other].held && m_workers[other].clock <= furthest)
            {
                Release(other);
            }
            else if (IsDone())
            {
                Send(0, other, Purpose::STOP, CONTROL_BYTES, [this, other] { Dismiss(other); });
            }
        }
    }

    void Release(uint32_t worker)
    {
        m_workers[worker].held = false;
        m_workers[worker].version = m_version;
        Send(0, worker, Purpose::ANSWER, CONTROL_BYTES, [this, worker, last = IsDone()] {
            Pull(worker, last);
        });
    }

    const Job& m_job;
    JobOutcome& m_outcome;
    JobRun& m_run;
    uint64_t m_serial;
    Strategy m_strategy;
    uint32_t m_servers;
    std::vector<Worker> m_workers;
    std::vector<CollectiveEngine*> m_engines; ///< by worker
    uint64_t m_version = 0;                   ///< updates so far
    uint32_t m_gathered = 0;                  ///< for the next
    double m_worth = 0;
    uint64_t m_pending = 0; ///< messages that have yet to arrive
};

} // namespace

std::unique_ptr<WorkloadRun>
StartParameterServers(const Job& job, JobOutcome& outcome, JobRun& run, uint64_t serial)
{
    return std::make_unique<ParameterServers>(job, outcome, run, serial);
}

} // namespace ns3::themis
