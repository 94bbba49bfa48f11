// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SUMMARY_CSV_H
#define THEMIS_SUMMARY_CSV_H

#include "results.h"

namespace ns3::themis
{

/// \return summary.csv: a row for each run, and a column for each value that is in no list
std::string MakeSummaryCsv(const Results& results);

/// \return means.csv: a row for each metric of each group of repetitions
std::string MakeMeansCsv(const Results& results);

/// \return a row for each job of each run, or nothing if there are none
std::string MakeJobsCsv(const Results& results);

} // namespace ns3::themis

#endif // THEMIS_SUMMARY_CSV_H
