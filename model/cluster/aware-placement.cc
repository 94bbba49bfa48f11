// SPDX-License-Identifier: GPL-2.0-only

#include "aware-placement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ns3::themis
{

namespace
{

using Npus = std::vector<uint32_t>;

/// How often the best set of NPUs is improved by exchanging one.
constexpr int MOST_EXCHANGES = 3;
/// A job makes room only for one that is so much larger, since it gets the NPUs that are left over.
constexpr uint32_t LEAST_SIZE_RATIO = 4;
/// In iterations, between two looks at whether a job should move.
constexpr uint32_t LONGEST_STRIDE = 16;
/// Costs that differ by less are alike, lest rounding decide.
constexpr double LEAST_DIFFERENCE = 1e-9;

/// The costs of the ways to place one job.
class Appraisal
{
  public:
    Appraisal(const Sensitivity& sensitivity,
              const Occupancy& occupancy,
              const AwarePlacer::Weights& weights,
              Interference& interference)
        : candidates(occupancy),
          m_sensitivity(sensitivity),
          m_width(occupancy.hosts.npus),
          m_weights(weights),
          m_interference(interference)
    {
    }

    /// \param taken the NPUs that are then no longer free
    double GetCost(const Npus& npus, const Sensitivity::Option& option, const Npus& taken) const
    {
        const Interference::Effect effect = m_interference.Estimate(m_sensitivity, option, npus);
        const auto [hosts, racks] = candidates.GetBreakage(taken);
        const auto sound = std::count_if(taken.begin(), taken.end(), [this](uint32_t npu) {
            return !candidates.IsImpaired(npu);
        });
        double span = 1;
        for (size_t i = 1; i < npus.size(); ++i)
        {
            span += std::floor(npus[i] / m_width) != std::floor(npus[i - 1] / m_width);
        }
        const AwarePlacer::Weights features = {
            effect.harm,
            (effect.slowdown * static_cast<double>(npus.size()) + effect.npuHarm) / m_width,
            hosts,
            racks,
            effect.cpuLoad,
            effect.linkLoad,
            static_cast<double>(sound) / m_width,
            option.steps - 1,
            npus.size() == 1 ? hosts + racks : 0,
            (span - 1) / m_width};
        return std::inner_product(features.begin(),
                                  features.end(),
                                  m_weights.begin(),
                                  effect.slowdown);
    }

    void Consider(const Npus& npus, const Sensitivity::Option& option)
    {
        ranking.try_emplace(std::round(GetCost(npus, option, npus) / LEAST_DIFFERENCE),
                            Assignment{npus, option.strategy});
    }

    void ConsiderAll(uint32_t count, const Sensitivity::Option& option)
    {
        for (const Npus& npus : candidates.List(count, m_interference))
        {
            Consider(npus, option);
        }
    }

    void Refine()
    {
        double before = std::numeric_limits<double>::infinity();
        for (int round = 0; round < MOST_EXCHANGES && ranking.begin()->first < before; ++round)
        {
            before = ranking.begin()->first;
            const Assignment& best = ranking.begin()->second;
            for (const Npus& npus : candidates.ListNeighbours(best.npus))
            {
                Consider(npus, m_sensitivity.Find(best.strategy));
            }
        }
    }

    const Candidates candidates;
    std::map<double, Assignment> ranking; ///< by cost

  private:
    const Sensitivity& m_sensitivity;
    double m_width; ///< of a host
    const AwarePlacer::Weights& m_weights;
    Interference& m_interference;
};

} // namespace

AwarePlacer::AwarePlacer(Footprints footprints, Sensitivities sensitivities)
    : m_footprints(std::move(footprints)),
      m_sensitivities(std::move(sensitivities))
{
}

std::vector<Assignment>
AwarePlacer::Rank(const Job& job, const Occupancy& occupancy, const Weights& weights)
{
    const Sensitivity& sensitivity = m_sensitivities.at(job.kind);
    Interference interference(occupancy, m_sensitivities, m_footprints);
    Appraisal appraisal(sensitivity, occupancy, weights, interference);
    const Npus packed = MakePlainPlacement(PackTightly)(job, occupancy).npus;
    for (const Sensitivity::Option& option : sensitivity.options)
    {
        if (job.pinned.empty())
        {
            appraisal.ConsiderAll(job.npus, option);
        }
        appraisal.Consider(packed, option);
    }
    if (job.pinned.empty() && job.npus > 1)
    {
        appraisal.Refine();
    }
    std::vector<Assignment> ranked;
    for (auto& [cost, assignment] : appraisal.ranking)
    {
        ranked.push_back(std::move(assignment));
    }
    return ranked;
}

Npus
AwarePlacer::Move(const Occupancy::Running& job,
                  uint32_t iterations,
                  const Occupancy& occupancy,
                  const Weights& weights)
{
    // The longer a job has stayed, the less often it is looked at.
    const uint32_t stride =
        std::min(1U << std::ilogb(std::max(iterations / 8, 1U)), LONGEST_STRIDE);
    if (iterations % stride != 0)
    {
        return {};
    }
    const Sensitivity& sensitivity = m_sensitivities.at(job.job->kind);
    const Npus& present = job.outcome->assignment.npus;
    const Sensitivity::Option& option = sensitivity.Find(job.outcome->assignment.strategy);
    // The lengths of jobs have a heavy tail, so one that has run for long is likely to go on.
    const double horizonPs = std::exp2(weights[HORIZON]) *
                             std::pow(job.job->npus, weights[SIZE_HORIZON]) * iterations *
                             sensitivity.GetLeastPs();
    const auto getPrice = [&](const Job& moved) {
        const double weight =
            1 + std::max(weights[NPU_TIME], 0.0) * moved.npus / occupancy.hosts.npus;
        return weight * 2 * moved.GetCheckpointPs() / horizonPs;
    };
    // For the same reason a lone worker that came later will soon be gone, and is no cause to move.
    Occupancy lasting = occupancy;
    const auto passes = [&](const Occupancy::Running& other) {
        return other.job->npus == 1 && other.outcome->startPs > job.outcome->startPs;
    };
    lasting.running.erase(std::remove_if(lasting.running.begin(), lasting.running.end(), passes),
                          lasting.running.end());
    Interference interference(lasting, m_sensitivities, m_footprints);
    const Interference::Effect effect = interference.Estimate(sensitivity, option, present);
    if ((effect.slowdown - 1 + effect.harm) * horizonPs <= 2 * job.job->GetCheckpointPs())
    {
        return {};
    }

    std::map<uint32_t, const Job*> holders; // Of the NPUs that can be had.
    Npus yielding;
    for (const auto& [other, outcome, yields] : occupancy.running)
    {
        if (yields && other->npus < job.job->npus &&
            other->npus <= std::max(job.job->npus / LEAST_SIZE_RATIO, 1U))
        {
            for (const uint32_t npu : outcome->assignment.npus)
            {
                holders[yielding.emplace_back(npu)] = other;
            }
        }
    }
    const Appraisal appraisal(sensitivity, occupancy, weights, interference);
    std::set<Npus> sets = appraisal.candidates.List(job.job->npus, interference);
    if (!yielding.empty())
    {
        sets.merge(Candidates(occupancy, yielding).List(job.job->npus, interference));
    }
    sets.erase(present);
    Npus best;
    double least =
        appraisal.GetCost(present, option, present) - getPrice(*job.job) - LEAST_DIFFERENCE;
    for (const Npus& npus : sets)
    {
        std::set<const Job*> displaced;
        double cost = 0;
        for (const uint32_t npu : npus)
        {
            const auto holder = holders.find(npu);
            cost += holder != holders.end() && displaced.insert(holder->second).second
                        ? getPrice(*holder->second)
                        : 0;
        }
        // Those that make room fill what it leaves, so that no more is free than before.
        cost += appraisal.GetCost(npus, option, displaced.empty() ? npus : present);
        if (cost < least)
        {
            least = cost;
            best = npus;
        }
    }
    return best;
}

void
UsePlacer(JobList& jobs,
          const std::shared_ptr<AwarePlacer>& placer,
          const AwarePlacer::Weights& weights)
{
    jobs.placement = [placer, weights](const Job& job, const Occupancy& occupancy) {
        return placer->Rank(job, occupancy, weights).front();
    };
    jobs.mover = [placer, weights](const Occupancy::Running& job,
                                   uint32_t iterations,
                                   const Occupancy& occupancy) {
        return placer->Move(job, iterations, occupancy, weights);
    };
}

} // namespace ns3::themis
