// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RDMA_CONFIG_H
#define THEMIS_RDMA_CONFIG_H

#include "connection.h"
#include "model/core/text.h"
#include "model/fabric/fabric-switch.h"

#include "ns3/object-factory.h"

#include <cmath>
#include <optional>

namespace ns3::themis
{

class RdmaTransport;

/// What the parts of one RdmaTransport share. None of it changes once that has joined its node.
struct RdmaConfig
{
    Nic* nic = nullptr;
    Fabric* fabric = nullptr;
    uint32_t ackInterval = 0;           ///< packets
    uint32_t payload = DEFAULT_PAYLOAD; ///< of a full packet
    uint32_t quantumPackets = 1;
    uint32_t trainPackets = 0; ///< the most in one run, or 0 without trains
    bool selective = false;    ///< recovery is selective repeat, not go-back-N
    bool reorders = false;     ///< routing may deliver packets out of order
    bool spreads = false;      ///< switches have equal paths, and keep each connection to one
    bool watched = false;      ///< a watchdog ends any cycle of pauses
    uint32_t retryLimit = 0;
    double ticksPerSecond = 0;
    CongestionControl::Needs needs;
    Time minTimeout;
    std::optional<ObjectFactory> controllers; ///< none without congestion control

    uint64_t GetQuantumBytes() const
    {
        return uint64_t{quantumPackets} * payload;
    }

    double ToSeconds(Tick time) const
    {
        return static_cast<double>(time) / ticksPerSecond;
    }

    /// \return whether a connection may send in bursts, since no controller holds it back
    bool IsFree(const Connection& connection) const
    {
        const CongestionControl* controller = PeekPointer(connection.controller);
        return !controller ||
               (needs.allowsBursts && controller->GetRate() == connection.path.lineRate &&
                std::isinf(controller->GetWindow()));
    }

    /// \return a connection's name, for the log
    std::string Describe(const Connection& connection) const
    {
        return Concat("node ",
                      nic->GetGraphNode(),
                      " to ",
                      connection.peer,
                      ", queue pair ",
                      connection.number);
    }

    Frame MakeFrame(const Connection& connection, FrameType type) const
    {
        Frame frame{};
        frame.type = type;
        frame.source = connection.source;
        frame.destination = connection.destination;
        frame.dataClass = connection.dataClass;
        frame.queuePair = connection.number;
        frame.entropy = connection.entropy;
        return frame;
    }
};

} // namespace ns3::themis

#endif // THEMIS_RDMA_CONFIG_H
