// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-kernel.h"

#include <algorithm>
#include <utility>

namespace ns3::themis
{

namespace
{

// By Protocol. A connection's buffer has eight slots, of which a message of Simple takes four.
constexpr std::array<uint64_t, 3> SLICE_BYTES = {32 << 10, 576'000, 2 << 20};
constexpr std::array<uint32_t, 3> SLICES_IN_FLIGHT = {8, 8, 2};

} // namespace

MscclSlicing::MscclSlicing(Protocol protocol, uint32_t chunks, uint64_t bytes)
    : chunkBytes((std::max<uint64_t>(bytes, 1) - 1) / chunks + 1),
      sliceBytes(SLICE_BYTES[static_cast<size_t>(protocol)]),
      group(std::clamp<uint64_t>(sliceBytes / chunkBytes, 1, MSCCL_MAX_COUNT)),
      window(SLICES_IN_FLIGHT[static_cast<size_t>(protocol)])
{
}

MscclKernel::MscclKernel(const MscclSchedule& schedule, uint32_t gpu, const MscclSlicing& slicing)
    : m_schedule(schedule),
      m_gpu(schedule.gpus[gpu]),
      m_slicing(slicing),
      m_cursors(m_gpu.blocks),
      m_running(m_gpu.blocks)
{
    for (uint32_t i = 0; i < m_gpu.blocks; ++i)
    {
        const MscclSchedule::Block& block = schedule.blocks[m_gpu.firstBlock + i];
        for (uint32_t k = block.firstStep; k < block.firstStep + block.steps; ++k)
        {
            const MscclSchedule::Step& step = schedule.steps[k];
            const uint64_t messages = slicing.CountRounds() * slicing.CountParts(step.count);
            m_cursors[i].sends += step.Does().sends ? messages : 0;
            m_cursors[i].receives += step.Does().receives ? messages : 0;
        }
    }
}

void
MscclKernel::Launch()
{
    if (m_gpu.blocks == 0)
    {
        End();
    }
    for (uint32_t i = 0; i < m_gpu.blocks; ++i)
    {
        Wake(m_gpu.firstBlock + i);
    }
}

MscclKernel::Cursor&
MscclKernel::GetCursor(uint32_t block)
{
    return m_cursors[block - m_gpu.firstBlock];
}

MscclKernel::Lack
MscclKernel::GetLack(uint32_t block) const
{
    return m_cursors[block - m_gpu.firstBlock].lack;
}

uint32_t
MscclKernel::GetStep(uint32_t block) const
{
    return m_schedule.blocks[block].firstStep + m_cursors[block - m_gpu.firstBlock].step;
}

uint64_t
MscclKernel::CountReceives(uint32_t block) const
{
    return m_cursors[block - m_gpu.firstBlock].receives;
}

void
MscclKernel::NoteArrival(uint32_t block)
{
    ++GetCursor(block).arrived;
    if (GetLack(block) == Lack::MESSAGE)
    {
        Wake(block);
    }
}

void
MscclKernel::NoteCredit(uint32_t block)
{
    ++GetCursor(block).credits;
    if (GetLack(block) == Lack::ROOM)
    {
        Wake(block);
    }
}

void
MscclKernel::Complete(uint32_t block)
{
    Cursor& cursor = GetCursor(block);
    const MscclSchedule::Step& step = m_schedule.steps[GetStep(block)];
    if (++cursor.part == m_slicing.CountParts(step.count))
    {
        cursor.part = 0;
        if (++cursor.step == m_schedule.blocks[block].steps)
        {
            cursor.step = 0;
            ++cursor.round;
        }
        auto& waiters = cursor.waiters;
        for (; !waiters.empty() && waiters.begin()->first < std::pair(cursor.round, GetStep(block));
             waiters.erase(waiters.begin()))
        {
            m_woken.push_back(waiters.begin()->second);
        }
    }
    Wake(block);
}

void
MscclKernel::Wake(uint32_t block)
{
    GetCursor(block).lack = Lack::NOTHING;
    m_woken.push_back(block);
    if (std::exchange(m_waking, true))
    {
        return;
    }
    while (!m_woken.empty())
    {
        for (const uint32_t woken : std::exchange(m_woken, {}))
        {
            Try(woken);
        }
    }
    m_waking = false;
}

void
MscclKernel::Try(uint32_t block)
{
    Cursor& cursor = GetCursor(block);
    if (cursor.round == m_slicing.CountRounds() || m_schedule.blocks[block].steps == 0)
    {
        if (--m_running == 0)
        {
            End();
        }
        return;
    }
    const uint32_t index = GetStep(block);
    const MscclSchedule::Step& step = m_schedule.steps[index];
    if (step.awaited != MscclSchedule::NONE)
    {
        const uint32_t other = m_schedule.steps[step.awaited].block;
        if (std::pair(GetCursor(other).round, GetStep(other)) <=
            std::pair(cursor.round, step.awaited))
        {
            cursor.lack = Lack::STEP;
            GetCursor(other).waiters.emplace(std::pair(cursor.round, step.awaited), block);
            return;
        }
    }
    const MscclSchedule::Operation& does = step.Does();
    cursor.lack = does.receives && cursor.arrived == cursor.received               ? Lack::MESSAGE
                  : does.sends && cursor.sent >= cursor.credits + m_slicing.window ? Lack::ROOM
                                                                                   : Lack::NOTHING;
    if (cursor.lack != Lack::NOTHING)
    {
        return;
    }
    const uint64_t chunks = std::min(step.count - cursor.part * m_slicing.group, m_slicing.group);
    const uint64_t slice =
        std::min(m_slicing.chunkBytes - cursor.round * m_slicing.sliceBytes, m_slicing.sliceBytes);
    const Move move{block,
                    index,
                    chunks * slice,
                    cursor.sent,
                    cursor.received,
                    does.sends && cursor.sent + m_slicing.window < cursor.sends,
                    does.receives && cursor.received + m_slicing.window < cursor.receives};
    cursor.sent += does.sends;
    cursor.received += does.receives;
    Perform(move);
}

} // namespace ns3::themis
