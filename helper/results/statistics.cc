// SPDX-License-Identifier: GPL-2.0-only

#include "statistics.h"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <set>

namespace ns3::themis
{

Estimate
EstimateMean(const std::vector<double>& values)
{
    if (values.size() == 1)
    {
        return {1, values[0], 0};
    }
    const auto count = static_cast<double>(values.size());
    const double t = boost::math::quantile(boost::math::students_t(count - 1), 0.975);
    return {values.size(),
            boost::math::statistics::mean(values),
            t * std::sqrt(boost::math::statistics::sample_variance(values) / count)};
}

std::optional<Estimate>
EstimateMetric(const Results& results, const std::vector<size_t>& runs, const RunNumber& get)
{
    std::vector<double> values;
    std::set<std::string> folders; // A run that is listed twice is still one sample.
    for (size_t i : runs)
    {
        const RunResult& run = results.GetRuns()[i];
        if (const auto value = get(run);
            value && run.ok && (run.folder.empty() || folders.insert(run.folder).second))
        {
            values.push_back(*value);
        }
    }
    return values.empty() ? std::nullopt : std::optional(EstimateMean(values));
}

std::vector<std::pair<std::string, Estimate>>
EstimateAll(const Results& results, const std::vector<size_t>& runs)
{
    // Each run is taken apart once, since it may have thousands of numbers.
    std::map<std::string, std::map<const RunResult*, double>> numbers;
    std::vector<std::string> keys;
    for (size_t i : runs)
    {
        const RunResult& run = results.GetRuns()[i];
        for (const auto& [key, value] : ListNumbers(run))
        {
            if (numbers[key].empty())
            {
                keys.push_back(key);
            }
            numbers[key][&run] = value;
        }
    }
    std::vector<std::pair<std::string, Estimate>> estimates;
    for (const std::string& key : keys)
    {
        const RunNumber get = [&key, &known = numbers[key]](const RunResult& run) {
            return known.count(&run) > 0 ? known.at(&run) : GetUnlisted(run, key);
        };
        if (const auto estimate = EstimateMetric(results, runs, get))
        {
            estimates.emplace_back(key, *estimate);
        }
    }
    return estimates;
}

double
GetJainIndex(const std::vector<std::pair<double, double>>& shares)
{
    long double count = 0;
    long double sum = 0;
    long double squares = 0;
    for (const auto& [share, times] : shares)
    {
        const long double weight = times;
        count += weight;
        sum += weight * share;
        squares += weight * share * share;
    }
    return std::min(1.0, static_cast<double>(sum * sum / (count * squares)));
}

bool
HasRepetitions(const Results& results)
{
    return results.GroupIgnoring(CHANCE_FLAGS).size() < results.GroupIgnoring({}).size();
}

} // namespace ns3::themis
