// SPDX-License-Identifier: GPL-2.0-only

#include "helper/files/output-file.h"
#include "model/core/text.h"
#include "model/fabric/flowlet-table.h"
#include "model/topology/links.h"
#include "model/topology/routes.h"
#include "refusal.h"

#include "ns3/themis-topology-helper.h"

namespace ns3::themis
{

namespace
{

using RateCounts = std::map<uint64_t, uint32_t>;

/// \return how many links of a dimension have each rate, in Gb/s
RateCounts
CountRates(const std::string& text, uint32_t dimension)
{
    const auto graph = GetGraph(Topology::Parse(text));
    RateCounts counts;
    for (const GraphLink& link : graph->links)
    {
        if (link.dimension == dimension)
        {
            EXPECT_EQ(link.rateBps % 1'000'000'000, 0);
            ++counts[link.rateBps / 1'000'000'000];
        }
    }
    return counts;
}

/// Follows every equal path. \return the most global links or datelines on any
uint32_t
WalkRoutes(Routes& routes, uint32_t node, uint32_t to, uint32_t linksLeft)
{
    if (node == to || linksLeft == 0)
    {
        EXPECT_EQ(node, to);
        return 0;
    }
    uint32_t most = 0;
    const std::vector<uint32_t> ports = routes.ListPorts(node, to);
    EXPECT_FALSE(ports.empty());
    for (const uint32_t port : ports)
    {
        const GraphLink& link = routes.GetLink(node, port);
        const bool back = link.nodes[1] == node;
        EXPECT_TRUE(link.nodes[back] == node && link.ports[back] == port);
        EXPECT_TRUE(routes.IsUsable(node, port));
        most = std::max(most,
                        link.dateline + WalkRoutes(routes, link.nodes[!back], to, linksLeft - 1));
    }
    return most;
}

const std::string SERVERS_OF_4 = "Switch(4,800Gbps,1us)_";

} // namespace

TEST(Routes, EveryPathArrivesAndTheFirstIsThePlannersOwn)
{
    for (const std::string& text : std::vector<std::string>{
             "Mesh(3x2x4,600Gbps,1us)_Switch(2,100Gbps,1us,planes=2)",
             "Mesh(3,100Gbps,1us)_Dragonfly(12,100Gbps,1us,leaf=2,routers=2,globals=1,planes=2)",
             "Dragonfly(72,100Gbps,1us,leaf=2,routers=4,globals=2)",
             "Dragonfly(24,100Gbps,1us,leaf=2,routers=3,globals=4)_Ring(3,100Gbps,1us)",
             "Dragonfly(24,100Gbps,1us,leaf=1,routers=4,globals=3)",
             SERVERS_OF_4 + "Clos(5,100Gbps,4us,leaf=2,spines=3,tor=shared,planes=2)",
             SERVERS_OF_4 + "Clos(4,100Gbps,4us,leaf=2,spines=2,tor=shared,cross-rail=nvlink)",
             SERVERS_OF_4 + "FatTree(7,100Gbps,6us,leaf=2,spines=2,pod=2,cores=4,tor=shared)",
             SERVERS_OF_4 + "Rail(5,100Gbps,4us,leaf=2,spines=2,cross-rail=spines)",
             Concat("FC(2,100Gbps,1us)_Mesh(3,100Gbps,1us)",
                    "_Rail(2,100Gbps,4us,leaf=2,spines=1,cross-rail=spines)",
                    "_Clos(2,100Gbps,4us,leaf=1,spines=1,tor=shared)")})
    {
        SCOPED_TRACE(text);
        const Topology topology = Topology::Parse(text);
        Routes routes(topology);
        for (uint32_t pair = 0; pair < topology.GetNNpus() * topology.GetNNpus(); ++pair)
        {
            const uint32_t from = pair / topology.GetNNpus();
            const uint32_t to = pair % topology.GetNNpus();
            uint32_t links = 0;
            double latency = 0;
            for (uint32_t at = from; at != to; at = GetNextHop(topology, at, to).next)
            {
                links += GetNextHop(topology, at, to).links;
                latency += GetNextHop(topology, at, to).latencyPs;
            }
            WalkRoutes(routes, from, to, links + 1);
            const std::vector<const GraphLink*> path = routes.Trace(from, to);
            for (const GraphLink* link : path)
            {
                latency -= link->delayPs;
            }
            ASSERT_EQ(path.size(), links) << from << " to " << to;
            ASSERT_NEAR(latency, 0, 1e-3);
        }
    }
}

TEST(Routes, ADragonflyJoinsEachPairOfGroupsAlike)
{
    for (uint32_t groups = 2; groups <= 13; ++groups)
    {
        const auto graph = GetGraph(Topology::Parse(
            Concat("Dragonfly(", 8 * groups, ",1Gbps,0,leaf=2,routers=4,globals=3)")));
        std::map<std::pair<uint32_t, uint32_t>, uint32_t> pairs;
        std::map<uint32_t, uint32_t> ports;
        for (const GraphLink& link : graph->links)
        {
            if (link.dateline)
            {
                ++pairs[{(link.nodes[0] - graph->npus) / 4, (link.nodes[1] - graph->npus) / 4}];
                EXPECT_LE(++ports[link.nodes[0]], 3);
                EXPECT_LE(++ports[link.nodes[1]], 3);
            }
        }
        EXPECT_EQ(pairs.size(), groups * (groups - 1) / 2);
        for (const auto& [pair, links] : pairs)
        {
            EXPECT_EQ(links, 4 * 3 / (groups - 1));
        }
    }
}

TEST(Routes, AFailedLinkOfADragonflyDivertsOnlyItsOwnTraffic)
{
    const Topology topology = Topology::Parse("Dragonfly(20,1Gbps,0,leaf=1,routers=4,globals=1)");
    Routes healthy(topology);
    const std::vector<GraphLink>& links = healthy.GetNetwork().links;
    for (uint32_t failed = 0; failed < links.size(); ++failed)
    {
        Routes routes(topology);
        routes.SetUsable(failed, false);
        for (uint32_t pair = 0; pair < 400 && links[failed].nodes[0] >= 20; ++pair)
        {
            const std::vector<const GraphLink*> path = healthy.Trace(pair / 20, pair % 20);
            const bool spared = std::count(path.begin(), path.end(), &links[failed]) == 0;
            EXPECT_LE(WalkRoutes(routes, pair / 20, pair % 20, spared ? path.size() : 8),
                      spared ? 1 : 2);
        }
    }
}

TEST(Routes, AMeshGoesRoundAFailedLinkByTwoMore)
{
    const Topology topology = Topology::Parse("FC(2,1Gbps,0)_Mesh(3x1x4,1Gbps,0)_FC(2,1Gbps,0)");
    Routes healthy(topology);
    const std::vector<GraphLink>& links = healthy.GetNetwork().links;
    for (uint32_t failed = 0; failed < links.size(); ++failed)
    {
        Routes routes(topology);
        routes.SetUsable(failed, false);
        for (uint32_t pair = 0; pair < 48 * 48 && links[failed].dimension % 4 != 0; ++pair)
        {
            const std::vector<const GraphLink*> path = healthy.Trace(pair / 48, pair % 48);
            const bool spared = std::count(path.begin(), path.end(), &links[failed]) == 0;
            WalkRoutes(routes, pair / 48, pair % 48, path.size() + (spared ? 0 : 2));
        }
    }
}

TEST(Routes, TiersHaveTheRatesOfTheirOversubscription)
{
    const std::string tree = "FatTree(128,100Gbps,6us,leaf=4,spines=4,pod=4,cores=4";
    EXPECT_EQ(CountRates(tree + ")", 0), (RateCounts{{100, 128 + 128}, {400, 32}}));
    EXPECT_EQ(CountRates(tree + ",core-oversub=4)", 0), (RateCounts{{100, 128 + 128 + 32}}));
    EXPECT_EQ(CountRates(tree + ",oversub=2,core-oversub=8)", 0),
              (RateCounts{{100, 128}, {50, 128}, {25, 32}}));
    // Four leaves, each with two servers of four NICs.
    EXPECT_EQ(CountRates(SERVERS_OF_4 + "Clos(8,100Gbps,1us,leaf=2,spines=2,tor=shared)", 1),
              (RateCounts{{100, 32}, {400, 8}}));
    EXPECT_EQ(CountRates("Mesh(4x3,400Gbps,1us)", 0), (RateCounts{{100, 3 * 3}}));
}

TEST(Routes, PresetsHaveThePublishedLinks)
{
    EXPECT_EQ(CountRates("HPN(servers=1920)", 1), (RateCounts{{200, 2 * 15360}, {400, 240 * 60}}));
    EXPECT_EQ(CountRates("rail-only(servers=4)", 1), (RateCounts{{400, 32}}));
    EXPECT_EQ(CountRates("MI300X", 0), (RateCounts{{8 * 64, 28}}));
    EXPECT_EQ(CountRates("MI300X(gpus=4)", 0), (RateCounts{{8 * 64, 6}}));
    EXPECT_EQ(CountRates("TPU-v5p(4x4x8)", 2), (RateCounts{{8 * 90, 128}}));
    EXPECT_EQ(CountRates("TPU-v5p(2x2x4)", 0), (RateCounts{{8 * 90, 8}}));
    EXPECT_EQ(CountRates("TPU-v5p(2x2x4)", 2), (RateCounts{{8 * 90, 12}}));
    EXPECT_EQ(Topology::Parse("trainium2").GetNNpus(), 64);
    EXPECT_NEAR(SumBandwidth(Topology::Parse("Trainium2")) / 8 / (1 << 30), 512 + 128, 0.1);
}

TEST(Routes, SpellingsReadBackAndLengthsAreLatencies)
{
    for (const std::string& text : std::vector<std::string>{
             "Mesh(5,100Gbps,1us)",
             "Dragonfly(12,100Gbps,1us,leaf=2,routers=2,globals=1,route=ugal)",
             SERVERS_OF_4 +
                 "Clos(4,100Gbps,4us,leaf=2,spines=2,oversub=1,tor=shared,cross-rail=nvlink)",
             SERVERS_OF_4 + "Rail(4,100Gbps,4us,leaf=2,spines=2,oversub=1,cross-rail=spines)"})
    {
        EXPECT_EQ(Topology::Parse(text).GetName(), text);
    }
    EXPECT_EQ(Topology::Parse("Switch(2,1Gbps,1000km)").GetName(), "Switch(2,1Gbps,5ms)");
    EXPECT_EQ(Topology::Parse("Switch(2,1Gbps,2.4 m)").GetName(), "Switch(2,1Gbps,12ns)");
    EXPECT_EQ(Topology::Parse("Switch(2,1Gbps,2ms)").GetName(), "Switch(2,1Gbps,2ms)");
}

TEST(Routes, WhatCannotBeWiredIsRefused)
{
    for (const auto& [text, cause] : std::map<std::string, std::string>{
             {"Dragonfly(70,1Gbps,0,leaf=2,routers=4,globals=2)", "multiple of a group's 8"},
             {"Dragonfly(80,1Gbps,0,leaf=2,routers=4,globals=2)", "only 9 can all be joined"},
             {"Dragonfly(16,1Gbps,0,leaf=2,routers=4,globals=2,route=ugal)", "at least 3 groups"},
             {"Dragonfly(4096,1Gbps,0,leaf=1,routers=4096,globals=1)", "ports, beyond the limit"},
             {"Clos(4,1Gbps,0,leaf=2,spines=2,tor=shared)", "within the server before it"},
             {SERVERS_OF_4 + "Clos(4,1Gbps,0,leaf=2,spines=2,cross-rail=spines)", "rails share"},
             {"Clos(4,1Gbps,0,leaf=2,spines=2,core-oversub=2)", "core-oversub"},
             {"Mesh(4x4,1Gbps,0,planes=2)", "planes"},
             {"Switch(2,1Gbps,-1km)", "-1"},
             {"TPU-v5p(4x4)", "three sides"},
             {"Trainium2(servers=6)", "multiple of 4"},
             {"MI300X(gpus=9)", "gpus"}})
    {
        const std::string spelling = text;
        EXPECT_REFUSED(Topology::Parse(spelling), cause);
    }
}

TEST(Flowlets, APortLastsUntilTheFirstLongerGap)
{
    FlowletTable table(10);
    uint32_t choices = 0;
    const auto choose = [&] { return ++choices; };
    EXPECT_EQ(table.Follow(7, 0, choose), 1);
    EXPECT_EQ(table.Follow(7, 10, choose), 1);
    for (uint64_t other = 100; other < 2100; ++other) // These fill the table several times over.
    {
        table.Follow(other, 20, choose);
    }
    EXPECT_EQ(table.Follow(7, 20, choose), 1);
    EXPECT_EQ(table.Follow(7, 31, choose), 2002);
}

TEST(Drawing, AScriptDrawsBeforeItInstalls)
{
    const std::filesystem::path path = MakeDraftPath(testing::TempDir() + "mesh").string() + ".svg";
    TopologyHelper(Topology::Parse("Mesh(3x2,400Gbps,1us)")).Draw(path);
    EXPECT_NE(ReadFile(path).find("4 links in dimension 1: 100 Gb/s"), std::string::npos);
    std::filesystem::remove(path);
}

} // namespace ns3::themis
