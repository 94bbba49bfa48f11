// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOAD_H
#define THEMIS_WORKLOAD_H

#include "ns3/themis-npu-application.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace ns3::themis
{

/// What a workload is given of the job that runs it. It lasts as long as the simulation.
class JobContext
{
  public:
    virtual ~JobContext() = default;

    /// \return the NPU of each of the job's ranks
    virtual const std::vector<uint32_t>& GetNpus() const = 0;
    /// \return a rank's application, or null if another process of an MPI run simulates it
    virtual Ptr<NpuApplication> GetApplication(uint32_t rank) const = 0;
    /// \return the data class that the job's traffic should use
    virtual uint8_t GetDataClass() const = 0;
    /// \return the factor on the job's compute times
    virtual double GetComputeScale() const = 0;

    /// Keeps a rank busy for the time, multiplied by the compute scale, and then calls back.
    void Compute(uint32_t rank, const Time& time, std::function<void()> done) const;
    /// Issues a rank's part in a collective, in the job's data class. A collective that names no
    /// members is among the job's NPUs, and its root and sizes go by the job's ranks.
    void Issue(uint32_t rank, Collective collective, std::function<void()> done);
    /// Ends a rank's iteration. It then starts the next one, or has finished.
    void EndIteration(uint32_t rank);

    // EndIteration in its parts, for a workload whose iterations overlap, or which decides their
    // number itself.

    /// Counts a rank's iteration as done. \return whether the job asks for another
    virtual bool CountIteration(uint32_t rank) = 0;
    /// Has StartIteration called for a rank, in an event of its own, once its input is ready.
    virtual void RequestIteration(uint32_t rank) = 0;
    /// A rank has no more to do. The job ends with its last rank.
    virtual void Finish(uint32_t rank) = 0;

    /// \return whether the job has been killed, to be started anew with another context. Its NPUs
    /// may now be another job's, so an event that the workload has scheduled itself must then do
    /// nothing.
    virtual bool IsKilled() const = 0;

  private:
    using Sizes = std::shared_ptr<const std::vector<uint64_t>>;

    Communicator m_members;          ///< made on first use
    std::pair<Sizes, Sizes> m_sizes; ///< the last table, by the job's ranks and by the members'
};

/// The state of a workload within one job.
class WorkloadRun
{
  public:
    virtual ~WorkloadRun() = default;

    /// Starts a rank's next iteration, which must come to JobContext::EndIteration.
    virtual void StartIteration(uint32_t rank) = 0;

    /// \return numbers of the workload's own, which results list under `metrics`
    virtual std::map<std::string, double> GetMetrics() const
    {
        return {};
    }
};

/// What the ranks of a job do in an iteration. Any number of jobs and simulations may share one.
class Workload
{
  public:
    virtual ~Workload() = default;

    /// Called when a job has its NPUs.
    virtual std::unique_ptr<WorkloadRun> Start(JobContext& job) const = 0;
};

/**
 * Makes a workload known to `--workload`, and to the `workload` key of a job.
 * \param name of letters, digits and dashes
 * \param workload not null
 * \throws InputError if the name is taken or unfit
 */
void RegisterWorkload(const std::string& name, const std::shared_ptr<const Workload>& workload);

/// Registers a workload that has no state, as the function that starts a rank's iteration.
void RegisterWorkload(const std::string& name,
                      const std::function<void(JobContext& job, uint32_t rank)>& iterate);

} // namespace ns3::themis

#endif // THEMIS_WORKLOAD_H
