// SPDX-License-Identifier: GPL-2.0-only

#include "testbed.h"

#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

constexpr uint32_t DRAGONFLY_NPUS = 72;

/// \return how many messages arrive, of four from each NPU to other groups, with tiny buffers
/// \param channels how many virtual channels are left, from 1 to 3
uint32_t
CountDragonflyArrivals(const char* route, int channels, const char* fidelity = "packet")
{
    Testbed bed(Concat("Dragonfly(72,100Gbps,500ns,leaf=2,routers=4,globals=2,route=", route, ")"));
    bed.fabric.SetSwitchAttribute("BufferSize", UintegerValue(32 << 10));
    bed.fabric.SetSwitchAttribute("Fidelity", StringValue(fidelity));
    bed.Install();
    const NetDeviceContainer devices = bed.fabric.GetDevices(0);
    for (auto device = devices.Begin(); device != devices.End(); ++device)
    {
        Port& port = DynamicCast<FabricNetDevice>(*device)->GetPort();
        port.global = port.global && channels > 2;
        port.dateline = channels > 1 ? port.dateline : 0;
    }
    std::vector<double> arrivals(size_t{4} * DRAGONFLY_NPUS);
    Dice dice(1);
    for (uint32_t i = 0; i < arrivals.size(); ++i)
    {
        const uint32_t npu = i % DRAGONFLY_NPUS;
        bed.Send(npu, (npu + dice.Roll(8, 64)) % DRAGONFLY_NPUS, 512 << 10, &arrivals[i]);
    }
    Simulator::Run();
    return bed.fabric.GetCounters().drops > 0
               ? ~0U
               : std::count_if(arrivals.begin(), arrivals.end(), [](double t) { return t > 0; });
}

THEMIS_TEST(MinimalRoutesNeedTwoChannels)
{
    THEMIS_EXPECT_EQ(CountDragonflyArrivals("minimal", 2), 4 * DRAGONFLY_NPUS);
    THEMIS_EXPECT(CountDragonflyArrivals("minimal", 1) < 4 * DRAGONFLY_NPUS);
}

THEMIS_TEST(DetoursNeedThreeChannels)
{
    for (const char* route : {"valiant", "ugal"})
    {
        THEMIS_EXPECT_EQ(CountDragonflyArrivals(route, 3), 4 * DRAGONFLY_NPUS);
        THEMIS_EXPECT_EQ(CountDragonflyArrivals(route, 3, "train"), 4 * DRAGONFLY_NPUS);
    }
    THEMIS_EXPECT(CountDragonflyArrivals("valiant", 2) < 4 * DRAGONFLY_NPUS);
}

THEMIS_TEST(TheClassThatLendsItsQueuesGoesMinimallyBesideTheOthers)
{
    Testbed bed("Dragonfly(72,100Gbps,500ns,leaf=2,routers=4,globals=2,route=valiant)");
    bed.fabric.SetSwitchAttribute("BufferSize", UintegerValue(32 << 10));
    bed.Install();
    uint32_t acknowledged = 0;
    const auto send = [&](uint32_t from, uint32_t to, uint8_t dataClass) {
        Message message{to, 256 << 10};
        message.dataClass = dataClass;
        bed.GetTransport(from)->Send(message, [&] { ++acknowledged; });
    };
    send(0, 15, LENT_DATA_CLASS); // Their routers have the link between their groups.
    Simulator::Run();
    THEMIS_EXPECT_EQ(bed.fabric.GetCounters().packetHops, 3 * 64);
    Dice dice(1);
    for (uint32_t i = 0; i < 6 * DRAGONFLY_NPUS; ++i)
    {
        const uint32_t npu = i / 6;
        send(npu, (npu + dice.Roll(8, 64)) % DRAGONFLY_NPUS, i % DATA_CLASSES);
    }
    Simulator::Run();
    THEMIS_EXPECT_EQ(acknowledged, 1 + 6 * DRAGONFLY_NPUS);
    THEMIS_EXPECT_EQ(bed.fabric.GetCounters().drops, 0);
}

ThemisTestSuite<MinimalRoutesNeedTwoChannels,
                DetoursNeedThreeChannels,
                TheClassThatLendsItsQueuesGoesMinimallyBesideTheOthers>
    g_dragonflySuite("themis-dragonfly");

} // namespace

} // namespace ns3::themis
