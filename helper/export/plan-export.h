// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_EXPORT_H
#define THEMIS_PLAN_EXPORT_H

#include "helper/settings/run-settings.h"

#include <filesystem>

namespace ns3::themis
{

/**
 * If a scenario exports a plan and leaves its chunks open, gives it few enough for the runtime, so
 * that what is simulated is what is written. \throws InputError
 */
void FitPlanToExport(Scenario& scenario);

/**
 * Writes the plan of the collective as an MSCCL file.
 * \param runs those of the sweep, of which none has been simulated
 * \return a sentence that says what was written
 * \throws InputError, OutputError
 */
std::string ExportPlan(const std::vector<RunSettings>& runs, const std::filesystem::path& path);

} // namespace ns3::themis

#endif // THEMIS_PLAN_EXPORT_H
