// SPDX-License-Identifier: GPL-2.0-only

#include "flow-control.h"

#include "ns3/log.h"

#include <bitset>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisFlowControl");

void
FlowControl::SendPause(Port& port)
{
    NS_LOG_INFO(m_node.Describe(port)
                << "pauses its peer's classes " << std::bitset<TRAFFIC_CLASSES>(port.decided));
    port.pauses += (port.decided & ~port.announced) != 0 && !port.down && !port.credits;
    port.announced = port.decided;
    Frame pause{};
    pause.type = FrameType::PAUSE;
    pause.sequence = port.decided;
    pause.note = observer && !port.credits ? observer->NoteSending(port) : 0;
    // A pause does not wait for a replay, which the headroom could not hold.
    m_node.trains || port.replays > 0
        ? m_transmitter.SendExpress(port, pause)
        : m_transmitter.Send(port, pause, {port.decided, 0, 0, 0}, m_node.GetNow());
}

void
FlowControl::ReceivePause(Port& port, const Frame& pause)
{
    NS_LOG_LOGIC(m_node.Describe(port)
                 << "is paused in classes " << std::bitset<TRAFFIC_CLASSES>(pause.sequence));
    Obey(port,
         observer && !port.credits ? observer->NotePaused(port, pause.sequence, pause.note)
                                   : pause.sequence);
}

void
FlowControl::Obey(Port& port, uint8_t classes)
{
    port.SetPaused(classes, m_node.GetNow());
    m_transmitter.Activate(port);
}

void
FlowControl::Reset(Port& port)
{
    if (port.counted)
    {
        return; // What the link loses is freed as it arrives, so the counts stay in step.
    }
    port.SetPaused(0, m_node.GetNow());
    if (observer && !port.credits)
    {
        observer->NotePaused(port, 0, 0);
    }
    // The peer has forgotten this port's pauses, and a stale one may be on its way to it.
    port.announced = port.down ? port.pausing : ~port.pausing;
    Decide(port);
    m_transmitter.Activate(port);
}

} // namespace ns3::themis
