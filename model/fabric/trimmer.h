// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TRIMMER_H
#define THEMIS_TRIMMER_H

#include "admission-control.h"
#include "output-queues.h"

namespace ns3::themis
{

/**
 * Admits UET's packets where nothing holds their sender back. Each port has a private queue for
 * each data class, and one of twice that size for headers, which goes first. A data packet without
 * room is cut to its headers, which tell the receiver of the loss at once.
 */
class Trimmer
{
  public:
    Trimmer(NodeContext& node, AdmissionControl& admission, OutputQueues& queues)
        : m_node(node),
          m_admission(admission),
          m_queues(queues)
    {
    }

    /// Queues, trims or drops a packet that has to wait.
    [[gnu::always_inline]] void Offer(Port& egress, const Frame& packet, uint8_t trafficClass)
    {
        HasRoom(egress, packet, trafficClass)
            ? m_queues.Enqueue(egress, packet, trafficClass, Frame::LOCAL)
            : HandleOverflow(egress, packet, trafficClass);
    }

  private:
    [[gnu::always_inline]] static bool HasRoom(const Port& egress,
                                               const Frame& packet,
                                               uint8_t trafficClass)
    {
        // However slow the port has become, one packet may wait.
        return egress.GetQueuedTicks(trafficClass, packet.GetWireSize() + egress.maxWireBytes) <=
                   (trafficClass < DATA_CLASS ? 2 : 1) * egress.uet.depth ||
               egress.pairBytes[trafficClass / 2] + packet.GetWireSize() <= egress.maxWireBytes;
    }

    void HandleOverflow(Port& egress, const Frame& packet, uint8_t trafficClass);
    /// \param queued it was in the queue until now
    void Reject(Port& egress, Frame packet, uint8_t trafficClass, bool queued);

    NodeContext& m_node;
    AdmissionControl& m_admission;
    OutputQueues& m_queues;
};

} // namespace ns3::themis

#endif // THEMIS_TRIMMER_H
