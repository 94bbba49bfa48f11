// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SCHEDULE_FILES_H
#define THEMIS_SCHEDULE_FILES_H

#include "run-settings.h"

namespace ns3::themis
{

// What MSCCL files among the values of --algorithm mean for other settings.

/// \return the collective of the first such file, or nothing
std::string ChooseFileCollective(const Scenario& scenario);

/// \return its root, or nothing
std::string ChooseFileRoot(const Scenario& scenario);

/// \return whether each value is one file, which leaves a scheduler nothing to choose
bool RunsOnlyFiles(const Scenario& scenario);

/// Reads the files that a value names, and makes them inputs of a run. \throws InputError
void TakeScheduleFiles(RunSettings& run, const std::string& text);

/// Holds them against a run's bare collective. \throws InputError
void CheckScheduleFiles(RunSettings& run, const std::string& text);

} // namespace ns3::themis

#endif // THEMIS_SCHEDULE_FILES_H
