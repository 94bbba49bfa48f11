// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ALLOCATOR_H
#define THEMIS_ALLOCATOR_H

#include "placement.h"

namespace ns3::themis
{

/// Knows which job holds which NPUs, and keeps every placement away from what has failed.
class Allocator
{
  public:
    using Npus = std::vector<uint32_t>;

    /// \param health null if nothing is watched
    Allocator(uint32_t npus, const Hosts& hosts, const Health* health);

    uint32_t CountFree() const
    {
        return m_free;
    }

    /// \return where a job can start now, if it can
    std::optional<Assignment> Place(const Job& job, const Placement& placement) const;
    /// \return other NPUs for a running job, or none
    Npus Move(const Occupancy::Running& job, uint32_t iterations, const Mover& mover) const;
    /// \return why a job would not fit even on the idle cluster, or nothing if it would
    std::string DescribeObstacle(const Job& job) const;

    /// The job runs on the NPUs of its assignment.
    void Add(const Occupancy::Running& job);
    void Remove(const Occupancy::Running& job);

    /// Says whether a running job can be stopped to make room.
    void SetYielding(const Occupancy::Running& job, bool yields);

    /// Keeps NPUs from other jobs, now or once they are vacated; or gives them up again.
    void Claim(const Npus& npus, bool claimed);

    /// \return the job that holds an NPU, or null
    const Job* GetHolder(uint32_t npu) const
    {
        return m_holders[npu];
    }

  private:
    /// \return the occupancy, with only some NPUs free
    Occupancy Offer(const Npus& npus) const;
    Npus ListFree() const;

    /// Lists an NPU as free, or not, as its holder and its claim say.
    void Update(uint32_t npu);

    std::vector<const Job*> m_holders; ///< by NPU
    std::vector<bool> m_claimed;
    uint32_t m_free = 0;
    Occupancy m_occupancy;
};

} // namespace ns3::themis

#endif // THEMIS_ALLOCATOR_H
