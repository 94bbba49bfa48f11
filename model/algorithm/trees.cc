// SPDX-License-Identifier: GPL-2.0-only

#include "trees.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// For the lists that grow with the square of the group.
void
CheckSquare(const char* name, uint32_t size)
{
    constexpr uint32_t MOST = 1024;
    if (size > MOST)
    {
        throw InputError(Concat(name, " takes groups of at most ", MOST, " NPUs, not ", size));
    }
}

/// \return the children of a node, counted from 1, of the binary tree whose leaves are the odd ones
std::vector<uint32_t>
ListChildren(uint32_t node, uint32_t nodes)
{
    std::vector<uint32_t> children;
    uint32_t half = (node & -node) / 2;
    if (half > 0)
    {
        children.push_back(node - half);
    }
    for (; half > 0 && node + half > nodes; half /= 2)
    {
    }
    if (half > 0)
    {
        children.push_back(node + half);
    }
    return children;
}

} // namespace

SendList
ListChain(uint32_t size, bool scatter)
{
    SendList list;
    for (uint32_t to = 1; to < size; ++to)
    {
        list.push_back({to, to - 1, to, {scatter ? to : 0, scatter ? size - to : size}});
    }
    return list;
}

SendList
ListKnomial(uint32_t size, uint32_t radix, bool scatter)
{
    uint64_t span = 1;
    while (span * radix < size)
    {
        span *= radix;
    }
    SendList list;
    for (uint32_t step = 0; span > 0; span /= radix, ++step)
    {
        for (uint32_t to = span; to < size; to += span)
        {
            if (const uint32_t from = to - to % (span * radix); from != to)
            {
                const auto served = static_cast<uint32_t>(std::min<uint64_t>(span, size - to));
                list.push_back({step, from, to, {scatter ? to : 0, scatter ? served : size}});
            }
        }
    }
    return list;
}

SendList
ListScatterAllGather(uint32_t size)
{
    CheckSquare("scatter-allgather", size);
    SendList list = ListKnomial(size, 2, true);
    const uint32_t firstStep = list.back().step + 1;
    for (uint32_t step = 0; step + 1 < size; ++step)
    {
        for (uint32_t to = 1; to < size; ++to)
        {
            const uint32_t share = (to + size - 1 - step) % size;
            if (share < to || share >= to + (to & -to))
            {
                list.push_back({firstStep + step, to - 1, to, {share}});
            }
        }
    }
    return list;
}

SendList
ListDoubleTree(uint32_t size, bool rooted)
{
    const uint32_t nodes = size - rooted;
    const uint32_t top = 1U << (31 - __builtin_clz(nodes));
    SendList list;
    for (uint32_t tree = 0; tree < 2; ++tree)
    {
        // Moved on by one place, the second tree has its inner nodes where the first has leaves.
        const auto getMember = [&](uint32_t node) {
            return rooted + (node - 1 + tree * (nodes - 1)) % nodes;
        };
        const CollectiveAlgorithm::Piece half{0, size, tree, 2};
        // A node is served in a step that goes by its height, so all leaves are served in the last.
        const auto getStep = [&](uint32_t node) {
            return static_cast<uint32_t>(__builtin_ctz(top) - __builtin_ctz(node));
        };
        if (rooted)
        {
            list.push_back({0, 0, getMember(top), half});
        }
        for (uint32_t node = 2; node <= nodes; node += 2)
        {
            for (uint32_t child : ListChildren(node, nodes))
            {
                list.push_back({getStep(child), getMember(node), getMember(child), half});
            }
        }
    }
    return list;
}

SendList
ListLine(uint32_t size)
{
    constexpr uint32_t LONGEST_LINE = 1024;
    if (size > LONGEST_LINE)
    {
        throw InputError(
            Concat("line is for groups of up to ", LONGEST_LINE, " NPUs, and not of ", size));
    }
    SendList sends;
    const uint32_t last = size - 1;
    for (uint32_t step = 0; step < last; ++step)
    {
        for (uint32_t member = 0; member <= step; ++member)
        {
            const uint32_t share = member + last - step;
            sends.push_back({step, member, member + 1, {share}});
            sends.push_back({step, last - member, last - member - 1, {last - share}});
        }
    }
    return sends;
}

SendList
ListSwitchReduceScatter(uint32_t size)
{
    CheckSquare("in-network", size);
    SendList list;
    for (uint32_t member = 0; member < size; ++member)
    {
        for (uint32_t distance = 1; distance < size; ++distance)
        {
            list.push_back({0, member, size, {(member + distance) % size}});
        }
        list.push_back({1, size, member, {member}});
    }
    return list;
}

SendList
ListSwitchBroadcast(uint32_t size, bool rooted)
{
    SendList list;
    for (uint32_t member = 0; member < size; ++member)
    {
        list.push_back(rooted && member == 0
                           ? CollectiveAlgorithm::Send{0, 0, size, {0, size}}
                           : CollectiveAlgorithm::Send{1, size, member, {0, size}});
    }
    return list;
}

} // namespace ns3::themis
