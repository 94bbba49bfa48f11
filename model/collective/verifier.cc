// SPDX-License-Identifier: GPL-2.0-only

#include "verifier.h"

#include "model/core/hash.h"
#include "model/schedule/stages.h"

#include <boost/icl/interval_map.hpp>
#include <unordered_map>

namespace ns3::themis
{

namespace
{

using Kind = CollectiveKind;
using Interval = boost::icl::right_open_interval<uint64_t>;
/// Adds where intervals overlap, and joins neighbours of equal value.
using Ledger = boost::icl::interval_map<uint64_t,
                                        uint64_t,
                                        boost::icl::partial_absorber,
                                        std::less,
                                        boost::icl::inplace_plus,
                                        boost::icl::inter_section,
                                        Interval>;

Interval
ToInterval(ByteRange range)
{
    return {range.begin, range.end};
}

uint64_t
GetToken(uint32_t rank)
{
    return Mix(0, rank);
}

} // namespace

std::vector<Contribution>
AddContributions(const std::vector<Contribution>& a, const std::vector<Contribution>& b)
{
    Ledger ledger;
    for (const auto* part : {&a, &b})
    {
        for (const Contribution& contribution : *part)
        {
            ledger.add({ToInterval(contribution.bytes), contribution.tokens});
        }
    }
    std::vector<Contribution> sums;
    for (const auto& [interval, tokens] : ledger)
    {
        sums.push_back({{interval.lower(), interval.upper()}, tokens});
    }
    return sums;
}

struct Verifier::Ledgers
{
    std::unordered_map<uint32_t, Ledger> byChunk;
};

Verifier::Verifier(const Plan& plan, uint32_t rank, uint64_t context, uint64_t tokenSum)
    : m_plan(&plan),
      m_rank(rank),
      m_context(context),
      m_tokenSum(tokenSum),
      m_ledgers(std::make_unique<Ledgers>())
{
}

Verifier::~Verifier() = default;

uint64_t
Verifier::SumTokens(uint32_t ranks)
{
    uint64_t sum = 0;
    for (uint32_t rank = 0; rank < ranks; ++rank)
    {
        sum += GetToken(rank);
    }
    return sum;
}

uint64_t
Verifier::GetSalt(uint32_t chunk) const
{
    return Mix(m_context, chunk) | 1;
}

void
Verifier::Open(uint32_t chunk)
{
    const Kind kind = m_plan->kind;
    const ByteRange whole = GetLayout(*m_plan, chunk, m_rank, 0).GetHeld();
    const uint64_t salt = GetSalt(chunk);
    // Where nothing is added up, bytes start with the sum that they must end with, and tell their
    // owner by their place.
    if (kind == Kind::ALL_GATHER || kind == Kind::GATHER)
    {
        Receive(chunk, {{GetLayout(*m_plan, chunk, m_rank, ~0U).GetHeld(), salt * m_tokenSum}});
    }
    else if (kind == Kind::BROADCAST || kind == Kind::SCATTER)
    {
        Receive(chunk, {{m_rank == m_plan->root ? whole : ByteRange(), salt * m_tokenSum}});
    }
    else if (!m_plan->sizes)
    {
        Receive(chunk, {{whole, salt * GetToken(m_rank)}});
    }
    for (uint32_t to = 0; m_plan->sizes && to < m_plan->hierarchy->GetSize(); ++to)
    {
        Receive(chunk,
                {{GetLayout(*m_plan, chunk, to, ~0U).GetHeld(),
                  salt * GetToken(m_rank) * GetBlockBytes(*m_plan, chunk, m_rank, to)}});
    }
}

std::string
Verifier::CloseUneven(uint32_t chunk, ByteRange owned)
{
    uint64_t due = 0;
    for (uint32_t from = 0; from < m_plan->hierarchy->GetSize(); ++from)
    {
        due += GetSalt(chunk) * GetToken(from) * GetBlockBytes(*m_plan, chunk, from, m_rank);
    }
    Ledger expected;
    expected.add({ToInterval(owned), due});
    return m_ledgers->byChunk.extract(chunk).mapped() == expected
               ? ""
               : Concat("it does not hold exactly the blocks of chunk ", chunk, " that are for it");
}

std::vector<Contribution>
Verifier::Send(const Stage& stage, const Piece& piece)
{
    Ledger& ledger = m_ledgers->byChunk[stage.chunk];
    std::vector<Contribution> contributions;
    for (const ByteRange& range : piece.ranges)
    {
        if (range.GetSize() == 0)
        {
            continue;
        }
        for (auto [held, end] = ledger.equal_range(ToInterval(range)); held != end; ++held)
        {
            const ByteRange common{std::max(held->first.lower(), range.begin),
                                   std::min(held->first.upper(), range.end)};
            contributions.push_back({common, held->second});
        }
        if (!stage.Copies())
        {
            ledger.erase(ToInterval(range));
        }
    }
    return contributions;
}

void
Verifier::Receive(uint32_t chunk, const std::vector<Contribution>& contributions)
{
    Ledger& ledger = m_ledgers->byChunk[chunk];
    for (const Contribution& contribution : contributions)
    {
        ledger.add({ToInterval(contribution.bytes), contribution.tokens});
    }
}

void
Verifier::Assume(const Stage& stage)
{
    const uint32_t chunk = stage.chunk;
    const std::vector<Level>& levels = m_plan->hierarchy->GetLevels();
    const Level& level = levels[stage.level];
    const ByteRange whole = GetLayout(*m_plan, chunk, m_rank, stage.scattered).GetHeld();
    const ByteRange own =
        GetLayout(*m_plan, chunk, m_rank, stage.scattered | 1U << stage.level).GetHeld();
    const bool atRoot = level.GetDigit(m_rank) == level.GetDigit(m_plan->root);
    const uint64_t all = GetSalt(chunk) * m_tokenSum;
    if (stage.kind == Kind::ALL_GATHER || (stage.kind == Kind::GATHER && atRoot))
    {
        Receive(chunk, {{{whole.begin, own.begin}, all}, {{own.end, whole.end}, all}});
    }
    else if ((stage.kind == Kind::BROADCAST || stage.kind == Kind::SCATTER) && !atRoot)
    {
        Receive(chunk, {{whole, all}});
    }
    else if (stage.Reduces() || stage.kind == Kind::ALL_REDUCE || stage.kind == Kind::ALL_TO_ALL)
    {
        // A peer brings the sum of all ranks that differ from it only in the levels gone through.
        const std::vector<Stage> stages =
            ListStages(m_plan->kind, chunk, m_plan->chunks[chunk].order, m_plan->algorithms);
        uint32_t passed = 0;
        for (uint32_t position = 0; position < stage.position; ++position)
        {
            passed |= 1U << stages[position].level;
        }
        uint64_t others = 0;
        for (uint32_t rank = 0; rank < m_plan->hierarchy->GetSize(); ++rank)
        {
            uint32_t differing = 0;
            for (size_t l = 0; l < levels.size(); ++l)
            {
                differing |= uint32_t{levels[l].GetDigit(rank) != levels[l].GetDigit(m_rank)} << l;
            }
            others += (differing & ~passed) == 1U << stage.level ? GetToken(rank) : 0;
        }
        Receive(chunk, {{whole, GetSalt(chunk) * others}});
    }
    Ledger& ledger = m_ledgers->byChunk[chunk];
    if (stage.kind == Kind::REDUCE_SCATTER || stage.kind == Kind::SCATTER ||
        stage.kind == Kind::ALL_TO_ALL)
    {
        ledger.erase(ToInterval({whole.begin, own.begin}));
        ledger.erase(ToInterval({own.end, whole.end}));
    }
    else if ((stage.kind == Kind::REDUCE || stage.kind == Kind::GATHER) && !atRoot)
    {
        ledger.erase(ToInterval(whole));
    }
}

std::string
Verifier::Close(const Stage& last)
{
    const uint32_t chunk = last.chunk;
    const Kind kind = m_plan->kind;
    const ByteRange owned = GetLayout(*m_plan, chunk, m_rank, ~0U).GetHeld();
    if (m_plan->sizes)
    {
        return CloseUneven(chunk, owned);
    }
    const Ledger ledger = std::move(m_ledgers->byChunk[chunk]);
    m_ledgers->byChunk.erase(chunk);
    const ByteRange bytes = m_plan->chunks[chunk].bytes;
    ByteRange result{0, bytes.GetSize()};
    if (kind == Kind::REDUCE_SCATTER || kind == Kind::SCATTER || kind == Kind::ALL_TO_ALL)
    {
        result = owned;
    }
    else if (kind == Kind::BARRIER)
    {
        result = GetLayout(*m_plan,
                           chunk,
                           m_rank,
                           last.scattered | uint32_t{last.Reduces()} << last.level)
                     .GetHeld();
    }
    else if ((kind == Kind::REDUCE || kind == Kind::GATHER) && m_rank != m_plan->root)
    {
        result = {};
    }

    uint64_t held = 0;
    for (const auto& [interval, tokens] : ledger)
    {
        const bool stray = interval.lower() < result.begin || interval.upper() > result.end;
        if (stray || tokens != GetSalt(chunk) * m_tokenSum)
        {
            return Concat("bytes ",
                          interval.lower(),
                          " to ",
                          interval.upper() - 1,
                          " of chunk ",
                          chunk,
                          " ",
                          stray ? "belong to another NPU" : Explain(chunk, tokens));
        }
        held += interval.upper() - interval.lower();
    }
    // The rank's due is worked out afresh here, so that a fault in ChunkLayout cannot hide.
    const uint32_t ranks = m_plan->hierarchy->GetSize();
    const auto dealt = [&](uint64_t end) { return (end + ranks - 1 - m_rank) / ranks; };
    const uint64_t due = dealt(bytes.end) - dealt(bytes.begin);
    const uint64_t next =
        chunk + 1 < m_plan->chunks.size() ? m_plan->chunks[chunk + 1].bytes.begin : m_plan->bytes;
    const bool owns = m_plan->chunks[chunk].relief.IsNone();
    if ((owns && owned.GetSize() != due) || bytes.end != next || m_plan->chunks[0].bytes.begin != 0)
    {
        return Concat("chunk ", chunk, " is not cut from the buffer as it should be");
    }
    return held == result.GetSize()
               ? ""
               : Concat("it holds ", held, " bytes of chunk ", chunk, ", not ", result.GetSize());
}

std::string
Verifier::Explain(uint32_t chunk, uint64_t tokens) const
{
    const uint64_t salt = GetSalt(chunk);
    for (uint32_t rank = 0; rank < m_plan->hierarchy->GetSize(); ++rank)
    {
        if (tokens == salt * (m_tokenSum - GetToken(rank)))
        {
            return Concat("lack the contribution of NPU ", m_plan->hierarchy->GetNpu(rank));
        }
        if (tokens == salt * (m_tokenSum + GetToken(rank)))
        {
            return Concat("hold the contribution of NPU ",
                          m_plan->hierarchy->GetNpu(rank),
                          " twice");
        }
    }
    return "do not hold each contribution exactly once";
}

} // namespace ns3::themis
