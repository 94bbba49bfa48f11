// SPDX-License-Identifier: GPL-2.0-only

#include "opened-folders.h"

#include "helper/settings/options.h"
#include "helper/sweep/run-store.h"
#include "labels.h"
#include "model/core/path-list.h"
#include "model/core/text.h"

#include <boost/algorithm/string/trim.hpp>
#include <set>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_OPENED_FOLDERS = 64;

bool
IsFolder(const std::string& path)
{
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

/// \return what was traced in a folder, or nothing if the files are no longer as they were
TraceSettings
FindWholeTraces(Record& record, const std::filesystem::path& path)
{
    TraceSettings traces = ReadOptions(record.scenario).traces;
    const std::vector<RunResult>& runs = record.results.GetRuns();
    const auto isDamaged = [&](const RunResult& run) {
        return run.ok && !RunStore(path, traces).HasTraces(run.folder);
    };
    if (traces.IsAnythingOn() && std::any_of(runs.begin(), runs.end(), isDamaged))
    {
        record.notes.emplace_back(
            "traces are missing or were changed, so nothing is drawn from them");
        return {};
    }
    return traces;
}

/// \return the values that a flag has in a folder, each with its label
std::map<std::string, std::string>
ListLabelledValues(const Record& record, const std::string& flag)
{
    std::map<std::string, std::string> values;
    for (const RunResult& run : record.results.GetRuns())
    {
        values[ToPlainText(GetSetting(run, flag))] = SpellSetting(run, flag);
    }
    return values;
}

/// A label says what differs within its own folder, so it may mean something else in another.
bool
DoLabelsAgree(const std::vector<Record>& records, const std::string& flag)
{
    std::map<std::string, std::string> labels;
    std::map<std::string, std::set<std::string>> meanings;
    for (const Record& record : records)
    {
        std::map<std::string, std::set<std::string>> own;
        for (const auto& [value, label] : ListLabelledValues(record, flag))
        {
            own[label].insert(value);
            if (labels.emplace(value, label).first->second != label)
            {
                return false;
            }
        }
        for (const auto& [label, values] : own)
        {
            if (meanings.emplace(label, values).first->second != values)
            {
                return false;
            }
        }
    }
    return true;
}

void
AddNewFlag(std::vector<std::string>& flags, const std::string& flag)
{
    flags.resize(flags.size() + !Contains(flags, flag), flag);
}

/// Adds the flags that were given for some folder, and have other values in another.
void
AddDifferingFlags(std::vector<std::string>& flags, const std::vector<Record>& records)
{
    const auto isSameValue = [](const auto& a, const auto& b) { return a.first == b.first; };
    for (const Record& record : records)
    {
        for (const auto& entry : record.scenario.GetEntries())
        {
            const auto own = ListLabelledValues(record, entry.first);
            if (std::any_of(records.begin(), records.end(), [&](const Record& other) {
                    const auto its = ListLabelledValues(other, entry.first);
                    return !std::equal(own.begin(), own.end(), its.begin(), its.end(), isSameValue);
                }))
            {
                AddNewFlag(flags, entry.first);
            }
        }
    }
}

/// \param runs those of all the records, each with its source
Record
Combine(const std::vector<Record>& records,
        std::vector<RunResult> runs,
        std::vector<std::string> notes)
{
    std::vector<std::string> swept;
    for (const Record& record : records)
    {
        for (const std::string& flag : record.results.GetSwept())
        {
            AddNewFlag(swept, flag);
        }
    }
    swept.push_back(SOURCE_COLUMN);
    Scenario scenario = records[0].scenario;
    scenario.FixSwept(swept);
    const auto drawn = static_cast<ptrdiff_t>(swept.size());
    AddDifferingFlags(swept, records);
    if (swept.begin() + drawn != swept.end())
    {
        notes.push_back(Concat("the folders differ in ",
                               ListNames({swept.begin() + drawn, swept.end()}),
                               ", which the tables show and the figures do not"));
    }
    for (const std::string& flag : swept)
    {
        if (!DoLabelsAgree(records, flag))
        {
            std::for_each(runs.begin(), runs.end(), [&](RunResult& run) {
                run.labels.erase(flag);
            });
        }
    }
    return {records[0].program, scenario, Results(std::move(runs), swept), std::move(notes)};
}

} // namespace

std::vector<NamedFolder>
ListNamedFolders(const std::string& text)
{
    const std::vector<std::string> parts =
        IsFolder(text) ? std::vector{text} : SplitAroundPaths(text, ',', true);
    if (parts.size() > MAX_OPENED_FOLDERS)
    {
        throw InputError(
            Concat(parts.size(), " folders are beyond the limit of ", MAX_OPENED_FOLDERS));
    }
    std::vector<NamedFolder> folders;
    std::vector<NamedValue> values;
    for (const std::string& part : parts)
    {
        NamedValue& value =
            values.emplace_back(IsFolder(part) ? NamedValue{part} : NamedValue::Parse(part));
        if (value.text.empty())
        {
            throw InputError(Quote(text) + " lacks the name of a folder");
        }
        for (const NamedFolder& earlier : folders)
        {
            if (std::error_code ignored;
                std::filesystem::equivalent(earlier.path, value.text, ignored))
            {
                throw InputError(Quote(value.text) + " is named twice");
            }
        }
        folders.push_back({value.text, ""});
        boost::trim_right_if(value.text, boost::is_any_of("/"));
    }
    const std::vector<std::string> labels = LabelValues(values);
    for (size_t i = 0; i < folders.size(); ++i)
    {
        folders[i].label = labels[i];
        if (std::count(labels.begin(), labels.end(), labels[i]) > 1)
        {
            throw InputError("two folders have the name " + Quote(labels[i]));
        }
        if (folders.size() > 1 && FindBadUtf8(labels[i]) != std::string::npos)
        {
            throw InputError(Quote(labels[i]) +
                             " is not UTF-8; give that folder a label, as NAME:=FOLDER");
        }
    }
    return folders;
}

OpenedFolders
OpenedFolders::Read(const std::vector<NamedFolder>& folders, const std::filesystem::path& out)
{
    std::vector<Record> records;
    std::vector<RunResult> runs;
    std::vector<std::string> notes;
    std::map<std::string, TraceSettings> traces;
    for (const auto& [path, label] : folders)
    {
        Record& record = records.emplace_back(Record::Read(path));
        const TraceSettings whole = FindWholeTraces(record, path);
        const std::filesystem::path way =
            std::filesystem::relative(path, std::filesystem::absolute(out));
        for (RunResult run : record.results.GetRuns())
        {
            run.folder = run.folder.empty() ? "" : (way / run.folder).lexically_normal().string();
            traces[run.folder] = run.folder.empty() ? TraceSettings() : whole;
            if (folders.size() > 1)
            {
                run.settings.emplace_back(SOURCE_COLUMN, label);
                run.labels[SOURCE_COLUMN] = label;
            }
            runs.push_back(std::move(run));
        }
        for (const std::string& note : record.notes)
        {
            notes.push_back(folders.size() > 1 ? Concat(label, ": ", note) : note);
        }
    }
    const Record& first = records[0];
    return {
        folders.size() > 1
            ? Combine(records, std::move(runs), notes)
            : Record{first.program, first.scenario, Results(runs, first.results.GetSwept()), notes},
        traces};
}

} // namespace ns3::themis
