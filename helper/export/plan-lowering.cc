// SPDX-License-Identifier: GPL-2.0-only

#include "plan-lowering.h"

#include "model/algorithm/msccl/msccl-memory.h"
#include "plan-buffers.h"
#include "plan-connections.h"

#include <utility>

namespace ns3::themis
{

namespace
{

using Mark = BlockBuilder::Mark;

/// One step of one stage, on all ranks.
struct Beat
{
    double startPs;
    const Stage* stage;
    std::optional<uint32_t> step; ///< none for all steps of a listed pattern
};

/// \return the plan's steps in an order in which they can be done
std::vector<Beat>
ListBeats(const Plan& plan)
{
    const Schedule& schedule = plan.schedule;
    std::vector<Beat> beats;
    for (size_t level = 0; level < schedule.admissions.size(); ++level)
    {
        const std::vector<Stage>& stages = schedule.admissions[level];
        const auto dropped = schedule.droppedSends.find(level);
        const std::vector<Schedule::Send>& sends =
            dropped == schedule.droppedSends.end() ? schedule.sends[level] : dropped->second;
        std::vector<uint32_t> steps(stages.size());
        for (const Schedule::Send& send : sends)
        {
            const Stage& stage = stages[send.place];
            const bool listed = stage.pattern->GetList(plan.hierarchy->GetLevels()[level].size);
            beats.push_back(
                {send.startPs, &stage, listed ? std::nullopt : std::optional(steps[send.place]++)});
        }
    }
    std::stable_sort(beats.begin(), beats.end(), [](const Beat& a, const Beat& b) {
        return std::pair(a.startPs, a.stage->position) < std::pair(b.startPs, b.stage->position);
    });
    return beats;
}

/// Sends and receives have blocks of their own, so that neither holds up the other. Dependences
/// then stand for the plan's order of steps, and for its window.
class BlockLowering
{
  public:
    /// \param probing it takes only the messages to and from rank 0
    BlockLowering(const PlanInUnits& cut,
                  const Topology& topology,
                  const BlockDesign& design,
                  bool probing)
        : m_plan(cut.plan),
          m_stripes(cut.stripes),
          m_design(design),
          m_probing(probing),
          m_ranks(m_plan.hierarchy->GetSize()),
          m_slicing(m_plan.costs.protocol, m_plan.bytes, cut.bytes),
          m_builder(m_ranks, design.limits),
          m_units(m_plan, m_builder, design.copiers),
          m_pool(m_plan, topology, m_slicing, m_builder, design.links)
    {
        const GpuCosts& costs = GetGpuCosts(topology);
        const auto protocol = static_cast<size_t>(m_plan.costs.protocol);
        const double unitPs =
            costs.copyPsPerByte[protocol] * static_cast<double>(m_slicing.chunkBytes);
        m_leastStripe =
            unitPs > 0 ? std::max(design.stripeSteps * costs.stepPs[protocol] / unitPs, 1.0) : 1;
    }

    void Run(MscclSchedule& schedule)
    {
        for (const Beat& beat : ListBeats(m_plan))
        {
            Play(beat);
        }
        m_builder.Finish(schedule);
    }

  private:
    /// A rank's part in a step.
    struct Turn
    {
        uint32_t rank;
        uint32_t number; ///< among the rank's steps of the stage
        Step step;
    };

    /// A message that is sent, and yet to be received.
    struct Parcel
    {
        uint32_t block; ///< at the receiver
        UnitMap::Units units;
    };

    /// What a rank has received in a stage.
    struct Intake
    {
        std::vector<Mark> latest; ///< in its last step with receives
        uint32_t steps = 0;       ///< with receives
        uint32_t level = 0;
    };

    void Play(const Beat& beat)
    {
        const Stage& stage = *beat.stage;
        const SendList* list =
            stage.pattern->GetList(m_plan.hierarchy->GetLevels()[stage.level].size);
        const Level& level = m_plan.hierarchy->GetLevels()[stage.level];
        std::map<uint32_t, StageRole> roles;
        std::map<uint32_t, std::vector<Turn>> turns; // By the step of the whole group.
        for (uint32_t rank = 0; rank < m_ranks; ++rank)
        {
            if (m_probing && level.GetPeer(rank, 0) != 0)
            {
                continue;
            }
            const StageRole& role = roles.try_emplace(rank, m_plan, stage, rank).first->second;
            if (const Intake& intake = m_intakes[{rank, stage.chunk}];
                list && !intake.latest.empty())
            {
                m_admissions[{rank, stage.level}][intake.level] = intake.latest;
            }
            for (uint32_t number = beat.step.value_or(0);
                 number < (beat.step ? *beat.step + 1 : role.CountSteps());
                 ++number)
            {
                Turn turn{rank, number, {}};
                role.GetStep(number, turn.step);
                const std::vector<Transfer>& any =
                    turn.step.sends.empty() ? turn.step.receives : turn.step.sends;
                const uint32_t listed = list ? (*list)[any[0].label].step : number;
                turns[list && stage.reversed ? ~listed : listed].push_back(std::move(turn));
            }
        }
        for (const auto& [number, all] : turns)
        {
            for (const Turn& turn : all)
            {
                Send(beat, roles.at(turn.rank), turn);
            }
            for (const Turn& turn : all)
            {
                Receive(stage, roles.at(turn.rank), turn);
            }
        }
        for (const auto& [rank, role] : roles)
        {
            if ((!beat.step || *beat.step + 1 >= role.CountSteps()) && (!m_probing || rank == 0))
            {
                EndStage(stage, rank);
            }
        }
    }

    /// \return what a step's sends wait for, beside their data and the sends before them
    std::vector<Mark> ListConditions(const Beat& beat, const StageRole& role, const Turn& turn)
    {
        const Stage& stage = *beat.stage;
        const std::vector<Mark>& ends = m_ends[{turn.rank, stage.level}];
        if (!beat.step)
        {
            // A member of a tree takes its steps in turn, even those of the other tree.
            std::vector<Mark> marks = m_intakes[{turn.rank, stage.chunk}].latest;
            if (turn.number == 0 && ends.size() >= m_plan.window)
            {
                marks.push_back(ends[ends.size() - m_plan.window]);
            }
            for (const auto& [level, before] : m_admissions[{turn.rank, stage.level}])
            {
                marks.insert(marks.end(), before.begin(), before.end());
            }
            return marks;
        }
        // Not every step needs the data of the last, as a ring's does, but each waits for it.
        std::vector<Mark> marks;
        if (const std::vector<Mark>& latest = m_intakes[{turn.rank, stage.chunk}].latest;
            !latest.empty() && turn.number > 0 && !stage.pattern->RepeatsFirstStep() &&
            m_stripes[stage.level] == 1)
        {
            marks.push_back(latest.back());
        }
        // The window counts only for a stage that is sent as soon as it is admitted.
        const size_t place = &stage - m_plan.schedule.admissions[stage.level].data();
        const double slackPs =
            m_pool.GetWay(turn.rank, role.GetRank(turn.step.sends[0].peer)).roundTripPs;
        if (turn.number == 0 && place >= m_plan.window && place - m_plan.window < ends.size() &&
            beat.startPs < stage.admittedPs + slackPs)
        {
            marks.push_back(ends[place - m_plan.window]);
        }
        return marks;
    }

    void Send(const Beat& beat, const StageRole& role, const Turn& turn)
    {
        const Stage& stage = *beat.stage;
        const std::vector<Mark> conditions = ListConditions(beat, role, turn);
        // The plan has no order for a tree's steps. Each keeps to that of its like in other chunks.
        const uint32_t phase =
            beat.step ? 0 : 2 * m_intakes[{turn.rank, stage.chunk}].steps + stage.reversed;
        for (const Transfer& transfer : turn.step.sends)
        {
            const uint32_t peer = role.GetRank(transfer.peer);
            if (m_probing && turn.rank != 0 && peer != 0)
            {
                continue;
            }
            const ConnectionPool::Way& way = m_pool.GetWay(turn.rank, peer);
            // Steps that add to the same units wait for each other, so long ones would stop all
            // senders but one.
            const bool meets =
                stage.Reduces() && turn.step.sends.size() > 1 && !stage.pattern->RepeatsFirstStep();
            const uint32_t longest = meets ? m_slicing.group : m_pool.GetLongestStep(way);
            for (const auto& [source, units] :
                 Cut(stage, turn.rank, role.GetPiece(transfer), longest))
            {
                const uint32_t stripes = m_stripes[stage.level];
                const uint32_t strand =
                    phase * stripes + m_striped[{turn.rank, stage.level}]++ % stripes;
                const uint32_t count = units.size();
                const BlockBuilder::Ends ends =
                    m_pool.Take(turn.rank,
                                peer,
                                strand,
                                count,
                                beat.step ? beat.startPs : stage.admittedPs);
                std::vector<Mark> after = conditions;
                const auto [last, fresh] =
                    m_lastSends.try_emplace({turn.rank, stage.level, way.port, strand});
                if (!fresh && m_design.ordered)
                {
                    after.push_back(last->second);
                }
                last->second = m_builder.Add(turn.rank,
                                             ends.sender,
                                             {MscclSchedule::SEND, false, source, source, count},
                                             stage.chunk,
                                             after);
                m_parcels[{turn.rank, peer, transfer.label}].push_back({ends.receiver, units});
            }
        }
    }

    /// \return the steps that send a piece: where each one's units lie in a row, and which they are
    std::vector<std::pair<MscclSchedule::Place, UnitMap::Units>> Cut(const Stage& stage,
                                                                     uint32_t rank,
                                                                     const Piece& piece,
                                                                     uint32_t longest)
    {
        std::vector<std::pair<MscclSchedule::Place, UnitMap::Units>> steps;
        const std::vector<UnitMap::Units> rows =
            m_units.ListRows(stage, rank, piece, m_design.packs);
        for (const UnitMap::Units& units : rows)
        {
            const MscclSchedule::Place source =
                m_units.Gather({rank, stage.chunk, units}, 2 * stage.level);
            const size_t stripes =
                std::clamp<size_t>(units.size() / m_leastStripe,
                                   1,
                                   (m_stripes[stage.level] - 1) / rows.size() + 1);
            const uint32_t parts = stripes * ((units.size() - 1) / stripes / longest + 1);
            for (uint32_t part = 0; part < parts; ++part)
            {
                const ByteRange own = GetRankPart(units.size(), parts, part);
                steps.emplace_back(
                    MscclSchedule::Place{source.buffer,
                                         static_cast<uint32_t>(source.offset + own.begin)},
                    UnitMap::Units(units.data() + own.begin, units.data() + own.end));
            }
        }
        return steps;
    }

    void Receive(const Stage& stage, const StageRole& role, const Turn& turn)
    {
        std::vector<Mark> marks;
        for (const Transfer& transfer : turn.step.receives)
        {
            const auto parcels =
                m_parcels.extract({role.GetRank(transfer.peer), turn.rank, transfer.label});
            for (size_t i = 0; parcels && i < parcels.mapped().size(); ++i)
            {
                const auto& [block, units] = parcels.mapped()[i];
                const UnitMap::Load load{turn.rank, stage.chunk, units};
                MscclSchedule::Step step{stage.Reduces() ? MscclSchedule::RECEIVE_REDUCE_COPY
                                                         : MscclSchedule::RECEIVE};
                step.source = stage.Reduces() ? m_units.Gather(load, 2 * stage.level) : step.source;
                step.target = m_units.Admit(load);
                step.source = stage.Reduces() ? step.source : step.target;
                step.count = units.size();
                marks.push_back(m_builder.Add(turn.rank, block, step, stage.chunk, {}));
            }
        }
        if (!marks.empty())
        {
            Intake& intake = m_intakes[{turn.rank, stage.chunk}];
            intake = {std::move(marks), intake.steps + 1, stage.level};
        }
    }

    void EndStage(const Stage& stage, uint32_t rank)
    {
        Intake& intake = m_intakes[{rank, stage.chunk}];
        if (std::exchange(intake.steps, 0) > 0)
        {
            m_ends[{rank, stage.level}].push_back(intake.latest.back());
        }
        if (stage.last)
        {
            m_units.Deliver(rank, stage.chunk, 2 * stage.level + 1);
            m_intakes.erase({rank, stage.chunk});
        }
    }

    using Pair = std::pair<uint32_t, uint32_t>;

    const Plan& m_plan;
    const std::vector<uint32_t>& m_stripes;
    BlockDesign m_design;
    bool m_probing;
    uint32_t m_ranks;
    MscclSlicing m_slicing;
    BlockBuilder m_builder;
    UnitMap m_units;
    ConnectionPool m_pool;
    uint32_t m_leastStripe;                   ///< in units
    std::map<Pair, Intake> m_intakes;         ///< by rank and chunk
    std::map<Pair, std::vector<Mark>> m_ends; ///< by rank and level, its stages' last receives
    /// By rank and level, and then by the level that they came from: what the latest stages have
    /// waited for. Stages are admitted in order, so later ones wait for that too.
    std::map<Pair, std::map<uint32_t, std::vector<Mark>>> m_admissions;
    std::map<Pair, uint32_t> m_striped;                  ///< by rank and level, its sends so far
    std::map<std::array<uint32_t, 4>, Mark> m_lastSends; ///< by rank, level, port and strand
    std::map<std::array<uint32_t, 3>, std::vector<Parcel>> m_parcels; ///< by both ranks and label
};

} // namespace

MscclSchedule
LowerCut(const PlanInUnits& cut, const Topology& topology, const BlockDesign& design)
{
    const CollectiveKind kind = cut.plan.kind;
    MscclSchedule schedule;
    // Most designs that do not fit show it on any one GPU, at a small part of the cost.
    for (const bool probing : {true, false})
    {
        BlockLowering(cut, topology, design, probing).Run(schedule = {});
    }
    schedule.kind = kind;
    schedule.chunks = cut.plan.bytes;
    schedule.protocol = cut.plan.costs.protocol;
    schedule.inPlace = kind == CollectiveKind::ALL_REDUCE;
    schedule.outOfPlace = !schedule.inPlace;
    // The MSCCL runtime sets aside scratch for this size, and leaves the size itself out.
    schedule.mostBytes = 2 * cut.bytes;
    const MscclMemory memory(schedule, 0, kind, false);
    for (MscclSchedule::Gpu& gpu : schedule.gpus)
    {
        gpu.lengths = {memory.inputs, memory.outputs, gpu.lengths[MscclSchedule::SCRATCH]};
    }
    schedule.Link();
    return schedule;
}

} // namespace ns3::themis
