// SPDX-License-Identifier: GPL-2.0-only

#include "rate-agreement.h"

#include "model/collective/collective-engine.h"
#include "model/core/byte-packing.h"
#include "model/schedule/epochs.h"

namespace ns3::themis
{

namespace
{

/// On the wire: two rates and two ranks, of 32 bits each.
constexpr uint64_t BYTES_PER_LEVEL = 16;

std::vector<Readings>
Read(const std::string& bytes)
{
    return Unpacker(bytes).TakeVector<Readings>();
}

std::string
Write(const std::vector<Readings>& readings)
{
    std::string bytes;
    Pack(bytes, readings);
    return bytes;
}

} // namespace

RateAgreement::RateAgreement(CollectiveEngine& engine, const Executor::Order& first)
    : allReduce(engine, *first.plan->grid, first.id.first, "an exchange of measured rates"),
      followed(first.plan->outlook),
      m_engine(engine),
      m_members(first.plan->hierarchy),
      m_rank(first.rank),
      m_outlook(followed)
{
}

uint64_t
RateAgreement::Join(Listener listener)
{
    const uint64_t collective = m_joined++;
    if (m_settled == collective)
    {
        listener(collective > 0 ? std::optional(m_outlook) : std::nullopt);
    }
    else
    {
        m_starters[collective] = std::move(listener);
        HandOver(collective - 1);
    }
    return collective;
}

void
RateAgreement::HandOver(uint64_t collective)
{
    if (collective == m_handedOver)
    {
        ++m_handedOver;
        Exchange(collective, 0, [this, collective](const std::vector<Readings>& measured) {
            Settle(collective, measured);
        });
    }
}

void
RateAgreement::Settle(uint64_t collective, const std::vector<Readings>& measured)
{
    m_early[collective] = measured;
    while (auto outcome = m_early.extract(m_settled))
    {
        m_outlook = UpdateOutlook(m_outlook, outcome.mapped(), *m_members, false);
        if (auto starter = m_starters.extract(++m_settled))
        {
            starter.mapped()(m_outlook);
        }
    }
}

void
RateAgreement::Exchange(uint64_t collective, uint32_t number, Measurer listener)
{
    std::vector<Readings> own;
    for (const Level& level : m_members->GetLevels())
    {
        own.push_back({{m_engine.GetMeter(level.dimension).Read(), m_rank}});
    }
    const auto merge = [this](const std::string& one, const std::string& other) {
        std::vector<Readings> merged = Read(one);
        const std::vector<Readings> theirs = Read(other);
        for (size_t level = 0; level < merged.size(); ++level)
        {
            merged[level].Merge(theirs[level], m_members->GetLevels()[level]);
        }
        return Write(merged);
    };
    allReduce.Start(
        {collective << 24 | number,
         Write(own),
         BYTES_PER_LEVEL * own.size(),
         merge,
         [listener = std::move(listener)](const std::string& all) { listener(Read(all)); }});
}

} // namespace ns3::themis
