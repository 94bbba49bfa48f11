// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_CONNECTION_TABLE_H
#define THEMIS_UET_CONNECTION_TABLE_H

#include "uet-scheduler.h"

#include <boost/container/flat_map.hpp>
#include <unordered_map>

namespace ns3::themis
{

/// The UET connections of one NIC. Each end is made on first use, and keeps its address from then
/// on.
class UetConnectionTable
{
  public:
    UetConnectionTable(const UetContext& context, UetScheduler& scheduler)
        : m_context(context),
          m_scheduler(scheduler)
    {
    }

    /// \return null if messages to a peer need no UET
    const UetPath* FindPath(uint32_t peer);

    /// \return the connection that is to send a message \pre it has a path
    UetSource& Open(const Message& message);
    /// A message is acknowledged. If that was a flow, a later one may have its connection.
    void Release(UetSource& source);

    UetSource& FindSource(const Frame& answer)
    {
        return Matches(m_lastSource, answer) ? *m_lastSource
                                             : *(m_lastSource = &m_sources.at(MakeKey(answer)));
    }

    UetSink& FindSink(const Frame& packet)
    {
        return Matches(m_lastSink, packet) ? *m_lastSink : *(m_lastSink = &GetSink(packet));
    }

    /// Gives each connection the ports that the present routes have for it.
    void Reroute();

    bool IsEmpty() const
    {
        return m_sources.empty() && m_sinks.empty();
    }

  private:
    /// The connections for flows to one peer in one class.
    struct Flows
    {
        uint32_t count = 0;
        std::vector<UetSource*> idle;
    };

    static uint64_t MakeKey(uint32_t peer, uint32_t dataClass, uint32_t number)
    {
        return uint64_t{peer} << 32 | dataClass << 24 | number;
    }

    static uint64_t MakeKey(const Frame& frame)
    {
        return MakeKey(frame.source, frame.dataClass, frame.queuePair);
    }

    static bool Matches(const UetAddress* address, const Frame& frame)
    {
        return address &&
               MakeKey(address->peer, address->dataClass, address->number) == MakeKey(frame);
    }

    void Address(UetAddress& address, uint32_t peer, uint8_t dataClass, uint32_t number);
    UetSource& GetSource(const Message& message, uint32_t number);
    UetSink& GetSink(const Frame& packet);
    /// Gives a connection the window, the credit and the entropies of a new one.
    void Start(UetSource& source, uint16_t port);
    /// \param port a flow's, which goes into the choice of entropies
    void StartSpraying(UetSource& source, uint16_t port);

    const UetContext& m_context;
    UetScheduler& m_scheduler;
    UetSource* m_lastSource = nullptr;
    UetSink* m_lastSink = nullptr;
    std::unordered_map<uint64_t, UetSource> m_sources;
    std::unordered_map<uint64_t, UetSink> m_sinks;
    std::unordered_map<uint64_t, Flows> m_flows;
    boost::container::flat_map<uint32_t, const UetPath*> m_paths; ///< by peer
    std::vector<UetSource*> m_ordered;                            ///< as they were made
    uint64_t m_starts = 0;
};

} // namespace ns3::themis

#endif // THEMIS_UET_CONNECTION_TABLE_H
