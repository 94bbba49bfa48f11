// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_REASONS_H
#define THEMIS_REASONS_H

#include "ledger.h"
#include "model/topology/routes.h"

#include "ns3/themis-run-result.h"

namespace ns3::themis
{

/// Compute on the critical path during which the usual NPU has waited, in nanoseconds.
struct PeerCompute
{
    double bubble = 0;    ///< beyond all that the busiest NPU computes
    double imbalance = 0; ///< what the busiest computes beyond the median NPU
    uint32_t busiest = 0;
};

/// What the sentences need to know of a run.
struct ExplainedRun
{
    const Ledger& ledger;
    PeerCompute peers;
    const Routes& routes;
    const std::vector<uint32_t>& ranks; ///< the NPU of each; none if there are several jobs
    bool folded;
    double boundNs;
};

/// \return what has cost most: first any trouble that is worth mending, and then all else, by time
std::vector<Explanation::Reason> ListReasons(const ExplainedRun& run);

} // namespace ns3::themis

#endif // THEMIS_REASONS_H
