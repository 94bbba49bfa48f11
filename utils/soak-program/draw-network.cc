// SPDX-License-Identifier: GPL-2.0-only

#include "case.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace ns3::themis::soak
{

namespace
{

constexpr uint64_t MAX_DRAWN_NPUS = 24;

uint64_t
DrawGbps(PortableDice& dice, Network& network)
{
    const uint64_t gbps = dice.Pick({10, 25, 100, 100, 200, 400, 400, 700, 1600});
    network.slowestGbps = std::min(network.slowestGbps, gbps);
    return gbps;
}

std::string
DrawTiers(PortableDice& dice, const std::string& kind, uint64_t size, Network& network)
{
    const uint64_t spines = dice.Roll(1, 3);
    const uint64_t leaf = dice.Roll(1, (size + 1) / 2);
    std::string text =
        Text{",leaf=", leaf, ",spines=", spines, ",oversub=", dice.Pick({1, 1, 2, 4})};
    if (kind == "FatTree")
    {
        text += Text{",pod=",
                     dice.Roll(1, 2),
                     ",cores=",
                     spines * dice.Roll(1, 2),
                     ",core-oversub=",
                     dice.Pick({1, 1, 2})};
    }
    const bool shared = kind != "Rail" && network.dimensions > 1 && dice.Chance(50);
    text += shared ? ",tor=shared" : "";
    text += shared || kind == "Rail" ? dice.Pick({",cross-rail=nvlink", ",cross-rail=spines"}) : "";
    network.branches = network.branches || spines > 1;
    network.links.insert(network.links.end(),
                         3,
                         Text{"dim=", network.dimensions, ",spine=", dice.Roll(0, spines - 1)});
    return text;
}

/// \return a divisor of the number, mostly 1 or 2
uint64_t
DrawFactor(PortableDice& dice, uint64_t of)
{
    return std::gcd(of, dice.Pick<uint64_t>({1, 2, 2, 3}));
}

std::string
DrawDragonfly(PortableDice& dice, uint64_t size, Network& network)
{
    const uint64_t routers = DrawFactor(dice, size);
    const uint64_t leaf = dice.Chance(50) ? 1 : DrawFactor(dice, size / routers);
    const uint64_t groups = size / routers / leaf;
    const uint64_t fewest = std::max<uint64_t>((groups + routers - 2) / routers, 1);
    const std::string route = groups > 2 ? dice.Pick({"minimal", "valiant", "ugal"}) : "minimal";
    network.branches = true;
    network.detours = network.detours || route != "minimal";
    if (network.dimensions == 1 && size > leaf) // Its routers are the first switches.
    {
        network.links.insert(
            network.links.end(),
            3,
            groups == 1 || routers > 1 || dice.Chance(50) ? "switch=0,peer-switch=1" : "switch=1");
    }
    return Text{",leaf=",
                leaf,
                ",routers=",
                routers,
                ",globals=",
                fewest * dice.Pick({1, 1, 2}),
                ",route=",
                route};
}

std::string
DrawDimension(PortableDice& dice, uint64_t size, Network& network)
{
    std::string kind = dice.Pick({"Ring",
                                  "Ring",
                                  "FC",
                                  "Switch",
                                  "Switch",
                                  "Clos",
                                  "Clos",
                                  "FatTree",
                                  "Rail",
                                  "Mesh",
                                  "Dragonfly",
                                  "Dragonfly"});
    kind = kind == "Rail" && network.dimensions == 0 ? "Switch" : kind;
    kind = network.endsInMesh && dice.Chance(60) ? "Mesh" : kind;
    network.endsInMesh = kind == "Mesh";
    const uint64_t latency = dice.Pick({20, 300, 700, 1000, 1700, 5000});
    std::string text = Text{kind, "(", size, ",", DrawGbps(dice, network), "Gbps,", latency, "ns"};
    const uint64_t stride = network.npus;
    const uint64_t place = dice.Roll(0, size - 1);
    network.npus *= size;
    network.latencyNs += latency;
    network.switchesOnly = network.switchesOnly && kind == "Switch";
    const std::string dimension = Concat("dim=", ++network.dimensions);
    const std::string rank = Concat(dimension, ",rank=", place * stride);
    network.links.insert(network.links.end(), {dimension, rank});
    if (kind == "Ring" || kind == "FC" || kind == "Mesh")
    {
        const uint64_t peer = kind == "Mesh" && place + 1 == size ? place - 1 : (place + 1) % size;
        network.links.insert(network.links.end(), 3, Concat(rank, ",peer=", peer * stride));
        return text + ")";
    }
    text += kind == "Switch"      ? ""
            : kind == "Dragonfly" ? DrawDragonfly(dice, size, network)
                                  : DrawTiers(dice, kind, size, network);
    if (dice.Chance(kind == "Switch" ? 30 : 10))
    {
        text += Text{",planes=", dice.Roll(2, 3)};
        network.branches = true;
        network.links.push_back(dimension + (kind == "Dragonfly" ? "" : ",spine=1"));
    }
    return text + ")";
}

/// Switches in a random connected graph with the NPUs hung on them, or such a graph of NPUs alone.
void
DrawEdgeList(PortableDice& dice, Network& network, Case& drawn)
{
    const uint64_t npus = network.npus = dice.Scale(2, 12);
    const uint64_t switches = dice.Chance(25) ? 0 : dice.Roll(1, 6);
    const uint64_t first = switches > 0 ? npus : 0;
    const uint64_t last = npus + switches - 1;
    std::set<std::pair<uint64_t, uint64_t>> links;
    const bool ring = dice.Chance(30);
    for (uint64_t node = first + 1; node <= last; ++node)
    {
        links.emplace(ring ? node - 1 : dice.Roll(first, node - 1), node);
        if (ring ? node == last : dice.Chance(40))
        {
            links.emplace(ring ? first : dice.Roll(first, node - 1), node);
        }
    }
    const bool twice = dice.Chance(25);
    for (uint64_t npu = 0; npu < first; ++npu)
    {
        for (int i = 0; i <= twice; ++i)
        {
            links.emplace(npu, dice.Roll(first, last));
        }
    }
    std::string text = Concat(last + 1, " ", switches, " ", links.size(), "\n");
    for (uint64_t i = 0; i < switches; ++i)
    {
        text += Concat(npus + i, " ");
        network.links.push_back(Concat("switch=", npus + i));
    }
    text += "\n";
    const uint64_t usual = DrawGbps(dice, network);
    const bool even = dice.Chance(60);
    for (const auto& [a, b] : links)
    {
        const uint64_t gbps = even ? usual : DrawGbps(dice, network);
        text += Text{a, " ", b, " ", gbps, "Gbps ", dice.Pick({100, 500, 1000}), "ns 0\n"};
        network.links.push_back(
            Concat("rank=", b < npus ? Concat(a, ",peer=", b) : Concat(a % npus)));
    }
    drawn.Set("topology", drawn.AddFile("edges.txt", text));
    network.dimensions = 1;
    if (npus % 2 == 0 && npus > 2 && dice.Chance(40))
    {
        drawn.Set("logical-dims", Concat("2x", npus / 2));
        network.dimensions = 2;
    }
    network.latencyNs = 2000;
    network.switchesOnly = false;
    network.branches = links.size() > last;
}

void
DrawMachine(PortableDice& dice, Network& network, Case& drawn)
{
    const uint64_t gpus = dice.Pick({2, 3, 4, 4, 8});
    const uint64_t servers = dice.Roll(1, std::min<uint64_t>(16 / gpus, 5));
    drawn.Set("topology",
              Text{dice.Pick({"DGX-A100", "DGX-H100", "DGX-B200"}),
                   "(servers=",
                   servers,
                   ",gpus=",
                   gpus,
                   ")"});
    network.npus = servers * gpus;
    network.dimensions = servers > 1 ? 2 : 1;
    network.slowestGbps = 200;
    network.latencyNs = 10'000;
    for (uint64_t d = 1; d <= network.dimensions; ++d)
    {
        network.links.push_back(Concat("dim=", d));
        network.links.push_back(Concat("dim=", d, ",rank=", dice.Roll(0, network.npus - 1)));
    }
}

} // namespace

Network
DrawNetwork(PortableDice& dice, Case& drawn)
{
    Network network;
    if (dice.Chance(10))
    {
        DrawMachine(dice, network, drawn);
        return network;
    }
    if (dice.Chance(18))
    {
        DrawEdgeList(dice, network, drawn);
        return network;
    }
    const uint64_t most = dice.Pick<uint64_t>({4, 4, 6, 6, 6, 8, 8, 8, 12, MAX_DRAWN_NPUS});
    std::string text;
    for (int left = dice.Pick({1, 1, 2, 2, 2, 3}); left > 0 && 2 * network.npus <= most; --left)
    {
        const uint64_t room = std::clamp<uint64_t>(most / network.npus >> (left - 1), 2, 12);
        text += text.empty() ? "" : "_";
        text += DrawDimension(dice, dice.Roll(2, room), network);
    }
    drawn.Set("topology", text);
    return network;
}

} // namespace ns3::themis::soak
