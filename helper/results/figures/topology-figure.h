// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TOPOLOGY_FIGURE_H
#define THEMIS_TOPOLOGY_FIGURE_H

#include "figure.h"

#include "ns3/themis-topology.h"

namespace ns3::themis
{

/// \return a picture of the nodes and links that a simulation of the topology would have
Figure DrawTopology(const Topology& topology, const std::string& name);

/// \return whether a path is that of a .png, .svg or .pdf file
bool NamesPicture(const std::filesystem::path& path);

/**
 * \param path of a .png, .svg or .pdf file, for one topology; or else a folder, for all three and
 *        the script, as topology.png, topology-2.png and so on
 * \return the file, or each one's PNG
 * \throws InputError if there is no gnuplot, and OutputError
 */
std::vector<std::filesystem::path> WriteTopologyFigures(const std::vector<Topology>& topologies,
                                                        const std::filesystem::path& path);

} // namespace ns3::themis

#endif // THEMIS_TOPOLOGY_FIGURE_H
