// SPDX-License-Identifier: GPL-2.0-only

// The settings of jobs that share the network.

#include "job-file.h"
#include "model/core/units.h"
#include "scenario-file.h"
#include "setting.h"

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
        Setting("training-rounds",
                "16",
                "For how many rounds the placement strn-rl learns",
                [](RunSettings& run, Text text) {
                    return run.trainingRounds = ParseCount(text, 1, 100'000);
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
