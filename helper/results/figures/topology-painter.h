// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TOPOLOGY_PAINTER_H
#define THEMIS_TOPOLOGY_PAINTER_H

#include "canvas.h"

#include <map>
#include <set>

namespace ns3::themis
{

/// Lays out a network from the links of its graph, each dimension by one of its groups.
class TopologyPainter
{
  public:
    /// What is drawn together: a dimension, two that make a grid, or a whole edge list.
    struct Part
    {
        uint32_t first; ///< dimension, from 0
        uint32_t count;
        uint32_t rails;  ///< NPUs of a server that its switches join
        uint32_t stride; ///< from an NPU to the next in its first dimension
        uint32_t size;   ///< NPUs of one rail of one copy
        uint32_t copies; ///< that are alike, and have no link between them

        bool Has(const GraphLink& link) const
        {
            return link.dimension >= first && link.dimension < first + count;
        }
    };

    /// The arguments must outlive it.
    TopologyPainter(const Topology& topology, const NetworkGraph& graph, Canvas& canvas);

    std::vector<Part> ListParts() const;

    /// \return such as "Dimension 1: Ring(4,100Gbps,1us)" for each; nothing for an edge list
    std::vector<std::string> NameDimensions(const Part& part) const;

    /// \return the lowest NPU of the copy that has one of the part's links
    uint32_t FindCopy(const Part& part, const GraphLink& link) const;

    /// \param copy its lowest NPU \param pinned links of that copy, which must be shown
    void Paint(const Part& part, uint32_t copy, const GraphLinks& pinned) const;

  private:
    using Places = std::map<uint32_t, Canvas::Point>;

    /// What Paint is drawing.
    struct Subject
    {
        const Part& part;
        uint32_t copy;
        GraphLinks links;
        const GraphLinks& pinned;
    };

    bool IsRingOrLine(uint32_t d) const;
    void Join(const GraphLink& link,
              const std::string& role,
              const Places& places,
              std::array<uint32_t, 2> ends,
              double bend = 0) const;
    /// Marks the gaps too. \return the places of those of so many nodes that are shown
    Places ArrangeInCircle(uint32_t count, const std::set<size_t>& pinned, double& height) const;
    void PaintNpuCircle(const Subject& subject) const;
    /// The first dimension runs across, and the next, if there is one, down.
    void PaintGrid(const Subject& subject) const;
    void PaintDragonfly(const Subject& subject) const;

    const Topology& m_topology;
    const NetworkGraph& m_graph;
    Canvas& m_canvas;
};

} // namespace ns3::themis

#endif // THEMIS_TOPOLOGY_PAINTER_H
