// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SCENARIO_H
#define THEMIS_SCENARIO_H

#include "ns3/themis-error.h"

#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ns3::themis
{

struct ValueList;

/**
 * What a user asks for: the settings of themis-sim, each by the name of its flag and as text.
 * RunHelper builds one simulation from it, and SweepHelper runs every combination of its lists.
 * Names and the form of lists are checked when they are set, and values when they are used; both
 * throw InputError.
 */
class Scenario
{
  public:
    /// Names with their values.
    using Keys = std::vector<std::pair<std::string, std::string>>;

    /// An entry of a list of jobs.
    struct JobEntry
    {
        Keys keys;
        std::string origin; ///< goes before messages about it, such as "file:3: "
    };

    /// What was given for one setting.
    struct Entry
    {
        std::string text;
        std::vector<std::string> values; ///< several make a sweep
        std::string origin;              ///< as for a job; empty for the command line
        bool listed = false;             ///< it was written as a list, so that 100,200 is no number
        std::vector<JobEntry> jobs{};    ///< for job-file: its jobs, if they are read already
        std::shared_ptr<const ValueList> list{}; ///< how the values follow from the text
    };

    Scenario() = default;
    /// Sets each of the settings.
    Scenario(std::initializer_list<Keys::value_type> settings);

    /**
     * Sets a setting, in place of what it had.
     * \param name a flag's without its dashes, or an attribute's such as
     *        "ns3::themis::FabricSwitch::Pfc", in any letter case
     * \param value a value, a list such as "1,2,4", or a range such as "1MiB..1GiB". A call's
     *        arguments may be lists and ranges too, and NAME:=VALUE gives a value a label.
     * \param origin goes before messages about the value
     * \return the setting's entry, under its name in the proper spelling
     */
    std::pair<const std::string, Entry>& Set(const std::string& name,
                                             const std::string& value,
                                             const std::string& origin = "");

    /// Adds a job, with the keys that it would have in a scenario file.
    void AddJob(Keys keys);

    /// Sets what a scenario file says.
    void ReadFile(const std::string& path);

    /// Sets what a command line of themis-sim says, with the files that it names. As with ns-3's
    /// CommandLine, --help and its kin print their answer and end the program.
    void Parse(int argc, char* argv[]);

    /// Takes all that is set in another scenario, in place of what this one had.
    void Overlay(const Scenario& other);

    /// \return what is set, by name
    const std::map<std::string, Entry>& GetEntries() const
    {
        return m_entries;
    }

    bool IsGiven(const std::string& name) const
    {
        return m_entries.count(name) > 0;
    }

    /// \return where a setting was given, and its name, to go before a message
    std::string Locate(const std::string& name) const;

    /// \return the names of the settings that have several values, given or by default, and of the
    /// arguments within them that have
    std::vector<std::string> GetSwept() const;
    /// Has GetSwept return these, as they were when some stored results were made.
    void FixSwept(std::vector<std::string> names);

    /// \return the flags that give the same results, whether they came from a file or not
    Keys ListFlags() const;
    /// \return the same as words of a command
    std::vector<std::string> SpellFlags() const;

    std::vector<std::string> warnings; ///< of the files that it was read from

  private:
    std::map<std::string, Entry> m_entries;
    std::optional<std::vector<std::string>> m_swept;
};

} // namespace ns3::themis

#endif // THEMIS_SCENARIO_H
