// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SIMULATION_H
#define THEMIS_SIMULATION_H

#include "helper/explain/explainer.h"
#include "helper/results/traces/recorder.h"
#include "model/cluster/cluster.h"
#include "model/mpi/stop-barrier.h"
#include "model/topology/symmetry.h"
#include "model/transport/flow-meter.h"
#include "model/workload/serving/traffic-watch.h"
#include "steady-iterations.h"
#include "summary.h"

#include "ns3/themis-npu-helper.h"

namespace ns3::themis
{

/**
 * One run, built in ns-3's simulator: a network, what happens to it, and its jobs. Whoever makes it
 * calls Simulator::Run, then Finish, and Simulator::Destroy while it still exists. Under MPI every
 * process must do the same.
 */
class Simulation
{
  public:
    /// How much of the run is simulated.
    struct Shortcuts
    {
        Symmetry symmetry;
        std::string limit;        ///< why it is not folded, or not further
        const char* againstReuse; ///< null if collectives that repeat may be reused
        /// Keeps the plans from one attempt at the run to the next.
        std::optional<NpuHelper> npus;
        bool follows = true; ///< as CollectiveReuse takes it
        /// Null if replicas that serve requests may reuse their collectives.
        const char* againstServingReuse = "a script may add anything to the run";
    };

    /// \param settings must outlive it, and have a placement \throws InputError
    Simulation(const RunSettings& settings, Shortcuts shortcuts);
    Simulation(const Simulation&) = delete;

    /// Writes the traces that are asked for. The arguments must outlive the simulation.
    void Record(const TraceSettings& traces, RunFiles& files);
    /// \param progress told now and then what part of the run seems done, from 0 to 1
    void ReportProgress(std::function<void(double)> progress);

    /// Ends the traces. Call it once. \throws InputError
    RunResult Finish();

    /// \return an application that can plan for all
    const NpuApplication& GetPlanner() const;
    /// \return what has voided a folded run, or null
    const char* GetBreach() const;

    /// \return whether it is void, since collectives went by one that proved unfit
    bool WasMisled() const
    {
        return m_reuse && m_reuse->misled;
    }

    /// \return one for each job. They are complete after Finish.
    const std::vector<JobOutcome>& GetOutcomes() const
    {
        return m_outcomes;
    }

    TopologyHelper network;
    NodeContainer nodes;
    ApplicationContainer applications; ///< of this process's NPUs

  private:
    /// Gives ns-3's random streams the run's numbers for as long as it exists.
    struct Seeding
    {
        explicit Seeding(const RunSettings& settings);
        ~Seeding();
        uint32_t seed;
        uint64_t run;
    };

    void InstallNetwork();
    void InstallApplications();
    void InstallFaults();
    void InstallTraffic();
    /// \return all traffic, in which jobs that serve requests know of this simulation
    JobList AttachServing();
    /// \return RunResult::shortcuts
    std::string ListShortcuts(const RunResult& result) const;
    void Forecast();
    /// \return how long a packet may take where links are at their slowest, behind other traffic
    Time GetLongestSilence() const;

    Fabric& GetFabric() const;
    /// \return null for an NPU that is folded away, or is another process's
    Ptr<NpuApplication> FindApplication(uint32_t npu) const;

    /// \return the run's only job, if it has no others and its workload is one of graphs
    const Job* FindOnlyGraphJob() const;

    void NoteJobFinished();
    void NoteReplan(const ReplanEvent& event);
    void SampleProgress();
    RunCounts Count() const;

    const RunSettings& m_settings;
    Shortcuts m_shortcuts;
    Seeding m_seeding;
    ProgressMonitor* m_monitor = nullptr;
    RunForecast m_forecast;
    std::optional<FlowMeter> m_meter;
    std::array<FlowTally, 2>
        m_roundFlows; ///< before and after the last round that m_steady counted
    std::optional<TrafficWatch> m_watch;
    std::optional<Cluster> m_cluster;
    std::optional<SteadyIterations> m_steady;
    const CollectiveReuse* m_reuse = nullptr;
    std::optional<Meetings> m_meetings;
    std::optional<StopBarrier> m_stop;
    Recorders m_recorders;
    std::optional<Explainer> m_explainer;
    RunFiles* m_files = nullptr;
    std::function<void(double)> m_progress;
    RunCounts m_counts; ///< those that are not read from the model
    std::vector<JobOutcome> m_outcomes;
};

} // namespace ns3::themis

#endif // THEMIS_SIMULATION_H
