// SPDX-License-Identifier: GPL-2.0-only

#include "plan-symmetry.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

using Digit = Symmetry::Digit;

/// \return the digit of the members' ranks that turns with one of their NPUs' numbers
std::optional<Digit>
FindRankDigit(const Hierarchy& members, const Digit& digit)
{
    const std::optional<uint32_t> stride = members.FindRank(digit.Turn(members.GetNpu(0)));
    if (!stride || members.GetSize() % (uint64_t{*stride} * digit.size) != 0)
    {
        return std::nullopt;
    }
    const Digit ofRanks{*stride, digit.size};
    for (uint32_t rank = 0; rank < members.GetSize(); ++rank)
    {
        if (members.GetNpu(ofRanks.Turn(rank)) != digit.Turn(members.GetNpu(rank)))
        {
            return std::nullopt;
        }
    }
    return ofRanks;
}

bool
IsLongRing(const Dimension& dimension)
{
    return dimension.wiring == Wiring::RING && dimension.size > 2;
}

/// Goes by what each pattern states of itself. \param digit of the ranks
Asymmetry
CompareStages(const Plan& plan, const Topology& topology, const Digit& digit)
{
    const std::vector<Level>& levels = plan.hierarchy->GetLevels();
    const auto level = std::find_if(levels.begin(), levels.end(), [&](const Level& one) {
        return digit.IsWithin({one.stride, one.size});
    });
    if (level == levels.end() || IsRooted(plan.kind) ||
        !std::all_of(levels.begin(), levels.end(), std::mem_fn(&Level::aligned)))
    {
        return Asymmetry::ALGORITHM;
    }
    for (const Stage& stage : plan.schedule.admissions[level - levels.begin()])
    {
        if (!stage.pattern->IsInvariant(level->size, {digit.stride / level->stride, digit.size}))
        {
            return Asymmetry::ALGORITHM;
        }
        if (IsLongRing(topology.GetDimension(level->dimension)) &&
            !stage.pattern->IsNeighbourly(level->size))
        {
            return Asymmetry::DATELINE;
        }
    }
    // Bytes are dealt to the ranks in turn, so a chunk must end where the digit starts anew.
    const bool even =
        std::all_of(plan.chunks.begin(), plan.chunks.end(), [&](const ChunkPlan& chunk) {
            return chunk.bytes.end % (uint64_t{digit.stride} * digit.size) == 0;
        });
    return plan.worthReplanning  ? Asymmetry::ADAPTIVE
           : plan.sizes || !even ? Asymmetry::UNEVEN
                                 : Asymmetry::NONE;
}

/// \param digit of the ranks
Asymmetry
ComparePipes(const Plan& plan,
             const Topology& topology,
             const Digit& digit,
             uint32_t rank,
             const std::vector<Pipe>& own,
             const std::vector<Pipe>& turned)
{
    const auto isImage = [&](const Pipe& a, const Pipe& b) {
        return a.peer != Pipe::SWITCH && digit.Turn(a.peer) == b.peer && a.label == b.label;
    };
    if (!std::equal(own.begin(), own.end(), turned.begin(), turned.end(), isImage))
    {
        return Asymmetry::ALGORITHM;
    }
    for (const Pipe& pipe : own)
    {
        if (digit.Of(pipe.peer) == digit.Of(rank))
        {
            continue;
        }
        const uint32_t peer = plan.hierarchy->GetNpu(pipe.peer);
        const Hop hop = GetNextHop(topology, plan.hierarchy->GetNpu(rank), peer);
        if (hop.next != peer)
        {
            return IsLongRing(topology.GetDimension(hop.dimension)) ? Asymmetry::DATELINE
                                                                    : Asymmetry::ALGORITHM;
        }
    }
    return Asymmetry::NONE;
}

Asymmetry
CompareActions(const Lane& own, const Lane& turned)
{
    const auto describe = [](const Action& action) {
        return std::tuple(action.in.first,
                          action.in.count,
                          action.out.first,
                          action.out.count,
                          action.adds,
                          action.beginsStep,
                          action.endsStep);
    };
    if (std::tie(own.actions, own.share, own.task, own.lead) !=
        std::tie(turned.actions, turned.share, turned.task, turned.lead))
    {
        return Asymmetry::ALGORITHM;
    }
    for (uint64_t i = 0; i < own.actions; ++i)
    {
        const Action a = own.getAction(i);
        const Action b = turned.getAction(i);
        if (describe(a) != describe(b))
        {
            return Asymmetry::ALGORITHM;
        }
        if (a.bytes.GetSize() != b.bytes.GetSize())
        {
            return Asymmetry::UNEVEN;
        }
    }
    return Asymmetry::NONE;
}

/// Compares all that each rank does with what its image does. \param digit of the ranks
Asymmetry
CompareLanes(const Plan& plan, const Topology& topology, const Digit& digit)
{
    Asymmetry found = Asymmetry::NONE;
    const auto holds = [&](Asymmetry asymmetry) { return (found = asymmetry) == Asymmetry::NONE; };
    for (uint32_t rank = 0; rank < plan.hierarchy->GetSize(); ++rank)
    {
        const std::vector<Lane> own = plan.program->listLanes(rank);
        const std::vector<Lane> turned = plan.program->listLanes(digit.Turn(rank));
        const auto isImage = [&](const Lane& a, const Lane& b) {
            return holds(ComparePipes(plan, topology, digit, rank, a.in, b.in)) &&
                   holds(ComparePipes(plan, topology, digit, rank, a.out, b.out)) &&
                   holds(CompareActions(a, b));
        };
        if (!std::equal(own.begin(), own.end(), turned.begin(), turned.end(), isImage))
        {
            return std::max(found, Asymmetry::ALGORITHM);
        }
    }
    return Asymmetry::NONE;
}

} // namespace

Asymmetry
FindAsymmetry(const Plan& plan, const Topology& topology, const Symmetry::Digit& digit)
{
    const Hierarchy& members = *plan.hierarchy;
    uint32_t alike = 1;
    while (alike < members.GetSize() &&
           digit.Of(members.GetNpu(alike)) == digit.Of(members.GetNpu(0)))
    {
        ++alike;
    }
    if (alike == members.GetSize())
    {
        return Asymmetry::NONE;
    }
    const std::optional<Digit> ofRanks = FindRankDigit(members, digit);
    return !ofRanks       ? Asymmetry::ROLES
           : plan.program ? CompareLanes(plan, topology, *ofRanks)
                          : CompareStages(plan, topology, *ofRanks);
}

} // namespace ns3::themis
