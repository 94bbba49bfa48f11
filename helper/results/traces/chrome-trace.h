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
    explicit ChromeTrace(const TracedRun& run);

    /**
     * \param track a name; spans that overlap get further threads of that name
     * \param order of the track among the NPU's
     */
    void AddSpan(uint32_t npu,
                 uint32_t order,
                 const std::string& track,
                 const std::string& name,
                 int64_t beginPs,
                 int64_t endPs,
                 const Json& details);

    void Finish();

  private:
    void Write(const Json& event);

    RunFiles& m_files;
    OutputFile& m_file;
    RowLimit m_limit;
    const char* m_separator = "\n";
    std::map<uint32_t, std::map<uint32_t, Lanes<int64_t>>> m_tracks; ///< by NPU and order
};

} // namespace ns3::themis

#endif // THEMIS_CHROME_TRACE_H
