// SPDX-License-Identifier: GPL-2.0-only

#include "workload-lowering.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <utility>

namespace ns3::themis
{

/// How far the stages of a level have been written.
struct GoalLowering::Level
{
    uint32_t index;
    std::map<uint32_t, Flight> flights{}; ///< by their place among the admissions
    std::vector<Point> ends{};            ///< of its stages, in the order of their last steps
    uint32_t admitted = 0;
    size_t steps = 0;
    Point offered = GoalText::START; ///< its last step, or if those have no order its last stage
};

GoalLowering::GoalLowering(GoalText& text,
                           CollectiveEngine& engine,
                           const std::vector<uint32_t>& ranks)
    : m_text(text),
      m_topology(engine.GetPlanner().GetTopology()),
      m_costs(engine.GetSettings().plan.costs),
      m_serverSize(GetServerSize(m_topology)),
      m_ranks(ranks)
{
}

GoalText::Point
GoalLowering::Lower(const PlannedPart& part)
{
    m_ends = {part.start};
    if (!part.plan.program)
    {
        return LowerChunks(part);
    }
    for (const Lane& lane : part.plan.program->listLanes(part.member))
    {
        LowerLane(part, lane);
    }
    return m_text.Join(m_ends);
}

void
GoalLowering::RefuseSwitch(const Plan& plan)
{
    throw InputError(Concat("GOAL has no switches that add, which the ",
                            ToString(plan.kind),
                            " uses (",
                            DescribeChoice(plan),
                            "); ",
                            plan.program ? "give --nccl=NVLS_ENABLE=0+COLLNET_ENABLE=0"
                                         : "name another --algorithm",
                            ", or export Chakra"));
}

GoalText::Point
GoalLowering::Exchange(const PlannedPart& part,
                       bool sends,
                       uint64_t bytes,
                       uint32_t npu,
                       Name name,
                       Point after)
{
    GoalText::Identity identity = part.identity;
    identity[2] = name.first;
    identity[3] = name.second;
    return m_text.Exchange(sends, bytes, m_ranks[npu], identity, after);
}

GoalText::Point
GoalLowering::LowerChunks(const PlannedPart& part)
{
    m_reducer = m_costs.reductionPsPerByte > 0 ? GoalText::REDUCING_CPU : m_text.TakeCpu();
    std::vector<Level> levels;
    while (levels.size() < part.plan.schedule.admissions.size())
    {
        levels.push_back({static_cast<uint32_t>(levels.size())});
    }
    std::vector<std::pair<uint8_t, Point>> chunks(part.plan.chunks.size(), {0, part.start});
    for (bool moves = true; std::exchange(moves, false);)
    {
        for (Level& level : levels)
        {
            moves = LowerStep(part, level, chunks) || moves;
        }
    }
    for (const Level& level : levels)
    {
        if (level.ends.size() < part.plan.schedule.admissions[level.index].size())
        {
            throw std::logic_error("the stages of a plan wait for each other");
        }
    }
    return m_text.Join(m_ends);
}

bool
GoalLowering::LowerStep(const PlannedPart& part,
                        Level& level,
                        std::vector<std::pair<uint8_t, Point>>& chunks)
{
    const Plan& plan = part.plan;
    const std::vector<Stage>& stages = plan.schedule.admissions[level.index];
    const std::vector<Schedule::Send>& order = plan.schedule.sends[level.index];
    if (level.ends.size() == stages.size())
    {
        return false;
    }
    const uint32_t place = order.empty() ? level.ends.size() : order.at(level.steps).place;
    for (; level.admitted <= place; ++level.admitted)
    {
        const Stage& next = stages[level.admitted];
        if (chunks[next.chunk].first != next.position)
        {
            return false;
        }
        // GOAL cannot wait for whichever stage ends first, so it waits for the one that should.
        Point ready =
            m_text.Join({chunks[next.chunk].second,
                         level.admitted < plan.window ? GoalText::START
                                                      : level.ends.at(level.admitted - plan.window),
                         order.empty() ? level.offered : GoalText::START});
        level.offered = order.empty() ? ready : level.offered;
        level.flights.emplace(level.admitted,
                              Flight{StageRole(plan, next, part.member), ready, m_text.TakeCpu()});
    }

    const Stage& stage = stages[place];
    Flight& flight = level.flights.at(place);
    const MscclPattern* file = plan.algorithms[level.index]->file.get();
    flight.ready =
        file ? LowerFile(part, stage, flight, *file)
             : LowerTransfers(part, stage, flight, order.empty() ? nullptr : &level.offered);
    ++level.steps;
    if (++flight.step >= flight.role.CountSteps())
    {
        chunks[stage.chunk] = {stage.position + 1, flight.ready};
        level.ends.push_back(flight.ready);
        m_ends.insert(m_ends.end(), stage.last, flight.ready);
        level.flights.erase(place);
    }
    return true;
}

GoalText::Point
GoalLowering::LowerTransfers(const PlannedPart& part,
                             const Stage& stage,
                             const Flight& flight,
                             Point* turn)
{
    const Plan& plan = part.plan;
    flight.role.GetStep(flight.step, m_step);
    const auto exchange = [&](const Transfer& transfer, bool sends, Point after) {
        if (flight.role.IsWithSwitch(transfer))
        {
            RefuseSwitch(plan);
        }
        return Exchange(part,
                        sends,
                        AddFlags(flight.role.GetBytes(transfer, sends), plan.costs.protocol),
                        flight.role.GetNpu(transfer.peer),
                        Identify(stage, transfer.label),
                        after);
    };
    std::vector<Point> awaited;
    double received = 0;
    for (const Transfer& transfer : m_step.receives)
    {
        if (const uint64_t bytes = flight.role.GetBytes(transfer, false); bytes > 0)
        {
            awaited.push_back(exchange(transfer, false, flight.ready));
            received += static_cast<double>(bytes);
        }
    }
    std::vector<Transfer>& sends = m_step.sends;
    const auto isEmpty = [&](const Transfer& send) {
        return flight.role.GetBytes(send, true) == 0;
    };
    sends.erase(std::remove_if(sends.begin(), sends.end(), isEmpty), sends.end());
    // The overhead of a message is left to whoever runs the schedule.
    const double overheadPs =
        plan.costs.GetOverhead(plan.hierarchy->GetLevels()[stage.level]) - m_costs.overheadPs;
    Point offered = m_text.Calc(sends.empty() ? 0 : overheadPs, flight.cpu, flight.ready);
    if (turn)
    {
        offered = *turn = m_text.Join({offered, *turn});
    }
    for (const Transfer& transfer : sends)
    {
        const Point sent = exchange(transfer, true, offered);
        m_ends.insert(m_ends.end(), m_step.receives.empty(), sent);
    }
    awaited.insert(awaited.end(), offered != flight.ready || awaited.empty(), offered);
    return m_text.Calc(stage.Reduces() ? received * plan.costs.reductionPsPerByte : 0,
                       m_reducer,
                       m_text.Join(awaited));
}

} // namespace ns3::themis
