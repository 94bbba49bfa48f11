// SPDX-License-Identifier: GPL-2.0-only

#include "troubled-network.h"

#include "dice.h"
#include "model/core/units.h"
#include "model/schedule/refinement.h"
#include "model/topology/links.h"

#include <boost/algorithm/string/join.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

constexpr int PERIOD_US = 4;

std::vector<Dimension>
DrawDimensions(PortableDice& dice)
{
    std::vector<Dimension> dimensions(dice.Chance(70) ? 2 : 3);
    for (Dimension& dimension : dimensions)
    {
        dimension.wiring =
            dice.Pick({Wiring::RING, Wiring::FULLY_CONNECTED, Wiring::SWITCH, Wiring::SWITCH});
        dimension.size = dice.Roll(2, dimensions.size() == 2 ? 4 : 3);
        dimension.bandwidthBps = dice.Pick({200, 400, 800, 1600}) * 1'000'000'000ULL;
        dimension.latencyPs = dice.Pick({100, 300, 700, 1700}) * 1000ULL;
    }
    if (Dimension& last = dimensions.back(); dice.Chance(50))
    {
        last.wiring = Wiring::CLOS;
        last.size = dimensions.size() == 2 ? dice.Pick({4, 6, 8}) : 4;
        last.leaf = last.size == 8 ? dice.Pick({2, 4}) : 2;
        last.spines = dice.Roll(2, 4);
        last.oversubscription = dice.Pick({1, 1, 2, 4});
    }
    return dimensions;
}

/// \return the part of each dimension's bandwidth that the links between switches allow
Rates
FindAllowedRates(const Topology& topology)
{
    PlanSettings settings;
    settings.chunks = 1;
    const auto plan = Planner(topology).GetPlan(std::make_shared<Hierarchy>(topology),
                                                {CollectiveKind::ALL_REDUCE, 1 << 20},
                                                settings);
    return EstimateRates(topology, *plan);
}

std::string
Spell(const Rates& rates)
{
    std::string text;
    for (const double rate : rates)
    {
        text += (text.empty() ? "" : "_") + FormatFixed(rate, 3);
    }
    return text;
}

/// Adds faults to a network. \return the rates that they leave its slowest groups
Rates
DrawFaults(PortableDice& dice,
           std::vector<Dimension> dimensions,
           uint32_t npus,
           TroubledNetwork& network)
{
    Study::Words faults;
    if (Dimension& last = dimensions.back(); last.wiring == Wiring::CLOS && dice.Chance(30))
    {
        faults.push_back(
            Text{"down(dim=", dimensions.size(), ",spine=", dice.Roll(0, last.spines - 1), ")"});
        network.troubles.emplace_back("dead spine");
        last.oversubscription *= last.spines / (last.spines - 1.0);
    }
    Rates rates = FindAllowedRates(Topology(dimensions));
    const uint32_t d = dice.Roll(0, dimensions.size() - 1);
    const double factor = dice.Pick({0.125, 0.25, 0.5, 0.75});
    const uint32_t npu = dice.Roll(0, npus - 1);
    if (const uint64_t kind = dice.Roll(0, 9); kind < 2)
    {
        faults.push_back(Concat("slow(dim=", d + 1, ",factor=", factor, ")"));
        network.troubles.emplace_back("slow dimension");
        rates[d] *= factor;
    }
    else if (kind < 5)
    {
        const bool all = kind == 4;
        faults.push_back(Concat("slow(",
                                all ? "" : Concat("dim=", d + 1, ","),
                                "rank=",
                                npu,
                                ",factor=",
                                factor,
                                ")"));
        network.troubles.emplace_back(all ? "slow NPU" : "slow link");
        // Behind a slower link, the links between switches have room to spare.
        for (Dimension& dimension : dimensions)
        {
            dimension.oversubscription = std::max(dimension.oversubscription * factor, 1.0);
        }
        const Rates behind = FindAllowedRates(Topology(dimensions));
        for (uint32_t i = 0; i < dimensions.size(); ++i)
        {
            rates[i] = all || i == d ? behind[i] * factor : rates[i];
        }
    }
    if (!faults.empty())
    {
        network.flags.emplace_back("fault", boost::join(faults, "+"));
        network.truths.push_back(Spell(rates));
    }
    return rates;
}

} // namespace

TroubledNetwork
TroubledNetwork::Draw(uint64_t seed, const Study& study)
{
    PortableDice dice(seed);
    const std::vector<Dimension> dimensions = DrawDimensions(dice);
    const Topology topology(dimensions);
    const uint64_t bytes = dice.Pick({8, 16, 32}) << (study.trial ? 12 : 20);
    TroubledNetwork network{{{"topology", topology.GetName()},
                             {"size", FormatBytes(bytes)},
                             {"RngRun", std::to_string(dice.Roll(1, 1000))}},
                            {},
                            {}};
    const auto add = [&](const char* trouble, const char* flag, const std::string& value) {
        network.troubles.emplace_back(trouble);
        network.flags.emplace_back(flag, value);
    };
    if (dimensions.back().oversubscription > 1)
    {
        network.troubles.emplace_back("oversubscription");
    }
    Rates rates = DrawFaults(dice, dimensions, topology.GetNNpus(), network);
    if (dice.Chance(50))
    {
        add("jitter", "jitter", Text{dice.Roll(1, 10), "us"});
    }
    if (dice.Chance(25))
    {
        add("loss", "loss", dice.Pick({"1e-6", "1e-5"}));
    }
    if (dice.Chance(30))
    {
        add("controller", "cc", dice.Pick({"dcqcn", "hpcc", "timely", "swift", "dctcp"}));
    }
    if (dice.Chance(25))
    {
        // Twice, for as long as two or three collectives take at the least. It leaves some room.
        const uint32_t d = dice.Roll(0, dimensions.size() - 1);
        const double part = rates[d] * dice.Pick({0.3, 0.5});
        const auto least =
            static_cast<int>(16e6 * static_cast<double>(bytes) / SumBandwidth(topology)) + 1;
        const int first = least * static_cast<int>(dice.Roll(0, 3));
        const int second = first + least * static_cast<int>(dice.Roll(4, 6));
        const int length = least * static_cast<int>(dice.Roll(2, 3));
        add("other traffic",
            "background",
            WriteCrossTraffic(study,
                              Concat("flows-", seed, ".txt"),
                              topology,
                              d,
                              part,
                              {{first, first + length}, {second, second + length}}));
        rates[d] -= part;
        network.truths.push_back(Spell(rates));
    }
    return network;
}

std::string
WriteCrossTraffic(const Study& study,
                  const std::string& name,
                  const Topology& topology,
                  uint32_t dimension,
                  double part,
                  const std::vector<std::pair<int, int>>& spans)
{
    const Dimension& loaded = topology.GetDimension(dimension);
    const auto bytes =
        std::llround(part * static_cast<double>(GetLinkRate(loaded)) / 8e6 * PERIOD_US);
    std::string lines;
    size_t count = 0;
    for (const auto& [from, until] : spans)
    {
        for (int time = from; time < (study.trial ? from + 1 : until); time += PERIOD_US)
        {
            for (uint32_t npu = 0; npu < topology.GetNNpus(); ++npu, ++count)
            {
                const uint32_t next = (topology.GetCoordinate(npu, dimension) + 1) % loaded.size;
                lines += Concat(npu,
                                " ",
                                topology.GetPeer(npu, dimension, next),
                                " 0 0 ",
                                bytes,
                                " ",
                                time,
                                "e-6\n");
            }
        }
    }
    return "flows(" + study.WriteInput(name, Concat(count, "\n", lines)) + ")";
}

} // namespace ns3::themis
