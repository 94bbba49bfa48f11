// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_OVERLAPS_H
#define THEMIS_OVERLAPS_H

#include "graph.h"

#include <functional>
#include <map>

namespace ns3::themis
{

/// What an operation needs if it runs alone.
struct Need
{
    double durationPs = 0;
    std::vector<double>
        busy{}; ///< of a collective: the part of that time for which it uses each dimension
};

/**
 * Lays one iteration of a graph out in time, to find the collectives that meet on a rank's links.
 * \return by operation, Collective::taken for each collective that meets another. The parts are
 *         coarse, so that plans are reused, and all 0 if its plan need not change.
 */
std::map<uint32_t, std::vector<double>> FindOverlaps(
    const Graph& graph,
    const std::function<Need(const Operation&)>& getNeed,
    bool newestFirst);

} // namespace ns3::themis

#endif // THEMIS_OVERLAPS_H
