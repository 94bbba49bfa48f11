// SPDX-License-Identifier: GPL-2.0-only

#include "pattern-cost.h"

#include "group-links.h"
#include "model/algorithm/member-order.h"
#include "model/algorithm/msccl/msccl-pattern.h"
#include "msccl-cost.h"

#include <algorithm>
#include <cmath>

namespace ns3::themis
{

namespace
{

double
CountShares(const CollectiveAlgorithm::Piece& piece)
{
    return static_cast<double>(piece.count) / piece.slices;
}

/// Of a pattern in which all members do alike: each step lasts as long as its busiest link.
class LockstepCost : public PatternCost
{
  public:
    LockstepCost(GroupLinks& links,
                 uint32_t size,
                 const Pattern& pattern,
                 const std::vector<Level>* grid,
                 const NpuCosts& costs)
        : m_size(size),
          m_costs(costs)
    {
        for (uint32_t step = 0; step < pattern.CountSteps(size, 0); ++step)
        {
            Shape shape = step > 0 && pattern.RepeatsFirstStep()
                              ? m_steps[0]
                              : Measure(links, pattern, step, grid, 1);
            if (grid && step == 0)
            { // Chunks take different rings, and so share the links out.
                const Shape alone = shape;
                shape = Measure(links, pattern, step, grid, grid->front().size);
                shape.aloneFactor =
                    alone.shares * alone.psPerByte / (shape.shares * shape.psPerByte);
            }
            m_steps.push_back(shape);
            fixedDelayPs += shape.latencyPs + costs.overheadPs;
            psPerByte += shape.shares * shape.psPerByte / size;
        }
    }

    uint32_t CountSteps() const override
    {
        return m_steps.size();
    }

    StepTimes GetTimes(uint32_t step, const PatternUse& use) const override
    {
        const Shape& shape = m_steps[use.reversed ? m_steps.size() - 1 - step : step];
        const double shareBytes = use.bytes / m_size;
        const double messageBytes = shareBytes * shape.shares / shape.messages;
        const auto wholeBytes = static_cast<uint64_t>(std::ceil(messageBytes));
        // Where the mean is below a byte, only that fraction of the messages is sent at all.
        const double messages = shape.messages * std::min(messageBytes, 1.0);
        const uint32_t packet = GetWireBytes(std::min<uint64_t>(wholeBytes, m_costs.payloadBytes));
        const double sending = messages *
                               static_cast<double>(GetWireBytes(wholeBytes, m_costs.payloadBytes)) *
                               shape.psPerByte;
        return {m_costs.overheadPs,
                sending,
                shape.psPerByte * m_costs.quantumPackets * GetWireBytes(m_costs.payloadBytes),
                shape.latencyPs + packet * shape.relayPsPerByte + sending * (shape.aloneFactor - 1),
                use.reduces ? shareBytes * shape.receivedShares * m_costs.reductionPsPerByte : 0,
                false};
    }

  private:
    struct Shape
    {
        double shares = 0;         ///< on the busiest link
        double messages = 0;       ///< on that link
        double psPerByte = 0;      ///< of that link
        double latencyPs = 0;      ///< of the longest path
        double relayPsPerByte = 0; ///< of that path
        double receivedShares = 0; ///< by one member
        double aloneFactor = 1;    ///< how much longer a single chunk takes
    };

    /// \param origins how many orders of the members to take the mean of
    Shape Measure(GroupLinks& links,
                  const Pattern& pattern,
                  uint32_t step,
                  const std::vector<Level>* grid,
                  uint32_t origins) const
    {
        std::vector<std::pair<double, double>> loads; // Shares and messages, by link.
        Shape shape;
        Step transfers;
        for (uint32_t i = 0; i < origins * m_size; ++i)
        {
            const MemberOrder memberOrder(m_size, i / m_size, grid);
            pattern.GetStep(false, m_size, i % m_size, step, transfers);
            for (const Transfer& send : transfers.sends)
            {
                const GroupLinks::Path path =
                    links.Find(memberOrder.GetPlace(i % m_size), memberOrder.GetPlace(send.peer));
                loads.resize(links.psPerByte.size());
                for (uint32_t link : path.links)
                {
                    auto& [shares, messages] = loads[link];
                    shares += CountShares(send.piece) / origins;
                    messages += 1.0 / origins;
                    if (shares * links.psPerByte[link] > shape.shares * shape.psPerByte)
                    {
                        shape.shares = shares;
                        shape.messages = messages;
                        shape.psPerByte = links.psPerByte[link];
                    }
                }
                std::tie(shape.latencyPs, shape.relayPsPerByte) =
                    std::max(std::pair(path.latencyPs, path.relayPsPerByte),
                             std::pair(shape.latencyPs, shape.relayPsPerByte));
            }
        }
        for (const Transfer& receive : transfers.receives)
        {
            shape.receivedShares += CountShares(receive.piece);
        }
        return shape;
    }

    uint32_t m_size;
    NpuCosts m_costs;
    std::vector<Shape> m_steps;
};

/// Of a listed pattern: one chunk takes its longest path, and the next follows at the pace of the
/// busiest link.
class PipelineCost : public PatternCost
{
  public:
    PipelineCost(GroupLinks& links,
                 uint32_t size,
                 const Pattern& pattern,
                 const MemberOrder& memberOrder,
                 const NpuCosts& costs)
        : m_size(size),
          m_costs(costs)
    {
        const auto getPlace = [&](uint32_t member) {
            return member < size ? memberOrder.GetPlace(member) : size;
        };
        uint32_t label = 0;
        for (const CollectiveAlgorithm::Send& send : *pattern.GetList(size))
        {
            const std::vector<Block>* blocks = pattern.GetBlocks(size, label++);
            const double part =
                (blocks ? static_cast<double>(blocks->size()) : CountShares(send.piece)) / size;
            m_moves[0].push_back({send.step,
                                  send.from,
                                  send.to,
                                  part,
                                  links.Find(getPlace(send.from), getPlace(send.to))});
            m_moves[1].push_back({~send.step,
                                  send.to,
                                  send.from,
                                  part,
                                  links.Find(getPlace(send.to), getPlace(send.from))});
        }
        std::stable_sort(m_moves[1].begin(), m_moves[1].end(), [](const Move& a, const Move& b) {
            return a.step < b.step;
        });
        m_linkPsPerByte = links.psPerByte;
        std::vector<double> loads(m_linkPsPerByte.size());
        for (const Move& move : m_moves[0])
        {
            for (uint32_t link : move.path.links)
            {
                psPerByte = std::max(psPerByte, loads[link] += move.part * m_linkPsPerByte[link]);
            }
        }
        const StepTimes empty = Follow({false, false, 0, 1, 1});
        fixedDelayPs = empty.sending + empty.flight;
    }

    uint32_t CountSteps() const override
    {
        return 1;
    }

    StepTimes GetTimes(uint32_t /* step */, const PatternUse& use) const override
    {
        const auto [entry, fresh] =
            m_known.try_emplace({use.bytes, use.reversed, use.reduces, use.window, use.chunks});
        return fresh ? entry->second = Follow(use) : entry->second;
    }

  private:
    struct Move
    {
        uint32_t step;
        uint32_t from;
        uint32_t to;
        double part; ///< of the bytes
        GroupLinks::Path path;
    };

    struct Member
    {
        double ready = 0;    ///< for the step in hand
        double arrived = 0;  ///< the last of this step's receives
        double left = 0;     ///< the last of its sends
        double received = 0; ///< bytes, in this step
        double first = -1;   ///< when it had all for its first step
        double reducing = 0; ///< in all
    };

    /// Takes one chunk through an idle group.
    StepTimes Follow(const PatternUse& use) const
    {
        const std::vector<Move>& moves = m_moves[use.reversed];
        std::vector<Member> members(m_size + 1);
        std::vector<double> free(m_linkPsPerByte.size());
        std::vector<double> busy(free.size());
        for (auto begin = moves.begin(), end = begin; begin != moves.end(); begin = end)
        {
            for (; end != moves.end() && end->step == begin->step; ++end)
            {
                Send(*end, use.bytes, members, free, busy);
            }
            for (auto move = begin; move != end; ++move)
            {
                for (uint32_t index : {move->from, move->to})
                {
                    Member& member = members[index];
                    const double reducing = use.reduces && index < m_size
                                                ? member.received * m_costs.reductionPsPerByte
                                                : 0;
                    member.ready =
                        std::max(member.ready,
                                 member.arrived > 0 ? member.arrived + reducing : member.left);
                    member.reducing += reducing;
                    member.first = member.first < 0 ? member.arrived : member.first;
                    member.arrived = member.left = member.received = 0;
                }
            }
        }
        double period = *std::max_element(busy.begin(), busy.end());
        double whole = members.back().ready;
        members.pop_back();
        double held = 0;
        for (const Member& member : members)
        {
            period = std::max(period, member.reducing);
            held = std::max(held, member.ready - member.first);
            whole = std::max(whole, member.ready);
        }
        // A chunk waits for a place in the window only if as many have gone before it.
        if (const uint32_t later = use.chunks - 1; later >= use.window)
        {
            const uint32_t rounds = later / use.window;
            period = std::max(period, (rounds * held + later % use.window * period) / later);
        }
        const double quantum =
            moves[0].path.psPerByte * m_costs.quantumPackets * GetWireBytes(m_costs.payloadBytes);
        return {0, period, quantum, std::max(whole - period, 0.0), 0, true};
    }

    void Send(const Move& move,
              double groupBytes,
              std::vector<Member>& members,
              std::vector<double>& free,
              std::vector<double>& busy) const
    {
        const auto bytes = static_cast<uint64_t>(std::ceil(groupBytes * move.part));
        const auto wireBytes = static_cast<double>(GetWireBytes(bytes, m_costs.payloadBytes));
        Member& from = members[move.from];
        Member& to = members[move.to];
        double start = from.ready + (move.from < m_size ? m_costs.overheadPs : 0);
        for (uint32_t link : move.path.links)
        {
            start = std::max(start, free[link]);
        }
        for (uint32_t link : move.path.links)
        {
            free[link] = start + wireBytes * m_linkPsPerByte[link];
            busy[link] += wireBytes * m_linkPsPerByte[link];
        }
        const double packet = std::min<double>(wireBytes, GetWireBytes(m_costs.payloadBytes));
        const double arrival = start + wireBytes * move.path.psPerByte + move.path.latencyPs +
                               packet * move.path.relayPsPerByte;
        from.left = std::max(from.left, free[move.path.links[0]]);
        from.first = from.first < 0 ? from.ready : from.first;
        to.arrived = std::max(to.arrived, arrival);

        to.received += static_cast<double>(bytes);
    }

    uint32_t m_size;
    NpuCosts m_costs;
    std::array<std::vector<Move>, 2> m_moves; ///< forwards and reversed, by rising step
    std::vector<double> m_linkPsPerByte;
    mutable std::map<std::tuple<double, bool, bool, uint32_t, uint32_t>, StepTimes> m_known;
};

} // namespace

std::unique_ptr<PatternCost>
PatternCost::Measure(const GroupView& group, const Pattern& pattern, const NpuCosts& costs)
{
    if (const auto* file = dynamic_cast<const MscclPattern*>(&pattern))
    {
        return MeasureMsccl(group, file->GetSchedule(), file->GetRoot(), costs);
    }
    const uint32_t size = group.level.size;
    GroupLinks links(group);
    if (pattern.GetList(size))
    {
        return std::make_unique<PipelineCost>(
            links,
            size,
            pattern,
            MemberOrder(size, group.level.GetDigit(group.root), group.grid),
            costs);
    }
    return std::make_unique<LockstepCost>(links, size, pattern, group.grid, costs);
}

} // namespace ns3::themis
