// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RELIEF_H
#define THEMIS_RELIEF_H

#include "latency-model.h"
#include "split.h"

namespace ns3::themis
{

/**
 * Divides bytes among the orders of the levels, and among the ranks if one of them lags.
 * \param bookedPs as SolveSplit takes it
 * \return the split, and the relief that lets the busiest level be done earliest
 */
std::pair<Split, Relief> SplitWithRelief(const LatencyModel& model,
                                         double bytes,
                                         const std::vector<double>& bookedPs);

} // namespace ns3::themis

#endif // THEMIS_RELIEF_H
