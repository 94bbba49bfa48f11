// SPDX-License-Identifier: GPL-2.0-only

#include "replanner.h"

#include "model/collective/collective-engine.h"
#include "model/schedule/probes.h"
#include "model/schedule/refinement.h"

#include "ns3/log.h"
#include "ns3/simulator.h"

#include <boost/container/flat_map.hpp>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisReplanner");

namespace
{

/// A reading covers this part of what a collective sends in the dimension,
constexpr double MEMORY = 0.25;
/// and so many of the least samples, since queues blur each.
constexpr double STEADY_SAMPLES = 16;

double
GetNow()
{
    return static_cast<double>(Simulator::Now().GetPicoSeconds());
}

} // namespace

Replanner::Replanner(CollectiveEngine& engine,
                     const Executor::Order& order,
                     std::function<void(const Plan&)> follow)
    : m_engine(engine),
      m_order(order),
      m_follow(std::move(follow)),
      m_agreement(engine.GetRateAgreement(order)),
      m_acknowledged(order.plan->schedule.sends.size())
{
    m_collective = m_agreement.Join([this](const std::optional<Outlook>& outlook) {
        m_initial = m_order.settings;
        m_initial->measured = outlook;
        if (m_started)
        {
            Begin();
        }
    });
}

void
Replanner::Start()
{
    m_started = true;
    if (m_initial)
    {
        Simulator::ScheduleNow(&Replanner::Begin, this);
    }
}

void
Replanner::Finish()
{
    m_agreement.HandOver(m_collective);
}

void
Replanner::Begin()
{
    Adopt(m_engine.GetPlanner().GetStart(m_order.plan, *m_initial), 0);
}

void
Replanner::Adopt(const std::shared_ptr<const Plan>& plan, uint32_t chunk)
{
    m_plans.push_back(plan);
    m_epoch = 0;
    if (std::exchange(m_agreement.followed, plan->outlook) != plan->outlook)
    {
        NS_LOG_INFO("NPU " << m_engine.GetTransport().GetNpu() << " replans collective "
                           << m_order.number << " from chunk " << chunk);
        Rates rates = EstimateRates(m_engine.GetPlanner().GetTopology(), *plan);
        std::transform(rates.begin(),
                       rates.end(),
                       plan->outlook.GetLowest().begin(),
                       rates.begin(),
                       std::multiplies<>());
        m_engine.GetTraces().replan(
            {m_engine.GetTransport().GetNpu(), m_order.number, chunk, rates});
    }
    ExchangeIfDue();
    m_follow(*plan);
}

uint32_t
Replanner::GetLimit(uint32_t level) const
{
    return m_plans.back()->epochs[m_epoch].ends[level];
}

void
Replanner::NoteAcknowledged(uint32_t level)
{
    ++m_acknowledged[level];
    ExchangeIfDue();
}

void
Replanner::ExchangeIfDue()
{
    const std::vector<Epoch>& epochs = m_plans.back()->epochs;
    if (m_exchanging || !std::equal(m_acknowledged.begin(),
                                    m_acknowledged.end(),
                                    epochs[m_epoch].exchangeAfter.begin(),
                                    std::greater_equal<>()))
    {
        return;
    }
    m_exchanging = true;
    if (m_epoch + 1 == epochs.size())
    {
        m_agreement.HandOver(m_collective);
    }
    else
    {
        // Chunks are left beyond this epoch, so the run outlasts the exchange.
        m_agreement.Exchange(m_collective,
                             ++m_exchanges,
                             [this](const std::vector<Readings>& measured) { Proceed(measured); });
    }
}

void
Replanner::Proceed(const std::vector<Readings>& measured)
{
    m_exchanging = false;
    const std::shared_ptr<const Plan> plan = m_plans.back();
    if (const Outlook outlook = UpdateOutlook(plan->outlook, measured, *plan->hierarchy, true);
        outlook != plan->outlook)
    {
        Adopt(m_engine.GetPlanner().GetRevision(plan, m_epoch, outlook),
              plan->epochs[m_epoch].chunks);
        return;
    }
    ++m_epoch;
    ExchangeIfDue();
    m_follow(*plan);
}

MessageTransport::SentCallback
Replanner::Measure(const Stage& stage,
                   const StageRole& role,
                   uint32_t index,
                   const Step& step,
                   uint64_t rank)
{
    const Plan& plan = *m_plans.back();
    const Level& level = plan.hierarchy->GetLevels()[stage.level];
    const Topology& topology = m_engine.GetPlanner().GetTopology();
    const uint32_t npu = m_engine.GetTransport().GetNpu();
    const uint32_t neighbour =
        plan.hierarchy->GetNpu(level.GetPeer(m_order.rank, level.GetDigit(m_order.rank) == 0));

    const double least = GetLeastSample(*plan.nominal, stage.level);
    const double memory =
        std::max(MEMORY * m_order.plan->schedule.sendingPs[stage.level], STEADY_SAMPLES * least);
    RateMeter::Sending sending{rank, 0, 0, least, memory, 0};
    boost::container::flat_map<uint32_t, double> ports;
    double sentBytes = 0;
    double shares = 0;
    for (const Transfer& send : step.sends)
    {
        if (const uint64_t bytes = role.GetBytes(send, true); bytes > 0)
        {
            const Hop hop =
                GetNextHop(topology,
                           npu,
                           role.IsWithSwitch(send) ? neighbour : role.GetNpu(send.peer));
            const auto wireBytes = static_cast<double>(
                GetWireBytes(AddFlags(bytes, plan.costs.protocol), plan.costs.payloadBytes));
            sending.nominal =
                std::max(sending.nominal, ports[hop.port] += wireBytes * hop.psPerByte);
            sending.roundTrip = std::max(sending.roundTrip, 2 * hop.latencyPs);
            ++sending.messages;
            sentBytes += static_cast<double>(bytes);
            shares += 1.0 * send.piece.count / send.piece.slices;
        }
    }
    if (sending.messages == 0)
    {
        NoteAcknowledged(stage.level);
        return nullptr;
    }
    if (!stage.pattern->GetList(level.size))
    {
        // Where all members do alike, the model also knows the links that they share on the way.
        const StepTimes times =
            plan.nominal->GetStepTimes(stage, index, sentBytes / shares * level.size);
        sending.nominal = times.sending;
        sending.roundTrip = 2 * times.flight;
    }
    RateMeter& meter = m_engine.GetMeter(level.dimension);
    // The last ACKs come after the collective has ended.
    return [&meter,
            &engine = m_engine,
            others = m_engine.CountUnmeasured(),
            ticket = meter.Begin(sending, GetNow()),
            weak = weak_from_this(),
            level = stage.level] {
        const bool whole =
            meter.Acknowledge(ticket, GetNow(), others && others == engine.CountUnmeasured());
        if (const auto self = weak.lock(); self && whole)
        {
            self->NoteAcknowledged(level);
        }
    };
}

} // namespace ns3::themis
