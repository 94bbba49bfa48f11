// SPDX-License-Identifier: GPL-2.0-only

#include "chrome-trace.h"

#include <cmath>
#include <utility>

namespace ns3::themis
{

namespace
{

const char* const NAME = "trace.json";
/// More than the stages or messages that a dimension can have in flight in any useful trace.
constexpr uint64_t THREADS_PER_TRACK = 1'000'000;

/// Perfetto multiplies by 1000 and cuts the fraction off, so the product must not fall short.
double
ToMicroseconds(int64_t nanoseconds)
{
    const auto whole = static_cast<double>(nanoseconds);
    const double micros = whole / 1e3;
    return micros * 1e3 < whole ? std::nextafter(micros, whole) : micros;
}

} // namespace

ChromeTrace::ChromeTrace(const TracedRun& run)
    : m_files(run.files),
      m_file(run.files.Open(NAME)),
      m_limit(run.settings.rowLimit)
{
    m_file.Write(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

void
ChromeTrace::AddSpan(const Span& span)
{
    if (m_limit.Admit())
    {
        WriteSpan(span);
    }
}

void
ChromeTrace::AddArrow(const Span& from, const Span& to)
{
    if (!m_limit.Admit())
    {
        return;
    }
    Json event = {{"ph", "s"}, {"name", "message"}, {"cat", "message"}, {"id", ++m_arrows}};
    event.update(WriteSpan(from));
    Write(event);
    // Without "bp" the arrow would end at the next span of the thread.
    event.update({{"ph", "f"}, {"bp", "e"}});
    event.update(WriteSpan(to));
    Write(event);
}

Json
ChromeTrace::WriteSpan(const Span& span)
{
    // Viewers give process and thread 0 to the system, and keep whole nanoseconds.
    const uint32_t process = span.npu + 1;
    const int64_t from = span.beginPs / 1000;
    const int64_t to = span.endPs / 1000;
    if (m_tracks.count(span.npu) == 0)
    {
        Write({{"ph", "M"},
               {"name", "process_name"},
               {"pid", process},
               {"args", {{"name", Concat("NPU ", span.npu)}}}});
    }
    Lanes<int64_t>& lanes = m_tracks[span.npu][span.order];
    const size_t known = lanes.GetCount();
    // No two of a thread begin together, since an arrow finds its span by that time.
    const uint64_t thread =
        (span.order + 1) * THREADS_PER_TRACK + lanes.Place(from, std::max(to, from + 1));
    if (lanes.GetCount() > known)
    {
        Write({{"ph", "M"},
               {"name", "thread_name"},
               {"pid", process},
               {"tid", thread},
               {"args", {{"name", span.track}}}});
    }
    Json place = {{"pid", process}, {"tid", thread}, {"ts", ToMicroseconds(from)}};
    Json event = {{"ph", "X"}, {"name", span.name}};
    event.update(place);
    event["dur"] = ToMicroseconds(to - from);
    event["args"] = span.details;
    Write(event);
    return place;
}

void
ChromeTrace::Write(const Json& event)
{
    m_file.Write(std::exchange(m_separator, ",\n"));
    m_file.Write(event.dump());
}

void
ChromeTrace::Finish()
{
    m_file.Write("\n]}\n");
    m_files.NoteLeftOut(NAME, m_limit.CountLeftOut());
}

} // namespace ns3::themis
