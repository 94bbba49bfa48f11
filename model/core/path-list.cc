// SPDX-License-Identifier: GPL-2.0-only

#include "path-list.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>

namespace ns3::themis
{

namespace
{

// These bound how often the file system is asked.
constexpr size_t MAX_SEARCHED_BYTES = 32 << 10;
constexpr size_t MAX_MARKS_IN_PATH = 16;

/// \param ends the characters that may follow a path, as its arguments may too
/// \return the length of the longest path with punctuation at `start`, or 0
size_t
MeasurePath(const std::string& text, size_t start, const std::string& ends, bool folders)
{
    size_t length = 0;
    size_t end = start;
    for (size_t marks = 0; marks <= MAX_MARKS_IN_PATH && end < text.size(); ++marks)
    {
        end = std::min(text.find_first_of(ends + "(", end + 1), text.size());
        const std::string path = boost::trim_copy(text.substr(start, end - start));
        if (std::error_code ignored;
            path.find_first_of(ends + "(") != std::string::npos &&
            (folders ? std::filesystem::is_directory(path, ignored) : NamesFile(path)))
        {
            length = end - start;
        }
    }
    return length;
}

} // namespace

bool
NamesFile(const std::string& path)
{
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) ||
           std::filesystem::exists(path + ".0.et", ignored) ||
           std::filesystem::exists(path + ".0.et.gz", ignored);
}

std::vector<std::string>
SplitAroundPaths(const std::string& text, char separator, bool folders)
{
    // The path of an MSCCL file may also stand among algorithms, as in all-gather:ring_PATH+direct.
    const bool joined = boost::icontains(text, ".xml");
    const std::string ends = std::string(joined ? ",)_+" : ",)") + separator;
    const std::string openers = std::string(joined ? ",(=_+:-" : ",(=") + separator;
    std::vector<std::string> parts(1);
    int depth = 0;
    for (size_t at = 0; at < text.size();)
    {
        const bool mayStart = text.size() <= MAX_SEARCHED_BYTES &&
                              (at == 0 || openers.find(text[at - 1]) != std::string::npos);
        if (const size_t length = mayStart ? MeasurePath(text, at, ends, folders) : 0; length > 0)
        {
            parts.back() += text.substr(at, length);
            at += length;
            continue;
        }
        const char c = text[at++];
        depth += (c == '(') - (c == ')');
        if (c == separator && depth == 0)
        {
            parts.emplace_back();
        }
        else
        {
            parts.back() += c;
        }
    }
    for (std::string& part : parts)
    {
        boost::trim(part);
    }
    return parts;
}

} // namespace ns3::themis
