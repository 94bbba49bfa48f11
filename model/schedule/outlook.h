// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_OUTLOOK_H
#define THEMIS_OUTLOOK_H

#include "model/topology/hierarchy.h"

#include <tuple>
#include <vector>

namespace ns3::themis
{

/// For each dimension, the part of its bandwidth that it delivers. None stands for all of it.
using Rates = std::vector<double>;

constexpr double LEAST_RATE = 1e-4;

/// What a network is expected to deliver to one communicator.
struct Outlook
{
    Rates rates{};
    /// If there are any, the groups of one rank get these, and `rates` holds for the others.
    Rates laggardRates{};
    uint32_t laggard = 0;

    const Rates& GetLowest() const
    {
        return laggardRates.empty() ? rates : laggardRates;
    }

    bool operator<(const Outlook& other) const
    {
        return std::tie(rates, laggardRates, laggard) <
               std::tie(other.rates, other.laggardRates, other.laggard);
    }

    bool operator!=(const Outlook& other) const
    {
        return *this < other || other < *this;
    }
};

/// The two slowest groups of one level.
struct Readings
{
    struct Reading
    {
        double rate = 0;   ///< 0 if nothing is known
        uint64_t rank = 0; ///< that has measured it
    };

    Reading lowest{};
    Reading next{}; ///< of another group

    /// Takes in those of other ranks. The order makes no difference, nor does a repetition.
    void Merge(const Readings& other, const Level& level);
};

/**
 * \param believed has a rate for each dimension
 * \param measured for each level
 * \param midway whether that is within a collective
 * \return what to plan for from now on. Rates stay as they are until a measurement is well away
 *         from them, and then take values from a coarse scale, so that plans are reused.
 */
Outlook UpdateOutlook(const Outlook& believed,
                      const std::vector<Readings>& measured,
                      const Hierarchy& members,
                      bool midway);

/// \param taken as Collective has it \return an outlook that counts on no more than others leave
Outlook LeaveRoom(Outlook outlook, const Rates& taken);

} // namespace ns3::themis

#endif // THEMIS_OUTLOOK_H
