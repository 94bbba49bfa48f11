// SPDX-License-Identifier: GPL-2.0-only

#include "uet-scheduler.h"

#include "uet-transport.h"

namespace ns3::themis
{

namespace
{

/// For one of several ports, at which spraying stops until it has caught up.
constexpr uint64_t MOST_QUEUED_PACKETS = 3;

} // namespace

void
UetScheduler::Route(UetAddress& address)
{
    const std::vector<uint32_t>& ports =
        m_context.fabric->GetRoutes().ListPorts(m_context.nic->GetGraphNode(), address.peer);
    address.ports = &m_groups[ports];
    if (address.ports->ports.empty())
    {
        address.ports->ports = ports;
        m_byPort.resize(m_context.nic->GetNPorts());
        for (const uint32_t port : ports)
        {
            m_byPort[port].push_back(address.ports);
        }
    }
    if (ports.size() > 1)
    {
        m_context.fabric->BreakSymmetry("packets are sprayed over planes by chance");
    }
}

bool
UetScheduler::Reroute(UetSource& source)
{
    UetPortGroup* before = source.ports;
    Route(source);
    if (source.ports != before && std::exchange(source.claims, false))
    {
        --before->lines[source.dataClass].claimants;
        ++source.version;
        Claim(source);
    }
    return source.ports != before;
}

void
UetScheduler::Claim(UetSource& source)
{
    if (!m_sender.MaySend(source))
    {
        return;
    }
    Outgoing* outgoing = source.lostBytes > 0 ? nullptr : source.waiting.top().outgoing;
    if (source.claims && source.claimed == outgoing)
    {
        return;
    }
    Line& line = source.ports->lines[source.dataClass];
    line.claimants += !std::exchange(source.claims, true);
    source.claimed = outgoing;
    line.queue.Push({{outgoing ? source.waiting.top().rank : 0,
                      outgoing ? outgoing->number : ++m_resends,
                      &source,
                      outgoing},
                     ++source.version});
    Offer(*source.ports, source.dataClass);
}

void
UetScheduler::Offer(const UetPortGroup& group, uint8_t dataClass)
{
    for (const uint32_t port : group.ports)
    {
        m_transport.OfferData(port, dataClass);
    }
}

bool
UetScheduler::HasWork(uint32_t port, uint8_t dataClass) const
{
    return port < m_byPort.size() && std::any_of(m_byPort[port].begin(),
                                                 m_byPort[port].end(),
                                                 [&](const UetPortGroup* group) {
                                                     const Line& line = group->lines[dataClass];
                                                     return line.full ? *line.full == port
                                                                      : line.claimants > 0;
                                                 });
}

bool
UetScheduler::Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now)
{
    run = {};
    std::vector<UetPortGroup*>& groups = m_byPort[port];
    for (auto group = groups.begin(); group != groups.end(); ++group)
    {
        uint32_t lane = 0;
        if ((*group)->ports.size() == 1 ? CutNext((*group)->lines[dataClass], run.first, lane, now)
                                        : Spray(**group, port, dataClass, run.first, now))
        {
            run.bytes = run.first.payload;
            run.resumes = true; // The packet has all its flags.
            std::rotate(group, group + 1, groups.end());
            return HasWork(port, dataClass);
        }
    }
    run = {};
    return HasWork(port, dataClass);
}

bool
UetScheduler::CutNext(Line& line, Frame& packet, uint32_t& lane, Tick now)
{
    while (line.claimants > 0)
    {
        line.queue.Rotate();
        const UetPortGroup::Claim claim = line.queue.Choose();
        UetSource& source = *claim.connection;
        if (claim.version != source.version)
        {
            line.queue.Drop(claim, false);
            continue;
        }
        const bool sends = m_sender.MaySend(source) && !m_sender.SetAsideIfHeld(source);
        if (sends)
        {
            lane = m_sender.ChooseLane(source, lane);
            packet = m_sender.Cut(source, lane, line.claimants, now);
        }
        if (sends && source.lostBytes == 0 && m_sender.MaySend(source) &&
            source.waiting.top().outgoing == claim.outgoing)
        {
            line.queue.Keep(claim);
            return true;
        }
        line.queue.Drop(claim, sends);
        --line.claimants;
        source.claims = false;
        Claim(source);
        if (sends)
        {
            return true;
        }
    }
    return false;
}

bool
UetScheduler::Spray(UetPortGroup& group, uint32_t port, uint8_t dataClass, Frame& packet, Tick now)
{
    Line& line = group.lines[dataClass];
    const uint8_t trafficClass = DATA_CLASS + 2 * dataClass;
    const auto isFull = [&](uint32_t index) {
        const Port& egress = m_context.nic->GetPort(index);
        return egress.pairBytes[trafficClass / 2] >= MOST_QUEUED_PACKETS * egress.maxWireBytes;
    };
    if (line.full && !isFull(*line.full))
    {
        line.full.reset();
        Offer(group, dataClass);
    }
    // What waits for this port goes first.
    const Port& own = m_context.nic->GetPort(port);
    if (line.full || ((own.backlog & ~own.paused) >> trafficClass & 3) != 0)
    {
        return false;
    }
    const auto idle = static_cast<uint32_t>(
        std::find(group.ports.begin(), group.ports.end(), port) - group.ports.begin());
    for (uint32_t lane = idle; !line.full && CutNext(line, packet, lane, now); lane = idle)
    {
        const uint32_t other = group.ports[lane];
        if (other == port)
        {
            return true;
        }
        m_context.nic->Queue(other, packet);
        if (isFull(other))
        {
            line.full = other;
            m_transport.OfferData(other, dataClass);
        }
    }
    return false;
}

} // namespace ns3::themis
