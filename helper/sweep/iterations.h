// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ITERATIONS_H
#define THEMIS_ITERATIONS_H

#include "tally.h"

#include <deque>
#include <functional>

namespace ns3::themis
{

/**
 * Says how many iterations each NPU runs. If the settings allow, it ends them once they repeat:
 * when three in a row have taken every NPU the same time to the tick, and added the same to every
 * counter.
 */
class Iterations
{
  public:
    Iterations(const RunSettings& settings, std::function<Tally()> count);

    /// \param iteration counted from 0 \return whether the NPU has another to run
    bool NoteFinished(uint32_t rank, uint32_t iteration);

    /// Adds what the iterations that were left out would have.
    void AddSkipped(Tally& tally) const;

  private:
    /// An iteration that some NPUs have finished.
    struct Round
    {
        uint32_t npus = 0;
        Time period;
        bool even = true; ///< it took all of them the same time
    };

    void Close(const Round& round);

    uint32_t m_total;
    uint32_t m_toRun;
    std::function<Tally()> m_count; ///< null if none are to be skipped, or some are already
    std::vector<Time> m_ends;       ///< of each NPU's last iteration
    std::deque<Round> m_open;
    uint32_t m_closed = 0;
    uint32_t m_alike = 0; ///< rounds in a row
    Time m_period;
    std::vector<long double> m_sums;   ///< at the end of the last closed round
    std::vector<long double> m_growth; ///< during it
};

} // namespace ns3::themis

#endif // THEMIS_ITERATIONS_H
