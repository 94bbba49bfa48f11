// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_OFFLINE_SEARCH_H
#define THEMIS_OFFLINE_SEARCH_H

#include "policy-search.h"

namespace ns3::themis
{

/**
 * Looks for the placements that give some jobs the shortest mean completion time, by simulating
 * these very jobs again and again. It so knows their future, as no real policy can, and shows how
 * much there is to gain at least.
 *
 * It starts from the best of the plain policies and the aware one. A third of the trials vary that
 * one's weights. The rest go through the largest jobs in order of arrival, try other NPUs for each,
 * and keep those with which the whole run ends best.
 *
 * \return the jobs, with the placement and the mover that were best
 */
JobList SearchPlacements(const std::shared_ptr<AwarePlacer>& placer,
                         const JobList& jobs,
                         const Rehearsal& rehearse,
                         uint32_t trials,
                         uint64_t seed);

} // namespace ns3::themis

#endif // THEMIS_OFFLINE_SEARCH_H
