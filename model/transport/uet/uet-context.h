// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_CONTEXT_H
#define THEMIS_UET_CONTEXT_H

#include "model/transport/rdma/message-table.h"
#include "uet-connection.h"

namespace ns3::themis
{

class UetTransport;

constexpr uint32_t MAX_ENTROPIES = 1024;

/// What the parts of one UetTransport share. None of it changes once that has joined its node.
struct UetContext : UetSettings
{
    Nic* nic = nullptr;
    Fabric* fabric = nullptr;
    std::shared_ptr<UetNetwork> network;
    const LoadBalancer::Factory* balancers = nullptr;
    uint32_t entropies = 0;
    uint32_t ackBytes = 0;
    uint32_t overhead = 0; ///< of a data packet
    uint32_t retryLimit = 0;
    Tick patience = 0; ///< with a peer that does not answer
    /// Whether SACKs tell of loss; by default, on a path that drops.
    std::optional<bool> readsSacks;
    double secondsPerTick = 0;

    double ToSeconds(Tick time) const
    {
        return static_cast<double>(time) * secondsPerTick;
    }

    Tick ToTicks(double seconds) const
    {
        return static_cast<Tick>(seconds / secondsPerTick);
    }

    /// \return the node's seed for hashes
    uint64_t GetSalt() const
    {
        return fabric->GetNode(nic->GetGraphNode()).GetSalt();
    }

    /// \return one that has an attachment for its fields
    Frame MakeFrame(const UetAddress& address,
                    FrameType type,
                    uint16_t entropy,
                    const UetFields& fields) const
    {
        Frame frame{};
        frame.type = type;
        frame.framing = framing;
        frame.source = address.source;
        frame.destination = address.destination;
        frame.dataClass = address.dataClass;
        frame.queuePair = address.number;
        frame.entropy = entropy;
        frame.payload = type == FrameType::ACK ? GetSizes(framing).ack : GetSizes(framing).control;
        frame.attachment = fabric->uetFields.Allocate();
        fabric->uetFields[frame.attachment] = fields;
        return frame;
    }
};

} // namespace ns3::themis

#endif // THEMIS_UET_CONTEXT_H
