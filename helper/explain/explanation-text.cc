// SPDX-License-Identifier: GPL-2.0-only

#include "explanation-text.h"

#include "differences.h"
#include "model/core/text.h"
#include "wording.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

constexpr size_t MOST_RUNS_PRINTED = 8;
constexpr size_t MOST_CAUSES_PRINTED = 3;

std::string
SpellParts(std::vector<std::pair<std::string, double>> parts, double whole)
{
    std::stable_sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) {
        return a.second > b.second;
    });
    std::vector<std::string> items;
    for (const auto& [key, time] : parts)
    {
        if (time > 0.005 * whole)
        {
            items.push_back(NamePart(key) + " " + SpellShare(time, whole));
        }
    }
    return SpellList(items);
}

} // namespace

std::string
SpellExplanations(const Results& results)
{
    std::string text;
    size_t count = 0;
    for (const RunResult& run : results.GetRuns())
    {
        if (!run.explanation || run.explanation->causes.empty() || !run.completionNs ||
            ++count > MOST_RUNS_PRINTED)
        {
            continue;
        }
        const std::string name = results.NameSettings(run, {});
        text += Concat("\nWhy ",
                       name.empty() ? "it" : name,
                       " takes ",
                       SpellTime(*run.completionNs),
                       ": ",
                       SpellParts(run.explanation->partsNs, *run.completionNs),
                       ".\n");
        const std::vector<Explanation::Reason>& causes = run.explanation->causes;
        for (size_t i = 0; i < std::min(causes.size(), MOST_CAUSES_PRINTED); ++i)
        {
            text += "- " + causes[i].text + "\n";
        }
    }
    if (count > MOST_RUNS_PRINTED)
    {
        text += Concat("\nsummary.json explains ", count - MOST_RUNS_PRINTED, " more.\n");
    }
    for (const std::string& difference : ExplainDifferences(results))
    {
        text += "\n" + difference + "\n";
    }
    return text;
}

} // namespace ns3::themis
