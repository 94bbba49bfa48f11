// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SOAK_TRIAL_H
#define THEMIS_SOAK_TRIAL_H

#include "case.h"

#include <functional>
#include <optional>

namespace ns3::themis::soak
{

/// What came of a case.
struct Verdict
{
    std::string complaint; ///< the same for all of a kind; empty if the case passes
    std::string details;
    bool finished = false; ///< with single packets
    bool chance = false;
    std::optional<double>
        difference;               ///< of the quick run's time from the other's, as a part of that
    std::vector<std::string> met; ///< such as "pauses"
};

/**
 * Simulates a case at each fidelity that it can have, judges each run, and compares them. It
 * changes ns-3's defaults.
 * \param announce told of each simulation before it starts
 */
Verdict Try(const Case& drawn, const std::function<void(const Case&)>& announce);

/// Simulates a case with shortcuts and without, and compares the two.
Verdict TryRegular(const Case& drawn, const std::function<void(const Case&)>& announce);

} // namespace ns3::themis::soak

#endif // THEMIS_SOAK_TRIAL_H
