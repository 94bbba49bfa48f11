// SPDX-License-Identifier: GPL-2.0-only

#include "figure-makers.h"

#include "bars.h"
#include "model/core/text.h"

#include <cmath>
#include <iomanip>
#include <numeric>

namespace ns3::themis
{

Estimate
ShownRun::Average(const RunNumber& get) const
{
    std::vector<double> values;
    for (const RunResult* each : repetitions.empty() ? std::vector{run} : repetitions)
    {
        if (const std::optional<double> value = get(*each))
        {
            values.push_back(*value);
        }
    }
    return values.empty() ? Estimate() : EstimateMean(values);
}

std::string
DescribeMeans(const Comparison& runs)
{
    return std::any_of(runs.begin(),
                       runs.end(),
                       [](const ShownRun& run) { return run.repetitions.size() > 1; })
               ? " Means over the seeds, with 95 % confidence intervals."
               : "";
}

std::string
DescribeFailures(const Results& results)
{
    const std::vector<RunResult>& runs = results.GetRuns();
    const auto failed =
        std::count_if(runs.begin(), runs.end(), [](const RunResult& run) { return !run.ok; });
    return failed == 0 ? "" : Concat(failed, " of ", runs.size(), " runs failed and are left out");
}

void
DrawStackedTimes(Figure& figure,
                 const Comparison& runs,
                 const std::vector<std::string>& names,
                 const std::function<double(const RunResult&, const std::string&)>& getTime,
                 bool fixedStyles)
{
    TimeAxis axis;
    std::vector<std::string> labels;
    std::vector<Estimate> sums;
    for (const ShownRun& run : runs)
    {
        labels.push_back(run.name);
        sums.push_back(run.Average([&](const RunResult& each) {
            return std::accumulate(
                names.begin(),
                names.end(),
                0.0,
                [&](double sum, const std::string& name) { return sum + getTime(each, name); });
        }));
        axis.Cover(sums.back().mean);
    }
    PanelStack stack{"Time (" + axis.GetUnit() + ")", "", "", 0, 0.2, 0};
    stack.key = Key(Key::HATCHED);
    std::vector<double> ends(runs.size());
    std::vector<std::string> parts;
    for (size_t part = 0; part < names.size(); ++part)
    {
        const std::string& name = names[part];
        Rows rows;
        for (size_t i = 0; i < runs.size(); ++i)
        {
            const double time =
                runs[i].Average([&](const RunResult& each) { return getTime(each, name); }).mean;
            if (time > 1e-3 * sums[i].mean)
            {
                rows.push_back(
                    {static_cast<double>(i + 1), axis.Scale(ends[i]), axis.Scale(ends[i] + time)});
            }
            ends[i] += time;
        }
        if (rows.empty())
        {
            continue;
        }
        if (fixedStyles)
        {
            stack.key.Add(name, part + 1);
        }
        Append(parts,
               FillHatched(AddBlock(figure, name, "run\tfrom\tto", rows) +
                               " using 2:1:2:3:($1 - 0.35):($1 + 0.35) with boxxyerror",
                           stack.key.Add(name)));
    }
    Rows totals;
    double most = 0;
    for (const Estimate& sum : sums)
    {
        totals.push_back(
            {static_cast<double>(totals.size() + 1), axis.Scale(sum.mean), axis.Scale(sum.margin)});
        most = std::max(most, axis.Scale(sum.mean + sum.margin));
    }
    if (HasMargins(totals))
    {
        Append(parts,
               DrawMarginsOverBars(AddBlock(figure, "in all", "run\ttime\t95 % margin", totals),
                                   "1",
                                   true));
    }
    NameRows(stack, labels, 0.25);
    stack.setUp += AxisScale::Linear('x', 0, most, stack.ticWidth > 0.7 ? 3 : 4).commands;
    stack.panels.emplace_back("", Plot(parts));
    stack.Draw(figure);
}

std::vector<std::vector<size_t>>
ListSeries(const Results& results, std::vector<std::string> along)
{
    Append(along, CHANCE_FLAGS);
    std::vector<std::vector<size_t>> series = results.GroupIgnoring(along);
    Append(along, SCHEDULE_FLAGS);
    std::vector<size_t> leaders(results.GetRuns().size());
    for (const std::vector<size_t>& neighbours : results.GroupIgnoring(along))
    {
        for (size_t i : neighbours)
        {
            leaders[i] = neighbours[0];
        }
    }
    std::stable_sort(series.begin(), series.end(), [&](const auto& a, const auto& b) {
        return leaders[a[0]] < leaders[b[0]];
    });
    return series;
}

std::vector<size_t>
DealSeries(size_t count, size_t together, const std::string& what, std::vector<std::string>& notes)
{
    // Drawing takes a good part of a second for each figure, and nobody reads hundreds.
    constexpr size_t MAX_FIGURES = 4;
    if (count <= FIGURE_STYLES)
    {
        return std::vector<size_t>(count > 0, count);
    }
    together = together > FIGURE_STYLES ? 1 : together;
    const auto divide = [](size_t a, size_t b) { return (a + b - 1) / b; };
    const size_t groups = divide(count, together);
    const size_t each = together * divide(groups, divide(groups, FIGURE_STYLES / together));
    std::vector<size_t> ends;
    while (ends.size() < std::min(divide(count, each), MAX_FIGURES))
    {
        ends.push_back(std::min(count, each * (ends.size() + 1)));
    }
    notes.push_back(
        Concat("a figure has room for ",
               FIGURE_STYLES,
               " series, so ",
               ends.back() < count ? Concat("only the first ", ends.back(), " of ") : "",
               "the ",
               count,
               " ",
               what,
               " are drawn in ",
               ends.size(),
               " parts; the names of the later ones end in -2",
               ends.size() > 2 ? " and so on" : ""));
    return ends;
}

size_t
Overlay::AddPart(const std::string& name)
{
    const size_t index = std::find(parts.begin(), parts.end(), name) - parts.begin();
    parts.resize(std::max(parts.size(), index + 1), name);
    return index;
}

void
Overlay::AddPanels(Figure& figure, PanelStack& stack, const Comparison& runs) const
{
    const bool byRun = parts.size() > 1 && (runs.size() == 1 || runs.size() > mostOverlaid);
    const size_t count = byRun ? runs.size() : parts.size();
    const size_t series = byRun ? parts.size() : runs.size();
    const auto getName = [&](size_t i) { return byRun ? parts[i] : runs[i].name; };
    for (size_t i = 0; i < series; ++i)
    {
        stack.key.Add(getName(i));
    }
    for (size_t panel = 0; panel < count; ++panel)
    {
        std::vector<std::string> plots;
        for (size_t i = 0; i < series; ++i)
        {
            const auto line = lines.find(byRun ? std::pair(panel, i) : std::pair(i, panel));
            if (line != lines.end() && !line->second.empty())
            {
                const auto [run, part] = line->first;
                const std::string block =
                    AddBlock(figure,
                             runs[run].name + (parts[part].empty() ? "" : ", " + parts[part]),
                             headings,
                             line->second);
                draw ? Append(plots, draw(block, getName(i), stack.key))
                     : plots.push_back(stack.key.Draw(block + " using 1:2", getName(i)));
            }
        }
        stack.panels.emplace_back((byRun ? runs[panel].name : parts[panel]) +
                                      (plots.empty() ? " (none)" : ""),
                                  Plot(plots));
    }
    stack.panelHeight = count == 1 ? 1.35 : count == 2 ? 0.9 : 0.7;
}

void
Overlay::Draw(Figure& figure, PanelStack stack, const Comparison& runs) const
{
    AddPanels(figure, stack, runs);
    stack.Draw(figure);
}

Rows
MakeSteps(const Rows& points)
{
    Rows rows;
    for (const std::vector<double>& point : points)
    {
        if (!rows.empty() && rows.back()[0] != point[0])
        {
            rows.push_back({point[0], rows.back()[1]});
        }
        rows.push_back(point);
    }
    return rows;
}

void
TimeAxis::ShiftOrigin()
{
    if (!IsEmpty() && m_last - m_first < m_first / 50)
    {
        const double step = std::pow(10, std::ceil(std::log10(m_last - m_first)));
        // A sample may start a little before the round time at which its traffic does.
        m_origin = std::floor(m_first / step + 0.01) * step;
    }
}

std::string
TimeAxis::GetUnit() const
{
    const double last = m_last - m_origin;
    return Concat(last < 5e6   ? "µs"
                  : last < 5e9 ? "ms"
                               : "s",
                  m_origin > 0 ? Concat(std::setprecision(12), " after ", m_origin / 1e9, " s")
                               : "");
}

PanelStack
TimeAxis::MakeStack(const std::string& yLabel) const
{
    return {"Time (" + GetUnit() + ")",
            yLabel,
            Concat(std::setprecision(12),
                   "set xrange [",
                   Scale(m_first),
                   ":",
                   Scale(m_last),
                   "]\nset xtics ",
                   ChooseTicStep(Scale(m_last) - Scale(m_first), 5),
                   "\n"),
            0.75,
            0.2,
            0};
}

} // namespace ns3::themis
