// SPDX-License-Identifier: GPL-2.0-only

#include "map-picture.h"

#include "html.h"
#include "model/core/text.h"

#include <algorithm>
#include <cmath>
#include <complex>

namespace ns3::themis
{

namespace
{

// Pixels.
constexpr double PICTURE_MARGIN = 22;
constexpr int NPU_HEIGHT = 22;
constexpr int BOX_HEIGHT = 18;
constexpr int BOX_WIDTH = 26; ///< at least
constexpr int DIGIT_WIDTH = 6;

/// A wide picture shrinks to this part of its size, and then scrolls.
constexpr double LEAST_ZOOM = 0.7;

using Spot = std::complex<double>;

Spot
ToSpot(const std::array<int, 2>& place)
{
    return {static_cast<double>(place[0]), static_cast<double>(place[1])};
}

std::string
SpellSpot(Spot spot)
{
    return Concat(std::lround(spot.real()), " ", std::lround(spot.imag()));
}

/// \return from the middle between its ends to the middle of the line
Spot
GetBulge(const LinkMap::Line& line)
{
    const Spot way = ToSpot(line.ends[1]) - ToSpot(line.ends[0]);
    return way * Spot(0, -1.0 * line.bend) / std::max(std::abs(way), 1.0);
}

Spot
GetMiddle(const LinkMap::Line& line)
{
    return (ToSpot(line.ends[0]) + ToSpot(line.ends[1])) / 2.0 + GetBulge(line);
}

/// \return the highest load and the deepest queue of some ways
std::pair<double, double>
FindPeaks(const std::vector<LinkMap::Way>& ways)
{
    std::pair peaks(0.0, 0.0);
    for (const LinkMap::Way& way : ways)
    {
        peaks = {std::max(peaks.first, way.load),
                 std::max(peaks.second, static_cast<double>(way.queue))};
    }
    return peaks;
}

/// \return whether a line has the worst way, and at most one other, such as its reverse, is as bad
bool
StandsOut(const LinkMap::Line& line, const std::vector<LinkMap::Worst>& worst)
{
    if (worst.empty())
    {
        return false;
    }
    const LinkMap::Way& first = worst[0].way;
    const auto isFirst = [&](const LinkMap::Way& way) {
        return way.from == first.from && way.to == first.to;
    };
    const auto hasFirst = [&](const auto& ways) {
        return std::any_of(ways.begin(), ways.end(), isFirst);
    };
    return worst[0].others <= 1 && std::any_of(line.ways.begin(), line.ways.end(), hasFirst);
}

/// Each half has the colour of the direction that leaves the node which it touches.
std::string
DrawLine(const LinkMap::Line& line, const LinkMap& map, const MapScale& scale)
{
    std::string title = line.links > 1 ? Concat("The worst of ", line.links, " links:") : "";
    std::string halves;
    const Spot middle = GetMiddle(line);
    for (const int end : {0, 1})
    {
        for (const LinkMap::Way& way : line.ways[end])
        {
            title += (title.empty() ? "" : "\n") + DescribeWay(way);
        }
        const Spot start = ToSpot(line.ends[end]);
        const auto [load, queue] = FindPeaks(line.ways[end]);
        halves += Concat(
            "<path class=\"",
            scale.Classify(load, queue),
            "\" d=\"M",
            SpellSpot(start),
            line.bend == 0 ? "L" : "Q" + SpellSpot((start + middle + GetBulge(line)) / 2.0) + " ",
            SpellSpot(middle),
            "\"/>");
    }
    std::string marks;
    for (const auto& [worst, measure] : {std::pair(&map.busiest, "load"), {&map.deepest, "queue"}})
    {
        if (StandsOut(line, *worst))
        {
            marks += Concat("<path class=\"worst for-",
                            measure,
                            "\" d=\"M",
                            SpellSpot(middle),
                            "m0-6l6 6-6 6-6-6z\"/>");
        }
    }
    return Enclose("g", EncloseText("title", title) + halves + marks) + "\n";
}

std::string
DrawNode(const LinkMap::Node& node)
{
    const auto [x, y] = node.place;
    std::string text = EncloseText(Concat("text x=\"", x, "\" y=\"", y, "\""),
                                   node.kind == "gap" ? "…" : node.label);
    if (node.kind == "gap")
    {
        return text;
    }
    const bool npu = node.kind == "npu";
    const int height = npu ? NPU_HEIGHT : BOX_HEIGHT;
    const int width = std::max(DIGIT_WIDTH * static_cast<int>(node.label.size()) + 2,
                               npu ? NPU_HEIGHT : BOX_WIDTH);
    return Concat("<rect",
                  npu ? " class=\"npu\"" : "",
                  " x=\"",
                  x - width / 2.0,
                  "\" y=\"",
                  y - height / 2.0,
                  "\" width=\"",
                  width,
                  "\" height=\"",
                  height,
                  "\" rx=\"",
                  npu ? height / 2 : 3,
                  "\"/>",
                  text);
}

} // namespace

void
MapScale::Fit(const LinkMap& map)
{
    const double load = map.busiest.empty() ? 0 : map.busiest[0].way.load;
    const double queue = map.deepest.empty() ? 0 : static_cast<double>(map.deepest[0].way.queue);
    double full = 1;
    for (const double round : {0.5, 0.2, 0.1, 0.05, 0.02, 0.01})
    {
        full = load <= round ? round : full;
    }
    fullLoad = std::max(fullLoad, full);
    fullQueue = std::max(fullQueue, std::exp2(std::ceil(std::log2(std::max(queue, 1024.0)))));
}

std::string
MapScale::Classify(double load, double queue) const
{
    const auto toStep = [](double part) {
        return std::lround(std::ceil(STEPS * std::clamp(part, 0.0, 1.0)));
    };
    return Concat("l", toStep(load / fullLoad), " q", toStep(queue / fullQueue));
}

std::string
DescribeWay(const LinkMap::Way& way)
{
    return Concat(way.from,
                  " to ",
                  way.to,
                  ": load ",
                  SpellPercent(way.load),
                  ", sent ",
                  SpellBytes(static_cast<double>(way.bytes)),
                  ", queue ",
                  SpellBytes(static_cast<double>(way.queue)));
}

std::string
DrawPicture(const LinkMap::Picture& picture, const LinkMap& map, const MapScale& scale)
{
    if (picture.nodes.empty())
    {
        return "";
    }
    Spot low = ToSpot(picture.nodes[0].place);
    Spot high = low;
    const auto include = [&](Spot spot) {
        low = {std::min(low.real(), spot.real()), std::min(low.imag(), spot.imag())};
        high = {std::max(high.real(), spot.real()), std::max(high.imag(), spot.imag())};
    };
    std::string nodes;
    for (const LinkMap::Node& node : picture.nodes)
    {
        include(ToSpot(node.place));
        nodes += DrawNode(node);
    }
    // The worse a line is, the later it is drawn, so that others do not cover it.
    std::multimap<double, std::string> lines;
    for (const LinkMap::Line& line : picture.lines)
    {
        include(GetMiddle(line));
        double badness = StandsOut(line, map.busiest) || StandsOut(line, map.deepest) ? 4 : 0;
        for (const auto& ways : line.ways)
        {
            const auto [load, queue] = FindPeaks(ways);
            badness += load / scale.fullLoad + queue / scale.fullQueue;
        }
        lines.emplace(badness, DrawLine(line, map, scale));
    }
    std::string links;
    for (const auto& [badness, line] : lines)
    {
        links += line;
    }
    const Spot margin(PICTURE_MARGIN, PICTURE_MARGIN * 0.7);
    const Spot size = high - low + 2.0 * margin;
    const std::string svg = Concat(R"(svg role="group" aria-label=")",
                                   EscapeForHtml(picture.caption),
                                   "\" viewBox=\"",
                                   SpellSpot(low - margin),
                                   " ",
                                   SpellSpot(size),
                                   "\" width=\"",
                                   std::lround(size.real()),
                                   "\" style=\"min-width:",
                                   std::lround(LEAST_ZOOM * size.real()),
                                   "px\"");
    return Enclose("div",
                   Enclose(svg,
                           Enclose("g class=\"links\"", links) +
                               Enclose(R"(g class="nodes" aria-hidden="true")", nodes)));
}

} // namespace ns3::themis
