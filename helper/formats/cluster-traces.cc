// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-traces.h"

#include "csv-file.h"
#include "job-columns.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/schedule/planner.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

auto
ParseCountUpTo(uint64_t most)
{
    return [most](const std::string& text) { return ParseCount(text, 0, most); };
}

auto
ParseBetween(double least, double most)
{
    return [least, most](const std::string& text) { return ParseFraction(text, least, most); };
}

} // namespace

const std::vector<std::string>&
GetJobKeys()
{
    static const std::vector<std::string> keys = {"name",
                                                  "arrival",
                                                  "npus",
                                                  "on",
                                                  "iterations",
                                                  "compute",
                                                  "input-cpu",
                                                  "gradients",
                                                  "workload",
                                                  "class",
                                                  "scheduler",
                                                  "sync",
                                                  "servers",
                                                  "stragglers",
                                                  "checkpoint-every",
                                                  "checkpoint-cost",
                                                  "checkpoint-stall"};
    return keys;
}

std::vector<TracedJob>
ReadJobTrace(const std::string& path, double scale, std::vector<std::string>& warnings)
{
    std::vector<std::string> expected = GetJobKeys();
    expected.insert(expected.end(), {"input_cpu", "num_gpu", "job_id", "submit_time", "duration"});
    CsvFile file(path, expected);
    const std::vector<std::string>& columns = file.GetColumns();
    const bool own = std::any_of(columns.begin(), columns.end(), [](const std::string& column) {
        return column == "npus" || column == "on";
    });
    const auto toPicoseconds = [&](double unscaled) {
        CheckDuration(unscaled * scale);
        return static_cast<uint64_t>(std::llround(unscaled * scale));
    };
    // A run may take the earliest jobs of a longer trace.
    constexpr size_t MAX_ROWS = 10 * MAX_JOBS;
    std::vector<TracedJob> jobs;
    const auto add = [&](TracedJob job) {
        if (jobs.size() == MAX_ROWS)
        {
            throw InputError(
                Concat("the trace has more than ", MAX_ROWS, " jobs, which is the limit"));
        }
        jobs.push_back(std::move(job));
    };
    std::vector<std::string> unused;
    if (own)
    {
        JobColumns meanings(file);
        file.ReadRows([&](const std::vector<std::string>& row) {
            JobKeys keys = meanings.Read(row);
            const auto arrival = keys.extract("arrival");
            add({keys,
                 toPicoseconds(arrival ? static_cast<double>(ParsePicoseconds(arrival.mapped()))
                                       : 0),
                 0,
                 file.GetLine()});
        });
        unused = meanings.ListUnused();
    }
    else
    {
        if (std::count(columns.begin(), columns.end(), "job_id") == 0 &&
            std::count(columns.begin(), columns.end(), "num_gpu") == 0)
        {
            file.Find("npus"); // It is no table of Chronus either, so this is what it lacks.
        }
        // Such traces have many other columns, but only these could be taken for read.
        for (const std::string& key : GetJobKeys())
        {
            if (std::count(columns.begin(), columns.end(), CsvFile::Normalise(key)) > 0)
            {
                unused.push_back(Quote(key));
            }
        }
        const size_t npus = file.Find("num_gpu");
        const size_t name = file.Find("job_id");
        const size_t arrival = file.Find("submit_time");
        const size_t duration = file.Find("duration");
        file.ReadRows([&](const std::vector<std::string>& row) {
            const auto getTime = [&](size_t column) {
                return toPicoseconds(1e12 * file.ReadNumber(row, column, ParseBetween(0, 1e10)));
            };
            if (const uint64_t count = file.ReadNumber(row, npus, ParseCountUpTo(1'000'000));
                count > 0)
            {
                add({{{"name", row[name]}, {"npus", std::to_string(count)}},
                     getTime(arrival),
                     std::max<uint64_t>(getTime(duration), 1),
                     file.GetLine()});
            }
        });
    }
    if (!unused.empty())
    {
        warnings.push_back(Concat(path, ": these columns have no effect: ", ListNames(unused)));
    }
    std::stable_sort(jobs.begin(), jobs.end(), [](const TracedJob& a, const TracedJob& b) {
        return a.arrivalPs < b.arrivalPs;
    });
    return jobs;
}

Stragglers
ReadBatchTimes(const std::string& path)
{
    CsvFile file(path, {"worker", "time", "batch_time_norm"});
    const size_t worker = file.Find("worker");
    const size_t time = file.Find("time");
    const size_t batch = file.Find("batch_time_norm");
    std::map<double, std::map<uint32_t, double>> samples;
    std::map<uint32_t, double> last; // For the steps in which a worker has no sample.
    file.ReadRows([&](const std::vector<std::string>& row) {
        const uint32_t who = file.ReadNumber(row, worker, ParseCountUpTo(1023));
        const double value = file.ReadNumber(row, batch, ParseBetween(1e-9, 1e15));
        double& sample = samples[file.ReadNumber(row, time, ParseBetween(0, 1e18))][who];
        sample = std::max(sample, value);
    });
    // Before its first sample, a worker has that one.
    for (const auto& [when, values] : samples)
    {
        last.insert(values.begin(), values.end());
    }
    if (samples.size() * last.size() > 10'000'000)
    {
        throw InputError(path + ": its workers times its steps are beyond the limit of 10 million");
    }
    std::vector<std::vector<double>> steps;
    for (const auto& [when, values] : samples)
    {
        std::vector<double>& step = steps.emplace_back();
        for (auto& [who, value] : last)
        {
            const auto sample = values.find(who);
            step.push_back(value = sample == values.end() ? value : sample->second);
        }
    }
    return Stragglers::Replay(std::move(steps));
}

} // namespace ns3::themis
