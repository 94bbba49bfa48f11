// SPDX-License-Identifier: GPL-2.0-only

#include "send-scheduler.h"

#include "model/transport/packed-content.h"
#include "rdma-transport.h"

#include "ns3/log.h"

#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisSendScheduler");

void
SendScheduler::Enter(const Turn& turn)
{
    if (turn.Shares())
    {
        for (auto& [priority, last] : turn.connection->lines)
        {
            if (priority == turn.GetPriority())
            {
                std::exchange(last, turn.outgoing)->next = turn.outgoing;
                return;
            }
        }
        turn.connection->lines.emplace_back(turn.GetPriority(), turn.outgoing);
    }
    Offer(turn);
}

bool
SendScheduler::Leave(Turn& turn)
{
    if (!turn.Shares())
    {
        return false;
    }
    if (Outgoing* next = std::exchange(turn.outgoing->next, nullptr))
    {
        turn.outgoing = next;
        return true;
    }
    auto& lines = turn.connection->lines;
    lines.erase(
        std::find(lines.begin(), lines.end(), std::pair(turn.GetPriority(), turn.outgoing)));
    return false;
}

void
SendScheduler::Offer(const Turn& turn)
{
    const Connection& connection = *turn.connection;
    SendQueue& queue = GetQueue(connection);
    if (queue.Interrupts(turn))
    {
        Recall(queue);
    }
    queue.Push(turn);
    m_config.nic->OfferData(connection.port, connection.dataClass);
}

bool
SendScheduler::Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now)
{
    SendQueue& queue = m_queues[port * DATA_CLASSES + dataClass];
    run = {};
    queue.inHand.connection = nullptr;
    while (run.bytes == 0 && !queue.IsEmpty())
    {
        queue.Rotate();
        Turn turn = queue.Choose();
        __builtin_prefetch(turn.outgoing);
        __builtin_prefetch(&turn.connection->unacked);
        Connection& connection = *turn.connection;
        bool more = false;
        if (m_mayHold && turn.outgoing && m_transport.IsHeld(turn.outgoing->message))
        {
            NS_LOG_LOGIC(m_config.Describe(connection) << " waits for room at the receiver");
            m_held.push_back(turn);
            more = Leave(turn);
        }
        else if (!connection.gaveUp && (!connection.controller || IsAllowed(turn, now)))
        {
            more = turn.outgoing ? m_sender.CutNew(turn, queue, run, now) || Leave(turn)
                                 : m_sender.CutAgain(connection, run, now);
        }
        more ? queue.Keep(turn) : queue.Drop(turn, run.bytes > 0);
        if (run.bytes > m_config.quantumPackets * m_config.payload)
        {
            queue.inHand = turn;
        }
    }
    return !queue.IsEmpty();
}

void
SendScheduler::Lend(uint32_t port, uint8_t dataClass, bool lent)
{
    SendQueue& queue = m_queues[port * DATA_CLASSES + dataClass];
    if ((queue.lent = lent))
    {
        Recall(queue);
    }
}

bool
SendScheduler::IsAllowed(const Turn& turn, Tick now)
{
    Connection& connection = *turn.connection;
    const auto inFlight =
        static_cast<double>(connection.CountInFlight() * connection.path.packetBytes);
    // If the window has shrunk below packets that asked for no ACK, one more must go and ask.
    const bool windowFull = turn.outgoing && connection.requestedUpTo > connection.acked &&
                            inFlight >= connection.controller->GetWindow();
    if (!windowFull && connection.nextSend <= now)
    {
        return true;
    }
    connection.parked.push_back(turn);
    ++GetQueue(connection).parked;
    if (!windowFull && !std::exchange(connection.wakePending, true))
    {
        m_pacing.emplace(connection.nextSend, turn.order, &connection);
        m_config.nic->RequestWake(now, connection.nextSend);
    }
    return false;
}

void
SendScheduler::Unpark(Connection& connection)
{
    for (const Turn& turn : connection.parked)
    {
        Offer(turn);
    }
    GetQueue(connection).parked -= connection.parked.size();
    connection.parked.clear();
}

void
SendScheduler::NoteFeedback(Connection& connection)
{
    if (IsInHand(connection) && !m_config.IsFree(connection))
    {
        Recall(GetQueue(connection));
    }
    if (!connection.wakePending)
    {
        Unpark(connection);
    }
}

void
SendScheduler::WakePaced(Tick now)
{
    for (; !m_pacing.empty() && std::get<Tick>(m_pacing.top()) <= now; m_pacing.pop())
    {
        Connection& connection = *std::get<Connection*>(m_pacing.top());
        connection.wakePending = false;
        Unpark(connection);
    }
}

void
SendScheduler::Reconsider(uint32_t peer)
{
    m_mayHold = true;
    for (SendQueue& queue : m_queues)
    {
        if (CountRecallable(queue, m_config.nic->GetNow()) > 0 &&
            queue.inHand.connection->peer == peer &&
            m_transport.IsHeld(queue.inHand.outgoing->message))
        {
            Recall(queue);
        }
    }
    for (const Turn& turn : std::exchange(m_held, {}))
    {
        const bool held =
            turn.connection->peer != peer || m_transport.IsHeld(turn.outgoing->message);
        held ? m_held.push_back(turn) : Enter(turn);
    }
}

void
SendScheduler::Reroute(QueuePairTable& queuePairs)
{
    NS_LOG_INFO("node " << m_config.nic->GetGraphNode() << " follows new routes");
    for (SendQueue& queue : m_queues)
    {
        Recall(queue);
    }
    queuePairs.Reroute();
    for (SendQueue& queue : std::exchange(m_queues, std::vector<SendQueue>(m_queues.size())))
    {
        for (const Turn& turn : queue.TakeAll())
        {
            Offer(turn);
        }
    }
    for (const Connection& connection : queuePairs.GetAll())
    {
        GetQueue(connection).parked += connection.parked.size();
    }
}

uint32_t
SendScheduler::CountRecallable(const SendQueue& queue, Tick now) const
{
    if (!queue.inHand.connection)
    {
        return 0;
    }
    // The connection may serve another flow by now, on another port.
    const auto index = static_cast<uint32_t>(&queue - m_queues.data());
    const uint32_t port = index / DATA_CLASSES;
    const uint8_t dataClass = index % DATA_CLASSES;
    const uint32_t quanta =
        (m_config.nic->CountBegunPackets(port, dataClass, now) + m_config.quantumPackets - 1) /
        m_config.quantumPackets;
    const uint64_t bytes = m_config.nic->GetPort(port).ownRuns[dataClass].bytes;
    return bytes - std::min(bytes, uint64_t{quanta} * m_config.quantumPackets * m_config.payload);
}

void
SendScheduler::Recall(SendQueue& queue)
{
    const uint32_t bytes = CountRecallable(queue, m_config.nic->GetNow());
    const Turn turn = std::exchange(queue.inHand, {});
    if (bytes > 0 && m_sender.TakeBack(turn, bytes))
    {
        Offer(turn);
    }
}

void
SendScheduler::DeductRecallable(MessageTransport::Counters& counters, Tick now) const
{
    for (const SendQueue& queue : m_queues)
    {
        if (const int64_t bytes = CountRecallable(queue, now))
        {
            const Turn& turn = queue.inHand;
            CountPayload(counters, turn.connection->dimensions, turn.outgoing->message, -bytes);
        }
    }
}

} // namespace ns3::themis
