// SPDX-License-Identifier: GPL-2.0-only

#include "finish-line.h"

#include "model/fabric/border.h"
#include "model/fabric/bytes.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

FinishLine::FinishLine(Fabric& fabric, bool endless)
    : m_endless(endless),
      m_grace(NanoSeconds(100).GetTimeStep())
{
    if (const Border* border = fabric.GetBorder())
    {
        m_links.emplace(
            TimeStep(endless ? std::min(m_grace, border->GetLookahead()) : border->GetLookahead()),
            [this](const std::string& bytes) { Hear(Unpacker(bytes).Take<Tick>()); });
    }
}

void
FinishLine::Cross()
{
    Tell(Simulator::Now().GetTimeStep());
    Hear(Simulator::Now().GetTimeStep());
}

void
FinishLine::Abandon()
{
    Tell(-1);
}

void
FinishLine::Tell(Tick time)
{
    std::string bytes;
    Pack(bytes, time);
    for (uint32_t rank = 0; rank < CountRanks(); ++rank)
    {
        if (rank != GetOwnRank())
        {
            m_links->Send(rank, bytes);
        }
    }
}

void
FinishLine::Hear(Tick time)
{
    m_last = std::max(m_last, time);
    if (time < 0)
    {
        Simulator::Stop();
    }
    else if (--m_missing == 0 && m_endless)
    {
        Simulator::Stop(TimeStep(m_last + m_grace) - Simulator::Now());
    }
}

} // namespace ns3::themis
