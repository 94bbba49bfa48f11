// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SENDER_WAITS_H
#define THEMIS_SENDER_WAITS_H

#include "blame-finder.h"
#include "journey.h"

namespace ns3::themis
{

/**
 * Divides the wait of a message at its sender as the port has spent that time. A message that has
 * to wait for others is late because they are, so its wait counts from the first of those.
 */
class SenderWaits
{
  public:
    explicit SenderWaits(BlameFinder& finder)
        : m_finder(finder)
    {
    }

    /// \return the wait of a message, or a stripe, whose last packet begins to leave
    Span Depart(const Journey& journey, const Port& port, Tick now);

    /// \return the wait of a message that is taken to have left by a port at `left`
    Span Estimate(const Journey& journey, const Port& port, Tick left, Tick now);

  private:
    /// Messages that have left a port, each of which has had to wait for the one before.
    struct Spell
    {
        uint64_t journey; ///< the number of the last, which has this order
        Journey::Order order;
        Span span;
        SenderReading reading; ///< at its end
    };

    /// Lengthens a span by so many ticks, for which the readings account.
    void Extend(Span& span,
                const Journey& journey,
                const SenderReading& from,
                const SenderReading& to,
                Tick ticks);

    BlameFinder& m_finder;
    PortTable<std::vector<Spell>>
        m_spells; ///< the last few, since urgent messages interrupt others
};

} // namespace ns3::themis

#endif // THEMIS_SENDER_WAITS_H
