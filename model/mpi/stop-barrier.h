// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_STOP_BARRIER_H
#define THEMIS_STOP_BARRIER_H

#include "meetings.h"

#include <optional>

namespace ns3::themis
{

/// Ends a simulation that would not end by itself, at the same simulated time on any number of MPI
/// ranks.
class StopBarrier
{
  public:
    /// \param meetings which a rank leaves when it stops
    /// \param endless other traffic goes on after the NPUs have finished
    StopBarrier(Fabric& fabric, Meetings& meetings, bool endless);

    /// This rank's NPUs have all finished.
    void Cross();

    /// This rank has stopped, and so must the others.
    void Abandon();

  private:
    /// \param time when a rank crossed, or negative if it stopped
    void Broadcast(Tick time);
    void Receive(Tick time);
    void Stop();

    Meetings& m_meetings;
    bool m_endless;
    Tick m_grace; ///< in which all ranks hear of the last to cross
    Tick m_last = 0;
    uint32_t m_missing = CountRanks();
    std::optional<RankLinks> m_links;
};

} // namespace ns3::themis

#endif // THEMIS_STOP_BARRIER_H
