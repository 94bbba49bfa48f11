// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ALGORITHM_TEXT_H
#define THEMIS_ALGORITHM_TEXT_H

#include "themis-collective-kind.h"

#include <optional>
#include <vector>

namespace ns3::themis
{

/// What a text such as "all-gather:ring_my_file.xml+direct" says for one collective, or for all
/// others.
struct AlgorithmChoice
{
    std::optional<CollectiveKind> kind;
    std::string text;               ///< without the collective
    bool flat = false;              ///< one of the names had "flat-" before it
    std::vector<std::string> names; ///< of algorithms, or paths
};

/// \return whether a name stands for an MSCCL file
bool IsMscclPath(const std::string& name);

/// The path of a file that exists stays whole, whatever punctuation it has. \throws InputError
std::vector<AlgorithmChoice> SplitAlgorithms(const std::string& text);

/// \return the paths in such a text \throws InputError
std::vector<std::string> ListMscclPaths(const std::string& text);

/// \return the text in lower case, but for its paths \throws InputError
std::string SpellAlgorithms(const std::string& text);

/// \return whether the text has a name, as opposed to a path that contains it
bool NamesAlgorithm(const std::string& text, const std::string& name);

} // namespace ns3::themis

#endif // THEMIS_ALGORITHM_TEXT_H
