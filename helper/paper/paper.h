// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PAPER_H
#define THEMIS_PAPER_H

#include <string>

namespace ns3::themis
{

struct PaperSettings
{
    /// For ns-3's CommandLine, which cuts a string that is bound directly at its first space.
    bool SetFolder(std::string name)
    {
        folder = std::move(name);
        return !folder.empty();
    }

    std::string folder = "results-paper";
    bool allSizes = false;
    bool trial = false;
};

/// Simulates what the folder lacks, draws the figures there, and prints ours beside the paper's.
void RerunPaper(const PaperSettings& settings);

} // namespace ns3::themis

#endif // THEMIS_PAPER_H
