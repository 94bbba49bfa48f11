// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PAUSE_TIMERS_H
#define THEMIS_PAUSE_TIMERS_H

#include "admission-control.h"
#include "output-queues.h"

namespace ns3::themis
{

/**
 * The clocks of priority flow control. A pause may hold for a limited time, and then its sender
 * renews it. A watchdog empties a queue that has been paused for too long, which ends a deadlock or
 * a storm of pauses at the price of loss.
 */
class PauseTimers final : public FlowControl::Observer
{
  public:
    struct Settings
    {
        uint16_t quanta = 0;  ///< of 64 bytes, for which a pause holds; 0 until it is lifted
        uint32_t renewal = 0; ///< quanta between two frames; 0 for half of those
        Tick watchdog = 0;    ///< 0 for none
    };

    PauseTimers(NodeContext& node,
                FlowControl& flowControl,
                AdmissionControl& admission,
                OutputQueues& queues)
        : m_node(node),
          m_flowControl(flowControl),
          m_admission(admission),
          m_queues(queues)
    {
    }

    Settings settings;

    /// Handles a port's PAUSE_TIMER event.
    void Ring(Port& port);

  private:
    struct Clocks
    {
        Tick renewAt = NEVER;
        Tick lapseAt = NEVER;
        Tick eventAt = NEVER;
        uint32_t renewals = 0; ///< in a row
        uint8_t watched = 0;   ///< the classes that are paused
        std::array<Tick, TRAFFIC_CLASSES> pausedAt{};
    };

    uint16_t NoteSending(Port& port) override;
    void NotePaused(Port& port, uint16_t quanta) override;

    Clocks& GetClocks(const Port& port);
    /// \return when the watchdog strikes a class, or NEVER
    Tick GetTrip(const Port& port, uint8_t trafficClass);
    void Arm(const Port& port);

    NodeContext& m_node;
    FlowControl& m_flowControl;
    AdmissionControl& m_admission;
    OutputQueues& m_queues;
    std::vector<Clocks> m_clocks; ///< by port
};

} // namespace ns3::themis

#endif // THEMIS_PAUSE_TIMERS_H
