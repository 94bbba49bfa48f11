// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CREDIT_PACER_H
#define THEMIS_CREDIT_PACER_H

#include "uet-scheduler.h"

#include <deque>

namespace ns3::themis
{

/// The connections that come in by one link, or by the planes of one dimension, and wait for
/// credit.
struct CreditLine
{
    std::vector<uint32_t> ports;
    std::array<Fifo<UetSink*>, DATA_CLASSES> active; ///< want more
    /// Of each data class: what it was granted while others waited, over its weight.
    std::array<double, DATA_CLASSES> service{};
    Fifo<UetSink*> idle;    ///< get it unasked, while nobody else does
    Tick nextGrant = NEVER; ///< NEVER while it rests

    // Where the network's core can congest, the rate of grants follows its marks and trims.
    double leastRate = 1;
    double rate = 1;   ///< as a part of the ports'
    double marked = 0; ///< the moving average of that share
    double rtt = 0;
    Tick periodEnd = 0;
    uint32_t periods = 0;
    uint32_t rises = 0; ///< periods since the rate last fell
    // The packets of this period.
    uint32_t all = 0;
    uint32_t whole = 0;
    uint32_t marks = 0;
    uint32_t earlyTrims = 0; ///< before the last hop
};

/**
 * Receiver-credit congestion control. A receiver grants its senders, in turn, no more than its link
 * can take, so an incast builds no queue. Grants are running totals, and a lost one is made good by
 * the next.
 */
class CreditPacer
{
  public:
    explicit CreditPacer(const UetContext& context)
        : m_context(context)
    {
    }

    /// Takes note of data, a trimmed packet or a probe, which has come in by a port.
    /// \param wanted the total that it asks for \param needy it shows that its sender has to resend
    /// or wait
    void Hear(UetSink& sink,
              const Frame& packet,
              uint32_t port,
              uint64_t wanted,
              bool needy,
              Tick now);
    void Wake(Tick now);

  private:
    CreditLine& FindLine(uint32_t port);
    /// \return the list whose turn it is, which is empty if none has a connection
    static Fifo<UetSink*>& ChooseList(CreditLine& line);
    void Grant(CreditLine& line, Tick now);
    /// Ends the periods that lie before a time.
    void Adjust(CreditLine& line, Tick now) const;

    const UetContext& m_context;
    std::deque<CreditLine> m_lines;
};

} // namespace ns3::themis

#endif // THEMIS_CREDIT_PACER_H
