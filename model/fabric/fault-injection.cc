// SPDX-License-Identifier: GPL-2.0-only

#include "fault-injection.h"

#include "fabric-switch.h"
#include "ticks.h"

#include "ns3/log.h"
#include "ns3/simulator.h"

#include <set>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisFaultInjection");

namespace
{

class Injector
{
  public:
    Injector(std::vector<Fault> faults, Fabric& fabric)
        : m_faults(std::move(faults)),
          m_fabric(fabric)
    {
    }

    // NOLINTNEXTLINE(performance-unnecessary-value-param): the event's copy keeps it alive.
    static void Toggle(std::shared_ptr<Injector> self, size_t fault, bool on)
    {
        for (uint32_t link : self->m_faults[fault].links)
        {
            self->Update(link, fault, on);
        }
    }

  private:
    struct LinkState
    {
        std::set<size_t> active;
        double ownErrorRate; ///< without faults
    };

    void Update(uint32_t index, size_t fault, bool on)
    {
        const GraphLink& link = m_fabric.GetRoutes().GetNetwork().links[index];
        const Ptr<FabricNetDevice> device =
            m_fabric.GetNode(link.nodes[0]).GetDevice(link.ports[0]);
        LinkState& state =
            m_links.try_emplace(index, LinkState{{}, device->GetErrorRate()}).first->second;
        NS_LOG_INFO("fault " << fault << (on ? " begins on " : " ends on ")
                             << m_fabric.DescribeLink(index));
        on ? void(state.active.insert(fault)) : void(state.active.erase(fault));

        const Fault::Kind kind = m_faults[fault].kind;
        bool any = false;
        double product = 1;
        for (size_t other : state.active)
        {
            if (m_faults[other].kind == kind)
            {
                any = true;
                product *=
                    kind == Fault::Kind::SLOW ? m_faults[other].amount : 1 - m_faults[other].amount;
            }
        }
        if (kind == Fault::Kind::DOWN)
        {
            StaticCast<FabricChannel>(device->GetChannel())->SetUp(!any);
            return;
        }
        for (const Ptr<FabricNetDevice>& end : {device, device->GetPeer()})
        {
            if (kind == Fault::Kind::SLOW)
            {
                end->SetDataRate(
                    std::max<uint64_t>(100,
                                       std::llround(product * static_cast<double>(link.rateBps))));
            }
            else
            {
                end->SetErrorRate(any ? 1 - product * (1 - state.ownErrorRate)
                                      : state.ownErrorRate);
            }
        }
    }

    std::vector<Fault> m_faults;
    Fabric& m_fabric;
    std::map<uint32_t, LinkState> m_links;
};

/// Keeps trains from reserving the links across a time.
void
AnnounceRateChange(Fabric& fabric, const std::vector<uint32_t>& links, const Time& time)
{
    for (uint32_t index : links)
    {
        const GraphLink& link = fabric.GetRoutes().GetNetwork().links[index];
        const Ptr<FabricNetDevice> device = fabric.GetNode(link.nodes[0]).GetDevice(link.ports[0]);
        for (const Ptr<FabricNetDevice>& end : {device, device->GetPeer()})
        {
            end->GetPort().rateChanges.insert(time.GetTimeStep());
        }
    }
}

} // namespace

void
InjectFaults(std::vector<Fault> faults, Fabric& fabric)
{
    for (Fault& fault : faults)
    {
        const auto isFoldedAway = [&](uint32_t link) {
            return !fabric.GetSymmetry().Represents(fabric.GetRoutes().GetNetwork().links[link]);
        };
        fault.links.erase(std::remove_if(fault.links.begin(), fault.links.end(), isFoldedAway),
                          fault.links.end());
    }
    const auto injector = std::make_shared<Injector>(faults, fabric);
    for (size_t i = 0; i < faults.size(); ++i)
    {
        const auto schedule = [&](uint64_t picoseconds, bool on) {
            const Time delay = FromPicoseconds(static_cast<double>(picoseconds));
            Simulator::Schedule(delay, &Injector::Toggle, injector, i, on);
            if (faults[i].kind == Fault::Kind::SLOW)
            {
                AnnounceRateChange(fabric, faults[i].links, Simulator::Now() + delay);
            }
        };
        schedule(faults[i].atPs, true);
        if (faults[i].untilPs)
        {
            schedule(*faults[i].untilPs, false);
        }
    }
}

} // namespace ns3::themis
