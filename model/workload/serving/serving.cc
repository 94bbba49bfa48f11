// SPDX-License-Identifier: GPL-2.0-only

#include "serving.h"

#include "kv-sender.h"
#include "model/core/text.h"
#include "model/fabric/ticks.h"
#include "step-runner.h"

#include "ns3/log.h"
#include "ns3/simulator.h"

#include <limits>
#include <numeric>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisServing");

namespace
{

/// Routes requests to replicas, starts their steps, and moves caches between them.
class Service : public ServingRun
{
  public:
    Service(const ServingWorkload& workload, JobContext& job)
        : m_workload(workload),
          m_deployment(*workload.deployment),
          m_job(job),
          m_requests(workload.requests->List(workload.seed)),
          m_sender(m_deployment, job)
    {
        log->target = m_deployment.target;
        log->requests.resize(m_requests.size());
        uint32_t first = 0;
        for (const ReplicaPool& pool : m_deployment.pools)
        {
            // Replicas that start at a multiple of their size straddle no more servers than they
            // must.
            const uint32_t size = pool.CountNpus();
            const uint32_t aligned = (first + size - 1) / size * size;
            first = aligned + pool.replicas * size <= job.GetNpus().size() ? aligned : first;
            for (uint32_t i = 0; i < pool.replicas; ++i, first += size)
            {
                AddReplica(pool, first);
            }
        }
    }

    void StartIteration(uint32_t /* rank */) override
    {
        if (++m_ready == m_job.GetNpus().size())
        {
            m_start = Simulator::Now();
            log->startPs = m_start.GetPicoSeconds();
            Arrive();
        }
    }

  private:
    struct Replica
    {
        std::deque<Batcher> groups;
        std::optional<StepRunner> runner;
        bool busy = false; ///< it is in a step, or about to look for one
    };

    void AddReplica(const ReplicaPool& pool, uint32_t first)
    {
        std::vector<uint32_t> ranks(pool.CountNpus());
        std::iota(ranks.begin(), ranks.end(), first);
        std::sort(ranks.begin(), ranks.end(), [this](uint32_t a, uint32_t b) {
            return m_job.GetNpus()[a] < m_job.GetNpus()[b];
        });
        Replica& replica = m_replicas.emplace_back();
        replica.runner.emplace(m_deployment, pool, m_job, ranks, m_workload.watch);
        for (auto group = ranks.begin(); group != ranks.end(); group += pool.tp)
        {
            replica.groups.emplace_back(m_deployment,
                                        pool,
                                        *log,
                                        m_replicas.size() - 1,
                                        std::vector(group, group + pool.tp));
            (pool.prefills ? m_prefillers : m_decoders).push_back(&replica.groups.back());
        }
    }

    /// Takes the requests that are due, and waits for the next.
    void Arrive()
    {
        for (; m_arrived < m_requests.size() && !m_job.IsKilled(); ++m_arrived)
        {
            const InferenceRequest& request = m_requests[m_arrived];
            if (const Time wait = m_start + FromPicoseconds(request.arrivalPs) - Simulator::Now();
                wait.IsStrictlyPositive())
            {
                ScheduleDelay(Delay::WAIT, NO_NPU, wait, &Service::Arrive, this);
                return;
            }
            ServedRequest& entry = log->requests[m_arrived];
            entry.prompt = request.prompt;
            entry.output = request.output;
            entry.arrivalPs = Simulator::Now().GetPicoSeconds();
            if (!m_deployment.CanHold(request))
            {
                CountDone();
                continue;
            }
            Batcher& group = Route(request);
            NS_LOG_LOGIC("Request " << m_arrived << " goes to replica " << group.GetReplica());
            group.Enqueue(m_active.emplace(&entry, ActiveRequest{request, entry}).first->second);
            Wake(group.GetReplica());
        }
    }

    Batcher& Route(const InferenceRequest& request)
    {
        if (m_deployment.inTurn)
        {
            const size_t replicas = m_deployment.pools[0].replicas;
            std::deque<Batcher>& groups = m_replicas[m_turn % replicas].groups;
            return groups[m_turn++ / replicas % groups.size()];
        }
        const auto getWork = [&](const Batcher& group) {
            return static_cast<double>(group.EstimateWork(request));
        };
        return *SortByLoad(m_prefillers, getWork)[0];
    }

    /// \return the least loaded first. A replica's groups step together, so its whole load breaks
    /// ties.
    static std::vector<Batcher*> SortByLoad(const std::vector<Batcher*>& groups,
                                            const std::function<double(const Batcher&)>& getLoad)
    {
        std::vector<double> loads;
        std::map<uint32_t, double> sums;
        for (const Batcher* group : groups)
        {
            sums[group->GetReplica()] += loads.emplace_back(getLoad(*group));
        }
        std::vector<std::tuple<double, double, size_t>> order;
        for (size_t i = 0; i < groups.size(); ++i)
        {
            order.emplace_back(loads[i], sums[groups[i]->GetReplica()], i);
        }
        std::sort(order.begin(), order.end());
        std::vector<Batcher*> sorted(groups.size());
        std::transform(order.begin(), order.end(), sorted.begin(), [&](const auto& entry) {
            return groups[std::get<2>(entry)];
        });
        return sorted;
    }

    /// Has an idle replica look for a step, once all that comes in this instant is there.
    void Wake(uint32_t replica)
    {
        if (!std::exchange(m_replicas[replica].busy, true))
        {
            Simulator::ScheduleNow(&Service::Step, this, &m_replicas[replica]);
        }
    }

    void Step(Replica* replica)
    {
        if (m_job.IsKilled())
        {
            return;
        }
        // A cache can only leave layer by layer if it has somewhere to go.
        const auto mayStart = [this](ActiveRequest& active) {
            return !m_deployment.byLayer || active.request.output == 1 || ReserveDecoder(active);
        };
        std::vector<BatchLoad> loads;
        double tokens = 0;
        double prompts = 0;
        for (Batcher& group : replica->groups)
        {
            tokens += loads.emplace_back(group.Form(mayStart)).CountTokens();
            prompts += loads.back().prompts.tokens;
        }
        replica->busy = tokens > 0;
        if (!replica->busy)
        {
            return;
        }
        NS_LOG_INFO("Replica " << replica->groups[0].GetReplica() << " starts a step of " << tokens
                               << " tokens, " << prompts << " of them of prompts");
        ++log->steps;
        std::function<void(uint32_t)> onLayer;
        if (m_deployment.byLayer && prompts > 0)
        {
            onLayer = [this, replica](uint32_t layer) { SendLayer(*replica, layer); };
        }
        replica->runner->Run(loads, std::move(onLayer), [this, replica] { EndStep(*replica); });
    }

    void EndStep(Replica& replica)
    {
        bool left = false;
        for (Batcher& group : replica.groups)
        {
            group.Complete([&](ActiveRequest& active) {
                left = true;
                Leave(active);
            });
        }
        if (left)
        {
            UseDecoders();
        }
        replica.busy = false;
        Wake(replica.groups[0].GetReplica());
    }

    /// A request has finished, or been prefilled where it does not decode.
    void Leave(ActiveRequest& active)
    {
        if (active.log.IsServed())
        {
            m_active.erase(&active.log);
            CountDone();
        }
        else if (!active.decoder)
        {
            m_prefilled.push_back(&active);
        }
        else
        {
            TryHandOver(active);
        }
    }

    /// Takes room in the emptiest group that decodes, and has any. \return false if none has
    bool ReserveDecoder(ActiveRequest& active)
    {
        const std::vector<Batcher*> groups = SortByLoad(m_decoders, &Batcher::GetUse);
        return std::any_of(groups.begin(), groups.end(), [&](Batcher* group) {
            return group->Reserve(active);
        });
    }

    /// Lets those go on that wait for room in a group that decodes.
    void UseDecoders()
    {
        for (; !m_prefilled.empty() && ReserveDecoder(*m_prefilled.front());
             m_prefilled.pop_front())
        {
            ActiveRequest& active = *m_prefilled.front();
            SendCache(active, active.request.prompt, m_deployment.model.layers);
        }
        for (uint32_t i = 0; m_deployment.byLayer && i < m_deployment.pools[0].replicas; ++i)
        {
            Wake(i);
        }
    }

    void SendLayer(const Replica& replica, uint32_t layer)
    {
        for (const Batcher& group : replica.groups)
        {
            for (const auto& [active, tokens] : group.GetPieces())
            {
                if (active->decoder)
                {
                    // A prefix that was reused goes with the first piece.
                    SendCache(*active, active->computed + tokens - active->sent, 1);
                    active->sent = layer + 1 == m_deployment.model.layers
                                       ? active->computed + tokens
                                       : active->sent;
                }
            }
        }
    }

    void SendCache(ActiveRequest& active, uint32_t tokens, uint32_t layers)
    {
        if (active.log.transferStartPs < 0)
        {
            active.log.transferStartPs = Simulator::Now().GetPicoSeconds();
        }
        ++active.openTransfers;
        active.log.kvBytes += m_sender.Send(active.prefiller->GetRanks(),
                                            active.decoder->GetRanks(),
                                            m_deployment.GetCachedBytes() * tokens * layers,
                                            [this, &active] {
                                                --active.openTransfers;
                                                active.log.transferEndPs =
                                                    Simulator::Now().GetPicoSeconds();
                                                TryHandOver(active);
                                            });
    }

    void TryHandOver(ActiveRequest& active)
    {
        if (active.produced > 0 && active.openTransfers == 0)
        {
            active.prefiller->Release(active);
            active.decoder->Join(active);
            Wake(active.prefiller->GetReplica());
            Wake(active.decoder->GetReplica());
        }
    }

    void CountDone()
    {
        if (m_workload.progress)
        {
            m_workload.progress(static_cast<double>(m_done) /
                                static_cast<double>(m_requests.size()));
        }
        if (++m_done == m_requests.size())
        {
            Simulator::ScheduleNow(&Service::End, this);
        }
    }

    void End()
    {
        if (m_job.IsKilled())
        {
            return;
        }
        log->endPs = Simulator::Now().GetPicoSeconds();
        for (Replica& replica : m_replicas)
        {
            replica.runner->Close();
        }
        for (uint32_t rank = 0; rank < m_job.GetNpus().size(); ++rank)
        {
            m_job.Finish(rank);
        }
    }

    const ServingWorkload& m_workload;
    const Deployment& m_deployment;
    JobContext& m_job;
    std::vector<InferenceRequest> m_requests;
    KvSender m_sender;
    std::deque<Replica> m_replicas;
    std::vector<Batcher*> m_prefillers; ///< and those that do both
    std::vector<Batcher*> m_decoders;
    std::unordered_map<const ServedRequest*, ActiveRequest> m_active;
    std::deque<ActiveRequest*> m_prefilled; ///< that wait for a decoder
    Time m_start;
    size_t m_ready = 0; ///< ranks
    size_t m_arrived = 0;
    size_t m_done = 0;
    size_t m_turn = 0;
};

} // namespace

std::unique_ptr<WorkloadRun>
ServingWorkload::Start(JobContext& job) const
{
    return std::make_unique<Service>(*this, job);
}

void
CheckServingKeys(const Call& call)
{
    std::vector<std::string> keys = Deployment::GetKeys();
    keys.insert(keys.end(), RequestSource::GetKeys().begin(), RequestSource::GetKeys().end());
    keys.insert(keys.end(), GetShapeKeys().begin(), GetShapeKeys().end());
    call.Expect(0, keys);
    if (!call.Find("model") && !call.Find("layers"))
    {
        throw InputError("serve needs model=, with a config.json or one of " +
                         ListNames(GetModelNames()));
    }
}

std::shared_ptr<const Workload>
MakeServing(const Call& call,
            const WorkloadRequest& request,
            const ModelShape& model,
            std::vector<InferenceRequest> listed)
{
    CheckServingKeys(call);
    const auto workload = std::make_shared<ServingWorkload>();
    workload->deployment = std::make_shared<Deployment>(call, Reshape(model, call), request);
    workload->requests = std::make_shared<RequestSource>(call, std::move(listed));

    const Deployment& deployment = *workload->deployment;
    if (const auto shortest = workload->requests->FindShortest(); !deployment.CanHold(shortest))
    {
        const auto [prefill, decode] =
            std::pair(deployment.pools[0].cacheTokens, deployment.pools.back().cacheTokens);
        throw InputError(Concat("no request fits a KV cache of ",
                                std::min(prefill, decode),
                                " tokens: the shortest has a prompt of ",
                                shortest.prompt,
                                " and an output of ",
                                shortest.output));
    }
    if (const ModelShape& shape = deployment.model;
        shape.window > 0 && workload->requests->CountLongest() > shape.window &&
        std::count(shape.windowed.begin(), shape.windowed.end(), true) > 0)
    {
        throw InputError(
            Concat("the model has a sliding window of ",
                   static_cast<uint64_t>(shape.window),
                   " tokens, which serve does not model, and a request may be longer"));
    }
    return workload;
}

} // namespace ns3::themis
