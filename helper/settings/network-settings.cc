// SPDX-License-Identifier: GPL-2.0-only

// The settings of the network, and of what happens to it.

#include "helper/files/json.h"
#include "helper/formats/astra-sim.h"
#include "helper/formats/background.h"
#include "helper/formats/machine-file.h"
#include "model/core/units.h"
#include "model/fabric/fabric-switch.h"
#include "model/fabric/routing-policies.h"
#include "model/topology/links.h"
#include "model/topology/network-graph.h"
#include "model/transport/congestion/presets.h"
#include "model/transport/uet/load-balancers.h"
#include "model/transport/uet/uet-transport.h"
#include "setting.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

namespace ns3::themis
{

namespace
{

bool
IsFile(const std::string& text)
{
    std::error_code ignored;
    return std::filesystem::exists(text, ignored);
}

/// \return the sizes in ASTRA-sim's {"logical-dims": ["8", "2"]}
std::vector<std::string>
ReadLogicalDimensions(const std::string& path)
{
    std::error_code error;
    const Json file =
        ParseJson(std::filesystem::file_size(path, error) < 4096 ? ReadFile(path) : "");
    if (!file.is_object() || !file.value("logical-dims", Json()).is_array() ||
        file["logical-dims"].empty())
    {
        throw InputError(Quote(path) + R"( is not JSON of the form {"logical-dims": ["8", "2"]})");
    }
    std::vector<std::string> sizes;
    std::transform(file["logical-dims"].begin(),
                   file["logical-dims"].end(),
                   std::back_inserter(sizes),
                   ToPlainText);
    return sizes;
}

std::string
SetLogicalDimensions(RunSettings& run, const std::string& text)
{
    const bool file = text.find_first_not_of("0123456789xX ") != std::string::npos && IsFile(text);
    for (const std::string& size : file ? ReadLogicalDimensions(text)
                                        : SplitOutsideParentheses(boost::to_lower_copy(text), 'x'))
    {
        run.logicalDimensions.push_back(ParseCount(size, 1, MAX_NPUS));
    }
    if (file)
    {
        run.inputs.AddFile(text);
    }
    return text;
}

std::string
SetTopology(RunSettings& run, const std::string& text)
{
    if (run.topology) // A script has built the network.
    {
        return run.topology->GetName();
    }
    const std::vector<std::string> presets = Topology::GetPresetNames();
    const bool preset = std::any_of(presets.begin(), presets.end(), [&](const std::string& name) {
        return boost::iequals(name, text);
    });
    if (const std::string path = preset ? "" : FindMachineFile(text); !path.empty())
    {
        run.topology = ReadMachine(path, text);
        run.inputs.AddFile(path);
    }
    const bool file = !preset && !run.topology &&
                      (IsFile(text) || (text.find('(') == std::string::npos &&
                                        text.find_first_of("/.") != std::string::npos));
    run.topology = run.topology           ? *run.topology
                   : !file                ? Topology::Parse(text)
                   : IsAstraNetwork(text) ? ReadAstraNetwork(text, run.inputs.warnings)
                                          : Topology::Read(text, run.logicalDimensions);
    if (IsEdgeList(*run.topology))
    {
        run.inputs.Warn(GetGraph(*run.topology)->warnings);
    }
    else if (!run.logicalDimensions.empty())
    {
        throw InputError(Quote(text) + " has its own dimensions; --logical-dims is for edge lists");
    }
    if (file)
    {
        run.inputs.AddFile(text);
    }
    return run.topologyName = preset ? run.topology->GetName() : text;
}

std::string
SetController(RunSettings& run, const std::string& text)
{
    if (TypeId type; TypeId::LookupByNameFailSafe(text, &type) && FindController(text))
    {
        return run.controller = text;
    }
    std::vector<std::string> names = GetControllerNames();
    names.insert(names.end(),
                 UetTransport::CONTROL_NAMES.begin(),
                 UetTransport::CONTROL_NAMES.end());
    return run.controller = boost::iequals(text, "auto")
                                ? (run.IsUet() ? UetTransport::CONTROL_NAMES[0] : names[0])
                                : names[Choose("controller", text, names)];
}

} // namespace

std::vector<Setting>
ListTopologySettings()
{
    return {
        Setting("logical-dims",
                "",
                "The dimensions to lay over an edge list, such as 8x16, or ASTRA-sim's file of "
                "them. By default one, or two for a SimAI file",
                SetLogicalDimensions),
        Setting("topology",
                "3D-SW_SW_SW_homo",
                "The network: dimensions joined by _, such as "
                "Ring(4,2000Gbps,20ns)_Switch(8,400Gbps,1700ns); a machine, such as "
                "DGX-H100(servers=4,gpus=8), or its file; an edge list; a network file of "
                "ASTRA-sim; or one of " +
                    ListNames(Topology::GetPresetNames()),
                SetTopology)
            .StandsFor({"FabricChannel::Delay", "FabricNetDevice::DataRate"}),
        Setting("costs",
                "",
                "Values that replace a machine's measured ones, joined by +, such as "
                "launch=6us+proxy=2us; or none for its bare network at nominal rates",
                [](RunSettings& run, Setting::Text text) {
                    run.topology = ReplaceCosts(*run.topology, text);
                    return text;
                }),
        Setting("efficiency",
                "1",
                "The part of its bandwidth that each link delivers",
                [](RunSettings& run, Setting::Text text) {
                    const double efficiency = ParseFraction(text, MIN_EFFICIENCY, 1);
                    if (efficiency < 1)
                    {
                        run.topology = ScaleBandwidth(*run.topology, efficiency);
                    }
                    return efficiency;
                }),
    };
}

std::vector<Setting>
ListFabricSettings()
{
    using Text = Setting::Text;
    return {
        Setting("fidelity",
                "packet",
                "packet simulates every packet; train moves runs of packets at once while nothing "
                "disturbs them, and is far faster",
                [](RunSettings& run, Text text) {
                    const auto& names = FabricSwitch::FIDELITY_NAMES;
                    return run.fidelity = names[Choose("fidelity", text, names)];
                })
            .StandsFor({"FabricSwitch::Fidelity"}),
        Setting("transport",
                "rdma",
                "What carries messages: " + ListNames(GetTransports().GetNames()),
                [](RunSettings& run, Text text) {
                    return run.transport = GetTransports().Spell(text);
                }),
        Setting("cc",
                "auto",
                "Congestion control. With rdma: " + ListNames(GetControllerNames()) +
                    ", or the TypeId of a script's own; with none, senders keep to line rate. With "
                    "uet: " +
                    ListNames(UetTransport::CONTROL_NAMES) + ". auto is the first of each",
                SetController)
            .StandsFor({"RdmaTransport::CongestionControl"}),
        Setting(
            "balancer",
            "mixed",
            "How a UET sender chooses the paths of its packets: " +
                ListNames(GetBalancers().GetNames()),
            [](RunSettings& run, Text text) { return run.balancer = GetBalancers().Spell(text); })
            .Shows([](const RunSettings& run, Setting::Shown& value) {
                if (!run.IsUet() && run.given.count("balancer") == 0)
                {
                    value.reset();
                }
            })
            .StandsFor({"UetTransport::Balancer"}),
        Setting("routing",
                "ecmp",
                "How a switch chooses among equal paths: " +
                    ListNames(GetRoutingPolicies().GetNames()),
                [](RunSettings& run, Text text) {
                    return run.routing = GetRoutingPolicies().Spell(text);
                })
            .StandsFor({"FabricSwitch::Routing"}),
        Setting("loss",
                "0",
                "The chance that a link corrupts a packet",
                [](RunSettings& run, Text text) { return run.loss = ParseFraction(text, 0, 1); })
            .StandsFor({"FabricNetDevice::ErrorRate", "FabricNetDevice::ReceiveErrorModel"}),
        Setting(
            "fault",
            "none",
            "What goes wrong, joined by +: down(dim=2,spine=0,at=50us), and likewise slow, "
            "loss, flap, dead and straggler. Here rank= is an NPU's number, whatever the mapping",
            [](RunSettings& run, Text text) {
                run.faults = std::make_shared<std::vector<Fault>>(ParseFaults(text, *run.topology));
                return text;
            }),
        Setting(
            "background",
            "none",
            "Other traffic, joined by +: poisson(rate=50Gbps,size=1MB), "
            "incast(to=0,senders=8,size=1MB) or flows(FILE). With --workload=none it runs alone",
            [](RunSettings& run, Text text) {
                run.background = std::make_shared<BackgroundTraffic>(
                    ParseBackground(text, *run.topology, run.inputs));
                return text;
            })
            .OfTraffic(),
    };
}

} // namespace ns3::themis
