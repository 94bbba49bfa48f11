// SPDX-License-Identifier: GPL-2.0-only

#include "map-canvas.h"

#include "model/core/text.h"

#include <cmath>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr double PIXELS_PER_INCH = 88;

int
ToPixels(double inches)
{
    return static_cast<int>(std::lround(inches * PIXELS_PER_INCH));
}

std::array<int, 2>
ToPixels(Canvas::Point point)
{
    return {ToPixels(point.x), ToPixels(point.y)};
}

/// \param worst the busiest way so far, and the deepest if that is another
void
KeepWorst(std::vector<LinkMap::Way>& worst, const LinkMap::Way& way)
{
    const LinkMap::Way busiest =
        worst.empty() || way.load > worst.front().load ? way : worst.front();
    const LinkMap::Way deepest =
        worst.empty() || way.queue > worst.back().queue ? way : worst.back();
    worst = {busiest};
    if (deepest.queue > busiest.queue)
    {
        worst.push_back(deepest);
    }
}

} // namespace

MapCanvas::MapCanvas(Meter meter)
    : m_meter(std::move(meter))
{
}

std::vector<LinkMap::Picture>
MapCanvas::TakePictures()
{
    return std::exchange(m_pictures, {});
}

bool
MapCanvas::Stretches() const
{
    return true;
}

void
MapCanvas::AddHeading(const std::string& text)
{
    m_picture.caption = text + " ";
}

void
MapCanvas::Count(const GraphLink& /* link */, const std::string& /* role */)
{
}

void
MapCanvas::AddLink(const GraphLink& link,
                   const std::string& /* role */,
                   Point a,
                   Point b,
                   double bend)
{
    const bool swapped = ToPixels(b) < ToPixels(a);
    const LinkMap::Line fresh{{ToPixels(swapped ? b : a), ToPixels(swapped ? a : b)},
                              ToPixels(swapped ? -bend : bend)};
    LinkMap::Line& line = m_lines.try_emplace({fresh.ends, fresh.bend}, fresh).first->second;
    ++line.links;
    for (const int end : {0, 1})
    {
        KeepWorst(line.ways[swapped ? 1 - end : end], m_meter(link, end));
    }
}

void
MapCanvas::AddNpu(Point place, uint32_t npu)
{
    m_picture.nodes.push_back({"npu", std::to_string(npu), ToPixels(place)});
}

void
MapCanvas::AddBox(Point place, const std::string& label)
{
    m_picture.nodes.push_back({"box", label, ToPixels(place)});
}

void
MapCanvas::AddGap(Point place)
{
    m_picture.nodes.push_back({"gap", "", ToPixels(place)});
}

void
MapCanvas::AddRowLabel(double /* y */, const std::string& text)
{
    m_rows.push_back(text);
}

void
MapCanvas::EndPanel(double /* height */)
{
    m_picture.caption += ListNames(std::exchange(m_rows, {}));
    for (auto& [key, line] : std::exchange(m_lines, {}))
    {
        m_picture.lines.push_back(std::move(line));
    }
    m_pictures.push_back(std::exchange(m_picture, {}));
}

} // namespace ns3::themis
