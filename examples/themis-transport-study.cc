// SPDX-License-Identifier: GPL-2.0-only

// NCCL's schedule against Themis on 1024 GPUs, over RoCE and Ultra Ethernet, with and without
// faults.

#include "helper/studies/studies.h"

int
main(int argc, char* argv[])
{
    return ns3::themis::Study("transport-study").Run(argc, argv, ns3::themis::CompareTransports);
}
