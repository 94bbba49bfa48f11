// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_PATTERN_H
#define THEMIS_MSCCL_PATTERN_H

#include "model/algorithm/pattern.h"
#include "msccl-schedule.h"

namespace ns3::themis
{

/**
 * An MSCCL file as the pattern of a group. Its thread blocks run in place of the pattern's one
 * step, which only sums up who sends how much to whom.
 */
class MscclPattern : public ListedPattern
{
  public:
    /// \throws InputError if the file is faulty, or deadlocks at any size
    explicit MscclPattern(const std::string& path);
    MscclPattern(const MscclPattern&) = delete;

    const MscclSchedule& GetSchedule() const
    {
        return m_schedule;
    }

    uint32_t GetSize() const
    {
        return m_schedule.gpus.size();
    }

    /// \return what the file says that it does, or else what it proves to do, if anything
    std::optional<CollectiveKind> GetKind() const
    {
        return m_kind;
    }

    /// \return the GPU that takes the part of member 0
    uint32_t GetRoot() const
    {
        return m_root;
    }

    /// \return a hash of all that the file has the GPUs do
    uint64_t GetFingerprint() const
    {
        return m_fingerprint;
    }

    /// \return whether it can stand for a collective. One of no known kind can for any.
    bool Does(CollectiveKind kind) const;

    /// \return why it does not compute a collective, or nothing once it is proved to
    const std::string& FindFault(CollectiveKind kind) const;

  private:
    SendList SumUp() const;

    MscclSchedule m_schedule;
    std::vector<uint32_t> m_order;
    std::optional<CollectiveKind> m_kind;
    uint32_t m_root = 0;
    uint64_t m_fingerprint = 0;
    mutable std::map<CollectiveKind, std::string> m_faults;
};

} // namespace ns3::themis

#endif // THEMIS_MSCCL_PATTERN_H
