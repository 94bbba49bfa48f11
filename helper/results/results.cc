// SPDX-License-Identifier: GPL-2.0-only

#include "results.h"

#include "labels.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ns3::themis
{

bool
Contains(const std::vector<std::string>& names, const std::string& name)
{
    return std::find(names.begin(), names.end(), name) != names.end();
}

Json
GetSetting(const RunResult& run, const std::string& flag)
{
    const auto found = std::find_if(run.settings.begin(),
                                    run.settings.end(),
                                    [&](const auto& setting) { return setting.first == flag; });
    return found == run.settings.end()
               ? Json()
               : std::visit([](const auto& value) { return Json(value); }, found->second);
}

std::string
SpellSetting(const RunResult& run, const std::string& flag)
{
    if (const auto label = run.labels.find(flag); label != run.labels.end())
    {
        return label->second;
    }
    const Json value = GetSetting(run, flag);
    return value.is_null() ? "-" : ToPlainText(value);
}

std::string
ShortenFlag(const std::string& flag)
{
    return flag.substr(flag.rfind(':') + 1);
}

Results::Results(std::vector<RunResult> runs, std::vector<std::string> swept)
    : m_runs(std::move(runs)),
      m_swept(std::move(swept))
{
    for (const std::string& flag : m_swept)
    {
        AddLabels(flag);
    }
    for (const std::vector<size_t>& comparison : GetComparisons())
    {
        // The ordinary baseline is first in, first out; another serves only if that was not run.
        const RunResult* baseline = nullptr;
        const RunResult* nccl = nullptr;
        for (size_t i : comparison)
        {
            const Json scheduler = GetSetting(m_runs[i], "scheduler");
            if (scheduler == "baseline" && (!baseline || GetSetting(m_runs[i], "intra") == "fifo"))
            {
                baseline = &m_runs[i];
            }
            nccl = scheduler == "nccl" ? &m_runs[i] : nccl;
        }
        baseline = baseline ? baseline : nccl;
        for (size_t i : comparison)
        {
            if (baseline && baseline->completionNs && m_runs[i].completionNs)
            {
                m_runs[i].speedup = *baseline->completionNs / *m_runs[i].completionNs;
            }
        }
    }
    AddSavings();
}

void
Results::AddLabels(const std::string& flag)
{
    std::vector<NamedValue> values;
    for (const RunResult& run : m_runs)
    {
        if (run.labels.count(flag) > 0)
        {
            return;
        }
        values.push_back({SpellSetting(run, flag)});
    }
    const std::vector<std::string> labels = LabelValues(values);
    for (size_t i = 0; i < m_runs.size(); ++i)
    {
        if (labels[i] != values[i].text)
        {
            m_runs[i].labels[flag] = labels[i];
        }
    }
}

void
Results::AddSavings()
{
    const RunNumber getMean = MeanOfJobs(&JobResult::completionNs);
    for (const std::vector<size_t>& group : GroupIgnoring({"placement"}))
    {
        double best = std::numeric_limits<double>::infinity();
        for (size_t i : group)
        {
            const bool plain = Contains({"pack", "spread", "random"},
                                        ToPlainText(GetSetting(m_runs[i], "placement")));
            best = plain ? std::min(best, getMean(m_runs[i]).value_or(best)) : best;
        }
        for (size_t i : group)
        {
            if (const auto mean = getMean(m_runs[i]);
                mean && group.size() > 1 && std::isfinite(best) && best > 0)
            {
                m_runs[i].saving = 1 - *mean / best;
            }
        }
    }
}

const std::vector<RunResult>&
Results::GetRuns() const
{
    return m_runs;
}

const std::vector<std::string>&
Results::GetSwept() const
{
    return m_swept;
}

std::vector<std::vector<size_t>>
Results::GroupIgnoring(const std::vector<std::string>& flags) const
{
    std::vector<std::vector<size_t>> groups;
    std::map<std::vector<std::string>, size_t> indices;
    for (size_t i = 0; i < m_runs.size(); ++i)
    {
        // By labels, since the text of a call also differs where only a swept argument does.
        std::vector<std::string> key;
        for (const std::string& flag : m_swept)
        {
            key.push_back(Contains(flags, flag) ? "" : SpellSetting(m_runs[i], flag));
        }
        const auto [entry, isNew] = indices.emplace(key, groups.size());
        if (isNew)
        {
            groups.emplace_back();
        }
        groups[entry->second].push_back(i);
    }
    return groups;
}

std::vector<std::vector<size_t>>
Results::GetComparisons() const
{
    return GroupIgnoring(SCHEDULE_FLAGS);
}

std::string
Results::NameSchedule(const RunResult& run) const
{
    const std::string scheduler = SpellSetting(run, "scheduler");
    return Contains(m_swept, "intra") ? scheduler + " " + SpellSetting(run, "intra") : scheduler;
}

std::string
Results::NameSettings(const RunResult& run,
                      const std::vector<std::string>& ignored,
                      const std::function<std::string(const std::string&)>& shorten) const
{
    std::string name;
    for (const std::string& flag : m_swept)
    {
        if (const Json value = GetSetting(run, flag); !Contains(ignored, flag) && !value.is_null())
        {
            // Words and values with units speak for themselves; a bare number needs its name.
            const std::string label = SpellSetting(run, flag);
            const bool named = !value.is_string() || flag != ShortenFlag(flag) ||
                               flag == "jitter" || label == "none";
            name += (name.empty() ? "" : ", ") + (named ? ShortenFlag(flag) + " " : "") +
                    (shorten ? shorten(label) : label);
        }
    }
    return name;
}

std::vector<std::string>
Results::GetLabelFlags(const std::vector<std::string>& ignored) const
{
    std::vector<std::string> flags;
    std::copy_if(m_swept.begin(),
                 m_swept.end(),
                 std::back_inserter(flags),
                 [&](const std::string& flag) {
                     return !Contains(SCHEDULE_FLAGS, flag) && !Contains(ignored, flag);
                 });
    flags.insert(flags.end(), SCHEDULE_FLAGS.begin(), SCHEDULE_FLAGS.end());
    return flags;
}

std::string
Results::DescribeFailure(const RunResult& run) const
{
    return "the run" + (m_swept.empty() ? "" : " with " + NameSettings(run, {})) +
           " failed: " + run.error;
}

} // namespace ns3::themis
