// SPDX-License-Identifier: GPL-2.0-only

// Topology::Parse: the presets, and the spelling of dimensions.

#include "links.h"
#include "machine.h"
#include "model/core/call.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "paper-networks.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace ns3::themis
{

namespace
{

/// In the order of Wiring, and then the one that stands for several rings.
const std::vector<std::string> KINDS = {"Ring", "FC", "Switch", "Clos", "FatTree", "Rail", "Torus"};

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

void
ReadNamedArguments(const Call& call, Dimension& dimension)
{
    const auto getCount = [&](const char* key) {
        return static_cast<uint32_t>(ParseCount(call.Get(key), 1, MAX_NPUS));
    };
    std::vector<std::string> keys = {"flow", "retry"};
    if (IsSwitched(dimension))
    {
        keys.emplace_back("planes");
        dimension.planes = call.Find("planes") ? getCount("planes") : 1;
    }
    const bool tiered = IsSwitched(dimension) && dimension.wiring != Wiring::SWITCH;
    if (tiered)
    {
        keys.insert(keys.end(), {"leaf", "spines", "oversub"});
    }
    if (dimension.wiring == Wiring::FAT_TREE)
    {
        keys.insert(keys.end(), {"pod", "cores", "core-oversub"});
    }
    call.Expect(3, keys);
    const size_t flow = Choose("flow control",
                               call.Find("flow").value_or("ethernet"),
                               {"ethernet", "credits", "cbfc"});
    dimension.credits = flow == 1;
    dimension.cbfc = flow == 2;
    dimension.retry = ParseCount(call.Find("retry").value_or("0"), 0, 1) == 1;
    if (tiered)
    {
        dimension.leaf = getCount("leaf");
        dimension.spines = getCount("spines");
        dimension.oversubscription = ParseFraction(call.Find("oversub").value_or("1"), 0, 1e6);
    }
    if (dimension.wiring == Wiring::FAT_TREE)
    {
        dimension.pod = getCount("pod");
        dimension.cores = getCount("cores");
        dimension.coreOversubscription =
            ParseFraction(call.Find("core-oversub").value_or("1"), 0, 1e6);
    }
}

void
AddDimensions(const std::string& text, std::vector<Dimension>& dimensions)
{
    const Call call(text, "Kind(size,bandwidth,latency), such as Switch(8,400Gbps,700ns)");
    const size_t kind = Choose("kind", call.GetName(), KINDS);
    const bool torus = KINDS[kind] == "Torus";
    Dimension dimension{torus ? Wiring::RING : static_cast<Wiring>(kind)};
    ReadNamedArguments(call, dimension);
    const std::vector<std::string>& arguments = call.GetPositional();
    const std::vector<std::string> sizes =
        torus ? SplitOutsideParentheses(boost::to_lower_copy(arguments[0]), 'x')
              : std::vector{arguments[0]};
    dimension.bandwidthBps =
        ParseRate(arguments[1]) /
        std::max<size_t>(1, sizes.size() - std::count(sizes.begin(), sizes.end(), "1"));
    dimension.latencyPs = ParsePicoseconds(arguments[2]);
    for (const std::string& size : sizes)
    {
        dimension.size = ParseCount(size, 1, MAX_NPUS);
        dimensions.push_back(dimension);
    }
}

} // namespace

std::string
Spell(const Dimension& dimension)
{
    std::string text = Concat(KINDS.at(static_cast<size_t>(dimension.wiring)),
                              "(",
                              dimension.size,
                              ",",
                              FormatRate(dimension.bandwidthBps),
                              ",",
                              FormatPicoseconds(dimension.latencyPs));
    if (IsSwitched(dimension) && dimension.wiring != Wiring::SWITCH)
    {
        text += Concat(",leaf=",
                       dimension.leaf,
                       ",spines=",
                       dimension.spines,
                       ",oversub=",
                       dimension.oversubscription);
    }
    if (dimension.wiring == Wiring::FAT_TREE)
    {
        text += Concat(",pod=", dimension.pod, ",cores=", dimension.cores);
    }
    if (dimension.coreOversubscription != 1)
    {
        text += Concat(",core-oversub=", dimension.coreOversubscription);
    }
    return text + (dimension.planes != 1 ? Concat(",planes=", dimension.planes) : "") +
           (dimension.retry ? ",retry=1" : "") +
           (dimension.credits ? ",flow=credits)"
            : dimension.cbfc  ? ",flow=cbfc)"
                              : ")");
}

Topology
Topology::Parse(const std::string& text)
{
    const std::string head = boost::trim_copy(text.substr(0, text.find('(')));
    for (const auto& [name, file] : GetMachineFiles())
    {
        if (boost::iequals(name, head))
        {
            const std::string arguments = text.substr(std::min(text.find('('), text.size()));
            return MakeMachine(*FindMachine(name),
                               arguments.empty() ? Call(name)
                                                 : Call(name + boost::trim_copy(arguments),
                                                        name + "(servers=4,gpus=8)"));
        }
    }
    for (const auto& [name, spelling, npuModel] : PRESETS)
    {
        if (boost::iequals(name, head))
        {
            if (text.find('(') != std::string::npos)
            {
                throw InputError(Concat(name, " takes no arguments; it is short for ", spelling));
            }
            Topology preset = Parse(spelling);
            preset.m_name = name;
            preset.m_npuModel = npuModel;
            return preset;
        }
    }
    if (text.find('(') == std::string::npos)
    {
        throw InputError(
            Concat("unknown topology ",
                   Quote(text),
                   "; choose from ",
                   ListNames(GetPresetNames()),
                   ", or give dimensions such as Ring(4,800Gbps,20ns)_FC(8,700Gbps,700ns)"
                   "_Switch(8,400Gbps,1700ns)"));
    }
    std::vector<Dimension> dimensions;
    for (const auto& part : SplitOutsideParentheses(text, '_'))
    {
        try
        {
            AddDimensions(part, dimensions);
        }
        catch (const InputError& error)
        {
            throw InputError(Concat("dimension ", dimensions.size() + 1, ": ", error.what()));
        }
    }
    return Topology(dimensions);
}

std::vector<std::string>
Topology::GetPresetNames()
{
    std::vector<std::string> names;
    names.reserve(PRESETS.size() + GetMachineFiles().size());
    for (const auto& preset : PRESETS)
    {
        names.push_back(preset.name);
    }
    for (const auto& [name, file] : GetMachineFiles())
    {
        names.push_back(name);
    }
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
