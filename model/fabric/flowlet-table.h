// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FLOWLET_TABLE_H
#define THEMIS_FLOWLET_TABLE_H

#include "frame.h"

#include <unordered_map>

namespace ns3::themis
{

/// Remembers a node's port for each connection, for as long as its packets follow closely.
class FlowletTable
{
  public:
    /// \param gap the longest silence within a flowlet
    explicit FlowletTable(Tick gap)
        : m_gap(gap)
    {
    }

    /// Notes a packet. \param choose gives the port if that starts a flowlet \return its port
    template <typename Choose>
    uint32_t Follow(uint64_t connection, Tick now, Choose choose)
    {
        if (m_flowlets.size() >= m_limit)
        {
            Prune(now);
        }
        const auto [entry, fresh] = m_flowlets.try_emplace(connection);
        Flowlet& flowlet = entry->second;
        if (fresh || now - flowlet.last > m_gap)
        {
            flowlet.port = choose();
        }
        flowlet.last = now;
        return flowlet.port;
    }

    void Clear()
    {
        m_flowlets.clear();
    }

  private:
    static constexpr size_t LEAST_LIMIT = 256;

    struct Flowlet
    {
        Tick last;
        uint32_t port;
    };

    /// Forgets the flowlets that have ended.
    void Prune(Tick now)
    {
        for (auto entry = m_flowlets.begin(); entry != m_flowlets.end();)
        {
            entry = now - entry->second.last > m_gap ? m_flowlets.erase(entry) : std::next(entry);
        }
        m_limit = std::max(LEAST_LIMIT, 2 * m_flowlets.size());
    }

    Tick m_gap;
    size_t m_limit = LEAST_LIMIT;
    std::unordered_map<uint64_t, Flowlet> m_flowlets; ///< by the connection's hash
};

} // namespace ns3::themis

#endif // THEMIS_FLOWLET_TABLE_H
