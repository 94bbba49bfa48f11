// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_INTERFERENCE_H
#define THEMIS_INTERFERENCE_H

#include "sensitivity.h"

namespace ns3::themis
{

/**
 * Estimates how the jobs of a cluster slow each other, and what one more would do.
 *
 * A job computes and then sends a burst. On a link that burst meets each other job's for the part
 * of the time that the other is there, and they share the link equally; this is the approximate
 * mean value analysis of a closed queueing network. So jobs that seldom send share an uplink at
 * little cost, and those whose bursts must coincide do not. A host's cores are shared max-min
 * fairly.
 */
class Interference
{
  public:
    /// What would follow if a job ran on some NPUs. A slowdown is a time to accuracy, over that
    /// with no link, core or late NPU to wait for.
    struct Effect
    {
        double slowdown = 0;
        double harm = 0;    ///< what it adds to the slowdowns of the others
        double npuHarm = 0; ///< the same, each multiplied by its job's NPUs
        double cpuLoad = 0; ///< the mean part of its hosts' cores that are then wanted
        double linkLoad =
            0; ///< the part of the time that it keeps its busiest link between switches busy
    };

    /// The arguments must outlive it.
    Interference(const Occupancy& occupancy,
                 const Sensitivities& sensitivities,
                 Footprints& footprints);

    /// \param npus rising; jobs that are on them would make room
    Effect Estimate(const Sensitivity& sensitivity,
                    const Sensitivity::Option& option,
                    const std::vector<uint32_t>& npus);

    /// \return the part of a host's cores that its workers want
    double GetCpuLoad(uint32_t host) const;

    /// \return how many times as long as on a sound and idle link a burst takes up from a switch
    double GetCrowding(uint32_t node) const;

  private:
    /// A job's use of one direction of a link.
    struct Use
    {
        uint32_t link;
        double busyPs;       ///< in an iteration
        double presence = 0; ///< the part of the time that its burst is there
    };

    struct Tenant
    {
        const Sensitivity* sensitivity;
        const Sensitivity::Option* option;
        const std::vector<uint32_t>* npus;
        double fixedPs; ///< of an iteration, whatever the others do
        std::vector<Use> uses;
        double slowdown = 0;
    };

    Tenant MakeTenant(const Sensitivity& sensitivity,
                      const Sensitivity::Option& option,
                      const std::vector<uint32_t>& npus) const;
    /// \return the picoseconds of its iteration if its input were always ready
    double GetPace(const Tenant& tenant) const;
    double GetSlowdown(const Tenant& tenant) const;
    /// \return the picoseconds that a worker's input takes
    double GetInputPs(const Tenant& tenant, uint32_t npu) const;
    /// Brings what a tenant takes of links and cores into line with what the others take.
    void Settle(Tenant& tenant);
    void SetCores(uint32_t npu, double cores);

    const Occupancy& m_occupancy;
    Footprints& m_footprints;
    std::vector<Tenant> m_tenants;
    std::vector<double> m_presence; ///< of all bursts, by direction of a link
    std::vector<double> m_wanted;   ///< cores, by NPU
    std::vector<double> m_shares;   ///< by host, the most cores that a worker gets
};

} // namespace ns3::themis

#endif // THEMIS_INTERFERENCE_H
