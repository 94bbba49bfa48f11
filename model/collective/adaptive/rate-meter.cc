// SPDX-License-Identifier: GPL-2.0-only

#include "rate-meter.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr size_t MOST_STEPS = 256;
/// A factor on what a step should take.
constexpr double FAR_TOO_LONG = 4;

} // namespace

RateMeter::Ticket
RateMeter::Begin(const Sending& sending, double now)
{
    const auto later = std::find_if(m_entries.begin(), m_entries.end(), [&](const Entry& entry) {
        return entry.rank > sending.rank;
    });
    return m_entries.insert(later, {sending, now + sending.roundTrip});
}

void
RateMeter::Charge(double now)
{
    // Each gets the time from when it began to wait until a more urgent one did.
    double end = now;
    for (Entry& entry : m_entries)
    {
        const double begin = std::clamp(entry.from, m_clock, end);
        entry.charged += end - begin;
        end = begin;
    }
    m_clock = now;
}

bool
RateMeter::HasRepaired()
{
    const uint64_t repairs = m_countRepairs();
    return std::exchange(m_repairs, repairs) != repairs;
}

bool
RateMeter::Acknowledge(Ticket ticket, double now, bool tells)
{
    if (--ticket->messages > 0)
    {
        return false;
    }
    Charge(now);
    // One that has waited out a timeout, or a failed link, says nothing of the next.
    const double usual = ticket->nominal + ticket->roundTrip;
    if (tells && (ticket->charged < FAR_TOO_LONG * usual || !HasRepaired()))
    {
        m_done.push_back(*ticket);
    }
    m_entries.erase(ticket);
    if (m_done.size() > MOST_STEPS)
    {
        m_done.pop_front();
    }
    return true;
}

double
RateMeter::Read() const
{
    double nominal = 0;
    double charged = 0;
    for (auto step = m_done.rbegin(); step != m_done.rend() && nominal < m_done.back().memory;
         ++step)
    {
        nominal += step->nominal;
        charged += step->charged;
    }
    const double longer = std::max(nominal, charged);
    return !m_done.empty() && longer > m_done.back().least ? nominal / longer : 0;
}

} // namespace ns3::themis
