// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_COLLECTIVE_H
#define THEMIS_COLLECTIVE_H

#include "ns3/nstime.h"
#include "ns3/themis-collective-kind.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace ns3::themis
{

/**
 * The NPUs that take part in a collective. Copies are cheap.
 *
 * All members must issue a communicator's collectives in the same order. Different communicators
 * are independent. Two objects with the same members and label are the same communicator.
 */
class Communicator
{
  public:
    /// Every NPU of the network.
    Communicator() = default;

    /**
     * \param npus their numbers, in any order; they are ranked in rising order
     * \param label tells apart communicators of the same NPUs
     * \throws InputError if there are none, or one is named twice
     */
    explicit Communicator(std::vector<uint32_t> npus, uint32_t label = 0);

    /// \return the members in rising order, or none for every NPU of the network
    const std::vector<uint32_t>& GetNpus() const;

    uint32_t GetLabel() const;

    /// \return the communicator of the same NPUs with another label, in constant time
    Communicator WithLabel(uint32_t label) const;

  private:
    friend class CollectiveDomain;

    std::shared_ptr<const std::vector<uint32_t>> m_npus;
    uint32_t m_label = 0;
    uint64_t m_hash = 0; ///< of the members, so that using a communicator takes constant time
};

/// A request for one collective operation.
struct Collective
{
    CollectiveKind kind = CollectiveKind::ALL_REDUCE;
    uint64_t bytes = 0; ///< of the whole buffer: a reduce-scatter's input, an all-gather's output
    Communicator communicator{};
    uint8_t priority = 128; ///< NICs serve the lowest first, and equals in the order of issue
    uint8_t dataClass = 0;  ///< of its messages
    uint32_t root = 0;      ///< where there is one: its rank among the members
    /// For an uneven all-to-all of N members, in place of `bytes`: what rank i sends to rank j is
    /// at i x N + j. All members need the whole table, and should share one copy.
    std::shared_ptr<const std::vector<uint64_t>> sizes{};
    /// For each dimension, the part of its bandwidth that other collectives are expected to take
    /// meanwhile, from 0 to 1. The plan takes account of it, so all members must give the same.
    std::vector<double> taken{};
};

/// One end of a message between two members of a communicator. Messages of the same tag between the
/// same two are received in the order of sending.
struct PointToPoint
{
    uint32_t peer = 0;  ///< the rank of the other end among the members
    uint64_t bytes = 0; ///< the same at both ends
    uint32_t tag = 0;
    Communicator communicator{};
    uint8_t priority = 128;
    uint8_t dataClass = 0;
    bool eager = false; ///< a send does not wait for its receive, however large it is
};

/// One NPU's part in a collective, as trace sources report it.
struct CollectiveEvent
{
    using TracedCallback = void (*)(const CollectiveEvent&);

    uint32_t npu;
    uint64_t number; ///< how many collectives the NPU issued before, on any communicator
    CollectiveKind kind;
    uint64_t bytes;
    Time start;
};

/// One chunk's turn in one dimension on one NPU, as trace sources report it.
struct StageEvent
{
    using TracedCallback = void (*)(const StageEvent&);

    uint32_t npu;
    uint64_t collective; ///< its CollectiveEvent::number
    uint32_t chunk;
    uint32_t dimension;
    CollectiveKind kind; ///< what it does there; an all-reduce has two halves
    uint64_t bytes;      ///< that the NPU holds before a reduce-scatter, or after an all-gather
    Time start;
};

/// An NPU of an adaptive collective takes up a plan for other rates.
struct ReplanEvent
{
    using TracedCallback = void (*)(const ReplanEvent&);

    uint32_t npu;
    uint64_t collective;       ///< its CollectiveEvent::number
    uint32_t chunk;            ///< the first that follows the new plan
    std::vector<double> rates; ///< for each dimension, the part of its bandwidth that it delivers
};

/// What the planner makes of a collective, before anything is measured.
struct PlanSummary
{
    Time predicted;         ///< alone on the network
    Time bound;             ///< below which no schedule can do it
    std::string algorithms; ///< such as "ring_direct"
    uint32_t chunks;        ///< or NCCL's channels
    uint32_t window;
    std::string intra;
    std::string choice{}; ///< the same in words, such as "Ring/LL128 on 24 channels"
};

} // namespace ns3::themis

#endif // THEMIS_COLLECTIVE_H
