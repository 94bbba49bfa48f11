// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-rehearsal.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <deque>
#include <queue>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_NAMED_WAITS = 16;

class Rehearsal
{
  public:
    using Timer = std::function<MoveTimes(const MscclKernel::Move&, double)>;

    Rehearsal(const MscclSchedule& schedule, const MscclSlicing& slicing, const Timer& time)
        : m_schedule(schedule),
          m_slicing(slicing),
          m_time(time)
    {
        for (uint32_t gpu = 0; gpu < schedule.gpus.size(); ++gpu)
        {
            m_kernels.emplace_back(*this, gpu);
        }
    }

    double Run()
    {
        for (Kernel& kernel : m_kernels)
        {
            kernel.Launch();
        }
        while (!m_events.empty())
        {
            const Pending event = m_events.top();
            m_events.pop();
            m_now = event.time;
            (GetKernel(event.block).*event.effect)(event.block);
        }
        for (uint32_t block = 0; block < m_schedule.blocks.size(); ++block)
        {
            if (GetKernel(block).GetLack(block) != MscclKernel::Lack::NOTHING)
            {
                throw InputError(DescribeCycle(block));
            }
        }
        return m_now;
    }

  private:
    using Effect = void (MscclKernel::*)(uint32_t);

    struct Pending
    {
        double time;
        uint64_t number;
        uint32_t block;
        Effect effect;

        bool operator<(const Pending& other) const
        {
            return std::pair(time, number) > std::pair(other.time, other.number);
        }
    };

    class Kernel : public MscclKernel
    {
      public:
        Kernel(Rehearsal& all, uint32_t gpu)
            : MscclKernel(all.m_schedule, gpu, all.m_slicing),
              m_all(all)
        {
        }

      private:
        void Perform(const Move& move) override
        {
            const MoveTimes times = m_all.m_time(move, m_all.m_now);
            const MscclSchedule::Block& block = m_schedule.blocks[move.block];
            m_all.Post(times.end, move.block, &MscclKernel::Complete);
            if (m_schedule.steps[move.step].Does().sends)
            {
                m_all.Post(times.arrival, block.receiver, &MscclKernel::NoteArrival);
            }
            if (move.owesCredit)
            {
                m_all.Post(times.credit, block.sender, &MscclKernel::NoteCredit);
            }
        }

        void End() override
        {
        }

        Rehearsal& m_all;
    };

    void Post(double time, uint32_t block, Effect effect)
    {
        m_events.push({time, m_posted++, block, effect});
    }

    MscclKernel& GetKernel(uint32_t block)
    {
        return m_kernels[m_schedule.blocks[block].gpu];
    }

    /// \return the block that a stuck one waits for, which is stuck too
    uint32_t FindHolder(uint32_t block)
    {
        const MscclKernel& kernel = GetKernel(block);
        switch (kernel.GetLack(block))
        {
        case MscclKernel::Lack::STEP:
            return m_schedule.steps[m_schedule.steps[kernel.GetStep(block)].awaited].block;
        case MscclKernel::Lack::MESSAGE:
            return m_schedule.blocks[block].sender;
        default:
            return m_schedule.blocks[block].receiver;
        }
    }

    std::string DescribeCycle(uint32_t start)
    {
        for (std::vector<bool> seen(m_schedule.blocks.size()); !seen[start];
             start = FindHolder(start))
        {
            seen[start] = true;
        }
        std::string waits;
        size_t length = 0;
        bool full = false;
        for (uint32_t block = start; length == 0 || block != start; block = FindHolder(block))
        {
            const MscclKernel::Lack lack = GetKernel(block).GetLack(block);
            const MscclSchedule::Block& holder = m_schedule.blocks[FindHolder(block)];
            const uint32_t step = GetKernel(block).GetStep(block);
            full = full || lack == MscclKernel::Lack::ROOM;
            if (++length <= MAX_NAMED_WAITS)
            {
                waits +=
                    Concat("\n  ",
                           m_schedule.NameStep(step),
                           " waits for ",
                           lack == MscclKernel::Lack::STEP
                               ? Concat("step ",
                                        m_schedule.steps[m_schedule.steps[step].awaited].number,
                                        " of")
                           : lack == MscclKernel::Lack::MESSAGE ? "a message from"
                                                                : "room in its connection to",
                           " GPU ",
                           holder.gpu,
                           ", block ",
                           holder.id);
            }
        }
        if (length > MAX_NAMED_WAITS)
        {
            waits += Concat("\n  and ",
                            length - MAX_NAMED_WAITS,
                            " more, of which the last waits for the first");
        }
        return Concat(m_schedule.Locate(m_schedule.steps[GetKernel(start).GetStep(start)].line),
                      "the schedule deadlocks, in this cycle:",
                      waits,
                      full ? DescribeRoom() : "");
    }

    std::string DescribeRoom() const
    {
        // A chunk of many slices is rehearsed as one of few, so its size is not known here.
        return Concat("\nWith ",
                      PROTOCOL_NAMES[static_cast<size_t>(m_schedule.protocol)],
                      " a connection holds ",
                      m_slicing.window,
                      " messages of up to ",
                      FormatBytes(m_slicing.sliceBytes),
                      ", and a chunk has ",
                      m_slicing.CountRounds() > 1 ? "more than that"
                                                  : FormatBytes(m_slicing.chunkBytes),
                      " here",
                      m_schedule.mostBytes > 0
                          ? ". The file is meant for up to " + FormatBytes(m_schedule.mostBytes)
                          : "");
    }

    const MscclSchedule& m_schedule;
    const MscclSlicing& m_slicing;
    const Timer& m_time;
    std::deque<Kernel> m_kernels;
    std::priority_queue<Pending> m_events;
    uint64_t m_posted = 0;
    double m_now = 0;
};

} // namespace

double
Rehearse(const MscclSchedule& schedule,
         const MscclSlicing& slicing,
         const std::function<MoveTimes(const MscclKernel::Move&, double start)>& time)
{
    return Rehearsal(schedule, slicing, time).Run();
}

std::vector<uint32_t>
OrderSteps(const MscclSchedule& schedule)
{
    std::vector<uint32_t> order;
    order.reserve(schedule.steps.size());
    Rehearse(schedule, {}, [&](const MscclKernel::Move& move, double) {
        order.push_back(move.step);
        return MoveTimes();
    });
    return order;
}

} // namespace ns3::themis
