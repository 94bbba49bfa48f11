// SPDX-License-Identifier: GPL-2.0-only

#include "job-columns.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>

namespace ns3::themis
{

namespace
{

/// \return whether a key's values can have that unit
bool
IsUnitOf(const std::string& key, const std::string& unit)
{
    const bool time = key == "arrival" || key == "compute" || key == "input-cpu" ||
                      key == "checkpoint-cost" || key == "checkpoint-stall";
    if (unit.empty() || boost::is_digit()(unit[0]) || !(time || key == "gradients"))
    {
        return false;
    }
    try
    {
        (time ? ParsePicoseconds : ParseBytes)("1" + unit);
        return true;
    }
    catch (const InputError&)
    {
        return false;
    }
}

} // namespace

JobColumns::Column
JobColumns::Identify(const std::string& name, const std::vector<std::string>& all)
{
    const std::string plain = CsvFile::Normalise(name);
    std::string meant;
    for (const std::string& key : GetJobKeys())
    {
        const std::string stem = CsvFile::Normalise(key);
        if (plain == stem)
        {
            return {name, key};
        }
        const bool longer =
            boost::starts_with(plain, stem) && !boost::is_alpha()(plain[stem.size()]);
        const std::string unit =
            longer ? boost::trim_copy_if(name.substr(name.size() - (plain.size() - stem.size())),
                                         boost::is_any_of(" _-/()[]"))
                   : "";
        if (IsUnitOf(key, unit))
        {
            return {name, key, unit};
        }
        // Beside the key itself, a column like it is some other one.
        const size_t slips = stem.size() > 6 ? 2 : stem.size() > 2 ? 1 : 0;
        if (std::count(all.begin(), all.end(), stem) == 0 &&
            ((longer && slips > 0) || CountEdits(plain, stem) <= slips))
        {
            meant = key;
        }
    }
    if (!meant.empty())
    {
        throw InputError(Concat("unknown column ",
                                Quote(name),
                                "; name it ",
                                meant,
                                " if it is that, or else remove it"));
    }
    if (plain == "count" || plain == "every" || plain == "trace" || plain == "time_scale")
    {
        throw InputError(Quote(name) + " is a key of the scenario's entry, and cannot be a column");
    }
    return {name};
}

JobColumns::JobColumns(const CsvFile& file)
    : m_file(file)
{
    try
    {
        std::set<std::string> keys;
        for (const std::string& name : file.GetHeading())
        {
            const Column& column = m_columns.emplace_back(Identify(name, file.GetColumns()));
            if (!column.key.empty() && !keys.insert(column.key).second)
            {
                throw InputError("two columns give " + column.key);
            }
        }
    }
    catch (const InputError& error)
    {
        throw file.Locate(error.what());
    }
}

JobKeys
JobColumns::Read(const std::vector<std::string>& row)
{
    JobKeys keys;
    for (size_t i = 0; i < row.size(); ++i)
    {
        const Column& column = m_columns[i];
        if (row[i].empty())
        {
            continue;
        }
        if (!column.key.empty())
        {
            const bool text =
                column.key == "name" || column.key == "on" || column.key == "workload";
            keys[column.key] = (text ? row[i] : m_file.RespellNumber(row[i])) +
                               (boost::is_alpha()(row[i].back()) ? "" : column.unit);
        }
        else if (i > 0 || !(column.name.empty() || column.name == "Unnamed: 0"))
        {
            m_unused.insert(i);
        }
    }
    return keys;
}

std::vector<std::string>
JobColumns::ListUnused() const
{
    std::vector<std::string> names;
    names.reserve(m_unused.size());
    for (size_t i : m_unused)
    {
        names.push_back(m_columns[i].name.empty() ? Concat("number ", i + 1)
                                                  : Quote(m_columns[i].name));
    }
    return names;
}

} // namespace ns3::themis
