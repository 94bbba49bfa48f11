// SPDX-License-Identifier: GPL-2.0-only

#include "credit-pacer.h"

#include "model/core/hash.h"

namespace ns3::themis
{

namespace
{

constexpr uint64_t GRANT_BYTES = 16384;
/// Over a long path, unasked grants grow so that about so many do.
constexpr int64_t MOST_IDLE_GRANTS = 64;
/// A grant of nothing takes the time of so many bytes.
constexpr uint64_t EMPTY_GRANT_BYTES = 1024;
constexpr double GRANTED_SHARE = 0.99;
constexpr uint16_t GRANT_ENTROPIES = 128;

constexpr double PERIOD_RTTS = 1.5;
constexpr double TOLERATED_MARKS = 0.3;
constexpr double RATE_STEP = 0.01;
/// After so many periods without a packet the rate is whole, and the average nothing.
constexpr uint32_t FORGOTTEN_PERIODS = 32;

} // namespace

CreditLine&
CreditPacer::FindLine(uint32_t port)
{
    for (CreditLine& line : m_lines)
    {
        if (std::count(line.ports.begin(), line.ports.end(), port) > 0)
        {
            return line;
        }
    }
    const Routes& routes = m_context.fabric->GetRoutes();
    const auto isSwitched = [&](uint32_t index) {
        const GraphLink& link = routes.GetLink(m_context.nic->GetGraphNode(), index);
        return link.nodes[link.nodes[0] == m_context.nic->GetGraphNode()] >=
               routes.GetNetwork().npus;
    };
    const Port& own = m_context.nic->GetPort(port);
    CreditLine& line = m_lines.emplace_back();
    for (uint32_t index = 0; index < m_context.nic->GetNPorts(); ++index)
    {
        const Port& other = m_context.nic->GetPort(index);
        if (index == port || (other.dimension == own.dimension && other.credits == own.credits &&
                              isSwitched(port) && isSwitched(index)))
        {
            line.ports.push_back(index);
        }
    }
    line.leastRate = m_context.window ? 1 : m_context.network->GetLeastGrantRate(own.dimension);
    line.rtt = m_context.network->GetRoundTrip(own.dimension);
    return line;
}

void
CreditPacer::Hear(UetSink& sink,
                  const Frame& packet,
                  uint32_t port,
                  uint64_t wanted,
                  bool needy,
                  Tick now)
{
    CreditLine& line = *(sink.line = sink.line ? sink.line : &FindLine(port));
    if (line.leastRate < 1 && packet.type != FrameType::PROBE)
    {
        Adjust(line, now);
        const bool whole = packet.type == FrameType::DATA;
        ++line.all;
        line.whole += whole;
        line.marks += whole && (packet.flags & Frame::CONGESTION);
        line.earlyTrims += !whole && !(packet.flags & Frame::LAST_HOP);
        if (line.marks + line.earlyTrims > 0)
        {
            m_context.fabric->BreakSymmetry("receivers slow down at random times");
        }
    }
    if ((needy || wanted > sink.wanted) && !std::exchange(sink.active, true))
    {
        line.active[sink.dataClass].Push() = &sink;
    }
    sink.wanted = std::max(sink.wanted, wanted);
    if (sink.active && line.nextGrant == NEVER)
    {
        m_context.nic->RequestWake(now, line.nextGrant = now);
    }
}

void
CreditPacer::Wake(Tick now)
{
    for (CreditLine& line : m_lines)
    {
        if (line.nextGrant <= now)
        {
            Grant(line, now);
        }
    }
}

Fifo<UetSink*>&
CreditPacer::ChooseList(CreditLine& line)
{
    Fifo<UetSink*>* list = &line.idle;
    double least = INFINITY;
    for (size_t c = 0; c < DATA_CLASSES; ++c)
    {
        if (!line.active[c].IsEmpty() && line.service[c] < least)
        {
            list = &line.active[c];
            least = line.service[c];
        }
    }
    for (double& service : line.service)
    {
        service = std::max(service - least, 0.0);
    }
    return *list;
}

void
CreditPacer::Grant(CreditLine& line, Tick now)
{
    Fifo<UetSink*>& list = ChooseList(line);
    const bool asked = &list != &line.idle;
    if (list.IsEmpty())
    {
        line.nextGrant = NEVER;
        return;
    }
    UetSink& sink = *list.Front();
    list.Pop();
    const uint64_t bytes =
        asked ? std::min(GRANT_BYTES, std::max(sink.wanted, sink.granted) - sink.granted)
              : std::max<uint64_t>(GRANT_BYTES,
                                   sink.mostCredit / MOST_IDLE_GRANTS / GRANT_BYTES * GRANT_BYTES);
    sink.granted += bytes;
    line.service[sink.dataClass] += static_cast<double>(bytes) / m_context.weights[sink.dataClass];
    if (asked ? sink.wanted > sink.granted : sink.granted < sink.wanted + sink.mostCredit)
    {
        list.Push() = &sink;
    }
    else if (!asked)
    {
        sink.idle = false;
    }
    else if (sink.active = false; !std::exchange(sink.idle, true))
    {
        line.idle.Push() = &sink;
    }

    UetFields fields{};
    fields.bytes = sink.granted;
    const Frame grant = m_context.MakeFrame(sink,
                                            FrameType::GRANT,
                                            FIRST_ENTROPY + sink.grants++ % GRANT_ENTROPIES,
                                            fields);
    m_context.nic->SendAck(sink.ports->GetPort(grant.entropy), grant);

    if (line.leastRate < 1)
    {
        Adjust(line, now);
    }
    double bytesPerTick = 0;
    for (const uint32_t port : line.ports)
    {
        bytesPerTick += GRANTED_SHARE * line.rate / m_context.nic->GetPort(port).ticksPerByte;
    }
    line.nextGrant = now + 1 +
                     static_cast<Tick>(static_cast<double>(bytes > 0 ? bytes : EMPTY_GRANT_BYTES) /
                                       bytesPerTick);
    m_context.nic->RequestWake(now, line.nextGrant);
}

void
CreditPacer::Adjust(CreditLine& line, Tick now) const
{
    for (uint32_t ended = 0; line.periodEnd <= now; ++ended)
    {
        line.marked =
            (line.marked + (line.whole > 0 ? static_cast<double>(line.marks) / line.whole : 0)) / 2;
        if (line.earlyTrims > 0 || line.marked > TOLERATED_MARKS)
        {
            line.rate -= line.earlyTrims > 0 ? static_cast<double>(line.earlyTrims) / line.all : 0;
            line.rate *= 1 - std::max(line.marked - TOLERATED_MARKS, 0.0) / 2;
            line.rises = 0;
        }
        else
        {
            line.rate += std::ldexp(RATE_STEP, line.marks > 0 ? 0 : static_cast<int>(line.rises));
            line.rises += line.rises < FORGOTTEN_PERIODS;
        }
        line.rate = std::clamp(line.rate, line.leastRate, 1.0);
        line.all = line.whole = line.marks = line.earlyTrims = 0;

        // Periods differ by up to a quarter, lest all receivers act in step.
        const double length = 0.75 + ToUniform(Mix(~m_context.GetSalt(), ++line.periods)) / 2;
        line.periodEnd = (ended < FORGOTTEN_PERIODS ? line.periodEnd : now) + 1 +
                         m_context.ToTicks(length * PERIOD_RTTS * line.rtt);
    }
}

} // namespace ns3::themis
