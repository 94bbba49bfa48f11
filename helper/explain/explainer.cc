// SPDX-License-Identifier: GPL-2.0-only

#include "explainer.h"

#include "model/transport/journeys/journey-log.h"
#include "reasons.h"
#include "wording.h"

namespace ns3::themis
{

namespace
{

/**
 * The critical path of a pipeline is all compute, but on one NPU after another. So it counts as
 * compute only as far as the median NPU computes, and the rest is a wait for peers.
 * \param nsPerTick of what the log has, allowing for skipped iterations
 */
PeerCompute
FindPeerCompute(const Ledger& ledger,
                const CauseLog& causes,
                const std::vector<uint32_t>& npus,
                double nsPerTick)
{
    double path = 0;
    for (const auto& [key, time] : ledger.delays)
    {
        path += key.first == Delay::COMPUTE ? time : 0;
    }
    std::vector<std::pair<double, uint32_t>> times;
    times.reserve(npus.size());
    for (const uint32_t npu : npus)
    {
        times.emplace_back(std::min(static_cast<double>(causes.GetComputed(npu)) * nsPerTick, path),
                           npu);
    }
    if (times.empty())
    {
        return {};
    }
    std::sort(times.begin(), times.end());
    const auto [most, busiest] = times.back();
    // What rounding leaves is no wait.
    const auto clean = [&](double time) { return time > 1e-9 * path ? time : 0; };
    return {clean(path - most), clean(most - times[(times.size() - 1) / 2].first), busiest};
}

} // namespace

struct Explainer::Logs
{
    Logs(Fabric& fabric, const std::vector<Fault>& faults)
        : journeys(fabric,
                   causes,
                   std::any_of(faults.begin(), faults.end(), [](const Fault& fault) {
                       return fault.kind == Fault::Kind::SLOW;
                   }))
    {
    }

    CauseLog causes;
    JourneyLog journeys;
    Cause::Pointer last;
    Tick end = 0;
};

Explainer::Explainer(const RunSettings& settings, Fabric& fabric)
    : m_settings(settings),
      m_fabric(fabric),
      m_logs(std::make_unique<Logs>(fabric, *settings.faults)),
      m_closing(Simulator::ScheduleDestroy(&Explainer::Close, this))
{
}

Explainer::~Explainer()
{
    if (m_logs)
    {
        m_closing.Cancel();
    }
}

void
Explainer::Close()
{
    m_logs.reset();
}

void
Explainer::NoteEnd()
{
    m_logs->last = m_logs->causes.GetLatest(NO_NPU);
    m_logs->end = Simulator::Now().GetTimeStep();
}

std::optional<Explanation>
Explainer::Explain(const RunResult& result) const
{
    if (!result.ok || !result.completionNs)
    {
        return std::nullopt;
    }
    const double nsPerTick = 1e9 / static_cast<double>(Seconds(1).GetTimeStep());
    const Job& first = m_settings.traffic.jobs[0];
    const Tick end = m_logs->end;
    Ledger ledger;
    ledger.AddPath(m_logs->last.get(), 0, end, 1);
    const double skipped = result.skippedIterations.value_or(0);
    if (skipped > 0) // Each would have been like the last.
    {
        const Tick period =
            std::llround((*result.completionNs / nsPerTick - static_cast<double>(end)) / skipped);
        ledger.AddPath(m_logs->last.get(), end - period, end, skipped);
    }

    std::vector<uint32_t> peerNpus;
    if (m_settings.traffic.jobs.size() == 1 && !m_settings.Serves())
    {
        const std::vector<uint32_t>& npus =
            result.jobs.empty() ? first.pinned : result.jobs[0].npus;
        std::copy_if(npus.begin(), npus.end(), std::back_inserter(peerNpus), [&](uint32_t npu) {
            return m_fabric.GetSymmetry().Represents(npu);
        });
    }
    const PeerCompute peers =
        FindPeerCompute(ledger,
                        m_logs->causes,
                        peerNpus,
                        nsPerTick * first.iterations / (first.iterations - skipped));
    ledger.parts.Of(TimePart::COMPUTE) -= peers.bubble + peers.imbalance;
    ledger.parts.Of(TimePart::WAITING) += peers.bubble + peers.imbalance;

    // To the picosecond, like the completion time.
    const auto round = [](double time) { return std::max(std::round(time * 1e3), 0.0) / 1e3; };
    Explanation explanation;
    for (size_t part = 0; part < PART_NAMES.size(); ++part)
    {
        explanation.partsNs.emplace_back(PART_NAMES[part].key, round(ledger.parts[part]));
    }
    for (uint32_t d = 0; d < m_settings.topology->GetNDimensions(); ++d)
    {
        explanation.dimensionsNs.push_back(round(ledger.dimensions[d]));
    }
    const std::vector<uint32_t> none;
    explanation.causes = ListReasons({ledger,
                                      peers,
                                      m_fabric.GetRoutes(),
                                      m_settings.HasJobs() ? none : first.pinned,
                                      m_fabric.IsFolded(),
                                      result.boundNs});
    for (Explanation::Reason& reason : explanation.causes)
    {
        reason.timeNs = round(reason.timeNs);
    }
    return explanation;
}

} // namespace ns3::themis
