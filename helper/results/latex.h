// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LATEX_H
#define THEMIS_LATEX_H

#include "helper/files/results-folder.h"
#include "table.h"

namespace ns3::themis
{

/// \return a tabular with the rules of booktabs, after its title and note as comments
std::string ToLatex(const Table& table);

/// Writes summary.tex, and those of serving.tex, means.tex, flows.tex and exposed.tex that have
/// rows.
void WriteLatexTables(const Results& results, ResultsFolder& folder);

} // namespace ns3::themis

#endif // THEMIS_LATEX_H
