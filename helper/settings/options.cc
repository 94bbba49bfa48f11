// SPDX-License-Identifier: GPL-2.0-only

#include "options.h"

#include "helper/results/figures/topology-figure.h"
#include "helper/results/opened-folders.h"
#include "helper/results/statistics.h"
#include "model/core/path-list.h"
#include "model/core/units.h"
#include "run-settings.h"
#include "setting.h"

#include <boost/algorithm/string/case_conv.hpp>

namespace ns3::themis
{

namespace
{

constexpr uint64_t MAX_PROCESSES = 1024;
constexpr uint64_t MAX_SHARDS = 1'000'000;

std::set<std::string>
ParseKinds(const std::string& text)
{
    const std::vector<std::string> names =
        {"all", "none", "packets", "flows", "chunks", "links", "queues", "activity"};
    std::set<std::string> kinds;
    for (const std::string& word : SplitOutsideParentheses(text, ','))
    {
        const size_t choice = Choose("trace", word, names);
        if (choice == 0)
        {
            kinds.insert(names.begin() + 2, names.end());
        }
        else if (choice > 1)
        {
            kinds.insert(names[choice]);
        }
    }
    return kinds;
}

std::vector<std::pair<std::string, std::string>>
ParsePairs(const std::string& text, const char* example)
{
    std::vector<std::pair<std::string, std::string>> pairs;
    for (const std::string& part :
         text.empty() ? std::vector<std::string>() : SplitOutsideParentheses(text, ','))
    {
        const size_t colon = part.find(':');
        if (colon == std::string::npos)
        {
            throw InputError(Concat(Quote(part), " is not of the form ", example));
        }
        pairs.emplace_back(part.substr(0, colon), part.substr(colon + 1));
    }
    return pairs;
}

std::vector<std::pair<std::string, std::string>>
ParseCurves(const std::string& text, const Scenario& scenario)
{
    const std::vector<std::string> swept = scenario.GetSwept();
    auto curves = ParsePairs(text, "METRIC:FLAG, such as utilization:size");
    std::vector<std::string> flags;
    std::transform(swept.begin(), swept.end(), std::back_inserter(flags), ShortenFlag);
    for (auto& [metric, flag] : curves)
    {
        if (swept.empty())
        {
            throw InputError("no flag has a list of values");
        }
        metric = FindMetric(metric).key;
        flag = swept[Choose("swept flag", ShortenFlag(flag), flags)];
    }
    for (const std::string& flag : text.empty() ? swept : std::vector<std::string>())
    {
        if (Contains(SCHEDULE_FLAGS, flag) || Contains(CHANCE_FLAGS, flag) ||
            (flag == SOURCE_COLUMN && !curves.empty()))
        {
            continue;
        }
        for (const std::string& metric :
             ListUsualMetrics(scenario.IsGiven("job-file"), OnlyServes(scenario)))
        {
            curves.emplace_back(metric, flag);
        }
    }
    return curves;
}

std::vector<std::pair<uint32_t, uint32_t>>
ParseFlows(const std::string& text)
{
    constexpr uint32_t MOST = std::numeric_limits<int32_t>::max();
    std::vector<std::pair<uint32_t, uint32_t>> flows;
    for (const auto& [source, destination] : ParsePairs(text, "SOURCE:DESTINATION, such as 0:1"))
    {
        flows.emplace_back(ParseCount(source, 0, MOST), ParseCount(destination, 0, MOST));
    }
    if (flows.size() > FIGURE_STYLES)
    {
        throw InputError(Concat("a figure has room for ", FIGURE_STYLES, " flows"));
    }
    return flows;
}

std::vector<PortName>
ParsePorts(const std::string& text)
{
    std::vector<PortName> ports;
    for (const PortName& port :
         ParsePairs(boost::to_lower_copy(text), "FROM:TO, such as switch0:npu3"))
    {
        if (std::find(ports.begin(), ports.end(), port) == ports.end())
        {
            ports.push_back(port);
        }
        if (ports.size() > FIGURE_STYLES)
        {
            throw InputError(Concat("a figure has room for ", FIGURE_STYLES, " ports"));
        }
    }
    return ports;
}

std::vector<uint32_t>
ParseSenders(const std::string& text)
{
    std::vector<uint32_t> npus = NumberSet::Parse(text).List(FIGURE_STYLES + 1);
    if (npus.size() > FIGURE_STYLES)
    {
        throw InputError(Concat("a figure has room for ", FIGURE_STYLES, " senders"));
    }
    return npus;
}

/// \return the inches of a column in a template for papers
double
ParseStyle(const std::string& text)
{
    constexpr double TEX_POINTS = 72.27;
    // acmart's sigconf; IEEEtran's 21 picas; and USENIX's 7 inches, less a gutter of 0.33.
    constexpr double WIDTHS[] = {241.14749 / TEX_POINTS, 252 / TEX_POINTS, (7 - 0.33) / 2};
    return WIDTHS[Choose("style", text, {"acm", "ieee", "usenix"})];
}

std::optional<std::pair<uint64_t, uint64_t>>
ParseShard(const std::string& text)
{
    if (text.empty())
    {
        return std::nullopt;
    }
    const std::vector<std::string> parts = SplitOutsideParentheses(text, '/');
    if (parts.size() != 2)
    {
        throw InputError(Quote(text) + " is not of the form 2/4, for the second of four");
    }
    const uint64_t count = ParseCount(parts[1], 1, MAX_SHARDS);
    return std::pair(ParseCount(parts[0], 1, count), count);
}

std::vector<std::string>
ParseFolders(const std::string& text)
{
    if (text.empty())
    {
        return {};
    }
    std::vector<std::string> folders = SplitAroundPaths(text, ',', true);
    for (const std::string& folder : folders)
    {
        if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
        {
            throw InputError(Quote(folder) + " is not a folder");
        }
    }
    return folders;
}

bool
ParseDrawSwitch(const std::string& text)
{
    try
    {
        return ParseSwitch(text);
    }
    catch (const InputError&)
    {
        throw InputError(Quote(text) + " is neither 0 or 1, nor a .png, .svg or .pdf file");
    }
}

int64_t
ParseTimeOr(const std::string& text, int64_t fallback)
{
    return text.empty() ? fallback : static_cast<int64_t>(ParsePicoseconds(text));
}

} // namespace

void
FigureSettings::Check(uint32_t npus) const
{
    for (const auto& [source, destination] : flows)
    {
        if (std::max(source, destination) >= npus)
        {
            throw InputError(Concat("--plot-flows names ",
                                    std::max(source, destination),
                                    ", but the network has 0 to ",
                                    npus - 1));
        }
    }
}

void
Options::RefuseProgramFlags() const
{
    if (draws)
    {
        throw InputError("draw is a flag of themis-sim; a script calls TopologyHelper::Draw");
    }
    if (!exported.empty())
    {
        throw InputError("export is a flag of themis-sim; a script passes it to RunThemisSim");
    }
}

const std::vector<Option>&
GetOptions()
{
    using O = Options&;
    using Text = const std::string&;
    using S = const Scenario&;
    static const std::vector<Option> options = {
        {"verify",
         "0",
         "Follows every contribution to a collective, and fails unless each NPU ends with the "
         "right result",
         [](O o, Text text, S) { o.verify = ParseSwitch(text); },
         true,
         true},
        {"explain",
         "0",
         "Follows the critical path of each run, divides its time into parts, and names the links, "
         "dimensions and ranks that cost most",
         [](O o, Text text, S) { o.explain = ParseSwitch(text); },
         true,
         true},
        {"export",
         "",
         "Also writes the collective's plan as an MSCCL file (FILE.xml), or the workload as GOAL "
         "text (FILE.goal) or as Chakra traces (any other name, as their prefix)",
         [](O o, Text text, S) { o.exported = text; },
         false},
        {"plots",
         "1",
         "0 writes no figures and no report",
         [](O o, Text text, S) { o.plots = ParseSwitch(text); },
         true,
         true},
        {"plot-curves",
         "",
         "METRIC:FLAG pairs to draw, such as speedup:size. By default time and utilisation against "
         "each swept flag",
         [](O o, Text text, S scenario) { o.figures.curves = ParseCurves(text, scenario); }},
        {"plot-flows",
         "",
         "SOURCE:DESTINATION pairs of NPUs for the sequence figure. By default each dimension's "
         "busiest",
         [](O o, Text text, S) { o.figures.flows = ParseFlows(text); }},
        {"plot-ports",
         "",
         "FROM:TO ports whose queues are traced and drawn over time, such as switch0:npu3. By "
         "default, "
         "with --trace=queues, the deepest",
         [](O o, Text text, S) { o.traces.ports = o.figures.ports = ParsePorts(text); }},
        {"plot-senders",
         "",
         "NPUs whose sending rates are traced and drawn over time, such as 1,4-6. By default, with "
         "--trace=links, the 8 traced ones that send most",
         [](O o, Text text, S) { o.traces.senders = o.figures.senders = ParseSenders(text); }},
        {"style",
         "acm",
         "The template for a column of which figures are sized: acm, ieee or usenix",
         [](O o, Text text, S) { o.figures.columnWidth = ParseStyle(text); }},
        {"trace",
         "none",
         "What to record: all, or any of packets, flows, chunks, links, queues, activity",
         [](O o, Text text, S) { o.traces.kinds = ParseKinds(text); }},
        {"trace-npus",
         "",
         "Which NPUs to trace, such as 0,8-15 or all. By default the first 16 and the busiest "
         "other ports; beyond 16 NPUs, only NPU 0's packets",
         [](O o, Text text, S) { o.traces.npus = NumberSet::Parse(text); }},
        {"trace-dims",
         "",
         "Which dimensions to trace and capture, counted from 1. By default all",
         [](O o, Text text, S) { o.traces.dimensions = NumberSet::Parse(text); }},
        {"trace-from",
         "",
         "The simulated time at which traces and captures start",
         [](O o, Text text, S) { o.traces.fromPs = ParseTimeOr(text, 0); }},
        {"trace-to",
         "",
         "The simulated time at which traces and captures end",
         [](O o, Text text, S) { o.traces.toPs = ParseTimeOr(text, TraceSettings::FOREVER); }},
        {"trace-interval",
         "",
         "The time between samples of links and queues. By default it is fitted to the traffic",
         [](O o, Text text, S) { o.traces.intervalPs = ParseTimeOr(text, 0); }},
        {"trace-rows",
         "500000",
         "The most records in one trace or capture; 0 for no limit",
         [](O o, Text text, S) {
             o.traces.rowLimit = ParseCount(text, 0, TraceSettings::FOREVER);
         }},
        {"pcap",
         "",
         "The NPUs on which to capture packets, such as 0,5",
         [](O o, Text text, S) { o.traces.pcap = NumberSet::Parse(text); }},
        {"pcap-bytes",
         "128",
         "How many bytes of each captured frame to keep; 0 for all",
         [](O o, Text text, S) { o.traces.pcapBytes = ParseCount(text, 0, 65535); }},
        {"scenario",
         "",
         "A YAML file of flags and jobs. Flags on the command line override it",
         nullptr,
         false},
        {"system", "", "A system file of ASTRA-sim. Other flags override it", nullptr, false},
        {"machine",
         "",
         "A machine's file, or a YAML file of flags that all others override. themis-nccl writes "
         "both kinds",
         nullptr,
         false},
        {"processes",
         "",
         "How many runs are simulated at a time. By default one for each processor",
         [](O o, Text text, S) {
             o.processes = text.empty() ? 0 : ParseCount(text, 1, MAX_PROCESSES);
         },
         false},
        {"shard",
         "",
         "I/N simulates only every Nth run, from the Ith, and writes no summary",
         [](O o, Text text, S) { o.shard = ParseShard(text); },
         false},
        {"merge",
         "",
         "The folders of a sweep's shards, from which to make its results without simulating",
         [](O o, Text text, S) { o.merged = ParseFolders(text); },
         false},
        {"open",
         "",
         "Results folders of this or an earlier release, to print and draw again without "
         "simulating. "
         "Several share their figures, which go into --out; NAME:=FOLDER labels one",
         nullptr,
         false},
        {"draw",
         "0",
         "Draws the topology with its rates, and simulates nothing. The picture goes into the "
         "results folder, or with a value into that .png, .svg or .pdf file",
         [](O o, Text text, S) {
             o.draws = NamesPicture(text) || ParseDrawSwitch(text);
             o.picture = NamesPicture(text) ? text : "";
         },
         false,
         true},
        {"out", "results", "The results folder", [](O o, Text text, S) { o.out = text; }, false},
    };
    return options;
}

Options
ReadOptions(const Scenario& scenario)
{
    Options options;
    for (const Option& option : GetOptions())
    {
        try
        {
            if (option.apply)
            {
                option.apply(options,
                             scenario.IsGiven(option.name)
                                 ? scenario.GetEntries().at(option.name).text
                                 : option.defaultText,
                             scenario);
            }
        }
        catch (const InputError& error)
        {
            throw InputError(scenario.Locate(option.name) + error.what());
        }
    }
    if (!options.traces.ports.empty())
    {
        options.traces.kinds.insert("queues");
    }
    if (!options.traces.senders.empty())
    {
        options.traces.kinds.insert("links");
    }
    if (options.traces.toPs <= options.traces.fromPs)
    {
        throw InputError("--trace-to must be later than --trace-from");
    }
    if (options.shard && !options.merged.empty())
    {
        throw InputError(
            "--shard runs a part of a sweep and --merge joins the parts; give one of them");
    }
    return options;
}

} // namespace ns3::themis
