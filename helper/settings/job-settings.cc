// SPDX-License-Identifier: GPL-2.0-only

// The settings of jobs that share the network.

#include "job-file.h"
#include "model/cluster/aware-placement.h"
#include "model/core/units.h"
#include "scenario-file.h"
#include "setting.h"

#include <boost/algorithm/string/predicate.hpp>

namespace ns3::themis
{

namespace
{

constexpr uint32_t DEFAULT_CORES_PER_NPU = 8;

std::string
SetJobs(RunSettings& run, const std::string& text)
{
    if (!run.jobEntries)
    {
        run.jobEntries = std::make_shared<std::vector<Scenario::JobEntry>>(
            ReadJobFile(text, run.given, run.inputs.warnings));
    }
    run.traffic.jobs = MakeJobs(text, run);
    const Topology& topology = *run.topology;
    const uint32_t npus = topology.GetNDimensions() > 1 ? topology.GetDimension(0).size : 1;
    run.traffic.hosts = {npus, static_cast<double>(DEFAULT_CORES_PER_NPU * npus)};
    return text;
}

std::string
SetWeights(RunSettings& run, const std::string& text)
{
    constexpr double LARGEST = 1000;
    for (const std::string& part : SplitOutsideParentheses(text, '_'))
    {
        const bool negative = boost::starts_with(part, "-");
        const double size = ParseFraction(part.substr(negative), 0, LARGEST);
        run.placementWeights.push_back(negative ? -size : size);
    }
    if (run.placementWeights.size() != AwarePlacer::FEATURES)
    {
        throw InputError(Concat("it needs ", +AwarePlacer::FEATURES, " numbers, joined by _"));
    }
    return text;
}

} // namespace

std::vector<Setting>
ListJobSettings()
{
    using Text = Setting::Text;
    using Shown = Setting::Shown;
    const char* const jobs = "a scenario with jobs";
    const auto hasJobs = [](const RunSettings& run) { return run.HasJobs(); };
    return {
        Setting("job-file",
                "",
                "A YAML file with the key jobs. By default the scenario, if it has that key",
                SetJobs),
        Setting("host-npus",
                "",
                "How many consecutive NPUs share a host's CPU. By default those of dimension 1, or "
                "one if there is no other dimension",
                [](RunSettings& run, Text text) {
                    const uint32_t npus = ParseCount(text, 1, run.topology->GetNNpus());
                    run.traffic.hosts = {npus, static_cast<double>(DEFAULT_CORES_PER_NPU * npus)};
                    return npus;
                })
            .Needs(jobs, hasJobs)
            .Shows([](const RunSettings& run, Shown& value) {
                value = Setting::ToValue(run.traffic.hosts.npus);
            }),
        Setting("host-cores",
                "",
                Concat("The cores of a host, which prepare its jobs' input. By default ",
                       DEFAULT_CORES_PER_NPU,
                       " for each NPU"),
                [](RunSettings& run, Text text) {
                    return run.traffic.hosts.cores = ParseFraction(text, 0.01, 1e6);
                })
            .Needs(jobs, hasJobs)
            .Shows([](const RunSettings& run, Shown& value) { value = run.traffic.hosts.cores; }),
        Setting("staleness",
                "linear(0.5)",
                "What a stale gradient is worth to parameter servers: linear(C) for 1 / (1 + C x "
                "rounds), or table(1,0.8,...) by rounds",
                [](RunSettings& run, Text text) {
                    run.staleness = StalenessModel::Parse(text);
                    return text;
                })
            .Needs(jobs, hasJobs),
        Setting("failure-timeout",
                "10ms",
                "For how long a job may be cut off from one of its NPUs before it is killed and "
                "restarted",
                [](RunSettings& run, Text text) {
                    run.traffic.failureTimeoutPs = ParsePicoseconds(text);
                    CheckDuration(static_cast<double>(run.traffic.failureTimeoutPs));
                    return text;
                })
            .Needs(jobs, hasJobs),
        Setting(
            "alone",
            "1",
            "Whether each job is also simulated alone, for its slowdown. 0 saves half of the time",
            [](RunSettings& run, Text text) { return run.timesAlone = ParseSwitch(text); })
            .Needs(jobs, hasJobs),
        Setting("training-rounds",
                "16",
                "For how many rounds the placement strn-rl learns",
                [](RunSettings& run, Text text) {
                    return run.trainingRounds = ParseCount(text, 0, 100'000);
                })
            .Needs(jobs, hasJobs),
        Setting("weights",
                "",
                "The weights from which strn-rl starts, joined by _, as the key learned of a "
                "summary lists them",
                SetWeights)
            .Needs(jobs, hasJobs),
        Setting("search-trials",
                "90",
                "How many times the placement offline simulates the run, beside once for each "
                "other policy",
                [](RunSettings& run, Text text) {
                    return run.searchTrials = ParseCount(text, 0, 10'000);
                })
            .Needs(jobs, hasJobs),
        Setting("placement",
                "pack",
                "What chooses the NPUs of jobs: " + ListNames(GetPlacements().GetNames()),
                [](RunSettings& run, Text text) {
                    run.traffic.placement = GetPlacements().Find(text);
                    return run.placement = GetPlacements().Spell(text);
                })
            .Needs(jobs, hasJobs),
    };
}

} // namespace ns3::themis
