// SPDX-License-Identifier: GPL-2.0-only

#include "sketch.h"

#include "key.h"
#include "model/core/text.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

// Inches.
constexpr double TEXT_MARGIN = 0.12;
constexpr double TEXT_LINE = 0.17;
constexpr double NPU_RADIUS = 0.11;

constexpr size_t HEADING_COLUMNS = 84;
constexpr int ARC_SEGMENTS = 12;
/// The line types that are dark enough for thin lines.
constexpr int LINK_COLOURS[] = {1, 3, 6, 2, 5, 4};

std::string
SpellQuantity(double least, double most, const std::vector<const char*>& units)
{
    size_t unit = 0;
    for (; most >= 1000 && unit + 1 < units.size(); ++unit)
    {
        least /= 1000;
        most /= 1000;
    }
    return Concat(least == most ? "" : Concat(least, " to "), most, " ", units[unit]);
}

} // namespace

void
Sketch::AddText(Point place, const std::string& text, const std::string& style)
{
    m_labels += Concat("set label ",
                       QuoteForGnuplot(text),
                       " at ",
                       place.x,
                       ", ",
                       m_top + place.y,
                       " front ",
                       style,
                       "\n");
}

void
Sketch::AddLines(const std::string& text, const std::string& style)
{
    for (size_t start = 0, end = 0; start < text.size(); start = end)
    {
        const size_t split = text.find_last_of(" ,", start + HEADING_COLUMNS);
        end = text.size() - start <= HEADING_COLUMNS || split == std::string::npos || split < start
                  ? text.size()
                  : split + 1;
        AddText({TEXT_MARGIN, TEXT_LINE / 2}, text.substr(start, end - start), style);
        m_top += TEXT_LINE;
    }
}

void
Sketch::AddTitle(const std::string& text)
{
    AddLines(text, "font \"Helvetica:Bold,8\"");
}

void
Sketch::AddHeading(const std::string& text)
{
    AddLines(text, "");
}

bool
Sketch::Stretches() const
{
    return false;
}

Sketch::Links&
Sketch::Find(const GraphLink& link, const std::string& role)
{
    const size_t number = std::find(m_roles.begin(), m_roles.end(), role) - m_roles.begin();
    m_roles.resize(std::max(m_roles.size(), number + 1), role);
    return m_links[{number, link.rateBps, link.delayPs, link.errorRate}];
}

void
Sketch::Count(const GraphLink& link, const std::string& role)
{
    ++Find(link, role).count;
}

void
Sketch::AddLink(const GraphLink& link, const std::string& role, Point a, Point b, double bend)
{
    const double dx = b.x - a.x;
    const double dy = b.y - a.y;
    const int count = bend == 0 ? 1 : ARC_SEGMENTS;
    const auto getPoint = [&](int step) -> Point {
        const double part = 1.0 * step / count;
        const double aside = 4 * part * (1 - part) * bend / std::max(std::hypot(dx, dy), 1e-9);
        return {a.x + part * dx + aside * dy, m_top + a.y + part * dy - aside * dx};
    };
    Rows& segments = Find(link, role).segments;
    for (int step = 0; step < count; ++step)
    {
        const Point from = getPoint(step);
        const Point to = getPoint(step + 1);
        segments.push_back({from.x, from.y, to.x - from.x, to.y - from.y});
    }
}

void
Sketch::AddNpu(Point place, uint32_t npu)
{
    const std::string label = std::to_string(npu);
    const double width = std::max(2 * NPU_RADIUS, MeasureText(label) + 0.05);
    m_npus.push_back({place.x, m_top + place.y, width, 2 * NPU_RADIUS});
    AddText(place, label, "center");
}

void
Sketch::AddBox(Point place, const std::string& label)
{
    const double half = std::max(0.14, 0.03 + MeasureText(label) / 2);
    m_boxes.push_back({place.x, m_top + place.y, half, 0.085});
    AddText(place, label, "center");
}

void
Sketch::AddGap(Point place)
{
    for (const double offset : {-0.035, 0.0, 0.035})
    {
        m_dots.push_back({place.x + offset, m_top + place.y, 0.008});
    }
}

void
Sketch::AddRowLabel(double y, const std::string& text)
{
    AddText({TEXT_MARGIN, y}, text, "");
}

void
Sketch::EndPanel(double height)
{
    m_top += height;
    // If the kinds outnumber the colours, those of one role share a colour and a line of the key.
    const bool merges = m_links.size() > std::size(LINK_COLOURS);
    size_t entry = 0;
    for (auto kind = m_links.begin(); kind != m_links.end(); ++entry)
    {
        Rows& segments = m_segments[entry % std::size(LINK_COLOURS)];
        const auto [role, leastRate, firstDelay, firstLoss] = kind->first;
        uint64_t count = 0;
        uint64_t mostRate = 0;
        std::pair delays(firstDelay, firstDelay);
        double loss = firstLoss;
        do
        {
            const auto [itsRole, rate, delay, errorRate] = kind->first;
            count += kind->second.count;
            mostRate = rate;
            delays = {std::min(delays.first, delay), std::max(delays.second, delay)};
            loss = std::max(loss, errorRate);
            const Rows& own = kind->second.segments;
            segments.insert(segments.end(), own.begin(), own.end());
        } while (++kind != m_links.end() && merges && std::get<0>(kind->first) == role);
        segments.push_back({TEXT_MARGIN, m_top + TEXT_LINE / 2, 0.3, 0});
        AddText({TEXT_MARGIN + 0.38, TEXT_LINE / 2},
                Concat(count,
                       count == 1 ? " link " : " links ",
                       m_roles[role],
                       ": ",
                       SpellQuantity(static_cast<double>(leastRate) / 1e6,
                                     static_cast<double>(mostRate) / 1e6,
                                     {"Mb/s", "Gb/s"}),
                       " each way, ",
                       SpellQuantity(delays.first / 1e3, delays.second / 1e3, {"ns", "µs", "ms"}),
                       loss > 0 ? Concat(", error rate ", merges ? "up to " : "", loss) : ""),
                "");
        m_top += TEXT_LINE;
    }
    m_top += TEXT_LINE;
    m_links.clear();
    m_roles.clear();
}

Figure
Sketch::Finish(const std::string& name, const std::string& caption) const
{
    Figure figure{name, caption};
    figure.width = WIDTH;
    figure.height = m_top;
    std::vector<std::string> parts;
    const auto add = [&](const char* title, const char* headings, const Rows& rows, auto... style) {
        if (!rows.empty())
        {
            parts.push_back(Concat(AddBlock(figure, title, headings, rows), style...));
        }
    };
    for (const auto& [colour, segments] : m_segments)
    {
        add("links",
            "x\ty\tdx\tdy",
            segments,
            " using 1:2:3:4 with vectors nohead lt ",
            LINK_COLOURS[colour],
            " dt 1 lw 0.6");
    }
    const char* const outline = " fs solid border lc rgb '#333333' lw 0.4 dt 1";
    add("NPUs",
        "x\ty\twidth\theight",
        m_npus,
        " using 1:2:3:4 with ellipses units xy fc rgb '#DDEEFF'",
        outline);
    add("switches",
        "x\ty\tdx\tdy",
        m_boxes,
        " using 1:2:3:4 with boxxyerror fc rgb '#EEEEEE'",
        outline);
    add("left out", "x\ty\tradius", m_dots, " using 1:2:3 with circles fc rgb '#333333'", outline);
    figure.commands = Concat("unset border\nunset tics\nunset grid\nunset key\n"
                             "set margins 0, 0, 0, 0\nset xrange [0:",
                             WIDTH,
                             "]\nset yrange [",
                             m_top,
                             ":0]\n",
                             m_labels,
                             Plot(parts));
    return figure;
}

std::vector<size_t>
PickEnds(size_t count, size_t most)
{
    std::vector<size_t> picked(std::min(count, most));
    for (size_t i = 0; i < picked.size(); ++i)
    {
        picked[i] = i < (most + 1) / 2 ? i : count - (picked.size() - i);
    }
    return picked;
}

std::vector<double>
SpreadOut(const std::vector<size_t>& shown, size_t count, std::vector<double>& gaps)
{
    constexpr double GAP = 0.55; // Of a node's room.
    std::vector<double> places;
    gaps.clear();
    double used = 0;
    for (size_t i = 0; i <= shown.size(); ++i)
    {
        if ((i < shown.size() ? shown[i] : count) > (i > 0 ? shown[i - 1] + 1 : 0))
        {
            gaps.push_back(used + GAP / 2);
            used += GAP;
        }
        if (i < shown.size())
        {
            places.push_back(used++ + 0.5);
        }
    }
    for (std::vector<double>* list : {&places, &gaps})
    {
        for (double& place : *list)
        {
            place /= used;
        }
    }
    return places;
}

} // namespace ns3::themis
