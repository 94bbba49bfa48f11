// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SENSITIVITY_H
#define THEMIS_SENSITIVITY_H

#include "cluster.h"

namespace ns3::themis
{

/// Simulates jobs on a fresh network whose links have a part of their rate.
/// \return an outcome for each job
using TrialRunner = std::function<std::vector<JobOutcome>(const JobList&, double bandwidth)>;

/// How a kind of job answers to a shortage of each resource, and to its own stragglers. Times are
/// picoseconds for an iteration.
struct Sensitivity
{
    struct Option
    {
        Strategy strategy;
        double time;  ///< with its stragglers, and no shortage
        double steps; ///< iterations for each that all-reduce needs
    };

    std::vector<uint32_t> npus; ///< on which it was measured
    double time = 0;            ///< without stragglers or shortage
    double corePs = 0;          ///< that a worker's input takes
    double networkPs = 0;       ///< the part of `time` that grows as bandwidth falls
    std::vector<Option> options;
};

using Sensitivities = std::map<std::string, Sensitivity>; ///< by Job::kind

/// Runs a few iterations of each kind alone: with ample cores, with few, with half of the
/// bandwidth, and with each strategy that it leaves open.
Sensitivities MeasureSensitivities(const std::vector<Job>& jobs,
                                   const Hosts& hosts,
                                   const TrialRunner& runTrial);

} // namespace ns3::themis

#endif // THEMIS_SENSITIVITY_H
