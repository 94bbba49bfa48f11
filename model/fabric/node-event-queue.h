// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NODE_EVENT_QUEUE_H
#define THEMIS_NODE_EVENT_QUEUE_H

#include "fifo.h"
#include "frame.h"

#include "ns3/assert.h"

#include <utility>
#include <vector>

namespace ns3::themis
{

/**
 * What one node has to do, sorted by time, task and port. Working through it in that order makes
 * a node's behaviour independent of the order in which the simulator runs simultaneous events.
 */
class NodeEventQueue
{
  public:
    /// At one instant, ports serve what waited before they take in more.
    enum Task : uint32_t
    {
        WAKE_ENDPOINT,
        INJECT,
        DECIDE, ///< on a pause
        PAUSE_TIMER,
        TRANSMIT,
        RECEIVE_EXPRESS,
        RECEIVE,
        OBSERVE, ///< fires trace sources, and changes nothing
    };

    struct Entry
    {
        Tick time;
        uint32_t order; ///< the task above the port
        uint32_t slot;  ///< of the frame, in an Inbox

        Task GetTask() const
        {
            return static_cast<Task>(order >> PORT_BITS);
        }

        uint32_t GetPort() const
        {
            return order & ((1U << PORT_BITS) - 1);
        }

        bool operator<(const Entry& other) const
        {
            return time - (order < other.order) < other.time;
        }
    };

    static Entry MakeEntry(Tick time, Task task, uint32_t port, uint32_t slot = 0)
    {
        return {time, task << PORT_BITS | port, slot};
    }

    NodeEventQueue()
    {
        MakeRoom();
    }

    NodeEventQueue(const NodeEventQueue&) = delete;
    NodeEventQueue& operator=(const NodeEventQueue&) = delete;

    void Clear()
    {
        m_end = m_front;
        m_end->time = NEVER;
    }

    bool IsEmpty() const
    {
        return m_front == m_end;
    }

    uint32_t GetSize() const
    {
        return m_end - m_front;
    }

    const Entry& operator[](uint32_t index) const
    {
        return m_front[index];
    }

    /// \return if it is empty, an entry whose time is NEVER
    const Entry& Front() const
    {
        return *m_front;
    }

    Entry Pop()
    {
        const Entry entry = *m_front;
        m_front++->time = BEFORE_ALL;
        return entry;
    }

    /// A busy port comes round again after all the others, so the search starts at the back.
    [[gnu::always_inline]] void Add(Tick time, Task task, uint32_t port)
    {
        if (m_end == m_limit)
        {
            MakeRoom();
        }
        const Entry entry = MakeEntry(time, task, port);
        Entry* place = m_end++;
        m_end->time = NEVER;
        for (; entry < place[-1]; --place)
        {
            *place = place[-1];
        }
        *place = entry;
    }

    /// The entry must be there, once.
    void Remove(Task task, uint32_t port)
    {
        Entry* place = m_end - 1;
        while (place->order != (task << PORT_BITS | port))
        {
            NS_ASSERT_MSG(place > m_front, "no such event");
            --place;
        }
        std::copy_backward(m_front, place, place + 1);
        Pop();
    }

  private:
    static constexpr unsigned PORT_BITS = 29;
    static constexpr Tick BEFORE_ALL = -1;

    /// Moves the entries to the start of an array of which they fill less than half.
    [[gnu::noinline]] void MakeRoom()
    {
        const size_t size = GetSize();
        std::vector<Entry> old;
        if (m_entries.size() < 2 * (size + 2))
        {
            old = std::exchange(m_entries, std::vector<Entry>(4 * (size + 2)));
        }
        m_end = std::copy(m_front, m_end, &m_entries[1]);
        m_front = &m_entries[1];
        m_limit = &m_entries.back();
        m_front[-1].time = BEFORE_ALL;
        m_end->time = NEVER;
    }

    // The entries lie between one whose time is BEFORE_ALL and one whose time is NEVER.
    Entry* m_front = nullptr;
    Entry* m_end = nullptr;
    Entry* m_limit = nullptr;
    std::vector<Entry> m_entries;
};

} // namespace ns3::themis

#endif // THEMIS_NODE_EVENT_QUEUE_H
