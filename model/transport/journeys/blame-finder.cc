// SPDX-License-Identifier: GPL-2.0-only

#include "blame-finder.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// Rates are rounded to whole bits a second, so a little less is not yet slow.
constexpr double SLOW_BELOW = 0.999;
/// A link is in a collision if its load is so many times the mean of its parallel ones.
constexpr double UNEVEN_FROM = 1.1;
/// A link has held a controller back if it was so many times as busy as the sender's own.
constexpr double BUSIER_FROM = 1.2;
/// Pauses may form a cycle.
constexpr int LONGEST_PAUSE_CHAIN = 64;

} // namespace

double
BlameFinder::Marks::GetRate(Tick total, Tick since, Tick now)
{
    if (times[1] <= since)
    {
        times = {times[1], now};
        totals = {totals[1], total};
    }
    return static_cast<double>(total - totals[0]) /
           static_cast<double>(std::max<Tick>(now - times[0], 1));
}

Blame
BlameFinder::CheckRate(const Port& port) const
{
    if (!m_slows)
    {
        return {&port};
    }
    const GraphLink& link = m_fabric.GetRoutes().GetLink(port.owner->GetGraphNode(), port.index);
    const double factor =
        m_ticksPerSecond * 8 / port.ticksPerByte / static_cast<double>(link.rateBps);
    return factor < SLOW_BELOW ? Blame{&port, Blame::Trouble::SLOW, static_cast<float>(factor)}
                               : Blame{&port};
}

void
BlameFinder::ChargeSending(Tally& tally, const Port& port, Tick ticks) const
{
    const Blame slow = CheckRate(port);
    const Tick due =
        slow.factor < 1 ? std::llround(static_cast<double>(ticks) * slow.factor) : ticks;
    tally.Add(TimePart::SERIALIZATION, due, port, {});
    tally.Add(TimePart::SERIALIZATION, ticks - due, port, slow);
}

void
BlameFinder::NoteLost(const Port& port, const Frame& packet, bool forRoom, Tick now)
{
    const bool answers = packet.type == FrameType::ACK || packet.type == FrameType::NAK ||
                         packet.type == FrameType::GRANT;
    // In a folded network a packet's source is renumbered.
    const uint32_t sender = answers ? packet.destination : packet.source;
    const bool isNpu = sender < m_fabric.GetRoutes().GetNetwork().npus;
    m_losses[isNpu ? m_fabric.GetSymmetry().Renumber(sender, sender) : sender] = {&port,
                                                                                  forRoom,
                                                                                  port.down,
                                                                                  now};
}

std::optional<Blame>
BlameFinder::BlameLoss(uint32_t sender, Tick since, Tick now)
{
    const auto found = m_losses.find(sender);
    if (found == m_losses.end() || found->second.time < since)
    {
        return std::nullopt;
    }
    const Loss& loss = found->second;
    return loss.forRoom ? BlameQueue(*loss.port, std::min(loss.time, now), now)
                        : Blame{loss.port, loss.down ? Blame::Trouble::DOWN : Blame::Trouble::LOSS};
}

void
BlameFinder::BlameControl(Tally& tally, const Journey& journey, Tick now)
{
    using Trouble = Blame::Trouble;
    const auto held =
        std::find_if(tally.others.begin(), tally.others.end(), [](const Charge& charge) {
            return charge.part == TimePart::QUEUEING && charge.blame.trouble == Trouble::CONTROL;
        });
    if (held == tally.others.end())
    {
        return;
    }
    const Port* busiest = nullptr;
    double most = BUSIER_FROM * GetLoad(*held->blame.port, journey.posted, now);
    Blame slow;
    for (const Port* port : journey.flight.ports)
    {
        if (port == held->blame.port)
        {
            continue;
        }
        for (const Blame& blame : {CheckRate(*port), FindSlowParallel(*port)})
        {
            slow = blame.factor < slow.factor ? blame : slow;
        }
        if (const double load = GetLoad(*port, journey.posted, now); load > most)
        {
            most = load;
            busiest = port;
        }
    }
    // A sender that waits for a timeout is as silent as one that is throttled.
    const std::optional<Blame> loss = BlameLoss(journey.source, journey.posted, now);
    const bool faulty = loss && (loss->trouble == Trouble::LOSS || loss->trouble == Trouble::DOWN);
    held->part = faulty ? TimePart::RETRANSMISSION : TimePart::QUEUEING;
    if (loss || slow.port)
    {
        held->blame = faulty || !slow.port ? loss.value() : slow;
    }
    else if (busiest)
    {
        // For as long as that link was idle, the controller has held back more than it had to.
        Charge needless = *held;
        needless.ticks =
            std::clamp<Tick>(std::llround((1 - most) * static_cast<double>(now - journey.posted)),
                             0,
                             held->ticks);
        held->ticks -= needless.ticks;
        held->blame = BlameQueue(*busiest, journey.posted, now);
        tally.Add(needless);
    }
}

double
BlameFinder::GetLoad(const Port& port, Tick since, Tick now)
{
    return m_links[port].load.GetRate(port.GetSent(now).busyTicks, since, now);
}

bool
BlameFinder::Sprays(const Port& port) const
{
    return port.owner->Reorders() || (m_fabric.framing != Framing::ROCE && !port.credits);
}

const std::vector<const Port*>&
BlameFinder::GetParallels(const Port& port)
{
    std::optional<std::vector<const Port*>>& parallels = m_links[port].parallels;
    if (parallels)
    {
        return *parallels;
    }
    parallels.emplace();
    const Routes& routes = m_fabric.GetRoutes();
    const NetworkGraph& graph = routes.GetNetwork();
    const GraphLink& link = routes.GetLink(port.owner->GetGraphNode(), port.index);
    if (std::min(link.nodes[0], link.nodes[1]) < graph.npus ||
        !(graph.IsEdgeList() || IsTree(routes.GetTopology().GetDimension(link.dimension))))
    {
        return *parallels;
    }
    // They are the links that lead up from the lower of the two switches. An edge list has no
    // tiers, and there the lower is the one that has NPUs.
    const auto listUplinks = [&](uint32_t node) {
        std::vector<const Port*> ports;
        for (uint32_t i = 0; i < routes.GetNPorts(node); ++i)
        {
            const auto& ends = routes.GetLink(node, i).nodes;
            if (graph.IsEdgeList() ? std::min(ends[0], ends[1]) >= graph.npus : ends[0] == node)
            {
                ports.push_back(&m_fabric.GetNode(node).GetPort(i));
            }
        }
        return ports;
    };
    const bool turned =
        graph.IsEdgeList() && listUplinks(link.nodes[1]).size() < routes.GetNPorts(link.nodes[1]);
    const uint32_t lower = link.nodes[turned];
    for (const Port* up : listUplinks(lower))
    {
        parallels->push_back(lower == port.owner->GetGraphNode() ? up : up->peer);
    }
    return *parallels;
}

Blame
BlameFinder::FindSlowParallel(const Port& port)
{
    Blame slowest{&port};
    if (m_slows && Sprays(port))
    {
        for (const Port* parallel : GetParallels(port))
        {
            const Blame blame = CheckRate(*parallel);
            slowest = blame.factor < slowest.factor ? blame : slowest;
        }
    }
    return slowest;
}

Blame
BlameFinder::BlameQueue(const Port& port, Tick since, Tick now)
{
    if (const Blame slow = CheckRate(port); slow.trouble != Blame::Trouble::NONE)
    {
        return slow;
    }
    if (Sprays(port) || GetParallels(port).size() < 2)
    {
        return {&port, Blame::Trouble::CONTENTION};
    }
    // A switch may have a hundred parallel links, and many messages wait at once.
    Link& link = m_links[port];
    if (now > link.validUntil)
    {
        Tick busy = 0;
        double usable = 0;
        for (const Port* parallel : GetParallels(port))
        {
            busy += parallel->GetSent(now).busyTicks;
            usable += !parallel->down;
        }
        const double all = link.all.GetRate(busy, since, now);
        const double excess =
            all > 0 ? usable * link.own.GetRate(port.GetSent(now).busyTicks, since, now) / all : 1;
        link.verdict = excess >= UNEVEN_FROM
                           ? Blame{&port, Blame::Trouble::COLLISION, static_cast<float>(excess)}
                           : Blame{&port, Blame::Trouble::CONTENTION};
        link.validUntil = now + (now - since) / 4;
    }
    return link.verdict;
}

Blame
BlameFinder::BlamePauses(const Port& port, Tick since, Tick now)
{
    const Port* root = &port;
    for (int step = 0; step < LONGEST_PAUSE_CHAIN && root->peer->blocker; ++step)
    {
        root = root->peer->blocker;
        const bool wasPaused =
            root->paused != 0 || (root->pausedTicks > 0 && root->pausedSince >= since);
        if (!wasPaused || CheckRate(*root).trouble != Blame::Trouble::NONE)
        {
            break;
        }
    }
    return BlameQueue(*root, since, now);
}

} // namespace ns3::themis
