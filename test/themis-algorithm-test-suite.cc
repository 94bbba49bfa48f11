// SPDX-License-Identifier: GPL-2.0-only

#include "model/algorithm/algorithm.h"
#include "model/core/text.h"
#include "model/workload/graph/skew.h"
#include "testbed.h"

#include "ns3/boolean.h"
#include "ns3/string.h"
#include "ns3/themis-error.h"
#include "ns3/uinteger.h"

#include <numeric>

namespace ns3::themis
{

namespace
{

using Kind = CollectiveKind;

std::vector<Kind>
ListKinds()
{
    std::vector<Kind> kinds;
    for (int kind = 0; kind <= static_cast<int>(Kind::BARRIER); ++kind)
    {
        kinds.push_back(static_cast<Kind>(kind));
    }
    return kinds;
}

void
Install(Testbed& bed, const std::string& algorithm, uint32_t chunks, uint32_t window = 8)
{
    bed.fabric.SetSwitchAttribute("Fidelity", StringValue("train"));
    bed.npus.SetAttribute("Algorithm", StringValue(algorithm));
    bed.npus.SetAttribute("Chunks", UintegerValue(chunks));
    bed.npus.SetAttribute("Window", UintegerValue(window));
    bed.npus.SetAttribute("Verify", BooleanValue(true));
    bed.Install();
}

Collective
Make(Kind kind, uint64_t bytes, uint32_t root = 0, const Communicator& communicator = {})
{
    return {kind, bytes, communicator, 128, 0, root};
}

Communicator
TakeFirst(uint32_t count)
{
    std::vector<uint32_t> npus(count);
    std::iota(npus.begin(), npus.end(), 0);
    return Communicator(npus);
}

/// \return the seconds of one verified collective, or 0 if it fails
double
Measure(const std::string& topology,
        const std::string& algorithm,
        const Collective& collective,
        uint32_t chunks)
{
    Testbed bed(topology);
    Install(bed, algorithm, chunks);
    bed.IssueAll(collective);
    Simulator::Run();
    return bed.finished == bed.issued ? bed.end : 0;
}

/// So many message latencies and sendings of the whole buffer.
struct Form
{
    double latencies;
    double buffers;
};

/// \return the time of one chunk on a full mesh, whose links never share; nothing for the trees
/// with uneven depth
std::optional<Form>
GetClosedForm(const std::string& name, Kind kind, double n)
{
    const double radix = name == "direct" ? n : name == "knomial" ? 4 : name == "knomial8" ? 8 : 2;
    const double rounds = std::ceil(std::log(n) / std::log(radix) - 1e-9);
    const bool full = std::pow(radix, rounds) == n;
    const bool chain = name == "ring" || name == "chain";
    const Algorithm& algorithm = GetAlgorithms().Find(name);
    if (kind == Kind::ALL_REDUCE)
    {
        const auto half =
            algorithm.spread
                ? std::nullopt
                : GetClosedForm(name,
                                algorithm.reduceScatter ? Kind::REDUCE_SCATTER : Kind::REDUCE,
                                n);
        return half ? std::optional(Form{2 * half->latencies, 2 * half->buffers}) : std::nullopt;
    }
    if (kind == Kind::BROADCAST || kind == Kind::REDUCE)
    {
        if (name == "scatter-allgather")
        { // The root does not wait for its scatter to arrive.
            return kind == Kind::BROADCAST ? std::optional(Form{n - 1, 2 * (n - 1) / n})
                                           : std::nullopt;
        }
        if (name == "double-tree")
        {
            return std::nullopt;
        }
        return chain  ? Form{n - 1, n - 1}
               : full ? std::optional(Form{rounds, rounds})
                      : std::nullopt;
    }
    if (kind == Kind::SCATTER || kind == Kind::GATHER)
    {
        return chain  ? Form{n - 1, (n - 1) / 2}
               : full ? std::optional(Form{rounds, (n - 1) / n / (radix - 1)})
                      : std::nullopt;
    }
    if (name == "ring" || name == "one-way-ring" || name == "line")
    {
        return Form{n - 1,
                    (n - 1) / n / (kind == Kind::ALL_TO_ALL || n == 2 || name != "ring" ? 1 : 2)};
    }
    return name == "direct" ? Form{1, 1 / n} : Form{rounds, (n - 1) / n};
}

THEMIS_TEST(EveryAlgorithmVerifiesOnEveryGroupAndRoot)
{
    for (const std::string& name : GetAlgorithms().GetNames())
    {
        Testbed bed("Switch(17,400Gbps,100ns)");
        Install(bed, name, 2);
        Dice dice(1);
        for (Kind kind : ListKinds())
        {
            for (uint32_t size = 1; size <= 17 && GetAlgorithms().Find(name).Find(kind); ++size)
            {
                for (uint32_t root = 0; root < (IsRooted(kind) ? size : 3); ++root)
                {
                    const std::array<uint64_t, 4> awkward = {1,
                                                             size + 1,
                                                             4097,
                                                             dice.Roll(1, 30'000)};
                    bed.IssueAll(Make(kind,
                                      awkward[(root + size) % 4],
                                      IsRooted(kind) ? root : 0,
                                      TakeFirst(size)));
                }
                Simulator::Run();
                NS_TEST_ASSERT_MSG_EQ(bed.failure,
                                      "",
                                      name << " " << ToString(kind) << " of " << size);
                NS_TEST_ASSERT_MSG_EQ(bed.finished,
                                      bed.issued,
                                      name << " " << ToString(kind) << " of " << size);
            }
        }
    }
}

THEMIS_TEST(EveryAlgorithmTakesItsClosedForm)
{
    constexpr double LATENCY = 5e-6;
    for (const std::string& name : GetAlgorithms().GetNames())
    {
        for (Kind kind : ListKinds())
        {
            for (uint32_t n = 2; n <= 17; ++n)
            {
                const Algorithm& algorithm = GetAlgorithms().Find(name);
                const auto form =
                    algorithm.Find(kind) && !algorithm.inNetwork && kind != Kind::BARRIER
                        ? GetClosedForm(name, kind, n)
                        : std::nullopt;
                if (!form)
                {
                    continue;
                }
                const uint64_t bytes = n * MIB;
                const double expected =
                    form->latencies * LATENCY + form->buffers * GetSendingSeconds(bytes, RATE);
                const double found = Measure(Concat("FC(", n, ",", 400 * (n - 1), "Gbps,5us)"),
                                             name,
                                             Make(kind, bytes, n / 2),
                                             1);
                NS_TEST_EXPECT_MSG_EQ_TOL(found,
                                          expected,
                                          0.005 * expected,
                                          name << " " << ToString(kind) << " of " << n);
            }
        }
    }
}

THEMIS_TEST(PipelinedChainPaysAStartUpForEachSegment)
{
    for (uint32_t n = 2; n <= 17; ++n)
    {
        for (Kind kind : {Kind::BROADCAST, Kind::REDUCE})
        {
            Testbed bed(Concat("FC(", n, ",", 400 * (n - 1), "Gbps,0)"));
            bed.npus.SetAttribute("MessageOverhead", TimeValue(MicroSeconds(3)));
            Install(bed, "chain", 32, 1);
            bed.IssueAll(Make(kind, 4 * MIB, n - 1));
            Simulator::Run();
            const double expected = (32 + n - 2) * (3e-6 + GetSendingSeconds(4.0 * MIB / 32, RATE));
            THEMIS_EXPECT_NEAR(bed.end, expected, 0.001);
            THEMIS_EXPECT_NEAR(
                bed.GetApplication(0)->Explain(Make(kind, 4 * MIB)).predicted.GetSeconds(),
                expected,
                0.001);
        }
    }
}

THEMIS_TEST(PipelinedTreesAndSwitchesReachTheirBandwidth)
{
    // With K chunks, each stage of a pipeline adds at most a Kth.
    const double once = GetSendingSeconds(64 * MIB, RATE);
    for (uint32_t n = 2; n <= 17; n += THINNING)
    {
        const double depth = std::ceil(std::log2(n)) + 1;
        const std::vector<std::tuple<const char*, Kind, double, double>> cases = {
            {"double-tree", Kind::BROADCAST, 1, depth},
            {"double-tree", Kind::REDUCE, 1, depth},
            {"double-tree", Kind::ALL_REDUCE, n == 2 ? 1 : 2, 4 * depth},
            {"in-network", Kind::ALL_REDUCE, 1, 1},
            {"in-network", Kind::BROADCAST, 1, 1},
            {"in-network", Kind::REDUCE, 1, 1},
            {"in-network", Kind::REDUCE_SCATTER, (n - 1.0) / n, 1},
            {"in-network", Kind::ALL_GATHER, (n - 1.0) / n, 1}};
        for (const auto& [name, kind, buffers, stages] : cases)
        {
            const double found =
                Measure(Concat("Switch(", n, ",400Gbps,0)"), name, Make(kind, 64 * MIB), 128) /
                once;
            NS_TEST_EXPECT_MSG_EQ((found >= 0.99 * buffers * (n == 3 && buffers == 2 ? 0.75 : 1) &&
                                   found <= 1.01 * buffers + stages / 128),
                                  true,
                                  name << " " << ToString(kind) << " of " << n << " takes "
                                       << found);
        }
    }
}

THEMIS_TEST(BarrierWaitsForTheLastAndThenTakesLatencyAlone)
{
    Testbed bed("Switch(8,400Gbps,1us)_FC(3,400Gbps,2us)");
    Install(bed, "", 64);
    bed.GetApplication(13)->SetStartTime(MilliSeconds(1));
    double first = 1;
    for (uint32_t npu = 0; npu < 24; ++npu)
    {
        bed.GetApplication(npu)->Issue({Kind::BARRIER}, [&] {
            first = std::min(first, Now().GetSeconds());
            bed.end = Now().GetSeconds();
        });
    }
    Simulator::Run();
    THEMIS_EXPECT(first >= 1e-3);
    THEMIS_EXPECT_NEAR(bed.end - 1e-3, 3 * 1e-6 + 2e-6, 0.01);
}

THEMIS_TEST(RandomHierarchiesVerifyWithAnyMixOfAlgorithms)
{
    uint32_t ran = 0;
    for (uint64_t seed = 0; seed < 600 / THINNING; ++seed)
    {
        Dice dice(seed);
        Testbed bed(dice.RollTopology());
        const auto kind = static_cast<Kind>(dice.Roll(0, 8));
        const auto roll = [&] {
            for (;;)
            {
                const std::vector<std::string>& names = GetAlgorithms().GetNames();
                const std::string& name = names[dice.Roll(0, names.size() - 1)];
                if (GetAlgorithms().Find(name).Find(kind))
                {
                    return name;
                }
            }
        };
        const bool flat = dice.Roll(0, 4) == 0;
        std::string names = (flat ? FLAT : "") + roll();
        for (uint32_t d = 1; d < bed.topology.GetNDimensions() && !flat; ++d)
        {
            names += "_" + (dice.Roll(0, 9) == 0 ? AUTO : roll());
        }
        bed.npus.SetAttribute("Scheduler", StringValue(dice.Pick({"baseline", "themis"})));
        bed.npus.SetAttribute("MessageOverhead", TimeValue(NanoSeconds(dice.Pick({0, 300}))));
        Install(bed, names, dice.Roll(1, 9), dice.Pick({1, 2, 8}));
        std::vector<uint32_t> members;
        const bool all = dice.Roll(0, 1) == 0;
        for (uint32_t npu = 0; npu < bed.nodes.GetN(); ++npu)
        {
            bed.GetApplication(npu)->SetStartTime(NanoSeconds(dice.Roll(0, 5000)));
            if (all || npu == 1 || dice.Roll(0, 2) > 0)
            {
                members.push_back(npu);
            }
        }
        Collective collective = Make(kind,
                                     dice.Roll(1, dice.Pick({50, 100'000})),
                                     dice.Roll(0, members.size() - 1),
                                     Communicator(members));
        if (kind == Kind::ALL_TO_ALL && dice.Roll(0, 1) == 0)
        {
            std::vector<uint64_t> sizes(members.size() * members.size());
            std::generate(sizes.begin(), sizes.end(), [&] {
                return dice.Roll(0, dice.Pick({0, 5, 5000}));
            });
            collective.sizes = std::make_shared<std::vector<uint64_t>>(sizes);
        }
        try
        {
            bed.IssueAll(collective);
        }
        catch (const InputError& error)
        {
            THEMIS_EXPECT_HAS(error.what(), "in-network needs");
            continue;
        }
        Simulator::Run();
        NS_TEST_ASSERT_MSG_EQ(bed.failure, "", "seed " << seed);
        NS_TEST_ASSERT_MSG_EQ(bed.finished, bed.issued, "seed " << seed);
        ++ran;
    }
    THEMIS_EXPECT(ran > 300 / THINNING);
}

THEMIS_TEST(UnevenAllToAllLastsAsLongAsItsBusiestReceiver)
{
    Testbed bed("Switch(8,400Gbps,0)");
    Install(bed, "", 16);
    Collective collective{Kind::ALL_TO_ALL};
    collective.sizes = MakeSkewedSizes(8, 8 * MIB, 2);
    bed.IssueAll(collective);
    Simulator::Run();
    THEMIS_EXPECT_EQ(bed.fabric.GetCounters().payloadBytes[0], 7 * 8 * MIB);
    THEMIS_EXPECT_NEAR(bed.end, GetSendingSeconds(7.0 * (*collective.sizes)[0], RATE), 0.02);
}

THEMIS_TEST(FlatRingUsesEveryRail)
{
    // Each of four servers sends 2 (N - 1) / N of the buffer, spread over its four NICs.
    const double expected = GetSendingSeconds(2 * 15.0 / 16 * 64 * MIB, 4 * 100e9);
    THEMIS_EXPECT_NEAR(Measure("Switch(4,1600Gbps,100ns)_Switch(4,100Gbps,100ns)",
                               "flat-ring",
                               Make(Kind::ALL_REDUCE, 64 * MIB),
                               16),
                       expected,
                       0.1);
}

THEMIS_TEST(ThemisSchedulesReductionInSwitches)
{
    const char* const network = "Switch(4,400Gbps,100ns)_Switch(4,400Gbps,100ns)";
    const Collective collective = Make(Kind::ALL_REDUCE, 64 * MIB);
    // Each NPU sends 1 + 1/4 of the buffer in all, where without the switches' help it sends 2 x
    // 15/16.
    const double found = Measure(network, "in-network", collective, 64);
    THEMIS_EXPECT(found >= GetSendingSeconds(1.25 * 64 * MIB, 2 * RATE));
    THEMIS_EXPECT(found < GetSendingSeconds(2 * 15.0 / 16 * 64 * MIB, 2 * RATE));
}

/// Forgets the last member.
class Forgetful : public CollectiveAlgorithm
{
  public:
    std::vector<Send> List(Kind kind, uint32_t size) const override
    {
        std::vector<Send> sends;
        for (uint32_t to = 1; to < std::max(size - 1, 2U) && kind == Kind::SCATTER; ++to)
        {
            sends.push_back({0, 0, to, {size == 5 ? size : to}});
        }
        return sends;
    }
};

THEMIS_TEST(FaultsOfAUsersAlgorithmAreFound)
{
    RegisterAlgorithm("forgetful", std::make_shared<Forgetful>());
    Testbed bed("Switch(5,400Gbps,0)");
    Install(bed, "forgetful", 1);
    std::string refusal;
    try
    {
        bed.IssueAll(Make(Kind::SCATTER, 4000));
    }
    catch (const InputError& error)
    {
        refusal = error.what();
    }
    THEMIS_EXPECT_HAS(refusal, "shares that do not exist in a group of 5");
    bed.IssueAll(Make(Kind::SCATTER, 4000, 0, TakeFirst(4)));
    Simulator::Run();
    THEMIS_EXPECT_HAS(bed.failure, "verification failed on NPU 3");
}

/// Bruck's all-to-all: a block goes ahead by each power of two in its distance, the largest first.
class Bruck : public CollectiveAlgorithm
{
  public:
    explicit Bruck(uint32_t shortest)
        : m_shortest(shortest)
    {
    }

    std::vector<Send> List(Kind kind, uint32_t size) const override
    {
        std::vector<Send> sends;
        for (uint32_t hop = m_shortest; hop < size && kind == Kind::ALL_TO_ALL; hop *= 2)
        {
            for (uint32_t from = 0; from < size; ++from)
            {
                const uint32_t to = (from + hop) % size;
                sends.push_back({size - hop, from, to, {to, std::min(hop, size - hop)}});
            }
        }
        return sends;
    }

  private:
    uint32_t m_shortest;
};

THEMIS_TEST(AUsersAllToAllMayForwardThroughOtherMembers)
{
    RegisterAlgorithm("bruck", std::make_shared<Bruck>(1));
    // Each of log2 P steps sends half of the buffer.
    const Collective even = Make(Kind::ALL_TO_ALL, 8 * MIB);
    THEMIS_EXPECT_NEAR(Measure("Switch(8,400Gbps,0)", "bruck", even, 1),
                       3 * GetSendingSeconds(4 * MIB, RATE),
                       0.01);

    Collective uneven{Kind::ALL_TO_ALL};
    uneven.sizes = MakeSkewedSizes(15, 150'000, 2);
    for (const Collective& collective : {Make(Kind::ALL_TO_ALL, 150'000), uneven})
    {
        Testbed bed("Switch(5,400Gbps,1us)_Ring(3,400Gbps,1us)");
        Install(bed, "bruck", 3);
        bed.IssueAll(collective);
        Simulator::Run();
        THEMIS_EXPECT_EQ(bed.failure, "");
        THEMIS_EXPECT_EQ(bed.finished, 15);
        // A block is sent once for each bit that is set in its distance.
        uint64_t bytes = 0;
        for (uint32_t block = 0; block < 15 * 15; ++block)
        {
            bytes += (collective.sizes ? (*collective.sizes)[block] : 10'000) *
                     __builtin_popcount((block % 5 + 5 - block / 15 % 5) % 5);
        }
        THEMIS_EXPECT_EQ(bed.fabric.GetCounters().payloadBytes[0], bytes);
    }

    std::string refusal;
    try
    {
        ListedAllToAll("lame", [](uint32_t size) {
            return Bruck(2).List(Kind::ALL_TO_ALL, size);
        }).GetBlocks(4, 0);
    }
    catch (const InputError& error)
    {
        refusal = error.what();
    }
    THEMIS_EXPECT_HAS(refusal, "leaves member 0 with 2 of its 4 blocks");
}

THEMIS_TEST(IssueDelayMakesCollectivesAndSendsLateOnce)
{
    for (bool atOnce : {false, true})
    {
        Testbed bed("FC(2,400Gbps,0)");
        Install(bed, "", 1);
        const Ptr<NpuApplication> late = bed.GetApplication(0);
        late->SetAttribute("IssueDelay", TimeValue(MilliSeconds(1)));
        const Collective broadcast = Make(Kind::BROADCAST, MIB);
        atOnce ? late->IssueAtOnce(broadcast) : late->Issue(broadcast);
        bed.Issue(1, broadcast);
        Simulator::Run();
        const double expected = (atOnce ? 0 : 1e-3) + GetSendingSeconds(MIB, RATE);
        THEMIS_EXPECT_NEAR(bed.end, expected, 1e-6);

        const Time start = Now();
        Time arrival;
        atOnce ? late->SendAtOnce({1, MIB}) : late->Send({1, MIB});
        bed.GetApplication(1)->Receive({0, MIB}, [&] { arrival = Now(); });
        Simulator::Run();
        THEMIS_EXPECT_NEAR((arrival - start).GetSeconds(), expected, 1e-6);
    }
}

THEMIS_TEST(TaggedMessagesPairByTagAndOrder)
{
    Testbed bed("Switch(4,400Gbps,1us)");
    Install(bed, "", 1);
    const Communicator odd({1, 3});
    std::vector<int> order;
    double left = 0;
    bed.GetApplication(1)->Send({1, MIB, 7, odd}, [&] { left = Now().GetSeconds(); });
    bed.GetApplication(1)->Send({1, 100, 7, odd});
    bed.GetApplication(1)->Send({1, 200, 8, odd});
    bed.GetApplication(3)->Receive({0, 200, 8, odd}, [&] { order.push_back(2); });
    bed.GetApplication(3)->Receive({0, MIB, 7, odd}, [&] { order.push_back(0); });
    bed.GetApplication(3)->Receive({0, 100, 7, odd}, [&] { order.push_back(1); });
    Simulator::Run();
    THEMIS_EXPECT((order == std::vector{0, 1, 2}));
    THEMIS_EXPECT_NEAR(left, GetSendingSeconds(MIB, RATE), 1e-6);

    bed.GetApplication(0)->Send({2, 1024});
    bed.GetApplication(2)->Receive({0, 512});
    Simulator::Run();
    THEMIS_EXPECT_HAS(bed.failure, "NPU 0 sent 1024 bytes with tag 0 where NPU 2 expects 512");
}

THEMIS_TEST(ReceiveWithoutASendIsAStall)
{
    Testbed bed("Switch(4,400Gbps,1us)");
    Install(bed, "", 1);
    bed.GetApplication(2)->Receive({0, 512, 9});
    Simulator::Run();
    THEMIS_EXPECT_HAS(bed.failure, "NPU 2 waits for NPU 0 in a receive of 512 bytes with tag 9");
}

// The faulty algorithm stays registered, so it comes after those that try every one.
ThemisTestSuite<EveryAlgorithmVerifiesOnEveryGroupAndRoot,
                RandomHierarchiesVerifyWithAnyMixOfAlgorithms,
                PipelinedChainPaysAStartUpForEachSegment,
                BarrierWaitsForTheLastAndThenTakesLatencyAlone,
                UnevenAllToAllLastsAsLongAsItsBusiestReceiver,
                TaggedMessagesPairByTagAndOrder,
                ReceiveWithoutASendIsAStall,
                EveryAlgorithmTakesItsClosedForm,
                PipelinedTreesAndSwitchesReachTheirBandwidth,
                FlatRingUsesEveryRail,
                ThemisSchedulesReductionInSwitches,
                IssueDelayMakesCollectivesAndSendsLateOnce,
                AUsersAllToAllMayForwardThroughOtherMembers,
                FaultsOfAUsersAlgorithmAreFound>
    g_algorithmSuite("themis-algorithm");

} // namespace

} // namespace ns3::themis
