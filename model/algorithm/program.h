// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PROGRAM_H
#define THEMIS_PROGRAM_H

#include "chunk-layout.h"
#include "model/topology/machine.h"

#include <functional>

namespace ns3::themis
{

/// One end of a stream of slices, to or from another rank or a switch that adds and copies.
struct Pipe
{
    static constexpr uint32_t SWITCH = ~0U;

    uint32_t peer = 0;  ///< a rank, or SWITCH
    uint32_t label = 0; ///< below 2^31; it tells apart the pipes from one rank or switch to another

    // With a switch.
    uint32_t dimension = 0;
    uint32_t parts = 0; ///< it adds up one slice from each of so many pipes of this label,
    std::shared_ptr<const std::vector<uint32_t>> targets{}; ///< and sends the sum to these ranks
};

/// Some pipes in a row.
struct PipeSpan
{
    uint32_t first = 0;
    uint32_t count = 0;
};

/// What a lane does with one slice: it adds up what it receives, and sends that on.
struct Action
{
    ByteRange bytes; ///< if there are none, the action is left out
    PipeSpan in{};
    PipeSpan out{};
    bool adds = false;      ///< the rank's own input
    bool keeps = false;     ///< the sum is a part of the rank's result
    uint32_t recipient = 0; ///< in an exchange, the rank for which the input is meant
    // A step may be done in pieces, which within a server are passed on one by one.
    bool beginsStep = true;
    bool endsStep = true;
};

/// Threads of a GPU that do one action after another, beside other lanes.
struct Lane
{
    /// Each has a rate of its own.
    enum class Task
    {
        COPY,
        SEND,      ///< of an exchange
        MULTICAST, ///< it reads or writes memory that the server's switch spans
    };

    std::vector<Pipe> in;
    std::vector<Pipe> out;
    uint64_t actions = 0;
    std::function<Action(uint64_t)> getAction; ///< worked out on demand, since there are millions
    uint32_t channel = 0;
    double share = 1; ///< of a channel's rate
    Task task = Task::COPY;
    /// If not 0, it stays at most so many actions ahead of the next lane of the list. That bounds
    /// what is on its way through a switch, which gives no credits.
    uint64_t lead = 0;
};

/// A collective as each rank's sends, receives and sums. Ranks share one, and never change it.
struct Program
{
    std::function<std::vector<Lane>(uint32_t rank)> listLanes;
    Protocol protocol = Protocol::SIMPLE;
    uint32_t window = 0; ///< slices by which a sender may be ahead of its receiver
    uint32_t channels = 0;
    uint32_t queuePairs = 1; ///< of a pipe between servers
    /// If set, ranks exchange blocks and add nothing up. It gives the bytes from one to another.
    std::function<uint64_t(uint32_t from, uint32_t to)> getBlock;
};

/// What a receiver sends back for a slice that it has taken.
constexpr uint64_t CREDIT_BYTES = 8;

/// In an exchange, the bytes from a rank are numbered from here.
inline uint64_t
GetBlockStart(uint32_t from)
{
    return uint64_t{from} << 41;
}

/// \return a rank's part of a buffer
inline ByteRange
GetRankPart(uint64_t bytes, uint32_t ranks, uint32_t rank)
{
    return {bytes * rank / ranks, bytes * (rank + 1) / ranks};
}

/// \return of how many bytes on the wire one is a flag, or 0
inline uint8_t
GetFlagPeriod(Protocol protocol)
{
    return protocol == Protocol::LL ? 2 : protocol == Protocol::LL128 ? 16 : 0;
}

/// \return the bytes of data, and of their flags
inline uint64_t
AddFlags(uint64_t bytes, Protocol protocol)
{
    return protocol == Protocol::SIMPLE ? bytes : bytes + bytes / (GetFlagPeriod(protocol) - 1);
}

} // namespace ns3::themis

#endif // THEMIS_PROGRAM_H
