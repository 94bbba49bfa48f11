// SPDX-License-Identifier: GPL-2.0-only

#include "offline-search.h"

#include "model/core/hash.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// The places in the aware policy's ranking that are tried for a job.
constexpr std::array<size_t, 3> ALTERNATIVES = {1, 3, 8};

/// \return up to so many of the jobs that take the most NPU time, in order of arrival
std::vector<const Job*>
ListLargest(const std::vector<Job>& jobs, size_t count)
{
    std::vector<const Job*> largest;
    for (const Job& job : jobs)
    {
        if (job.pinned.empty())
        {
            largest.push_back(&job);
        }
    }
    std::stable_sort(largest.begin(), largest.end(), [](const Job* a, const Job* b) {
        return a->GetComputePs() * a->iterations * a->npus >
               b->GetComputePs() * b->iterations * b->npus;
    });
    largest.resize(std::min(largest.size(), count));
    std::stable_sort(largest.begin(), largest.end(), [](const Job* a, const Job* b) {
        return a->arrivalPs < b->arrivalPs;
    });
    return largest;
}

} // namespace

JobList
SearchPlacements(const std::shared_ptr<AwarePlacer>& placer,
                 const JobList& jobs,
                 const Rehearsal& rehearse,
                 uint32_t trials,
                 uint64_t seed)
{
    JobList trial = jobs;
    JobList best;
    double least = std::numeric_limits<double>::infinity();
    const auto isBetter = [&] {
        const double sum = Score(trial, rehearse).completion;
        const bool better = sum < least || best.jobs.empty();
        if (better)
        {
            least = sum;
            best = trial;
        }
        return better;
    };

    AwarePlacer::Weights weights = AwarePlacer::HEURISTIC;
    UsePlacer(trial, placer, weights);
    isBetter();
    for (uint32_t i = 0; i < trials / 3; ++i)
    {
        const AwarePlacer::Weights other = Perturb(weights, i % 2 == 0 ? 1 : 0.3, Mix(seed, i));
        UsePlacer(trial, placer, other);
        weights = isBetter() ? other : weights;
    }
    trial.mover = nullptr;
    for (const char* name : {"pack", "spread", "random"})
    {
        trial.placement = GetPlacements().Find(name);
        isBetter();
    }

    for (const Job* job : ListLargest(jobs.jobs, (trials - trials / 3) / ALTERNATIVES.size()))
    {
        trial = best;
        const Placement rest = best.placement;
        for (const size_t place : ALTERNATIVES)
        {
            trial.placement = [=, name = job->name](const Job& next, const Occupancy& occupancy) {
                if (next.name != name)
                {
                    return rest(next, occupancy);
                }
                const std::vector<Assignment> ranked = placer->Rank(next, occupancy, weights);
                return ranked[std::min(place, ranked.size() - 1)];
            };
            isBetter();
        }
    }
    return best;
}

} // namespace ns3::themis
