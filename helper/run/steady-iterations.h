// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_STEADY_ITERATIONS_H
#define THEMIS_STEADY_ITERATIONS_H

#include "in-flight.h"
#include "run-counts.h"

#include <deque>
#include <functional>

namespace ns3::themis
{

/**
 * Ends a job's iterations once they repeat: when several in a row have taken every rank the same
 * time to the tick, added the same to every counter, and left the same in flight. They must have
 * lasted for two round trips, since a sender that waits for nobody ends many before its first ACK
 * has come.
 */
class SteadyIterations
{
  public:
    SteadyIterations(uint32_t total,
                     uint32_t ranks,
                     Fabric& fabric,
                     std::function<RunCounts()> count);

    /// \param iteration counted from 0 \return whether the NPU has another to run
    bool NoteFinished(uint32_t rank, uint32_t iteration);

    /// Adds what the iterations that were left out would have, also to each port.
    void AddSkipped(RunCounts& counts) const;

  private:
    /// An iteration that some NPUs have finished.
    struct Round
    {
        uint32_t npus = 0;
        Time period;
        bool even = true; ///< it took all of them the same time
    };

    struct PortPace
    {
        Port* port;
        Port::Work total{};  ///< at the end of the last closed round
        Port::Work growth{}; ///< during it
    };

    void Close(const Round& round);

    uint32_t m_total;
    uint32_t m_toRun;
    Fabric& m_fabric;
    uint32_t m_simulated;               ///< ranks
    std::function<RunCounts()> m_count; ///< null once they repeat
    std::vector<Time> m_ends;           ///< of each NPU's last iteration
    std::deque<Round> m_open;
    uint32_t m_closed = 0;
    uint32_t m_roundTrips = 0; ///< that like rounds in a row have lasted
    InFlight m_tripStart;
    std::vector<int64_t> m_shape; ///< of what the last closed round left in flight
    Time m_period;
    Time m_pending; ///< at the end of the last closed round
    Time m_pendingGrowth;
    std::vector<long double> m_sums;   ///< at the end of the last closed round
    std::vector<long double> m_growth; ///< during it
    std::vector<PortPace> m_paces;
};

} // namespace ns3::themis

#endif // THEMIS_STEADY_ITERATIONS_H
