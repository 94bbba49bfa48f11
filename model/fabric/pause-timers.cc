// SPDX-License-Identifier: GPL-2.0-only

#include "pause-timers.h"

#include "port-traces.h"

#include "ns3/log.h"

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisPauseTimers");

namespace
{

constexpr uint32_t QUANTUM_BYTES = 64;
/// After so many a pause holds by itself, since a deadlock must not keep the simulation going.
constexpr uint32_t MOST_RENEWALS = 1 << 16;

} // namespace

PauseTimers::Clocks&
PauseTimers::GetClocks(const Port& port)
{
    m_clocks.resize(m_node.ports.size());
    return m_clocks[port.index];
}

uint16_t
PauseTimers::NoteSending(Port& port)
{
    Clocks& clocks = GetClocks(port);
    clocks.renewals = port.decided == 0 ? 0 : clocks.renewals;
    const uint16_t quanta =
        port.decided != 0 && clocks.renewals < MOST_RENEWALS ? settings.quanta : 0;
    const uint32_t bytes =
        settings.renewal > 0 ? settings.renewal * QUANTUM_BYTES : quanta * QUANTUM_BYTES / 2;
    // Data must get a turn between two renewals.
    clocks.renewAt =
        quanta == 0 ? NEVER
                    : m_node.GetNow() + port.GetSendingTime(std::max(bytes, 2 * PAUSE_WIRE_BYTES));
    Arm(port);
    return quanta;
}

uint8_t
PauseTimers::NotePaused(Port& port, uint8_t classes, uint16_t quanta)
{
    Clocks& clocks = GetClocks(port);
    for (unsigned fresh = classes & ~clocks.asked & ~clocks.ignored; fresh != 0; fresh &= fresh - 1)
    {
        clocks.since[__builtin_ctz(fresh)] = m_node.GetNow();
    }
    clocks.asked = classes;
    clocks.lapseAt =
        quanta == 0 ? NEVER : m_node.GetNow() + port.GetSendingTime(quanta * QUANTUM_BYTES);
    Arm(port);
    return classes & ~clocks.ignored;
}

Tick
PauseTimers::GetChange(const Clocks& clocks, uint8_t trafficClass) const
{
    if ((clocks.ignored >> trafficClass) & 1)
    {
        return clocks.since[trafficClass] + settings.recovery;
    }
    return settings.watchdog > 0 && ((clocks.asked >> trafficClass) & 1)
               ? clocks.since[trafficClass] + settings.watchdog
               : NEVER;
}

void
PauseTimers::Trip(Port& port, uint8_t trafficClass)
{
    NS_LOG_INFO(m_node.Describe(port)
                << "empties class " << +trafficClass << ", and ignores its pauses");
    ++port.watchdogTrips;
    while (!port.queues[trafficClass].IsEmpty())
    {
        const Frame packet = m_queues.Dequeue(port, trafficClass);
        m_admission.Drop(port, packet, DropReason::DISPLACED);
        if (packet.ingress != Frame::LOCAL)
        {
            m_flowControl.Announce(*m_node.ports[packet.ingress]);
        }
    }
}

void
PauseTimers::Arm(const Port& port)
{
    Clocks& clocks = GetClocks(port);
    Tick next = std::min(clocks.renewAt, clocks.lapseAt);
    for (uint8_t trafficClass = 0; trafficClass < TRAFFIC_CLASSES; ++trafficClass)
    {
        next = std::min(next, GetChange(clocks, trafficClass));
    }
    if (next < clocks.eventAt)
    {
        m_node.loop.Add(clocks.eventAt = next, NodeEventQueue::PAUSE_TIMER, port.index);
    }
}

void
PauseTimers::Ring(Port& port)
{
    Clocks& clocks = GetClocks(port);
    const Tick now = m_node.GetNow();
    if (now < clocks.eventAt)
    {
        return;
    }
    if (now >= clocks.renewAt)
    {
        clocks.renewAt = NEVER;
        ++clocks.renewals;
        m_flowControl.Repeat(port);
    }
    if (now >= clocks.lapseAt)
    {
        NS_LOG_INFO(m_node.Describe(port) << "resumes, since its pause has run out");
        m_flowControl.ReceivePause(port, Frame{});
    }
    for (uint8_t trafficClass = 0; trafficClass < TRAFFIC_CLASSES; ++trafficClass)
    {
        if (now >= GetChange(clocks, trafficClass))
        {
            clocks.since[trafficClass] = now;
            if (((clocks.ignored ^= 1U << trafficClass) >> trafficClass) & 1)
            {
                Trip(port, trafficClass);
            }
            m_trains.Cut(port);
            m_flowControl.Obey(port, clocks.asked & ~clocks.ignored);
        }
    }
    clocks.eventAt = NEVER;
    Arm(port);
}

} // namespace ns3::themis
