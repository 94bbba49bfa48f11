// SPDX-License-Identifier: GPL-2.0-only

#include "load-balancing-scheduler.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// Loads count as even if they differ by less than the time of this part of a chunk.
constexpr double THRESHOLD_FRACTION = 1.0 / 16;

} // namespace

void
LoadBalancingScheduler::Order(const LatencyModel& model, std::vector<ChunkPlan>& chunks) const
{
    std::vector<double> loads;
    for (uint32_t level = 0; level < model.GetNLevels(); ++level)
    {
        loads.push_back(model.GetFixedDelay(level));
    }
    if (loads.size() < 2)
    {
        return;
    }
    for (ChunkPlan& chunk : chunks)
    {
        auto bytes = static_cast<double>(chunk.bytes.GetSize());
        std::vector<uint8_t> rising = chunk.order;
        std::stable_sort(rising.begin(), rising.end(), [&](uint8_t a, uint8_t b) {
            return loads[a] < loads[b];
        });
        const double threshold = model.GetTransferTime(rising.front(), bytes * THRESHOLD_FRACTION);
        if (loads[rising.back()] - loads[rising.front()] >= threshold)
        {
            chunk.order = rising;
        }
        for (uint8_t level : chunk.order)
        {
            loads[level] += model.GetTransferTime(level, bytes);
            bytes /= model.GetShrinkage(level);
        }
    }
}

} // namespace ns3::themis
