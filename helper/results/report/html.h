// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_HTML_H
#define THEMIS_HTML_H

#include "helper/results/table.h"

namespace ns3::themis
{

/// \return any text as the content of an HTML element or attribute
std::string EscapeForHtml(const std::string& text);

/// \param tag with any attributes \param html as it is \return the element
std::string Enclose(const std::string& tag, const std::string& html);

/// \return an element that holds any text
std::string EncloseText(const std::string& tag, const std::string& text);

/// \return a table, which the page's script can sort and filter, with its note
std::string ToHtml(const Table& table);

/// \return such as "3.88MiB"
std::string SpellBytes(double bytes);
/// \param share from 0 to 1
std::string SpellPercent(double share);

/// \return what tells a run from the others of its sweep
std::string NameRun(const Results& results, const RunResult& run);

extern const char* const PAGE_STYLE;
extern const char* const PAGE_SCRIPT;

} // namespace ns3::themis

#endif // THEMIS_HTML_H
