// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CALL_CHECK_H
#define THEMIS_CALL_CHECK_H

#include "control-all-reduce.h"

#include <map>

namespace ns3::themis
{

/**
 * Finds out whether the members of a communicator have made the same calls. Each keeps a running
 * hash, and an all-reduce finds the least and the greatest of their sequences of it. If those
 * differ, where they first do is the first call on which any two members disagree. Only the hashes
 * take room on the wire; the words are for the report.
 */
class CallCheck
{
  public:
    CallCheck(CollectiveEngine& engine, const Hierarchy& members, uint64_t key);

    /// \param calls those since the last check \param done called if all agree; else the run fails
    void Check(const std::vector<std::string>& calls,
               const Time& patience,
               std::function<void()> done);

    /// The checks under way never end, and nobody waits for them.
    void Abandon();

    ControlAllReduce allReduce;

  private:
    void Conclude(uint64_t check, const std::string& outcome);

    CollectiveEngine& m_engine;
    uint64_t m_hash = 0;
    uint64_t m_checks = 0;
    uint64_t m_concluded = 0;                ///< checks
    uint64_t m_agreed = 0;                   ///< calls
    std::map<uint64_t, std::string> m_early; ///< outcomes that overtook an earlier one
    std::map<uint64_t, std::function<void()>> m_callbacks;
};

} // namespace ns3::themis

#endif // THEMIS_CALL_CHECK_H
