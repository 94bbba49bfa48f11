// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FIGURE_H
#define THEMIS_FIGURE_H

#include "helper/files/results-folder.h"

namespace ns3::themis
{

/// The inches that figures are laid out for. No template's column is narrower.
constexpr double COLUMN_WIDTH = 3.335;

/// A plot, by default for one column of a two-column paper. Its text has 8 points, and no command
/// may ask for less.
struct Figure
{
    std::string name;       ///< of its files, without the extension; never a user's text
    std::string caption;    ///< says what it shows
    std::string data{};     ///< tab-separated, for NAME.dat; `commands` know the file as `data`
    size_t blocks = 0;      ///< in the data
    std::string commands{}; ///< gnuplot's, which draw it once
    double height = 2.1;    ///< inches
    double width = COLUMN_WIDTH; ///< inches
};

/// The script defines this many line types, from 1, which differ in lightness as well as hue.
constexpr size_t FIGURE_STYLES = 8;

/// \return any text as a gnuplot string, in which nothing is run or expanded
std::string QuoteForGnuplot(const std::string& text);

/// \return the script, which reads NAME.dat and writes NAME.pdf, NAME.svg and NAME.png
std::string MakeScript(const Figure& figure);

/**
 * Has gnuplot draw a figure, in a passing folder within the given one.
 * \return the bytes of each format, by its extension such as ".png"; none if there is no gnuplot
 * \throws OutputError
 */
std::map<std::string, std::string> RenderFigure(const Figure& figure,
                                                const std::filesystem::path& folder);

/**
 * Writes a figure's script and data, and has gnuplot draw it.
 * \return false if there is no gnuplot
 * \throws OutputError
 */
bool WriteFigure(const Figure& figure, ResultsFolder& folder);

} // namespace ns3::themis

#endif // THEMIS_FIGURE_H
