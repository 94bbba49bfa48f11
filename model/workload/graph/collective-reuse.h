// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_COLLECTIVE_REUSE_H
#define THEMIS_COLLECTIVE_REUSE_H

#include "block-gauge.h"
#include "graph-binding.h"
#include "model/schedule/plan.h"

namespace ns3::themis
{

/**
 * Gives a collective the outcome that packets gave it before, when all that this depends on is the
 * same. That is so if its members are a whole block of the lowest dimensions, they all issue it in
 * one instant, the block's links are quiet and their ports in the same state, and nothing else can
 * touch those links until they are quiet again. Any other collective runs on packets.
 */
class CollectiveReuse
{
  public:
    /// \param workload its rank n is on NPU n. Nothing else runs, and no link changes or loses
    /// packets. \param controlled whether links without credits have congestion control
    CollectiveReuse(const GraphWorkload& workload, Fabric& fabric, bool controlled);

    /**
     * Issues an NPU's part in a collective, in this instant.
     * \param lead how long after its end the NPU issues the next, at the least. It must have no
     * other pending, and start none before that.
     */
    void Issue(NpuApplication& npu,
               const Collective& collective,
               const Time& lead,
               std::function<void()> done);

    uint64_t reusedParts = 0;          ///< one for each member of each collective
    BlockGauge::Traffic reusedTraffic; ///< that their packets would have been

  private:
    struct Member
    {
        NpuApplication* npu;
        Collective collective;
        Time lead;
        std::function<void()> done;
    };

    /// Its times count from the issue.
    struct Outcome
    {
        std::vector<Time> ends; ///< of the members, in the order of their NPUs
        Time quiet{};
        BlockGauge::Traffic traffic{};
    };

    /// A plan, which has the members; its priority; and the ports' habits.
    using Key = std::tuple<std::shared_ptr<const Plan>, uint8_t, std::vector<uint64_t>>;

    struct Block
    {
        BlockGauge gauge;
        std::vector<Member> arrived{}; ///< in this instant
        std::map<Key, Outcome> outcomes{};
    };

    /// A collective that runs on packets, to be remembered.
    struct Recording;

    /// \return null unless these NPUs are a block whose links no others use
    Block* FindBlock(const std::vector<uint32_t>& npus);
    void Resolve(Block* block);
    /// \return false if an NPU may go on before the block would be quiet
    bool Replay(const Outcome& outcome, const std::vector<Member>& members);
    static void Record(Block& block, Key key, const std::vector<Member>& members);

    Fabric& m_fabric;
    std::map<uint32_t, uint32_t> m_dimensions; ///< of the blocks that keep to themselves, by size
    std::map<std::pair<uint32_t, uint32_t>, Block> m_blocks; ///< by first NPU and size
};

/// \return for each operation, the least time from its end until the rank issues a collective that
/// waits for it, or ends its iteration
std::vector<Time> ListLeads(const Graph& graph, const GraphBinding& binding);

} // namespace ns3::themis

#endif // THEMIS_COLLECTIVE_REUSE_H
