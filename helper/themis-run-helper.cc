// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-run-helper.h"

#include "run/keep-alive.h"
#include "run/simulation.h"
#include "settings/idle-flags.h"
#include "settings/options.h"
#include "sweep/run-store.h"

#include "ns3/simulator.h"

#include <iostream>
#include <utility>

namespace ns3::themis
{

struct RunHelper::State
{
    explicit State(const Scenario& given)
        : scenario(given),
          options(ReadOptions(given)),
          settings(ExpandOne(given))
    {
        options.RefuseProgramFlags();
        // The script may add anything. So no sweep must take this run for one of its own, and no
        // iteration is sure to repeat.
        settings.inputs.checksums.emplace_back("script");
        if (std::exchange(settings.skips, false) && settings.given.count("steady") > 0)
        {
            settings.inputs.warnings.emplace_back(
                "under RunHelper, --steady=skip simulates every iteration");
        }
    }

    Scenario scenario;
    Options options;
    RunSettings settings;
    std::optional<RunStore::Draft> draft; ///< if it writes files
    RunFiles noFiles{{}, 0};
    std::optional<Simulation> simulation;
    bool finished = false;
};

RunHelper::RunHelper(const Scenario& scenario)
    : m_state(std::make_shared<State>(scenario))
{
}

NodeContainer
RunHelper::Install()
{
    State& state = *m_state;
    if (state.simulation || !Simulator::Now().IsZero())
    {
        throw InputError("a RunHelper builds its run once, before the simulator has run");
    }
    if (!state.settings.traffic.placement)
    {
        throw InputError(Concat("the placement ",
                                state.settings.placement,
                                " needs simulations of its own; use SweepHelper"));
    }
    for (const std::string& warning : ListWarnings(state.scenario, {state.settings}))
    {
        std::cerr << "themis: warning: " << warning << "\n";
    }
    const char* cause = "a script may add anything to the run";
    state.simulation.emplace(state.settings, Simulation::Shortcuts{{}, cause, cause, {}});
    KeepAlive(m_state);
    if (state.options.traces.IsAnythingOn() || state.settings.HasFlows() || state.settings.Serves())
    {
        state.draft.emplace(RunStore(state.options.out, state.options.traces), state.settings);
    }
    state.simulation->Record(state.options.traces,
                             state.draft ? state.draft->files : state.noFiles);
    return state.simulation->nodes;
}

RunHelper::State&
RunHelper::GetInstalled() const
{
    if (!m_state->simulation || m_state->finished)
    {
        throw InputError("call RunHelper::Install first, and RunHelper::Finish once and last");
    }
    return *m_state;
}

TopologyHelper&
RunHelper::GetNetwork() const
{
    return GetInstalled().simulation->network;
}

ApplicationContainer
RunHelper::GetApplications() const
{
    return GetInstalled().simulation->applications;
}

RunResult
RunHelper::Finish()
{
    State& state = GetInstalled();
    state.finished = true;
    RunResult result = state.simulation->Finish();
    if (state.draft)
    {
        state.draft->Commit(result);
    }
    return result;
}

} // namespace ns3::themis
