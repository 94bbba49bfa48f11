// SPDX-License-Identifier: GPL-2.0-only

#include "model/topology/hierarchy.h"
#include "model/topology/links.h"
#include "model/topology/network-graph.h"
#include "refusal.h"

namespace ns3::themis
{

TEST(Topology, PresetsHave1024Npus)
{
    for (size_t i = 0; i < 6; ++i)
    {
        const std::string name = Topology::GetPresetNames().at(i);
        EXPECT_EQ(Topology::Parse(name).GetNNpus(), 1024);
        EXPECT_EQ(Topology::Parse(name).GetNDimensions(), name[0] - '0');
    }
    EXPECT_EQ(Topology::Parse("2d-sw_sw").GetName(), "2D-SW_SW");
}

TEST(Topology, FirstDimensionVariesFastest)
{
    const auto topology = Topology::Parse(" ring (4, 2Tbps, 0.02us) _ fc(3,1400gbps,700ns)");
    EXPECT_EQ(topology.GetName(), "Ring(4,2000Gbps,20ns)_FC(3,1400Gbps,700ns)");
    EXPECT_EQ(topology.GetCoordinate(9, 0), 1);
    EXPECT_EQ(topology.GetCoordinate(9, 1), 2);
    EXPECT_EQ(topology.GetPeer(9, 1, 0), 1);
}

TEST(Topology, CreditsAndTheNpuModelAreKept)
{
    const std::string text = "Ring(4,1Gbps,0ns,flow=credits)_Switch(2,1Gbps,0ns)";
    EXPECT_EQ(Topology::Parse(text).GetName(), text);
    EXPECT_EQ(GetNpuModel(Topology::Parse(text)), "");
    EXPECT_REFUSED(Topology::Parse("FC(2,1Gbps,0,flow=pfc)"), "ethernet, credits");

    const Topology slower = ScaleBandwidth(Topology::Parse("DGX-H100-SU"), 0.5);
    EXPECT_EQ(GetNpuModel(slower), "H100");
    const auto graph = GetGraph(slower);
    for (const GraphLink& link : graph->links)
    {
        EXPECT_EQ(link.credits, link.dimension == 0);
    }
}

TEST(Topology, RefusalsNameTheCause)
{
    EXPECT_REFUSED(Topology::Parse("3D"), "3D-SW_SW_SW_homo");
    EXPECT_REFUSED(Topology::Parse("FC(2,1Gbps,0)_Star(2,1Gbps,0)"),
                   "dimension 2: unknown kind 'Star'; choose from Ring, FC, Switch");
    for (const char* text :
         {"FC(2,1Gbps)", "FC(2,1Gbps,0", "FC(2,1Gbps,0)_", "FC(2,1Gbps,0)FC(2,1Gbps,0)", ")("})
    {
        EXPECT_REFUSED(Topology::Parse(text), "Kind(size,bandwidth,latency)");
    }
    EXPECT_REFUSED(Topology::Parse("FC(1,1Gbps,0)"), "at least 2 NPUs");
    EXPECT_REFUSED(Topology::Parse("FC(2,0Gbps,0)"), "bandwidth");
    EXPECT_REFUSED(Topology::Parse("FC(2,1Gbps,2s)"), "latency");
    EXPECT_REFUSED(Topology::Parse("Ring(65536,1Gbps,0)_Ring(65536,1Gbps,0)"), "131072 NPUs");
    EXPECT_REFUSED(Topology::Parse("FC(4096,1Gbps,0)"), "ports");
    EXPECT_REFUSED(Topology(std::vector(9, Dimension{Wiring::RING, 2, 1'000'000'000, 0})),
                   "9 dimensions");
}

TEST(Links, RoutesAreShortest)
{
    const auto topology = Topology::Parse("Ring(6,1Gbps,0)_FC(3,1Gbps,0)_Ring(5,1Gbps,0)");
    for (uint32_t from = 0; from < 90; ++from)
    {
        for (uint32_t to = 0; to < 90; ++to)
        {
            const auto around = [&](uint32_t d, uint32_t size) {
                const uint32_t ahead =
                    (topology.GetCoordinate(to, d) + size - topology.GetCoordinate(from, d)) % size;
                return std::min(ahead, size - ahead);
            };
            uint32_t hops = 0;
            for (uint32_t at = from; at != to && hops < 99; ++hops)
            {
                at = GetNextHop(topology, at, to).next;
            }
            ASSERT_EQ(hops, around(0, 6) + around(1, 3) + around(2, 5));
        }
    }
}

TEST(Hierarchy, FollowsTheDimensions)
{
    const auto topology = Topology::Parse("FC(4,1Gbps,0)_FC(4,1Gbps,0)_FC(2,1Gbps,0)");
    const auto describe = [&](const std::vector<uint32_t>& npus) {
        const Hierarchy hierarchy(topology, npus);
        std::ostringstream out;
        for (const Level& level : hierarchy.GetLevels())
        {
            out << level.size << (level.aligned ? " in " : " up to ") << level.dimension << ";";
        }
        return out.str();
    };
    EXPECT_EQ(describe({}), "4 in 0;4 in 1;2 in 2;");
    EXPECT_EQ(describe({1, 5, 9, 17, 21, 25}), "3 in 1;2 in 2;");
    EXPECT_EQ(describe({0, 1, 2, 3, 4, 5, 6, 7, 8, 9}), "2 in 0;5 up to 1;");
    EXPECT_EQ(describe({0, 1, 6, 7}), "2 in 0;2 up to 1;");
    EXPECT_EQ(describe({3}), "");
}

} // namespace ns3::themis
