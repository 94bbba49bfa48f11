// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CANDIDATES_H
#define THEMIS_CANDIDATES_H

#include "interference.h"

namespace ns3::themis
{

/// The free NPUs by host and by rack, and the ways to take some that are worth an estimate. A rack
/// is the hosts whose first NPUs hang from one switch in the last dimension.
class Candidates
{
  public:
    using Npus = std::vector<uint32_t>;

    /// The occupancy must outlive it.
    /// \param yielding NPUs that are not free, but can be had at a price
    explicit Candidates(const Occupancy& occupancy, const Npus& yielding = {});

    /// \return sets of so many free NPUs, each rising
    std::set<Npus> List(uint32_t count, const Interference& interference) const;
    /// \return the sets that differ from one in a single NPU
    std::vector<Npus> ListNeighbours(const Npus& npus) const;

    /// \return whether an NPU is late, or has a link that is slow
    bool IsImpaired(uint32_t npu) const
    {
        return m_impaired[npu];
    }

    /// \return how much taking some NPUs breaks up the free room on hosts, and in racks. It is the
    /// fall in the sum of the squares of their free NPUs, and is 1 for a host that was all free.
    std::pair<double, double> GetBreakage(const Npus& npus) const;

  private:
    /// \return the hosts that have room: those of one rack, and then the others' by rising keys
    Npus OrderHosts(uint32_t rack,
                    const std::vector<double>& rackKeys,
                    const std::vector<double>& hostKeys) const;
    /// \return how good an open NPU is to have. That it can be had counts for more than that it is
    /// free.
    int Rate(uint32_t npu) const;
    /// \return up to `most` from each host that has `least`, in the same places as far as can be
    Npus Fill(const Npus& hosts, uint32_t count, uint32_t least, uint32_t most) const;

    const Occupancy& m_occupancy;
    std::vector<Npus> m_open;         ///< free or yielding, by host
    std::vector<bool> m_yields;       ///< by NPU
    std::vector<bool> m_impaired;     ///< by NPU; only of the open
    std::vector<uint32_t> m_racks;    ///< by host
    std::vector<uint32_t> m_switches; ///< by rack
    std::vector<uint32_t> m_room;     ///< free NPUs, by rack
    std::vector<uint32_t> m_widths;   ///< all NPUs, by rack
};

} // namespace ns3::themis

#endif // THEMIS_CANDIDATES_H
