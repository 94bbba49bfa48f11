// SPDX-License-Identifier: GPL-2.0-only

#include "labels.h"

#include "helper/settings/quantity.h"
#include "model/core/text.h"

#include <boost/algorithm/string.hpp>
#include <map>
#include <set>

namespace ns3::themis
{

namespace
{

using Phrases = std::vector<std::string>;

/// A text up to this long is a good label as it is.
constexpr size_t SHORT_LABEL = 20;

/// One of the calls, or other words, that _ or + joins into a value.
struct Term
{
    std::string joiner;
    std::string head;
    /// By key with its =, or by a number for one without a key.
    std::vector<std::pair<std::string, std::string>> arguments{};

    /// \param words in place of its arguments
    std::string Spell(const Phrases& words) const
    {
        return words.empty() ? head : head + "(" + boost::join(words, ",") + ")";
    }
};

using Terms = std::vector<Term>;

std::string
SpellArgument(const std::string& key, const std::string& value)
{
    return key.back() == '=' ? key + value : value;
}

/// It looks at no file, so that results get the same labels wherever they are opened.
Terms
ReadTerms(const std::string& text)
{
    Terms terms(1);
    int depth = 0;
    for (size_t at = 0; at < text.size(); ++at)
    {
        const char c = text[at];
        depth += (c == '(') - (c == ')');
        if (depth == 0 && at > 0 &&
            ((c == '_' && text[at - 1] == ')') ||
             (c == '+' && std::isalpha(static_cast<unsigned char>(text[at + 1])))))
        {
            terms.push_back({std::string(1, c), ""});
            continue;
        }
        terms.back().head += c;
    }
    for (Term& term : terms)
    {
        const std::string whole = term.head;
        const size_t open = whole.find('(');
        if (open == std::string::npos || whole.back() != ')')
        {
            continue;
        }
        term.head.resize(open);
        size_t place = 0;
        for (const std::string& word :
             SplitOutsideParentheses(whole.substr(open + 1, whole.size() - open - 2), ','))
        {
            const size_t equals = word.find('=');
            const bool keyed = equals < word.find('(');
            term.arguments.emplace_back(keyed ? word.substr(0, equals + 1)
                                              : std::to_string(place++),
                                        keyed ? word.substr(equals + 1) : word);
        }
    }
    return terms;
}

/// Takes from those texts that are paths the folders, and the file's name, that all of them have.
void
ShortenPaths(const std::vector<std::string*>& texts)
{
    std::map<std::string, Phrases> paths;
    for (const std::string* text : texts)
    {
        if (boost::contains(*text, "/") && !ReadMeasure(*text) && text->find('=') > text->find('/'))
        {
            boost::split(paths[*text], *text, boost::is_any_of("/"));
        }
    }
    std::set<std::string> files;
    for (const auto& path : paths)
    {
        files.insert(path.second.back());
    }
    for (const bool front : {true, false})
    {
        const auto isShared = [&](const auto& path) {
            const Phrases& first = paths.begin()->second;
            const Phrases& own = path.second;
            return own.size() > 1 && (front ? own[0] == first[0] : own.back() == first.back());
        };
        while (files.size() < paths.size() && std::all_of(paths.begin(), paths.end(), isShared))
        {
            for (auto& [text, names] : paths)
            {
                names.erase(front ? names.begin() : names.end() - 1);
            }
        }
    }
    for (std::string* text : texts)
    {
        if (const auto path = paths.find(*text); path != paths.end())
        {
            *text =
                files.size() == paths.size() ? path->second.back() : boost::join(path->second, "/");
        }
    }
}

/// Shortens the paths among the heads, and among the arguments of each key.
void
ShortenPaths(std::vector<Terms>& values)
{
    std::map<std::string, std::vector<std::string*>> byKey;
    for (Terms& terms : values)
    {
        for (Term& term : terms)
        {
            byKey[""].push_back(&term.head);
            for (auto& [key, value] : term.arguments)
            {
                byKey[key].push_back(&value);
            }
        }
    }
    for (const auto& entry : byKey)
    {
        ShortenPaths(entry.second);
    }
}

/// The places at which some values all have the same.
class SharedParts
{
  public:
    void Add(const Terms& terms)
    {
        ++m_values;
        for (size_t t = 0; t < terms.size(); ++t)
        {
            ++m_counts[{t, "", terms[t].head}];
            for (const auto& [key, value] : terms[t].arguments)
            {
                ++m_counts[{t, key, value}];
            }
            m_mostArguments[t] = std::max(m_mostArguments[t], terms[t].arguments.size());
            m_argumentCounts.emplace(t, terms[t].arguments.size());
        }
    }

    size_t CountValues() const
    {
        return m_values;
    }

    /// \param key empty for the head
    bool Has(size_t term, const std::string& key, const std::string& value) const
    {
        return m_counts.at({term, key, value}) >= m_values;
    }

    bool HasWhole(size_t t, const Term& term) const
    {
        return Has(t, "", term.head) && term.arguments.size() == m_mostArguments.at(t) &&
               std::all_of(term.arguments.begin(), term.arguments.end(), [&](const auto& one) {
                   return Has(t, one.first, one.second);
               });
    }

    /// \return whether some value has just so many arguments in a term
    bool HasCount(size_t term, size_t arguments) const
    {
        return m_argumentCounts.count({term, arguments}) > 0;
    }

  private:
    size_t m_values = 0;
    std::map<std::tuple<size_t, std::string, std::string>, size_t> m_counts;
    std::map<size_t, size_t> m_mostArguments;
    std::set<std::pair<size_t, size_t>> m_argumentCounts;
};

/// \param all the values \param kin those with the same heads as this one
std::string
LabelTerms(const Terms& terms, const SharedParts& all, const SharedParts& kin)
{
    std::vector<size_t> shown;
    for (size_t t = 0; t < terms.size(); ++t)
    {
        if (!all.HasWhole(t, terms[t]))
        {
            shown.push_back(t);
        }
    }
    std::string label;
    for (const size_t t : shown.empty() ? std::vector<size_t>{terms.size() - 1} : shown)
    {
        Phrases words;
        bool plain = true; // Without a key, a value may say little but for its call.
        for (const auto& [key, value] : terms[t].arguments)
        {
            if (!kin.Has(t, key, value))
            {
                words.push_back(SpellArgument(key, value));
                plain = plain && (key.back() == '=' ||
                                  (terms.size() == 1 &&
                                   value.find_first_not_of("0123456789.") != std::string::npos));
            }
        }
        // A value with no arguments but the shared ones goes by its head, and then so do all.
        const bool alone = shown.size() == 1 && kin.CountValues() == all.CountValues() &&
                           !kin.HasCount(t, terms[t].arguments.size() - words.size());
        label += label.empty() ? "" : terms[t].joiner;
        label += alone && plain && !words.empty() ? boost::join(words, ",") : terms[t].Spell(words);
    }
    return label;
}

/// \param texts all different
Phrases
LabelTexts(const Phrases& texts)
{
    std::vector<Terms> values;
    std::transform(texts.begin(), texts.end(), std::back_inserter(values), ReadTerms);
    ShortenPaths(values);
    SharedParts all;
    std::map<Phrases, SharedParts> families;
    std::vector<const SharedParts*> kin;
    for (const Terms& terms : values)
    {
        Phrases heads;
        std::transform(terms.begin(),
                       terms.end(),
                       std::back_inserter(heads),
                       std::mem_fn(&Term::head));
        all.Add(terms);
        families[heads].Add(terms);
        kin.push_back(&families[heads]);
    }
    const bool brief = std::all_of(texts.begin(), texts.end(), [](const std::string& text) {
        return text.size() <= SHORT_LABEL && !boost::contains(text, "/");
    });
    Phrases labels = texts;
    for (size_t i = 0; i < texts.size() && (!brief || families.size() == 1); ++i)
    {
        labels[i] = LabelTerms(values[i], all, *kin[i]);
    }
    return labels;
}

} // namespace

std::vector<std::string>
LabelValues(const std::vector<NamedValue>& values)
{
    std::map<std::string, std::string> found;
    std::set<std::string> used = {""};
    for (const NamedValue& value : values)
    {
        value.name.empty() ? void(found[value.text] = value.text) : void(used.insert(value.name));
    }
    Phrases texts;
    for (const auto& entry : found)
    {
        texts.push_back(entry.first);
    }
    const Phrases brief = LabelTexts(texts);
    if (std::all_of(brief.begin(), brief.end(), [&](const std::string& label) {
            return used.insert(label).second;
        }))
    {
        for (size_t i = 0; i < texts.size(); ++i)
        {
            found[texts[i]] = brief[i];
        }
    }
    Phrases labels;
    for (const NamedValue& value : values)
    {
        labels.push_back(value.name.empty() ? found[value.text] : value.name);
    }
    return labels;
}

std::string
ShowShared(const std::vector<std::string>& texts)
{
    const std::set<std::string> distinct(texts.begin(), texts.end());
    if (distinct.size() == 1)
    {
        return texts[0];
    }
    SharedParts all;
    for (const std::string& text : distinct)
    {
        all.Add(ReadTerms(text));
    }
    const Terms terms = ReadTerms(texts[0]);
    std::string shared;
    for (size_t t = 0; t < terms.size(); ++t)
    {
        Term term = terms[t];
        if (!all.Has(t, "", term.head))
        {
            term.head = term.head.substr(0, term.head.find('=') + 1) + "*";
        }
        Phrases words;
        for (const auto& [key, value] : term.arguments)
        {
            words.push_back(SpellArgument(key, all.Has(t, key, value) ? value : "*"));
        }
        shared += term.joiner + term.Spell(words);
    }
    return shared;
}

} // namespace ns3::themis
