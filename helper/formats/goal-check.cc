// SPDX-License-Identifier: GPL-2.0-only

#include "goal-check.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_NAMED_WAITS = 12;

class GoalChecker
{
  public:
    explicit GoalChecker(const GraphWorkload& workload)
        : m_graphs(workload.graphs),
          m_schedule(*workload.ofGoal),
          m_channels(m_graphs.size()),
          m_needs(m_graphs.size()),
          m_ended(m_graphs.size())
    {
        VisitAll(Operation::Type::RECEIVE, [this](Step step) {
            const auto pattern = GoalSchedule::GetPattern(Get(step), step.first);
            m_channels[step.first][pattern].receives.push_back(step);
        });
        VisitAll(Operation::Type::SEND, [this](Step step) {
            VisitChannels(step, [&](Channel& channel) { channel.sends.push_back(step); });
        });
    }

    /// A receive needs a send that fits it, and the other way round.
    void Count()
    {
        std::vector<int64_t> surplus(m_graphs.size()); // Of sends to each rank.
        std::vector<Step> lastSends(m_graphs.size());
        std::map<std::tuple<uint32_t, int32_t, uint32_t>, size_t> sent; // To ranks with wildcards.
        VisitAll(Operation::Type::SEND, [&](Step step) {
            const Operation& send = Get(step);
            const uint32_t to = step.first + send.peer;
            const std::array<bool, 4>& asks = m_schedule.ranks[to].asks;
            size_t receives = 0;
            bool beyond = true;
            VisitChannels(step, [&](const Channel& channel) {
                receives += channel.receives.size();
                beyond = channel.sends.size() > receives && channel.sends[receives] == step;
            });
            if (asks[1] || asks[2] || asks[3]
                    ? ++sent[{step.first, send.peer, send.label}] > receives
                    : beyond)
            {
                RefuseUnmatched(step);
            }
            ++surplus[to];
            lastSends[to] = step;
        });
        for (uint32_t rank = 0; rank < m_graphs.size(); ++rank)
        {
            Step lastReceive;
            for (const auto& [pattern, channel] : m_channels[rank])
            {
                if (channel.receives.size() > channel.sends.size())
                {
                    RefuseUnmatched(channel.receives[channel.sends.size()]);
                }
                surplus[rank] -= static_cast<int64_t>(channel.receives.size());
                lastReceive = std::max(lastReceive, channel.receives.back());
            }
            if (surplus[rank] != 0)
            {
                RefuseUnmatched(surplus[rank] > 0 ? lastSends[rank] : lastReceive);
            }
        }
    }

    /// Runs it without time, and lets one message satisfy all that it could.
    void Run()
    {
        for (uint32_t rank = 0; rank < m_graphs.size(); ++rank)
        {
            m_needs[rank] = m_graphs[rank].CountNeeds(true);
            m_ended[rank].resize(m_needs[rank].size());
            for (uint32_t index = 0; index < m_needs[rank].size(); ++index)
            {
                if (m_needs[rank][index] == 0)
                {
                    m_ready.emplace_back(rank, index);
                }
            }
        }
        while (!m_ready.empty())
        {
            const Step step = m_ready.back();
            m_ready.pop_back();
            Start(step);
        }
        for (uint32_t rank = 0; rank < m_graphs.size(); ++rank)
        {
            const std::vector<bool>& ended = m_ended[rank];
            if (const auto stuck = std::find(ended.begin(), ended.end(), false);
                stuck != ended.end())
            {
                RefuseCycle({rank, stuck - ended.begin()});
            }
        }
    }

  private:
    using Step = std::pair<uint32_t, uint32_t>; ///< a rank, and an index in its graph

    /// The receives of a rank that ask for the same, and the sends that fit them.
    struct Channel
    {
        std::vector<Step> receives;
        std::vector<Step> sends;
        bool posted = false; ///< one of the receives has started
        bool sent = false;   ///< one of the sends has
    };

    const Operation& Get(Step step) const
    {
        return m_graphs[step.first].operations[step.second];
    }

    template <typename Visit>
    void VisitAll(Operation::Type type, Visit visit)
    {
        for (uint32_t rank = 0; rank < m_graphs.size(); ++rank)
        {
            for (uint32_t index = 0; index < m_graphs[rank].operations.size(); ++index)
            {
                if (Get({rank, index}).type == type)
                {
                    visit(Step{rank, index});
                }
            }
        }
    }

    /// Visits that of a receive, or those that a send fits.
    template <typename Visit>
    void VisitChannels(Step step, Visit visit)
    {
        const Operation& message = Get(step);
        if (message.type == Operation::Type::RECEIVE)
        {
            visit(m_channels[step.first].at(GoalSchedule::GetPattern(message, step.first)));
            return;
        }
        const uint32_t to = step.first + message.peer;
        const auto patterns = GoalSchedule::ListPatterns(step.first, message.label);
        for (size_t form = 0; form < patterns.size(); ++form)
        {
            const auto found = m_schedule.ranks[to].asks[form] ? m_channels[to].find(patterns[form])
                                                               : m_channels[to].end();
            if (found != m_channels[to].end())
            {
                visit(found->second);
            }
        }
    }

    void Start(Step step)
    {
        Release(step, true);
        const Operation& operation = Get(step);
        const bool sends = operation.type == Operation::Type::SEND;
        if (!operation.Communicates() || (sends && !m_schedule.IsLarge(operation)))
        {
            End(step);
        }
        if (!operation.Communicates())
        {
            return;
        }
        VisitChannels(step, [&](Channel& channel) {
            if (sends ? channel.posted : channel.sent)
            {
                End(step);
            }
            if (std::exchange(sends ? channel.sent : channel.posted, true))
            {
                return;
            }
            for (const Step& other : sends ? channel.receives : channel.sends)
            {
                if (m_needs[other.first][other.second] == 0)
                {
                    End(other);
                }
            }
        });
    }

    void End(Step step)
    {
        if (!m_ended[step.first][step.second])
        {
            m_ended[step.first][step.second] = true;
            Release(step, false);
        }
    }

    void Release(Step step, bool onStart)
    {
        for (auto [edge, end] = m_graphs[step.first].GetEdges(step.second); edge != end; ++edge)
        {
            if (edge->onStart == onStart && --m_needs[step.first][edge->to] == 0)
            {
                m_ready.emplace_back(step.first, edge->to);
            }
        }
    }

    uint32_t GetLine(Step step) const
    {
        return m_schedule.ranks[step.first].lines[step.second];
    }

    std::string Name(Step step) const
    {
        return Concat("rank ", step.first, "'s ", m_schedule.Spell(Get(step), step.first));
    }

    [[noreturn]] void RefuseUnmatched(Step step) const
    {
        throw InputError(Concat(m_schedule.path,
                                ":",
                                GetLine(step),
                                ": no ",
                                Get(step).type == Operation::Type::SEND ? "recv" : "send",
                                " is left to match ",
                                Name(step)));
    }

    /// \return for each of a rank's operations that never starts, one that it waits for in vain
    std::vector<uint32_t> ListBlockers(uint32_t rank) const
    {
        std::vector<uint32_t> blockers(m_needs[rank].size());
        for (uint32_t index = 0; index < blockers.size(); ++index)
        {
            for (auto [edge, end] = m_graphs[rank].GetEdges(index); edge != end; ++edge)
            {
                const bool holds = edge->onStart ? m_needs[rank][index] > 0 : !m_ended[rank][index];
                blockers[edge->to] = holds ? index : blockers[edge->to];
            }
        }
        return blockers;
    }

    /// Each that never ends waits for another such, so going back from any leads into a cycle.
    [[noreturn]] void RefuseCycle(Step step)
    {
        std::vector<std::vector<uint32_t>> blockers;
        blockers.reserve(m_graphs.size());
        for (uint32_t rank = 0; rank < m_graphs.size(); ++rank)
        {
            blockers.push_back(ListBlockers(rank));
        }
        std::vector<Step> path;
        // From here on, to have ended is to have been passed.
        while (!m_ended[step.first][step.second])
        {
            m_ended[step.first][step.second] = true;
            path.push_back(step);
            if (m_needs[step.first][step.second] > 0)
            {
                step.second = blockers[step.first][step.second];
                continue;
            }
            VisitChannels(path.back(), [&](const Channel& channel) {
                const bool sends = Get(path.back()).type == Operation::Type::SEND;
                step = sends ? channel.receives[0] : channel.sends[0];
            });
        }
        path.erase(path.begin(), std::find(path.begin(), path.end(), step));
        std::string text =
            Concat(m_schedule.path,
                   ":",
                   GetLine(step),
                   ": deadlock, since each of these waits for the next, in a cycle:");
        bool large = false;
        for (size_t i = 0; i < path.size(); ++i)
        {
            const auto [rank, index] = path[i];
            large =
                large || (Get(path[i]).type == Operation::Type::SEND && m_needs[rank][index] == 0);
            text += i < MAX_NAMED_WAITS ? Concat("\n  line ", GetLine(path[i]), ": ", Name(path[i]))
                                        : "";
        }
        text += path.size() > MAX_NAMED_WAITS
                    ? Concat("\n  and ", path.size() - MAX_NAMED_WAITS, " more")
                    : "";
        throw InputError(large ? Concat(text,
                                        "\n  A send of more than ",
                                        m_schedule.eagerBytes,
                                        " bytes waits for its recv; --eager-limit changes that")
                               : text);
    }

    const std::vector<Graph>& m_graphs;
    const GoalSchedule& m_schedule;
    std::vector<std::map<GoalSchedule::Pattern, Channel>> m_channels; ///< by receiver
    std::vector<std::vector<uint32_t>> m_needs; ///< none for an operation that starts
    std::vector<std::vector<bool>> m_ended;
    std::vector<Step> m_ready;
};

} // namespace

void
CheckGoal(const GraphWorkload& workload)
{
    GoalChecker checker(workload);
    checker.Count();
    checker.Run();
}

} // namespace ns3::themis
