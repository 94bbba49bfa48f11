// SPDX-License-Identifier: GPL-2.0-only

#include "workload-export.h"

#include "helper/formats/chakra-file.h"
#include "helper/formats/chakra.h"
#include "helper/settings/conflicts.h"
#include "helper/settings/run-facts.h"
#include "model/core/text.h"
#include "model/mpi/ranks.h"
#include "model/schedule/schedulers.h"
#include "workload-chakra.h"
#include "workload-goal-text.h"
#include "workload-goal.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/predicate.hpp>
#include <fstream>

namespace ns3::themis
{

namespace
{

bool
Exists(const std::filesystem::path& path)
{
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

void
CheckWorkload(const RunSettings& run)
{
    const GraphWorkload* graphs = run.traffic.jobs[0].GetGraphs();
    if (const char* cause = FindFirstCause(
            {{run.HasJobs(),
              "jobs get their NPUs as the run goes; export one job's workload alone"},
             {run.Serves(), "serving decides its batches as it runs, and so has no fixed schedule"},
             {run.HasFlows(),
              "flows have their own paths, classes and ends, which neither format has"},
             {!graphs, "a script's own workload decides what it does as it runs"},
             {graphs && graphs->ofGoal,
              "the workload is a GOAL schedule already, and has no collectives"}}))
    {
        throw InputError(cause);
    }
}

/// \return whether the Chakra traces of two runs would be the same
bool
HaveSameGraphs(const RunSettings& one, const RunSettings& other)
{
    const Job& first = one.traffic.jobs[0];
    const Job& second = other.traffic.jobs[0];
    const GraphWorkload& a = *first.GetGraphs();
    const GraphWorkload& b = *second.GetGraphs();
    const auto equal = [](const auto& x, const auto& y, auto test) {
        return std::equal(x.begin(), x.end(), y.begin(), y.end(), test);
    };
    return first.iterations == second.iterations && first.computeScale == second.computeScale &&
           (&a == &b ||
            (a.graphOfRank == b.graphOfRank && a.inputs == b.inputs &&
             a.eagerSends == b.eagerSends && !(a.graphs < b.graphs) && !(b.graphs < a.graphs) &&
             equal(a.groups,
                   b.groups,
                   [](const auto& x, const auto& y) { return x.List(0) == y.List(0); }) &&
             equal(a.tables, b.tables, [](const auto& x, const auto& y) { return *x == *y; })));
}

/// Refuses a name that is a folder's, or that of one of the run's inputs.
void
CheckTarget(const std::filesystem::path& path, const RunSettings& run)
{
    if (!Exists(path))
    {
        return;
    }
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    {
        throw InputError(Quote(path) + " exists, and is no plain file");
    }
    const std::vector<std::string>& inputs = run.inputs.checksums;
    if (!inputs.empty() && std::count(inputs.begin(), inputs.end(), DigestFile(path)) > 0)
    {
        throw InputError(Quote(path) + " is an input of this run; choose another name");
    }
}

bool
IsOwnTrace(const std::string& path)
{
    try
    {
        return ChakraFile(path).ReadWriter() == ChakraFile::Writer::THEMIS;
    }
    catch (const InputError&)
    {
        return false;
    }
}

/// A hidden folder in which files are made, so that they can appear together.
struct DraftFolder
{
    explicit DraftFolder(const std::filesystem::path& beside)
        : path(MakeDraftPath(beside))
    {
        MakeFolder(path);
    }

    DraftFolder(const DraftFolder&) = delete;

    ~DraftFolder()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    std::filesystem::path path;
};

std::string
ExportChakra(const std::vector<RunSettings>& runs, const std::string& prefix)
{
    const RunSettings& run = runs[0];
    const auto isSame = [&](const RunSettings& other) { return HaveSameGraphs(run, other); };
    if (!std::all_of(runs.begin(), runs.end(), isSame))
    {
        throw InputError("it writes one workload, and those of this sweep differ");
    }
    const uint32_t ranks = run.traffic.jobs[0].npus;
    const auto name = [&](uint32_t rank) { return Concat(prefix, ".", rank, ".et"); };
    const std::string groups = prefix + ".json";

    // What is left of an earlier trace would be read with the new one.
    std::vector<std::string> earlier;
    for (uint32_t rank = 0; rank < ranks || FindChakraFile(prefix, rank); ++rank)
    {
        for (const std::string& path : {name(rank), name(rank) + ".gz"})
        {
            CheckTarget(path, run);
            if (Exists(path) && !IsOwnTrace(earlier.emplace_back(path)))
            {
                throw InputError(Quote(path) + " is another tool's trace; choose another prefix");
            }
        }
    }
    CheckTarget(groups, run);
    if (Exists(groups) && earlier.empty())
    {
        throw InputError(
            Concat(Quote(groups),
                   " exists, and the trace's groups need that name; choose another prefix"));
    }

    ChakraWriter writer(run.traffic.jobs[0]);
    const DraftFolder drafts(groups);
    uint64_t nodes = 0;
    for (uint32_t rank = 0; rank < ranks; ++rank)
    {
        nodes += writer.WriteRank(rank, drafts.path / Concat(rank));
    }
    WriteFile(drafts.path / "groups", writer.DescribeGroups());
    // Without rank 0's file there is no trace, so that goes first and comes last.
    for (const std::string& path : earlier)
    {
        std::filesystem::remove(path);
    }
    std::filesystem::rename(drafts.path / "groups", groups);
    for (uint32_t rank = ranks; rank-- > 0;)
    {
        std::filesystem::rename(drafts.path / Concat(rank), name(rank));
    }
    return Concat("wrote ",
                  nodes,
                  " Chakra nodes to ",
                  prefix,
                  ".RANK.et for ",
                  ranks,
                  " ranks, and their groups to ",
                  groups);
}

std::string
ExportGoal(const std::vector<RunSettings>& runs, const std::filesystem::path& path)
{
    // Of the schedulers that are compared unless one is named, the last is written.
    const RunSettings& run = runs.back();
    const auto isLike = [&](const RunSettings& other) {
        return other.plan.scheduler == run.plan.scheduler || run.given.count("scheduler") > 0;
    };
    if (std::count_if(runs.begin(), runs.end(), isLike) > 1)
    {
        throw InputError("GOAL text has the messages of one run, and this is a sweep");
    }
    const bool planned = !ListDoings(run).collectives.empty();
    if (planned && GetSchedulers().Find(run.plan.scheduler).adapts)
    {
        throw InputError(Concat("the scheduler ",
                                run.plan.scheduler,
                                " changes its plan as it runs; name another, or export Chakra"));
    }
    if (CountRanks() > 1)
    {
        throw InputError("GOAL text is written by one process; leave out mpirun");
    }
    CheckTarget(path, run);
    OutputFile file(path);
    const uint64_t operations = WriteGoal(run, file);
    if (std::string first;
        !std::getline(std::ifstream(path), first) || first + "\n" != GoalText::HEADING)
    {
        SetAside(path);
    }
    file.Commit();
    return Concat("wrote ",
                  operations,
                  " GOAL operations to ",
                  path.string(),
                  planned ? ", with the messages of the scheduler " + run.plan.scheduler : "");
}

} // namespace

std::string
ExportWorkload(const std::vector<RunSettings>& runs, const std::filesystem::path& path)
{
    try
    {
        std::for_each(runs.begin(), runs.end(), CheckWorkload);
        const std::filesystem::path name = path.filename();
        if (name.empty() || name == "." || name == "..")
        {
            throw InputError(
                Concat(Quote(path), " is a folder; add a prefix for Chakra's files, or FILE.goal"));
        }
        if (boost::iends_with(name.string(), ".et") || boost::iends_with(name.string(), ".gz"))
        {
            throw InputError("give FILE.goal, or the PREFIX of Chakra's files PREFIX.RANK.et");
        }
        if (path.has_parent_path())
        {
            MakeFolder(path.parent_path());
        }
        return boost::iends_with(name.string(), ".goal") ? ExportGoal(runs, path)
                                                         : ExportChakra(runs, path.string());
    }
    catch (const InputError& error)
    {
        throw InputError(Concat("--export: ", error.what()));
    }
}

} // namespace ns3::themis
