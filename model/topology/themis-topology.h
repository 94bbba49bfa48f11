// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TOPOLOGY_H
#define THEMIS_TOPOLOGY_H

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ns3::themis
{

struct Machine;
struct NetworkGraph;

/// How the NPUs of one dimension are wired.
enum class Wiring
{
    RING,            ///< to two neighbours, with half of the bandwidth each
    FULLY_CONNECTED, ///< to every peer, with an equal share of the bandwidth each
    SWITCH,          ///< to one switch, with all of the bandwidth and half of the latency
    CLOS,            ///< to a leaf switch; each leaf has a link to each spine
    FAT_TREE,        ///< to a leaf of a pod that is wired like CLOS; cores join the pods' spines
    RAIL,            ///< like CLOS, but NPUs that differ in the first dimension share their spines
    MESH,            ///< like RING, but without the link from the last NPU to the first
    DRAGONFLY,       ///< to a router; those of a group are fully connected, and so are the groups
};

/// How data finds its way from one group of a Dragonfly to another.
enum class DragonflyRoute
{
    MINIMAL, ///< over one global link
    VALIANT, ///< each packet by way of a random group
    UGAL,    ///< each packet in whichever of those two ways its router's queues favour
};

/// One dimension of a network.
struct Dimension
{
    Wiring wiring = Wiring::SWITCH;
    uint32_t size = 1;         ///< NPUs that it joins; a dimension of one NPU has no links
    uint64_t bandwidthBps = 0; ///< bits per second that an NPU can send over all of its links here
    /// Picoseconds to a neighbour, or through the top of a tree of switches.
    uint64_t latencyPs = 0;

    // For wirings with switches.
    uint32_t planes = 1; ///< separate copies of the switches, which share the bandwidth equally
    uint32_t leaf = 1;   ///< NPUs on a leaf; the last may have fewer
    uint32_t spines = 1; ///< in a pod
    double oversubscription = 1; ///< a full leaf's rate to its NPUs over that to its spines
    uint32_t pod = 1;            ///< leaves in a pod of a FAT_TREE
    uint32_t cores = 1;          ///< of a FAT_TREE: a multiple of `spines`

    /// Its links have credits, like NVLink: no drop for want of room, and no PFC, ECN or
    /// controller.
    bool credits = false;
    /// Its links are Ethernet's with credit-based flow control: lossless, but with ECN and
    /// controllers.
    bool cbfc = false;
    bool retry = false; ///< its links replay what they corrupt

    /// Of a FAT_TREE: a full pod's rate between leaves and spines over that to the cores.
    double coreOversubscription = 1;

    // The NPUs that differ in the first dimension alone are a server, and each is on another rail.
    /// Of a CLOS or a FAT_TREE: one tree serves all rails, and `leaf` counts whole servers.
    bool sharedLeaves = false;
    /// Of such a tree, or of RAIL: it carries traffic to another rail, which otherwise changes rail
    /// within its server first.
    bool crossesRails = false;

    // A DRAGONFLY has `leaf` NPUs on a router, and `pod` routers in a group.
    uint32_t globalLinks = 1; ///< of a router, at most
    DragonflyRoute route = DragonflyRoute::MINIMAL;

    /// Of a tree: the picoseconds of each link between two switches. The links of the NPUs share
    /// the rest of the latency. With 0, all links have equal parts.
    uint64_t trunkPs = 0;
};

/**
 * A stack of dimensions. NPUs are numbered from 0, the first dimension varying fastest.
 * Dimensions are indexed from 0 in C++, and counted from 1 in messages and results.
 */
class Topology
{
  public:
    /// \throws InputError if the network is beyond the limits that the manual states
    explicit Topology(std::vector<Dimension> dimensions);

    /**
     * \param text a preset's name, a machine such as "DGX-H100(servers=4)", or dimensions such as
     *        "Ring(4,2000Gbps,20ns)_FC(8,1400Gbps,700ns)_Switch(8,400Gbps,1700ns)"
     * \throws InputError
     */
    static Topology Parse(const std::string& text);

    /**
     * Reads an edge list in the format of HPCC and ASTRA-sim. Its NPUs keep their order.
     * \param logicalDimensions their sizes. By default there is one, or two if the file has several
     *        servers. GetDimension then gives what the planner takes each for.
     * \throws InputError with the file and line
     */
    static Topology Read(const std::string& path, std::vector<uint32_t> logicalDimensions = {});

    static std::vector<std::string> GetPresetNames();

    /// \return the name of the preset that this came from, or else the dimensions as Parse reads
    /// them
    const std::string& GetName() const;

    uint32_t GetNNpus() const;
    uint32_t GetNDimensions() const;
    const Dimension& GetDimension(uint32_t dimension) const;

    /// \return the position of an NPU within a dimension
    uint32_t GetCoordinate(uint32_t npu, uint32_t dimension) const;

    /// \return the NPU that differs from npu only in having this coordinate in this dimension
    uint32_t GetPeer(uint32_t npu, uint32_t dimension, uint32_t coordinate) const;

  private:
    friend std::shared_ptr<const NetworkGraph> GetGraph(const Topology& topology);
    friend bool IsEdgeList(const Topology& topology);
    friend double SumBandwidth(const Topology& topology);
    friend std::string GetNpuModel(const Topology& topology);
    friend Topology ScaleBandwidth(const Topology& topology, double efficiency);
    friend Topology AssembleMachine(Machine machine, const std::string& name);
    friend Topology NamePreset(Topology topology, const std::string& name, const char* npuModel);
    friend const Machine* GetMachine(const Topology& topology);

    std::shared_ptr<const NetworkGraph> m_edgeList;
    std::shared_ptr<const Machine> m_machine;
    std::vector<Dimension> m_dimensions;
    std::vector<uint32_t> m_strides; ///< one for each dimension, and then the NPU count
    std::string m_name;
    std::string m_npuModel;
};

} // namespace ns3::themis

#endif // THEMIS_TOPOLOGY_H
