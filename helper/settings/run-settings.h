// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RUN_SETTINGS_H
#define THEMIS_RUN_SETTINGS_H

#include "helper/formats/input-notes.h"
#include "model/cluster/job-list.h"
#include "model/schedule/planner.h"
#include "model/topology/faults.h"
#include "model/workload/flows/background-traffic.h"
#include "model/workload/workloads.h"
#include "themis-scenario.h"

#include "ns3/themis-run-result.h"

#include <optional>
#include <set>

namespace ns3::themis
{

constexpr uint64_t MAX_ITERATIONS = 1'000'000;

/// All that decides the result of one simulation: a network, what happens to it, and its traffic.
struct RunSettings
{
    // The network.
    std::vector<uint32_t> logicalDimensions;
    std::optional<Topology> topology;
    std::string topologyName; ///< as the user has it
    std::string transport;
    std::string controller;
    std::string balancer; ///< of UET
    std::string routing;
    std::string fidelity;
    Scenario::Keys attributes; ///< by full name, with values in ns-3's own spelling

    // What happens to it.
    double loss = 0;
    std::shared_ptr<const std::vector<Fault>> faults;

    // How its NPUs run collectives.
    PlanSettings plan; ///< its costs give the packets' payload; attributes set the rest of them
    bool namesAuto = false; ///< the chunks or an algorithm are `auto` by name
    std::string plannedRates;
    bool verify = false;
    bool explain = false;

    // The traffic as it is asked for.
    std::vector<uint32_t> mapping; ///< the NPU of each rank; if empty, rank n is on NPU n
    WorkloadOptions workloadOptions;
    std::string workloadName;                 ///< or file
    std::shared_ptr<const Workload> workload; ///< what that names
    bool bare = true;                         ///< the collective that follows runs in its place
    CollectiveKind collective = CollectiveKind::ALL_REDUCE;
    uint64_t bytes = 0;
    uint32_t root = 0;
    double skew = 0; ///< of an all-to-all
    uint32_t iterations = 1;
    double computeScale = 1;
    uint64_t jitterPs = 0;
    std::shared_ptr<const BackgroundTraffic> background;
    std::shared_ptr<const std::vector<Scenario::JobEntry>> jobEntries;
    StalenessModel staleness;
    std::string placement;
    uint32_t trainingRounds = 0;
    uint32_t searchTrials = 0;
    bool timesAlone = true;               ///< each job is simulated again, for its slowdown
    std::vector<double> placementWeights; ///< none for the heuristic's

    /// The traffic as it runs, other than the background. A placement that learns from trials is
    /// null until they have been made.
    JobList traffic;

    // The simulation.
    uint32_t rngSeed = 1;
    uint64_t rngRun = 1;
    std::string eventScheduler;            ///< empty for the script's
    bool folds = true;                     ///< what is symmetric or repeated may be simulated once
    bool wantsSkip = false;                ///< of iterations that only repeat
    bool skips = false;                    ///< it is wanted, and they are sure to
    const char* againstSkipping = nullptr; ///< why not, if it is wanted

    std::set<std::string> given; ///< the names of the settings that the user gave
    InputNotes inputs;
    SettingValues shown;

    /// \return whether results list its jobs one by one
    bool HasJobs() const
    {
        return jobEntries != nullptr;
    }

    template <typename Test>
    bool HasJob(Test test) const
    {
        return std::any_of(traffic.jobs.begin(), traffic.jobs.end(), test);
    }

    /// \return whether a job's traffic is of flows, from a file or from the background alone
    bool HasFlows() const;
    /// \return whether a job serves requests
    bool Serves() const;

    /// \return whether the transport runs on ns-3's IP stack
    bool IsOnIp() const;
    bool IsUet() const;
    bool HasPfc() const;
    /// \return whether some link may be with credits, or without and so with PFC, ECN and control
    bool HasLinks(bool credits) const;
    /// \return whether some message goes by RDMA
    bool MayFormTrains() const;
    bool HasRetry() const;
    /// \return whether some Ethernet link has credit-based flow control, or lacks it
    bool HasCbfc(bool with = true) const;
    /// \return whether some link has retry or credit-based flow control
    bool HasLinkLayer() const;
    /// \return whether pauses have timers or a watchdog
    bool TimesPauses() const;
    /// \return whether it has loss, or a fault that takes a link down or corrupts packets
    bool MayLosePackets() const;
    /// \return whether it has no controller, or one of the module's own
    bool HasPresetController() const;
    /// \return whether the user has set an attribute such as "FabricSwitch::Pfc", to that value if
    /// one is named
    bool Sets(const std::string& attribute, const std::string& value = "") const;
};

/// \return whether NCCL is what a scheduler has to beat: on a real machine, or where it is tuned
bool RunsNccl(const Scenario& scenario);

/// \return whether there are no jobs, and each workload is serve(...)
bool OnlyServes(const Scenario& scenario);

/**
 * \param topology if given, in place of the scenario's
 * \return every combination of the scenario's values, each checked, in the order of a sweep
 * \throws InputError
 */
std::vector<RunSettings> Expand(const Scenario& scenario,
                                const std::optional<Topology>& topology = std::nullopt);

/// The same for a scenario that must have no lists. Its scheduler is themis, unless it names one.
RunSettings ExpandOne(Scenario scenario, const std::optional<Topology>& topology = std::nullopt);

} // namespace ns3::themis

#endif // THEMIS_RUN_SETTINGS_H
