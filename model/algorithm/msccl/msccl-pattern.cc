// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-pattern.h"

#include "model/core/hash.h"
#include "model/core/text.h"
#include "msccl-proof.h"
#include "msccl-races.h"
#include "msccl-reader.h"
#include "msccl-rehearsal.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// The part of what one GPU sends another that its sum may leave out.
constexpr double NEGLECTED_PART = 0.005;

uint64_t
HashSchedule(const MscclSchedule& schedule)
{
    uint64_t hash = Mix(schedule.chunks, static_cast<uint64_t>(schedule.protocol));
    for (const MscclSchedule::Step& step : schedule.steps)
    {
        for (const uint32_t value : {schedule.blocks[step.block].gpu,
                                     step.block,
                                     uint32_t{step.type},
                                     step.count,
                                     step.awaited,
                                     step.sender})
        {
            hash = Mix(hash, value);
        }
    }
    return hash;
}

} // namespace

MscclPattern::MscclPattern(const std::string& path)
    : ListedPattern(path, [this](uint32_t) { return SumUp(); }),
      m_schedule(ReadMsccl(path)),
      m_order(OrderSteps(m_schedule)),
      m_kind(m_schedule.kind),
      m_fingerprint(HashSchedule(m_schedule))
{
    for (size_t i = 0; i < MSCCL_COLLECTIVE_NAMES.size(); ++i)
    {
        const auto kind = static_cast<CollectiveKind>(i);
        if (m_kind && (m_kind != kind || !IsRooted(kind)))
        {
            continue;
        }
        const MscclVerdict verdict = CheckResult(m_schedule, m_order, kind, m_schedule.inPlace);
        if (m_kind || verdict.fault.empty())
        {
            m_kind = kind;
            m_root = verdict.root;
            return;
        }
    }
}

bool
MscclPattern::Does(CollectiveKind kind) const
{
    return !m_kind ||
           m_kind == (kind == CollectiveKind::BARRIER ? CollectiveKind::ALL_REDUCE : kind);
}

const std::string&
MscclPattern::FindFault(CollectiveKind kind) const
{
    kind = kind == CollectiveKind::BARRIER ? CollectiveKind::ALL_REDUCE : kind;
    if (const auto known = m_faults.find(kind); known != m_faults.end())
    {
        return known->second;
    }
    for (const bool inPlace : {true, false})
    {
        if (!(inPlace ? m_schedule.inPlace : m_schedule.outOfPlace))
        {
            continue;
        }
        // With a race, the result is only one of several.
        const std::string race = FindRace(m_schedule, m_order, kind, inPlace);
        const std::string wrong = CheckResult(m_schedule, m_order, kind, inPlace).fault;
        if (!race.empty() || !wrong.empty())
        {
            return m_faults[kind] = Concat(m_schedule.path,
                                           " computes no ",
                                           ToString(kind),
                                           inPlace ? " in place: " : " out of place: ",
                                           wrong,
                                           race.empty() || wrong.empty() ? "" : ". Also, ",
                                           race);
        }
    }
    return m_faults[kind];
}

SendList
MscclPattern::SumUp() const
{
    const uint32_t size = GetSize();
    std::map<std::pair<uint32_t, uint32_t>, double> parts; // Of the buffer, by the two members.
    for (const MscclSchedule::Step& step : m_schedule.steps)
    {
        if (const MscclSchedule::Block& block = m_schedule.blocks[step.block]; step.Does().sends)
        {
            parts[{(block.gpu + size - m_root) % size, (block.to + size - m_root) % size}] +=
                step.count;
        }
    }
    SendList list;
    for (const auto& [ends, chunks] : parts)
    {
        // A piece is the buffer over a whole number, so a few of them make up each sum.
        for (double left = chunks; left > NEGLECTED_PART * chunks;)
        {
            const auto slices = static_cast<uint32_t>(std::ceil(m_schedule.chunks / left));
            list.push_back({0, ends.first, ends.second, {0, size, 0, slices}});
            left -= static_cast<double>(m_schedule.chunks) / slices;
        }
    }
    return list;
}

} // namespace ns3::themis
