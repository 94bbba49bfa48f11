// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_STATISTICS_H
#define THEMIS_STATISTICS_H

#include "results.h"

#include <optional>

namespace ns3::themis
{

/// The flags in which repetitions of one experiment differ.
inline const std::vector<std::string> CHANCE_FLAGS = {"RngSeed", "RngRun"};

/// The mean of a sample, with its 95 % confidence interval by Student's t.
struct Estimate
{
    size_t count = 0;
    double mean = 0;
    double margin = 0; ///< half of the interval; 0 if there is one value
};

/// \param values at least one
Estimate EstimateMean(const std::vector<double>& values);

/// \return the mean over those of some runs that finished and have the metric, if any
std::optional<Estimate> EstimateMetric(const Results& results,
                                       const std::vector<size_t>& runs,
                                       const RunNumber& get);

/// \return the same for every number that one of those runs has, by the name of its metric
std::vector<std::pair<std::string, Estimate>> EstimateAll(const Results& results,
                                                          const std::vector<size_t>& runs);

/// \param shares each with how many have it \return from 1 / n, if one has all, to 1 if all are
/// alike
double GetJainIndex(const std::vector<std::pair<double, double>>& shares);

/// \return whether the sweep repeats its runs with other random numbers
bool HasRepetitions(const Results& results);

} // namespace ns3::themis

#endif // THEMIS_STATISTICS_H
