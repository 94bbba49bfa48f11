// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-npu-application.h"

#include "model/collective/collective-engine.h"
#include "model/fabric/ticks.h"

#include "ns3/boolean.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/themis-error.h"
#include "ns3/uinteger.h"

#include <utility>

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(NpuApplication);

struct NpuApplication::State
{
    State(const std::shared_ptr<CollectiveDomain>& domain,
          Ptr<MessageTransport> transport,
          const CollectiveTraces& traces)
        : engine(domain, transport, traces)
    {
    }

    CollectiveEngine engine;
    bool started = false;
    std::vector<std::function<void()>>
        held; ///< starts of collectives, until the application starts
};

TypeId
NpuApplication::GetTypeId()
{
    const PlanSettings defaults;
    static TypeId tid =
        TypeId("ns3::themis::NpuApplication")
            .SetParent<Application>()
            .SetGroupName("Themis")
            .AddConstructor<NpuApplication>()
            .AddAttribute(
                "Scheduler",
                "The collective scheduler, which chooses the order in which each chunk "
                "visits the network's dimensions: baseline, themis, optimal, adaptive, nccl, "
                "or a name given to RegisterScheduler.",
                StringValue(defaults.scheduler),
                MakeStringAccessor(&NpuApplication::m_scheduler),
                MakeStringChecker())
            .AddAttribute("Intra",
                          "The order in which a dimension serves the chunks that wait for it: scf "
                          "(smallest chunk first) or fifo. If empty, it is fifo under the baseline "
                          "scheduler and scf under the others.",
                          StringValue(""),
                          MakeStringAccessor(&NpuApplication::m_intra),
                          MakeStringChecker())
            .AddAttribute("Algorithm",
                          "The collective algorithm, such as ring, chain, flat-ring or auto, or "
                          "one for each dimension joined by _. If empty, each dimension has the "
                          "usual one for the collective and its wiring.",
                          StringValue(""),
                          MakeStringAccessor(&NpuApplication::m_algorithm),
                          MakeStringChecker())
            .AddAttribute("Chunks",
                          "The number of chunks into which a collective is cut. At 0 the planner "
                          "chooses it from the collective's size and the network.",
                          UintegerValue(defaults.chunks),
                          MakeUintegerAccessor(&NpuApplication::m_chunks),
                          MakeUintegerChecker<uint32_t>(0, MAX_CHUNKS))
            .AddAttribute("Window",
                          "How many chunks of one collective may be in progress in one dimension "
                          "at a time. At 0 the planner chooses it from the chunks and the network.",
                          UintegerValue(defaults.window),
                          MakeUintegerAccessor(&NpuApplication::m_window),
                          MakeUintegerChecker<uint32_t>(0, MAX_CHUNKS))
            .AddAttribute(
                "PlannedRates",
                "The fraction of its bandwidth that the planner expects each dimension to deliver, "
                "joined by _, such as 1_1_0.25. If empty, it expects what the links allow.",
                StringValue(""),
                MakeStringAccessor(&NpuApplication::m_plannedRates),
                MakeStringChecker())
            .AddAttribute(
                "Paths",
                "How a stage's messages use equal paths under ECMP. With spread they are striped "
                "over "
                "all, by queue pairs with chosen source ports. With hashed each peer has one queue "
                "pair, on whichever path it falls.",
                StringValue(PATHS_NAMES[0]),
                MakeStringAccessor(&NpuApplication::m_paths),
                MakeStringChecker())
            .AddAttribute("Nccl",
                          "NCCL's variables for the scheduler nccl, joined by +, such as "
                          "ALGO=Tree+PROTO=LL128. The process's environment is never read.",
                          StringValue(""),
                          MakeStringAccessor(&NpuApplication::m_nccl),
                          MakeStringChecker())
            .AddAttribute("NewestFirst",
                          "If true, a NIC serves the newest of the collectives of equal priority "
                          "first. If false, it serves the oldest first.",
                          BooleanValue(false),
                          MakeBooleanAccessor(&NpuApplication::m_newestFirst),
                          MakeBooleanChecker())
            .AddAttribute(
                "IssueDelay",
                "The time by which each collective and each send of this NPU starts "
                "late, which makes the NPU a straggler.",
                TimeValue(Time(0)),
                MakeTimeAccessor(&NpuApplication::SetIssueDelay, &NpuApplication::GetIssueDelay),
                MakeTimeChecker(Time(0)))
            .AddAttribute("LaunchOverhead",
                          "The time that the NPU takes to launch a collective, a send or a "
                          "receive, before any of its data moves. At 0 it is the machine's, if the "
                          "topology is one.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&NpuApplication::m_launchOverhead),
                          MakeTimeChecker(Time(0), Seconds(10)))
            .AddAttribute("StagingBytes",
                          "The most bytes of its buffer that a collective or a send copies, at "
                          "StagingRate, between its launch and its first message.",
                          UintegerValue(0),
                          MakeUintegerAccessor(&NpuApplication::m_stagingBytes),
                          MakeUintegerChecker<uint64_t>(0, 1ULL << 32))
            .AddAttribute("StagingRate",
                          "The rate at which a collective or a send copies up to StagingBytes of "
                          "its buffer before its first message. At 0 the copy takes no time.",
                          DataRateValue(DataRate(0)),
                          MakeDataRateAccessor(&NpuApplication::m_stagingRate),
                          MakeDataRateChecker())
            .AddAttribute("MessageOverhead",
                          "The time by which software delays each message before the NIC has it. "
                          "The delays of different messages overlap.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&NpuApplication::m_messageOverhead),
                          MakeTimeChecker(Time(0), Seconds(1)))
            .AddAttribute("ReductionRate",
                          "The rate at which the NPU adds received data to its own, for one step "
                          "of one collective at a time. At 0 reduction takes no time.",
                          DataRateValue(DataRate(0)),
                          MakeDataRateAccessor(&NpuApplication::m_reductionRate),
                          MakeDataRateChecker())
            .AddAttribute("Verify",
                          "If true, messages carry a record of whose data they hold, and the run "
                          "fails if a collective's result lacks a contribution or has one twice.",
                          BooleanValue(false),
                          MakeBooleanAccessor(&NpuApplication::m_verify),
                          MakeBooleanChecker())
            .AddAttribute(
                "CheckCollectives",
                "If true, the members of each collective also compare its description by a small "
                "all-reduce, as CheckCalls does, and the run fails if they differ.",
                BooleanValue(false),
                MakeBooleanAccessor(&NpuApplication::m_checkCollectives),
                MakeBooleanChecker())
            .AddAttribute("StallTimeout",
                          "The time, beyond a collective's predicted duration, for which the whole "
                          "network may deliver nothing while communication is pending and no NPU "
                          "computes. The run then fails as stalled.",
                          TimeValue(Seconds(60)),
                          MakeTimeAccessor(&NpuApplication::m_stallTimeout),
                          MakeTimeChecker(MicroSeconds(1), Days(1)))
            .AddTraceSource("CollectiveStart",
                            "The NPU has started its part in a collective, whose launch overhead "
                            "is yet to pass.",
                            MakeTraceSourceAccessor(&NpuApplication::m_collectiveStart),
                            "ns3::themis::CollectiveEvent::TracedCallback")
            .AddTraceSource("CollectiveEnd",
                            "The NPU has its result of a collective.",
                            MakeTraceSourceAccessor(&NpuApplication::m_collectiveEnd),
                            "ns3::themis::CollectiveEvent::TracedCallback")
            .AddTraceSource("StageStart",
                            "The NPU has started a stage, which is the work of one chunk of a "
                            "collective in one dimension.",
                            MakeTraceSourceAccessor(&NpuApplication::m_stageStart),
                            "ns3::themis::StageEvent::TracedCallback")
            .AddTraceSource("StageEnd",
                            "The NPU has finished a stage, which is the work of one chunk of a "
                            "collective in one dimension.",
                            MakeTraceSourceAccessor(&NpuApplication::m_stageEnd),
                            "ns3::themis::StageEvent::TracedCallback")
            .AddTraceSource("Replan",
                            "The adaptive scheduler has switched this NPU to a plan for newly "
                            "measured rates of the dimensions.",
                            MakeTraceSourceAccessor(&NpuApplication::m_replan),
                            "ns3::themis::ReplanEvent::TracedCallback")
            .AddTraceSource("Activity",
                            "A span of time has ended in which the NPU's workload computed, or "
                            "waited for one kind of communication.",
                            MakeTraceSourceAccessor(&NpuApplication::m_activity),
                            "ns3::themis::ActivityEvent::TracedCallback")
            .AddTraceSource("FlowEnd",
                            "A flow that the NPU has sent for a flow file is acknowledged in full.",
                            MakeTraceSourceAccessor(&NpuApplication::m_flowEnd),
                            "ns3::themis::FlowEvent::TracedCallback");
    return tid;
}

NpuApplication::NpuApplication() = default;

NpuApplication::~NpuApplication() = default;

void
NpuApplication::DoDispose()
{
    m_state.reset();
    Application::DoDispose();
}

void
NpuApplication::Join(const std::shared_ptr<CollectiveDomain>& domain)
{
    m_state = std::make_unique<State>(
        domain,
        GetNode()->GetObject<MessageTransport>(),
        CollectiveTraces{m_collectiveStart, m_collectiveEnd, m_stageStart, m_stageEnd, m_replan});
    SetIssueDelay(m_issueDelay);
}

void
NpuApplication::SetIssueDelay(Time delay)
{
    (m_state ? m_state->engine.lateness : m_issueDelay) = delay;
}

Time
NpuApplication::GetIssueDelay() const
{
    return m_state ? m_state->engine.lateness : m_issueDelay;
}

NpuApplication::State&
NpuApplication::Refresh() const
{
    if (!m_state)
    {
        throw InputError(
            "an NpuApplication works only from NpuHelper::Install until Simulator::Destroy");
    }
    CollectiveEngine::Settings& settings = m_state->engine.GetSettings();
    PlanSettings& plan = settings.plan;
    plan.scheduler = m_scheduler;
    plan.intra = m_intra;
    plan.algorithm = m_algorithm;
    plan.chunks = m_chunks;
    plan.window = m_window;
    plan.nccl = m_nccl;
    plan.costs.spreads = Choose("use of paths", m_paths, PATHS_NAMES) == 0;
    const Topology& topology = m_state->engine.GetPlanner().GetTopology();
    plan.rates = ParseRates(m_plannedRates, topology);
    plan.costs.overheadPs = static_cast<double>(m_messageOverhead.GetPicoSeconds());
    const auto reductionRate = static_cast<double>(m_reductionRate.GetBitRate());
    plan.costs.reductionPsPerByte = reductionRate > 0 ? 8e12 / reductionRate : 0;
    const auto stagingRate = static_cast<double>(m_stagingRate.GetBitRate());
    settings.stagingPsPerByte = stagingRate > 0 ? 8e12 / stagingRate : 0;
    settings.stagingBytes = m_stagingBytes;
    settings.launchOverhead = m_launchOverhead.IsZero()
                                  ? FromPicoseconds(GetGpuCosts(topology).launchPs)
                                  : m_launchOverhead;
    settings.newestFirst = m_newestFirst;
    settings.verify = m_verify;
    settings.stallTimeout = m_stallTimeout;
    return *m_state;
}

CollectiveEngine&
GetEngine(const NpuApplication& application)
{
    return application.Refresh().engine;
}

uint32_t
NpuApplication::GetNpu() const
{
    return Refresh().engine.GetTransport().GetNpu();
}

void
NpuApplication::Issue(const Collective& collective, std::function<void()> done)
{
    IssueAfter(GetIssueDelay(), collective, std::move(done), std::nullopt);
}

void
NpuApplication::IssueAtOnce(const Collective& collective,
                            std::function<void()> done,
                            std::optional<uint64_t> number)
{
    IssueAfter(Time(0), collective, std::move(done), number);
}

void
NpuApplication::IssueAfter(const Time& delay,
                           const Collective& collective,
                           std::function<void()> done,
                           std::optional<uint64_t> number)
{
    State& state = Refresh();
    Executor::Order order = state.engine.Prepare(collective, number);
    if (m_checkCollectives)
    {
        CheckCalls({order.plan->description}, collective.communicator);
    }
    CollectiveEngine& engine = state.engine;
    if (state.started && delay.IsZero())
    {
        engine.Start(std::move(order), std::move(done));
        return;
    }
    const auto start = [&engine, delay, order = std::move(order), done = std::move(done)] {
        engine.GetMonitor().After(Delay::LATENESS, engine.GetNpu(), delay, [&engine, order, done] {
            engine.Start(order, done);
        });
    };
    if (state.started)
    {
        start();
        return;
    }
    state.held.emplace_back(start);
}

PlanSummary
NpuApplication::Explain(const Collective& collective) const
{
    State& state = Refresh();
    const auto plan = state.engine.GetPlan(collective);
    return {state.engine.GetSettings().GetLaunch(*plan) +
                FromPicoseconds(plan->schedule.predictedPs),
            FromPicoseconds(plan->boundPs),
            plan->algorithmNames,
            plan->program ? plan->program->channels : static_cast<uint32_t>(plan->chunks.size()),
            plan->window,
            INTRA_NAMES[static_cast<size_t>(plan->intra)],
            DescribeChoice(*plan)};
}

void
NpuApplication::Send(const PointToPoint& message, std::function<void()> done)
{
    Refresh().engine.GetPointToPoint().Send(message, GetIssueDelay(), std::move(done));
}

void
NpuApplication::SendAtOnce(const PointToPoint& message, std::function<void()> done)
{
    Refresh().engine.GetPointToPoint().Send(message, Time(0), std::move(done));
}

void
NpuApplication::Receive(const PointToPoint& message, std::function<void()> done)
{
    Refresh().engine.GetPointToPoint().Receive(message, std::move(done));
}

void
NpuApplication::CheckCalls(const std::vector<std::string>& calls,
                           const Communicator& communicator,
                           std::function<void()> done)
{
    Refresh().engine.GetCallCheck(communicator).Check(calls, m_stallTimeout, std::move(done));
}

void
NpuApplication::NoteActivity(const std::string& name, const Time& start) const
{
    if (!m_activity.IsEmpty() && start < Simulator::Now())
    {
        m_activity({GetNpu(), name, start});
    }
}

void
NpuApplication::NoteFlow(const FlowEvent& flow) const
{
    m_flowEnd(flow);
}

void
NpuApplication::StartApplication()
{
    State& state = Refresh();
    state.started = true;
    for (const auto& start : std::exchange(state.held, {}))
    {
        start();
    }
}

} // namespace ns3::themis
