// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_IN_FLIGHT_H
#define THEMIS_IN_FLIGHT_H

#include <cstdint>
#include <vector>

namespace ns3::themis
{

class Fabric;

/// What a fabric has under way at one instant.
struct InFlight
{
    InFlight() = default;
    explicit InFlight(Fabric& fabric);

    /// \return whether all that had been sent at an earlier instant is acknowledged by now
    bool HasCleared(const InFlight& earlier) const;

    /// Of each port, its queue and how far ahead it is busy; of each transport, the packets that
    /// await an ACK. It is the same at two instants if all has only moved on in time.
    std::vector<int64_t> shape;
    std::vector<uint64_t> sent; ///< packets, by transport
    std::vector<uint64_t> acknowledged;
};

} // namespace ns3::themis

#endif // THEMIS_IN_FLIGHT_H
