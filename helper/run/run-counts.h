// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RUN_COUNTS_H
#define THEMIS_RUN_COUNTS_H

#include "model/transport/flow-tally.h"
#include "model/workload/graph/graph-replay.h"

#include "ns3/themis-topology-helper.h"

namespace ns3::themis
{

/// What one MPI process, or the whole of a simulation, has counted.
struct RunCounts
{
    struct Queue
    {
        uint64_t bytes;
        uint32_t dimension;
        uint32_t device; ///< twice the link's index, and its end
        std::string from;
        std::string to;
    };

    FabricCounters counters;
    /// By dimension, as `counters` has them, but with the parts of bytes that flags leave. So they
    /// add up exactly.
    std::array<MessageTransport::Counters::Payload, MAX_DIMENSIONS> payload{};
    std::vector<Queue> queues; ///< the deepest
    ReplaySums sums;           ///< of a run's only job, if its workload is one of graphs
    FlowTally flows;           ///< ListSums and Add leave it out
    /// Of its messages, so that iterations add the same only if those take as long.
    long double flowTimePs = 0;
    uint64_t unfinished = 0; ///< jobs
    uint64_t simulatedHops = 0;
    uint64_t reused = 0;   ///< results of collectives, one for each member
    uint32_t skipped = 0;  ///< iterations
    uint64_t replans = 0;  ///< of rank 0
    uint64_t verified = 0; ///< results of collectives, one for each member
    Time completion;
    Time pending; ///< with communication pending anywhere; not merged over MPI processes
    std::string failure;

    void AddPayload(const MessageTransport& transport);
    /// Adds what the collectives that were reused would have counted.
    void AddReused(uint64_t parts, const BlockGauge::Traffic& traffic);
    /// \return all that adds up, always in the same order
    std::vector<long double> ListSums() const;
    /// Adds so many times what ListSums gave.
    void Add(const std::vector<long double>& values, uint32_t times = 1);
};

std::vector<RunCounts::Queue> ListDeepestQueues(Fabric& fabric);

/// Every MPI process must call this.
RunCounts MergeRanks(RunCounts own);

} // namespace ns3::themis

#endif // THEMIS_RUN_COUNTS_H
