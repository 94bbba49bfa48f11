// SPDX-License-Identifier: GPL-2.0-only

#include "result-fields.h"

#include "fields.h"
#include "model/core/text.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

template <typename T>
std::vector<std::pair<std::string, std::string>>
DescribeFields(const Fields<T>& fields)
{
    std::vector<std::pair<std::string, std::string>> keys;
    for (const Field<T>& field : fields)
    {
        keys.emplace_back(field.key, field.help);
    }
    return keys;
}

/// Adds a column for each value of an object and of the objects within it, and for each dimension.
/// Other lists are left out.
void
AddColumns(Json& row, const std::string& prefix, const Json& object)
{
    for (const auto& item : object.items())
    {
        const std::string key = prefix + item.key();
        const Json& value = item.value();
        if (value.is_object())
        {
            AddColumns(row, key + "_", value);
        }
        else if (const size_t suffix = key.rfind(PER_DIMENSION);
                 prefix.empty() && suffix != std::string::npos)
        {
            for (size_t d = 0; d < value.size(); ++d)
            {
                row[Concat(key.substr(0, suffix), "_dim", d + 1)] = value[d];
            }
        }
        else if (key == "ttft_ns" || key == "tpot_ns" || key == "itl_ns")
        {
            AddColumns(row, key + "_", {{"mean", value}, {"p50", value}, {"p99", value}});
        }
        else if (key == "on" || !value.is_structured())
        {
            row[key] = value.is_structured() ? Json(value.dump()) : value;
        }
    }
}

Json
FlattenEntry(const Json& entry)
{
    Json row;
    AddColumns(row, "", entry);
    return row;
}

} // namespace

RunNumber
MeanOfJobs(JobNumber get)
{
    return [get = std::move(get)](const RunResult& run) {
        double sum = run.jobs.empty() ? NAN : 0;
        for (const JobResult& job : run.jobs)
        {
            sum += get(job).value_or(NAN);
        }
        return std::isnan(sum) ? std::nullopt
                               : std::optional(sum / static_cast<double>(run.jobs.size()));
    };
}

std::optional<double>
GetGoodput(const RunResult& run)
{
    double all = 0;
    double lost = 0;
    for (const JobResult& job : run.jobs)
    {
        all += static_cast<double>(job.npus.size()) * (job.completionNs - job.waitNs);
        lost += static_cast<double>(job.npus.size()) * job.lostNs;
    }
    return all > 0 ? std::optional(1 - lost / all) : std::nullopt;
}

bool
IsVerified(const RunResult& run)
{
    return run.ok && run.verifiedResults > 0U;
}

std::vector<std::pair<std::string, std::string>>
DescribeRunKeys()
{
    return DescribeFields(GetRunFields());
}

std::vector<std::pair<std::string, std::string>>
DescribeJobKeys()
{
    return DescribeFields(GetJobFields());
}

Json
ToJson(const SettingValues& settings)
{
    Json json = Json::object();
    for (const auto& entry : settings)
    {
        std::visit([&](const auto& value) { json[entry.first] = value; }, entry.second);
    }
    return json;
}

Json
ToJson(const RunResult& run)
{
    return WriteFields(run, GetRunFields(), ToJson(run.settings));
}

Json
ToColumns(const RunResult& run)
{
    return FlattenEntry(ToJson(run));
}

Json
ToColumns(const JobResult& job)
{
    return FlattenEntry(WriteFields(job, GetJobFields()));
}

RunResult
ReadRunResult(const Json& entry)
{
    RunResult run = ReadFields(entry, GetRunFields());
    run.lost = !run.ok && !entry.contains("bound_ns");
    Json settings = entry;
    for (const Field<RunResult>& field : GetRunFields())
    {
        settings.erase(field.key);
    }
    for (const auto& item : settings.items())
    {
        const Json& value = item.value();
        run.settings.emplace_back(item.key(),
                                  value.is_boolean()           ? SettingValue(value.get<bool>())
                                  : value.is_number_unsigned() ? SettingValue(value.get<uint64_t>())
                                  : value.is_number()          ? SettingValue(value.get<double>())
                                                               : SettingValue(ToPlainText(value)));
    }
    return run;
}

RunResult::CutTrace
ReadCutTrace(const std::string& note)
{
    return {note.substr(0, note.find(' ')), note};
}

} // namespace ns3::themis
