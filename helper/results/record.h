// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RECORD_H
#define THEMIS_RECORD_H

#include "helper/files/results-folder.h"
#include "results.h"

#include "ns3/themis-scenario.h"

namespace ns3::themis
{

/// All that the tables, figures and report of a results folder are made from, beside its traces.
struct Record
{
    /**
     * Reads summary.json and manifest.json, of this release or an earlier one.
     * \throws InputError if one is missing, edited, or of a later format
     */
    static Record Read(const std::filesystem::path& folder);

    /**
     * Writes those two, and the tables as CSV and LaTeX.
     * \param manifest as MakeManifest gives it
     */
    void Write(ResultsFolder& folder, Json manifest) const;

    std::string program; ///< as it was called
    Scenario scenario;
    Results results;
    std::vector<std::string> notes; ///< on traces that were cut short
};

/// Writes the CSV and LaTeX files alone.
void WriteTables(const Results& results, ResultsFolder& folder);

} // namespace ns3::themis

#endif // THEMIS_RECORD_H
