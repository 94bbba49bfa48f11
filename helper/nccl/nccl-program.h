// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NCCL_PROGRAM_H
#define THEMIS_NCCL_PROGRAM_H

#include <string>
#include <vector>

namespace ns3::themis
{

/// All of themis-nccl. Call ConfigureSimulator first. \return its exit status, as for themis-sim
int RunNcclProgram(const std::vector<std::string>& arguments);

} // namespace ns3::themis

#endif // THEMIS_NCCL_PROGRAM_H
