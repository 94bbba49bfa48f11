// SPDX-License-Identifier: GPL-2.0-only

#include "callback-watch.h"

#include "ns3/simulator.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// Each review looks at all that are watched, so further messages keep their own holds.
constexpr size_t MAX_WATCHED = 64;

} // namespace

void
CallbackWatch::Add(const Outgoing& outgoing, const Connection& connection)
{
    if (m_entries.size() < MAX_WATCHED)
    {
        m_entries.push_back({&outgoing, &connection});
        Review();
        m_config.nic->ReleaseExact();
    }
}

void
CallbackWatch::Remove(const Outgoing& outgoing)
{
    const auto found = std::find_if(m_entries.begin(), m_entries.end(), [&](const Entry& entry) {
        return entry.outgoing == &outgoing;
    });
    if (found == m_entries.end())
    {
        m_config.nic->ReleaseExact();
        return;
    }
    NS_ASSERT_MSG(m_holds, "a message has ended sooner than was foreseen");
    m_entries.erase(found);
    m_distrusts = m_distrusts && !m_entries.empty();
    Review();
}

void
CallbackWatch::Distrust()
{
    m_distrusts = !m_entries.empty();
    if (m_distrusts && !std::exchange(m_holds, true))
    {
        m_config.nic->HoldExact();
    }
}

Tick
CallbackWatch::GetEarliestEnd(const Entry& entry) const
{
    const Connection& connection = *entry.connection;
    const Port& port = m_config.nic->GetPort(connection.port);
    const Tick now = m_config.nic->GetNow();
    if (entry.outgoing->unsentBytes == 0 && entry.outgoing->message.awaitsAck)
    {
        return now; // Any ACK may be the one, even while packets are being sent again.
    }
    // The full packets that must leave before it. Only the last of a run may be short.
    Tick before =
        static_cast<Tick>((entry.outgoing->unsentBytes + m_config.payload - 1) / m_config.payload) -
        1;
    if (const Run& run = port.ownRuns[connection.dataClass]; run.bytes > 0)
    {
        const Tick packets = (run.bytes - 1) / run.first.payload + 1;
        const Tick begun =
            m_config.nic->CountBegunPackets(connection.port, connection.dataClass, now);
        if (run.first.type == FrameType::DATA && run.first.content == entry.outgoing)
        {
            before += packets - begun;
        }
        else if (before >= 0)
        {
            // Later quanta may be recalled.
            const Tick quantum = m_config.quantumPackets;
            const Tick kept =
                std::min(packets, (std::max<Tick>(begun - 1, 0) / quantum + 1) * quantum);
            before += std::max<Tick>(kept - begun - 1, 0);
        }
    }
    if (before < 0)
    {
        return now;
    }
    const Tick start = port.train.open ? now : std::max(now, port.busyUntil);
    const Tick each = port.GetSendingTime(GetWireBytes(m_config.payload));
    return start + std::min(before, (NEVER - start) / 2 / each) * each;
}

void
CallbackWatch::Review()
{
    const Tick clock = Simulator::Now().GetTimeStep();
    Tick earliest = m_distrusts ? clock : NEVER;
    for (auto entry = m_entries.begin(); entry != m_entries.end() && earliest > clock; ++entry)
    {
        earliest = std::min(earliest, GetEarliestEnd(*entry));
    }
    if (const bool holds = earliest <= clock; std::exchange(m_holds, holds) != holds)
    {
        holds ? m_config.nic->HoldExact() : m_config.nic->ReleaseExact();
    }
    if (!m_holds && earliest < m_reviewAt)
    {
        m_config.nic->RequestExactWake(m_reviewAt = earliest);
    }
}

} // namespace ns3::themis
