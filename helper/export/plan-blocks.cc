// SPDX-License-Identifier: GPL-2.0-only

#include "plan-blocks.h"

#include "model/core/text.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

constexpr uint32_t RUNTIME_CHANNELS = 32;
constexpr uint32_t CHANNEL_BLOCKS = 32;
/// A GPU's parser keeps the root, every <gpu> and its own elements, and needs a place to spare.
constexpr uint32_t PARSED_ELEMENTS = 4094;
constexpr uint32_t PARSED_GPUS = 1024;

void
CheckLimit(size_t count, uint32_t most, const char* what)
{
    if (count > most)
    {
        throw PlanTooLarge(Concat("it needs more than ", most, " ", what));
    }
}

} // namespace

BlockBuilder::BlockBuilder(uint32_t gpus, RuntimeLimits limits)
    : m_limits(limits)
{
    CheckLimit(gpus, PARSED_GPUS, "GPUs");
    m_devices.resize(gpus, {{}, {}, std::vector<uint32_t>(RUNTIME_CHANNELS), gpus});
}

void
BlockBuilder::CountElements(Device& device, size_t more) const
{
    CheckLimit(device.elements += more, PARSED_ELEMENTS, "elements in a GPU's XML parser");
}

uint32_t
BlockBuilder::AddBlock(uint32_t gpu, uint32_t to, uint32_t from, uint32_t channel)
{
    Device& device = m_devices[gpu];
    CheckLimit(device.tracks.size() + 1, m_limits.blocks, "thread blocks on a GPU");
    CountElements(device, 1);
    ++device.loads[channel];
    device.tracks.push_back({{gpu, 0, to, from, channel}});
    return device.tracks.size() - 1;
}

uint32_t
BlockBuilder::CountFreeChannels(uint32_t from, uint32_t to)
{
    return RUNTIME_CHANNELS - m_nextChannels[{from, to}];
}

BlockBuilder::Ends
BlockBuilder::Connect(uint32_t from, uint32_t to)
{
    uint32_t& next = m_nextChannels[{from, to}];
    while (next < RUNTIME_CHANNELS &&
           std::max(m_devices[from].loads[next], m_devices[to].loads[next]) == CHANNEL_BLOCKS)
    {
        ++next;
    }
    const uint32_t channel = next++;
    CheckLimit(next, RUNTIME_CHANNELS, "channels");
    return {AddBlock(from, to, MscclSchedule::NONE, channel),
            AddBlock(to, MscclSchedule::NONE, from, channel)};
}

uint32_t
BlockBuilder::AddLocalBlock(uint32_t gpu)
{
    const std::vector<uint32_t>& loads = m_devices[gpu].loads;
    const auto free = std::find_if(loads.begin(), loads.end(), [](uint32_t load) {
        return load < CHANNEL_BLOCKS;
    });
    return AddBlock(gpu, MscclSchedule::NONE, MscclSchedule::NONE, free - loads.begin());
}

bool
BlockBuilder::HasRoom(uint32_t gpu, uint32_t block, uint32_t steps) const
{
    return m_devices[gpu].tracks[block].steps.size() + steps + m_limits.steps / 8 <= m_limits.steps;
}

void
BlockBuilder::Reduce(const Device& device, const Clock& known, std::vector<Mark>& marks)
{
    const auto covers = [](const Clock& clock, const Mark& mark) {
        return mark.block < clock.size() && clock[mark.block] > mark.step;
    };
    std::vector<Mark> kept;
    for (const Mark& mark : marks)
    {
        const auto getClock = [&](const Mark& of) -> const Clock& {
            return device.tracks[of.block].clocks[of.step];
        };
        if (covers(known, mark) || std::any_of(kept.begin(), kept.end(), [&](const Mark& other) {
                return covers(getClock(other), mark);
            }))
        {
            continue;
        }
        kept.erase(std::remove_if(kept.begin(),
                                  kept.end(),
                                  [&](const Mark& other) { return covers(getClock(mark), other); }),
                   kept.end());
        kept.push_back(mark);
    }
    marks = std::move(kept);
}

BlockBuilder::Mark
BlockBuilder::Add(uint32_t gpu,
                  uint32_t block,
                  MscclSchedule::Step step,
                  uint32_t region,
                  std::vector<Mark> after)
{
    Device& device = m_devices[gpu];
    std::vector<Use> own;
    for (const auto& [used, use] :
         {std::pair(step.Does().readsSource, Use{{}, step.source, step.count, false}),
          std::pair(step.Does().stores, Use{{}, step.target, step.count, true})})
    {
        if (used)
        {
            own.push_back(use);
        }
    }
    std::vector<Use>& uses = device.uses[region];
    for (const Use& use : own)
    {
        const uint32_t end = use.place.offset + use.count;
        CheckLimit(end, MAX_RUNTIME_CHUNKS, "chunks in a buffer");
        device.scratch =
            std::max(device.scratch, use.place.buffer == MscclSchedule::SCRATCH ? end : 0);
        for (const Use& earlier : uses)
        {
            if ((use.writes || earlier.writes) && earlier.place.buffer == use.place.buffer &&
                earlier.place.offset < end &&
                use.place.offset < earlier.place.offset + earlier.count)
            {
                after.push_back(earlier.mark);
            }
        }
    }

    Track& track = device.tracks[block];
    Clock clock = track.clocks.empty() ? Clock() : track.clocks.back();
    Reduce(device, clock, after);
    clock.resize(device.tracks.size());
    // A step has one dependence. Others stand on nops before it, as the runtimes insist.
    for (const Mark& mark : after)
    {
        Track& other = device.tracks[mark.block];
        other.awaited = other.steps[mark.step].publishes = true;
        const Clock& theirs = other.clocks[mark.step];
        std::transform(theirs.begin(),
                       theirs.end(),
                       clock.begin(),
                       clock.begin(),
                       [](uint16_t a, uint16_t b) { return std::max(a, b); });
        MscclSchedule::Step& waiter = &mark == &after.back() ? step : track.steps.emplace_back();
        waiter.afterId = mark.block;
        waiter.afterStep = mark.step;
    }
    track.steps.push_back(step);
    CheckLimit(track.steps.size(), m_limits.steps, "steps in a thread block");
    CountElements(device, std::max<size_t>(after.size(), 1));
    clock[block] = track.steps.size();
    track.clocks.resize(track.steps.size());
    track.clocks.back() = std::move(clock);

    const Mark mark{block, static_cast<uint32_t>(track.steps.size() - 1)};
    for (Use& use : own)
    {
        use.mark = mark;
        uses.push_back(use);
    }
    return mark;
}

void
BlockBuilder::Finish(MscclSchedule& schedule)
{
    for (Device& device : m_devices)
    {
        const std::vector<Track> tracks = std::move(device.tracks);
        // Those that others wait for get the low ids.
        std::vector<uint32_t> order(tracks.size());
        std::iota(order.begin(), order.end(), 0);
        const auto rest = std::stable_partition(order.begin(), order.end(), [&](uint32_t block) {
            return tracks[block].awaited;
        });
        CheckLimit(rest - order.begin(), MAX_AWAITED_BLOCKS, "thread blocks that others wait for");
        std::vector<uint32_t> ids(order.size());
        for (uint32_t id = 0; id < order.size(); ++id)
        {
            ids[order[id]] = id;
        }
        schedule.gpus.push_back({{0, 0, device.scratch},
                                 static_cast<uint32_t>(schedule.blocks.size()),
                                 static_cast<uint32_t>(order.size())});
        for (const uint32_t index : order)
        {
            MscclSchedule::Block& block = schedule.blocks.emplace_back(tracks[index].block);
            block.id = ids[index];
            block.firstStep = schedule.steps.size();
            schedule.channels = std::max(schedule.channels, block.channel + 1);
            for (MscclSchedule::Step step : tracks[index].steps)
            {
                step.number = block.steps++;
                step.block = schedule.blocks.size() - 1;
                step.afterId =
                    step.afterId == MscclSchedule::NONE ? step.afterId : ids[step.afterId];
                schedule.steps.push_back(step);
            }
        }
    }
}

} // namespace ns3::themis
