// SPDX-License-Identifier: GPL-2.0-only

#include "algorithm-text.h"

#include "algorithm.h"
#include "model/core/path-list.h"

#include <boost/algorithm/string.hpp>
#include <set>

namespace ns3::themis
{

namespace
{

const std::string MSCCL_ENDING = ".xml";

/// \return the length of the longest path of an MSCCL file with which a text starts, or 0
size_t
MeasureMscclPath(const std::string& text)
{
    // What has been seen once still counts if the file is moved while a simulation runs.
    static std::set<std::string> seen;
    constexpr size_t MAX_PATH_BYTES = 4096;
    const std::string lower = boost::to_lower_copy(text.substr(0, MAX_PATH_BYTES));
    size_t length = 0;
    for (size_t end = lower.find(MSCCL_ENDING); end != std::string::npos;
         end = lower.find(MSCCL_ENDING, end))
    {
        end += MSCCL_ENDING.size();
        const size_t next = text.find_first_not_of(' ', end);
        if (const std::string path = text.substr(0, end);
            (next == std::string::npos || text[next] == '_' || text[next] == '+') &&
            (seen.count(path) > 0 || NamesFile(path)))
        {
            seen.insert(path);
            length = end;
        }
    }
    return length;
}

/// Takes a name or a path off the start of a text.
std::string
TakeName(std::string& rest, bool& flat)
{
    boost::trim_left(rest);
    if (MeasureMscclPath(rest) == 0 && boost::istarts_with(rest, FLAT))
    {
        flat = true;
        rest.erase(0, FLAT.size());
    }
    const size_t path = MeasureMscclPath(rest);
    const size_t length = path > 0 ? path : rest.find_first_of("_+");
    std::string name = boost::trim_copy(rest.substr(0, length));
    boost::trim_left(rest.erase(0, length));
    return name;
}

} // namespace

bool
IsMscclPath(const std::string& name)
{
    return boost::iends_with(name, MSCCL_ENDING);
}

std::vector<AlgorithmChoice>
SplitAlgorithms(const std::string& text)
{
    std::vector<AlgorithmChoice> choices;
    for (std::string rest = "+" + text; !rest.empty();)
    {
        AlgorithmChoice& choice = choices.emplace_back();
        boost::trim_left(rest.erase(0, 1));
        if (const size_t colon = rest.find_first_of(":+");
            colon != std::string::npos && rest[colon] == ':' && MeasureMscclPath(rest) == 0 &&
            !boost::icontains(rest.substr(0, colon), MSCCL_ENDING) &&
            rest.find_first_of("_/") > colon)
        {
            choice.kind = ParseCollectiveKind(rest.substr(0, colon));
            rest.erase(0, colon + 1);
        }
        const std::string whole = rest;
        choice.names.push_back(TakeName(rest, choice.flat));
        while (!rest.empty() && rest[0] == '_')
        {
            choice.names.push_back(TakeName(rest.erase(0, 1), choice.flat));
        }
        choice.text = boost::trim_copy(whole.substr(0, whole.size() - rest.size()));
        for (const std::string& name : choice.names)
        {
            // Where a missing file's path would begin, nobody can tell.
            if (IsMscclPath(name) && MeasureMscclPath(name) == 0)
            {
                throw InputError(Concat("there is no file ",
                                        Quote(choice.text),
                                        name == choice.text ? "" : ", nor " + Quote(name)));
            }
        }
    }
    return choices;
}

std::vector<std::string>
ListMscclPaths(const std::string& text)
{
    std::vector<std::string> paths;
    for (const AlgorithmChoice& choice : SplitAlgorithms(text))
    {
        std::copy_if(choice.names.begin(),
                     choice.names.end(),
                     std::back_inserter(paths),
                     IsMscclPath);
    }
    return paths;
}

std::string
SpellAlgorithms(const std::string& text)
{
    std::string spelled = boost::to_lower_copy(text);
    size_t at = 0;
    for (const std::string& path : ListMscclPaths(text))
    {
        at = text.find(path, at);
        spelled.replace(at, path.size(), path);
        at += path.size();
    }
    return spelled;
}

bool
NamesAlgorithm(const std::string& text, const std::string& name)
{
    for (const AlgorithmChoice& choice : SplitAlgorithms(text))
    {
        if (std::any_of(choice.names.begin(), choice.names.end(), [&](const std::string& own) {
                return boost::iequals(own, name);
            }))
        {
            return true;
        }
    }
    return false;
}

} // namespace ns3::themis
