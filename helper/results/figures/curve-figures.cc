// SPDX-License-Identifier: GPL-2.0-only

#include "bars.h"
#include "figure-makers.h"
#include "helper/results/opened-folders.h"
#include "helper/settings/quantity.h"
#include "model/core/text.h"

#include <cmath>
#include <map>
#include <set>

namespace ns3::themis
{

namespace
{

/// A swept flag's values as places on an axis.
struct FlagAxis
{
    std::string label;
    bool numeric = false;
    std::map<std::string, double> places;             ///< by the value as results show it
    std::vector<std::pair<std::string, double>> tics; ///< rising
};

/// \return a run's value as a number, and the unit of that, if its label is a quantity
std::optional<std::pair<double, std::string>>
ReadQuantity(const RunResult& run, const std::string& flag)
{
    if (const Json value = GetSetting(run, flag); value.is_number() && run.labels.count(flag) == 0)
    {
        const bool bytes =
            Contains({"mtu", "BufferSize", "ResumeOffset", "Quantum"}, ShortenFlag(flag));
        return {{value.get<double>(), bytes ? "bytes" : ""}};
    }
    const std::optional<Measure> measure = ReadMeasure(SpellSetting(run, flag));
    if (!measure)
    {
        return std::nullopt;
    }
    const auto value = static_cast<double>(measure->value);
    return measure->kind == Measure::TIME ? std::pair(value / 1e6, "µs")
           : measure->kind == Measure::RATE
               ? std::pair(value / 1e9, "Gb/s")
               : std::pair(value, measure->kind == Measure::BYTES ? "bytes" : "");
}

/// It has no place for a run that lacks the flag.
FlagAxis
MakeAxis(const Results& results, const std::string& flag)
{
    std::vector<std::string> labels;
    std::map<std::string, std::optional<std::pair<double, std::string>>> quantities;
    for (const RunResult& run : results.GetRuns())
    {
        if (GetSetting(run, flag).is_null())
        {
            continue;
        }
        const auto [entry, isNew] = quantities.try_emplace(SpellSetting(run, flag));
        labels.resize(labels.size() + isNew, entry->first);
        auto& quantity = entry->second;
        // A size is what its runs took it for, however it was spelt. A barrier's runs have none.
        if (flag == "size" && (run.labels.count(flag) == 0 || ReadMeasure(entry->first)))
        {
            quantity = {
                std::max(quantity ? quantity->first : 0, static_cast<double>(run.sizeBytes)),
                "bytes"};
        }
        else if (isNew)
        {
            quantity = ReadQuantity(run, flag);
        }
    }
    FlagAxis axis;
    axis.numeric = !Contains(CHANCE_FLAGS, flag) && flag != SOURCE_COLUMN;
    std::string unit;
    for (const auto& [label, quantity] : quantities)
    {
        unit = unit.empty() && quantity ? quantity->second : unit;
        axis.numeric =
            axis.numeric && quantity && (quantity->second.empty() || quantity->second == unit);
    }
    unit = axis.numeric ? unit : "";
    for (const std::string& label : labels)
    {
        const double place = axis.places[label] = axis.numeric
                                                      ? quantities[label].value().first
                                                      : static_cast<double>(axis.tics.size() + 1);
        axis.tics.emplace_back(!axis.numeric     ? label
                               : unit == "bytes" ? AbbreviateBytes(place)
                                                 : Concat(place),
                               place);
    }
    std::sort(axis.tics.begin(), axis.tics.end(), [](const auto& a, const auto& b) {
        return a.second < b.second;
    });
    axis.label = flag == "size"  ? "Size"
                 : flag == "mtu" ? "MTU"
                 : flag == "cc"  ? "Congestion control"
                                 : ShortenFlag(flag);
    axis.label += unit.empty() ? "" : " (" + unit + ")";
    return axis;
}

/// \return the commands for a numeric x axis, with those of its tics that have room
std::string
SetUpAxis(const FlagAxis& axis)
{
    const double least = axis.tics.front().second;
    const double most = axis.tics.back().second;
    // Values that grow by ratios rather than steps have their middle one far below the midpoint.
    const bool logarithmic =
        least > 0 && most / least >= 8 && axis.tics[(axis.tics.size() - 1) / 2].second < 0.3 * most;
    const auto warp = [&](double x) { return logarithmic ? std::log(x) : x; };
    const double span = most > least ? warp(most) - warp(least) : 1;
    double room = 0; // That a tic needs, as a part of an axis of over 2 inches.
    for (const auto& tic : axis.tics)
    {
        room = std::max(room, (MeasureText(tic.first) + 0.04) / 2.2);
    }
    std::vector<std::pair<std::string, double>> tics;
    for (const auto& tic : axis.tics)
    {
        if (tics.empty() || warp(tic.second) - warp(tics.back().second) > room * span)
        {
            tics.push_back(tic);
        }
    }
    const auto unwarp = [&](double x) { return logarithmic ? std::exp(x) : x; };
    return Concat(logarithmic ? "set logscale x\n" : "",
                  "set xrange [",
                  unwarp(warp(least) - 0.05 * span),
                  ":",
                  unwarp(warp(most) + 0.05 * span),
                  "]\nset xtics ",
                  ListTics(tics),
                  "\n");
}

/// One line of a figure: place, mean and margin.
using Curve = BarChart::Series;

/// \param together is set to the number of curves that differ only in how they are scheduled
std::vector<Curve>
ListCurves(const Results& results,
           const Metric& metric,
           const std::string& flag,
           const FlagAxis& axis,
           size_t& together)
{
    std::vector<std::string> ignored = CHANCE_FLAGS;
    ignored.push_back(flag);
    std::vector<Curve> curves;
    std::set<std::string> schedules;
    for (const std::vector<size_t>& group : ListSeries(results, {flag}))
    {
        std::map<double, std::vector<size_t>> points;
        for (size_t i : group)
        {
            if (const RunResult& run = results.GetRuns()[i]; !GetSetting(run, flag).is_null())
            {
                points[axis.places.at(SpellSetting(run, flag))].push_back(i);
            }
        }
        const RunResult& first = results.GetRuns()[group[0]];
        Curve curve{results.NameSettings(first, ignored), {}};
        for (const auto& [place, runs] : points)
        {
            if (const auto estimate = EstimateMetric(results, runs, metric.get))
            {
                curve.rows.push_back(
                    {place, estimate->mean * metric.scale, estimate->margin * metric.scale});
            }
        }
        const bool trivial = metric.kind == Metric::SPEEDUP && flag != "scheduler" &&
                             flag != "intra" && GetSetting(first, "scheduler") == "baseline" &&
                             GetSetting(first, "intra") == "fifo";
        if (!curve.rows.empty() && !trivial)
        {
            curves.push_back(std::move(curve));
            schedules.insert(results.NameSchedule(first));
        }
    }
    for (Curve& curve : curves)
    {
        if (curve.name.empty() && curves.size() > 1) // Its runs lack what tells the others apart.
        {
            for (const std::string& other : results.GetSwept())
            {
                if (!Contains(ignored, other))
                {
                    curve.name += (curve.name.empty() ? "no " : ", no ") + ShortenFlag(other);
                }
            }
        }
    }
    together = schedules.size();
    return curves;
}

/// \return the lowest mean, or a negative one's lowest bound; and the highest bound
std::pair<double, double>
MeasureCurves(const std::vector<Curve>& curves, const Metric& metric)
{
    double least = metric.kind == Metric::SHARE ? 0 : std::numeric_limits<double>::infinity();
    double most = metric.kind == Metric::SHARE ? metric.scale : 0;
    for (const Curve& curve : curves)
    {
        for (const std::vector<double>& row : curve.rows)
        {
            least = std::min(least, row[1] < 0 ? row[1] - row[2] : row[1]);
            most = std::max(most, row[1] + row[2]);
        }
    }
    return {least, most};
}

/// Draws as lines what would be the bars of a chart.
void
DrawLines(Figure& figure, const BarChart& chart, const FlagAxis& axis)
{
    PanelStack stack{axis.label, chart.valueLabel, SetUpAxis(axis), 1.45, 0.2, 0};
    stack.SetY(AxisScale::Fit('y', chart.least, chart.most, 5));
    std::vector<std::string> parts;
    for (const auto& [name, rows] : chart.series)
    {
        const std::string style = Concat("lt ", stack.key.Add(name));
        const std::string block =
            AddBlock(figure,
                     name,
                     Concat(axis.label, "\t", chart.valueLabel, "\t95 % margin"),
                     rows);
        parts.push_back(Concat(block, " using 1:2 with linespoints ", style, " notitle"));
        if (HasMargins(rows))
        {
            parts.push_back(DrawMargins(block, "1", style + " lw 1"));
        }
    }
    stack.panels.emplace_back(chart.title, Plot(parts));
    stack.Draw(figure);
}

} // namespace

std::vector<Figure>
DrawCurves(const Results& results,
           const std::string& key,
           const std::string& flag,
           std::vector<std::string>& notes)
{
    const Metric metric = FindMetric(key);
    const FlagAxis axis = MakeAxis(results, flag);
    size_t together = 1;
    const std::vector<Curve> curves = ListCurves(results, metric, flag, axis, together);
    std::string name = key + "-vs-" + ShortenFlag(flag);
    std::replace_if(
        name.begin(),
        name.end(),
        [](unsigned char c) { return !std::isalnum(c) && c != '_' && c != '.'; },
        '-');
    if (curves.empty())
    {
        notes.push_back(name + " is not drawn, since no run has that metric");
    }
    BarChart chart{axis.label, metric.label};
    std::tie(chart.least, chart.most) = MeasureCurves(curves, metric); // Of all the figures.
    for (const auto& tic : axis.tics)
    {
        chart.groups.push_back(tic.first);
    }
    const std::vector<RunResult>& runs = results.GetRuns();
    chart.title = DescribeFailures(results);
    const bool partial = std::any_of(runs.begin(), runs.end(), [&](const RunResult& run) {
        return GetSetting(run, flag).is_null();
    });
    std::vector<Figure> figures;
    auto first = curves.begin();
    for (size_t end : DealSeries(curves.size(), together, "curves of " + name, notes))
    {
        chart.series.assign(first, curves.begin() + static_cast<ptrdiff_t>(end));
        first = curves.begin() + static_cast<ptrdiff_t>(end);
        Figure figure{figures.empty() ? name : Concat(name, "-", figures.size() + 1),
                      Concat(metric.label,
                             " against ",
                             ShortenFlag(flag),
                             HasRepetitions(results) && !Contains(CHANCE_FLAGS, flag)
                                 ? ": means, with 95 % confidence intervals."
                                 : ".",
                             chart.title.empty() ? "" : " " + chart.title + ".",
                             partial ? " Runs that have no such setting are left out." : "")};
        axis.numeric ? DrawLines(figure, chart, axis) : chart.Draw(figure);
        figures.push_back(std::move(figure));
    }
    return figures;
}

} // namespace ns3::themis
