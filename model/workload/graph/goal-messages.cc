// SPDX-License-Identifier: GPL-2.0-only

#include "goal-messages.h"

#include "model/collective/collective-engine.h"
#include "model/core/byte-packing.h"
#include "model/core/hash.h"
#include "model/fabric/ticks.h"
#include "model/transport/packed-content.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// Of an envelope or a reply.
constexpr uint64_t SIGNAL_BYTES = 8;
/// Of an Outbox. The link never waits for the next.
constexpr uint32_t MOST_HANDED = 64;

/// \return the oldest entry under a pattern, or the end
template <typename Map>
auto
FindOldest(Map& map, const GoalSchedule::Pattern& pattern)
{
    const auto found = map.lower_bound({pattern, 0});
    return found != map.end() && found->first.first == pattern ? found : map.end();
}

} // namespace

GoalMessages::GoalMessages(const GraphWorkload& workload, JobContext& job, uint32_t rank)
    : m_workload(workload),
      m_schedule(*workload.ofGoal),
      m_job(job),
      m_rank(rank),
      m_engine(GetEngine(*job.GetApplication(rank))),
      m_context(MakeContext(Mix(m_engine.session, 0)))
{
}

const Operation&
GoalMessages::GetOperation(uint32_t rank, uint32_t index) const
{
    return m_workload.graphs[rank].operations[index];
}

MessageTag
GoalMessages::MakeTag(Purpose purpose, uint8_t nic, uint64_t number) const
{
    return {number << 10 | uint64_t{nic} << 2 | static_cast<uint8_t>(purpose), m_context};
}

Message
GoalMessages::MakeSignal(uint32_t rank, MessageTag tag) const
{
    Message signal{m_job.GetNpus()[rank], SIGNAL_BYTES, tag, 0};
    signal.dataClass = m_job.GetDataClass();
    signal.background = true;
    return signal;
}

GoalMessages::Done
GoalMessages::Expect(uint32_t index, Done done)
{
    const int32_t peer = GetOperation(m_rank, index).peer;
    const std::vector<GoalSchedule::Stream>& streams = m_schedule.ranks[m_rank].streams;
    const uint32_t other = peer != GoalSchedule::ANY_PEER ? m_rank + peer
                           : streams.empty()              ? m_rank
                                                          : streams[0].source;
    return m_engine.GetPointToPoint().Expect(
        m_job.GetNpus()[other],
        [this, index] {
            return Concat(m_schedule.path,
                          ":",
                          m_schedule.ranks[m_rank].lines[index],
                          ", ",
                          m_schedule.Spell(GetOperation(m_rank, index), m_rank));
        },
        std::move(done));
}

void
GoalMessages::Open()
{
    for (const GoalSchedule::Stream& stream : m_schedule.ranks[m_rank].streams)
    {
        Listen(stream, uint64_t{m_opened} * stream.messages);
    }
    ++m_opened;
}

void
GoalMessages::Listen(const GoalSchedule::Stream& stream, uint64_t number)
{
    m_engine.GetTransport().Receive(
        m_job.GetNpus()[stream.source],
        MakeTag(Purpose::HEAD, stream.nic, number),
        [this, &stream, number](const Message& head) {
            if (m_job.IsKilled())
            {
                return;
            }
            m_engine.GetMonitor().NoteMessage();
            const auto& content = static_cast<const PackedContent&>(*head.content);
            Arrive({stream.source, Unpacker(content.bytes).Take<uint32_t>(), number});
            if ((number + 1) % stream.messages != 0)
            {
                Listen(stream, number + 1);
            }
        });
}

void
GoalMessages::Send(uint32_t index, Done done)
{
    const Operation& send = GetOperation(m_rank, index);
    const bool large = m_schedule.IsLarge(send);
    if (send.peer == 0)
    {
        const Done end = Expect(index, std::move(done));
        large ? void(m_ownSends[index] = end) : end();
        Arrive({m_rank, index, 0});
        return;
    }
    const uint32_t to = m_rank + send.peer;
    Outbox& outbox = m_outboxes[{to, send.nic}];
    const uint64_t number = outbox.numbered++;
    const auto content = std::make_shared<PackedContent>();
    Pack(content->bytes, index);

    // A NIC sends one message after another. Those of several share the NPU's links.
    const bool shares = m_schedule.ranks[m_rank].hasSeveralNics;
    Message data{m_job.GetNpus()[to],
                 std::max<uint64_t>(send.amount, 1),
                 MakeTag(large ? Purpose::BODY : Purpose::HEAD, send.nic, number),
                 send.priority,
                 shares ? 0 : m_messages + 1,
                 content,
                 m_job.GetDataClass()};
    data.collective = true;
    data.awaitsAck = false;
    data.spread = m_engine.GetSettings().plan.costs.spreads && !shares;
    data.queuePair = data.spread ? static_cast<uint8_t>(m_messages) : send.nic;
    ++m_messages;
    if (large)
    {
        done = [missing = std::make_shared<int>(2), whole = std::move(done)] {
            if (--*missing == 0)
            {
                whole();
            }
        };
        Message envelope = MakeSignal(to, MakeTag(Purpose::HEAD, send.nic, number));
        envelope.content = content;
        m_engine.Post(std::move(envelope));
        m_engine.GetTransport().Receive(data.destination,
                                        MakeTag(Purpose::REPLY, send.nic, number),
                                        [end = Expect(index, done)](const Message&) { end(); });
    }
    m_engine.GetMonitor().After(
        Delay::LAUNCH,
        m_engine.GetNpu(),
        FromPicoseconds(m_engine.GetSettings().plan.costs.overheadPs),
        [this, &outbox, data = std::move(data), left = Expect(index, std::move(done))] {
            outbox.waiting.emplace_back(data, left);
            Flush(outbox);
        });
}

void
GoalMessages::Flush(Outbox& outbox)
{
    // A socket calls back only after a round trip, and has a buffer of its own.
    MessageTransport& transport = m_engine.GetTransport();
    while (!outbox.waiting.empty() && !m_job.IsKilled() &&
           (outbox.handed < MOST_HANDED || !transport.SendsInPlace()))
    {
        auto next = std::move(outbox.waiting.front());
        outbox.waiting.pop_front();
        ++outbox.handed;
        transport.Send(std::move(next.first), [this, &outbox, left = std::move(next.second)] {
            --outbox.handed;
            left();
            Flush(outbox);
        });
    }
}

void
GoalMessages::Receive(uint32_t index, Done done)
{
    Done received = Expect(index, std::move(done));
    const GoalSchedule::Pattern asked =
        GoalSchedule::GetPattern(GetOperation(m_rank, index), m_rank);
    const auto found = FindOldest(m_unexpected, asked);
    if (found == m_unexpected.end())
    {
        m_posted.emplace(Place{asked, m_age++}, std::move(received));
        return;
    }
    const uint64_t age = found->first.second;
    const Arrival arrival = found->second;
    const uint32_t label = GetOperation(arrival.source, arrival.index).label;
    for (const GoalSchedule::Pattern& pattern : GoalSchedule::ListPatterns(arrival.source, label))
    {
        m_unexpected.erase({pattern, age});
    }
    Match(arrival, std::move(received));
}

void
GoalMessages::Arrive(const Arrival& arrival)
{
    const std::array<bool, 4>& asks = m_schedule.ranks[m_rank].asks;
    const auto patterns =
        GoalSchedule::ListPatterns(arrival.source,
                                   GetOperation(arrival.source, arrival.index).label);
    auto oldest = m_posted.end();
    for (size_t form = 0; form < asks.size(); ++form)
    {
        const auto found = asks[form] ? FindOldest(m_posted, patterns[form]) : m_posted.end();
        if (found != m_posted.end() &&
            (oldest == m_posted.end() || found->first.second < oldest->first.second))
        {
            oldest = found;
        }
    }
    if (oldest != m_posted.end())
    {
        Match(arrival, std::move(m_posted.extract(oldest).mapped()));
        return;
    }
    for (size_t form = 0; form < asks.size(); ++form)
    {
        if (asks[form])
        {
            m_unexpected.emplace(Place{patterns[form], m_age}, arrival);
        }
    }
    ++m_age;
}

void
GoalMessages::Match(const Arrival& arrival, Done received)
{
    const Operation& send = GetOperation(arrival.source, arrival.index);
    if (!m_schedule.IsLarge(send))
    {
        received();
    }
    else if (arrival.source == m_rank)
    {
        m_ownSends.extract(arrival.index).mapped()();
        received();
    }
    else
    {
        MessageTransport& transport = m_engine.GetTransport();
        transport.Send(
            MakeSignal(arrival.source, MakeTag(Purpose::REPLY, send.nic, arrival.number)));
        transport.Receive(m_job.GetNpus()[arrival.source],
                          MakeTag(Purpose::BODY, send.nic, arrival.number),
                          [received = std::move(received)](const Message&) { received(); });
    }
}

} // namespace ns3::themis
