// SPDX-License-Identifier: GPL-2.0-only

// How any table is filled and laid out.

#include "model/core/text.h"
#include "table.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace ns3::themis
{

Table
StartTable(std::string title,
           const std::vector<std::string>& flags,
           const std::vector<std::string>& headings)
{
    Table table{std::move(title), {{}}, flags.size()};
    std::transform(flags.begin(), flags.end(), std::back_inserter(table.rows[0]), ShortenFlag);
    table.rows[0].insert(table.rows[0].end(), headings.begin(), headings.end());
    return table;
}

std::vector<std::string>&
StartRow(Table& table, const std::vector<std::string>& flags, const RunResult& run)
{
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const std::string& flag : flags)
    {
        row.push_back(SpellSetting(run, flag));
    }
    return row;
}

std::string
FormatCell(const std::optional<double>& value, double scale, int decimals)
{
    return value && std::isfinite(*value) ? FormatFixed(*value * scale, decimals) : "-";
}

std::string
Table::ToText() const
{
    // In characters, of which UTF-8 starts each with a byte other than 10xxxxxx.
    const auto getWidth = [](const std::string& cell) {
        return std::count_if(cell.begin(), cell.end(), [](char c) { return (c & 0xc0) != 0x80; });
    };
    std::vector<ptrdiff_t> widths(rows[0].size());
    for (const auto& row : rows)
    {
        for (size_t c = 0; c < row.size(); ++c)
        {
            widths[c] = std::max(widths[c], getWidth(row[c]));
        }
    }
    std::ostringstream out;
    out << title << "\n\n";
    for (const auto& row : rows)
    {
        for (size_t c = 0; c < row.size(); ++c)
        {
            const std::string gap(widths[c] - getWidth(row[c]), ' ');
            out << (c == 0 ? "" : "  ") << (c < labelColumns ? row[c] + gap : gap + row[c]);
        }
        out << "\n";
    }
    return out.str() + (note.empty() ? "" : "\n" + note + "\n");
}

std::string
FormatFixed(double value, int decimals)
{
    return Concat(std::fixed, std::setprecision(decimals), value);
}

} // namespace ns3::themis
