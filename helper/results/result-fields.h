// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RESULT_FIELDS_H
#define THEMIS_RESULT_FIELDS_H

#include "helper/files/json.h"

#include "ns3/themis-run-result.h"

#include <functional>

namespace ns3::themis
{

/// Takes a number from a result, if that has it. A pointer to a member will do.
using RunNumber = std::function<std::optional<double>(const RunResult&)>;
using JobNumber = std::function<std::optional<double>(const JobResult&)>;

/// A number of a run that is averaged over repetitions and can be drawn against a flag.
struct Metric
{
    enum Kind
    {
        PLAIN,
        SHARE,   ///< from 0 to 1
        SPEEDUP, ///< 1 for the baseline itself
    };

    int place = 0;       ///< in means.csv, from 1
    std::string label{}; ///< for an axis, with the unit after scaling
    double scale = 1;
    Kind kind = PLAIN;
    std::string key{}; ///< as in summary.csv, and fit for the name of a file
    RunNumber get{};
};

/// \return those that any run might have: all that are not named by the run, or in a list
const std::vector<Metric>& GetMetrics();

/**
 * \param name any number of a summary, by its keys joined with . or _, such as ttft_ns.p99. A list
 *        counts from 1, but jobs go by their names and classes of sizes by their ends.
 * \throws InputError if no run could have it
 */
Metric FindMetric(const std::string& name);

/// \return every number that a run's result has, by the name of its metric and in their order
std::vector<std::pair<std::string, double>> ListNumbers(const RunResult& run);
/// \return what a number comes to that is not among those: 0 for time that a run has not spent
std::optional<double> GetUnlisted(const RunResult& run, const std::string& key);

/// \return the keys of those that are drawn against each swept flag, unless the user names others
std::vector<std::string> ListUsualMetrics(bool jobs, bool serves);

/// \return the mean over a run's jobs, if it has some and all have the number
RunNumber MeanOfJobs(JobNumber get);

/// \return the part of its jobs' NPU time that was not lost, if they took any
std::optional<double> GetGoodput(const RunResult& run);

/// \return whether --verify has found collectives, and all of their results right
bool IsVerified(const RunResult& run);

/// \return the keys of a run, or of a job, in summary.json, each with its meaning
std::vector<std::pair<std::string, std::string>> DescribeRunKeys();
std::vector<std::pair<std::string, std::string>> DescribeJobKeys();

Json ToJson(const SettingValues& settings);
/// \return its entry in summary.json
Json ToJson(const RunResult& run);
/// \return its columns of summary.csv or jobs.csv, as an object without nesting
Json ToColumns(const RunResult& run);
Json ToColumns(const JobResult& job);

/// \param entry in summary.json, of any release \throws Json::exception if a type is wrong
RunResult ReadRunResult(const Json& entry);

/// \param note as run.json and manifest.json store a cut trace: with the file as its first word
RunResult::CutTrace ReadCutTrace(const std::string& note);

} // namespace ns3::themis

#endif // THEMIS_RESULT_FIELDS_H
