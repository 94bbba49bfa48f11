// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RUN_FACTS_H
#define THEMIS_RUN_FACTS_H

#include "options.h"
#include "run-settings.h"

#include "ns3/themis-congestion-control.h"

#include <algorithm>
#include <set>
#include <string>

namespace ns3::themis
{

/// What a run's ranks do, in its workload or in those of its jobs.
struct Doings
{
    double computePs = 0;
    bool computes = false;
    bool sends = false;
    std::set<CollectiveKind> collectives;

    bool HasAny(const std::set<CollectiveKind>& kinds) const;
};

Doings ListDoings(const RunSettings& run);

/// \return whether a job, a flow or the background is given that class
bool UsesDataClass(const RunSettings& run, uint8_t dataClass);

/// A run, and what decides whether a flag has an effect on it.
struct RunFacts
{
    const RunSettings& run;
    const Doings& does;
    const Scenario& scenario;
    const Options& options;
    std::string name; ///< of the flag in question

    /// \return whether it has neither a workload nor jobs
    bool IsOneCollective() const;

    bool HasEthernet() const;

    /// \return whether two NPUs may have several paths
    bool MayBranch() const;
    /// \return whether a packet may be lost
    bool MayLose() const;
    /// \return whether a link may go down
    bool MayFail() const;
    /// \return whether the controller has switches mark its packets in that way
    bool Marks(CongestionControl::Ecn kind) const;

    /// \return whether the placement may choose a job's strategy, or look at its needs
    bool HasAwarePlacement() const;

    /// Only a workload's reader knows what it takes from the NPU's speed, so that reads it again.
    /// \param change sets the flag to a value far from the run's
    bool RetimesWith(void (*change)(WorkloadOptions&)) const;
};

} // namespace ns3::themis

#endif // THEMIS_RUN_FACTS_H
