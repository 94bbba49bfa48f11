// SPDX-License-Identifier: GPL-2.0-only

#include "scenario-file.h"

#include "helper/formats/machine-file.h"
#include "helper/formats/yaml-file.h"
#include "model/core/path-list.h"
#include "model/core/text.h"
#include "value-list.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string.hpp>
#include <set>

namespace ns3::themis
{

namespace
{

const char* const FORMAT = "1";

void
ReadHosts(const YAML::Node& hosts,
          const std::string& origin,
          Scenario& scenario,
          std::set<std::string>& seen)
{
    if (!hosts.IsMap())
    {
        throw InputError("hosts has the form {npus: 4, cores: 16}");
    }
    for (const auto& entry : hosts)
    {
        const std::string flag =
            Choose("key of hosts", entry.first.Scalar(), {"npus", "cores"}) == 0 ? "host-npus"
                                                                                 : "host-cores";
        if (!seen.insert(scenario.Set(flag, Flatten(flag, entry.second), origin).first).second)
        {
            throw InputError(flag + " is given twice");
        }
    }
}

/// As Flatten, but a map gives each of its values a name.
std::string
FlattenNamed(const std::string& key, const YAML::Node& node)
{
    if (!node.IsMap() || node.size() == 0)
    {
        return Flatten(key, node);
    }
    std::vector<std::string> values;
    for (const auto& pair : node)
    {
        const NamedValue value{pair.second.Scalar(), pair.first.Scalar()};
        if (!pair.first.IsScalar() || !pair.second.IsScalar() || value.name.empty() ||
            SplitAroundPaths(value.Spell(), ',').size() > 1 ||
            NamedValue::Parse(value.Spell()).name != value.name)
        {
            throw InputError(key + " takes a value, a flat list of values, or names without commas "
                                   "that each have one value. Between { and }, put a value that "
                                   "has commas in quotes");
        }
        values.push_back(value.Spell());
    }
    return boost::join(values, ",");
}

std::string
LocateNode(const std::string& path, const YAML::Node& node)
{
    return Concat(path, ":", node.Mark().line + 1, ": ");
}

/// \throws InputError with the file and line
std::vector<Scenario::JobEntry>
ReadJobList(const std::string& path, const YAML::Node& key, const YAML::Node& list)
{
    if (!list.IsSequence() || list.size() == 0)
    {
        throw InputError(LocateNode(path, key) + (list.IsSequence()
                                                      ? "it lists no jobs"
                                                      : "jobs takes a list, with a - before each"));
    }
    std::vector<Scenario::JobEntry> jobs;
    for (const auto& node : list)
    {
        Scenario::JobEntry& job = jobs.emplace_back(Scenario::JobEntry{{}, LocateNode(path, node)});
        try
        {
            if (!node.IsMap())
            {
                throw InputError(
                    "a job has the form {name: a, npus: 8, compute: 2ms, gradients: 32MiB}");
            }
            for (const auto& pair : node)
            {
                if (boost::ends_with(pair.first.Scalar(), ")"))
                {
                    throw InputError("between { and }, put a value that has commas in quotes");
                }
                job.keys.emplace_back(pair.first.Scalar(),
                                      Flatten(pair.first.Scalar(), pair.second));
            }
        }
        catch (const InputError& error)
        {
            throw InputError(job.origin + error.what());
        }
    }
    return jobs;
}

} // namespace

std::vector<Scenario::JobEntry>
ReadJobFile(const std::string& path,
            const std::set<std::string>& given,
            std::vector<std::string>& warnings)
{
    std::set<std::string> known = {"format"};
    for (const std::string& name : given)
    {
        known.insert(boost::starts_with(name, "host-") ? "hosts" : "");
        known.insert(boost::to_lower_copy(name));
    }
    std::vector<Scenario::JobEntry> jobs;
    std::vector<std::string> unread;
    for (const auto& entry : LoadYamlMap(path, "job file"))
    {
        const std::string key = boost::to_lower_copy(entry.first.Scalar());
        if (key == "jobs")
        {
            const std::vector<Scenario::JobEntry> more =
                ReadJobList(path, entry.first, entry.second);
            jobs.insert(jobs.end(), more.begin(), more.end());
        }
        else if (known.count(key) == 0 && !IsAliased(entry.second))
        {
            unread.push_back(Quote(entry.first.Scalar()));
        }
    }
    if (jobs.empty())
    {
        throw InputError(path + ":1: it lists no jobs");
    }
    if (!unread.empty())
    {
        warnings.push_back(Concat(path,
                                  ": these keys have no effect unless it is the --scenario: ",
                                  ListNames(unread)));
    }
    return jobs;
}

void
Scenario::ReadFile(const std::string& path)
{
    std::set<std::string> seen;
    for (const auto& entry : LoadYamlMap(path, "scenario"))
    {
        const std::string origin = LocateNode(path, entry.first);
        const bool hasJobs = boost::iequals(entry.first.Scalar(), "jobs");
        const auto jobs =
            hasJobs ? ReadJobList(path, entry.first, entry.second) : std::vector<JobEntry>();
        try
        {
            std::string key = entry.first.Scalar();
            if (boost::iequals(key, "format"))
            {
                key = "format";
                if (const std::string format = Flatten(key, entry.second); format != FORMAT)
                {
                    throw InputError(Concat("format ",
                                            Quote(format),
                                            " is unknown; this release reads format ",
                                            FORMAT));
                }
            }
            else if (hasJobs)
            {
                key = "job-file";
                m_entries[key] = {path, {path}, origin, false, jobs};
            }
            else if (boost::iequals(key, "hosts"))
            {
                key = "hosts";
                ReadHosts(entry.second, origin, *this, seen);
            }
            else if (boost::iequals(key, "scenario"))
            {
                throw InputError("a scenario cannot name another");
            }
            else if (IsAliased(entry.second)) // It only holds keys for jobs to share.
            {
                continue;
            }
            else
            {
                auto& [name, set] = Set(key, FlattenNamed(Quote(key), entry.second), origin);
                set.listed = !entry.second.IsScalar();
                key = name;
            }
            if (!seen.insert(key).second)
            {
                throw InputError(key + " is given twice; a list is written [a, b]");
            }
        }
        catch (const InputError& error)
        {
            throw InputError(origin + error.what());
        }
    }
    // These two, as themis-nccl fits them to any network, stand for all that a machine adds to it.
    if (seen.count("efficiency") > 0 && seen.count("costs") == 0 &&
        seen.count("ns3::themis::NpuApplication::LaunchOverhead") > 0 &&
        seen.count("topology") > 0 && m_entries.at("topology").values.size() == 1 &&
        NamesMachine(m_entries.at("topology").values[0]))
    {
        Set("costs", "none", m_entries.at("topology").origin);
    }
}

} // namespace ns3::themis
