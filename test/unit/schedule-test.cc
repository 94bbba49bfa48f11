// SPDX-License-Identifier: GPL-2.0-only

#include "model/schedule/planner.h"
#include "model/schedule/schedulers.h"
#include "refusal.h"

namespace ns3::themis
{

namespace
{

PlanSettings
AsInThePaper()
{
    PlanSettings settings;
    settings.chunks = 64;
    settings.window = 8;
    return settings;
}

std::shared_ptr<const Plan>
MakePlan(const Topology& topology,
         uint64_t bytes,
         const PlanSettings& settings = AsInThePaper(),
         CollectiveKind kind = CollectiveKind::ALL_REDUCE)
{
    return Planner(topology).GetPlan(std::make_shared<Hierarchy>(topology),
                                     {kind, bytes},
                                     settings);
}

Topology
WithoutLatency(const Topology& topology)
{
    std::vector<Dimension> dimensions;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        dimensions.push_back(topology.GetDimension(d));
        dimensions.back().latencyPs = 0;
    }
    return Topology(dimensions);
}

std::vector<int>
GetFirstLevels(const Plan& plan)
{
    std::vector<int> levels;
    levels.reserve(plan.chunks.size());
    for (const ChunkPlan& chunk : plan.chunks)
    {
        levels.push_back(chunk.order[0]);
    }
    return levels;
}

} // namespace

TEST(Splitter, CutsEvenlyAndLeavesNoChunkEmpty)
{
    std::vector<uint64_t> ends;
    Plan plan;
    AppendChunks(plan, SplitIntoChunks(14, 4, 1));
    for (const ChunkPlan& chunk : plan.chunks)
    {
        EXPECT_EQ(chunk.bytes.begin, ends.empty() ? 0 : ends.back());
        ends.push_back(chunk.bytes.end);
    }
    EXPECT_EQ(ends, (std::vector<uint64_t>{3, 6, 10, 14}));
    EXPECT_EQ(SplitIntoChunks(3, 64, 1).size(), 3);
}

TEST(LatencyModel, GivesTheTextbookCosts)
{
    const auto topology =
        Topology::Parse("Ring(5,800Gbps,20ns)_FC(8,1400Gbps,700ns)_Switch(16,400Gbps,1us)");
    const auto plan = MakePlan(topology, 1000);
    const LatencyModel model(topology, *plan);
    const double steps[] = {4, 1, 4};
    for (uint32_t d = 0; d < 3; ++d)
    {
        const Dimension& dimension = topology.GetDimension(d);
        EXPECT_DOUBLE_EQ(model.GetFixedDelay(d), steps[d] * dimension.latencyPs);
        EXPECT_NEAR(model.GetTransferTime(d, 1e6),
                    8e18 * (dimension.size - 1) / dimension.size / dimension.bandwidthBps,
                    1e-3);
    }
}

TEST(LatencyModel, CountsOnlyTheLinksThatAGroupUses)
{
    const auto topology = Topology::Parse("FC(8,700Gbps,0)");
    const auto pair = std::make_shared<Hierarchy>(topology, std::vector<uint32_t>{2, 5});
    const auto plan = Planner(topology).GetPlan(pair, {CollectiveKind::ALL_REDUCE, 1000}, {});
    const LatencyModel model(topology, *plan);
    EXPECT_DOUBLE_EQ(model.GetTransferTime(0, 1e6), 8e12 * 0.5e6 / 100e9);
}

/// The worked example of the Themis paper.
TEST(Themis, FourByFour)
{
    const auto topology = Topology::Parse("FC(4,1200Gbps,0)_FC(4,600Gbps,0)");
    const double unit = 48e6 * 4178 / 4096 * 8e12 / 1200e9;
    PlanSettings settings;
    settings.chunks = 4;
    settings.window = 1;
    const auto themis = MakePlan(topology, 256'000'000, settings);
    EXPECT_EQ(GetFirstLevels(*themis), (std::vector{0, 1, 0, 0}));
    EXPECT_NEAR(themis->schedule.predictedPs / unit, 7, 0.001);
    settings.scheduler = "baseline";
    const auto baseline = MakePlan(topology, 256'000'000, settings);
    EXPECT_EQ(GetFirstLevels(*baseline), std::vector(4, 0));
    EXPECT_NEAR(baseline->schedule.predictedPs / unit, 8, 0.001);
}

/// MiB that an NPU sends in each dimension in ASTRA-sim 1.0, with all loads starting at zero.
TEST(Themis, SpreadsBytesAsItsAuthorsSimulatorDoes)
{
    // The last two dimensions of the second network are alike, and ASTRA-sim has them swapped.
    const std::vector<std::vector<double>> expected = {{118.2861, 81.5186},
                                                       {67.9779, 65.2405, 66.5863},
                                                       {113.4796, 57.7850, 28.5400},
                                                       {106.1066, 61.5692, 32.1289},
                                                       {82.3608, 66.6870, 34.2224, 16.5344},
                                                       {92.9443, 43.3228, 38.6719, 24.8657}};
    for (size_t i = 0; i < expected.size(); ++i)
    {
        const Topology topology = WithoutLatency(Topology::Parse(Topology::GetPresetNames()[i]));
        const auto plan = MakePlan(topology, 100 << 20);
        std::vector<double> sent(topology.GetNDimensions());
        for (const ChunkPlan& chunk : plan->chunks)
        {
            double held = 100.0 / 64;
            for (uint8_t d : chunk.order)
            {
                const double kept = held / topology.GetDimension(d).size;
                sent[d] += 2 * (held - kept);
                held = kept;
            }
        }
        for (size_t d = 0; d < sent.size(); ++d)
        {
            EXPECT_NEAR(sent[d], expected[i][d], 5e-5) << topology.GetName();
        }
    }
}

TEST(Themis, KeepsTheBaselineOrderBelowTheThreshold)
{
    // A sixteenth of the chunk takes 1600 B / 2 / (8 Gb/s) = 800 ns.
    PlanSettings settings = AsInThePaper();
    settings.chunks = 1;
    EXPECT_EQ(
        GetFirstLevels(
            *MakePlan(Topology::Parse("FC(2,8Gbps,799ns)_FC(2,8Gbps,0)"), 25'600, settings))[0],
        0);
    EXPECT_EQ(
        GetFirstLevels(
            *MakePlan(Topology::Parse("FC(2,8Gbps,801ns)_FC(2,8Gbps,0)"), 25'600, settings))[0],
        1);
}

TEST(Themis, AllGatherEndsInTheLeastLoadedDimension)
{
    PlanSettings settings = AsInThePaper();
    settings.chunks = 1;
    const auto topology = Topology::Parse("FC(2,8Gbps,1ms)_FC(2,8Gbps,0)");
    const auto plan = MakePlan(topology, 1000, settings, CollectiveKind::ALL_GATHER);
    EXPECT_EQ(plan->schedule.admissions[1].at(0).position, 1);
}

TEST(Predictor, ScfTakesTheSmallestAndFifoTheOldest)
{
    PlanSettings settings;
    settings.scheduler = "baseline";
    settings.chunks = 3;
    settings.window = 1;
    for (auto [intra, chunks] :
         {std::pair("fifo", std::vector{0, 1, 2, 0, 1, 2}), {"scf", {0, 0, 1, 1, 2, 2}}})
    {
        settings.intra = intra;
        const auto plan = MakePlan(Topology::Parse("FC(2,8Gbps,0)"), 3000, settings);
        std::vector<int> order;
        for (const Stage& stage : plan->schedule.admissions[0])
        {
            order.push_back(static_cast<int>(stage.chunk));
        }
        EXPECT_EQ(order, chunks);
    }
}

TEST(Planner, KeepsItsPlans)
{
    const auto topology = Topology::Parse("2D-SW_SW");
    const auto hierarchy = std::make_shared<Hierarchy>(topology);
    Planner planner(topology);
    const auto get = [&](uint64_t bytes) {
        return planner.GetPlan(hierarchy, {CollectiveKind::ALL_REDUCE, bytes}, {});
    };
    const auto first = get(1000);
    EXPECT_NE(get(1001), first);
    EXPECT_EQ(get(1000), first);
}

TEST(Planner, RefusesWhatTheClockCannotHold)
{
    EXPECT_REFUSED(MakePlan(Topology::Parse("FC(2,1Mbps,0)"), 1ULL << 40),
                   "days of simulated time");
}

} // namespace ns3::themis
