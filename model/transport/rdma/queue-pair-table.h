// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_QUEUE_PAIR_TABLE_H
#define THEMIS_QUEUE_PAIR_TABLE_H

#include "rdma-config.h"
#include "source-ports.h"

#include <boost/container/flat_map.hpp>
#include <deque>
#include <unordered_map>

namespace ns3::themis
{

/// The queue pairs of one NIC. Each is made on first use, and keeps its address from then on.
class QueuePairTable
{
  public:
    /// Fires with a new controller and its peer, before the controller starts.
    using ControllerTrace = TracedCallback<Ptr<CongestionControl>, uint32_t>;

    QueuePairTable(const RdmaConfig& config, const ControllerTrace& newController)
        : m_config(config),
          m_newController(newController)
    {
    }

    /// \return the queue pair of a packet that has come in at a port
    Connection& Find(const Frame& packet, uint32_t port)
    {
        Connection*& last = m_lastHeard[port % m_lastHeard.size()];
        if (last && last->peer == packet.source && last->number == packet.queuePair &&
            last->dataClass == packet.dataClass)
        {
            return *last;
        }
        const uint64_t wanted = MakeKey(packet.source, packet.dataClass, packet.queuePair);
        auto& [key, recent] = m_recent[wanted * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
        if (wanted != key || !recent)
        {
            key = wanted;
            recent = &Get(packet.source, packet.dataClass, packet.queuePair);
        }
        return *(last = recent);
    }

    /// \return the queue pair that a port last heard from, or null
    const Connection* GetRecent(uint32_t port) const
    {
        return m_lastHeard[port % m_lastHeard.size()];
    }

    /// \param lane which of the equal ports
    /// \param path which of the equal paths, if the message is spread over them
    /// \return the queue pair that is to send a message, with its path, timeout and controller
    Connection& Open(const Message& message,
                     uint8_t lane,
                     std::optional<uint32_t> path,
                     uint32_t npus);

    /// \return the paths over which to spread messages to a peer, from each of the equal ports
    EqualPaths GetPaths(uint32_t peer);

    /// A message of a queue pair is acknowledged. If that was a flow, a later one may have the
    /// pair.
    void Release(Connection& connection);

    /// Gives each queue pair the port that the present routes have for it.
    void Reroute();

    std::deque<Connection>& GetAll()
    {
        return m_all;
    }

    const std::deque<Connection>& GetAll() const
    {
        return m_all;
    }

  private:
    /// The queue pairs for flows to one peer in one class.
    struct FlowPairs
    {
        uint32_t count = 0;
        std::vector<Connection*> idle;
    };

    static uint64_t MakeKey(uint32_t peer, uint32_t dataClass, uint32_t number)
    {
        return uint64_t{peer} << 32 | dataClass << 24 | number;
    }

    [[gnu::noinline]] Connection& Get(uint32_t peer, uint8_t dataClass, uint32_t number);
    /// \return an idle queue pair, as if it were new
    Connection& OpenFlow(const Message& message, uint8_t lane);
    void ChoosePort(Connection& connection) const;
    /// Works out what a sender would be configured with: the path's rate and round trip.
    void MeasurePath(Connection& connection, uint32_t npus) const;

    static constexpr unsigned RECENT_BITS = 4;

    std::array<Connection*, 8> m_lastHeard{}; ///< by port
    /// With their keys, by a hash of those.
    std::array<std::pair<uint64_t, Connection*>, 1U << RECENT_BITS> m_recent{};
    const RdmaConfig& m_config;
    const ControllerTrace& m_newController;
    boost::container::flat_map<uint64_t, Connection*> m_connections;
    std::unordered_map<uint64_t, Connection*> m_flowConnections;
    std::unordered_map<uint64_t, FlowPairs> m_flowPairs;
    boost::container::flat_map<uint32_t, EqualPaths> m_paths; ///< by peer
    uint32_t m_flows = 0;
    std::deque<Connection> m_all;
};

} // namespace ns3::themis

#endif // THEMIS_QUEUE_PAIR_TABLE_H
