// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LINK_MAPPER_H
#define THEMIS_LINK_MAPPER_H

#include "helper/results/traces/recorder.h"
#include "helper/settings/run-settings.h"

#include "ns3/themis-run-result.h"

namespace ns3::themis
{

/**
 * Writes a run's LinkMap, if its files have a folder. Every MPI process must call it, between
 * Simulation::Finish and Simulator::Destroy.
 */
void WriteLinkMap(const RunSettings& settings,
                  const NodeContainer& npus,
                  const RunResult& result,
                  RunFiles& files);

} // namespace ns3::themis

#endif // THEMIS_LINK_MAPPER_H
