// SPDX-License-Identifier: GPL-2.0-only

#include "stop-barrier.h"

#include "model/core/byte-packing.h"
#include "partition-boundary.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

StopBarrier::StopBarrier(Fabric& fabric, Meetings& meetings, bool endless)
    : m_meetings(meetings),
      m_endless(endless),
      m_grace(NanoSeconds(100).GetTimeStep())
{
    if (const auto* boundary = dynamic_cast<const PartitionBoundary*>(fabric.GetBoundary()))
    {
        m_links.emplace(
            TimeStep(endless ? std::min(m_grace, boundary->GetLookahead())
                             : boundary->GetLookahead()),
            [this](const std::string& bytes) { Receive(Unpacker(bytes).Take<Tick>()); });
    }
}

void
StopBarrier::Cross()
{
    Broadcast(Simulator::Now().GetTimeStep());
    Receive(Simulator::Now().GetTimeStep());
}

void
StopBarrier::Abandon()
{
    m_meetings.Leave();
    Broadcast(-1);
}

void
StopBarrier::Broadcast(Tick time)
{
    std::string bytes;
    Pack(bytes, time);
    if (m_links)
    {
        m_links->Broadcast(bytes);
    }
}

void
StopBarrier::Receive(Tick time)
{
    m_last = std::max(m_last, time);
    if (time < 0)
    {
        Stop();
    }
    else if (--m_missing == 0 && m_endless)
    {
        Simulator::Schedule(TimeStep(m_last + m_grace) - Simulator::Now(),
                            &StopBarrier::Stop,
                            this);
    }
}

void
StopBarrier::Stop()
{
    m_meetings.Leave();
    Simulator::Stop();
}

} // namespace ns3::themis
