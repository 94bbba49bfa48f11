// SPDX-License-Identifier: GPL-2.0-only

#include "loss-recovery.h"

#include "model/fabric/pause-cycle.h"
#include "rdma-transport.h"

#include "ns3/log.h"

#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisLossRecovery");

namespace
{

/// The timeout doubles no more often than this.
constexpr uint32_t MAX_BACKOFF = 10;
/// A hole that outlasts so many rounds of probe and repair is left to the timeout.
constexpr uint32_t MAX_EARLY_PROBES = 4;

/// A probe may wait out some timeouts behind one packet on a very slow link.
constexpr uint32_t PATIENT_RETRIES = 5;

/// \return whether a silence is to be taken for loss, though no probe has shown that
bool
SuspectsLoss(const Connection& connection)
{
    return connection.wait.retries > (connection.hasLost ? 0 : PATIENT_RETRIES);
}

} // namespace

void
LossRecovery::NoteSending(Connection& connection, uint32_t bytes, Tick now)
{
    if (connection.acked == connection.sent)
    {
        connection.wait = {now, now};
        ++m_awaiting;
    }
    // What follows a lost packet shows the loss, so the timer starts after the last. But endless
    // sending must not hide a path that has failed.
    if (now - connection.wait.since < connection.timeout << MAX_BACKOFF)
    {
        connection.sendingUntil =
            now + static_cast<Tick>(static_cast<double>(GetWireBytes(bytes, m_config.payload)) *
                                    m_config.nic->GetPort(connection.port).ticksPerByte);
    }
    ArmTimer(now + connection.timeout);
}

void
LossRecovery::NoteProgress(const Connection& connection, Tick now)
{
    NS_ASSERT(connection.acked <= connection.sent && m_awaiting > 0);
    if (connection.acked < connection.sent)
    {
        ArmTimer(now + connection.timeout);
    }
    else if (--m_awaiting == 0)
    {
        SetTimer(NEVER);
    }
}

bool
LossRecovery::NoteHoles(Connection& connection, const Frame& ack, Tick now)
{
    const bool current = Widen(ack.sequence + 1, connection.acked) == connection.acked;
    const bool nak = ack.type == FrameType::NAK && (m_config.selective || current);
    const uint32_t beyondHole = ack.type == FrameType::ACK && current ? ack.note >> 32 : 0;
    if (ack.type == FrameType::ACK && m_config.selective)
    {
        connection.beyondHole = beyondHole;
    }
    if (connection.acked == connection.sent ||
        !(nak || beyondHole > 0 || (ack.flags & Frame::POLL)))
    {
        return false;
    }
    Connection::Wait& wait = connection.wait;
    wait.answered = wait.answered || (ack.flags & Frame::POLL);
    wait.refused = wait.refused || nak;
    connection.hasLost = connection.hasLost || nak;
    wait.probing = wait.probing && !(ack.flags & Frame::POLL);
    if ((nak || beyondHole > 0) && !std::exchange(wait.stuck, true))
    {
        wait.timerStart = now;
    }
    if (nak && m_config.selective)
    {
        const uint64_t begin = Widen(ack.note >> 32, connection.acked);
        const uint64_t end = begin + (ack.note & 0xffffffff);
        connection.reportedUpTo = std::max(connection.reportedUpTo, end);
        Resend(connection, begin, end);
    }
    else if (nak)
    {
        Resend(connection, connection.acked, connection.sent);
    }
    ArmTimer(GetDeadline(connection));
    return nak;
}

void
LossRecovery::Resend(Connection& connection, uint64_t begin, uint64_t end)
{
    NS_LOG_INFO(m_config.Describe(connection)
                << " sends packets " << begin << " to " << end - 1 << " again");
    while (!m_config.selective && !connection.resend.IsEmpty())
    {
        connection.resend.Pop();
    }
    connection.resend.Push() = {begin, std::min(end, connection.sent)};
    Claim(connection);
}

void
LossRecovery::QueueProbe(Connection& connection)
{
    connection.probeQueued = connection.wait.probing = true;
    Claim(connection);
}

void
LossRecovery::Claim(Connection& connection)
{
    if (!std::exchange(connection.resendQueued, true))
    {
        m_scheduler.Offer({0, 0, &connection, nullptr});
    }
}

Frame
LossRecovery::MakeProbe(Connection& connection, uint8_t flags) const
{
    Frame probe = m_config.MakeFrame(connection, FrameType::PROBE);
    probe.note = uint64_t{++connection.probes} << 32 | PROBE_WEIGHT;
    probe.sequence = connection.sent - 1;
    probe.payload = ACK_PAYLOAD;
    probe.flags = flags;
    return probe;
}

void
LossRecovery::CutProbe(Connection& connection, Run& run) const
{
    if (std::exchange(connection.probeQueued, false) && connection.acked < connection.sent)
    {
        // If some path seems to lose all, the receiver must not wait for every copy.
        run.first =
            MakeProbe(connection, Frame::POLL | (SuspectsLoss(connection) ? Frame::WANTS_ACK : 0));
        run.bytes = run.first.payload;
        if (!m_config.reorders && connection.wait.timeouts == 0 &&
            connection.reportedUpTo > connection.acked)
        {
            // Later holes report themselves, and would be sent twice.
            run.first.sequence = connection.reportedUpTo - 1;
        }
    }
}

bool
LossRecovery::ProbesEarly(const Connection& connection) const
{
    const Connection::Wait& wait = connection.wait;
    return m_config.selective && wait.stuck && !wait.probing && wait.earlyProbes < MAX_EARLY_PROBES;
}

Tick
LossRecovery::GetDeadline(const Connection& connection) const
{
    const Connection::Wait& wait = connection.wait;
    if (ProbesEarly(connection))
    {
        return wait.timerStart +
               static_cast<Tick>(connection.path.ackedRtt * m_config.ticksPerSecond);
    }
    const Tick start = wait.stuck || wait.timeouts > 0
                           ? wait.timerStart
                           : std::max(wait.timerStart, connection.sendingUntil);
    return start + (connection.timeout << std::min(wait.timeouts, MAX_BACKOFF));
}

void
LossRecovery::ArmTimer(Tick deadline)
{
    // One wake serves all connections, and is not taken back when a deadline moves on.
    if (deadline < m_timerAt)
    {
        SetTimer(std::max(deadline, m_config.nic->GetNow()));
    }
}

void
LossRecovery::SetTimer(Tick deadline)
{
    m_timerAt = deadline;
    m_config.fabric->GetTimers().Set(*m_config.nic, deadline);
}

bool
LossRecovery::CheckTimers(Tick now)
{
    if (now < m_timerAt)
    {
        return false;
    }
    bool timedOut = false;
    Tick earliest = NEVER;
    for (Connection& connection : m_queuePairs.GetAll())
    {
        if (connection.acked == connection.sent || connection.gaveUp)
        {
            continue;
        }
        // A train whose link has slowed down is still leaving, and its ACKs come at its end.
        if (const Port& port = m_config.nic->GetPort(connection.port);
            port.train.open && !port.train.source && port.train.dataClass == connection.dataClass &&
            m_scheduler.IsInHand(connection) && connection.sendingUntil < now)
        {
            connection.sendingUntil = port.busyUntil;
        }
        if (GetDeadline(connection) <= now)
        {
            const bool early = ProbesEarly(connection);
            connection.wait.earlyProbes += early;
            connection.wait.timerStart = now;
            timedOut = timedOut || !early;
            early ? QueueProbe(connection) : TimeOut(connection, now);
        }
        earliest = std::min(earliest, connection.gaveUp ? NEVER : GetDeadline(connection));
    }
    SetTimer(earliest);
    return timedOut;
}

void
LossRecovery::TimeOut(Connection& connection, Tick now)
{
    Connection::Wait& wait = connection.wait;
    const bool late = wait.timeouts++ == 0 || (wait.answered && !wait.refused);
    wait.answered = wait.refused = false;
    wait.retries = late ? 0 : wait.retries + 1;
    NS_LOG_INFO(m_config.Describe(connection)
                << " times out at packet " << connection.acked << ": timeout " << wait.timeouts
                << ", retry " << wait.retries);

    const bool exhausted = wait.retries > m_config.retryLimit;
    const bool deadlocked =
        late && wait.timeouts > MAX_BACKOFF && !m_config.watched &&
        !DescribePauseCycle(
             ListPortsToward(*m_config.fabric, m_transport.GetNpu(), connection.peer))
             .empty();
    using Verdict = MessageTransport::Verdict;
    const bool overdue =
        static_cast<double>(now - wait.since) > LONGEST_WAIT * m_config.ticksPerSecond &&
        wait.timeouts > MAX_BACKOFF;
    const Verdict verdict = exhausted || deadlocked || overdue
                                ? m_transport.Judge(connection.peer, TimeStep(wait.since))
                                : Verdict::WAIT;
    connection.gaveUp = verdict != Verdict::WAIT;
    if (verdict == Verdict::FORGET)
    {
        return;
    }
    if (verdict == Verdict::FAIL)
    {
        m_transport.GiveUp(connection.peer,
                           exhausted ? Concat(m_config.retryLimit, " retries")
                                     : Concat(TimeStep(now - wait.since).GetMilliSeconds(), " ms"));
        return;
    }
    if (!late && connection.hasLost && !connection.resendQueued)
    {
        Resend(connection, connection.acked, connection.acked + 1);
    }
    QueueProbe(connection);
    m_config.nic->SendAck(connection.port, MakeProbe(connection, Frame::ECHO));
    if (connection.controller && SuspectsLoss(connection))
    {
        connection.controller->OnLoss(m_config.ToSeconds(now), true);
    }
}

} // namespace ns3::themis
