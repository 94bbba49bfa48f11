// SPDX-License-Identifier: GPL-2.0-only

#include "background-traffic.h"

#include "model/collective/collective-engine.h"
#include "model/fabric/ticks.h"
#include "model/transport/packed-content.h"

#include "ns3/random-variable-stream.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

using Flow = BackgroundTraffic::Flow;
using Poisson = BackgroundTraffic::Poisson;

/// Stream 0 draws the jitter. From here on there is one for each kind of arrivals and NPU.
constexpr int64_t FIRST_ARRIVAL_STREAM = 1;

uint64_t
DrawSize(const Poisson& traffic, double part)
{
    const auto& sizes = traffic.sizes;
    const auto above = std::find_if(sizes.begin(), sizes.end(), [&](const auto& point) {
        return point.second >= part;
    });
    const auto below = above == sizes.begin() ? above : above - 1;
    const double bytes = above == below ? above->first
                                        : below->first + (above->first - below->first) *
                                                             (part - below->second) /
                                                             (above->second - below->second);
    return std::max<uint64_t>(std::llround(bytes), 1);
}

class BackgroundRun : public WorkloadRun
{
  public:
    BackgroundRun(const BackgroundTraffic& traffic, JobContext& job)
        : m_traffic(traffic),
          m_job(job),
          m_sources(job.GetNpus().size())
    {
        for (const Flow& flow : traffic.flows)
        {
            m_sources[flow.source].flows.push_back(&flow);
        }
    }

    void StartIteration(uint32_t npu) override
    {
        Source& source = m_sources[npu];
        source.start = Simulator::Now();
        source.open = 1 + source.flows.size() + m_traffic.arrivals.size();
        for (const Flow* flow : source.flows)
        {
            // Without a delay it goes before all else that starts now.
            flow->atPs == 0 ? SendFlow(flow) : After(flow->atPs, &BackgroundRun::SendFlow, flow);
        }
        for (size_t kind = 0; kind < m_traffic.arrivals.size(); ++kind)
        {
            if (source.random.size() == kind)
            {
                source.random.push_back(CreateObject<UniformRandomVariable>());
                source.random[kind]->SetStream(FIRST_ARRIVAL_STREAM + kind * m_sources.size() +
                                               npu);
            }
            After(m_traffic.arrivals[kind].atPs, &BackgroundRun::AwaitArrival, npu, kind);
        }
        Close(npu);
    }

  private:
    struct Source
    {
        std::vector<const Flow*> flows;
        std::vector<Ptr<UniformRandomVariable>> random; ///< for each kind of arrivals
        Time start;                                     ///< of its iteration
        size_t open = 0; ///< flows and arrivals that are to come, and messages under way
    };

    template <typename Number, typename Method, typename... Arguments>
    void After(Number picoseconds, Method method, Arguments... arguments)
    {
        Simulator::Schedule(FromPicoseconds(static_cast<double>(picoseconds)),
                            method,
                            this,
                            arguments...);
    }

    void Close(uint32_t npu)
    {
        if (--m_sources[npu].open == 0 && m_traffic.alone)
        {
            m_job.EndIteration(npu);
        }
    }

    void Send(const Flow& flow)
    {
        Message message{flow.destination, flow.bytes, {0, UNCLAIMED_CONTEXT}};
        message.dataClass = flow.dataClass;
        message.port = flow.port;
        message.flow = true;
        message.background = !m_traffic.alone;
        const Ptr<NpuApplication> npu = m_job.GetApplication(flow.source);
        if (message.background)
        {
            npu->GetNode()->GetObject<MessageTransport>()->Send(message);
            return;
        }
        ++m_sources[flow.source].open;
        CollectiveEngine& engine = GetEngine(*npu);
        engine.GetMonitor().After(
            Delay::LATENESS,
            engine.GetNpu(),
            engine.lateness,
            [this, &engine, message, from = flow.source] {
                engine.GetPointToPoint().SendFlow(message, [this, from] { Close(from); });
            });
    }

    void SendFlow(const Flow* flow)
    {
        Send(*flow);
        flow->everyPs > 0 ? After(flow->everyPs, &BackgroundRun::SendFlow, flow)
                          : Close(flow->source);
    }

    void AwaitArrival(uint32_t npu, size_t kind)
    {
        const Poisson& traffic = m_traffic.arrivals[kind];
        const Source& source = m_sources[npu];
        const double gapPs = -std::log(source.random[kind]->GetValue()) * 8e12 *
                             traffic.GetMeanSize() / traffic.bitsPerSecond;
        const double atPs = (Simulator::Now() - source.start).GetSeconds() * 1e12 + gapPs;
        atPs < static_cast<double>(traffic.untilPs)
            ? After(gapPs, &BackgroundRun::Arrive, npu, kind)
            : Close(npu);
    }

    void Arrive(uint32_t npu, size_t kind)
    {
        const Poisson& traffic = m_traffic.arrivals[kind];
        UniformRandomVariable& random = *m_sources[npu].random[kind];
        const auto npus = static_cast<uint32_t>(m_sources.size());
        const uint64_t bytes = DrawSize(traffic, random.GetValue());
        Send({npu, (npu + random.GetInteger(1, npus - 1)) % npus, bytes, 0, 0, traffic.dataClass});
        AwaitArrival(npu, kind);
    }

    const BackgroundTraffic& m_traffic;
    JobContext& m_job;
    std::vector<Source> m_sources; ///< by NPU
};

} // namespace

double
BackgroundTraffic::Poisson::GetMeanSize() const
{
    double mean = sizes[0].first * sizes[0].second;
    for (size_t i = 1; i < sizes.size(); ++i)
    {
        mean += (sizes[i - 1].first + sizes[i].first) / 2 * (sizes[i].second - sizes[i - 1].second);
    }
    return std::max(mean, 1.0);
}

std::unique_ptr<WorkloadRun>
BackgroundTraffic::Start(JobContext& job) const
{
    return std::make_unique<BackgroundRun>(*this, job);
}

bool
BackgroundTraffic::IsEmpty() const
{
    return flows.empty() && arrivals.empty();
}

bool
BackgroundTraffic::IsEndless() const
{
    const auto repeats = [](const Flow& flow) { return flow.everyPs > 0; };
    const auto lasts = [](const Poisson& poisson) {
        return static_cast<double>(poisson.untilPs) >= LATEST_SECONDS * 1e12;
    };
    return std::any_of(flows.begin(), flows.end(), repeats) ||
           std::any_of(arrivals.begin(), arrivals.end(), lasts);
}

} // namespace ns3::themis
