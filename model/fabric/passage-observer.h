// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PASSAGE_OBSERVER_H
#define THEMIS_PASSAGE_OBSERVER_H

#include "port.h"

namespace ns3::themis
{

/// Follows the last packet of each message through the fabric, and hears of losses. It only
/// observes.
class PassageObserver
{
  public:
    /// \return whether a frame is one that NoteQueued and NoteLeaving are told of
    static bool Follows(const Frame& frame, uint8_t flags)
    {
        return (flags & Frame::ENDS_MESSAGE) && frame.type == FrameType::DATA;
    }

    /// It has to wait at a port that may be paused.
    virtual void NoteQueued(const Port& port, const Frame& packet, Tick now) = 0;

    /// The port has put it on its link, and counts it already.
    /// \param start of its first bit \param duration without any replays
    virtual void NoteLeaving(const Port& port, const Frame& packet, Tick start, Tick duration) = 0;

    /// Any packet has been dropped or trimmed at the port by which it was to leave, or on its link.
    /// \param forRoom a queue was full; otherwise the link is at fault
    virtual void NoteLost(const Port& port, const Frame& packet, bool forRoom, Tick now) = 0;

  protected:
    ~PassageObserver() = default;
};

} // namespace ns3::themis

#endif // THEMIS_PASSAGE_OBSERVER_H
