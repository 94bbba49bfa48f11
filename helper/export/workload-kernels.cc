// SPDX-License-Identifier: GPL-2.0-only

// The parts of GoalLowering for plans that run as a GPU's kernel: NCCL's, and MSCCL files.

#include "model/algorithm/msccl/msccl-kernel.h"
#include "model/algorithm/msccl/msccl-pattern.h"
#include "model/collective/program-run.h"
#include "workload-lowering.h"

#include <utility>

namespace ns3::themis
{

/// Takes a GPU's thread blocks through their steps, as if every message were there.
class GoalLowering::Kernel : private MscclKernel
{
  public:
    Kernel(GoalLowering& lowering,
           const PlannedPart& part,
           const Stage& stage,
           const Flight& flight,
           const MscclPattern& pattern)
        : MscclKernel(pattern.GetSchedule(),
                      (flight.role.GetMember() + pattern.GetRoot()) % pattern.GetSize(),
                      {pattern.GetSchedule().protocol,
                       pattern.GetSchedule().chunks,
                       flight.role.GetGroupBytes()}),
          m_lowering(lowering),
          m_text(lowering.m_text),
          m_part(part),
          m_stage(stage),
          m_role(flight.role),
          m_pattern(pattern),
          m_costs(GetGpuCosts(lowering.m_topology)),
          m_start(flight.ready)
    {
        for (uint32_t block = m_gpu.firstBlock; block < m_gpu.firstBlock + m_gpu.blocks; ++block)
        {
            m_blocks[block] = {flight.ready, m_text.TakeCpu()};
        }
    }

    /// \return the end of its last block
    Point Write()
    {
        Launch();
        // One at a time, so that the limit on what is written also bounds this.
        while (!HasEnded())
        {
            for (const auto& [index, block] : m_blocks)
            {
                GetLack(index) == Lack::ROOM ? NoteCredit(index) : void();
                GetLack(index) == Lack::MESSAGE ? NoteArrival(index) : void();
            }
        }
        std::vector<Point> ends = {m_start};
        for (const auto& [index, block] : m_blocks)
        {
            ends.push_back(block.ready);
            m_lowering.m_ends.push_back(block.lastSend);
        }
        return m_text.Join(ends);
    }

  private:
    struct Block
    {
        Point ready;
        uint32_t cpu;
        Point lastSend = GoalText::START;
    };

    uint32_t GetNpu(uint32_t gpu) const
    {
        const uint32_t size = m_pattern.GetSize();
        return m_role.GetNpu((gpu + size - m_pattern.GetRoot()) % size);
    }

    Point Exchange(const Move& move, bool sends, Point after)
    {
        const MscclSchedule::Block& block = m_schedule.blocks[move.block];
        return m_lowering.Exchange(
            m_part,
            sends,
            AddFlags(move.bytes, m_schedule.protocol),
            GetNpu(sends ? block.to : block.from),
            Identify(m_stage, (sends ? move.sent : move.received) << 16 | block.channel),
            after);
    }

    void Perform(const Move& move) override
    {
        const MscclSchedule::Step& step = m_schedule.steps[move.step];
        const MscclSchedule::Operation& does = step.Does();
        const auto protocol = static_cast<size_t>(m_schedule.protocol);
        Block& block = m_blocks.at(move.block);
        std::vector<Point>& parts = m_parts[move.step];
        Point ready = block.ready;
        // A step's first part waits for the last part of another, in the same round.
        if (const uint32_t count = m_slicing.CountParts(step.count);
            step.awaited != MscclSchedule::NONE && parts.size() % count == 0)
        {
            const uint32_t theirs = m_slicing.CountParts(m_schedule.steps[step.awaited].count);
            const Point awaited = m_parts[step.awaited].at((parts.size() / count + 1) * theirs - 1);
            ready = m_text.Join({ready, awaited});
        }
        ready = does.receives ? Exchange(move, false, ready) : ready;
        ready = m_text.Calc(does.sends || does.receives ? m_costs.stepPs[protocol] : 0,
                            block.cpu,
                            ready);

        const auto bytes = static_cast<double>(move.bytes);
        const double copyPs = bytes * m_costs.copyPsPerByte[protocol];
        const double reducingPs =
            does.Reduces() ? bytes * m_lowering.m_costs.reductionPsPerByte : 0;
        const bool remote =
            does.sends && m_lowering.IsRemote(m_part, GetNpu(m_schedule.blocks[move.block].to));
        const bool writes = does.sends && reducingPs <= copyPs && !remote;
        const double leadPs =
            writes ? m_lowering.GetLead(copyPs, AddFlags(move.bytes, m_schedule.protocol)) : 0;
        const Point led = m_text.Calc(leadPs, block.cpu, ready);
        block.ready = reducingPs > copyPs ? m_text.Calc(reducingPs, GoalText::REDUCING_CPU, led)
                                          : m_text.Calc(copyPs - leadPs, block.cpu, led);
        if (does.sends)
        {
            const double crossingPs = remote ? m_costs.GetCrossing(m_schedule.protocol) : 0;
            block.lastSend =
                Exchange(move, true, writes ? led : m_text.Delay(crossingPs, block.ready));
        }
        parts.push_back(block.ready);
        Complete(move.block);
    }

    void End() override
    {
    }

    GoalLowering& m_lowering;
    GoalText& m_text;
    const PlannedPart& m_part;
    const Stage& m_stage;
    const StageRole& m_role;
    const MscclPattern& m_pattern;
    const GpuCosts& m_costs;
    Point m_start;
    std::map<uint32_t, Block> m_blocks;
    std::map<uint32_t, std::vector<Point>> m_parts; ///< by step, the end of each move so far
};

bool
GoalLowering::IsRemote(const PlannedPart& part, uint32_t npu) const
{
    return npu / m_serverSize != part.npus[part.member] / m_serverSize;
}

double
GoalLowering::GetLead(double copyPs, uint64_t bytes) const
{
    const Dimension& server = m_topology.GetDimension(0);
    const double wayPs =
        static_cast<double>(server.latencyPs) +
        8e12 * static_cast<double>(bytes) / static_cast<double>(server.bandwidthBps);
    return std::max(copyPs - wayPs, 0.0);
}

void
GoalLowering::LowerLane(const PlannedPart& part, const Lane& lane)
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
                            {pipe.label, slices++},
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
            const Point crossed = m_text.Delay(costs.GetCrossing(protocol), ready);
            for (const auto& [pipe, piece] : std::exchange(filled, {}))
            {
                lastSends[pipe] = exchange(lane.out[pipe], true, piece, given[pipe], crossed);
            }
        }
    }
    m_ends.push_back(ready);
    m_ends.insert(m_ends.end(), lastSends.begin(), lastSends.end());
}

GoalText::Point
GoalLowering::LowerFile(const PlannedPart& part,
                        const Stage& stage,
                        const Flight& flight,
                        const MscclPattern& pattern)
{
    if (flight.role.CountSteps() == 0 ||
        (flight.role.GetGroupBytes() == 0 && part.plan.kind != CollectiveKind::BARRIER))
    {
        return flight.ready;
    }
    return Kernel(*this, part, stage, flight, pattern).Write();
}

} // namespace ns3::themis
