// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOAD_EXPORT_H
#define THEMIS_WORKLOAD_EXPORT_H

#include "helper/settings/run-settings.h"

#include <filesystem>

namespace ns3::themis
{

/**
 * Writes the workload as GOAL text, or as Chakra traces.
 * \param runs those of the sweep, of which none has been simulated
 * \return a sentence that says what was written
 * \throws InputError, OutputError
 */
std::string ExportWorkload(const std::vector<RunSettings>& runs, const std::filesystem::path& path);

} // namespace ns3::themis

#endif // THEMIS_WORKLOAD_EXPORT_H
