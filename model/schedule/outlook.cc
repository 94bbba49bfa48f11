// SPDX-License-Identifier: GPL-2.0-only

#include "outlook.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// A rate is news if it differs by more than this factor from what was believed.
constexpr double HYSTERESIS = 1.1;
/// Part of a collective is a poorer sample than all of one.
constexpr double MIDWAY_HYSTERESIS = 1.45;
constexpr double STEPS_PER_OCTAVE = 16;
/// A group is singled out if all others are faster by this factor.
constexpr double LAG = 1.3;
/// What a collective counts on where others want it all: they do end.
constexpr double LEAST_ROOM = 0.125;

bool
IsNear(double a, double b, double factor)
{
    return a <= b * factor && b <= a * factor;
}

double
UpdateRate(double believed, double measured, bool midway)
{
    if (measured == 0 || IsNear(measured, believed, midway ? MIDWAY_HYSTERESIS : HYSTERESIS))
    {
        return believed;
    }
    const double steps = std::round(std::log2(std::max(measured, LEAST_RATE)) * STEPS_PER_OCTAVE);
    return IsNear(measured, 1, HYSTERESIS) ? 1 : std::exp2(steps / STEPS_PER_OCTAVE);
}

bool
ShareGroup(const Level& level, uint32_t one, uint32_t other)
{
    return level.GetPeer(one, 0) == level.GetPeer(other, 0);
}

double
GetLag(const Readings& readings)
{
    return readings.next.rate > 0 ? readings.next.rate / readings.lowest.rate : 1;
}

/// A slow link looks the same from both ends, so a level only tells in which group it is.
/// \return a rank of the group that lags most, and where another level has one too, of both
std::optional<uint32_t>
FindLaggard(const std::vector<Readings>& measured, const std::vector<Level>& levels)
{
    std::vector<size_t> worst(levels.size());
    std::iota(worst.begin(), worst.end(), 0);
    std::stable_sort(worst.begin(), worst.end(), [&](size_t a, size_t b) {
        return GetLag(measured[a]) > GetLag(measured[b]);
    });
    if (GetLag(measured[worst[0]]) < LAG)
    {
        return std::nullopt;
    }
    const Level& level = levels[worst[0]];
    const Readings& second = measured[worst[1]];
    return level.GetPeer(measured[worst[0]].lowest.rank,
                         GetLag(second) < LAG ? 0 : level.GetDigit(second.lowest.rank));
}

} // namespace

void
Readings::Merge(const Readings& other, const Level& level)
{
    std::array<Reading, 4> all = {lowest, next, other.lowest, other.next};
    std::sort(all.begin(), all.end(), [](const Reading& a, const Reading& b) {
        return std::tuple(a.rate == 0, a.rate, a.rank) < std::tuple(b.rate == 0, b.rate, b.rank);
    });
    lowest = all[0];
    const auto* const found = std::find_if(all.begin(), all.end(), [&](const Reading& reading) {
        return reading.rate > 0 && !ShareGroup(level, reading.rank, lowest.rank);
    });
    next = found == all.end() ? Reading() : *found;
}

Outlook
UpdateOutlook(const Outlook& believed,
              const std::vector<Readings>& measured,
              const Hierarchy& members,
              bool midway)
{
    const std::vector<Level>& levels = members.GetLevels();
    const std::optional<uint32_t> laggard = FindLaggard(measured, levels);
    Outlook outlook{believed.rates, believed.GetLowest(), laggard.value_or(0)};
    for (size_t l = 0; l < levels.size(); ++l)
    {
        const Readings& readings = measured[l];
        double& lowest = outlook.laggardRates[levels[l].dimension];
        double& others = outlook.rates[levels[l].dimension];
        lowest = UpdateRate(lowest, readings.lowest.rate, midway);
        const bool lags = laggard && GetLag(readings) >= LAG &&
                          ShareGroup(levels[l], *laggard, readings.lowest.rank);
        others = lags ? std::max(UpdateRate(others, readings.next.rate, midway), lowest) : lowest;
    }
    return outlook.rates == outlook.laggardRates ? Outlook{outlook.rates} : outlook;
}

Outlook
LeaveRoom(Outlook outlook, const Rates& taken)
{
    outlook.rates.resize(std::max(outlook.rates.size(), taken.size()), 1);
    for (Rates* rates : {&outlook.rates, &outlook.laggardRates})
    {
        for (size_t d = 0; d < std::min(taken.size(), rates->size()); ++d)
        {
            (*rates)[d] = std::min((*rates)[d], std::max(1 - taken[d], LEAST_ROOM));
        }
    }
    return outlook;
}

} // namespace ns3::themis
