// SPDX-License-Identifier: GPL-2.0-only

#include "helper/formats/background.h"
#include "helper/settings/traffic.h"
#include "model/cluster/cluster.h"
#include "model/core/text.h"
#include "model/fabric/fabric-net-device.h"
#include "testbed.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3::themis
{

namespace
{

constexpr double PACKET_SECONDS = 8 * 4178 / 400e9;

void
Install(Testbed& bed, const char* fidelity = "train")
{
    bed.fabric.SetSwitchAttribute("Fidelity", StringValue(fidelity));
    bed.Install();
}

THEMIS_TEST(LoneMessageTakesItsIdealTimeInFewEvents)
{
    Testbed bed("Clos(4,400Gbps,2us,leaf=2,spines=1,oversub=1)");
    Install(bed);
    double arrival = 0;
    bed.Send(0, 3, 64 * MIB, &arrival);
    Simulator::Run();
    // The last packet is stored at each switch; the two inner links have twice the rate.
    THEMIS_EXPECT_NEAR(arrival,
                       GetSendingSeconds(64 * MIB, 400e9) + 2 * PACKET_SECONDS + 2e-6,
                       1e-7);
    THEMIS_EXPECT_EQ(bed.fabric.GetCounters().packetHops, 4 * 16384);
    THEMIS_EXPECT_EQ(bed.fabric.GetCounters().ackHops, 4 * 1024);
    THEMIS_EXPECT(Simulator::GetEventCount() < 200);
}

THEMIS_TEST(UrgentMessageCutsATrainAfterTheQuantum)
{
    Testbed bed("Switch(3,400Gbps,1us)");
    Install(bed);
    double large = 0;
    double urgent = 0;
    bed.Send(0, 1, 4 * MIB, &large, 9);
    After(Seconds(100.5 * PACKET_SECONDS), [&] { bed.Send(0, 2, 4096, &urgent, 0); });
    Simulator::Run();
    THEMIS_EXPECT_NEAR(urgent, (112 + 2) * PACKET_SECONDS + 1e-6, 1e-6);
    THEMIS_EXPECT_NEAR(large, (1024 + 2) * PACKET_SECONDS + 1e-6, 1e-6);
}

THEMIS_TEST(CountersAreRightInMidTrain)
{
    Testbed bed("Switch(2,400Gbps,0ns)");
    Install(bed);
    double arrival = 0;
    bed.Send(0, 1, 4 * MIB, &arrival);
    After(Seconds(100.5 * PACKET_SECONDS), [&] {
        const FabricCounters counters = bed.fabric.GetCounters();
        THEMIS_EXPECT_EQ(counters.packetHops, 101 + 100);
        THEMIS_EXPECT_EQ(counters.sentBytes, 101 * 4096);
        THEMIS_EXPECT_EQ(counters.arrivedBytes, 99 * 4096);
        THEMIS_EXPECT_EQ(counters.payloadBytes[0], 112 * 4096); // Whole quanta, as with packets.
        const Tick now = Simulator::Now().GetTimeStep();
        THEMIS_EXPECT_NEAR(
            bed.nodes.Get(0)->GetObject<FabricSwitch>()->GetPort(0).GetSent(now).busyTicks,
            now,
            1e-6);
    });
    Simulator::Run();
    THEMIS_EXPECT(arrival > 0);
}

void
NoteTime(std::vector<double>* times, Ptr<const Packet> /* packet */)
{
    times->push_back(Simulator::Now().GetSeconds());
}

THEMIS_TEST(SinkConnectedInMidTrainSeesEachLaterPacket)
{
    Testbed bed("Switch(2,400Gbps,0ns)");
    Install(bed);
    double arrival = 0;
    std::vector<double> times;
    bed.Send(0, 1, 4 * MIB, &arrival);
    After(Seconds(100.5 * PACKET_SECONDS), [&] {
        bed.nodes.Get(1)->GetDevice(0)->TraceConnectWithoutContext(
            "MacRx",
            MakeBoundCallback(&NoteTime, &times));
    });
    Simulator::Run();
    NS_TEST_ASSERT_MSG_EQ(times.size(), 1024 - 99, "packets");
    for (size_t i = 0; i < times.size(); ++i)
    {
        THEMIS_EXPECT_NEAR(times[i], (101 + i) * PACKET_SECONDS, 1e-6);
    }
}

THEMIS_TEST(SlowingALinkCutsItsTrain)
{
    Testbed bed("Switch(2,400Gbps,1us)");
    Install(bed);
    double arrival = 0;
    bed.Send(0, 1, 4 * MIB, &arrival);
    After(Seconds(99.5 * PACKET_SECONDS), [&] {
        bed.nodes.Get(0)->GetDevice(0)->SetAttribute("DataRate",
                                                     DataRateValue(DataRate("100Gbps")));
    });
    Simulator::Run();
    THEMIS_EXPECT_NEAR(arrival, (100 + 4 * 924 + 1) * PACKET_SECONDS + 1e-6, 1e-6);
}

THEMIS_TEST(QueuedPacketsLeaveAtTheRateOfTheirTime)
{
    const auto at = [](double packets) {
        return Concat(std::llround((0.5e-6 + packets * PACKET_SECONDS) * 1e12), "ps");
    };
    for (uint32_t senders : {1, 2})
    {
        Testbed bed("Switch(3,400Gbps,1us)");
        Install(bed);
        bed.fabric.ScheduleFaults(
            Concat("slow(rank=2,factor=0.25,at=", at(10.5), ",until=", at(50.5), ")"));
        std::array<double, 2> arrivals{};
        for (uint32_t npu = 0; npu < senders; ++npu)
        {
            bed.Send(npu, 2, MIB, &arrivals[npu]);
        }
        Simulator::Run();
        // The switch's port is never idle, and the ten packets that begin in the fault take 4 times
        // as long.
        THEMIS_EXPECT_NEAR(std::max(arrivals[0], arrivals[1]),
                           (1 + 256 * senders + 3 * 10) * PACKET_SECONDS + 1e-6,
                           1e-6);
    }
}

THEMIS_TEST(IncastStillQueuesAndPauses)
{
    Testbed bed("Switch(9,400Gbps,1us)");
    Install(bed);
    std::array<double, 8> arrivals{};
    for (uint32_t npu = 1; npu <= 8; ++npu)
    {
        bed.Send(npu, 0, 8 * MIB, &arrivals[npu - 1]);
    }
    Simulator::Run();
    const FabricCounters counters = bed.fabric.GetCounters();
    THEMIS_EXPECT_NEAR(*std::max_element(arrivals.begin(), arrivals.end()),
                       GetSendingSeconds(64 * MIB, 400e9) + 1e-6,
                       1e-3);
    // Eight ports each hold an eighth of what is free, which is half of the buffer in all.
    THEMIS_EXPECT_NEAR(counters.maxQueueBytes, 16 * MIB, 0.1);
    THEMIS_EXPECT(counters.pfcPauses > 0);
    THEMIS_EXPECT_EQ(counters.drops + bed.CountLeftovers(), 0);
}

THEMIS_TEST(LossyLinksKeepTrainsAndLoseTheSamePackets)
{
    std::vector<double> arrivals;
    std::vector<std::vector<uint64_t>> lostBytes;
    for (const char* fidelity : {"packet", "train"})
    {
        Testbed bed("Switch(2,400Gbps,1us)");
        bed.fabric.SetTransportAttribute("Recovery", StringValue("selective-repeat"));
        Install(bed, fidelity);
        // Only the way of the data is lossy.
        const auto uplink = DynamicCast<FabricNetDevice>(bed.nodes.Get(0)->GetDevice(0))->GetPeer();
        const auto downlink = DynamicCast<FabricNetDevice>(bed.nodes.Get(1)->GetDevice(0));
        uplink->SetErrorRate(2e-4);
        downlink->SetErrorRate(2e-4);
        bed.Send(0, 1, 128 * MIB, &arrivals.emplace_back());
        Simulator::Run();
        const FabricCounters counters = bed.fabric.GetCounters();
        lostBytes.push_back({uplink->GetPort().droppedBytes, downlink->GetPort().droppedBytes});
        THEMIS_EXPECT(lostBytes.back()[0] > 0 && lostBytes.back()[1] > 0);
        THEMIS_EXPECT_EQ(counters.arrivedBytes + lostBytes.back()[0] + lostBytes.back()[1],
                         counters.sentBytes);
        // Single packets take a batch at each node for every microsecond, of which there are 2700.
        THEMIS_EXPECT(arrivals.size() == 1 || Simulator::GetEventCount() < 1000);
    }
    THEMIS_EXPECT(lostBytes[1] == lostBytes[0]);
    THEMIS_EXPECT_NEAR(arrivals[1], arrivals[0], 1e-3);
}

THEMIS_TEST(PacketsThatFormNoTrainKeepTheirExactTimes)
{
    // These controllers send no trains. The first network has a hundred senders in step, and the
    // second has links that are far longer than a node's shortest.
    for (const char* topology :
         {"Switch(101,100Gbps,1us)", "Ring(3,400Gbps,20ns)_Clos(12,100Gbps,3us,leaf=4,spines=2)"})
    {
        for (const char* controller : {"hpcc", "dctcp"})
        {
            std::vector<std::vector<double>> arrivals;
            for (const char* fidelity : {"packet", "train"})
            {
                Testbed bed(topology);
                bed.fabric.SetTransportAttribute("CongestionControl", StringValue(controller));
                Install(bed, fidelity);
                const uint32_t npus = bed.topology.GetNNpus();
                std::vector<double>& times = arrivals.emplace_back(2 * (npus - 1));
                for (uint32_t npu = npus - 1; npu > 0; --npu)
                {
                    bed.Send(npu, 0, 100000, &times[npu - 1]);
                    bed.Send(npu,
                             1 + (npu + npus / 2) % (npus - 1),
                             200000,
                             &times[npus - 2 + npu]);
                }
                Simulator::Run();
                THEMIS_EXPECT_EQ(bed.fabric.GetCounters().pfcPauses, 0);
            }
            NS_TEST_EXPECT_MSG_EQ((arrivals[1] == arrivals[0]),
                                  true,
                                  topology << " " << controller);
        }
    }
}

THEMIS_TEST(SenderIsCalledBackOnTimeThoughItsLinkSpeedsUp)
{
    for (const auto& [fidelity, rate] :
         {std::pair("packet", 400), {"packet", 4000}, {"train", 400}, {"train", 4000}})
    {
        const double speed = rate / 400.0;
        Testbed bed("Switch(2,400Gbps,2us)");
        // TIMELY sends single packets, and has no window.
        bed.fabric.SetTransportAttribute("CongestionControl", StringValue("timely"));
        Install(bed, fidelity);
        Message message{1, 60 * 4096};
        message.awaitsAck = false;
        double left = 0;
        bed.nodes.Get(0)->GetObject<MessageTransport>()->Send(message, [&] {
            left = Simulator::Now().GetSeconds();
        });
        After(Seconds(24.5 * PACKET_SECONDS), [&] {
            bed.nodes.Get(0)->GetDevice(0)->SetAttribute(
                "DataRate",
                DataRateValue(DataRate(std::llround(speed * 400e9))));
        });
        Simulator::Run();
        THEMIS_EXPECT_NEAR(left, (25 + 35 / speed) * PACKET_SECONDS, 1e-5);
    }
}

THEMIS_TEST(AgreesWithPacketsOnRandomNetworks)
{
    constexpr int SEEDS = 40;
    double errors = 0;
    int outliers = 0;
    for (uint64_t seed = 0; seed < SEEDS; ++seed)
    {
        std::vector<double> times;
        std::vector<FabricCounters> counters;
        for (const char* fidelity : {"packet", "train"})
        {
            Dice dice(seed);
            Testbed bed(dice.RollTopology());
            bed.npus.SetAttribute("Scheduler", StringValue(dice.Pick({"baseline", "themis"})));
            bed.npus.SetAttribute("Intra", StringValue(dice.Pick({"fifo", "scf"})));
            bed.npus.SetAttribute("Chunks", UintegerValue(dice.Roll(1, 8)));
            Install(bed, fidelity);
            bed.IssueAll({CollectiveKind::ALL_REDUCE, dice.Roll(4 * MIB, 12 * MIB)});
            Simulator::Run();
            times.push_back(bed.end);
            counters.push_back(bed.fabric.GetCounters());
        }
        // Nanoseconds can decide whether a message waits out another's quantum, and so reorder a
        // schedule.
        const double error = std::abs(times[1] / times[0] - 1);
        NS_TEST_EXPECT_MSG_LT(error, 0.05, "seed " << seed);
        errors += error;
        outliers += error > 0.01;
        NS_TEST_EXPECT_MSG_EQ(counters[1].packetHops, counters[0].packetHops, "seed " << seed);
    }
    NS_TEST_EXPECT_MSG_LT(errors / SEEDS, 0.003, "the mean error");
    THEMIS_EXPECT(outliers <= SEEDS / 20);
}

THEMIS_TEST(AgreesWithPacketsUnderContention)
{
    struct Case
    {
        const char* controller;
        double loss;
        const char* background;
        const char* uplinks;
    };

    for (const Case& mix :
         {Case{"none", 0, "none", "oversub=4"},
          Case{"dcqcn", 0, "none", "oversub=4"},
          Case{"none", 1e-3, "none", "oversub=1"},
          Case{"none", 0, "poisson(rate=40Gbps,size=300KB,until=300us)", "oversub=1"}})
    {
        std::vector<double> sums;
        for (const char* fidelity : {"packet", "train"})
        {
            sums.push_back(0);
            for (uint64_t run = 1; run <= 8; run += THINNING)
            {
                RngSeedManager::SetRun(run);
                Testbed bed(Concat("Switch(2,800Gbps,500ns)_Clos(8,400Gbps,2us,leaf=4,spines=2,",
                                   mix.uplinks,
                                   ")"));
                bed.fabric.SetTransportAttribute("CongestionControl", StringValue(mix.controller));
                bed.fabric.SetDeviceAttribute("ErrorRate", DoubleValue(mix.loss));
                bed.npus.SetAttribute("Chunks", UintegerValue(16));
                Install(bed, fidelity);
                InputNotes notes;
                RunSettings background;
                background.topology = bed.topology;
                background.background = std::make_shared<BackgroundTraffic>(
                    ParseBackground(mix.background, bed.topology, notes));
                Cluster cluster(ListAllTraffic(background), bed.applications, [] {});
                cluster.Start();
                bed.IssueAll({CollectiveKind::ALL_REDUCE, 32 * MIB});
                Simulator::Run();
                sums.back() += bed.end;
            }
        }
        // A timeout is a ninth of a run, so with loss the mean of eight has a standard error of 3
        // %.
        NS_TEST_EXPECT_MSG_EQ_TOL(sums[1],
                                  sums[0],
                                  (mix.loss > 0 ? 0.1 : 0.03) * sums[0],
                                  mix.controller << " " << mix.loss << " " << mix.background);
        if (THINNING > 1)
        {
            break; // The others agree only in the mean of several runs.
        }
    }
    RngSeedManager::SetRun(1);
}

ThemisTestSuite<LoneMessageTakesItsIdealTimeInFewEvents,
                UrgentMessageCutsATrainAfterTheQuantum,
                CountersAreRightInMidTrain,
                SinkConnectedInMidTrainSeesEachLaterPacket,
                SlowingALinkCutsItsTrain,
                QueuedPacketsLeaveAtTheRateOfTheirTime,
                IncastStillQueuesAndPauses,
                LossyLinksKeepTrainsAndLoseTheSamePackets,
                PacketsThatFormNoTrainKeepTheirExactTimes,
                SenderIsCalledBackOnTimeThoughItsLinkSpeedsUp,
                AgreesWithPacketsOnRandomNetworks,
                AgreesWithPacketsUnderContention>
    g_trainSuite("themis-train");

} // namespace

} // namespace ns3::themis
