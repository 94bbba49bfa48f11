// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CLUSTER_H
#define THEMIS_CLUSTER_H

#include "allocator.h"
#include "job-list.h"
#include "job-run.h"

#include "ns3/application-container.h"
#include "ns3/themis-message-transport.h"

#include <deque>
#include <list>

namespace ns3::themis
{

/**
 * Queues jobs as they arrive, starts them, moves them, and restarts those that lose an NPU. They
 * are tried in the order of arrival, and one that does not fit lets later ones pass. A run's only
 * workload or collective, which has no name, is left to the transport if links fail.
 */
class Cluster
{
  public:
    /**
     * The cluster must outlive the simulation.
     * \param applications those of the network's NPUs that this process simulates
     * \param onFinished called whenever a job has finished
     */
    Cluster(JobList list,
            const ApplicationContainer& applications,
            std::function<void()> onFinished);
    ~Cluster();

    /// Lets the jobs arrive, with their times counted from now.
    void Start();

    const std::vector<Job>& GetJobs() const
    {
        return m_list.jobs;
    }

    /// \return one for each job
    const std::vector<JobOutcome>& GetOutcomes() const
    {
        return m_outcomes;
    }

    /// \return a job's present or last run, or null while it has none
    JobRun* GetRun(size_t index) const
    {
        return m_states[index].run;
    }

    /// \return how many jobs have yet to finish, other than those of the background
    size_t CountUnfinished() const
    {
        return m_unfinished;
    }

    /// Each JobRun is given this.
    std::function<bool(uint32_t rank, uint32_t iteration)> hasNextIteration;
    /// The time after which no link comes back, if that is known. It only decides when a run with a
    /// job that fits nowhere has failed.
    std::optional<Time> lastRepair;

  private:
    struct State
    {
        uint64_t arrival = 0; ///< how many jobs came before it
        Time start;           ///< the first
        JobRun* run = nullptr;
        JobRun::Checkpoint saved;
        std::vector<uint32_t> target; ///< the NPUs to which it is moving
        std::optional<Time> cutSince; ///< while some of its NPUs cannot reach others
        bool ended = false;           ///< its run has, on an NPU that cannot say so
        EventId next;                 ///< the end of writing or reading a checkpoint
        EventId kill;
    };

    // The life of a job, in cluster.cc.
    void Arrive(size_t index);
    void Dispatch();
    /// \return false if it does not fit now
    bool TryToStart(size_t index);
    void Occupy(size_t index);
    void Vacate(size_t index);
    void Launch(size_t index);
    /// Takes a step after the time of writing or reading the job's checkpoint.
    void AfterCheckpoint(size_t index, void (Cluster::*step)(size_t));
    void EndRun(size_t index);
    void Finish(size_t index);
    /// Puts a job that has lost its NPUs back into the queue, at its old place.
    void Requeue(size_t index);

    // Moves, in cluster-moves.cc.
    void ConsiderMove(size_t index, uint32_t iterations);
    /// Has a job stop after its present iteration, and write a checkpoint.
    void Interrupt(size_t index);
    void NoteSaved(size_t index);
    /// Moves the jobs that have saved their state, and whose new NPUs are clear.
    void CompleteMoves();

    // Failures, in cluster-failures.cc.
    /// Has the transports leave it to the cluster what becomes of peers that are cut off.
    void Supervise();
    MessageTransport::Verdict Judge(uint32_t node, uint32_t peer, const Time& since) const;
    void NoteHealth();
    void CheckNpus(size_t index);
    void Kill(size_t index);
    /// Fails the run if a job that waits will never fit.
    void CheckQueue();

    JobList m_list;
    std::function<void()> m_onFinished;
    ProgressMonitor& m_monitor;
    std::unique_ptr<Health> m_health; ///< null unless the jobs have names, and a fabric
    Allocator m_allocator;
    std::vector<JobRun::Device> m_devices; ///< by NPU
    /// By NPU, its own scheduler while a job has replaced that.
    std::map<uint32_t, std::string> m_schedulers;
    std::deque<HostCpu> m_cpus;
    std::list<size_t> m_queue;
    std::list<size_t> m_movers; ///< jobs that wait for others to make room
    std::set<size_t> m_placed;  ///< the jobs that hold NPUs
    std::vector<JobOutcome> m_outcomes;
    std::vector<State> m_states;
    std::deque<JobRun> m_runs; ///< all are kept, since their events may outlast them
    uint64_t m_arrivals = 0;
    uint64_t m_kills = 0;
    size_t m_unfinished = 0;
    Time m_healthChanged;
    EventId m_queueCheck;
};

} // namespace ns3::themis

#endif // THEMIS_CLUSTER_H
