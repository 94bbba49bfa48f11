// SPDX-License-Identifier: GPL-2.0-only

#include "swept-columns.h"

#include "helper/results/labels.h"
#include "helper/results/results.h"
#include "quantity.h"
#include "setting.h"
#include "value-list.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

/// A setting as a sweep sees it.
struct SweptSetting
{
    std::string name;
    size_t count;                       ///< of its values, and at least 1
    const ValueList* list;              ///< null for a default
    std::vector<std::string> columns{}; ///< for the list's keys
};

/// \return the settings, in the order in which they nest
std::vector<SweptSetting>
ListSweptSettings(const Scenario& scenario)
{
    std::vector<SweptSetting> all;
    // An argument goes by its key alone, unless that could be taken for something else.
    std::multiset<std::string> taken = {"metric", "runs", "mean"};
    for (const auto& key : DescribeRunKeys())
    {
        taken.insert(key.first);
    }
    for (const Setting& setting : ListSettings(scenario))
    {
        const bool given = scenario.IsGiven(setting.name);
        const ValueList* list = given ? scenario.GetEntries().at(setting.name).list.get() : nullptr;
        all.push_back(
            {setting.name, std::max<size_t>(setting.GetValues(scenario).size(), 1), list});
        if (list)
        {
            taken.insert(list->keys.begin(), list->keys.end());
        }
        // These flags are only another way to give a model's keys.
        if (given || !Contains({"tp", "cp", "ep", "pp"}, setting.name))
        {
            taken.insert(boost::to_lower_copy(ShortenFlag(setting.name)));
        }
    }
    for (SweptSetting& setting : all)
    {
        for (size_t i = 0; setting.list && i < setting.list->keys.size(); ++i)
        {
            const std::string& key = setting.list->keys[i];
            setting.columns.push_back(taken.count(key) > 1 ? setting.name + "." + key : key);
        }
    }
    return all;
}

/// \return a quantity in bytes, bits a second or nanoseconds, and any other text as it is
SettingValue
ToColumnValue(const std::string& text)
{
    const std::optional<Measure> measure = ReadMeasure(text);
    if (!measure)
    {
        return text;
    }
    const long double value = measure->value / (measure->kind == Measure::TIME ? 1000 : 1);
    return value == std::floor(value) && value < 1e19L ? SettingValue(static_cast<uint64_t>(value))
                                                       : SettingValue(static_cast<double>(value));
}

/// \return for each of a list's values its label, or nothing where Results can find one as well
std::vector<std::string>
LabelList(const ValueList& list)
{
    std::vector<NamedValue> values;
    bool named = false;
    for (const ValueList::Value& value : list.values)
    {
        values.push_back({value.pattern, value.name});
        named = named || !value.name.empty();
    }
    return named || (!list.keys.empty() && list.Varies()) ? LabelValues(values)
                                                          : std::vector<std::string>(values.size());
}

/// \return for each of a list's values the label of one argument, or nothing where it has none
std::vector<std::string>
LabelArgument(const ValueList& list, size_t column)
{
    std::vector<NamedValue> values;
    for (const ValueList::Value& value : list.values)
    {
        if (value.arguments[column])
        {
            values.push_back(*value.arguments[column]);
        }
    }
    const std::vector<std::string> found = LabelValues(values);
    std::vector<std::string> labels;
    auto next = found.begin();
    for (const ValueList::Value& value : list.values)
    {
        labels.push_back(value.arguments[column] ? *next++ : "");
    }
    return labels;
}

void
SetLabel(RunResult& run, const std::string& column, const std::string& label)
{
    if (!label.empty() && label != ToPlainText(GetSetting(run, column)))
    {
        run.labels[column] = label;
    }
}

} // namespace

std::vector<std::string>
ListSweptColumns(const Scenario& scenario)
{
    std::vector<std::string> names;
    for (const SweptSetting& setting : ListSweptSettings(scenario))
    {
        if (setting.list ? setting.list->Varies() : setting.count > 1)
        {
            names.push_back(setting.name);
        }
        names.insert(names.end(), setting.columns.begin(), setting.columns.end());
    }
    return names;
}

void
AddSweptColumns(const Scenario& scenario,
                const std::vector<size_t>& places,
                std::vector<RunResult>& runs)
{
    const std::vector<SweptSetting> settings = ListSweptSettings(scenario);
    size_t stride = 1;
    for (auto setting = settings.rbegin(); setting != settings.rend(); stride *= setting++->count)
    {
        if (!setting->list)
        {
            continue;
        }
        const auto getIndex = [&](size_t run) { return places[run] / stride % setting->count; };
        std::vector<std::string> labels = LabelList(*setting->list);
        for (size_t i = 0; i < runs.size(); ++i)
        {
            SetLabel(runs[i], setting->name, labels[getIndex(i)]);
        }
        for (size_t column = setting->columns.size(); column-- > 0;)
        {
            labels = LabelArgument(*setting->list, column);
            for (size_t i = 0; i < runs.size(); ++i)
            {
                if (const auto& argument = setting->list->values[getIndex(i)].arguments[column])
                {
                    SettingValues& shown = runs[i].settings;
                    const auto own = std::find_if(shown.begin(), shown.end(), [&](const auto& one) {
                        return one.first == setting->name;
                    });
                    shown.emplace(own == shown.end() ? own : own + 1,
                                  setting->columns[column],
                                  ToColumnValue(argument->text));
                    SetLabel(runs[i], setting->columns[column], labels[getIndex(i)]);
                }
            }
        }
    }
}

} // namespace ns3::themis
