// SPDX-License-Identifier: GPL-2.0-only

#include "model/core/byte-packing.h"
#include "recorder.h"
#include "traced-ports.h"

#include "ns3/simulator.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace ns3::themis
{

namespace
{

// Without --trace-interval, samples start short and are joined as the run goes on.
constexpr uint64_t MOST_KEPT_SAMPLES = 400;
constexpr uint64_t LEAST_KEPT_SAMPLES = 32;
/// Each sample visits every port, so a larger network starts with longer ones.
constexpr int64_t FIRST_PS_PER_NPU = 1000;

// After so many intervals without traffic, samples grow longer until there is some again.
constexpr int64_t PATIENCE_IF_FITTED = 16;
constexpr int64_t PATIENCE_IF_GIVEN = 200;

constexpr int64_t MAX_SAMPLES = 1'000'000;

/// In this time all MPI ranks learn that traffic has resumed, or that the last NPU has its result.
/// One rank keeps to it too, so that the samples are the same.
constexpr int64_t NOTICE_PS = 100'000;

constexpr int64_t FOREVER = TraceSettings::FOREVER;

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

/**
 * Chooses when to sample the ports, and writes the samples. The MPI ranks meet a tick before the
 * end of each. All of them get the whole sample, and so make the same choices.
 */
class LinkSampler : public Recorder
{
  public:
    explicit LinkSampler(const TracedRun& run)
        : m_settings(run.settings),
          m_meetings(run.meetings),
          m_topic(m_meetings.Add([this] { Meet(); }, NOTICE_PS - 1)),
          m_ports(run),
          m_fitted(m_settings.intervalPs == 0),
          m_interval(m_settings.intervalPs),
          m_duePs(m_settings.fromPs)
    {
        if (Time::GetResolution() != Time::PS) // The ports count in ticks.
        {
            throw InputError("to sample links and queues, call ConfigureSimulator first");
        }
        const int64_t predicted = ToPicoseconds(run.predicted).count;
        if (m_fitted)
        {
            m_interval =
                RoundDown(std::min(std::min(predicted, m_settings.toPs - m_settings.fromPs) /
                                       int64_t{MOST_KEPT_SAMPLES},
                                   FIRST_PS_PER_NPU * run.topology.GetNNpus()));
        }
        else if (run.jobs[0].role != Job::Role::SHARING) // Flows may mostly wait to start.
        {
            CheckCount((std::min(predicted, m_settings.toPs) - m_settings.fromPs) / m_interval);
        }
        if (GetOwnRank() == 0)
        {
            Open(run.files);
        }
        for (const Ptr<MessageTransport>& transport : ListTransports(run))
        {
            transport->TraceConnectWithoutContext("Tx", MakeCallback(&LinkSampler::NoteSent, this));
            transport->TraceConnectWithoutContext("Rx",
                                                  MakeCallback(&LinkSampler::NoteArrived, this));
        }
        if (m_duePs == 0)
        {
            Advance();
        }
        PlanMeeting();
    }

    void Finish() override
    {
        m_own.finishedPs = GetNowPs();
        m_meetings.Call(m_topic);
    }

    void Close(int64_t endPs) override
    {
        if (m_started && m_duePs != FOREVER)
        {
            m_own.busyUntilPs = m_ports.GetBusyUntilPs();
            ShareNews();
            if (m_all.resumedPs <= endPs)
            {
                Sample(m_all.resumedPs);
            }
            Sample(std::min(std::max(endPs, m_all.busyUntilPs), m_duePs));
        }
        CheckCount(m_taken);
        for (const LinkSample& sample : std::exchange(m_kept, {}))
        {
            Write(sample);
        }
    }

  private:
    /// What one rank knows, or all do.
    struct News
    {
        int64_t resumedPs = FOREVER; ///< a message has ended a long sample
        int64_t finishedPs = FOREVER;
        int64_t underWay = 0;    ///< messages; below 0 if a switch has copied some
        int64_t busyUntilPs = 0; ///< after a failure, of which some ranks hear late
    };

    static void CheckCount(int64_t samples)
    {
        if (samples > MAX_SAMPLES)
        {
            throw InputError(
                Concat("--trace-interval would take more samples than the limit of ", MAX_SAMPLES));
        }
    }

    void Open(RunFiles& files)
    {
        m_totals = &files.OpenCsv("dimensions.csv",
                                  "start_ns,end_ns,dimension,busy_fraction,payload_bytes,max_"
                                  "queue_bytes,pfc_pauses,ecn_marks,drops");
        if (m_settings.IsOn("links"))
        {
            m_links = &files.OpenCsv(
                "links.csv",
                "start_ns,end_ns,dimension,from,to,busy_fraction,wire_bytes,data_packets");
        }
        if (m_settings.IsOn("queues"))
        {
            m_queues = &files.OpenCsv("queues.csv",
                                      "start_ns,end_ns,dimension,from,to,queue_bytes,max_queue_"
                                      "bytes,paused_fraction,pfc_pauses,ecn_marks,drops");
        }
    }

    void NoteSent(const Message& /* message */)
    {
        ++m_own.underWay;
        if (m_dozing && m_duePs != FOREVER && !m_reading)
        {
            m_own.resumedPs = GetNowPs();
            m_reading = m_ports.Read(m_own.resumedPs);
            m_meetings.Call(m_topic);
        }
    }

    void NoteArrived(const Message& /* message */)
    {
        --m_own.underWay;
    }

    /// \return false if some rank has stopped
    bool ShareNews()
    {
        std::string own;
        Pack(own, m_own);
        const std::vector<std::string> parts = m_meetings.Gather(own);
        m_all = {FOREVER, 0};
        for (const std::string& part : parts)
        {
            const auto news = Unpacker(part).Take<News>();
            m_all = {std::min(m_all.resumedPs, news.resumedPs),
                     std::max(m_all.finishedPs, news.finishedPs),
                     m_all.underWay + news.underWay,
                     std::max(m_all.busyUntilPs, news.busyUntilPs)};
        }
        return !parts.empty();
    }

    std::vector<std::string> ShareReadings(int64_t timePs)
    {
        m_own.resumedPs = FOREVER;
        return m_meetings.Gather(m_reading ? *std::exchange(m_reading, std::nullopt)
                                           : m_ports.Read(std::max(timePs, GetNowPs())));
    }

    void Meet()
    {
        if (m_duePs == FOREVER || !ShareNews())
        {
            return;
        }
        if (m_all.resumedPs != FOREVER)
        {
            Sample(m_all.resumedPs);
            m_quietSince = m_all.resumedPs;
            ChooseNext(m_all.resumedPs, NOTICE_PS);
        }
        if (m_all.finishedPs != FOREVER && m_duePs != FOREVER)
        {
            m_duePs = std::min(m_duePs, m_all.finishedPs + NOTICE_PS);
        }
        if (m_duePs == GetNowPs() + 1)
        {
            Advance();
        }
        PlanMeeting();
        if (m_taken > MAX_SAMPLES) // Close throws, when no frame is between the ranks any more.
        {
            m_meetings.Leave();
            Simulator::Stop();
        }
    }

    void PlanMeeting()
    {
        m_meetings.Plan(m_topic, m_duePs == FOREVER ? NEVER : m_duePs - 1);
    }

    /// Ends the sample that is due, or starts the first.
    void Advance()
    {
        if (std::exchange(m_started, true))
        {
            Sample(m_duePs);
        }
        else
        {
            m_ports.Start(ShareReadings(m_duePs), m_duePs);
            m_quietSince = m_duePs;
        }
        ChooseNext(m_duePs, 1);
    }

    /// Sets the end of the sample that starts at a time.
    void ChooseNext(int64_t startPs, int64_t leastPs)
    {
        const int64_t left = m_settings.toPs - startPs;
        const int64_t quiet = startPs - m_quietSince;
        m_dozing = quiet / m_interval >= (m_fitted ? PATIENCE_IF_FITTED : PATIENCE_IF_GIVEN);
        // A new message ends the wait by itself, but one that is held up moves on without a word.
        const int64_t length = !m_dozing             ? m_interval
                               : m_all.underWay != 0 ? quiet / PATIENCE_IF_FITTED
                                                     : quiet;
        m_duePs = left > 0 && startPs <= m_all.finishedPs
                      ? startPs + std::min(std::max(length, leastPs), left)
                      : FOREVER;
    }

    void Sample(int64_t endPs)
    {
        LinkSample sample = m_ports.Take(ShareReadings(endPs), endPs);
        m_quietSince = m_ports.HasMoved() ? sample.endPs : m_quietSince;
        if (!m_fitted)
        {
            ++m_taken;
            Write(sample);
            return;
        }
        if (!m_kept.empty() &&
            (sample.endPs == sample.startPs || (m_dozing && !m_ports.HasMoved())))
        {
            m_kept.back().Extend(sample);
            return;
        }
        // With many ports there are fewer samples, so that the whole run fits the limit on rows.
        const uint64_t most =
            m_settings.rowLimit == 0
                ? MOST_KEPT_SAMPLES
                : std::clamp<uint64_t>(m_settings.rowLimit / (sample.ports.size() + 1),
                                       LEAST_KEPT_SAMPLES,
                                       MOST_KEPT_SAMPLES);
        m_kept.push_back(std::move(sample));
        if (m_kept.size() >= most)
        {
            m_interval = Coarsen(m_kept, m_interval, most * 3 / 4);
        }
    }

    void Write(const LinkSample& sample)
    {
        if (!m_totals || sample.endPs == sample.startPs)
        {
            return;
        }
        const Picoseconds end{sample.endPs};
        for (size_t i = 0; i < sample.ports.size(); ++i)
        {
            const PortReading& port = sample.ports[i];
            const TracedPorts::Label& label = m_ports.GetLabels()[i];
            const Picoseconds start{i < m_portsWritten ? sample.startPs
                                                       : std::min(sample.startPs, label.sincePs)};
            const auto span = static_cast<double>(end.count - start.count);
            if (m_links)
            {
                m_links->WriteRow(start,
                                  end,
                                  label.dimension + 1,
                                  label.names,
                                  static_cast<double>(port.busyPs) / span,
                                  port.wireBytes,
                                  port.dataPackets);
            }
            if (m_queues)
            {
                m_queues->WriteRow(start,
                                   end,
                                   label.dimension + 1,
                                   label.names,
                                   port.queueBytes,
                                   port.maxQueueBytes,
                                   static_cast<double>(port.pausedPs) / span,
                                   port.pauses,
                                   port.marks,
                                   port.drops);
            }
        }
        m_portsWritten = sample.ports.size();
        const auto span = static_cast<double>(sample.endPs - sample.startPs);
        for (uint32_t d = 0; d < sample.dimensions.size(); ++d)
        {
            if (const PortReading& sum = sample.dimensions[d]; m_ports.CountNpuPorts(d) > 0)
            {
                m_totals->WriteRow(Picoseconds{sample.startPs},
                                   end,
                                   d + 1,
                                   static_cast<double>(sum.busyPs) / span /
                                       m_ports.CountNpuPorts(d),
                                   sum.payloadBytes,
                                   sum.maxQueueBytes,
                                   sum.pauses,
                                   sum.marks,
                                   sum.drops);
            }
        }
    }

    const TraceSettings& m_settings;
    Meetings& m_meetings;
    Meetings::Topic m_topic;
    TracedPorts m_ports;
    bool m_fitted;      ///< the interval follows the run, so samples are kept until its end
    int64_t m_interval; ///< in picoseconds
    int64_t m_duePs;    ///< the end of the present sample, or FOREVER after the last
    std::vector<LinkSample> m_kept;
    CsvWriter* m_totals = nullptr; ///< on rank 0
    CsvWriter* m_links = nullptr;
    CsvWriter* m_queues = nullptr;
    size_t m_portsWritten = 0;
    int64_t m_taken = 0;
    News m_own;
    News m_all;                           ///< as of the last meeting
    std::optional<std::string> m_reading; ///< of this rank's ports, when its traffic resumed
    int64_t m_quietSince = 0;
    bool m_started = false;
    bool m_dozing = false; ///< the present sample is a long one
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
