// SPDX-License-Identifier: GPL-2.0-only

#include "figure-makers.h"
#include "helper/files/csv.h"
#include "model/core/text.h"
#include "model/workload/graph/graph-replay.h"

#include <cmath>
#include <map>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_SPANS = 20'000;

/// More would be too narrow for a pattern, and slow to show.
constexpr size_t MAX_HATCHED_SPANS = 2000;

/// \return the nanoseconds of an iteration that went into an activity
double
GetTimeSpent(const RunResult& run, const std::string& activity)
{
    const WorkloadResult& spent = run.workload.value();
    std::map<std::string, double> times(spent.exposedNs.begin(), spent.exposedNs.end());
    times.insert({{"compute", spent.computeNs}, {"idle", spent.idleNs}});
    return times[activity] / GetSetting(run, "iterations").get<double>();
}

/// \return the mean time of the operations that are like one, if a run has them
std::optional<double>
FindMeanTime(const RunResult& run, const WorkloadResult::ProfileRow& like)
{
    for (const WorkloadResult::ProfileRow& row : run.workload.value().profile)
    {
        if (row.sizeBytes == like.sizeBytes && row.npus == like.npus &&
            row.operation == like.operation)
        {
            return row.meanNs;
        }
    }
    return std::nullopt;
}

} // namespace

Figure
DrawBreakdown(const Comparison& runs)
{
    Figure figure{
        "iteration",
        "An iteration on the mean NPU: compute, and the communication that no compute hides." +
            DescribeMeans(runs)};
    std::vector<std::string> names = GetActivityNames();
    names.emplace_back("idle");
    DrawStackedTimes(figure, runs, names, GetTimeSpent, false);
    return figure;
}

Figure
DrawProfile(const Comparison& runs)
{
    Figure figure{"profile",
                  "The mean time of the workload's collectives and messages, by size. A larger "
                  "point took more time in all." +
                      DescribeMeans(runs)};
    Overlay overlay{"bytes\tmean (µs)\t95 % margin\tshare of the time"};
    overlay.mostOverlaid = FIGURE_STYLES;
    std::vector<double> sizes;
    std::vector<double> times;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        const auto& profile = runs[i].run->workload.value().profile;
        double all = 1e-3;
        for (const WorkloadResult::ProfileRow& row : profile)
        {
            all += row.meanNs * static_cast<double>(row.calls);
        }
        for (const WorkloadResult::ProfileRow& row : profile)
        {
            const Estimate time = runs[i].repetitions.size() < 2
                                      ? Estimate{1, row.meanNs}
                                      : runs[i].Average([&](const RunResult& each) {
                                            return FindMeanTime(each, row);
                                        });
            const double bytes = std::max(static_cast<double>(row.sizeBytes), 1.0);
            sizes.push_back(std::log2(bytes) / 2);
            times.push_back(std::max(time.mean / 1e3, 1e-3));
            overlay.lines[{i, overlay.AddPart(row.operation)}].push_back(
                {bytes,
                 times.back(),
                 time.margin / 1e3,
                 row.meanNs * static_cast<double>(row.calls) / all});
        }
    }
    if (sizes.empty())
    {
        return figure;
    }
    const auto [small, large] = std::minmax_element(sizes.begin(), sizes.end());
    const auto [quick, slow] = std::minmax_element(times.begin(), times.end());
    const auto first = static_cast<int>(std::floor(*small - 0.2)); // Powers of 4.
    const auto last = static_cast<int>(std::ceil(*large + 0.2));
    const auto stride = static_cast<int>(std::ceil((*large - *small + 2) / 5));
    std::vector<std::pair<std::string, double>> tics;
    std::vector<std::pair<std::string, double>> marks; // Only the last panel has labels.
    for (int power = std::max(first, 0); power <= last; power += stride)
    {
        tics.emplace_back(AbbreviateBytes(std::pow(4, power)), std::pow(4, power));
        marks.emplace_back("", tics.back().second);
    }
    PanelStack stack{"Size (bytes)",
                     "Mean time (µs)",
                     Concat("set logscale x 2\nset xrange [4.**",
                            first,
                            ":4.**",
                            last,
                            "]\nset xtics ",
                            ListTics(marks),
                            "\n")};
    stack.SetY(AxisScale::Logarithmic('y', *quick / 1.2, *slow * 1.2, 4));
    stack.key = Key(Key::POINT);
    overlay.draw = [](const std::string& block, const std::string& name, Key& key) {
        const std::string style = SpellOpenPoints(key.Add(name));
        return std::vector{Concat(block,
                                  " using 1:2:(0.4 + 0.7*sqrt($4)) with points ",
                                  style,
                                  " ps variable notitle"),
                           DrawMargins(block, "1", Concat("lt ", key.Add(name), " lw 0.8"))};
    };
    overlay.AddPanels(figure, stack, runs);
    stack.panels.back().second.insert(0, "set xtics " + ListTics(tics) + "\n");
    stack.Draw(figure);
    return figure;
}

Figure
DrawActivity(const Comparison& runs)
{
    Figure figure{"activity", "What each traced NPU computes, or waits for."};
    TimeAxis axis;
    std::vector<std::map<std::string, Rows>> spans(runs.size());
    std::map<double, double> places;
    size_t all = 0;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        size_t count = 0;
        for (CsvReader reader(runs[i].folder / "activity.csv");
             reader.ReadRow() && ++count <= MAX_SPANS;)
        {
            spans[i][std::string(reader.GetText("activity"))].push_back(
                {reader.GetNumber("start_ns"),
                 reader.GetNumber("end_ns"),
                 reader.GetNumber("npu")});
            places[reader.GetNumber("npu")];
            axis.Cover(reader.GetNumber("start_ns"));
            axis.Cover(reader.GetNumber("end_ns"));
        }
        all += count;
        figure.caption +=
            count > MAX_SPANS
                ? Concat(" Only the first ", MAX_SPANS, " spans of ", runs[i].name, " are drawn.")
                : "";
    }
    if (places.empty())
    {
        return figure;
    }
    std::vector<std::pair<std::string, double>> tics;
    double row = 0;
    for (auto& [npu, place] : places)
    {
        if (static_cast<size_t>(place = row++) % ((places.size() + 3) / 4) == 0)
        {
            tics.emplace_back(Concat(npu), place);
        }
    }
    PanelStack stack = axis.MakeStack("NPU");
    stack.setUp += Concat("set yrange [",
                          row,
                          " - 0.5:-0.5]\nset ytics scale 0 ",
                          ListTics(tics),
                          "\nset style fill solid noborder\n");
    const bool hatched = all <= MAX_HATCHED_SPANS;
    stack.key = Key(hatched ? Key::HATCHED : Key::FILL);
    for (size_t i = 0; i < runs.size(); ++i)
    {
        std::vector<std::string> parts;
        for (const std::string& name : GetActivityNames())
        {
            Rows& rows = spans[i][name];
            for (std::vector<double>& span : rows)
            {
                span = {axis.Scale(span[0]), axis.Scale(span[1]), places[span[2]]};
            }
            if (!rows.empty())
            {
                const std::string boxes =
                    AddBlock(figure, runs[i].name + ", " + name, "start\tend\trow", rows) +
                    " using 1:3:1:2:($3 - 0.42):($3 + 0.42) with boxxyerror";
                // The colour comes first, and an outline, which would hide narrow spans, last.
                const std::vector<std::string> layers = FillHatched(boxes, stack.key.Add(name));
                parts.insert(parts.end(),
                             layers.begin(),
                             hatched ? layers.end() - 1 : layers.begin() + 1);
            }
        }
        stack.panels.emplace_back(runs[i].name, Plot(parts));
    }
    stack.Draw(figure);
    return figure;
}

} // namespace ns3::themis
