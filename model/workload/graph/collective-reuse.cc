// SPDX-License-Identifier: GPL-2.0-only

#include "collective-reuse.h"

#include "model/collective/collective-engine.h"
#include "model/fabric/fabric.h"
#include "model/fabric/ticks.h"

namespace ns3::themis
{

namespace
{

/// \return whether every message either stays within a block, or joins NPUs at the same place of
/// two. Then only a block's own NPUs put anything on its links, ACKs included.
bool
KeepsToBlocks(const GraphWorkload& workload, uint32_t size)
{
    const auto keeps = [size](const Grouping& group) {
        const auto isWithin = [&](const Grouping::Digit& digit) {
            return digit.size == 1 || size % (digit.stride * digit.size) == 0;
        };
        const auto isAcross = [&](const Grouping::Digit& digit) {
            return digit.size == 1 || digit.stride % size == 0;
        };
        const std::vector<uint32_t>& ranks = group.ranks;
        const auto sharesBlock = [&](uint32_t rank) { return rank / size == ranks[0] / size; };
        const auto sharesPlace = [&](uint32_t rank) { return rank % size == ranks[0] % size; };
        const auto all = [](const auto& list, const auto& test) {
            return std::all_of(list.begin(), list.end(), test);
        };
        return (all(group.digits, isWithin) && all(ranks, sharesBlock)) ||
               (all(group.digits, isAcross) && all(ranks, sharesPlace));
    };
    const auto strays = [size](const Operation& operation) {
        return operation.type > Operation::Type::RECEIVE ||
               (operation.type > Operation::Type::COLLECTIVE &&
                operation.peer % static_cast<int32_t>(size) != 0);
    };
    return std::all_of(workload.groups.begin(), workload.groups.end(), keeps) &&
           std::none_of(workload.graphs.begin(), workload.graphs.end(), [&](const Graph& graph) {
               return std::any_of(graph.operations.begin(), graph.operations.end(), strays);
           });
}

} // namespace

struct CollectiveReuse::Recording
{
    /// Keeps the outcome, unless the block is still busy or has changed.
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the event's copy keeps it alive.
    static void Close(std::shared_ptr<Recording> self)
    {
        const BlockGauge& gauge = self->block.gauge;
        const std::optional<Time> quiet = gauge.GetQuietSince();
        self->outcome.traffic.Add(self->before, gauge.Read());
        if (quiet && self->outcome.traffic.drops == 0 &&
            gauge.ListHabits() == std::get<2>(self->key))
        {
            self->outcome.quiet = *quiet - self->start;
            self->block.outcomes[self->key] = self->outcome;
        }
    }

    Block& block;
    Key key;
    Outcome outcome;
    size_t running;
    BlockGauge::Traffic before = block.gauge.Read();
    Time start = Simulator::Now();
    Time undisturbedUntil = Time::Max();
};

CollectiveReuse::CollectiveReuse(const GraphWorkload& workload, Fabric& fabric, bool controlled)
    : m_fabric(fabric)
{
    const Topology& topology = fabric.GetRoutes().GetTopology();
    uint32_t size = 1;
    for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
    {
        // A controller remembers, and so may the choice of a spine.
        const Dimension& dimension = topology.GetDimension(d);
        if ((controlled && !dimension.credits) || HasTiers(dimension))
        {
            break;
        }
        if (size *= dimension.size; size > 1 && KeepsToBlocks(workload, size))
        {
            m_dimensions[size] = d + 1;
        }
    }
}

CollectiveReuse::Block*
CollectiveReuse::FindBlock(const std::vector<uint32_t>& npus)
{
    const auto size = static_cast<uint32_t>(npus.size());
    const auto dimensions = m_dimensions.find(size);
    if (dimensions == m_dimensions.end() || npus[0] % size != 0 ||
        npus.back() != npus[0] + size - 1)
    {
        return nullptr;
    }
    auto block = m_blocks.find({npus[0], size});
    if (block == m_blocks.end())
    {
        block =
            m_blocks.emplace(std::pair(npus[0], size), Block{{m_fabric, npus, dimensions->second}})
                .first;
    }
    return &block->second;
}

void
CollectiveReuse::Issue(NpuApplication& npu,
                       const Collective& collective,
                       const Time& lead,
                       std::function<void()> done)
{
    Block* block = lead.IsZero() ? nullptr : FindBlock(collective.communicator.GetNpus());
    if (!block)
    {
        npu.IssueAtOnce(collective, std::move(done));
        return;
    }
    if (block->arrived.empty())
    {
        Simulator::ScheduleNow(&CollectiveReuse::Resolve, this, block);
    }
    block->arrived.push_back({&npu, collective, lead, std::move(done)});
}

void
CollectiveReuse::Resolve(Block* block)
{
    std::vector<Member> members = std::exchange(block->arrived, {});
    const auto getPlan = [](const Member& member) {
        return GetEngine(*member.npu).GetPlan(member.collective);
    };
    const Member& first = members[0];
    const auto plan = getPlan(first);
    const auto joins = [&](const Member& member) {
        const Collective& own = member.collective;
        return own.communicator.GetLabel() == first.collective.communicator.GetLabel() &&
               own.priority == first.collective.priority && getPlan(member) == plan;
    };
    if (members.size() < block->gauge.CountNpus() || plan->worthReplanning ||
        !std::all_of(members.begin(), members.end(), joins) || !block->gauge.GetQuietSince())
    {
        for (const Member& member : members)
        {
            member.npu->IssueAtOnce(member.collective, member.done);
        }
        return;
    }
    Key key{plan, first.collective.priority, block->gauge.ListHabits()};
    std::sort(members.begin(), members.end(), [](const Member& a, const Member& b) {
        return a.npu->GetNode()->GetId() < b.npu->GetNode()->GetId();
    });
    if (const auto known = block->outcomes.find(key);
        known == block->outcomes.end() || !Replay(known->second, members))
    {
        Record(*block, std::move(key), members);
    }
}

bool
CollectiveReuse::Replay(const Outcome& outcome, const std::vector<Member>& members)
{
    for (size_t i = 0; i < members.size(); ++i)
    {
        if (outcome.ends[i] + members[i].lead <= outcome.quiet)
        {
            return false;
        }
    }
    reusedParts += members.size();
    reusedTraffic.Add({}, outcome.traffic);
    for (size_t i = 0; i < members.size(); ++i)
    {
        CollectiveEngine& engine = GetEngine(*members[i].npu);
        ProgressMonitor& monitor = engine.GetMonitor();
        monitor.NoteIssued(engine.GetSettings().stallTimeout);
        monitor.After(outcome.ends[i], [&monitor, done = members[i].done] {
            monitor.NoteFinished();
            done();
        });
    }
    return true;
}

void
CollectiveReuse::Record(Block& block, Key key, const std::vector<Member>& members)
{
    const auto recording = std::make_shared<Recording>(
        Recording{block, std::move(key), {std::vector<Time>(members.size())}, members.size()});
    for (size_t i = 0; i < members.size(); ++i)
    {
        const Member& member = members[i];
        member.npu->IssueAtOnce(
            member.collective,
            [recording, i, lead = member.lead, done = member.done] {
                const Time now = Simulator::Now();
                Time& until = recording->undisturbedUntil;
                recording->outcome.ends[i] = now - recording->start;
                until = Min(until, now + lead - TimeStep(1));
                if (--recording->running == 0 && until >= now)
                {
                    Simulator::Schedule(until - now, &Recording::Close, recording);
                }
                done();
            });
    }
}

std::vector<Time>
ListLeads(const Graph& graph, const GraphBinding& binding)
{
    const size_t count = graph.operations.size();
    std::vector<Time> toCollective(count, Days(1));
    std::vector<Time> toEnd(count);
    std::vector<Time> leads(count);
    const std::vector<uint32_t> order = graph.Sort();
    for (auto index = order.rbegin(); index != order.rend(); ++index)
    {
        for (auto [edge, end] = graph.GetEdges(*index); edge != end; ++edge)
        {
            if (edge->carried)
            {
                continue;
            }
            const Operation& next = graph.operations[edge->to];
            const Time duration =
                next.Communicates() ? Time(0) : FromPicoseconds(binding.GetDuration(next));
            toCollective[*index] =
                Min(toCollective[*index],
                    next.type == Operation::Type::COLLECTIVE ? Time(0)
                                                             : duration + toCollective[edge->to]);
            toEnd[*index] =
                next.lingers ? toEnd[*index] : Max(toEnd[*index], duration + toEnd[edge->to]);
        }
        leads[*index] =
            graph.operations[*index].lingers ? Time(0) : Min(toCollective[*index], toEnd[*index]);
    }
    return leads;
}

} // namespace ns3::themis
