// SPDX-License-Identifier: GPL-2.0-only

#include "workload-lowering.h"

#include "model/collective/program-run.h"
#include "model/core/text.h"
#include "model/schedule/stages.h"

#include "ns3/themis-error.h"

#include <utility>

namespace ns3::themis
{

namespace
{

[[noreturn]] void
RefuseSwitch(const Plan& plan)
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

} // namespace

/// How far the stages of a level have been written.
struct PlanLowering::Level
{
    /// A stage that has been admitted.
    struct Flight
    {
        StageRole role;
        Point ready; ///< for its next step
        uint32_t cpu;
        uint32_t step = 0;
    };

    uint32_t index;
    std::map<uint32_t, Flight> flights{}; ///< by their place among the admissions
    std::vector<Point> ends{};            ///< of its stages, in the order of their last steps
    uint32_t admitted = 0;
    size_t steps = 0;
    Point offered = GoalText::START; ///< its last step, or if those have no order its last stage
};

PlanLowering::PlanLowering(GoalText& text,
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
PlanLowering::Lower(const PlannedPart& part)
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

GoalText::Point
PlanLowering::Exchange(const PlannedPart& part,
                       bool sends,
                       uint64_t bytes,
                       uint32_t npu,
                       uint64_t id,
                       Point after)
{
    GoalText::Identity identity = part.identity;
    identity.back() = id;
    return m_text.Exchange(sends, bytes, m_ranks[npu], identity, after);
}

GoalText::Point
PlanLowering::LowerChunks(const PlannedPart& part)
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
PlanLowering::LowerStep(const PlannedPart& part,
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
        level.flights.emplace(
            level.admitted,
            Level::Flight{StageRole(plan, next, part.member), ready, m_text.TakeCpu()});
    }

    const Stage& stage = stages[place];
    Level::Flight& flight = level.flights.at(place);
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
                        uint64_t{stage.chunk} << 40 | uint64_t{stage.position} << 32 |
                            transfer.label,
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
    if (!order.empty())
    {
        offered = level.offered = m_text.Join({offered, level.offered});
    }
    for (const Transfer& transfer : sends)
    {
        const Point sent = exchange(transfer, true, offered);
        m_ends.insert(m_ends.end(), m_step.receives.empty(), sent);
    }
    awaited.insert(awaited.end(), offered != flight.ready || awaited.empty(), offered);
    flight.ready = m_text.Calc(stage.Reduces() ? received * plan.costs.reductionPsPerByte : 0,
                               m_reducer,
                               m_text.Join(awaited));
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

bool
PlanLowering::IsRemote(const PlannedPart& part, uint32_t npu) const
{
    return npu / m_serverSize != part.npus[part.member] / m_serverSize;
}

double
PlanLowering::GetLead(double copyPs, uint64_t bytes) const
{
    const Dimension& server = m_topology.GetDimension(0);
    const double wayPs =
        static_cast<double>(server.latencyPs) +
        8e12 * static_cast<double>(bytes) / static_cast<double>(server.bandwidthBps);
    return std::max(copyPs - wayPs, 0.0);
}

void
PlanLowering::LowerLane(const PlannedPart& part, const Lane& lane)
{
    const Protocol protocol = part.plan.program->protocol;
    const GpuCosts& costs = GetGpuCosts(m_topology);
    const double psPerByte = GetPsPerByte(costs, protocol, lane.task) / lane.share;
    const uint32_t cpu = m_text.TakeCpu();
    std::vector<uint32_t> taken(lane.in.size());
    std::vector<uint32_t> given(lane.out.size());
    std::vector<Point> lastSends(lane.out.size(), GoalText::START);
    std::vector<std::pair<uint32_t, uint64_t>> filled; // Pipes and bytes that wait for their step.
    const auto exchange =
        [&](const Pipe& pipe, bool sends, uint64_t bytes, uint32_t& slices, Point after) {
            if (pipe.peer == Pipe::SWITCH)
            {
                RefuseSwitch(part.plan);
            }
            return Exchange(part,
                            sends,
                            AddFlags(bytes, protocol),
                            part.npus[pipe.peer],
                            uint64_t{pipe.label} << 32 | slices++,
                            after);
        };
    Point ready = part.start;
    for (uint64_t i = 0; i < lane.actions; ++i)
    {
        const Action action = lane.getAction(i);
        const uint64_t bytes = action.bytes.GetSize();
        if (bytes == 0)
        {
            continue;
        }
        std::vector<Point> awaited(action.in.count == 0, ready);
        for (uint32_t pipe = action.in.first; pipe < action.in.first + action.in.count; ++pipe)
        {
            awaited.push_back(exchange(lane.in[pipe], false, bytes, taken[pipe], ready));
        }
        const double stepPs = action.beginsStep ? costs.stepPs[static_cast<size_t>(protocol)] : 0;
        ready = m_text.Calc(stepPs, cpu, m_text.Join(awaited));
        const double addingPs =
            action.in.count + action.adds > 1 ? action.in.count * m_costs.reductionPsPerByte : 0;
        const double copyPs = static_cast<double>(bytes) * std::max(psPerByte, addingPs);
        double leadPs = 0;
        for (uint32_t pipe = action.out.first; pipe < action.out.first + action.out.count; ++pipe)
        {
            const Pipe& out = lane.out[pipe];
            if (out.peer != Pipe::SWITCH && IsRemote(part, part.npus[out.peer]))
            {
                filled.emplace_back(pipe, bytes);
                continue;
            }
            if (leadPs == 0)
            {
                leadPs = GetLead(copyPs, AddFlags(bytes, protocol));
                ready = m_text.Calc(leadPs, cpu, ready);
            }
            lastSends[pipe] = exchange(out, true, bytes, given[pipe], ready);
        }
        ready = m_text.Calc(copyPs - leadPs, cpu, ready);
        if (action.endsStep && !filled.empty())
        {
            const Point crossed = m_text.Calc(costs.GetCrossing(protocol), m_text.TakeCpu(), ready);
            for (const auto& [pipe, piece] : std::exchange(filled, {}))
            {
                lastSends[pipe] = exchange(lane.out[pipe], true, piece, given[pipe], crossed);
            }
        }
    }
    m_ends.push_back(ready);
    m_ends.insert(m_ends.end(), lastSends.begin(), lastSends.end());
}

} // namespace ns3::themis
