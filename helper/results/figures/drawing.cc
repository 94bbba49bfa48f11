// SPDX-License-Identifier: GPL-2.0-only

#include "drawing.h"

#include "model/core/text.h"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <iomanip>
#include <utility>

namespace ns3::themis
{

std::string
AddBlock(Figure& figure, const std::string& title, const std::string& headings, const Rows& rows)
{
    std::ostringstream out;
    const auto toLine = [](std::string text) {
        std::replace_if(
            text.begin(),
            text.end(),
            [](unsigned char c) { return c < ' ' && c != '\t'; },
            ' ');
        return text;
    };
    out << std::setprecision(9) << "# '" << toLine(title) << "'\n# " << toLine(headings) << "\n";
    for (const std::vector<double>& row : rows)
    {
        const char* separator = "";
        for (double value : row)
        {
            out << std::exchange(separator, "\t") << value;
        }
        out << "\n";
    }
    figure.data += out.str() + "\n\n";
    return Concat("data index ", figure.blocks++);
}

std::string
Plot(const std::vector<std::string>& parts)
{
    return "plot " + (parts.empty() ? "NaN notitle" : boost::join(parts, ", \\\n     ")) + "\n";
}

void
Append(std::vector<std::string>& parts, const std::vector<std::string>& more)
{
    parts.insert(parts.end(), more.begin(), more.end());
}

bool
HasMargins(const Rows& rows)
{
    return std::any_of(rows.begin(), rows.end(), [](const auto& row) { return row[2] > 0; });
}

std::string
ListTics(const std::vector<std::pair<std::string, double>>& tics)
{
    std::vector<std::string> parts;
    parts.reserve(tics.size());
    for (const auto& [label, place] : tics)
    {
        // gnuplot takes a tic's label for a format.
        parts.push_back(Concat(QuoteForGnuplot(boost::replace_all_copy(label, "%", "%%")),
                               " ",
                               std::setprecision(15),
                               std::showpoint,
                               place));
    }
    return "(" + boost::join(parts, ", ") + ")";
}

std::string
AbbreviateBytes(double bytes)
{
    const char* const prefixes[] = {"", "Ki", "Mi", "Gi", "Ti"};
    size_t power = 0;
    for (; bytes >= 1024 && power + 1 < std::size(prefixes); ++power)
    {
        bytes /= 1024;
    }
    return Concat(std::setprecision(bytes < 1000 ? 3 : 4), bytes, prefixes[power]);
}

double
ChooseTicStep(double span, int count)
{
    const double rough = span / count;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    return power * (rough > 5 * power      ? 10
                    : rough > 2.1 * power  ? 5
                    : rough > 1.05 * power ? 2
                                           : 1);
}

std::string
DrawMargins(const std::string& block,
            const std::string& place,
            const std::string& style,
            bool horizontal)
{
    // Vectors, since gnuplot's error bars blank out the point that they stand on.
    // A logarithmic axis has no place for 0 or less, so there an interval starts at the bottom.
    const std::string bottom = horizontal ? "xbottom" : "ybottom";
    const std::string start =
        Concat("(exists(\"", bottom, "\") && $2 - $3 < ", bottom, " ? ", bottom, " : $2 - $3)");
    const std::string low = "($3 > 0 ? " + start + " : NaN)";
    const std::string length = "($2 + $3 - " + start + ")";
    return Concat(block,
                  " using ",
                  horizontal ? Concat(low, ":", place, ":", length, ":(0)")
                             : Concat(place, ":", low, ":(0):", length),
                  " with vectors heads size screen 0.007, 90 fixed ",
                  style,
                  " dt 1 notitle");
}

AxisScale
AxisScale::Linear(char axis, double least, double most, int tics)
{
    const double bottom = 1.05 * std::min(least, 0.0);
    const double top = most > 0 ? 1.05 * most : bottom < 0 ? 0 : 1;
    const double step = ChooseTicStep(top - bottom, tics);
    AxisScale scale{Concat("set ",
                           axis,
                           "range [",
                           bottom,
                           ":",
                           top,
                           "]\nset ",
                           axis,
                           "tics ",
                           step,
                           "\n",
                           axis == 'y' ? "set format y \"%g\"\n" : "")};
    for (int i = -tics - 1; i <= tics + 1; ++i)
    {
        if (const double place = i * step; place >= bottom && place <= top)
        {
            scale.labelWidth = std::max(scale.labelWidth, MeasureText(Concat(place)));
        }
    }
    return scale;
}

AxisScale
AxisScale::Logarithmic(char axis, double least, double most, int tics)
{
    // Round values are counted from 1: 2 and 5 follow, and then 10.
    const auto getValue = [](int index) {
        const int digit = (index % 3 + 3) % 3;
        return (1 + digit * digit) * std::pow(10, (index - digit) / 3);
    };
    const double decade = std::floor(std::log10(least));
    int first = 3 * static_cast<int>(std::isfinite(decade) ? decade : 0);
    for (int i = 0; i < 2 && getValue(first + 1) <= least; ++i)
    {
        ++first;
    }
    int last = first + 1;
    while (getValue(last) < most)
    {
        ++last;
    }
    const int stride = last - first < tics ? 1 : 3 * ((last - first - 1) / (3 * tics) + 1);
    AxisScale scale;
    std::vector<std::pair<std::string, double>> labels;
    for (int index = first; index <= last; ++index)
    {
        if (index % stride == 0)
        {
            labels.emplace_back(Concat(getValue(index)), getValue(index));
        }
    }
    if (labels.size() < 2)
    {
        labels = {{Concat(getValue(first)), getValue(first)},
                  {Concat(getValue(last)), getValue(last)}};
    }
    for (const auto& label : labels)
    {
        scale.labelWidth = std::max(scale.labelWidth, MeasureText(label.first));
    }
    scale.commands = Concat(axis,
                            "bottom = ",
                            getValue(first) / 1.08,
                            "\nset logscale ",
                            axis,
                            "\nset ",
                            axis,
                            "range [",
                            getValue(first) / 1.08,
                            ":",
                            getValue(last) * 1.08,
                            "]\nset ",
                            axis,
                            "tics ",
                            ListTics(labels),
                            "\n");
    return scale;
}

AxisScale
AxisScale::Fit(char axis, double least, double most, int tics)
{
    return (least > 0 && most > 50 * least ? Logarithmic : Linear)(axis, least, most, tics);
}

void
PanelStack::SetY(const AxisScale& scale)
{
    setUp += scale.commands;
    ticWidth = std::max(scale.labelWidth, 0.15);
}

void
PanelStack::Draw(Figure& figure) const
{
    constexpr double PAGE_HEIGHT = 8; // Of a column's 9 inches, which leaves room for a caption.
    constexpr double ROOM = COLUMN_WIDTH - 0.1;
    const auto measure = [](const std::vector<std::string>& lines) {
        return LINE_HEIGHT * static_cast<double>(lines.size());
    };
    const bool ownKey = key.GetHeight() > 0;
    const double top = ownKey ? key.GetHeight() : keyRows > 0 ? 0.06 + 0.15 * keyRows : 0.02;
    const auto plots = static_cast<double>(panels.size() - strips);
    const std::vector<std::string> yLines =
        WrapText(yLabel, std::max(plots * (panelHeight + 0.2) + 0.3, 1.0));
    const double left = 0.15 + measure(yLines) + ticWidth;
    const double middle = (left - rightMargin) / 2; // From that of the figure.
    const std::vector<std::string> xLines = WrapText(xLabel, ROOM - 2 * std::abs(middle));
    const double bottom = 0.27 + std::max(measure(xLines), LINE_HEIGHT);

    std::vector<std::vector<std::string>> titles;
    double fixed = top + bottom + static_cast<double>(strips) * stripHeight;
    for (const auto& panel : panels)
    {
        fixed += 0.07 + measure(titles.emplace_back(WrapText(panel.first, ROOM - left - 0.05)));
    }
    const double plotHeight = std::min(panelHeight, std::max((PAGE_HEIGHT - fixed) / plots, 0.2));
    figure.height = fixed + plots * plotHeight;

    std::ostringstream out;
    std::ostringstream texts; // They go with the last panel, so that they are drawn once.
    out << "set multiplot\nset lmargin at screen " << left << "/width\nset rmargin at screen 1 - "
        << rightMargin << "/width\n"
        << (ownKey || keyRows == 0
                ? "unset key"
                : Concat("set key at screen 0.53, 0.99 center top vertical maxrows ", keyRows))
        << "\nset format x \"\"\n"
        << setUp;
    const auto write = [&](const std::vector<std::string>& lines,
                           const std::string& x,
                           double y,
                           const char* how) {
        for (const std::string& line : lines)
        {
            texts << "set label " << QuoteForGnuplot(line) << " at screen " << x << ", "
                  << y - LINE_HEIGHT / 2 << "/height" << how << "\n";
            y -= LINE_HEIGHT;
        }
    };
    write(xLines, Concat("0.5 + ", middle, "/width"), bottom - 0.23, " center");
    double y = figure.height - top;
    double plotsTop = 0;
    for (size_t i = 0; i < panels.size(); ++i)
    {
        write(titles[i], Concat(left, "/width"), y - 0.055, "");
        y -= 0.07 + measure(titles[i]);
        plotsTop = std::max(plotsTop, y);
        out << "set tmargin at screen " << y << "/height\n";
        y -= i + strips < panels.size() ? plotHeight : stripHeight;
        out << "set bmargin at screen " << y << "/height\n";
        for (size_t line = 0; line < yLines.size() && i + strips + 1 == panels.size(); ++line)
        {
            // A label that is longer than the panels hangs down from the key.
            texts << "set label " << QuoteForGnuplot(yLines[line]) << " at screen "
                  << 0.09 + LINE_HEIGHT * static_cast<double>(line) << "/width, "
                  << std::min((plotsTop + y) / 2,
                              figure.height - top - MeasureText(yLines[line]) / 2)
                  << "/height center rotate\n";
        }
        if (i + 1 == panels.size())
        {
            out << "set format x " << QuoteForGnuplot(xFormat) << "\n"
                << texts.str() << key.GetCommands();
        }
        out << panels[i].second << (i == 0 ? "unset key\n" : "");
    }
    figure.commands = out.str() + "unset multiplot\n";
}

} // namespace ns3::themis
