// SPDX-License-Identifier: GPL-2.0-only

#include "epochs.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

/// The parts of a collective's predicted time at which its NPUs exchange measured rates. An epoch
/// ends at the next of them, so that dimensions and NPUs can drift apart without waiting.
constexpr double EXCHANGES[] = {0.0625, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875};
/// An agreement has this many times its estimate, before NPUs would wait for it.
constexpr double LEEWAY = 1.5;

template <typename Item>
std::vector<uint32_t>
CountUntil(const std::vector<std::vector<Item>>& levels, double Item::*start, double time)
{
    std::vector<uint32_t> counts;
    counts.reserve(levels.size());
    for (const std::vector<Item>& items : levels)
    {
        counts.push_back(std::count_if(items.begin(), items.end(), [&](const Item& item) {
            return item.*start <= time;
        }));
    }
    return counts;
}

void
SortByFirstStep(std::vector<Stage>& stages, std::vector<Schedule::Send>& sends)
{
    constexpr uint32_t UNSEEN = ~0U;
    std::vector<Stage> sorted;
    std::vector<uint32_t> places(stages.size(), UNSEEN);
    for (Schedule::Send& send : sends)
    {
        if (places[send.place] == UNSEEN)
        {
            places[send.place] = sorted.size();
            sorted.emplace_back(stages[send.place]).admittedPs = send.startPs;
        }
        send.place = places[send.place];
    }
    if (!sends.empty())
    {
        stages = std::move(sorted);
    }
}

} // namespace

double
EstimateAgreement(const LatencyModel& model)
{
    // A message of an exchange goes the way of a step's, and waits for the quantum in hand.
    double time = 0;
    for (uint32_t level = 0; level < model.GetNLevels(); ++level)
    {
        time += model.GetFixedDelay(level) +
                std::ceil(std::log2(model.GetGroupSize(level))) * model.GetQuantumTime(level);
    }
    return time;
}

Epoch
MakeEpoch(const Schedule& schedule, double exchangePs, double endPs)
{
    Epoch epoch{CountUntil(schedule.sends, &Schedule::Send::startPs, exchangePs),
                CountUntil(schedule.admissions, &Stage::admittedPs, endPs),
                0};
    for (const std::vector<Stage>& stages : schedule.admissions)
    {
        epoch.chunks += std::count_if(stages.begin(), stages.end(), [&](const Stage& stage) {
            return stage.position == 0 && stage.admittedPs <= endPs;
        });
    }
    return epoch;
}

void
AdmitLate(Plan& plan, size_t kept)
{
    std::vector<std::pair<double, uint32_t>> starts;
    for (size_t level = 0; level < plan.schedule.admissions.size(); ++level)
    {
        SortByFirstStep(plan.schedule.admissions[level], plan.schedule.sends[level]);
        for (const Stage& stage : plan.schedule.admissions[level])
        {
            if (stage.position == 0 && stage.chunk >= kept)
            {
                starts.emplace_back(stage.admittedPs, stage.chunk);
            }
        }
    }
    std::sort(starts.begin(), starts.end());
    Chunks chunks;
    std::vector<uint32_t> numbers(plan.chunks.size());
    for (const auto& [time, chunk] : starts)
    {
        numbers[chunk] = kept + chunks.size();
        chunks.push_back({plan.chunks[chunk].bytes.GetSize(), plan.chunks[chunk].order});
    }
    const Relief relief = plan.chunks.back().relief;
    plan.chunks.resize(kept);
    AppendChunks(plan, chunks, relief);
    for (std::vector<Stage>& stages : plan.schedule.admissions)
    {
        for (Stage& stage : stages)
        {
            stage.chunk = stage.chunk < kept ? stage.chunk : numbers[stage.chunk];
        }
    }
}

void
PlaceEpochs(Plan& plan, double agreementPs, const Epoch* agreed)
{
    const Schedule& schedule = plan.schedule;
    const double lead = LEEWAY * agreementPs;
    plan.worthReplanning = agreed || schedule.predictedPs > 2 * lead;
    plan.epochs.clear();

    double committed = 0;
    for (size_t level = 0; agreed && level < agreed->ends.size(); ++level)
    {
        if (const uint32_t count = agreed->ends[level]; count > 0)
        {
            committed = std::max(committed, schedule.admissions[level][count - 1].admittedPs);
        }
    }
    for (size_t i = 0; i + 1 < std::size(EXCHANGES) && plan.MayChangeMidway(); ++i)
    {
        const double exchange = EXCHANGES[i] * schedule.predictedPs;
        const double end = std::max(EXCHANGES[i + 1] * schedule.predictedPs, exchange + lead);
        if (Epoch epoch = MakeEpoch(schedule, exchange - lead, end);
            exchange >= committed && exchange > lead && epoch.chunks < plan.chunks.size())
        {
            plan.epochs.push_back(std::move(epoch));
            committed = end;
        }
    }
    // The last exchange is for the next collective.
    plan.epochs.push_back(
        MakeEpoch(schedule, schedule.predictedPs - 3 * lead, schedule.predictedPs));
}

} // namespace ns3::themis
