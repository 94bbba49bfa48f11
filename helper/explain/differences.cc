// SPDX-License-Identifier: GPL-2.0-only

#include "differences.h"

#include "helper/results/statistics.h"
#include "model/core/text.h"
#include "wording.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::themis
{

namespace
{

constexpr size_t MOST_DIFFERENCES = 6;
/// A part is named if it has changed by so much of the difference.
constexpr double NAMED_CHANGE = 0.05;

/// Of the time. Below that, which of many like paths is the critical one matters more.
constexpr double LEAST_DIFFERENCE = 0.005;

using Changes = std::vector<std::pair<std::string, double>>;

/// \return such as "1.2 ms more serialisation and 30 us less queueing"
std::string
SpellChanges(Changes changes, double difference)
{
    std::stable_sort(changes.begin(), changes.end(), [](const auto& a, const auto& b) {
        return a.second > b.second;
    });
    std::vector<std::string> items;
    for (const auto& [name, time] : changes)
    {
        if (std::abs(time) >= NAMED_CHANGE * difference)
        {
            items.push_back(
                Concat(SpellTime(std::abs(time)), time > 0 ? " more " : " less ", name));
        }
    }
    return SpellList(items);
}

/// \return the cause that has grown most, if that is much of the difference
const Explanation::Reason*
FindGrownCause(const Explanation& slow, const Explanation& fast, double difference)
{
    const Explanation::Reason* grown = nullptr;
    double most = difference / 4;
    for (const Explanation::Reason& cause : slow.causes)
    {
        double growth = cause.timeNs;
        for (const Explanation::Reason& other : fast.causes)
        {
            growth -=
                other.kind == cause.kind && other.dimension == cause.dimension ? other.timeNs : 0;
        }
        grown = growth > most ? &cause : grown;
        most = std::max(most, growth);
    }
    return grown;
}

std::string
Compare(const RunResult& slow,
        const RunResult& fast,
        const std::string& slowName,
        const std::string& fastName)
{
    const double difference = slow.completionNs.value() - fast.completionNs.value();
    if (difference < LEAST_DIFFERENCE * fast.completionNs.value())
    {
        return Concat("With ",
                      slowName,
                      " it takes only ",
                      SpellTime(difference),
                      " longer than with ",
                      fastName,
                      ".");
    }
    const Explanation& a = slow.explanation.value();
    const Explanation& b = fast.explanation.value();
    Changes parts;
    for (size_t i = 0; i < std::min(a.partsNs.size(), b.partsNs.size()); ++i)
    {
        parts.emplace_back(NamePart(a.partsNs[i].first), a.partsNs[i].second - b.partsNs[i].second);
    }
    Changes dimensions;
    for (size_t d = 0; a.dimensionsNs.size() > 1 &&
                       a.dimensionsNs.size() == b.dimensionsNs.size() && d < a.dimensionsNs.size();
         ++d)
    {
        dimensions.emplace_back(Concat("in dimension ", d + 1),
                                a.dimensionsNs[d] - b.dimensionsNs[d]);
    }
    const std::string where = SpellChanges(dimensions, difference);
    const Explanation::Reason* grown = FindGrownCause(a, b, difference);
    return Concat("With ",
                  slowName,
                  " it takes ",
                  SpellTime(difference),
                  " longer than with ",
                  fastName,
                  ": ",
                  SpellChanges(parts, difference),
                  ".",
                  where.empty() ? "" : " Its messages spend " + where + ".",
                  grown ? " This has grown most: " + grown->text : "");
}

} // namespace

std::vector<std::string>
ExplainDifferences(const Results& results)
{
    const std::vector<RunResult>& runs = results.GetRuns();
    const std::vector<std::string>& swept = results.GetSwept();
    const auto isChance = [](const std::string& flag) { return Contains(CHANCE_FLAGS, flag); };
    const bool onlyChance = std::all_of(swept.begin(), swept.end(), isChance);
    std::vector<std::string> sentences;
    for (const std::string& flag : swept)
    {
        if (isChance(flag) && !onlyChance)
        {
            continue;
        }
        std::vector<std::string> others = swept;
        others.erase(std::find(others.begin(), others.end(), flag));
        std::vector<std::string> ignored = CHANCE_FLAGS;
        ignored.push_back(flag);
        std::set<std::string> seen; // Of several repetitions, the first is told of.
        for (std::vector<size_t> group : results.GroupIgnoring({flag}))
        {
            group.erase(std::remove_if(group.begin(),
                                       group.end(),
                                       [&](size_t i) {
                                           return !runs[i].explanation || !runs[i].completionNs;
                                       }),
                        group.end());
            const auto [fast, slow] =
                std::minmax_element(group.begin(), group.end(), [&](size_t a, size_t b) {
                    return runs[a].completionNs < runs[b].completionNs;
                });
            if (group.empty() || runs[*fast].completionNs == runs[*slow].completionNs ||
                !seen.insert(results.NameSettings(runs[*fast], ignored)).second ||
                seen.size() * swept.size() > MOST_DIFFERENCES + swept.size() - 1)
            {
                continue;
            }
            const std::string setting = results.NameSettings(runs[*fast], {flag});
            sentences.push_back((setting.empty() ? "" : "For " + setting + ": ") +
                                Compare(runs[*slow],
                                        runs[*fast],
                                        results.NameSettings(runs[*slow], others),
                                        results.NameSettings(runs[*fast], others)));
        }
    }
    return sentences;
}

} // namespace ns3::themis
