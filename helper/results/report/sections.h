// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SECTIONS_H
#define THEMIS_SECTIONS_H

#include "helper/results/results.h"

#include <filesystem>

namespace ns3::themis
{

// Parts of report.html, without their headings. `featured` is the run that is open at first.

/// \return the parts and the causes of the runs that are explained; nothing if none is
std::string ShowExplanations(const Results& results, size_t featured);

/// \param folder the results folder \return each run's LinkMap, as far as the page has room
std::string ShowLinkMaps(const Results& results,
                         size_t featured,
                         const std::filesystem::path& folder);

} // namespace ns3::themis

#endif // THEMIS_SECTIONS_H
