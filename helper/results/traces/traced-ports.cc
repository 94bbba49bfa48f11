// SPDX-License-Identifier: GPL-2.0-only

#include "traced-ports.h"

#include "model/core/byte-packing.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace ns3::themis
{

namespace
{

/// In each dimension, by their queues and by their busy time.
constexpr size_t BUSIEST_PORTS = 8;
/// A port must beat the last of those by this factor, or ports that are all alike would all join.
constexpr double BUSIEST_MARGIN = 1.25;
/// By default, of those between the switches of a dimension.
constexpr uint32_t MAX_INNER_PORTS = 256;

/// What a port's own rank tells the others of it.
struct PortReport
{
    PortReading counters;
    int64_t atPs;
    bool paused;
    bool inFlight; ///< a frame that it has sent
};

PortReading
ReadCounters(Port& port, Tick now)
{
    const Port::Sent sent = port.GetSent(now);
    return {sent.busyTicks,
            port.pausedTicks + (port.paused != 0 ? now - port.pausedSince : 0),
            sent.wireBytes,
            sent.ownPayloadBytes,
            sent.dataPackets,
            port.pauses,
            port.drops,
            port.marks,
            port.TakeMaxQueuedBytes(now),
            port.GetQueuedBytes(now)};
}

} // namespace

TracedPorts::TracedPorts(const TracedRun& run)
    : m_addsBusiest(run.settings.npus.IsEmpty()),
      m_ends(run.topology.GetNDimensions()),
      m_npuPorts(m_ends.size())
{
    const NetworkGraph& graph =
        run.npus.Get(0)->GetObject<FabricSwitch>()->GetFabric().GetRoutes().GetNetwork();
    for (uint32_t d = 0; d < m_ends.size(); ++d)
    {
        const NetDeviceContainer devices =
            run.settings.HasDimension(d) ? run.network.GetDevices(d) : NetDeviceContainer();
        uint32_t inner = 0;
        for (uint32_t i = 0; i < devices.GetN(); ++i)
        {
            const auto device = StaticCast<FabricNetDevice>(devices.Get(i));
            device->GetPort().reservations = std::make_unique<Fifo<Port::Train>>();
            const bool onNpu = device->GetNode()->GetId() < graph.npus;
            m_npuPorts[d] += onNpu;
            m_ends[d].push_back({device, device->GetNode()->GetSystemId(), onNpu});
            // A switch's port goes with the NPU that it leads to, or else with its group's first.
            const uint32_t node = devices.Get(onNpu ? i : i ^ 1)->GetNode()->GetId();
            const std::vector<PortName>& named = run.settings.ports;
            if (std::any_of(named.begin(),
                            named.end(),
                            [&](const PortName& port) {
                                return port.first == NameNode(device->GetNode()) &&
                                       port.second == NameNode(device->GetPeer()->GetNode());
                            }) ||
                (node < graph.npus ? run.settings.HasPortsOf(node)
                                   : run.settings.HasNpu(graph.switches[node - graph.npus].member,
                                                         run.topology) &&
                                         (!m_addsBusiest || inner++ < MAX_INNER_PORTS)))
            {
                AddLabel(m_ends[d].back(), d, run.settings.fromPs);
            }
        }
    }
}

void
TracedPorts::AddLabel(End& end, uint32_t dimension, int64_t sincePs)
{
    end.label = m_labels.size();
    m_labels.push_back(
        {dimension,
         NameNode(end.device->GetNode()) + "," + NameNode(end.device->GetPeer()->GetNode()),
         sincePs});
}

std::string
TracedPorts::Read(int64_t atPs) const
{
    const uint32_t rank = GetOwnRank();
    std::string bytes;
    for (const std::vector<End>& ends : m_ends)
    {
        for (const End& end : ends)
        {
            if (end.rank == rank)
            {
                Port& port = end.device->GetPort();
                Pack(bytes,
                     PortReport{ReadCounters(port, atPs),
                                atPs,
                                port.paused != 0,
                                port.lastArrival >= std::max<Tick>(atPs, 1)});
            }
        }
    }
    return bytes;
}

int64_t
TracedPorts::GetBusyUntilPs() const
{
    int64_t last = 0;
    for (const std::vector<End>& ends : m_ends)
    {
        for (const End& end : ends)
        {
            last = std::max<int64_t>(last, end.device->GetPort().busyUntil);
        }
    }
    return std::min(last, GetNowPs());
}

void
TracedPorts::Start(const std::vector<std::string>& readings, int64_t startPs)
{
    std::vector<Unpacker> ranks(readings.begin(), readings.end());
    m_lastPs = startPs;
    for (std::vector<End>& ends : m_ends)
    {
        for (End& end : ends)
        {
            end.counters = ranks[end.rank].Take<PortReport>().counters;
            end.idleUntilPs = m_lastPs;
        }
    }
}

template <typename Measure>
void
TracedPorts::AddBusiest(uint32_t dimension, Measure measure, bool anyRecord, LinkSample& sample)
{
    std::vector<double> best(BUSIEST_PORTS);
    const auto enter = [&](double value) {
        if (value > best.back())
        {
            best.back() = value;
            std::sort(best.begin(), best.end(), std::greater<>());
        }
    };
    const auto isFit = [&](const End& end) {
        return measure(end.total) > BUSIEST_MARGIN * best.back() ||
               (anyRecord && measure(end.total) > best.front());
    };
    for (const End& end : m_ends[dimension])
    {
        enter(end.label == UNTRACED ? 0 : measure(end.total));
    }
    std::vector<End*> fit;
    for (End& end : m_ends[dimension])
    {
        if (end.label == UNTRACED && isFit(end))
        {
            fit.push_back(&end);
        }
    }
    std::stable_sort(fit.begin(), fit.end(), [&](const End* a, const End* b) {
        return measure(a->total) > measure(b->total);
    });
    for (size_t i = 0; i < fit.size() && isFit(*fit[i]); ++i)
    {
        enter(measure(fit[i]->total));
        AddLabel(*fit[i], dimension, fit[i]->idleUntilPs);
        sample.ports.push_back(fit[i]->total);
    }
}

LinkSample
TracedPorts::Take(const std::vector<std::string>& readings, int64_t endPs)
{
    std::vector<Unpacker> ranks(readings.begin(), readings.end());
    const int64_t now = std::max(endPs, m_lastPs);
    LinkSample sample{std::exchange(m_lastPs, now), now};
    sample.dimensions.resize(m_ends.size());
    sample.ports.resize(m_labels.size());
    m_moved = false;
    for (uint32_t d = 0; d < m_ends.size(); ++d)
    {
        for (End& end : m_ends[d])
        {
            auto [counters, atPs, paused, inFlight] = ranks[end.rank].Take<PortReport>();
            // Of an idle port, this alone changes with time.
            counters.pausedPs =
                std::max(counters.pausedPs + (paused ? now - atPs : 0), end.counters.pausedPs);
            PortReading grown = counters.Since(std::exchange(end.counters, counters));
            m_moved = m_moved || grown.busyPs > 0 || inFlight;
            end.total.Extend(grown);
            if (end.total.busyPs == 0 && end.total.pausedPs == 0 && end.total.drops == 0 &&
                end.total.maxQueueBytes == 0)
            {
                end.idleUntilPs = now;
            }
            if (end.label != UNTRACED)
            {
                sample.ports[end.label] = grown;
            }
            grown.busyPs = end.onNpu ? grown.busyPs : 0;
            grown.pausedPs = 0; // It is not reported, and its sum could overflow.
            sample.dimensions[d].Extend(grown);
        }
    }
    for (uint32_t d = 0; d < m_ends.size() && m_addsBusiest; ++d)
    {
        AddBusiest(
            d,
            [](const PortReading& total) { return static_cast<double>(total.maxQueueBytes); },
            true,
            sample);
        AddBusiest(
            d,
            [](const PortReading& total) { return static_cast<double>(total.busyPs); },
            false,
            sample);
    }
    return sample;
}

} // namespace ns3::themis
