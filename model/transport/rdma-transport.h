// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RDMA_TRANSPORT_H
#define THEMIS_RDMA_TRANSPORT_H

#include "connection.h"
#include "model/fabric/fabric-switch.h"

#include "ns3/object-factory.h"

#include <boost/container/flat_map.hpp>
#include <deque>
#include <optional>
#include <queue>

namespace ns3::themis
{

/**
 * Messages over reliable connections, after RoCEv2.
 *
 * Each port serves the most urgent of its messages for one quantum, and then chooses again. The
 * packets of a connection are numbered in the order in which they leave, and acknowledged
 * cumulatively. Where several ports lead to a peer, a message is cut into a stripe for each.
 *
 * With trains a port is handed many quanta at once, and those that it has not begun are recalled
 * when it would have chosen otherwise.
 *
 * rdma-transport.cc has the set-up and the messages' way in; rdma-sender.cc and rdma-receiver.cc
 * have the two halves of the protocol.
 */
class RdmaTransport : public MessageTransport, private FabricEndpoint
{
  public:
    struct Counters
    {
        /// Payload that was sent for the first time.
        struct Sent
        {
            uint64_t bytes = 0;
            uint64_t collectiveBytes = 0; ///< the part of that
        };

        uint64_t arrivedBytes = 0;    ///< of payload, whether or not it was wanted
        uint64_t retransmissions = 0; ///< packets
        std::array<Sent, 8> dimensions{};

        void Add(const Connection& connection, const Outgoing& outgoing, int64_t bytes)
        {
            dimensions[connection.dimension].bytes += bytes;
            dimensions[connection.dimension].collectiveBytes +=
                outgoing.message.tag.context >> 63 ? bytes : 0;
        }
    };

    static inline const std::vector<std::string> RECOVERY_NAMES = {"auto",
                                                                   "go-back-n",
                                                                   "selective-repeat"};

    static TypeId GetTypeId();

    /// Joins the transport to its NPU's switch, which must have all of its ports. \throws
    /// InputError
    void Attach(Ptr<FabricSwitch> nic);

    Counters GetCounters() const;

    Fabric& GetFabric() const
    {
        return *m_fabric;
    }

    uint32_t GetPacketPayload() const override;
    uint32_t GetQuantumPackets() const override;
    std::string DescribeTrouble(uint32_t peer) const override;

  private:
    /// What one port has to send in one data class.
    struct SendQueue
    {
        std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
        Turn inHand{}; ///< of the port's run if that has several quanta; else it has no connection
    };

    using PacingWake = std::tuple<Tick, uint64_t, Connection*>;

    static constexpr Tick NEVER = std::numeric_limits<Tick>::max();

    static uint64_t MakeKey(uint32_t peer, uint8_t dataClass, uint8_t lane)
    {
        return uint64_t{peer} << 16 | dataClass << 8 | lane;
    }

    void DoDispose() override;
    void DoSend(Message message, SentCallback sent) override;
    void Wake(Tick now) override;
    void Refresh() override;
    void Prefetch(uint32_t port) const override;
    Outgoing* NewOutgoing();
    /// Hands a message to the ports.
    void Admit(Outgoing* outgoing);
    void Offer(const Turn& turn);
    /// Packets to another MPI rank cannot point to their message, so a copy goes ahead of them.
    void PostCopy(const Outgoing& outgoing);
    void AcceptLetter(const std::string& letter) override;
    Connection& GetConnection(uint32_t peer, uint8_t dataClass, uint8_t lane);
    Connection& Open(uint32_t peer, uint8_t dataClass, uint8_t lane);
    const CongestionControl::Path& GetPath(Connection& connection);
    Frame MakeFrame(const Connection& connection, FrameType type) const;

    // Sending.
    bool Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now) override;
    void NoteDeparture(const Run& run, Tick time) override;
    /// \return whether the controller lets a turn go now; if not, it is parked
    bool IsAllowed(const Turn& turn, Tick now);
    void Unpark(Connection& connection);
    /// \return whether the turn has more to send
    bool CutNew(Connection& connection, Outgoing& outgoing, Run& run, Tick now);
    bool CutAgain(Connection& connection, Run& run, Tick now);
    /// \return whether no controller holds the connection back
    bool IsFree(const Connection& connection) const;
    /// Takes back the quanta of a port's run that have not begun.
    void Recall(uint32_t port, uint8_t dataClass);
    /// \return the bytes that Recall would take back at a time
    uint32_t CountRecallable(uint32_t port, uint8_t dataClass, Tick now) const;
    /// Paces a run, and asks for the feedback that its controller needs.
    void Control(Connection& connection, Run& run, uint32_t packets, Tick now);
    void AcceptAck(Connection& connection, const Frame& ack, Tick now);
    /// Lets go of what is acknowledged. \return the round trip in ticks, or 0
    Tick Retire(Connection& connection, Tick now);
    void Resend(Connection& connection, uint64_t begin, uint64_t end);
    Tick GetDeadline(Connection& connection);
    void ArmTimer(Tick deadline);
    void CheckTimers(Tick now);

    // Receiving.
    void Accept(const Frame& packet, uint32_t port, Tick now) override;
    bool IsNext(const Frame& packet, uint32_t port) override;
    void AcceptTrain(const Frame& first, uint32_t count, uint32_t port, Tick now) override;
    Connection& GetConnection(const Frame& packet, uint32_t port);
    /// Handles a packet that is not simply the next. \return whether it calls for an ACK
    bool AcceptOutOfOrder(Connection& connection, const Frame& packet, uint64_t sequence, Tick now);
    void ReportHoles(Connection& connection, bool all, Tick now);
    void Answer(Connection& connection,
                FrameType type,
                uint64_t note,
                uint8_t flags = 0,
                uint32_t attachment = 0);
    /// \param content of a message's last packet
    void Complete(const Connection& connection, const void* content);

    FabricSwitch* m_nic = nullptr;
    Fabric* m_fabric = nullptr;

    uint32_t m_ackInterval = 0;
    uint32_t m_payload = DEFAULT_PAYLOAD;
    uint32_t m_quantumPackets = 1;
    uint32_t m_trainPackets = 0; ///< the most in one run, or 0 without trains
    CongestionControl::Needs m_needs;
    /// The keys and connections that were last heard from, by port.
    std::array<std::pair<uint64_t, Connection*>, 8> m_recent{};
    Counters m_counters;
    boost::container::flat_map<uint64_t, Connection*> m_connections;
    std::vector<SendQueue> m_sendQueues;       ///< for each port and data class
    Fifo<std::pair<Tick, Outgoing*>> m_posted; ///< with their times; no port knows of them yet
    uint64_t m_turns = 0;
    std::vector<Outgoing*> m_unused;
    Tick m_timerAt = NEVER;
    bool m_stale = false; ///< routes have changed, or losses have become possible
    std::priority_queue<PacingWake, std::vector<PacingWake>, std::greater<>> m_pacing;

    bool m_selective = false;
    double m_ticksPerSecond = 0;
    uint32_t m_quantumBytes = 0;
    uint32_t m_retryLimit = 0;
    Time m_minTimeout;
    std::string m_recovery;
    std::string m_controllerName;
    std::optional<ObjectFactory> m_controllers;
    std::map<std::pair<uint32_t, uint64_t>, uint32_t> m_stripesSeen; ///< by source and number
    std::map<std::pair<uint32_t, const void*>, Outgoing> m_copies;   ///< by source and original
    std::deque<Outgoing> m_pool;
    std::deque<Connection> m_connectionPool;
};

} // namespace ns3::themis

#endif // THEMIS_RDMA_TRANSPORT_H
