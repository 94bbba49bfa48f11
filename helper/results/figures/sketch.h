// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SKETCH_H
#define THEMIS_SKETCH_H

#include "canvas.h"
#include "drawing.h"

#include <map>

namespace ns3::themis
{

/// A picture of nodes and links, in panels one below another. Each panel ends in a key that counts
/// its links by their rates and delays.
class Sketch : public Canvas
{
  public:
    /// Adds lines of any text, in bold.
    void AddTitle(const std::string& text);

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

    Figure Finish(const std::string& name, const std::string& caption) const;

  private:
    /// The role's number, the rate, the delay and the error rate.
    using Kind = std::tuple<size_t, uint64_t, double, double>;

    struct Links
    {
        uint64_t count = 0;
        Rows segments{};
    };

    Links& Find(const GraphLink& link, const std::string& role);
    void AddText(Point place, const std::string& text, const std::string& style);
    void AddLines(const std::string& text, const std::string& style);

    double m_top = 0.1;
    std::vector<std::string> m_roles;  ///< of this panel
    std::map<Kind, Links> m_links;     ///< the same
    std::map<size_t, Rows> m_segments; ///< of all panels, by colour
    Rows m_npus;
    Rows m_boxes;
    Rows m_dots;
    std::string m_labels;
};

/// \return all numbers below `count`, or else as many of the first and the last as make `most`
std::vector<size_t> PickEnds(size_t count, size_t most);

/// \param shown rising numbers below `count` \param gaps gets the places of what is left out
/// \return their places, from 0 to 1, in even steps
std::vector<double> SpreadOut(const std::vector<size_t>& shown,
                              size_t count,
                              std::vector<double>& gaps);

} // namespace ns3::themis

#endif // THEMIS_SKETCH_H
