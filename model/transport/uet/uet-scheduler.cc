// SPDX-License-Identifier: GPL-2.0-only

#include "uet-scheduler.h"

#include "uet-transport.h"

namespace ns3::themis
{

namespace
{

/// For one of several ports, at which spraying stops until it has caught up.
constexpr uint32_t MOST_STAGED_PACKETS = 3;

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
        for (Line& line : address.ports->lines)
        {
            line.staged.resize(ports.size() > 1 ? ports.size() : 0);
        }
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
    return port < m_byPort.size() &&
           std::any_of(m_byPort[port].begin(),
                       m_byPort[port].end(),
                       [&](const UetPortGroup* group) {
                           const Line& line = group->lines[dataClass];
                           return (line.claimants > 0 && !line.full) ||
                                  (!line.staged.empty() &&
                                   !line.staged[group->GetLane(port)].IsEmpty());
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
    const uint32_t idle = group.GetLane(port);
    if (Fifo<Frame>& own = line.staged[idle]; !own.IsEmpty())
    {
        packet = own.Front();
        own.Pop();
        if (line.full == idle)
        {
            line.full.reset();
            Offer(group, dataClass);
        }
        return true;
    }
    for (uint32_t lane = idle; !line.full && CutNext(line, packet, lane, now); lane = idle)
    {
        if (lane == idle)
        {
            return true;
        }
        line.staged[lane].Push() = packet;
        m_transport.OfferData(group.ports[lane], dataClass);
        if (line.staged[lane].GetSize() >= MOST_STAGED_PACKETS)
        {
            line.full = lane;
        }
    }
    return false;
}

} // namespace ns3::themis
