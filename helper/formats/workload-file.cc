// SPDX-License-Identifier: GPL-2.0-only

#include "workload-file.h"

#include "chakra.h"
#include "flow-file.h"
#include "goal.h"
#include "hugging-face.h"
#include "layer-file.h"
#include "model/core/word-file.h"
#include "model/workload/training/transformer.h"
#include "request-file.h"

#include <boost/algorithm/string/predicate.hpp>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// \return the prefix, if the text is one, or names one rank's file
std::optional<std::string>
FindChakraPrefix(const std::string& text)
{
    std::filesystem::path path = text;
    path = path.extension() == ".gz" ? path.replace_extension() : path;
    const std::string prefix =
        path.extension() == ".et" ? path.replace_extension().replace_extension().string() : text;
    return FindChakraFile(prefix, 0) ? std::optional(prefix) : std::nullopt;
}

/// A folder that happens to have a workload's name is not meant.
bool
IsWorkloadFile(const std::string& text)
{
    std::error_code ignored;
    return std::filesystem::exists(text, ignored) &&
           (text.find('/') != std::string::npos || !std::filesystem::is_directory(text, ignored));
}

/// It starts with the count of its flows.
bool
IsFlowFile(const std::string& path)
{
    if (!IsWorkloadFile(path))
    {
        return false;
    }
    if (boost::ends_with(path, ".et") || boost::ends_with(path, ".gz"))
    {
        throw InputError(Quote(path) +
                         ": Chakra's files must be named PREFIX.RANK.et, with ranks from 0");
    }
    WordFile file(path);
    const std::vector<std::string> first =
        file.Locate([&] { return file.ReadLine("its first line"); });
    return first.size() == 1 && std::isdigit(static_cast<unsigned char>(first[0][0]));
}

/// Its nodes are the network's NPUs; or ranks, where only some NPUs run it.
GraphWorkload
ReadFlowWorkload(const std::string& path, const WorkloadRequest& request)
{
    std::vector<uint32_t> ids(request.ranks);
    std::iota(ids.begin(), ids.end(), 0);
    std::vector<std::string> warnings;
    const std::vector<FileFlow> flows = ReadFlowFile(
        path,
        request.ranks == request.topology.GetNNpus() ? ListNodeIds(request.topology) : ids,
        warnings);
    if (flows.empty())
    {
        throw InputError(path + ":1: it has no flows");
    }
    GraphWorkload workload = BuildFlows(flows, request.ranks);
    workload.files = {path};
    workload.warnings = warnings;
    return workload;
}

/// \return the path in a text such as "config.json(tp=8)", if that is a model's file
std::optional<std::string>
FindModelFile(const std::string& text)
{
    const std::string path = IsModelFile(text) ? text : text.substr(0, text.rfind('('));
    return IsModelFile(path) ? std::optional(path) : std::nullopt;
}

GraphWorkload
ReadModelWorkload(const std::string& text, const WorkloadRequest& request)
{
    const std::string path = *FindModelFile(text);
    InputNotes notes;
    GraphWorkload workload = BuildTransformer(
        ReadModel(path, notes),
        text == path ? Call("model")
                     : Call("model" + text.substr(path.size()), "FILE(key=value,...)"),
        request);
    workload.files = {path};
    notes.Warn(workload.warnings);
    workload.warnings = notes.warnings;
    return workload;
}

struct WorkloadFormat
{
    bool (*recognise)(const std::string& text);
    GraphWorkload (*read)(const std::string& text, const WorkloadRequest& request);
    bool takesGroups = false;
    bool takesHeader = false;
};

/// The first that recognises a text reads it.
const WorkloadFormat WORKLOAD_FORMATS[] = {
    {[](const std::string& text) { return FindChakraPrefix(text).has_value(); },
     [](const std::string& text, const WorkloadRequest& request) {
         return ReadChakra(*FindChakraPrefix(text),
                           request.options.groupsFile,
                           {request.options.roofline, request.options.byRoofline},
                           request.topology,
                           request.ranks);
     },
     true},
    {[](const std::string& text) { return FindModelFile(text).has_value(); }, ReadModelWorkload},
    {IsGoalFile,
     [](const std::string& path, const WorkloadRequest& request) {
         return ReadGoal(path, request.ranks, request.options.eagerBytes);
     }},
    {IsFlowFile, ReadFlowWorkload},
    {IsWorkloadFile,
     [](const std::string& path, const WorkloadRequest& request) {
         return ReadLayerFile(path, request.options.header, request.topology, request.ranks);
     },
     false,
     true},
};

std::shared_ptr<const Workload>
MakeNamedWorkload(const std::string& text, const WorkloadRequest& request, InputNotes& notes)
{
    const bool bare = text.find('(') == std::string::npos;
    if (bare && text.find_first_of("/.") != std::string::npos)
    {
        throw InputError(
            Concat("there is no file ", Quote(text), ", and no ", Quote(text + ".0.et")));
    }
    if (const std::string head = text.substr(0, text.find('(')); boost::iends_with(head, ".json"))
    {
        throw InputError("there is no file " + Quote(head));
    }
    const Call call = bare ? Call(text) : Call(text, "a name, name(key=value,...), or a file");
    if (boost::iequals(call.GetName(), "serve") && (call.Find("model") || call.Find("requests")))
    {
        return ReadServing(call, request, notes);
    }
    return GetWorkloads().Find(call.GetName())(call, request);
}

} // namespace

std::shared_ptr<const Workload>
ReadWorkload(const std::string& text, const WorkloadRequest& request, InputNotes& notes)
{
    const auto* format =
        std::find_if(std::begin(WORKLOAD_FORMATS),
                     std::end(WORKLOAD_FORMATS),
                     [&](const WorkloadFormat& one) { return one.recognise(text); });
    const bool named = format == std::end(WORKLOAD_FORMATS);
    if (!request.options.groupsFile.empty() && (named || !format->takesGroups))
    {
        throw InputError(Quote(text) + " is no Chakra trace, which --comm-groups is for");
    }
    auto workload =
        named ? MakeNamedWorkload(text, request, notes) : Share(format->read(text, request));
    if (!request.options.header.empty() && (named || !format->takesHeader))
    {
        throw InputError(Quote(text) + " is no layer file, which --workload-header is for");
    }
    if (const auto* graphs = dynamic_cast<const GraphWorkload*>(workload.get()))
    {
        for (const std::string& path : graphs->files)
        {
            notes.AddFile(path);
        }
        notes.Warn(graphs->warnings);
    }
    return workload;
}

} // namespace ns3::themis
