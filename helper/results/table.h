// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TABLE_H
#define THEMIS_TABLE_H

#include "results.h"

namespace ns3::themis
{

/// The results as people read them.
struct Table
{
    std::string title;                          ///< the settings that all runs share
    std::vector<std::vector<std::string>> rows; ///< the headings, and then a row for each run
    size_t labelColumns = 0;                    ///< the columns after these hold numbers
    std::string note{};                         ///< stands below it, and may have several lines

    /// \return the table in aligned columns
    std::string ToText() const;
};

Table MakeTable(const Results& results);

/// \return for each run the latencies and the goodput of its requests
Table MakeServingTable(const Results& results);

/// \return those of the two that suit the runs
std::vector<Table> MakeTables(const Results& results);
/// \return a row for each group of repetitions
Table MakeMeansTable(const Results& results);
/// \return for each finished run its busiest dimension, deepest queues and gap to the prediction
Table MakeLimitsTable(const Results& results);
/// \return for each finished run its flows' times by size; only headings if there are none
Table MakeFlowTable(const Results& results);
/// \return a row for each run that has its exposed time by kind of parallelism
Table MakeExposedTable(const Results& results);

/// \return a table with no rows yet, whose first columns are flags
Table StartTable(std::string title,
                 const std::vector<std::string>& flags,
                 const std::vector<std::string>& headings);
/// \return a new row, with a run's labels for those flags
std::vector<std::string>& StartRow(Table& table,
                                   const std::vector<std::string>& flags,
                                   const RunResult& run);
/// \return a dash if there is no value
std::string FormatCell(const std::optional<double>& value, double scale, int decimals);
std::string FormatFixed(double value, int decimals);

} // namespace ns3::themis

#endif // THEMIS_TABLE_H
