// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TOPOLOGY_HELPER_H
#define THEMIS_TOPOLOGY_HELPER_H

#include "ns3/ipv4-interface-container.h"
#include "ns3/net-device-container.h"
#include "ns3/node-container.h"
#include "ns3/themis-topology.h"
#include "ns3/trace-helper.h"

#include <map>

namespace ns3::themis
{

/**
 * Sets ns-3's time resolution to picoseconds, and its event scheduler to
 * ns3::themis::RadixScheduler. Call it first in a script. Nothing else in the module changes a
 * global setting.
 */
void ConfigureSimulator();

class Fabric;
class Symmetry;

/// What a fabric has carried so far.
struct FabricCounters
{
    uint64_t packetHops = 0;    ///< data packets times the links that they crossed
    uint64_t ackHops = 0;       ///< the same for ACKs
    uint64_t maxQueueBytes = 0; ///< the most that waited in the output queues of one port
    uint64_t drops = 0;         ///< packets without room, corrupted, or on a failed link
    uint64_t pfcPauses = 0;     ///< pause frames, other than those that only resume
    uint64_t ecnMarks = 0;
    uint64_t retransmissions = 0; ///< packets
    uint64_t trims = 0;           ///< UET packets that were cut to their headers
    uint64_t linkRetries = 0;     ///< replays by links with link-level retry
    uint64_t watchdogTrips = 0;   ///< times that a watchdog has struck

    // RDMA's and UET's payload. When the network is empty, sent is arrived plus dropped.
    uint64_t sentBytes = 0; ///< retransmissions included
    uint64_t arrivedBytes = 0;
    uint64_t droppedBytes = 0; ///< or trimmed

    /// The bytes of any transport's messages, without retransmissions and background traffic, by
    /// the first dimension that a message crosses. A flow counts in each.
    std::vector<uint64_t> payloadBytes;
    std::vector<uint64_t> collectiveBytes; ///< those of collectives, sends and parameter servers
};

/**
 * Builds the nodes, links and switches of a Topology, and gives each NPU a MessageTransport.
 * EnablePcap and EnableAscii write RoCEv2, UET and PFC frames, with times in nanoseconds or finer.
 */
class TopologyHelper : public PcapHelperForDevice, public AsciiTraceHelperForDevice
{
  public:
    explicit TopologyHelper(Topology topology);

    /**
     * Sets an attribute of each object of a type that this helper or its transports create, as
     * Config::SetDefault would but for this network alone. It overrides a controller's preset. If
     * the network has no such object, it has no effect.
     * \param fullName such as "ns3::themis::FabricSwitch::BufferSize" or "ns3::themis::Dcqcn::Gain"
     * \throws InputError for an unknown name or an unfit value, as the next three do
     */
    void SetAttribute(const std::string& fullName, const AttributeValue& value);
    /// Sets an attribute of each ns3::themis::FabricNetDevice. DataRate comes from the topology.
    void SetDeviceAttribute(const std::string& name, const AttributeValue& value);
    /// Sets an attribute of each ns3::themis::FabricSwitch, the ones inside NPUs included.
    void SetSwitchAttribute(const std::string& name, const AttributeValue& value);
    /// Sets an attribute of each transport. One that only another kind has is without effect.
    void SetTransportAttribute(const std::string& name, const AttributeValue& value);

    /// Chooses the NPUs' transport: "rdma", the default; "uet"; or "tcp", with which Install also
    /// calls InstallIp. \throws InputError
    void SetTransport(const std::string& name);

    /// Leaves the NPUs without a transport, so that the script can give them one.
    void OmitTransport();

    /**
     * Builds the network, once. If ns-3's MpiInterface is enabled, every rank must call this. The
     * nodes are then shared out, and only a rank's own have a transport and count in GetCounters.
     * \return the NPUs' nodes, in the order of their numbers
     * \throws InputError if the time resolution is too coarse for the links
     */
    NodeContainer Install();

    /**
     * Makes the fabric one IPv4 subnet, in which NPU n is 10.0.0.0 + n + 1, and gives NPUs that
     * lack it ns-3's Internet stack. Unicast packets then share the queues of collectives: in data
     * class 1 or 2 if the top three bits of their type of service are 1 or 5, and else in class 0.
     * A second call only returns the interfaces.
     */
    Ipv4InterfaceContainer InstallIp();

    /**
     * \param faults as for `--fault`, with times from now; for a straggler, set its
     * NpuApplication's IssueDelay \throws InputError
     */
    void ScheduleFaults(const std::string& faults);

    /**
     * Writes a picture of the topology with its rates, as `--draw` does. It needs no Install.
     * \param path of a .png, .svg or .pdf file; or a folder, for all three and their gnuplot script
     * \throws InputError if there is no gnuplot, and std::runtime_error if it cannot be written
     */
    void Draw(const std::string& path) const;

    /// Install takes the streams from 2^20 on. \return how many were used: one for each node
    int64_t AssignStreams(int64_t stream);

    /// \return the switch nodes of a dimension
    NodeContainer GetSwitches(uint32_t dimension) const;

    /// \return the devices of a dimension, the two ends of each link in turn, an NPU's first
    NetDeviceContainer GetDevices(uint32_t dimension) const;

    /// \throws InputError before Install, and after Simulator::Destroy
    FabricCounters GetCounters() const;

  private:
    friend class Simulation;

    void EnablePcapInternal(std::string prefix,
                            Ptr<NetDevice> device,
                            bool promiscuous,
                            bool explicitFilename) override;
    void EnableAsciiInternal(Ptr<OutputStreamWrapper> stream,
                             std::string prefix,
                             Ptr<NetDevice> device,
                             bool explicitFilename) override;

    /// \throws InputError before Install
    Fabric& GetFabric() const;

    /// Builds only the nodes that represent a symmetry's classes. GetCounters counts those alone.
    NodeContainer Install(const Symmetry& symmetry);
    /// Sizes what follows from the links. \param layered some have retry or credit-based flow
    /// control
    void EquipPorts(bool layered);
    void InstallTransports();

    using Attributes = std::map<std::string, Ptr<const AttributeValue>>;

    Topology m_topology;
    Attributes m_attributes;          ///< by full name
    Attributes m_transportAttributes; ///< by short name, until Install knows the type
    std::string m_transport = "rdma"; ///< empty for none
    std::shared_ptr<Fabric> m_fabric;
    Ipv4InterfaceContainer m_interfaces;
    NodeContainer m_npus;
    std::vector<NodeContainer> m_switches;
    std::vector<NetDeviceContainer> m_devices;
};

} // namespace ns3::themis

#endif // THEMIS_TOPOLOGY_HELPER_H
