// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GOAL_SCHEDULE_H
#define THEMIS_GOAL_SCHEDULE_H

#include "graph-workload.h"

#include <array>

namespace ns3::themis
{

/**
 * What a GOAL schedule has beside its graphs, of which each rank has its own.
 *
 * The label of a message is the place of its tag in `tags`. The calcs of a rank's busiest CPU are
 * of the type COMPUTE and the others of the type CPU, so that as in any graph the sum of COMPUTE is
 * a time that the rank cannot beat.
 */
struct GoalSchedule
{
    /// In a Pattern, and as the label of a receive.
    static constexpr uint32_t ANY = ~0U;
    /// As the peer of a receive.
    static constexpr int32_t ANY_PEER = INT32_MIN;

    /// The source and the label that a receive asks for.
    using Pattern = std::pair<uint32_t, uint32_t>;

    /// The messages to a rank from one NIC of another. They are matched in the order of sending.
    struct Stream
    {
        uint32_t source;
        uint8_t nic;
        uint32_t messages; ///< in an iteration
    };

    struct Rank
    {
        std::vector<uint32_t> lines; ///< of its operations
        std::vector<Stream> streams;
        std::array<bool, 4> asks{}; ///< for each of ListPatterns, whether a receive is of that form
        bool hasSeveralNics = false;
    };

    static Pattern GetPattern(const Operation& receive, uint32_t rank)
    {
        return {receive.peer == ANY_PEER ? ANY : rank + receive.peer, receive.label};
    }

    /// \return all that a message fits
    static std::array<Pattern, 4> ListPatterns(uint32_t source, uint32_t label)
    {
        return {{{source, label}, {source, ANY}, {ANY, label}, {ANY, ANY}}};
    }

    /// \return whether a send ends only once it has been matched
    bool IsLarge(const Operation& send) const
    {
        return send.amount > eagerBytes;
    }

    /// \return such as "recv 8b from 3 tag 1"
    std::string Spell(const Operation& operation, uint32_t rank) const;

    std::string path;
    uint64_t eagerBytes = 0;
    std::vector<uint64_t> tags;
    std::vector<Rank> ranks;
};

/// Gives a workload whose graphs are sealed its schedule, and that all but its ranks' lines.
void CompleteGoal(GraphWorkload& workload, GoalSchedule schedule);

} // namespace ns3::themis

#endif // THEMIS_GOAL_SCHEDULE_H
