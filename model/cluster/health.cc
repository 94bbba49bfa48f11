// SPDX-License-Identifier: GPL-2.0-only

#include "health.h"

#include "model/collective/collective-engine.h"
#include "model/core/text.h"
#include "model/fabric/fabric-switch.h"

#include "ns3/themis-npu-application.h"

#include <boost/pending/disjoint_sets.hpp>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_NAMED_FAILURES = 4;
constexpr size_t MAX_KNOWN_PAIRS = 1 << 22;

} // namespace

Health::Health(const ApplicationContainer& applications, std::function<void()> onChange)
    : m_fabric(applications.Get(0)->GetNode()->GetObject<FabricSwitch>()->GetFabric()),
      m_onChange(std::move(onChange)),
      m_routes(m_fabric.GetRoutes().GetTopology()),
      m_engines(applications.GetN())
{
    for (auto npu = applications.Begin(); npu != applications.End(); ++npu)
    {
        const CollectiveEngine& engine = GetEngine(*StaticCast<NpuApplication>(*npu));
        m_engines[engine.GetTransport().GetNpu()] = &engine;
    }
    for (uint32_t link = 0; link < m_routes.GetNetwork().links.size(); ++link)
    {
        const GraphLink& ends = m_routes.GetNetwork().links[link];
        m_ends.push_back(PeekPointer(m_fabric.GetNode(ends.nodes[0]).GetDevice(ends.ports[0])));
        m_ends[link]->AddLinkChangeCallback(MakeBoundCallback(&NoteChange, this, link));
        if (!m_ends[link]->IsLinkUp())
        {
            NoteChange(this, link);
        }
    }
}

void
Health::NoteChange(Health* self, uint32_t link)
{
    const bool up = self->m_ends[link]->IsLinkUp();
    up ? void(self->m_down.erase(link)) : void(self->m_down.insert(link));
    self->m_lastRepair = up ? Simulator::Now() : self->m_lastRepair;
    self->m_routes.SetUsable(link, up);
    self->m_split.reset();
    self->m_joined = {};
    if (!std::exchange(self->m_reporting, true))
    {
        Simulator::ScheduleNow(&Health::Report, self);
    }
}

void
Health::Report()
{
    m_reporting = false;
    m_onChange();
}

bool
Health::IsAlive(uint32_t npu) const
{
    for (uint32_t port = 0; port < m_routes.GetNPorts(npu); ++port)
    {
        if (m_down.count(&m_routes.GetLink(npu, port) - m_routes.GetNetwork().links.data()) == 0)
        {
            return true;
        }
    }
    return m_routes.GetNPorts(npu) == 0;
}

bool
Health::MayBeSplit() const
{
    const NetworkGraph& graph = m_routes.GetNetwork();
    if (m_split || graph.IsEdgeList())
    {
        return m_split.value_or(!IsWhole());
    }
    std::map<uint32_t, std::vector<uint32_t>> islands; // The links of those that are damaged.
    for (const uint32_t link : m_down)
    {
        islands[graph.links[link].island];
    }
    for (uint32_t link = 0; link < graph.links.size(); ++link)
    {
        if (const auto island = islands.find(graph.links[link].island); island != islands.end())
        {
            island->second.push_back(link);
        }
    }
    m_split = std::any_of(islands.begin(), islands.end(), [&](const auto& island) {
        boost::disjoint_sets_with_storage<> parts(graph.npus + graph.switches.size());
        for (const uint32_t link : island.second)
        {
            if (m_down.count(link) == 0)
            {
                parts.union_set(graph.links[link].nodes[0], graph.links[link].nodes[1]);
            }
        }
        std::set<size_t> withNpus;
        for (const uint32_t link : island.second)
        {
            for (const uint32_t node : graph.links[link].nodes)
            {
                if (node < graph.npus)
                {
                    withNpus.insert(parts.find_set(node));
                }
            }
        }
        return withNpus.size() > 1;
    });
    return *m_split;
}

bool
Health::Leads(uint32_t from, uint32_t to) const
{
    // Where no path is left, routes keep to the one from before.
    const std::vector<const GraphLink*> path = m_routes.Trace(from, to);
    return std::none_of(path.begin(), path.end(), [&](const GraphLink* link) {
        return m_down.count(link - m_routes.GetNetwork().links.data()) > 0;
    });
}

bool
Health::AreJoined(uint32_t a, uint32_t b) const
{
    if (std::max(a, b) >= m_routes.GetNetwork().npus)
    {
        return IsWhole(); // Routes lead to a switch only from its own NPUs.
    }
    if (a == b || !MayBeSplit())
    {
        return true;
    }
    if (m_joined.size() > MAX_KNOWN_PAIRS)
    {
        m_joined.clear();
    }
    const auto [entry, fresh] =
        m_joined.try_emplace(uint64_t{std::min(a, b)} << 32 | std::max(a, b));
    if (fresh)
    {
        entry->second = Leads(a, b) && Leads(b, a);
    }
    return entry->second;
}

bool
Health::AreJoined(const Npus& npus) const
{
    if (!MayBeSplit())
    {
        return true;
    }
    if (!std::all_of(npus.begin(), npus.end(), [this](uint32_t npu) { return IsAlive(npu); }))
    {
        return false;
    }
    for (auto npu = npus.begin(); npu != npus.end(); ++npu)
    {
        if (!std::all_of(npus.begin(), npu, [&](uint32_t other) { return AreJoined(*npu, other); }))
        {
            return false;
        }
    }
    return true;
}

Health::Npus
Health::FindJoined(const Npus& npus, size_t wanted) const
{
    Npus left;
    std::copy_if(npus.begin(), npus.end(), std::back_inserter(left), [this](uint32_t npu) {
        return IsAlive(npu);
    });
    Npus most;
    while (most.size() < std::min(wanted, left.size()))
    {
        // Those that are cut off from the most others go first, and get another chance together.
        std::map<uint32_t, size_t> cuts;
        for (const uint32_t npu : left)
        {
            cuts[npu] = std::count_if(left.begin(), left.end(), [&](uint32_t other) {
                return !AreJoined(npu, other);
            });
        }
        left.clear();
        const auto hasFewer = [](const auto& a, const auto& b) { return a.second < b.second; };
        for (auto worst = cuts.begin();
             (worst = std::max_element(cuts.begin(), cuts.end(), hasFewer))->second > 0;)
        {
            left.push_back(cuts.extract(worst).key());
            for (auto& [npu, count] : cuts)
            {
                count -= !AreJoined(npu, left.back());
            }
        }
        if (cuts.size() > most.size())
        {
            most.clear();
            for (const auto& entry : cuts)
            {
                most.push_back(entry.first);
            }
        }
    }
    return most;
}

double
Health::GetRate(uint32_t link) const
{
    return static_cast<double>(m_ends[link]->GetDataRate().GetBitRate());
}

double
Health::GetLatenessPs(uint32_t npu) const
{
    const Time& lateness = m_engines[npu]->lateness;
    return lateness.IsZero() ? 0 : static_cast<double>(lateness.GetPicoSeconds());
}

bool
Health::IsImpaired(uint32_t npu) const
{
    for (uint32_t port = 0; port < m_routes.GetNPorts(npu); ++port)
    {
        const GraphLink& link = m_routes.GetLink(npu, port);
        const uint32_t index = &link - m_routes.GetNetwork().links.data();
        if (m_down.count(index) > 0 || GetRate(index) < static_cast<double>(link.rateBps))
        {
            return true;
        }
    }
    return GetLatenessPs(npu) > 0;
}

std::string
Health::Describe() const
{
    std::vector<std::string> names;
    for (auto link = m_down.begin(); link != m_down.end() && names.size() < MAX_NAMED_FAILURES;
         ++link)
    {
        names.push_back(m_fabric.DescribeLink(*link) + " is down");
    }
    if (m_down.size() > names.size())
    {
        names.push_back(Concat("as are ", m_down.size() - names.size(), " more"));
    }
    return ListNames(names);
}

} // namespace ns3::themis
