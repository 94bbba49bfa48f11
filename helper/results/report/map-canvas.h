// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MAP_CANVAS_H
#define THEMIS_MAP_CANVAS_H

#include "helper/results/figures/canvas.h"
#include "link-map.h"

#include <functional>
#include <map>

namespace ns3::themis
{

/// Turns each panel into a picture of a LinkMap.
class MapCanvas : public Canvas
{
  public:
    /// Gives the numbers of the direction that leaves one end of a link.
    using Meter = std::function<LinkMap::Way(const GraphLink& link, int end)>;

    explicit MapCanvas(Meter meter);

    /// \return those that were ended since the last call
    std::vector<LinkMap::Picture> TakePictures();

    bool Stretches() const override;
    void AddHeading(const std::string& text) override;
    void Count(const GraphLink& link, const std::string& role) override;
    void AddLink(const GraphLink& link,
                 const std::string& role,
                 Point a,
                 Point b,
                 double bend) override;
    void AddNpu(Point place, uint32_t npu) override;
    void AddBox(Point place, const std::string& label) override;
    void AddGap(Point place) override;
    void AddRowLabel(double y, const std::string& text) override;
    void EndPanel(double height) override;

  private:
    Meter m_meter;
    std::vector<LinkMap::Picture> m_pictures;
    LinkMap::Picture m_picture;
    std::vector<std::string> m_rows;
    /// By ends and bend, so that no line lies on top of another.
    std::map<std::pair<std::array<std::array<int, 2>, 2>, int>, LinkMap::Line> m_lines;
};

} // namespace ns3::themis

#endif // THEMIS_MAP_CANVAS_H
