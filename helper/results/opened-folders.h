// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_OPENED_FOLDERS_H
#define THEMIS_OPENED_FOLDERS_H

#include "helper/settings/trace-settings.h"
#include "record.h"

namespace ns3::themis
{

/// What tells the runs of several folders apart, as a swept flag would.
inline const std::string SOURCE_COLUMN = "source";

/// A results folder that --open names.
struct NamedFolder
{
    std::filesystem::path path;
    std::string label;
};

/**
 * \param text a list of folders, each of which may be given as NAME:=FOLDER
 * \return at least one, with different labels
 * \throws InputError
 */
std::vector<NamedFolder> ListNamedFolders(const std::string& text);

/// Stored results, as they are to be shown.
struct OpenedFolders
{
    /**
     * Reads folders, and writes nothing.
     * \param out where they are to be drawn, to which the runs' folders are made relative
     * \throws InputError
     */
    static OpenedFolders Read(const std::vector<NamedFolder>& folders,
                              const std::filesystem::path& out);

    /// Its scenario is the first folder's, and has as swept what figures are to name. Its results
    /// also have a column for each other flag in which the folders differ.
    Record record;
    std::map<std::string, TraceSettings> traces; ///< those that are whole, by a run's folder
};

} // namespace ns3::themis

#endif // THEMIS_OPENED_FOLDERS_H
