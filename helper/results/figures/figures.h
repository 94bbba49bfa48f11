// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FIGURES_H
#define THEMIS_FIGURES_H

#include "figure.h"
#include "helper/results/results.h"
#include "helper/settings/options.h"

namespace ns3::themis
{

/// Tells what was traced of a run.
using TracesOfRun = std::function<const TraceSettings&(const RunResult&)>;

/**
 * \return every figure that the results and their traces allow
 * \param notes gets a line for what is left undrawn
 */
std::vector<Figure> MakeFigures(const Results& results,
                                const std::filesystem::path& folder,
                                const TraceSettings& traces,
                                const FigureSettings& settings,
                                std::vector<std::string>& notes);

/// The same, for runs that were traced in different ways.
std::vector<Figure> MakeFigures(const Results& results,
                                const std::filesystem::path& folder,
                                const TracesOfRun& getTraces,
                                const FigureSettings& settings,
                                std::vector<std::string>& notes);

} // namespace ns3::themis

#endif // THEMIS_FIGURES_H
