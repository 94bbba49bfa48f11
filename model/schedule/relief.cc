// SPDX-License-Identifier: GPL-2.0-only

#include "relief.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ns3::themis
{

namespace
{

/// Every order of the levels is tried, so they must be few.
constexpr uint32_t MOST_LEVELS = 4;
/// None is whole: a rank that sent nothing could not tell when its link has recovered.
constexpr uint8_t CUTS[] = {0, 1, 2, 3, 4, 6, 8, 10, 12, 14, 15};
/// Uneven shares put the members out of step, so each cut must gain this much.
constexpr double LEAST_GAIN_OF_CUT = 0.005;

Split
Solve(const LatencyModel& model,
      const Relief& relief,
      double bytes,
      const std::vector<double>& bookedPs)
{
    std::map<std::vector<uint8_t>, std::vector<double>> orders;
    // Permuting bytes draws a false warning from GCC 12.
    std::vector<uint32_t> levels(model.GetNLevels());
    std::iota(levels.begin(), levels.end(), 0);
    do
    {
        const std::vector<uint8_t> order(levels.begin(), levels.end());
        orders[order] = model.GetLoads(order, relief);
    } while (std::next_permutation(levels.begin(), levels.end()));
    return SolveSplit(orders, bytes, bookedPs);
}

} // namespace

std::pair<Split, Relief>
SplitWithRelief(const LatencyModel& model, double bytes, const std::vector<double>& bookedPs)
{
    const Plan& plan = model.GetPlan();
    Relief relief{plan.outlook.laggard};
    const bool scatters =
        std::all_of(plan.algorithms.begin(), plan.algorithms.end(), [](const Algorithm* algorithm) {
            return algorithm->reduceScatter != nullptr;
        });
    if (plan.outlook.laggardRates.empty() || plan.kind != CollectiveKind::ALL_REDUCE || !scatters ||
        model.GetNLevels() > MOST_LEVELS)
    {
        return {SolveSplit(model.GetLevelCosts(), bytes, bookedPs), relief};
    }
    // One level's cut at a time, until no change helps.
    Split best = Solve(model, relief, bytes, bookedPs);
    for (bool improved = true; std::exchange(improved, false);)
    {
        for (uint32_t level = 0; level < model.GetNLevels(); ++level)
        {
            for (const uint8_t cut : CUTS)
            {
                Relief trial = relief;
                trial.cuts[level] = cut;
                if (Split split = Solve(model, trial, bytes, bookedPs);
                    split.busiestPs < best.busiestPs * (1 - LEAST_GAIN_OF_CUT))
                {
                    best = std::move(split);
                    relief = trial;
                    improved = true;
                }
            }
        }
    }
    return {best, relief};
}

} // namespace ns3::themis
