// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_DRAWING_H
#define THEMIS_DRAWING_H

#include "figure.h"
#include "key.h"

#include <functional>
#include <vector>

namespace ns3::themis
{

using Rows = std::vector<std::vector<double>>;

/// Adds a block of numbers to a figure's data. \return how a plot command names it
std::string AddBlock(Figure& figure,
                     const std::string& title,
                     const std::string& headings,
                     const Rows& rows);

/// \return a plot command of the given parts
std::string Plot(const std::vector<std::string>& parts);

/// Adds parts to those of a plot command.
void Append(std::vector<std::string>& parts, const std::vector<std::string>& more);

/// \return whether some row has a margin in its third column
bool HasMargins(const Rows& rows);

/// \return tics at the given places. Their labels may be any text.
std::string ListTics(const std::vector<std::pair<std::string, double>>& tics);

/// \return a number of bytes in a few characters, such as "64Ki"
std::string AbbreviateBytes(double bytes);

/// \return a step between about `count` tics over a span: 1, 2 or 5 times a power of ten
double ChooseTicStep(double span, int count);

/**
 * \param block has a mean in its second column, and that mean's margin in the third
 * \param place along the other axis, as a column or an expression
 * \param style such as "lt 2"
 * \return the part of a plot command that draws the intervals
 */
std::string DrawMargins(const std::string& block,
                        const std::string& place,
                        const std::string& style,
                        bool horizontal = false);

/// The range and the tics of an axis.
struct AxisScale
{
    /// \param axis 'x' or 'y' \return one that has 0, and at most about so many tics
    static AxisScale Linear(char axis, double least, double most, int tics);
    /// \param least above 0 \return one between round values
    static AxisScale Logarithmic(char axis, double least, double most, int tics);
    /// \return a linear one, unless the values are too far apart for that
    static AxisScale Fit(char axis, double least, double most, int tics);

    std::string commands;
    double labelWidth = 0; ///< of the widest tic, in inches
};

/// Plots that stand one above another and share their axes and key.
struct PanelStack
{
    std::string xLabel;
    std::string yLabel;
    std::string setUp{};       ///< commands for all panels
    double panelHeight = 0.75; ///< inches
    double rightMargin = 0.2;  ///< inches
    int keyRows = 1; ///< for gnuplot's own key, which has the titles of the first panel's plots
    std::string xFormat = "%g";
    /// Each one's title and commands.
    std::vector<std::pair<std::string, std::string>> panels{};
    Key key{};              ///< if it has names, it takes the place of gnuplot's
    double ticWidth = 0.28; ///< inches, of the widest label on the y axis
    size_t strips = 0;      ///< the last so many panels have no y axis
    double stripHeight = 0; ///< inches

    /// Gives all panels this y axis.
    void SetY(const AxisScale& scale);

    /// Sets a figure's commands and height. The panels shrink if it would not fit on a page.
    void Draw(Figure& figure) const;
};

/// gnuplot's format for a number of bytes.
inline const std::string BYTES_FORMAT = "%.0b%B";

} // namespace ns3::themis

#endif // THEMIS_DRAWING_H
