// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RECORD_MERGER_H
#define THEMIS_RECORD_MERGER_H

#include "model/core/byte-packing.h"
#include "recorder.h"

#include <algorithm>

namespace ns3::themis
{

/**
 * Takes the records of all MPI ranks to rank 0, in an order that is the same for any number of
 * ranks. A rank calls a meeting whenever it holds a batch, so little is ever kept.
 *
 * \tparam Record plain data, with the time of its making in `timePs`. `GetOrder()` starts with that
 *         time, and tells apart the records of different nodes. Those that tie keep their order.
 */
template <typename Record>
class RecordMerger
{
  public:
    using Writer = std::function<void(const Record& record, const std::string& text)>;

    /// \param write called on rank 0 alone
    RecordMerger(Meetings& meetings, Writer write)
        : m_meetings(meetings),
          m_topic(meetings.Add([this] { Merge(GetNowPs() - 1); })),
          m_write(std::move(write))
    {
    }

    RecordMerger(const RecordMerger&) = delete;

    void Add(const Record& record, const std::string& text = {})
    {
        Pack(m_batch, record);
        Pack(m_batch, text);
        if (m_batch.size() >= BATCH_BYTES)
        {
            m_meetings.Call(m_topic);
        }
    }

    /// Writes all up to and including a time. Every rank must call this after the simulation.
    void Merge(int64_t untilPs)
    {
        const std::vector<std::string> batches = m_meetings.Gather(m_batch, false);
        if (batches.empty())
        {
            return;
        }
        m_batch.clear();
        for (size_t rank = 0; rank < batches.size() && GetOwnRank() == 0; ++rank)
        {
            for (Unpacker bytes(batches[rank]); !bytes.IsAtEnd();)
            {
                m_waiting.push_back({bytes.Take<Record>(), bytes.TakeText()});
            }
        }
        std::stable_sort(m_waiting.begin(), m_waiting.end(), [](const Entry& a, const Entry& b) {
            return a.record.GetOrder() < b.record.GetOrder();
        });
        auto next = m_waiting.begin();
        for (; next != m_waiting.end() && next->record.timePs <= untilPs; ++next)
        {
            m_write(next->record, next->text);
        }
        m_waiting.erase(m_waiting.begin(), next);
    }

  private:
    static constexpr size_t BATCH_BYTES = 1 << 18;

    struct Entry
    {
        Record record;
        std::string text;
    };

    Meetings& m_meetings;
    Meetings::Topic m_topic;
    Writer m_write;
    std::string m_batch;          ///< this rank's records since the last meeting
    std::vector<Entry> m_waiting; ///< for the rest of their instant
};

} // namespace ns3::themis

#endif // THEMIS_RECORD_MERGER_H
