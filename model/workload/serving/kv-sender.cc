// SPDX-License-Identifier: GPL-2.0-only

#include "kv-sender.h"

#include "model/collective/collective-engine.h"
#include "model/fabric/ticks.h"
#include "model/transport/packed-content.h"

#include "ns3/simulator.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// Under a limit on its rate, an NPU hands the NIC so much at a time.
constexpr uint64_t PACED_BYTES = 256 << 10;

} // namespace

KvSender::KvSender(const Deployment& deployment, JobContext& job)
    : m_deployment(deployment),
      m_job(job),
      m_sources(job.GetNpus().size())
{
}

uint64_t
KvSender::Send(const std::vector<uint32_t>& from,
               const std::vector<uint32_t>& to,
               double bytes,
               std::function<void()> done)
{
    const auto transfer = std::make_shared<Transfer>(Transfer{0, std::move(done)});
    const size_t heads = m_deployment.CountCacheHeads();
    const size_t copies = std::max<size_t>(from.size() / heads, 1);
    uint64_t total = 0;
    for (size_t place = 0; place < to.size(); ++place)
    {
        std::map<size_t, double> shares; // By the place of the sender.
        const size_t first = place * heads / to.size();
        for (size_t head = first; head < first + std::max<size_t>(heads / to.size(), 1); ++head)
        {
            shares[head * from.size() / heads + place % copies] +=
                bytes / static_cast<double>(heads);
        }
        for (const auto& [sender, share] : shares)
        {
            const auto whole = static_cast<uint64_t>(std::ceil(share));
            SendShard(from[sender], to[place], whole, transfer);
            total += whole;
        }
    }
    return total;
}

void
KvSender::SendShard(uint32_t from,
                    uint32_t to,
                    uint64_t bytes,
                    const std::shared_ptr<Transfer>& transfer)
{
    const CollectiveEngine& engine = GetEngine(*m_job.GetApplication(from));
    const double rate = m_deployment.kvBitsPerSecond;
    Time& busyUntil = m_sources[from].busyUntil;
    busyUntil = Max(busyUntil, Simulator::Now());
    CheckDuration(
        rate > 0 ? 8e12 * static_cast<double>(bytes) / rate + 1e12 * busyUntil.GetSeconds() : 0);
    while (bytes > 0)
    {
        const uint64_t piece = rate > 0 ? std::min(bytes, PACED_BYTES) : bytes;
        bytes -= piece;
        busyUntil += FromPicoseconds(rate > 0 ? 8e12 * static_cast<double>(piece) / rate : 0);
        ++transfer->open;
        engine.GetMonitor().After(
            Delay::COPY,
            engine.GetNpu(),
            busyUntil + engine.lateness - Simulator::Now(),
            [this, from, to, piece, transfer] { Post(from, to, piece, transfer); });
    }
}

void
KvSender::Post(uint32_t from,
               uint32_t to,
               uint64_t bytes,
               const std::shared_ptr<Transfer>& transfer)
{
    if (m_job.IsKilled())
    {
        return;
    }
    CollectiveEngine& engine = GetEngine(*m_job.GetApplication(from));
    Message message{m_job.GetNpus()[to], bytes, {0, UNCLAIMED_CONTEXT}};
    message.dataClass =
        m_deployment.priority == Deployment::Priority::KV ? PRIORITY_CLASS : m_job.GetDataClass();
    message.collective = true;
    message.spread = engine.GetSettings().plan.costs.spreads;
    message.queuePair = message.spread ? m_sources[from].messages++ : 0;
    const auto acknowledged = [this, transfer] {
        if (--transfer->open == 0)
        {
            Simulator::ScheduleNow(&KvSender::Finish, this, transfer);
        }
    };
    engine.GetPointToPoint().SendFlow(std::move(message), acknowledged, &m_job);
}

void
KvSender::Finish(const std::shared_ptr<Transfer>& transfer) const
{
    if (!m_job.IsKilled())
    {
        transfer->done();
    }
}

} // namespace ns3::themis
