// SPDX-License-Identifier: GPL-2.0-only

#include "topology-figure.h"

#include "helper/files/output-file.h"
#include "model/core/text.h"
#include "model/topology/links.h"
#include "sketch.h"
#include "topology-painter.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/case_conv.hpp>

namespace ns3::themis
{

Figure
DrawTopology(const Topology& topology, const std::string& name)
{
    const std::shared_ptr<const NetworkGraph> graph = GetGraph(topology);
    const std::string& own = topology.GetName();
    const bool spelled = own.rfind(Spell(topology.GetDimension(0)), 0) == 0;
    const size_t switches = graph->switches.size();
    const std::string caption = Concat(graph->IsEdgeList() ? Quote(own) + ": "
                                       : spelled           ? ""
                                                           : own + ": ",
                                       graph->npus,
                                       " NPUs, ",
                                       switches,
                                       switches == 1 ? " switch and " : " switches and ",
                                       graph->links.size(),
                                       graph->links.size() == 1 ? " link" : " links");
    Sketch sketch;
    sketch.AddTitle(caption);
    sketch.EndPanel(-0.08);
    const TopologyPainter painter(topology, *graph, sketch);
    for (const TopologyPainter::Part& part : painter.ListParts())
    {
        for (const std::string& title : painter.NameDimensions(part))
        {
            sketch.AddTitle(title);
        }
        sketch.AddHeading(Concat(
            part.copies > 1 ? Concat("This is one of ", part.copies, " separate copies. ") : "",
            part.rails > 1
                ? Concat("NPUs 0 to ",
                         part.rails - 1,
                         " are a server. Traffic changes rail ",
                         topology.GetDimension(part.first).crossesRails ? "in these switches."
                                                                        : "within the server.")
                : ""));
        painter.Paint(part, 0, {});
    }
    return sketch.Finish(name, caption + ".");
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
