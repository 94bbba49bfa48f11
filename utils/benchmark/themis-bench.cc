// SPDX-License-Identifier: GPL-2.0-only

// The comparisons of doc/performance.rst. Each prints its runs, and then their ratio.

#include "helper/files/json.h"
#include "helper/files/output-file.h"
#include "measurement.h"
#include "model/core/text.h"
#include "model/core/units.h"

#include "ns3/command-line.h"
#include "ns3/themis-module.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>

using namespace ns3;
using namespace ns3::themis;

namespace
{

void
PrintRatios(const char* what, std::vector<double> ratios)
{
    std::sort(ratios.begin(), ratios.end());
    std::printf("=> %s: %.2f (median; from %.2f to %.2f)\n",
                what,
                (ratios[(ratios.size() - 1) / 2] + ratios[ratios.size() / 2]) / 2,
                ratios.front(),
                ratios.back());
}

/// \return a sixteenth of the size in 4 chunks, which has the messages of the whole in 64
Experiment
Shrink(Experiment experiment)
{
    experiment.bytes /= 16;
    experiment.chunks = 4;
    return experiment;
}

void
CompareWithStock(const Experiment& whole, uint32_t rounds)
{
    const Experiment experiment = Shrink(whole);
    std::vector<double> ratios;
    std::vector<double> acking;
    for (uint32_t round = 0; round < rounds; ++round)
    {
        const Measurement stock =
            Measure(experiment.With("point-to-point", &Experiment::stock, true));
        const Measurement ours = Measure(experiment);
        NS_ABORT_MSG_IF(stock.hops != ours.hops, "the two networks did not carry the same packets");
        ratios.push_back(stock.cpuSeconds / ours.cpuSeconds);
        acking.push_back(
            stock.cpuSeconds /
            Measure(experiment.With("an ACK for each packet", &Experiment::ackInterval, 1))
                .cpuSeconds);
    }
    PrintRatios("Hops per CPU second, over point-to-point", ratios);
    PrintRatios("The same, if the fabric alone acknowledges each packet", acking);
}

void
MeasureMemory(const Experiment& experiment, uint32_t /* rounds */)
{
    const Measurement whole = Measure(experiment);
    const Measurement controlled =
        Measure(experiment.With("DCQCN", &Experiment::controller, "dcqcn"));
    const Measurement larger =
        Measure(experiment.With("larger", &Experiment::bytes, 4 * experiment.bytes));
    const Measurement twice =
        Measure(Shrink(experiment).With("repeated", &Experiment::iterations, 2));
    const Measurement often =
        Measure(Shrink(experiment).With("repeated", &Experiment::iterations, 50));
    std::printf("=> CPU time with DCQCN: %.2f times\n", controlled.cpuSeconds / whole.cpuSeconds);
    std::printf("=> Peak memory at 4 times the size: %.2f times\n",
                larger.peakMebibytes / whole.peakMebibytes);
    std::printf("=> Peak memory after 50 collectives, over that after 2: %.2f times\n",
                often.peakMebibytes / twice.peakMebibytes);
}

/// The traffic on which the manual compares with htsim.
void
MeasureNeighbours(const Experiment& /* experiment */, uint32_t rounds)
{
    const Experiment experiment{
        "each to the next",
        Topology::Parse("FatTree(1024,400Gbps,6us,leaf=8,pod=8,spines=8,cores=64)"),
        8'192'000,
        0};
    for (uint32_t round = 0; round < rounds; ++round)
    {
        Measure(experiment);
        Measure(experiment.With("an ACK for each packet", &Experiment::ackInterval, 1));
    }
}

void
CompareFidelities(const Experiment& whole, uint32_t /* rounds */)
{
    const Experiment experiment = whole.With("packets", &Experiment::bytes, 10 * whole.bytes);
    const Experiment trains = experiment.With("trains", &Experiment::fidelity, "train");
    const Measurement before = Measure(trains);
    const Measurement packets = Measure(experiment);
    const Measurement after = Measure(trains);
    PrintRatios("Speed of trains, over packets",
                {packets.cpuSeconds / before.cpuSeconds, packets.cpuSeconds / after.cpuSeconds});
    std::printf("=> Their completion time differs by %.3f %%\n",
                100.0 * static_cast<double>(after.simulatedTicks - packets.simulatedTicks) /
                    static_cast<double>(packets.simulatedTicks));
}

void
CompareScales(const Experiment& whole, uint32_t /* rounds */)
{
    const Experiment experiment = whole.With("trains", &Experiment::fidelity, "train");
    const auto getCost = [](const Measurement& run) {
        return run.cpuSeconds / static_cast<double>(run.messages);
    };
    const Measurement before = Measure(experiment);
    const Measurement large = Measure(experiment.With(
        "trains",
        &Experiment::topology,
        Topology::Parse(
            "Switch(16,800Gbps,700ns)_Switch(32,800Gbps,700ns)_Switch(32,800Gbps,1700ns)")));
    PrintRatios("CPU time for a message, at 16,384 NPUs over the other",
                {getCost(large) / getCost(before), getCost(large) / getCost(Measure(experiment))});
    std::printf("=> Set-up at 16,384 NPUs: %.1f s\n", large.setUpSeconds);
}

void
CrossEventIds(const Experiment& whole, uint32_t /* rounds */)
{
    const Experiment experiment = Shrink(whole);
    const Measurement plain = Measure(experiment);
    const Measurement late = Measure(
        experiment.With("event ids wrap", &Experiment::earlierEvents, (1ULL << 32) - 50'000));
    NS_ABORT_MSG_IF(late.simulatedTicks != plain.simulatedTicks || late.hops != plain.hops,
                    "the result changed when the event ids wrapped");
    std::puts("=> A run in which ns-3's 32-bit event ids wrap gives the same result");
}

void
CompareRanks(const Experiment& experiment, uint32_t rounds)
{
    const char* script = std::getenv("THEMIS_RUN_MPI");
    NS_ABORT_MSG_IF(!script, "start this with utils/bench");
    const std::filesystem::path folder =
        std::filesystem::temp_directory_path() / Concat("themis-bench-", getpid());
    const auto time = [&](const char* ranks, const std::string& size) {
        double mebibytes = 0;
        TimeCommand({script,
                     ranks,
                     "--topology=" + experiment.topology.GetName(),
                     "--size=" + size,
                     "--scheduler=themis",
                     "--fold=off",
                     "--plots=0",
                     "--out=" + folder.string()},
                    mebibytes);
        const double seconds =
            Json::parse(ReadFile(folder / "manifest.json"))["wall_seconds_per_run"][0];
        std::filesystem::remove_all(folder);
        return std::pair(seconds, mebibytes);
    };
    time("1", "1"); // Builds the tree.
    std::vector<double> ratios;
    for (uint32_t round = 0; round < rounds; ++round)
    {
        const auto one = time("1", FormatBytes(experiment.bytes));
        const auto two = time("2", FormatBytes(experiment.bytes));
        std::printf("1 rank: %.1f s, %.0f MiB; 2 ranks: %.1f s, %.0f MiB each\n",
                    one.first,
                    one.second,
                    two.first,
                    two.second);
        ratios.push_back(one.first / two.first);
    }
    PrintRatios("Speed on 2 MPI ranks, over 1", ratios);
}

} // namespace

int
main(int argc, char* argv[])
{
    const std::vector<std::string> names =
        {"stock", "memory", "neighbours", "trains", "scale", "wrap", "mpi"};
    const std::array comparisons = {CompareWithStock,
                                    MeasureMemory,
                                    MeasureNeighbours,
                                    CompareFidelities,
                                    CompareScales,
                                    CrossEventIds,
                                    CompareRanks};
    ConfigureSimulator();
    std::string topology = "3D-SW_SW_SW_homo";
    std::string size = "100MiB";
    std::string parts;
    uint32_t rounds = 3;
    CommandLine commandLine;
    commandLine.AddValue("topology", "As for themis-sim", topology);
    commandLine.AddValue(
        "size",
        "Of the all-reduce; stock devices carry a sixteenth, and trains ten times it",
        size);
    commandLine.AddValue("rounds", "How often to repeat the quicker comparisons", rounds);
    commandLine.AddValue("parts", "Some of " + ListNames(names) + "; by default all", parts);
    commandLine.Parse(argc, argv);
    try
    {
        const Experiment experiment{"fabric",
                                    Topology::Parse(topology),
                                    std::max<uint64_t>(ParseBytes(size), 16)};
        std::vector<size_t> chosen;
        for (const std::string& part : parts.empty() ? names : SplitOutsideParentheses(parts, ','))
        {
            chosen.push_back(Choose("part", part, names));
        }
        PrintHeadings();
        for (size_t part : chosen)
        {
            comparisons.at(part)(experiment, std::max(rounds, 1U));
        }
        return 0;
    }
    catch (const std::exception& error)
    {
        std::fprintf(stderr, "themis-bench: %s\n", error.what());
        return 2;
    }
}
