// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SWEPT_COLUMNS_H
#define THEMIS_SWEPT_COLUMNS_H

#include "themis-scenario.h"

#include "ns3/themis-run-result.h"

namespace ns3::themis
{

/// \return the settings and the arguments of calls that a scenario sweeps, as results name them
std::vector<std::string> ListSweptColumns(const Scenario& scenario);

/**
 * Gives results what only the scenario knows of them: their swept arguments, and the user's names.
 * Neither bears on a simulation, so a stored run has none, and serves any sweep.
 * \param places of the runs, among those that Expand gives
 */
void AddSweptColumns(const Scenario& scenario,
                     const std::vector<size_t>& places,
                     std::vector<RunResult>& runs);

} // namespace ns3::themis

#endif // THEMIS_SWEPT_COLUMNS_H
