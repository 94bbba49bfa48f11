// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RUN_STORE_H
#define THEMIS_RUN_STORE_H

#include "helper/files/folder-lock.h"
#include "helper/results/traces/recorder.h"
#include "helper/settings/run-settings.h"
#include "helper/settings/trace-settings.h"

#include <filesystem>

namespace ns3::themis
{

/**
 * Keeps each run in a folder under runs/, named for its settings and for the code that ran it. The
 * folder's run.json is written last, so a run is finished if that is there. When a run is repeated
 * for other traces, those that it had move to a folder within.
 */
class RunStore
{
  public:
    /// A run on its way into the store. It keeps other processes out of the run's folder.
    class Draft
    {
      public:
        /// Waits for the folder. \param settings must outlive the draft
        Draft(const RunStore& store, const RunSettings& settings);

        /// Stores the files and the result, and gives the result its folder.
        /// Under MPI only rank 0 touches that folder.
        void Commit(RunResult& result);

        RunFiles files;

      private:
        const RunSettings& m_settings;
        std::filesystem::path m_folder;
        std::string m_traces;
        std::optional<FolderLock> m_lock;
        std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
    };

    RunStore(std::filesystem::path results, const TraceSettings& traces);

    /// \return a run's folder, relative to the results folder
    static std::string GetFolder(const RunSettings& settings);

    /// \param folder a run's, of any release, relative to the results folder
    /// \return whether its files are as it wrote them, and are not other traces than are asked for
    bool HasTraces(const std::string& folder) const;

    /// \return the run's run.json, if it is finished and has the traces that are asked for
    std::optional<Json> Find(const RunSettings& settings) const;

    /// Copies a finished run from another store. \return false if that lacks it
    bool Import(const RunSettings& settings, const RunStore& other) const;

  private:
    std::filesystem::path m_results;
    const TraceSettings& m_traces;
};

} // namespace ns3::themis

#endif // THEMIS_RUN_STORE_H
