// SPDX-License-Identifier: GPL-2.0-only

#include "html-report.h"

#include "helper/files/output-file.h"
#include "helper/version.h"
#include "model/core/text.h"
#include "report/answer.h"
#include "report/html.h"
#include "report/sections.h"
#include "statistics.h"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace ns3::themis
{

namespace
{

const char* const HEAD = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
)";

std::string
ToBase64(const std::string& bytes)
{
    using namespace boost::archive::iterators;
    using Encoder = base64_from_binary<transform_width<const char*, 6, 8>>;
    std::string text(Encoder(bytes.data()), Encoder(bytes.data() + bytes.size()));
    return text.append((3 - bytes.size() % 3) % 3, '=');
}

std::string
ShowFigure(const Figure& figure, const std::filesystem::path& folder)
{
    const std::string image = ReadFile(folder / (figure.name + ".png"));
    const std::string caption = EscapeForHtml(figure.caption);
    std::string html = "<figure>";
    if (!image.empty())
    {
        html += Concat("<img alt=\"",
                       caption,
                       "\" src=\"data:image/png;base64,",
                       ToBase64(image),
                       "\">");
    }
    return Concat(html,
                  "<figcaption><b>",
                  figure.name,
                  "</b>: ",
                  caption,
                  image.empty() ? " (Not drawn, for want of gnuplot.)" : "",
                  "</figcaption></figure>\n");
}

std::string
ShowFailures(const Results& results)
{
    std::string html;
    for (const RunResult& run : results.GetRuns())
    {
        if (!run.ok)
        {
            html += Enclose("details class=\"failed\"",
                            EncloseText("summary",
                                        "The full report of the failure" +
                                            (results.GetSwept().empty()
                                                 ? ""
                                                 : " with " + NameRun(results, run))) +
                                EncloseText("pre", results.DescribeFailure(run))) +
                    "\n";
        }
    }
    return html.empty() ? "" : Enclose("div class=\"failures\"", html);
}

/// \return nothing if no run has finished
std::string
ShowLimits(const Table& limits)
{
    return limits.rows.size() == 1
               ? ""
               : ToHtml(limits) +
                     Enclose(
                         "p class=\"aside\"",
                         "If even the busiest dimension is far from full, latency or the order of "
                         "stages set the time. The prediction has no contention, ACKs or jitter, "
                         "so the gap is what those added. Under nccl it is NCCL's own forecast, "
                         "which the simulation does not follow.");
}

std::string
ShowFigures(const std::vector<Figure>& figures, const std::filesystem::path& folder)
{
    std::string html;
    for (const Figure& figure : figures)
    {
        html += ShowFigure(figure, folder);
    }
    return html.empty() ? ""
                        : Enclose("div class=\"figures\"", html) +
                              Enclose("p class=\"aside\"",
                                      "Each is also beside this page as PDF, SVG and PNG, with its "
                                      "gnuplot script and data.");
}

/// The sections of a page, and the links to them.
struct Contents
{
    /// Leaves out a section that has nothing in it.
    void Add(const std::string& id, const std::string& heading, const std::string& html)
    {
        if (!html.empty())
        {
            links += EncloseText("a href=\"#" + id + "\"", heading) + "\n";
            sections +=
                Enclose("section id=\"" + id + "\"", EncloseText("h2", heading) + "\n" + html) +
                "\n";
        }
    }

    std::string links;
    std::string sections;
};

} // namespace

std::string
MakeReport(const Results& results,
           const std::vector<Figure>& figures,
           const std::filesystem::path& folder,
           const std::vector<std::string>& notes,
           const std::string& command)
{
    const Answer answer = FindAnswer(results);
    std::vector<Table> tables = MakeTables(results);
    if (HasRepetitions(results))
    {
        tables.push_back(MakeMeansTable(results));
    }
    for (const Table& table : {MakeExposedTable(results), MakeFlowTable(results)})
    {
        tables.resize(tables.size() + (table.rows.size() > 1), table);
    }
    std::string runs;
    for (const Table& table : tables)
    {
        runs += runs.empty() ? Enclose("div id=\"main-table\"", ToHtml(table))
                             : EncloseText("h3", table.title) + ToHtml(table);
    }
    std::string remarks;
    for (const std::string& note : notes)
    {
        remarks += EncloseText("p class=\"aside\"", "Note: " + note) + "\n";
    }
    const std::string explanations = ShowExplanations(results, answer.run);
    const Table limitsTable = MakeLimitsTable(results);
    const std::string limits = ShowLimits(limitsTable);

    Contents contents;
    contents.Add("why", "Where the time went", explanations);
    if (explanations.empty() && !limits.empty())
    {
        contents.Add(
            "limits",
            limitsTable.title,
            limits + Enclose("p",
                             "To see where the time went, and which links and ranks cost most, add "
                             "<code>--explain</code> to the command at the end of this page."));
    }
    contents.Add("network", "The network", ShowLinkMaps(results, answer.run, folder));
    contents.Add("runs", "The runs", runs + remarks);
    contents.Add("limits", limitsTable.title, explanations.empty() ? "" : limits);
    contents.Add("figures", "Figures", ShowFigures(figures, folder));
    contents.Add("repeat",
                 "To repeat this",
                 EncloseText("pre", command) + "\n" +
                     EncloseText("p class=\"aside\"",
                                 Concat("themis ",
                                        THEMIS_RELEASE,
                                        " (source ",
                                        SOURCE_HASH,
                                        ") on ns-",
                                        NS3_RELEASE)));

    const std::string& title = tables[0].title;
    const std::string top = EncloseText("h1", title) + "\n" +
                            EncloseText("p id=\"answer\"", answer.text) + "\n" +
                            ShowFailures(results) + Enclose("nav", contents.links);
    return Concat(HEAD,
                  EncloseText("title", title),
                  "\n",
                  Enclose("style", PAGE_STYLE),
                  "\n",
                  Enclose("header", top),
                  "\n",
                  Enclose("main", contents.sections),
                  "\n",
                  Enclose("script", PAGE_SCRIPT),
                  "\n</html>\n");
}

} // namespace ns3::themis
