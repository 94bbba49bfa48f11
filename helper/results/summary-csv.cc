// SPDX-License-Identifier: GPL-2.0-only

#include "summary-csv.h"

#include "helper/files/csv.h"
#include "statistics.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// \param rows objects, which need not have the same keys
std::string
ToCsv(const std::vector<Json>& rows)
{
    Json columns = Json::object();
    for (const Json& row : rows)
    {
        columns.update(row);
    }
    std::string text;
    const auto addLine = [&](const auto& getField) {
        const char* separator = "";
        for (const auto& column : columns.items())
        {
            const Json field = getField(column.key());
            text += std::exchange(separator, ",");
            text += field.is_string() ? QuoteForCsv(field) : field.is_null() ? "" : field.dump();
        }
        text += "\n";
    };
    addLine([](const std::string& key) { return Json(key); });
    for (const Json& row : rows)
    {
        addLine([&](const std::string& key) { return row.value(key, Json()); });
    }
    return text;
}

/// \return those of the flags for which some run has a label
std::vector<std::string>
ListLabelled(const Results& results, const std::vector<std::string>& flags)
{
    std::vector<std::string> labelled;
    std::copy_if(flags.begin(), flags.end(), std::back_inserter(labelled), [&](const auto& flag) {
        return std::any_of(results.GetRuns().begin(),
                           results.GetRuns().end(),
                           [&](const RunResult& run) { return run.labels.count(flag) > 0; });
    });
    return labelled;
}

/// A value that is its own label gets one too, so that the column can be grouped by.
void
AddLabelColumns(Json& row, const RunResult& run, const std::vector<std::string>& labelled)
{
    for (const std::string& flag : labelled)
    {
        row["labels_" + flag] = GetSetting(run, flag).is_null() ? "" : SpellSetting(run, flag);
    }
}

} // namespace

std::string
MakeSummaryCsv(const Results& results)
{
    const std::vector<std::string> labelled = ListLabelled(results, results.GetSwept());
    std::vector<Json> rows;
    for (const RunResult& run : results.GetRuns())
    {
        AddLabelColumns(rows.emplace_back(ToColumns(run)), run, labelled);
    }
    return ToCsv(rows);
}

std::string
MakeMeansCsv(const Results& results)
{
    const std::vector<std::string> flags = results.GetLabelFlags(CHANCE_FLAGS);
    const std::vector<std::string> labelled = ListLabelled(results, flags);
    std::string text;
    for (const std::vector<size_t>& group : results.GroupIgnoring(CHANCE_FLAGS))
    {
        const RunResult& first = results.GetRuns()[group[0]];
        Json settings = Json::object();
        for (const std::string& flag : flags)
        {
            settings[flag] = GetSetting(first, flag);
        }
        std::vector<Json> rows;
        for (const auto& [key, estimate] : EstimateAll(results, group))
        {
            const auto bound = [&own = estimate](int sign) {
                return own.count > 1 ? Json(own.mean + sign * own.margin) : Json();
            };
            Json& row = rows.emplace_back(settings);
            row.update({{"metric", key},
                        {"runs", estimate.count},
                        {"mean", estimate.mean},
                        {"ci95_low", bound(-1)},
                        {"ci95_high", bound(1)}});
            AddLabelColumns(row, first, labelled);
        }
        const std::string part = rows.empty() ? "" : ToCsv(rows);
        text += text.empty() ? part : part.substr(part.find('\n') + 1);
    }
    return text;
}

std::string
MakeJobsCsv(const Results& results)
{
    const std::vector<std::string> labelled = ListLabelled(results, results.GetSwept());
    std::vector<Json> rows;
    for (const RunResult& run : results.GetRuns())
    {
        for (const JobResult& job : run.jobs)
        {
            Json& row = rows.emplace_back();
            const Json own = ToColumns(job);
            for (const std::string& flag : results.GetLabelFlags())
            {
                row[own.contains(flag) ? "run_" + flag : flag] = GetSetting(run, flag);
            }
            row.update(own);
            AddLabelColumns(row, run, labelled);
        }
    }
    return rows.empty() ? "" : ToCsv(rows);
}

} // namespace ns3::themis
