// SPDX-License-Identifier: GPL-2.0-only

#include "topology-painter.h"

#include "model/core/text.h"
#include "model/topology/dragonfly.h"
#include "model/topology/links.h"
#include "sketch.h"
#include "tier-sketch.h"

#include <boost/math/constants/constants.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

// The most nodes that are shown, besides those of pinned links.
constexpr size_t CIRCLE_NODES = 20;
constexpr size_t GRID_COLUMNS = 12;
constexpr size_t GRID_ROWS = 6;
/// A canvas that stretches shows every group of a Dragonfly that has at most so many links.
constexpr size_t WHOLE_DRAGONFLY_LINKS = 200;

constexpr double GRID_STEP = 0.46; ///< inches

/// \return in order all numbers below `count`, if they are at most `most`; or else the pinned ones,
///         and `few` of the first and the last
std::vector<size_t>
PickWithPinned(size_t count, size_t most, size_t few, std::set<size_t> pinned)
{
    const std::vector<size_t> ends = PickEnds(count, count > most ? few : count);
    pinned.insert(ends.begin(), ends.end());
    return {pinned.begin(), pinned.end()};
}

template <typename Number>
std::set<size_t>
NumberEnds(const GraphLinks& links, Number number)
{
    std::set<size_t> numbers;
    for (const GraphLink* link : links)
    {
        numbers.insert({number(link->nodes[0]), number(link->nodes[1])});
    }
    return numbers;
}

template <typename Test>
GraphLinks
KeepLinks(const GraphLinks& links, Test test)
{
    GraphLinks kept;
    std::copy_if(links.begin(), links.end(), std::back_inserter(kept), test);
    return kept;
}

} // namespace

TopologyPainter::TopologyPainter(const Topology& topology,
                                 const NetworkGraph& graph,
                                 Canvas& canvas)
    : m_topology(topology),
      m_graph(graph),
      m_canvas(canvas)
{
}

bool
TopologyPainter::IsRingOrLine(uint32_t d) const
{
    return d < m_topology.GetNDimensions() && m_topology.GetDimension(d).size > 1 &&
           (m_topology.GetDimension(d).wiring == Wiring::RING ||
            m_topology.GetDimension(d).wiring == Wiring::MESH);
}

std::vector<TopologyPainter::Part>
TopologyPainter::ListParts() const
{
    if (m_graph.IsEdgeList())
    {
        return {{0, m_topology.GetNDimensions(), 1, 1, m_graph.npus, 1}};
    }
    std::vector<Part> parts;
    for (uint32_t d = 0; d < m_topology.GetNDimensions(); ++d)
    {
        const Dimension& dimension = m_topology.GetDimension(d);
        if (dimension.size > 1)
        {
            const bool grid = IsRingOrLine(d) && IsRingOrLine(d + 1);
            const uint32_t rails = dimension.wiring == Wiring::RAIL || dimension.sharedLeaves
                                       ? m_topology.GetDimension(0).size
                                       : 1;
            const uint32_t size = dimension.size * (grid ? m_topology.GetDimension(d + 1).size : 1);
            parts.push_back({d,
                             grid ? 2U : 1U,
                             rails,
                             m_topology.GetPeer(0, d, 1),
                             size,
                             m_graph.npus / size / rails});
            d += grid;
        }
    }
    return parts;
}

std::vector<std::string>
TopologyPainter::NameDimensions(const Part& part) const
{
    std::vector<std::string> names;
    for (uint32_t d = part.first; d < part.first + part.count && !m_graph.IsEdgeList(); ++d)
    {
        names.push_back(Concat("Dimension ", d + 1, ": ", Spell(m_topology.GetDimension(d))));
    }
    return names;
}

uint32_t
TopologyPainter::FindCopy(const Part& part, const GraphLink& link) const
{
    const uint32_t node = link.nodes[0];
    const uint32_t npu = node < m_graph.npus ? node : m_graph.switches[node - m_graph.npus].member;
    return npu - npu / part.stride % part.size * part.stride - npu % part.rails;
}

void
TopologyPainter::Paint(const Part& part, uint32_t copy, const GraphLinks& pinned) const
{
    Subject subject{part, copy, {}, pinned};
    for (const GraphLink& link : m_graph.links)
    {
        if (part.Has(link) && FindCopy(part, link) == copy)
        {
            subject.links.push_back(&link);
        }
    }
    const Dimension& dimension = m_topology.GetDimension(part.first);
    if (m_graph.IsEdgeList())
    {
        m_graph.switches.empty() ? PaintNpuCircle(subject)
                                 : SketchTiers(m_canvas, m_graph, subject.links, pinned, {});
    }
    else if (part.count == 2 || dimension.wiring == Wiring::MESH)
    {
        PaintGrid(subject);
    }
    else if (!IsSwitched(dimension))
    {
        PaintNpuCircle(subject);
    }
    else if (dimension.wiring == Wiring::DRAGONFLY)
    {
        PaintDragonfly(subject);
    }
    else
    {
        SketchTiers(m_canvas,
                    m_graph,
                    subject.links,
                    pinned,
                    {IsTree(dimension) ? RowName{"leaf", "leaves"} : RowName{"switch", "switches"},
                     {"spine", "spines"},
                     {"core", "cores"}});
    }
}

void
TopologyPainter::Join(const GraphLink& link,
                      const std::string& role,
                      const Places& places,
                      std::array<uint32_t, 2> ends,
                      double bend) const
{
    m_canvas.Count(link, role);
    if (places.count(ends[0]) > 0 && places.count(ends[1]) > 0)
    {
        m_canvas.AddLink(link, role, places.at(ends[0]), places.at(ends[1]), bend);
    }
}

TopologyPainter::Places
TopologyPainter::ArrangeInCircle(uint32_t count,
                                 const std::set<size_t>& pinned,
                                 double& height) const
{
    const std::vector<size_t> shown = PickWithPinned(count, CIRCLE_NODES, 12, pinned);
    const double radius =
        std::max(0.4, (m_canvas.Stretches() ? 0.075 : 0.06) * static_cast<double>(shown.size()));
    height = 2 * radius + 0.4;
    std::vector<double> gaps;
    const std::vector<double> parts = SpreadOut(shown, count, gaps);
    const auto locate = [&](double part) -> Canvas::Point {
        const double angle = boost::math::double_constants::two_pi * part;
        return {Canvas::WIDTH / 2 + 1.8 * radius * std::sin(angle),
                height / 2 - radius * std::cos(angle)};
    };
    for (const double gap : gaps)
    {
        m_canvas.AddGap(locate(gap));
    }
    Places places;
    for (size_t i = 0; i < shown.size(); ++i)
    {
        places[shown[i]] = locate(parts[i]);
    }
    return places;
}

void
TopologyPainter::PaintNpuCircle(const Subject& subject) const
{
    const Part& part = subject.part;
    const auto getCoordinate = [&](uint32_t npu) { return npu / part.stride % part.size; };
    double height = 0;
    const Places places =
        ArrangeInCircle(part.size, NumberEnds(subject.pinned, getCoordinate), height);
    for (const auto& [coordinate, place] : places)
    {
        m_canvas.AddNpu(place, subject.copy + coordinate * part.stride);
    }
    for (const GraphLink* link : subject.links)
    {
        Join(*link,
             "among NPUs",
             places,
             {getCoordinate(link->nodes[0]), getCoordinate(link->nodes[1])});
    }
    m_canvas.AddRowLabel(height / 2, Concat(part.size, " NPUs"));
    m_canvas.EndPanel(height);
}

void
TopologyPainter::PaintGrid(const Subject& subject) const
{
    const uint32_t stride = subject.part.stride;
    const uint32_t columns = m_topology.GetDimension(subject.part.first).size;
    const uint32_t rows = subject.part.size / columns;
    const auto getColumn = [&](uint32_t npu) { return npu / stride % columns; };
    const auto getRow = [&](uint32_t npu) { return npu / stride / columns % rows; };
    const std::vector<size_t> across =
        PickWithPinned(columns, GRID_COLUMNS, 8, NumberEnds(subject.pinned, getColumn));
    const std::vector<size_t> down = PickWithPinned(rows,
                                                    m_canvas.Stretches() ? GRID_COLUMNS : GRID_ROWS,
                                                    4,
                                                    NumberEnds(subject.pinned, getRow));
    std::array<std::vector<double>, 2> gaps;
    const std::vector<double> xs = SpreadOut(across, columns, gaps[0]);
    const std::vector<double> ys = SpreadOut(down, rows, gaps[1]);
    const double step = GRID_STEP * (m_canvas.Stretches() ? 1.3 : 1);
    const double width = step * static_cast<double>(xs.size() + gaps[0].size());
    const double height = step * static_cast<double>(ys.size() + gaps[1].size());
    const auto locate = [&](double x, double y) -> Canvas::Point {
        return {(Canvas::WIDTH + 0.6) / 2 + (x - 0.5) * width, 0.05 + y * height};
    };
    Places places;
    for (size_t i = 0; i < xs.size() * ys.size(); ++i)
    {
        const size_t column = i % xs.size();
        const size_t row = i / xs.size();
        const auto npu =
            static_cast<uint32_t>(subject.copy + (across[column] + down[row] * columns) * stride);
        m_canvas.AddNpu(places[npu] = locate(xs[column], ys[row]), npu);
        for (size_t gap = 0; column == 0 && gap < gaps[0].size(); ++gap)
        {
            m_canvas.AddGap(locate(gaps[0][gap], ys[row]));
        }
        for (size_t gap = 0; row == 0 && gap < gaps[1].size(); ++gap)
        {
            m_canvas.AddGap(locate(xs[column], gaps[1][gap]));
        }
    }
    for (const GraphLink* link : subject.links)
    {
        Join(*link,
             Concat("in dimension ", link->dimension + 1),
             places,
             link->nodes,
             link->dateline ? -0.2 : 0);
    }
    m_canvas.AddRowLabel(0.05 + height / 2,
                         Concat(columns, rows > 1 ? Concat(" x ", rows) : "", " NPUs"));
    m_canvas.EndPanel(height + 0.05);
}

void
TopologyPainter::PaintDragonfly(const Subject& subject) const
{
    const Dimension& dimension = m_topology.GetDimension(subject.part.first);
    const Dragonfly dragonfly(dimension);
    const auto getGroup = [&](uint32_t node) {
        const GraphSwitch& router = m_graph.switches[node - m_graph.npus];
        return dragonfly.GetGroup(dragonfly.GetRouter(router.firstCoordinate));
    };
    const bool whole = m_canvas.Stretches() && subject.links.size() <= WHOLE_DRAGONFLY_LINKS;
    std::set<uint32_t> groups;
    for (const GraphLink* link : whole ? subject.links : subject.pinned)
    {
        if (!link->dateline)
        {
            groups.insert(getGroup(link->nodes[1]));
        }
    }
    for (const uint32_t group : groups.empty() ? std::set{0U} : groups)
    {
        const auto isLocal = [&](const GraphLink* link) {
            return !link->dateline && getGroup(link->nodes[1]) == group;
        };
        m_canvas.AddHeading(groups.empty() ? "Within a group:"
                                           : Concat("Within group ", group, ":"));
        SketchTiers(m_canvas,
                    m_graph,
                    KeepLinks(subject.links, isLocal),
                    KeepLinks(subject.pinned, isLocal),
                    {{"router", "routers"}});
    }
    if (dragonfly.CountGroups() == 1)
    {
        return;
    }
    m_canvas.AddHeading("Between the groups:");
    const auto isGlobal = std::mem_fn(&GraphLink::dateline);
    double height = 0;
    const Places places = ArrangeInCircle(dragonfly.CountGroups(),
                                          NumberEnds(KeepLinks(subject.pinned, isGlobal), getGroup),
                                          height);
    for (const auto& [group, place] : places)
    {
        m_canvas.AddBox(place, Concat("G", group));
    }
    const std::string role = Concat("among groups, ",
                                    dragonfly.CountParallelLinks() * dimension.planes,
                                    " for each pair");
    for (const GraphLink* link : KeepLinks(subject.links, isGlobal))
    {
        Join(*link, role, places, {getGroup(link->nodes[0]), getGroup(link->nodes[1])});
    }
    m_canvas.AddRowLabel(height / 2, Concat(dragonfly.CountGroups(), " groups"));
    m_canvas.EndPanel(height);
}

} // namespace ns3::themis
