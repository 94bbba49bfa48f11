// SPDX-License-Identifier: GPL-2.0-only

#include "uet-loss-detector.h"

#include "uet-transport.h"

#include "ns3/log.h"

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisUetLossDetector");

namespace
{

/// The timeout doubles after so many rounds without progress, and no more often than the next.
constexpr uint32_t STEADY_ROUNDS = 2;
constexpr uint32_t MOST_DOUBLINGS = 10;

// Loss is taken from the SACKs when so many windows, and at least so many packets, are out of
// order.
constexpr double REORDERED_WINDOWS = 1.5;
constexpr double LEAST_REORDERED = 5;
// In base round trips: the silence before a probe while there is more to send, and before the next.
constexpr double FIRST_PROBE_RTTS = 3;
constexpr double NEXT_PROBE_RTTS = 5;

} // namespace

void
UetLossDetector::NoteSending(UetSource& source, Tick now)
{
    if (source.packets.IsEmpty())
    {
        source.heardAt = now;
        NoteProgress(source, now);
    }
    Arm(source, now + source.timeout);
}

void
UetLossDetector::NoteAnswer(UetSource& source)
{
    // Otherwise the deadline has only moved on, and the timer will find that out.
    if (source.probeAt < source.timerAt || source.timerAt - source.heardAt > source.timeout)
    {
        Arm(source, GetDeadline(source));
    }
}

void
UetLossDetector::NoteProgress(UetSource& source, Tick now)
{
    source.progressAt = now;
    source.rounds = 0;
}

void
UetLossDetector::NoteRoundTrip(UetSource& source, Tick rtt, bool exact, Tick now)
{
    if (exact)
    {
        source.timeout =
            std::max({source.path->timeout, 2 * rtt, source.timeout - source.timeout / 64});
    }
    else if (now - source.stretchedAt > rtt)
    {
        source.timeout = std::min(2 * rtt, source.path->timeout << MOST_DOUBLINGS);
        source.stretchedAt = now;
    }
}

void
UetLossDetector::ReadSack(UetSource& source, uint32_t outOfOrder, bool overtaken, Tick now)
{
    if (!m_context.readsSacks.value_or(source.path->lossy))
    {
        return;
    }
    const Nscc& nscc = source.nscc;
    const double silence = source.backlog > 0 ? FIRST_PROBE_RTTS * nscc.GetBaseRtt()
                                              : nscc.GetBaseRtt() + source.path->constants.target;
    source.probeAt = source.packets.IsEmpty() ? NEVER : now + m_context.ToTicks(silence);

    source.recovers = source.recovers && source.acked < source.recoveryEnd;
    const double reordered =
        std::min(REORDERED_WINDOWS * nscc.GetWindow(), nscc.GetCeiling()) / m_context.payload;
    if (overtaken)
    {
        source.recoveredUpTo = source.acked;
    }
    if (overtaken || (!source.recovers && source.lostBytes == 0 &&
                      outOfOrder >= std::max(std::floor(reordered), LEAST_REORDERED)))
    {
        source.recovers = !source.packets.IsEmpty();
        source.recoveryEnd = source.CountSent();
    }
    const uint64_t end =
        std::min(source.recoveryEnd,
                 source.acked + static_cast<uint64_t>(nscc.GetWindow() / m_context.payload));
    for (uint64_t sequence = std::max(source.acked, source.recoveredUpTo);
         source.recovers && sequence < end;
         ++sequence)
    {
        const UetSource::Packet& packet = *source.Find(sequence);
        if (packet.state == UetSource::Packet::OUTSTANDING &&
            !(overtaken && packet.time > source.probeTime))
        {
            m_sender.DeclareLost(source, sequence);
            source.recoveredUpTo = sequence + 1;
        }
    }
}

bool
UetLossDetector::IsStarved(const UetSource& source) const
{
    return m_context.credit && source.credit <= 0 && source.backlog + source.lostBytes > 0;
}

std::optional<uint64_t>
UetLossDetector::FindOldest(UetSource& source)
{
    const auto isOutstanding = [&](uint64_t sequence) {
        const UetSource::Packet* packet = source.Find(sequence);
        return packet && packet->state == UetSource::Packet::OUTSTANDING;
    };
    source.oldest = std::max(source.oldest, source.acked);
    while (source.oldest < source.CountSent() &&
           !(isOutstanding(source.oldest) && source.Find(source.oldest)->sendings == 1))
    {
        ++source.oldest;
    }
    for (; !source.resent.IsEmpty(); source.resent.Pop())
    {
        const auto [sequence, time] = source.resent.Front();
        if (isOutstanding(sequence) && source.Find(sequence)->time == time)
        {
            return source.oldest < source.CountSent() && source.Find(source.oldest)->time <= time
                       ? source.oldest
                       : sequence;
        }
    }
    return source.oldest < source.CountSent() ? std::optional(source.oldest) : std::nullopt;
}

Tick
UetLossDetector::GetTimeout(const UetSource& source)
{
    const uint32_t doublings =
        std::clamp(source.rounds, STEADY_ROUNDS, STEADY_ROUNDS + MOST_DOUBLINGS) - STEADY_ROUNDS;
    return std::max(source.timeout, source.path->timeout << doublings);
}

Tick
UetLossDetector::GetDeadline(UetSource& source) const
{
    if (source.gaveUp)
    {
        return NEVER;
    }
    const std::optional<uint64_t> oldest = FindOldest(source);
    return std::min(
        {oldest ? std::max(source.Find(*oldest)->time, source.timerFloor) + GetTimeout(source)
                : NEVER,
         IsStarved(source) ? source.lastAsked + GetTimeout(source) : NEVER,
         source.probeAt});
}

void
UetLossDetector::Arm(UetSource& source, Tick deadline)
{
    if (deadline >= source.timerAt)
    {
        return;
    }
    source.timerAt = std::max(deadline, m_context.nic->GetNow());
    m_timers.emplace(source.timerAt, ++m_armed, &source);
    if (source.timerAt < m_wakeAt)
    {
        m_context.fabric->GetTimers().Set(*m_context.nic, m_wakeAt = source.timerAt, true);
    }
}

void
UetLossDetector::Stop()
{
    for (; !m_timers.empty(); m_timers.pop())
    {
        std::get<UetSource*>(m_timers.top())->timerAt = NEVER;
    }
    m_context.fabric->GetTimers().Set(*m_context.nic, m_wakeAt = NEVER, true);
}

void
UetLossDetector::Wake(Tick now)
{
    if (now < m_wakeAt)
    {
        return;
    }
    while (!m_timers.empty() && std::get<Tick>(m_timers.top()) <= now)
    {
        const auto [time, order, source] = m_timers.top();
        m_timers.pop();
        if (time == source->timerAt)
        {
            Expire(*source, now);
            source->timerAt = NEVER;
            Arm(*source, GetDeadline(*source));
        }
    }
    m_wakeAt = m_timers.empty() ? NEVER : std::get<Tick>(m_timers.top());
    m_context.fabric->GetTimers().Set(*m_context.nic, m_wakeAt, true);
}

void
UetLossDetector::Expire(UetSource& source, Tick now)
{
    if (source.gaveUp)
    {
        return;
    }
    if (source.probeAt <= now)
    {
        // A long silence is for the timeout, which backs off.
        const bool again = source.rounds <= STEADY_ROUNDS;
        source.probeAt =
            again ? now + m_context.ToTicks(NEXT_PROBE_RTTS * source.nscc.GetBaseRtt()) + 1 : NEVER;
        m_sender.Probe(source, true, now);
    }
    if (const std::optional<uint64_t> oldest = FindOldest(source);
        oldest &&
        std::max(source.Find(*oldest)->time, source.timerFloor) + GetTimeout(source) <= now)
    {
        TimeOut(source, *oldest, now);
    }
    else if (IsStarved(source) && source.lastAsked + GetTimeout(source) <= now &&
             Persist(source, source.lastAsked, now))
    {
        m_sender.Probe(source, false, now);
    }
}

void
UetLossDetector::TimeOut(UetSource& source, uint64_t sequence, Tick now)
{
    // The last few packets call for no ACK, if more urgent messages have kept the port since.
    const uint64_t sent = source.CountSent();
    if (!source.asked && source.gracedAt != sent &&
        (sent - sequence) * (m_context.payload + m_context.overhead) < m_context.ackBytes)
    {
        source.gracedAt = sent;
        source.timerFloor = now;
        m_sender.Probe(source, false, now);
        return;
    }
    UetSource::Packet& packet = *source.Find(sequence);
    if (!Persist(source, packet.time, now))
    {
        return;
    }
    NS_LOG_INFO("node " << m_context.nic->GetGraphNode() << " to " << source.peer
                        << " times out at packet " << sequence);
    packet.timedOut = true;
    source.sprayer.Hear(packet.entropy, LoadBalancer::Verdict::TIMEOUT, m_context.ToSeconds(now));
    if (m_context.window)
    {
        source.nscc.OnTimeout(packet.payload + m_context.overhead);
        m_transport.NoteWindow(source);
    }
    m_sender.DeclareLost(source, sequence);
    m_scheduler.Claim(source);
    // The answer may open the window or bring credit, and passes all queues to show that the peer
    // lives.
    if ((!m_sender.MaySend(source) || source.rounds > STEADY_ROUNDS) &&
        m_context.ToSeconds(now - source.probeTime) >= source.path->constants.rtt)
    {
        m_sender.Probe(source, false, now);
    }
}

bool
UetLossDetector::Persist(UetSource& source, Tick sent, Tick now)
{
    if (source.rounds > 0 && sent < source.roundStart)
    {
        return true; // That round has been counted.
    }
    const bool silent = ++source.rounds > m_context.retryLimit &&
                        source.roundStart - source.heardAt >= m_context.patience;
    source.roundStart = now;
    if (!silent && (source.rounds <= MOST_DOUBLINGS ||
                    m_context.ToSeconds(now - source.progressAt) < LONGEST_WAIT))
    {
        return true;
    }
    const Tick since = silent ? source.heardAt : source.progressAt;
    const MessageTransport::Verdict verdict = m_transport.Judge(source.peer, TimeStep(since));
    source.gaveUp = verdict != MessageTransport::Verdict::WAIT;
    if (verdict == MessageTransport::Verdict::FAIL)
    {
        m_transport.GiveUp(source.peer, Concat(TimeStep(now - since).GetMilliSeconds(), " ms"));
    }
    return !source.gaveUp;
}

} // namespace ns3::themis
