// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SPAN_WRITER_H
#define THEMIS_SPAN_WRITER_H

#include "chrome-trace.h"

#include <map>
#include <tuple>

namespace ns3::themis
{

/// What an NPU has seen of something that has a start and an end.
struct SpanRecord
{
    /// In the order that they have within an instant.
    enum Kind : uint32_t
    {
        SENT,
        ARRIVED,
        STAGE,
        COLLECTIVE,
        ACTIVITY,
        FINISHED, ///< an MPI rank's NPUs have their results
    };

    static constexpr uint64_t NONE = ~uint64_t{0};

    int64_t timePs;
    Kind kind;
    uint32_t npu = 0; ///< of a message, the source
    int64_t startPs = 0;
    uint64_t bytes = 0;
    uint64_t collective = NONE;
    uint64_t chunk = NONE;
    uint32_t dimension = 0; ///< from 1
    uint32_t destination = 0;
    MessageTag tag{};

    auto GetOrder() const
    {
        // Of a message from another rank, the receiver knows neither the collective nor the chunk.
        const bool known = kind != ARRIVED;
        return std::tuple(timePs,
                          kind,
                          npu,
                          startPs,
                          destination,
                          tag.context,
                          tag.id,
                          known ? collective : 0,
                          known ? chunk : 0,
                          dimension,
                          bytes);
    }
};

/// Writes flows.csv, chunks.csv, activity.csv and trace.json.
class SpanWriter
{
  public:
    explicit SpanWriter(const TracedRun& run);

    /// \param record the next in order \param name of the collective, the phase or the activity
    void Write(const SpanRecord& record, const std::string& name);

    /// \param endPs until when the messages ran that are still under way
    void Close(int64_t endPs);

  private:
    /// Messages that agree in all of this make the same row.
    using MessageKey = std::tuple<int64_t, uint32_t, uint32_t, uint64_t, uint64_t, uint64_t>;

    static MessageKey GetKey(const SpanRecord& message);
    void WriteStage(const SpanRecord& stage, const std::string& phase);
    void WriteMessage(const SpanRecord& message, int64_t endPs, bool arrived);
    void WriteUnfinished(int64_t endPs);

    const TraceSettings& m_settings;
    Fabric& m_fabric;
    uint32_t m_payload;
    ChromeTrace m_chrome;
    CsvWriter* m_chunks = nullptr;
    CsvWriter* m_flows = nullptr;
    CsvWriter* m_activity = nullptr;
    std::multimap<MessageKey, SpanRecord> m_underWay;
    uint32_t m_unfinished = CountRanks();
};

} // namespace ns3::themis

#endif // THEMIS_SPAN_WRITER_H
