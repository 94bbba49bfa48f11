// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FOOTPRINT_H
#define THEMIS_FOOTPRINT_H

#include "model/schedule/planner.h"
#include "model/topology/routes.h"

#include <functional>

namespace ns3::themis
{

/// Numbers for directions of links. A link's two are numbered twice its index and one more.
using ByDirection = std::vector<std::pair<uint32_t, double>>;

/// What an all-reduce asks of the network, in picoseconds for each bit of its buffer.
struct Footprint
{
    ByDirection busy;  ///< for which it keeps each link busy
    double serial = 0; ///< that it takes beyond the busiest link's, as its steps follow each other
};

/// Works out which links an all-reduce loads, from its plan and the routes. Traffic is taken to
/// split evenly over equal paths, as it does on average.
class Footprints
{
  public:
    Footprints(const Topology& topology, const PlanSettings& settings);

    /// Has later footprints go round these links.
    void Avoid(const std::set<uint32_t>& down);

    /// \param npus rising, and joined by routes \param getRate of a link, in bits per second
    Footprint Find(const std::vector<uint32_t>& npus,
                   const std::function<double(uint32_t link)>& getRate);

    const Routes& GetRoutes() const
    {
        return m_routes;
    }

  private:
    /// By sending and receiving rank, the part of the buffer that passes. A switch that reduces in
    /// some dimension has that dimension's number above the last rank.
    using Exchanges = std::map<std::pair<uint32_t, uint32_t>, double>;

    /// The steps of a plan, each with how often it comes.
    using Steps = std::map<Exchanges, uint32_t>;

    const Steps& FindSteps(const std::vector<uint32_t>& npus);
    /// \return the part of the traffic between two nodes that takes each link
    const ByDirection& FindPaths(uint32_t from, uint32_t to);

    Routes m_routes;
    PlanSettings m_settings;
    double m_overlap; ///< how many chunks are under way at a time
    std::set<uint32_t> m_down;
    std::map<std::vector<uint32_t>, Steps> m_steps;    ///< by the shape of the hierarchy
    std::unordered_map<uint64_t, ByDirection> m_paths; ///< by their two ends
    std::vector<double> m_stepSums;                    ///< by direction; 0 between calls
    std::vector<double> m_sums;                        ///< by direction; 0 between calls
};

} // namespace ns3::themis

#endif // THEMIS_FOOTPRINT_H
