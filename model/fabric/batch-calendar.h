// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_BATCH_CALENDAR_H
#define THEMIS_BATCH_CALENDAR_H

#include "inbox.h"

#include "ns3/event-impl.h"
#include "ns3/ptr.h"

#include <array>

namespace ns3::themis
{

class NodeEventLoop;

/**
 * Runs the batches of all nodes that have the same deadline in one ns-3 event, which costs more
 * than a batch of one or two packets. It also holds what the inboxes of those nodes share.
 */
class BatchCalendar
{
  public:
    /// Has a batch run at a time. \return false if there is no room for that time
    bool Add(NodeEventLoop& loop, Tick clock, Tick time);
    /// Discards all batches, for good.
    void Stop();

    FramePool frames;
    DueFrames due;

  private:
    class Round : public EventImpl
    {
      public:
        Tick time = NEVER; ///< NEVER while it is not scheduled
        std::vector<NodeEventLoop*> loops;

      private:
        void Notify() override;
    };

    static constexpr unsigned ROUND_BITS = 8;

    std::array<Ptr<Round>, 1U << ROUND_BITS> m_rounds; ///< by a hash of the time
};

} // namespace ns3::themis

#endif // THEMIS_BATCH_CALENDAR_H
