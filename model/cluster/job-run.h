// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_JOB_RUN_H
#define THEMIS_JOB_RUN_H

#include "host-cpu.h"
#include "job.h"

#include <map>

namespace ns3::themis
{

/**
 * A job on one set of NPUs, from a checkpoint or its beginning until it ends or is killed. It tells
 * the workload when each rank may start an iteration: after the rank's last one, its input and any
 * straggling. A rank's input pipeline prepares one batch ahead.
 */
class JobRun : public JobContext
{
  public:
    /// What a rank runs on.
    struct Device
    {
        Ptr<NpuApplication> application; ///< null if another process simulates it
        HostCpu* cpu;
    };

    /// The state of a job between two iterations.
    struct Checkpoint
    {
        uint32_t iterations = 0; ///< that are done
        Time worked{};           ///< that those took, without all that was lost
    };

    /// \param outcome has the job's assignment \param done called when the last rank has finished
    JobRun(const Job& job,
           JobOutcome& outcome,
           Checkpoint from,
           const std::vector<Device>& devices,
           ProgressMonitor& monitor,
           std::function<void()> done);

    /// \param serial tells apart the runs of one simulation
    void Start(uint64_t serial);

    /// Has it end after the iterations that some rank has begun. Only for a workload of graphs.
    void EndEarly();
    /// Stops it where it is. It then never calls back.
    void Kill();
    /// \return the last checkpoint that was written in full by some time
    Checkpoint FindCheckpoint(const Time& by) const;

    /// \return its state at the end \pre it has ended
    const Checkpoint& GetEnd() const
    {
        return m_end;
    }

    /// \return how many iterations it has to do
    uint32_t CountIterations() const
    {
        return m_end.iterations - m_from.iterations;
    }

    const std::vector<uint32_t>& GetNpus() const override;
    Ptr<NpuApplication> GetApplication(uint32_t rank) const override;
    uint8_t GetDataClass() const override;
    double GetComputeScale() const override;
    bool CountIteration(uint32_t rank) override;
    void RequestIteration(uint32_t rank) override;
    void Finish(uint32_t rank) override;
    bool IsKilled() const override;

    /// So many of its iterations are done by all ranks.
    void NoteProgress(uint32_t iterations);

    /// A rank's gradient took so long, beyond the wait for input and any straggling.
    void NoteGradient(uint32_t rank, const Time& time);

    WorkloadRun& GetWorkloadRun() const
    {
        return *m_workload;
    }

    /// If set, it decides in place of the job whether a rank that has ended an iteration, counted
    /// from 0, has another.
    std::function<bool(uint32_t rank, uint32_t iteration)> hasNextIteration;
    /// If set, it is called when the first rank ends an iteration other than the last, with how
    /// many are then done.
    std::function<void(uint32_t iterations)> onIteration;
    /// If set, it is called by Kill.
    std::function<void()> onKill;

  private:
    struct Rank
    {
        Device device;
        Time jitter{};
        bool free = true;
        bool hasInput = false;
        bool finished = false;
        uint32_t iterations = 0;  ///< that it has begun
        uint32_t checkpoints = 0; ///< for which it has stood still
        Time freed{};
        Time heldUp{}; ///< in this iteration, by its input and by straggling
    };

    /// \return the rank \throws InputError unless the job has it
    uint32_t Check(uint32_t rank) const;
    void PrepareInput(uint32_t rank);
    void TryIteration(uint32_t rank);
    void StartIteration(uint32_t rank);
    bool HasServers() const;
    /// \return how many checkpoints fall due within so many of its iterations
    uint32_t CountCheckpoints(uint32_t iterations) const;
    /// \return the time that the job has worked up to now, if it has stood still so often
    Time GetWorked(uint32_t stalls) const;
    void Close();
    void End();

    const Job& m_job;
    JobOutcome& m_outcome;
    ProgressMonitor& m_monitor;
    std::function<void()> m_done;
    std::vector<uint32_t> m_npus;
    Checkpoint m_from;
    Checkpoint m_end;
    Time m_start;
    std::vector<std::pair<Time, Checkpoint>> m_checkpoints; ///< with when each is written in full
    std::map<uint32_t, uint32_t>
        m_ended; ///< by iteration, the ranks that have ended it, unless all have
    bool m_killed = false;
    std::vector<Rank> m_ranks;
    uint32_t m_running = 0;
    std::map<double, uint64_t> m_gradientTimes; ///< how many took so many seconds
    std::unique_ptr<WorkloadRun> m_workload;
};

} // namespace ns3::themis

#endif // THEMIS_JOB_RUN_H
