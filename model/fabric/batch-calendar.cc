// SPDX-License-Identifier: GPL-2.0-only

#include "batch-calendar.h"

#include "node-event-loop.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

bool
BatchCalendar::Add(NodeEventLoop& loop, Tick clock, Tick time)
{
    // Fibonacci hashing spreads the multiples of a slack evenly.
    Ptr<Round>& round = m_rounds[time * 0x9e3779b97f4a7c15 >> (64 - ROUND_BITS)];
    if (!round)
    {
        round = Create<Round>();
    }
    if (round->time == NEVER)
    {
        round->time = time;
        round->Ref(); // The simulator drops one reference for each time that it runs the event.
        Simulator::ScheduleWithContext(loop.GetContext(),
                                       TimeStep(time - clock),
                                       PeekPointer(round));
    }
    if (round->time == time)
    {
        round->loops.push_back(&loop);
    }
    return round->time == time;
}

void
BatchCalendar::Stop()
{
    for (const Ptr<Round>& round : m_rounds)
    {
        if (round)
        {
            round->Cancel();
        }
    }
}

void
BatchCalendar::Round::Notify()
{
    for (size_t i = 0; i < loops.size(); ++i)
    {
        loops[std::min(i + 2, loops.size() - 1)]->Prefetch();
        loops[i]->MeetDeadline(true);
    }
    loops.clear();
    time = NEVER;
}

} // namespace ns3::themis
