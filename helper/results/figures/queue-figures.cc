// SPDX-License-Identifier: GPL-2.0-only

// The figures that come from samples of queues.

#include "model/core/text.h"
#include "windows.h"

#include "ns3/themis-error.h"

#include <set>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr size_t QUEUE_WINDOWS = 100;
constexpr size_t PAUSE_MARKS = 45;

/// Brings lines in bytes into a unit that suits them. \return their panels' axes
PanelStack
ScaleQueues(Overlay& overlay, const TimeAxis& axis, const std::string& label)
{
    const bool deep = FindHighest(overlay) > (7 << 20);
    for (auto& [which, rows] : overlay.lines)
    {
        for (std::vector<double>& row : rows)
        {
            row[1] /= deep ? 1 << 20 : 1 << 10;
        }
    }
    PanelStack stack = axis.MakeStack(label + (deep ? " (MiB)" : " (KiB)"));
    stack.SetY(AxisScale::Linear('y', 0, std::max(FindHighest(overlay), 1.0), 4));
    overlay.headings = Concat("time (", axis.GetUnit(), ")\t", stack.yLabel);
    return stack;
}

/// Adds a strip with a row of marks for each run, if some run counts anything in a column.
void
AddSignals(Figure& figure,
           PanelStack& stack,
           const Comparison& runs,
           const TimeAxis& axis,
           const char* column,
           const char* title)
{
    std::vector<std::string> parts;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        std::set<size_t> bins;
        for (CsvReader reader(runs[i].folder / "dimensions.csv"); reader.ReadRow();)
        {
            if (reader.GetNumber(column) > 0)
            {
                bins.insert(
                    axis.FindBin((reader.GetNumber("start_ns") + reader.GetNumber("end_ns")) / 2,
                                 PAUSE_MARKS));
            }
        }
        Rows rows;
        for (size_t bin : bins)
        {
            rows.push_back(
                {axis.Scale(axis.Locate((static_cast<double>(bin) + 0.5) / PAUSE_MARKS))});
        }
        if (!rows.empty())
        {
            parts.push_back(Concat(AddBlock(figure,
                                            runs[i].name + ", " + column,
                                            "time (" + axis.GetUnit() + ")",
                                            rows),
                                   " using 1:(",
                                   i,
                                   ") with points ",
                                   runs.size() > 1 ? Concat("lt ", i + 1) : "pt 1 lc \"black\"",
                                   " ps 0.35 notitle"));
        }
    }
    if (!parts.empty())
    {
        stack.panels.emplace_back(
            title,
            Concat("unset ytics\nset yrange [", runs.size(), ":-0.7]\n", Plot(parts)));
        stack.stripHeight = 0.06 * (static_cast<double>(runs.size()) + 0.7);
        ++stack.strips;
    }
}

/// \return the deepest queue of each traced port, in bytes
std::map<PortName, double>
ReadDepths(const ShownRun& run)
{
    std::map<PortName, double> depths;
    for (CsvReader reader(run.folder / "queues.csv"); reader.ReadRow();)
    {
        double& depth = depths[{reader.GetText("from"), reader.GetText("to")}];
        depth = std::max(depth, reader.GetNumber("max_queue_bytes"));
    }
    return depths;
}

/// \return the port whose queue was deepest in all runs together if all trace it, or else in each
std::vector<PortName>
ChooseDeepest(const std::vector<std::map<PortName, double>>& runs)
{
    std::vector<PortName> own;
    std::pair<PortName, double> deepest{{}, -1};
    for (const std::map<PortName, double>& depths : runs)
    {
        const auto most =
            std::max_element(depths.begin(), depths.end(), [](const auto& a, const auto& b) {
                return a.second < b.second;
            });
        own.push_back(depths.empty() ? PortName() : most->first);
        if (!depths.empty() && most->second > deepest.second)
        {
            deepest = *most;
        }
    }
    const bool shared = std::all_of(runs.begin(), runs.end(), [&](const auto& depths) {
        return depths.count(deepest.first) > 0;
    });
    return shared ? std::vector(runs.size(), deepest.first) : own;
}

/// \param late is set if the port's early history is unknown \return its peaks, in bytes
Rows
ReadPortQueue(const ShownRun& run, const PortName& port, const TimeAxis& axis, bool& late)
{
    Windows windows(axis, QUEUE_WINDOWS);
    std::map<int, double> records; // The deepest queue of each dimension, before this sample.
    std::map<int, double> nextRecords;
    double sampleStart = 0;
    double sampleEnd = 0;
    for (CsvReader reader(run.folder / "queues.csv"); reader.ReadRow();)
    {
        if (const double end = reader.GetNumber("end_ns"); end > sampleEnd)
        {
            sampleStart = std::exchange(sampleEnd, end);
            records = nextRecords;
        }
        const int dimension = reader.GetIndex("dimension");
        const double depth = reader.GetNumber("max_queue_bytes");
        nextRecords[dimension] = std::max(nextRecords[dimension], depth);
        if (reader.GetText("from") != port.first || reader.GetText("to") != port.second)
        {
            continue;
        }
        // The first row of a port that joins the trace late covers all that it did before. Its
        // deepest queue may be of any time, unless it is the record for which the port joined.
        const double start = reader.GetNumber("start_ns");
        late = late || start < sampleStart;
        windows.Add(std::max(start, sampleStart),
                    sampleEnd,
                    start >= sampleStart || depth > records[dimension]
                        ? depth
                        : reader.GetNumber("queue_bytes"));
    }
    return windows.ListPeaks();
}

std::string
NamePort(const PortName& port)
{
    return port.first + " → " + port.second;
}

} // namespace

Figure
DrawQueues(const Comparison& runs)
{
    Figure figure{"queues",
                  "The deepest output queue of each dimension; up to one packet means no "
                  "congestion."};
    const TimeAxis axis = MeasureTime(runs);
    if (axis.IsEmpty())
    {
        return figure;
    }
    Overlay overlay;
    overlay.mostOverlaid = FIGURE_STYLES;
    AddDimensions(overlay, runs, {axis, QUEUE_WINDOWS}, "max_queue_bytes", 1, &Windows::ListPeaks);
    PanelStack stack = ScaleQueues(overlay, axis, "Deepest queue");
    overlay.AddPanels(figure, stack, runs);
    AddSignals(figure, stack, runs, axis, "pfc_pauses", "Pauses");
    AddSignals(figure, stack, runs, axis, "ecn_marks", "ECN marks");
    figure.caption +=
        stack.strips > 0 ? " Marks below show when there were pauses or ECN marks." : "";
    stack.Draw(figure);
    return figure;
}

Figure
DrawPortQueues(const Comparison& runs, const std::vector<PortName>& ports)
{
    Figure figure{"port-queue", "The output queue of a port, at its deepest in each interval."};
    const TimeAxis axis = MeasureTime(runs);
    std::vector<std::map<PortName, double>> depths;
    std::transform(runs.begin(), runs.end(), std::back_inserter(depths), ReadDepths);
    if (axis.IsEmpty())
    {
        return figure;
    }
    Overlay overlay;
    overlay.mostOverlaid = FIGURE_STYLES;
    bool late = false;
    for (const PortName& port : ports)
    {
        if (std::none_of(depths.begin(), depths.end(), [&](const auto& traced) {
                return traced.count(port);
            }))
        {
            throw InputError(
                Concat("--plot-ports: the traces have no port ",
                       Quote(port.first + ":" + port.second),
                       "; if the network has it, give this flag to the command that simulates"));
        }
        const size_t part = overlay.AddPart(NamePort(port));
        for (size_t i = 0; i < runs.size(); ++i)
        {
            overlay.lines[{i, part}] = ReadPortQueue(runs[i], port, axis, late);
            figure.caption +=
                depths[i].count(port) > 0
                    ? ""
                    : Concat(" ", runs[i].name, " has no trace of ", NamePort(port), ".");
        }
    }
    if (ports.empty())
    {
        const std::vector<PortName> deepest = ChooseDeepest(depths);
        const bool shared = std::set(deepest.begin(), deepest.end()).size() == 1;
        overlay.AddPart(shared ? NamePort(deepest[0]) : "Each run's deepest port");
        figure.caption += shared ? " It is the traced port whose queue was deepest." : "";
        for (size_t i = 0; i < runs.size(); ++i)
        {
            overlay.lines[{i, 0}] = ReadPortQueue(runs[i], deepest[i], axis, late);
            figure.caption +=
                shared || depths[i].empty()
                    ? ""
                    : Concat(" For ", runs[i].name, " it is ", NamePort(deepest[i]), ".");
        }
    }
    figure.caption += late ? " A line starts when its port joined the trace; a port that "
                             "--plot-ports names is traced from the start."
                           : "";
    overlay.Draw(figure, ScaleQueues(overlay, axis, "Queue"), runs);
    return figure;
}

} // namespace ns3::themis
