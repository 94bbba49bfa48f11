// SPDX-License-Identifier: GPL-2.0-only

#include "goal-words.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <charconv>
#include <strings.h>

namespace ns3::themis
{

namespace
{

bool
IsGoalDigit(char c)
{
    return c >= '0' && c <= '9';
}

bool
IsGoalLetter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

} // namespace

GoalWords::GoalWords(std::string_view text)
    : m_rest(text.substr(text.substr(0, 3) == "\xef\xbb\xbf" ? 3 : 0))
{
    Take();
}

void
GoalWords::SkipBlanks()
{
    while (!m_rest.empty())
    {
        const char first = m_rest[0];
        const char second = m_rest.size() > 1 ? m_rest[1] : '\0';
        size_t length = 1;
        if (first == '#' || (first == '/' && second == '/'))
        {
            length = std::min(m_rest.find_first_of("\r\n"), m_rest.size());
        }
        else if (first == '/' && second == '*')
        {
            const size_t end = m_rest.find("*/", 2);
            if (end == std::string_view::npos)
            {
                // The reader refuses it as a word, once the line is the one to name.
                return;
            }
            length = end + 2;
            m_line += std::count(m_rest.begin(), m_rest.begin() + end, '\n');
        }
        else if (first != ' ' && first != '\t' && (first != '\r' || second != '\n'))
        {
            return;
        }
        m_rest.remove_prefix(length);
    }
}

std::string_view
GoalWords::Take()
{
    const std::string_view taken = m_word;
    m_line += taken == "\n";
    SkipBlanks();
    const char* const begin = m_rest.data();
    const char* const end = begin + m_rest.size();
    const char* next = begin + (begin != end);
    if (begin != end && IsGoalLetter(*begin))
    {
        next = std::find_if(next, end, [](char c) { return !IsGoalLetter(c) && !IsGoalDigit(c); });
    }
    else if (begin != end && (IsGoalDigit(*begin) || *begin == '-'))
    {
        // What would go on as a number stays with it, to be refused whole.
        next =
            std::find_if(next, end, [](char c) { return !IsGoalDigit(c) && c != '.' && c != ','; });
    }
    m_word = m_rest.substr(0, next - begin);
    m_rest.remove_prefix(m_word.size());
    m_word = m_word == "\r" ? "\n" : m_word;
    return taken;
}

bool
GoalWords::Is(std::string_view word, std::string_view keyword)
{
    return word.size() == keyword.size() &&
           strncasecmp(word.data(), keyword.data(), word.size()) == 0;
}

bool
GoalWords::Accept(std::string_view keyword)
{
    return Is(m_word, keyword) && !Take().empty();
}

void
GoalWords::Expect(std::string_view keyword)
{
    if (!Accept(keyword))
    {
        Refuse(Quote(std::string(keyword)));
    }
}

void
GoalWords::SkipLineEnds()
{
    while (m_word == "\n")
    {
        Take();
    }
}

std::string_view
GoalWords::TakeName(const char* what)
{
    if (m_word.empty() || !IsGoalLetter(m_word[0]))
    {
        Refuse(what);
    }
    return Take();
}

uint64_t
GoalWords::TakeNumber(const char* what, uint64_t most)
{
    uint64_t number = 0;
    const char* const end = m_word.data() + m_word.size();
    const auto [stop, error] = std::from_chars(m_word.data(), end, number);
    if (error != std::errc() || stop != end || number > most)
    {
        Refuse(Concat(what, " (a whole number from 0 to ", most, ")"));
    }
    Take();
    return number;
}

void
GoalWords::Refuse(const std::string& expected) const
{
    if (m_word == "/" && m_rest.substr(0, 1) == "*")
    {
        throw InputError("this comment never ends");
    }
    if (m_word.empty() || m_word == "\n")
    {
        throw InputError(
            Concat("the ", m_word.empty() ? "file" : "line", " ends before ", expected));
    }
    if (static_cast<unsigned char>(m_word[0]) > 127)
    {
        throw InputError("expected " + expected +
                         ", not a character outside ASCII, such as an accent or a no-break space");
    }
    const std::string rest(m_word.data(), m_word.size() + std::min<size_t>(m_rest.size(), 40));
    throw InputError(Concat("expected ",
                            expected,
                            ", not ",
                            Quote(rest.substr(0, rest.find_first_of(" \t\r\n")))));
}

} // namespace ns3::themis
