// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GRAPH_REPLAY_H
#define THEMIS_GRAPH_REPLAY_H

#include "collective-reuse.h"
#include "cpu-lanes.h"
#include "goal-messages.h"

#include <array>
#include <map>
#include <queue>

namespace ns3::themis
{

/**
 * What an NPU is taken to be doing: computing if it is; else waiting for a copy, or for the most
 * urgent communication that is pending, which is then exposed; else nothing.
 */
const std::vector<std::string>& GetActivityNames();
constexpr uint8_t COMPUTING = 0;
/// After COMPUTING come the collectives, in the order of their kinds.
constexpr uint8_t MESSAGING = 2 + static_cast<uint8_t>(CollectiveKind::BARRIER);

/// \return whether a straggler issues it late
bool CanStraggle(const Operation& operation);

/// Where the ranks' time went, summed over them in ticks and calls. The sums outgrow 64 bits, and
/// are exact until they do.
struct ReplaySums
{
    std::vector<long double> activities;
    std::vector<long double> parallelisms; ///< the exposed activities again, by Parallelism
    long double communicating = 0;         ///< with any communication pending
    std::vector<long double> calls;        ///< by row of the profile
    std::vector<long double> callTimes;
};

class GraphReplay;

/// Has one NPU's application execute its rank's graph, again and again.
class RankReplay
{
  public:
    RankReplay(GraphReplay& replay, uint32_t rank);

    /// Starts the next iteration.
    void Open();

    /// Brings the replay's sums up to now.
    void Account();

  private:
    using Task = std::pair<uint32_t, uint32_t>; ///< iteration and operation

    struct Unit
    {
        bool busy = false;
        Task running{};
        std::priority_queue<Task, std::vector<Task>, std::greater<>> ready;
    };

    /// Communication in flight. First comes what the NPU is taken to wait for: anything before a
    /// send that nothing waits for, then the most urgent, then the newest.
    using Pending = std::map<std::tuple<bool, uint8_t, uint64_t>, const Operation*>;

    /// Communication that is pending.
    struct Flight
    {
        Task task;
        Pending::iterator pending;
        Time start;
    };

    /// What each operation still waits for. Three iterations can overlap: one lingers, and one
    /// gathers its needs.
    std::vector<uint32_t>& GetNeeds(uint32_t iteration)
    {
        return m_needs[iteration % m_needs.size()];
    }

    void Release(Task task);
    /// Starts all that can start. A loop, since any number of operations may take no time.
    void Proceed();
    void Start(Task task);
    void Issue(Task task);
    void Queue(const Operation& collective, const Flight& flight);
    /// \return whether an operation's end may let another start
    bool MayRelease(Task task) const;
    /// \return whether nothing else can start until the operation that is being started has ended
    /// \param companion compute that does not count
    bool IsAlone(std::optional<Task> companion) const;
    /// \return CollectiveReuse::Part::lead, if nothing else of this rank can disturb the collective
    std::optional<Time> FindLead(uint32_t collective, std::optional<Task> companion);
    CollectiveReuse::Part MakePart(Task collective, const Time& start, const Time& lead);
    /// Announces the collective that is sure to follow an operation that has just started, if any.
    void Foresee(Task task, const Time& duration);
    void Communicate(uint32_t index, std::function<void()> done);
    void Land(const Flight& flight);
    void Finish(Task task);
    /// Releases what waits for an operation's start, or for its end.
    void ReleaseNext(Task task, bool onStart);
    void Expire(Task task);
    void UpdateActivity();

    GraphReplay& m_replay;
    NpuApplication& m_application;
    CollectiveEngine& m_engine;
    uint32_t m_rank;
    const Graph& m_graph;
    std::array<std::vector<uint32_t>, 3> m_needs;
    uint32_t m_opened = 0;  ///< iterations
    uint32_t m_holding = 0; ///< operations that keep the last one open
    uint64_t m_unfinished = 0;
    uint32_t m_releasing = 0; ///< operations under way for which MayRelease holds
    bool m_open = false;
    bool m_last = false;
    std::queue<Task> m_ready;
    std::array<Unit, Operation::UNITS> m_units;
    CpuLanes m_lanes;
    std::optional<GoalMessages> m_messages; ///< if it is a GOAL schedule
    Pending m_pending;
    uint64_t m_issued = 0;
    /// By group, kind, root and priority.
    std::map<std::tuple<uint32_t, CollectiveKind, int32_t, uint8_t>, Backlog> m_backlogs;
    uint8_t m_activity;
    std::optional<Parallelism> m_exposed;
    bool m_communicating = false;
    Time m_since; ///< of the activity
    Time m_accounted;
};

/// A graph workload within one job.
class GraphReplay : public WorkloadRun
{
  public:
    GraphReplay(const GraphWorkload& workload, JobContext& job);

    void StartIteration(uint32_t rank) override;
    /// \return the sums up to now
    const ReplaySums& GetSums();
    /// Has collectives that repeat take their outcome from the first time. Call it before any rank
    /// starts, and only under the conditions of CollectiveReuse, whose arguments these are.
    const CollectiveReuse& Reuse(Fabric& fabric, bool controlled, bool follows);

  private:
    friend class RankReplay;

    JobContext& m_job;
    GraphBinding m_binding;
    ReplaySums m_sums;
    std::optional<CollectiveReuse> m_reuse;
    std::map<const Graph*, std::vector<Time>> m_leads; ///< as ListLeads gives them
    /// By the size of a block too, as ListChainLeads gives them.
    std::map<std::pair<const Graph*, uint32_t>, std::vector<Time>> m_chainLeads;
    std::map<uint32_t, RankReplay> m_ranks; ///< those that have started
};

} // namespace ns3::themis

#endif // THEMIS_GRAPH_REPLAY_H
