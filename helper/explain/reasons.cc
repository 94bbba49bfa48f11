// SPDX-License-Identifier: GPL-2.0-only

#include "reasons.h"

#include "helper/results/table.h"
#include "model/core/text.h"
#include "wording.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

using Reason = Explanation::Reason;
using Trouble = Blame::Trouble;

/// From this share of the time on, a trouble is named before what the work itself needs.
constexpr double NOTABLE_SHARE = 0.05;
/// A run that takes no more than so many times its bound has lost little to congestion.
constexpr double NEAR_BOUND = 1.05;
constexpr double LEAST_SHARE = 0.01;
constexpr size_t MOST_REASONS = 8;
/// Congestion is told of as pauses if they are so much of what it costs.
constexpr double PAUSED_SHARE = 0.25;
/// Of several links or NPUs, one is named if it has so much of their time.
constexpr double NAMED_SHARE = 0.1;
constexpr size_t MOST_NAMED = 3;

/// Links or NPUs that have cost time in the same way.
template <typename Item>
struct Culprits
{
    void Add(const Item& item, double time)
    {
        items.emplace_back(item, time);
        total += time;
    }

    /// \return the worst, and the next few if they matter
    std::vector<Item> ListWorst()
    {
        std::stable_sort(items.begin(), items.end(), [](const auto& a, const auto& b) {
            return a.second > b.second;
        });
        std::vector<Item> worst;
        for (const auto& [item, time] : items)
        {
            if (worst.empty() || (worst.size() < MOST_NAMED && time >= NAMED_SHARE * total))
            {
                worst.push_back(item);
            }
        }
        return worst;
    }

    std::vector<std::pair<Item, double>> items;
    double total = 0;
};

class ReasonWriter
{
  public:
    explicit ReasonWriter(const ExplainedRun& run)
        : m_run(run),
          m_whole(run.ledger.parts.Sum())
    {
    }

    std::vector<Reason> List()
    {
        AddLinks();
        AddDelays();
        const auto getRank = [&](const Entry& entry) {
            return std::pair(entry.trouble && entry.reason.timeNs >= NOTABLE_SHARE * m_whole,
                             entry.reason.timeNs);
        };
        std::stable_sort(m_entries.begin(), m_entries.end(), [&](const Entry& a, const Entry& b) {
            return getRank(a) > getRank(b);
        });
        std::vector<Reason> reasons;
        for (const Entry& entry : m_entries)
        {
            if (reasons.size() < MOST_REASONS && entry.reason.timeNs >= LEAST_SHARE * m_whole)
            {
                reasons.push_back(entry.reason);
            }
        }
        return reasons;
    }

  private:
    struct Entry
    {
        Reason reason;
        bool trouble;
    };

    using Link = Ledger::LinkKey;

    Reason& Add(const char* kind, bool trouble, double time, std::string text)
    {
        return m_entries.emplace_back(Entry{{kind, std::move(text), time}, trouble}).reason;
    }

    std::string Share(double time) const
    {
        return SpellShare(time, m_whole);
    }

    std::pair<std::string, std::string> NameEnds(const Link& link) const
    {
        const auto& ends = m_run.routes.GetLink(link.node, link.port).nodes;
        const NetworkGraph& graph = m_run.routes.GetNetwork();
        return {graph.GetName(link.node), graph.GetName(ends[ends[0] == link.node])};
    }

    std::string NameNpu(uint32_t npu) const
    {
        const auto rank = std::find(m_run.ranks.begin(), m_run.ranks.end(), npu);
        return rank == m_run.ranks.end()
                   ? Concat("npu", npu)
                   : Concat("rank ", rank - m_run.ranks.begin(), " (npu", npu, ")");
    }

    /// \return the worst by name, and how many others there are
    template <typename Item, typename Name>
    std::string NameWorst(Culprits<Item>& culprits, const char* noun, Name name) const
    {
        std::vector<std::string> names;
        for (const Item& item : culprits.ListWorst())
        {
            names.push_back(name(item));
        }
        if (const size_t others = culprits.items.size() - names.size(); m_run.folded)
        {
            names.emplace_back("the like ones that were folded away");
        }
        else if (others > 0)
        {
            names.push_back(Concat(others, " other ", noun, others == 1 ? "" : "s"));
        }
        return SpellList(names);
    }

    /// \return such as ", mostly as pauses"
    static std::string SayHow(const TimeParts& parts)
    {
        const size_t most = std::max_element(parts.begin(), parts.end()) - parts.begin();
        return Concat(parts[most] < 0.95 * parts.Sum() ? ", mostly as " : ", as ",
                      PART_NAMES[most].words);
    }

    void AddLinks()
    {
        struct Group
        {
            Culprits<Link> links;
            TimeParts parts;
        };

        std::map<std::pair<Trouble, uint8_t>, Group> groups;
        for (const auto& [link, cost] : m_run.ledger.links)
        {
            Group& group = groups[{link.trouble, link.dimension}];
            group.links.Add(link, cost.parts.Sum());
            std::transform(cost.parts.begin(),
                           cost.parts.end(),
                           group.parts.begin(),
                           group.parts.begin(),
                           std::plus<>());
        }
        for (auto& [key, group] : groups)
        {
            key.first == Trouble::NONE ? AddDimension(key.second + 1U, group.parts)
                                       : AddTrouble(group.links, group.parts);
        }
    }

    void AddDimension(uint32_t dimension, const TimeParts& parts)
    {
        const double sending = parts.Of(TimePart::SERIALIZATION);
        const double travelling = parts.Of(TimePart::PROPAGATION);
        Add("bandwidth",
            false,
            sending,
            Concat("The bandwidth of dimension ",
                   dimension,
                   " costs ",
                   Share(sending),
                   ": that is the time in which its links were sending."))
            .dimension = dimension;
        Add("latency",
            false,
            travelling,
            Concat("The latency of dimension ",
                   dimension,
                   " costs ",
                   Share(travelling),
                   ": that is the time in which messages were on its wires."))
            .dimension = dimension;
    }

    void AddTrouble(Culprits<Link>& links, const TimeParts& parts)
    {
        const Link worst = links.ListWorst()[0];
        const Ledger::LinkCost& cost = m_run.ledger.links.at(worst);
        const double factor = cost.factors / cost.parts.Sum();
        const bool one = links.items.size() == 1 && !m_run.folded;
        const std::string where = Concat(one ? "the link " : "the links ",
                                         NameWorst(links,
                                                   "link",
                                                   [&](const Link& link) {
                                                       const auto [from, to] = NameEnds(link);
                                                       return Concat("from ", from, " to ", to);
                                                   }),
                                         ", in dimension ",
                                         worst.dimension + 1);
        const std::string costs = Concat(Share(links.total), SayHow(parts), ": ");
        const bool pauses = parts.Of(TimePart::PAUSES) >= PAUSED_SHARE * links.total;
        const char* it = one ? "It" : "The first";
        const auto add = [&](const char* kind, const auto&... words) {
            // Some queueing and pacing come with all traffic, and are no trouble to name first.
            const bool usual =
                (worst.trouble == Trouble::CONTENTION || worst.trouble == Trouble::CONTROL) &&
                !pauses;
            const bool needed =
                m_whole <= NEAR_BOUND * m_run.boundNs &&
                (worst.trouble == Trouble::CONTENTION || worst.trouble == Trouble::COLLISION);
            Reason& reason = Add(
                kind,
                !usual && !needed,
                links.total,
                Concat(words...,
                       needed ? " Yet the run is within 5 % of its bound, so little can be gained."
                              : ""));
            reason.dimension = worst.dimension + 1;
            std::tie(reason.from, reason.to) = NameEnds(worst);
        };
        switch (worst.trouble)
        {
        case Trouble::SLOW:
            return add("slow-link",
                       "A slow link costs ",
                       costs,
                       where,
                       ". ",
                       it,
                       " runs at ",
                       FormatFixed(100 * factor, factor < 0.1 ? 1 : 0),
                       " % of its rate.");
        case Trouble::COLLISION:
            return add("collision",
                       "An ECMP collision costs ",
                       costs,
                       "hashing has put too many flows on ",
                       where,
                       ". ",
                       it,
                       " was ",
                       FormatFixed(factor, 1),
                       " times as busy as the mean of its parallel links.");
        case Trouble::LOSS:
            return add("loss",
                       "Packet loss costs ",
                       costs,
                       "packets were corrupted on ",
                       where,
                       ".");
        case Trouble::DOWN:
            return add("link-down",
                       "A failed link costs ",
                       costs,
                       "packets were lost on ",
                       where,
                       ".");
        case Trouble::CONTROL:
            return add("throttling",
                       "Senders that hold back cost ",
                       costs,
                       "a window or a rate kept data from ",
                       where,
                       ", while the links ahead had room.");
        default:
            return pauses ? add("pauses",
                                "Congestion that pauses its senders costs ",
                                costs,
                                "the pauses spread from the queue of ",
                                where,
                                ".")
                          : add("congestion",
                                "Congestion costs ",
                                costs,
                                "more traffic came than there was room for on ",
                                where,
                                ".");
        }
    }

    void AddDelays()
    {
        std::map<Delay, Culprits<uint32_t>> kinds;
        for (const auto& [key, time] : m_run.ledger.delays)
        {
            kinds[key.first].Add(key.second, time);
        }
        const auto nameNpus = [&](Delay kind) {
            return NameWorst(kinds[kind], "NPU", [&](uint32_t npu) { return NameNpu(npu); });
        };
        const auto add = [&](const char* name, Delay kind, const char* subject) {
            Add(name,
                false,
                kinds[kind].total,
                Concat(subject, " ", Share(kinds[kind].total), "."));
        };
        add("launch", Delay::LAUNCH, "Launching collectives, steps and messages costs");
        add("reduction", Delay::REDUCTION, "Adding up what has arrived costs");
        add("copy", Delay::COPY, "Kernels that copy data to and from the links cost");
        add("host", Delay::HOST, "Work on the hosts, and copies to and from them, cost");
        add("schedule",
            Delay::WAIT,
            "Waiting for work to arrive, or for a time that the workload sets, costs");
        if (Culprits<uint32_t>& late = kinds[Delay::LATENESS]; late.total > 0)
        {
            Add("straggler",
                true,
                late.total,
                Concat("A straggler costs ",
                       Share(late.total),
                       ": the others wait for ",
                       nameNpus(Delay::LATENESS),
                       "."))
                .npu = late.ListWorst()[0];
        }
        const PeerCompute& peers = m_run.peers;
        if (Culprits<uint32_t>& busy = kinds[Delay::COMPUTE]; busy.total > 0)
        {
            const double own = busy.total - peers.bubble - peers.imbalance;
            Add("compute",
                false,
                own,
                Concat("Compute that nothing hides costs ", Share(own), "."));
            Add("bubble",
                true,
                peers.bubble,
                Concat("A pipeline bubble costs ",
                       Share(peers.bubble),
                       ": ranks compute one after another, so even the busiest waits for the "
                       "others. The path runs through ",
                       nameNpus(Delay::COMPUTE),
                       "."));
            Add("imbalance",
                true,
                peers.imbalance,
                Concat("Uneven compute costs ",
                       Share(peers.imbalance),
                       ": ",
                       NameNpu(peers.busiest),
                       " computes longer than the median rank by that time."))
                .npu = peers.busiest;
        }
    }

    const ExplainedRun& m_run;
    double m_whole;
    std::vector<Entry> m_entries;
};

} // namespace

std::vector<Explanation::Reason>
ListReasons(const ExplainedRun& run)
{
    return run.ledger.parts.Sum() > 0 ? ReasonWriter(run).List() : std::vector<Reason>();
}

} // namespace ns3::themis
