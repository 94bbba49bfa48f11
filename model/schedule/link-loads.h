// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LINK_LOADS_H
#define THEMIS_LINK_LOADS_H

#include "model/algorithm/pattern.h"
#include "model/topology/hierarchy.h"
#include "model/topology/shortest-paths.h"

namespace ns3::themis
{

/// What a level's pattern puts on the links of an edge list, when all of its groups run at once.
class LinkLoads
{
  public:
    /// Picoseconds for each byte that a group works on.
    struct Loads
    {
        double psPerByte = 0; ///< each step's busiest link, added up
        double latencyPs = 0; ///< not by the byte: each step's longest path for a packet, added up
        std::map<uint32_t, double> links; ///< by twice the link's index, plus the end that sends
    };

    explicit LinkLoads(const Topology& topology);

    /// \param grid as GroupView has it \param even as NpuCosts::evenPaths
    const Loads& Measure(const Hierarchy& hierarchy,
                         const Level& level,
                         const Pattern& pattern,
                         const std::vector<Level>* grid,
                         bool even);

  private:
    /// Adds the time of a message to each link that it crosses. \return its latency
    double Follow(uint32_t from,
                  uint32_t to,
                  double part,
                  bool even,
                  std::map<uint32_t, double>& links);

    std::shared_ptr<const NetworkGraph> m_graph;
    ShortestPaths m_paths;
    /// By a hash of the NPUs, the level's stride and size, and the other arguments.
    std::map<std::tuple<uint64_t, uint32_t, uint32_t, const Pattern*, bool, bool>, Loads> m_known;
};

} // namespace ns3::themis

#endif // THEMIS_LINK_LOADS_H
