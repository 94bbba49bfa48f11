// SPDX-License-Identifier: GPL-2.0-only

#include "gantt-figure.h"

#include "helper/files/csv.h"
#include "helper/results/traces/lanes.h"
#include "model/core/text.h"

#include "ns3/themis-collective-kind.h"

#include <boost/algorithm/string/predicate.hpp>
#include <map>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_STAGES = 20'000;
/// A box gets its chunk's number if there is room, and at most so many lanes share its band.
constexpr size_t LABELLED_LANES = 4;

struct Box
{
    double start;
    double end;
    double chunk;
    CollectiveKind phase;
};

/// The stages of one collective on one NPU.
struct Chart
{
    std::pair<double, double> shown{std::numeric_limits<double>::infinity(), 0}; ///< those two
    std::map<int, std::vector<Box>> dimensions;
    size_t stages = 0;
};

/// \return the earliest collective of the lowest NPU in a run's trace, within its window
Chart
ReadChart(const ShownRun& run)
{
    Chart chart;
    const double from = static_cast<double>(run.traces->fromPs) / 1e3;
    const double to = static_cast<double>(run.traces->toPs) / 1e3;
    for (CsvReader reader(run.folder / "chunks.csv"); reader.ReadRow();)
    {
        const std::pair key(reader.GetNumber("npu"), reader.GetNumber("collective"));
        if (key < chart.shown)
        {
            chart = {key, {}};
        }
        if (key == chart.shown && ++chart.stages <= MAX_STAGES)
        {
            chart.dimensions[reader.GetIndex("dimension")].push_back(
                {std::max(reader.GetNumber("start_ns"), from),
                 std::min(reader.GetNumber("end_ns"), to),
                 reader.GetNumber("chunk"),
                 ParseCollectiveKind(std::string(reader.GetText("phase")))});
        }
    }
    return chart;
}

} // namespace

bool
RunsWholeFile(const ShownRun& run)
{
    if (!boost::icontains(ToPlainText(GetSetting(*run.run, "algorithm")), ".xml"))
    {
        return false;
    }
    const Chart chart = ReadChart(run);
    if (chart.dimensions.size() != 1)
    {
        return false;
    }
    const std::vector<Box>& boxes = chart.dimensions.begin()->second;
    return std::all_of(boxes.begin(), boxes.end(), [&](const Box& box) {
        return box.phase == boxes[0].phase;
    });
}

Figure
DrawGantt(const Comparison& all)
{
    Comparison runs;
    std::vector<Chart> charts;
    std::string omitted;
    TimeAxis axis;
    std::map<int, double> bands; // The top of each dimension's.
    size_t mostLanes = 1;
    size_t mostStages = 0;
    for (const ShownRun& run : all)
    {
        Chart chart = ReadChart(run);
        if (chart.stages == 0) // As under nccl.
        {
            omitted += Concat(" The run ", run.name, " has no stages.");
            continue;
        }
        runs.push_back(run);
        for (auto& [dimension, boxes] : charts.emplace_back(std::move(chart)).dimensions)
        {
            std::stable_sort(boxes.begin(), boxes.end(), [](const Box& a, const Box& b) {
                return a.start < b.start;
            });
            Lanes<double> lanes;
            for (const Box& box : boxes)
            {
                axis.Cover(box.start);
                axis.Cover(box.end);
                lanes.Place(box.start, box.end);
            }
            mostLanes = std::max(mostLanes, lanes.GetCount());
            bands[dimension];
        }
        mostStages = std::max(mostStages, charts.back().stages);
    }
    const auto lanesPerBand = static_cast<double>(mostLanes);
    const double panelHeight = std::min(
        static_cast<double>(bands.size()) *
            std::clamp(0.15 * lanesPerBand, 0.22, mostLanes <= LABELLED_LANES ? 0.6 : 0.36),
        std::max(4.0 / static_cast<double>(std::max<size_t>(runs.size(), 1)),
                 0.14 * static_cast<double>(bands.size())));
    const bool labelled = mostLanes <= LABELLED_LANES &&
                          panelHeight >= 0.14 * lanesPerBand * static_cast<double>(bands.size());
    Figure figure{
        "gantt",
        Concat("The stages of NPU ",
               charts.empty() ? 0 : charts[0].shown.first,
               ", each from its admission to its end. Stages in flight together lie side by side",
               labelled ? ", and numbers are chunks" : "",
               mostStages > MAX_STAGES ? Concat("; only the first ", MAX_STAGES, " are drawn.")
                                       : ".",
               omitted)};
    if (axis.IsEmpty())
    {
        return figure;
    }
    std::vector<std::pair<std::string, double>> tics;
    for (auto& [dimension, top] : bands)
    {
        top = static_cast<double>(tics.size());
        tics.emplace_back(std::to_string(dimension), top + 0.5);
    }
    PanelStack stack = axis.MakeStack("Dimension");
    const double sliver = 0.003 * axis.Scale(axis.Locate(1) - axis.Locate(0));
    stack.panelHeight = panelHeight;
    stack.key = Key(Key::FILL);
    stack.setUp += Concat("unset grid\nset yrange [",
                          bands.size(),
                          ":0]\nset ytics scale 0 ",
                          ListTics(tics),
                          "\nset style fill solid noborder\n",
                          "# A sliver parts a box from the next, unless that would erase it.\n",
                          "shorten(from, to) = to - (to - from > ",
                          5 * sliver,
                          " ? ",
                          sliver,
                          " : 0)\n");

    for (size_t band = 1; band < bands.size(); ++band)
    {
        stack.setUp += Concat("set arrow from graph 0, first ",
                              band,
                              " to graph 1, first ",
                              band,
                              " nohead lc \"#BBBBBB\" lw 0.5\n");
    }

    for (size_t i = 0; i < runs.size(); ++i)
    {
        std::map<CollectiveKind, Rows> phases;
        for (const auto& [dimension, boxes] : charts[i].dimensions)
        {
            Lanes<double> lanes;
            for (const Box& box : boxes)
            {
                const double top =
                    bands[dimension] + 0.08 +
                    0.84 * static_cast<double>(lanes.Place(box.start, box.end)) / lanesPerBand;
                phases[box.phase].push_back({axis.Scale(box.start),
                                             axis.Scale(box.end),
                                             top,
                                             top + 0.84 / lanesPerBand,
                                             box.chunk});
            }
        }
        std::vector<std::string> parts;
        for (const auto& [phase, rows] : phases)
        {
            std::string name = ToString(phase);
            name[0] = static_cast<char>(std::toupper(name[0]));
            const size_t style = stack.key.Add(name);
            const std::string block =
                AddBlock(figure,
                         runs[i].name + ", " + name,
                         Concat("start (", axis.GetUnit(), ")\tend\ttop\tbottom\tchunk"),
                         rows);
            parts.push_back(
                Concat(block,
                       " using 1:3:1:(shorten($1, $2)):3:($4 - 0.1*($4 - $3)) with boxxyerror lt ",
                       style,
                       " lw 0.3 notitle"));
            if (labelled)
            {
                // A digit takes about a fortieth of the axis.
                parts.push_back(
                    Concat(block,
                           " using (($1 + $2)/2):(($3 + $4)/2):($2 - $1 > ",
                           0.028 * axis.Scale(axis.Locate(1) - axis.Locate(0)),
                           R"(*(strlen(strcol(5)) + 0.3) ? strcol(5) : "") with labels tc ")",
                           style == 2 ? "black" : "white",
                           "\" notitle"));
            }
        }
        stack.panels.emplace_back(runs[i].name, Plot(parts));
    }
    stack.Draw(figure);
    return figure;
}

} // namespace ns3::themis
