// SPDX-License-Identifier: GPL-2.0-only

#include "html.h"

#include "model/core/text.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// \param units each `step` times the one before
std::string
SpellWithUnit(double value, double step, const std::vector<const char*>& units, int digits)
{
    size_t unit = 0;
    for (; value >= step && unit + 1 < units.size(); ++unit)
    {
        value /= step;
    }
    const int whole = value < 10 ? 1 : value < 100 ? 2 : value < 1000 ? 3 : 4;
    const int decimals = value == std::round(value) ? 0 : std::max(digits - whole, 0);
    return Concat(FormatFixed(value, decimals), " ", units[unit]);
}

} // namespace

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
Wrap(const std::string& tag, const std::string& html)
{
    return "<" + tag + ">" + html + "</" + tag.substr(0, tag.find(' ')) + ">";
}

std::string
WrapText(const std::string& tag, const std::string& text)
{
    return Wrap(tag, EscapeForHtml(text));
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
            cells += WrapText(Concat(first ? "th scope=\"col\"" : "td",
                                     c < table.labelColumns ? "" : " class=\"number\""),
                              row[c]);
        }
        (first ? head : body) += Wrap("tr", cells) + "\n";
    }
    return Wrap(R"(div class="table" role="region" tabindex="0" aria-label=")" +
                    EscapeForHtml(table.title) + "\"",
                Wrap("table", Wrap("thead", head) + Wrap("tbody", body))) +
           (table.note.empty() ? "" : WrapText("p class=\"aside lines\"", table.note)) + "\n";
}

std::string
PhraseTime(double nanoseconds)
{
    return SpellWithUnit(nanoseconds, 1000, {"ns", "µs", "ms", "s"}, 4);
}

std::string
PhraseSize(double bytes)
{
    return SpellWithUnit(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"}, 3);
}

std::string
PhraseShare(double share)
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
