// SPDX-License-Identifier: GPL-2.0-only

#include "targets.h"

#include "helper/files/output-file.h"
#include "helper/nccl/nccl-options.h"
#include "helper/results/figures/figures.h"
#include "helper/results/record.h"
#include "helper/settings/arguments.h"
#include "helper/sweep/run-store.h"
#include "model/algorithm/msccl/msccl-pattern.h"
#include "model/algorithm/msccl/msccl-rehearsal.h"

#include "ns3/themis-sweep-helper.h"
#include "ns3/themis-topology-helper.h"

#include <boost/algorithm/string.hpp>
#include <fstream>

namespace ns3::themis
{

namespace
{

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// The working folder, for as long as the process lives.
struct Sandbox
{
    Sandbox()
    {
        if (!mkdtemp(path.data()))
        {
            throw std::logic_error("cannot make " + path);
        }
        fs::current_path(path);
        fs::copy(THEMIS_STORED_RESULTS, "stored", fs::copy_options::recursive);
        ConfigureSimulator();
    }

    ~Sandbox()
    {
        fs::remove_all(path);
    }

    std::string path = fs::temp_directory_path() / "themis-fuzz-XXXXXX";
};

void
Put(const fs::path& path, const std::string& bytes)
{
    std::ofstream(path, std::ios::binary) << bytes;
}

/// Keeps an input from naming files outside the folder, and from asking for help, which exits.
void
Confine(const std::string& bytes)
{
    const std::string text = boost::erase_all_copy(boost::to_lower_copy(bytes), "b/s");
    for (const char* word : {"/", "\\", "help", "-h\n", "-h=", "print", "version"})
    {
        if (boost::contains(text + "\n", word))
        {
            throw InputError("not tried");
        }
    }
}

Words
SplitLines(const std::string& bytes)
{
    // No argument of a program has a zero byte.
    const std::string text = boost::trim_copy(bytes.substr(0, bytes.find('\0')));
    Confine(text);
    Words lines;
    return boost::split(lines, text, boost::is_any_of("\n"));
}

/// All that themis-sim does before it simulates.
void
Check(const Words& flags)
{
    Scenario scenario;
    scenario.Set("topology", "Ring(2,100Gbps,1us)_Clos(4,100Gbps,1us,leaf=2,spines=2)");
    scenario.Set("scheduler", "themis");
    scenario.Overlay(ReadArguments(flags));
    const SweepHelper sweep(scenario);
}

/// The first line names one of a stored run's traces, which the rest replaces.
void
DrawTrace(const std::string& bytes)
{
    static const Record record = Record::Read("stored");
    const std::string name = bytes.substr(0, bytes.find('\n'));
    const fs::path path = "stored" / fs::path(record.results.GetRuns()[0].folder) / name;
    if (std::error_code ignored; !IsPlainName(name) || !fs::is_regular_file(path, ignored))
    {
        throw InputError("no trace");
    }
    const std::string before = ReadFile(path);
    const std::shared_ptr<void> restore(nullptr, [&](void*) { Put(path, before); });
    Put(path, bytes.substr(std::min(name.size() + 1, bytes.size())));
    Words notes;
    const Options options = ReadOptions(record.scenario);
    MakeFigures(record.results, "stored", options.traces, options.figures, notes);
}

/// The bytes are every file that describes a results folder.
void
OpenResults(const std::string& bytes)
{
    static const RunSettings run = ExpandOne({{"topology", "DGX-A100"}});
    const fs::path folder = "results";
    fs::create_directories(folder / RunStore::GetFolder(run));
    for (const std::string& name :
         Words{".themis-files", "summary.json", RunStore::GetFolder(run) + "/run.json"})
    {
        Put(folder / name, bytes);
    }
    Put(folder / "manifest.json", ReadFile("stored/manifest.json"));
    const ResultsFolder ledger(folder);
    RunStore(folder, TraceSettings()).Find(run);
    Record::Read(folder);
}

/// Two ranks have the same trace, or those before and after a "|".
void
ReadTraces(const std::string& bytes)
{
    const size_t bar = bytes.find('|');
    Put("t.0.et", bytes.substr(0, bar));
    Put("t.1.et", bytes.substr(bar + 1));
    Check({"--topology=FC(2,100Gbps,0)", "--workload=t"});
}

/// All that is done with an MSCCL file before its first packet.
void
ReadSchedule(const std::string& /* bytes */)
{
    const MscclPattern pattern("input");
    const MscclSchedule& schedule = pattern.GetSchedule();
    pattern.GetList(pattern.GetSize());
    pattern.FindFault(pattern.GetKind().value_or(CollectiveKind::ALL_REDUCE));
    Rehearse(schedule,
             {schedule.protocol, schedule.chunks, uint64_t{schedule.chunks} * 40'000},
             [](const MscclKernel::Move&, double) { return MoveTimes(); });
}

void
Dispatch(const std::string& target, const std::string& bytes)
{
    static const std::map<std::string, Words> files = {
        {"background", {"--background=flows(input)"}},
        {"batch-times", {"--scenario=replay.yaml"}},
        {"groups", {"--topology=FC(2,100Gbps,0)", "--workload=g", "--comm-groups=input"}},
        {"job-trace", {"--scenario=trace.yaml"}},
        {"kernels",
         {"--topology=FC(2,100Gbps,0)",
          "--workload=transformer(layers=1,hidden=64)",
          "--kernels=input"}},
        {"logical-dims", {"--topology=edges", "--logical-dims=input"}},
        {"mapping", {"--mapping=input"}},
        {"network", {"--topology=input"}},
        {"requests", {"--workload=serve(layers=2,hidden=256,requests=input)"}},
        {"sizes", {"--background=poisson(rate=1Gbps,sizes=input)"}},
        {"system", {"--system=input"}},
        {"workload", {"--workload=input"}}};
    static const std::map<std::string, std::function<void(const std::string&)>> others = {
        {"chakra", ReadTraces},
        {"flags", [](const std::string& text) { Check(SplitLines(text)); }},
        {"goal",
         [](const std::string& text) {
             Put("input.goal", text);
             Check({"--topology=FC(3,100Gbps,0)", "--workload=input.goal"});
         }},
        {"model",
         [](const std::string& text) {
             Put("config.json", text);
             Check({"--topology=FC(2,100Gbps,0)", "--workload=config.json"});
         }},
        {"msccl", ReadSchedule},
        {"nccl-flags", [](const std::string& text) { NcclOptions{SplitLines(text)}; }},
        {"nccl-log", [](const std::string&) { NcclLog::Read("input", std::nullopt); }},
        {"results", OpenResults},
        {"scenario",
         [](const std::string& text) {
             Confine(text);
             Check({"--scenario=input"});
         }},
        {"trace", DrawTrace}};
    Put("input", bytes);
    if (target == "job-trace")
    {
        Confine(bytes);
    }
    files.count(target) > 0 ? Check(files.at(target)) : others.at(target)(bytes);
}

/// What some targets need beside their input.
bool
PutCompanions()
{
    Put("edges", "5 1 4\n4\n0 4 1Gbps 1us 0\n1 4 1Gbps 1us 0\n2 4 1Gbps 1us 0\n3 4 1Gbps 1us 0\n");
    Put("replay.yaml", "jobs: [{npus: 2, compute: 1ms, stragglers: replay(input)}]");
    Put("trace.yaml", "jobs: [{trace: input, time-scale: 1e-3, compute: 1ms}]");
    for (const char* name : {"g.0.et", "g.1.et"})
    {
        Put(name, std::string("\0\6\10\1\30\4\70\1", 8)); // No metadata; node 1 computes for 1 us.
    }
    return true;
}

} // namespace

std::string
Feed(const std::string& target, const std::string& bytes)
{
    static const Sandbox sandbox;
    [[maybe_unused]] static const bool ready = PutCompanions();
    try
    {
        Dispatch(target, bytes);
        return "";
    }
    catch (const InputError& error)
    {
        return error.what();
    }
    catch (const OutputError& error)
    {
        return error.what();
    }
}

} // namespace ns3::themis
