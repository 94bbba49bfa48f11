// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ROUTES_H
#define THEMIS_ROUTES_H

#include "dragonfly.h"
#include "network-graph.h"

#include <map>
#include <optional>
#include <set>
#include <unordered_map>

namespace ns3::themis
{

class ShortestPaths;

/**
 * The ports by which each node reaches each NPU. They follow from coordinates, and from shortest
 * paths in an edge list and in a group of NPUs that has lost a link. Traffic keeps to its
 * dimension, or to its mesh.
 */
class Routes
{
  public:
    explicit Routes(const Topology& topology);

    const Topology& GetTopology() const;
    const NetworkGraph& GetNetwork() const;
    uint32_t GetNPorts(uint32_t node) const;
    const GraphLink& GetLink(uint32_t node, uint32_t port) const;

    /**
     * \param node other than the destination
     * \param destination an NPU, or a switch to which the node is an NPU with a link
     * \return ports of equal cost, until the next call. If failed links leave no path, these are
     *         the ports that it had before, so a packet runs into a failed link and is lost there.
     */
    const std::vector<uint32_t>& ListPorts(uint32_t node, uint32_t destination);

    /// Ports with consecutive numbers.
    struct PortRange
    {
        uint32_t first;
        uint32_t count;
    };

    /// The routes of a switch of a tree, in a few numbers.
    struct TreeRoutes
    {
        // Of the NPUs' numbers, modulo `period`, `count` from `first` on lie below the switch.
        uint32_t period = 0;
        uint32_t first = 0;
        uint32_t count = 0;
        uint32_t perPort = 0;
        uint32_t rails = 0;
        uint32_t downPorts = 0; ///< on each rail
        PortRange up{};
        // A leaf of one rail sends up what is for another: where the NPU's number, modulo
        // `otherRails` if that is not 0, is not `rail`.
        uint32_t otherRails = 0;
        uint32_t rail = 0;

        /// \param destination an NPU
        PortRange Find(uint32_t destination) const
        {
            const uint32_t offset = destination % period - first; // It wraps below the first.
            if (offset >= count || (otherRails != 0 && destination % otherRails != rail))
            {
                return up;
            }
            return {(rails > 1 ? destination % rails * downPorts : 0) + offset / perPort, 1};
        }
    };

    /// \return none unless the node is a switch of a tree, and no link has failed
    std::optional<TreeRoutes> FindTreeRoutes(uint32_t node) const;

    /// \return false if ListPorts gives an NPU one port, whatever the destination
    bool MayBranchAtNpus() const
    {
        return m_branches || !m_failed.empty();
    }

    /// \return the switch of a Switch dimension on which an NPU is; `turn` picks the plane
    uint32_t GetSwitch(uint32_t npu, uint32_t dimension, uint32_t turn) const;

    /// \return the links of one path, in order
    std::vector<const GraphLink*> Trace(uint32_t source, uint32_t destination);

    void SetUsable(uint32_t link, bool usable);
    bool IsUsable(uint32_t node, uint32_t port) const;

    /// \param node a router of a Dragonfly, or an NPU whose next hop is to one
    /// \return whether failures have left it a minimal route through that Dragonfly
    bool HasMinimalRoute(uint32_t node, uint32_t destination) const;

  private:
    TreeRoutes GetTreeRoutes(uint32_t node) const;
    /// Appends the ports that a node has while no link has failed. \pre it is no edge list
    void ListRegularPorts(uint32_t node, uint32_t destination, std::vector<uint32_t>& ports) const;
    void ListHealthyPorts(uint32_t node, uint32_t destination);
    /// \return those ports that start a minimal route of a Dragonfly on which no link has failed
    std::vector<uint32_t> ListIntactPorts(uint32_t node, uint32_t destination) const;
    /// \param last dimension of the mesh \return whether the usual way through it is whole
    bool CrossesMeshAsUsual(uint32_t npu, uint32_t destination, uint32_t last) const;
    /// \return false if the node's island has no path, or needs no search
    bool Search(uint32_t node, uint32_t destination);

    Topology m_topology;
    std::shared_ptr<const NetworkGraph> m_graph;
    std::vector<std::vector<uint32_t>> m_links;          ///< by node and port
    std::vector<std::optional<Dragonfly>> m_dragonflies; ///< by dimension
    std::vector<uint32_t> m_strides;                     ///< of each dimension, and one more
    std::set<uint32_t> m_failed;
    bool m_branches = false;
    std::map<uint32_t, std::shared_ptr<ShortestPaths>> m_damaged; ///< by island; made when needed
    std::shared_ptr<ShortestPaths> m_edgeList;
    std::unordered_map<uint64_t, std::vector<uint32_t>> m_searched; ///< by node and destination
    std::vector<uint32_t> m_ports;
};

} // namespace ns3::themis

#endif // THEMIS_ROUTES_H
