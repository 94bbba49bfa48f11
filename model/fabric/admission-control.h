// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ADMISSION_CONTROL_H
#define THEMIS_ADMISSION_CONTROL_H

#include "link-credits.h"
#include "shared-buffer.h"

namespace ns3::themis
{

/// Decides whether a packet that has to wait gets a place in an output queue, and what is lost if
/// there is none.
class AdmissionControl
{
  public:
    AdmissionControl(NodeContext& node, SharedBuffer& buffer)
        : m_node(node),
          m_buffer(buffer)
    {
    }

    /**
     * Charges a packet to the buffer, which may set a bit of `ingress.pausing`.
     * \param trafficClass of the queue that it would join
     * \return false if it was dropped
     */
    [[gnu::always_inline]] bool Admit(Port& ingress,
                                      Port& egress,
                                      const Frame& packet,
                                      uint8_t trafficClass)
    {
        if (ingress.counted)
        {
            LinkCredits::Hold(ingress, packet);
            return true;
        }
        // A probe is too small to count against its queue's limit, and is most needed when that is
        // full.
        const uint64_t queued =
            packet.type == FrameType::PROBE ? 0 : egress.pairBytes[trafficClass / 2];
        const bool admitted =
            m_buffer.Admit(ingress, packet.trafficClass, packet.GetWireSize(), queued);
        if (m_buffer.settings.copies > 1 &&
            (!admitted || (!m_buffer.settings.perPort && m_buffer.MayTellCopiesApart(ingress))))
        {
            m_node.fabric->BreakSymmetry(
                "a switch's buffer fills, and its ports compete for the rest");
        }
        if (!m_buffer.settings.pfc)
        {
            ++egress.arrivals[trafficClass].arrived;
            egress.arrivals[trafficClass].admitted += admitted;
        }
        return admitted || HandleOverflow(ingress, egress, packet, trafficClass);
    }

    /// Counts, traces and frees a packet that is lost for any reason.
    static void Drop(NodeContext& node, Port& port, const Frame& packet, DropReason reason);

    void Drop(Port& port, const Frame& packet, DropReason reason)
    {
        Drop(m_node, port, packet, reason);
    }

  private:
    /// The policy for a full queue. \return whether the packet is to be queued after all
    bool HandleOverflow(Port& ingress, Port& egress, const Frame& packet, uint8_t trafficClass);
    /// \return whether the packet has taken the place of another, which is dropped
    bool Displace(Port& ingress, Port& egress, const Frame& packet, uint8_t trafficClass);

    NodeContext& m_node;
    SharedBuffer& m_buffer;
};

} // namespace ns3::themis

#endif // THEMIS_ADMISSION_CONTROL_H
