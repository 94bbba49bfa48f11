// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CONFLICTS_H
#define THEMIS_CONFLICTS_H

#include "options.h"
#include "run-settings.h"

namespace ns3::themis
{

/// Two features that have no meaning together. Any two that are not listed work together.
struct Conflict
{
    const char* first;
    const char* second;
    const char* reason;
    bool (*arises)(const RunSettings& run, const Options& options);
};

const std::vector<Conflict>& GetConflicts();

/// \return what could make a later iteration differ although earlier ones were alike, or hide
/// something if iterations were skipped; or null
const char* FindObstacleToSkipping(const RunSettings& run, const Options& options);

/// \return the words of the first cause that holds, or null
const char* FindFirstCause(std::initializer_list<std::pair<bool, const char*>> causes);

} // namespace ns3::themis

#endif // THEMIS_CONFLICTS_H
