// SPDX-License-Identifier: GPL-2.0-only

#include "policy-search.h"

#include "model/core/hash.h"

#include <boost/math/statistics/univariate_statistics.hpp>

namespace ns3::themis
{

namespace
{

using Weights = AwarePlacer::Weights;

constexpr size_t MOST_JOBS_IN_A_TRACE = 1000;
constexpr uint32_t MOST_ITERATIONS = 200;
constexpr uint32_t VALIDATION_TRACES = 8;
/// How far each weight is moved to see what that does.
constexpr Weights STEPS = {0.5, 0.5, 0.2, 0.2, 0.4, 0.6, 0.5, 0.25, 0.2, 0.3, 0.7, 0.3};
/// In those steps, for a difference of the usual size.
constexpr double LEARNING_RATE = 0.12;

/// \return jobs that are drawn from the given ones, and arrive at random at their mean rate
JobList
DrawTrace(JobList list, uint64_t seed)
{
    const std::vector<Job> jobs = std::exchange(list.jobs, {});
    const auto [first, last] =
        std::minmax_element(jobs.begin(), jobs.end(), [](const Job& a, const Job& b) {
            return a.arrivalPs < b.arrivalPs;
        });
    while (list.jobs.size() < std::min(jobs.size(), MOST_JOBS_IN_A_TRACE))
    {
        Job& job = list.jobs.emplace_back(jobs[Mix(~seed, list.jobs.size()) % jobs.size()]);
        job.iterations = std::min(job.iterations, MOST_ITERATIONS);
        job.arrivalPs = 0;
        job.meanGapPs = (last->arrivalPs - first->arrivalPs) / jobs.size();
        job.follows = list.jobs.size() > 1;
    }
    DrawArrivals(list.jobs, seed);
    return list;
}

} // namespace

Score::Score(const JobList& list, const Rehearsal& rehearse)
{
    const std::vector<JobOutcome> outcomes = rehearse(list);
    for (size_t i = 0; i < list.jobs.size(); ++i)
    {
        const auto arrivalPs = static_cast<double>(list.jobs[i].arrivalPs);
        const double finishPs = outcomes[i].finishPs < 0 ? std::numeric_limits<double>::infinity()
                                                         : outcomes[i].finishPs;
        completion += finishPs - arrivalPs;
        waiting += outcomes[i].startPs - arrivalPs;
        npuTime += (finishPs - outcomes[i].startPs) * list.jobs[i].npus;
    }
}

Weights
Perturb(Weights weights, double steps, uint64_t seed)
{
    for (size_t i = 0; i < weights.size(); ++i)
    {
        weights[i] += (Mix(seed, i) % 2 == 0 ? steps : -steps) * STEPS[i];
    }
    return weights;
}

Training
Train(const std::shared_ptr<AwarePlacer>& placer,
      const Weights& first,
      const JobList& jobs,
      const Rehearsal& rehearse,
      uint32_t rounds,
      uint64_t seed)
{
    const auto score = [&](const Weights& weights, uint32_t trace) {
        JobList trial = DrawTrace(jobs, Mix(seed, trace));
        UsePlacer(trial, placer, weights);
        return Score(trial, rehearse);
    };

    Weights weights = first;
    Training training{first};
    double squares = 0;
    std::pair<double, double> regression; // Of the changes in waiting on those in NPU time.
    for (uint32_t round = 0; round < rounds; ++round)
    {
        const uint64_t direction = Mix(~seed, round);
        const Score back = score(Perturb(weights, -1, direction), round);
        const Score forth = score(Perturb(weights, 1, direction), round);
        const double mean = (back.completion + forth.completion) / 2;
        const double waiting = (back.waiting - forth.waiting) / mean;
        const double npuTime = std::log(back.npuTime / forth.npuTime);
        regression.first += waiting * npuTime;
        regression.second += npuTime * npuTime;
        const double slope = (back.completion - forth.completion) / mean - waiting +
                             (npuTime != 0 ? npuTime * regression.first / regression.second : 0);
        squares += slope * slope;
        if (squares > 0)
        {
            weights = Perturb(weights,
                              LEARNING_RATE * slope / std::sqrt(squares / (round + 1)),
                              direction);
        }
        // The mean over the second half of the rounds has less of their noise than the last.
        const uint32_t averaged = round < rounds / 2 ? 1 : round + 1 - rounds / 2;
        for (size_t i = 0; i < weights.size(); ++i)
        {
            training.weights[i] += (weights[i] - training.weights[i]) / averaged;
        }
    }

    std::vector<double> gains;
    for (uint32_t trace = rounds; trace < rounds + VALIDATION_TRACES; ++trace)
    {
        gains.push_back(1 -
                        score(training.weights, trace).completion / score(first, trace).completion);
    }
    training.gain = boost::math::statistics::mean(gains);
    training.error = std::sqrt(boost::math::statistics::sample_variance(gains) / VALIDATION_TRACES);
    training.takesOver = training.gain > 2 * training.error;
    return training;
}

} // namespace ns3::themis
