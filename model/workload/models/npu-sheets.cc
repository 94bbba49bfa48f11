// SPDX-License-Identifier: GPL-2.0-only

#include "npu-sheets.h"

#include "model/core/text.h"
#include "model/topology/links.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/predicate.hpp>

namespace ns3::themis
{

NpuSheet
FindNpuSheet(const Topology& topology)
{
    // The makers' figures for dense 16-bit arithmetic; of a GPU, for its SXM module. The GB of
    // their memories are binary.
    constexpr double GIB = 1 << 30;
    using G = Generation;
    static const std::vector<std::pair<std::string, NpuSheet>> sheets = {
        {"", {{312e12, 2039e9}, 80 * GIB, G::AMPERE}},
        {"A100", {{312e12, 2039e9}, 80 * GIB, G::AMPERE}},
        {"A800", {{312e12, 2039e9}, 80 * GIB, G::AMPERE}},
        {"H100", {{989e12, 3350e9}, 80 * GIB, G::HOPPER}},
        {"H800", {{989e12, 3350e9}, 80 * GIB, G::HOPPER}},
        {"H20", {{148e12, 4000e9}, 96 * GIB, G::HOPPER}},
        {"H200", {{989e12, 4800e9}, 141 * GIB, G::HOPPER}},
        {"B200", {{2250e12, 8000e9}, 180 * GIB, G::BLACKWELL}},
        {"GB200", {{2500e12, 8000e9}, 186 * GIB, G::BLACKWELL}},
        {"TPU-v4", {{275e12, 1200e9}, 32 * GIB, G::AMPERE}},
        // Those of other makers count as Hopper if they have FP8, and else as Ampere.
        {"TPU-v5p", {{459e12, 2760e9}, 95 * GIB, G::AMPERE}},
        {"MI300X", {{1307e12, 5300e9}, 192 * GIB, G::HOPPER}},
        {"Trainium2", {{667e12, 2900e9}, 96 * GIB, G::HOPPER}}};
    const Machine* machine = GetMachine(topology);
    const std::string model = machine ? machine->values.at("gpu") : GetNpuModel(topology);
    NpuSheet found;
    for (const auto& [name, sheet] : sheets)
    {
        found = boost::iequals(name, model) ? sheet : found;
    }
    if (machine)
    {
        found.peaks = {machine->flopsPerSecond, machine->memoryPerSecond};
        found.generation = machine->generation;
    }
    return found;
}

Roofline
FillRoofline(Roofline given, const Topology& topology)
{
    const Roofline peak = FindNpuSheet(topology).peaks;
    return {given.flopsPerSecond > 0 ? given.flopsPerSecond : peak.flopsPerSecond,
            given.bytesPerSecond > 0 ? given.bytesPerSecond : peak.bytesPerSecond};
}

Roofline
RequireRoofline(const Roofline& given, const Topology& topology)
{
    const Roofline npu = FillRoofline(given, topology);
    if (npu.flopsPerSecond == 0 || npu.bytesPerSecond == 0)
    {
        throw InputError(Concat("the speed of the network's NPU ",
                                Quote(GetNpuModel(topology)),
                                " is unknown; give --peak-flops and --memory-bandwidth"));
    }
    return npu;
}

} // namespace ns3::themis
