// SPDX-License-Identifier: GPL-2.0-only

#include "model/schedule/bound.h"
#include "model/schedule/epochs.h"
#include "model/schedule/split.h"
#include "refusal.h"

#include <numeric>
#include <random>

namespace ns3::themis
{

namespace
{

std::shared_ptr<const Plan>
MakePlan(Planner& planner, const std::string& scheduler, uint32_t chunks, uint32_t window = 0)
{
    PlanSettings settings;
    settings.scheduler = scheduler;
    settings.chunks = chunks;
    settings.window = window;
    return planner.GetPlan(std::make_shared<Hierarchy>(planner.GetTopology()),
                           {CollectiveKind::ALL_REDUCE, 64 << 20},
                           settings);
}

const char* const TWO_SWITCHES = "Switch(2,800Gbps,700ns)_Switch(2,800Gbps,1us)";

/// The NPUs that differ only outside a set of dimensions must get their data out through that set.
double
FindTightestCut(const std::vector<uint32_t>& sizes, const std::vector<double>& bytesPerPs)
{
    double tightest = 0;
    for (uint32_t set = 1; set < 1U << sizes.size(); ++set)
    {
        std::array<double, 2> npus = {1, 1};
        double rate = 0;
        for (size_t d = 0; d < sizes.size(); ++d)
        {
            npus[(set >> d) & 1] *= sizes[d];
            rate += (set >> d) & 1 ? bytesPerPs[d] : 0;
        }
        tightest = std::max(tightest, (1 - 1 / npus[1]) / npus[0] / rate);
    }
    return tightest;
}

class Spoiler : public CollectiveScheduler
{
  public:
    explicit Spoiler(std::function<void(Chunks&)> spoil)
        : m_spoil(std::move(spoil))
    {
    }

    void Order(const LevelCosts& /* levels */, Chunks& chunks) const override
    {
        m_spoil(chunks);
    }

  private:
    std::function<void(Chunks&)> m_spoil;
};

} // namespace

TEST(Split, ReachesTheTightestCut)
{
    std::mt19937 dice(1);
    for (int round = 0; round < 1000; ++round)
    {
        std::vector<uint32_t> sizes;
        std::vector<double> rates;
        LevelCosts levels;
        for (uint32_t d = 0, count = 1 + dice() % 8; d < count; ++d)
        {
            sizes.push_back(2 + dice() % (round % 2 == 0 ? 3 : 15));
            rates.push_back(
                std::exp2(-static_cast<double>(dice() % (round % 3 == 0 ? 200 : 30)) / 10));
            levels.push_back({d, sizes[d], (1 - 1.0 / sizes[d]) / rates[d], 0});
        }
        const double expected = 1e6 * FindTightestCut(sizes, rates);
        const Split split = SolveSplit(levels, 1e6);
        ASSERT_NEAR(split.busiestPs, expected, expected * 1e-5) << round;
        std::vector<double> loads(levels.size());
        double parts = 0;
        for (const Split::Share& share : split.shares)
        {
            parts += share.part;
            for (size_t d = 0; d < loads.size(); ++d)
            {
                loads[d] += 1e6 * share.part * GetLoads(levels, share.order)[d];
            }
        }
        EXPECT_NEAR(parts, 1, 1e-6) << round;
        EXPECT_NEAR(*std::max_element(loads.begin(), loads.end()), expected, expected * 1e-4)
            << round;
    }
}

TEST(Split, LeavesABookedLevelAlone)
{
    const Split split = SolveSplit({{0, 4, 1, 0}, {1, 4, 1, 0}}, 100, {0, 200});
    ASSERT_EQ(split.shares.size(), 1);
    EXPECT_EQ(split.shares[0].order, (std::vector<uint8_t>{0, 1}));
    EXPECT_NEAR(split.busiestPs, 225, 1e-6);
}

TEST(Bound, IsSetByADimensionThatCannotBeSpared)
{
    // Even a chunk that takes dimension 2 last sends it 1/2 x 1/2 of its bytes, each way.
    const auto topology = Topology::Parse("Switch(2,800Gbps,0)_Switch(2,8Gbps,0)");
    EXPECT_NEAR(
        GetLowerBound(topology, Hierarchy(topology), {CollectiveKind::ALL_REDUCE, 4000}, false),
        2 * 1000 * 1000,
        1e-3);
}

TEST(Search, IsRepeatableAndKeepsTheUsersWindow)
{
    Planner one(Topology::Parse(TWO_SWITCHES));
    Planner other(Topology::Parse(TWO_SWITCHES));
    const auto plan = MakePlan(one, "optimal", 3, 5);
    EXPECT_EQ(plan->window, 5);
    EXPECT_EQ(plan->chunks.size(), 3);
    EXPECT_EQ(plan->chunks.back().bytes.end, 64 << 20);
    EXPECT_EQ(plan->schedule.predictedPs, MakePlan(other, "optimal", 3, 5)->schedule.predictedPs);
    EXPECT_GT(plan->schedule.predictedPs, plan->boundPs);
    EXPECT_LT(plan->schedule.predictedPs, MakePlan(one, "themis", 3, 5)->schedule.predictedPs);
}

TEST(Revision, KeepsWhatHasStartedAndSparesTheSlowDimension)
{
    Planner planner(Topology::Parse(TWO_SWITCHES));
    const auto plan = MakePlan(planner, "adaptive", 32);
    const Epoch& epoch = plan->epochs.front();
    ASSERT_LT(epoch.chunks, 32);
    const auto revised = planner.GetRevision(plan, 0, {{1, 0.1}});
    for (size_t level = 0; level < 2; ++level)
    {
        for (uint32_t i = 0; i < epoch.ends[level]; ++i)
        {
            const Stage& was = plan->schedule.admissions[level][i];
            const Stage& is = revised->schedule.admissions[level][i];
            EXPECT_EQ(std::pair(is.chunk, is.position), std::pair(was.chunk, was.position));
            EXPECT_EQ(revised->chunks[is.chunk].bytes.end, plan->chunks[is.chunk].bytes.end);
            EXPECT_LT(is.chunk, epoch.chunks);
        }
        EXPECT_EQ(revised->schedule.admissions[level].size(), 64);
        EXPECT_GE(revised->epochs.front().ends[level], epoch.ends[level]);
    }
    uint64_t slowFirst = 0;
    for (size_t i = epoch.chunks; i < 32; ++i)
    {
        slowFirst += revised->chunks[i].order[0] == 1 ? revised->chunks[i].bytes.GetSize() : 0;
    }
    EXPECT_LT(slowFirst, 1 << 20);
}

TEST(Outlook, IgnoresNoiseAndSilence)
{
    const Hierarchy members(Topology::Parse("Ring(2,8Gbps,0)_Ring(2,8Gbps,0)_Ring(2,8Gbps,0)"));
    const auto update = [&](const Rates& measured, bool midway) {
        return UpdateOutlook({{1, 0.5, 0.25}},
                             {{{measured[0]}}, {{measured[1]}}, {{measured[2]}}},
                             members,
                             midway)
            .rates;
    };
    EXPECT_EQ(update({0.95, 0, 0.27}, false), (Rates{1, 0.5, 0.25}));
    EXPECT_EQ(update({0.251, 0.97, 0.5}, true), (Rates{0.25, 1, 0.5}));
}

TEST(Outlook, FindsASlowNpuWhereItsSlowGroupsCross)
{
    const Hierarchy members(Topology::Parse("Switch(4,8Gbps,0)_Switch(4,8Gbps,0)"));
    std::vector<uint32_t> ranks(16);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::mt19937 dice(1);
    for (int round = 0; round < 20; ++round)
    {
        // All of its groups' members see NPU 6 as slow, in whatever order they are heard, and
        // however often.
        std::shuffle(ranks.begin(), ranks.end(), dice);
        std::vector<Readings> measured(2);
        for (uint32_t i = 0; i < 20; ++i)
        {
            const uint32_t rank = ranks[i % 16];
            measured[0].Merge({{rank / 4 == 1 ? 0.25 : 1, rank}}, members.GetLevels()[0]);
            measured[1].Merge({{rank % 4 == 2 ? 0.5 : 1, rank}}, members.GetLevels()[1]);
        }
        const Outlook outlook = UpdateOutlook({{1, 1}}, measured, members, false);
        EXPECT_EQ(outlook.laggard, 6);
        EXPECT_EQ(outlook.laggardRates, (Rates{0.25, 0.5}));
        EXPECT_EQ(outlook.rates, (Rates{1, 1}));
    }
}

TEST(UserScheduler, IsHeldToTheRules)
{
    const std::vector<std::pair<const char*, std::function<void(Chunks&)>>> spoilers = {
        {"in all", [](Chunks& chunks) { chunks.pop_back(); }},
        {"gave chunk 1 0 of", [](Chunks& chunks) { chunks[1].bytes = 0; }},
        {"each of the levels",
         [](Chunks& chunks) {
             chunks[0].order = {1, 1};
         }},
        {"each of the levels", [](Chunks& chunks) { chunks[0].order = {0}; }}};
    Planner planner(Topology::Parse(TWO_SWITCHES));
    for (size_t i = 0; i < spoilers.size(); ++i)
    {
        const std::string name = Concat("spoiler-", i);
        RegisterScheduler(name, std::make_shared<Spoiler>(spoilers[i].second));
        EXPECT_REFUSED(MakePlan(planner, name, 4), spoilers[i].first);
    }
    EXPECT_REFUSED(RegisterScheduler("Themis", std::make_shared<Spoiler>(nullptr)), "must be new");
}

} // namespace ns3::themis
