// SPDX-License-Identifier: GPL-2.0-only

#include "helper/files/csv.h"
#include "helper/results/figures/drawing.h"
#include "helper/results/table.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "studies.h"
#include "troubled-network.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/join.hpp>
#include <cmath>
#include <set>

namespace ns3::themis
{

namespace
{

using Words = Study::Words;

/// By which a scheduler counts as behind another.
constexpr double MARGIN = 1.03;

/// The microseconds of ten collectives on one network.
struct Outcome
{
    TroubledNetwork network;
    double baseline;
    double themis;
    double optimal;
    double adaptive;
    double told;

    double GetLag() const
    {
        return adaptive / std::min({baseline, themis, optimal});
    }
};

Outcome
Try(const Study& study, const TroubledNetwork& network)
{
    Study::Flags flags = network.flags;
    flags.insert(
        flags.end(),
        {{"iterations", "10"}, {"verify", "1"}, {"scheduler", boost::join(SCHEDULERS, ",")}});
    std::vector<RunResult> runs = study.Simulate(flags);
    const auto getTime = [&](size_t index) { return runs[index].completionNs.value() / 1e3; };
    Outcome outcome{network, getTime(0), getTime(1), getTime(2), getTime(3), getTime(2)};
    flags.back().second = "optimal";
    flags.emplace_back("planned-rates", boost::join(network.truths, ","));
    runs = network.truths.empty() ? std::vector<RunResult>() : study.Simulate(flags);
    for (size_t index = 0; index < runs.size(); ++index)
    {
        outcome.told = std::min(outcome.told, getTime(index));
    }
    return outcome;
}

Words
Summarise(const std::string& label, const std::vector<Outcome>& outcomes)
{
    const auto count = static_cast<double>(outcomes.size());
    std::array<double, 3> logs{};
    double overTold = 0;
    double worst = 0;
    int behind = 0;
    for (const Outcome& outcome : outcomes)
    {
        logs[0] += std::log(outcome.baseline / outcome.themis);
        logs[1] += std::log(outcome.baseline / outcome.optimal);
        logs[2] += std::log(outcome.baseline / outcome.adaptive);
        // A gain on one network does not make up for a loss on another.
        overTold += std::max(outcome.adaptive / outcome.told, 1.0);
        worst = std::max(worst, outcome.GetLag());
        behind += outcome.GetLag() >= MARGIN;
    }
    Words row = {label, std::to_string(outcomes.size())};
    for (const double log : logs)
    {
        row.push_back(FormatFixed(std::exp(log / count), 2));
    }
    row.insert(row.end(),
               {FormatFixed(overTold / count, 3), FormatFixed(worst, 3), std::to_string(behind)});
    return row;
}

void
DrawLags(Study& study, const std::vector<Outcome>& outcomes)
{
    Figure figure{
        "lag",
        "Each scheduler's time over that of the best of the four, with the networks sorted by it."};
    Rows rows(outcomes.size());
    for (size_t i = 0; i < rows.size(); ++i)
    {
        rows[i].push_back(100 * static_cast<double>(i + 1) / static_cast<double>(rows.size()));
    }
    for (const auto time :
         {&Outcome::baseline, &Outcome::themis, &Outcome::optimal, &Outcome::adaptive})
    {
        std::multiset<double> lags;
        for (const Outcome& one : outcomes)
        {
            lags.insert(one.*time /
                        std::min({one.baseline, one.themis, one.optimal, one.adaptive}));
        }
        auto row = rows.begin();
        for (const double lag : lags)
        {
            row++->push_back(lag);
        }
    }
    const std::string title = Concat(outcomes.size(), " random networks");
    const std::string block =
        AddBlock(figure, title, "percent\t" + boost::join(SCHEDULERS, "\t"), rows);
    Words parts;
    for (size_t i = 0; i < SCHEDULERS.size(); ++i)
    {
        parts.push_back(Concat(block,
                               " using 1:",
                               i + 2,
                               " with lines lt ",
                               i == 0 ? 4 : i,
                               " title ",
                               QuoteForGnuplot(SCHEDULERS[i])));
    }
    PanelStack stack{"Networks (%)",
                     "Time over the best",
                     "set xrange [0:100]\nset logscale y 2\nset yrange [0.95:*]\n",
                     1.6};
    stack.keyRows = 2;
    stack.panels.emplace_back(title, Plot(parts));
    study.Keep(figure, stack);
}

} // namespace

void
CompareOnRandomNetworks(Study& study, uint32_t firstSeed, uint32_t networks)
{
    if (networks == 0)
    {
        throw InputError("--networks must be at least 1");
    }
    std::vector<Outcome> all;
    std::map<std::string, std::vector<Outcome>> byTrouble;
    std::string csv = "seed," + boost::join(SCHEDULERS, "_us,") + "_us,told_us,flags\n";
    for (uint64_t seed = firstSeed; all.size() < (study.trial ? 2 : networks); ++seed)
    {
        const Outcome& outcome = all.emplace_back(Try(study, TroubledNetwork::Draw(seed, study)));
        const Words& troubles = outcome.network.troubles;
        for (const std::string& trouble : troubles.empty() ? Words{"none"} : troubles)
        {
            byTrouble[trouble].push_back(outcome);
        }
        csv += std::to_string(seed);
        for (const double time :
             {outcome.baseline, outcome.themis, outcome.optimal, outcome.adaptive, outcome.told})
        {
            csv += "," + FormatFixed(time, 1);
        }
        Words flags;
        for (const auto& [name, value] : outcome.network.flags)
        {
            flags.push_back(Concat(name, "=", value));
        }
        csv += "," + QuoteForCsv(boost::join(flags, " ")) + "\n";
    }
    study.WriteInput("networks.csv", csv);

    Table table{"Speed-ups over the baseline; adaptive's time over that of a told planner, and at "
                "worst over that of the best other",
                {{"Trouble",
                  "networks",
                  "themis",
                  "optimal",
                  "adaptive",
                  "over told",
                  "worst",
                  "3 % behind"},
                 Summarise("all", all)},
                1};
    for (const auto& [trouble, outcomes] : byTrouble)
    {
        table.rows.push_back(Summarise(trouble, outcomes));
    }
    double worst = 0;
    int healthy = 0;
    for (const Outcome& outcome : all)
    {
        healthy += outcome.network.truths.empty();
        worst =
            std::max(worst, outcome.network.truths.empty() ? outcome.themis / outcome.baseline : 0);
    }
    study.text +=
        table.ToText() + Concat("\nOn the ",
                                healthy,
                                " networks without faults or other traffic, themis takes at most ",
                                FormatFixed(worst, 3),
                                " times as long as the baseline.\n");
    DrawLags(study, all);
}

} // namespace ns3::themis
