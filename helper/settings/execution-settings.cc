// SPDX-License-Identifier: GPL-2.0-only

// The settings of how collectives are planned, and of how the traffic is played.

#include "helper/formats/machine-file.h"
#include "model/algorithm/algorithm-text.h"
#include "model/core/units.h"
#include "model/schedule/nccl/nccl-settings.h"
#include "model/schedule/schedulers.h"
#include "model/topology/crossings.h"
#include "model/topology/framing.h"
#include "schedule-files.h"
#include "setting.h"

#include "ns3/rng-seed-manager.h"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace ns3::themis
{

namespace
{

constexpr uint64_t MAX_JITTER_PS = 1'000'000'000'000;
/// The modulus of ns-3's generator, less one.
constexpr uint64_t MAX_RNG_SEED = 4'294'944'442;
constexpr uint64_t MAX_RNG_RUN = (1ULL << 49) - 1;

/// For a number that 0 or auto leaves to the planner.
uint32_t
ParseOrLeave(const std::string& text)
{
    return boost::iequals(text, AUTO) ? 0 : ParseCount(text, 0, MAX_CHUNKS);
}

std::string
SetAlgorithm(RunSettings& run, const std::string& text)
{
    TakeScheduleFiles(run, text);
    // Beside jobs there is a collective only if the user speaks of one.
    if (run.bare && (!run.HasJobs() || run.given.count("collective") + run.given.count("size") > 0))
    {
        ResolveAlgorithms(*run.topology, run.collective, text);
        CheckScheduleFiles(run, text);
    }
    run.namesAuto = NamesAlgorithm(text, AUTO);
    return run.plan.algorithm = SpellAlgorithms(text);
}

std::string
SetJitter(RunSettings& run, const std::string& text)
{
    run.jitterPs = ParsePicoseconds(text);
    if (run.jitterPs > MAX_JITTER_PS)
    {
        throw InputError(
            Concat(Quote(text), " is beyond the limit of ", FormatPicoseconds(MAX_JITTER_PS)));
    }
    return text;
}

} // namespace

bool
RunsNccl(const Scenario& scenario)
{
    const auto all = [&](const char* name, bool (*test)(const std::string&)) {
        return scenario.IsGiven(name) && std::all_of(scenario.GetEntries().at(name).values.begin(),
                                                     scenario.GetEntries().at(name).values.end(),
                                                     test);
    };
    const bool bare =
        all("costs", [](const std::string& text) { return boost::iequals(text, "none"); });
    return scenario.IsGiven("nccl") || (all("topology", NamesMachine) && !bare);
}

bool
OnlyServes(const Scenario& scenario)
{
    if (!scenario.IsGiven("workload") || scenario.IsGiven("job-file"))
    {
        return false;
    }
    const std::vector<std::string>& values = scenario.GetEntries().at("workload").values;
    return std::all_of(values.begin(), values.end(), [](const std::string& text) {
        return boost::iequals(boost::trim_copy(text.substr(0, text.find('('))), "serve");
    });
}

std::vector<Setting>
ListExecutionSettings()
{
    using Text = Setting::Text;
    using Shown = Setting::Shown;
    // The result of a bare collective shows what the planner chose in place of these words.
    return {
        Setting("algorithm",
                "",
                "How a stage runs in its dimension: " + ListNames(GetAlgorithms().GetNames()) +
                    ", auto or an MSCCL file FILE.xml; one for each dimension joined by _; or "
                    "flat-NAME over all NPUs. By "
                    "default what suits each dimension's wiring",
                SetAlgorithm)
            .StandsFor({"NpuApplication::Algorithm"})
            .Shows([](const RunSettings&, Shown& value) {
                value = value.value_or(std::string("usual"));
            }),
        Setting("chunks",
                "0",
                "Into how many chunks a collective is cut. With 0 or auto that follows its size "
                "and the network",
                [](RunSettings& run, Text text) {
                    run.namesAuto = run.namesAuto || boost::iequals(text, AUTO);
                    return run.plan.chunks = ParseOrLeave(text);
                })
            .StandsFor({"NpuApplication::Chunks"})
            .Shows([](const RunSettings& run, Shown& value) {
                const bool chosen = run.bare && !run.HasJobs() && !run.namesAuto;
                value = run.plan.chunks > 0 || chosen ? value : Shown(std::string(AUTO));
            }),
        Setting("window",
                "0",
                "How many stages of a collective a dimension has in flight. With 0 or auto that "
                "follows the chunks and the network. The Themis paper has --chunks=64 --window=8",
                [](RunSettings& run, Text text) { return run.plan.window = ParseOrLeave(text); })
            .StandsFor({"NpuApplication::Window"})
            .Shows([](const RunSettings& run, Shown& value) {
                value = run.plan.window > 0 ? value : Shown(std::string(AUTO));
            }),
        Setting("planned-rates",
                "",
                "The part of its bandwidth that the planner takes each dimension to deliver, such "
                "as 1_1_0.25. It does not change the links",
                [](RunSettings& run, Text text) {
                    ParseRates(text, *run.topology);
                    return run.plannedRates = text;
                })
            .StandsFor({"NpuApplication::PlannedRates"}),
        Setting("paths",
                PATHS_NAMES[0],
                "How a stage uses equal paths under ECMP: spread stripes each message over all, by "
                "queue "
                "pairs with chosen source ports; hashed has one queue pair for each peer",
                [](RunSettings& run, Text text) {
                    const size_t choice = Choose("use of paths", text, PATHS_NAMES);
                    run.plan.costs.spreads = choice == 0;
                    return PATHS_NAMES[choice];
                })
            .StandsFor({"NpuApplication::Paths"})
            .Needs("leaves and spines, a Dragonfly, or an edge list",
                   [](const RunSettings& run) { return MayHaveEqualPaths(*run.topology); }),
        Setting("nccl",
                "",
                "NCCL's variables, joined by +, such as ALGO=Ring/Tree+PROTO=^LL+NCHANNELS=8. "
                "Others are MIN_NCHANNELS, MAX_NCHANNELS, BUFFSIZE, IB_QPS_PER_CONNECTION and "
                "COLLNET_ENABLE. The environment is never read",
                [](RunSettings& run, Text text) {
                    NcclSettings::Parse(text);
                    return run.plan.nccl = text;
                })
            .StandsFor({"NpuApplication::Nccl"}),
        Setting("iterations",
                "1",
                "How often the collective or the workload runs. Each rank starts the next as soon "
                "as it has ended its own part. It multiplies each "
                "job's own iterations",
                [](RunSettings& run, Text text) {
                    return run.iterations = ParseCount(text, 1, MAX_ITERATIONS);
                })
            .OfTraffic(),
        Setting("fold",
                "auto",
                "auto simulates only once what is provably the same on many NPUs, or the same "
                "again later; off simulates every packet of every NPU",
                [](RunSettings& run, Text text) {
                    run.wantsSkip = run.folds = Choose("value", text, {"auto", "off"}) == 0;
                    return run.folds ? "auto" : "off";
                }),
        Setting("steady",
                "",
                "run simulates every iteration; skip stops simulating once iterations "
                "repeat exactly, and adds the rest to the results. By default skip, but run with "
                "--fold=off",
                [](RunSettings& run, Text text) {
                    run.wantsSkip = Choose("value", text, {"run", "skip"}) == 1;
                    return text;
                })
            .Shows([](const RunSettings& run, Shown& value) {
                value = std::string(run.wantsSkip ? "skip" : "run");
            }),
        Setting(
            "mtu",
            std::to_string(DEFAULT_PAYLOAD),
            Concat("The payload of a full packet, from ",
                   MIN_PAYLOAD,
                   " to ",
                   MAX_PAYLOAD,
                   " bytes"),
            [](RunSettings& run, Text text) {
                return run.plan.costs.payloadBytes =
                           ParseCount(std::to_string(ParseBytes(text)), MIN_PAYLOAD, MAX_PAYLOAD);
            })
            .StandsFor({"FabricNetDevice::Mtu"}),
        Setting("jitter",
                "0",
                "Each rank of the collective, the workload or a job starts at a random time up to "
                "this, such as 10us",
                SetJitter)
            .OfTraffic(),
    };
}

std::vector<Setting>
ListComparedSettings()
{
    using Text = Setting::Text;
    return {
        Setting("scheduler",
                "baseline,themis",
                "What plans the collectives: " + ListNames(GetSchedulers().GetNames()) +
                    ". On a real machine, or with --nccl, the default is nccl,themis. For "
                    "--workload=serve it is one of them: nccl there, and else themis. With an "
                    "MSCCL file alone it is baseline",
                [](RunSettings& run, Text text) {
                    return run.plan.scheduler = GetSchedulers().Spell(text);
                })
            .DefaultsTo([](const Scenario& scenario) -> std::string {
                if (OnlyServes(scenario))
                {
                    return RunsNccl(scenario) ? "nccl" : "themis";
                }
                if (RunsOnlyFiles(scenario) && !scenario.IsGiven("nccl"))
                {
                    return "baseline";
                }
                return RunsNccl(scenario) ? "nccl,themis" : "";
            })
            .StandsFor({"NpuApplication::Scheduler"}),
        Setting("intra",
                "",
                "The order of the stages within a dimension: scf (smallest chunk first) or fifo. "
                "By default fifo for the baseline and scf for themis; the other schedulers choose",
                [](RunSettings& run, Text text) {
                    return run.plan.intra = INTRA_NAMES[Choose("policy", text, INTRA_NAMES)];
                })
            .StandsFor({"NpuApplication::Intra"})
            .Shows([](const RunSettings& run, Setting::Shown& value) {
                const bool open = !value && GetSchedulers().Find(run.plan.scheduler).searches;
                value = std::string(
                    open ? AUTO : INTRA_NAMES[static_cast<size_t>(run.plan.ResolveIntra())]);
            }),
        Setting("RngSeed",
                std::to_string(RngSeedManager::GetSeed()),
                "The seed of ns-3's random streams",
                [](RunSettings& run, Text text) {
                    return run.rngSeed = ParseCount(text, 1, MAX_RNG_SEED);
                }),
        Setting(
            "RngRun",
            std::to_string(RngSeedManager::GetRun()),
            "The run number of ns-3's random streams. Several give means and confidence intervals",
            [](RunSettings& run, Text text) {
                return run.rngRun = ParseCount(text, 0, MAX_RNG_RUN);
            }),
    };
}

} // namespace ns3::themis
