// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_HIERARCHY_H
#define THEMIS_HIERARCHY_H

#include "ns3/themis-topology.h"

#include <optional>

namespace ns3::themis
{

/// One level of a Hierarchy. Its groups are the ranks that differ in this level's digit alone.
struct Level
{
    uint32_t size;      ///< ranks in a group; at least 2
    uint32_t stride;    ///< distance between them
    uint32_t dimension; ///< the highest dimension that a group spans
    bool aligned;       ///< no group leaves that dimension

    /// \return the place of a rank in its group
    uint32_t GetDigit(uint32_t rank) const
    {
        return rank / stride % size;
    }

    /// \return the rank at another place of the same group
    uint32_t GetPeer(uint32_t rank, uint32_t digit) const
    {
        return rank + (digit - GetDigit(rank)) * stride;
    }
};

/**
 * Some NPUs, ranked in rising order and arranged in levels that follow the network's dimensions.
 *
 * NPUs that form a grid get one level for each dimension that they span. Where a dimension holds
 * unequal numbers of them, its level has their greatest common divisor, and the rest goes to the
 * level above: 4 + 4 + 2 NPUs become 2 x 5.
 */
class Hierarchy
{
  public:
    /**
     * \param npus distinct and rising; none stands for all
     * \throws InputError if the network lacks one of them
     */
    explicit Hierarchy(const Topology& topology, std::vector<uint32_t> npus = {});

    /// \return the same NPUs in one level
    Hierarchy Flatten() const;

    uint32_t GetSize() const
    {
        return m_npus.size();
    }

    uint32_t GetNpu(uint32_t rank) const
    {
        return m_npus[rank];
    }

    const std::vector<Level>& GetLevels() const
    {
        return m_levels;
    }

    std::optional<uint32_t> FindRank(uint32_t npu) const;

  private:
    std::vector<uint32_t> m_npus;
    std::vector<Level> m_levels;
};

} // namespace ns3::themis

#endif // THEMIS_HIERARCHY_H
