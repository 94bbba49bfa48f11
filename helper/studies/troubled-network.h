// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TROUBLED_NETWORK_H
#define THEMIS_TROUBLED_NETWORK_H

#include "study.h"

#include "ns3/themis-topology.h"

namespace ns3::themis
{

/// Those that the studies of troubled networks compare.
inline const Study::Words SCHEDULERS = {"baseline", "themis", "optimal", "adaptive"};

/// A small random network, a collective on it, and what goes wrong there.
struct TroubledNetwork
{
    /// \param study takes a file of flows, if the network needs one
    static TroubledNetwork Draw(uint64_t seed, const Study& study);

    Study::Flags flags;
    Study::Words troubles; ///< their kinds
    /// The true --planned-rates, for each state in which the network can be. None if it has neither
    /// faults nor other traffic.
    Study::Words truths;
};

/// Writes a flow file in which each NPU sends its next in a dimension a part of the line rate.
/// \param spans from and until, in microseconds \return the value of --background
std::string WriteCrossTraffic(const Study& study,
                              const std::string& name,
                              const Topology& topology,
                              uint32_t dimension,
                              double part,
                              const std::vector<std::pair<int, int>>& spans);

} // namespace ns3::themis

#endif // THEMIS_TROUBLED_NETWORK_H
