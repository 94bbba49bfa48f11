// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_H
#define THEMIS_PLAN_H

#include "model/algorithm/algorithm.h"
#include "model/algorithm/chunk-layout.h"
#include "model/algorithm/member-order.h"
#include "model/algorithm/program.h"
#include "model/topology/framing.h"
#include "outlook.h"

#include <algorithm>

namespace ns3::themis
{

constexpr uint32_t MAX_CHUNKS = 65536;

/// With NpuCosts::spreads, and without.
inline const std::vector<std::string> PATHS_NAMES = {"spread", "hashed"};

/// What an NPU knows of its own hardware.
struct NpuCosts
{
    uint32_t payloadBytes = DEFAULT_PAYLOAD; ///< of a full packet
    uint32_t quantumPackets = 16;            ///< sent of one message before another may overtake it
    double overheadPs = 0;                   ///< before the messages of a step leave
    double reductionPsPerByte = 0;
    double multicastPsPerByte = 0; ///< if set, for all that is received in the first level
    double proxyPs = 0;            ///< on top of the overhead, beyond the first dimension
    Protocol protocol = Protocol::SIMPLE;
    bool spreads = true;   ///< as Message::spread
    bool paced = false;    ///< by congestion control
    bool evenPaths = true; ///< equal paths get like parts of a message, and not all or nothing

    /// \return the picoseconds before the messages of a step in a level leave
    double GetOverhead(const Level& level) const
    {
        return overheadPs + (level.dimension > 0 ? proxyPs : 0);
    }
};

/// One chunk of a collective, and its way through the levels.
struct ChunkPlan
{
    ByteRange bytes;
    /// The levels in the order of a reduce-scatter. An all-gather takes them from last to first.
    std::vector<uint8_t> order;
    Relief relief{};
};

/// One chunk's turn in one level, with one pattern.
struct Stage
{
    const Pattern* pattern;
    CollectiveKind kind; ///< what it does there
    uint8_t level;
    uint8_t scattered;     ///< a bit for each level over which the chunk is divided meanwhile
    uint8_t unreached = 0; ///< a bit for each level in which only the root's place takes part
    bool reversed = false; ///< the pattern runs backwards
    bool last = false;     ///< of its chunk
    uint8_t position = 0;  ///< how many stages of the chunk come before it
    uint32_t chunk = 0;
    uint32_t urgency = 0;  ///< among the stages in flight, a NIC serves the lowest first
    double admittedPs = 0; ///< as predicted

    bool Reduces() const
    {
        return kind == CollectiveKind::REDUCE_SCATTER || kind == CollectiveKind::REDUCE;
    }

    /// \return whether a member keeps what it sends
    bool Copies() const
    {
        return kind == CollectiveKind::ALL_GATHER || kind == CollectiveKind::BROADCAST;
    }
};

/// Which of the stages that wait for a level goes first.
enum class IntraPolicy
{
    FIFO, ///< the one that has waited longest
    SCF,  ///< smallest chunk first, by the bytes held at the start; FIFO among equals
};

/// "fifo" and "scf", in the order of IntraPolicy.
inline const std::vector<std::string> INTRA_NAMES = {"fifo", "scf"};

/// The order of work that all NPUs follow, so that none waits for a stage that a peer puts off.
struct Schedule
{
    /// The next step of a stage.
    struct Send
    {
        uint32_t place; ///< of the stage, among the level's admissions
        double startPs; ///< as predicted
    };

    std::vector<std::vector<Stage>>
        admissions; ///< for each level, its stages in order of admission
    /// For each level, its steps in order. If there are none, the NIC serves the most urgent.
    std::vector<std::vector<Send>> sends;
    /// For each level without such an order, the prediction's. A listed stage counts when sent.
    std::map<size_t, std::vector<Send>> droppedSends;
    std::vector<double> sendingPs; ///< for each level
    double predictedPs = 0;

    /// \return whether every level has an order of steps
    bool KeepsOrder() const
    {
        return std::none_of(sends.begin(), sends.end(), [](const auto& steps) {
            return steps.empty();
        });
    }
};

/**
 * The stages that NPUs may admit before they have agreed how to go on. Its counts are for each
 * level, from the start of the collective. They are taken at one predicted instant, so
 * no stage in an epoch waits for one beyond it.
 */
struct Epoch
{
    /// An NPU exchanges its measured rates once so many of its steps are acknowledged.
    std::vector<uint32_t> exchangeAfter;
    std::vector<uint32_t> ends; ///< of admissions
    uint32_t chunks;            ///< that have started by its end
};

class LatencyModel;
class LinkLoads;

/// All that an NPU needs to run its part of a collective. NPUs share one, and never change it.
struct Plan
{
    CollectiveKind kind{};
    uint64_t bytes =
        0; ///< of a barrier, one for each rank; with `sizes`, the most that a rank sends or gets
    uint32_t root = 0;                                  ///< a rank
    std::shared_ptr<const std::vector<uint64_t>> sizes; ///< of an uneven all-to-all
    std::shared_ptr<const Hierarchy> grid;              ///< of the communicator
    std::shared_ptr<const Hierarchy> hierarchy;         ///< the same, or flattened
    bool snakes = false; ///< the order of a flat group's members snakes through the grid
    std::vector<const Algorithm*> algorithms; ///< for each level
    std::vector<ChunkPlan> chunks;
    uint32_t window = 1; ///< stages in flight in each level
    IntraPolicy intra = IntraPolicy::SCF;
    Schedule schedule;
    double boundPs = 0; ///< as GetLowerBound gives it
    Outlook outlook;    ///< as it was told or measured, with a rate for each dimension
    bool told = false; ///< its rates are of the nominal bandwidths, and not of what the links allow
    Rates taken;       ///< as Collective has it
    std::shared_ptr<LinkLoads> linkLoads; ///< of an edge list

    std::vector<Epoch> epochs;                   ///< none unless it adapts; the last has all stages
    std::shared_ptr<const LatencyModel> nominal; ///< if it adapts, to measure against
    bool worthReplanning = false;                ///< it lasts much longer than an agreement
    NpuCosts costs;                              ///< the settings', with those of the machine
    double launchPs = 0;                         ///< for its channels, on top of the NPU's launch
    std::shared_ptr<const Program> program;      ///< if set, it runs in place of chunks
    std::string algorithmNames;
    std::string description; ///< tells apart any two plans that cannot run against each other

    /// \return whether a level runs an MSCCL file
    bool HasFile() const
    {
        return std::any_of(algorithms.begin(), algorithms.end(), [](const Algorithm* algorithm) {
            return algorithm->file != nullptr;
        });
    }

    /// An epoch ties the levels to each other, which costs time where other collectives hold some
    /// up.
    bool MayChangeMidway() const
    {
        return schedule.KeepsOrder() && taken.empty();
    }
};

/// \return whether a scheduler has a say. The other collectives load each level alike in any order.
inline bool
HasOrders(const Plan& plan)
{
    return plan.kind <= CollectiveKind::ALL_GATHER && !plan.hierarchy->GetLevels().empty();
}

} // namespace ns3::themis

#endif // THEMIS_PLAN_H
