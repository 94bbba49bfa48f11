// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MAP_PICTURE_H
#define THEMIS_MAP_PICTURE_H

#include "link-map.h"

namespace ns3::themis
{

/// Turns loads and queues into the steps of the colour scale.
struct MapScale
{
    static constexpr int STEPS = 10; ///< from 1; 0 is for nothing at all

    double fullLoad = 0;
    double fullQueue = 0;

    /// Grows to round numbers that hold a map's worst links.
    void Fit(const LinkMap& map);

    /// \return the classes that colour an element
    std::string Classify(double load, double queue) const;
};

/// \return its numbers in words
std::string DescribeWay(const LinkMap::Way& way);

/// \param map whose worst links are marked \return inline SVG
std::string DrawPicture(const LinkMap::Picture& picture, const LinkMap& map, const MapScale& scale);

} // namespace ns3::themis

#endif // THEMIS_MAP_PICTURE_H
