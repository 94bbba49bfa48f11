// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RATE_AGREEMENT_H
#define THEMIS_RATE_AGREEMENT_H

#include "model/collective/control-all-reduce.h"

#include <map>

namespace ns3::themis
{

/**
 * One NPU's part in how the members of a communicator agree on the rates that dimensions deliver.
 *
 * In an exchange each member gives what it has measured, and all learn the two slowest groups
 * of each level, since a stage is as slow as its slowest member. All then apply the same rule to
 * the same numbers, and so come to the same plan.
 */
class RateAgreement
{
  public:
    using Listener = std::function<void(const std::optional<Outlook>&)>;
    using Measurer = std::function<void(const std::vector<Readings>&)>;

    RateAgreement(CollectiveEngine& engine, const Executor::Order& first);

    /**
     * Enters the next collective, and starts the last exchange of the one before if that is due.
     * \param listener gets the outlook that all members start it with, if they have one; perhaps at
     * once \return its number here
     */
    uint64_t Join(Listener listener);
    /// Starts a collective's last exchange, whose result is for the next, unless it has begun.
    void HandOver(uint64_t collective);
    /// \param number of the exchange within the collective, from 1
    /// \param listener gets each level's readings, in an event of its own
    void Exchange(uint64_t collective, uint32_t number, Measurer listener);

    ControlAllReduce allReduce;

    Outlook followed; ///< by the plan that this NPU last took up

  private:
    void Settle(uint64_t collective, const std::vector<Readings>& measured);

    CollectiveEngine& m_engine;
    std::shared_ptr<const Hierarchy> m_members;
    uint32_t m_rank;

    uint64_t m_joined = 0;
    uint64_t m_handedOver = 0;
    uint64_t m_settled = 0; ///< last exchanges that have gone into m_outlook
    Outlook m_outlook;
    std::map<uint64_t, std::vector<Readings>> m_early; ///< outcomes that overtook an earlier one
    std::map<uint64_t, Listener> m_starters;           ///< by collective
};

} // namespace ns3::themis

#endif // THEMIS_RATE_AGREEMENT_H
