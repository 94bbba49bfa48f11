// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOAD_UNROLLED_H
#define THEMIS_WORKLOAD_UNROLLED_H

#include "model/cluster/job.h"
#include "model/workload/graph/graph-workload.h"

namespace ns3::themis
{

/// Of all ranks together, in what is written. It is also about as much as can be read back.
constexpr uint64_t MAX_EXPORTED_OPERATIONS = 10'000'000;

/// \throws InputError if so many are beyond the limit
void CheckExported(double operations);

/// All iterations of one of a job's graphs, at the job's compute scale.
struct UnrolledGraph
{
    struct Node
    {
        Operation operation;
        uint32_t index;              ///< in the job's graph; NONE for the start of an iteration
        std::vector<uint32_t> needs; ///< earlier nodes
    };

    /// The checks of a task program take no part in its data, and become empty waits.
    UnrolledGraph(const Job& job, uint32_t graph);

    std::vector<Node> nodes;
};

/// \return one for each of the job's graphs \throws InputError beyond the limit
std::vector<UnrolledGraph> UnrollGraphs(const Job& job);

} // namespace ns3::themis

#endif // THEMIS_WORKLOAD_UNROLLED_H
