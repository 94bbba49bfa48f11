// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_STEP_RUNNER_H
#define THEMIS_STEP_RUNNER_H

#include "exchanges.h"
#include "model/collective/progress-monitor.h"
#include "model/core/causes.h"
#include "step-costs.h"
#include "traffic-watch.h"

namespace ns3::themis
{

/**
 * Takes a replica through its steps. Its NPUs keep together: an exchange starts when the slowest
 * has computed, and they compute on when the last has its result.
 *
 * An exchange runs on packets the first time, and whenever other traffic is on the replica's links
 * or has been within the time of a layer. Otherwise it takes as long as it did when it ran
 * undisturbed. Stages of known length pass in one event, which other traffic cuts short. If that
 * was in the midst of an exchange, none is reused for long after.
 */
class StepRunner
{
  public:
    /// \param ranks the job's, in the order of their NPUs \param watch null to reuse nothing
    StepRunner(const Deployment& deployment,
               const ReplicaPool& pool,
               JobContext& job,
               const std::vector<uint32_t>& ranks,
               TrafficWatch* watch);
    StepRunner(const StepRunner&) = delete;

    /**
     * Starts a step. Neither callback comes from within this, or after the job is killed.
     * \param loads of each group, not all empty
     * \param onLayer if set, called at the end of each layer with its number
     */
    void Run(const std::vector<BatchLoad>& loads,
             std::function<void(uint32_t)> onLayer,
             std::function<void()> done);

    /// The job has ended.
    void Close();

  private:
    /// What packets have made of an exchange that had its links to itself.
    struct Outcome
    {
        int64_t ticks;
        uint64_t parts;
        BlockGauge::Traffic traffic;
        Cause::Pointer cause; ///< of its end, if the run is explained
    };

    struct Exchange
    {
        const ExchangeShape* shape = nullptr;
        std::optional<Outcome> outcome{};
        uint64_t reuses = 0; ///< that the watch has yet to be told of
    };

    /// An exchange, or else computation.
    struct Stage
    {
        /// \pre an exchange has an outcome
        int64_t GetTicks() const
        {
            return exchange ? exchange->outcome->ticks : computeTicks;
        }

        int64_t computeTicks = 0;
        Exchange* exchange = nullptr;
        bool endsLayer = false;
    };

    std::vector<uint32_t> PadTokens(const std::vector<BatchLoad>& loads, bool decoding) const;
    Stage Compute(double picoseconds) const;
    std::vector<Stage> ListLayer(uint32_t layer, const std::vector<BatchLoad>& loads);

    bool MayReuse(const Exchange& exchange, int64_t startTick) const;
    /// Goes on from m_next, which starts now.
    void Advance();
    /// Lets the stages before `until` pass, which they have done at a time.
    void PassUntil(size_t until, int64_t endTick);
    void EndPassing();
    /// Tells the CauseLog, if there is one, of the stages that have passed.
    void NotePassed();
    void NoteTraffic();
    void Issue(Exchange& exchange);
    void EndStage();
    /// Gives the last outcome its traffic. That is left until other traffic is about to follow,
    /// since an exchange ends before its last ACKs are back.
    void EndReading();
    void ReportReuses();

    const Deployment& m_deployment;
    const ReplicaPool& m_pool;
    JobContext& m_job;
    std::vector<uint32_t> m_npus;
    std::vector<NpuApplication*> m_applications;
    ProgressMonitor& m_monitor;
    ExchangeMaker m_maker;
    StepCosts m_costs;
    TrafficWatch* m_watch;
    TrafficWatch::Guard* m_guard = nullptr;
    std::map<ExchangeShape, Exchange> m_exchanges;
    int64_t m_waryUntilTick = 0; ///< none is reused before then
    Outcome* m_reading = nullptr;
    BlockGauge::Traffic m_before; ///< that outcome's exchange

    // The step in hand.
    std::vector<Stage> m_stages;
    size_t m_next = 0;
    uint32_t m_layer = 0;
    int64_t m_layerTicks = 0; ///< roughly
    std::function<void(uint32_t)> m_onLayer;
    std::function<void()> m_done;

    // The stages in hand, from m_next.
    Time m_since;
    Cause::Pointer m_released; ///< by this, if the run is explained
    size_t m_until = 0;        ///< above m_next while they pass without packets
    EventId m_passing;
    bool m_disturbed = false; ///< other traffic has been on the links
    bool m_cut = false;       ///< and has brought m_until forward
    uint64_t m_openParts = 0;
};

} // namespace ns3::themis

#endif // THEMIS_STEP_RUNNER_H
