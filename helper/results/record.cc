// SPDX-License-Identifier: GPL-2.0-only

#include "record.h"

#include "helper/files/output-file.h"
#include "latex.h"
#include "model/core/path-list.h"
#include "model/core/text.h"
#include "statistics.h"
#include "summary-csv.h"

#include "ns3/themis-error.h"

namespace ns3::themis
{

namespace
{

/// Both files have it.
constexpr int STORED_FORMAT = 1;
constexpr uintmax_t MAX_STORED_BYTES = 1ULL << 30;

Json
ReadStored(const std::filesystem::path& path)
{
    std::error_code error;
    if (const uintmax_t size = std::filesystem::file_size(path, error); size > MAX_STORED_BYTES)
    {
        throw InputError(Concat("cannot read ",
                                Quote(path),
                                ": ",
                                error ? error.message() : "it is beyond the limit of 1GiB"));
    }
    Json file = ParseJson(ReadFile(path));
    if (!file.is_object() || !file.contains("format"))
    {
        throw InputError(Quote(path) + " is damaged, or is not from themis-sim");
    }
    if (file["format"] != STORED_FORMAT)
    {
        throw InputError(Concat(Quote(path),
                                " has format ",
                                Quote(ToPlainText(file["format"])),
                                "; this release reads format ",
                                STORED_FORMAT));
    }
    return file;
}

/// Of the values, not the bytes, so that other line ends or indentation do no harm.
std::string
DigestValues(const Json& summary, const Json& manifest)
{
    std::string text = ToFileText(summary);
    for (const char* key : {"program", "flags", "notes"})
    {
        text += ToFileText(manifest.value(key, Json()));
    }
    return Digest(text);
}

/// The files that its flags name may be gone, without which a path may look like a list.
Scenario
RestoreScenario(const Json& summary, const Json& flags)
{
    Scenario scenario;
    for (const auto& flag : flags.items())
    {
        const auto text = flag.value().get<std::string>();
        const std::vector<std::string> parts = SplitAroundPaths(text, ',');
        try
        {
            scenario.Set(flag.key(), text);
        }
        catch (const InputError&)
        {
            scenario.Set(flag.key(), "").second = {text, parts, ""};
        }
        // Earlier releases have no list of what was swept, and sweep only at the outer commas.
        if (!summary.contains("swept"))
        {
            const bool whole = summary.at("runs").at(0).value(flag.key(), Json()) == flag.value();
            scenario.Set(flag.key(), "").second = {text, whole ? std::vector{text} : parts, ""};
        }
    }
    scenario.FixSwept(summary.contains("swept") ? summary["swept"].get<std::vector<std::string>>()
                                                : scenario.GetSwept());
    return scenario;
}

} // namespace

Record
Record::Read(const std::filesystem::path& folder)
{
    if (std::error_code ignored; std::filesystem::exists(folder / "runs", ignored) &&
                                 !std::filesystem::exists(folder / "summary.json", ignored))
    {
        throw InputError(
            Quote(folder) +
            " has runs but no summary; repeat its command to finish it, or --merge its shards");
    }
    const Json summary = ReadStored(folder / "summary.json");
    const Json manifest = ReadStored(folder / "manifest.json");
    if (manifest.value("checksum", Json()) != DigestValues(summary, manifest))
    {
        throw InputError(Concat("summary.json or manifest.json in ",
                                Quote(folder),
                                " was edited, or they are of different runs"));
    }
    const Scenario scenario = RestoreScenario(summary, manifest.at("flags"));
    const std::vector<std::string> notes = manifest.at("notes");
    std::vector<RunResult> runs;
    for (const Json& entry : summary.at("runs"))
    {
        RunResult& run = runs.emplace_back(ReadRunResult(entry));
        for (const std::string& note : notes)
        {
            if (note.rfind(run.folder + "/", 0) == 0)
            {
                run.cutTraces.push_back(ReadCutTrace(note.substr(run.folder.size() + 1)));
            }
        }
    }
    return {manifest.at("program"), scenario, Results(runs, scenario.GetSwept()), notes};
}

void
WriteTables(const Results& results, ResultsFolder& folder)
{
    folder.Write("summary.csv", MakeSummaryCsv(results));
    if (const std::string jobs = MakeJobsCsv(results); !jobs.empty())
    {
        folder.Write("jobs.csv", jobs);
    }
    if (HasRepetitions(results))
    {
        folder.Write("means.csv", MakeMeansCsv(results));
    }
    WriteLatexTables(results, folder);
}

void
Record::Write(ResultsFolder& folder, Json manifest) const
{
    Json summary = {{"format", STORED_FORMAT}, {"swept", results.GetSwept()}};
    for (const RunResult& run : results.GetRuns())
    {
        summary["runs"].push_back(ToJson(run));
        manifest["wall_seconds_per_run"].push_back(run.wallSeconds ? Json(*run.wallSeconds)
                                                                   : Json());
    }
    folder.Write("summary.json", ToFileText(summary));
    WriteTables(results, folder);
    manifest["format"] = STORED_FORMAT;
    manifest["program"] = program;
    manifest["flags"] = Json::object();
    if (scenario.IsGiven("scenario"))
    {
        manifest["flags"]["scenario"] = scenario.GetEntries().at("scenario").text;
    }
    for (const auto& [name, value] : scenario.ListFlags())
    {
        manifest["flags"][name] = value;
    }
    manifest["notes"] = notes;
    manifest["checksum"] = DigestValues(summary, manifest);
    folder.Write("manifest.json", ToFileText(manifest));
}

} // namespace ns3::themis
