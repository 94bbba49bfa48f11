// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-sim.h"

#include "exit-status.h"
#include "export/plan-export.h"
#include "export/workload-export.h"
#include "model/core/text.h"
#include "model/mpi/ranks.h"
#include "model/topology/links.h"
#include "results/figures/topology-figure.h"
#include "settings/arguments.h"
#include "settings/options.h"
#include "settings/run-settings.h"

#include "ns3/themis-results-helper.h"
#include "ns3/themis-sweep-helper.h"
#include "ns3/themis-topology-helper.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <iostream>

namespace ns3::themis
{

namespace
{

int
GetExitStatus(const std::vector<RunResult>& runs)
{
    const auto has = [&](auto test) { return std::any_of(runs.begin(), runs.end(), test); };
    return has([](const RunResult& run) { return run.badInput; }) ? BAD_INPUT
           : has([](const RunResult& run) { return !run.ok; })    ? UNFINISHED
                                                                  : 0;
}

/// \return the exit status
int
ReportSweep(const ResultsHelper& results, const std::vector<RunResult>& runs, bool isShard)
{
    const int status = GetExitStatus(runs);
    const auto finished =
        std::count_if(runs.begin(), runs.end(), [](const RunResult& run) { return run.ok; });
    if (status == BAD_INPUT && finished == 0)
    {
        results.PrintTroubles(runs);
    }
    else if (isShard)
    {
        results.PrintTroubles(runs);
        std::cout << "This shard finished " << finished << " of its " << runs.size()
                  << " runs. When all shards are done, "
                  << "repeat the command with --merge=FOLDERS in place of --shard.\n";
    }
    else
    {
        results.Write(runs);
    }
    return status;
}

/// \return a text that is the same for runs on the same network
std::string
IdentifyNetwork(const RunSettings& run)
{
    std::string text;
    for (uint32_t d = 0; d < run.topology->GetNDimensions(); ++d)
    {
        text += Spell(run.topology->GetDimension(d));
    }
    return run.topologyName + text;
}

/// Draws each network that a sweep has.
void
DrawTopologies(const Scenario& scenario)
{
    std::vector<Topology> topologies;
    std::set<std::string> seen;
    for (const RunSettings& run : Expand(scenario))
    {
        if (seen.insert(IdentifyNetwork(run)).second)
        {
            topologies.push_back(*run.topology);
        }
    }
    const Options options = ReadOptions(scenario);
    for (const std::filesystem::path& path :
         WriteTopologyFigures(topologies, options.picture.empty() ? options.out : options.picture))
    {
        std::cout << "The topology is drawn in " << path.string() << "\n";
    }
}

/// Writes the plan or the workload, if the scenario asks for one.
void
Export(const Scenario& scenario)
{
    const std::string path = ReadOptions(scenario).exported;
    if (!path.empty() && GetOwnRank() == 0)
    {
        Say((boost::iends_with(path, ".xml") ? ExportPlan : ExportWorkload)(Expand(scenario),
                                                                            path));
    }
}

/// Bad input, even if only one rank has it, ends all ranks with one message.
int
RunOnEachRank(const std::vector<std::string>& command)
{
    MpiSession session;
    std::optional<ResultsHelper> results;
    std::optional<SweepHelper> sweep;
    bool isShard = false;
    std::string complaint;
    try
    {
        Scenario scenario = ReadArguments({command.begin() + 1, command.end()});
        if (scenario.IsGiven("export") && !scenario.IsGiven("open"))
        {
            FitPlanToExport(scenario);
        }
        results.emplace(scenario).SetCommand(command);
        if (scenario.IsGiven("open"))
        {
            if (CountRanks() > 1)
            {
                throw InputError("--open needs no MPI");
            }
            session.Close();
            return GetExitStatus(results->Open());
        }
        if (ReadOptions(scenario).draws)
        {
            if (CountRanks() > 1)
            {
                throw InputError("--draw needs no MPI");
            }
            DrawTopologies(scenario);
            session.Close();
            return 0;
        }
        Scenario runs = scenario;
        runs.Set("export", "");
        sweep.emplace(runs);
        Export(scenario);
        isShard = ReadOptions(scenario).shard.has_value();
    }
    catch (const InputError& error)
    {
        complaint = GetOwnRank() == 0 ? error.what()
                                      : Concat("MPI rank ", GetOwnRank(), ": ", error.what());
    }
    try
    {
        for (const std::string& first : GatherFromRanks(complaint))
        {
            if (!first.empty())
            {
                throw InputError(first);
            }
        }
        CheckRanksAgree(sweep->GetFingerprint(), "has other flags, files or code");
    }
    catch (const InputError& error)
    {
        if (GetOwnRank() == 0)
        {
            Say(error.what());
        }
        session.Close();
        return BAD_INPUT;
    }
    const bool leads = GetOwnRank() == 0;
    for (const std::string& warning : leads ? sweep->GetWarnings() : std::vector<std::string>())
    {
        Say("warning: " + warning);
    }
    const std::vector<RunResult> runs = sweep->Run();
    session.Close();
    return leads ? ReportSweep(*results, runs, isShard) : 0;
}

} // namespace

int
RunThemisSim(int argc, char* argv[])
{
    ConfigureSimulator();
    return RunGuarded("themis-sim", [&] { return RunOnEachRank({argv, argv + argc}); });
}

} // namespace ns3::themis
