// SPDX-License-Identifier: GPL-2.0-only

#include "answer.h"

#include "helper/explain/wording.h"
#include "helper/results/statistics.h"
#include "html.h"
#include "model/core/text.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// The time by which runs are ranked.
struct Yardstick
{
    std::string name; ///< empty for the completion time
    RunNumber get;
};

/// Runs that differ by chance alone, of which some have finished.
struct Contender
{
    std::string name;
    size_t run; ///< the first that has
    Estimate time;
    std::optional<Estimate> speedup;
};

Yardstick
ChooseYardstick(const std::vector<RunResult>& runs)
{
    const auto holdsForAll = [&](const RunNumber& get) {
        return std::all_of(runs.begin(), runs.end(), [&](const RunResult& run) {
            return !run.ok || get(run);
        });
    };
    const RunNumber jobs = MeanOfJobs(&JobResult::completionNs);
    const RunNumber firstToken = [](const RunResult& run) {
        return run.serving && run.serving->ttft ? std::optional(run.serving->ttft->p99Ns)
                                                : std::nullopt;
    };
    return holdsForAll(firstToken)
               ? Yardstick{"the 99th percentile of the time to the first token", firstToken}
           : holdsForAll(jobs) ? Yardstick{"the mean time from a job's arrival to its end", jobs}
                               : Yardstick{"", &RunResult::completionNs};
}

/// \return whether the fastest of the runs can be called the best
bool
DoTheSameWork(const std::vector<RunResult>& runs)
{
    const auto identify = [](const RunResult& run) {
        Json work = {run.sizeBytes, run.npus};
        for (const char* flag : {"collective", "workload", "iterations", "job-file"})
        {
            work.push_back(GetSetting(run, flag));
        }
        return work;
    };
    return std::all_of(runs.begin(), runs.end(), [&](const RunResult& run) {
        return identify(run) == identify(runs[0]);
    });
}

std::string
SpellEstimate(const Estimate& time)
{
    return SpellTime(time.mean) + (time.margin > 0 ? " ± " + SpellTime(time.margin) : "");
}

std::string
DescribeFailures(const Results& results)
{
    const std::vector<RunResult>& runs = results.GetRuns();
    const auto hasFailed = [](const RunResult& run) { return !run.ok; };
    const auto count = static_cast<size_t>(std::count_if(runs.begin(), runs.end(), hasFailed));
    if (count == 0)
    {
        return "";
    }
    std::string first = results.DescribeFailure(*std::find_if(runs.begin(), runs.end(), hasFailed));
    first = first.substr(0, first.find('\n'));
    first.erase(first.find_last_not_of(" .:;,") + 1);
    first[0] = 'T';
    return (count == 1 ? ""
            : count == runs.size()
                ? Concat("None of the ", count, " runs finished. ")
                : Concat(count, " of the ", runs.size(), " runs did not finish. ")) +
           first + ".";
}

/// \return what else the only run has to say, after its time
std::string
DescribeAlone(const RunResult& run)
{
    if (run.serving)
    {
        return Concat(" Of ",
                      run.serving->requests,
                      " requests, ",
                      SpellPercent(run.serving->attainment),
                      " were on target, at ",
                      FormatFixed(run.serving->tokensPerSecond, 0),
                      " tokens a second.");
    }
    if (!run.jobs.empty())
    {
        return Concat(" The last job ended at ", SpellTime(run.completionNs.value_or(0)), ".");
    }
    if (run.workload)
    {
        return Concat(" The mean rank computed for ",
                      SpellTime(run.workload->computeNs),
                      ", and waited for communication for ",
                      SpellTime(run.workload->exposedTotalNs),
                      ".");
    }
    return run.utilization
               ? Concat(" It used ", SpellPercent(*run.utilization), " of the network's bandwidth.")
               : "";
}

std::string
DescribeRanking(const Contender& best, const Contender& worst, bool sameWork)
{
    const std::string least = SpellEstimate(best.time);
    const std::string most = SpellEstimate(worst.time);
    if (!sameWork)
    {
        return Concat("the runs take from ",
                      least,
                      " (",
                      best.name,
                      ") to ",
                      most,
                      " (",
                      worst.name,
                      ").");
    }
    const double ratio = worst.time.mean / best.time.mean;
    const bool overlap = best.time.margin + worst.time.margin >= worst.time.mean - best.time.mean;
    return Concat(
        "the fastest run, with ",
        best.name,
        ", takes ",
        least,
        ". ",
        ratio >= 1.005 && std::isfinite(ratio)
            ? Concat("That is ", FormatFixed(ratio, 2), " times as fast as the slowest, with ")
            : "The slowest is that with ",
        worst.name,
        ", at ",
        most,
        overlap ? ", but their intervals overlap." : ".");
}

/// \return a sentence on the greatest speed-up, unless the ranking has said it
std::string
DescribeSpeedup(const Results& results, const std::vector<Contender>& contenders)
{
    const auto getSpeedup = [](const Contender& one) {
        return one.speedup ? one.speedup->mean : 0;
    };
    const Contender& top = *std::max_element(
        contenders.begin(),
        contenders.end(),
        [&](const Contender& a, const Contender& b) { return getSpeedup(a) < getSpeedup(b); });
    const std::vector<RunResult>& runs = results.GetRuns();
    const bool baseline = std::any_of(runs.begin(), runs.end(), [](const RunResult& run) {
        return GetSetting(run, "scheduler") == "baseline";
    });
    return contenders.size() <= 2 || getSpeedup(top) < 1.005
               ? ""
               : Concat(" The greatest speed-up over ",
                        baseline ? "the baseline" : "nccl",
                        " is ",
                        FormatFixed(getSpeedup(top), 2),
                        " (",
                        top.name,
                        ").");
}

} // namespace

Answer
FindAnswer(const Results& results)
{
    const std::vector<RunResult>& runs = results.GetRuns();
    const Yardstick yardstick = ChooseYardstick(runs);
    std::vector<Contender> contenders;
    for (const std::vector<size_t>& group : results.GroupIgnoring(CHANCE_FLAGS))
    {
        if (const auto time = EstimateMetric(results, group, yardstick.get))
        {
            const size_t run = *std::find_if(group.begin(), group.end(), [&](size_t i) {
                return yardstick.get(runs[i]).has_value();
            });
            contenders.push_back({results.NameSettings(runs[run], CHANCE_FLAGS),
                                  run,
                                  *time,
                                  EstimateMetric(results, group, &RunResult::speedup)});
        }
    }
    const std::string failures = DescribeFailures(results);
    if (contenders.empty())
    {
        return {failures};
    }
    const auto [best, worst] = std::minmax_element(
        contenders.begin(),
        contenders.end(),
        [](const Contender& a, const Contender& b) { return a.time.mean < b.time.mean; });
    std::string text;
    if (contenders.size() == 1)
    {
        text = Concat(yardstick.name.empty() ? "the run" : yardstick.name,
                      best->name.empty() ? "" : " with " + best->name,
                      yardstick.name.empty() ? " took " : " was ",
                      SpellEstimate(best->time),
                      ".",
                      best->time.count == 1 ? DescribeAlone(runs[best->run]) : "");
    }
    else
    {
        text = (yardstick.name.empty() ? "" : "by " + yardstick.name + ", ") +
               (SpellTime(best->time.mean) == SpellTime(worst->time.mean)
                    ? Concat("all runs",
                             failures.empty() ? "" : " that finished",
                             " take about ",
                             SpellEstimate(best->time),
                             ".")
                    : DescribeRanking(*best, *worst, DoTheSameWork(runs))) +
               (yardstick.name.empty() ? DescribeSpeedup(results, contenders) : "");
    }
    text[0] = static_cast<char>(std::toupper(text[0]));
    if (best->time.margin > 0 || worst->time.margin > 0)
    {
        text += " Times are means over the seeds, with 95 % confidence intervals.";
    }
    return {text + (failures.empty() ? "" : " " + failures), best->run};
}

} // namespace ns3::themis
