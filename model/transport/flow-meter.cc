// SPDX-License-Identifier: GPL-2.0-only

#include "flow-meter.h"

#include "model/core/hash.h"
#include "model/fabric/fabric.h"
#include "model/topology/framing.h"

#include "ns3/simulator.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

constexpr size_t KNOWN_TIMES_PER_NPU = 32;

} // namespace

double
TimeAlone(Fabric& fabric, uint32_t from, uint32_t to, uint64_t bytes, uint32_t payload)
{
    Routes& routes = fabric.GetRoutes();
    const std::vector<const GraphLink*> path = routes.Trace(from, to);
    const bool uet = fabric.framing != Framing::ROCE &&
                     !std::all_of(path.begin(), path.end(), std::mem_fn(&GraphLink::credits));
    const FrameSizes& sizes = GetSizes(uet ? fabric.framing : Framing::ROCE);
    const auto getWireBytes = [&](uint64_t part) {
        return static_cast<double>(part == 0 ? sizes.ack
                                   : uet     ? part + ((part - 1) / payload + 1) * sizes.overhead
                                             : GetWireBytes(part, payload));
    };
    const double all = getWireBytes(bytes);
    const double first = getWireBytes(std::min<uint64_t>(bytes, payload));
    auto stripes = static_cast<double>(routes.ListPorts(from, to).size());
    const auto getPsPerByte = [](const GraphLink* link) {
        return 8e12 / static_cast<double>(link->rateBps);
    };
    double rest = 0;
    double time = 0;
    uint32_t node = from;
    for (const GraphLink* link : path)
    {
        // An NPU that forwards UET's packets spreads them anew.
        if (uet && node < routes.GetNetwork().npus)
        {
            stripes = static_cast<double>(routes.ListPorts(node, to).size());
        }
        rest = std::max(rest, (all / stripes - first) * getPsPerByte(link));
        time += link->delayPs + first * getPsPerByte(link);
        node = link->nodes[link->nodes[0] == node];
    }
    // The stripes meet again if the destination has fewer links than the source.
    const bool meet = to < routes.GetNetwork().npus && (!uet || routes.GetNetwork().IsEdgeList());
    const double inlets =
        meet ? std::min(static_cast<double>(routes.ListPorts(to, from).size()), stripes) : stripes;
    return time + std::max(rest, (all / inlets - first) * getPsPerByte(path.back()));
}

FlowMeter::FlowMeter(Fabric& fabric,
                     const std::vector<Ptr<MessageTransport>>& transports,
                     std::vector<uint32_t> block)
    : m_fabric(fabric),
      m_npus(fabric.GetRoutes().GetNetwork().npus),
      m_payload(transports.empty() ? 0 : transports[0]->GetPacketPayload()),
      m_block(std::move(block)),
      m_known(KNOWN_TIMES_PER_NPU * transports.size())
{
    std::sort(m_block.begin(), m_block.end());
    for (const Ptr<MessageTransport>& transport : transports)
    {
        transport->TraceConnectWithoutContext("Rx", MakeCallback(&FlowMeter::NoteArrived, this));
        if (m_block.empty())
        {
            transport->TraceConnectWithoutContext("Tx", MakeCallback(&FlowMeter::NoteSent, this));
        }
    }
}

bool
FlowMeter::IsCounted(const Message& message) const
{
    // An end beyond the NPUs is a switch that adds. Credits and other signals are in the
    // background too, but are no flows.
    return std::max(message.source, message.destination) < m_npus &&
           (message.flow || !message.background);
}

void
FlowMeter::NoteSent(const Message& message)
{
    if (message.background && IsCounted(message))
    {
        tally.Note(FlowTally::Kind::SENT, true, message.bytes, 0);
    }
}

void
FlowMeter::NoteArrived(const Message& message)
{
    const bool ofBlock =
        !message.flow && std::binary_search(m_block.begin(), m_block.end(), message.source);
    if (!IsCounted(message) || !(m_block.empty() || ofBlock))
    {
        return;
    }
    const int64_t elapsed = (Simulator::Now() - message.sendTime).GetPicoSeconds();
    const double slowdown = static_cast<double>(elapsed) / RecallTimeAlone(message);
    tally.Note(FlowTally::Kind::TIME, message.background, message.bytes, elapsed);
    tally.Note(FlowTally::Kind::SLOWDOWN,
               message.background,
               message.bytes,
               std::llround(std::clamp(slowdown * FlowTally::SLOWDOWN_UNIT, 1.0, 1e18)));
}

double
FlowMeter::RecallTimeAlone(const Message& message)
{
    const auto compute = [&] {
        return TimeAlone(m_fabric, message.source, message.destination, message.bytes, m_payload);
    };
    if (m_fabric.GetRoutes().MayBranchAtNpus()) // It may then be that a link has failed.
    {
        return compute();
    }
    const uint64_t ends = uint64_t{message.source} << 32 | message.destination;
    Known& known = m_known[Mix(ends, message.bytes) % m_known.size()];
    if (known.ends != ends || known.bytes != message.bytes)
    {
        known = {ends, message.bytes, compute()};
    }
    return known.picoseconds;
}

} // namespace ns3::themis
