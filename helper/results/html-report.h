// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_HTML_REPORT_H
#define THEMIS_HTML_REPORT_H

#include "helper/results/figures/figure.h"
#include "results.h"

namespace ns3::themis
{

/**
 * \return report.html, which needs no other file
 * \param folder the results folder, with the runs' folders and any PNG files of the figures
 * \param command repeats the runs
 */
std::string MakeReport(const Results& results,
                       const std::vector<Figure>& figures,
                       const std::filesystem::path& folder,
                       const std::vector<std::string>& notes,
                       const std::string& command);

} // namespace ns3::themis

#endif // THEMIS_HTML_REPORT_H
