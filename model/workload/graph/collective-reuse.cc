// SPDX-License-Identifier: GPL-2.0-only

#include "collective-reuse.h"

#include "isolation.h"
#include "model/collective/collective-engine.h"
#include "model/fabric/fabric.h"

namespace ns3::themis
{

namespace
{

/// Of all outcomes together. One takes some hundred bytes.
constexpr size_t MAX_KEPT_PARTS = 1 << 18;
/// A collective is followed only if like ones were quiet so many times sooner than it must be.
constexpr int SAFETY = 4;

void
EndPart(ProgressMonitor* monitor, const std::function<void()>& done)
{
    monitor->NoteFinished();
    done();
}

/// \return whether a message that keeps to some dimensions in a row may pass through an NPU
bool
MayForward(const Topology& topology, uint32_t begin, uint32_t end)
{
    uint32_t hops = 0;
    for (uint32_t d = begin; d < end; ++d)
    {
        const Dimension& dimension = topology.GetDimension(d);
        hops += dimension.wiring == Wiring::RING   ? dimension.size / 2
                : dimension.wiring == Wiring::MESH ? dimension.size - 1
                                                   : dimension.size > 1;
    }
    return hops > 1;
}

} // namespace

/// What packets make of a collective. Its times count from the first member's start.
struct CollectiveReuse::Outcome
{
    Key key;
    Block* block; ///< in which it runs
    Time start;
    BlockGauge::Traffic before;
    std::vector<Time> leads{};
    std::vector<std::optional<Time>> ends{};
    std::vector<Cause::Pointer> causes{}; ///< of those, if the run is explained
    std::vector<std::vector<std::function<void()>>> waiting{}; ///< for each of those
    std::vector<Block*> followers{};
    size_t ended = 0;
    Time undisturbedUntil = Time::Max();

    // Once it is closed.
    std::optional<Time> quiet{};
    BlockGauge::Traffic traffic{};
    std::vector<BlockGauge::Residue> residues{};
};

CollectiveReuse::CollectiveReuse(const GraphWorkload& workload,
                                 Fabric& fabric,
                                 bool controlled,
                                 bool follows)
    : m_fabric(fabric),
      m_follows(follows)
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
        // An NPU has one buffer for all that it forwards, within the block and beyond.
        const bool sharesBuffers = MayForward(topology, 0, d + 1) &&
                                   MayForward(topology, d + 1, topology.GetNDimensions());
        if (size *= dimension.size; size > 1 && !sharesBuffers && KeepsToBlocks(workload, size))
        {
            m_dimensions[size] = d + 1;
        }
    }
}

CollectiveReuse::Block*
CollectiveReuse::FindBlock(const Part& part)
{
    const std::vector<uint32_t>& npus = part.collective.communicator.GetNpus();
    const auto size = static_cast<uint32_t>(npus.size());
    const auto dimensions = m_dimensions.find(size);
    if (part.lead.IsZero() || dimensions == m_dimensions.end() || npus[0] % size != 0 ||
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
CollectiveReuse::Announce(const Part& part)
{
    if (Block* block = FindBlock(part))
    {
        block->members.emplace(part.npu->GetNpu(), Member{part});
    }
}

void
CollectiveReuse::Issue(const Part& part, std::function<void()> done)
{
    Block* block = FindBlock(part);
    if (!block)
    {
        part.npu->IssueAtOnce(part.collective, std::move(done));
        return;
    }
    const auto member = block->members.emplace(part.npu->GetNpu(), Member{part}).first;
    NS_ASSERT_MSG(member->second.part.start == Simulator::Now(),
                  "a part comes as it was announced");
    if (member->second.launch)
    {
        block->members.extract(member).mapped().launch(std::move(done));
        return;
    }
    // Others may come in this instant without an announcement.
    member->second.done = std::move(done);
    if (!std::exchange(block->deciding, true))
    {
        Simulator::ScheduleNow(&CollectiveReuse::Decide, this, block);
    }
}

std::optional<CollectiveReuse::Key>
CollectiveReuse::MakeKey(Block& block)
{
    if (block.members.size() < block.gauge.CountNpus())
    {
        return std::nullopt;
    }
    const auto getPlan = [](const Part& part) {
        return GetEngine(*part.npu).GetPlan(part.collective);
    };
    const auto identify = [&](const Part& part) {
        return std::tuple(part.iteration,
                          part.collective.communicator.GetLabel(),
                          part.collective.priority,
                          getPlan(part));
    };
    const Part& first = block.members.begin()->second.part;
    const auto identity = identify(first);
    std::vector<int64_t> starts;
    for (const auto& [npu, member] : block.members)
    {
        if (member.launch || identify(member.part) != identity)
        {
            return std::nullopt;
        }
        starts.push_back((member.part.start - Simulator::Now()).GetTimeStep());
    }
    const Plan& plan = *std::get<3>(identity);
    if (plan.worthReplanning || !block.gauge.GetQuietSince())
    {
        return std::nullopt;
    }
    return Key{{plan.description, plan.bytes, plan.grid->GetSize(), first.collective.priority},
               starts,
               block.gauge.ListHabits()};
}

void
CollectiveReuse::Decide(Block* block)
{
    block->deciding = false;
    if (const std::optional<Key> key = MakeKey(*block))
    {
        const auto known = m_outcomes.find(*key);
        known != m_outcomes.end() && MayGoBy(*known->second, *block) ? Replay(*block, known->second)
                                                                     : Record(*block, *key);
    }
    for (auto next = block->members.begin(); next != block->members.end();)
    {
        if (const auto issued = next++; issued->second.done)
        {
            const Member member = std::move(block->members.extract(issued).mapped());
            member.launch ? member.launch(member.done)
                          : member.part.npu->IssueAtOnce(member.part.collective, member.done);
        }
    }
}

bool
CollectiveReuse::MayGoBy(const Outcome& outcome, const Block& block) const
{
    const auto tail = m_tails.find(std::get<Sort>(outcome.key));
    size_t i = 0;
    return std::all_of(block.members.begin(), block.members.end(), [&](const auto& entry) {
        const Time& lead = entry.second.part.lead;
        const size_t member = i++;
        // With no less time than that has, it is safe if that turns out to be.
        return outcome.quiet
                   ? *outcome.ends[member] + lead > *outcome.quiet
                   : m_follows && tail != m_tails.end() && lead >= outcome.leads[member] &&
                         outcome.leads[member] > tail->second * SAFETY;
    });
}

void
CollectiveReuse::Replay(Block& block, const std::shared_ptr<Outcome>& outcome)
{
    outcome->quiet ? Apply(*outcome, block) : outcome->followers.push_back(&block);
    size_t i = 0;
    for (auto& [npu, member] : block.members)
    {
        CollectiveEngine* engine = &GetEngine(*member.part.npu);
        member.launch =
            [outcome, engine, i = i++, start = Simulator::Now()](std::function<void()> done) {
                ProgressMonitor& monitor = engine->GetMonitor();
                monitor.NoteIssued(engine->GetSettings().stallTimeout);
                // The outcome holds this while it is under way, and so is there.
                const auto finish = [engine,
                                     &monitor,
                                     &end = outcome->ends[i],
                                     &cause = outcome->causes[i],
                                     start,
                                     done = std::move(done)] {
                    // A late receiver may end at once, and must still hear of it in an event of its
                    // own.
                    const Time delay = start + *end - Simulator::Now();
                    monitor.NoteBusy(delay);
                    EventImpl* event = TrackDelay(Delay::REUSED,
                                                  engine->GetNpu(),
                                                  delay,
                                                  MakeEvent(&EndPart, &monitor, done),
                                                  cause);
                    Simulator::Schedule(delay, Ptr<EventImpl>(event, false));
                };
                outcome->ends[i] ? finish() : outcome->waiting[i].push_back(finish);
            };
    }
}

void
CollectiveReuse::Record(Block& block, const Key& key)
{
    block.gauge.Mark();
    const auto outcome =
        std::make_shared<Outcome>(Outcome{key, &block, Simulator::Now(), block.gauge.Read()});
    outcome->ends.resize(block.members.size());
    outcome->causes.resize(block.members.size());
    outcome->waiting.resize(block.members.size());
    if ((m_keptParts += m_outcomes.count(key) > 0 ? 0 : block.members.size()) > MAX_KEPT_PARTS)
    {
        m_outcomes.clear();
        m_keptParts = 0;
    }
    m_outcomes.emplace(key, outcome);
    for (auto& [npu, member] : block.members)
    {
        member.launch = [this, outcome, i = outcome->leads.size(), part = member.part](
                            std::function<void()> done) {
            part.npu->IssueAtOnce(
                part.collective,
                [this, outcome, i, npu = part.npu->GetNpu(), done = std::move(done)] {
                    outcome->causes[i] = GetLatestCause(npu);
                    NoteEnd(outcome, i);
                    done();
                });
        };
        outcome->leads.push_back(member.part.lead);
    }
}

void
CollectiveReuse::NoteEnd(const std::shared_ptr<Outcome>& outcome, size_t member)
{
    const Time now = Simulator::Now();
    outcome->ends[member] = now - outcome->start;
    for (const auto& finish : std::exchange(outcome->waiting[member], {}))
    {
        finish();
    }
    Time& until = outcome->undisturbedUntil;
    until = Min(until, now + outcome->leads[member] - TimeStep(1));
    if (++outcome->ended == outcome->ends.size())
    {
        Simulator::Schedule(Max(until - now, Time(0)), &CollectiveReuse::Close, this, outcome);
    }
}

void
CollectiveReuse::Close(const std::shared_ptr<Outcome>& outcome)
{
    const BlockGauge& gauge = outcome->block->gauge;
    const std::optional<Time> quiet = gauge.GetQuietSince();
    outcome->traffic.Add(outcome->before, gauge.Read());
    Time& tail = m_tails[std::get<Sort>(outcome->key)];
    if (!quiet || outcome->undisturbedUntil < Simulator::Now() || outcome->traffic.drops > 0)
    {
        tail = Days(1);
        if (const auto kept = m_outcomes.find(outcome->key);
            kept != m_outcomes.end() && kept->second == outcome)
        {
            m_outcomes.erase(kept);
        }
        if (!outcome->followers.empty())
        {
            misled = true;
            Simulator::Stop();
        }
        return;
    }
    const auto [first, last] = std::minmax_element(outcome->ends.begin(), outcome->ends.end());
    outcome->quiet = Max(*quiet - outcome->start, **last);
    outcome->residues = gauge.ListResidues();
    tail = Max(tail, *outcome->quiet - **first);
    for (Block* follower : std::exchange(outcome->followers, {}))
    {
        Apply(*outcome, *follower);
    }
}

void
CollectiveReuse::Apply(const Outcome& outcome, Block& block)
{
    block.gauge.Leave(outcome.residues);
    block.gauge.Credit(outcome.traffic);
    reusedParts += outcome.ends.size();
    reusedTraffic.Add({}, outcome.traffic);
}

} // namespace ns3::themis
