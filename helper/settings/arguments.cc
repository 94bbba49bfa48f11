// SPDX-License-Identifier: GPL-2.0-only

#include "arguments.h"

#include "helper/formats/astra-sim.h"
#include "helper/formats/machine-file.h"
#include "helper/version.h"
#include "options.h"
#include "setting.h"
#include "text-flag.h"
#include "value-list.h"

#include "ns3/command-line.h"
#include "ns3/type-id.h"

#include <boost/algorithm/string.hpp>
#include <cstdlib>
#include <iostream>
#include <set>

namespace ns3::themis
{

namespace
{

/// If the flag asks for information, has ns-3 print it, and exits.
void
AnswerQuestion(const std::string& name, const std::string& value)
{
    for (const std::string question : {"help",
                                       "PrintHelp",
                                       "version",
                                       "PrintVersion",
                                       "PrintGlobals",
                                       "PrintGroups",
                                       "PrintGroup",
                                       "PrintTypeIds",
                                       "PrintAttributes"})
    {
        if (!boost::iequals(name == "h" ? "help" : name, question))
        {
            continue;
        }
        if (boost::iends_with(question, "version"))
        {
            std::cout << "themis " << THEMIS_RELEASE << " on ns-" << NS3_RELEASE << "\n";
            std::exit(0);
        }
        if (TypeId type;
            question == "PrintAttributes" && !TypeId::LookupByNameFailSafe(value, &type))
        {
            throw InputError(Concat("--PrintAttributes: unknown type ",
                                    Quote(value),
                                    "; --PrintGroup=Themis lists the module's"));
        }
        CommandLine commandLine("themis-sim.cc");
        std::string unused;
        commandLine.Usage(
            "Simulates a collective, packet by packet. Lists (1,2,4) and ranges (1MiB..1GiB)\n"
            "multiply into a sweep, also within a call: oversub=1,2,4 or Ring([4,8],1Tbps,1us).\n"
            "NAME:=VALUE gives a value its label.");
        for (const Setting& flag : ListSettings())
        {
            AddTextFlag(commandLine, flag.name, flag.help, unused, flag.defaultText);
        }
        for (const Option& option : GetOptions())
        {
            AddTextFlag(commandLine, option.name, option.help, unused, option.defaultText);
        }
        commandLine.Parse({"themis-sim", Concat("--", question, "=", value)});
        std::exit(0);
    }
}

bool
IsSwitch(const std::string& name)
{
    return std::any_of(GetOptions().begin(), GetOptions().end(), [&](const Option& option) {
        return option.isSwitch && option.name == name;
    });
}

} // namespace

Scenario
ReadArguments(const std::vector<std::string>& arguments)
{
    Scenario flags;
    std::set<std::string> seen;
    for (const std::string& argument : arguments)
    {
        if (!boost::starts_with(argument, "-"))
        {
            throw InputError(
                Concat("stray argument ", Quote(argument), "; flags have the form --name=value"));
        }
        const size_t start = boost::starts_with(argument, "--") ? 2 : 1;
        const size_t equals = argument.find('=');
        const bool bare = equals == std::string::npos;
        const std::string typed = argument.substr(start, bare ? equals : equals - start);
        const std::string value = bare ? "1" : argument.substr(equals + 1);
        AnswerQuestion(typed, value);
        const std::string name = flags.Set(typed, value).first;
        if (bare && !IsSwitch(name))
        {
            throw InputError(Concat("--", name, " needs a value, in the form --", name, "=value"));
        }
        if (!seen.insert(name).second)
        {
            throw InputError(
                Concat("--", name, " is given twice; a list is written --", name, "=a,b"));
        }
    }
    // Each source overrides those before it. A later one may name the earlier, so is read first.
    const auto find = [](const Scenario& naming, const char* option) {
        return naming.IsGiven(option) ? std::optional(naming.GetEntries().at(option).text)
                                      : std::nullopt;
    };
    Scenario given;
    if (const auto path = find(flags, "scenario"))
    {
        given.ReadFile(*path);
    }
    given.Overlay(flags);
    Scenario scenario;
    if (const auto path = find(given, "machine"))
    {
        if (FindMachineFile(*path).empty())
        {
            scenario.ReadFile(*path);
        }
        else if (!given.IsGiven("topology"))
        {
            scenario.Set("topology", *path);
        }
        else
        {
            std::vector<std::string> values = given.GetEntries().at("topology").list->written;
            for (std::string& value : values)
            {
                const NamedValue named = NamedValue::Parse(value);
                value = NamedValue{MoveToMachineFile(named.text, *path), named.name}.Spell();
            }
            given.Set("topology", boost::join(values, ","));
        }
    }
    if (const auto path = find(given.IsGiven("system") ? given : scenario, "system"))
    {
        ReadAstraSystem(*path, scenario);
    }
    scenario.Overlay(given);
    return scenario;
}

} // namespace ns3::themis
