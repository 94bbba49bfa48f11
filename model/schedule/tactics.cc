// SPDX-License-Identifier: GPL-2.0-only

#include "tactics.h"

#include <algorithm>
#include <limits>

namespace ns3::themis
{

namespace
{

/// How many steps the predictor may follow for all tactics together.
constexpr size_t MOST_STEPS = 200'000;
/// A schedule must gain so much to replace an earlier one.
constexpr double LEAST_GAIN_OF_TACTIC = 1e-6;
/// With fewer stages in flight there is less to do while one is held up.
constexpr double PRICE_OF_NARROWNESS = 0.015;
/// By how much NPUs are taken to be out of step, but by no more than a part of the collective's
/// time.
constexpr double SKEW_PS = 10e6;
constexpr double MOST_SKEW = 0.04;
/// The time in which every message is so late counts for this much, beside that in which none is.
constexpr double WEIGHT_OF_SKEW = 0.03;

/// The part of the time for which a level is busy, if it sets the pace of all.
constexpr double SATURATED = 0.8;

/// \return an epoch that has all of a schedule
Epoch
Enclose(const Schedule& schedule)
{
    Epoch all{std::vector<uint32_t>(schedule.admissions.size()), {}, 0};
    for (const std::vector<Stage>& stages : schedule.admissions)
    {
        all.ends.push_back(stages.size());
    }
    return all;
}

/// Who comes first can hang on a few nanoseconds of latency, and decide the rest. So this admits
/// stages in the order in which they would come without any.
Schedule
FollowIdealOrder(const LatencyModel& model)
{
    Schedule ideal = Predict(model, {}, {0, 1, {}, -std::numeric_limits<double>::infinity()});
    const Epoch all = Enclose(ideal);
    ideal.sends.assign(ideal.sends.size(), {});
    return Predict(model, {&ideal, &all});
}

} // namespace

Schedule
Replay(const LatencyModel& model, const Schedule& schedule, double latePs)
{
    const Epoch all = Enclose(schedule);
    return Predict(model, {&schedule, &all}, {1, MAX_CHUNKS, {}, latePs});
}

double
GetTimeOutOfStep(const LatencyModel& model, const Schedule& schedule, double usualPs)
{
    return Replay(model, schedule, std::min(SKEW_PS, MOST_SKEW * usualPs)).predictedPs;
}

Schedule
ChooseSchedule(const LatencyModel& model, const Prefix& prefix)
{
    const Plan& plan = model.GetPlan();
    Schedule best = Predict(model, prefix);
    size_t steps = 0;
    for (const std::vector<Schedule::Send>& sends : best.sends)
    {
        steps += 2 * sends.size();
    }
    if (!best.KeepsOrder() || plan.window == 1 || plan.chunks.size() == 1 || steps == 0 ||
        steps > MOST_STEPS)
    {
        return best;
    }

    const double usual = best.predictedPs;
    const auto getCost = [&](const Schedule& schedule) {
        return schedule.predictedPs + WEIGHT_OF_SKEW * GetTimeOutOfStep(model, schedule, usual);
    };
    double least = getCost(best);
    size_t spent = steps;
    const auto consider = [&](Schedule schedule, double price = 1) {
        if (const double cost = getCost(schedule) * price;
            cost < least * (1 - LEAST_GAIN_OF_TACTIC))
        {
            least = cost;
            best = std::move(schedule);
        }
        spent += steps;
    };
    const bool scf = plan.intra == IntraPolicy::SCF;
    if (!scf && !prefix.epoch && prefix.released == 0)
    {
        consider(FollowIdealOrder(model), 1 + PRICE_OF_NARROWNESS);
    }
    // A prefix may need all of the window.
    for (uint32_t window = plan.window;
         window >= (prefix.epoch ? plan.window : std::max(plan.window / 4, 2U));
         window /= 2)
    {
        for (const double slack : {1, 2, 4, 16, 1024})
        {
            for (int preference = 0; preference < (scf ? 3 : 1) && spent < MOST_STEPS; ++preference)
            {
                consider(Predict(model,
                                 prefix,
                                 {slack, window, static_cast<Tactic::Preference>(preference)}),
                         window < plan.window ? 1 + PRICE_OF_NARROWNESS : 1);
            }
        }
    }
    return best;
}

void
LoosenIdleLevels(Schedule& schedule)
{
    const std::vector<double>& busy = schedule.sendingPs;
    for (size_t level = 0; level < busy.size(); ++level)
    {
        const double most = *std::max_element(busy.begin(), busy.end());
        if (!schedule.sends[level].empty() && 2 * busy[level] < most &&
            most > SATURATED * schedule.predictedPs)
        {
            schedule.droppedSends[level].swap(schedule.sends[level]);
        }
    }
}

} // namespace ns3::themis
