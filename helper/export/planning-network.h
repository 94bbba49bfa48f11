// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLANNING_NETWORK_H
#define THEMIS_PLANNING_NETWORK_H

#include "helper/run/simulation.h"
#include "model/collective/collective-engine.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

/// A run's network, which is built only for its NPUs' plans.
class PlanningNetwork
{
  public:
    /// \throws InputError
    explicit PlanningNetwork(const RunSettings& run)
        : m_simulation(run, {})
    {
    }

    ~PlanningNetwork()
    {
        Simulator::Destroy();
    }

    /// \return that of NPU 0
    CollectiveEngine& GetEngine() const
    {
        return themis::GetEngine(m_simulation.GetPlanner());
    }

  private:
    Simulation m_simulation;
};

} // namespace ns3::themis

#endif // THEMIS_PLANNING_NETWORK_H
