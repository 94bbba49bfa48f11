// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_MEMORY_H
#define THEMIS_MSCCL_MEMORY_H

#include "msccl-schedule.h"

#include <algorithm>

namespace ns3::themis
{

/// Numbers the cells of a GPU's buffers, each of which holds a chunk. In place, one of the input
/// and the output is a part of the other.
class MscclMemory
{
  public:
    MscclMemory(const MscclSchedule& schedule, uint32_t gpu, CollectiveKind kind, bool inPlace)
    {
        const bool gathers = kind == CollectiveKind::ALL_GATHER || kind == CollectiveKind::GATHER;
        const bool scatters =
            kind == CollectiveKind::REDUCE_SCATTER || kind == CollectiveKind::SCATTER;
        const uint32_t share = schedule.chunks / schedule.gpus.size();
        const std::array<uint32_t, 3>& lengths = schedule.gpus[gpu].lengths;
        inputs = gathers ? share : schedule.chunks;
        outputs = scatters ? share : schedule.chunks;
        const uint32_t inputLength = std::max(lengths[0], inputs);
        m_starts[0] = inPlace && gathers ? gpu * share : 0;
        m_starts[1] = !inPlace ? inputLength : scatters ? gpu * share : 0;
        m_starts[2] =
            std::max(m_starts[0] + inputLength, m_starts[1] + std::max(lengths[1], outputs));
        cells = m_starts[2] + lengths[2];
    }

    uint32_t Find(const MscclSchedule::Place& place) const
    {
        return m_starts[place.buffer] + place.offset;
    }

    uint32_t inputs; ///< the chunks that the collective is given
    uint32_t outputs;
    uint32_t cells;

  private:
    std::array<uint32_t, 3> m_starts{};
};

} // namespace ns3::themis

#endif // THEMIS_MSCCL_MEMORY_H
