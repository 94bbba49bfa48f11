// SPDX-License-Identifier: GPL-2.0-only

#include "model/transport/uet/load-balancers.h"
#include "model/transport/uet/nscc.h"

#include <gtest/gtest.h>
#include <set>

namespace ns3::themis
{

namespace
{

using Verdict = LoadBalancer::Verdict;

/// Three tiers of 1 us links at 100 Gb/s, with the sizes of the consortium's simulator.
const Nscc::Constants FAT_TREE(14.02272e-6, 12.5e9, 0.75 * 14.02272e-6, 4086, 64);

std::unique_ptr<LoadBalancer>
MakeBalancer(const char* name)
{
    return GetBalancers().Find(name)({16, 7, 0, 1});
}

std::multiset<uint32_t>
ChooseMany(LoadBalancer& balancer, int count)
{
    std::multiset<uint32_t> chosen;
    while (count-- > 0)
    {
        chosen.insert(balancer.Choose(0));
    }
    return chosen;
}

} // namespace

TEST(Nscc, HasTheConstantsThatUetHtsimPrints)
{
    EXPECT_NEAR(FAT_TREE.proportional, 1591.58e6, 0.01e6);
    EXPECT_NEAR(FAT_TREE.fair, 23873.7, 0.1);
    EXPECT_NEAR(FAT_TREE.steady, 716.21, 0.01);
    EXPECT_NEAR(FAT_TREE.fast, 0.29214, 1e-5);
    EXPECT_NEAR(Nscc(FAT_TREE).GetWindow(), 262926, 1);
}

TEST(Nscc, CutsOnlyForAMarkWithDelay)
{
    const double target = FAT_TREE.target;
    Nscc nscc(FAT_TREE);
    const double full = nscc.GetWindow();
    for (int i = 0; i < 5000; ++i)
    {
        nscc.Sample(FAT_TREE.rtt + 2 * target, true);
    }
    nscc.OnAck(1, 0, target / 2, true, 0);
    nscc.OnAck(1, 0, 2 * target, false, 0);
    EXPECT_EQ(nscc.GetWindow(), full);
    for (int twice = 0; twice < 2; ++twice) // It cuts once in a round trip.
    {
        nscc.OnAck(1, 0, 2 * target, true, 0);
        EXPECT_NEAR(nscc.GetWindow(), full * (1 - 0.8 / 2), 1);
    }
}

TEST(Nscc, DropsToWhatGotThroughUnlessItWasIdle)
{
    for (const bool idle : {false, true})
    {
        Nscc nscc(FAT_TREE);
        nscc.OnAck(1, 4150, 0, false, 0);
        nscc.OnAck(1 + 1e-6, 8300, 0, false, 0);
        if (idle)
        {
            nscc.OnRestart();
        }
        nscc.OnNack(2, 4150, FAT_TREE.rtt, false, 0);
        EXPECT_NEAR(nscc.GetWindow(), idle ? 262926 - 4150 : 8300, 1);
    }
}

TEST(LoadBalancers, ObliviousTakesEachEntropyOnceInARound)
{
    const auto balancer = MakeBalancer("oblivious");
    balancer->Hear(3, Verdict::TIMEOUT, 0);
    const std::multiset<uint32_t> chosen = ChooseMany(*balancer, 3 * 16);
    for (uint32_t entropy = 0; entropy < 16; ++entropy)
    {
        EXPECT_EQ(chosen.count(entropy), 3U);
    }
}

TEST(LoadBalancers, BitmapPassesOverATrimmedEntropyFourTimes)
{
    const auto balancer = MakeBalancer("bitmap");
    balancer->Hear(3, Verdict::TRIMMED, 0);
    EXPECT_EQ(ChooseMany(*balancer, 4 * 15 - 1).count(3), 0U);
    EXPECT_GE(ChooseMany(*balancer, 2 * 16).count(3), 1U);
}

TEST(LoadBalancers, RepsRecyclesTheLastEightAndFreezesAfterATimeout)
{
    const auto balancer = MakeBalancer("reps");
    for (uint32_t entropy = 0; entropy < 10; ++entropy)
    {
        balancer->Hear(entropy, Verdict::GOOD, 0);
    }
    for (uint32_t entropy = 2; entropy < 10; ++entropy)
    {
        EXPECT_EQ(balancer->Choose(0), entropy);
    }
    balancer->Hear(15, Verdict::TIMEOUT, 0);
    const std::multiset<uint32_t> frozen = ChooseMany(*balancer, 80);
    EXPECT_EQ(std::set(frozen.begin(), frozen.end()), (std::set<uint32_t>{2, 3, 4, 5, 6, 7, 8, 9}));
    balancer->Hear(2, Verdict::GOOD, 0.011);
    EXPECT_GT(*ChooseMany(*balancer, 80).rbegin(), 9U);
}

TEST(LoadBalancers, MixedRecyclesEveryGoodEntropy)
{
    const auto balancer = MakeBalancer("mixed");
    for (int i = 0; i < 20; ++i)
    {
        balancer->Hear(5, Verdict::GOOD, 0);
    }
    EXPECT_EQ(ChooseMany(*balancer, 20 + 16).count(5), 21U);
}

} // namespace ns3::themis
