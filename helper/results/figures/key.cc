// SPDX-License-Identifier: GPL-2.0-only

#include "key.h"

#include "figure.h"
#include "model/core/text.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <numeric>
#include <string_view>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_WRAPPED_LINES = 4;

// Inches.
constexpr double KEY_WIDTH = COLUMN_WIDTH - 0.08;
constexpr double KEY_MARGIN = 0.03;
constexpr double KEY_GAP = 0.05; ///< after a sample, and after a name

/// \return in ems; a character of several bytes has all its width in the first
double
MeasureByte(char c)
{
    const auto isOneOf = [c](std::string_view set) { return set.find(c) != std::string::npos; };
    const auto code = static_cast<unsigned char>(c);
    return code >= 0xe0              ? 1.0
           : code >= 0xc0            ? 0.7
           : code >= 0x80            ? 0
           : isOneOf("iljI.,:;' /|") ? 0.32
           : isOneOf("ftr()[]-!")    ? 0.41
           : isOneOf("mMW%@")        ? 0.98
           : isOneOf("w=+<>#&~^")    ? 0.84
           : c >= 'A' && c <= 'Z'    ? 0.75
                                     : 0.635;
}

/// \return the colour and the pattern that hatch a style, or nothing if it is plain
std::string
GetHatching(size_t style)
{
    // gnuplot's patterns are much coarser in PDF, which therefore takes their fine twins.
    const char* const patterns[] = {"",
                                    R"((format eq "pdf" ? 6 : 4))",
                                    R"((format eq "pdf" ? 7 : 5))",
                                    R"((format eq "pdf" ? 2 : 1))"};
    constexpr size_t PATTERN_OF[] = {0, 1, 2, 3, 0, 1, 3, 2};
    constexpr bool IN_BLACK[] = {false, true, false, false, true, true, true, false};
    const size_t colour = (style - 1) % FIGURE_STYLES;
    // A colour that comes round again gets another pattern.
    const size_t pattern = (PATTERN_OF[colour] + (style - 1) / FIGURE_STYLES) % std::size(patterns);
    return pattern == 0 ? ""
                        : Concat(" fc rgb \"",
                                 IN_BLACK[colour] ? "black" : "white",
                                 "\" fs transparent pattern ",
                                 patterns[pattern],
                                 " noborder");
}

size_t
GetLineType(size_t style)
{
    return (style - 1) % FIGURE_STYLES + 1;
}

} // namespace

double
MeasureText(const std::string& text)
{
    double ems = 0;
    for (char c : text)
    {
        ems += MeasureByte(c);
    }
    return ems * 8 / 72;
}

std::vector<std::string>
WrapText(const std::string& text, double width)
{
    std::vector<std::string> lines;
    for (size_t start = 0, end = 0; start < text.size(); start = end)
    {
        size_t split = start;
        for (double used = 0; end < text.size() && text[end] != '\n'; ++end)
        {
            used += MeasureText({text[end]});
            if (used > width && end > start && text[end] != ' ' && MeasureByte(text[end]) > 0)
            {
                end = split > start ? split : end;
                break;
            }
            split =
                std::string_view(" ,_/+").find(text[end]) == std::string::npos ? split : end + 1;
        }
        end += end < text.size() && text[end] == '\n';
        lines.push_back(boost::trim_copy(text.substr(start, end - start)));
    }
    if (lines.size() > MAX_WRAPPED_LINES)
    {
        lines.erase(lines.begin() + 2, lines.end() - 2);
        lines[1] += "…";
    }
    return lines;
}

std::string
SpellOpenPoints(size_t style)
{
    constexpr int OPEN_SHAPES[FIGURE_STYLES] = {6, 4, 8, 2, 12, 1, 10, 14};
    return Concat("lt ", GetLineType(style), " lw 0.8 pt ", OPEN_SHAPES[GetLineType(style) - 1]);
}

std::vector<std::string>
FillHatched(const std::string& boxes, size_t style)
{
    std::vector<std::string> parts = {
        Concat(boxes, " lt ", GetLineType(style), " fs solid noborder notitle")};
    if (const std::string hatching = GetHatching(style); !hatching.empty())
    {
        parts.push_back(boxes + hatching + " notitle");
    }
    parts.push_back(boxes + " lc \"black\" dt 1 lw 0.3 fs empty notitle");
    return parts;
}

struct Key::Layout
{
    double sampleWidth;
    std::vector<std::vector<std::string>> names{}; ///< the lines of each
    std::vector<double> widths{};                  ///< of the columns
};

Key::Key(Sample sample)
    : m_sample(sample)
{
}

size_t
Key::Add(const std::string& name)
{
    const size_t index = std::find(m_names.begin(), m_names.end(), name) - m_names.begin();
    if (index == m_names.size())
    {
        Add(name, index + 1);
    }
    return m_styles[index];
}

void
Key::Add(const std::string& name, size_t style)
{
    m_names.push_back(name);
    m_styles.push_back(style);
}

std::string
Key::Draw(const std::string& source, const std::string& name)
{
    // The numbers of markers differ, so that those of lines that coincide do not.
    const size_t style = Add(name);
    return Concat(source,
                  " with linespoints lt ",
                  GetLineType(style),
                  " pointnumber ",
                  4 + style % 4,
                  " notitle");
}

Key::Layout
Key::LayOut() const
{
    Layout layout{m_sample == LINE ? 0.32 : m_sample == POINT ? 0.08 : 0.2};
    const double around = layout.sampleWidth + 2 * KEY_GAP;
    std::vector<double> needs;
    for (const std::string& name : m_names)
    {
        double& need = needs.emplace_back();
        // Only a lone series can do without a name.
        const std::string shown = name.empty() && m_names.size() > 1 ? "-" : name;
        for (const std::string& line :
             layout.names.emplace_back(WrapText(shown, KEY_WIDTH - around - 0.12)))
        {
            need = std::max(need, MeasureText(line) + around);
        }
    }
    for (size_t rows = 1; rows <= needs.size(); ++rows)
    {
        layout.widths.assign((needs.size() + rows - 1) / rows, 0);
        for (size_t i = 0; i < needs.size(); ++i)
        {
            double& width = layout.widths[i % layout.widths.size()];
            width = std::max(width, layout.names[i].size() > 1 ? KEY_WIDTH : needs[i]);
        }
        if (std::accumulate(layout.widths.begin(), layout.widths.end(), 0.0) <= KEY_WIDTH)
        {
            break;
        }
    }
    return layout;
}

double
Key::GetHeight() const
{
    const Layout layout = LayOut();
    size_t lines = 0;
    for (size_t i = 0; i < m_names.size(); i += layout.widths.size())
    {
        lines += layout.names[i].size();
    }
    return lines == 0 ? 0 : 2 * KEY_MARGIN + LINE_HEIGHT * static_cast<double>(lines);
}

std::string
Key::GetCommands() const
{
    const Layout layout = LayOut();
    const double left = -std::accumulate(layout.widths.begin(), layout.widths.end(), 0.0) / 2;
    std::string commands;
    double x = left;
    double y = KEY_MARGIN + LINE_HEIGHT / 2;
    const auto at = [&](double right, double down) {
        return Concat("screen 0.5 + ", x + right, "/width, 1 - ", y + down, "/height");
    };
    for (size_t i = 0; i < m_names.size() && !layout.names[i].empty(); ++i)
    {
        const size_t type = GetLineType(m_styles[i]);
        const std::string box =
            Concat("set object rect from ", at(0, -0.048), " to ", at(layout.sampleWidth, 0.048));
        if (m_sample == LINE)
        {
            commands += Concat("set arrow from ",
                               at(0, 0),
                               " to ",
                               at(layout.sampleWidth, 0),
                               " nohead lt ",
                               type,
                               "\n");
        }
        if (m_sample == LINE || m_sample == POINT)
        {
            commands +=
                Concat("set label at ",
                       at(layout.sampleWidth / 2, 0),
                       " point ",
                       m_sample == POINT ? SpellOpenPoints(m_styles[i]) : Concat("lt ", type),
                       " front\n");
        }
        else
        {
            commands += Concat(box, " fc lt ", type, " fs solid noborder\n");
        }
        if (m_sample == HATCHED)
        {
            const std::string hatching = GetHatching(m_styles[i]);
            commands += hatching.empty() ? "" : Concat(box, hatching, "\n");
            commands += box + " lw 0.3 fs empty border lc \"black\"\n";
        }
        double down = 0;
        for (const std::string& line : layout.names[i])
        {
            commands += Concat("set label ",
                               QuoteForGnuplot(line),
                               " at ",
                               at(layout.sampleWidth + KEY_GAP, down),
                               "\n");
            down += LINE_HEIGHT;
        }
        const bool endsRow = (i + 1) % layout.widths.size() == 0;
        x = endsRow ? left : x + layout.widths[i % layout.widths.size()];
        y += endsRow ? down : 0;
    }
    return commands;
}

} // namespace ns3::themis
