// SPDX-License-Identifier: GPL-2.0-only

#include "helper/explain/differences.h"
#include "html.h"
#include "model/core/text.h"
#include "sections.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// The style has so many colours.
constexpr size_t PART_COLOURS = 9;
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

/// Gives each part the same colour in all runs.
class PartKey
{
  public:
    /// \return the class that colours it
    std::string GetClass(const std::string& name)
    {
        const size_t number = std::find(m_names.begin(), m_names.end(), name) - m_names.begin();
        m_names.resize(std::max(m_names.size(), number + 1), name);
        return Concat("p", number % PART_COLOURS);
    }

  private:
    std::vector<std::string> m_names;
};

/// \param fullNs the time of a bar of full length
std::string
ShowExplanation(const std::string& name,
                const Explanation& explanation,
                double fullNs,
                bool open,
                PartKey& key)
{
    const double total = SumParts(explanation);
    std::string bar;
    std::string parts;
    for (auto [part, timeNs] : explanation.partsNs)
    {
        const std::string colour = key.GetClass(part);
        if (timeNs > 0 && total > 0)
        {
            std::replace(part.begin(), part.end(), '_', ' ');
            const std::string label = EscapeForHtml(
                Concat(part, " ", PhraseTime(timeNs), " (", PhraseShare(timeNs / total), ")"));
            bar += Wrap(Concat("span class=\"",
                               colour,
                               "\" style=\"width:",
                               FormatFixed(100 * timeNs / fullNs, 2),
                               "%\" title=\"",
                               label,
                               "\""),
                        timeNs > fullNs / 5 ? EscapeForHtml(part) : "");
            parts += Wrap("li", Wrap("i class=\"" + colour + "\"", "") + label);
        }
    }
    std::string causes;
    for (const Explanation::Reason& cause : explanation.causes)
    {
        causes += WrapText("li", cause.text);
    }
    return Wrap(open ? "details open" : "details",
                Wrap("summary",
                     WrapText("b", name) + " " + PhraseTime(total) +
                         Wrap(R"(span class="bar" aria-hidden="true")", bar)) +
                    Wrap("ul class=\"parts\"", parts) + Wrap("ol", causes)) +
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
        html += WrapText("p", sentence) + "\n";
    }
    PartKey key;
    std::string bars;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        if (const auto& explanation = runs[i].explanation)
        {
            bars += ShowExplanation(NameRun(results, runs[i]),
                                    *explanation,
                                    shared ? *most : SumParts(*explanation),
                                    i == featured || totals.size() <= OPEN_EXPLANATIONS,
                                    key);
        }
    }
    return html + Wrap("div class=\"explanations\"", bars) +
           WrapText("p class=\"aside\"",
                    Concat("A bar divides a run's time along its critical path.",
                           shared ? "" : " Each has its own scale."));
}

} // namespace ns3::themis
