// SPDX-License-Identifier: GPL-2.0-only

#include "collective-run.h"

#include "collective-engine.h"
#include "model/collective/adaptive/replanner.h"
#include "model/core/hash.h"
#include "model/fabric/ticks.h"

#include "ns3/log.h"
#include "ns3/simulator.h"

#include <set>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisCollectiveRun");

namespace
{

/// Enough for Stage::urgency.
constexpr unsigned URGENCY_BITS = 20;
/// In a MessageTag::id, between the chunk and the label.
constexpr unsigned POSITION_SHIFT = 32;

/// \return the picoseconds that an NPU spends on each byte that it receives in a stage
double
GetHandling(const Plan& plan, const Stage& stage)
{
    return std::max(stage.Reduces() ? plan.costs.reductionPsPerByte : 0,
                    stage.level == 0 ? plan.costs.multicastPsPerByte : 0);
}

} // namespace

CollectiveRun::CollectiveRun(CollectiveEngine& engine, Order order)
    : Executor(std::move(order)),
      m_engine(engine),
      m_context(MakeContext(Mix(m_order.id.first, m_order.id.second))),
      m_content(Introduce()),
      m_admitted(m_order.plan->hierarchy->GetLevels().size()),
      m_inFlight(m_admitted.size()),
      m_sent(m_admitted.size()),
      m_messages(m_admitted.size()),
      m_offered(m_admitted.size())
{
    if (GetPlan().worthReplanning)
    {
        m_replanner = std::make_shared<Replanner>(m_engine, m_order, [this](const Plan& plan) {
            Follow(plan);
        });
    }
}

CollectiveRun::~CollectiveRun() = default;

void
CollectiveRun::Start()
{
    m_replanner ? m_replanner->Start() : Follow(*m_order.plan);
}

void
CollectiveRun::Follow(const Plan& plan)
{
    if (!std::exchange(m_plan, &plan))
    {
        m_stagesDone.resize(plan.chunks.size());
        m_chunksLeft = m_admitted.empty() ? 0 : plan.chunks.size();
        m_verifier =
            m_order.tokenSum
                ? std::make_unique<Verifier>(plan, m_order.rank, m_context, *m_order.tokenSum)
                : nullptr;
        for (const Algorithm* algorithm : plan.algorithms)
        {
            if (m_verifier && algorithm->file && !algorithm->file->FindFault(plan.kind).empty())
            {
                m_failed = true;
                m_engine.GetMonitor().Fail("verification failed: " +
                                           algorithm->file->FindFault(plan.kind));
            }
        }
    }
    else if (m_verifier)
    {
        m_verifier->Follow(plan);
    }
    m_progressing = true;
    AdmitAll();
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
    if (m_chunksLeft == 0 && m_unsent == 0 && !m_failed)
    {
        if (m_replanner)
        {
            m_replanner->Finish();
        }
        m_engine.Finish(m_order.id, m_verifier && !m_admitted.empty());
    }
}

void
CollectiveRun::AdmitAll()
{
    for (uint32_t level = 0; level < m_admitted.size(); ++level)
    {
        SendInOrder(level); // A new plan may have another order.
        Admit(level);
    }
}

void
CollectiveRun::Admit(uint32_t level)
{
    const std::vector<Stage>& admissions = m_plan->schedule.admissions[level];
    const size_t limit = m_replanner ? m_replanner->GetLimit(level) : admissions.size();
    while (m_inFlight[level] < m_plan->window && m_admitted[level] < limit)
    {
        const Stage& stage = admissions[m_admitted[level]];
        if (m_stagesDone[stage.chunk] != stage.position)
        {
            return;
        }
        ++m_admitted[level];
        ++m_inFlight[level];
        if (m_verifier && stage.position == 0)
        {
            m_verifier->Open(stage.chunk);
        }
        m_flights.push_back({this,
                             &stage,
                             StageRole(*m_plan, stage, m_order.rank),
                             Simulator::Now(),
                             m_admitted[level] - 1});
        Trace(m_engine.GetTraces().stageStart, m_flights.back());
        m_flights.back().self = std::prev(m_flights.end());
        const MscclPattern* file = m_plan->algorithms[level]->file.get();
        file ? StartFile(m_flights.back(), *file) : StartStep(m_flights.back());
    }
}

void
CollectiveRun::StartFile(Flight& flight, const MscclPattern& pattern)
{
    flight.missing = 1;
    const auto done = [this, &flight] {
        if (m_verifier && flight.role.CountSteps() > 0)
        {
            m_verifier->Assume(*flight.stage);
        }
        Settle(&flight);
    };
    if (flight.role.CountSteps() == 0 ||
        (flight.role.GetGroupBytes() == 0 && m_plan->kind != CollectiveKind::BARRIER))
    {
        done();
        return;
    }
    flight.file = std::make_unique<MscclRun>(
        MscclRun::Surroundings{m_engine,
                               m_order,
                               pattern,
                               flight.role,
                               GetTag(flight, {0, {}, 0}),
                               GetTurn(0),
                               m_content,
                               [this](const Message& message, const CollectiveContent& theirs) {
                                   return Agrees(message, theirs);
                               },
                               done});
    flight.file->Start();
}

void
CollectiveRun::StartStep(Flight& flight)
{
    const Step& step = GetStep(flight);
    NS_LOG_LOGIC("NPU " << m_engine.GetTransport().GetNpu() << " starts " << Describe(flight));
    flight.missing = 1;
    flight.awaited.clear();
    for (const Transfer& transfer : step.receives)
    {
        if (const uint64_t bytes = flight.role.GetBytes(transfer, false); bytes > 0)
        {
            const uint32_t index = flight.awaited.size();
            const uint32_t npu = GetPeer(flight, transfer);
            flight.awaited.push_back({npu, AddFlags(bytes, m_plan->costs.protocol)});
            ++flight.missing;
            // The capture is small enough for std::function to hold without allocating.
            m_engine.GetTransport().Receive(npu,
                                            GetTag(flight, transfer),
                                            [&flight, index](const Message& message) {
                                                flight.run->Accept(flight, index, message);
                                            });
        }
    }
    const double overheadPs =
        m_plan->costs.GetOverhead(m_plan->hierarchy->GetLevels()[flight.stage->level]);
    if (overheadPs > 0 &&
        std::any_of(step.sends.begin(), step.sends.end(), [&](const Transfer& send) {
            return flight.role.GetBytes(send, true) > 0;
        }))
    {
        const Time overhead = FromPicoseconds(overheadPs);
        m_engine.GetMonitor().NoteBusy(overhead);
        ScheduleDelay(Delay::LAUNCH,
                      m_engine.GetNpu(),
                      overhead,
                      &CollectiveRun::Offer,
                      this,
                      &flight);
    }
    else
    {
        Offer(&flight);
    }
}

void
CollectiveRun::Offer(Flight* flight)
{
    const uint32_t level = flight->stage->level;
    if (m_plan->schedule.sends[level].empty())
    {
        Send(*flight, GetStep(*flight));
        return;
    }
    m_offered[level].push_back(flight);
    const bool nested = std::exchange(m_progressing, true);
    SendInOrder(level);
    m_progressing = nested;
    Progress();
}

void
CollectiveRun::SendInOrder(uint32_t level)
{
    const std::vector<Schedule::Send>& sends = m_plan->schedule.sends[level];
    std::vector<Flight*>& offered = m_offered[level];
    while (!offered.empty())
    {
        const auto next = std::find_if(offered.begin(), offered.end(), [&](const Flight* flight) {
            return flight->place == sends[m_sent[level]].place;
        });
        if (next == offered.end())
        {
            return;
        }
        Flight& flight = **next;
        offered.erase(next);
        ++m_sent[level];
        Send(flight, GetStep(flight));
    }
}

void
CollectiveRun::Send(Flight& flight, const Step& step)
{
    // Equal turns leave in the order of sending.
    const uint32_t urgency =
        m_plan->schedule.sends[flight.stage->level].empty() ? flight.stage->urgency : 0;
    const uint64_t turn = GetTurn(urgency);
    // A step that receives nothing ends when its messages have left, and so hears no ACK to measure
    // by.
    const MessageTransport::SentCallback acknowledged =
        m_replanner && !step.receives.empty()
            ? m_replanner->Measure(*flight.stage,
                                   flight.role,
                                   flight.step,
                                   step,
                                   uint64_t{m_order.priority} << 56 | turn)
            : nullptr;
    // An NPU is not done until its own messages have left. A callback for each would slow the
    // simulation, so only a chunk's last has one, unless the NPU has fallen behind its peers.
    const auto hasCome = [](const Awaited& awaited) { return awaited.bytes == 0; };
    m_behind = m_behind || std::any_of(flight.awaited.begin(), flight.awaited.end(), hasCome);
    const bool watched = (m_behind || flight.stage->last) &&
                         m_engine.GetTransport().SendsInPlace() &&
                         flight.step + 1 == flight.role.CountSteps();
    for (const Transfer& transfer : step.sends)
    {
        const uint64_t bytes = flight.role.GetBytes(transfer, true);
        if (bytes == 0)
        {
            continue;
        }
        Message message{GetPeer(flight, transfer),
                        AddFlags(bytes, m_plan->costs.protocol),
                        GetTag(flight, transfer),
                        m_order.priority,
                        turn,
                        MakeContent(flight, transfer),
                        m_order.dataClass};
        message.collective = true;
        message.spread = m_plan->costs.spreads;
        message.queuePair = message.spread ? m_messages[flight.stage->level]++ : 0;
        message.flagPeriod = GetFlagPeriod(m_plan->costs.protocol);
        // A switch passes this on. All who get an all-reduce's sum have added to it, and so begun.
        message.needsReceiver =
            !flight.role.IsWithSwitch(transfer) || m_plan->kind != CollectiveKind::ALL_REDUCE;
        MessageTransport::SentCallback sent = acknowledged;
        if (step.receives.empty())
        {
            ++flight.missing;
            message.awaitsAck = false;
            sent = [&flight] { flight.run->Settle(&flight); };
        }
        else if (!sent && watched)
        {
            ++m_unsent;
            message.awaitsAck = false;
            sent = [this] {
                if (--m_unsent == 0 && m_chunksLeft == 0)
                {
                    Progress();
                }
            };
        }
        m_engine.GetTransport().Send(std::move(message), std::move(sent));
    }
    Settle(&flight);
}

std::shared_ptr<const CollectiveContent>
CollectiveRun::MakeContent(const Flight& flight, const Transfer& send)
{
    const bool toSwitch = flight.role.IsWithSwitch(send);
    if (!m_verifier && !toSwitch)
    {
        return m_content;
    }
    const auto content = std::make_shared<CollectiveContent>(*m_content);
    if (m_verifier)
    {
        content->contributions = m_verifier->Send(*flight.stage, flight.role.GetPiece(send));
    }
    if (toSwitch)
    {
        content->targets = flight.role.ListSwitchTargets(send, content->parts);
        // A sum for all members is received in the next stage.
        const bool forAll = content->parts > 1 && content->targets.size() > 1;
        content->resultId = GetTag(flight, send).id + (uint64_t{forAll} << POSITION_SHIFT);
    }
    return content;
}

void
CollectiveRun::Accept(Flight& flight, uint32_t index, const Message& message)
{
    const uint32_t npu = m_engine.GetTransport().GetNpu();
    m_engine.GetMonitor().NoteMessage();
    std::optional<CollectiveContent> storage;
    const CollectiveContent& theirs = CollectiveContent::Of(message, storage);
    if (!Agrees(message, theirs))
    {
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
    if (GetHandling(*m_plan, *flight.stage) > 0)
    {
        flight.unreducedBytes +=
            message.bytes - (message.flagPeriod > 0 ? message.bytes / message.flagPeriod : 0);
    }
    Settle(&flight);
}

void
CollectiveRun::Settle(Flight* flight)
{
    NS_ASSERT(flight->missing > 0);
    if (--flight->missing == 0)
    {
        m_settled.push_back(flight);
        Progress();
    }
}

void
CollectiveRun::EndStep(Flight& flight)
{
    if (flight.unreducedBytes > 0)
    {
        const auto bytes = static_cast<double>(std::exchange(flight.unreducedBytes, 0));
        const Time delay =
            m_engine.ReserveReduction(FromPicoseconds(bytes * GetHandling(*m_plan, *flight.stage)),
                                      m_order);
        flight.missing = 1;
        ScheduleDelay(Delay::REDUCTION,
                      m_engine.GetNpu(),
                      delay,
                      &CollectiveRun::Settle,
                      this,
                      &flight);
    }
    else if (++flight.step < flight.role.CountSteps())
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
    NS_LOG_INFO("NPU " << m_engine.GetTransport().GetNpu()
                       << " ends a stage: " << ToString(stage.kind) << " of chunk " << stage.chunk
                       << " of collective " << m_order.number << " in level " << +stage.level);
    NS_ASSERT_MSG(m_stagesDone[stage.chunk] == stage.position, "a chunk's stages go in order");
    m_flights.erase(flight.self);
    --m_inFlight[stage.level];
    ++m_stagesDone[stage.chunk];
    if (stage.last)
    {
        --m_chunksLeft;
        const std::string fault = m_verifier ? m_verifier->Close(stage) : "";
        if (!fault.empty())
        {
            m_failed = true;
            m_engine.GetMonitor().Fail(Concat("verification failed on NPU ",
                                              m_engine.GetNpu(),
                                              " in ",
                                              m_plan->description,
                                              ": ",
                                              fault));
        }
    }
    AdmitAll();
}

bool
CollectiveRun::Agrees(const Message& message, const CollectiveContent& theirs) const
{
    if (theirs.fingerprint != m_content->fingerprint)
    {
        m_engine.GetMonitor().Fail(DescribeDisagreement(message, theirs));
        return false;
    }
    return true;
}

const Step&
CollectiveRun::GetStep(const Flight& flight)
{
    flight.role.GetStep(flight.step, m_step);
    return m_step;
}

uint64_t
CollectiveRun::GetTurn(uint32_t urgency) const
{
    return (m_order.turn << URGENCY_BITS | urgency) + 1; // 0 is for no order.
}

uint32_t
CollectiveRun::GetPeer(const Flight& flight, const Transfer& transfer) const
{
    return flight.role.IsWithSwitch(transfer)
               ? m_engine.GetTransport().GetSwitch(
                     m_plan->hierarchy->GetLevels()[flight.stage->level].dimension,
                     flight.stage->chunk)
               : flight.role.GetNpu(transfer.peer);
}

MessageTag
CollectiveRun::GetTag(const Flight& flight, const Transfer& transfer) const
{
    const Stage& stage = *flight.stage;
    return {uint64_t{stage.chunk} << CollectiveContent::CHUNK_SHIFT |
                uint64_t{stage.position} << POSITION_SHIFT | transfer.label,
            m_context};
}

void
CollectiveRun::Trace(const TracedCallback<const StageEvent&>& trace, const Flight& flight) const
{
    if (!trace.IsEmpty() && flight.role.CountSteps() > 0)
    {
        const Stage& stage = *flight.stage;
        trace({m_engine.GetTransport().GetNpu(),
               m_order.number,
               stage.chunk,
               m_plan->hierarchy->GetLevels()[stage.level].dimension,
               stage.kind,
               flight.role.GetGroupBytes(),
               flight.start});
    }
}

std::string
CollectiveRun::Describe(const Flight& flight) const
{
    const Stage& stage = *flight.stage;
    return Concat(Name(),
                  ", chunk ",
                  stage.chunk,
                  ", dimension ",
                  m_plan->hierarchy->GetLevels()[stage.level].dimension + 1,
                  ", ",
                  ToString(stage.kind),
                  flight.file ? "" : Concat(" step ", flight.step + 1));
}

void
CollectiveRun::ListWaits(std::vector<CollectiveWait>& waits) const
{
    std::set<uint32_t> peers;
    for (const Flight& flight : m_flights)
    {
        for (const auto& [npu, step] :
             flight.file ? flight.file->ListWaits() : decltype(flight.file->ListWaits())())
        {
            if (peers.insert(npu).second)
            {
                waits.push_back(
                    {npu, m_order.id, m_plan->description, Describe(flight) + ", " + step});
            }
        }
        for (const Awaited& awaited : flight.awaited)
        {
            if (awaited.bytes > 0 && peers.insert(awaited.npu).second)
            {
                waits.push_back({awaited.npu, m_order.id, m_plan->description, Describe(flight)});
            }
        }
    }
}

} // namespace ns3::themis
