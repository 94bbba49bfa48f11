// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SELECTION_H
#define THEMIS_SELECTION_H

#include "model/algorithm/algorithm.h"

#include <functional>

namespace ns3::themis
{

/// The algorithm of each level, and the number of chunks, which sets the size of a segment.
struct Selection
{
    std::vector<std::string> algorithms;
    uint32_t chunks;
};

/**
 * Replaces each AUTO by the registered algorithm that is predicted to be fastest, and chooses the
 * chunks with them. It knows no algorithm by name, but leaves out those that need a switch's help.
 */
Selection SelectAlgorithms(const Hierarchy& hierarchy,
                           CollectiveKind kind,
                           uint64_t bytes,
                           const std::vector<std::string>& names,
                           const std::function<double(const Selection&)>& predict);

} // namespace ns3::themis

#endif // THEMIS_SELECTION_H
