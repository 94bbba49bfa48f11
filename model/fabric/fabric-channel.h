// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FABRIC_CHANNEL_H
#define THEMIS_FABRIC_CHANNEL_H

#include "ns3/channel.h"
#include "ns3/nstime.h"
#include "ns3/themis-topology.h"

#include <array>

namespace ns3::themis
{

class FabricNetDevice;

/// A full-duplex link between two FabricNetDevices.
class FabricChannel : public Channel
{
  public:
    static TypeId GetTypeId();

    FabricChannel();
    ~FabricChannel() override;

    /// Both must be ports of a FabricSwitch already.
    /// \param link its index in the fabric's graph
    void Connect(Ptr<FabricNetDevice> a, Ptr<FabricNetDevice> b, uint32_t link);

    /// A link that is down loses all that arrives. Routing learns of a change after RerouteDelay.
    void SetUp(bool up);
    bool IsUp() const;

    /// Frames that are under way keep their arrival times, and later ones do not overtake them.
    void SetDelay(Time delay);
    Time GetDelay() const;

    /// \return whether its attributes ask for link-level retry or credits
    bool HasLinkLayer() const;
    /// Turns on what its attributes or the arguments ask for. Call it once the rates, the delay and
    /// the size of frames are set. \throws InputError
    void EnableLinkLayer(bool retry, bool cbfc);

    std::size_t GetNDevices() const override;
    Ptr<NetDevice> GetDevice(std::size_t i) const override;

  private:
    void DoDispose() override;

    void Reroute(bool up);

    Time m_delay;
    Time m_rerouteDelay;
    uint32_t m_link = 0;
    bool m_up = true;
    bool m_retry = false;
    bool m_cbfc = false;
    uint8_t m_replays = 0;
    uint64_t m_creditBytes = 0;
    std::array<Ptr<FabricNetDevice>, 2> m_devices;
};

/// \return whether a dimension asks for link-level retry or credit-based flow control
bool HasLinkLayer(const Topology& topology);

} // namespace ns3::themis

#endif // THEMIS_FABRIC_CHANNEL_H
