// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_COLLECTIVE_NAMES_H
#define THEMIS_COLLECTIVE_NAMES_H

#include "ns3/themis-collective-kind.h"

#include <optional>

namespace ns3::themis
{

/// \return the collective that a text names, such as all_reduce_perf or ncclKernel_AllGather
std::optional<CollectiveKind> FindCollectiveIn(std::string text);

} // namespace ns3::themis

#endif // THEMIS_COLLECTIVE_NAMES_H
