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
constexpr size_t MOST_SETTINGS_TRIED = 20;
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

/// \return a sentence on the cause that has grown most, if that accounts for the difference
std::string
SpellGrowth(const Explanation& slow, const Explanation& fast, double difference)
{
    std::string text;
    double most = difference / 4;
    for (const Explanation::Reason& cause : slow.causes)
    {
        double growth = cause.timeNs;
        for (const Explanation::Reason& other : fast.causes)
        {
            growth -=
                other.kind == cause.kind && other.dimension == cause.dimension ? other.timeNs : 0;
        }
        // One that has grown by far more has taken the place of another.
        if (growth > most && growth < 2 * difference)
        {
            most = growth;
            text = Concat(" This cause has grown most, by ", SpellTime(growth), ". ", cause.text);
        }
    }
    return text;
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
                  SpellGrowth(a, b, difference));
}

/// It goes by labels, since a flag's own text also has the arguments that are swept within it.
bool
Agree(const RunResult& a, const RunResult& b, const std::string& flag)
{
    return SpellSetting(a, flag) == SpellSetting(b, flag);
}

/// \return the fastest and the slowest of the explained runs that differ from one in a flag alone.
/// A run that lacks another flag, as no fault lacks a factor, is like all in that.
std::pair<const RunResult*, const RunResult*>
FindExtremes(const Results& results, const RunResult& one, const std::string& flag)
{
    std::pair extremes(&one, &one);
    for (const RunResult& run : results.GetRuns())
    {
        const auto isAlike = [&](const std::string& other) {
            return other == flag || GetSetting(run, other).is_null() || Agree(run, one, other);
        };
        if (run.explanation && !GetSetting(run, flag).is_null() && !Agree(run, one, flag) &&
            std::all_of(results.GetSwept().begin(), results.GetSwept().end(), isAlike))
        {
            extremes.first =
                run.completionNs < extremes.first->completionNs ? &run : extremes.first;
            extremes.second =
                run.completionNs > extremes.second->completionNs ? &run : extremes.second;
        }
    }
    return extremes;
}

} // namespace

std::vector<std::string>
ExplainDifferences(const Results& results)
{
    const std::vector<std::string>& swept = results.GetSwept();
    const auto isChance = [](const std::string& flag) { return Contains(CHANCE_FLAGS, flag); };
    const bool onlyChance = std::all_of(swept.begin(), swept.end(), isChance);
    std::vector<std::string> sentences;
    std::set<std::string> said;
    for (const std::string& flag : swept)
    {
        std::vector<std::string> ignored = CHANCE_FLAGS;
        ignored.push_back(flag);
        std::set<std::string> seen; // Of several repetitions, the first is told of.
        const size_t before = sentences.size();
        for (const RunResult& run : results.GetRuns())
        {
            if ((isChance(flag) && !onlyChance) || seen.size() == MOST_SETTINGS_TRIED ||
                (sentences.size() - before) * swept.size() >= MOST_DIFFERENCES)
            {
                break;
            }
            if (!run.explanation || !run.completionNs || GetSetting(run, flag).is_null() ||
                !seen.insert(results.NameSettings(run, ignored)).second)
            {
                continue;
            }
            const auto [fast, slow] = FindExtremes(results, run, flag);
            if (fast == slow || !fast->completionNs)
            {
                continue;
            }
            std::vector<std::string> same;
            std::vector<std::string> differing;
            for (const std::string& other : swept)
            {
                (Agree(*fast, *slow, other) ? same : differing).push_back(other);
            }
            const std::string text = Compare(*slow,
                                             *fast,
                                             results.NameSettings(*slow, same),
                                             results.NameSettings(*fast, same));
            if (const std::string setting = results.NameSettings(*fast, differing);
                said.insert(text).second)
            {
                sentences.push_back(setting.empty() ? text : Concat("For ", setting, ": ", text));
            }
        }
    }
    return sentences;
}

} // namespace ns3::themis
