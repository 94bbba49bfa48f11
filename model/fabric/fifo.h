// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FIFO_H
#define THEMIS_FIFO_H

#include <cstdint>
#include <memory>

namespace ns3::themis
{

/// Has the cache fetch some memory.
[[gnu::always_inline]] inline void
PrefetchRange(const void* begin, const void* end)
{
    const auto* line = static_cast<const char*>(begin);
#pragma GCC unroll 16
    for (; line < static_cast<const char*>(end); line += 64)
    {
        __builtin_prefetch(line);
    }
}

/**
 * A queue of plain values in one growing ring. Unlike std::deque it allocates nothing until it is
 * used, and nothing in a steady state; a large network has millions of these, mostly empty.
 */
template <typename T>
class Fifo
{
  public:
    bool IsEmpty() const
    {
        return m_size == 0;
    }

    uint32_t GetSize() const
    {
        return m_size;
    }

    /// \return the element at a distance from the front
    T& operator[](uint32_t index)
    {
        return m_slots[(m_head + index) & (m_capacity - 1)];
    }

    T& Front()
    {
        return m_slots[m_head];
    }

    /// For prefetching. It need not point to an element.
    const T* GetAddress(uint32_t index = 0) const
    {
        return m_slots.get() + (m_capacity == 0 ? 0 : (m_head + index) & (m_capacity - 1));
    }

    /// \return the new last element, for the caller to fill
    [[gnu::always_inline]] T& Push()
    {
        if (m_size == m_capacity)
        {
            Grow();
        }
        return (*this)[m_size++];
    }

    void Pop()
    {
        // A queue that keeps running empty keeps to one cache line.
        m_head = --m_size == 0 ? 0 : (m_head + 1) & (m_capacity - 1);
    }

    /// Closes the gap by moving up the later elements.
    void Erase(uint32_t index)
    {
        for (--m_size; index < m_size; ++index)
        {
            (*this)[index] = (*this)[index + 1];
        }
    }

  private:
    [[gnu::noinline]] void Grow()
    {
        const uint32_t capacity = m_capacity == 0 ? 2 : 2 * m_capacity;
        auto slots = std::make_unique<T[]>(capacity);
        for (uint32_t i = 0; i < m_size; ++i)
        {
            slots[i] = (*this)[i];
        }
        m_slots = std::move(slots);
        m_capacity = capacity;
        m_head = 0;
    }

    std::unique_ptr<T[]> m_slots;
    uint32_t m_capacity = 0; ///< a power of two
    uint32_t m_head = 0;
    uint32_t m_size = 0;
};

} // namespace ns3::themis

#endif // THEMIS_FIFO_H
