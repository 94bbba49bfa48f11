// SPDX-License-Identifier: GPL-2.0-only

// Reruns Figures 8 to 12 of the Themis paper, and draws them beside the published points.

#include "helper/studies/studies.h"

using namespace ns3::themis;

int
main(int argc, char* argv[])
{
    Study study("paper");
    bool allSizes = true;
    study.commandLine.AddValue("all-sizes",
                               "All 19 sizes of Figures 8 and 11; with 0, every third",
                               allSizes);
    return study.Run(argc, argv, [&](Study& same) { RerunPaper(same, allSizes); });
}
