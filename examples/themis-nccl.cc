// SPDX-License-Identifier: GPL-2.0-only

// Prints what nccl-tests would for a simulated machine, and calibrates one from a real log.

#include "helper/nccl/nccl-program.h"

#include "ns3/themis-topology-helper.h"

int
main(int argc, char* argv[])
{
    ns3::themis::ConfigureSimulator();
    return ns3::themis::RunNcclProgram({argv + 1, argv + argc});
}
