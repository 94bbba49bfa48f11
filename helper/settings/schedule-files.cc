// SPDX-License-Identifier: GPL-2.0-only

#include "schedule-files.h"

#include "model/algorithm/algorithm-text.h"
#include "model/algorithm/msccl/msccl-kernel.h"
#include "model/algorithm/msccl/msccl-pattern.h"
#include "model/core/units.h"

namespace ns3::themis
{

namespace
{

/// \return what a scenario's algorithms say, up to a faulty one, which is reported in its own turn
std::vector<AlgorithmChoice>
ListAlgorithmChoices(const Scenario& scenario)
{
    std::vector<AlgorithmChoice> all;
    try
    {
        for (size_t i = 0; scenario.IsGiven("algorithm") &&
                           i < scenario.GetEntries().at("algorithm").values.size();
             ++i)
        {
            const std::vector<AlgorithmChoice> more =
                SplitAlgorithms(scenario.GetEntries().at("algorithm").values[i]);
            all.insert(all.end(), more.begin(), more.end());
        }
    }
    catch (const InputError&)
    {
        return all;
    }
    return all;
}

const MscclPattern*
FindFirstFile(const Scenario& scenario)
{
    for (const AlgorithmChoice& choice : ListAlgorithmChoices(scenario))
    {
        if (const auto path = std::find_if(choice.names.begin(), choice.names.end(), IsMscclPath);
            path != choice.names.end())
        {
            try
            {
                RefreshAlgorithm(*path);
                return FindAlgorithm(*path).file.get();
            }
            catch (const InputError&)
            {
                return nullptr;
            }
        }
    }
    return nullptr;
}

/// \return a warning of the first dependence on a step that does not publish, or nothing
std::string
FindLateWait(const MscclSchedule& file)
{
    for (const MscclSchedule::Step& step : file.steps)
    {
        if (step.awaited == MscclSchedule::NONE)
        {
            continue;
        }
        const uint32_t count = step.awaited - file.blocks[file.steps[step.awaited].block].firstStep;
        if (count != step.afterStep)
        {
            return Concat(file.Locate(step.line),
                          "step ",
                          step.afterStep,
                          " of block ",
                          step.afterId,
                          " is a nop or lacks hasdep=\"1\", so this waits for its step ",
                          count);
        }
    }
    return "";
}

/// \return a warning of the first nop whose dependence has no step to join, or nothing
std::string
FindLooseNop(const MscclSchedule& file)
{
    const auto nop = std::adjacent_find(
        file.steps.begin(),
        file.steps.end(),
        [](const MscclSchedule::Step& step, const MscclSchedule::Step& next) {
            return step.type == MscclSchedule::NOP && step.source.offset == MscclSchedule::NONE &&
                   next.block == step.block && next.afterId == MscclSchedule::NONE;
        });
    return nop == file.steps.end()
               ? ""
               : file.Locate(nop->line) + "this nop has a dependence and the step after it has "
                                          "none, so a runtime's parser refuses the file";
}

} // namespace

std::string
ChooseFileCollective(const Scenario& scenario)
{
    const MscclPattern* file = FindFirstFile(scenario);
    return file && file->GetKind() ? ToString(*file->GetKind()) : "";
}

std::string
ChooseFileRoot(const Scenario& scenario)
{
    const MscclPattern* file = RunsOnlyFiles(scenario) ? FindFirstFile(scenario) : nullptr;
    return file ? std::to_string(file->GetRoot()) : "";
}

bool
RunsOnlyFiles(const Scenario& scenario)
{
    const std::vector<AlgorithmChoice> choices = ListAlgorithmChoices(scenario);
    return !choices.empty() &&
           std::all_of(choices.begin(), choices.end(), [](const AlgorithmChoice& choice) {
               return !choice.kind && choice.names.size() == 1 && IsMscclPath(choice.names[0]);
           });
}

void
TakeScheduleFiles(RunSettings& run, const std::string& text)
{
    for (const std::string& path : ListMscclPaths(text))
    {
        RefreshAlgorithm(path);
        run.inputs.AddFile(path);
        const MscclSchedule& file = FindAlgorithm(path).file->GetSchedule();
        for (const std::string& warning : {FindLateWait(file), FindLooseNop(file)})
        {
            if (!warning.empty())
            {
                run.inputs.warnings.push_back(warning);
            }
        }
    }
}

void
CheckScheduleFiles(RunSettings& run, const std::string& text)
{
    const std::vector<std::string> paths = ListMscclPaths(PickAlgorithms(text, run.collective));
    if (paths.empty())
    {
        return;
    }
    std::vector<uint32_t> npus = run.mapping;
    std::sort(npus.begin(), npus.end());
    const Hierarchy grid(*run.topology, npus);
    const bool whole = SpansAll(text, run.collective, grid.GetSize());
    NameAlgorithms(*run.topology, whole ? grid.Flatten() : grid, run.collective, text);
    const MscclPattern& pattern = *FindAlgorithm(paths[0]).file;
    const MscclSchedule& file = pattern.GetSchedule();
    if (!pattern.GetKind() && run.given.count("collective") == 0)
    {
        throw InputError(Quote(paths[0]) + " names no collective, and computes none that is known; "
                                           "give the --collective under whose name it is to run");
    }
    if (whole && run.bytes % file.chunks != 0)
    {
        const uint64_t chunk = MscclSlicing(file.protocol, file.chunks, run.bytes).chunkBytes;
        run.inputs.warnings.push_back(
            Concat("the ",
                   file.chunks,
                   " chunks of ",
                   Quote(paths[0]),
                   " do not divide ",
                   FormatBytes(run.bytes),
                   ", so each is rounded up to ",
                   chunk,
                   " bytes; a runtime would not use the file at that size"));
    }
}

} // namespace ns3::themis
