// SPDX-License-Identifier: GPL-2.0-only

#include "tier-sketch.h"

#include "key.h"
#include "model/core/text.h"
#include "sketch.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::themis
{

namespace
{

/// The most that a row shows.
struct RowLimits
{
    size_t npus;
    size_t switches;
    size_t leaves;         ///< if all are shown, though some of their NPUs are not
    size_t abridgedLeaves; ///< a multiple of 4, so that the two planes of an NPU come together
};

constexpr RowLimits FIXED_ROWS{20, 12, 6, 4};
constexpr RowLimits STRETCHED_ROWS{48, 16, 16, 8};

/// Beyond so many rows, of a chain of switches, the rest are one.
constexpr int HIGHEST_TIER = 6;

// Inches.
constexpr double ROW_LEFT = 1.15;
constexpr double ROW_WIDTH = Canvas::WIDTH - ROW_LEFT - 0.1;
constexpr double LEAST_NPU_STEP = 0.28;
constexpr double SWITCH_STEP = 0.5; ///< on a canvas that stretches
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
        bool pinned = false;
        bool shown = false;
        Canvas::Point place{};
    };

    TierLayout(const NetworkGraph& graph,
               const GraphLinks& links,
               const GraphLinks& pinned,
               const RowLimits& limits,
               bool servers)
        : m_graph(graph),
          m_limits(limits)
    {
        for (const GraphLink* link : pinned)
        {
            nodes[link->nodes[0]].pinned = nodes[link->nodes[1]].pinned = true;
        }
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

    /// \return the places in their row of the nodes that are shown
    std::vector<size_t> ListShown(int tier) const
    {
        const std::vector<uint32_t>& row = rows.at(tier);
        std::vector<size_t> shown;
        for (size_t i = 0; i < row.size(); ++i)
        {
            shown.resize(shown.size() + nodes.at(row[i]).shown, i);
        }
        return shown;
    }

    /// \return the inches that the fullest row needs
    double MeasureWidth(double npuStep) const
    {
        double width = 0;
        for (const auto& [tier, row] : rows)
        {
            std::vector<double> gaps;
            const size_t count = SpreadOut(ListShown(tier), row.size(), gaps).size();
            width = std::max(width,
                             (tier == 0 ? npuStep : SWITCH_STEP) *
                                 static_cast<double>(count + gaps.size()));
        }
        return width;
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
            node.shown = node.pinned || (row.size() <= most && (linked || tier >= 0));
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
                count <= (rows[0].size() <= m_limits.npus ? m_limits.switches : m_limits.leaves);
            for (const size_t i : PickEnds(count, all ? count : m_limits.abridgedLeaves))
            {
                nodes[leaves->second[i]].shown = true;
            }
            for (const uint32_t leaf : leaves->second)
            {
                nodes[leaf].shown = nodes[leaf].shown || nodes[leaf].pinned;
            }
        }
        ShowBeside(0, 1, m_limits.npus);
        for (const auto& [tier, row] : rows)
        {
            if (tier < 0 || tier > 1)
            {
                ShowBeside(tier, tier < 0 ? 0 : tier - 1, m_limits.switches);
            }
        }
    }

    const NetworkGraph& m_graph;
    RowLimits m_limits;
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
SketchTiers(Canvas& canvas,
            const NetworkGraph& graph,
            const GraphLinks& links,
            const GraphLinks& pinned,
            const std::vector<RowName>& names)
{
    uint32_t lastNpu = 0;
    for (const GraphLink* link : links)
    {
        for (const uint32_t node : link->nodes)
        {
            lastNpu = std::max(lastNpu, node < graph.npus ? node : 0);
        }
    }
    const double npuStep = std::max(LEAST_NPU_STEP, MeasureText(std::to_string(lastNpu)) + 0.06);
    RowLimits fixed = FIXED_ROWS;
    fixed.npus = std::min(fixed.npus, static_cast<size_t>(ROW_WIDTH / npuStep));
    TierLayout layout(graph,
                      links,
                      pinned,
                      canvas.Stretches() ? STRETCHED_ROWS : fixed,
                      names.empty());
    const double width = canvas.Stretches() ? layout.MeasureWidth(npuStep) : ROW_WIDTH;
    const double rowHeight =
        canvas.Stretches()
            ? std::max(ROW_HEIGHT, width / 3 / static_cast<double>(layout.rows.size()))
            : ROW_HEIGHT;
    const int top = layout.rows.rbegin()->first;
    const bool arcs = std::any_of(links.begin(), links.end(), [&](const GraphLink* link) {
        return layout.nodes[link->nodes[0]].tier == top && layout.nodes[link->nodes[1]].tier == top;
    });
    const auto getY = [&](int tier) {
        return 0.18 + (arcs ? HIGHEST_ARC : 0) + rowHeight * (top - tier);
    };
    const auto getName = [&](int tier, bool counted) {
        const auto [one, several] = NameRow(tier, names);
        const bool numbered = names.empty() && tier > 0;
        return (numbered ? counted : layout.rows[tier].size() == 1) ? one : several;
    };
    for (const auto& [tier, row] : layout.rows)
    {
        const std::vector<size_t> shown = layout.ListShown(tier);
        std::vector<double> gaps;
        const std::vector<double> places = SpreadOut(shown, row.size(), gaps);
        for (size_t i = 0; i < shown.size(); ++i)
        {
            const uint32_t node = row[shown[i]];
            const Canvas::Point place{ROW_LEFT + width * places[i], getY(tier)};
            layout.nodes[node].place = place;
            tier == 0 ? canvas.AddNpu(place, node)
                      : canvas.AddBox(place, graph.GetName(node).substr(std::size("switch") - 1));
        }
        for (const double gap : gaps)
        {
            canvas.AddGap({ROW_LEFT + width * gap, getY(tier)});
        }
        canvas.AddRowLabel(getY(tier), Concat(row.size(), " ", getName(tier, true)));
    }

    std::map<std::pair<int, int>, GraphLinks> byTiers;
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
            canvas.Count(*link, role);
            const TierLayout::Node& a = layout.nodes[link->nodes[0]];
            const TierLayout::Node& b = layout.nodes[link->nodes[1]];
            if (a.shown && b.shown)
            {
                const double across = (b.place.x - a.place.x) / width;
                const double bend = std::copysign(0.1, across) + (HIGHEST_ARC - 0.05) * across;
                canvas.AddLink(*link, role, a.place, b.place, low == high ? bend : 0);
            }
        }
    }
    canvas.EndPanel(getY(layout.rows.begin()->first) + 0.2);
}

} // namespace ns3::themis
