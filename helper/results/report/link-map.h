// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LINK_MAP_H
#define THEMIS_LINK_MAP_H

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

namespace ns3::themis
{

/// In a run's folder.
inline const std::string LINK_MAP_FILE = "link-map.json";

/**
 * A run's network as the report draws it, with what the links carried. Its size does not grow with
 * the network's, and it needs no topology to be drawn again. The members' names are the keys of its
 * file.
 */
struct LinkMap
{
    /// One direction of a link, over the whole run.
    struct Way
    {
        std::string from;
        std::string to;
        uint32_t dimension = 0; ///< from 1
        double load = 0;        ///< the part of the time for which it was sending
        uint64_t bytes = 0;     ///< on the wire
        uint64_t queue = 0;     ///< bytes, at its deepest
    };

    /// The first of the ways that are equally bad by some measure.
    struct Worst
    {
        Way way;
        uint64_t others = 0;
    };

    struct Node
    {
        std::string kind; ///< "npu", "box", or "gap" for nodes that are left out
        std::string label;
        std::array<int, 2> place{}; ///< in pixels
    };

    /// All links between two nodes.
    struct Line
    {
        std::array<std::array<int, 2>, 2> ends{};
        int bend = 0; ///< how far its middle lies to the left of its way
        uint64_t links = 0;
        /// Of the ways that leave each end, the busiest; and the deepest, if that is another.
        std::array<std::vector<Way>, 2> ways{};
    };

    struct Picture
    {
        std::string caption;
        std::vector<Node> nodes;
        std::vector<Line> lines;
    };

    /// All ways of a dimension, drawn or not. They are sorted from the worst down and cut into
    /// equal shares, and each share gives its worst.
    struct Spread
    {
        uint32_t dimension = 0; ///< from 1
        uint64_t ways = 0;
        double meanLoad = 0;
        std::vector<double> loads;
        std::vector<double> queues;
    };

    /// A dimension, two that make a grid, or a whole edge list.
    struct Part
    {
        std::vector<std::string> titles;
        uint32_t copies = 0;
        uint32_t shownCopies = 0;
        std::vector<Picture> pictures;
        std::vector<Spread> spreads;
    };

    double spanNs = 0; ///< of which the loads are parts
    std::vector<Part> parts;
    std::vector<Worst> busiest; ///< of the whole network, the worst first
    std::vector<Worst> deepest;
};

/// \return the text of its file
std::string SpellLinkMap(const LinkMap& map);

/// \param folder a run's \return nothing if that has no map, or the file is not as it was written
std::optional<LinkMap> ReadLinkMap(const std::filesystem::path& folder);

} // namespace ns3::themis

#endif // THEMIS_LINK_MAP_H
