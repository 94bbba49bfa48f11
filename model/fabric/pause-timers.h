// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PAUSE_TIMERS_H
#define THEMIS_PAUSE_TIMERS_H

#include "admission-control.h"
#include "output-queues.h"

namespace ns3::themis
{

/**
 * The clocks of priority flow control. A pause may hold for a limited time, and then its sender
 * renews it. A watchdog empties a queue that has been paused for too long, and has it ignore pauses
 * for a while. That ends a deadlock or a storm of pauses, at the price of loss.
 */
class PauseTimers final : public FlowControl::Observer
{
  public:
    struct Settings
    {
        uint16_t quanta = 0;  ///< of 64 bytes, for which a pause holds; 0 until it is lifted
        uint32_t renewal = 0; ///< quanta between two frames; 0 for half of those
        Tick watchdog = 0;    ///< 0 for none
        Tick recovery = 0;    ///< for which pauses are then ignored
    };

    PauseTimers(NodeContext& node,
                FlowControl& flowControl,
                AdmissionControl& admission,
                OutputQueues& queues,
                TrainForwarder& trains)
        : m_node(node),
          m_flowControl(flowControl),
          m_admission(admission),
          m_queues(queues),
          m_trains(trains)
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
        uint32_t renewals = 0;                     ///< in a row
        uint8_t asked = 0;                         ///< the classes that the peer pauses
        uint8_t ignored = 0;                       ///< those whose pauses do not count
        std::array<Tick, TRAFFIC_CLASSES> since{}; ///< that a class is paused, or ignores pauses
    };

    uint16_t NoteSending(Port& port) override;
    uint8_t NotePaused(Port& port, uint8_t classes, uint16_t quanta) override;

    Clocks& GetClocks(const Port& port);
    /// \return when a class is to begin or cease to ignore pauses, or NEVER
    Tick GetChange(const Clocks& clocks, uint8_t trafficClass) const;
    void Trip(Port& port, uint8_t trafficClass);
    void Arm(const Port& port);

    NodeContext& m_node;
    FlowControl& m_flowControl;
    AdmissionControl& m_admission;
    OutputQueues& m_queues;
    TrainForwarder& m_trains;
    std::vector<Clocks> m_clocks; ///< by port
};

} // namespace ns3::themis

#endif // THEMIS_PAUSE_TIMERS_H
