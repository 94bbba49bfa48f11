// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_EXPLANATION_FIGURE_H
#define THEMIS_EXPLANATION_FIGURE_H

#include "figure.h"
#include "helper/results/results.h"

namespace ns3::themis
{

/// \return the parts of each explained run's time, as bars; none if no run is explained
std::vector<Figure> DrawExplanations(const Results& results);

} // namespace ns3::themis

#endif // THEMIS_EXPLANATION_FIGURE_H
