// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_CONNECTIONS_H
#define THEMIS_PLAN_CONNECTIONS_H

#include "model/algorithm/msccl/msccl-kernel.h"
#include "model/schedule/plan.h"
#include "model/topology/routes.h"
#include "plan-blocks.h"

namespace ns3::themis
{

/**
 * Chooses a connection for each message of a plan. A connection holds only a few, so small messages
 * on a long link need several. It opens another only where the plan would have to wait for room.
 */
class ConnectionPool
{
  public:
    /// What lies between two ranks.
    struct Way
    {
        uint32_t port; ///< by which the sender's messages leave
        double psPerByte;
        double roundTripPs;
        bool shared = false; ///< other NPUs send over one of its links, where queues may build
    };

    /// \param mostLinks so many connections a strand may have for the sake of speed
    ConnectionPool(const Plan& plan,
                   const Topology& topology,
                   const MscclSlicing& slicing,
                   BlockBuilder& builder,
                   uint32_t mostLinks);

    const Way& GetWay(uint32_t from, uint32_t to);

    /// \return the most chunks in a step for which one connection does not run out of room
    uint32_t GetLongestStep(const Way& way) const;

    /**
     * \param strand messages of different strands share no connection, and so do not wait for each
     *        other
     * \param count of chunks \param startPs when the plan sends them
     */
    BlockBuilder::Ends Take(uint32_t from,
                            uint32_t to,
                            uint32_t strand,
                            uint32_t count,
                            double startPs);

  private:
    struct Link
    {
        BlockBuilder::Ends ends;
        std::vector<double> freePs; ///< when each place in its buffer is, the earliest first
    };

    const Plan& m_plan;
    Routes m_routes;
    MscclSlicing m_slicing;
    BlockBuilder& m_builder;
    uint32_t m_mostLinks;
    std::map<std::pair<uint32_t, uint32_t>, Way> m_ways;
    std::map<std::pair<uint32_t, uint32_t>, double> m_busyPs; ///< by rank and port
    std::map<std::array<uint32_t, 3>, std::vector<Link>> m_links;
};

} // namespace ns3::themis

#endif // THEMIS_PLAN_CONNECTIONS_H
