// SPDX-License-Identifier: GPL-2.0-only

#include "trace-settings.h"

#include "model/core/text.h"
#include "model/core/units.h"
#include "model/topology/network-graph.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/predicate.hpp>
#include <map>

namespace ns3::themis
{

namespace
{

/// By default this many NPUs are traced; and in a larger network, the packets of one alone.
constexpr uint32_t DEFAULT_TRACED_NPUS = 16;
/// Each has a file open.
constexpr uint32_t MAX_CAPTURED_NPUS = 512;
constexpr size_t MAX_LISTED_PEERS = 16;

/// \throws InputError unless the network has each of the ports, in a dimension that is traced
void
CheckPorts(const TraceSettings& traces, const NetworkGraph& graph)
{
    std::map<std::string, std::map<std::string, uint32_t>> peers; // With each link's dimension.
    for (const PortName& port : traces.ports)
    {
        peers[port.first];
    }
    for (const GraphLink& link : graph.links)
    {
        for (const size_t end : {0, 1})
        {
            if (const auto node = peers.find(graph.GetName(link.nodes[end])); node != peers.end())
            {
                node->second[graph.GetName(link.nodes[1 - end])] = link.dimension;
            }
        }
    }
    for (const auto& [from, to] : traces.ports)
    {
        const std::map<std::string, uint32_t>& own = peers[from];
        if (own.empty())
        {
            throw InputError(Concat("--plot-ports: the network has no node ",
                                    Quote(from),
                                    "; nodes have names such as npu3 and switch0"));
        }
        if (own.count(to) == 0)
        {
            std::vector<std::string> names;
            for (auto peer = own.begin(); peer != own.end() && names.size() < MAX_LISTED_PEERS;
                 ++peer)
            {
                names.push_back(peer->first);
            }
            throw InputError(Concat("--plot-ports: ",
                                    from,
                                    " has no port to ",
                                    Quote(to),
                                    "; it has those to ",
                                    ListNames(names),
                                    own.size() > names.size() ? " and others" : ""));
        }
        if (!traces.HasDimension(own.at(to)))
        {
            throw InputError(Concat("--plot-ports: ",
                                    from,
                                    ":",
                                    to,
                                    " is in dimension ",
                                    own.at(to) + 1,
                                    ", which --trace-dims leaves out"));
        }
    }
}

} // namespace

NumberSet
NumberSet::Parse(const std::string& text)
{
    NumberSet set;
    set.m_all = boost::iequals(text, "all");
    if (set.m_all || text.empty())
    {
        return set;
    }
    for (const std::string& part : SplitOutsideParentheses(text, ','))
    {
        constexpr uint64_t MOST = std::numeric_limits<int32_t>::max();
        const size_t dash = part.find('-', 1);
        const uint64_t first = ParseCount(part.substr(0, dash), 0, MOST);
        set.m_ranges.emplace_back(
            first,
            dash == std::string::npos ? first : ParseCount(part.substr(dash + 1), first, MOST));
    }
    return set;
}

bool
NumberSet::IsEmpty() const
{
    return !m_all && m_ranges.empty();
}

bool
NumberSet::Contains(uint32_t number) const
{
    return m_all || std::any_of(m_ranges.begin(), m_ranges.end(), [number](const auto& range) {
               return range.first <= number && number <= range.second;
           });
}

std::vector<uint32_t>
NumberSet::List(size_t most) const
{
    std::set<uint32_t> numbers;
    for (const auto& [first, last] : m_all ? decltype(m_ranges){{0, most}} : m_ranges)
    {
        for (uint32_t number = first; number <= last && numbers.size() < most; ++number)
        {
            numbers.insert(number);
        }
    }
    return {numbers.begin(), numbers.end()};
}

std::string
NumberSet::ToText() const
{
    std::string text = m_all ? " all" : "";
    for (const auto& [first, last] : std::set(m_ranges.begin(), m_ranges.end()))
    {
        text += first == last ? Concat(" ", first) : Concat(" ", first, "-", last);
    }
    return text;
}

void
NumberSet::Check(const char* flag, uint32_t least, uint32_t most) const
{
    for (const auto& [first, last] : m_ranges)
    {
        if (first < least || last > most)
        {
            throw InputError(Concat("--",
                                    flag,
                                    " names ",
                                    first < least ? first : last,
                                    ", but the network has ",
                                    least,
                                    " to ",
                                    most));
        }
    }
}

std::string
TraceSettings::GetFingerprint() const
{
    std::string named;
    for (const auto& [from, to] : std::set(ports.begin(), ports.end()))
    {
        named += Concat("; port ", from, ":", to);
    }
    for (uint32_t npu : senders)
    {
        named += Concat("; sender ", npu);
    }
    return Concat(ListNames({kinds.begin(), kinds.end()}),
                  "; NPUs",
                  npus.ToText(),
                  "; dimensions",
                  dimensions.ToText(),
                  "; ",
                  fromPs,
                  " to ",
                  toPs,
                  " by ",
                  intervalPs,
                  " ps; ",
                  rowLimit,
                  " rows; pcap",
                  pcap.ToText(),
                  " of ",
                  pcapBytes,
                  " bytes",
                  named);
}

void
TraceSettings::Check(const Topology& topology) const
{
    npus.Check("trace-npus", 0, topology.GetNNpus() - 1);
    pcap.Check("pcap", 0, topology.GetNNpus() - 1);
    dimensions.Check("trace-dims", 1, topology.GetNDimensions());
    if (!senders.empty())
    {
        NumberSet::Parse(std::to_string(senders.back()))
            .Check("plot-senders", 0, topology.GetNNpus() - 1);
    }
    if (!ports.empty())
    {
        CheckPorts(*this, *GetGraph(topology));
    }
    uint32_t captured = 0;
    for (uint32_t npu = 0; npu < topology.GetNNpus() && !pcap.IsEmpty(); ++npu)
    {
        captured += pcap.Contains(npu);
    }
    if (captured > MAX_CAPTURED_NPUS)
    {
        throw InputError(
            Concat("--pcap names ", captured, " NPUs, beyond the limit of ", MAX_CAPTURED_NPUS));
    }
}

bool
TraceSettings::IsOn(const std::string& kind) const
{
    return kinds.count(kind) > 0;
}

bool
TraceSettings::IsAnythingOn() const
{
    return !kinds.empty() || !pcap.IsEmpty();
}

bool
TraceSettings::HasNpu(uint32_t npu, const Topology& topology, bool packets) const
{
    if (!npus.IsEmpty())
    {
        return npus.Contains(npu);
    }
    return npu < (packets && topology.GetNNpus() > DEFAULT_TRACED_NPUS ? 1 : DEFAULT_TRACED_NPUS);
}

bool
TraceSettings::HasPortsOf(uint32_t npu) const
{
    return (npus.IsEmpty() ? npu < DEFAULT_TRACED_NPUS : npus.Contains(npu)) ||
           std::binary_search(senders.begin(), senders.end(), npu);
}

bool
TraceSettings::HasDimension(uint32_t dimension) const
{
    return dimensions.IsEmpty() || dimensions.Contains(dimension + 1);
}

std::string
TraceSettings::DescribeNpus(uint32_t count, const std::string& besides) const
{
    if (npus.IsEmpty())
    {
        return count > DEFAULT_TRACED_NPUS
                   ? Concat(" Of NPUs 0-",
                            DEFAULT_TRACED_NPUS - 1,
                            besides.empty() ? " only." : ", and " + besides + ".")
                   : "";
    }
    return npus.ToText() == " all" ? "" : " Of NPUs" + npus.ToText() + " only.";
}

std::string
TraceSettings::DescribeDimensions() const
{
    return dimensions.IsEmpty() || dimensions.ToText() == " all"
               ? ""
               : " Of dimensions" + dimensions.ToText() + " only.";
}

std::string
TraceSettings::DescribeWindow() const
{
    return fromPs == 0 && toPs == FOREVER
               ? ""
               : Concat(" Traced from ",
                        FormatPicoseconds(fromPs),
                        toPs == FOREVER ? "" : " to " + FormatPicoseconds(toPs),
                        " only.");
}

bool
TraceSettings::Overlaps(int64_t begin, int64_t end) const
{
    return end >= fromPs && begin <= toPs;
}

} // namespace ns3::themis
