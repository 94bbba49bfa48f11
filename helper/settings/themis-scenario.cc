// SPDX-License-Identifier: GPL-2.0-only

#include "themis-scenario.h"

#include "arguments.h"
#include "model/core/text.h"
#include "number-lists.h"
#include "options.h"
#include "setting.h"
#include "swept-columns.h"
#include "value-list.h"

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>

namespace ns3::themis
{

Scenario::Scenario(std::initializer_list<Keys::value_type> settings)
{
    for (const auto& [name, value] : settings)
    {
        Set(name, value);
    }
}

std::pair<const std::string, Scenario::Entry>&
Scenario::Set(const std::string& name, const std::string& value, const std::string& origin)
{
    std::vector<std::string> names;
    for (const Setting& setting : ListSettings())
    {
        names.push_back(setting.name);
    }
    const auto swept = static_cast<ptrdiff_t>(names.size());
    for (const Option& option : GetOptions())
    {
        names.emplace_back(option.name);
    }
    const auto found = std::find_if(names.begin(), names.end(), [&](const std::string& known) {
        return boost::iequals(name, known);
    });
    const std::optional<Setting> attribute =
        found == names.end() ? MakeAttributeSetting(name) : std::nullopt;
    if (found == names.end() && !attribute)
    {
        const std::string dashes = origin.empty() ? "--" : "";
        throw InputError(Concat(origin.empty() ? "unknown flag " : "unknown key ",
                                Quote(dashes + name),
                                "; the nearest is ",
                                dashes,
                                boost::icontains(name, "seed") && !boost::istarts_with(name, "rng")
                                    ? "RngRun"
                                    : FindNearest(name, names),
                                ". Choose from ",
                                ListNames(names)));
    }
    const std::string proper = attribute ? attribute->name : *found;
    Entry entry{value, {value}, origin};
    if (attribute || found - names.begin() < swept)
    {
        try
        {
            entry.list = std::make_shared<ValueList>(proper, value);
        }
        catch (const InputError& error)
        {
            throw InputError(Concat(origin.empty() ? "--" : "", proper, ": ", error.what()));
        }
        entry.values.clear();
        for (const ValueList::Value& each : entry.list->values)
        {
            entry.values.push_back(each.text);
        }
    }
    return *m_entries.insert_or_assign(proper, std::move(entry)).first;
}

void
Scenario::AddJob(Keys keys)
{
    if (!IsGiven("job-file"))
    {
        Set("job-file", "script", "AddJob: ");
    }
    else if (m_entries.at("job-file").jobs.empty())
    {
        throw InputError("AddJob does not go with a job-file; read that file with ReadFile");
    }
    m_entries.at("job-file").jobs.push_back({std::move(keys), "AddJob: "});
}

void
Scenario::Parse(int argc, char* argv[])
{
    Overlay(ReadArguments({argv + 1, argv + argc}));
}

void
Scenario::Overlay(const Scenario& other)
{
    for (const auto& [name, entry] : other.m_entries)
    {
        m_entries[name] = entry;
    }
    warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
}

std::string
Scenario::Locate(const std::string& name) const
{
    const bool inFile = IsGiven(name) && !m_entries.at(name).origin.empty();
    return (inFile ? m_entries.at(name).origin : "--") + name + ": ";
}

std::vector<std::string>
Scenario::GetSwept() const
{
    return m_swept ? *m_swept : ListSweptColumns(*this);
}

void
Scenario::FixSwept(std::vector<std::string> names)
{
    m_swept = std::move(names);
}

Scenario::Keys
Scenario::ListFlags() const
{
    Keys flags;
    for (const Setting& setting : ListSettings(*this))
    {
        if (IsGiven(setting.name))
        {
            // A list of numbers must not come to look like one number.
            const Entry& entry = m_entries.at(setting.name);
            const std::vector<std::string>& values =
                entry.list ? entry.list->written : entry.values;
            const std::string list = boost::join(values, ",");
            flags.emplace_back(setting.name,
                               JudgeCommas(list) == CommaUse::LIST ? list
                                                                   : boost::join(values, ", "));
        }
    }
    for (const Option& option : GetOptions())
    {
        if (option.repeated && IsGiven(option.name))
        {
            flags.emplace_back(option.name, m_entries.at(option.name).text);
        }
    }
    return flags;
}

std::vector<std::string>
Scenario::SpellFlags() const
{
    std::vector<std::string> words;
    for (const auto& [name, value] : ListFlags())
    {
        words.push_back(Concat("--", name, "=", value));
    }
    return words;
}

} // namespace ns3::themis
