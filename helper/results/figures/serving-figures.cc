// SPDX-License-Identifier: GPL-2.0-only

#include "figure-makers.h"
#include "helper/files/csv.h"
#include "model/core/text.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// A curve with more looks no different.
constexpr size_t MAX_SERVING_POINTS = 1000;

/// A run's requests, in milliseconds.
struct ShownRequests
{
    std::string name;
    std::vector<std::pair<double, double>> arrivals{}; ///< each with its time to the first token
    std::vector<double> ttft{};
    std::vector<double> tpot{};
};

ShownRequests
ReadShownRequests(const std::string& name, const std::filesystem::path& path)
{
    ShownRequests shown{name};
    for (CsvReader file(path); file.ReadRow();)
    {
        if (!file.GetText("ttft_ns").empty())
        {
            shown.ttft.push_back(file.GetNumber("ttft_ns") / 1e6);
            shown.arrivals.emplace_back(file.GetNumber("arrival_ns") / 1e6, shown.ttft.back());
        }
        if (!file.GetText("tpot_ns").empty())
        {
            shown.tpot.push_back(file.GetNumber("tpot_ns") / 1e6);
        }
    }
    std::sort(shown.arrivals.begin(), shown.arrivals.end());
    std::sort(shown.ttft.begin(), shown.ttft.end());
    std::sort(shown.tpot.begin(), shown.tpot.end());
    return shown;
}

/// Draws the part of the requests that is slower than each time, on a scale that shows the tail.
Figure
DrawLatencyTail(const std::vector<ShownRequests>& runs,
                const std::string& name,
                const std::string& label,
                std::vector<double> ShownRequests::*member)
{
    Figure figure{name, label + ": the part of the requests that took at least so long."};
    PanelStack stack{label + " (ms)", "Requests as slow (%)", "", 1.45, 0.2, 0};
    std::vector<std::string> parts;
    double least = HUGE_VAL;
    double most = 0;
    double rarest = 10;
    for (const ShownRequests& run : runs)
    {
        stack.key.Add(run.name);
        const std::vector<double>& values = run.*member;
        const auto count = static_cast<double>(values.size());
        Rows rows;
        // The slowest are all there, and the points thin out towards the fastest.
        for (size_t slower = 1; slower < values.size();
             slower += 1 + 10 * slower / MAX_SERVING_POINTS)
        {
            rows.push_back(
                {values[values.size() - slower], 100 * static_cast<double>(slower) / count});
        }
        if (values.empty())
        {
            continue;
        }
        rows.push_back({values[0], 100});
        rows.insert(rows.begin(), {values.back(), 50 / count});
        least = std::min(least, values[0]);
        most = std::max(most, values.back());
        rarest = std::min(rarest, 50 / count);
        parts.push_back(
            stack.key.Draw(AddBlock(figure, run.name, "time (ms)\trequests (%)", MakeSteps(rows)),
                           run.name));
    }
    stack.setUp = AxisScale::Fit('x', least, most, 5).commands;
    stack.SetY(AxisScale::Logarithmic('y', rarest, 100, 5));
    stack.panels.emplace_back("", Plot(parts));
    stack.Draw(figure);
    return figure;
}

/// Shows whether queues come in bursts, or grow all the time.
Figure
DrawByArrival(const std::vector<ShownRequests>& runs)
{
    Figure figure{"ttft-by-arrival",
                  "The time to the first token, by the arrival of its request. Of many that arrive "
                  "together, only the slowest is drawn."};
    TimeAxis axis;
    axis.Cover(0);
    double least = HUGE_VAL;
    double most = 0;
    for (const ShownRequests& run : runs)
    {
        axis.Cover(std::max(1.01e6 * run.arrivals.back().first, 1e6));
        least = std::min(least, run.ttft.front());
        most = std::max(most, run.ttft.back());
    }
    PanelStack stack = axis.MakeStack("Time to first token (ms)");
    // More clouds of points would hide each other.
    const bool overlaid = runs.size() <= 2;
    stack.panelHeight = overlaid ? 1.5 : 0.75;
    stack.SetY(AxisScale::Fit('y', least, most, 3));
    stack.key = Key(Key::POINT);
    std::vector<std::string> parts;
    for (const ShownRequests& run : runs)
    {
        Rows rows;
        const size_t together =
            (run.arrivals.size() + 4 * MAX_SERVING_POINTS - 1) / (4 * MAX_SERVING_POINTS);
        for (size_t i = 0; i < run.arrivals.size(); ++i)
        {
            const std::vector<double> row = {axis.Scale(1e6 * run.arrivals[i].first),
                                             run.arrivals[i].second};
            if (i % together == 0)
            {
                rows.push_back(row);
            }
            rows.back() = row[1] > rows.back()[1] ? row : rows.back();
        }
        const std::string block =
            AddBlock(figure, run.name, Concat("arrival (", axis.GetUnit(), ")\ttime (ms)"), rows);
        const size_t style = overlaid ? stack.key.Add(run.name) : 1;
        parts.push_back(
            Concat(block, " using 1:2 with points ", SpellOpenPoints(style), " ps 0.3 notitle"));
        if (!overlaid || &run == &runs.back())
        {
            stack.panels.emplace_back(overlaid ? "" : run.name, Plot(parts));
            parts.clear();
        }
    }
    stack.Draw(figure);
    return figure;
}

} // namespace

std::vector<Figure>
DrawServing(const Comparison& served, std::vector<std::string>& notes)
{
    std::vector<ShownRequests> runs;
    for (const ShownRun& run : served)
    {
        const std::filesystem::path path = run.folder / "requests.csv";
        std::error_code ignored;
        ShownRequests shown = std::filesystem::exists(path, ignored)
                                  ? ReadShownRequests(run.name, path)
                                  : ShownRequests();
        if (shown.ttft.size() == run.run->serving.value().requests)
        {
            runs.push_back(std::move(shown));
        }
        else
        {
            notes.push_back(run.run->folder +
                            "/requests.csv is missing or was changed, so nothing is drawn from it");
        }
    }
    if (runs.empty())
    {
        return {};
    }
    std::vector<Figure> figures = {
        DrawLatencyTail(runs, "ttft", "Time to first token", &ShownRequests::ttft),
        DrawLatencyTail(runs, "tpot", "Time per output token", &ShownRequests::tpot),
        DrawByArrival(runs)};
    if (figures[1].data.empty())
    {
        figures.erase(figures.begin() + 1);
    }
    return figures;
}

} // namespace ns3::themis
