// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CHROME_TRACE_H
#define THEMIS_CHROME_TRACE_H

#include "lanes.h"
#include "recorder.h"

namespace ns3::themis
{

/// Streams spans in Chrome's trace event format, with a process for each NPU.
class ChromeTrace
{
  public:
    struct Span
    {
        uint32_t npu;
        uint32_t order;    ///< of the track among the NPU's
        std::string track; ///< a name; spans that overlap get further threads of that name
        std::string name;
        int64_t beginPs;
        int64_t endPs;
        Json details;
    };

    explicit ChromeTrace(const TracedRun& run);

    void AddSpan(const Span& span);
    /// Adds two spans, and an arrow from the first to the second. All that is one record.
    void AddArrow(const Span& from, const Span& to);

    void Finish();

  private:
    /// \return the process, the thread and the time at which it begins, as an event has them
    Json WriteSpan(const Span& span);
    void Write(const Json& event);

    RunFiles& m_files;
    OutputFile& m_file;
    RowLimit m_limit;
    uint64_t m_arrows = 0;
    const char* m_separator = "\n";
    std::map<uint32_t, std::map<uint32_t, Lanes<int64_t>>> m_tracks; ///< by NPU and order
};

} // namespace ns3::themis

#endif // THEMIS_CHROME_TRACE_H
