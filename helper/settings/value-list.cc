// SPDX-License-Identifier: GPL-2.0-only

#include "value-list.h"

#include "model/core/path-list.h"
#include "model/core/text.h"
#include "number-lists.h"
#include "quantity.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string.hpp>
#include <map>
#include <set>
#include <utility>

namespace ns3::themis
{

namespace
{

using Texts = std::vector<std::string>;

const std::string NAMES_AS = ":=";
/// Of all values of one setting, when they are written out.
constexpr size_t MAX_LIST_BYTES = 64 << 20;
constexpr int MAX_CALL_DEPTH = 3;
constexpr size_t MAX_SWEPT_ARGUMENTS = 32;

void
CheckListSize(size_t values, size_t bytes = 0)
{
    if (values > MAX_RUNS)
    {
        throw InputError(
            Concat("the lists multiply into more than ", MAX_RUNS, " runs, which is the limit"));
    }
    if (bytes > MAX_LIST_BYTES)
    {
        throw InputError("its values together are beyond the limit of 64MiB");
    }
}

bool
HoldsBytes(const std::string& key)
{
    return key == "size" || key == "mtu" || key == "memory";
}

/// Appends a value, or those of a range.
void
AppendValues(const std::string& written, bool ofBytes, std::vector<NamedValue>& values)
{
    const NamedValue value = NamedValue::Parse(written);
    const std::optional<Texts> range = ListRange(value.text, ofBytes);
    if (range && !value.name.empty())
    {
        throw InputError(Quote(written) + " gives one name to a whole range");
    }
    for (const std::string& text : range.value_or(Texts{value.text}))
    {
        values.push_back({text, value.name});
    }
    CheckListSize(values.size());
}

/// Runs that have the same labels are taken for repetitions, so a name must be of one value alone.
void
CheckNames(const std::vector<NamedValue>& values)
{
    std::map<std::string, const NamedValue*> seen;
    for (const NamedValue& value : values)
    {
        const std::string& label = value.name.empty() ? value.text : value.name;
        if (seen.emplace(label, &value).first->second->text != value.text)
        {
            throw InputError(Quote(label) + " stands for two different values");
        }
    }
}

/// Splits at commas, but not at those of a list in brackets.
Texts
SplitAroundBrackets(const std::string& text)
{
    Texts parts;
    bool open = false;
    for (const std::string& part : SplitAroundPaths(text, ','))
    {
        open ? parts.back() += "," + part : parts.emplace_back(part);
        const size_t last = part.find_last_of("[]");
        if (last != std::string::npos && !NamesFile(part))
        {
            open = part[last] == '[' && part.find(')', last) == std::string::npos &&
                   (last == 0 || part[last - 1] == '=' || part[last - 1] == ' ');
        }
    }
    return parts;
}

/// \return what a call's arguments without a key stand for, if it has those beside others
Texts
NamePositionals(const std::string& call)
{
    for (const char* kind :
         {"Ring", "FC", "Switch", "Clos", "FatTree", "Rail", "Mesh", "Dragonfly", "Torus"})
    {
        if (boost::iequals(call, kind))
        {
            return {"size", "bandwidth", "latency"};
        }
    }
    return boost::iequals(call, "flows") ? Texts{"file"} : Texts();
}

/// \return where the = after an argument's key is, or npos
size_t
FindKeyEnd(const std::string& argument)
{
    const size_t at = argument.find_first_of("=([");
    return at != std::string::npos && at > 0 && argument[at] == '=' && argument[at - 1] != ':' &&
                   !NamesFile(argument)
               ? at
               : std::string::npos;
}

/// One value as it is written: its arguments, and the text around them.
class Stencil
{
  public:
    struct Argument
    {
        std::string before; ///< the text since the last one
        std::string key;
        size_t call; ///< among those that _ or + joins, from 1
        std::vector<NamedValue> values;
        std::optional<size_t> column{};
    };

    Stencil(NamedValue value, Texts& warnings)
        : whole(std::move(value)),
          m_warnings(warnings)
    {
        if (whole.text.find_first_of("(=") == std::string::npos || NamesFile(whole.text))
        {
            return;
        }
        for (const std::string& part : SplitAroundPaths(whole.text, '+'))
        {
            tail += m_calls > 0 ? "+" : "";
            if (const size_t equals = FindKeyEnd(part); equals != std::string::npos)
            {
                ++m_calls;
                tail += part.substr(0, equals + 1);
                AddArgument(part.substr(0, equals), {part.substr(equals + 1)}, false, 0);
                continue;
            }
            const char* joiner = "";
            for (const std::string& call : SplitAroundPaths(part, '_'))
            {
                tail += std::exchange(joiner, "_");
                m_calls += boost::ends_with(call, ")");
                AddCall(call, "", 0);
            }
            m_calls = std::max<size_t>(m_calls, 1);
        }
    }

    NamedValue whole;
    std::vector<Argument> arguments;
    std::string tail;
    bool plain = true; ///< it has no list or range, and so stays as it is

  private:
    /// \param outer the key of the argument that it is, if it is one
    void AddCall(const std::string& text, const std::string& outer, int depth)
    {
        size_t open = text.find('(');
        if (open == std::string::npos || text.back() != ')' || NamesFile(text))
        {
            tail += text;
            return;
        }
        if (const size_t last = text.rfind('('); last > open && NamesFile(text.substr(0, last)))
        {
            open = last;
        }
        const std::string name = boost::trim_copy(text.substr(0, open));
        const Texts words = SplitAroundBrackets(text.substr(open + 1, text.size() - open - 2));
        const auto isKeyed = [](const std::string& word) {
            return FindKeyEnd(word) != std::string::npos;
        };
        // Those without a key may stand anywhere. Only once it has them all does a word go on a
        // list.
        const Texts names = NamePositionals(name);
        const bool continues = std::find_if(words.begin(), words.end(), isKeyed) - words.begin() >=
                               static_cast<ptrdiff_t>(names.size());
        tail += text.substr(0, open + 1);
        size_t place = 0;
        for (auto word = words.begin(); word != words.end();)
        {
            tail += word == words.begin() ? "" : ",";
            const size_t equals = FindKeyEnd(*word);
            if (equals == std::string::npos)
            {
                const std::string& key = place < names.size() ? names[place++]
                                         : outer.empty()      ? name
                                                              : outer;
                AddArgument(key, {*word++}, false, depth);
                continue;
            }
            const std::string key = word->substr(0, equals);
            const auto end = continues ? std::find_if(word + 1, words.end(), isKeyed) : word + 1;
            Texts list(std::exchange(word, end), end);
            list[0].erase(0, equals + 1);
            tail += key + "=";
            AddArgument(key, std::move(list), HoldsBytes(key), depth);
        }
        tail += ")";
    }

    void AddArgument(std::string key, Texts list, bool ofBytes, int depth)
    {
        key = boost::to_lower_copy(boost::trim_copy(key));
        std::replace_if(key.begin(), key.end(), !(boost::is_alnum() || boost::is_any_of("-")), '_');
        boost::trim(list[0]);
        const std::string first = list[0];
        if (list.size() > 1)
        {
            JudgeList(key + "=", list);
        }
        else if (boost::starts_with(first, "[") && boost::ends_with(first, "]") &&
                 !NamesFile(first))
        {
            list = SplitAroundPaths(first.substr(1, first.size() - 2), ',');
        }
        std::vector<NamedValue> values;
        for (const std::string& word : list)
        {
            if (word.empty() && list.size() > 1)
            {
                throw InputError(Concat("a value of ", key, " is empty"));
            }
            AppendValues(word, ofBytes, values);
        }
        const bool written = values.size() == 1 && values[0].text == first;
        if (written && depth < MAX_CALL_DEPTH && first.find('(') != std::string::npos)
        {
            AddCall(first, key, depth + 1);
            return;
        }
        CheckNames(values);
        plain = plain && written;
        CheckListSize(m_product *= values.size());
        arguments.push_back({std::exchange(tail, ""), key, m_calls, std::move(values)});
    }

    /// The spaces after the commas are gone by now, so they are looked for in the whole text.
    void JudgeList(const std::string& key, const Texts& list) const
    {
        const std::string text = boost::join(list, ",");
        const CommaUse use = boost::contains(whole.text, text) ? JudgeCommas(text) : CommaUse::LIST;
        if (use == CommaUse::NUMBER)
        {
            throw InputError(DescribeCommas(Quote(key + text), use, list.size()));
        }
        if (use == CommaUse::EITHER)
        {
            m_warnings.push_back(DescribeCommas(Quote(key + text), use, list.size()));
        }
    }

    Texts& m_warnings;
    size_t m_calls = 0;
    size_t m_product = 1;
};

/// Gives a column to each key that some stencil sweeps. \return their names
Texts
AssignColumns(std::vector<Stencil>& stencils)
{
    // A key that one value sweeps twice is numbered: by its call, or else by its place.
    std::set<std::string> repeated;
    std::set<std::string> repeatedInCall;
    for (const Stencil& stencil : stencils)
    {
        std::map<std::string, size_t> calls;
        for (const Stencil::Argument& argument : stencil.arguments)
        {
            if (argument.values.size() > 1 && !calls.emplace(argument.key, argument.call).second)
            {
                repeated.insert(argument.key);
                if (std::exchange(calls[argument.key], argument.call) == argument.call)
                {
                    repeatedInCall.insert(argument.key);
                }
            }
        }
    }
    Texts keys;
    std::vector<std::map<std::string, size_t>> counts(stencils.size());
    for (size_t i = 0; i < stencils.size(); ++i)
    {
        std::map<std::string, size_t> places;
        for (Stencil::Argument& argument : stencils[i].arguments)
        {
            std::string& key = argument.key;
            key += repeatedInCall.count(key) > 0 ? std::to_string(++places[key])
                   : repeated.count(key) > 0     ? std::to_string(argument.call)
                                                 : "";
            ++counts[i][key];
            if (argument.values.size() > 1 && std::count(keys.begin(), keys.end(), key) == 0)
            {
                keys.push_back(key);
            }
            if (keys.size() > MAX_SWEPT_ARGUMENTS)
            {
                throw InputError(Concat("it sweeps more than ", MAX_SWEPT_ARGUMENTS, " arguments"));
            }
        }
    }
    // Another value's only argument of that key is a point of the same sweep.
    for (size_t i = 0; i < stencils.size(); ++i)
    {
        for (Stencil::Argument& argument : stencils[i].arguments)
        {
            const auto column = std::find(keys.begin(), keys.end(), argument.key);
            if (column != keys.end() && (argument.values.size() > 1 || counts[i][*column] == 1))
            {
                argument.column = column - keys.begin();
            }
        }
    }
    return keys;
}

/// \param index among the combinations of its arguments' values
ValueList::Value
FillStencil(const Stencil& stencil, size_t index, size_t count, size_t columns)
{
    ValueList::Value value{{"", stencil.whole.name}, "", {}};
    value.arguments.resize(columns);
    for (const Stencil::Argument& argument : stencil.arguments)
    {
        count /= argument.values.size();
        const NamedValue& own = argument.values[index / count % argument.values.size()];
        value.text += argument.before + own.text;
        value.pattern += argument.before + (argument.column ? "*" : own.text);
        if (argument.column)
        {
            value.arguments[*argument.column] = own;
        }
    }
    value.text = stencil.plain ? stencil.whole.text : value.text + stencil.tail;
    value.pattern = stencil.arguments.empty() ? value.text : value.pattern + stencil.tail;
    return value;
}

} // namespace

NamedValue
NamedValue::Parse(const std::string& written)
{
    const size_t at = written.find(NAMES_AS);
    if (at == std::string::npos || NamesFile(written) ||
        NamesFile(written.substr(0, written.rfind('('))))
    {
        return {written};
    }
    const std::string name = boost::trim_copy(written.substr(0, at));
    const auto count = [&](char c) { return std::count(name.begin(), name.end(), c); };
    if (count('(') > count(')') || count('[') > count(']')) // It names a value within this one.
    {
        return {written};
    }
    if (name.empty() || std::any_of(name.begin(), name.end(), boost::is_cntrl()))
    {
        throw InputError(Quote(written) + " needs a name of one line before :=");
    }
    return {boost::trim_copy(written.substr(at + NAMES_AS.size())), name};
}

std::string
NamedValue::Spell() const
{
    return name.empty() ? text : name + NAMES_AS + text;
}

ValueList::ValueList(const std::string& setting, const std::string& text)
    : written(SplitAroundBrackets(text))
{
    CheckListSize(written.size());
    std::vector<NamedValue> outer;
    for (const std::string& part : written)
    {
        AppendValues(part, HoldsBytes(setting), outer);
    }
    CheckNames(outer);
    std::vector<Stencil> stencils;
    std::vector<size_t> counts;
    size_t total = 0;
    size_t bytes = 0;
    for (NamedValue& value : outer)
    {
        const Stencil& stencil = stencils.emplace_back(std::move(value), warnings);
        size_t& count = counts.emplace_back(1);
        for (const Stencil::Argument& argument : stencil.arguments)
        {
            count *= argument.values.size();
        }
        CheckListSize(total += count, bytes += count * stencil.whole.Spell().size());
    }
    keys = AssignColumns(stencils);
    for (size_t i = 0; i < stencils.size(); ++i)
    {
        for (size_t index = 0; index < counts[i]; ++index)
        {
            values.push_back(FillStencil(stencils[i], index, counts[i], keys.size()));
        }
    }
}

bool
ValueList::Varies() const
{
    return keys.empty()
               ? values.size() > 1
               : std::any_of(values.begin(), values.end(), [&](const Value& value) {
                     return value.name != values[0].name || value.pattern != values[0].pattern;
                 });
}

} // namespace ns3::themis
