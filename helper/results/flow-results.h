// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FLOW_RESULTS_H
#define THEMIS_FLOW_RESULTS_H

#include "model/transport/flow-tally.h"

#include "ns3/themis-run-result.h"

namespace ns3::themis
{

/// \param background whether of that traffic, or of the rest \return nothing if there was none
std::optional<FlowResult> SummariseFlows(const FlowTally& tally, bool background);

} // namespace ns3::themis

#endif // THEMIS_FLOW_RESULTS_H
