// SPDX-License-Identifier: GPL-2.0-only

#include "model/collective/collective-run.h"
#include "record-merger.h"
#include "span-writer.h"

#include <optional>

namespace ns3::themis
{

namespace
{

/// Observes what has a start and an end: collectives, stages, activities and messages.
class SpanRecorder : public Recorder
{
  public:
    explicit SpanRecorder(const TracedRun& run)
        : m_settings(run.settings),
          m_topology(run.topology),
          m_merger(run.meetings, [this](const SpanRecord& record, const std::string& name) {
              m_writer->Write(record, name);
          })
    {
        if (GetOwnRank() == 0)
        {
            m_writer.emplace(run);
        }
        for (uint32_t npu = 0; npu < run.npus.GetN(); ++npu)
        {
            m_traced.push_back(m_settings.HasNpu(npu, m_topology));
        }
        for (uint32_t i = 0; i < run.applications.GetN(); ++i)
        {
            const Ptr<Application> application = run.applications.Get(i);
            const auto transport = application->GetNode()->GetObject<MessageTransport>();
            if (m_settings.IsOn("flows"))
            {
                transport->TraceConnectWithoutContext("Tx",
                                                      MakeCallback(&SpanRecorder::NoteSent, this));
                // It is the receiver that knows when a message ends.
                transport->TraceConnectWithoutContext(
                    "Rx",
                    MakeCallback(&SpanRecorder::NoteArrived, this));
            }
            if (m_settings.IsOn("activity") && m_traced[transport->GetNpu()])
            {
                application->TraceConnectWithoutContext(
                    "Activity",
                    MakeCallback(&SpanRecorder::NoteActivity, this));
            }
            if (m_settings.IsOn("chunks") && m_traced[transport->GetNpu()])
            {
                application->TraceConnectWithoutContext(
                    "StageEnd",
                    MakeCallback(&SpanRecorder::NoteStage, this));
                application->TraceConnectWithoutContext(
                    "CollectiveEnd",
                    MakeCallback(&SpanRecorder::NoteCollective, this));
            }
        }
    }

    void Finish() override
    {
        m_merger.Add({GetNowPs(), SpanRecord::FINISHED});
    }

    void Close(int64_t endPs) override
    {
        m_merger.Merge(endPs);
        if (m_writer)
        {
            m_writer->Close(endPs);
        }
    }

  private:
    static SpanRecord MakeRecord(SpanRecord::Kind kind,
                                 uint32_t npu,
                                 const Time& start,
                                 uint64_t bytes = 0)
    {
        return {GetNowPs(), kind, npu, start.GetPicoSeconds(), bytes};
    }

    void AddIfInWindow(const SpanRecord& record, const std::string& name)
    {
        if (m_settings.Overlaps(record.startPs, record.timePs))
        {
            m_merger.Add(record, name);
        }
    }

    void NoteCollective(const CollectiveEvent& collective)
    {
        SpanRecord record =
            MakeRecord(SpanRecord::COLLECTIVE, collective.npu, collective.start, collective.bytes);
        record.collective = collective.number;
        AddIfInWindow(record, ToString(collective.kind));
    }

    void NoteActivity(const ActivityEvent& activity)
    {
        AddIfInWindow(MakeRecord(SpanRecord::ACTIVITY, activity.npu, activity.start),
                      activity.name);
    }

    void NoteStage(const StageEvent& stage)
    {
        if (m_settings.HasDimension(stage.dimension))
        {
            SpanRecord record = MakeRecord(SpanRecord::STAGE, stage.npu, stage.start, stage.bytes);
            record.collective = stage.collective;
            record.chunk = stage.chunk;
            record.dimension = stage.dimension + 1;
            AddIfInWindow(record, ToString(stage.kind));
        }
    }

    /// \return the highest dimension in which the ends differ, from 0, which every path must cross
    uint32_t FindDimension(const Message& message) const
    {
        uint32_t d = m_topology.GetNDimensions() - 1;
        while (d > 0 && m_topology.GetCoordinate(message.source, d) ==
                            m_topology.GetCoordinate(message.destination, d))
        {
            --d;
        }
        return d;
    }

    bool IsTraced(const Message& message) const
    {
        // As for FlowMeter, signals and messages to or from a switch that adds are no flows.
        if (std::max(message.source, message.destination) >= m_traced.size() ||
            (message.background && !message.flow))
        {
            return false;
        }
        // The NPUs of a collective are much alike, but a sample of other flows may miss what
        // counts.
        const bool loose = m_settings.npus.IsEmpty() && message.flow;
        return (m_traced[message.source] || loose) &&
               m_settings.HasDimension(FindDimension(message));
    }

    void NoteSent(const Message& message)
    {
        NoteMessage(SpanRecord::SENT, message);
    }

    void NoteArrived(const Message& message)
    {
        NoteMessage(SpanRecord::ARRIVED, message);
    }

    void NoteMessage(SpanRecord::Kind kind, const Message& message)
    {
        if (!IsTraced(message))
        {
            return;
        }
        SpanRecord record = MakeRecord(kind, message.source, message.sendTime, message.bytes);
        record.dimension = FindDimension(message) + 1;
        record.destination = message.destination;
        record.tag = message.tag;
        // Background traffic and votes are in no collective or chunk.
        if (const auto* content = dynamic_cast<const CollectiveContent*>(message.content.get()))
        {
            record.collective = content->number;
            record.chunk = message.tag.id >> CollectiveContent::CHUNK_SHIFT;
        }
        m_merger.Add(record);
    }

    const TraceSettings& m_settings;
    const Topology& m_topology;
    std::vector<bool> m_traced; ///< for each NPU
    RecordMerger<SpanRecord> m_merger;
    std::optional<SpanWriter> m_writer; ///< on rank 0
};

} // namespace

void
AddSpanRecorder(const TracedRun& run, Recorders& recorders)
{
    if (run.settings.IsOn("flows") || run.settings.IsOn("chunks") || run.settings.IsOn("activity"))
    {
        recorders.push_back(std::make_unique<SpanRecorder>(run));
    }
}

} // namespace ns3::themis
