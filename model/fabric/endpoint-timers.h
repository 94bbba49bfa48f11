// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ENDPOINT_TIMERS_H
#define THEMIS_ENDPOINT_TIMERS_H

#include "frame.h"

#include "ns3/event-id.h"

#include <map>
#include <vector>

namespace ns3::themis
{

class Nic;

/**
 * The retransmission timers of a network's endpoints, one for each protocol of each, on a single
 * ns-3 event. Unlike a node's own events it can be taken back, so a timer that is not needed any
 * more does not move the simulator's clock on after the last packet.
 */
class EndpointTimers
{
  public:
    /// Has a node's endpoint woken at a time, in place of the one that was set before.
    /// \param time NEVER for none; it may lie between the node's time and the simulator's
    /// \param uet which of its two timers
    void Set(Nic& node, Tick time, bool uet = false);

  private:
    void Arm();
    void Ring();

    std::map<std::pair<Tick, uint32_t>, Nic*> m_pending; ///< by time and timer
    std::vector<Tick> m_times;                           ///< by timer
    EventId m_event;
    Tick m_eventTime = NEVER;
};

} // namespace ns3::themis

#endif // THEMIS_ENDPOINT_TIMERS_H
