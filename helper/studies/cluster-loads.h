// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CLUSTER_LOADS_H
#define THEMIS_CLUSTER_LOADS_H

#include "study.h"

namespace ns3::themis
{

/// A cluster of the placement study.
struct StudyCluster
{
    std::string name;
    std::string topology;
    uint32_t hostNpus;
};

/// A kind of trace for it.
struct StudyLoad
{
    std::string name;
    bool philly;      ///< or else its jobs are made up
    bool pai;         ///< its workers straggle as PAI's did
    bool impaired;    ///< some NPUs and links are slow
    bool distributed; ///< it leaves out the jobs of one NPU
};

/// Makes the scenarios of the placement study. Times and sizes are a thousandth of real ones.
class ClusterLoads
{
  public:
    /// The Philly trace is dealt out to so many samples, which have no job in common.
    static constexpr uint32_t SAMPLES = 50;

    /// \param data the folder of the public traces, or nothing \throws InputError
    ClusterLoads(const Study& study, const std::string& data);

    /// Writes the jobs. \return the flags of a run with them, other than its placement
    Study::Flags Describe(const StudyCluster& cluster,
                          const StudyLoad& load,
                          uint32_t sample) const;

  private:
    struct TracedJob
    {
        double submitted;
        uint32_t npus;
        uint32_t iterations;
        size_t model;
    };

    std::string ListPhillyJobs(const StudyLoad& load, uint32_t sample, uint32_t npus) const;

    const Study& m_study;
    std::string m_data;
    std::vector<TracedJob> m_philly; ///< in the order of submission
};

} // namespace ns3::themis

#endif // THEMIS_CLUSTER_LOADS_H
