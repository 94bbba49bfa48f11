// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FABRIC_ENDPOINT_H
#define THEMIS_FABRIC_ENDPOINT_H

#include "frame.h"

#include <string>

namespace ns3::themis
{

/// What a Nic needs of the transport above it.
class FabricEndpoint
{
  public:
    virtual ~FabricEndpoint() = default;

    /// Takes a packet that is addressed to this node.
    virtual void Accept(const Frame& packet, uint32_t port, Tick now) = 0;

    /// \return whether Accept would simply count this packet as the next of its connection
    virtual bool IsNext(const Frame& packet, uint32_t port) = 0;

    /// Takes a packet and those that followed it in a train.
    virtual void AcceptTrain(const Frame& first, uint32_t count, uint32_t port, Tick now) = 0;

    /// Takes what the endpoint of a remote node gave to Boundary::SendOutOfBand.
    virtual void AcceptOutOfBand(const std::string& bytes) = 0;

    /// Hints that a port is about to have work. It is called for each depth from 0 to 2 in turn,
    /// and may follow the pointers in what the one before has fetched.
    virtual void Prefetch(uint32_t port, int depth) const = 0;

    /// Answers Nic::RequestWake.
    virtual void Wake(Tick now) = 0;

    /// Hands over the next quantum, if any, for a port that was offered data.
    /// \return whether more is left
    virtual bool Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now) = 0;

    /// The last packet of a run with Run::reports has begun to leave, and will have left at a time.
    virtual void NoteDeparture(const Run& run, Tick time) = 0;

    /// The rate or the delay of one of the node's links may be about to change.
    virtual void NoteLinkChange() = 0;

    /// Routes have changed.
    virtual void Refresh() = 0;
};

} // namespace ns3::themis

#endif // THEMIS_FABRIC_ENDPOINT_H
