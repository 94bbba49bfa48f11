// SPDX-License-Identifier: GPL-2.0-only

#include "inbox.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// Up to so many entries, sorting by insertion is the fastest way.
constexpr uint32_t FEW_ENTRIES = 8;

void
SortByInsertion(Inbox::Entry* entries, uint32_t count)
{
    for (uint32_t i = 1; i < count; ++i)
    {
        if (const Inbox::Entry entry = entries[i]; entry < entries[i - 1])
        {
            uint32_t place = i;
            do
            {
                entries[place] = entries[place - 1];
            } while (--place > 0 && entry < entries[place - 1]);
            entries[place] = entry;
        }
    }
}

} // namespace

void
FramePool::Grow()
{
    m_free = m_slots.size();
    m_slots.push_back({{}, NONE});
}

void
Inbox::Grow()
{
    m_capacity = std::max(2 * m_capacity, 8U);
    auto entries = std::make_unique<Entry[]>(m_capacity);
    std::copy_n(m_entries.get(), m_size, entries.get());
    m_entries = std::move(entries);
}

void
DueFrames::Take(Inbox& inbox, Tick until)
{
    const uint32_t all = inbox.m_size;
    if (m_entries.size() < m_size + 2 * size_t{all})
    {
        m_entries.resize(m_size + 2 * size_t{all});
    }
    Inbox::Entry* sorted = &m_entries[m_size];
    Inbox::Entry* due = all <= FEW_ENTRIES ? sorted : sorted + all;
    Inbox::Entry* kept = inbox.m_entries.get();
    const Tick first = inbox.m_earliest;
    uint32_t count = 0;
    // Which entries are due cannot be predicted, so this has no branches. A time that is due
    // counts as a huge one toward `soonest`.
    uint64_t soonest = NEVER - until - 1;
    for (uint32_t i = 0; i < all; ++i)
    {
        const Inbox::Entry entry = kept[i];
        due[count] = kept[i - count] = entry;
        count += entry.time <= until;
        soonest = std::min<uint64_t>(soonest, entry.time - until - 1);
    }
    inbox.m_size -= count;
    inbox.m_earliest = until + 1 + static_cast<Tick>(soonest);
    m_size += count;

    if (due != sorted)
    {
        // With a few bins of time for each entry, few entries share one.
        const int bits = 33 - __builtin_clz(count);
        const int shift = std::max(64 - __builtin_clzll((until - first) | 1) - bits, 0);
        m_bins.assign(((until - first) >> shift) + 1, 0);
        uint32_t* bins = m_bins.data();
        uint32_t fullest = 0;
        for (uint32_t i = 0; i < count; ++i)
        {
            fullest = std::max(fullest, ++bins[(due[i].time - first) >> shift]);
        }
        uint32_t start = 0;
        for (uint32_t& bin : m_bins)
        {
            start += std::exchange(bin, start);
        }
        for (uint32_t i = 0; i < count; ++i)
        {
            sorted[bins[(due[i].time - first) >> shift]++] = due[i];
        }
        // Senders in step fill one bin, and insertion would cost the square of their number.
        if (fullest > FEW_ENTRIES * FEW_ENTRIES && !std::is_sorted(sorted, sorted + count))
        {
            std::stable_sort(sorted, sorted + count);
        }
    }
    SortByInsertion(sorted, count);
}

} // namespace ns3::themis
