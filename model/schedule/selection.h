// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SELECTION_H
#define THEMIS_SELECTION_H

#include "model/algorithm/algorithm.h"

#include <functional>

namespace ns3::themis
{

/// The algorithm of each level, the number of chunks, and how many stages a level has in flight.
struct Selection
{
    std::vector<std::string> algorithms;
    uint32_t chunks;
    uint32_t window;
};

/// What the user has left open.
struct Choices
{
    /// For each level at least one. Among equals the first is taken.
    std::vector<std::vector<std::string>> algorithms;
    uint32_t chunks; ///< 0 for any
    uint32_t window; ///< 0 for any
};

/// \return what AUTO stands for in a group: each registered algorithm that needs no switch's help
/// \param line whether its dimension has ends, without which LINE is left out
std::vector<std::string> ListCandidates(CollectiveKind kind, uint32_t size, bool line);

/**
 * Tries powers of two for the chunks and the window, and takes what is predicted to be fastest.
 * Where that makes little difference, it keeps near chunks of 1 MiB, at most 64, and a window of 8.
 */
Selection Select(const Choices& choices,
                 uint64_t bytes,
                 const std::function<double(const Selection&)>& predict);

} // namespace ns3::themis

#endif // THEMIS_SELECTION_H
