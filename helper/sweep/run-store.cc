// SPDX-License-Identifier: GPL-2.0-only

#include "run-store.h"

#include "helper/results/report/link-map.h"
#include "helper/results/result-fields.h"
#include "helper/version.h"
#include "model/mpi/ranks.h"

#include <chrono>
#include <iostream>

namespace ns3::themis
{

namespace
{

const char* const RECORD = "run.json";
constexpr int RECORD_FORMAT = 1;

/// \return all that the result depends on, beyond the flags
Json
DescribeOrigin()
{
    Json origin = {{"source", SOURCE_HASH}, {"ns-3", NS3_RELEASE}};
    // Another program may bring schedulers or workloads of its own, and have changed them since.
    static const std::string program = [] {
        std::error_code ignored;
        const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe", ignored);
        return path.filename().string().find("themis-sim") == std::string::npos ? DigestFile(path)
                                                                                : "";
    }();
    if (!program.empty())
    {
        origin["program"] = program;
    }
    for (const char* name : {"NS_ATTRIBUTE_DEFAULT", "NS_GLOBAL_VALUE"})
    {
        if (const char* value = std::getenv(name))
        {
            origin[name] = Digest(value);
        }
    }
    return origin;
}

/// Text from a binary file may have come into a message, and need not be UTF-8.
std::string
DigestJson(const Json& json)
{
    return Digest(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

/// \return a record, or null if there is none that can be trusted
Json
ReadRecord(const std::filesystem::path& folder)
{
    Json record = ParseJson(ReadFile(folder / RECORD));
    if (!record.is_object() || record["format"] != RECORD_FORMAT || !record["files"].is_object())
    {
        return {};
    }
    const Json checksum = record["checksum"];
    record.erase("checksum");
    if (checksum != DigestJson(record))
    {
        return {};
    }
    const auto files = record["files"].items();
    return std::all_of(files.begin(),
                       files.end(),
                       [](const auto& file) { return IsPlainName(file.key()); })
               ? record
               : Json();
}

void
WriteRecord(const std::filesystem::path& folder, Json record)
{
    record["checksum"] = DigestJson(record);
    WriteFile(folder / RECORD, ToFileText(record));
}

bool
IsUnchanged(const std::filesystem::path& path, const Json& checksum)
{
    return checksum == DigestFile(path);
}

bool
IsWhole(const std::filesystem::path& folder, const Json& record)
{
    const auto files = record.at("files").items();
    return std::all_of(files.begin(), files.end(), [&](const auto& file) {
        return IsUnchanged(folder / file.key(), file.value());
    });
}

/// Makes room for a run with these traces. It removes only what that run will write again.
void
Clear(const std::filesystem::path& folder, const Json& traces)
{
    Json record = ReadRecord(folder);
    if (record.is_null())
    {
        SetAside(folder / RECORD);
        return;
    }
    // Every run has a map of its links, which is no trace.
    const bool other =
        record["traces"] != traces && record["files"].size() > record["files"].count(LINK_MAP_FILE);
    const std::filesystem::path earlier = NameEarlierFolder(folder);
    const auto putAway = [&](const std::string& name) {
        if (other)
        {
            std::filesystem::rename(folder / name, earlier / name);
        }
        else
        {
            std::filesystem::remove(folder / name);
        }
    };
    if (other)
    {
        MakeFolder(earlier);
        std::cerr << Concat("The files of an earlier --trace are kept in ", earlier.string(), "\n");
    }
    putAway(RECORD);
    for (const auto& file : record["files"].items())
    {
        IsUnchanged(folder / file.key(), file.value()) ? putAway(file.key())
                                                       : SetAside(folder / file.key());
    }
}

} // namespace

RunStore::RunStore(std::filesystem::path results, const TraceSettings& traces)
    : m_results(std::move(results)),
      m_traces(traces)
{
}

std::string
RunStore::GetFolder(const RunSettings& settings)
{
    return Concat("runs/",
                  settings.plan.scheduler,
                  "-",
                  DigestJson(Json::array({ToJson(settings.shown),
                                          settings.verify,
                                          settings.explain,
                                          settings.inputs.checksums,
                                          DescribeOrigin()})));
}

bool
RunStore::HasTraces(const std::string& folder) const
{
    Json record = ReadRecord(m_results / folder);
    // Other code may describe the same traces in other words.
    return !record.is_null() && IsWhole(m_results / folder, record) &&
           (record["origin"] != DescribeOrigin() || record["traces"] == m_traces.GetFingerprint());
}

std::optional<Json>
RunStore::Find(const RunSettings& settings) const
{
    const std::filesystem::path folder = m_results / GetFolder(settings);
    Json record = ReadRecord(folder);
    if (record.is_null() || record["origin"] != DescribeOrigin() ||
        record["flags"] != ToJson(settings.shown))
    {
        return std::nullopt;
    }
    // Without a wish for traces any will do, and those that are there stay.
    if (m_traces.IsAnythingOn() &&
        (record["traces"] != m_traces.GetFingerprint() || !IsWhole(folder, record)))
    {
        return std::nullopt;
    }
    return record;
}

RunStore::Draft::Draft(const RunStore& store, const RunSettings& settings)
    : files(store.m_results / GetFolder(settings), store.m_traces.rowLimit),
      m_settings(settings),
      m_folder(store.m_results / GetFolder(settings)),
      m_traces(store.m_traces.GetFingerprint())
{
    if (GetOwnRank() == 0)
    {
        m_lock.emplace(m_folder);
    }
    if (CountRanks() > 1) // There is no parent process to tidy up, and any rank's end ends all.
    {
        RemoveDraftsOnSignals();
    }
}

void
RunStore::Draft::Commit(RunResult& result)
{
    result.folder = GetFolder(m_settings);
    if (GetOwnRank() > 0)
    {
        return;
    }
    Clear(m_folder, m_traces);
    const Json checksums = files.Commit();
    result.wallSeconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
    for (const std::string& note : files.GetNotes())
    {
        result.cutTraces.push_back(ReadCutTrace(note));
    }
    WriteRecord(m_folder,
                {{"format", RECORD_FORMAT},
                 {"origin", DescribeOrigin()},
                 {"flags", ToJson(m_settings.shown)},
                 {"traces", m_traces},
                 {"files", checksums},
                 {"notes", files.GetNotes()},
                 {"wall_seconds", *result.wallSeconds},
                 {"run", ToJson(result)}});
    m_lock.reset();
}

bool
RunStore::Import(const RunSettings& settings, const RunStore& other) const
{
    std::optional<Json> record = other.Find(settings);
    if (!record)
    {
        return false;
    }
    const std::filesystem::path folder = m_results / GetFolder(settings);
    const FolderLock lock(folder);
    Clear(folder, (*record)["traces"]);
    for (const auto& file : (*record)["files"].items())
    {
        const std::filesystem::path source = other.m_results / GetFolder(settings) / file.key();
        if (IsUnchanged(source, file.value()))
        {
            SetAside(folder / file.key());
            CopyFile(source, folder / file.key());
        }
    }
    WriteRecord(folder, *record);
    return true;
}

} // namespace ns3::themis
