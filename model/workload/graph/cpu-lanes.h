// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CPU_LANES_H
#define THEMIS_CPU_LANES_H

#include "graph.h"

#include <queue>
#include <tuple>

namespace ns3::themis
{

/**
 * The CPUs of a rank in a GOAL schedule. Each computes one thing at a time, and starts no message
 * meanwhile. As in LogGOPSim, what was ready first goes first, and messages go before compute that
 * was ready at the same instant.
 */
class CpuLanes
{
  public:
    /// An operation has become ready. \param now in ticks
    void Add(uint32_t index, const Operation& operation, int64_t now);

    /// \return an operation that starts now. If it computes for some time, it holds its lane.
    std::optional<uint32_t> Take();

    void Free(uint16_t lane);

    bool IsBusy() const
    {
        return m_busy > 0;
    }

  private:
    /// When it was ready, whether it holds its lane, its index, and its lane.
    using Entry = std::tuple<int64_t, bool, uint32_t, uint16_t>;
    using Queue = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

    struct Cpu
    {
        bool busy = false;
        Queue waiting;
    };

    /// Has Take look at the first that waits for a lane.
    void Recall(Cpu& cpu);

    std::vector<Cpu> m_cpus;
    Queue m_due; ///< whose lanes may be free
    uint32_t m_busy = 0;
};

} // namespace ns3::themis

#endif // THEMIS_CPU_LANES_H
