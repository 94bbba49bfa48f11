// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SPRAYER_H
#define THEMIS_SPRAYER_H

#include "ns3/themis-load-balancer.h"

#include <boost/container/small_vector.hpp>

namespace ns3::themis
{

/// Entropies are the source ports from here on.
constexpr uint16_t FIRST_ENTROPY = 0xc000;

/**
 * Gives each packet of a connection a lane, which is one of the equal ports that lead to its peer,
 * and an entropy from that lane's own LoadBalancer.
 *
 * Lanes take turns by their rates and weights. The verdicts on a lane's packets move its weight
 * against the others', so a plane that is slow or has failed gets less, and congestion that they
 * share changes little.
 */
class Sprayer
{
  public:
    /// Forgets all. \throws InputError if the factory fails
    void Start(const LoadBalancer::Factory& factory, LoadBalancer::Setup setup, uint32_t lanes);

    /// \param idle a lane whose port could send at once, and which may go a little before its turn
    /// \param getSpeed gives the rate of a lane's own link, in any unit; 0 if that is down
    template <typename Speed>
    uint32_t ChooseLane(uint32_t idle, Speed getSpeed)
    {
        uint32_t next = idle;
        double fastest = 0;
        for (uint32_t lane = 0; lane < m_lanes.size(); ++lane)
        {
            const double speed = getSpeed(lane);
            next = speed > 0 && (getSpeed(next) == 0 || m_lanes[lane].turn < m_lanes[next].turn)
                       ? lane
                       : next;
            fastest = std::max(fastest, speed);
        }
        m_clock = std::max(m_clock, m_lanes[next].turn);
        const uint32_t chosen =
            getSpeed(idle) > 0 && m_lanes[idle].turn < m_clock + MOST_LEAD ? idle : next;
        Lane& lane = m_lanes[chosen];
        lane.turn = std::max(lane.turn, m_clock) +
                    (fastest > 0 ? fastest / getSpeed(chosen) : 1) / lane.weight;
        return chosen;
    }

    /// \return as on the wire, where it also tells the lane \throws InputError if the balancer errs
    uint16_t ChooseEntropy(uint32_t lane, double now);
    /// \param entropy as on the wire
    /// \param trimmed even on the last hop, of which each plane has its own
    void Hear(uint16_t entropy, LoadBalancer::Verdict verdict, double now, bool trimmed = false);

  private:
    /// In rounds.
    static constexpr double MOST_LEAD = 2;

    struct Lane
    {
        std::unique_ptr<LoadBalancer> balancer;
        double weight = 1; ///< the greatest is 1
        double turn = 0;   ///< in rounds
    };

    boost::container::small_vector<Lane, 1> m_lanes;
    double m_clock = 0; ///< the earliest turn
    uint16_t m_first = 0;
    uint16_t m_entropies = 0; ///< of each lane
};

} // namespace ns3::themis

#endif // THEMIS_SPRAYER_H
