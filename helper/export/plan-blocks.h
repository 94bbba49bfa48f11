// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_BLOCKS_H
#define THEMIS_PLAN_BLOCKS_H

#include "model/algorithm/msccl/msccl-schedule.h"

#include "ns3/themis-error.h"

#include <map>

namespace ns3::themis
{

/// What a runtime's parser and tables hold for one GPU.
struct RuntimeLimits
{
    uint32_t steps; ///< of a block
    uint32_t blocks;
};

/// The runtime launches all blocks, which spin while they wait, one to an SM. An A100 has 108.
constexpr RuntimeLimits MSCCL_LIMITS = {256, 108};
/// All that its tables hold. A GPU with fewer SMs than a file has blocks may hang.
constexpr RuntimeLimits MSCCL_TABLE_LIMITS = {256, 216};
constexpr RuntimeLimits RCCL_LIMITS = {64, 64};
/// Both keep the block of a dependence in a signed byte, and an offset in two.
constexpr uint32_t MAX_AWAITED_BLOCKS = 128;
constexpr uint32_t MAX_RUNTIME_CHUNKS = 32768;

/// what() says which limit a plan is beyond.
class PlanTooLarge : public InputError
{
  public:
    using InputError::InputError;
};

/**
 * Puts steps into thread blocks, and gives each the dependences that its chunks need. It leaves out
 * those that follow from others. Members throw PlanTooLarge as soon as a limit is passed.
 */
class BlockBuilder
{
  public:
    /// A step of the GPU in question.
    struct Mark
    {
        uint32_t block;
        uint32_t step;
    };

    /// The blocks at a connection's two ends.
    struct Ends
    {
        uint32_t sender;
        uint32_t receiver;
    };

    BlockBuilder(uint32_t gpus, RuntimeLimits limits);

    /// \return how many channels two GPUs have left for a connection, at most
    uint32_t CountFreeChannels(uint32_t from, uint32_t to);
    /// \return a new connection, with blocks of its own
    Ends Connect(uint32_t from, uint32_t to);
    /// \return a new block without peers
    uint32_t AddLocalBlock(uint32_t gpu);

    /// \return whether a block can take so many more steps, with a usual number of dependences
    bool HasRoom(uint32_t gpu, uint32_t block, uint32_t steps) const;

    /**
     * \param step with its type, places and count
     * \param region steps of different regions must share no chunk
     * \param after what it must wait for, beside earlier uses of its chunks
     */
    Mark Add(uint32_t gpu,
             uint32_t block,
             MscclSchedule::Step step,
             uint32_t region,
             std::vector<Mark> after);

    /// Fills in the GPUs, blocks, steps and channels of a schedule, and the lengths of its scratch.
    void Finish(MscclSchedule& schedule);

  private:
    /// By block, how many of its steps are sure to have ended.
    using Clock = std::vector<uint16_t>;

    struct Track
    {
        MscclSchedule::Block block;
        std::vector<MscclSchedule::Step> steps{};
        std::vector<Clock> clocks{}; ///< at the end of each but a nop
        bool awaited = false;
    };

    struct Use
    {
        Mark mark;
        MscclSchedule::Place place;
        uint32_t count;
        bool writes;
    };

    struct Device
    {
        std::vector<Track> tracks;
        std::map<uint32_t, std::vector<Use>> uses; ///< by region
        std::vector<uint32_t> loads;               ///< blocks, by channel
        uint32_t elements = 0;
        uint32_t scratch = 0;
    };

    uint32_t AddBlock(uint32_t gpu, uint32_t to, uint32_t from, uint32_t channel);
    void CountElements(Device& device, size_t more) const;
    /// Leaves those marks that follow neither from each other nor from a clock.
    static void Reduce(const Device& device, const Clock& known, std::vector<Mark>& marks);

    RuntimeLimits m_limits;
    std::vector<Device> m_devices;
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> m_nextChannels; ///< by sender and receiver
};

} // namespace ns3::themis

#endif // THEMIS_PLAN_BLOCKS_H
