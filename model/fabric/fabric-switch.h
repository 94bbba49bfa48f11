// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FABRIC_SWITCH_H
#define THEMIS_FABRIC_SWITCH_H

#include "fabric-net-device.h"
#include "ip-interface.h"
#include "pause-timers.h"
#include "trimmer.h"

namespace ns3::themis
{

/**
 * Stores and forwards the frames of one node, to which it is aggregated. NPUs have one too: it
 * forwards along rings and between dimensions, and its Nic serves the transport.
 *
 * It holds the attributes, and leads each frame that arrives through its parts. The PortSelector
 * picks the output. A frame that cannot leave at once must pass AdmissionControl, which charges it
 * to the SharedBuffer, and FlowControl may then pause its sender. A UET packet on a lossy link
 * passes the Trimmer instead. It waits in the OutputQueues, passes the EcnMarker, and leaves
 * through the Transmitter. At train fidelity the TrainForwarder takes most packets past all that.
 * What the parts know of each link is in its Port.
 */
class FabricSwitch : public Object, private NodeEventLoop::Client
{
  public:
    static inline const std::vector<std::string> FIDELITY_NAMES = {"packet", "train"};

    static TypeId GetTypeId();

    /// Makes this the fabric's next node. It must be aggregated to its Node. \throws InputError
    void Join(std::shared_ptr<Fabric> fabric, int64_t stream);
    void SetStream(int64_t stream);

    /// \return what goes into its hashes
    uint64_t GetSalt() const
    {
        return m_node.salt;
    }

    /// Has it handle single packets as cheaply as at train fidelity. That changes no result.
    void ExpectMingling();
    /// Enlarges the buffer, if need be, until one port's queue can hold its link's round trip.
    void FitBufferToLinks();

    /// Adds the device to this switch's node, as the next port.
    void AddPort(Ptr<FabricNetDevice> device);

    NodeEventLoop& GetLoop()
    {
        return m_node.loop;
    }

    Nic& GetNic()
    {
        return m_nic;
    }

    IpInterface& GetIp()
    {
        return m_ip;
    }

    Fabric& GetFabric() const
    {
        return *m_node.fabric;
    }

    uint32_t GetGraphNode() const
    {
        return m_node.number;
    }

    uint32_t GetNPorts() const
    {
        return m_node.ports.size();
    }

    Port& GetPort(uint32_t port) const
    {
        return *m_node.ports[port];
    }

    Ptr<FabricNetDevice> GetDevice(uint32_t port) const;
    const SharedBuffer& GetBuffer();
    /// \return "npu3", or "switch0"; an edge list's switches keep their numbers
    std::string GetName() const;
    /// \return whether the packets of a connection can overtake each other
    bool Reorders() const;
    bool HasTrains() const;

    /// A failed link loses all that arrives, and forgets its pauses.
    void SetDown(Port& port, bool down);
    /// Goes back to single packets on a port. Call it before changing the port.
    void StopTrains(Port& port);
    /// Routes have changed.
    void Refresh();

    /// Puts on a port's wire what a remote neighbour has sent.
    void Import(Port& port, const Wire::Entry& run, bool express);
    /// Takes what was given to Boundary::SendOutOfBand.
    void ImportOutOfBand(const std::string& bytes);

  private:
    void DoDispose() override;

    template <auto Member, typename Value>
    void SetBufferSetting(Value value);
    template <auto Member, typename Value>
    Value GetBufferSetting() const;

    void RunBatch(Tick until) override;
    Tick SurveyLinks() override;
    void Prefetch(Tick until);
    /// Runs the frames of the inbox up to a time, and the events that come before the last.
    void RunInbox(Tick until);
    void RunEvent();

    // Each pair takes the next frame off a wire, and handles a frame from there or from the inbox.
    void Receive(Port& port);
    void Receive(Port& port, const Frame& packet);
    void ReceiveExpress(Port& port);
    void ReceiveExpress(Port& port, Frame frame);
    /// \return whether an impaired link loses the frame; it may also lose some of its repeats
    bool LosesExpress(Port& port, Frame& frame);
    /// Breaks the symmetry if a frame comes in the same instant as another for the same NPU.
    void WatchForTie(const Frame& frame);
    void ReceivePause(Port& port, const Frame& pause);
    void Forward(Port& ingress, const Frame& packet);
    void Forward(Port& ingress, Port& egress, const Frame& packet);
    /// Forwards a copy of a probe on every path that data may have taken.
    void Replicate(Port& ingress, const Frame& probe);

    // Some parts refer to later ones, which they do not use until all are built.
    NodeContext m_node{*this};
    SharedBuffer m_buffer;
    Transmitter m_transmitter{m_node};
    FlowControl m_flowControl{m_node, m_transmitter};
    LinkCredits m_credits{m_node, m_transmitter};
    AdmissionControl m_admission{m_node, m_buffer};
    Nic m_nic{m_node, m_transmitter, m_queues, m_trains};
    OutputQueues
        m_queues{m_node, m_transmitter, m_buffer, m_flowControl, m_credits, m_marker, m_nic};
    Trimmer m_trimmer{m_node, m_admission, m_queues};
    PauseTimers m_pauseTimers{m_node, m_flowControl, m_admission, m_queues, m_trains};
    PortSelector m_selector{m_node};
    EcnMarker m_marker{m_node, m_buffer};
    TrainForwarder m_trains{m_node, m_transmitter, m_selector, m_buffer, m_marker};
    IpInterface m_ip{m_node, m_selector, m_admission, m_queues, m_trains};
    Frame m_inHand{};
    /// It is folded, and the order of its ports is not the same from all NPUs of a class.
    bool m_watchesTies = false;
    std::map<uint32_t, Tick> m_lastArrivals; ///< by destination, if it does
    std::vector<Ptr<FabricNetDevice>> m_devices;

    // Attributes, which Join hands to the parts.
    std::string m_ecnMin;
    std::string m_ecnMax;
    std::string m_ecnStep;
    double m_ecnProbability = 0;
    std::string m_routing;
    Time m_flowletGap;
    uint64_t m_ugalThreshold = 0;
    std::string m_fidelity;
    double m_weight1 = 1;
    double m_weight2 = 1;
    uint64_t m_hostQueueBytes = 0;
    uint16_t m_pauseQuanta = 0;
    uint32_t m_renewalQuanta = 0;
    Time m_watchdog;
    Time m_recovery;
};

} // namespace ns3::themis

#endif // THEMIS_FABRIC_SWITCH_H
