// SPDX-License-Identifier: GPL-2.0-only

#include "faults.h"

#include "model/core/call.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "network-graph.h"

#include "ns3/themis-error.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

constexpr uint64_t MAX_FLAPS = 1000;
constexpr uint64_t LATEST_PS = 86'400'000'000'000'000;

uint64_t
ParseInstant(const std::string& text)
{
    const uint64_t time = ParsePicoseconds(text);
    if (time > LATEST_PS)
    {
        throw InputError(Quote(text) + " is beyond the limit of a day");
    }
    return time;
}

/// \return the links that meet all of the call's conditions
std::vector<uint32_t>
SelectLinks(const Call& call, const Topology& topology, const NetworkGraph& graph)
{
    const auto find =
        [&](const char* key, uint64_t least, uint64_t most) -> std::optional<uint32_t> {
        const auto text = call.Find(key);
        return text ? std::optional<uint32_t>(ParseCount(*text, least, most)) : std::nullopt;
    };
    const auto dimension = find("dim", 1, topology.GetNDimensions());
    const auto rank = find("rank", 0, graph.npus - 1);
    const auto peer = find("peer", 0, graph.npus - 1);
    const auto spine = find("spine", 0, GraphSwitch::NO_SPINE - 1);
    const auto switchNumber = find("switch", 0, GraphSwitch::NO_SPINE - 1);
    const auto peerSwitch = find("peer-switch", 0, GraphSwitch::NO_SPINE - 1);
    if (!dimension && !rank && !spine && !switchNumber)
    {
        throw InputError(call.GetName() +
                         " needs dim=, rank=, spine= or switch= to say which links");
    }
    if (peer && (!rank || peer == rank))
    {
        throw InputError("peer= needs another NPU as rank=");
    }
    if (peerSwitch && (!switchNumber || peerSwitch == switchNumber))
    {
        throw InputError("peer-switch= needs another switch as switch=");
    }
    std::vector<uint32_t> links;
    for (uint32_t index = 0; index < graph.links.size(); ++index)
    {
        const GraphLink& link = graph.links[index];
        const auto touches = [&](const std::optional<uint32_t>& wanted, const auto& getNumber) {
            return !wanted || getNumber(link.nodes[0]) == *wanted ||
                   getNumber(link.nodes[1]) == *wanted;
        };
        const auto asNpu = [](uint32_t node) { return node; };
        const auto asSpine = [&](uint32_t node) {
            return node < graph.npus ? GraphSwitch::NO_SPINE
                                     : graph.switches[node - graph.npus].spine;
        };
        const auto asSwitch = [&](uint32_t node) {
            return node < graph.npus    ? GraphSwitch::NO_SPINE
                   : graph.IsEdgeList() ? graph.fileIds[node]
                                        : node - graph.npus;
        };
        if ((!dimension || link.dimension + 1 == *dimension) && touches(rank, asNpu) &&
            touches(peer, asNpu) && touches(spine, asSpine) && touches(switchNumber, asSwitch) &&
            touches(peerSwitch, asSwitch))
        {
            links.push_back(index);
        }
    }
    if (links.empty())
    {
        throw InputError(
            Concat(call.GetName(),
                   " matches no link of ",
                   topology.GetName(),
                   "; dimensions count from 1, and ranks, spines and switches from 0"));
    }
    return links;
}

void
AddFault(const Call& call,
         const Topology& topology,
         const NetworkGraph& graph,
         std::vector<Fault>& faults)
{
    const std::vector<std::string> names = {"down", "slow", "loss", "straggler", "flap", "dead"};
    const std::string& name = names[Choose("fault", call.GetName(), names)];
    if (name == "straggler")
    {
        call.Expect(0, {"rank", "delay"});
        Fault& fault = faults.emplace_back(Fault{Fault::Kind::STRAGGLER});
        fault.npu = ParseCount(call.Get("rank"), 0, graph.npus - 1);
        fault.delayPs = ParseInstant(call.Get("delay"));
        return;
    }
    std::vector<std::string> keys = {"rank", "at"};
    if (name != "dead")
    {
        keys.insert(
            keys.end(),
            {"dim", "peer", "spine", "switch", "peer-switch", name == "flap" ? "period" : "until"});
    }
    if (name == "slow" || name == "loss" || name == "flap")
    {
        keys.emplace_back(name == "slow" ? "factor" : name == "loss" ? "rate" : "count");
    }
    call.Expect(0, keys);

    Fault fault{name == "slow"   ? Fault::Kind::SLOW
                : name == "loss" ? Fault::Kind::LOSS
                                 : Fault::Kind::DOWN,
                SelectLinks(call, topology, graph),
                ParseInstant(call.Find("at").value_or("0"))};
    if (const auto until = call.Find("until");
        until && *(fault.untilPs = ParseInstant(*until)) <= fault.atPs)
    {
        throw InputError("until= must be later than at=");
    }
    fault.amount = name == "slow"   ? ParseFraction(call.Get("factor"), 1e-4, 1)
                   : name == "loss" ? ParseFraction(call.Get("rate"), 0, 1)
                                    : 0;
    if (name != "flap")
    {
        faults.push_back(fault);
        return;
    }
    const uint64_t period = ParseInstant(call.Get("period"));
    const uint64_t count = ParseCount(call.Get("count"), 1, MAX_FLAPS);
    if (period < 2 || period > LATEST_PS / count)
    {
        throw InputError("the periods of a flap must be above 0, and last a day at most");
    }
    for (uint64_t i = 0; i < count; ++i, fault.atPs += period)
    {
        fault.untilPs = fault.atPs + period / 2;
        faults.push_back(fault);
    }
}

} // namespace

std::vector<Fault>
ParseFaults(const std::string& text, const Topology& topology)
{
    const std::vector<Call> calls =
        ParseCalls(text, "kind(key=value,...), such as down(dim=2,spine=0,at=50us)");
    const auto graph = calls.empty() ? nullptr : GetGraph(topology);
    std::vector<Fault> faults;
    for (const Call& call : calls)
    {
        AddFault(call, topology, *graph, faults);
    }
    return faults;
}

} // namespace ns3::themis
