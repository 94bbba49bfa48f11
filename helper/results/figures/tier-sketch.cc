// SPDX-License-Identifier: GPL-2.0-only

#include "tier-sketch.h"

#include "model/core/text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::themis
{

namespace
{

// The most that a row shows.
constexpr size_t ROW_NPUS = 20;
constexpr size_t ROW_SWITCHES = 12;
constexpr size_t ABRIDGED_LEAVES = 4; ///< so that the two planes of an NPU come together
/// Beyond so many rows, of a chain of switches, the rest are one.
constexpr int HIGHEST_TIER = 6;

// Inches.
constexpr double ROW_LEFT = 1.15;
constexpr double ROW_WIDTH = Sketch::WIDTH - ROW_LEFT - 0.1;
constexpr double ROW_HEIGHT = 0.62;
constexpr double HIGHEST_ARC = 0.4;

/// Some links' nodes, in rows. The NPUs are in row 0.
class TierLayout
{
  public:
    struct Node
    {
        std::vector<uint32_t> neighbours;
        std::optional<int> tier;
        uint32_t anchor = ~0U; ///< a switch's lowest NPU; an NPU's is that of its first leaf
        bool shown = false;
        Sketch::Point place{};
    };

    TierLayout(const NetworkGraph& graph, const std::vector<const GraphLink*>& links, bool servers)
        : m_graph(graph)
    {
        for (const GraphLink* link : links)
        {
            nodes[link->nodes[0]].neighbours.push_back(link->nodes[1]);
            nodes[link->nodes[1]].neighbours.push_back(link->nodes[0]);
        }
        FindTiers(servers);
        for (const auto& [number, node] : nodes)
        {
            rows[*node.tier].push_back(number);
        }
        for (auto& [tier, row] : rows)
        {
            std::stable_sort(row.begin(), row.end(), [&](uint32_t a, uint32_t b) {
                return nodes[a].anchor < nodes[b].anchor;
            });
        }
        Abridge();
    }

    std::map<uint32_t, Node> nodes;
    std::map<int, std::vector<uint32_t>> rows;

  private:
    /// \return whether a switch joins just some NPUs in a row, which all have other links too
    bool IsInServer(const Node& node) const
    {
        const std::set<uint32_t> npus(node.neighbours.begin(), node.neighbours.end());
        return npus.size() < m_graph.npus && *npus.rbegin() < m_graph.npus &&
               *npus.rbegin() - *npus.begin() + 1 == npus.size() &&
               std::all_of(npus.begin(), npus.end(), [&](uint32_t npu) {
                   return nodes.at(npu).neighbours.size() > 1;
               });
    }

    void FindTiers(bool servers)
    {
        std::vector<uint32_t> reached;
        for (auto& [number, node] : nodes)
        {
            if (number < m_graph.npus)
            {
                node.tier = 0;
                node.anchor = reached.emplace_back(number);
            }
        }
        // In order of their anchors, so that the first to reach a switch has the lowest.
        for (size_t i = 0; i < reached.size(); ++i)
        {
            const Node& node = nodes[reached[i]];
            for (const uint32_t number : node.neighbours)
            {
                if (Node& next = nodes[number]; !next.tier)
                {
                    next.tier =
                        servers && IsInServer(next) ? -1 : std::min(*node.tier + 1, HIGHEST_TIER);
                    next.anchor = node.anchor;
                    reached.push_back(number);
                }
            }
        }
        for (auto& [number, node] : nodes)
        {
            node.tier = node.tier.value_or(1);
            for (const uint32_t other : node.neighbours)
            {
                if (number < m_graph.npus && nodes[other].tier == 1)
                {
                    node.anchor = std::min(node.anchor, nodes[other].anchor);
                }
            }
        }
    }

    /// Shows a whole row if it is short. Else, of its nodes with a link to a shown one of another
    /// tier, it shows the ends of each run that has the same anchor.
    void ShowBeside(int tier, int other, size_t most)
    {
        const std::vector<uint32_t>& row = rows[tier];
        std::vector<std::vector<Node*>> runs;
        for (const uint32_t number : row)
        {
            Node& node = nodes[number];
            const bool linked =
                rows.count(other) == 0 ||
                std::any_of(node.neighbours.begin(), node.neighbours.end(), [&](uint32_t next) {
                    return nodes[next].shown && nodes[next].tier == other;
                });
            // A server's switch without any of its NPUs would seem to have no links.
            node.shown = row.size() <= most && (linked || tier >= 0);
            if (linked)
            {
                runs.resize(runs.size() + (runs.empty() || runs.back()[0]->anchor != node.anchor));
                runs.back().push_back(&node);
            }
        }
        const size_t room = most * 2 / 3;
        for (const size_t run : PickEnds(runs.size(), room / 2))
        {
            for (const size_t i :
                 PickEnds(runs[run].size(), std::max<size_t>(room / runs.size(), 2)))
            {
                runs[run][i]->shown = true;
            }
        }
    }

    void Abridge()
    {
        if (const auto leaves = rows.find(1); leaves != rows.end())
        {
            const size_t count = leaves->second.size();
            const bool all =
                count <= (rows[0].size() <= ROW_NPUS ? ROW_SWITCHES : ABRIDGED_LEAVES + 2);
            for (const size_t i : PickEnds(count, all ? count : ABRIDGED_LEAVES))
            {
                nodes[leaves->second[i]].shown = true;
            }
        }
        ShowBeside(0, 1, ROW_NPUS);
        for (const auto& [tier, row] : rows)
        {
            if (tier < 0 || tier > 1)
            {
                ShowBeside(tier, tier < 0 ? 0 : tier - 1, ROW_SWITCHES);
            }
        }
    }

    const NetworkGraph& m_graph;
};

RowName
NameRow(int tier, const std::vector<RowName>& names)
{
    if (tier <= 0)
    {
        return tier == 0 ? RowName{"NPU", "NPUs"} : RowName{"server switch", "server switches"};
    }
    const std::string numbered = Concat("tier ", tier, tier == HIGHEST_TIER ? "+" : "");
    return names.empty() ? RowName{"in " + numbered, numbered} : names.at(tier - 1);
}

} // namespace

void
SketchTiers(Sketch& sketch,
            const NetworkGraph& graph,
            const std::vector<const GraphLink*>& links,
            const std::vector<RowName>& names)
{
    TierLayout layout(graph, links, names.empty());
    const int top = layout.rows.rbegin()->first;
    const bool arcs = std::any_of(links.begin(), links.end(), [&](const GraphLink* link) {
        return layout.nodes[link->nodes[0]].tier == top && layout.nodes[link->nodes[1]].tier == top;
    });
    const auto getY = [&](int tier) {
        return 0.18 + (arcs ? HIGHEST_ARC : 0) + ROW_HEIGHT * (top - tier);
    };
    const auto getName = [&](int tier, bool counted) {
        const auto [one, several] = NameRow(tier, names);
        const bool numbered = names.empty() && tier > 0;
        return (numbered ? counted : layout.rows[tier].size() == 1) ? one : several;
    };
    for (const auto& [tier, row] : layout.rows)
    {
        std::vector<size_t> shown;
        for (size_t i = 0; i < row.size(); ++i)
        {
            shown.resize(shown.size() + layout.nodes[row[i]].shown, i);
        }
        std::vector<double> gaps;
        const std::vector<double> places = SpreadOut(shown, row.size(), gaps);
        for (size_t i = 0; i < shown.size(); ++i)
        {
            const uint32_t node = row[shown[i]];
            const Sketch::Point place{ROW_LEFT + ROW_WIDTH * places[i], getY(tier)};
            layout.nodes[node].place = place;
            tier == 0 ? sketch.AddNpu(place, node)
                      : sketch.AddBox(place, graph.GetName(node).substr(std::size("switch") - 1));
        }
        for (const double gap : gaps)
        {
            sketch.AddGap({ROW_LEFT + ROW_WIDTH * gap, getY(tier)});
        }
        sketch.AddRowLabel(getY(tier), Concat(row.size(), " ", getName(tier, true)));
    }

    std::map<std::pair<int, int>, std::vector<const GraphLink*>> byTiers;
    for (const GraphLink* link : links)
    {
        byTiers[std::minmax(*layout.nodes[link->nodes[0]].tier, *layout.nodes[link->nodes[1]].tier)]
            .push_back(link);
    }
    for (const auto& [tiers, own] : byTiers)
    {
        const auto [low, high] = tiers;
        const std::string role =
            low == high ? "among " + getName(low, false)
                        : Concat("between ", getName(low, false), " and ", getName(high, false));
        for (const GraphLink* link : own)
        {
            sketch.Count(*link, role);
            const TierLayout::Node& a = layout.nodes[link->nodes[0]];
            const TierLayout::Node& b = layout.nodes[link->nodes[1]];
            if (a.shown && b.shown)
            {
                const double across = (b.place.x - a.place.x) / ROW_WIDTH;
                const double bend = std::copysign(0.1, across) + (HIGHEST_ARC - 0.05) * across;
                sketch.AddLink(*link, role, a.place, b.place, low == high ? bend : 0);
            }
        }
    }
    sketch.EndPanel(getY(layout.rows.begin()->first) + 0.2);
}

} // namespace ns3::themis
