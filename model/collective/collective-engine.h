// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_COLLECTIVE_ENGINE_H
#define THEMIS_COLLECTIVE_ENGINE_H

#include "call-check.h"
#include "collective-domain.h"
#include "collective-traces.h"
#include "executor.h"
#include "model/collective/adaptive/rate-agreement.h"
#include "model/collective/adaptive/rate-meter.h"
#include "point-to-point-engine.h"

namespace ns3::themis
{

class NpuApplication;

/// Runs the collectives of one NPU, any number at a time, over its transport.
class CollectiveEngine
{
  public:
    /// The choices that hold for what is issued next.
    struct Settings
    {
        PlanSettings plan; ///< the engine fills in what it knows of the transport
        bool verify = false;
        Time stallTimeout;
        bool newestFirst = false;
        Time launchOverhead;
        double stagingPsPerByte = 0;
        uint64_t stagingBytes = 0;

        /// \return how long the NPU takes to launch an operation, and to stage its buffer
        Time GetLaunch(uint64_t bytes) const;
        /// \return that before a collective's first stage
        Time GetLaunch(const Plan& of) const;
    };

    CollectiveEngine(std::shared_ptr<CollectiveDomain> domain,
                     Ptr<MessageTransport> transport,
                     const CollectiveTraces& traces);
    ~CollectiveEngine();

    Settings& GetSettings()
    {
        return m_settings;
    }

    /// The value of NpuApplication's attribute IssueDelay. The engine itself does not apply it.
    Time lateness;

    /// \return the plan that Prepare would follow \throws InputError
    std::shared_ptr<const Plan> GetPlan(const Collective& collective);

    /// \return the plan of a send between two members, if that runs as NCCL's does, and else null
    std::shared_ptr<const Plan> GetSendPlan(const Communicator& communicator,
                                            uint32_t peerNpu,
                                            uint64_t bytes);

    /// \return the next place in the order of the NPU's collectives
    uint64_t TakeNumber()
    {
        return m_issued++;
    }

    /**
     * Checks and plans a collective, and gives it its communicator's next number.
     * \param number if it has taken one already
     * \throws InputError
     */
    Executor::Order Prepare(const Collective& collective, std::optional<uint64_t> number);

    /// Calls back, in an event of its own, when this NPU has its result.
    void Start(Executor::Order order, std::function<void()> done);

    /// The NPU's job has been killed: what is under way stops, and never calls back.
    void Abandon(const void* job);

    /// Communicators of different sessions have nothing in common. A cluster begins a new one after
    /// it has killed a job, whose ranks had each come to another point.
    uint64_t session = 0;

    /// \return what all members call a communicator in this session
    uint64_t Identify(const Group& group, const Communicator& communicator) const;

    /// \throws InputError unless this NPU is a member
    CallCheck& GetCallCheck(const Communicator& communicator);

    PointToPointEngine& GetPointToPoint()
    {
        return m_pointToPoint;
    }

    /// Hands a message to the transport after the overhead of a message.
    void Post(Message message, MessageTransport::SentCallback sent = nullptr);

    /// \return how many collectives have ended here with a result that was checked
    uint64_t CountVerified() const
    {
        return m_verified;
    }

    // For executors.

    MessageTransport& GetTransport() const;
    uint32_t GetNpu() const;
    ProgressMonitor& GetMonitor() const;
    const CollectiveTraces& GetTraces() const;
    /// Sends a message at once. \param left called when it needs its buffer no more
    void Hand(Message message, std::function<void()> left);
    /// Queues work for the NPU's one reduction unit. \return how long from now it will be done
    Time ReserveReduction(Time duration);
    /// The same for a collective. Unless the NPU has a rate of its own for that unit, a machine's
    /// GPU adds in each communicator's kernel.
    Time ReserveReduction(Time duration, const Executor::Order& order);
    Time GetReducingUntil() const;
    void Finish(CollectiveId id, bool verified);

    // For Replanner.

    Planner& GetPlanner() const;
    RateMeter& GetMeter(uint32_t dimension);
    /// \return none while a collective is pending whose steps are not measured; else how many such
    /// have been
    std::optional<uint64_t> CountUnmeasured() const;
    RateAgreement& GetRateAgreement(const Executor::Order& order);

    // For ProgressMonitor.

    std::vector<CollectiveWait> ListWaits() const;
    bool HasIssued(CollectiveId id) const;
    /// \return the plan's description, if that collective is pending here
    std::string DescribePending(CollectiveId id) const;

  private:
    struct Pending
    {
        std::unique_ptr<Executor> run;
        std::function<void()> done;
        CollectiveEvent event;
        std::optional<Time> launch; ///< while it waits for an earlier one
    };

    struct Counts
    {
        uint64_t prepared = 0;
        uint64_t started = 0;
        Time reducingUntil; ///< in its kernel
    };

    PlanSettings Complete(PlanSettings settings) const;
    Time Reserve(Time& until, Time duration);
    void Launch(CollectiveId id);
    void StartRun(CollectiveId id);
    void Retire(CollectiveId id);

    std::shared_ptr<CollectiveDomain> m_domain;
    Ptr<MessageTransport> m_transport;
    CollectiveTraces m_traces;
    Settings m_settings;
    std::map<uint64_t, Counts> m_counts;            ///< of collectives, by communicator
    std::map<uint64_t, RateAgreement> m_agreements; ///< by communicator
    std::map<uint64_t, CallCheck> m_callChecks;     ///< the same
    std::map<uint32_t, RateMeter> m_meters;         ///< by dimension
    std::map<CollectiveId, Pending> m_pending;
    std::vector<std::unique_ptr<Executor>> m_abandoned; ///< events and messages may point to them
    uint64_t m_issued = 0;
    uint64_t m_unmeasured = 0;
    uint64_t m_verified = 0;
    Time m_reducingUntil;
    PointToPointEngine m_pointToPoint;
};

/// \return its engine, with its attributes' present values \throws InputError unless installed
CollectiveEngine& GetEngine(const NpuApplication& application);

} // namespace ns3::themis

#endif // THEMIS_COLLECTIVE_ENGINE_H
