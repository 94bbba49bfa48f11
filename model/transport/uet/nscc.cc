// SPDX-License-Identifier: GPL-2.0-only

#include "nscc.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

// The gains are stated for 100 Gb/s and this round trip, and scale from there.
constexpr double REFERENCE_RTT = 12e-6;
constexpr double REFERENCE_BDP = 100e9 / 8 * REFERENCE_RTT;

constexpr double CEILING_BDPS = 1.5;
/// Over a very short path, ACKs that are coalesced or wait behind a packet need so many more.
constexpr double LEAST_SPARE_PACKETS = 6;
constexpr double CUT_GAIN = 0.8;
constexpr double LARGEST_CUT = 0.5;
constexpr double AVERAGE_GAIN = 0.0125;
constexpr double NO_QUEUE = 1e-6;
constexpr double BATCH_PACKETS = 8;
/// Quick adapt needs a NACK or a delay of so many targets, and less than this part of the ceiling.
constexpr double ADAPT_TARGETS = 4;
constexpr double ADAPT_GATE = 1.0 / 8;

} // namespace

Nscc::Constants::Constants(double roundTrip,
                           double bytesPerSecond,
                           double delay,
                           uint32_t payload,
                           uint32_t overhead)
    : rtt(roundTrip),
      rate(bytesPerSecond),
      target(delay),
      packet(payload + overhead)
{
    const double scale = rtt * rate / REFERENCE_BDP;
    proportional = 4 * scale * payload / REFERENCE_RTT;
    fair = 5 * scale * payload;
    steady = 0.15 * scale * payload;
    fast = scale / 4;
}

double
Nscc::Constants::GetCeiling(double base) const
{
    return std::max(CEILING_BDPS * base * rate, base * rate + LEAST_SPARE_PACKETS * packet);
}

Nscc::Nscc(const Constants& constants)
    : m_constants(&constants),
      m_base(constants.rtt),
      m_ceiling(constants.GetCeiling(m_base)),
      m_window(m_ceiling)
{
}

void
Nscc::LowerBase(double rtt)
{
    if (rtt < m_base)
    {
        m_ceiling = m_constants->GetCeiling(m_base = rtt);
    }
}

void
Nscc::Average(double delay)
{
    m_average += AVERAGE_GAIN * (delay - m_average);
}

void
Nscc::SetWindow(double bytes)
{
    m_window = std::clamp(bytes, m_constants->packet, m_ceiling);
}

double
Nscc::Sample(double rtt, bool marked)
{
    LowerBase(rtt);
    const double delay = rtt - m_base;
    // One slow path among many must not cut the window.
    Average(!marked && delay > m_constants->target ? m_base / 4 : delay);
    return delay;
}

void
Nscc::OnAck(double now, double acked, double delay, bool marked, double inFlight)
{
    const Constants& constants = *m_constants;
    m_achieved += acked;
    m_batch += acked;
    m_toIgnore -= acked;
    if (Adapt(now, marked, delay, inFlight))
    {
        return;
    }
    if (!marked)
    {
        Increase(acked, delay);
    }
    else if (delay >= constants.target)
    {
        Cut(now);
    }
    SetWindow(m_window);

    const bool due = now - m_lastSteady > constants.rtt;
    if (due || m_batch > BATCH_PACKETS * constants.packet)
    {
        SetWindow(m_window + m_pending / m_window + (due ? constants.steady : 0));
        m_lastSteady = due ? now : m_lastSteady;
        m_pending = m_batch = 0;
    }
}

void
Nscc::Increase(double acked, double delay)
{
    const Constants& constants = *m_constants;
    if (delay >= constants.target)
    {
        m_pending += constants.fair * acked;
        return;
    }
    m_calm = delay < NO_QUEUE ? m_calm + acked : 0;
    m_fast = delay < NO_QUEUE && (m_fast || m_calm > m_window);
    if (m_fast)
    {
        m_window += constants.fast * acked;
        return;
    }
    m_pending += constants.proportional * acked * (constants.target - delay);
}

void
Nscc::Cut(double now)
{
    m_fast = false;
    m_calm = 0;
    if (m_average > m_constants->target && now - m_lastCut > m_base)
    {
        m_window *= 1 - std::min(CUT_GAIN * (1 - m_constants->target / m_average), LARGEST_CUT);
        m_lastCut = now;
    }
}

void
Nscc::OnNack(double now, double bytes, double rtt, bool spared, double inFlight)
{
    LowerBase(rtt);
    m_toIgnore -= bytes;
    Average(m_constants->rtt); // The header has overtaken a full queue, which holds that much.
    m_armed = true;
    if (!Adapt(now, true, 0, inFlight) && !spared)
    {
        SetWindow(m_window - bytes);
    }
}

void
Nscc::OnTimeout(double bytes)
{
    SetWindow(m_window - bytes);
}

void
Nscc::OnRestart()
{
    m_periodEnd = m_toIgnore = 0;
    m_armed = false;
}

bool
Nscc::Adapt(double now, bool marked, double delay, double inFlight)
{
    bool acts = marked && m_toIgnore > 0;
    if (!acts && now > m_periodEnd)
    {
        acts = m_periodEnd > 0 && (m_armed || delay > ADAPT_TARGETS * m_constants->target) &&
               m_achieved < ADAPT_GATE * m_ceiling;
        if (acts)
        {
            SetWindow(m_achieved);
            m_toIgnore = inFlight;
            m_armed = false;
        }
        m_achieved = 0;
        m_periodEnd = now + m_base + m_constants->target;
    }
    if (acts)
    {
        m_pending = m_batch = 0;
    }
    return acts;
}

} // namespace ns3::themis
