// SPDX-License-Identifier: GPL-2.0-only

#include "link-retry.h"

#include "fabric-switch.h"

namespace ns3::themis
{

bool
ReplayUntilIntact(Port& port, const Frame& frame)
{
    const Port& peer = *port.peer;
    if (!peer.impaired || port.down)
    {
        return true;
    }
    const Ptr<FabricNetDevice> receiver = peer.owner->GetDevice(peer.index);
    for (uint32_t replays = 0; receiver->Corrupts(frame, peer.owner->GetSalt()); ++replays)
    {
        if (replays == port.replays)
        {
            return false;
        }
        const Tick lost = 2 * port.delay + port.GetSendingTime(frame.GetWireSize());
        port.busyUntil += lost;
        port.busyTicks += lost;
        port.resentTicks += lost;
        port.sentWireBytes += frame.GetWireSize();
        ++port.linkRetries;
    }
    return true;
}

} // namespace ns3::themis
