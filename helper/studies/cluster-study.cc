// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-study.h"

#include "cluster-loads.h"
#include "helper/results/result-fields.h"
#include "helper/results/statistics.h"
#include "helper/results/table.h"
#include "helper/settings/text-flag.h"
#include "model/cluster/aware-placement.h"
#include "model/core/text.h"

#include <boost/algorithm/string/join.hpp>

namespace ns3::themis
{

namespace
{

// The heuristic's weights were chosen on samples 0 to 9, on TRAINING_CLUSTER and on one of hosts
// with a switch of their own. No other network or sample was looked at before they were fixed.
const StudyCluster TRAINING_CLUSTER = {"", "Clos(64,25Gbps,2us,leaf=8,spines=1,oversub=4)", 4};
constexpr uint32_t TRAINING_SAMPLE = 10;
constexpr uint32_t FIRST_TEST_SAMPLE = 20;
/// What --training-rounds=400 came to with the public traces, which takes seven minutes.
const std::string LEARNED_WEIGHTS =
    "0.67_1.39_0.04_0.68_-0.03_2.02_1.07_-0.03_0.19_0.27_-0.85_0.05";

const std::vector<StudyCluster> TEST_CLUSTERS = {
    {"Rails", "Switch(4,1200Gbps,500ns)_Clos(12,20Gbps,3us,leaf=3,spines=1,oversub=3)", 4},
    {"Leaf-spine", "Clos(80,40Gbps,2us,leaf=16,spines=2,oversub=8)", 8},
    {"Fat tree", "FatTree(64,25Gbps,3us,leaf=8,spines=2,pod=2,cores=2,oversub=4)", 4}};

const std::vector<StudyLoad> TEST_LOADS = {{"Made up", false, false, false, false},
                                           {"Philly", true, false, false, false},
                                           {"Philly, PAI", true, true, false, false},
                                           {"Philly, PAI, slow parts", true, true, true, false},
                                           {"Philly, PAI, 2+ NPUs", true, true, false, true}};

const Study::Words PLAIN_POLICIES = {"pack", "spread", "random"};
const std::string STAYING = "strn, no moves";

/// The mean completion time of one trace, by policy.
using Completions = std::map<std::string, double>;
using Traces = std::vector<Completions>;

template <typename Weights>
std::string
SpellWeights(const Weights& weights)
{
    Study::Words words;
    for (const double weight : weights)
    {
        words.push_back(FormatFixed(weight, 2));
    }
    return boost::join(words, "_");
}

std::vector<RunResult>
RunWith(const Study& study, Study::Flags flags, const Study::Flags& more)
{
    flags.insert(flags.end(), more.begin(), more.end());
    return study.Simulate(flags);
}

std::string
LearnWeights(Study& study, const ClusterLoads& loads, const StudyLoad& load, uint32_t rounds)
{
    const RunResult run = RunWith(study,
                                  loads.Describe(TRAINING_CLUSTER, load, TRAINING_SAMPLE),
                                  {{"placement", "strn-rl"},
                                   {"weights", SpellWeights(AwarePlacer::HEURISTIC)},
                                   {"training-rounds", std::to_string(rounds)}})[0];
    std::string weights = SpellWeights(run.learned.value().weights);
    study.text += "Learned weights: " + weights + "\n\n";
    return weights;
}

Completions
RunTrace(const Study& study, const Study::Flags& flags, const std::string& learned, bool search)
{
    AwarePlacer::Weights staying = AwarePlacer::HEURISTIC;
    staying[AwarePlacer::HORIZON] = -100;
    Completions times;
    const auto add = [&](const Study::Words& names, const Study::Flags& more) {
        const std::vector<RunResult> runs = RunWith(study, flags, more);
        for (size_t i = 0; i < names.size(); ++i)
        {
            times[names[i]] = MeanOfJobs(&JobResult::completionNs)(runs.at(i)).value();
        }
    };
    add({"pack", "spread", "random", "strn"}, {{"placement", "pack,spread,random,strn"}});
    add({STAYING, "strn-rl"},
        {{"placement", "strn-rl"},
         {"training-rounds", "0"},
         {"weights", SpellWeights(staying) + "," + learned}});
    if (search)
    {
        add({"offline"}, {{"placement", "offline"}, {"search-trials", study.trial ? "0" : "60"}});
    }
    return times;
}

/// Adds "plain", the policy that is best over all of these traces, and "hindsight", that for each.
/// \return the first one's name
std::string
AddBestPlain(Traces& traces)
{
    std::map<double, std::string> sums;
    for (const std::string& policy : PLAIN_POLICIES)
    {
        double sum = 0;
        for (Completions& times : traces)
        {
            sum += std::log(times.at(policy));
            double& least = times.try_emplace("hindsight", times.at(policy)).first->second;
            least = std::min(least, times.at(policy));
        }
        sums[sum] = policy;
    }
    for (Completions& times : traces)
    {
        times["plain"] = times.at(sums.begin()->second);
    }
    return sums.begin()->second;
}

/// \return the per cent that one policy saves on another, over the traces that have it
Estimate
EstimateSaving(const Traces& traces, const std::string& policy, const std::string& other)
{
    std::vector<double> savings;
    savings.reserve(traces.size());
    for (const Completions& times : traces)
    {
        savings.push_back(100 * (1 - times.at(policy) / times.at(other)));
    }
    return EstimateMean(savings);
}

std::string
SpellSaving(const Traces& traces, const std::string& policy, const std::string& other)
{
    const Estimate saving = EstimateSaving(traces, policy, other);
    return FormatFixed(saving.mean, 1) +
           (saving.count > 1 ? " +- " + FormatFixed(saving.margin, 1) : "");
}

/// Traces by the name of what they have in common.
using TraceGroups = std::vector<std::pair<std::string, Traces>>;

void
Tabulate(Study& study, const std::string& title, const TraceGroups& groups)
{
    Table table{
        title + ": mean completion time saved in %, with 95 % confidence intervals",
        {{"", "traces", STAYING, "strn", "strn-rl", "strn on hindsight", "strn-rl on strn"}},
        1};
    for (const auto& [name, traces] : groups)
    {
        table.rows.push_back({name,
                              std::to_string(traces.size()),
                              SpellSaving(traces, STAYING, "plain"),
                              SpellSaving(traces, "strn", "plain"),
                              SpellSaving(traces, "strn-rl", "plain"),
                              SpellSaving(traces, "strn", "hindsight"),
                              SpellSaving(traces, "strn-rl", "strn")});
    }
    study.text += table.ToText() + "\n";
}

void
TabulateSearches(Study& study, const TraceGroups& groups)
{
    Table table{"The traces that were searched: saved in %",
                {{"", "traces", "offline", "strn", "strn-rl"}},
                1};
    for (const auto& [name, traces] : groups)
    {
        Traces searched;
        std::copy_if(traces.begin(),
                     traces.end(),
                     std::back_inserter(searched),
                     [](const Completions& times) { return times.count("offline") > 0; });
        if (!searched.empty())
        {
            table.rows.push_back({name, std::to_string(searched.size())});
            for (const char* policy : {"offline", "strn", "strn-rl"})
            {
                table.rows.back().push_back(SpellSaving(searched, policy, "plain"));
            }
        }
    }
    study.text += table.rows.size() > 1 ? table.ToText() + "\n" : "";
}

Figure
DrawSavings(const TraceGroups& groups)
{
    Figure figure{"placement-savings",
                  "The mean completion time that is saved on the best plain placement, with 95 % "
                  "confidence intervals."};
    figure.height = 1 + 0.4 * static_cast<double>(groups.size());
    std::vector<std::pair<std::string, double>> tics;
    std::vector<std::string> parts;
    for (const std::string& policy : {STAYING, std::string("strn"), std::string("strn-rl")})
    {
        Rows rows;
        tics.clear();
        for (const auto& [name, traces] : groups)
        {
            const Estimate saving = EstimateSaving(traces, policy, "plain");
            const double place = tics.emplace_back(name, tics.size()).second;
            rows.push_back({saving.mean,
                            place + 0.22 * (static_cast<double>(parts.size()) - 1),
                            saving.margin});
        }
        parts.push_back(Concat(AddBlock(figure, policy, "saving (%)\tplace\tmargin", rows),
                               " using 1:2:3 with xerrorbars dt 1 lt ",
                               parts.size() + 1,
                               " title ",
                               QuoteForGnuplot(policy)));
    }
    figure.commands = Concat("set xlabel \"Saving (%)\"\nset xrange [*<0:*]\nset xtics 10\nset "
                             "grid xtics noytics\nset yrange [",
                             static_cast<double>(groups.size()) - 0.5,
                             ":-0.5]\nset ytics ",
                             ListTics(tics),
                             "\n",
                             Plot(parts));
    return figure;
}

} // namespace

ClusterStudyOptions::ClusterStudyOptions(CommandLine& commandLine)
{
    AddTextFlag(commandLine,
                "data",
                "The folder of chronus-philly.csv and pai-job-1.csv to pai-job-3.csv",
                data,
                "none, which leaves only the made-up jobs");
    commandLine.AddValue("traces", "For each workload on each network, up to 30", traces);
    commandLine.AddValue("searches", "How many of those are searched offline", searches);
    commandLine.AddValue("training-rounds",
                         "Learns the weights of strn-rl anew, for so many rounds",
                         trainingRounds);
}

void
ComparePlacements(Study& study, const ClusterStudyOptions& options)
{
    if (FIRST_TEST_SAMPLE + uint64_t{options.traces} > ClusterLoads::SAMPLES)
    {
        throw InputError(
            Concat("--traces must be at most ", ClusterLoads::SAMPLES - FIRST_TEST_SAMPLE));
    }
    const ClusterLoads loads(study, options.data);
    const bool hasData = !options.data.empty();
    const std::string learned =
        options.trainingRounds > 0
            ? LearnWeights(study, loads, TEST_LOADS[hasData ? 3 : 0], options.trainingRounds)
            : LEARNED_WEIGHTS;
    if (options.traces == 0)
    {
        return;
    }
    TraceGroups byLoad;
    TraceGroups byCluster;
    for (const StudyLoad& load : TEST_LOADS)
    {
        if (load.philly && !hasData)
        {
            continue;
        }
        Traces& ofLoad = byLoad.emplace_back(load.name, Traces()).second;
        for (size_t c = 0; c < TEST_CLUSTERS.size(); ++c)
        {
            Traces traces;
            for (uint32_t i = 0; i < (study.trial ? 1 : options.traces); ++i)
            {
                // Up to 10 traces, no two networks have the same one.
                const uint32_t sample =
                    FIRST_TEST_SAMPLE + (10 * c + i) % (ClusterLoads::SAMPLES - FIRST_TEST_SAMPLE);
                traces.push_back(RunTrace(study,
                                          loads.Describe(TEST_CLUSTERS[c], load, sample),
                                          learned,
                                          study.trial || i < options.searches));
            }
            const std::string plain = AddBestPlain(traces);
            byCluster.emplace_back(
                Concat(load.name, " on ", TEST_CLUSTERS[c].name, " (", plain, ")"),
                traces);
            ofLoad.insert(ofLoad.end(), traces.begin(), traces.end());
        }
    }
    study.figures.push_back(DrawSavings(byLoad));
    Tabulate(study, "By workload", byLoad);
    Tabulate(study, "By network, with its best plain placement", byCluster);
    TabulateSearches(study, byLoad);
}

} // namespace ns3::themis
