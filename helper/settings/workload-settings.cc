// SPDX-License-Identifier: GPL-2.0-only

// The settings of the collective or the workload that a run has beside any jobs.

#include "helper/formats/kernel-table.h"
#include "helper/formats/mapping-file.h"
#include "helper/formats/workload-file.h"
#include "model/core/units.h"
#include "model/workload/models/npu-sheets.h"
#include "schedule-files.h"
#include "setting.h"
#include "traffic.h"

#include <boost/algorithm/string/predicate.hpp>

namespace ns3::themis
{

namespace
{

constexpr double MAX_SKEW = 10;
/// An uneven all-to-all has a size for each pair.
constexpr uint32_t MAX_SKEWED_NPUS = 4096;

bool
IsBare(const RunSettings& run)
{
    return run.bare;
}

bool
HasWorkload(const RunSettings& run)
{
    return run.workload != nullptr;
}

bool
HasTasks(const RunSettings& run)
{
    return run.HasJob([](const Job& job) { return job.GetGraphs() && job.GetGraphs()->ofTasks; });
}

bool
HasGoal(const RunSettings& run)
{
    return run.HasJob([](const Job& job) { return job.GetGraphs() && job.GetGraphs()->ofGoal; });
}

bool
HasModel(const RunSettings& run)
{
    return run.HasJob([](const Job& job) { return job.GetGraphs() && job.GetGraphs()->training; });
}

bool
HasModelOrServes(const RunSettings& run)
{
    return HasModel(run) || run.Serves();
}

/// A workload that is no graph may time its own kernels.
bool
MayHaveShape(const RunSettings& run)
{
    return HasModel(run) || run.HasJob([](const Job& job) {
        return !job.GetGraphs() && job.role == Job::Role::EXCLUSIVE;
    });
}

/// \param key of a generated model
Setting
MakeDegreeSetting(const std::string& key, const std::string& what)
{
    return Setting(key,
                   "",
                   Concat("The ", what, " of a generated model, as its key ", key, " gives them"),
                   [key](RunSettings& run, Setting::Text text) {
                       return run.workloadOptions.degrees[key] =
                                  ParseCount(text, 1, run.topology->GetNNpus());
                   })
        .Needs("a generated model, such as --workload=llama3-70b",
               key == "tp" || key == "ep" ? HasModelOrServes : HasModel);
}

std::string
SetWorkload(RunSettings& run, const std::string& text)
{
    run.bare = false;
    if (boost::iequals(text, "none"))
    {
        return "none";
    }
    run.workload =
        ReadWorkload(text, {*run.topology, CountMappedRanks(run), run.workloadOptions}, run.inputs);
    return run.workloadName = text;
}

std::string
SetCollective(RunSettings& run, const std::string& text)
{
    if (boost::iequals(text, "none"))
    {
        run.bare = false;
        return "none";
    }
    return ToString(run.collective = ParseCollectiveKind(text));
}

double
SetSkew(RunSettings& run, const std::string& text)
{
    run.skew = ParseFraction(text, 0, MAX_SKEW);
    if (run.skew > 0 && (run.collective != CollectiveKind::ALL_TO_ALL ||
                         run.topology->GetNNpus() > MAX_SKEWED_NPUS))
    {
        throw InputError(Concat("it is for an all-to-all of at most ", MAX_SKEWED_NPUS, " NPUs"));
    }
    return run.skew;
}

std::string
SetSize(RunSettings& run, const std::string& text)
{
    const uint64_t bytes = ParseBytes(text);
    if (run.collective != CollectiveKind::BARRIER)
    {
        CheckSize(run.bytes = bytes);
    }
    return text;
}

} // namespace

std::vector<Setting>
ListWorkloadSettings()
{
    using Text = Setting::Text;
    using Shown = Setting::Shown;
    const char* const bare = "a bare collective, and is not for a workload";
    const char* const shaped = "a workload that is generated from a model's shape";
    const char* const tasks = "a task program, such as --workload=stencil";
    return {
        Setting("mapping",
                "",
                "A file that lists the NPU of each rank of the collective or the workload. The "
                "other NPUs are left to jobs, or stay idle",
                [](RunSettings& run, Text text) {
                    run.mapping = ReadMapping(text, run.topology->GetNNpus());
                    run.inputs.AddFile(text);
                    return text;
                }),
        Setting("peak-flops",
                "",
                "An NPU's operations a second, for compute that is given as operations. By default "
                "those of the network's NPU, or else an A100's",
                [](RunSettings& run, Text text) {
                    return run.workloadOptions.roofline.flopsPerSecond =
                               ParseFraction(text, 1e6, 1e21);
                })
            .Shows([](const RunSettings& run, Shown& value) {
                const double peak =
                    FillRoofline(run.workloadOptions.roofline, *run.topology).flopsPerSecond;
                value = peak > 0 ? Shown(peak) : value;
            }),
        Setting("memory-bandwidth",
                "",
                "The rate of an NPU's memory, such as 2TB/s, which also limits compute that is "
                "given as operations. By default that of the network's NPU, or else an A100's",
                [](RunSettings& run, Text text) {
                    const double rate = run.workloadOptions.roofline.bytesPerSecond =
                        static_cast<double>(ParseRate(text)) / 8;
                    return rate > 0 ? text : throw InputError("it must be above 0");
                })
            .Shows([](const RunSettings& run, Shown& value) {
                const double peak =
                    FillRoofline(run.workloadOptions.roofline, *run.topology).bytesPerSecond;
                value = !value && peak > 0 ? Shown(Concat(peak / 1e9, "GB/s")) : value;
            }),
        Setting("memory",
                "",
                "The size of an NPU's memory, such as 80GiB, which a generated model must fit. By "
                "default that of the network's NPU, or else an A100's",
                [](RunSettings& run, Text text) {
                    run.workloadOptions.memoryBytes = static_cast<double>(ParseBytes(text));
                    return run.workloadOptions.memoryBytes > 0
                               ? text
                               : throw InputError("it must be above 0");
                })
            .Needs(shaped, MayHaveShape),
        Setting(
            "generation",
            "",
            "That of the NPU, which sets a generated model's efficiency and whether it has FP8: " +
                ListNames(GENERATION_NAMES) +
                ". By default that of the network's NPU, or else ampere",
            [](RunSettings& run, Text text) {
                const size_t index = Choose("generation", text, GENERATION_NAMES);
                run.workloadOptions.generation = static_cast<Generation>(index);
                return GENERATION_NAMES[index];
            })
            .Needs(shaped, MayHaveShape),
        Setting("kernels",
                "",
                "A CSV file of measured kernels, which time a generated model in place of the "
                "NPU's efficiency curve",
                [](RunSettings& run, Text text) {
                    run.workloadOptions.kernels =
                        std::make_shared<std::vector<MeasuredKernel>>(ReadKernelTable(text));
                    run.inputs.AddFile(text);
                    return text;
                })
            .Needs(shaped, MayHaveShape),
        MakeDegreeSetting("tp", "tensor-parallel ranks"),
        MakeDegreeSetting("cp", "context-parallel ranks"),
        MakeDegreeSetting("ep", "expert-parallel ranks"),
        MakeDegreeSetting("pp", "pipeline stages"),
        Setting("roofline",
                "",
                "1 times a Chakra trace's compute by its operations, and 0 by its durations. By "
                "default a node's duration counts if it has one",
                [](RunSettings& run, Text text) {
                    return run.workloadOptions.byRoofline.emplace(ParseSwitch(text));
                }),
        Setting("comm-groups",
                "",
                "A Chakra trace's JSON file of process groups. By default PREFIX.json",
                [](RunSettings& run, Text text) { return run.workloadOptions.groupsFile = text; })
            .Needs("a --workload", HasWorkload),
        Setting("workload-header",
                "",
                "The first line, such as DATA, for a layer file that has only rows",
                [](RunSettings& run, Text text) { return run.workloadOptions.header = text; })
            .Needs("a --workload", HasWorkload),
        Setting("eager-limit",
                Concat(WorkloadOptions().eagerBytes),
                "The largest send of a GOAL schedule that ends without waiting for its receive, as "
                "LogGOPSim's S",
                [](RunSettings& run, Text text) {
                    return run.workloadOptions.eagerBytes = ParseBytes(text);
                })
            .Needs("a GOAL file as --workload", HasGoal),
        Setting("control",
                "replicated",
                "Who finds a task program's dependences: each rank for itself (replicated), or "
                "rank 0 for all (central)",
                [](RunSettings& run, Text text) {
                    const std::vector<std::string> names = {"replicated", "central"};
                    const size_t choice = Choose("control", text, names);
                    run.workloadOptions.control.central = choice == 1;
                    return names[choice];
                })
            .Needs(tasks, HasTasks),
        Setting("analysis-time",
                FormatPicoseconds(Control().analysisPs),
                "The CPU time that it takes to find the dependences of one task",
                [](RunSettings& run, Text text) {
                    run.workloadOptions.control.analysisPs = ParsePicoseconds(text);
                    return text;
                })
            .Needs(tasks, HasTasks),
        Setting("workload",
                "",
                "What runs in place of one collective: a layer file, a flow file, a GOAL file, a "
                "Hugging Face config.json, the prefix of a "
                "Chakra trace, none, or one of " +
                    ListNames(GetWorkloads().GetNames()) + ", some of which take (key=value,...)",
                SetWorkload),
        Setting("compute-scale",
                "1",
                "Multiplies the compute times of the workload and of every job",
                [](RunSettings& run, Text text) {
                    return run.computeScale = ParseFraction(text, 0, 1e6);
                }),
        Setting("collective",
                "all-reduce",
                "all-reduce, reduce-scatter, all-gather, all-to-all, broadcast, reduce, gather, "
                "scatter, barrier or none. By default that of an MSCCL file in --algorithm",
                SetCollective)
            .DefaultsTo(ChooseFileCollective)
            .Shows([](const RunSettings& run, Shown& value) {
                value = run.bare || run.given.count("collective") > 0 ? value
                                                                      : Shown(std::string("mixed"));
            }),
        Setting("root",
                "0",
                "The rank at the root of a broadcast, reduce, gather or scatter",
                [](RunSettings& run, Text text) {
                    return run.root = ParseCount(text, 0, CountMappedRanks(run) - 1);
                })
            .DefaultsTo(ChooseFileRoot)
            .Needs(bare, IsBare),
        Setting("skew",
                "0",
                Concat("Makes an all-to-all of up to ",
                       MAX_SKEWED_NPUS,
                       " NPUs uneven: rank j gets a part in proportion to 1 / (j + 1)^skew"),
                SetSkew)
            .Needs(bare, IsBare),
        Setting("size",
                "100MiB",
                "The collective's whole buffer, as nccl-tests counts it, and so the output of an "
                "all-gather: 100MiB, 1GB or 4096",
                SetSize)
            .Needs(bare, IsBare),
    };
}

} // namespace ns3::themis
