// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GROUP_LINKS_H
#define THEMIS_GROUP_LINKS_H

#include "model/topology/links.h"
#include "pattern-cost.h"

namespace ns3::themis
{

/// Numbers the links between the members of a group, and finds their paths. Where traffic is spread
/// evenly over several links, they count as one of their summed rate.
class GroupLinks
{
  public:
    struct Path
    {
        std::vector<uint32_t> links;
        double latencyPs = 0;
        double psPerByte = 0;      ///< of the slowest link
        double relayPsPerByte = 0; ///< summed over the others
    };

    explicit GroupLinks(const GroupView& group);

    /// \param from, to places in the group; its size stands for its switch
    Path Find(uint32_t from, uint32_t to);

    std::vector<double> psPerByte; ///< by link

  private:
    enum Kind : uint32_t
    {
        FROM_NPU,
        TO_NPU,
        LEAF_UP,
        LEAF_DOWN,
        POD_UP,
        POD_DOWN,
        LOCAL,
        GLOBAL,
        GROUP_OUT,
        GROUP_IN,
    };

    /// The first NPU that the link serves, its dimension, its kind, and its number among those.
    using Key = std::array<uint32_t, 4>;

    uint32_t GetNpu(uint32_t place) const;
    /// Up from one leaf and down to the other: by all spines, or by one that is drawn as ECMP
    /// would.
    void CrossTree(Path& path, uint32_t from, const Hop& hop);
    void CrossDragonfly(Path& path, uint32_t from, const Hop& hop);
    void Cross(Path& path, const Key& key, double time);

    const GroupView& m_group;
    const Topology& m_topology;
    const Level& m_level;
    std::map<Key, uint32_t> m_numbers;
};

} // namespace ns3::themis

#endif // THEMIS_GROUP_LINKS_H
