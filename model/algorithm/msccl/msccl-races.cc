// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-races.h"

#include "model/core/text.h"
#include "msccl-memory.h"

#include "ns3/themis-error.h"

namespace ns3::themis
{

namespace
{

/// One pass through the steps follows so many blocks.
constexpr size_t FOLLOWED_BLOCKS = 16;
constexpr uint64_t MAX_VISITED_STEPS = 1ULL << 30;

/// Two steps of one GPU that must not overlap.
struct Hazard
{
    uint32_t earlier;
    uint32_t later;
    MscclSchedule::Place place; ///< as the later one names it
    bool writes;                ///< the later one
};

/// \param order of one GPU's steps \return those hazards whose steps are of two blocks
std::vector<Hazard>
ListHazards(const MscclSchedule& schedule,
            const std::vector<uint32_t>& order,
            const MscclMemory& memory,
            std::vector<uint32_t>& lastLater)
{
    struct Cell
    {
        uint32_t writer = MscclSchedule::NONE;
        std::vector<uint32_t> readers; ///< since then
    };

    std::vector<Cell> cells(memory.cells);
    std::vector<Hazard> hazards;
    for (const uint32_t index : order)
    {
        const MscclSchedule::Step& step = schedule.steps[index];
        const auto use = [&](MscclSchedule::Place place, bool writes) {
            const auto follow = [&](uint32_t earlier) {
                if (earlier != MscclSchedule::NONE && lastLater[earlier] != index &&
                    schedule.steps[earlier].block != step.block)
                {
                    lastLater[earlier] = index;
                    hazards.push_back({earlier, index, place, writes});
                }
            };
            for (uint32_t i = 0; i < step.count; ++i, ++place.offset)
            {
                Cell& cell = cells[memory.Find(place)];
                follow(cell.writer);
                if (writes)
                {
                    std::for_each(cell.readers.begin(), cell.readers.end(), follow);
                    cell = {index, {}};
                }
                else
                {
                    cell.readers.push_back(index);
                }
            }
        };
        if (step.Does().readsSource)
        {
            use(step.source, false);
        }
        if (step.Does().stores)
        {
            use(step.target, true);
        }
    }
    return hazards;
}

/// Finds out which steps come before which, by vector clocks for a few blocks at a time.
class Precedence
{
  public:
    explicit Precedence(const MscclSchedule& schedule)
        : m_schedule(schedule),
          m_clocks(schedule.steps.size())
    {
    }

    /**
     * \param order of all steps that a chain may pass
     * \param messages whether it may follow those, and so leave its GPU
     * \param first whether one is enough
     * \return the hazards that no chain covers
     */
    std::vector<Hazard> Sift(std::vector<Hazard> hazards,
                             const std::vector<uint32_t>& order,
                             bool messages,
                             bool first)
    {
        const auto getBlock = [&](const Hazard& hazard) {
            return m_schedule.steps[hazard.earlier].block;
        };
        std::stable_sort(hazards.begin(), hazards.end(), [&](const Hazard& a, const Hazard& b) {
            return getBlock(a) < getBlock(b);
        });
        std::vector<Hazard> open;
        for (auto begin = hazards.begin(), end = begin;
             begin != hazards.end() && (!first || open.empty());)
        {
            std::vector<uint32_t> blocks;
            for (; end != hazards.end() &&
                   (blocks.size() < FOLLOWED_BLOCKS || blocks.back() == getBlock(*end));
                 ++end)
            {
                if (blocks.empty() || blocks.back() != getBlock(*end))
                {
                    blocks.push_back(getBlock(*end));
                }
            }
            Follow(blocks, order, messages);
            for (size_t lane = 0; begin != end; ++begin)
            {
                lane += blocks[lane] != getBlock(*begin);
                if (m_clocks[begin->later][lane] <= begin->earlier)
                {
                    open.push_back(*begin);
                }
            }
        }
        return open;
    }

  private:
    /// For each followed block, one more than its last step that is sure to have ended.
    using Clock = std::array<uint32_t, FOLLOWED_BLOCKS>;

    void Follow(const std::vector<uint32_t>& blocks,
                const std::vector<uint32_t>& order,
                bool messages)
    {
        if ((m_visited += order.size()) > MAX_VISITED_STEPS)
        {
            throw InputError(Concat(m_schedule.Locate(1),
                                    "the search for races is beyond the limit of ",
                                    MAX_VISITED_STEPS,
                                    " visits to steps; run it without --verify"));
        }
        for (const uint32_t index : order)
        {
            const MscclSchedule::Step& step = m_schedule.steps[index];
            Clock clock =
                index > m_schedule.blocks[step.block].firstStep ? m_clocks[index - 1] : Clock{};
            for (const uint32_t before :
                 {step.awaited, messages ? step.sender : MscclSchedule::NONE})
            {
                for (size_t lane = 0; before != MscclSchedule::NONE && lane < FOLLOWED_BLOCKS;
                     ++lane)
                {
                    clock[lane] = std::max(clock[lane], m_clocks[before][lane]);
                }
            }
            if (const auto own = std::lower_bound(blocks.begin(), blocks.end(), step.block);
                own != blocks.end() && *own == step.block)
            {
                clock[own - blocks.begin()] = index + 1;
            }
            m_clocks[index] = clock;
        }
    }

    const MscclSchedule& m_schedule;
    std::vector<Clock> m_clocks; ///< at the end of each step
    uint64_t m_visited = 0;
};

} // namespace

std::string
FindRace(const MscclSchedule& schedule,
         const std::vector<uint32_t>& order,
         CollectiveKind kind,
         bool inPlace)
{
    std::vector<std::vector<uint32_t>> orders(schedule.gpus.size());
    for (const uint32_t index : order)
    {
        orders[schedule.blocks[schedule.steps[index].block].gpu].push_back(index);
    }
    // Most hazards are covered within their GPU, which is much quicker to find.
    Precedence precedence(schedule);
    std::vector<uint32_t> lastLater(schedule.steps.size(), MscclSchedule::NONE);
    std::vector<Hazard> suspects;
    for (uint32_t gpu = 0; gpu < orders.size(); ++gpu)
    {
        const MscclMemory memory(schedule, gpu, kind, inPlace);
        const std::vector<Hazard> open =
            precedence.Sift(ListHazards(schedule, orders[gpu], memory, lastLater),
                            orders[gpu],
                            false,
                            false);
        suspects.insert(suspects.end(), open.begin(), open.end());
    }
    const std::vector<Hazard> races = precedence.Sift(std::move(suspects), order, true, true);
    if (races.empty())
    {
        return "";
    }
    const Hazard& race = races[0];
    return Concat("there is a race for chunk ",
                  race.place.offset,
                  " of buffer ",
                  MSCCL_BUFFER_NAMES[race.place.buffer],
                  ": ",
                  schedule.NameStep(race.later),
                  race.writes ? " writes it, " : " reads it, ",
                  schedule.NameStep(race.earlier),
                  race.writes ? " uses it too" : " writes it",
                  ", and no dependence or message puts them in order");
}

} // namespace ns3::themis
