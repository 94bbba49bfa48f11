// SPDX-License-Identifier: GPL-2.0-only

#include "job-file.h"

#include "helper/files/output-file.h"
#include "helper/formats/cluster-traces.h"
#include "helper/formats/workload-file.h"
#include "model/core/call.h"
#include "model/core/units.h"
#include "model/fabric/frame.h"
#include "model/schedule/schedulers.h"

#include <boost/algorithm/string.hpp>
#include <set>

namespace ns3::themis
{

namespace
{

uint64_t
ParseDuration(const std::string& text)
{
    const uint64_t picoseconds = ParsePicoseconds(text);
    CheckDuration(static_cast<double>(picoseconds));
    return picoseconds;
}

/// Removes a key. \return its value as `parse` reads it \throws InputError that names the key
template <typename Parse>
auto
Take(JobKeys& keys, const std::string& key, const std::string& fallback, Parse parse)
{
    const auto entry = keys.extract(key);
    try
    {
        return parse(entry ? entry.mapped() : fallback);
    }
    catch (const InputError& error)
    {
        throw InputError(key + ": " + error.what());
    }
}

uint64_t
TakeCount(JobKeys& keys, const std::string& key, uint64_t fallback, uint64_t least, uint64_t most)
{
    return Take(keys, key, std::to_string(fallback), [&](const std::string& text) {
        return ParseCount(text, least, most);
    });
}

std::string
TakeText(JobKeys& keys, const std::string& key, const std::string& fallback = "")
{
    return Take(keys, key, fallback, [](const std::string& text) { return text; });
}

class JobReader
{
  public:
    explicit JobReader(RunSettings& run)
        : m_run(run),
          m_npus(run.topology->GetNNpus())
    {
    }

    void ReadEntry(const Scenario::Keys& entry)
    {
        std::vector<std::string> names = GetJobKeys();
        names.insert(names.end(), {"count", "every", "trace", "time-scale"});
        JobKeys keys;
        for (const auto& [typed, value] : entry)
        {
            const std::string& key = names[Choose("key of a job", typed, names)];
            if (!keys.emplace(key, value).second)
            {
                throw InputError(key + " is given twice");
            }
        }
        keys.count("trace") > 0 ? AddTrace(keys) : AddSeries(keys);
    }

    std::vector<Job> jobs;
    std::map<std::string, bool> useOfKeys; ///< of those that a job can do without

  private:
    void AddSeries(JobKeys keys)
    {
        const bool several = keys.count("count") > 0;
        const uint64_t count = TakeCount(keys, "count", 1, 1, MAX_JOBS);
        const uint64_t gap = Take(keys, "every", "0", ParseDuration);
        CheckDuration(static_cast<double>(gap) * static_cast<double>(count));
        const std::string name = TakeText(keys, "name", Concat("job", jobs.size() + 1));
        for (uint64_t i = 0; i < count; ++i)
        {
            keys["name"] = several ? Concat(name, "-", i + 1) : name;
            Job& job = Add(keys);
            job.meanGapPs = gap;
            job.follows = i > 0;
        }
    }

    void AddTrace(JobKeys shared)
    {
        const std::string path = TakeText(shared, "trace");
        const double scale = Take(shared, "time-scale", "1", [](const std::string& text) {
            return ParseFraction(text, 1e-12, 1e6);
        });
        const uint64_t count = TakeCount(shared, "count", MAX_JOBS + 1, 1, MAX_JOBS + 1);
        const uint64_t start = Take(shared, "arrival", "0", ParseDuration);
        const std::string prefix = TakeText(shared, "name");
        std::vector<TracedJob> rows = ReadJobTrace(path, scale, m_run.inputs.warnings);
        m_run.inputs.AddFile(path);
        rows.resize(std::min<size_t>(rows.size(), count));
        WarnOfUnusedKeys(path, rows, shared, scale);
        for (TracedJob& row : rows)
        {
            try
            {
                AddRow(row, shared, prefix).arrivalPs = start + row.arrivalPs;
            }
            catch (const InputError& error)
            {
                throw InputError(Concat(path, ":", row.line, ": ", error.what()));
            }
        }
    }

    void WarnOfUnusedKeys(const std::string& path,
                          const std::vector<TracedJob>& rows,
                          const JobKeys& shared,
                          double scale)
    {
        const auto warnIfAll = [&](const std::string& key, const char* cause, auto test) {
            if (std::all_of(rows.begin(), rows.end(), test))
            {
                m_run.inputs.warnings.push_back(
                    Concat(key, " has no effect on ", Quote(path), ": ", cause));
            }
        };
        for (const auto& entry : shared)
        {
            warnIfAll(entry.first, "each row has its own", [&](const TracedJob& row) {
                return row.keys.count(entry.first) > 0;
            });
        }
        warnIfAll("time-scale", "it has no arrival or duration", [&](const TracedJob& row) {
            return scale != 1 && row.arrivalPs == 0 && row.durationPs == 0;
        });
    }

    Job& AddRow(TracedJob& row, const JobKeys& shared, const std::string& prefix)
    {
        row.keys.insert(shared.begin(), shared.end());
        row.keys["name"] = prefix + TakeText(row.keys, "name", Concat("job", jobs.size() + 1));
        Job& job = Add(row.keys);
        if (row.durationPs == 0 || shared.count("iterations") > 0)
        {
            return job;
        }
        if (job.computePs == 0 || row.durationPs / job.computePs >= MAX_ITERATIONS)
        {
            throw InputError(Concat("the duration of job ",
                                    Quote(job.name),
                                    " must be at most ",
                                    MAX_ITERATIONS,
                                    " times its compute; set compute and time-scale"));
        }
        job.iterations =
            std::max<uint64_t>((row.durationPs + job.computePs / 2) / job.computePs, 1);
        return job;
    }

    Job& Add(JobKeys keys)
    {
        const std::string name = TakeText(keys, "name");
        if (jobs.size() == MAX_JOBS)
        {
            throw InputError(Concat("there are more than ", MAX_JOBS, " jobs, which is the limit"));
        }
        try
        {
            if (name.empty() || !m_names.insert(name).second)
            {
                throw InputError("each job needs a name of its own");
            }
            const uint64_t arrival = Take(keys, "arrival", "0", ParseDuration);
            const uint64_t iterations = TakeCount(keys, "iterations", 1, 1, MAX_ITERATIONS);
            auto kind = m_kinds.find(keys);
            kind = kind != m_kinds.end() ? kind : m_kinds.emplace(keys, MakeKind(keys)).first;
            Job& job = jobs.emplace_back(kind->second);
            job.name = name;
            job.arrivalPs = arrival;
            job.iterations = iterations;
            return job;
        }
        catch (const InputError& error)
        {
            throw InputError(Concat("job ", Quote(name), ": ", error.what()));
        }
    }

    std::vector<uint32_t> ParsePinned(const std::string& text) const
    {
        std::vector<uint32_t> npus;
        std::set<uint32_t> seen;
        for (const std::string& part :
             text.empty() ? std::vector<std::string>() : SplitOutsideParentheses(text, ','))
        {
            if (!seen.insert(npus.emplace_back(ParseCount(part, 0, m_npus - 1))).second)
            {
                throw InputError("NPU " + part + " is named twice");
            }
        }
        return npus;
    }

    std::shared_ptr<const Stragglers> ParseStragglers(const std::string& text)
    {
        if (boost::iequals(text, "none"))
        {
            return nullptr;
        }
        if (!boost::istarts_with(text, "replay(") || text.back() != ')')
        {
            return std::make_shared<Stragglers>(Stragglers::Parse(text));
        }
        const std::string path = boost::trim_copy(text.substr(7, text.size() - 8));
        auto replay = std::make_shared<Stragglers>(ReadBatchTimes(path));
        m_run.inputs.AddFile(path);
        return replay;
    }

    Job MakeKind(JobKeys keys)
    {
        Job job;
        job.kind = std::to_string(m_kinds.size());
        job.pinned =
            Take(keys, "on", "", [this](const std::string& text) { return ParsePinned(text); });
        if (keys.count("npus") == 0 && job.pinned.empty())
        {
            throw InputError("it needs npus");
        }
        job.npus =
            TakeCount(keys, "npus", job.pinned.size(), 1, std::numeric_limits<uint32_t>::max());
        if (job.npus > m_npus)
        {
            throw InputError(Concat("it can never fit: it needs ",
                                    job.npus,
                                    " NPUs, and the network has ",
                                    m_npus));
        }
        if (!job.pinned.empty() && job.pinned.size() != job.npus)
        {
            throw InputError(
                Concat("on names ", job.pinned.size(), " NPUs, but npus is ", job.npus));
        }
        const JobKeys given = keys;
        job.inputPs = Take(keys, "input-cpu", "0", ParseDuration);
        job.dataClass = TakeCount(keys, "class", 0, 0, DATA_CLASSES - 1);
        job.scheduler = Take(keys, "scheduler", "", [](const std::string& text) {
            return text.empty() ? text : GetSchedulers().Spell(text);
        });
        const bool namesServers = keys.count("servers") > 0;
        job.servers = TakeCount(keys, "servers", job.npus, 1, job.npus);
        job.stragglers = Take(keys, "stragglers", "none", [this](const std::string& text) {
            return ParseStragglers(text);
        });
        job.strategy = Take(keys, "sync", "", [&](const std::string& text) {
            return text.empty() ? std::nullopt : std::optional(Strategy::Parse(text, job.npus));
        });
        GiveWork(job, keys);
        Checkpoints& checkpoints = job.checkpoints;
        checkpoints.every =
            TakeCount(keys, "checkpoint-every", checkpoints.every, 0, MAX_ITERATIONS);
        checkpoints.stallPs = Take(keys, "checkpoint-stall", "0", ParseDuration);
        if (keys.count("checkpoint-cost") > 0)
        {
            checkpoints.costPs = Take(keys, "checkpoint-cost", "", ParseDuration);
        }
        if (job.strategy && job.strategy->kind != Strategy::Kind::ALL_REDUCE &&
            job.gradientBytes == 0)
        {
            throw InputError("parameter servers need gradients, and do not go with a workload");
        }
        if (namesServers && job.strategy.value_or(Strategy()).kind == Strategy::Kind::ALL_REDUCE)
        {
            throw InputError("servers needs a sync that has parameter servers");
        }
        if (job.stragglers && job.computePs == 0)
        {
            throw InputError("stragglers multiply its compute, and it has none");
        }
        if (!keys.empty())
        {
            throw InputError(keys.begin()->first + (keys.begin()->first == "every"
                                                        ? " does not go with a trace"
                                                    : keys.begin()->first == "time-scale"
                                                        ? " is for a trace"
                                                        : " does not go with a workload"));
        }
        NoteUse(job, given);
        return job;
    }

    /// A key has an effect if it has one on any job, since a table gives its columns to all.
    void NoteUse(const Job& job, const JobKeys& given)
    {
        const bool sends = !job.simple || job.gradientBytes > 0;
        const bool reduces = job.strategy.value_or(Strategy()).kind == Strategy::Kind::ALL_REDUCE;
        for (const auto& [key, used] : {std::pair("class", sends), {"scheduler", sends && reduces}})
        {
            if (given.count(key) > 0)
            {
                useOfKeys[key] = useOfKeys[key] || used;
            }
        }
    }

    void GiveWork(Job& job, JobKeys& keys)
    {
        job.simple = keys.count("workload") == 0;
        if (job.simple)
        {
            job.computePs = Take(keys, "compute", "0", ParseDuration);
            job.gradientBytes = Take(keys, "gradients", "0", ParseBytes);
            if (job.computePs == 0 && job.gradientBytes == 0 && job.inputPs == 0)
            {
                throw InputError("it needs a workload, or compute or gradients");
            }
            job.workload = BuildIteration(job);
            return;
        }
        job.SetWorkload(Take(keys, "workload", "", [&](const std::string& text) {
            return ReadWorkload(text,
                                {*m_run.topology, job.npus, m_run.workloadOptions},
                                m_run.inputs);
        }));
    }

    RunSettings& m_run;
    uint32_t m_npus;
    std::set<std::string> m_names;
    std::map<JobKeys, Job> m_kinds;
};

} // namespace

std::vector<Job>
MakeJobs(const std::string& source, RunSettings& run)
{
    JobReader reader(run);
    std::string identity;
    for (const Scenario::JobEntry& entry : *run.jobEntries)
    {
        try
        {
            reader.ReadEntry(entry.keys);
        }
        catch (const InputError& error)
        {
            throw InputError(entry.origin + error.what());
        }
        for (const auto& [key, value] : entry.keys)
        {
            identity += Concat(key, '\0', value, '\0');
        }
        identity += '\0';
    }
    if (reader.jobs.empty())
    {
        throw InputError(source + ":1: it lists no jobs");
    }
    for (const auto& [key, used] : reader.useOfKeys)
    {
        if (!used)
        {
            run.inputs.warnings.push_back(
                Concat(source, ": ", key, " has no effect: its jobs run no collective"));
        }
    }
    run.inputs.checksums.push_back(Digest(identity));
    return std::move(reader.jobs);
}

} // namespace ns3::themis
