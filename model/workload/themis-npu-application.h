// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_NPU_APPLICATION_H
#define THEMIS_NPU_APPLICATION_H

#include "ns3/application.h"
#include "ns3/data-rate.h"
#include "ns3/themis-collective.h"
#include "ns3/traced-callback.h"

#include <functional>
#include <optional>

namespace ns3::themis
{

class CollectiveDomain;
class CollectiveEngine;

/// A span of time in which an NPU did one thing for its workload. It ends now.
struct ActivityEvent
{
    using TracedCallback = void (*)(const ActivityEvent&);

    uint32_t npu;
    std::string
        name; ///< "compute", or what it waited for: a collective, "send-receive", "host-link"
    Time start;
};

/// A flow of a flow file, whose last byte has now been acknowledged.
struct FlowEvent
{
    using TracedCallback = void (*)(const FlowEvent&);

    uint32_t source; ///< an NPU
    uint32_t destination;
    uint16_t sourcePort;
    uint16_t destinationPort;
    uint64_t bytes;
    Time start;
};

/**
 * The software of one NPU: it issues collectives and is told when they are done. NpuHelper
 * installs it. Its attributes are read at each Issue, and must agree among a collective's NPUs.
 */
class NpuApplication : public Application
{
  public:
    static TypeId GetTypeId();

    NpuApplication();
    ~NpuApplication() override;

    /// \return the NPU's number in its topology
    uint32_t GetNpu() const;

    /**
     * Starts this NPU's part in a collective, IssueDelay after the call or after the application
     * starts, whichever is later. Any number
     * may be in flight. Stopping the application does not cut them off, since peers depend on them.
     * \param done called when this NPU has its result, and never from within Issue
     * \throws InputError
     */
    void Issue(const Collective& collective, std::function<void()> done = nullptr);

    /**
     * Issues without IssueDelay, for a caller that has waited for that itself.
     * \param number its place among the NPU's collectives, if it has taken one already
     */
    void IssueAtOnce(const Collective& collective,
                     std::function<void()> done = nullptr,
                     std::optional<uint64_t> number = std::nullopt);

    /// \return what the planner would make of a collective
    /// \throws InputError
    PlanSummary Explain(const Collective& collective) const;

    /**
     * Sends after IssueDelay and the overheads of a launch and a message. It does not wait for the
     * receiver, unless much has come there early. \param done called when the last byte has left
     * \throws InputError
     */
    void Send(const PointToPoint& message, std::function<void()> done = nullptr);

    /// Sends without IssueDelay, for a caller that has waited for that itself.
    void SendAtOnce(const PointToPoint& message, std::function<void()> done = nullptr);

    /**
     * \param done called when the message has arrived, and never from within Receive
     * \throws InputError
     */
    void Receive(const PointToPoint& message, std::function<void()> done = nullptr);

    /**
     * Compares what the members of a communicator have done since their last check, by a small
     * all-reduce of a running hash. If they differ, the run fails with the first call that does.
     * \param calls any words for them
     * \param done called if all agree, and never from within CheckCalls
     * \throws InputError
     */
    void CheckCalls(const std::vector<std::string>& calls,
                    const Communicator& communicator = {},
                    std::function<void()> done = nullptr);

    /// Fires the trace source Activity, unless no time has passed since `start`. Workloads call
    /// this.
    void NoteActivity(const std::string& name, const Time& start) const;
    /// Fires the trace source FlowEnd.
    void NoteFlow(const FlowEvent& flow) const;

  protected:
    void DoDispose() override;
    void StartApplication() override;

  private:
    friend class NpuHelper;
    friend CollectiveEngine& GetEngine(const NpuApplication& application);
    struct State;

    void IssueAfter(const Time& delay,
                    const Collective& collective,
                    std::function<void()> done,
                    std::optional<uint64_t> number);
    void SetIssueDelay(Time delay);
    Time GetIssueDelay() const;
    void Join(const std::shared_ptr<CollectiveDomain>& domain);
    /// \return m_state, with the attributes' present values \throws InputError unless joined
    State& Refresh() const;

    std::string m_scheduler;
    std::string m_intra;
    std::string m_algorithm;
    uint32_t m_chunks = 0;
    uint32_t m_window = 0;
    std::string m_plannedRates;
    std::string m_paths;
    std::string m_nccl;
    Time m_issueDelay; ///< until there is an engine to keep it
    Time m_launchOverhead;
    DataRate m_stagingRate;
    uint64_t m_stagingBytes = 0;
    Time m_messageOverhead;
    DataRate m_reductionRate;
    bool m_newestFirst = false;
    bool m_verify = false;
    bool m_checkCollectives = false;
    Time m_stallTimeout;
    TracedCallback<const CollectiveEvent&> m_collectiveStart;
    TracedCallback<const CollectiveEvent&> m_collectiveEnd;
    TracedCallback<const StageEvent&> m_stageStart;
    TracedCallback<const StageEvent&> m_stageEnd;
    TracedCallback<const ReplanEvent&> m_replan;
    TracedCallback<const ActivityEvent&> m_activity;
    TracedCallback<const FlowEvent&> m_flowEnd;
    std::unique_ptr<State> m_state;
};

} // namespace ns3::themis

#endif // THEMIS_NPU_APPLICATION_H
