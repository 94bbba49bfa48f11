// SPDX-License-Identifier: GPL-2.0-only

#include "topology-figure.h"

#include "helper/files/output-file.h"
#include "model/core/text.h"
#include "model/topology/dragonfly.h"
#include "model/topology/links.h"
#include "tier-sketch.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/math/constants/constants.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

// The most nodes that are shown.
constexpr size_t CIRCLE_NODES = 20;
constexpr size_t GRID_COLUMNS = 12;
constexpr size_t GRID_ROWS = 6;

constexpr double GRID_STEP = 0.46; ///< inches

/// Draws each dimension by the group of NPU 0, from the links of the network's graph.
class TopologyPainter
{
  public:
    explicit TopologyPainter(const Topology& topology)
        : m_topology(topology),
          m_graph(GetGraph(topology))
    {
    }

    Figure Paint(const std::string& name)
    {
        const std::string& own = m_topology.GetName();
        const bool spelled = own.rfind(Spell(m_topology.GetDimension(0)), 0) == 0;
        const size_t switches = m_graph->switches.size();
        const std::string caption = Concat(m_graph->IsEdgeList() ? Quote(own) + ": "
                                           : spelled             ? ""
                                                                 : own + ": ",
                                           m_graph->npus,
                                           " NPUs, ",
                                           switches,
                                           switches == 1 ? " switch and " : " switches and ",
                                           m_graph->links.size(),
                                           m_graph->links.size() == 1 ? " link" : " links");
        m_sketch.AddHeading(caption, true);
        m_sketch.EndPanel(-0.08);
        if (m_graph->IsEdgeList())
        {
            const Links all = ListLinks([](const GraphLink&) { return true; });
            switches > 0 ? SketchTiers(m_sketch, *m_graph, all, {})
                         : PaintNpuCircle(all, m_graph->npus, 1);
        }
        for (uint32_t d = 0; d < m_topology.GetNDimensions() && !m_graph->IsEdgeList();)
        {
            d += m_topology.GetDimension(d).size > 1 ? PaintDimensions(d) : 1;
        }
        return m_sketch.Finish(name, caption + ".");
    }

  private:
    using Links = std::vector<const GraphLink*>;
    using Places = std::map<uint32_t, Sketch::Point>;

    template <typename Test>
    Links ListLinks(Test test) const
    {
        Links links;
        for (const GraphLink& link : m_graph->links)
        {
            links.resize(links.size() + test(link), &link);
        }
        return links;
    }

    bool IsRingOrLine(uint32_t d) const
    {
        return d < m_topology.GetNDimensions() && m_topology.GetDimension(d).size > 1 &&
               (m_topology.GetDimension(d).wiring == Wiring::RING ||
                m_topology.GetDimension(d).wiring == Wiring::MESH);
    }

    /// \return how many dimensions it has drawn, from this one on
    uint32_t PaintDimensions(uint32_t d)
    {
        const Dimension& dimension = m_topology.GetDimension(d);
        const uint32_t count = IsRingOrLine(d) && IsRingOrLine(d + 1) ? 2 : 1;
        const uint32_t rails = dimension.wiring == Wiring::RAIL || dimension.sharedLeaves
                                   ? m_topology.GetDimension(0).size
                                   : 1;
        uint32_t npus = rails;
        for (uint32_t shown = d; shown < d + count; ++shown)
        {
            const Dimension& one = m_topology.GetDimension(shown);
            m_sketch.AddHeading(Concat("Dimension ", shown + 1, ": ", Spell(one)), true);
            npus *= one.size;
        }
        const uint32_t copies = m_graph->npus / npus;
        m_sketch.AddHeading(Concat(
            copies > 1 ? Concat("This is one of ", copies, " separate copies. ") : "",
            rails > 1 ? Concat("NPUs 0 to ",
                               rails - 1,
                               " are a server. Traffic changes rail ",
                               dimension.crossesRails ? "in these switches." : "within the server.")
                      : ""));

        const uint32_t stride = m_topology.GetPeer(0, d, 1);
        if (count == 2 || dimension.wiring == Wiring::MESH)
        {
            PaintGrid(d, stride, npus / dimension.size);
            return count;
        }
        const uint32_t island =
            ListLinks([&](const GraphLink& link) { return link.dimension == d; })[0]->island;
        const Links links = ListLinks([&](const GraphLink& link) { return link.island == island; });
        if (!IsSwitched(dimension))
        {
            PaintNpuCircle(links, dimension.size, stride);
        }
        else if (dimension.wiring == Wiring::DRAGONFLY)
        {
            PaintDragonfly(dimension, links);
        }
        else
        {
            SketchTiers(
                m_sketch,
                *m_graph,
                links,
                {IsTree(dimension) ? RowName{"leaf", "leaves"} : RowName{"switch", "switches"},
                 {"spine", "spines"},
                 {"core", "cores"}});
        }
        return count;
    }

    void Join(const GraphLink& link,
              const std::string& role,
              const Places& places,
              std::array<uint32_t, 2> ends,
              double bend = 0)
    {
        m_sketch.Count(link, role);
        if (places.count(ends[0]) > 0 && places.count(ends[1]) > 0)
        {
            m_sketch.AddLink(link, role, places.at(ends[0]), places.at(ends[1]), bend);
        }
    }

    /// Marks the gap too. \return the places of those of so many nodes that are shown
    Places ArrangeInCircle(uint32_t count, double& height)
    {
        const std::vector<size_t> shown = PickEnds(count, count > CIRCLE_NODES ? 12 : count);
        const double radius = std::max(0.4, 0.06 * static_cast<double>(shown.size()));
        height = 2 * radius + 0.4;
        std::vector<double> gaps;
        const std::vector<double> parts = SpreadOut(shown, count, gaps);
        const auto locate = [&](double part) -> Sketch::Point {
            const double angle = boost::math::double_constants::two_pi * part;
            return {Sketch::WIDTH / 2 + 1.8 * radius * std::sin(angle),
                    height / 2 - radius * std::cos(angle)};
        };
        for (const double gap : gaps)
        {
            m_sketch.AddGap(locate(gap));
        }
        Places places;
        for (size_t i = 0; i < shown.size(); ++i)
        {
            places[shown[i]] = locate(parts[i]);
        }
        return places;
    }

    void PaintNpuCircle(const Links& links, uint32_t count, uint32_t stride)
    {
        double height = 0;
        const Places places = ArrangeInCircle(count, height);
        for (const auto& [coordinate, place] : places)
        {
            m_sketch.AddNpu(place, coordinate * stride);
        }
        for (const GraphLink* link : links)
        {
            Join(*link, "among NPUs", places, {link->nodes[0] / stride, link->nodes[1] / stride});
        }
        m_sketch.AddRowLabel(height / 2, Concat(count, " NPUs"));
        m_sketch.EndPanel(height);
    }

    /// Dimension d runs across, and the next, if there are several rows, down.
    void PaintGrid(uint32_t d, uint32_t stride, uint32_t rows)
    {
        const uint32_t columns = m_topology.GetDimension(d).size;
        const std::vector<size_t> across = PickEnds(columns, columns > GRID_COLUMNS ? 8 : columns);
        const std::vector<size_t> down = PickEnds(rows, rows > GRID_ROWS ? 4 : rows);
        std::array<std::vector<double>, 2> gaps;
        const std::vector<double> xs = SpreadOut(across, columns, gaps[0]);
        const std::vector<double> ys = SpreadOut(down, rows, gaps[1]);
        const double width = GRID_STEP * static_cast<double>(xs.size() + gaps[0].size());
        const double height = GRID_STEP * static_cast<double>(ys.size() + gaps[1].size());
        const auto locate = [&](double x, double y) -> Sketch::Point {
            return {(Sketch::WIDTH + 0.6) / 2 + (x - 0.5) * width, 0.05 + y * height};
        };
        Places places;
        for (size_t i = 0; i < xs.size() * ys.size(); ++i)
        {
            const size_t column = i % xs.size();
            const size_t row = i / xs.size();
            const auto npu = static_cast<uint32_t>((across[column] + down[row] * columns) * stride);
            m_sketch.AddNpu(places[npu] = locate(xs[column], ys[row]), npu);
            if (column == 0 && !gaps[0].empty())
            {
                m_sketch.AddGap(locate(gaps[0][0], ys[row]));
            }
            if (row == 0 && !gaps[1].empty())
            {
                m_sketch.AddGap(locate(xs[column], gaps[1][0]));
            }
        }
        for (const GraphLink& link : m_graph->links)
        {
            if (link.dimension >= d && link.dimension <= d + (rows > 1) &&
                link.nodes[0] % stride == 0 && link.nodes[0] / stride < columns * rows)
            {
                Join(link,
                     Concat("in dimension ", link.dimension + 1),
                     places,
                     link.nodes,
                     link.dateline ? -0.2 : 0);
            }
        }
        m_sketch.AddRowLabel(0.05 + height / 2,
                             Concat(columns, rows > 1 ? Concat(" x ", rows) : "", " NPUs"));
        m_sketch.EndPanel(height + 0.05);
    }

    void PaintDragonfly(const Dimension& dimension, const Links& links)
    {
        const Dragonfly dragonfly(dimension);
        const auto getGroup = [&](uint32_t node) {
            const GraphSwitch& router = m_graph->switches[node - m_graph->npus];
            return dragonfly.GetGroup(dragonfly.GetRouter(router.firstCoordinate));
        };
        Links local;
        std::copy_if(links.begin(), links.end(), std::back_inserter(local), [&](const auto* link) {
            return !link->dateline && getGroup(link->nodes[1]) == 0;
        });
        m_sketch.AddHeading("Within a group:");
        SketchTiers(m_sketch, *m_graph, local, {{"router", "routers"}});
        if (dragonfly.CountGroups() == 1)
        {
            return;
        }
        m_sketch.AddHeading("Between the groups:");
        double height = 0;
        const Places places = ArrangeInCircle(dragonfly.CountGroups(), height);
        for (const auto& [group, place] : places)
        {
            m_sketch.AddBox(place, Concat("G", group));
        }
        const std::string role = Concat("among groups, ",
                                        dragonfly.CountParallelLinks() * dimension.planes,
                                        " for each pair");
        for (const GraphLink* link : links)
        {
            if (link->dateline)
            {
                Join(*link, role, places, {getGroup(link->nodes[0]), getGroup(link->nodes[1])});
            }
        }
        m_sketch.AddRowLabel(height / 2, Concat(dragonfly.CountGroups(), " groups"));
        m_sketch.EndPanel(height);
    }

    const Topology& m_topology;
    std::shared_ptr<const NetworkGraph> m_graph;
    Sketch m_sketch;
};

} // namespace

Figure
DrawTopology(const Topology& topology, const std::string& name)
{
    return TopologyPainter(topology).Paint(name);
}

bool
NamesPicture(const std::filesystem::path& path)
{
    const std::string extension = boost::to_lower_copy(path.extension().string());
    return extension == ".png" || extension == ".svg" || extension == ".pdf";
}

std::vector<std::filesystem::path>
WriteTopologyFigures(const std::vector<Topology>& topologies, const std::filesystem::path& path)
{
    const std::string extension = boost::to_lower_copy(path.extension().string());
    const char* const lack = "a picture needs gnuplot, from the Debian package gnuplot-nox";
    if (NamesPicture(path))
    {
        if (topologies.size() > 1)
        {
            throw InputError(Concat(Quote(path.string()),
                                    " is one file, and there are ",
                                    topologies.size(),
                                    " topologies; without a value, --draw draws each"));
        }
        const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
        MakeFolder(folder);
        const auto files = RenderFigure(DrawTopology(topologies.at(0), "topology"), folder);
        WriteFile(path, files.empty() ? throw InputError(lack) : files.at(extension));
        return {path};
    }
    ResultsFolder folder(path);
    std::vector<std::filesystem::path> paths;
    for (const Topology& topology : topologies)
    {
        const std::string name = paths.empty() ? "topology" : Concat("topology-", paths.size() + 1);
        if (!WriteFigure(DrawTopology(topology, name), folder))
        {
            throw InputError(lack);
        }
        paths.push_back(path / (name + ".png"));
    }
    return paths;
}

} // namespace ns3::themis
