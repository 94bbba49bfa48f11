// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_EXCHANGES_H
#define THEMIS_EXCHANGES_H

#include "pattern.h"

#include <algorithm>

namespace ns3::themis
{

// Patterns in which all members do alike. Each is a reduce-scatter that sends P - 1 shares.

/// P - 1 steps between neighbours. Half of each share travels one way round, and half the other.
class RingPattern : public Pattern
{
  public:
    /// \param oneWay all of it travels one way instead
    explicit RingPattern(bool oneWay)
        : m_oneWay(oneWay)
    {
    }

    uint32_t CountSteps(uint32_t size, uint32_t /* member */) const override
    {
        return size - 1;
    }

    bool RepeatsFirstStep() const override
    {
        return true;
    }

    bool IsInvariant(uint32_t size, const Symmetry::Digit& digit) const override
    {
        return digit.stride * digit.size == size;
    }

    bool IsNeighbourly(uint32_t /* size */) const override
    {
        return true;
    }

  private:
    void AddTransfers(uint32_t size, uint32_t member, uint32_t step, Step& out) const override
    {
        const uint32_t directions = size == 2 || m_oneWay ? 1 : 2;
        for (uint32_t direction = 0; direction < directions; ++direction)
        {
            const auto behind = [&](uint32_t places) {
                return (direction == 0 ? member + size - places : member + places) % size;
            };
            // A share starts one place past its owner, and so ends there.
            const uint32_t label = 2 * step + direction;
            out.sends.push_back(
                {behind(size - 1), {behind(step + 1), 1, direction, directions}, label});
            out.receives.push_back(
                {behind(1), {behind(step + 2), 1, direction, directions}, label});
        }
    }

    bool m_oneWay;
};

/// Each share goes straight to its owner, so it serves an all-to-all too. Peers are visited in
/// rotated order, so that on a switch the members do not all start with the same port.
class DirectPattern : public Pattern
{
  public:
    /// \param width how many peers share a step; from 1 to MAX_NPUS
    explicit DirectPattern(uint32_t width)
        : m_width(width)
    {
    }

    uint32_t CountSteps(uint32_t size, uint32_t /* member */) const override
    {
        return (size - 2) / m_width + 1;
    }

    bool IsInvariant(uint32_t size, const Symmetry::Digit& digit) const override
    {
        return digit.stride * digit.size == size;
    }

  private:
    void AddTransfers(uint32_t size, uint32_t member, uint32_t step, Step& out) const override
    {
        const uint32_t end = std::min(size, (step + 1) * m_width + 1);
        for (uint32_t distance = step * m_width + 1; distance < end; ++distance)
        {
            const uint32_t ahead = (member + distance) % size;
            out.sends.push_back({ahead, {ahead}, 0});
            out.receives.push_back({(member + size - distance) % size, {member}, 0});
        }
    }

    uint32_t m_width;
};

/**
 * Each of ceil(log2 P) steps gives away half of the shares that a member still holds.
 *
 * If P is a power of two, members swap halves in pairs. Otherwise each holds a run of shares that
 * starts with its own, and passes the far half to the member with whose share that half starts.
 */
class HalvingPattern : public Pattern
{
  public:
    uint32_t CountSteps(uint32_t size, uint32_t /* member */) const override
    {
        return 32 - __builtin_clz(size - 1);
    }

    bool IsInvariant(uint32_t size, const Symmetry::Digit& digit) const override
    {
        return (size & (size - 1)) == 0 ? digit.size == 2 : digit.stride * digit.size == size;
    }

  private:
    void AddTransfers(uint32_t size, uint32_t member, uint32_t step, Step& out) const override
    {
        const uint32_t held = ((size - 1) >> step) + 1;
        const uint32_t kept = (held + 1) / 2;
        if ((size & (size - 1)) == 0)
        {
            const uint32_t partner = member ^ kept;
            out.sends.push_back({partner, {partner & ~(kept - 1), kept}, step});
            out.receives.push_back({partner, {member & ~(kept - 1), kept}, step});
        }
        else
        {
            const uint32_t ahead = (member + kept) % size;
            out.sends.push_back({ahead, {ahead, held - kept}, step});
            out.receives.push_back({(member + size - kept) % size, {member, held - kept}, step});
        }
    }
};

} // namespace ns3::themis

#endif // THEMIS_EXCHANGES_H
