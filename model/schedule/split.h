// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SPLIT_H
#define THEMIS_SPLIT_H

#include "schedulers.h"

#include <map>

namespace ns3::themis
{

/// How to divide bytes among orders of the levels, so that the busiest level is done earliest.
struct Split
{
    struct Share
    {
        std::vector<uint8_t> order;
        double part; ///< of the bytes; above 0
    };

    std::vector<Share> shares; ///< no more than there are levels
    double busiestPs = 0;      ///< for a reduce-scatter
};

/// \return the picoseconds for which a byte that is scattered in this order occupies each level
std::vector<double> GetLoads(const LevelCosts& levels, const std::vector<uint8_t>& order);

/**
 * Solves the linear program over all orders exactly. Fixed delays have no part in it.
 * \param bookedPs what each level has to do besides, if anything
 */
Split SolveSplit(const LevelCosts& levels, double bytes, std::vector<double> bookedPs = {});

/// The same over the orders that are given, each with its loads as GetLoads has them.
Split SolveSplit(const std::map<std::vector<uint8_t>, std::vector<double>>& orders,
                 double bytes,
                 std::vector<double> bookedPs);

} // namespace ns3::themis

#endif // THEMIS_SPLIT_H
