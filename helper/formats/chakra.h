// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CHAKRA_H
#define THEMIS_CHAKRA_H

#include "model/topology/themis-topology.h"
#include "model/workload/workload.h"

namespace ns3::themis
{

/// \return the file PREFIX.RANK.et, perhaps with .gz, if it exists
std::optional<std::string> FindChakraFile(const std::string& prefix, uint32_t rank);

/**
 * Reads the Chakra execution traces of all ranks, and pairs their collectives and messages.
 * \param groupsPath a JSON file of process groups; if empty, PREFIX.json where that exists
 * \param npu times the compute nodes that have no duration
 * \throws InputError with the file and record
 */
Workload ReadChakra(const std::string& prefix,
                    const std::string& groupsPath,
                    const Roofline& npu,
                    const Topology& topology,
                    uint32_t ranks);

} // namespace ns3::themis

#endif // THEMIS_CHAKRA_H
