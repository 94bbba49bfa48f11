// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RATE_METER_H
#define THEMIS_RATE_METER_H

#include <cstdint>
#include <deque>
#include <functional>
#include <list>

namespace ns3::themis
{

/**
 * Measures the part of its bandwidth that one dimension delivers to one NPU, from when the NPU
 * sent each step and when that was acknowledged. Times are in picoseconds.
 *
 * From a round trip after its sending until its ACK, a step is waiting for the network. Each such
 * moment is charged to the most urgent step that is waiting, as that is the one that the NIC
 * serves. A late peer leaves a mark here only once its buffer for early data is full.
 */
class RateMeter
{
  public:
    struct Sending
    {
        uint64_t rank;     ///< the lowest is the most urgent, and then the oldest
        double roundTrip;  ///< on an idle network
        double nominal;    ///< for which it would occupy the links at their full rate
        double least;      ///< time of sending that tells anything
        double memory;     ///< nominal time of the steps that a reading should cover
        uint32_t messages; ///< that are yet to be acknowledged
    };

  private:
    struct Entry : Sending
    {
        double from; ///< when it starts to wait
        double charged = 0;
    };

  public:
    using Ticket = std::list<Entry>::iterator;

    /// \param countRepairs gives the packets that the NPU has sent again so far
    explicit RateMeter(std::function<uint64_t()> countRepairs)
        : m_countRepairs(std::move(countRepairs))
    {
    }

    Ticket Begin(const Sending& sending, double now);
    /// One of the step's messages is acknowledged.
    /// \param tells false if the NPU's own other work may have held it up
    /// \return whether that was the last
    bool Acknowledge(Ticket ticket, double now, bool tells);

    /// \return the rate of the latest steps, or 0 until enough has been sent to tell
    double Read() const;

  private:
    void Charge(double now);
    /// \return whether packets were sent again since the last call
    bool HasRepaired();

    std::function<uint64_t()> m_countRepairs;
    uint64_t m_repairs = 0;     ///< when a step last took far too long
    std::list<Entry> m_entries; ///< the most urgent first
    std::deque<Entry> m_done;   ///< the latest last
    double m_clock = 0;
};

} // namespace ns3::themis

#endif // THEMIS_RATE_METER_H
