// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_DICE_H
#define THEMIS_DICE_H

#include "model/core/hash.h"
#include "model/core/text.h"

#include <initializer_list>
#include <string>

namespace ns3::themis
{

/// Random choices that are the same on every platform, which those of <random> are not.
class PortableDice
{
  public:
    explicit PortableDice(uint64_t seed)
        : m_seed(Mix(0, seed))
    {
    }

    /// \return one of least to most, each as likely
    uint64_t Roll(uint64_t least, uint64_t most)
    {
        return least + Mix(m_seed, m_draws++) % (most - least + 1);
    }

    /// \return one of least to most, each doubling about as likely
    uint64_t Scale(uint64_t least, uint64_t most)
    {
        uint64_t doublings = 0;
        while (least << (doublings + 1) < most)
        {
            ++doublings;
        }
        const uint64_t low = least << Roll(0, doublings);
        return Roll(low, 2 * low < most ? 2 * low : most);
    }

    bool Chance(uint64_t percent)
    {
        return Roll(1, 100) <= percent;
    }

    template <typename T>
    T Pick(std::initializer_list<T> choices)
    {
        return choices.begin()[Roll(0, choices.size() - 1)];
    }

  private:
    uint64_t m_seed;
    uint64_t m_draws = 0;
};

/// Text{a, b} is Concat(a, b), but its parts are evaluated in order, so they may roll dice.
struct Text : std::string
{
    template <typename... Parts>
    explicit Text(const Parts&... parts)
        : std::string(Concat(parts...))
    {
    }
};

} // namespace ns3::themis

#endif // THEMIS_DICE_H
