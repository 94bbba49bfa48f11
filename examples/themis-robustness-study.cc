// SPDX-License-Identifier: GPL-2.0-only

// Compares the schedulers on random networks with faults, controllers, loss and other traffic.

#include "helper/studies/studies.h"

int
main(int argc, char* argv[])
{
    uint32_t networks = 500;
    uint32_t firstSeed = 1001;
    ns3::themis::Study study("robustness-study");
    study.commandLine.AddValue("networks", "How many networks to draw", networks);
    study.commandLine.AddValue("first-seed", "The seed of the first; the others follow", firstSeed);
    return study.Run(argc, argv, [&](ns3::themis::Study&) {
        ns3::themis::CompareOnRandomNetworks(study, firstSeed, networks);
    });
}
