// SPDX-License-Identifier: GPL-2.0-only

// Topology::Parse: the presets, and the spelling of dimensions.

#include "links.h"
#include "model/core/call.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "presets.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

/// In the order of Wiring, and then the one that stands for several rings.
const std::vector<std::string> KINDS =
    {"Ring", "FC", "Switch", "Clos", "FatTree", "Rail", "Mesh", "Dragonfly", "Torus"};

/// In the order of DragonflyRoute.
const std::vector<std::string> ROUTES = {"minimal", "valiant", "ugal"};

/// Light in glass.
constexpr uint64_t PS_PER_METRE = 5000;

/// \return picoseconds, from a time or from a length of fibre such as "100km" or "30m"
uint64_t
ParseLatency(const std::string& text)
{
    const size_t unit = text.find_last_of("0123456789. ") + 1;
    const bool kilometres = boost::iequals(text.substr(unit), "km");
    if (unit == 0 || !(kilometres || boost::iequals(text.substr(unit), "m")))
    {
        return ParsePicoseconds(text);
    }
    const double length = ParseFraction(boost::trim_copy(text.substr(0, unit)), 0, 1e9);
    return std::llround(length * (kilometres ? 1000 : 1) * PS_PER_METRE);
}

std::vector<std::string>
ListKeys(const Dimension& dimension)
{
    std::vector<std::string> keys = {"flow", "retry"};
    const auto add = [&](bool has, std::initializer_list<const char*> more) {
        keys.insert(keys.end(), more.begin(), has ? more.end() : more.begin());
    };
    add(IsSwitched(dimension), {"planes"});
    add(IsTree(dimension), {"leaf", "spines", "oversub"});
    add(dimension.wiring == Wiring::FAT_TREE, {"pod", "cores", "core-oversub"});
    add(IsTree(dimension) && dimension.wiring != Wiring::RAIL, {"tor"});
    add(IsTree(dimension), {"cross-rail", "trunk"});
    add(dimension.wiring == Wiring::DRAGONFLY, {"leaf", "routers", "globals", "route"});
    return keys;
}

void
ReadNamedArguments(const Call& call, Dimension& dimension)
{
    const auto getCount = [&](const char* key) {
        return static_cast<uint32_t>(ParseCount(call.Get(key), 1, MAX_NPUS));
    };
    call.Expect(3, ListKeys(dimension));
    dimension.planes = call.Find("planes") ? getCount("planes") : 1;
    const size_t flow = Choose("flow control",
                               call.Find("flow").value_or("ethernet"),
                               {"ethernet", "credits", "cbfc"});
    dimension.credits = flow == 1;
    dimension.cbfc = flow == 2;
    dimension.retry = ParseCount(call.Find("retry").value_or("0"), 0, 1) == 1;
    if (IsTree(dimension))
    {
        dimension.leaf = getCount("leaf");
        dimension.spines = getCount("spines");
        dimension.oversubscription = ParseFraction(call.Find("oversub").value_or("1"), 0, 1e6);
        dimension.trunkPs = ParseLatency(call.Find("trunk").value_or("0"));
        ReadRails(call.Find("tor"), call.Find("cross-rail"), dimension);
    }
    if (dimension.wiring == Wiring::FAT_TREE)
    {
        dimension.pod = getCount("pod");
        dimension.cores = getCount("cores");
        dimension.coreOversubscription =
            ParseFraction(call.Find("core-oversub").value_or("1"), 0, 1e6);
    }
    if (dimension.wiring == Wiring::DRAGONFLY)
    {
        dimension.leaf = getCount("leaf");
        dimension.pod = getCount("routers");
        dimension.globalLinks = getCount("globals");
        dimension.route = static_cast<DragonflyRoute>(
            Choose("route", call.Find("route").value_or(ROUTES[0]), ROUTES));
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
        torus || dimension.wiring == Wiring::MESH
            ? SplitOutsideParentheses(boost::to_lower_copy(arguments[0]), 'x')
            : std::vector{arguments[0]};
    dimension.bandwidthBps =
        ParseRate(arguments[1]) /
        std::max<size_t>(1, sizes.size() - std::count(sizes.begin(), sizes.end(), "1"));
    dimension.latencyPs = ParseLatency(arguments[2]);
    for (const std::string& size : sizes)
    {
        dimension.size = ParseCount(size, 1, MAX_NPUS);
        dimensions.push_back(dimension);
    }
}

} // namespace

void
ReadRails(const std::optional<std::string>& tor,
          const std::optional<std::string>& crossRail,
          Dimension& dimension)
{
    dimension.sharedLeaves = Choose("tor", tor.value_or("rail"), {"rail", "shared"}) == 1;
    dimension.crossesRails = crossRail ? Choose("cross-rail", *crossRail, {"nvlink", "spines"}) == 1
                                       : dimension.sharedLeaves;
}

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
    if (IsTree(dimension))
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
    text += dimension.trunkPs > 0 ? ",trunk=" + FormatPicoseconds(dimension.trunkPs) : "";
    text += dimension.sharedLeaves ? ",tor=shared" : "";
    if (dimension.crossesRails != dimension.sharedLeaves)
    {
        text += dimension.crossesRails ? ",cross-rail=spines" : ",cross-rail=nvlink";
    }
    if (dimension.wiring == Wiring::DRAGONFLY)
    {
        text += Concat(",leaf=",
                       dimension.leaf,
                       ",routers=",
                       dimension.pod,
                       ",globals=",
                       dimension.globalLinks,
                       ",route=",
                       ROUTES.at(static_cast<size_t>(dimension.route)));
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
    if (std::optional<Topology> preset = FindPreset(text))
    {
        return *preset;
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

} // namespace ns3::themis
