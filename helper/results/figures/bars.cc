// SPDX-License-Identifier: GPL-2.0-only

#include "bars.h"

#include "model/core/text.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

void
NameRows(PanelStack& stack, const std::vector<std::string>& names, double rowHeight)
{
    constexpr double WIDEST = 1.4;
    constexpr double HIGHEST = 6;
    std::vector<std::vector<std::string>> labels;
    double textHeight = LINE_HEIGHT;
    stack.ticWidth = 0;
    for (const std::string& name : names)
    {
        for (const std::string& line : labels.emplace_back(WrapText(name, WIDEST)))
        {
            stack.ticWidth =
                std::max(stack.ticWidth, MeasureText(line) - (stack.yLabel.empty() ? 0.05 : 0));
        }
        textHeight = std::max(textHeight, LINE_HEIGHT * static_cast<double>(labels.back().size()));
    }
    const auto count = static_cast<double>(names.size());
    stack.panelHeight = std::clamp(count * std::max(rowHeight, textHeight + 0.04), 0.5, HIGHEST);
    const double pitch = stack.panelHeight / count;
    stack.setUp +=
        Concat("set yrange [", count + 0.5, ":0.5]\nunset ytics\nset grid xtics noytics\n");
    // Of more rows than a page can name, every so many are.
    for (size_t i = 0; i < labels.size(); i += static_cast<size_t>(std::ceil(textHeight / pitch)))
    {
        double line = (1 - static_cast<double>(labels[i].size())) / 2;
        for (const std::string& text : labels[i])
        {
            stack.setUp += Concat("set label ",
                                  QuoteForGnuplot(text),
                                  " at graph -0.025, first ",
                                  static_cast<double>(i + 1) + line++ * LINE_HEIGHT / pitch,
                                  " right\n");
        }
    }
}

std::vector<std::string>
DrawMarginsOverBars(const std::string& block, const std::string& place, bool horizontal)
{
    return {DrawMargins(block, place, "lc \"white\" lw 1.8", horizontal),
            DrawMargins(block, place, "lc \"black\" lw 0.8", horizontal)};
}

void
BarChart::Draw(Figure& figure) const
{
    constexpr double PANEL_WIDTH = 2.5;
    const auto count = static_cast<double>(groups.size());
    const auto bars = static_cast<double>(series.size());
    const bool lying = std::any_of(groups.begin(), groups.end(), [&](const std::string& name) {
        return MeasureText(name) + 0.03 > PANEL_WIDTH / (count + 0.2);
    });
    const bool labelled = showsValues && !lying && count * bars <= 10;
    const double width = 0.8 / bars;
    double lowest = least;
    double highest = most;
    PanelStack stack{lying ? valueLabel : groupLabel,
                     lying ? groupLabel : valueLabel,
                     "",
                     1.45,
                     0.2,
                     0};
    stack.key = Key(Key::HATCHED);
    std::vector<std::string> parts;
    std::vector<std::string> above;
    for (const auto& [name, rows] : series)
    {
        const size_t style = stack.key.Add(name);
        const std::string block =
            AddBlock(figure, name, Concat(groupLabel, "\t", valueLabel, "\t95 % margin"), rows);
        const std::string place =
            Concat("($1 + ", (static_cast<double>(style) - 0.5) * width - 0.4, ")");
        const std::string boxes = lying ? Concat("($2/2):", place, ":(abs($2)/2):(", width / 2, ")")
                                        : Concat(place, ":($2/2):(", width / 2, "):(abs($2)/2)");
        Append(parts, FillHatched(Concat(block, " using ", boxes, " with boxxyerror"), style));
        if (HasMargins(rows))
        {
            Append(above, DrawMarginsOverBars(block, place, lying));
        }
        if (labelled)
        {
            above.push_back(
                Concat(block,
                       " using ",
                       place,
                       R"(:($2 + $3):(sprintf("%.0f", $2)) with labels offset 0, 0.6 notitle)"));
        }
        for (const std::vector<double>& row : rows)
        {
            lowest = std::min(lowest, row[1] < 0 ? row[1] - row[2] : 0);
            highest = std::max(highest, row[1] + row[2]);
        }
    }
    Append(parts, above);
    if (lying)
    {
        NameRows(stack, groups, 0.09 * bars + 0.08);
        stack.setUp +=
            AxisScale::Linear('x', lowest, highest, stack.ticWidth > 0.7 ? 3 : 4).commands;
    }
    else
    {
        std::vector<std::pair<std::string, double>> tics;
        for (const std::string& name : groups)
        {
            tics.emplace_back(name, tics.size() + 1);
        }
        stack.SetY(AxisScale::Linear('y', lowest, highest, 5));
        stack.setUp += Concat("set xrange [0.4:",
                              count + 0.6,
                              "]\nset xtics scale 0 ",
                              ListTics(tics),
                              "\n",
                              labelled ? Concat("set yrange [:", 1.12 * highest, "]\n") : "");
    }
    stack.panels.emplace_back(title, Plot(parts));
    stack.Draw(figure);
}

} // namespace ns3::themis
