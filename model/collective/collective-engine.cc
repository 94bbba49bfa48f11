// SPDX-License-Identifier: GPL-2.0-only

#include "collective-engine.h"

#include "collective-run.h"
#include "model/core/hash.h"
#include "model/fabric/frame.h"
#include "model/fabric/ticks.h"
#include "program-run.h"

#include "ns3/log.h"
#include "ns3/simulator.h"
#include "ns3/themis-error.h"

#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisCollectiveEngine");

Time
CollectiveEngine::Settings::GetLaunch(uint64_t bytes) const
{
    const double stagingPs = static_cast<double>(std::min(bytes, stagingBytes)) * stagingPsPerByte;
    CheckDuration(stagingPs);
    return launchOverhead + FromPicoseconds(stagingPs);
}

Time
CollectiveEngine::Settings::GetLaunch(const Plan& of) const
{
    return GetLaunch(of.kind == CollectiveKind::BARRIER ? 0 : of.bytes) +
           FromPicoseconds(of.launchPs);
}

CollectiveEngine::CollectiveEngine(std::shared_ptr<CollectiveDomain> domain,
                                   Ptr<MessageTransport> transport,
                                   const CollectiveTraces& traces)
    : m_domain(std::move(domain)),
      m_transport(transport),
      m_traces(traces),
      m_pointToPoint(*m_domain, *this)
{
    m_domain->GetMonitor().Watch(*this);
    m_transport->TraceConnectWithoutContext(
        "Failure",
        MakeCallback(&ProgressMonitor::Fail, &m_domain->GetMonitor()));
}

CollectiveEngine::~CollectiveEngine()
{
    m_domain->GetMonitor().Forget(*this);
}

PlanSettings
CollectiveEngine::Complete(PlanSettings settings) const
{
    settings.costs.payloadBytes = m_transport->GetPacketPayload();
    settings.costs.quantumPackets = m_transport->GetQuantumPackets();
    settings.reachesSwitches = m_transport->ReachesSwitches();
    settings.costs.paced = m_transport->IsPaced();
    settings.costs.evenPaths = m_transport->LoadsPathsEvenly(settings.costs.spreads);
    return settings;
}

std::shared_ptr<const Plan>
CollectiveEngine::GetSendPlan(const Communicator& communicator, uint32_t peerNpu, uint64_t bytes)
{
    // Schedulers order collectives. On a machine their sends are all alike, lest those decide.
    const Topology& topology = GetPlanner().GetTopology();
    const Machine* machine = GetMachine(topology);
    if (!(machine && !machine->bare) && !GetSchedulers().Find(m_settings.plan.scheduler).nccl)
    {
        return nullptr;
    }
    PlanSettings settings = Complete(m_settings.plan);
    settings.scheduler = "nccl";
    const uint32_t size = GetServerSize(topology);
    const bool remote = peerNpu / size != m_transport->GetNpu() / size;
    // NCCL shares a communicator's channels among its ranks. Where none is named, the two ends have
    // one of their own, as a pipeline's stages do. Any like pair stands for them.
    const bool paired = communicator.GetNpus().empty() && peerNpu != m_transport->GetNpu();
    return GetPlanner().GetPlan(
        m_domain->GetGroup(paired ? Communicator({0, remote ? size : 1}) : communicator).hierarchy,
        {CollectiveKind::SCATTER,
         bytes,
         0,
         nullptr,
         remote ? Demand::Route::BETWEEN_SERVERS : Demand::Route::WITHIN_SERVER},
        settings);
}

std::shared_ptr<const Plan>
CollectiveEngine::GetPlan(const Collective& collective)
{
    const Group& group = m_domain->GetGroup(collective.communicator);
    const uint32_t root = IsRooted(collective.kind) ? collective.root : 0;
    if (root >= group.hierarchy->GetSize())
    {
        throw InputError(Concat("the root is rank ",
                                root,
                                ", but the communicator has ranks 0 to ",
                                group.hierarchy->GetSize() - 1));
    }
    auto found = m_domain->GetPlanner().GetPlan(group.hierarchy,
                                                {collective.kind,
                                                 collective.bytes,
                                                 root,
                                                 collective.sizes,
                                                 Demand::Route::NONE,
                                                 collective.taken},
                                                Complete(m_settings.plan));
    for (const Algorithm* algorithm : found->algorithms)
    {
        if (algorithm->inNetwork && !m_transport->ReachesSwitches())
        {
            throw InputError("in-network needs a transport that switches can reduce with");
        }
    }
    return found;
}

Executor::Order
CollectiveEngine::Prepare(const Collective& collective, std::optional<uint64_t> number)
{
    const Settings& settings = m_settings;
    const Group& group = m_domain->GetGroup(collective.communicator);
    const std::optional<uint32_t> rank = group.hierarchy->FindRank(m_transport->GetNpu());
    if (!rank)
    {
        throw InputError(Concat("NPU ",
                                m_transport->GetNpu(),
                                " issued a collective on a communicator that it is not in"));
    }
    if (collective.dataClass >= DATA_CLASSES)
    {
        throw InputError("a data class must be from 0 to 2");
    }
    Executor::Order order;
    order.plan = GetPlan(collective);
    order.rank = *rank;
    order.id.first = Identify(group, collective.communicator);
    order.id.second = m_counts[order.id.first].prepared++;
    order.priority = collective.priority;
    order.dataClass = collective.dataClass;
    order.number = number ? *number : TakeNumber();
    order.turn = settings.newestFirst ? (1ULL << 36) - 2 - order.number : order.number;
    order.settings = Complete(settings.plan);
    order.launch = settings.GetLaunch(*order.plan);
    order.patience =
        settings.stallTimeout + order.launch + FromPicoseconds(order.plan->schedule.predictedPs);
    if (settings.verify)
    {
        order.tokenSum = group.tokenSum;
    }
    return order;
}

void
CollectiveEngine::Start(Executor::Order order, std::function<void()> done)
{
    if (m_counts.count(order.id.first) == 0)
    {
        return; // It was abandoned after Prepare.
    }
    ++m_counts[order.id.first].started;
    m_domain->GetMonitor().NoteIssued(order.patience);
    const CollectiveEvent event{m_transport->GetNpu(),
                                order.number,
                                order.plan->kind,
                                order.plan->kind == CollectiveKind::BARRIER ? 0 : order.plan->bytes,
                                Simulator::Now()};
    const Time launch = order.launch;
    NS_LOG_INFO("NPU " << event.npu << " starts collective " << event.number << ": "
                       << order.plan->description);
    m_traces.collectiveStart(event);
    const CollectiveId id = order.id;
    m_unmeasured += !order.plan->worthReplanning;
    Pending& pending = m_pending[id] = {nullptr, std::move(done), event, launch};
    if (!order.plan->program)
    {
        pending.run = std::make_unique<CollectiveRun>(*this, std::move(order));
        Launch(id);
        return;
    }
    pending.run = std::make_unique<ProgramRun>(*this, std::move(order), [this, id](bool verified) {
        Finish(id, verified);
    });
    // NCCL's kernels of one communicator run one after another.
    if (m_pending.lower_bound({id.first, 0})->first == id)
    {
        Launch(id);
    }
}

void
CollectiveEngine::Launch(CollectiveId id)
{
    if (const std::optional<Time> launch = std::exchange(m_pending.at(id).launch, std::nullopt))
    {
        launch->IsZero() ? StartRun(id)
                         : void(ScheduleDelay(Delay::LAUNCH,
                                              GetNpu(),
                                              *launch,
                                              &CollectiveEngine::StartRun,
                                              this,
                                              id));
    }
}

void
CollectiveEngine::StartRun(CollectiveId id)
{
    if (const auto pending = m_pending.find(id); pending != m_pending.end())
    {
        pending->second.run->Start();
    }
}

void
CollectiveEngine::Abandon(const void* job)
{
    for (auto& [id, pending] : std::exchange(m_pending, {}))
    {
        m_abandoned.push_back(std::move(pending.run));
        GetMonitor().NoteFinished();
    }
    for (auto& [key, check] : m_callChecks)
    {
        check.Abandon();
    }
    m_counts.clear();
    m_pointToPoint.Abandon(job);
    m_transport->Abandon();
}

uint64_t
CollectiveEngine::Identify(const Group& group, const Communicator& communicator) const
{
    const uint64_t id = Mix(group.id, communicator.GetLabel());
    return session == 0 ? id : Mix(id, session);
}

uint32_t
CollectiveEngine::GetNpu() const
{
    return m_transport->GetNpu();
}

void
CollectiveEngine::Post(Message message, MessageTransport::SentCallback sent)
{
    GetMonitor().After(Delay::LAUNCH,
                       GetNpu(),
                       FromPicoseconds(m_settings.plan.costs.overheadPs),
                       [this, message = std::move(message), sent = std::move(sent)] {
                           m_transport->Send(message, sent);
                       });
}

void
CollectiveEngine::Hand(Message message, std::function<void()> left)
{
    if (m_transport->SendsInPlace())
    {
        m_transport->Send(std::move(message), std::move(left));
        return;
    }
    // A socket takes a copy, and would call back only after a round trip.
    m_transport->Send(std::move(message));
    left();
}

MessageTransport&
CollectiveEngine::GetTransport() const
{
    return *m_transport;
}

ProgressMonitor&
CollectiveEngine::GetMonitor() const
{
    return m_domain->GetMonitor();
}

const CollectiveTraces&
CollectiveEngine::GetTraces() const
{
    return m_traces;
}

CallCheck&
CollectiveEngine::GetCallCheck(const Communicator& communicator)
{
    const Group& group = m_domain->GetGroup(communicator);
    if (!group.hierarchy->FindRank(m_transport->GetNpu()))
    {
        throw InputError(Concat("NPU ",
                                m_transport->GetNpu(),
                                " checks its calls on a communicator that it is not in"));
    }
    const uint64_t key = Identify(group, communicator);
    return m_callChecks.try_emplace(key, *this, *group.hierarchy, key).first->second;
}

Planner&
CollectiveEngine::GetPlanner() const
{
    return m_domain->GetPlanner();
}

RateMeter&
CollectiveEngine::GetMeter(uint32_t dimension)
{
    return m_meters
        .try_emplace(dimension, [this] { return m_transport->GetCounters().retransmissions; })
        .first->second;
}

std::optional<uint64_t>
CollectiveEngine::CountUnmeasured() const
{
    const auto isMeasured = [](const auto& entry) {
        return entry.second.run->GetPlan().worthReplanning;
    };
    return std::all_of(m_pending.begin(), m_pending.end(), isMeasured) ? std::optional(m_unmeasured)
                                                                       : std::nullopt;
}

RateAgreement&
CollectiveEngine::GetRateAgreement(const Executor::Order& order)
{
    return m_agreements.try_emplace(order.id.first, *this, order).first->second;
}

Time
CollectiveEngine::GetReducingUntil() const
{
    return m_reducingUntil;
}

Time
CollectiveEngine::ReserveReduction(Time duration)
{
    return Reserve(m_reducingUntil, duration);
}

Time
CollectiveEngine::ReserveReduction(Time duration, const Executor::Order& order)
{
    const auto counts = m_counts.find(order.id.first); // It has none once it is abandoned.
    const bool own = order.settings.costs.reductionPsPerByte == 0 && counts != m_counts.end();
    return Reserve(own ? counts->second.reducingUntil : m_reducingUntil, duration);
}

Time
CollectiveEngine::Reserve(Time& until, Time duration)
{
    until = Max(until, Simulator::Now()) + duration;
    CheckDuration(1e12 * (until - Simulator::Now()).GetSeconds());
    GetMonitor().NoteBusy(until - Simulator::Now());
    return until - Simulator::Now();
}

void
CollectiveEngine::Finish(CollectiveId id, bool verified)
{
    m_verified += verified;
    Simulator::ScheduleNow(&CollectiveEngine::Retire, this, id);
}

void
CollectiveEngine::Retire(CollectiveId id)
{
    if (m_pending.count(id) == 0)
    {
        return; // It was abandoned.
    }
    const std::function<void()> done = std::move(m_pending.at(id).done);
    NS_LOG_INFO("NPU " << m_transport->GetNpu() << " ends collective "
                       << m_pending.at(id).event.number);
    m_traces.collectiveEnd(m_pending.at(id).event);
    m_pending.erase(id);
    if (const auto next = m_pending.lower_bound({id.first, 0});
        next != m_pending.end() && next->first.first == id.first)
    {
        Launch(next->first);
    }
    m_domain->GetMonitor().NoteFinished();
    if (done)
    {
        done();
    }
}

std::vector<CollectiveWait>
CollectiveEngine::ListWaits() const
{
    std::vector<CollectiveWait> waits;
    for (const auto& [id, pending] : m_pending)
    {
        pending.run->ListWaits(waits);
    }
    for (const auto& [id, agreement] : m_agreements)
    {
        agreement.allReduce.ListWaits(waits);
    }
    for (const auto& [id, check] : m_callChecks)
    {
        check.allReduce.ListWaits(waits);
    }
    m_pointToPoint.ListWaits(waits);
    return waits;
}

bool
CollectiveEngine::HasIssued(CollectiveId id) const
{
    const auto counts = m_counts.find(id.first);
    return counts != m_counts.end() && counts->second.started > id.second;
}

std::string
CollectiveEngine::DescribePending(CollectiveId id) const
{
    const auto pending = m_pending.find(id);
    return pending == m_pending.end() ? "" : pending->second.run->GetPlan().description;
}

} // namespace ns3::themis
