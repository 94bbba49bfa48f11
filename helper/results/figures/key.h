// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_KEY_H
#define THEMIS_KEY_H

#include <string>
#include <vector>

namespace ns3::themis
{

/// From one line of a figure's text to the next, in inches.
constexpr double LINE_HEIGHT = 0.135;

/// \return about the inches that a line takes in DejaVu Sans, the widest stand-in for Helvetica
double MeasureText(const std::string& text);

/// \return lines of at most so many inches. A text that needs over four loses its middle.
std::vector<std::string> WrapText(const std::string& text, double width);

/// \return the options for points of a style, as Key::POINT has them: open, so that none hides
/// another
std::string SpellOpenPoints(size_t style);

/**
 * \param boxes a part of a plot command, up to its "with boxes" or "with boxxyerror"
 * \param style from 1, and beyond FIGURE_STYLES too
 * \return the parts that fill them with that style's colour and hatching
 */
std::vector<std::string> FillHatched(const std::string& boxes, size_t style);

/**
 * Names the series above a figure. Unlike gnuplot's own key, it wraps long names, takes the same
 * room in every format, and has the series of all panels.
 */
class Key
{
  public:
    /// What stands before each name.
    enum Sample
    {
        LINE,
        POINT,
        FILL,
        HATCHED,
    };

    Key() = default;
    explicit Key(Sample sample);

    /// \return the style of a name, from 1 in the order of first use
    size_t Add(const std::string& name);
    /// Adds a new name, with a style of the caller's choice.
    void Add(const std::string& name, size_t style);

    /**
     * \param source a part of a plot command, up to its "with"
     * \return the part that draws it as the line of a name, which it adds
     */
    std::string Draw(const std::string& source, const std::string& name);

    /// \return in inches; 0 if no series has a name
    double GetHeight() const;
    /// \return the commands that put it at the top of the next plot's figure
    std::string GetCommands() const;

  private:
    struct Layout;
    Layout LayOut() const;

    Sample m_sample = LINE;
    std::vector<std::string> m_names;
    std::vector<size_t> m_styles; ///< of each name
};

} // namespace ns3::themis

#endif // THEMIS_KEY_H
