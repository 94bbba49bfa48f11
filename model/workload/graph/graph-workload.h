// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GRAPH_WORKLOAD_H
#define THEMIS_GRAPH_WORKLOAD_H

#include "graph.h"

#include "ns3/themis-workload.h"

#include <map>
#include <memory>
#include <string>

namespace ns3::themis
{

struct GoalSchedule;

/// Says with which others a rank takes part in a collective.
struct Grouping
{
    /// Ranks that differ by multiples of a stride.
    struct Digit
    {
        uint32_t stride;
        uint32_t size;
    };

    std::vector<Digit> digits{};   ///< a rank's group differs from it in these alone; lowest first
    std::vector<uint32_t> ranks{}; ///< or else it is this one
    Parallelism parallelism = Parallelism::OTHER; ///< of its collectives, unless they say otherwise

    uint32_t GetSize() const;
    /// \return a number that all members of a rank's group have, and no other rank
    uint32_t Identify(uint32_t rank) const;
    std::vector<uint32_t> List(uint32_t rank) const;
};

/// A workload as a graph of operations for each rank. Ranks that do the same share a graph.
struct GraphWorkload : Workload
{
    /// Collectives, or messages, that are alike.
    struct ProfileRow
    {
        std::string name;
        uint64_t bytes;
        uint32_t ranks;
    };

    /// What is known of a step that was generated from a model's shape.
    struct TrainingFacts
    {
        uint64_t memoryBytes;     ///< of the fullest rank
        std::optional<bool> fits; ///< if the NPU's memory is known
        double tokens;            ///< over all ranks
        double rankTokens;        ///< that one rank has of a sequence
        double flops;             ///< that the model needs for all tokens
        std::string layout;
    };

    std::unique_ptr<WorkloadRun> Start(JobContext& job) const override;

    /// \return the group's index
    uint32_t AddGroup(Grouping grouping, Parallelism parallelism = Parallelism::OTHER);

    /// \param group an index \return a collective, or an empty wait if there is nothing to exchange
    Operation MakeCollective(CollectiveKind kind,
                             uint64_t bytes,
                             uint32_t group,
                             uint8_t priority = 128) const;

    /// Gives the next so many ranks a graph without cycles, and each of its collectives a label.
    void AddSharedGraph(Graph graph, uint32_t ranks);

    std::vector<Graph> graphs;
    std::vector<uint32_t> graphOfRank;
    std::vector<Grouping> groups;
    std::vector<ProfileRow> profile;
    std::optional<TrainingFacts> training;

    /// Collective::sizes of uneven all-to-alls, with the members as their group lists them.
    std::vector<std::shared_ptr<const std::vector<uint64_t>>> tables;

    /// By label, for an all-to-all whose members' inputs differ: each one's, as its group lists
    /// them. Each is dealt out evenly.
    std::map<uint32_t, std::vector<uint64_t>> inputs;
    /// If it is a GOAL schedule, whose messages are matched as it runs.
    std::shared_ptr<const GoalSchedule> ofGoal;
    bool ofFlows = false;    ///< it is a flow file
    bool ofTasks = false;    ///< it is a task program
    bool eagerSends = false; ///< no send waits for its receive
    /// Sends share the communicator of all ranks, where each pair would have its own.
    bool sendsInOneGroup = false;
    /// For each rank, those of its copy of a replicated task program.
    std::vector<std::shared_ptr<const std::vector<std::string>>> calls;
    std::vector<std::string> files; ///< that it was read from
    std::vector<std::string> warnings;
};

/// Makes the profile of a workload whose ranks all have their graphs, which completes it.
/// \throws InputError for an operation beyond the limits
std::shared_ptr<const GraphWorkload> Share(GraphWorkload workload);

/// An NPU whose speed is limited by arithmetic or by its memory, whichever takes longer.
struct Roofline
{
    double flopsPerSecond = 0;
    double bytesPerSecond = 0;

    /// \return picoseconds
    uint64_t GetTime(double flops, double bytes) const;
};

} // namespace ns3::themis

#endif // THEMIS_GRAPH_WORKLOAD_H
