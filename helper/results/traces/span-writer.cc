// SPDX-License-Identifier: GPL-2.0-only

#include "span-writer.h"

#include "model/topology/links.h"
#include "model/transport/flow-meter.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// An arrow must end in a span, so an arrival has the shortest that viewers keep.
constexpr int64_t ARRIVAL_PS = 1000;

} // namespace

SpanWriter::SpanWriter(const TracedRun& run)
    : m_settings(run.settings),
      m_fabric(run.npus.Get(0)->GetObject<FabricSwitch>()->GetFabric()),
      m_payload(ListTransports(run)[0]->GetPacketPayload()),
      m_chrome(run)
{
    if (m_settings.IsOn("chunks"))
    {
        m_chunks =
            &run.files.OpenCsv("chunks.csv",
                               "start_ns,end_ns,npu,collective,chunk,dimension,phase,held_bytes");
    }
    if (m_settings.IsOn("activity"))
    {
        m_activity = &run.files.OpenCsv("activity.csv", "start_ns,end_ns,npu,activity");
    }
    if (m_settings.IsOn("flows"))
    {
        m_flows = &run.files.OpenCsv("flows.csv",
                                     "start_ns,end_ns,source,destination,dimension,collective,"
                                     "chunk,size_bytes,ideal_ns,slowdown,elapsed_ns");
    }
}

SpanWriter::MessageKey
SpanWriter::GetKey(const SpanRecord& message)
{
    return {message.startPs,
            message.npu,
            message.destination,
            message.tag.context,
            message.tag.id,
            message.bytes};
}

void
SpanWriter::Write(const SpanRecord& record, const std::string& name)
{
    if (m_unfinished == 0)
    {
        return;
    }
    switch (record.kind)
    {
    case SpanRecord::SENT:
        m_underWay.emplace(GetKey(record), record);
        break;
    case SpanRecord::ARRIVED: {
        const auto sent = m_underWay.extract(GetKey(record));
        WriteMessage(sent ? sent.mapped() : record, record.timePs, true);
        break;
    }
    case SpanRecord::STAGE:
        WriteStage(record, name);
        break;
    case SpanRecord::COLLECTIVE:
        m_chrome.AddSpan({record.npu,
                          0,
                          "collectives",
                          name,
                          record.startPs,
                          record.timePs,
                          {{"collective", record.collective}, {"bytes", record.bytes}}});
        break;
    case SpanRecord::ACTIVITY:
        m_activity->WriteRow(Picoseconds{record.startPs},
                             Picoseconds{record.timePs},
                             record.npu,
                             name);
        m_chrome.AddSpan({record.npu,
                          2 * MAX_DIMENSIONS + 1,
                          "activity",
                          name,
                          record.startPs,
                          record.timePs,
                          Json::object()});
        break;
    case SpanRecord::FINISHED:
        if (--m_unfinished == 0)
        {
            WriteUnfinished(record.timePs);
        }
    }
}

void
SpanWriter::Close(int64_t endPs)
{
    WriteUnfinished(endPs);
    m_chrome.Finish();
}

void
SpanWriter::WriteUnfinished(int64_t endPs)
{
    for (const auto& [key, message] : std::exchange(m_underWay, {}))
    {
        WriteMessage(message, endPs, false);
    }
}

void
SpanWriter::WriteStage(const SpanRecord& stage, const std::string& phase)
{
    m_chunks->WriteRow(Picoseconds{stage.startPs},
                       Picoseconds{stage.timePs},
                       stage.npu,
                       stage.collective,
                       stage.chunk,
                       stage.dimension,
                       phase,
                       stage.bytes);
    m_chrome.AddSpan({stage.npu,
                      stage.dimension,
                      Concat("dimension ", stage.dimension, " stages"),
                      Concat(phase, " of chunk ", stage.chunk),
                      stage.startPs,
                      stage.timePs,
                      {{"collective", stage.collective}, {"bytes", stage.bytes}}});
}

void
SpanWriter::WriteMessage(const SpanRecord& message, int64_t endPs, bool arrived)
{
    if (!m_settings.Overlaps(message.startPs, endPs))
    {
        return;
    }
    const double ideal =
        TimeAlone(m_fabric, message.npu, message.destination, message.bytes, m_payload);
    const auto toText = [](uint64_t number) {
        return number == SpanRecord::NONE ? "" : std::to_string(number);
    };
    const Picoseconds elapsed{endPs - message.startPs};
    const auto write = [&](const auto& arrival, const auto& slowdown) {
        m_flows->WriteRow(Picoseconds{message.startPs},
                          arrival,
                          message.npu,
                          message.destination,
                          message.dimension,
                          toText(message.collective),
                          toText(message.chunk),
                          message.bytes,
                          Picoseconds{std::llround(ideal)},
                          slowdown,
                          elapsed);
    };
    arrived ? write(Picoseconds{endPs}, static_cast<double>(elapsed.count) / ideal) : write("", "");
    const ChromeTrace::Span sent{
        message.npu,
        MAX_DIMENSIONS + message.dimension,
        Concat("dimension ", message.dimension, " messages"),
        Concat("to NPU ", message.destination, arrived ? "" : " (unfinished)"),
        message.startPs,
        endPs,
        {{"chunk", toText(message.chunk)}, {"bytes", message.bytes}}};
    if (!arrived)
    {
        m_chrome.AddSpan(sent);
        return;
    }
    m_chrome.AddArrow(sent,
                      {message.destination,
                       2 * MAX_DIMENSIONS + 2,
                       "arrivals",
                       Concat("from NPU ", message.npu),
                       endPs,
                       endPs + ARRIVAL_PS,
                       sent.details});
}

} // namespace ns3::themis
