// SPDX-License-Identifier: GPL-2.0-only

#include "bars.h"
#include "figure-makers.h"
#include "model/core/text.h"

namespace ns3::themis
{

Figure
DrawUtilization(const Comparison& runs)
{
    Figure figure{"utilization",
                  "The part of each dimension's bandwidth that carried payload." +
                      DescribeMeans(runs)};
    BarChart chart{"Dimension", "Utilisation (%)"};
    chart.most = 100;
    chart.showsValues = true;
    for (const ShownRun& run : runs)
    {
        while (chart.groups.size() < run.run->utilizationPerDimension.size())
        {
            chart.groups.push_back(std::to_string(chart.groups.size() + 1));
        }
    }
    chart.groups.emplace_back("All");
    for (const ShownRun& run : runs)
    {
        Rows rows;
        const auto add = [&](size_t place, const RunNumber& get) {
            const Estimate used = run.Average(get);
            rows.push_back({static_cast<double>(place), 100 * used.mean, 100 * used.margin});
        };
        for (size_t d = 0; d < run.run->utilizationPerDimension.size(); ++d)
        {
            add(d + 1, [d](const RunResult& each) { return each.utilizationPerDimension.at(d); });
        }
        add(chart.groups.size(), &RunResult::utilization);
        chart.series.push_back({run.name, rows});
    }
    chart.Draw(figure);
    return figure;
}

} // namespace ns3::themis
