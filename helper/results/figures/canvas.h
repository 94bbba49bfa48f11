// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CANVAS_H
#define THEMIS_CANVAS_H

#include "model/topology/network-graph.h"

namespace ns3::themis
{

using GraphLinks = std::vector<const GraphLink*>;

/// Takes the nodes and links of a network as they are laid out, one panel after another.
class Canvas
{
  public:
    static constexpr double WIDTH = 7; ///< inches, of a canvas that does not stretch

    /// Inches from the left, and down from the panel's heading.
    struct Point
    {
        double x;
        double y;
    };

    virtual ~Canvas() = default;

    /// \return whether a panel may be as wide as its nodes need, and so show more of them
    virtual bool Stretches() const = 0;

    /// Adds lines of any text above what follows.
    virtual void AddHeading(const std::string& text) = 0;

    /// \param role what the link joins, such as "from NPUs to leaves"
    virtual void Count(const GraphLink& link, const std::string& role) = 0;
    /// Shows a link that was counted, from its first node to its second.
    /// \param bend how far its middle lies to the left of its way
    virtual void AddLink(const GraphLink& link,
                         const std::string& role,
                         Point a,
                         Point b,
                         double bend) = 0;

    virtual void AddNpu(Point place, uint32_t npu) = 0;
    virtual void AddBox(Point place, const std::string& label) = 0;
    /// Stands for nodes that are left out.
    virtual void AddGap(Point place) = 0;
    virtual void AddRowLabel(double y, const std::string& text) = 0;

    /// \param height of what was drawn since the heading
    virtual void EndPanel(double height) = 0;
};

} // namespace ns3::themis

#endif // THEMIS_CANVAS_H
