// SPDX-License-Identifier: GPL-2.0-only

#include "machine.h"

#include "links.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "network-graph.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string.hpp>
#include <cmath>
#include <yaml-cpp/yaml.h>

namespace ns3::themis
{

namespace
{

const std::vector<std::string> MAKERS_KEYS = {"gpu",         "generation", "cpu",
                                              "servers",     "gpus",       "slots",
                                              "hosts",       "peak-flops", "memory-bandwidth",
                                              "nvlink-rate", "nics",       "nic-rate",
                                              "leaf",        "spines",     "oversub",
                                              "pod",         "cores",      "core-oversub",
                                              "tor",         "cross-rail", "planes"};

/// Those of the Themis paper, in place of measured ones.
constexpr uint64_t LEAST_TRUNK_PS = 5000; ///< a metre of cable
constexpr uint64_t BARE_NVLINK_PS = 700'000;
constexpr uint64_t BARE_NETWORK_PS = 1'700'000;
constexpr double MAX_COST_PS = 1e12;

/// Parses a machine's values, and names the key of one that is wrong.
class ValueReader
{
  public:
    explicit ValueReader(const Machine::Values& values)
        : m_values(values)
    {
    }

    /// \param fallback null if the key is needed
    template <typename Parse>
    auto Get(const std::string& key, Parse parse, const char* fallback = nullptr) const
    {
        const auto found = m_values.find(key);
        if (found == m_values.end() && !fallback)
        {
            throw InputError("a machine needs the key " + key);
        }
        try
        {
            return parse(found == m_values.end() ? fallback : found->second);
        }
        catch (const InputError& error)
        {
            throw InputError(Concat(key, ": ", error.what()));
        }
    }

    uint32_t GetCount(const std::string& key, const char* fallback = nullptr) const
    {
        return Get(
            key,
            [](const std::string& text) { return ParseCount(text, 1, MAX_NPUS); },
            fallback);
    }

    double GetNumber(const std::string& key, double least, double most, const char* fallback) const
    {
        return Get(
            key,
            [=](const std::string& text) { return ParseFraction(text, least, most); },
            fallback);
    }

    /// \return bits per second
    double GetRate(const std::string& key) const
    {
        return Get(key, [](const std::string& text) {
            const auto rate = static_cast<double>(ParseRate(text));
            return rate >= 1e6 ? rate : throw InputError(Quote(text) + " is below 1Mbps");
        });
    }

    double GetPsPerByte(const std::string& key) const
    {
        return m_values.count(key) > 0 ? 8e12 / GetRate(key) : 0;
    }

    double GetPs(const std::string& key) const
    {
        const auto parse = [](const std::string& text) {
            const auto time = static_cast<double>(ParsePicoseconds(text));
            return time <= MAX_COST_PS ? time : throw InputError(Quote(text) + " is beyond 1s");
        };
        return Get(key, parse, "0");
    }

  private:
    const Machine::Values& m_values;
};

GpuCosts
ReadGpuCosts(const ValueReader& reader)
{
    GpuCosts costs;
    costs.launchPs = reader.GetPs("launch");
    costs.hostLaunchPs = reader.GetPs("host-launch");
    costs.channelLaunchPs = reader.GetPs("channel-launch");
    for (size_t p = 0; p < PROTOCOL_NAMES.size(); ++p)
    {
        const std::string name = boost::to_lower_copy(PROTOCOL_NAMES[p]);
        costs.stepPs[p] = reader.GetPs(name + "-step");
        costs.copyPsPerByte[p] = reader.GetPsPerByte(name + "-rate");
    }
    costs.sendPsPerByte = costs.copyPsPerByte[static_cast<size_t>(Protocol::SIMPLE)] /
                          reader.GetNumber("send-efficiency", MIN_EFFICIENCY, 1, "1");
    costs.multicastStepPs = reader.GetPs("multicast-step");
    costs.multicastPsPerByte = reader.GetPsPerByte("multicast-rate");
    costs.proxyPs = reader.GetPs("proxy");
    costs.fencePs = reader.GetPs("fence");
    return costs;
}

/// Gives a machine's network the leaves and spines that its values ask for, if any.
/// \return the switches on its longest path
int
WireTiers(const Machine::Values& values, Dimension& between)
{
    const auto find = [&](const char* key) {
        return values.count(key) > 0 ? std::optional(values.at(key)) : std::nullopt;
    };
    const bool cores = find("pod") || find("cores") || find("core-oversub");
    if (!(cores || find("leaf") || find("spines") || find("oversub") || find("tor") ||
          find("cross-rail")))
    {
        return 1;
    }
    if (!find("leaf") || !find("spines"))
    {
        throw InputError("a network of leaves and spines, which oversub, pod, cores, tor and "
                         "cross-rail are for, needs both leaf and spines");
    }
    const ValueReader reader(values);
    between.leaf = reader.GetCount("leaf");
    between.spines = reader.GetCount("spines");
    between.oversubscription = reader.GetNumber("oversub", 0, 1e6, "1");
    ReadRails(find("tor"), find("cross-rail"), between);
    if (!cores)
    {
        between.wiring = between.sharedLeaves ? Wiring::CLOS : Wiring::RAIL;
        return 3;
    }
    between.wiring = Wiring::FAT_TREE;
    between.pod = reader.GetCount("pod");
    between.cores = reader.GetCount("cores");
    between.coreOversubscription = reader.GetNumber("core-oversub", 0, 1e6, "1");
    return 5;
}

std::vector<Dimension>
WireMachine(const Machine& machine, const ValueReader& reader)
{
    const uint32_t gpus = reader.GetCount("gpus");
    const auto deliver = [&](double bps, const char* key) {
        return std::llround(bps *
                            (machine.bare ? 1 : reader.GetNumber(key, MIN_EFFICIENCY, 1, "1")));
    };
    const double switchPs = reader.GetPs("switch-delay");
    Dimension inside{Wiring::SWITCH, gpus};
    inside.credits = true;
    inside.bandwidthBps = deliver(machine.nvlinkBps, "nvlink-efficiency");
    inside.latencyPs =
        machine.bare ? BARE_NVLINK_PS : std::llround(reader.GetPs("nvlink-latency") + switchPs);

    Dimension between{Wiring::SWITCH, reader.GetCount("servers", "1")};
    between.bandwidthBps = deliver(machine.networkBps, "nic-efficiency");
    between.planes = reader.GetCount("planes", "1");
    const int switches = WireTiers(machine.values, between);
    between.latencyPs = machine.bare
                            ? BARE_NETWORK_PS
                            : std::llround(reader.GetPs("nic-latency") + switchPs * switches);
    if (!machine.bare && switches > 1)
    {
        // A path that turns at a leaf has all of the NICs' latency too.
        between.trunkPs = std::min(std::max<uint64_t>(std::llround(switchPs), LEAST_TRUNK_PS),
                                   between.latencyPs / switches);
    }
    return between.size > 1 ? std::vector{inside, between} : std::vector{inside};
}

} // namespace

Topology
AssembleMachine(Machine machine, const std::string& name)
{
    const ValueReader reader(machine.values);
    machine.generation = reader.Get("generation", [](const std::string& text) {
        return static_cast<Generation>(Choose("generation", text, GENERATION_NAMES));
    });
    const auto parseCpu = [](const std::string& text) {
        return static_cast<Cpu>(Choose("CPU", text, {"intel", "amd", "grace"}));
    };
    machine.cpu = reader.Get("cpu", parseCpu, "intel");
    machine.hosts = reader.GetCount("hosts", "1");
    machine.nvlinkBps = reader.GetRate("nvlink-rate");
    // A GPU has at least its share of the NICs, and may take over one that an unused GPU leaves.
    const double nics = reader.GetCount("nics");
    machine.networkBps =
        reader.GetRate("nic-rate") *
        std::max(nics / machine.gpus, std::min(nics / reader.GetCount("gpus"), 1.0));
    machine.flopsPerSecond = reader.GetNumber("peak-flops", 1e6, 1e21, nullptr);
    machine.memoryPerSecond = reader.GetRate("memory-bandwidth") / 8;
    machine.costs = machine.bare ? GpuCosts() : ReadGpuCosts(reader);
    Topology topology(WireMachine(machine, reader));
    topology.m_name = name;
    topology.m_npuModel = reader.Get("gpu", [](const std::string& text) { return text; });
    topology.m_machine = std::make_shared<const Machine>(std::move(machine));
    return topology;
}

std::optional<Machine::Values>
FindMachine(const std::string& name)
{
    for (const auto& [known, text] : GetMachineFiles())
    {
        if (boost::iequals(name, known))
        {
            auto values = YAML::Load(text).as<Machine::Values>();
            values.erase("format");
            return values;
        }
    }
    return std::nullopt;
}

const std::vector<std::string>&
GetMeasuredKeys()
{
    static const std::vector<std::string> keys = {"launch",
                                                  "host-launch",
                                                  "channel-launch",
                                                  "ll-step",
                                                  "ll-rate",
                                                  "ll128-step",
                                                  "ll128-rate",
                                                  "simple-step",
                                                  "simple-rate",
                                                  "send-efficiency",
                                                  "multicast-step",
                                                  "multicast-rate",
                                                  "proxy",
                                                  "fence",
                                                  "nvlink-efficiency",
                                                  "nvlink-latency",
                                                  "nic-efficiency",
                                                  "nic-latency",
                                                  "switch-delay"};
    return keys;
}

std::vector<std::string>
ListMachineKeys()
{
    std::vector<std::string> keys = MAKERS_KEYS;
    keys.insert(keys.end(), GetMeasuredKeys().begin(), GetMeasuredKeys().end());
    return keys;
}

Topology
MakeMachine(Machine::Values values, const Call& call)
{
    const std::vector<std::string> keys = ListMachineKeys();
    for (const auto& entry : values)
    {
        Choose("key of a machine", entry.first, keys);
    }
    call.Expect(0, keys);
    const ValueReader reader(values);
    values.try_emplace("slots", std::to_string(reader.GetCount("gpus")));
    std::vector<std::string> arguments;
    for (const std::string& key : keys)
    {
        if (const auto value = call.Find(key))
        {
            values[key] = *value;
            arguments.push_back(key + "=" + *value);
        }
    }
    const uint32_t installed = reader.GetCount("slots");
    if (reader.GetCount("gpus") > installed)
    {
        throw InputError(Concat("gpus counts those of one server, and one of ",
                                call.GetName(),
                                " has ",
                                installed,
                                "; give servers= for more"));
    }
    Machine machine;
    machine.gpus = installed;
    machine.values = std::move(values);
    return AssembleMachine(std::move(machine),
                           call.GetName() +
                               (arguments.empty() ? "" : "(" + boost::join(arguments, ",") + ")"));
}

Topology
ReplaceCosts(const Topology& machine, const std::string& text)
{
    if (!GetMachine(machine))
    {
        throw InputError(Concat("they are a machine's, such as DGX-H100, and ",
                                machine.GetName(),
                                " is only a network"));
    }
    Machine changed = *GetMachine(machine);
    changed.bare = boost::iequals(text, "none");
    for (const auto& [key, value] : ParseAssignments(changed.bare ? "" : text))
    {
        changed.values[GetMeasuredKeys()[Choose("cost", key, GetMeasuredKeys())]] = value;
    }
    return AssembleMachine(std::move(changed), machine.GetName());
}

const Machine*
GetMachine(const Topology& topology)
{
    return topology.m_machine.get();
}

const GpuCosts&
GetGpuCosts(const Topology& topology)
{
    static const GpuCosts none;
    return GetMachine(topology) ? GetMachine(topology)->costs : none;
}

uint32_t
GetServerSize(const Topology& topology)
{
    const Dimension& first = topology.GetDimension(0);
    const bool tiered =
        IsEdgeList(topology) || (IsSwitched(first) && first.wiring != Wiring::SWITCH);
    return topology.GetNDimensions() == 1 && tiered ? 1 : first.size;
}

} // namespace ns3::themis
