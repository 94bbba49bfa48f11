// SPDX-License-Identifier: GPL-2.0-only

#include "simulation.h"

#include "finish-line.h"
#include "huge-pages.h"
#include "iterations.h"
#include "model/fabric/fault-injection.h"
#include "model/fabric/ticks.h"
#include "model/topology/links.h"
#include "model/transport/rdma-transport.h"
#include "model/transport/tcp-transport.h"
#include "model/workload/skew.h"
#include "results.h"

#include "ns3/boolean.h"
#include "ns3/config.h"
#include "ns3/double.h"
#include "ns3/random-variable-stream.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/themis-npu-helper.h"
#include "ns3/themis-tcp-helper.h"
#include "ns3/themis-topology-helper.h"
#include "ns3/uinteger.h"

#include <numeric>

namespace ns3::themis
{

namespace
{

/// How often progress is sampled in a run that keeps to its forecast.
constexpr int PROGRESS_SAMPLES = 300;

Collective
MakeCollective(const RunSettings& settings)
{
    Collective collective{settings.collective, settings.bytes};
    collective.root = settings.root;
    if (settings.skew > 0)
    {
        collective.sizes =
            MakeSkewedSizes(settings.topology->GetNNpus(), settings.bytes, settings.skew);
    }
    return collective;
}

class Simulation
{
  public:
    Simulation(const RunSettings& settings, const std::function<void(double)>& progress)
        : m_settings(settings),
          m_topology(*settings.topology),
          m_collective(MakeCollective(settings)),
          m_progress(progress),
          m_network(m_topology),
          m_tcpBytes(m_topology.GetNDimensions()),
          m_delays(m_topology.GetNNpus()),
          m_iterations(settings, [this] { return GetCounters(); })
    {
    }

    ~Simulation()
    {
        Simulator::Destroy();
    }

    Json Run(const TraceSettings& traces, RunFiles& files)
    {
        Install();
        const auto first = StaticCast<NpuApplication>(m_applications.Get(0));
        const Time once = first->Predict(m_collective);
        CheckDuration(once.GetSeconds() * 1e12 * m_settings.iterations);
        m_predicted = once * m_settings.iterations;
        SetPatience(once);
        m_finishLine.emplace(GetFabric(), !m_settings.background->IsEmpty());
        for (auto application = m_applications.Begin(); application != m_applications.End();
             ++application)
        {
            Issue(PeekPointer(StaticCast<NpuApplication>(*application)), 0);
        }
        const TracedRun
            run{traces, m_topology, m_network, m_nodes, m_applications, m_predicted, files};
        for (auto add : {AddPacketRecorders, AddSpanRecorder, AddLinkSampler})
        {
            add(run, m_recorders);
        }
        SampleProgress();
        Simulator::Run();
        FinishRecorders();
        Json report = ReportRun(m_settings, MergeRanks(TakeTally()), m_predicted);
        if (m_settings.plan.algorithm.find(AUTO) != std::string::npos)
        {
            report["chosen"] = first->Explain(m_collective);
        }
        return report;
    }

  private:
    Fabric& GetFabric() const
    {
        return m_nodes.Get(0)->GetObject<FabricSwitch>()->GetFabric();
    }

    void Install()
    {
        const PlanSettings& plan = m_settings.plan;
        m_network.SetDeviceAttribute("Mtu", UintegerValue(plan.costs.payloadBytes + ROCE_OVERHEAD));
        m_network.SetDeviceAttribute("ErrorRate", DoubleValue(m_settings.loss));
        m_network.SetSwitchAttribute("Fidelity", StringValue(m_settings.fidelity));
        m_network.SetSwitchAttribute("Routing", StringValue(m_settings.routing));
        m_network.SetTransportAttribute("CongestionControl", StringValue(m_settings.controller));
        if (m_settings.tcp)
        {
            m_network.OmitTransport();
        }
        m_nodes = m_network.Install();
        if (m_settings.tcp)
        {
            m_network.InstallIp();
            TcpTransportHelper().Install(m_nodes);
            Config::ConnectWithoutContext("/NodeList/*/$ns3::themis::MessageTransport/Rx",
                                          MakeCallback(&Simulation::CountTcpPayload, this));
        }
        InjectFaults(*m_settings.faults, GetFabric());
        m_settings.background->Start(m_nodes, 1);

        NpuHelper npus(m_topology);
        npus.SetAttribute("Scheduler", StringValue(plan.scheduler));
        npus.SetAttribute("Intra", StringValue(plan.intra));
        npus.SetAttribute("Algorithm", StringValue(plan.algorithm));
        npus.SetAttribute("Chunks", UintegerValue(plan.chunks));
        npus.SetAttribute("Window", UintegerValue(plan.window));
        npus.SetAttribute("Verify", BooleanValue(m_settings.verify));
        npus.SetFailureCallback([this](const std::string& report) {
            m_tally.failure = report;
            m_finishLine->Abandon();
        });
        m_applications = npus.Install(m_nodes);
        for (const Fault& fault : *m_settings.faults)
        {
            m_delays[fault.npu] += FromPicoseconds(static_cast<double>(fault.delayPs));
        }
        const auto start = CreateObject<UniformRandomVariable>();
        start->SetStream(0);
        for (uint32_t npu = 0; npu < m_nodes.GetN(); ++npu)
        {
            const Time jitter =
                FromPicoseconds(start->GetValue(0, static_cast<double>(m_settings.jitterPs)));
            if (const Ptr<Node> node = m_nodes.Get(npu); node->GetNApplications() > 0)
            {
                node->GetApplication(0)->SetStartTime(m_delays[npu] + jitter);
            }
        }
    }

    /// Makes the wait for a stall outlast stragglers, but keeps it short beside endless traffic.
    void SetPatience(const Time& predicted)
    {
        const Time latest = *std::max_element(m_delays.begin(), m_delays.end()) +
                            FromPicoseconds(static_cast<double>(m_settings.jitterPs));
        const bool chosen = std::any_of(
            m_settings.overrides.begin(),
            m_settings.overrides.end(),
            [](const auto& entry) { return ShortenFlag(entry.first) == "StallTimeout"; });
        if (!chosen && (!m_settings.background->IsEmpty() || latest > Seconds(1)))
        {
            const Time patience = latest + (m_settings.background->IsEmpty()
                                                ? Seconds(60)
                                                : MilliSeconds(20) + Min(predicted, Hours(1)) * 10);
            Config::Set("/NodeList/*/ApplicationList/*/StallTimeout",
                        TimeValue(Min(patience, Days(1))));
        }
    }

    void CountTcpPayload(const Message& message)
    {
        if (message.content)
        {
            m_tcpBytes[GetNextHop(m_topology, message.source, message.destination).dimension] +=
                message.bytes;
        }
    }

    FabricCounters GetCounters() const
    {
        FabricCounters counters = m_network.GetCounters();
        for (uint32_t npu = 0; npu < m_nodes.GetN() && m_settings.tcp; ++npu)
        {
            counters.retransmissions +=
                m_nodes.Get(npu)->GetObject<TcpTransport>()->GetRetransmissions();
        }
        counters.collectiveBytes = m_settings.tcp ? m_tcpBytes : counters.collectiveBytes;
        return counters;
    }

    void FinishRecorders()
    {
        for (size_t i = 0; i < m_recorders.size() && !m_recorded; ++i)
        {
            m_recorders[i]->Finish();
        }
        m_recorded = true;
    }

    /// \param iteration counted from 0
    void Issue(NpuApplication* application, uint32_t iteration)
    {
        application->Issue(m_collective, [this, application, iteration] {
            const uint32_t npu = application->GetNpu();
            if (m_iterations.NoteFinished(npu, iteration))
            {
                m_delays[npu].IsZero() ? Issue(application, iteration + 1)
                                       : void(Simulator::Schedule(m_delays[npu],
                                                                  &Simulation::Issue,
                                                                  this,
                                                                  application,
                                                                  iteration + 1));
                return;
            }
            m_tally.completion = Simulator::Now();
            if (++m_tally.finished == m_applications.GetN())
            {
                FinishRecorders();
                m_finishLine->Cross();
            }
        });
    }

    Tally TakeTally() const
    {
        Tally tally = m_tally;
        tally.counters = GetCounters();
        tally.queues = ListDeepestQueues(m_network, m_topology);
        m_iterations.AddSkipped(tally);
        return tally;
    }

    /// Goes by the forecast, and then ever more slowly, which keeps the wait for a stall's timeout
    /// short.
    void SampleProgress()
    {
        const double part =
            Simulator::Now().GetSeconds() / (m_predicted + TimeStep(1)).GetSeconds();
        m_progress(part < 0.95 ? part : 1 - 0.05 * 0.95 / part);
        if (m_tally.finished < m_applications.GetN())
        {
            Simulator::Schedule(part < 2 ? m_predicted / PROGRESS_SAMPLES + TimeStep(1)
                                         : Simulator::Now() / 4 + TimeStep(1),
                                &Simulation::SampleProgress,
                                this);
        }
    }

    const RunSettings& m_settings;
    const Topology& m_topology;
    Collective m_collective;
    const std::function<void(double)>& m_progress;
    TopologyHelper m_network;
    std::vector<uint64_t> m_tcpBytes; ///< by dimension
    std::vector<Time> m_delays;       ///< of stragglers, before each collective
    NodeContainer m_nodes;
    ApplicationContainer m_applications;
    Recorders m_recorders;
    bool m_recorded = false;

    Iterations m_iterations;
    std::optional<FinishLine> m_finishLine;
    Tally m_tally;
    Time m_predicted;
};

} // namespace

Json
Simulate(const RunSettings& settings,
         const TraceSettings& traces,
         RunFiles& files,
         const std::function<void(double)>& progress)
{
    for (const auto& [name, value] : settings.overrides)
    {
        (name.find("::") == std::string::npos ? Config::SetGlobal
                                              : Config::SetDefault)(name, StringValue(value));
    }
    PreferHugePages(settings.topology->GetNNpus());
    if (CountRanks() > 1)
    {
        MpiSession::Distribute();
    }
    return Simulation(settings, progress).Run(traces, files);
}

} // namespace ns3::themis
