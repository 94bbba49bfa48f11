// SPDX-License-Identifier: GPL-2.0-only

#include "themis-sweep-helper.h"

#include "helper/files/folder-turn.h"
#include "helper/results/result-fields.h"
#include "helper/run/simulate.h"
#include "helper/run/summary.h"
#include "helper/settings/idle-flags.h"
#include "helper/settings/options.h"
#include "helper/settings/swept-columns.h"
#include "model/mpi/partition.h"
#include "model/mpi/ranks.h"
#include "process-pool.h"
#include "run-store.h"

#include "ns3/node-list.h"
#include "ns3/simulator.h"

#include <iostream>
#include <unistd.h>

namespace ns3::themis
{

namespace
{

/// \return roughly how much work a run is, so that the longest can start first
double
EstimateWork(const RunSettings& run)
{
    const double perByte = run.fidelity == "train" ? 0 : 1.0 / run.plan.costs.payloadBytes;
    double work = 0;
    for (const Job& job : run.traffic.jobs)
    {
        double packets = 1;
        for (size_t i = 0; job.GetGraphs() && i < job.GetGraphs()->graphs[0].operations.size(); ++i)
        {
            const Operation& operation = job.GetGraphs()->graphs[0].operations[i];
            packets += operation.Communicates() ? static_cast<double>(operation.amount) * perByte +
                                                      100 * (run.plan.chunks + 1)
                                                : 0;
        }
        work += packets * job.npus * job.iterations;
    }
    return work;
}

/// \throws InputError unless a folder is there or can be made there
void
CheckFolder(const std::string& name, const std::string& origin)
{
    if (name.empty())
    {
        throw InputError(origin + "the name is empty");
    }
    std::error_code ignored;
    std::filesystem::path nearest = std::filesystem::absolute(name);
    while (!std::filesystem::exists(nearest, ignored) && nearest.has_relative_path())
    {
        nearest = nearest.parent_path();
    }
    if (access((nearest / ".").c_str(), W_OK | X_OK) != 0)
    {
        const std::string cause = std::generic_category().message(errno);
        throw InputError(Concat(origin, "cannot use ", Quote(name), " as a folder: ", cause));
    }
}

/// On an MPI rank other than 0: takes part in each simulation that rank 0 starts.
void
FollowRankZero(const std::vector<RunSettings>& runs, const TraceSettings& traces)
{
    for (std::string index; !(index = GatherFromRanks("")[0]).empty();)
    {
        try
        {
            RunFiles none({}, 0);
            Simulate(runs.at(std::stoul(index)), traces, none, [](double) {});
        }
        catch (const InputError&)
        { // Rank 0 has met the same, and reports it.
        }
    }
}

} // namespace

struct SweepHelper::State
{
    std::vector<size_t> ListOwnRuns() const;
    /// \return the runs that a store lacks, and where each is \throws InputError if one is nowhere
    std::vector<std::pair<const RunSettings*, RunStore>> PlanMerge(const RunStore& store) const;
    std::vector<RunResult> Run();

    Scenario scenario;
    std::vector<RunSettings> runs;
    Options options;
    std::unique_ptr<FolderTurn> turn;
};

SweepHelper::SweepHelper(const Scenario& scenario)
    : m_state(std::make_unique<State>(
          State{scenario, Expand(scenario), ReadOptions(scenario), nullptr}))
{
    m_state->options.RefuseProgramFlags();
    for (size_t i = 0; i < m_state->runs.size() && CountRanks() > 1; ++i)
    {
        const Topology& topology = *m_state->runs[i].topology;
        Partition(topology, *GetGraph(topology), CountRanks());
    }
    if (GetOwnRank() == 0)
    {
        CheckFolder(m_state->options.out, scenario.Locate("out"));
    }
    m_state->options.figures.Check(m_state->runs[0].topology->GetNNpus());
}

SweepHelper::~SweepHelper() = default;

std::vector<std::string>
SweepHelper::GetWarnings() const
{
    return ListWarnings(m_state->scenario, m_state->runs);
}

std::vector<size_t>
SweepHelper::State::ListOwnRuns() const
{
    // Dealt in turn, so that each shard gets its part of the large runs.
    const auto [number, count] = options.shard.value_or(std::pair(1, 1));
    std::vector<size_t> indices;
    for (size_t i = number - 1; i < runs.size(); i += count)
    {
        indices.push_back(i);
    }
    return indices;
}

std::vector<std::pair<const RunSettings*, RunStore>>
SweepHelper::State::PlanMerge(const RunStore& store) const
{
    std::vector<std::pair<const RunSettings*, RunStore>> imports;
    std::vector<std::string> missing;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        if (store.Find(runs[i]))
        {
            continue;
        }
        const auto source =
            std::find_if(options.merged.begin(),
                         options.merged.end(),
                         [&](const std::string& folder) {
                             return RunStore(folder, options.traces).Find(runs[i]).has_value();
                         });
        if (source == options.merged.end())
        {
            missing.push_back(std::to_string(i + 1));
        }
        else
        {
            imports.emplace_back(&runs[i], RunStore(*source, options.traces));
        }
    }
    if (const size_t count = missing.size(); count > 0)
    {
        missing.resize(std::min<size_t>(count, 20));
        throw InputError(Concat("--merge: ",
                                count,
                                " of the ",
                                runs.size(),
                                " runs are in none of the folders (",
                                ListNames(missing),
                                count > missing.size() ? ", ..." : "",
                                "); every shard needs the same flags (those for traces too) and "
                                "release, and must have finished"));
    }
    return imports;
}

std::vector<RunResult>
SweepHelper::State::Run()
{
    const std::filesystem::path folder = options.out;
    const RunStore store(folder, options.traces);
    if (std::error_code ignored;
        !options.merged.empty() && !std::filesystem::exists(folder, ignored))
    {
        PlanMerge(store); // A refusal leaves no new folder behind.
    }
    turn.reset(); // Or a second call would wait for the first.
    turn = std::make_unique<FolderTurn>(
        folder,
        options.shard ? std::optional(options.traces.GetFingerprint()) : std::nullopt);
    if (!options.merged.empty())
    {
        for (const auto& [run, source] : PlanMerge(store))
        {
            store.Import(*run, source);
        }
    }
    const std::vector<size_t> own = ListOwnRuns();
    std::vector<Task> tasks;
    std::map<size_t, size_t> taskOfRun;
    std::map<size_t, std::optional<Json>> records; // Finding one reads all of its traces.
    for (size_t i : own)
    {
        if (const RunSettings& run = runs[i]; !(records[i] = store.Find(run)))
        {
            taskOfRun[i] = tasks.size();
            tasks.push_back(
                {EstimateWork(run), [this, &store, &run, i](const Task::Progress& progress) {
                     RunStore::Draft draft(store, run);
                     if (!store.Find(run)) // Another command may have made it meanwhile.
                     {
                         GatherFromRanks(std::to_string(i)); // Has the other ranks join in.
                         RunResult result = Simulate(run, options.traces, draft.files, progress);
                         draft.Commit(result);
                     }
                 }});
        }
    }
    if (tasks.size() < own.size() && options.merged.empty())
    {
        std::cerr << own.size() - tasks.size() << " of " << own.size()
                  << " runs are finished already\n";
    }
    const std::vector<Outcome> outcomes =
        CountRanks() > 1
            ? RunHere(tasks)
            : RunInProcesses(tasks, options.processes > 0 ? options.processes : CountProcessors());
    GatherFromRanks("");

    std::vector<RunResult> results;
    for (size_t i : own)
    {
        const Outcome outcome = taskOfRun.count(i) > 0 ? outcomes[taskOfRun[i]] : Outcome();
        std::optional<Json>& record = records[i];
        if (!record && outcome.error.empty())
        {
            record = store.Find(runs[i]);
        }
        if (std::error_code ignored;
            !record && std::filesystem::exists(folder / RunStore::GetFolder(runs[i]), ignored))
        {
            const FolderLock tidy(folder /
                                  RunStore::GetFolder(runs[i])); // Removes a dead process's drafts.
        }
        RunResult& result =
            results.emplace_back(record ? ReadRunResult(record->at("run")) : BeginResult(runs[i]));
        if (!record)
        {
            result.lost = true;
            result.badInput = outcome.badInput;
            result.error = outcome.error.empty() ? "its record has gone" : outcome.error;
            continue;
        }
        result.wallSeconds = record->at("wall_seconds").get<double>();
        for (const Json& note : options.traces.IsAnythingOn() ? record->at("notes") : Json::array())
        {
            result.cutTraces.push_back(ReadCutTrace(ToPlainText(note)));
        }
    }
    AddSweptColumns(scenario, own, results);
    return results;
}

std::vector<RunResult>
SweepHelper::Run()
{
    if (GetOwnRank() > 0)
    {
        FollowRankZero(m_state->runs, m_state->options.traces);
        return {};
    }
    // Asking makes a simulator, which under MPI would be of the wrong kind.
    if (CountRanks() == 1 && (NodeList::GetNNodes() > 0 || !Simulator::Now().IsZero()))
    {
        throw InputError("a sweep needs an empty simulator; call Simulator::Destroy first");
    }
    return m_state->Run();
}

std::string
SweepHelper::GetFingerprint() const
{
    std::string all = m_state->options.traces.GetFingerprint();
    for (const RunSettings& run : m_state->runs)
    {
        all += RunStore::GetFolder(run);
    }
    return Digest(all);
}

} // namespace ns3::themis
