// SPDX-License-Identifier: GPL-2.0-only

#include "figure-makers.h"
#include "model/core/text.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// The line types that show well as fills.
constexpr size_t FILLS = 7;

} // namespace

Figure
DrawJobs(const Comparison& runs)
{
    Figure figure{"jobs",
                  "Each job on its NPUs, from its start to its end. A job has the same colour in "
                  "each panel."};
    TimeAxis axis;
    axis.Cover(0);
    double npus = 0;
    for (const ShownRun& run : runs)
    {
        axis.Cover(std::max(run.run->completionNs.value_or(0), 1.0));
        npus = std::max<double>(npus, run.run->npus);
    }
    PanelStack stack = axis.MakeStack("NPU");
    stack.panelHeight = std::min(1.6, 4.5 / static_cast<double>(runs.size()));
    stack.setUp += Concat("unset grid\nset yrange [",
                          npus - 0.5,
                          ":-0.5]\nset ytics ",
                          std::exp2(std::ceil(std::log2(std::max(npus / 4, 1.0)))),
                          "\nset style fill solid border lc \"white\"\n");
    for (const ShownRun& run : runs)
    {
        Rows boxes;
        size_t number = 0;
        for (const JobResult& job : run.run->jobs)
        {
            const JobResult::Stay only{job.npus,
                                       job.arrivalNs + job.waitNs,
                                       job.arrivalNs + job.completionNs};
            for (JobResult::Stay stay : job.stays.empty() ? std::vector{only} : job.stays)
            {
                std::sort(stay.npus.begin(), stay.npus.end());
                const size_t first = boxes.size();
                for (const double npu : stay.npus)
                {
                    if (boxes.size() == first || boxes.back()[3] < npu - 1)
                    {
                        boxes.push_back({axis.Scale(stay.startNs),
                                         axis.Scale(stay.endNs),
                                         npu,
                                         npu,
                                         static_cast<double>(number)});
                    }
                    boxes.back()[3] = npu;
                }
            }
            ++number;
        }
        const std::string block =
            AddBlock(figure,
                     run.name,
                     Concat("start (", axis.GetUnit(), ")\tend\tfirst NPU\tlast\tjob"),
                     boxes);
        stack.panels.emplace_back(
            run.name,
            Plot({Concat(block,
                         " using 1:3:1:2:($3 - 0.5):($4 + 0.5):(int($5) % ",
                         FILLS,
                         " + 1) with boxxyerror lc variable lw 0.3 notitle")}));
    }
    stack.Draw(figure);
    return figure;
}

Figure
DrawJobCdf(const Comparison& runs,
           const std::string& name,
           const std::string& label,
           const JobNumber& get,
           bool isTime)
{
    // Each seed has jobs of its own, so it is their quantiles that are averaged.
    std::map<const RunResult*, std::vector<double>> samples;
    TimeAxis axis;
    for (const ShownRun& run : runs)
    {
        for (const RunResult* each : run.repetitions)
        {
            std::vector<double>& values = samples[each];
            for (const JobResult& job : each->jobs)
            {
                axis.Cover(values.emplace_back(get(job).value_or(0)));
            }
            std::sort(values.begin(), values.end());
        }
    }
    const double scale = isTime ? axis.Scale(1) : 1;
    const auto getQuantile = [&](const ShownRun& run, double percent) {
        return run.Average([&](const RunResult& each) {
            const std::vector<double>& values = samples.at(&each);
            const double rank =
                std::ceil(percent / 100 * static_cast<double>(values.size()) - 1e-9);
            return scale * values.at(static_cast<size_t>(rank) - 1);
        });
    };
    Figure figure{"job-" + name,
                  label + ": the part of the jobs up to each value." + DescribeMeans(runs)};
    PanelStack stack{label + (isTime ? " (" + axis.GetUnit() + ")" : ""),
                     "Jobs (%)",
                     "",
                     1.45,
                     0.2,
                     0};
    std::vector<std::string> parts;
    double least = isTime ? 0 : 0.95;
    double most = 0;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        const size_t count = runs[i].run->jobs.size();
        Rows rows;
        for (size_t job = 1; job <= count; ++job)
        {
            const double percent = 100 * static_cast<double>(job) / static_cast<double>(count);
            rows.push_back({getQuantile(runs[i], percent).mean, percent});
        }
        least = std::min(least, rows.front()[0]);
        most = std::max(most, rows.back()[0]);
        rows.insert(rows.begin(), {rows[0][0], 0});
        parts.push_back(
            stack.key.Draw(AddBlock(figure, runs[i].name, "value\tjobs (%)", MakeSteps(rows)),
                           runs[i].name));
        Rows margins;
        for (const double middle : {20, 50, 80})
        {
            // Each series has heights of its own, so that the intervals do not hide each other.
            const double percent =
                middle + 3 * (static_cast<double>(i) - static_cast<double>(runs.size() - 1) / 2);
            const Estimate value = getQuantile(runs[i], percent);
            margins.push_back({percent, value.mean, value.margin});
            most = std::max(most, value.mean + value.margin);
        }
        if (HasMargins(margins))
        {
            parts.push_back(
                DrawMargins(AddBlock(figure, runs[i].name, "jobs (%)\tvalue\t95 % margin", margins),
                            "1",
                            Concat("lt ", i + 1, " lw 0.8"),
                            true));
        }
    }
    const double span = most > least ? most - least : 1;
    stack.setUp = Concat("set xrange [",
                         least - 0.02 * span,
                         ":",
                         least + 1.05 * span,
                         "]\nset xtics ",
                         ChooseTicStep(span, 5),
                         "\nset yrange [0:102]\nset ytics 25\n");
    stack.panels.emplace_back("", Plot(parts));
    stack.Draw(figure);
    return figure;
}

} // namespace ns3::themis
