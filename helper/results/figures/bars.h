// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_BARS_H
#define THEMIS_BARS_H

#include "drawing.h"

namespace ns3::themis
{

/// Bars in groups. They stand if the groups' names fit below them, and else they lie.
struct BarChart
{
    struct Series
    {
        std::string name;
        Rows rows; ///< the group's number from 1, the mean, and its margin
    };

    /// Sets a figure's data, commands and height.
    void Draw(Figure& figure) const;

    std::string groupLabel;
    std::string valueLabel;
    std::vector<std::string> groups{};
    std::vector<Series> series{};
    double least = 0;         ///< the axis reaches at least from here
    double most = 0;          ///< to here
    bool showsValues = false; ///< as whole numbers, where there is room
    std::string title{};
};

/**
 * Makes room for a single panel of rows that run from the top, and names them on its left.
 * \param names of the rows at y = 1, 2 and so on
 * \param rowHeight the least inches of each
 */
void NameRows(PanelStack& stack, const std::vector<std::string>& names, double rowHeight);

/// \return the parts of a plot command that draw intervals which show on any fill, as DrawMargins
std::vector<std::string> DrawMarginsOverBars(const std::string& block,
                                             const std::string& place,
                                             bool horizontal);

} // namespace ns3::themis

#endif // THEMIS_BARS_H
