// SPDX-License-Identifier: GPL-2.0-only

#include "recorder.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

namespace
{

constexpr int64_t DEFAULT_SAMPLES = 200;
/// Each sample visits every port.
constexpr int64_t MAX_SAMPLES = 1'000'000;

/// A port's counters at some time, or their growth between two times.
struct Reading
{
    Tick busy = 0;
    Tick paused = 0;
    uint64_t wireBytes = 0;
    uint64_t payloadBytes = 0;
    uint64_t dataPackets = 0;
    uint64_t pauses = 0;
    uint64_t drops = 0;
    uint64_t marks = 0;

    static Reading Take(const Port& port, Tick now)
    {
        const Port::Sent sent = port.GetSent(now);
        return {sent.busyTicks,
                port.pausedTicks + (port.paused != 0 ? now - port.pausedSince : 0),
                sent.wireBytes,
                sent.ownPayloadBytes,
                sent.dataPackets,
                port.pauses,
                port.drops,
                port.marks};
    }

    Reading operator-(const Reading& earlier) const
    {
        return {busy - earlier.busy,
                paused - earlier.paused,
                wireBytes - earlier.wireBytes,
                payloadBytes - earlier.payloadBytes,
                dataPackets - earlier.dataPackets,
                pauses - earlier.pauses,
                drops - earlier.drops,
                marks - earlier.marks};
    }
};

/// \return 1, 2 or 5 times a power of ten, at most `most` but at least 1
int64_t
RoundDown(int64_t most)
{
    int64_t power = 1;
    while (power <= most / 10)
    {
        power *= 10;
    }
    return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

/// Reads the counters of all ports now and then, which costs the packets nothing.
class LinkSampler : public Recorder
{
  public:
    explicit LinkSampler(const TracedRun& run)
        : m_settings(run.settings),
          m_npus(run.topology.GetNNpus()),
          m_interval(m_settings.intervalPs),
          m_ends(run.topology.GetNDimensions()),
          m_totals(run.files.OpenCsv("dimensions.csv",
                                     "start_ns,end_ns,dimension,busy_fraction,payload_bytes,max_"
                                     "queue_bytes,pfc_pauses,ecn_marks,drops"))
    {
        const int64_t span =
            std::min(ToPicoseconds(run.predicted).count, m_settings.toPs) - m_settings.fromPs;
        if (m_interval == 0)
        {
            m_interval =
                RoundDown((span > 0 ? span : ToPicoseconds(run.predicted).count) / DEFAULT_SAMPLES);
        }
        if (span / m_interval > MAX_SAMPLES)
        {
            throw InputError(Concat("--trace-interval would take ",
                                    span / m_interval,
                                    " samples, beyond the limit of ",
                                    MAX_SAMPLES));
        }
        if (m_settings.IsOn("links"))
        {
            m_links = &run.files.OpenCsv(
                "links.csv",
                "start_ns,end_ns,dimension,from,to,busy_fraction,wire_bytes,data_packets");
        }
        if (m_settings.IsOn("queues"))
        {
            m_queues = &run.files.OpenCsv("queues.csv",
                                          "start_ns,end_ns,dimension,from,to,queue_bytes,max_queue_"
                                          "bytes,paused_fraction,pfc_pauses,ecn_marks,drops");
        }
        for (uint32_t d = 0; d < m_ends.size(); ++d)
        {
            const NetDeviceContainer devices =
                m_settings.HasDimension(d) ? run.network.GetDevices(d) : NetDeviceContainer();
            for (uint32_t i = 0; i < devices.GetN(); ++i)
            {
                const Ptr<Node> from = devices.Get(i)->GetNode();
                const Ptr<Node> to = devices.Get(i ^ 1)->GetNode();
                // A switch's port goes with the NPU that it leads to, or else with its group's
                // first.
                const bool onNpu = from->GetId() < m_npus;
                const uint32_t node = (onNpu ? from : to)->GetId();
                const NetworkGraph& graph =
                    from->GetObject<FabricSwitch>()->GetFabric().GetRoutes().GetNetwork();
                const bool traced =
                    m_settings.HasNpu(node < m_npus ? node : graph.switches[node - m_npus].member,
                                      run.topology);
                StaticCast<FabricNetDevice>(devices.Get(i))->GetPort().promises =
                    std::make_unique<Fifo<Port::Train>>();
                m_ends[d].push_back({StaticCast<FabricNetDevice>(devices.Get(i)),
                                     onNpu,
                                     traced ? NameNode(from) + "," + NameNode(to) : ""});
            }
        }
        m_next = Simulator::Schedule(PicoSeconds(m_settings.fromPs),
                                     &LinkSampler::Continue,
                                     this,
                                     m_interval);
    }

    void Finish() override
    {
        if (!m_next.IsExpired())
        {
            m_next.Cancel();
            Sample();
        }
    }

  private:
    struct LinkEnd
    {
        Ptr<FabricNetDevice> device;
        bool onNpu;
        std::string names; ///< two fields; empty if it has no rows of its own
        Reading last{};
    };

    void Continue(int64_t interval)
    {
        // While nothing moves the samples grow longer, so that a stall's timeout is soon reached.
        interval = Sample() ? m_interval : 2 * interval;
        const int64_t left = m_settings.toPs - m_last;
        if (left > 0)
        {
            m_next = Simulator::Schedule(PicoSeconds(std::min(interval, left)),
                                         &LinkSampler::Continue,
                                         this,
                                         interval);
        }
    }

    /// \return whether more samples are worth taking at the usual rate
    bool Sample()
    {
        const Picoseconds start{m_last};
        const Picoseconds end = ToPicoseconds(Simulator::Now());
        const bool isSpan = m_last >= 0 && end.count > start.count;
        const auto span = static_cast<double>(end.count - start.count);
        bool moved = false;
        for (uint32_t d = 0; d < m_ends.size(); ++d)
        {
            Reading sum;
            uint64_t deepest = 0;
            uint32_t npuPorts = 0;
            for (LinkEnd& link : m_ends[d])
            {
                Port& port = link.device->GetPort();
                const Reading now = Reading::Take(port, end.count);
                const Reading grown = now - std::exchange(link.last, now);
                const uint64_t depth = port.TakeMaxQueuedBytes(end.count);
                moved = moved || grown.busy > 0 || !port.wire.IsEmpty();
                npuPorts += link.onNpu;
                sum.busy += link.onNpu ? grown.busy : 0;
                sum.payloadBytes += grown.payloadBytes;
                sum.pauses += grown.pauses;
                sum.drops += grown.drops;
                sum.marks += grown.marks;
                deepest = std::max(deepest, depth);
                if (isSpan && m_links && !link.names.empty())
                {
                    m_links->WriteRow(start,
                                      end,
                                      d + 1,
                                      link.names,
                                      static_cast<double>(grown.busy) / span,
                                      grown.wireBytes,
                                      grown.dataPackets);
                }
                if (isSpan && m_queues && !link.names.empty())
                {
                    m_queues->WriteRow(start,
                                       end,
                                       d + 1,
                                       link.names,
                                       port.GetQueuedBytes(end.count),
                                       depth,
                                       static_cast<double>(grown.paused) / span,
                                       grown.pauses,
                                       grown.marks,
                                       grown.drops);
                }
            }
            if (isSpan && npuPorts > 0)
            {
                m_totals.WriteRow(start,
                                  end,
                                  d + 1,
                                  static_cast<double>(sum.busy) / span / npuPorts,
                                  sum.payloadBytes,
                                  deepest,
                                  sum.pauses,
                                  sum.marks,
                                  sum.drops);
            }
        }
        m_last = end.count;
        m_idleSamples = moved ? 0 : m_idleSamples + 1;
        return m_idleSamples < DEFAULT_SAMPLES;
    }

    const TraceSettings& m_settings;
    uint32_t m_npus;
    int64_t m_interval;                       ///< in picoseconds, which are also the ticks
    std::vector<std::vector<LinkEnd>> m_ends; ///< for each dimension
    CsvWriter& m_totals;
    CsvWriter* m_links = nullptr;
    CsvWriter* m_queues = nullptr;
    int64_t m_last = -1;
    int64_t m_idleSamples = 0;
    EventId m_next;
};

} // namespace

void
AddLinkSampler(const TracedRun& run, Recorders& recorders)
{
    if (run.settings.IsOn("links") || run.settings.IsOn("queues"))
    {
        recorders.push_back(std::make_unique<LinkSampler>(run));
    }
}

} // namespace ns3::themis
