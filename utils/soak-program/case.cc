// SPDX-License-Identifier: GPL-2.0-only

#include "case.h"

#include "model/topology/framing.h"

#include <algorithm>
#include <fstream>

namespace ns3::themis::soak
{

namespace
{

void
DrawTransport(PortableDice& dice, const Network& network, Case& drawn)
{
    if (dice.Chance(40))
    {
        drawn.Set("cc",
                  dice.Pick({"dcqcn",
                             "dcqcn",
                             "dcqcn",
                             "dcqcn-zhu",
                             "hpcc",
                             "hpcc-mimd",
                             "timely",
                             "timely-10g",
                             "swift",
                             "swift-fixed",
                             "dctcp",
                             "dctcp-slow"}));
    }
    if (network.branches && dice.Chance(40))
    {
        drawn.Set("routing", dice.Pick({"spray", "adaptive", "flowlet"}));
    }
    if (dice.Chance(30))
    {
        drawn.Set("RdmaTransport::Recovery", dice.Pick({"go-back-n", "selective-repeat"}));
    }
    if (dice.Chance(10))
    {
        drawn.Set("RdmaTransport::AckInterval", dice.Scale(1, 64));
    }
    if (dice.Chance(10))
    {
        drawn.Set("RdmaTransport::Quantum", dice.Scale(4096, 1 << 20));
    }
}

void
DrawUet(PortableDice& dice, const Network& network, Case& drawn)
{
    drawn.Set("transport", "uet");
    drawn.Set("cc", dice.Pick({"nscc", "nscc", "rccc", "both"}));
    drawn.Set("balancer", dice.Pick({"oblivious", "bitmap", "reps", "mixed"}));
    if (network.branches && dice.Chance(15))
    {
        drawn.Set("routing", dice.Pick({"spray", "adaptive"}));
    }
    for (const auto& [name, value] : std::vector<std::pair<const char*, std::string>>{
             {"UetTransport::Trimming", "false"},
             {"UetTransport::LossDetection", dice.Pick({"timeout", "sack"})},
             {"UetTransport::Entropies", dice.Pick({"1", "4", "256"})},
             {"UetTransport::AckBytes", dice.Pick({"1", "65536"})},
             {"UetTransport::QueueSize", dice.Pick({"0.1", "0.5", "20"})},
             {"FabricSwitch::Pfc", "true"}})
    {
        if (dice.Chance(15))
        {
            drawn.Set(name, value);
        }
    }
}

void
DrawLinkLayer(PortableDice& dice, Case& drawn)
{
    for (const auto& [name, value] : std::vector<std::pair<const char*, std::string>>{
             {"FabricChannel::Retry", "true"},
             {"FabricChannel::Cbfc", "true"},
             {"FabricSwitch::PauseQuanta", dice.Pick({"8192", "65535"})},
             {"FabricSwitch::Watchdog", dice.Pick({"20us", "1ms"})}})
    {
        if (dice.Chance(5))
        {
            drawn.Set(name, value);
        }
    }
}

std::string
DrawFault(PortableDice& dice, const Network& network, const Case& drawn)
{
    const std::string& links = network.links[dice.Roll(0, network.links.size() - 1)];
    const uint64_t start = dice.Chance(15) ? 0 : dice.Roll(0, drawn.spanNs);
    const std::string at = Concat(",at=", start, "ns");
    const uint64_t length =
        dice.Chance(75) ? dice.Roll(1, drawn.spanNs) : dice.Scale(1000, 4'000'000);
    const std::string until = Concat(",until=", start + length, "ns");
    const std::string either = dice.Chance(50) ? until : "";
    const uint64_t rank = dice.Roll(0, network.npus - 1);
    switch (dice.Roll(0, 11))
    {
    case 0:
    case 1:
        return Text{"slow(",
                    links,
                    ",factor=",
                    dice.Pick({"0.02", "0.25", "0.5", "0.9"}),
                    at,
                    either,
                    ")"};
    case 2:
        return Text{"loss(", links, ",rate=", dice.Pick({"0.001", "0.02"}), at, either, ")"};
    case 3:
        return Text{"loss(", links, ",rate=", dice.Pick({"0.3", "1"}), at, until, ")"};
    case 4:
        return Text{"flap(", links, at, ",period=", length + 1, "ns,count=", dice.Roll(1, 4), ")"};
    case 5:
        return Text{"dead(rank=", rank, at, ")"};
    case 6:
    case 7:
        // In a flow file nothing is issued that could be late.
        if (drawn.Has("verify"))
        {
            return Text{"straggler(rank=", rank, ",delay=", length, "ns)"};
        }
        [[fallthrough]];
    default:
        return Text{"down(", links, at, either, ")"};
    }
}

void
DrawTrouble(PortableDice& dice, const Network& network, uint64_t mtu, Case& drawn)
{
    if (dice.Chance(45))
    {
        drawn.Set("FabricSwitch::BufferSize", dice.Scale(8, 256) * std::max<uint64_t>(mtu, 1024));
    }
    if (dice.Chance(20))
    {
        drawn.Set("FabricSwitch::Pfc", "false");
    }
    if (dice.Chance(12))
    {
        drawn.Set("loss", dice.Pick({"1e-12", "0.0001", "0.001", "0.01"}));
    }
    if (dice.Chance(45))
    {
        std::string text = DrawFault(dice, network, drawn);
        while (dice.Chance(30))
        {
            text += "+" + DrawFault(dice, network, drawn);
        }
        drawn.Set("fault", text);
        // Most runs would end before the default.
        if (text.find("down") != std::string::npos && dice.Chance(60))
        {
            drawn.Set("FabricChannel::RerouteDelay", Text{dice.Roll(0, drawn.spanNs / 2), "ns"});
        }
    }
}

void
DrawBackground(PortableDice& dice, const Network& network, uint64_t mtu, Case& drawn)
{
    const uint64_t size = dice.Scale(mtu / 2, 32 * mtu);
    std::string text;
    if (dice.Chance(35))
    {
        text = Text{"incast(to=",
                    dice.Roll(0, network.npus - 1),
                    ",senders=",
                    dice.Roll(1, network.npus - 1),
                    ",at=",
                    dice.Roll(0, drawn.spanNs / 2),
                    "ns"};
    }
    else
    {
        // The limit is 10^8 flows a second.
        text = Text{"poisson(rate=",
                    std::min(network.slowestGbps * dice.Roll(20, 250), 800 * size),
                    "Mbps"};
        // Through a timeout or an outage, endless traffic would cost far more than the work.
        const bool waits = drawn.Has("fault") || drawn.Has("loss") || drawn.Has("transport") ||
                           drawn.Has("ns3::themis::FabricSwitch::Pfc") || drawn.Has("cc") ||
                           drawn.Has("routing") || network.detours;
        const uint64_t thousandPacketsNs = 8 * 1000 * mtu / network.slowestGbps;
        if (waits || drawn.spanNs > thousandPacketsNs / 4 || dice.Chance(30))
        {
            text += Concat(",until=", std::min(2 * drawn.spanNs, thousandPacketsNs), "ns");
        }
    }
    drawn.Set(
        "background",
        Text{text, ",size=", size, ",class=", dice.Pick({0, 0, 1, network.detours ? 1 : 2}), ")"});
}

} // namespace

std::string
Case::AddFile(const std::string& name, const std::string& content)
{
    files[name] = content;
    return folder / name;
}

void
Case::WriteFiles() const
{
    std::filesystem::create_directories(folder); // A run may write there too.
    for (const auto& [name, content] : files)
    {
        if (!(std::ofstream(folder / name) << content << std::flush))
        {
            throw std::runtime_error("cannot write " + (folder / name).string());
        }
    }
}

std::vector<std::string>
Case::ListArguments() const
{
    std::vector<std::string> arguments;
    arguments.reserve(flags.size());
    for (const auto& [name, value] : flags)
    {
        arguments.push_back(Concat("--", name, "=", value));
    }
    return arguments;
}

Case
DrawCase(uint64_t seed, const std::filesystem::path& folder)
{
    PortableDice dice(seed);
    Case drawn{folder};
    const Network network = DrawNetwork(dice, drawn);
    const uint64_t mtu = dice.Chance(60)   ? 4096
                         : dice.Chance(50) ? dice.Pick({256, 1000, 1024, 9000})
                                           : dice.Scale(200, 65488);
    if (mtu != 4096)
    {
        drawn.Set("mtu", mtu);
    }
    if (network.npus <= 6 && !network.detours && dice.Chance(4))
    {
        drawn.Set("transport", "tcp");
    }
    else if (mtu <= MAX_UET_PAYLOAD && dice.Chance(30))
    {
        DrawUet(dice, network, drawn);
    }
    else
    {
        DrawTransport(dice, network, drawn);
    }
    DrawWork(dice, network, mtu, drawn);
    DrawTrouble(dice, network, mtu, drawn);
    DrawLinkLayer(dice, drawn);
    if (dice.Chance(15))
    {
        DrawBackground(dice, network, mtu, drawn);
    }
    if (dice.Chance(12))
    {
        drawn.Set("jitter", Text{dice.Roll(1, drawn.spanNs), "ns"});
    }
    drawn.Set("RngRun", dice.Roll(1, 1000));
    return drawn;
}

} // namespace ns3::themis::soak
