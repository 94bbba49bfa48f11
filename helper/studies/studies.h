// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_STUDIES_H
#define THEMIS_STUDIES_H

#include "study.h"

namespace ns3::themis
{

/// Reruns the Themis paper's figures, and puts ours beside its own.
void RerunPaper(Study& study, bool allSizes);

/// When Themis helps, when it hurts, and what optimal and adaptive recover.
void CompareSchedulers(Study& study);

/// The schedulers on random networks with faults, controllers and other traffic.
void CompareOnRandomNetworks(Study& study, uint32_t firstSeed, uint32_t networks);

/// What Themis and optimal gain or lose against NCCL, on each real machine.
void CompareWithNccl(Study& study);

/// The tail of the time per token where KV caches share links with the experts' traffic.
void CompareServingPriorities(Study& study);

/// An incast under every congestion controller, and the victim of PFC.
void CompareControllers(Study& study);

/// Whether Themis still matters when the transport balances paths.
void CompareTransports(Study& study);

/// Weak scaling of two task programs, under central and replicated control.
void CompareControl(Study& study);

/// Each is as the flag of themis-sim takes it; the model as --workload does.
struct LayoutQuestion
{
    std::string model;
    std::string topology;
    std::string scheduler;
};

/// Ranks those layouts of a model that fit a machine's memory by the time of a step.
void RankLayouts(Study& study, const LayoutQuestion& question);

} // namespace ns3::themis

#endif // THEMIS_STUDIES_H
