// SPDX-License-Identifier: GPL-2.0-only

#include "call-check.h"

#include "collective-engine.h"
#include "model/core/byte-packing.h"
#include "model/core/hash.h"

#include <numeric>

namespace ns3::themis
{

namespace
{

/// One member's calls.
struct CallLog
{
    explicit CallLog(Unpacker& bytes)
        : hashes(bytes.TakeVector<uint64_t>()),
          npu(bytes.Take<uint32_t>()),
          words(bytes.TakeText())
    {
    }

    void PackInto(std::string& bytes) const
    {
        Pack(bytes, hashes);
        Pack(bytes, npu);
        Pack(bytes, words);
    }

    std::string Describe(size_t index) const
    {
        std::string call = "nothing";
        Unpacker calls(words);
        for (size_t i = 0; i <= index && index < hashes.size(); ++i)
        {
            call = calls.TakeText();
        }
        return Concat("\n  NPU ", npu, " has ", call);
    }

    std::vector<uint64_t> hashes;
    uint32_t npu;
    std::string words; ///< packed
};

/// Each has the least log, and then the greatest. Among equals the lowest NPU stands for all.
std::string
Merge(const std::string& one, const std::string& other)
{
    std::array<Unpacker, 2> sides = {Unpacker(one), Unpacker(other)};
    std::string merged;
    for (bool least : {true, false})
    {
        const CallLog a(sides[0]);
        const CallLog b(sides[1]);
        ((a.hashes == b.hashes ? a.npu < b.npu : (a.hashes < b.hashes) == least) ? a : b)
            .PackInto(merged);
    }
    return merged;
}

} // namespace

CallCheck::CallCheck(CollectiveEngine& engine, const Hierarchy& members, uint64_t key)
    : allReduce(engine, members, ~key, "a check of calls"),
      m_engine(engine)
{
}

void
CallCheck::Check(const std::vector<std::string>& calls,
                 const Time& patience,
                 std::function<void()> done)
{
    std::vector<uint64_t> hashes;
    std::string words;
    for (const std::string& call : calls)
    {
        hashes.push_back(
            m_hash = std::accumulate(call.begin(), call.end(), Mix(m_hash, call.size()), Mix));
        Pack(words, call);
    }
    std::string own;
    Pack(own, hashes);
    Pack(own, m_engine.GetTransport().GetNpu());
    Pack(own, words);
    m_engine.GetMonitor().NoteIssued(patience);
    const uint64_t check = m_checks++;
    m_callbacks[check] = std::move(done);
    allReduce.Start({check,
                     own + own,
                     2 * sizeof(uint64_t) * (calls.size() + 1),
                     Merge,
                     [this, check](const std::string& outcome) { Conclude(check, outcome); }});
}

void
CallCheck::Abandon()
{
    for (; !m_callbacks.empty(); m_callbacks.erase(m_callbacks.begin()))
    {
        m_engine.GetMonitor().NoteFinished();
    }
}

void
CallCheck::Conclude(uint64_t check, const std::string& outcome)
{
    if (m_callbacks.count(check) == 0)
    {
        return;
    }
    m_early[check] = outcome;
    while (const auto next = m_early.extract(m_concluded))
    {
        Unpacker bytes(next.mapped());
        const CallLog least = CallLog(bytes);
        const CallLog greatest = CallLog(bytes);
        if (least.hashes != greatest.hashes)
        {
            const size_t index = std::mismatch(least.hashes.begin(),
                                               least.hashes.end(),
                                               greatest.hashes.begin(),
                                               greatest.hashes.end())
                                     .first -
                                 least.hashes.begin();
            const bool rising = least.npu < greatest.npu;
            m_engine.GetMonitor().Fail(Concat("NPUs diverge at call ",
                                              m_agreed + index + 1,
                                              ":",
                                              (rising ? least : greatest).Describe(index),
                                              (rising ? greatest : least).Describe(index)));
            return;
        }
        m_agreed += least.hashes.size();
        m_engine.GetMonitor().NoteFinished();
        if (const auto done = m_callbacks.extract(m_concluded++); done.mapped())
        {
            done.mapped()();
        }
    }
}

} // namespace ns3::themis
