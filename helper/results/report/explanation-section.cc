// SPDX-License-Identifier: GPL-2.0-only

#include "helper/explain/differences.h"
#include "helper/explain/wording.h"
#include "html.h"
#include "model/core/text.h"
#include "sections.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// A smaller share of the time is not shown.
constexpr double LEAST_PART = 1e-4;
/// Up to so many runs all show their causes at once.
constexpr size_t OPEN_EXPLANATIONS = 3;
/// Bars share a scale unless one would be so many times as long as another.
constexpr double MOST_BAR_RATIO = 12;

double
SumParts(const Explanation& explanation)
{
    return std::accumulate(explanation.partsNs.begin(),
                           explanation.partsNs.end(),
                           0.0,
                           [](double sum, const auto& part) { return sum + part.second; });
}

/// \return the class that colours a part; one that this release does not know has its own
std::string
ClassifyPart(const std::string& key)
{
    const auto isIt = [&](const PartName& name) { return key == name.key; };
    return Concat("p",
                  std::find_if(PART_NAMES.begin(), PART_NAMES.end(), isIt) - PART_NAMES.begin());
}

/// \param fullNs the time of a bar of full length
std::string
ShowExplanation(const std::string& name, const Explanation& explanation, double fullNs, bool open)
{
    const double total = SumParts(explanation);
    std::string bar;
    std::string parts;
    for (const auto& [key, timeNs] : explanation.partsNs)
    {
        if (timeNs > LEAST_PART * total && total > 0)
        {
            const std::string colour = ClassifyPart(key);
            const std::string part = NamePart(key);
            const std::string label = EscapeForHtml(part + " " + SpellShare(timeNs, total));
            bar += Enclose(Concat("span class=\"",
                                  colour,
                                  "\" style=\"width:",
                                  FormatFixed(100 * timeNs / fullNs, 2),
                                  "%\" title=\"",
                                  label,
                                  "\""),
                           timeNs > fullNs / 5 ? EscapeForHtml(part) : "");
            parts += Enclose("li", Concat("<i class=\"", colour, "\"></i>", label));
        }
    }
    std::string causes;
    for (const Explanation::Reason& cause : explanation.causes)
    {
        causes += EncloseText("li", cause.text);
    }
    return Enclose(open ? "details open" : "details",
                   Enclose("summary",
                           EncloseText("b", name) + " " + SpellTime(total) +
                               Enclose(R"(span class="bar" aria-hidden="true")", bar)) +
                       Enclose("ul class=\"parts\"", parts) + Enclose("ol", causes)) +
           "\n";
}

} // namespace

std::string
ShowExplanations(const Results& results, size_t featured)
{
    const std::vector<RunResult>& runs = results.GetRuns();
    std::vector<double> totals;
    for (const RunResult& run : runs)
    {
        if (run.explanation)
        {
            totals.push_back(SumParts(*run.explanation));
        }
    }
    if (totals.empty())
    {
        return "";
    }
    const auto [least, most] = std::minmax_element(totals.begin(), totals.end());
    const bool shared = *most <= MOST_BAR_RATIO * *least;
    std::string html;
    for (const std::string& sentence : ExplainDifferences(results))
    {
        html += EncloseText("p", sentence) + "\n";
    }

    std::string bars;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        if (const auto& explanation = runs[i].explanation)
        {
            bars += ShowExplanation(NameRun(results, runs[i]),
                                    *explanation,
                                    shared ? *most : SumParts(*explanation),
                                    i == featured || totals.size() <= OPEN_EXPLANATIONS);
        }
    }
    return html + Enclose("div class=\"explanations\"", bars) +
           EncloseText("p class=\"aside\"",
                       Concat("A bar divides a run's time along its critical path.",
                              shared ? "" : " Each has its own scale."));
}

} // namespace ns3::themis
