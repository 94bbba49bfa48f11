// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GOAL_WORDS_H
#define THEMIS_GOAL_WORDS_H

#include <cstdint>
#include <string>
#include <string_view>

namespace ns3::themis
{

/// Cuts GOAL text into names, numbers, signs and line ends. Every member may throw InputError.
class GoalWords
{
  public:
    /// \param text must outlive it
    explicit GoalWords(std::string_view text);

    /// \return the word in hand: "\n" for the end of a line, and nothing for that of the text
    std::string_view Peek() const
    {
        return m_word;
    }

    /// \return that of the word in hand
    uint32_t GetLine() const
    {
        return m_line;
    }

    std::string_view Take();
    /// Takes a keyword, in any letter case, if it is the word in hand.
    bool Accept(std::string_view keyword);
    void Expect(std::string_view keyword);
    void SkipLineEnds();

    /// \param what should come, for the message
    std::string_view TakeName(const char* what);
    uint64_t TakeNumber(const char* what, uint64_t most);

    /// Complains that the word in hand is not what should come.
    [[noreturn]] void Refuse(const std::string& expected) const;

    static bool Is(std::string_view word, std::string_view keyword);

  private:
    void SkipBlanks();

    std::string_view m_rest;
    std::string_view m_word;
    uint32_t m_line = 1;
};

} // namespace ns3::themis

#endif // THEMIS_GOAL_WORDS_H
