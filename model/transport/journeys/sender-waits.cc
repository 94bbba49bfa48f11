// SPDX-License-Identifier: GPL-2.0-only

#include "sender-waits.h"

namespace ns3::themis
{

namespace
{

constexpr size_t MOST_SPELLS = 4;
/// A port that sends or is paused for so much of a time has had no break.
constexpr double WORKING_SHARE = 0.95;

/// \return the reading from when a message was posted; without one its route has changed since
const SenderReading&
FindReading(const Journey& journey, const SenderReading& present)
{
    const auto reading =
        std::find_if(journey.ports.begin(), journey.ports.end(), [&](const SenderReading& one) {
            return one.port == present.port;
        });
    return reading == journey.ports.end() ? present : *reading;
}

} // namespace

Span
SenderWaits::Depart(const Journey& journey, const Port& port, Tick now)
{
    const SenderReading to(port, now);
    const SenderReading& from = FindReading(journey, to);
    const bool worked = static_cast<double>(to.busy - from.busy + to.paused - from.paused) >=
                        WORKING_SHARE * static_cast<double>(now - journey.posted);
    std::vector<Spell>& spells = m_spells[port];
    Spell* ahead = nullptr;
    Spell* oldest = spells.data();
    for (Spell& spell : spells)
    {
        const bool delays =
            spell.journey == journey.number ||
            (worked && spell.span.end > journey.posted && spell.order.Precedes(journey.order));
        if (delays && spell.span.start <= (ahead ? ahead->span.start : journey.posted))
        {
            ahead = &spell;
        }
        oldest = spell.span.end < oldest->span.end ? &spell : oldest;
    }
    if (!ahead)
    {
        Spell own{0, {}, {journey.posted, journey.posted, journey.wait.before}, from};
        // One that had ended before this message came is of use only to older ones, which are rare.
        const bool replaces =
            spells.size() == MOST_SPELLS || (!spells.empty() && oldest->span.end <= journey.posted);
        ahead = replaces ? &(*oldest = std::move(own)) : &spells.emplace_back(std::move(own));
    }
    Extend(ahead->span, journey, ahead->reading, to, now - ahead->span.end);
    ahead->journey = journey.number;
    ahead->order = journey.order;
    ahead->reading = to;
    return ahead->span;
}

Span
SenderWaits::Estimate(const Journey& journey, const Port& port, Tick left, Tick now)
{
    const SenderReading to(port, now);
    Span span{journey.posted, journey.posted, journey.wait.before};
    Extend(span, journey, FindReading(journey, to), to, left - journey.posted);
    return span;
}

void
SenderWaits::Extend(Span& span,
                    const Journey& journey,
                    const SenderReading& from,
                    const SenderReading& to,
                    Tick ticks)
{
    using Trouble = Blame::Trouble;
    const Port& port = *to.port;
    const Tick now = span.end += ticks;
    Tick busy = std::clamp<Tick>(to.busy - from.busy, 0, ticks);
    const Tick paused = std::clamp<Tick>(to.paused - from.paused, 0, ticks - busy);
    busy += ticks - busy - paused == 1; // A port learns of a message a tick later.
    if (paused > 0)
    {
        span.tally.Add(TimePart::PAUSES,
                       paused,
                       port,
                       m_finder.BlamePauses(port, journey.posted, now));
    }
    span.tally.Add(TimePart::QUEUEING, ticks - busy - paused, port, {&port, Trouble::CONTROL});
    const Tick resent = std::min(to.resent - from.resent, busy);
    if (resent > 0)
    {
        const Blame own{&port, port.replays > 0 ? Trouble::LOSS : Trouble::CONTROL};
        span.tally.Add(TimePart::RETRANSMISSION,
                       resent,
                       port,
                       m_finder.BlameLoss(journey.source, 0, now).value_or(own));
    }
    m_finder.ChargeSending(span.tally, port, busy - resent);
}

} // namespace ns3::themis
