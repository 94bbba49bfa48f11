// SPDX-License-Identifier: GPL-2.0-only

#include "presets.h"

#include "links.h"
#include "machine.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "paper-networks.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace ns3::themis
{

namespace
{

struct Preset
{
    std::string name;
    std::string spelling;
    const char* npuModel = "";
};

constexpr size_t PAPERS_PRESETS = 6; ///< which come first

const std::vector<Preset> PRESETS = {
    // The six 1024-NPU networks on which Rashidi et al. (ISCA 2022) evaluate Themis.
    {"2D-SW_SW", "Switch(16,1200Gbps,700ns)_Switch(64,800Gbps,1700ns)"},
    {"3D-SW_SW_SW_homo",
     "Switch(16,800Gbps,700ns)_Switch(8,800Gbps,700ns)_Switch(8,800Gbps,1700ns)"},
    {"3D-SW_SW_SW_hetero",
     "Switch(16,1600Gbps,700ns)_Switch(8,800Gbps,700ns)_Switch(8,400Gbps,1700ns)"},
    {"3D-FC_Ring_SW", "FC(8,1400Gbps,700ns)_Ring(16,800Gbps,700ns)_Switch(8,400Gbps,1700ns)"},
    {"4D-Ring_SW_SW_SW",
     "Ring(4,2000Gbps,20ns)_Switch(4,1600Gbps,700ns)_"
     "Switch(8,800Gbps,700ns)_Switch(8,400Gbps,1700ns)"},
    {"4D-Ring_FC_Ring_SW",
     "Ring(4,3000Gbps,20ns)_FC(8,1400Gbps,700ns)_"
     "Ring(4,1200Gbps,700ns)_Switch(8,800Gbps,1700ns)"},
    // The scalable units of a SuperPOD.
    {"DGX-A100-SU", "DGX-A100(servers=20)", "A100"},
    {"DGX-H100-SU", "DGX-H100(servers=32)", "H100"},
    // Its maker publishes rates but no latency, so that is the paper's.
    {"TPU-v4-cube", "Torus(4x4x4,2400Gbps,700ns,flow=credits)", "TPU-v4"},
};

/// A built-in machine's servers on another network.
struct Site
{
    std::string name;
    std::string machine;
    Machine::Values values;
};

const std::vector<Site> SITES = {
    // One segment. A leaf has 128 links of 200 Gb/s down and 60 of 400 Gb/s up, which is 16 to 15.
    {"HPN",
     "DGX-H100",
     {{"servers", "128"},
      {"planes", "2"},
      {"leaf", "128"},
      {"spines", "60"},
      {"oversub", "1.06666666666667"}}},
    {"rail-only", "DGX-H100", {{"servers", "32"}}},
};

// The rates below are of one direction. Their makers publish no latencies, so those are the
// paper's.

uint64_t
FindCount(const Call& call, const char* key, uint64_t fallback, uint64_t most)
{
    try
    {
        return call.Find(key) ? ParseCount(call.Get(key), 1, most) : fallback;
    }
    catch (const InputError& error)
    {
        throw InputError(Concat(key, ": ", error.what()));
    }
}

/// Each GPU has a link of 64 GB/s to each other one of its server, and a NIC.
std::string
SpellMi300x(const Call& call)
{
    call.Expect(0, {"servers", "gpus"});
    const uint64_t gpus = FindCount(call, "gpus", 8, 8);
    const uint64_t servers = FindCount(call, "servers", 1, MAX_NPUS);
    return Concat("FC(",
                  gpus,
                  ",",
                  512 * std::max<uint64_t>(gpus - 1, 1),
                  "Gbps,700ns,flow=credits)",
                  servers > 1 ? Concat("_Switch(", servers, ",400Gbps,1700ns)") : "");
}

/// Each link carries 90 GB/s. Only a slice of whole cubes has the optical wrap-around links.
std::string
SpellTpuV5p(const Call& call)
{
    constexpr uint64_t POD_CHIPS = 16 * 20 * 28;
    const bool shaped = !call.GetPositional().empty();
    call.Expect(shaped, {});
    std::vector<uint64_t> sides;
    for (const std::string& side :
         SplitOutsideParentheses(shaped ? boost::to_lower_copy(call.GetPositional()[0]) : "4x4x4",
                                 'x'))
    {
        sides.push_back(ParseCount(side, 1, POD_CHIPS));
    }
    if (sides.size() != 3 || sides[0] * sides[1] * sides[2] > POD_CHIPS)
    {
        throw InputError(
            Concat("a slice of TPU-v5p has three sides, such as 4x4x8, and up to a pod's ",
                   POD_CHIPS,
                   " chips"));
    }
    const bool cubes =
        std::all_of(sides.begin(), sides.end(), [](uint64_t side) { return side % 4 == 0; });
    std::string text;
    for (const uint64_t side : sides)
    {
        text += Concat(text.empty() ? "" : "_",
                       cubes ? "Ring(" : "Mesh(",
                       side,
                       side > 2 ? ",1440" : ",720",
                       "Gbps,700ns,flow=credits)");
    }
    return text;
}

/// A server is a torus of 512 GiB/s. Four form the ring of an UltraServer, of 128 GiB/s.
std::string
SpellTrainium2(const Call& call)
{
    call.Expect(0, {"servers"});
    const uint64_t servers = FindCount(call, "servers", 4, MAX_NPUS);
    if (servers > 4 && servers % 4 != 0)
    {
        throw InputError(
            "beyond one UltraServer, the servers of Trainium2 must be a multiple of 4");
    }
    return Concat("Torus(4x4,4398Gbps,700ns,flow=credits)",
                  servers == 1   ? ""
                  : servers == 2 ? "_Mesh(2,550Gbps,700ns,flow=credits)"
                  : servers == 3 ? "_Mesh(3,1100Gbps,700ns,flow=credits)"
                                 : "_Ring(4,1100Gbps,700ns,flow=credits)",
                  servers > 4 ? Concat("_Switch(", servers / 4, ",200Gbps,1700ns)") : "");
}

/// A network of NPUs whose kernels' costs are not known, in a size that its arguments give.
struct Family
{
    const char* name; ///< of its NPU too
    const char* example;
    std::string (*spell)(const Call&);
};

const std::vector<Family> FAMILIES = {{"MI300X", "(servers=4,gpus=8)", SpellMi300x},
                                      {"TPU-v5p", "(4x4x8)", SpellTpuV5p},
                                      {"Trainium2", "(servers=8)", SpellTrainium2}};

} // namespace

Topology
NamePreset(Topology topology, const std::string& name, const char* npuModel)
{
    topology.m_name = name;
    topology.m_npuModel = npuModel;
    return topology;
}

std::optional<Topology>
FindPreset(const std::string& text)
{
    const size_t open = std::min(text.find('('), text.size());
    const std::string head = boost::trim_copy(text.substr(0, open));
    const std::string arguments = boost::trim_copy(text.substr(open));
    const auto call = [&](const std::string& name, const char* example = "(servers=4,gpus=8)") {
        return arguments.empty() ? Call(name) : Call(name + arguments, name + example);
    };
    for (const auto& [name, file] : GetMachineFiles())
    {
        if (boost::iequals(name, head))
        {
            return MakeMachine(*FindMachine(name), call(name));
        }
    }
    for (const auto& [name, machine, own] : SITES)
    {
        if (boost::iequals(name, head))
        {
            Machine::Values values = own;
            values.merge(*FindMachine(machine));
            return MakeMachine(values, call(name));
        }
    }
    for (const auto& [name, example, spell] : FAMILIES)
    {
        if (boost::iequals(name, head))
        {
            return NamePreset(Topology::Parse(spell(call(name, example))), name + arguments, name);
        }
    }
    for (const auto& [name, spelling, npuModel] : PRESETS)
    {
        if (boost::iequals(name, head))
        {
            if (!arguments.empty())
            {
                throw InputError(Concat(name, " takes no arguments; it is short for ", spelling));
            }
            return NamePreset(Topology::Parse(spelling), name, npuModel);
        }
    }
    return std::nullopt;
}

std::vector<std::string>
Topology::GetPresetNames()
{
    std::vector<std::string> names;
    const auto add = [&](const auto& list) {
        for (const auto& preset : list)
        {
            names.emplace_back(preset.name);
        }
    };
    add(PRESETS);
    for (const auto& [name, file] : GetMachineFiles())
    {
        names.push_back(name);
    }
    add(SITES);
    add(FAMILIES);
    return names;
}

bool
IsFromPaper(const Topology& topology)
{
    std::string spelling;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        spelling += (d == 0 ? "" : "_") + Spell(topology.GetDimension(d));
    }
    return std::any_of(PRESETS.begin(),
                       PRESETS.begin() + PAPERS_PRESETS,
                       [&](const Preset& preset) {
                           return Topology::Parse(preset.spelling).GetName() == spelling;
                       });
}

} // namespace ns3::themis
