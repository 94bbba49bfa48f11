// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_INBOX_H
#define THEMIS_INBOX_H

#include "node-event-queue.h"

#include <vector>

namespace ns3::themis
{

/// Holds the frames of a network's inboxes. The slot that was freed last is used next, so a frame
/// that is passed on stays in the cache.
class FramePool
{
  public:
    /// \return a slot, for the caller to fill
    [[gnu::always_inline]] uint32_t Allocate()
    {
        if (m_free == NONE)
        {
            Grow();
        }
        const uint32_t slot = m_free;
        m_free = m_slots[slot].next;
        return slot;
    }

    /// The reference lasts until the next Allocate.
    Frame& operator[](uint32_t slot)
    {
        return m_slots[slot].frame;
    }

    void Free(uint32_t slot)
    {
        m_slots[slot].next = m_free;
        m_free = slot;
    }

  private:
    static constexpr uint32_t NONE = ~0U;

    struct alignas(64) Slot
    {
        Frame frame;
        uint32_t next; ///< that is free
    };

    void Grow();

    std::vector<Slot> m_slots;
    uint32_t m_free = NONE;
};

/**
 * Single frames that will soon reach a node, by any of its ports and in no order. A sender only
 * appends, and the node sorts all that is due once in a batch. Where many flows mingle, that costs
 * far less than keeping each wire's next frame in its place among the node's events.
 */
class Inbox
{
  public:
    /// Its slot is in the FramePool.
    using Entry = NodeEventQueue::Entry;

    /// \return NEVER if it is empty
    Tick GetNextTime() const
    {
        return m_earliest;
    }

    [[gnu::always_inline]] void Add(const Entry& entry)
    {
        if (m_size == m_capacity)
        {
            Grow();
        }
        m_entries[m_size++] = entry;
        m_earliest = std::min(m_earliest, entry.time);
    }

  private:
    friend class DueFrames;

    void Grow();

    std::unique_ptr<Entry[]> m_entries;
    uint32_t m_size = 0;
    uint32_t m_capacity = 0;
    Tick m_earliest = NEVER;
};

/// What the running batches have taken from their inboxes. It is a stack, since a callback may
/// have another node catch up.
class DueFrames
{
  public:
    uint32_t GetSize() const
    {
        return m_size;
    }

    /// The reference lasts until the next Take.
    const Inbox::Entry& operator[](uint32_t index) const
    {
        return m_entries[index];
    }

    /// Pushes the entries up to a time, sorted as events are. Equal ones keep their order.
    /// \pre there are some
    void Take(Inbox& inbox, Tick until);

    void Shrink(uint32_t size)
    {
        m_size = size;
    }

  private:
    std::vector<Inbox::Entry> m_entries;
    uint32_t m_size = 0;
    std::vector<uint32_t> m_bins;
};

} // namespace ns3::themis

#endif // THEMIS_INBOX_H
