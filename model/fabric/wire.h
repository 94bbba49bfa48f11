// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WIRE_H
#define THEMIS_WIRE_H

#include "fifo.h"
#include "frame.h"

namespace ns3::themis
{

/**
 * The frames on their way along one direction of a link, with the times of their last bits.
 * Packets of one quantum that follow back to back are held as one run, so that a long link takes
 * little more of the cache than a short one.
 */
class Wire
{
  public:
    /// How a frame on the wire differs from the frame that it is made from.
    struct Stamp
    {
        uint32_t sequence;
        uint16_t payload;
        uint8_t trafficClass;
        uint8_t flags;

        void Write(Frame& frame) const
        {
            frame.sequence = sequence;
            frame.payload = payload;
            frame.trafficClass = trafficClass;
            frame.flags = flags;
        }

        Frame Apply(Frame frame) const
        {
            Write(frame);
            return frame;
        }
    };

    /// A run of frames.
    struct alignas(64) Entry
    {
        Frame frame; ///< the first
        Tick time;
        Tick spacing;
        uint32_t count;
        uint8_t lastFlags; ///< those between the first and the last have none
        bool train;        ///< it was put here before its packets were sent, and may yet be cut

        Tick GetLastTime() const
        {
            return time + (count - 1) * spacing;
        }

        Frame GetFrame(uint32_t index) const
        {
            Frame one = frame;
            one.sequence += index;
            one.flags = index == 0 ? frame.flags : index + 1 == count ? lastFlags : 0;
            return one;
        }
    };

    bool IsEmpty() const
    {
        return m_runs.IsEmpty();
    }

    Tick GetNextTime()
    {
        return m_runs.Front().time;
    }

    /// \param duration how long the frame took to send
    [[gnu::always_inline]] void Push(const Frame& frame, Stamp stamp, Tick time, Tick duration)
    {
        if (!m_runs.IsEmpty() && frame.type == FrameType::DATA)
        {
            Entry& last = m_runs[m_runs.GetSize() - 1];
            if (last.frame.content == frame.content && last.frame.source == frame.source &&
                last.frame.sequence + last.count == stamp.sequence &&
                last.time + last.count * last.spacing == time &&
                last.frame.payload == stamp.payload &&
                last.frame.trafficClass == stamp.trafficClass &&
                (last.lastFlags & ~Frame::STARTS_QUANTUM) == 0 &&
                !(stamp.flags & Frame::STARTS_QUANTUM) && frame.attachment == 0 && !last.train)
            {
                ++last.count;
                last.lastFlags = stamp.flags;
                return;
            }
        }
        Entry& entry = m_runs.Push();
        stamp.Write(entry.frame = frame);
        entry.time = time;
        entry.spacing = duration;
        entry.count = 1;
        entry.lastFlags = stamp.flags;
        entry.train = false;
    }

    void Push(const Entry& run)
    {
        m_runs.Push() = run;
    }

    Entry& GetRun(uint32_t index = 0)
    {
        return m_runs[index];
    }

    /// The reference lasts until the next Pop or Push.
    const Frame& Front()
    {
        return m_runs.Front().frame;
    }

    /// Takes frames off the first run.
    [[gnu::always_inline]] void Pop(uint32_t count = 1)
    {
        Entry& first = m_runs.Front();
        if ((first.count -= count) == 0)
        {
            m_runs.Pop();
            return;
        }
        first.time += count * first.spacing;
        first.frame.sequence += count;
        first.frame.flags = first.count == 1 ? first.lastFlags : 0;
    }

    void Prefetch() const
    {
        __builtin_prefetch(m_runs.GetAddress());
        __builtin_prefetch(m_runs.GetAddress(1));
    }

    void PrefetchBack() const
    {
        __builtin_prefetch(m_runs.GetAddress(m_runs.GetSize() - 1));
        __builtin_prefetch(m_runs.GetAddress(m_runs.GetSize()));
    }

  private:
    Fifo<Entry> m_runs;
};

} // namespace ns3::themis

#endif // THEMIS_WIRE_H
