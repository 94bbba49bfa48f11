// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CROSSINGS_H
#define THEMIS_CROSSINGS_H

#include "routes.h"

namespace ns3::themis
{

/**
 * \param destination an NPU other than the source
 * \return a bit for each dimension that a message loads: those in which the two differ, but not
 *         the first if another takes it across the rails. In an edge list where that is more than
 *         one, those by which its path leaves an NPU.
 */
uint8_t GetCrossedDimensions(Routes& routes, uint32_t source, uint32_t destination);

/// \return whether a switch may have several ports that lead to an NPU
bool MayHaveEqualPaths(const Topology& topology);

} // namespace ns3::themis

#endif // THEMIS_CROSSINGS_H
