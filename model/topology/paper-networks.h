// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PAPER_NETWORKS_H
#define THEMIS_PAPER_NETWORKS_H

#include "ns3/themis-topology.h"

namespace ns3::themis
{

/// \return whether it has the dimensions of one of the Themis paper's six networks
bool IsFromPaper(const Topology& topology);

} // namespace ns3::themis

#endif // THEMIS_PAPER_NETWORKS_H
