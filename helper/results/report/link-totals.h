// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LINK_TOTALS_H
#define THEMIS_LINK_TOTALS_H

#include "model/fabric/fabric.h"
#include "model/fabric/port.h"

namespace ns3::themis
{

/// What each direction of each link has carried, as in a run without shortcuts in one process.
class LinkTotals
{
  public:
    /// A direction of a link.
    struct Total
    {
        const GraphLink* link;
        int end; ///< from which it sends
        Port::Work work;
        uint64_t maxQueueBytes;
    };

    /// Every MPI process must make one, after the simulation. \param fabric must outlive it
    explicit LinkTotals(Fabric& fabric);

    Total Get(const GraphLink& link, int end) const;

    /// \return those that were simulated, in the order of the graph. Each stands for as many as a
    ///         class of the fabric's symmetry has NPUs.
    const std::vector<Total>& ListSimulated() const
    {
        return m_simulated;
    }

    /// \return until when the last link was sending
    Tick GetBusyUntil() const
    {
        return m_busyUntil;
    }

  private:
    Total ReadOwn(const GraphLink& link, int end) const;
    const Port& FindPort(const GraphLink& link, int end) const;
    void AddOtherRanks();

    Fabric& m_fabric;
    std::vector<Total> m_simulated;
    Tick m_busyUntil = 0;
};

} // namespace ns3::themis

#endif // THEMIS_LINK_TOTALS_H
