// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SUMMARY_H
#define THEMIS_SUMMARY_H

#include "helper/settings/run-settings.h"
#include "run-counts.h"

namespace ns3::themis
{

/// What is known of a run's time before it starts.
struct RunForecast
{
    std::optional<Time> predicted; ///< the planner's, for a single workload of graphs
    Time bound;                    ///< it cannot be faster
    Time scale;                    ///< roughly its length, for the spacing of samples
};

/// \return the result of a run that has been refused or lost: its settings, and no more
RunResult BeginResult(const RunSettings& settings);

/// \param outcomes of its jobs
RunResult Summarise(const RunSettings& settings,
                    const RunCounts& counts,
                    const RunForecast& forecast,
                    const std::vector<JobOutcome>& outcomes);

/// \param limit why the run was not folded, or not further
/// \param againstReuse null if collectives could be reused \return RunResult::shortcuts
std::string DescribeShortcuts(const RunResult& result,
                              const RunSettings& settings,
                              const std::string& limit,
                              const char* againstReuse);

/// Has the result of a bare collective show what the planner chose, where the user left that open.
void ShowChoices(RunResult& result, const RunSettings& settings, const PlanSummary& plan);

/// \return one for each job that is not of the background \param outcomes of finished jobs
std::vector<JobResult> SummariseJobs(const std::vector<Job>& jobs,
                                     const std::vector<JobOutcome>& outcomes);

} // namespace ns3::themis

#endif // THEMIS_SUMMARY_H
