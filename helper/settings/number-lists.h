// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NUMBER_LISTS_H
#define THEMIS_NUMBER_LISTS_H

#include <string>

namespace ns3::themis
{

/// What the commas in a flag's text may be for.
enum class CommaUse
{
    LIST,   ///< as in 64,128,256
    EITHER, ///< as in 262,144 and 1,5GB
    NUMBER, ///< as in 1,048,576 and 0,01, since nobody lists 048 after 1
};

CommaUse JudgeCommas(const std::string& text);

/// \return the message for commas that are, or may be, those of one number
/// \param subject goes first \param values how many the list would have
std::string DescribeCommas(const std::string& subject, CommaUse use, size_t values);

} // namespace ns3::themis

#endif // THEMIS_NUMBER_LISTS_H
