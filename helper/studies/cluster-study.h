// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CLUSTER_STUDY_H
#define THEMIS_CLUSTER_STUDY_H

#include "study.h"

namespace ns3::themis
{

struct ClusterStudyOptions
{
    /// Adds their flags.
    explicit ClusterStudyOptions(CommandLine& commandLine);

    std::string data; ///< a folder, or nothing
    uint32_t traces = 5;
    uint32_t searches = 0;
    uint32_t trainingRounds = 0;
};

/// Compares the placements on networks and traces that had no part in their design.
void ComparePlacements(Study& study, const ClusterStudyOptions& options);

} // namespace ns3::themis

#endif // THEMIS_CLUSTER_STUDY_H
