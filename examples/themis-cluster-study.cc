// SPDX-License-Identifier: GPL-2.0-only

// What the choice of NPUs saves on loaded clusters, with every job held to all-reduce.

#include "helper/settings/text-flag.h"
#include "helper/studies/cluster-study.h"

using namespace ns3::themis;

int
main(int argc, char* argv[])
{
    Study study("cluster-study");
    ClusterStudyOptions options;
    AddTextFlag(study.commandLine,
                "data",
                "The folder of chronus-philly.csv and pai-job-1.csv to pai-job-3.csv",
                options.data,
                "none, which leaves only the made-up jobs");
    study.commandLine.AddValue("traces",
                               "For each workload on each network, up to 30",
                               options.traces);
    study.commandLine.AddValue("searches",
                               "How many of those are searched offline",
                               options.searches);
    study.commandLine.AddValue("training-rounds",
                               "Learns the weights of strn-rl anew, for so many rounds",
                               options.trainingRounds);
    return study.Run(argc, argv, [&](Study& same) { ComparePlacements(same, options); });
}
