// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_RUN_H
#define THEMIS_MSCCL_RUN_H

#include "executor.h"
#include "model/algorithm/msccl/msccl-kernel.h"
#include "model/algorithm/msccl/msccl-pattern.h"
#include "model/schedule/stages.h"

#include "ns3/themis-message-transport.h"

namespace ns3::themis
{

class CollectiveEngine;

/**
 * One NPU's part in a stage that an MSCCL file describes.
 *
 * A send ends once its data is in the connection's buffer, and the receiver returns a credit when
 * it has taken that. On a machine a block also pays for each step, and copies at a channel's rate.
 */
class MscclRun : public MscclKernel
{
  public:
    /// What it has from the run of the collective.
    struct Surroundings
    {
        CollectiveEngine& engine;
        const Executor::Order& order;
        const MscclPattern& pattern;
        const StageRole& role;
        MessageTag tag; ///< it has the lower half of the id for itself
        uint64_t turn;  ///< of messages that the file puts in order
        std::shared_ptr<const CollectiveContent> content;
        /// Reports a message of another plan. \return whether it is of this one
        std::function<bool(const Message&, const CollectiveContent&)> agrees;
        std::function<void()> done; ///< called in an event of its own, which may destroy the run
    };

    explicit MscclRun(Surroundings setting);

    void Start();

    /// \return the NPUs that its blocks wait for, each with the step in words
    std::vector<std::pair<uint32_t, std::string>> ListWaits() const;

  private:
    void Perform(const Move& move) override;
    void End() override;

    /// Posts the receive of one of a block's messages, and from there those of all later ones.
    void Listen(uint32_t block, uint64_t number);
    void Copy(const Move& move);
    void EndCopy(const Move& move, bool sent);
    /// \param writing the block has only begun to write the message, as it does within a server
    void Send(const Move& move, bool writing);
    /// Counts off the blocks' end, or a message that has left.
    void Conclude();

    uint32_t GetNpu(uint32_t gpu) const;
    bool IsRemote(uint32_t gpu) const;
    MessageTag GetTag(uint32_t block, uint64_t number, bool credit) const;

    Surroundings m_setting;
    CollectiveEngine& m_engine;
    const GpuCosts& m_costs;
    double m_copyPsPerByte;
    uint32_t m_serverSize;
    std::shared_ptr<CollectiveContent> m_writing; ///< the content of such messages
    uint8_t m_messages = 0;                       ///< that were sent, in their lowest bits
    size_t m_unfinished = 1;
};

} // namespace ns3::themis

#endif // THEMIS_MSCCL_RUN_H
