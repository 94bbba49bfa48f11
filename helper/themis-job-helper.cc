// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-job-helper.h"

#include "model/cluster/cluster.h"
#include "run/keep-alive.h"
#include "run/summary.h"
#include "settings/setting.h"
#include "settings/traffic.h"

#include "ns3/simulator.h"

#include <iostream>

namespace ns3::themis
{

struct JobHelper::State : Cluster
{
    State(JobList jobs, const ApplicationContainer& applications, const std::function<void()>& done)
        : Cluster(std::move(jobs), applications, [this, done] {
              if (done && CountUnfinished() == 0)
              {
                  done();
              }
          })
    {
    }
};

JobHelper::JobHelper(Topology topology)
    : m_topology(std::move(topology))
{
}

void
JobHelper::CheckUninstalled() const
{
    if (m_state || !Simulator::Now().IsZero())
    {
        throw InputError(
            "a JobHelper takes its jobs and installs them once, before the simulator has run");
    }
}

void
JobHelper::Add(Scenario::Keys keys)
{
    CheckUninstalled();
    m_scenario.AddJob(std::move(keys));
}

void
JobHelper::Set(const std::string& name, const std::string& value)
{
    CheckUninstalled();
    std::vector<std::string> names;
    for (const Setting& setting : ListSettings())
    {
        if (setting.ofTraffic)
        {
            names.push_back(setting.name);
        }
    }
    m_scenario.Set(names[Choose("setting of the traffic", name, names)], value);
}

void
JobHelper::SetFinishCallback(std::function<void()> callback)
{
    CheckUninstalled();
    m_onFinished = std::move(callback);
}

void
JobHelper::Install(const ApplicationContainer& applications)
{
    CheckUninstalled();
    const auto isNpu = [&](const Ptr<Application>& application) {
        return DynamicCast<NpuApplication>(application) != nullptr;
    };
    if (applications.GetN() != m_topology.GetNNpus() ||
        !std::all_of(applications.Begin(), applications.End(), isNpu))
    {
        throw InputError(Concat("jobs need the NpuApplications of all ",
                                m_topology.GetNNpus(),
                                " NPUs, in one process"));
    }
    const RunSettings settings = ExpandOne(m_scenario, m_topology);
    if (!settings.traffic.placement)
    {
        throw InputError(Concat("the placement ",
                                settings.placement,
                                " needs simulations of its own; use SweepHelper"));
    }
    for (const std::string& warning : settings.inputs.warnings)
    {
        std::cerr << "themis: warning: " << warning << "\n";
    }
    m_state = std::make_shared<State>(ListAllTraffic(settings), applications, m_onFinished);
    KeepAlive(m_state);
    m_state->Start();
}

std::vector<JobResult>
JobHelper::GetResults() const
{
    if (!m_state || m_state->CountUnfinished() > 0)
    {
        throw SimulationError("the jobs have not all finished, and so have no results");
    }
    return SummariseJobs(m_state->GetJobs(), m_state->GetOutcomes());
}

} // namespace ns3::themis
