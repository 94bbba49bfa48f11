// SPDX-License-Identifier: GPL-2.0-only

#include "step-runner.h"

#include "model/collective/collective-engine.h"
#include "model/fabric/ticks.h"

#include "ns3/simulator.h"

#include <limits>
#include <numeric>
#include <utility>

namespace ns3::themis
{

namespace
{

/// A padded number of tokens has no more significant bits. That adds less than a sixteenth.
constexpr uint32_t PADDED_BITS = 5;

/// An exchange that is being reused does not meet traffic that begins in its midst. The replica
/// then stays on packets for so many times the overlap, which bounds the part of its time in which
/// contention is missed.
constexpr int64_t WARY_OVERLAPS = 500;

constexpr size_t MAX_KEPT_EXCHANGES = 1 << 14;

uint32_t
PadCount(uint32_t tokens)
{
    uint32_t unit = 1;
    while (tokens >= unit << PADDED_BITS)
    {
        unit *= 2;
    }
    return (tokens + unit - 1) / unit * unit;
}

/// \return the most that `time` gives for a group that has work
template <typename Timer>
double
TimeSlowest(const std::vector<BatchLoad>& loads, Timer time)
{
    double most = 0;
    for (const BatchLoad& load : loads)
    {
        most = load.CountTokens() > 0 ? std::max(most, time(load)) : most;
    }
    return most;
}

} // namespace

StepRunner::StepRunner(const Deployment& deployment,
                       const ReplicaPool& pool,
                       JobContext& job,
                       const std::vector<uint32_t>& ranks,
                       TrafficWatch* watch)
    : m_deployment(deployment),
      m_pool(pool),
      m_job(job),
      m_monitor(GetEngine(*job.GetApplication(0)).GetMonitor()),
      m_maker(deployment, pool, job, ranks),
      m_costs(deployment, pool, m_maker.GetBusiest()),
      m_watch(watch)
{
    for (const uint32_t rank : ranks)
    {
        m_npus.push_back(job.GetNpus()[rank]);
        m_applications.push_back(PeekPointer(job.GetApplication(rank)));
    }
    m_guard = watch ? watch->Protect(m_npus, [this] { NoteTraffic(); }) : nullptr;
}

void
StepRunner::Close()
{
    if (m_guard)
    {
        ReportReuses();
        m_watch->Leave(m_npus);
    }
}

void
StepRunner::EndReading()
{
    if (Outcome* outcome = std::exchange(m_reading, nullptr))
    {
        outcome->traffic.Add(m_before, m_guard->gauge.Read());
    }
}

void
StepRunner::ReportReuses()
{
    EndReading();
    for (auto& [shape, exchange] : m_exchanges)
    {
        if (const uint64_t times = std::exchange(exchange.reuses, 0); times > 0)
        {
            m_watch->reusedParts += times * exchange.outcome->parts;
            m_watch->reusedTraffic.Add({}, exchange.outcome->traffic, times);
            m_guard->gauge.Credit(exchange.outcome->traffic, times);
        }
    }
}

std::vector<uint32_t>
StepRunner::PadTokens(const std::vector<BatchLoad>& loads, bool decoding) const
{
    // Groups that only decode all run the same graph, which is that of the fullest.
    const double least = decoding ? TimeSlowest(loads, std::mem_fn(&BatchLoad::CountTokens)) : 0;
    std::vector<uint32_t> tokens;
    tokens.reserve(loads.size());
    for (const BatchLoad& load : loads)
    {
        tokens.push_back(m_deployment.padded
                             ? PadCount(static_cast<uint32_t>(std::max(load.CountTokens(), least)))
                             : static_cast<uint32_t>(load.CountTokens()));
    }
    return tokens;
}

StepRunner::Stage
StepRunner::Compute(double picoseconds) const
{
    const double scaled = picoseconds * m_job.GetComputeScale();
    CheckDuration(scaled * m_deployment.model.layers);
    return {FromPicoseconds(scaled).GetTimeStep()};
}

std::vector<StepRunner::Stage>
StepRunner::ListLayer(uint32_t layer, const std::vector<BatchLoad>& loads)
{
    using Kind = ExchangeShape::Kind;
    using Load = const BatchLoad&;
    const bool decoding =
        std::all_of(loads.begin(), loads.end(), [](Load load) { return load.prompts.tokens == 0; });
    const bool relayed = m_deployment.dispatch == Deployment::Dispatch::AUTO
                             ? !decoding
                             : m_deployment.dispatch == Deployment::Dispatch::RELAYED;
    const std::vector<uint32_t> tokens = PadTokens(loads, decoding);
    std::vector<Stage> stages;
    const auto exchange = [&](Kind kind) {
        if (const bool ofExperts = kind >= Kind::DISPATCH; ofExperts || m_pool.tp > 1)
        {
            auto& [shape, known] =
                *m_exchanges.try_emplace({kind, tokens, ofExperts && relayed}).first;
            known.shape = &shape;
            stages.push_back({0, &known});
        }
    };

    const bool routed = m_deployment.model.IsRouted(layer);
    const double all = std::accumulate(loads.begin(), loads.end(), 0.0, [](double sum, Load load) {
        return sum + load.CountTokens();
    });
    const double gate =
        TimeSlowest(loads, [&](Load load) { return m_costs.TimeGate(layer, load.CountTokens()); });
    const double feedForward =
        TimeSlowest(loads,
                    [&](Load load) { return m_costs.TimeCommon(layer, load.CountTokens()); }) +
        (routed ? m_costs.TimeExperts(all) : 0);
    stages.push_back(
        Compute(TimeSlowest(loads, [&](Load load) { return m_costs.TimeAttention(load); })));
    if (routed && m_pool.ep > 1)
    {
        exchange(Kind::REDUCE_SCATTER);
        stages.push_back(Compute(gate));
        exchange(Kind::DISPATCH);
        stages.push_back(Compute(feedForward));
        exchange(Kind::COMBINE);
        exchange(Kind::ALL_GATHER);
    }
    else
    {
        exchange(Kind::ALL_REDUCE);
        stages.push_back(Compute(gate + feedForward));
        exchange(Kind::ALL_REDUCE);
    }
    stages.back().endsLayer = m_onLayer != nullptr;
    return stages;
}

void
StepRunner::Run(const std::vector<BatchLoad>& loads,
                std::function<void(uint32_t)> onLayer,
                std::function<void()> done)
{
    if (m_exchanges.size() > MAX_KEPT_EXCHANGES)
    {
        ReportReuses();
        m_exchanges.clear();
    }
    m_onLayer = std::move(onLayer);
    m_done = std::move(done);
    m_next = m_layer = 0;
    m_stages = {{FromPicoseconds(m_deployment.overheadPs).GetTimeStep()}};
    const ModelShape& model = m_deployment.model;
    std::vector<Stage> stages;
    for (uint32_t layer = 0; layer < model.layers; ++layer)
    {
        if (layer == 0 || layer == model.denseLayers)
        {
            stages = ListLayer(layer, loads);
        }
        m_stages.insert(m_stages.end(), stages.begin(), stages.end());
    }
    m_stages.push_back(
        Compute(TimeSlowest(loads, [&](const BatchLoad& load) { return m_costs.TimeHead(load); })));
    m_layerTicks = 0;
    for (const Stage& stage : stages)
    {
        m_layerTicks += !stage.exchange || stage.exchange->outcome ? stage.GetTicks() : 0;
    }
    Advance();
}

bool
StepRunner::MayReuse(const Exchange& exchange, int64_t startTick) const
{
    // Traffic that comes with every layer of another replica keeps this one on packets.
    return exchange.outcome && m_guard->underWay == 0 && startTick >= m_waryUntilTick &&
           (!m_guard->lastArrival ||
            m_guard->lastArrival->GetTimeStep() + m_layerTicks < startTick);
}

void
StepRunner::Advance()
{
    m_since = Simulator::Now();
    m_released = GetLatestCause(m_npus[0]);
    m_cut = false;
    m_disturbed = m_guard && m_guard->underWay > 0;
    int64_t tick = m_since.GetTimeStep();
    size_t until = m_next;
    for (bool stops = false; until < m_stages.size() && !stops; ++until)
    {
        const Stage& stage = m_stages[until];
        if (stage.exchange && !MayReuse(*stage.exchange, tick))
        {
            break;
        }
        tick += stage.GetTicks();
        stops = stage.endsLayer;
    }
    until > m_next ? PassUntil(until, tick) : Issue(*m_stages[m_next].exchange);
}

void
StepRunner::PassUntil(size_t until, int64_t endTick)
{
    const Time delay = TimeStep(endTick) - Simulator::Now();
    m_until = until;
    m_monitor.NoteBusy(delay);
    m_passing = Simulator::Schedule(delay, &StepRunner::EndPassing, this);
}

void
StepRunner::NoteTraffic()
{
    EndReading();
    m_disturbed = true;
    if (m_until <= m_next || m_cut)
    {
        return;
    }
    // The stage that has begun runs its course, and the next is looked at again.
    const int64_t now = Simulator::Now().GetTimeStep();
    int64_t tick = m_since.GetTimeStep();
    size_t until = m_next;
    while (tick < now && until < m_until)
    {
        tick += m_stages[until++].GetTicks();
    }
    if (tick > now && m_stages[until - 1].exchange)
    {
        m_watch->metParts += m_stages[until - 1].exchange->outcome->parts;
        const int64_t room = (std::numeric_limits<int64_t>::max() - tick) / WARY_OVERLAPS;
        m_waryUntilTick = tick + WARY_OVERLAPS * std::min(tick - now, room);
    }
    m_cut = true;
    m_passing.Cancel();
    PassUntil(until, tick);
}

void
StepRunner::NotePassed()
{
    CauseLog* log = CauseLog::Get();
    if (!log)
    {
        return;
    }
    int64_t tick = m_since.GetTimeStep();
    const auto add = [&](Delay kind, int64_t ticks) {
        auto cause = std::make_shared<Cause>(kind, m_npus[0], tick, tick + ticks, m_released);
        tick += ticks;
        log->Note(m_released = cause);
        return cause;
    };
    // A step has hundreds of stages, of which like ones are told together.
    int64_t compute = 0;
    std::vector<std::pair<const Outcome*, uint32_t>> reused;
    for (size_t i = m_next; i < m_until; ++i)
    {
        const Stage& stage = m_stages[i];
        if (i == 0)
        {
            add(Delay::LAUNCH, stage.GetTicks());
        }
        else if (!stage.exchange)
        {
            compute += stage.GetTicks();
        }
        else
        {
            const Outcome* outcome = &*stage.exchange->outcome;
            const auto known = std::find_if(reused.begin(), reused.end(), [&](const auto& entry) {
                return entry.first == outcome;
            });
            ++(known != reused.end() ? *known : reused.emplace_back(outcome, 0)).second;
        }
    }
    for (const auto& [outcome, times] : reused)
    {
        const auto cause = add(Delay::REUSED, outcome->ticks * times);
        cause->model = outcome->cause;
        cause->repeats = times;
    }
    add(Delay::COMPUTE, compute);
}

void
StepRunner::EndPassing()
{
    if (m_job.IsKilled())
    {
        return;
    }
    if (!m_guard)
    {
        for (const NpuApplication* npu : m_applications)
        {
            npu->NoteActivity("compute", m_since);
        }
    }
    NotePassed();
    if (m_until == m_next)
    {
        Advance();
        return;
    }
    for (; m_next < m_until; ++m_next)
    {
        if (Exchange* exchange = m_stages[m_next].exchange)
        {
            ++exchange->reuses;
        }
    }
    EndStage();
}

void
StepRunner::Issue(Exchange& exchange)
{
    const std::vector<ExchangeMaker::Part>& parts = m_maker.List(*exchange.shape);
    bool records = m_guard && !exchange.outcome;
    for (const ExchangeMaker::Part& part : parts)
    {
        m_openParts += part.ranks.size();
        // A plan that adapts goes by what earlier collectives have measured.
        records = records && !GetEngine(*m_job.GetApplication(part.ranks[0]))
                                  .GetPlan(part.collective)
                                  ->worthReplanning;
    }
    if (m_openParts == 0) // All tokens stay where they are.
    {
        m_stages[m_next].exchange = nullptr;
        PassUntil(m_next + 1, m_since.GetTimeStep());
        return;
    }
    EndReading();
    if (records)
    {
        m_before = m_guard->gauge.Read();
    }
    const auto end =
        std::make_shared<std::function<void()>>([this, &exchange, records, count = m_openParts] {
            if (records && !m_disturbed)
            {
                exchange.outcome = {(Simulator::Now() - m_since).GetTimeStep(),
                                    count,
                                    {},
                                    GetLatestCause(m_npus[0])};
                m_reading = &*exchange.outcome;
            }
            ++m_next;
            EndStage();
        });
    for (const ExchangeMaker::Part& part : parts)
    {
        for (const uint32_t rank : part.ranks)
        {
            NpuApplication* npu = PeekPointer(m_job.GetApplication(rank));
            npu->Issue(part.collective, [this, npu, end, kind = part.collective.kind] {
                npu->NoteActivity(ToString(kind), m_since);
                if (--m_openParts == 0)
                {
                    (*end)();
                }
            });
        }
    }
}

void
StepRunner::EndStage()
{
    m_until = 0;
    if (m_stages[m_next - 1].endsLayer)
    {
        m_onLayer(m_layer++);
    }
    m_next < m_stages.size() ? Advance() : std::exchange(m_done, nullptr)();
}

} // namespace ns3::themis
