// SPDX-License-Identifier: GPL-2.0-only

#include "refinement.h"

#include "relief.h"
#include "search.h"
#include "stages.h"
#include "tactics.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// A search bends its plan to the predictor's errors too, so a smaller gain than this is not
/// believed.
constexpr double LEAST_GAIN = 0.01;

/// The same where flows collide, by ECMP or on links that levels share, which the predictor knows
/// only on average.
constexpr double LEAST_GAIN_IF_COLLIDING = 0.15;
/// The same where trunks are narrow. Steps that avoid them overtake those that wait for them.
constexpr double LEAST_GAIN_OVER_TRUNKS = 0.05;
/// A search also finds plans that work only in perfect step. So much of what they lose otherwise
/// counts.
constexpr double RISK_OF_SKEW = 0.2;

/// Measurements are blurred, and a change of plan blurs them more. So it must promise this much.
constexpr double LEAST_GAIN_OF_CHANGE = 0.05;

/// What the predictor needs to set a chunk up, in steps.
constexpr uint64_t STEPS_PER_STAGE = 2;

/// With one level or one chunk there is little to try: so much for each stage.
constexpr uint64_t PLAIN_TRIES = 100;

/// A plan for measured rates is one of many, and has this part of a search's steps.
constexpr uint64_t REVISION_DIVISOR = 4;

/// Tries candidates for a plan's chunks, after the first so many.
class Evaluator
{
  public:
    Evaluator(Plan& plan, const LatencyModel& model, const Prefix& prefix = {}, size_t kept = 0)
        : m_plan(plan),
          m_model(model),
          m_prefix(prefix),
          m_kept(kept)
    {
    }

    /// Leaves the plan with the candidate. \return its predicted time
    double Try(const Candidate& candidate, bool thoroughly = false) const
    {
        m_plan.chunks.resize(m_kept);
        AppendChunks(m_plan, candidate.chunks, candidate.relief);
        m_plan.window = candidate.window;
        m_plan.intra = candidate.intra;
        m_plan.schedule =
            thoroughly ? ChooseSchedule(m_model, m_prefix) : Predict(m_model, m_prefix);
        return m_plan.schedule.predictedPs;
    }

    Candidate Measure(Candidate candidate) const
    {
        candidate.predictedPs = Try(candidate);
        return candidate;
    }

    /// \return what the plan has now
    Candidate Read() const
    {
        Candidate candidate{{}, m_plan.window, m_plan.intra, m_plan.chunks.back().relief};
        for (size_t i = m_kept; i < m_plan.chunks.size(); ++i)
        {
            candidate.chunks.push_back({m_plan.chunks[i].bytes.GetSize(), m_plan.chunks[i].order});
        }
        return Measure(candidate);
    }

    SearchProblem Pose(uint64_t steps) const
    {
        uint64_t each = 0;
        for (const Stage& stage :
             ListStages(m_plan.kind, 0, m_plan.chunks[0].order, m_plan.algorithms))
        {
            each += (m_model.GetNSteps(stage) + STEPS_PER_STAGE) * m_plan.chunks.size();
        }
        const uint32_t levels = m_model.GetNLevels();
        std::vector<double> booked(levels);
        for (size_t i = 0; i < m_kept; ++i)
        {
            const std::vector<double> loads =
                m_model.GetLoads(m_plan.chunks[i].order, m_plan.chunks[i].relief);
            for (size_t level = 0; level < levels; ++level)
            {
                booked[level] +=
                    loads[level] * static_cast<double>(m_plan.chunks[i].bytes.GetSize());
            }
        }
        uint64_t predictions = std::max<uint64_t>(steps / each, 1);
        if (levels == 1 || m_plan.chunks.size() == 1)
        {
            predictions = std::min(predictions, PLAIN_TRIES * levels * m_plan.chunks.size());
        }
        const auto [split, relief] =
            SplitWithRelief(m_model,
                            static_cast<double>(m_plan.bytes - m_plan.chunks[m_kept].bytes.begin),
                            booked);
        const NpuCosts& costs = m_plan.costs;
        const double least = split.busiestPs * (m_plan.kind == CollectiveKind::ALL_REDUCE ? 2 : 1) *
                             GetWireBytes(costs.payloadBytes) / costs.payloadBytes;
        return {split,
                relief,
                m_plan.hierarchy->GetSize(),
                false,
                false,
                least * (1 + LEAST_GAIN),
                predictions,
                [this](const Candidate& candidate) { return Try(candidate); }};
    }

  private:
    Plan& m_plan;
    const LatencyModel& m_model;
    Prefix m_prefix;
    size_t m_kept;
};

} // namespace

Rates
EstimateRates(const Topology& topology, const Plan& plan)
{
    const LevelCosts blind = LatencyModel(topology, plan).GetLevelCosts();
    const LevelCosts wary = LatencyModel(topology, plan, {}, !plan.told).GetLevelCosts();
    Rates rates(topology.GetNDimensions(), 1);
    for (size_t level = 0; level < blind.size(); ++level)
    {
        rates[blind[level].dimension] = blind[level].psPerByte / wary[level].psPerByte;
    }
    return rates;
}

void
Refine(Plan& plan, const Topology& topology, const PlanSettings& settings)
{
    const LatencyModel model = LatencyModel::Of(topology, plan);
    const Evaluator evaluator(plan, model);
    const Candidate own = evaluator.Read();
    SearchProblem problem =
        evaluator.Pose(SEARCH_STEPS / (settings.measured ? REVISION_DIVISOR : 1));
    problem.windowIsFree = settings.window == 0;
    problem.intraIsFree = settings.intra.empty();
    const Candidate best = Search(problem, own);
    const Rates rates = EstimateRates(topology, plan);
    const bool narrow = *std::min_element(rates.begin(), rates.end()) < 1 - 1e-6;
    const bool guessing = (narrow && !plan.costs.evenPaths) || model.SharesLinks();
    const double hoped = guessing
                             ? Evaluator(plan, LatencyModel(topology, plan, plan.outlook)).Try(own)
                             : own.predictedPs;
    const double known = evaluator.Try(own, true);
    const double knownLate = GetTimeOutOfStep(model, plan.schedule, known);
    const double found = evaluator.Try(best, true);
    const double lost = std::max(GetTimeOutOfStep(model, plan.schedule, known) - knownLate, 0.0);
    const double gain = guessing ? LEAST_GAIN_IF_COLLIDING
                        : narrow ? LEAST_GAIN_OVER_TRUNKS
                                 : LEAST_GAIN;
    // On a guess, it must also beat what the known plan would do if nothing collided.
    if (found + RISK_OF_SKEW * lost >= known * (1 - gain) || (guessing && found >= hoped))
    {
        evaluator.Try(own, true);
    }
}

void
Improve(Plan& plan, const LatencyModel& model, const Prefix& prefix, size_t kept, bool windowIsFree)
{
    const Evaluator evaluator(plan, model, prefix, kept);
    const Candidate same = evaluator.Read();
    SearchProblem problem = evaluator.Pose(SEARCH_STEPS / REVISION_DIVISOR);
    problem.windowIsFree = windowIsFree;
    evaluator.Try(Search(problem, same), true);
}

Plan
PreferKnown(Plan known, const Plan& fresh, const Topology& topology)
{
    known.outlook = fresh.outlook;
    known.schedule = Replay(LatencyModel::Of(topology, known), known.schedule);
    return fresh.schedule.predictedPs < known.schedule.predictedPs * (1 - LEAST_GAIN_OF_CHANGE)
               ? fresh
               : known;
}

Plan
Revise(const Plan& plan, const Epoch& epoch, const Topology& topology, const Outlook& outlook)
{
    Plan revised = plan;
    revised.outlook = outlook;
    const LatencyModel model = LatencyModel::Of(topology, revised);
    Improve(revised, model, {&plan.schedule, &epoch}, epoch.chunks, false);
    return PreferKnown(plan, revised, topology);
}

} // namespace ns3::themis
