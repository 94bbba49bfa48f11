// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-topology.h"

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
Check(const Dimension& dimension, bool first)
{
    const auto require = [&](bool condition, const std::string& rule) {
        if (!condition)
        {
            throw InputError(Spell(dimension) + ": " + rule);
        }
    };
    require(dimension.size > 0, "it has no NPUs");
    CheckLink(dimension.bandwidthBps, dimension.latencyPs, Spell(dimension));
    require(dimension.planes >= 1 && dimension.planes <= (IsSwitched(dimension) ? MAX_PLANES : 1),
            Concat("planes must be from 1 to ", MAX_PLANES, ", and needs switches"));
    require(std::min({dimension.leaf, dimension.spines, dimension.pod, dimension.cores}) > 0 &&
                std::max({dimension.leaf, dimension.spines, dimension.pod, dimension.cores}) <=
                    4096,
            "leaf, spines, pod and cores must be from 1 to 4096");
    require(dimension.oversubscription >= 1.0 / 16 && dimension.oversubscription <= 1024,
            "oversub must be from 0.0625 to 1024");
    require(dimension.coreOversubscription >= 1.0 / 16 && dimension.coreOversubscription <= 1024,
            "core-oversub must be from 0.0625 to 1024");
    require(dimension.wiring != Wiring::FAT_TREE || dimension.cores % dimension.spines == 0,
            "cores must be a multiple of spines");
    require(dimension.wiring != Wiring::RAIL || !first,
            "rails need a dimension within the server before them");
    if (IsSwitched(dimension) && dimension.wiring != Wiring::SWITCH)
    {
        const double uplink = static_cast<double>(GetLinkRate(dimension)) * dimension.leaf /
                              dimension.oversubscription / dimension.spines;
        const double core = dimension.wiring == Wiring::FAT_TREE
                                ? uplink * dimension.pod * dimension.spines / dimension.cores /
                                      dimension.coreOversubscription
                                : uplink;
        for (double rate : {uplink, core})
        {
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
        Check(dimension, m_strides.size() == 1);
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
        ports += CountAllPorts(dimension, GetNNpus());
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
