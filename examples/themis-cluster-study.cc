// SPDX-License-Identifier: GPL-2.0-only

// What the choice of NPUs saves on loaded clusters, with every job held to all-reduce.

#include "helper/studies/cluster-study.h"

using namespace ns3::themis;

int
main(int argc, char* argv[])
{
    Study study("cluster-study");
    ClusterStudyOptions options(study.commandLine);
    return study.Run(argc, argv, [&](Study& same) { ComparePlacements(same, options); });
}
