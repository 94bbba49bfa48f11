// SPDX-License-Identifier: GPL-2.0-only

#include "number-lists.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <vector>

namespace ns3::themis
{

namespace
{

size_t
CountLeadingDigits(const std::string& text)
{
    return std::min(text.find_first_not_of("0123456789"), text.size());
}

bool
IsPadded(const std::string& text)
{
    return CountLeadingDigits(text) > 1 && text[0] == '0';
}

bool
IsAllDigits(const std::string& text)
{
    return !text.empty() && CountLeadingDigits(text) == text.size();
}

/// \param groups all digits, but for the last, which starts with some
bool
MayBeOneNumber(const std::vector<std::string>& groups)
{
    if (groups[0][0] == '0')
    {
        return false;
    }
    const bool hasUnit = !IsAllDigits(groups.back());
    const bool thousands = groups[0].size() <= 3 &&
                           std::all_of(groups.begin() + 1, groups.end(), [](const auto& group) {
                               return CountLeadingDigits(group) == 3;
                           });
    if (hasUnit || !thousands)
    {
        // 4096,1MB is a list, but few would give 1 byte and 5 GB.
        return thousands || (hasUnit && groups.size() == 2 && groups[0].size() <= 2);
    }
    return std::any_of(groups.begin(), groups.end(), [](const std::string& group) {
        const auto number = std::stoul(group);
        return (number & (number - 1)) != 0; // Powers of two are the commonest sweep.
    });
}

} // namespace

CommaUse
JudgeCommas(const std::string& text)
{
    if (text.find('(') != std::string::npos) // A call checks its own arguments.
    {
        return CommaUse::LIST;
    }
    std::vector<std::string> parts;
    boost::split(parts, text, boost::is_any_of(","));
    CommaUse use = CommaUse::LIST;
    // Several such numbers may be listed, each ending at its unit or before a space.
    std::vector<std::string> groups;
    for (size_t i = 0; i < parts.size(); ++i)
    {
        const std::string& part = groups.emplace_back(boost::trim_left_copy(parts[i]));
        if (groups.size() > 1 && IsPadded(part) && !IsPadded(groups[0]))
        {
            return CommaUse::NUMBER;
        }
        if (IsAllDigits(part) && i + 1 < parts.size() && CountLeadingDigits(parts[i + 1]) > 0)
        {
            continue;
        }
        use = groups.size() > 1 && MayBeOneNumber(groups) ? CommaUse::EITHER : use;
        groups.clear();
    }
    return use;
}

std::string
DescribeCommas(const std::string& subject, CommaUse use, size_t values)
{
    return subject +
           (use == CommaUse::NUMBER
                ? " seems to be one number"
                : " is taken for a list of " + std::to_string(values) + " values") +
           "; write a number with a decimal point and nothing between the thousands, and a list "
           "with a space after each comma";
}

} // namespace ns3::themis
