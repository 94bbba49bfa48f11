// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CALLBACK_WATCH_H
#define THEMIS_CALLBACK_WATCH_H

#include "rdma-config.h"

namespace ns3::themis
{

/**
 * Holds a node to the simulator's clock for the messages that call back when they are sent, but no
 * longer than it must, since an exact node takes an ns-3 event for every packet.
 *
 * No message calls back before its last packet begins to leave. The watch works out how soon that
 * can be, lets the node run in batches until then, and looks again.
 */
class CallbackWatch
{
  public:
    explicit CallbackWatch(const RdmaConfig& config)
        : m_config(config)
    {
    }

    /// Takes over a Nic::HoldExact that was made for a message.
    void Add(const Outgoing& outgoing, const Connection& connection);
    /// The message is calling back.
    void Remove(const Outgoing& outgoing);
    /// Foresees nothing, and so holds the node, until the watched messages have all called back.
    void Distrust();

    void Wake(Tick now)
    {
        if (now >= m_reviewAt)
        {
            m_reviewAt = NEVER;
            Review();
        }
    }

    /// A port has a new run, which may keep a message waiting that was about to end.
    void NotePull()
    {
        if (m_holds)
        {
            Review();
        }
    }

  private:
    struct Entry
    {
        const Outgoing* outgoing;
        const Connection* connection;
    };

    /// \return a time before which the message's last packet cannot begin to leave
    Tick GetEarliestEnd(const Entry& entry) const;
    /// Holds or releases the node, and plans the next review.
    void Review();

    const RdmaConfig& m_config;
    Tick m_reviewAt = NEVER;
    bool m_holds = false;
    bool m_distrusts = false;
    std::vector<Entry> m_entries;
};

} // namespace ns3::themis

#endif // THEMIS_CALLBACK_WATCH_H
