// SPDX-License-Identifier: GPL-2.0-only

#include "html.h"

#include "helper/results/figures/drawing.h"
#include "model/core/text.h"

namespace ns3::themis
{

std::string
EscapeForHtml(const std::string& text)
{
    std::string escaped;
    for (char c : text)
    {
        const bool special = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
        escaped += special ? Concat("&#", int{c}, ";") : std::string(1, c);
    }
    return escaped;
}

std::string
Enclose(const std::string& tag, const std::string& html)
{
    return "<" + tag + ">" + html + "</" + tag.substr(0, tag.find(' ')) + ">";
}

std::string
EncloseText(const std::string& tag, const std::string& text)
{
    return Enclose(tag, EscapeForHtml(text));
}

std::string
ToHtml(const Table& table)
{
    std::string head;
    std::string body;
    for (const auto& row : table.rows)
    {
        const bool first = &row == table.rows.data();
        std::string cells;
        for (size_t c = 0; c < row.size(); ++c)
        {
            cells += EncloseText(Concat(first ? "th scope=\"col\"" : "td",
                                        c < table.labelColumns ? "" : " class=\"number\""),
                                 row[c]);
        }
        (first ? head : body) += Enclose("tr", cells) + "\n";
    }
    return Enclose(R"(div class="table" role="region" tabindex="0" aria-label=")" +
                       EscapeForHtml(table.title) + "\"",
                   Enclose("table", Enclose("thead", head) + Enclose("tbody", body))) +
           (table.note.empty() ? "" : EncloseText("p class=\"aside lines\"", table.note)) + "\n";
}

std::string
SpellBytes(double bytes)
{
    return AbbreviateBytes(bytes) + "B";
}

std::string
SpellPercent(double share)
{
    return share > 0 && share < 0.0005 ? "under 0.1 %" : FormatFixed(100 * share, 1) + " %";
}

std::string
NameRun(const Results& results, const RunResult& run)
{
    const std::string name = results.NameSettings(run, {});
    return name.empty() ? "the run" : name;
}

} // namespace ns3::themis
