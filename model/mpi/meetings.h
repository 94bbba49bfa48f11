// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MEETINGS_H
#define THEMIS_MEETINGS_H

#include "model/fabric/fabric.h"
#include "ranks.h"

#include "ns3/event-id.h"

#include <deque>
#include <optional>
#include <set>

namespace ns3::themis
{

/**
 * Has all MPI ranks do something at the same simulated time, so that they can gather what no one of
 * them knows. By then each node has handled all that was due, up to and including that instant.
 * With one rank it works alike.
 *
 * The ranks wait for each other within an event. That is safe because ns-3's distributed simulator
 * grants all of them the same span of time, but only if a rank that stops early calls Leave.
 */
class Meetings : public RankAssembly
{
  public:
    using Topic = uint32_t;

    explicit Meetings(Fabric& fabric);

    /**
     * Every rank must add the same topics at the same point of its script.
     * \param hold what each rank does at a meeting
     * \param notice a meeting comes at most so long after its call, which is 2 ticks or more.
     *        The shorter it is, the more often the ranks wait for each other.
     */
    Topic Add(std::function<void()> hold, Tick notice = NEVER);

    /// Calls all ranks to a meeting, which comes before any frame that this rank sends from now on
    /// has reached another. One meeting may answer several calls.
    void Call(Topic topic);

    /**
     * Sets the time of a meeting, in place of the topic's last such time. Every rank must do the
     * same, at a meeting or before the simulation.
     * \param time after that meeting; or NEVER
     */
    void Plan(Topic topic, Tick time);

  private:
    struct Series
    {
        std::function<void()> hold;
        Tick delay = 0; ///< of a call, on its way to the other ranks
        std::optional<RankLinks> links;
        Tick called = -1; ///< the time of the last meeting that this rank has called
        Tick planned = NEVER;
        EventId plan;
    };

    EventId Enter(Topic topic, Tick time);
    void Settle();
    void Hold();

    Fabric& m_fabric;
    std::deque<Series> m_series; ///< by topic
    std::multiset<std::pair<Tick, Topic>> m_due;
};

} // namespace ns3::themis

#endif // THEMIS_MEETINGS_H
