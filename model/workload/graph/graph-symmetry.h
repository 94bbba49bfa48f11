// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GRAPH_SYMMETRY_H
#define THEMIS_GRAPH_SYMMETRY_H

#include "graph-workload.h"
#include "model/schedule/plan-symmetry.h"

namespace ns3::themis
{

/// The outcome of a search for symmetry.
struct Folding
{
    Symmetry symmetry;
    Asymmetry limit = Asymmetry::NONE; ///< what keeps the classes that are left apart
};

/**
 * Finds the digits of the NPUs' numbers that may be turned without changing what any rank does.
 * \param workload its rank n is on NPU n, and it has all NPUs
 * \param planner any application of the network
 * \param suitsFaults tells whether the faults allow a digit
 * \throws InputError
 */
Folding FindFolding(const GraphWorkload& workload,
                    double computeScale,
                    const NpuApplication& planner,
                    const std::function<bool(const Symmetry::Digit&)>& suitsFaults);

} // namespace ns3::themis

#endif // THEMIS_GRAPH_SYMMETRY_H
