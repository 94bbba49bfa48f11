// SPDX-License-Identifier: GPL-2.0-only

#include "run-settings.h"

#include "conflicts.h"
#include "model/fabric/ticks.h"
#include "model/schedule/schedulers.h"
#include "model/topology/links.h"
#include "model/topology/network-graph.h"
#include "model/transport/congestion/presets.h"
#include "model/transport/transports.h"
#include "number-lists.h"
#include "setting.h"
#include "traffic.h"
#include "value-list.h"

#include <boost/algorithm/string/predicate.hpp>
#include <cstdlib>
#include <utility>

namespace ns3::themis
{

namespace
{

template <typename Test>
bool
HasDimension(const Topology& topology, Test test)
{
    bool found = false;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        found = found || test(topology.GetDimension(d));
    }
    return found;
}

/// Looks at a setting's text before it is parsed. \throws InputError
void
CheckText(const std::string& name, const Scenario& scenario, std::vector<std::string>& warnings)
{
    const Scenario::Entry& entry = scenario.GetEntries().at(name);
    const std::string subject = scenario.Locate(name) + Quote(entry.text);
    if (FindBadUtf8(entry.text) != std::string::npos)
    {
        throw InputError(subject + " is not UTF-8");
    }
    const CommaUse use = entry.values.size() > 1 ? JudgeCommas(entry.text) : CommaUse::LIST;
    if (use == CommaUse::NUMBER)
    {
        throw InputError(DescribeCommas(subject, use, entry.values.size()));
    }
    if (use == CommaUse::EITHER && !entry.listed && !boost::starts_with(name, "Rng"))
    {
        warnings.push_back(DescribeCommas(subject, use, entry.values.size()));
    }
    for (size_t i = 0; entry.list && i < entry.list->warnings.size(); ++i)
    {
        warnings.push_back(scenario.Locate(name) + entry.list->warnings[i]);
    }
}

/// \return the settings before any value is applied \throws InputError
RunSettings
Begin(const Scenario& scenario, const std::vector<Setting>& settings)
{
    RunSettings run;
    size_t count = 1;
    for (const Setting& setting : settings)
    {
        if ((count *= std::max<size_t>(setting.GetValues(scenario).size(), 1)) > MAX_RUNS)
        {
            throw InputError(Concat("the lists multiply into more than ",
                                    MAX_RUNS,
                                    " runs, which is the limit"));
        }
        if (scenario.IsGiven(setting.name))
        {
            CheckText(setting.name, scenario, run.inputs.warnings);
        }
    }
    run.inputs.Warn(scenario.warnings);
    for (const auto& [name, entry] : scenario.GetEntries())
    {
        run.given.insert(name);
        if (!entry.jobs.empty())
        {
            run.jobEntries = std::make_shared<std::vector<Scenario::JobEntry>>(entry.jobs);
        }
    }
    return run;
}

/// \return each of the runs with each of a setting's values \throws InputError
std::vector<RunSettings>
Multiply(std::vector<RunSettings> runs, const Setting& setting, const Scenario& scenario)
{
    const std::vector<std::string> values = setting.GetValues(scenario);
    std::vector<RunSettings> product;
    for (RunSettings& outer : runs)
    {
        product.insert(product.end(), std::max<size_t>(values.size(), 1) - 1, outer);
        product.push_back(std::move(outer));
    }
    for (size_t i = 0; i < product.size() && !values.empty(); ++i)
    {
        try
        {
            const std::string& value = values[i % values.size()];
            SettingValue shown = value.empty() ? throw InputError("a value is empty")
                                               : setting.apply(product[i], value);
            product[i].shown.emplace_back(setting.name, std::move(shown));
        }
        catch (const InputError& error)
        {
            // A scenario's own jobs say where they stand.
            const bool located = scenario.IsGiven(setting.name) &&
                                 !scenario.GetEntries().at(setting.name).jobs.empty();
            throw InputError((located ? "" : scenario.Locate(setting.name)) + error.what());
        }
    }
    return product;
}

/// Leaves in the results those settings that the run has, with their final values.
/// \throws InputError for one that is given, and that the run cannot have
void
Show(RunSettings& run, const std::vector<Setting>& settings, const Scenario& scenario)
{
    SettingValues applied = std::exchange(run.shown, {});
    auto next = applied.begin();
    for (const Setting& setting : settings)
    {
        Setting::Shown value;
        if (next != applied.end() && next->first == setting.name)
        {
            value = std::move((next++)->second);
        }
        if (setting.isMet && !setting.isMet(run))
        {
            if (scenario.IsGiven(setting.name))
            {
                throw InputError(scenario.Locate(setting.name) + "it needs " + setting.need);
            }
            continue;
        }
        if (setting.show)
        {
            setting.show(run, value);
        }
        if (value)
        {
            run.shown.emplace_back(setting.name, std::move(*value));
        }
    }
}

/// Checks the settings as a whole. \throws InputError
void
Check(RunSettings& run, const Options& options)
{
    for (const Conflict& conflict : GetConflicts())
    {
        if (conflict.arises(run, options))
        {
            throw InputError(Concat(conflict.first,
                                    " does not go with ",
                                    conflict.second,
                                    ": ",
                                    conflict.reason));
        }
    }
    const char* obstacle = run.wantsSkip ? FindObstacleToSkipping(run, options) : nullptr;
    run.skips = run.wantsSkip && !obstacle;
    run.againstSkipping = obstacle;
    if (obstacle && run.given.count("steady") > 0)
    {
        run.inputs.warnings.push_back(
            Concat("--steady=skip simulates every iteration, since none can be skipped with ",
                   obstacle));
    }
    if (GetSchedulers().Find(run.plan.scheduler).searches &&
        boost::contains(run.plan.algorithm, "in-network"))
    {
        run.inputs.warnings.push_back(run.plan.scheduler +
                                      " does not search with in-network, and plans as themis does");
    }
    options.traces.Check(*run.topology);
    CheckResolution(*run.topology, run.plan.costs.payloadBytes);
    // A lower bound is enough to refuse the absurd at once. Each run checks its own forecast too.
    CheckDuration(4e12 * static_cast<double>(run.bytes) * run.iterations /
                  SumBandwidth(*run.topology));
}

} // namespace

bool
RunSettings::HasFlows() const
{
    return HasJob([](const Job& job) {
        return job.role == Job::Role::SHARING || (job.GetGraphs() && job.GetGraphs()->ofFlows);
    });
}

bool
RunSettings::Serves() const
{
    return HasJob([](const Job& job) { return job.GetServing() != nullptr; });
}

bool
RunSettings::IsOnIp() const
{
    return GetTransports().Find(transport).onIp;
}

bool
RunSettings::IsUet() const
{
    return transport == "uet";
}

bool
RunSettings::HasPfc() const
{
    return IsUet() ? Sets("FabricSwitch::Pfc", "true") : !Sets("FabricSwitch::Pfc", "false");
}

bool
RunSettings::HasLinks(bool credits) const
{
    return IsEdgeList(*topology) ||
           HasDimension(*topology, [&](const Dimension& one) { return one.credits == credits; });
}

bool
RunSettings::MayFormTrains() const
{
    return IsUet() ? HasLinks(true) : !IsOnIp();
}

bool
RunSettings::HasRetry() const
{
    return Sets("FabricChannel::Retry", "true") ||
           HasDimension(*topology, std::mem_fn(&Dimension::retry));
}

bool
RunSettings::HasCbfc(bool with) const
{
    const bool all = Sets("FabricChannel::Cbfc", "true");
    return IsEdgeList(*topology) ? all == with : HasDimension(*topology, [&](const Dimension& one) {
        return !one.credits && (all || one.cbfc) == with;
    });
}

bool
RunSettings::HasLinkLayer() const
{
    return HasRetry() || HasCbfc();
}

bool
RunSettings::TimesPauses() const
{
    return Sets("FabricSwitch::PauseQuanta") || Sets("FabricSwitch::Watchdog");
}

bool
RunSettings::MayLosePackets() const
{
    return loss > 0 || std::any_of(faults->begin(), faults->end(), [](const Fault& fault) {
               return fault.kind == Fault::Kind::DOWN || fault.kind == Fault::Kind::LOSS;
           });
}

bool
RunSettings::HasPresetController() const
{
    return IsUet() || !IsNewName(controller, GetControllerNames()) ||
           boost::starts_with(controller, OWN_TYPES);
}

bool
RunSettings::Sets(const std::string& attribute, const std::string& value) const
{
    const char* environment = std::getenv("NS_ATTRIBUTE_DEFAULT");
    return (environment && boost::contains(environment, attribute)) ||
           std::any_of(attributes.begin(), attributes.end(), [&](const auto& entry) {
               return entry.first == OWN_TYPES + attribute &&
                      (value.empty() || entry.second == value);
           });
}

std::vector<RunSettings>
Expand(const Scenario& scenario, const std::optional<Topology>& topology)
{
    const std::vector<Setting> settings = ListSettings(scenario);
    const Options options = ReadOptions(scenario);
    std::vector<RunSettings> runs = {Begin(scenario, settings)};
    runs[0].topology = topology;
    runs[0].verify = options.verify;
    runs[0].explain = options.explain;
    for (const Setting& setting : settings)
    {
        runs = Multiply(std::move(runs), setting, scenario);
    }
    for (RunSettings& run : runs)
    {
        CompleteTraffic(run);
        Check(run, options);
        Show(run, settings, scenario);
    }
    return runs;
}

RunSettings
ExpandOne(Scenario scenario, const std::optional<Topology>& topology)
{
    if (!scenario.IsGiven("scheduler"))
    {
        scenario.Set("scheduler", PlanSettings().scheduler);
    }
    for (const Setting& setting : ListSettings(scenario))
    {
        if (setting.GetValues(scenario).size() > 1)
        {
            throw InputError(scenario.Locate(setting.name) +
                             "it takes one value here, since this is one simulation");
        }
    }
    return std::move(Expand(scenario, topology)[0]);
}

} // namespace ns3::themis
