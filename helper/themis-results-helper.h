// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RESULTS_HELPER_H
#define THEMIS_RESULTS_HELPER_H

#include "ns3/themis-run-result.h"
#include "ns3/themis-scenario.h"

#include <chrono>

namespace ns3::themis
{

/// Turns the results of RunHelper or SweepHelper into what themis-sim prints and writes.
class ResultsHelper
{
  public:
    /// \param scenario that of the runs. The manifest's wall time counts from here.
    explicit ResultsHelper(Scenario scenario);

    /// Sets the command line that the manifest keeps, from the program's name on.
    void SetCommand(std::vector<std::string> words);

    /**
     * Prints troubles and tables, and writes the summary, the CSV files, the figures and the report
     * into the scenario's `out`, which `themis-sim --open` then takes.
     * \throws InputError if there is no run, and OutputError
     */
    void Write(const std::vector<RunResult>& runs) const;

    /// Prints only why runs failed, their warnings, and which traces were cut short.
    void PrintTroubles(const std::vector<RunResult>& runs) const;

    /// Prints and draws again the folders that the scenario's `open` names, whose numbers stay.
    /// With `out`, which several need, the figures go there and the folders are only read. \return
    /// their runs \throws InputError, OutputError
    std::vector<RunResult> Open() const;

    /// \return the runs of a results folder of this or an earlier release \throws InputError
    static std::vector<RunResult> Read(const std::string& folder);

  private:
    Scenario m_scenario;
    std::vector<std::string> m_command;
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

} // namespace ns3::themis

#endif // THEMIS_RESULTS_HELPER_H
