// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LINKS_H
#define THEMIS_LINKS_H

#include "ns3/themis-topology.h"

#include <optional>

namespace ns3::themis
{

constexpr uint32_t MAX_DIMENSIONS = 8;
constexpr uint64_t MAX_NPUS = 131072;

/// \param what has them, for the message \throws InputError if they are beyond the limits
void CheckLink(uint64_t bitsPerSecond, uint64_t latencyPs, const std::string& what);

/// \return the dimension as Topology::Parse reads it
std::string Spell(const Dimension& dimension);

/// Sets how a tree serves a server's rails, from the values of tor= and cross-rail=.
/// \throws InputError
void ReadRails(const std::optional<std::string>& tor,
               const std::optional<std::string>& crossRail,
               Dimension& dimension);

bool IsSwitched(const Dimension& dimension);
/// \return whether it has links between switches
bool HasTiers(const Dimension& dimension);
/// \return whether it has leaves and spines
bool IsTree(const Dimension& dimension);
/// \return whether it is a line whose ends have fewer links than its middle
bool HasEnds(const Dimension& dimension);

/// \return the last of the MESH dimensions in a row from this one on; for another, itself. Routes
///         may go round a failed link by any of those, since a line alone has no second way.
uint32_t FindLastOfMesh(const Topology& topology, uint32_t dimension);

/// \return the links that one Hop between two coordinates crosses
uint32_t CountLinks(const Dimension& dimension, uint32_t from, uint32_t to);
/// \return those of its longest Hop, over which its latency is spread
uint32_t CountMostLinks(const Dimension& dimension);
/// \return the picoseconds of a link \param trunk it joins two switches
double GetLinkDelay(const Dimension& dimension, bool trunk);

/// \return the rate of a link from a leaf to a spine, as a multiple of an NPU's link
/// \param rails the size of the first dimension
double GetUplinkSpeed(const Dimension& dimension, uint32_t rails);
/// \return the same from a spine of a FAT_TREE to a core
double GetCoreSpeed(const Dimension& dimension, uint32_t rails);

// An NPU's ports in one dimension are numbered from 0. In a ring, port 0 leads to the next
// coordinate and port 1 to the one before; a ring of two has one link of the summed rate. A line
// is numbered like a ring, but each of its ends has only a port 0. In a full mesh they lead to the
// other coordinates in rising order. With switches, each leads to a plane.

/// \return how many ports an NPU has in the dimension, at most
uint32_t CountPorts(const Dimension& dimension);

/// \return how many ports an NPU has in the dimensions before this one
uint32_t GetFirstPort(const Topology& topology, uint32_t npu, uint32_t dimension);

/// \return the bits per second of one link, to the nearest
uint64_t GetLinkRate(const Dimension& dimension);

/// A step from one NPU to the next: over one link, or through switches.
struct Hop
{
    uint32_t dimension;
    uint32_t port; ///< among the NPU's ports in that dimension
    uint32_t next; ///< the NPU that it reaches
    uint32_t links;
    double latencyPs;
    double psPerByte; ///< at the NPU, over all planes
};

/**
 * Routes by coordinates, correcting the lowest differing dimension first and taking the shorter
 * way round a ring. That order and a change of traffic class at each ring's dateline leave no
 * cycle of buffers, so pauses cannot deadlock. The first dimension is left out if the next
 * that differs crosses rails.
 */
Hop GetNextHop(const Topology& topology, uint32_t from, uint32_t to);

constexpr double MIN_EFFICIENCY = 0.001;

/// \return the network with so much of each bandwidth \throws InputError for an edge list
Topology ScaleBandwidth(const Topology& topology, double efficiency);

/// \return the bits per second that an NPU can send over all of its links
double SumBandwidth(const Topology& topology);

/// \return a real machine's kind of NPU, such as "H100", or an edge list's; or else nothing
std::string GetNpuModel(const Topology& topology);

} // namespace ns3::themis

#endif // THEMIS_LINKS_H
