// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RESULTS_H
#define THEMIS_RESULTS_H

#include "result-fields.h"

namespace ns3::themis
{

/// The runs of a sweep, and how they relate.
class Results
{
  public:
    /// Adds to each run its labels, and its speed-up where there is a baseline to compare with.
    Results(std::vector<RunResult> runs, std::vector<std::string> swept);

    const std::vector<RunResult>& GetRuns() const;
    /// \return the flags, and the arguments within them, that have several values
    const std::vector<std::string>& GetSwept() const;

    /// \return the indices of the runs, in groups that differ only in the given flags
    std::vector<std::vector<size_t>> GroupIgnoring(const std::vector<std::string>& flags) const;

    /// \return groups of runs that differ only in how they are scheduled
    std::vector<std::vector<size_t>> GetComparisons() const;

    /// \return a run's scheduler, and its policy within a dimension if that is swept
    std::string NameSchedule(const RunResult& run) const;

    /// \return a run's labels for the swept flags, other than the given ones
    std::string NameSettings(
        const RunResult& run,
        const std::vector<std::string>& ignored,
        const std::function<std::string(const std::string&)>& shorten = nullptr) const;

    /// \return the flags that tell the rows of a table apart, other than the given ones
    std::vector<std::string> GetLabelFlags(const std::vector<std::string>& ignored = {}) const;

    /// \return which run failed, and why
    std::string DescribeFailure(const RunResult& run) const;

  private:
    /// Labels the values of a flag by what differs, unless the sweep has given them labels.
    void AddLabels(const std::string& flag);
    /// Compares each run of jobs with the best of the plain placements that were run on the same.
    void AddSavings();

    std::vector<RunResult> m_runs;
    std::vector<std::string> m_swept;
};

/// The flags in which the runs of one comparison differ.
inline const std::vector<std::string> SCHEDULE_FLAGS = {"scheduler", "intra"};

bool Contains(const std::vector<std::string>& names, const std::string& name);

/// \return a run's value of a flag, or null if it has none
Json GetSetting(const RunResult& run, const std::string& flag);
/// \return its label, as tables and figures show it
std::string SpellSetting(const RunResult& run, const std::string& flag);

/// \return a flag's name without the type, if it is an attribute
std::string ShortenFlag(const std::string& flag);

} // namespace ns3::themis

#endif // THEMIS_RESULTS_H
