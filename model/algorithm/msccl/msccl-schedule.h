// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_SCHEDULE_H
#define THEMIS_MSCCL_SCHEDULE_H

#include "model/topology/machine.h"

#include "ns3/themis-collective-kind.h"

#include <optional>

namespace ns3::themis
{

/**
 * A collective as an MSCCL file has it. Each GPU has thread blocks that run side by side, and each
 * block does its steps in order. Blocks and steps are numbered through the whole schedule.
 */
struct MscclSchedule
{
    static constexpr uint32_t NONE = ~0U;

    enum Buffer : uint8_t
    {
        INPUT,
        OUTPUT,
        SCRATCH,
    };

    /// Where a run of chunks starts.
    struct Place
    {
        Buffer buffer = INPUT;
        uint32_t offset = NONE;
    };

    /// What a type of step does. It adds up all that it reads and receives.
    struct Operation
    {
        const char* name;
        bool receives;
        bool readsSource;
        bool readsTarget;
        bool stores; ///< at its target
        bool sends;

        bool Reduces() const
        {
            return receives + readsSource + readsTarget > 1;
        }
    };

    static constexpr std::array<Operation, 9> OPERATIONS = {{
        {"nop", false, false, false, false, false},
        {"s", false, true, false, false, true},
        {"r", true, false, false, true, false},
        {"rcs", true, false, false, true, true},
        {"rrc", true, true, false, true, false},
        {"rrs", true, true, false, false, true},
        {"rrcs", true, true, false, true, true},
        {"cpy", false, true, false, true, false},
        {"re", false, true, true, true, false},
    }};

    /// In the order of OPERATIONS.
    enum Type : uint8_t
    {
        NOP,
        SEND,
        RECEIVE,
        RECEIVE_COPY_SEND,
        RECEIVE_REDUCE_COPY,
        RECEIVE_REDUCE_SEND,
        RECEIVE_REDUCE_COPY_SEND,
        COPY,
        REDUCE,
    };

    struct Step
    {
        Type type = NOP;
        bool publishes = false; ///< other blocks can see that it has ended
        Place source{};
        Place target{};
        uint32_t count = 0;        ///< of chunks
        uint32_t number = 0;       ///< within its block, as the file has it
        uint32_t afterId = NONE;   ///< of the block that it names as its dependence
        uint32_t afterStep = NONE; ///< the number of the step there
        uint32_t line = 0;
        uint32_t block = 0;
        // Link fills these in.
        uint32_t awaited = NONE; ///< the step that ends the wait for its dependence
        uint32_t sender = NONE;  ///< the step whose message it receives

        const Operation& Does() const
        {
            return OPERATIONS[type];
        }
    };

    struct Block
    {
        uint32_t gpu = 0;
        uint32_t id = 0;
        uint32_t to = NONE; ///< a GPU
        uint32_t from = NONE;
        uint32_t channel = 0;
        uint32_t firstStep = 0;
        uint32_t steps = 0;
        uint32_t line = 0;
        // Link fills these in.
        uint32_t receiver = NONE; ///< the block that takes its messages, if it has any
        uint32_t sender = NONE;
        /// A dependence ties one of its plain sends to one of another block. No data makes that
        /// necessary, so it is there to order them.
        bool ordered = false;
    };

    struct Gpu
    {
        std::array<uint32_t, 3> lengths{}; ///< in chunks, by Buffer
        uint32_t firstBlock = 0;
        uint32_t blocks = 0;
        uint32_t line = 0; ///< 0 until it has been read
        /// Chunks that go from the input to the output before the blocks start.
        std::vector<std::pair<uint32_t, uint32_t>> copies{};
    };

    std::string path;
    std::string name;
    std::optional<CollectiveKind> kind; ///< none if the file states no result
    uint32_t chunks = 0;                ///< in the larger of the input and the output
    uint32_t channels = 0;
    Protocol protocol = Protocol::SIMPLE;
    bool inPlace = false;
    bool outOfPlace = false;
    uint64_t mostBytes = 0; ///< for which a runtime is to choose it; 0 if it does not say
    std::vector<Gpu> gpus;
    std::vector<Block> blocks;
    std::vector<Step> steps;

    /// Resolves dependences and connections. \throws InputError unless each has its other end
    void Link();

    /// \return the file and a line, to go before a message
    std::string Locate(uint32_t line) const;
    /// \return such as "GPU 2, block 0, step 5 (rrc, line 80)"
    std::string NameStep(uint32_t step) const;
};

/// By MscclSchedule::Buffer.
inline const std::vector<std::string> MSCCL_BUFFER_NAMES = {"i", "o", "s"};

/// By CollectiveKind. No runtime has a barrier.
inline const std::vector<std::string> MSCCL_COLLECTIVE_NAMES = {"allreduce",
                                                                "reduce_scatter",
                                                                "allgather",
                                                                "alltoall",
                                                                "broadcast",
                                                                "reduce",
                                                                "gather",
                                                                "scatter"};

/// The most chunks that the runtimes move in one step, or put into one message.
constexpr uint32_t MSCCL_MAX_COUNT = 71;

/// \return whether each rank has a share of the buffer, at the start or in the end
bool HasShares(CollectiveKind kind);

} // namespace ns3::themis

#endif // THEMIS_MSCCL_SCHEDULE_H
