// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_DIFFERENCES_H
#define THEMIS_DIFFERENCES_H

#include "helper/results/results.h"

namespace ns3::themis
{

/// \return sentences on where the time between explained runs of a sweep went; none without two
std::vector<std::string> ExplainDifferences(const Results& results);

} // namespace ns3::themis

#endif // THEMIS_DIFFERENCES_H
