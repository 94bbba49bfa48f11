// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SHORTEST_PATHS_H
#define THEMIS_SHORTEST_PATHS_H

#include "network-graph.h"

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

namespace ns3::themis
{

/**
 * Routes over some of a graph's links. A path is shortest by the NPUs that must forward on it, and
 * then by its count of links. Distances are worked out when first needed. Where no NPU forwards
 * they are kept for switches alone, and shared by the NPUs that hang from the same ones.
 * Paths through one NPU are put together from those. Only longer ones need a search from their
 * destination, which goes little further than the nodes that ask.
 */
class ShortestPaths
{
  public:
    /**
     * \param graph must outlive this
     * \param links indices into it
     * \param npusForward if not, NPUs that only another NPU joins have no path
     */
    ShortestPaths(const NetworkGraph& graph, const std::vector<uint32_t>& links, bool npusForward);

    /// One way out of a node.
    struct Exit
    {
        uint32_t link;
        uint32_t port;
        uint32_t node; ///< that it leads to
    };

    /**
     * \param from another node than `to`
     * \param to an NPU
     * \return the exits that start a shortest path, by port; none if there is no path. In an edge
     *         list, traffic that a server's own switches can carry keeps to those.
     */
    std::vector<Exit> ListExits(uint32_t from, uint32_t to);

    /// \return whether the links and switches alone give no path between two NPUs
    bool NeedsNpus(uint32_t from, uint32_t to) const;

    /// \return whether some connected switches have a link to every NPU of the graph
    bool DoSwitchesJoinAll() const;

    /**
     * \return a number that NPUs share if a switch's paths to them differ in the last link alone;
     *         none if those paths pass through NPUs
     */
    std::optional<uint32_t> FindRack(uint32_t fromSwitch, uint32_t to) const;

  private:
    static constexpr uint32_t NONE = ~0U;

    struct Edge
    {
        Exit exit;
        uint32_t neighbour; ///< index here
    };

    struct Node
    {
        bool npu;
        std::vector<Edge> edges{};
        /// Of a switch: its connected component in the graph without the NPUs.
        uint32_t component = NONE;
        uint32_t place = 0;            ///< in the component
        bool inServer = false;         ///< a switch that joins some of the NPUs, and nothing else
        std::vector<uint32_t> racks{}; ///< of an NPU, one for each component that it has a link to
    };

    /// The switches of one component from which an NPU hangs.
    struct Rack
    {
        uint32_t component;
        std::vector<uint32_t> switches;
        std::vector<uint32_t> distances{}; ///< in links, by place in the component
    };

    /// The costs of the paths to one NPU.
    struct Costs
    {
        std::vector<uint64_t> all;                       ///< by node, once they are many
        std::vector<std::pair<uint32_t, uint64_t>> near; ///< until then of the nearest, by node

        /// \return the highest number if the node is not among them, or has no path
        uint64_t Find(uint32_t node) const;
    };

    void FindComponents();
    void FindRacks();
    void FindServerSwitches();
    std::optional<uint32_t> FindRackIn(uint32_t component, const Node& npu) const;

    /// \return the links from a switch to the nearest of an NPU's switches, or NONE
    uint32_t CountLinks(const Node& from, const Node& to);
    /// \return the links from one NPU to another by switches alone, or NONE
    uint32_t CountDirectLinks(const Node& from, uint32_t to);
    /// \return the links from a node to an NPU, if exactly one other NPU forwards, which may be
    ///         that node; NONE if there is no such path; none if the candidates are too many
    std::optional<uint32_t> CountRelayedLinks(const Node& from, uint32_t to);
    void FindRelays();
    /// \return the costs to an NPU when NPUs forward, of all nodes that are as near as `from`
    const Costs& GetCosts(uint32_t from, uint32_t to);
    /// Forgets all distances if so many more would take too much memory.
    void MakeRoom(size_t bytes);

    /// Leaves those of equally short exits that an edge list's traffic takes.
    void KeepToServer(const Node& from, std::vector<Exit>& exits) const;

    const NetworkGraph& m_graph;
    bool m_npusForward;
    std::unordered_map<uint32_t, uint32_t> m_indices; ///< of nodes
    std::vector<Node> m_nodes;
    std::vector<uint32_t> m_componentSizes;
    std::vector<Rack> m_racks;
    /// By two components, the NPUs that have links to both. It is made when first needed.
    std::optional<std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>>> m_relays;
    bool m_relaysAreMany = false;      ///< too many to list
    std::map<uint32_t, Costs> m_costs; ///< by destination
    std::vector<uint64_t> m_labels;    ///< by node, for a search, which leaves them unreached
    size_t m_keptBytes = 0;
};

} // namespace ns3::themis

#endif // THEMIS_SHORTEST_PATHS_H
