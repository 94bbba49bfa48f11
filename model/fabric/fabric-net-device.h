// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FABRIC_NET_DEVICE_H
#define THEMIS_FABRIC_NET_DEVICE_H

#include "fabric-channel.h"
#include "fabric-queue.h"

#include "ns3/data-rate.h"
#include "ns3/error-model.h"
#include "ns3/mac48-address.h"
#include "ns3/net-device.h"
#include "ns3/node.h"

namespace ns3::themis
{

/**
 * An Ethernet port of an NPU or a switch. Its node's FabricSwitch moves the frames.
 *
 * A protocol stack does not send through it, but through the device that TopologyHelper::InstallIp
 * adds.
 */
class FabricNetDevice : public NetDevice
{
  public:
    static TypeId GetTypeId();

    /// \return the port, brought up to the present
    Port& GetPort();

    /// \return the trace sources, which the first call makes. The link must be built.
    PortTraces& GetTraces();
    Ptr<FabricNetDevice> GetPeer() const;

    void Attach(Ptr<FabricChannel> channel, Ptr<FabricNetDevice> peer);
    void SetDataRate(DataRate rate);
    DataRate GetDataRate() const;
    void SetErrorRate(double rate);
    double GetErrorRate() const;
    void SetErrorModel(Ptr<ErrorModel> model);
    Ptr<ErrorModel> GetErrorModel() const;
    /// \return whether a frame that arrives is lost to a failed link, or to corruption
    /// \param salt the node's, from which the draws follow
    bool Loses(const Frame& frame, uint64_t salt);
    /// \return whether ErrorRate strikes the next frame
    bool Corrupts(const Frame& frame, uint64_t salt);
    /// \return how many of the next data packets, up to a limit, are sure to arrive intact
    uint32_t CountSpared(uint32_t limit, uint64_t salt);
    /// So many of those have arrived.
    void NoteSpared(uint32_t packets);
    /// For the channel.
    void SetLinkUp(bool up);

    void SetIfIndex(uint32_t index) override;
    uint32_t GetIfIndex() const override;
    Ptr<Channel> GetChannel() const override;
    void SetAddress(Address address) override;
    Address GetAddress() const override;
    bool SetMtu(uint16_t mtu) override;
    uint16_t GetMtu() const override;
    bool IsLinkUp() const override;
    void AddLinkChangeCallback(Callback<void> callback) override;
    bool IsBroadcast() const override;
    Address GetBroadcast() const override;
    bool IsMulticast() const override;
    Address GetMulticast(Ipv4Address group) const override;
    Address GetMulticast(Ipv6Address group) const override;
    bool IsBridge() const override;
    bool IsPointToPoint() const override;
    bool Send(Ptr<Packet> packet, const Address& to, uint16_t protocol) override;
    bool SendFrom(Ptr<Packet> packet,
                  const Address& from,
                  const Address& to,
                  uint16_t protocol) override;
    Ptr<Node> GetNode() const override;
    void SetNode(Ptr<Node> node) override;
    bool NeedsArp() const override;
    void SetReceiveCallback(ReceiveCallback callback) override;
    void SetPromiscReceiveCallback(PromiscReceiveCallback callback) override;
    bool SupportsSendFrom() const override;

  private:
    void DoDispose() override;

    Ptr<FabricQueue> GetQueue() const;
    void UpdateImpairment();
    /// \return whether ErrorRate strikes the frame that has a number among those of its kind
    bool Strikes(bool data, uint64_t number, uint64_t salt) const;

    Port m_port;
    std::unique_ptr<PortTraces> m_traces;
    mutable Ptr<FabricQueue> m_queue; ///< made when it is first asked for
    Ptr<Node> m_node;
    Ptr<FabricChannel> m_channel;
    DataRate m_rate;
    double m_errorRate = 0;
    std::array<uint64_t, 2> m_lossDraws{}; ///< made so far: for other frames, and for data
    uint64_t m_sparedUpTo = 0; ///< the draws for data below this are known to spare their packets
    uint64_t m_sparedSalt = 0; ///< with which that is so
    Ptr<ErrorModel> m_errorModel;
    TracedCallback<> m_linkChanged;
    Mac48Address m_address;
    uint32_t m_ifIndex = 0;
    uint16_t m_mtu = 0;
};

} // namespace ns3::themis

#endif // THEMIS_FABRIC_NET_DEVICE_H
