// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_EXPLANATION_TEXT_H
#define THEMIS_EXPLANATION_TEXT_H

#include "helper/results/results.h"

namespace ns3::themis
{

/// \return the explanations of the first runs and of their differences, to print; empty if there
/// are none
std::string SpellExplanations(const Results& results);

} // namespace ns3::themis

#endif // THEMIS_EXPLANATION_TEXT_H
