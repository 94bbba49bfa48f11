// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-run.h"

#include "collective-engine.h"
#include "model/core/call-back.h"
#include "model/fabric/ticks.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

MscclRun::MscclRun(Surroundings setting)
    : MscclKernel(setting.pattern.GetSchedule(),
                  (setting.role.GetMember() + setting.pattern.GetRoot()) %
                      setting.pattern.GetSize(),
                  {setting.pattern.GetSchedule().protocol,
                   setting.pattern.GetSchedule().chunks,
                   setting.role.GetGroupBytes()}),
      m_setting(std::move(setting)),
      m_engine(m_setting.engine),
      m_costs(GetGpuCosts(m_engine.GetPlanner().GetTopology())),
      m_copyPsPerByte(m_costs.copyPsPerByte[static_cast<size_t>(m_schedule.protocol)]),
      m_serverSize(GetServerSize(m_engine.GetPlanner().GetTopology())),
      m_writing(std::make_shared<CollectiveContent>(*m_setting.content))
{
    m_writing->writingPsPerByte = m_copyPsPerByte;
}

void
MscclRun::Start()
{
    for (uint32_t block = m_gpu.firstBlock; block < m_gpu.firstBlock + m_gpu.blocks; ++block)
    {
        Listen(block, 0);
    }
    Launch();
}

void
MscclRun::Listen(uint32_t block, uint64_t number)
{
    if (number == CountReceives(block))
    {
        return;
    }
    m_engine.GetTransport().Receive(
        GetNpu(m_schedule.blocks[block].from),
        GetTag(block, number, false),
        [this, block, number](const Message& message) {
            m_engine.GetMonitor().NoteMessage();
            std::optional<CollectiveContent> storage;
            const CollectiveContent& theirs = CollectiveContent::Of(message, storage);
            if (!m_setting.agrees(message, theirs))
            {
                return;
            }
            const uint64_t bytes =
                message.bytes - (message.flagPeriod > 0 ? message.bytes / message.flagPeriod : 0);
            const Time written = message.sendTime + FromPicoseconds(theirs.writingPsPerByte *
                                                                    static_cast<double>(bytes));
            m_engine.GetMonitor().After(Delay::COPY,
                                        m_engine.GetNpu(),
                                        Max(written - Simulator::Now(), Time(0)),
                                        [this, block, number] {
                                            NoteArrival(block);
                                            Listen(block, number + 1);
                                        });
        });
}

void
MscclRun::Perform(const Move& move)
{
    const MscclSchedule::Operation& does = m_schedule.steps[move.step].Does();
    const double stepPs = m_costs.stepPs[static_cast<size_t>(m_schedule.protocol)];
    m_engine.GetMonitor().After(Delay::LAUNCH,
                                m_engine.GetNpu(),
                                FromPicoseconds(does.sends || does.receives ? stepPs : 0),
                                [this, move] { Copy(move); });
}

void
MscclRun::Copy(const Move& move)
{
    const MscclSchedule::Operation& does = m_schedule.steps[move.step].Does();
    const auto bytes = static_cast<double>(move.bytes);
    const double reducingPs =
        does.Reduces() ? bytes * m_setting.order.settings.costs.reductionPsPerByte : 0;
    const Time copying = FromPicoseconds(bytes * m_copyPsPerByte);
    const Time reducing =
        reducingPs > 0 ? m_engine.ReserveReduction(FromPicoseconds(reducingPs)) : Time(0);
    // Within a server the copy is the sending.
    const bool writes =
        does.sends && reducing <= copying && !IsRemote(m_schedule.blocks[move.block].to);
    if (writes)
    {
        Send(move, true);
    }
    m_engine.GetMonitor().After(reducing > copying ? Delay::REDUCTION : Delay::COPY,
                                m_engine.GetNpu(),
                                Max(copying, reducing),
                                [this, move, writes] { EndCopy(move, writes); });
}

void
MscclRun::EndCopy(const Move& move, bool sent)
{
    if (move.owesCredit)
    {
        const uint32_t from = m_schedule.blocks[move.block].from;
        Message credit{GetNpu(from), CREDIT_BYTES, GetTag(move.block, move.received, true), 0};
        credit.dataClass = m_setting.order.dataClass;
        credit.background = true;
        m_engine.GetMonitor().After(
            Delay::LAUNCH,
            m_engine.GetNpu(),
            FromPicoseconds(IsRemote(from) ? m_costs.proxyPs : 0),
            [&transport = m_engine.GetTransport(), credit] { transport.Send(credit); });
    }
    if (!sent && m_schedule.steps[move.step].Does().sends)
    {
        Send(move, false);
    }
    Complete(move.block);
}

void
MscclRun::Send(const Move& move, bool writing)
{
    const MscclSchedule::Block& block = m_schedule.blocks[move.block];
    const Executor::Order& order = m_setting.order;
    MessageTransport& transport = m_engine.GetTransport();
    Message message{GetNpu(block.to),
                    AddFlags(move.bytes, m_schedule.protocol),
                    GetTag(move.block, move.sent, false),
                    order.priority,
                    block.ordered ? m_setting.turn : 0,
                    writing ? m_writing : m_setting.content,
                    order.dataClass};
    message.collective = true;
    message.relayed = true;
    message.awaitsAck = false;
    message.spread = order.settings.costs.spreads;
    message.queuePair = message.spread ? m_messages++ : 0;
    message.flagPeriod = GetFlagPeriod(m_schedule.protocol);
    if (move.wantsCredit)
    {
        transport.Receive(message.destination,
                          GetTag(move.block, move.sent, true),
                          [this, index = move.block](const Message&) { NoteCredit(index); });
    }
    ++m_unfinished;
    const double delayPs = order.settings.costs.overheadPs +
                           (IsRemote(block.to) ? m_costs.GetCrossing(m_schedule.protocol) : 0);
    m_engine.GetMonitor().After(
        Delay::LAUNCH,
        m_engine.GetNpu(),
        FromPicoseconds(delayPs),
        [this, message = std::move(message)] { m_engine.Hand(message, [this] { Conclude(); }); });
}

void
MscclRun::End()
{
    Conclude();
}

void
MscclRun::Conclude()
{
    if (--m_unfinished == 0)
    {
        Simulator::ScheduleNow(&CallBack, m_setting.done);
    }
}

uint32_t
MscclRun::GetNpu(uint32_t gpu) const
{
    const uint32_t size = m_setting.pattern.GetSize();
    return m_setting.role.GetNpu((gpu + size - m_setting.pattern.GetRoot()) % size);
}

bool
MscclRun::IsRemote(uint32_t gpu) const
{
    return GetNpu(gpu) / m_serverSize != m_engine.GetNpu() / m_serverSize;
}

MessageTag
MscclRun::GetTag(uint32_t block, uint64_t number, bool credit) const
{
    // A connection has far fewer messages under way than their numbers take to wrap.
    return {m_setting.tag.id | uint64_t{credit} << 31 | m_schedule.blocks[block].channel << 16 |
                (number & 0xffff),
            m_setting.tag.context};
}

std::vector<std::pair<uint32_t, std::string>>
MscclRun::ListWaits() const
{
    std::vector<std::pair<uint32_t, std::string>> waits;
    for (uint32_t index = m_gpu.firstBlock; index < m_gpu.firstBlock + m_gpu.blocks; ++index)
    {
        const MscclSchedule::Block& block = m_schedule.blocks[index];
        if (const Lack lack = GetLack(index); lack == Lack::MESSAGE || lack == Lack::ROOM)
        {
            waits.emplace_back(GetNpu(lack == Lack::MESSAGE ? block.from : block.to),
                               m_schedule.NameStep(GetStep(index)) +
                                   (lack == Lack::ROOM ? ", for room" : ""));
        }
    }
    return waits;
}

} // namespace ns3::themis
