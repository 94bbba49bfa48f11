// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NSCC_H
#define THEMIS_NSCC_H

#include <cstdint>

namespace ns3::themis
{

/**
 * The window of Ultra Ethernet's network-signal congestion control. It goes by two signals: a mark
 * without delay is for the load balancer to act on, and a mark with delay cuts the window.
 *
 * Sizes are bytes on the wire, and times are seconds.
 */
class Nscc
{
  public:
    /// What follows from the network.
    struct Constants
    {
        /// \param roundTrip of the longest path, when idle \param delay the target for queueing
        Constants(double roundTrip,
                  double bytesPerSecond,
                  double delay,
                  uint32_t payload,
                  uint32_t overhead);

        /// \return the largest window on a path with that round trip
        double GetCeiling(double base) const;

        double rtt;
        double rate;
        double target;
        double packet;       ///< a full one, and the least window
        double proportional; ///< the increase in a round trip, for each second below the target
        double fair;         ///< the increase in a round trip, at or above the target
        double steady;       ///< the increase in a round trip, whatever the signals
        double fast;         ///< the increase for each byte, while nothing queues
    };

    /// \param constants must outlast it
    explicit Nscc(const Constants& constants);

    double GetWindow() const
    {
        return m_window;
    }

    double GetCeiling() const
    {
        return m_ceiling;
    }

    double GetBaseRtt() const
    {
        return m_base;
    }

    double GetAverageDelay() const
    {
        return m_average;
    }

    /// Takes a round trip that was measured. \return its queueing delay
    double Sample(double rtt, bool marked);
    /// \param acked the bytes that have newly arrived \param inFlight after those
    void OnAck(double now, double acked, double delay, bool marked, double inFlight);
    /// \param spared the window need not shrink, since the receiver's credit sees to that link
    void OnNack(double now, double bytes, double rtt, bool spared, double inFlight);
    void OnTimeout(double bytes);
    /// The connection has been idle, which must not pass for a path that lets nothing through.
    void OnRestart();

  private:
    void LowerBase(double rtt);
    void Average(double delay);
    /// Quick adapt: after heavy loss or delay, the window drops to what got through in a period.
    /// \return whether it has acted, or is waiting for the marks from before that to pass
    bool Adapt(double now, bool marked, double delay, double inFlight);
    void Increase(double acked, double delay);
    void Cut(double now);
    void SetWindow(double bytes);

    const Constants* m_constants;
    double m_base;
    double m_ceiling;
    double m_window;
    double m_average = 0;  ///< of the queueing delay
    double m_pending = 0;  ///< increase that is yet to be applied, times the window
    double m_batch = 0;    ///< acknowledged since it last was
    double m_calm = 0;     ///< acknowledged in a row without a queue
    double m_achieved = 0; ///< in this period of quick adapt
    double m_periodEnd = 0;
    double m_toIgnore = 0;
    double m_lastCut = 0;
    double m_lastSteady = 0;
    bool m_fast = false;
    bool m_armed = false; ///< a NACK has come since quick adapt acted
};

} // namespace ns3::themis

#endif // THEMIS_NSCC_H
