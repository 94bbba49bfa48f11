// SPDX-License-Identifier: GPL-2.0-only

#include "link-mapper.h"

#include "helper/results/figures/topology-painter.h"
#include "link-totals.h"
#include "map-canvas.h"
#include "model/fabric/ticks.h"
#include "model/mpi/ranks.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// All copies of a part are drawn if they are at most so many, and have at most so many links.
constexpr uint32_t ALL_COPIES = 16;
constexpr size_t ALL_COPIES_LINKS = 256;
constexpr size_t SPREAD_SHARES = 64;
constexpr size_t WORST_WAYS = 5;

using Total = LinkTotals::Total;
using Totals = std::vector<const Total*>;
using Badness = uint64_t (*)(const Total&);

uint64_t
GetBusyTicks(const Total& total)
{
    return total.work.busyTicks;
}

uint64_t
GetQueueBytes(const Total& total)
{
    return total.maxQueueBytes;
}

/// \return the worst first, and those that tie in the order of the graph
Totals
ListWorst(Totals totals, Badness badness, size_t most)
{
    const auto last = totals.begin() + static_cast<ptrdiff_t>(std::min(most, totals.size()));
    std::partial_sort(totals.begin(), last, totals.end(), [&](const Total* a, const Total* b) {
        return std::pair(badness(*b), a) < std::pair(badness(*a), b);
    });
    return {totals.begin(), last};
}

/// Has a network laid out so that its worst links are shown, and gives the links their numbers.
class LinkMapper
{
  public:
    LinkMapper(Fabric& fabric, const LinkTotals& totals, Tick span)
        : m_graph(fabric.GetRoutes().GetNetwork()),
          m_canvas(
              [this](const GraphLink& link, int end) { return Describe(m_totals.Get(link, end)); }),
          m_painter(fabric.GetRoutes().GetTopology(), m_graph, m_canvas),
          m_totals(totals),
          m_order(fabric.GetSymmetry().GetOrder()),
          m_span(span)
    {
    }

    LinkMap Map()
    {
        LinkMap map{TimeStep(m_span).ToDouble(Time::NS), {}, {}, {}};
        for (const TopologyPainter::Part& part : m_painter.ListParts())
        {
            map.parts.push_back(MapPart(part));
        }
        map.busiest = ListWorstWays(GetBusyTicks);
        map.deepest = ListWorstWays(GetQueueBytes);
        return map;
    }

  private:
    template <typename Test>
    Totals Select(Test test) const
    {
        Totals totals;
        for (const Total& total : m_totals.ListSimulated())
        {
            if (test(*total.link))
            {
                totals.push_back(&total);
            }
        }
        return totals;
    }

    double ToLoad(long double busyTicks) const
    {
        // ACKs and needless retransmissions may follow the end.
        const auto millionths = static_cast<double>(1e6 * busyTicks / std::max<Tick>(m_span, 1));
        return std::min(std::ceil(millionths) / 1e6, 1.0);
    }

    LinkMap::Way Describe(const Total& total) const
    {
        return {m_graph.GetName(total.link->nodes[total.end]),
                m_graph.GetName(total.link->nodes[1 - total.end]),
                total.link->dimension + 1,
                ToLoad(total.work.busyTicks),
                total.work.wireBytes,
                total.maxQueueBytes};
    }

    std::vector<LinkMap::Worst> ListWorstWays(Badness badness) const
    {
        std::map<uint64_t, std::pair<const Total*, uint64_t>, std::greater<>> ties;
        for (const Total& total : m_totals.ListSimulated())
        {
            ties.try_emplace(badness(total), &total, 0).first->second.second += m_order;
            if (ties.size() > WORST_WAYS)
            {
                ties.erase(std::prev(ties.end()));
            }
        }
        ties.erase(0);
        std::vector<LinkMap::Worst> worst;
        worst.reserve(ties.size());
        for (const auto& [value, tie] : ties)
        {
            worst.push_back({Describe(*tie.first), tie.second - 1});
        }
        return worst;
    }

    LinkMap::Spread MakeSpread(const Totals& totals) const
    {
        LinkMap::Spread spread{totals[0]->link->dimension + 1, totals.size() * m_order, 0, {}, {}};
        const Totals busiest = ListWorst(totals, GetBusyTicks, totals.size());
        const Totals deepest = ListWorst(totals, GetQueueBytes, totals.size());
        long double busyTicks = 0;
        for (const Total* total : totals)
        {
            busyTicks += total->work.busyTicks;
        }
        spread.meanLoad = ToLoad(busyTicks / totals.size());
        const uint64_t shares = std::min<uint64_t>(SPREAD_SHARES, spread.ways);
        for (uint64_t share = 0; share < shares; ++share)
        {
            const size_t first = share * spread.ways / shares / m_order;
            spread.loads.push_back(ToLoad(busiest[first]->work.busyTicks));
            spread.queues.push_back(static_cast<double>(deepest[first]->maxQueueBytes));
        }
        return spread;
    }

    /// \return of each dimension and kind, the busiest link and the one with the deepest queue
    GraphLinks ListPinned(const Totals& totals) const
    {
        std::map<std::pair<uint32_t, int>, Totals> kinds;
        for (const Total* total : totals)
        {
            const GraphLink& link = *total->link;
            const bool inner = std::min(link.nodes[0], link.nodes[1]) >= m_graph.npus;
            kinds[{link.dimension, inner ? 1 + link.dateline : 0}].push_back(total);
        }
        GraphLinks pinned;
        for (const auto& [kind, own] : kinds)
        {
            for (const Badness badness : {GetBusyTicks, GetQueueBytes})
            {
                if (const Total& worst = *ListWorst(own, badness, 1)[0]; badness(worst) > 0)
                {
                    pinned.push_back(worst.link);
                }
            }
        }
        return pinned;
    }

    LinkMap::Part MapPart(const TopologyPainter::Part& part)
    {
        LinkMap::Part mapped{m_painter.NameDimensions(part), part.copies, 0, {}, {}};
        for (uint32_t d = part.first; d < part.first + part.count; ++d)
        {
            const Totals own = Select([d](const GraphLink& link) { return link.dimension == d; });
            if (!own.empty())
            {
                mapped.spreads.push_back(MakeSpread(own));
            }
        }
        const Totals totals = Select([&](const GraphLink& link) { return part.Has(link); });
        std::map<uint32_t, GraphLinks> copies; // With the links that are pinned in each.
        for (const GraphLink* link : ListPinned(totals))
        {
            copies[m_painter.FindCopy(part, *link)].push_back(link);
        }
        if (part.copies <= ALL_COPIES && totals.size() * m_order <= 2 * ALL_COPIES_LINKS)
        {
            for (const GraphLink& link : m_graph.links)
            {
                if (part.Has(link))
                {
                    copies.try_emplace(m_painter.FindCopy(part, link));
                }
            }
        }
        if (copies.empty())
        {
            copies.try_emplace(0);
        }
        for (const auto& [copy, pinned] : copies)
        {
            m_painter.Paint(part, copy, pinned);
        }
        mapped.shownCopies = copies.size();
        mapped.pictures = m_canvas.TakePictures();
        return mapped;
    }

    const NetworkGraph& m_graph;
    MapCanvas m_canvas;
    TopologyPainter m_painter;
    const LinkTotals& m_totals;
    uint32_t m_order;
    Tick m_span;
};

} // namespace

void
WriteLinkMap(const RunSettings& settings,
             const NodeContainer& npus,
             const RunResult& result,
             RunFiles& files)
{
    if (!files.HasFolder() && CountRanks() == 1)
    {
        return;
    }
    Fabric& fabric = npus.Get(0)->GetObject<FabricSwitch>()->GetFabric();
    const LinkTotals totals(fabric);
    if (files.HasFolder() && GetOwnRank() == 0)
    {
        // Background traffic runs on for a moment, and a run that fails has no completion time.
        const Tick completion =
            FromPicoseconds(1e3 * result.completionNs.value_or(0)).GetTimeStep();
        const Tick span = result.ok && settings.background->IsEmpty()
                              ? completion
                              : std::max(completion, totals.GetBusyUntil());
        files.Open(LINK_MAP_FILE).Write(SpellLinkMap(LinkMapper(fabric, totals, span).Map()));
    }
}

} // namespace ns3::themis
