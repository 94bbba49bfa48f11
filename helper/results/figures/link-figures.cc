// SPDX-License-Identifier: GPL-2.0-only

// The figures of how busy links were, and how fast NPUs sent.

#include "model/core/text.h"
#include "windows.h"

#include "ns3/themis-error.h"

#include <cmath>
#include <map>

namespace ns3::themis
{

namespace
{

constexpr size_t TIMELINE_WINDOWS = 60;
constexpr size_t RATE_WINDOWS = 100;
constexpr size_t FEWEST_RATE_WINDOWS = 12;
constexpr size_t HEAT_COLUMNS = 120;
constexpr size_t HEAT_ROWS_PER_DIMENSION = 48;

/// What one NPU sent over all its traced ports.
struct SenderTotals
{
    double packets = 0;                                  ///< of data
    std::map<std::pair<double, double>, double> bytes{}; ///< by the start and the end of a sample
};

/// \return those NPUs that have all their ports traced
std::map<uint32_t, SenderTotals>
ReadSenders(const ShownRun& run)
{
    std::map<std::string, uint32_t> traced;
    for (uint32_t npu = 0; npu < run.run->npus; ++npu)
    {
        if (run.traces->HasPortsOf(npu))
        {
            traced[Concat("npu", npu)] = npu;
        }
    }
    std::map<uint32_t, SenderTotals> senders;
    for (CsvReader reader(run.folder / "links.csv"); reader.ReadRow();)
    {
        if (const auto npu = traced.find(reader.GetText("from")); npu != traced.end())
        {
            SenderTotals& sender = senders[npu->second];
            sender.packets += reader.GetNumber("data_packets");
            sender.bytes[{reader.GetNumber("start_ns"), reader.GetNumber("end_ns")}] +=
                reader.GetNumber("wire_bytes");
        }
    }
    return senders;
}

/// \return those that sent most data in any run, as many as a figure can tell apart
std::vector<uint32_t>
ChooseSenders(const std::vector<std::map<uint32_t, SenderTotals>>& runs)
{
    std::map<uint32_t, double> packets;
    for (const auto& senders : runs)
    {
        for (const auto& [npu, sender] : senders)
        {
            packets[npu] = std::max(packets[npu], sender.packets);
        }
    }
    std::vector<uint32_t> npus;
    for (const auto& [npu, count] : packets)
    {
        if (count > 0)
        {
            npus.push_back(npu);
        }
    }
    std::stable_sort(npus.begin(), npus.end(), [&](uint32_t a, uint32_t b) {
        return packets[a] > packets[b];
    });
    npus.resize(std::min(npus.size(), FIGURE_STYLES));
    std::sort(npus.begin(), npus.end());
    return npus;
}

/**
 * \param bytes by the start and the end of each sample
 * \param senders how many NPUs sent them, whose packets may all start together
 * \return a line in Gb/s
 */
Rows
AverageRate(const ShownRun& run,
            const TimeAxis& axis,
            const std::map<std::pair<double, double>, double>& bytes,
            uint32_t senders)
{
    // A packet counts where it starts, so the fullest window needs many if its rate is to be true.
    constexpr double PACKETS_PER_WINDOW = 25;
    const Json mtu = GetSetting(*run.run, "mtu");
    const double leastBytes =
        PACKETS_PER_WINDOW * senders * (mtu.is_number() ? mtu.get<double>() : 0);
    for (size_t count = RATE_WINDOWS;; count = count * 3 / 4)
    {
        Windows windows(axis, count);
        for (const auto& [span, sent] : bytes)
        {
            windows.Add(span.first, span.second, 8 * sent / (span.second - span.first));
        }
        Rows rows = windows.ListMeans();
        const double length = (axis.Locate(1) - axis.Locate(0)) / static_cast<double>(count);
        if (count <= FEWEST_RATE_WINDOWS ||
            std::any_of(rows.begin(), rows.end(), [&](const auto& row) {
                return row[1] / 8 * length >= leastBytes;
            }))
        {
            return rows;
        }
    }
}

/// \return for each dimension its links in the order of the file, and each one's row of the map
std::map<int, std::map<std::string, size_t>>
AssignHeatRows(const ShownRun& run)
{
    std::map<int, std::map<std::string, size_t>> rows;
    for (CsvReader reader(run.folder / "links.csv"); reader.ReadRow();)
    {
        auto& links = rows[reader.GetIndex("dimension")];
        links.emplace(reader.GetText("from") + reader.GetText("to"), links.size());
    }
    return rows;
}

} // namespace

Figure
DrawTimeline(const Comparison& runs, bool apart)
{
    Figure figure{
        "timeline",
        "How much of the time the NPUs' links were sending, by dimension, over all NPUs."};
    const TimeAxis axis = MeasureTime(runs);
    if (axis.IsEmpty())
    {
        return figure;
    }
    PanelStack stack = axis.MakeStack("Link utilisation (%)");
    stack.setUp += "set yrange [-3:105]\nset ytics 0, 50, 100\n";
    Overlay overlay{"time (" + axis.GetUnit() + ")\tbusy (%)"};
    overlay.mostOverlaid = apart ? 1 : overlay.mostOverlaid;
    AddDimensions(overlay,
                  runs,
                  {axis, TIMELINE_WINDOWS},
                  "busy_fraction",
                  100,
                  &Windows::ListMeans);
    overlay.Draw(figure, stack, runs);
    return figure;
}

Figure
DrawTotalRate(const Comparison& runs)
{
    Figure figure{
        "rates",
        "The rate at which all NPUs together send payload, retransmissions and background "
        "traffic included."};
    const TimeAxis axis = MeasureTime(runs);
    if (axis.IsEmpty())
    {
        return figure;
    }
    Overlay overlay{"time (" + axis.GetUnit() + ")\tpayload (Gb/s)", {""}};
    for (size_t i = 0; i < runs.size(); ++i)
    {
        std::map<std::pair<double, double>, double> bytes;
        for (CsvReader reader(runs[i].folder / "dimensions.csv"); reader.ReadRow();)
        {
            bytes[{reader.GetNumber("start_ns"), reader.GetNumber("end_ns")}] +=
                reader.GetNumber("payload_bytes");
        }
        overlay.lines[{i, 0}] = AverageRate(runs[i], axis, bytes, runs[i].run->npus);
    }
    PanelStack stack = axis.MakeStack("All senders (Gb/s)");
    stack.SetY(AxisScale::Linear('y', 0, FindHighest(overlay), 4));
    overlay.Draw(figure, stack, runs);
    return figure;
}

Figure
DrawSenders(const Comparison& runs, std::vector<uint32_t> npus)
{
    Figure figure{"senders",
                  "The rate at which an NPU sends over all its links, with headers, ACKs and what "
                  "it forwards."};
    const TimeAxis axis = MeasureTime(runs);
    std::vector<std::map<uint32_t, SenderTotals>> senders;
    std::transform(runs.begin(), runs.end(), std::back_inserter(senders), ReadSenders);
    if (npus.empty())
    {
        npus = ChooseSenders(senders);
        figure.caption +=
            npus.size() == FIGURE_STYLES && runs[0].run->npus > FIGURE_STYLES
                ? Concat(" These are the ", FIGURE_STYLES, " traced NPUs that sent most.")
                : "";
    }
    if (axis.IsEmpty() || npus.empty())
    {
        return figure;
    }
    Overlay overlay{"time (" + axis.GetUnit() + ")\trate (Gb/s)"};
    // Several senders are there to be compared with each other.
    overlay.mostOverlaid = npus.size() > 2 ? 1 : overlay.mostOverlaid;
    for (uint32_t npu : npus)
    {
        const size_t part = overlay.AddPart(Concat("NPU ", npu));
        bool traced = false;
        for (size_t i = 0; i < runs.size(); ++i)
        {
            if (const auto sender = senders[i].find(npu); sender != senders[i].end())
            {
                overlay.lines[{i, part}] = AverageRate(runs[i], axis, sender->second.bytes, 1);
                traced = true;
            }
        }
        if (!traced)
        {
            throw InputError(
                Concat("--plot-senders: NPU ",
                       npu,
                       " was not traced; give this flag to the command that simulates"));
        }
    }
    PanelStack stack = axis.MakeStack("Sending rate (Gb/s)");
    stack.SetY(AxisScale::Linear('y', 0, FindHighest(overlay), 4));
    overlay.Draw(figure, stack, runs);
    return figure;
}

Figure
DrawHeatMap(const Comparison& runs)
{
    Figure figure{"heatmap",
                  "How busy the traced links were: a row for each direction of a link, or the mean "
                  "of several where a dimension has over 48."};
    const TimeAxis axis = MeasureTime(runs);
    if (axis.IsEmpty())
    {
        return figure;
    }
    PanelStack stack = axis.MakeStack("Links, by dimension");
    for (const ShownRun& run : runs)
    {
        // Every dimension gets a band of the same height, however many links it has.
        const auto links = AssignHeatRows(run);
        std::map<int, std::map<size_t, Windows>> bands;
        for (CsvReader reader(run.folder / "links.csv"); reader.ReadRow();)
        {
            const auto& places = links.at(reader.GetIndex("dimension"));
            const size_t row = places.at(reader.GetText("from") + reader.GetText("to")) *
                               HEAT_ROWS_PER_DIMENSION / places.size();
            bands[reader.GetIndex("dimension")]
                .try_emplace(row, axis, HEAT_COLUMNS)
                .first->second.Add(reader, 100 * reader.GetNumber("busy_fraction"));
        }
        Rows rows;
        std::vector<std::pair<std::string, double>> tics;
        std::string rules = "unset arrow\n";
        for (const auto& [dimension, band] : bands)
        {
            for (size_t row = 0; row < HEAT_ROWS_PER_DIMENSION; ++row)
            {
                const Windows& windows = std::prev(band.upper_bound(row))->second;
                std::vector<double>& cells = rows.emplace_back();
                for (size_t column = 0; column < HEAT_COLUMNS; ++column)
                {
                    const double percent = windows.GetMean(column);
                    cells.push_back(std::isnan(percent) ? 0 : std::round(percent));
                }
            }
            tics.emplace_back(std::to_string(dimension), static_cast<double>(tics.size()) + 0.5);
            rules += Concat("set arrow ",
                            tics.size(),
                            " from graph 0, first ",
                            tics.size(),
                            " to graph 1, first ",
                            tics.size(),
                            " nohead front lw 0.5\n");
        }
        const double step =
            axis.Scale(axis.Locate(1.0 / HEAT_COLUMNS)) - axis.Scale(axis.Locate(0));
        const std::string image =
            rows.empty()
                ? "NaN"
                : Concat(AddBlock(figure,
                                  run.name,
                                  "busy (%); a row for each link and a column for each window",
                                  rows),
                         " matrix using (",
                         axis.Scale(axis.Locate(0)),
                         " + ($1 + 0.5)*",
                         step,
                         "):(($2 + 0.5)/",
                         HEAT_ROWS_PER_DIMENSION,
                         "):3 with image");
        const std::string scale = tics.empty() ? ""
                                               : Concat("set yrange [",
                                                        tics.size(),
                                                        ":0]\nset ytics scale 0 ",
                                                        ListTics(tics),
                                                        "\n");
        stack.panels.emplace_back(
            run.name,
            Concat(scale, rules, Plot({image + " notitle"}), "unset colorbox\n"));
    }
    stack.rightMargin = 0.62;
    stack.ticWidth = 0.1;
    stack.setUp += R"gnuplot(set border 15 front lw 0.5
unset grid
set palette defined (0 "#FFFFFF", 1 "#EEDD99", 2 "#66AABB", 3 "#004488")
set cbrange [0:100]
set cbtics 50 offset -0.5, 0
set cblabel "Busy (%)" offset -1, 0
set colorbox vertical user origin 1 - 0.55/width, 0.405/height size 0.08/width, 0.75/height
)gnuplot";
    stack.Draw(figure);
    return figure;
}

} // namespace ns3::themis
