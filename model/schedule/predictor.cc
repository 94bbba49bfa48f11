// SPDX-License-Identifier: GPL-2.0-only

#include "predictor.h"

#include "stages.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr double NEVER = std::numeric_limits<double>::infinity();

/// The peers of a slow link run ahead of it, and their steps queue there out of order.
constexpr double SLACK_FOR_LAGGARD = 8;

template <typename... Keys>
using MinQueue =
    std::priority_queue<std::tuple<Keys...>, std::vector<std::tuple<Keys...>>, std::greater<>>;

class ChunkSimulation
{
  public:
    ChunkSimulation(const LatencyModel& model, const Prefix& prefix, const Tactic& tactic)
        : m_tactic(tactic),
          m_model(model),
          m_plan(model.GetPlan()),
          m_prefix(prefix),
          m_chunks(m_plan.chunks.size()),
          m_levels(model.GetNLevels())
    {
        m_schedule.admissions.resize(m_levels.size());
        m_schedule.sends.resize(m_levels.size());
        m_schedule.sendingPs.resize(m_levels.size());
        for (uint32_t level = 0; level < m_levels.size(); ++level)
        {
            m_levels[level].ordered = model.KeepsOrder(level);
            m_slack = std::max(m_slack,
                               model.GetSlack(level) * tactic.slack *
                                   (m_plan.outlook.laggardRates.empty() ? 1 : SLACK_FOR_LAGGARD));
        }
    }

    Schedule Run()
    {
        for (uint32_t level = 0; m_prefix.epoch && level < m_levels.size(); ++level)
        {
            for (uint32_t i = 0; i < m_prefix.epoch->ends[level]; ++i)
            {
                ++m_chunks[m_prefix.schedule->admissions[level][i].chunk].settled;
            }
            // No NPU has sent a step beyond the first of a stage that it could not admit.
            const std::vector<Schedule::Send>& sends = m_prefix.schedule->sends[level];
            m_levels[level].settledSends =
                std::find_if(sends.begin(),
                             sends.end(),
                             [&](const Schedule::Send& send) {
                                 return send.place >= m_prefix.epoch->ends[level];
                             }) -
                sends.begin();
        }

        for (uint32_t chunk = 0; chunk < m_chunks.size(); ++chunk)
        {
            m_chunks[chunk].stages =
                ListStages(m_plan.kind, chunk, m_plan.chunks[chunk].order, m_plan.algorithms);
            Enter(chunk, 0);
        }
        for (double next = 0; next != NEVER; next = GetNextTime())
        {
            m_now = next;
            // At one instant the levels end stages and admit others in turn, from the lowest up,
            // as in the paper's worked example. Rounding must not break such ties.
            const double instant = next * (1 + 1e-12);
            for (uint32_t index = 0; index < m_levels.size(); ++index)
            {
                LevelState& level = m_levels[index];
                for (Links& links : level.links)
                {
                    if (links.busyUntil <= instant)
                    {
                        StopSending(level, links);
                    }
                }
                while (!level.timers.empty() && std::get<double>(level.timers.top()) <= instant)
                {
                    const uint32_t chunk = std::get<uint32_t>(level.timers.top());
                    level.timers.pop();
                    Expire(chunk);
                }
                Admit(index);
            }
            for (uint32_t level = 0; level < m_levels.size(); ++level)
            {
                Admit(level);
                if (m_levels[level].ordered)
                {
                    SendWhole(level);
                    continue;
                }
                auto& [up, down] = m_levels[level].links;
                Send(up, down);
                Send(down, up);
            }
        }
        // A link that levels share is busier than any of them, and all wait for it.
        double shared = m_model.GetSharedTime(m_schedule.sendingPs);
        const std::vector<double>& own = m_schedule.sendingPs;
        shared -= own.empty() ? 0 : std::min(shared, *std::max_element(own.begin(), own.end()));
        m_schedule.predictedPs = m_now + shared;
        RankUrgency();
        return std::move(m_schedule);
    }

  private:
    /// What a chunk's timer waits for.
    enum class Wait
    {
        OVERHEAD,
        FLIGHT,
        REDUCTION,
    };

    struct ChunkState
    {
        std::vector<Stage> stages;
        Stage stage{};
        double bytes = 0; ///< as LatencyModel counts them
        uint32_t step = 0;
        StepTimes times{}; ///< `sending` is what is left of it
        Wait wait = Wait::OVERHEAD;
        uint32_t settled = 0;      ///< how many of its stages the prefix has
        bool waiting = false;      ///< for one of those
        double readySince = NEVER; ///< while its step waits for a level that keeps order
    };

    /// They send one step at a time.
    struct Links
    {
        MinQueue<double, uint32_t, uint32_t> ready; ///< policy key, admission, chunk
        uint32_t sender = 0; ///< the chunk that has them, while they are busy
        double busySince = 0;
        double busyUntil = NEVER;
        double stretch = 1; ///< how much longer it takes, for what the other direction's step sends
        bool cut = false;   ///< the sender must give way before its step is sent
    };

    struct LevelState
    {
        MinQueue<double, uint64_t, uint32_t> waiting; ///< policy key, arrival, chunk
        MinQueue<double, uint64_t, uint32_t> timers;  ///< time, arrival, chunk
        uint32_t inFlight = 0;
        std::array<Links, 2> links; ///< the second for steps that go downwards only
        bool ordered = false;

        std::deque<uint32_t> fresh; ///< chunks whose step has been ready for less than the slack
        size_t settledSends = 0;    ///< that the prefix has
    };

    double GetNextTime() const
    {
        double next = m_now < m_prefix.releasePs ? m_prefix.releasePs : NEVER;
        for (const LevelState& level : m_levels)
        {
            next = std::min({next,
                             level.links[0].busyUntil,
                             level.links[1].busyUntil,
                             level.timers.empty() ? NEVER : std::get<double>(level.timers.top())});
        }
        return next;
    }

    /// \return the bytes that the stage's group works on
    double GetBytes(const Stage& stage) const
    {
        uint32_t owners = 1;
        for (uint32_t level = 0;
             level < m_levels.size() && stage.kind != CollectiveKind::ALL_TO_ALL;
             ++level)
        {
            owners *= (stage.scattered >> level) & 1 ? m_model.GetGroupSize(level) : 1;
        }
        return static_cast<double>(m_plan.chunks[stage.chunk].bytes.GetSize()) / owners;
    }

    double GetPolicyKey(const Stage& stage) const
    {
        const bool gathers =
            stage.kind == CollectiveKind::ALL_GATHER || stage.kind == CollectiveKind::GATHER;
        return m_plan.intra == IntraPolicy::SCF
                   ? GetBytes(stage) / (gathers ? m_model.GetGroupSize(stage.level) : 1)
                   : 0;
    }

    /// Puts a chunk in line for its stage at `position`, if it has one.
    void Enter(uint32_t chunk, uint32_t position)
    {
        ChunkState& state = m_chunks[chunk];
        if (position == state.stages.size())
        {
            return;
        }
        const Stage& stage = state.stage = state.stages[position];
        state.bytes = GetBytes(stage);
        state.step = 0;
        state.waiting = position < state.settled;
        if (!state.waiting)
        {
            const double key = chunk < m_prefix.released ? -1 : GetPolicyKey(stage);
            m_levels[stage.level].waiting.emplace(key, m_arrivals++, chunk);
        }
    }

    /// Takes the chunk that a level is to admit next out of the line, if it is there.
    std::optional<uint32_t> TakeNext(uint32_t index)
    {
        if (const Epoch* epoch = m_prefix.epoch)
        {
            if (const size_t next = m_schedule.admissions[index].size(); next < epoch->ends[index])
            {
                const Stage& stage = m_prefix.schedule->admissions[index][next];
                ChunkState& state = m_chunks[stage.chunk];
                const bool there =
                    state.stage.position == stage.position && std::exchange(state.waiting, false);
                return there ? std::optional(stage.chunk) : std::nullopt;
            }
        }
        auto& waiting = m_levels[index].waiting;
        if (waiting.empty() ||
            (m_now < m_prefix.releasePs && std::get<uint32_t>(waiting.top()) >= m_prefix.released))
        {
            return std::nullopt;
        }
        const uint32_t chunk = std::get<uint32_t>(waiting.top());
        waiting.pop();
        return chunk;
    }

    void Admit(uint32_t index)
    {
        LevelState& level = m_levels[index];
        for (std::optional<uint32_t> chunk;
             level.inFlight < std::min(m_plan.window, m_tactic.window) && (chunk = TakeNext(index));
             ++level.inFlight)
        {
            Stage& stage = m_chunks[*chunk].stage;
            stage.urgency = m_schedule.admissions[index].size();
            stage.admittedPs = m_now;
            m_schedule.admissions[index].push_back(stage);
            StartStep(*chunk);
        }
    }

    void StartStep(uint32_t chunk)
    {
        ChunkState& state = m_chunks[chunk];
        state.times =
            m_model.GetStepTimes(state.stage, state.step, state.bytes, m_plan.chunks[chunk].relief);
        state.times.flight = std::max(state.times.flight + m_tactic.latePs, 0.0);
        m_schedule.sendingPs[state.stage.level] += state.times.sending;
        if (state.times.overhead > 0)
        {
            SetTimer(chunk, Wait::OVERHEAD, m_now + state.times.overhead);
        }
        else
        {
            MakeReady(chunk);
        }
    }

    std::tuple<double, uint32_t, uint32_t> GetReadyKey(uint32_t chunk) const
    {
        const Stage& stage = m_chunks[chunk].stage;
        using Preference = Tactic::Preference;
        const double key = m_tactic.preference == Preference::POLICY ? GetPolicyKey(stage)
                           : m_tactic.preference == Preference::SHORTEST
                               ? m_chunks[chunk].times.sending
                               : stage.position;
        return {key, stage.urgency, chunk};
    }

    void MakeReady(uint32_t chunk)
    {
        ChunkState& state = m_chunks[chunk];
        LevelState& level = m_levels[state.stage.level];
        state.readySince = m_now;
        level.ordered ? level.fresh.push_back(chunk)
                      : level.links[state.times.downwards].ready.push(GetReadyKey(chunk));
    }

    /// Takes the chunk whose step a level that keeps order is to send next, if there is one.
    std::optional<uint32_t> TakeStep(uint32_t index)
    {
        LevelState& level = m_levels[index];
        if (const size_t next = m_schedule.sends[index].size(); next < level.settledSends)
        {
            const uint32_t place = m_prefix.schedule->sends[index][next].place;
            const auto found =
                std::find_if(level.fresh.begin(), level.fresh.end(), [&](uint32_t chunk) {
                    return m_chunks[chunk].stage.urgency == place;
                });
            if (found == level.fresh.end())
            {
                return std::nullopt;
            }
            const uint32_t chunk = *found;
            level.fresh.erase(found);
            return chunk;
        }
        // A step that is only just ready here may not be on another NPU, whose link would idle.
        auto& ready = level.links[0].ready;
        for (; !level.fresh.empty() &&
               (ready.empty() || m_chunks[level.fresh.front()].readySince + m_slack <= m_now);
             level.fresh.pop_front())
        {
            ready.push(GetReadyKey(level.fresh.front()));
        }
        if (ready.empty())
        {
            return std::nullopt;
        }
        const uint32_t chunk = std::get<2>(ready.top());
        ready.pop();
        return chunk;
    }

    /// Gives idle links to a step that nothing will overtake, and records that.
    void SendWhole(uint32_t index)
    {
        Links& links = m_levels[index].links[0];
        if (const auto chunk = links.busyUntil == NEVER ? TakeStep(index) : std::nullopt)
        {
            links.sender = *chunk;
            links.busyUntil = m_now + m_chunks[*chunk].times.sending;
            m_schedule.sends[index].push_back({m_chunks[*chunk].stage.urgency, m_now});
        }
    }

    /// \return the part of the other direction that is taken by the step in hand, or the next
    double GetOpposite(const Links& links) const
    {
        if (links.busyUntil != NEVER)
        {
            return m_chunks[links.sender].times.opposite;
        }
        return links.ready.empty() ? 0 : m_chunks[std::get<2>(links.ready.top())].times.opposite;
    }

    /// Gives idle links to the most urgent step, or has it overtake at the end of this quantum.
    void Send(Links& links, const Links& other)
    {
        if (links.ready.empty())
        {
            return;
        }
        if (links.busyUntil == NEVER)
        {
            links.sender = std::get<2>(links.ready.top());
            links.ready.pop();
            links.busySince = m_now;
            links.stretch = 1 + GetOpposite(other);
            links.busyUntil = m_now + m_chunks[links.sender].times.sending * links.stretch;
            links.cut = false;
        }
        else if (links.ready.top() < GetReadyKey(links.sender))
        {
            const double quantum = m_chunks[links.sender].times.quantum;
            const double end =
                links.busySince + std::ceil((m_now - links.busySince) / quantum) * quantum;
            if (end < links.busyUntil)
            {
                links.busyUntil = std::max(end, m_now);
                links.cut = true;
            }
        }
    }

    void StopSending(LevelState& level, Links& links)
    {
        StepTimes& times = m_chunks[links.sender].times;
        if (links.cut)
        {
            times.sending =
                std::max(0.0, times.sending - (links.busyUntil - links.busySince) / links.stretch);
            MakeReady(links.sender);
        }
        else
        {
            if (const Stage& stage = m_chunks[links.sender].stage; !level.ordered)
            {
                m_schedule.droppedSends[stage.level].push_back({stage.urgency, m_now});
            }
            level.inFlight -= times.pipelined;
            SetTimer(links.sender, Wait::FLIGHT, m_now + times.flight);
        }
        links.busyUntil = NEVER;
    }

    void SetTimer(uint32_t chunk, Wait wait, double time)
    {
        m_chunks[chunk].wait = wait;
        m_levels[m_chunks[chunk].stage.level].timers.emplace(time, m_arrivals++, chunk);
    }

    void Expire(uint32_t chunk)
    {
        ChunkState& state = m_chunks[chunk];
        if (state.wait == Wait::OVERHEAD)
        {
            MakeReady(chunk);
        }
        else if (state.wait == Wait::FLIGHT && state.times.reducing > 0)
        {
            m_reducingUntil = std::max(m_reducingUntil, m_now) + state.times.reducing;
            SetTimer(chunk, Wait::REDUCTION, m_reducingUntil);
        }
        else if (++state.step < m_model.GetNSteps(state.stage))
        {
            StartStep(chunk);
        }
        else
        {
            m_levels[state.stage.level].inFlight -= !state.times.pipelined;
            Enter(chunk, state.stage.position + 1);
        }
    }

    /// Turns the order in which this simulation served steps into one number for each stage.
    void RankUrgency()
    {
        for (auto& admissions : m_schedule.admissions)
        {
            std::vector<std::pair<double, uint32_t>> keys;
            keys.reserve(admissions.size());
            for (const Stage& stage : admissions)
            {
                keys.emplace_back(GetPolicyKey(stage), keys.size());
            }
            std::sort(keys.begin(), keys.end());
            for (uint32_t rank = 0; rank < keys.size(); ++rank)
            {
                admissions[keys[rank].second].urgency = rank;
            }
        }
    }

    Tactic m_tactic;
    const LatencyModel& m_model;
    const Plan& m_plan;
    Prefix m_prefix;

    std::vector<ChunkState> m_chunks;
    std::vector<LevelState> m_levels;

    uint64_t m_arrivals = 0; ///< breaks ties: first come, first served
    double m_slack = 0;      ///< the same in all levels, since each waits for the others
    double m_now = 0;
    double m_reducingUntil = 0;
    Schedule m_schedule;
};

} // namespace

Schedule
Predict(const LatencyModel& model, const Prefix& prefix, const Tactic& tactic)
{
    return ChunkSimulation(model, prefix, tactic).Run();
}

} // namespace ns3::themis
