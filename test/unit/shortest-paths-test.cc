// SPDX-License-Identifier: GPL-2.0-only

#include "model/topology/shortest-paths.h"

#include <gtest/gtest.h>
#include <numeric>
#include <random>
#include <set>

namespace ns3::themis
{

namespace
{

/// \return long chains of nodes with a few further links; some have many NPUs on two switches
NetworkGraph
DrawGraph(std::mt19937& random)
{
    NetworkGraph graph;
    graph.npus = 2 + random() % 150;
    graph.switches.resize(random() % 3 == 0 ? 0 : random() % 60);
    const uint32_t nodes = graph.npus + graph.switches.size();
    std::vector<uint32_t> order(nodes);
    for (uint32_t i = 0; i < nodes; ++i)
    {
        order[i] = i;
        std::swap(order[i], order[random() % (i + 1)]);
    }
    std::set<std::pair<uint32_t, uint32_t>> pairs;
    for (uint32_t i = 1; i < nodes; ++i)
    {
        if (random() % 50 != 0)
        {
            pairs.insert(std::minmax(order[i - 1], order[i]));
        }
    }
    for (uint32_t left = random() % 2 == 0 ? random() % 10 : random() % (2 * nodes); left > 0;
         --left)
    {
        const uint32_t one = random() % nodes;
        pairs.insert(std::minmax(one, order[random() % nodes]));
    }
    const bool shared = graph.switches.size() > 1 && random() % 5 == 0;
    for (uint32_t npu = 0; shared && npu < graph.npus * 3 / 4; ++npu)
    {
        pairs.insert({{npu, graph.npus}, {npu + graph.npus / 8, graph.npus + 1}});
    }
    std::vector<uint32_t> ports(nodes);
    for (const auto& [a, b] : pairs)
    {
        if (a != b)
        {
            graph.links.push_back({{a, b}, {ports[a]++, ports[b]++}, 1, 0, 0, 0});
        }
    }
    return graph;
}

TEST(ShortestPaths, AgreeWithBellmanFordInAnyOrderOfQuestions)
{
    constexpr uint64_t FAR = 1ULL << 60;
    for (uint32_t seed = 0; seed < 100; ++seed)
    {
        std::mt19937 random(seed);
        const NetworkGraph graph = DrawGraph(random);
        const uint32_t nodes = graph.npus + graph.switches.size();
        std::vector<uint32_t> all(graph.links.size());
        std::iota(all.begin(), all.end(), 0);
        ShortestPaths paths(graph, all, true);
        for (int round = 0; round < 10; ++round)
        {
            const uint32_t to = random() % graph.npus;
            std::vector<uint64_t> costs(nodes, FAR);
            costs[to] = 0;
            const auto through = [&](uint32_t next) {
                return costs[next] + 1 + (next < graph.npus ? nodes : 0);
            };
            for (uint32_t i = 0; i < nodes; ++i)
            {
                for (const GraphLink& link : graph.links)
                {
                    const auto [a, b] = link.nodes;
                    costs[a] = std::min(costs[a], through(b));
                    costs[b] = std::min(costs[b], through(a));
                }
            }
            // Near nodes first make the search grow step by step.
            std::vector<std::pair<uint64_t, uint32_t>> askers;
            for (uint32_t node = 0; node < nodes; ++node)
            {
                askers.emplace_back(round % 2 == 0 ? costs[node] : random(), node);
            }
            std::sort(askers.begin(), askers.end());
            for (const auto& [rank, from] : askers)
            {
                std::vector<uint32_t> expected;
                for (const GraphLink& link : graph.links)
                {
                    const bool end = link.nodes[1] == from;
                    if (link.nodes[end] == from && through(link.nodes[!end]) == costs[from])
                    {
                        expected.push_back(link.ports[end]);
                    }
                }
                std::vector<uint32_t> found;
                for (const auto& exit :
                     from == to ? std::vector<ShortestPaths::Exit>() : paths.ListExits(from, to))
                {
                    found.push_back(exit.port);
                }
                ASSERT_EQ(found, expected) << "seed " << seed << " from " << from << " to " << to;
            }
        }
    }
}

} // namespace

} // namespace ns3::themis
