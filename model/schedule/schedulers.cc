// SPDX-License-Identifier: GPL-2.0-only

#include "schedulers.h"

#include "load-balancing-scheduler.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// With fewer granules to a chunk, one more would make it much larger than the others.
constexpr uint64_t LEAST_GRANULES = 8;

/// The ordinary hierarchical collective: every chunk takes the levels from the lowest up.
class BaselineScheduler : public CollectiveScheduler
{
  public:
    void Order(const LevelCosts& /* levels */, Chunks& /* chunks */) const override
    {
    }
};

Registry<Scheduling>&
GetRegistry()
{
    static auto registry = [] {
        Registry<Scheduling> all("scheduler");
        const auto add = [&](const char* name, const Scheduling& scheduling) {
            all.Add(name, std::make_shared<Scheduling>(scheduling));
        };
        const auto themis = std::make_shared<LoadBalancingScheduler>();
        add("baseline", {std::make_shared<BaselineScheduler>(), IntraPolicy::FIFO});
        add("themis", {themis, IntraPolicy::SCF, false, false, true});
        add("themis-nominal", {themis, IntraPolicy::SCF, false, false, false, false, true});
        add("optimal", {themis, IntraPolicy::SCF, true, false, true});
        add("adaptive", {themis, IntraPolicy::SCF, true, true, true});
        add("nccl", {nullptr, IntraPolicy::FIFO, false, false, false, true});
        return all;
    }();
    return registry;
}

/// \return how chunks break the rules, or nothing
std::string
FindBreach(const Chunks& chunks, const std::vector<uint8_t>& levels, uint64_t bytes)
{
    if (chunks.size() > MAX_CHUNKS)
    {
        return Concat("made more than ", MAX_CHUNKS, " chunks");
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < chunks.size(); ++i)
    {
        const auto& [size, order] = chunks[i];
        if (size == 0 || size > bytes)
        {
            return Concat("gave chunk ", i, " ", size, " of the ", bytes, " bytes");
        }
        if (!std::is_permutation(order.begin(), order.end(), levels.begin(), levels.end()))
        {
            return Concat("gave chunk ",
                          i,
                          " an order that does not have each of the levels 0 to ",
                          levels.size() - 1,
                          " once");
        }
        sum += size;
    }
    return sum == bytes ? "" : Concat("made chunks of ", sum, " bytes in all, not ", bytes);
}

} // namespace

const Registry<Scheduling>&
GetSchedulers()
{
    return GetRegistry();
}

void
RegisterScheduler(const std::string& name,
                  const std::shared_ptr<const CollectiveScheduler>& scheduler)
{
    GetRegistry().CheckNew(name, scheduler != nullptr);
    GetRegistry().Add(name, std::make_shared<Scheduling>(Scheduling{scheduler}));
}

Chunks
SplitIntoChunks(uint64_t bytes, uint32_t chunks, uint32_t levels, uint32_t granule)
{
    const uint64_t unit = bytes / granule / chunks < LEAST_GRANULES ? 1 : granule;
    std::vector<uint8_t> order(levels);
    std::iota(order.begin(), order.end(), 0);
    Chunks split;
    // The odd bytes go to the last chunks, so that smallest-first keeps the chunks in order.
    for (uint64_t left = std::min<uint64_t>(chunks, bytes); left > 0; --left)
    {
        split.push_back({left == 1 ? bytes : bytes / unit / left * unit, order});
        bytes -= split.back().bytes;
    }
    return split;
}

Chunks
OrderChunks(const std::string& scheduler, const LevelCosts& levels, Chunks split)
{
    uint64_t bytes = 0;
    for (const CollectiveScheduler::Chunk& chunk : split)
    {
        bytes += chunk.bytes;
    }
    const std::vector<uint8_t> rising = split[0].order;
    GetSchedulers().Find(scheduler).scheduler->Order(levels, split);
    if (const std::string breach = FindBreach(split, rising, bytes); !breach.empty())
    {
        throw InputError(Concat("the scheduler ", scheduler, " ", breach));
    }
    return split;
}

void
AppendChunks(Plan& plan, const Chunks& chunks, const Relief& relief)
{
    for (const auto& [bytes, order] : chunks)
    {
        const uint64_t begin = plan.chunks.empty() ? 0 : plan.chunks.back().bytes.end;
        plan.chunks.push_back({{begin, begin + bytes}, order, relief});
    }
}

} // namespace ns3::themis
