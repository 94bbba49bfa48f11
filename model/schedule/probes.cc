// SPDX-License-Identifier: GPL-2.0-only

#include "probes.h"

#include "epochs.h"
#include "refinement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// What is sent before the rates are known may take many times longer than planned, and cannot be
/// taken back. So other chunks hold back for the outcome, but for no more than this part of the
/// time.
constexpr double MOST_HELD = 0.02;
/// So that little is bound at a time, no chunk starts with more than this part of the bytes.
constexpr double PIECE = 1.0 / 64;
/// If all this is predicted to cost more of the time, the plan stays as it is.
constexpr double MOST_LOST = 0.08;
/// The most of the bytes that all probes together may have.
constexpr double MOST_PROBED = 0.25;

double
GetLatency(const LatencyModel& model, uint32_t level)
{
    return model.GetSlack(level) - model.GetQuantumTime(level);
}

double
GetSample(const LatencyModel& model, uint32_t level)
{
    return 1.5 * GetLeastSample(model, level);
}

Chunks
ListProbes(const LatencyModel& model)
{
    const Plan& plan = model.GetPlan();
    const uint32_t levels = model.GetNLevels();
    const uint64_t granule = plan.hierarchy->GetSize();
    Chunks probes;
    for (uint32_t level = 0; level < levels; ++level)
    {
        const double bytes = std::min(GetSample(model, level) / model.GetTransferTime(level, 1),
                                      MOST_PROBED * static_cast<double>(plan.bytes) / levels);
        std::vector<uint32_t> order(levels);
        std::iota(order.begin(), order.end(), 0);
        std::rotate(order.begin(), order.begin() + level, order.begin() + level + 1);
        if (plan.kind == CollectiveKind::ALL_GATHER)
        {
            std::reverse(order.begin(), order.end());
        }
        probes.push_back(
            {static_cast<uint64_t>(bytes) / granule * granule, {order.begin(), order.end()}});
    }
    return probes;
}

/// Appends a plan's own chunks, shrunk to the bytes that the probes leave.
void
AppendRest(Chunks& chunks, const Plan& plan)
{
    const uint64_t granule = plan.hierarchy->GetSize();
    uint64_t rest = plan.bytes;
    for (const CollectiveScheduler::Chunk& probe : chunks)
    {
        rest -= probe.bytes;
    }
    const auto getPart = [&](uint64_t bytes) {
        return static_cast<double>(bytes) / static_cast<double>(plan.bytes);
    };
    uint64_t given = 0;
    for (const auto& [bytes, order, relief] : plan.chunks)
    {
        const uint64_t end =
            bytes.end == plan.bytes
                ? rest
                : static_cast<uint64_t>(getPart(bytes.end) * static_cast<double>(rest)) / granule *
                      granule;
        const auto pieces =
            static_cast<uint32_t>(std::max(std::round(getPart(bytes.GetSize()) / PIECE), 1.0));
        for (const CollectiveScheduler::Chunk& piece :
             SplitIntoChunks(end - given, pieces, 0, granule))
        {
            chunks.push_back({piece.bytes, order});
        }
        given = end;
    }
}

} // namespace

double
GetLeastSample(const LatencyModel& model, uint32_t level)
{
    return GetLatency(model, level) + model.GetQuantumTime(level) / 4;
}

Plan
AddProbes(const Plan& plan, const Topology& topology, const PlanSettings& settings)
{
    Plan probing = plan;
    const LatencyModel model = LatencyModel::Of(topology, probing);
    const double agreement = EstimateAgreement(model);
    double sampled = 0;
    double known = 0;
    for (uint32_t level = 0; level < model.GetNLevels(); ++level)
    {
        sampled = std::max(sampled, GetSample(model, level));
        known = std::max(known, GetSample(model, level) + 2 * GetLatency(model, level) + agreement);
    }
    Chunks chunks = ListProbes(model);
    const uint32_t probes = chunks.size();
    const bool fits = std::all_of(chunks.begin(), chunks.end(), [](const auto& probe) {
        return probe.bytes > 0;
    });
    AppendRest(chunks, plan);
    if (!fits || !plan.MayChangeMidway() || chunks.size() > MAX_CHUNKS)
    {
        return plan;
    }
    probing.chunks.clear();
    AppendChunks(probing, chunks);
    probing.intra = settings.ResolveIntra();
    Improve(probing,
            model,
            {nullptr, nullptr, std::min(known, MOST_HELD * plan.schedule.predictedPs), probes},
            probes,
            settings.window == 0);
    AdmitLate(probing, 0);
    const Epoch first = MakeEpoch(probing.schedule, sampled / 2, std::nextafter(known, 0));
    if (first.chunks == chunks.size() ||
        probing.schedule.predictedPs > plan.schedule.predictedPs * (1 + MOST_LOST))
    {
        return plan;
    }
    PlaceEpochs(probing, agreement, &first);
    probing.epochs.insert(probing.epochs.begin(), first);
    return probing;
}

} // namespace ns3::themis
