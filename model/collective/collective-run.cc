// SPDX-License-Identifier: GPL-2.0-only

#include "collective-run.h"

#include "collective-engine.h"
#include "model/fabric/bytes.h"
#include "model/fabric/ticks.h"
#include "model/topology/hash.h"
#include "model/topology/units.h"

#include "ns3/simulator.h"

#include <set>

namespace ns3::themis
{

namespace
{

/// Enough for Stage::urgency.
constexpr unsigned URGENCY_BITS = 20;

std::string
DescribeRun(const Plan& plan, bool verifying)
{
    return (verifying ? "a verified " : "") + plan.description;
}

} // namespace

const CollectiveContent&
CollectiveContent::Of(const Message& message, std::optional<CollectiveContent>& storage)
{
    const MessageContent& content = *message.content;
    if (typeid(content) == typeid(CollectiveContent))
    {
        return static_cast<const CollectiveContent&>(content);
    }
    Unpacker bytes(static_cast<const PackedContent&>(content).bytes);
    storage.emplace().fingerprint = bytes.Take<uint64_t>();
    storage->contributions = bytes.TakeVector<Contribution>();
    return *storage;
}

std::string
CollectiveContent::Pack() const
{
    std::string bytes;
    themis::Pack(bytes, fingerprint);
    themis::Pack(bytes, contributions);
    return bytes;
}

CollectiveRun::CollectiveRun(CollectiveEngine& engine, Order order)
    : m_engine(engine),
      m_order(std::move(order)),
      m_plan(*m_order.plan),
      m_context(Mix(m_order.id.first, m_order.id.second) | 1ULL << 63),
      m_overhead(FromPicoseconds(m_order.costs.overheadPs)),
      m_content(std::make_shared<CollectiveContent>()),
      m_stagesDone(m_plan.chunks.size()),
      m_levels(m_plan.hierarchy->GetLevels().size()),
      m_chunksLeft(m_levels.empty() ? 0 : m_plan.chunks.size())
{
    m_content->plan = m_order.plan;
    m_content->number = m_order.number;
    m_content->fingerprint =
        Mix(std::hash<std::string>()(m_plan.description), m_order.tokenSum.has_value());
    if (m_order.tokenSum)
    {
        m_content->verifying = true;
        m_verifier = std::make_unique<Verifier>(m_plan, m_order.rank, m_context, *m_order.tokenSum);
    }
}

const Plan&
CollectiveRun::GetPlan() const
{
    return m_plan;
}

void
CollectiveRun::Start()
{
    m_progressing = true;
    for (uint32_t level = 0; level < m_levels.size(); ++level)
    {
        Admit(level);
    }
    m_progressing = false;
    Progress();
}

void
CollectiveRun::Progress()
{
    if (std::exchange(m_progressing, true))
    {
        return;
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (size_t i = 0; i < m_settled.size(); ++i)
    {
        EndStep(*m_settled[i]);
    }
    m_settled.clear();
    m_progressing = false;
    if (m_chunksLeft == 0 && !m_failed)
    {
        m_engine.Finish(m_order.id);
    }
}

void
CollectiveRun::Admit(uint32_t level)
{
    const std::vector<Stage>& admissions = m_plan.schedule.admissions[level];
    LevelState& state = m_levels[level];
    while (state.inFlight < m_plan.window && state.admitted < admissions.size())
    {
        const Stage& stage = admissions[state.admitted];
        if (m_stagesDone[stage.chunk] != stage.position)
        {
            return;
        }
        ++state.admitted;
        ++state.inFlight;
        if (m_verifier && stage.position == 0)
        {
            m_verifier->Open(stage.chunk, GetLayout(stage.chunk, m_levels.size()).GetHeld());
        }
        m_flights.push_back({this, &stage, GetLayout(stage.chunk, stage.depth), Simulator::Now()});
        Trace(m_engine.GetTraces().stageStart, m_flights.back());
        m_flights.back().self = std::prev(m_flights.end());
        StartStep(m_flights.back());
    }
}

void
CollectiveRun::StartStep(Flight& flight)
{
    const Step& step = GetStep(flight);
    flight.missing = 1;
    flight.awaited.clear();
    // With fewer bytes than ranks some transfers are empty. Both ends know, and leave them out.
    const auto getBytes = [&](const Transfer& transfer) {
        return flight.layout.GetPiece(flight.stage->level, transfer).GetSize();
    };
    for (const Transfer& transfer : step.receives)
    {
        if (const uint64_t bytes = getBytes(transfer); bytes > 0)
        {
            const uint32_t index = flight.awaited.size();
            const uint32_t npu = GetPeerNpu(flight, transfer);
            flight.awaited.push_back({npu, bytes});
            ++flight.missing;
            // The capture is small enough for std::function to hold without allocating.
            m_engine.GetTransport().Receive(npu,
                                            GetTag(flight, transfer),
                                            [&flight, index](const Message& message) {
                                                flight.run->Accept(flight, index, message);
                                            });
        }
    }
    if (m_overhead.IsStrictlyPositive() &&
        std::any_of(step.sends.begin(), step.sends.end(), getBytes))
    {
        Simulator::Schedule(m_overhead, &CollectiveRun::SendStep, this, &flight);
    }
    else
    {
        Send(flight, step.sends);
    }
}

void
CollectiveRun::SendStep(Flight* flight)
{
    Send(*flight, GetStep(*flight).sends);
}

void
CollectiveRun::Send(Flight& flight, const std::vector<Transfer>& sends)
{
    for (const Transfer& transfer : sends)
    {
        const Piece piece = flight.layout.GetPiece(flight.stage->level, transfer);
        if (piece.GetSize() == 0)
        {
            continue;
        }
        std::shared_ptr<CollectiveContent> content = m_content;
        if (m_verifier)
        {
            content = std::make_shared<CollectiveContent>(*m_content);
            content->contributions = m_verifier->Send(*flight.stage, piece);
        }
        m_engine.GetTransport().Send({GetPeerNpu(flight, transfer),
                                      piece.GetSize(),
                                      GetTag(flight, transfer),
                                      m_order.priority,
                                      m_order.number << URGENCY_BITS | flight.stage->urgency,
                                      std::move(content),
                                      m_order.dataClass});
    }
    Settle(&flight);
}

void
CollectiveRun::Accept(Flight& flight, uint32_t index, const Message& message)
{
    const uint32_t npu = m_engine.GetTransport().GetNpu();
    m_engine.GetMonitor().NoteMessage();
    std::optional<CollectiveContent> storage;
    const CollectiveContent& theirs = CollectiveContent::Of(message, storage);
    if (theirs.fingerprint != m_content->fingerprint)
    {
        m_engine.GetMonitor().Fail(
            Concat("NPUs disagree on collective ",
                   m_order.id.second + 1,
                   " of a communicator:\n  NPU ",
                   npu,
                   " runs ",
                   DescribeRun(m_plan, m_content->verifying),
                   "\n  NPU ",
                   message.source,
                   " runs ",
                   theirs.plan ? DescribeRun(*theirs.plan, theirs.verifying) : "another"));
        return;
    }
    if (const uint64_t due = std::exchange(flight.awaited[index].bytes, 0); due != message.bytes)
    {
        m_engine.GetMonitor().Fail(Concat("NPU ",
                                          message.source,
                                          " sent ",
                                          message.bytes,
                                          " bytes where NPU ",
                                          npu,
                                          " expects ",
                                          due,
                                          ", in ",
                                          Describe(flight)));
        return;
    }
    if (m_verifier)
    {
        m_verifier->Receive(flight.stage->chunk, theirs.contributions);
    }
    if (!flight.stage->gather && m_order.costs.reductionPsPerByte > 0)
    {
        flight.unreducedBytes += message.bytes;
    }
    Settle(&flight);
}

void
CollectiveRun::Settle(Flight* flight)
{
    if (--flight->missing == 0)
    {
        m_settled.push_back(flight);
        Progress();
    }
}

void
CollectiveRun::EndStep(Flight& flight)
{
    const uint32_t level = flight.stage->level;
    if (flight.unreducedBytes > 0)
    {
        const auto bytes = static_cast<double>(std::exchange(flight.unreducedBytes, 0));
        const Time delay =
            m_engine.ReserveReduction(FromPicoseconds(bytes * m_order.costs.reductionPsPerByte));
        flight.missing = 1;
        Simulator::Schedule(delay, &CollectiveRun::Settle, this, &flight);
    }
    else if (++flight.step <
             m_plan.algorithms[level]->CountSteps(m_plan.hierarchy->GetLevels()[level].size))
    {
        StartStep(flight);
    }
    else
    {
        EndStage(flight);
    }
}

void
CollectiveRun::EndStage(Flight& flight)
{
    const Stage& stage = *flight.stage;
    Trace(m_engine.GetTraces().stageEnd, flight);
    m_flights.erase(flight.self);
    --m_levels[stage.level].inFlight;
    if (++m_stagesDone[stage.chunk] == CountStages(m_plan.kind, m_levels.size()))
    {
        --m_chunksLeft;
        const std::string fault =
            m_verifier
                ? m_verifier->Close(stage.chunk, GetLayout(stage.chunk, m_levels.size()).GetHeld())
                : "";
        if (!fault.empty())
        {
            m_failed = true;
            m_engine.GetMonitor().Fail(Concat("verification failed on NPU ",
                                              m_engine.GetTransport().GetNpu(),
                                              " in ",
                                              m_plan.description,
                                              ": ",
                                              fault));
        }
    }
    for (uint32_t level = 0; level < m_levels.size(); ++level)
    {
        Admit(level);
    }
}

const Step&
CollectiveRun::GetStep(const Flight& flight)
{
    const Stage& stage = *flight.stage;
    const Level& level = m_plan.hierarchy->GetLevels()[stage.level];
    m_plan.algorithms[stage.level]->GetStep(stage.gather,
                                            level.size,
                                            level.GetDigit(m_order.rank),
                                            flight.step,
                                            m_step);
    return m_step;
}

uint32_t
CollectiveRun::GetPeerNpu(const Flight& flight, const Transfer& transfer) const
{
    const Level& level = m_plan.hierarchy->GetLevels()[flight.stage->level];
    return m_plan.hierarchy->GetNpu(level.GetPeer(m_order.rank, transfer.peer));
}

MessageTag
CollectiveRun::GetTag(const Flight& flight, const Transfer& transfer) const
{
    const Stage& stage = *flight.stage;
    return {uint64_t{stage.chunk} << CollectiveContent::CHUNK_SHIFT |
                uint64_t{stage.position} << 32 | flight.step << 8 | transfer.slice,
            m_context};
}

ChunkLayout
CollectiveRun::GetLayout(uint32_t chunk, size_t depth) const
{
    ChunkLayout layout(*m_plan.hierarchy, m_order.rank, m_plan.chunks[chunk].bytes);
    for (size_t i = 0; i < depth; ++i)
    {
        layout.Scatter(m_plan.chunks[chunk].order[i]);
    }
    return layout;
}

void
CollectiveRun::Trace(const TracedCallback<const StageEvent&>& trace, const Flight& flight) const
{
    if (!trace.IsEmpty())
    {
        const Stage& stage = *flight.stage;
        trace({m_engine.GetTransport().GetNpu(),
               m_order.number,
               stage.chunk,
               m_plan.hierarchy->GetLevels()[stage.level].dimension,
               stage.gather ? CollectiveKind::ALL_GATHER : CollectiveKind::REDUCE_SCATTER,
               flight.layout.GetHeld().GetSize(),
               flight.start});
    }
}

std::string
CollectiveRun::Describe(const Flight& flight) const
{
    const Stage& stage = *flight.stage;
    return Concat("collective ",
                  m_order.id.second + 1,
                  " (",
                  ToString(m_plan.kind),
                  " of ",
                  FormatBytes(m_plan.bytes),
                  "), chunk ",
                  stage.chunk,
                  ", dimension ",
                  m_plan.hierarchy->GetLevels()[stage.level].dimension + 1,
                  stage.gather ? ", gather step " : ", scatter step ",
                  flight.step + 1);
}

void
CollectiveRun::ListWaits(std::vector<CollectiveWait>& waits) const
{
    std::set<uint32_t> peers;
    for (const Flight& flight : m_flights)
    {
        for (const Awaited& awaited : flight.awaited)
        {
            if (awaited.bytes > 0 && peers.insert(awaited.npu).second)
            {
                waits.push_back({awaited.npu, m_order.id, m_plan.description, Describe(flight)});
            }
        }
    }
}

} // namespace ns3::themis
