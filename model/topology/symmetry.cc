// SPDX-License-Identifier: GPL-2.0-only

#include "symmetry.h"

#include "routes.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

Symmetry::Symmetry(const Topology& topology, const std::function<bool(const Digit&)>& holds)
{
    uint32_t stride = 1;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        const uint32_t size = topology.GetDimension(d).size;
        const bool onlyWhole = topology.GetDimension(d).wiring == Wiring::RING;
        // The lowest and the smallest go first, which leaves the most room for others.
        uint32_t taken = 1;
        for (uint32_t low = 1; low < size && !HasEnds(topology.GetDimension(d)); low += taken)
        {
            for (uint32_t high = 2 * low; high <= size && size % low == 0; high += low)
            {
                const Digit digit{stride * low, high / low};
                if (size % high == 0 && (!onlyWhole || digit.size == size) && holds(digit))
                {
                    m_digits.push_back(digit);
                    m_orders[d] *= digit.size;
                    taken = high;
                    low = 0;
                    break;
                }
            }
        }
        m_interleaves[d] = m_orders[d] != taken;
        stride *= size;
    }
}

uint32_t
Symmetry::GetOrder() const
{
    return std::accumulate(m_orders.begin(), m_orders.end(), 1U, std::multiplies<>());
}

uint32_t
Symmetry::GetOrder(uint32_t dimension) const
{
    return m_orders[dimension];
}

bool
Symmetry::Interleaves(uint32_t dimension) const
{
    return m_interleaves[dimension];
}

bool
Symmetry::Spares(const Digit& digit) const
{
    return std::all_of(m_digits.begin(), m_digits.end(), [&](const Digit& own) {
        return own.IsApartFrom(digit);
    });
}

uint32_t
Symmetry::Renumber(uint32_t npu, uint32_t origin) const
{
    for (const Digit& digit : m_digits)
    {
        npu = digit.Turn(npu, digit.size - digit.Of(origin));
    }
    return npu;
}

Symmetry::End
Symmetry::Fold(Routes& routes, const GraphLink& link, int end) const
{
    if (m_digits.empty())
    {
        return {link.nodes[end], link.ports[end]};
    }
    if (link.nodes[1] >= routes.GetNetwork().npus)
    {
        const GraphLink& like =
            routes.GetLink(Renumber(link.nodes[0], link.nodes[0]), link.ports[0]);
        return {like.nodes[end], like.ports[end]};
    }
    const uint32_t npu = Renumber(link.nodes[end], link.nodes[end]);
    return {npu, routes.ListPorts(npu, Renumber(link.nodes[1 - end], link.nodes[end]))[0]};
}

} // namespace ns3::themis
