// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-channel.h"

#include "fabric-switch.h"

#include "ns3/boolean.h"
#include "ns3/log.h"
#include "ns3/simulator.h"
#include "ns3/uinteger.h"

#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisFabricChannel");
NS_OBJECT_ENSURE_REGISTERED(FabricChannel);

TypeId
FabricChannel::GetTypeId()
{
    constexpr uint32_t FIXED = TypeId::ATTR_GET | TypeId::ATTR_CONSTRUCT;
    static TypeId tid =
        TypeId("ns3::themis::FabricChannel")
            .SetParent<Channel>()
            .SetGroupName("Themis")
            .AddConstructor<FabricChannel>()
            .AddAttribute("Delay",
                          "The time that a bit takes from one end of the link to the other.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&FabricChannel::SetDelay, &FabricChannel::GetDelay),
                          MakeTimeChecker(Time(0)))
            .AddAttribute("Up",
                          "Whether the link works. Set it to false to make the link fail and lose "
                          "all that arrives, and to true to repair it.",
                          TypeId::ATTR_GET | TypeId::ATTR_SET,
                          BooleanValue(true),
                          MakeBooleanAccessor(&FabricChannel::SetUp, &FabricChannel::IsUp),
                          MakeBooleanChecker())
            .AddAttribute("RerouteDelay",
                          "The time from the link's failure or repair until the routes of all "
                          "nodes take account of it.",
                          TimeValue(MicroSeconds(500)),
                          MakeTimeAccessor(&FabricChannel::m_rerouteDelay),
                          MakeTimeChecker(Time(0), Days(1)))
            .AddAttribute("Retry",
                          "Whether every Ethernet link has link-level retry, and so replays what "
                          "it corrupts. A dimension's retry=1 asks for that in one dimension.",
                          FIXED,
                          BooleanValue(false),
                          MakeBooleanAccessor(&FabricChannel::m_retry),
                          MakeBooleanChecker())
            .AddAttribute(
                "Replays",
                "With link-level retry, how often a frame is replayed before the link gives it up.",
                FIXED,
                UintegerValue(16),
                MakeUintegerAccessor(&FabricChannel::m_replays),
                MakeUintegerChecker<uint8_t>(1, 255))
            .AddAttribute(
                "Cbfc",
                "Whether every Ethernet link has credit-based flow control, in place of PFC, "
                "trimming or drops. A dimension's flow=cbfc asks for that in one dimension.",
                FIXED,
                BooleanValue(false),
                MakeBooleanAccessor(&FabricChannel::m_cbfc),
                MakeBooleanChecker())
            .AddAttribute("CreditBytes",
                          "With credit-based flow control, the room that a link's receiver has for "
                          "each traffic class. 0 means twice what the link's full rate needs.",
                          FIXED,
                          UintegerValue(0),
                          MakeUintegerAccessor(&FabricChannel::m_creditBytes),
                          MakeUintegerChecker<uint64_t>(0, 1ULL << 40));
    return tid;
}

FabricChannel::FabricChannel() = default;

FabricChannel::~FabricChannel() = default;

void
FabricChannel::Connect(Ptr<FabricNetDevice> a, Ptr<FabricNetDevice> b, uint32_t link)
{
    m_link = link;
    m_devices = {a, b};
    a->Attach(this, b);
    b->Attach(this, a);
    SetDelay(m_delay);
}

bool
FabricChannel::HasLinkLayer() const
{
    return m_retry || m_cbfc;
}

void
FabricChannel::EnableLinkLayer(bool retry, bool cbfc)
{
    for (const auto& device : m_devices)
    {
        Port& port = device->GetPort();
        port.replays = retry || (m_retry && !port.credits) ? m_replays : 0;
        if ((cbfc || m_cbfc) && !port.credits)
        {
            LinkCredits::Enable(port, m_creditBytes);
        }
    }
}

void
FabricChannel::SetUp(bool up)
{
    if (m_devices[0] && std::exchange(m_up, up) != up)
    {
        NS_LOG_INFO(m_devices[0]->GetPort().owner->GetFabric().DescribeLink(m_link)
                    << (up ? " is repaired" : " fails"));
        m_devices[0]->SetLinkUp(up);
        m_devices[1]->SetLinkUp(up);
        Simulator::Schedule(m_rerouteDelay, &FabricChannel::Reroute, this, up);
    }
}

bool
FabricChannel::IsUp() const
{
    return m_up;
}

void
FabricChannel::Reroute(bool up)
{
    m_devices[0]->GetPort().owner->GetFabric().SetUsable(m_link, up);
}

void
FabricChannel::SetDelay(Time delay)
{
    m_delay = delay;
    for (const auto& device : m_devices)
    {
        if (device)
        {
            Port& port = device->GetPort();
            NS_ABORT_MSG_IF(port.remote && delay.GetTimeStep() < port.delay,
                            "a link between two processes of a simulation cannot be made shorter");
            port.owner->StopTrains(port);
            port.delay = delay.GetTimeStep();
            port.NoteLinkChange();
            port.owner->GetLoop().UpdateSlack();
        }
    }
}

Time
FabricChannel::GetDelay() const
{
    return m_delay;
}

std::size_t
FabricChannel::GetNDevices() const
{
    return m_devices[0] ? m_devices.size() : 0;
}

Ptr<NetDevice>
FabricChannel::GetDevice(std::size_t i) const
{
    return m_devices.at(i);
}

void
FabricChannel::DoDispose()
{
    m_devices = {};
    Channel::DoDispose();
}

bool
HasLinkLayer(const Topology& topology)
{
    bool found = false;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        found = found || topology.GetDimension(d).retry || topology.GetDimension(d).cbfc;
    }
    return found;
}

} // namespace ns3::themis
