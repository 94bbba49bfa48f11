// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-topology.h"

#include "dragonfly.h"
#include "links.h"
#include "model/core/text.h"
#include "network-graph.h"

#include "ns3/themis-error.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

constexpr uint64_t MAX_PORTS = 1 << 21; // About a kilobyte each.
constexpr uint32_t MAX_PLANES = 64;

void
Require(const Dimension& dimension, bool condition, const std::string& rule)
{
    if (!condition)
    {
        throw InputError(Spell(dimension) + ": " + rule);
    }
}

void
CheckDragonfly(const Dimension& dimension)
{
    const uint32_t group = dimension.leaf * dimension.pod;
    Require(dimension,
            dimension.size % group == 0,
            Concat("its size must be a multiple of a group's ", group, " NPUs"));
    const uint32_t groups = dimension.size / group;
    const uint64_t most = uint64_t{dimension.pod} * dimension.globalLinks + 1;
    Require(dimension,
            groups <= most,
            Concat("it has ",
                   groups,
                   " groups, but with routers x globals links each, only ",
                   most,
                   " can all be joined"));
    Require(dimension,
            !HasDetours(dimension) || groups > 2,
            "a route by way of a third group needs at least 3 groups");
}

/// \param rails the size of the first dimension, or 0 if this is it
void
Check(const Dimension& dimension, uint32_t rails)
{
    const auto require = [&](bool condition, const std::string& rule) {
        Require(dimension, condition, rule);
    };
    const bool dragonfly = dimension.wiring == Wiring::DRAGONFLY;
    require(dimension.size > 0, "it has no NPUs");
    CheckLink(dimension.bandwidthBps, dimension.latencyPs, Spell(dimension));
    require(dimension.planes >= 1 && dimension.planes <= (IsSwitched(dimension) ? MAX_PLANES : 1),
            Concat("planes must be from 1 to ", MAX_PLANES, ", and needs switches"));
    const auto [least, most] = std::minmax(
        {dimension.leaf, dimension.spines, dimension.pod, dimension.cores, dimension.globalLinks});
    require(least > 0 && most <= 4096,
            Concat(dragonfly ? "leaf, routers and globals" : "leaf, spines, pod and cores",
                   " must be from 1 to 4096"));
    require(dimension.oversubscription >= 1.0 / 16 && dimension.oversubscription <= 1024,
            "oversub must be from 0.0625 to 1024");
    require(dimension.trunkPs == 0 ||
                (HasTiers(dimension) && IsTree(dimension) &&
                 dimension.trunkPs <= dimension.latencyPs / (CountMostLinks(dimension) - 2)),
            "trunk is for a tree, and its longest path's trunks must fit into the latency");
    require(dimension.coreOversubscription >= 1.0 / 16 && dimension.coreOversubscription <= 1024,
            "core-oversub must be from 0.0625 to 1024");
    require(dimension.wiring == Wiring::FAT_TREE || dimension.coreOversubscription == 1,
            "core-oversub is for a FatTree");
    require(dimension.wiring != Wiring::FAT_TREE || dimension.cores % dimension.spines == 0,
            "cores must be a multiple of spines");
    require(dimension.wiring != Wiring::RAIL || rails > 0,
            "rails need a dimension within the server before them");
    require(!dimension.sharedLeaves || (IsTree(dimension) && dimension.wiring != Wiring::RAIL),
            "tor=shared is for a Clos or a FatTree");
    require(!dimension.sharedLeaves || rails > 0,
            "tor=shared needs a dimension within the server before it");
    require(!dimension.crossesRails || dimension.sharedLeaves || dimension.wiring == Wiring::RAIL,
            "cross-rail=spines needs spines that the rails share, as with Rail or tor=shared");
    require(dragonfly || !HasDetours(dimension), "route is for a Dragonfly");
    if (dragonfly)
    {
        CheckDragonfly(dimension);
    }
    if (IsTree(dimension))
    {
        const double uplink = GetUplinkSpeed(dimension, rails);
        for (double speed :
             {uplink,
              dimension.wiring == Wiring::FAT_TREE ? GetCoreSpeed(dimension, rails) : uplink})
        {
            const double rate = speed * static_cast<double>(GetLinkRate(dimension));
            CheckLink(static_cast<uint64_t>(std::min(rate, 1e18)),
                      0,
                      "a link between the switches of " + Spell(dimension));
        }
    }
}

} // namespace

Topology::Topology(std::vector<Dimension> dimensions)
    : m_dimensions(std::move(dimensions)),
      m_strides{1}
{
    if (m_dimensions.size() > MAX_DIMENSIONS)
    {
        throw InputError(
            Concat(m_dimensions.size(), " dimensions are beyond the limit of ", MAX_DIMENSIONS));
    }

    for (const auto& dimension : m_dimensions)
    {
        Check(dimension, m_strides.size() == 1 ? 0 : m_strides[1]);
        if (uint64_t{m_strides.back()} * dimension.size > MAX_NPUS)
        {
            throw InputError(Concat("the network is beyond the limit of ", MAX_NPUS, " NPUs"));
        }
        m_strides.push_back(m_strides.back() * dimension.size);

        m_name += (m_name.empty() ? "" : "_") + Spell(dimension);
    }
    if (GetNNpus() < 2)
    {
        throw InputError("a network needs at least 2 NPUs");
    }
    uint64_t ports = 0;
    for (const auto& dimension : m_dimensions)
    {
        ports += CountAllPorts(dimension, GetNNpus(), m_strides[1]);
    }
    if (ports > MAX_PORTS)
    {
        throw InputError(
            Concat("the network would have ", ports, " ports, beyond the limit of ", MAX_PORTS));
    }
}

const std::string&
Topology::GetName() const
{
    return m_name;
}

uint32_t
Topology::GetNNpus() const
{
    return m_strides.back();
}

uint32_t
Topology::GetNDimensions() const
{
    return m_dimensions.size();
}

const Dimension&
Topology::GetDimension(uint32_t dimension) const
{
    return m_dimensions.at(dimension);
}

uint32_t
Topology::GetCoordinate(uint32_t npu, uint32_t dimension) const
{
    return npu / m_strides.at(dimension) % GetDimension(dimension).size;
}

uint32_t
Topology::GetPeer(uint32_t npu, uint32_t dimension, uint32_t coordinate) const
{
    return npu + (coordinate - GetCoordinate(npu, dimension)) * m_strides[dimension];
}

} // namespace ns3::themis
