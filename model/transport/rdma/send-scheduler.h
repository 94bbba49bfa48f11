// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SEND_SCHEDULER_H
#define THEMIS_SEND_SCHEDULER_H

#include "queue-pair-table.h"
#include "send-queue.h"

namespace ns3::themis
{

class RdmaSender;

/**
 * Decides what each port of a NIC sends next. A message waits in one of four places: in its port's
 * SendQueue, behind another message of its connection, parked until its controller allows more, or
 * held until its receiver has room.
 *
 * With trains a port is handed many quanta at once, and those that it has not begun are recalled
 * when it would have chosen otherwise.
 */
class SendScheduler
{
  public:
    SendScheduler(const RdmaConfig& config, const RdmaTransport& transport, RdmaSender& sender)
        : m_config(config),
          m_transport(transport),
          m_sender(sender)
    {
    }

    void SetNPorts(uint32_t ports)
    {
        m_queues.resize(size_t{ports} * DATA_CLASSES);
    }

    const SendQueue& GetQueue(uint32_t port, uint8_t dataClass) const
    {
        return m_queues[port * DATA_CLASSES + dataClass];
    }

    /// \return whether a connection's port has a run of several quanta from it
    bool IsInHand(const Connection& connection) const
    {
        return GetQueue(connection.port, connection.dataClass).inHand.connection == &connection;
    }

    /// Has a message claim its port, or wait behind those of its connection and priority.
    void Enter(const Turn& turn);
    /// Puts a claim into its port's queue.
    void Offer(const Turn& turn);
    /// Has the sender cut the next run for a port. \return whether more is left
    bool Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now);

    /// Says whether another protocol wants a port too, which then gets a quantum at a time.
    void Lend(uint32_t port, uint8_t dataClass, bool lent);

    /// Acts on a new rate or window of a connection's controller.
    void NoteFeedback(Connection& connection);
    /// Lets go the connections whose pace allows it by now.
    void WakePaced(Tick now);
    /// What a peer has room for has changed.
    void Reconsider(uint32_t peer);
    /// Moves all claims to the ports that the present routes give their connections.
    void Reroute(QueuePairTable& queuePairs);

    /// Takes off the counters what ports have been handed but could still give back.
    void DeductRecallable(MessageTransport::Counters& counters, Tick now) const;

  private:
    using PacingWake = std::tuple<Tick, uint64_t, Connection*>;

    SendQueue& GetQueue(const Connection& connection)
    {
        return m_queues[connection.port * DATA_CLASSES + connection.dataClass];
    }

    /// Ends a message's claim. \return whether the turn now stands for the next of its line
    static bool Leave(Turn& turn);
    /// \return whether the controller lets a turn go now; if not, it is parked
    bool IsAllowed(const Turn& turn, Tick now);
    void Unpark(Connection& connection);
    /// Takes back the quanta of a queue's run in hand that have not begun.
    void Recall(SendQueue& queue);
    /// \return the bytes that Recall would take back at a time
    uint32_t CountRecallable(const SendQueue& queue, Tick now) const;

    const RdmaConfig& m_config;
    const RdmaTransport& m_transport;
    RdmaSender& m_sender;
    bool m_mayHold = false;          ///< some peer has said what it has room for
    std::vector<SendQueue> m_queues; ///< for each port and data class
    std::priority_queue<PacingWake, std::vector<PacingWake>, std::greater<>> m_pacing;
    std::vector<Turn> m_held;
};

} // namespace ns3::themis

#endif // THEMIS_SEND_SCHEDULER_H
