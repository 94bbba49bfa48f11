// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SENSITIVITY_H
#define THEMIS_SENSITIVITY_H

#include "footprint.h"
#include "job-list.h"
#include "model/topology/faults.h"

namespace ns3::themis
{

/// Simulates jobs on a fresh network with some faults. \return an outcome for each job
using TrialRunner =
    std::function<std::vector<JobOutcome>(const JobList&, const std::vector<Fault>&)>;

/// How a kind of job answers to a shortage of each resource, and to its own stragglers. Times are
/// picoseconds for an iteration.
struct Sensitivity
{
    struct Option
    {
        Strategy strategy;
        double time;  ///< with its stragglers, and links that are infinitely fast
        double steps; ///< iterations for each that all-reduce needs
    };

    double corePs = 0;           ///< that a worker's input takes
    double bits = 0;             ///< of an all-reduce that would suffer as much from slower links
    double calls = 0;            ///< how often in an iteration a late NPU holds it up
    std::vector<Option> options; ///< the first is what it does unless it is told otherwise

    /// \return the option of a strategy that it has
    const Option& Find(const Strategy& strategy) const;

    /// \return the time against which its slowdown is measured
    double GetLeastPs() const
    {
        return options[0].time * options[0].steps;
    }
};

using Sensitivities = std::map<std::string, Sensitivity>; ///< by Job::kind

/// Runs a few iterations of each kind alone: with ample cores, with few, with half of the
/// bandwidth, with late NPUs, and with each strategy that it leaves open.
Sensitivities MeasureSensitivities(const std::vector<Job>& jobs,
                                   const Hosts& hosts,
                                   Footprints& footprints,
                                   const TrialRunner& runTrial);

} // namespace ns3::themis

#endif // THEMIS_SENSITIVITY_H
