// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GRAPH_H
#define THEMIS_GRAPH_H

#include "ns3/themis-collective-kind.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ns3::themis
{

/// The way of dividing a model that some communication is for.
enum class Parallelism : uint8_t
{
    TENSOR,
    PIPELINE,
    DATA,
    EXPERT,
    CONTEXT,
    EMBEDDING, ///< a recommender's tables are spread over the ranks
    OTHER,     ///< or unknown
};

/// In the order of Parallelism.
inline const std::vector<std::string> PARALLELISM_NAMES =
    {"tensor", "pipeline", "data", "expert", "context", "embedding", "other"};

/// One thing that an NPU does.
struct Operation
{
    enum class Type : uint8_t
    {
        // Each of the first four has a unit that does one at a time.
        COMPUTE,
        CPU,
        FROM_HOST,
        TO_HOST,
        WAIT,
        COLLECTIVE,
        SEND,
        RECEIVE,
        FLOW,  ///< a message that nobody receives, and that ends when it is acknowledged
        CHECK, ///< of a task program's calls from `label` on, with 8 bytes for each
    };
    static constexpr size_t UNITS = 4;

    /// Priorities. What holds up the next pass goes before gradients, which have an iteration's
    /// time.
    static constexpr uint8_t URGENT = 64;
    static constexpr uint8_t USUAL = 128;

    Type type = Type::WAIT;
    uint64_t amount = 0; ///< picoseconds, or from COLLECTIVE on, bytes
    CollectiveKind kind{};
    uint32_t group = 0; ///< of a collective, among the workload's
    int32_t peer = 0;   ///< the other end's rank less this one's; or the root's place in the group
    uint32_t label = 0; ///< the same at all ends, and for nothing else between them
    uint32_t row = 0;   ///< in the workload's profile
    uint8_t priority = USUAL;
    bool lingers = false; ///< the next iteration starts without waiting for it
    /// The next operation is compute that starts with this collective. Whatever waits for one of
    /// them waits for both.
    bool accompanied = false;
    uint32_t table = 0; ///< of an uneven all-to-all: its place among the workload's, from 1
    Parallelism parallelism = Parallelism::OTHER;
    uint8_t nic = 0;   ///< of a GOAL schedule's send
    uint16_t lane = 0; ///< in a GOAL schedule, which has these in place of units: its rank's CPU

    bool Communicates() const
    {
        return type >= Type::COLLECTIVE;
    }
};

/// The operations of one iteration on one rank, and what each waits for.
class Graph
{
  public:
    /// Stands for no operation, wherever one may be named.
    static constexpr uint32_t NONE = ~0U;
    static constexpr uint32_t MAX_OPERATIONS = 20'000'000;

    struct Edge
    {
        uint32_t from;
        uint32_t to;
        bool carried; ///< `to` is of the next iteration
        bool onStart; ///< `to` waits only until `from` has started
    };

    /// \return its index \throws InputError beyond the limit
    uint32_t Add(const Operation& operation, const std::vector<uint32_t>& after = {});
    void Order(uint32_t from, uint32_t to, bool carried = false);
    /// Has an operation wait until another has started. Only GOAL schedules may.
    void OrderStarts(uint32_t from, uint32_t to);

    /// Call this once all is added. \return an operation on a cycle, if there is one
    std::optional<uint32_t> Seal();

    /// \return the edges that start at an operation
    std::pair<const Edge*, const Edge*> GetEdges(uint32_t from) const
    {
        return {m_edges.data() + m_firstEdges[from], m_edges.data() + m_firstEdges[from + 1]};
    }

    /// \return for each operation, how many it waits for in the first iteration, or in a later one
    std::vector<uint32_t> CountNeeds(bool first) const;

    /// \return the operations, each after all that it waits for; those behind a cycle are left out
    std::vector<uint32_t> Sort() const;

    /// An order in which graphs are equivalent if they are the same.
    bool operator<(const Graph& other) const;

    std::vector<Operation> operations;

  private:
    std::vector<Edge> m_edges;
    std::vector<uint32_t> m_firstEdges;
};

} // namespace ns3::themis

#endif // THEMIS_GRAPH_H
