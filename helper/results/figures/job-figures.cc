// SPDX-License-Identifier: GPL-2.0-only

#include "figure-makers.h"
#include "model/core/text.h"

namespace ns3::themis
{

namespace
{

/// The line types that show well as fills.
constexpr size_t FILLS = 6;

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
    stack.keyRows = 0;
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
    TimeAxis axis;
    std::vector<std::vector<double>> samples;
    for (const ShownRun& run : runs)
    {
        std::vector<double>& values = samples.emplace_back();
        for (const JobResult& job : run.run->jobs)
        {
            axis.Cover(values.emplace_back(get(job).value_or(0)));
        }
        std::sort(values.begin(), values.end());
    }
    Figure figure{"job-" + name, label + ": the part of the jobs up to each value."};
    std::vector<std::string> parts;
    double least = isTime ? 0 : 0.95;
    double most = 0;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        Rows rows;
        for (double value : samples[i])
        {
            most = std::max(most, value = isTime ? axis.Scale(value) : value);
            rows.push_back({value,
                            100.0 * static_cast<double>(rows.size() + 1) /
                                static_cast<double>(samples[i].size())});
        }
        least = std::min(least, rows[0][0]);
        rows.insert(rows.begin(), {rows[0][0], 0});
        parts.push_back(Concat(AddBlock(figure, runs[i].name, "value\tjobs (%)", rows),
                               " using 1:2 with steps lt ",
                               i + 1,
                               " title ",
                               QuoteForGnuplot(runs[i].name)));
    }
    const double span = most > least ? most - least : 1;
    figure.commands = Concat("set xlabel ",
                             QuoteForGnuplot(label + (isTime ? " (" + axis.GetUnit() + ")" : "")),
                             "\nset ylabel \"Jobs (%)\"\nset xrange [",
                             least - 0.02 * span,
                             ":",
                             least + 1.05 * span,
                             "]\nset xtics ",
                             ChooseTicStep(span, 5),
                             "\nset yrange [0:102]\nset ytics 25\n",
                             Plot(parts));
    return figure;
}

} // namespace ns3::themis
