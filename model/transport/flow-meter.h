// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FLOW_METER_H
#define THEMIS_FLOW_METER_H

#include "flow-tally.h"

#include "ns3/themis-message-transport.h"

namespace ns3::themis
{

class Fabric;

/// \return the picoseconds that a message would take with the network to itself
/// \param bytes 0 for an ACK
double TimeAlone(Fabric& fabric, uint32_t from, uint32_t to, uint64_t bytes, uint32_t payload);

/// Tallies the messages between NPUs as they arrive. It must outlive the simulation's last event.
class FlowMeter
{
  public:
    /// \param transports at which it listens
    /// \param block if it lists NPUs, only their messages to each other count, and no flows
    FlowMeter(Fabric& fabric,
              const std::vector<Ptr<MessageTransport>>& transports,
              std::vector<uint32_t> block = {});
    FlowMeter(const FlowMeter&) = delete;

    FlowTally tally;

  private:
    /// A result of TimeAlone. Collectives send the same again and again.
    struct Known
    {
        uint64_t ends = 0;
        uint64_t bytes = 0;
        double picoseconds = 0;
    };

    bool IsCounted(const Message& message) const;
    void NoteSent(const Message& message);
    void NoteArrived(const Message& message);
    double RecallTimeAlone(const Message& message);

    Fabric& m_fabric;
    uint32_t m_npus;
    uint32_t m_payload;
    std::vector<uint32_t> m_block; ///< sorted
    std::vector<Known> m_known;    ///< by a hash
};

} // namespace ns3::themis

#endif // THEMIS_FLOW_METER_H
