// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WAIT_REPORT_H
#define THEMIS_WAIT_REPORT_H

#include <cstdint>
#include <map>
#include <string>

namespace ns3::themis
{

class CollectiveEngine;

/**
 * Says which NPU waits for which. A wait with a known cause goes first, since the others usually
 * follow from it.
 *
 * \param engines of this MPI rank, by NPU
 * \param allRanks whether to cover the other ranks' NPUs too; then every rank must call this
 * \return some lines, each after a line break
 */
std::string ReportWaits(const std::map<uint32_t, const CollectiveEngine*>& engines, bool allRanks);

} // namespace ns3::themis

#endif // THEMIS_WAIT_REPORT_H
