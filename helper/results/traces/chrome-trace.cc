// SPDX-License-Identifier: GPL-2.0-only

#include "chrome-trace.h"

#include <utility>

namespace ns3::themis
{

namespace
{

const char* const NAME = "trace.json";
/// More than the stages or messages that a dimension can have in flight in any useful trace.
constexpr uint64_t THREADS_PER_TRACK = 1'000'000;

} // namespace

ChromeTrace::ChromeTrace(const TracedRun& run)
    : m_files(run.files),
      m_file(run.files.Open(NAME)),
      m_limit(run.settings.rowLimit)
{
    m_file.Write(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

void
ChromeTrace::AddSpan(uint32_t npu,
                     uint32_t order,
                     const std::string& track,
                     const std::string& name,
                     int64_t beginPs,
                     int64_t endPs,
                     const Json& details)
{
    if (!m_limit.Admit())
    {
        return;
    }
    // Viewers give process and thread 0 to the system, and keep whole nanoseconds.
    const uint32_t process = npu + 1;
    const int64_t from = beginPs / 1000;
    const int64_t to = endPs / 1000;
    if (m_tracks.count(npu) == 0)
    {
        Write({{"ph", "M"},
               {"name", "process_name"},
               {"pid", process},
               {"args", {{"name", Concat("NPU ", npu)}}}});
    }
    Lanes<int64_t>& lanes = m_tracks[npu][order];
    const size_t known = lanes.GetCount();
    const uint64_t thread = (order + 1) * THREADS_PER_TRACK + lanes.Place(from, to);
    if (lanes.GetCount() > known)
    {
        Write({{"ph", "M"},
               {"name", "thread_name"},
               {"pid", process},
               {"tid", thread},
               {"args", {{"name", track}}}});
    }
    Write({{"ph", "X"},
           {"name", name},
           {"pid", process},
           {"tid", thread},
           {"ts", static_cast<double>(from) / 1e3},
           {"dur", static_cast<double>(to - from) / 1e3},
           {"args", details}});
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
