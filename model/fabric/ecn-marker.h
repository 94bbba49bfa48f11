// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ECN_MARKER_H
#define THEMIS_ECN_MARKER_H

#include "node-context.h"
#include "queue-level.h"
#include "shared-buffer.h"

namespace ns3::themis
{

/**
 * Decides which data packets get an ECN mark, by the queue that they leave behind: as RED does for
 * ECT(0), which DCQCN sends, and at a single threshold for ECT(1), which DCTCP sends. UET has a
 * ramp of its own, in Port::uet.
 */
class EcnMarker
{
  public:
    struct Settings
    {
        QueueLevel min;
        QueueLevel max;
        QueueLevel step;
        double probability = 0; ///< just below `max`
    };

    EcnMarker(NodeContext& node, const SharedBuffer& buffer)
        : m_node(node),
          m_buffer(buffer)
    {
    }

    /// Counts the mark too. \pre the packet has ECT
    /// \param queued the wire bytes that wait behind the packet
    [[gnu::always_inline]] bool ShouldMark(Port& port, const Frame& packet, uint64_t queued)
    {
        if (packet.IsUet())
        {
            // It counts as it finishes leaving. By then a standing queue has gained one packet.
            const double wait =
                static_cast<double>(queued + packet.GetWireSize()) * port.ticksPerByte;
            return wait > port.uet.markFrom && queued > 0 && !(packet.flags & Frame::CONGESTION) &&
                   DecideForUet(port, packet, wait);
        }
        return !(packet.flags & Frame::CONGESTION) &&
               static_cast<double>(queued) * port.ticksPerByte >
                   GetRange(port, packet.ecn == 2).first &&
               Decide(port, packet, queued);
    }

    /// \return the ticks of queue up to which no packet is marked
    double GetThreshold(const Port& port) const
    {
        return std::min(GetRange(port, false).first, GetRange(port, true).first);
    }

    Settings settings;

  private:
    /// \return the ticks of queue at which marking starts, and from which it is certain
    std::pair<double, double> GetRange(const Port& port, bool step) const;
    /// ShouldMark, for a queue that is long enough.
    bool Decide(Port& port, const Frame& packet, uint64_t queued);
    bool DecideForUet(Port& port, const Frame& packet, double wait);

    NodeContext& m_node;
    const SharedBuffer& m_buffer;
};

[[gnu::always_inline]] inline std::pair<double, double>
EcnMarker::GetRange(const Port& port, bool step) const
{
    const QueueLevel& start = step ? settings.step : settings.min;
    const QueueLevel& end = step ? settings.step : settings.max;
    const double low = start.GetTicks(port.ticksPerByte);
    const double high = end.GetTicks(port.ticksPerByte);
    // Marks must come before pauses and drops, however fast the port.
    const double ceiling = m_buffer.GetDepth() / 2 * port.ticksPerByte;
    if (!start.yields || low <= ceiling)
    {
        return {low, high};
    }
    return {ceiling, end.yields ? high * ceiling / low : high};
}

} // namespace ns3::themis

#endif // THEMIS_ECN_MARKER_H
