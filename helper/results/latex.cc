// SPDX-License-Identifier: GPL-2.0-only

#include "latex.h"

#include "statistics.h"

#include <boost/algorithm/string.hpp>

namespace ns3::themis
{

namespace
{

/// \return what prints as this text, in LaTeX's default font encoding too
std::string
EscapeForLatex(const std::string& text)
{
    static const std::map<char, const char*> commands = {{'\\', "\\textbackslash{}"},
                                                         {'~', "\\textasciitilde{}"},
                                                         {'^', "\\textasciicircum{}"},
                                                         {'<', "\\textless{}"},
                                                         {'>', "\\textgreater{}"},
                                                         {'|', "\\textbar{}"},
                                                         {'"', "\\texttt{\\char34}"}};
    std::string escaped;
    char last = 0;
    for (const char c : text)
    {
        if (commands.count(c) > 0)
        {
            escaped += commands.at(c);
        }
        else if (boost::is_any_of("#$%&_{}")(c))
        {
            escaped += {'\\', c};
        }
        else if (escaped.empty() && boost::is_any_of("[*(")(c)) // The last rule would take these.
        {
            escaped += {'{', c, '}'};
        }
        else
        {
            const bool ligature = c == '`' || (c == last && boost::is_any_of("-',")(c));
            escaped += ligature ? "\\kern0pt" : "";
            escaped += boost::is_cntrl()(c) ? ' ' : c;
        }
        last = c;
    }
    return escaped;
}

std::string
ToComment(const std::string& text)
{
    std::vector<std::string> lines;
    boost::split(lines, text, boost::is_cntrl());
    return text.empty() ? "" : "% " + boost::join(lines, "\n% ") + "\n";
}

} // namespace

std::string
ToLatex(const Table& table)
{
    const size_t columns = table.rows[0].size();
    std::string text = ToComment(table.title) + ToComment(table.note) + "\\begin{tabular}{" +
                       std::string(table.labelColumns, 'l') +
                       std::string(columns - table.labelColumns, 'r') + "}\n\\toprule\n";
    for (const std::vector<std::string>& row : table.rows)
    {
        const bool headings = &row == table.rows.data();
        for (size_t c = 0; c < columns; ++c)
        {
            std::string cell = row[c] == "-" ? "--" : EscapeForLatex(row[c]);
            if (c >= table.labelColumns && headings && boost::ends_with(cell, " us"))
            {
                boost::replace_tail(cell, 2, "$\\mu$s");
            }
            else if (c >= table.labelColumns && !headings)
            {
                boost::replace_first(cell, " +- ", " $\\pm$ ");
                cell = cell[0] == '-' && cell != "--" ? "$-$" + cell.substr(1) : cell;
            }
            text += cell + (c + 1 < columns ? " & " : " \\\\\n");
        }
        text += headings ? "\\midrule\n" : "";
    }
    return text + "\\bottomrule\n\\end{tabular}\n";
}

void
WriteLatexTables(const Results& results, ResultsFolder& folder)
{
    std::vector<Table> usual = MakeTables(results);
    usual.resize(2);
    for (const auto& [name, table] :
         {std::pair("summary.tex", usual[0]),
          {"serving.tex", usual[1]},
          {"means.tex", HasRepetitions(results) ? MakeMeansTable(results) : Table()},
          {"flows.tex", MakeFlowTable(results)},
          {"exposed.tex", MakeExposedTable(results)}})
    {
        if (table.rows.size() > 1)
        {
            folder.Write(name, ToLatex(table));
        }
    }
}

} // namespace ns3::themis
