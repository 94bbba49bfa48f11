// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_JOB_LIST_H
#define THEMIS_JOB_LIST_H

#include "placement.h"

namespace ns3::themis
{

/// The traffic of a run: its jobs, and what they run on and are placed by.
struct JobList
{
    std::vector<Job> jobs;
    Hosts hosts{};
    Placement placement = MakePlainPlacement(PackTightly);
    bool inTurn = false; ///< each arrives when the one before has finished, and so runs alone
    Mover mover{};       ///< null if jobs stay where they are
    uint64_t failureTimeoutPs = 0; ///< for which a job may be cut off before it is killed
};

} // namespace ns3::themis

#endif // THEMIS_JOB_LIST_H
