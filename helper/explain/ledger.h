// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LEDGER_H
#define THEMIS_LEDGER_H

#include "model/transport/journeys/tally.h"

#include <map>

namespace ns3::themis
{

/// Nanoseconds, by TimePart.
class TimeParts : public std::array<double, 8>
{
  public:
    TimeParts()
        : array{}
    {
    }

    double& Of(TimePart part)
    {
        return at(static_cast<size_t>(part));
    }

    double Of(TimePart part) const
    {
        return at(static_cast<size_t>(part));
    }

    double Sum() const;
};

/// The time of a critical path, by what it went into and by what is to blame. It is in nanoseconds.
class Ledger
{
  public:
    struct LinkKey
    {
        Blame::Trouble trouble;
        uint8_t dimension;
        uint32_t node;
        uint32_t port;

        bool operator<(const LinkKey& other) const
        {
            return std::tie(trouble, dimension, node, port) <
                   std::tie(other.trouble, other.dimension, other.node, other.port);
        }
    };

    struct LinkCost
    {
        TimeParts parts;
        double factors = 0; ///< each charge's Blame::factor, times its time
    };

    /**
     * Adds a span of the path that leads to a cause.
     * \param last may be null \param from in ticks, like `to` \param weight how often the span
     * counts
     */
    void AddPath(const Cause* last, Tick from, Tick to, double weight);

    TimeParts parts;
    std::array<double, MAX_DIMENSIONS> dimensions{};
    std::map<LinkKey, LinkCost> links;
    std::map<std::pair<Delay, uint32_t>, double> delays; ///< by kind and NPU

  private:
    void AddDelay(Delay kind, uint32_t npu, Tick ticks, double weight);
    /// Adds a like part of all that it has.
    void AddMessage(const MessageCause& cause, Tick ticks, double weight);

    double m_nsPerTick = 1e9 / static_cast<double>(Seconds(1).GetTimeStep());
};

} // namespace ns3::themis

#endif // THEMIS_LEDGER_H
