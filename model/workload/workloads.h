// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOADS_H
#define THEMIS_WORKLOADS_H

#include "model/core/call.h"
#include "model/core/registry.h"
#include "model/workload/models/kernel-times.h"
#include "model/workload/tasks/lowering.h"
#include "themis-workload.h"

#include "ns3/themis-topology.h"

namespace ns3::themis
{

/// The user's choices for how a workload is made or read.
struct WorkloadOptions
{
    Roofline roofline;              ///< 0 stands for the peak of the network's NPU
    std::optional<bool> byRoofline; ///< whether that times a Chakra trace; by default node by node
    std::string groupsFile;         ///< of a Chakra trace
    std::string header;             ///< for a layer file that has none
    uint64_t eagerBytes =
        65535;              ///< up to which a GOAL schedule's sends do not wait, as in LogGOPSim
    Control control;        ///< of a task program
    double memoryBytes = 0; ///< 0 stands for that of the network's NPU
    std::optional<Generation> generation;                       ///< in place of that NPU's
    std::shared_ptr<const std::vector<MeasuredKernel>> kernels; ///< if the user has timed some
    std::map<std::string, uint32_t> degrees; ///< of parallelism, by a generated model's key
};

/// All that a workload is made for.
struct WorkloadRequest
{
    const Topology& topology;
    uint32_t ranks;
    const WorkloadOptions& options;
};

/// \return those of the network's NPU, as the options describe it
/// \throws InputError if its peaks are unknown
KernelTimes MakeKernelTimes(const WorkloadRequest& request);

/// \param call the workload's name, with its arguments \throws InputError
using WorkloadMaker =
    std::function<std::shared_ptr<const Workload>(const Call& call, const WorkloadRequest&)>;

/// \return the workloads that have names: the module's, and then those that were registered
const Registry<WorkloadMaker>& GetWorkloads();

} // namespace ns3::themis

#endif // THEMIS_WORKLOADS_H
