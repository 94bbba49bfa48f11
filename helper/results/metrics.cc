// SPDX-License-Identifier: GPL-2.0-only

// The numbers of a run by name, for means and figures.

#include "fields.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "results.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string.hpp>
#include <cmath>
#include <fnmatch.h>

namespace ns3::themis
{

namespace
{

using Numbers = std::vector<std::pair<std::string, double>>;
using RunField = Field<RunResult>;

/// Settings for which a result shows what the planner chose.
const std::vector<std::string> CHOSEN_NUMBERS = {"chunks", "window"};

/// \return the fields that are or hold numbers, by their places
const std::vector<const RunField*>&
GetNumberFields()
{
    static const auto fields = [] {
        std::vector<const RunField*> all;
        for (const RunField& field : GetRunFields())
        {
            all.resize(all.size() + (field.metric.place > 0), &field);
        }
        std::stable_sort(all.begin(), all.end(), [](const RunField* a, const RunField* b) {
            return a->metric.place < b->metric.place;
        });
        return all;
    }();
    return fields;
}

/// \return a name as Metric::key has it
std::string
ToMetricKey(std::string name)
{
    const auto isKept =
        boost::is_alnum() || boost::is_any_of("-") || boost::is_from_range('\x80', '\xff');
    std::replace_if(name.begin(), name.end(), !isKept, '_');
    return boost::replace_first_copy(name, PER_DIMENSION + "_", "_dim");
}

/// \return how the names of the numbers that a field holds begin
std::string
GetStem(const RunField& field)
{
    return ToMetricKey(field.key + std::string("_"));
}

/// \param stem as GetStem gives it
void
AddNumbers(Numbers& numbers, const std::string& stem, const Json& holder)
{
    size_t place = 0;
    for (const auto& item : holder.items())
    {
        const Json& value = item.value();
        const std::string name = holder.is_object()              ? item.key()
                                 : value.contains("name")        ? ToPlainText(value["name"])
                                 : value.contains("up_to_bytes") ? FormatBytes(value["up_to_bytes"])
                                                                 : std::to_string(++place);
        // These say which NPU, dimension or class something is, and are no amounts.
        const bool identifies = holder.is_object() && !boost::ends_with(stem, "metrics_") &&
                                Contains({"on", "npu", "dimension", "up_to_bytes"}, name);
        if (value.is_structured() && !identifies)
        {
            AddNumbers(numbers, stem + name + "_", value);
        }
        else if (value.is_number() && std::isfinite(value.get<double>()) && !identifies)
        {
            numbers.emplace_back(stem + name, value);
        }
    }
}

void
AddNumbers(Numbers& numbers, const RunField& field, const RunResult& run)
{
    if (const Json value = field.access.write(run); value.is_structured())
    {
        AddNumbers(numbers, GetStem(field), value);
    }
    else if (value.is_number())
    {
        numbers.emplace_back(field.key, value);
    }
}

/// \param member its name after the field's stem; empty for a field that is a number
Metric
MakeMetric(const RunField& field, const std::string& member)
{
    Metric metric = field.metric;
    metric.key = member.empty() ? field.key : GetStem(field) + member;
    if (!member.empty())
    {
        std::string words = "_" + member + "_";
        const size_t unit = std::min(metric.label.rfind(" ("), metric.label.size());
        if (unit == metric.label.size() && boost::contains(words, "_ns_"))
        {
            boost::replace_all(words, "_ns_", "_");
            metric.label += " (µs)";
            metric.scale = 1e-3;
        }
        words = boost::trim_copy(boost::replace_all_copy(words, "_", " "));
        metric.label.insert(unit,
                            (boost::ends_with(field.key, PER_DIMENSION) ? ", dimension " : ", ") +
                                boost::replace_first_copy(words, "by size", "up to"));
    }
    metric.get = [&field, key = metric.key](const RunResult& run) {
        Numbers numbers;
        AddNumbers(numbers, field, run);
        // Users' names may differ in no more than letter case or punctuation.
        auto found = std::find_if(numbers.begin(), numbers.end(), [&](const auto& number) {
            return number.first == key;
        });
        if (found == numbers.end())
        {
            found = std::find_if(numbers.begin(), numbers.end(), [&](const auto& number) {
                return boost::iequals(ToMetricKey(number.first), key);
            });
        }
        return found == numbers.end() ? GetUnlisted(run, key) : found->second;
    };
    return metric;
}

bool
MayHold(const RunField& field, const std::string& member)
{
    return std::any_of(field.members.begin(), field.members.end(), [&](const std::string& form) {
        return fnmatch(boost::replace_all_copy(form, ".", "_").c_str(),
                       member.c_str(),
                       FNM_CASEFOLD) == 0;
    });
}

} // namespace

const std::vector<Metric>&
GetMetrics()
{
    static const std::vector<Metric> metrics = [] {
        std::vector<Metric> all;
        for (const RunField* field : GetNumberFields())
        {
            for (const std::string& member :
                 field->members.empty() ? std::vector<std::string>{""} : field->members)
            {
                if (member.find_first_of("*[") == std::string::npos)
                {
                    all.push_back(MakeMetric(*field, ToMetricKey(member)));
                }
            }
        }
        return all;
    }();
    return metrics;
}

Metric
FindMetric(const std::string& name)
{
    const std::string key = ToMetricKey(boost::trim_copy(name));
    for (const Metric& metric : GetMetrics())
    {
        if (boost::iequals(key, metric.key))
        {
            return metric;
        }
    }
    std::vector<std::string> names = CHOSEN_NUMBERS;
    for (const std::string& setting : CHOSEN_NUMBERS)
    {
        if (boost::iequals(key, setting))
        {
            const RunNumber get = [setting](const RunResult& run) {
                const Json value = GetSetting(run, setting);
                return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
            };
            return {0, "Chosen " + setting, 1, Metric::PLAIN, setting, get};
        }
    }
    for (const RunField* field : GetNumberFields())
    {
        const std::string stem = GetStem(*field);
        const bool within = !field->members.empty() && boost::istarts_with(key, stem);
        if (within && key.size() > stem.size() && MayHold(*field, key.substr(stem.size())))
        {
            return MakeMetric(*field, key.substr(stem.size()));
        }
        if (within || boost::iequals(key, field->key))
        {
            throw InputError(Concat("unknown metric ",
                                    Quote(name),
                                    "; after ",
                                    field->key,
                                    ". choose from ",
                                    ListNames(field->members)));
        }
        names.push_back(Concat(field->key, field->members.empty() ? "" : ".*"));
    }
    throw InputError(Concat("unknown metric ",
                            Quote(name),
                            "; the nearest is ",
                            FindNearest(name, names),
                            ". Choose from ",
                            ListNames(names)));
}

std::vector<std::pair<std::string, double>>
ListNumbers(const RunResult& run)
{
    Numbers numbers;
    for (const RunField* field : GetNumberFields())
    {
        AddNumbers(numbers, *field, run);
    }
    return numbers;
}

std::optional<double>
GetUnlisted(const RunResult& run, const std::string& key)
{
    // Earlier releases did not divide that time by parallelism.
    const auto& spent = run.workload;
    const bool unspent =
        spent && (boost::starts_with(key, "exposed_ns_") ||
                  (boost::starts_with(key, "exposed_by_parallelism_ns_") &&
                   spent->exposedByParallelismNs.empty() == spent->exposedNs.empty()));
    return unspent ? std::optional(0.0) : std::nullopt;
}

std::vector<std::string>
ListUsualMetrics(bool jobs, bool serves)
{
    if (serves)
    {
        return {"ttft_ns_p99", "tpot_ns_p99", "goodput_rps"};
    }
    return {jobs ? "mean_completion_ns" : "completion_ns", jobs ? "mean_slowdown" : "utilization"};
}

} // namespace ns3::themis
