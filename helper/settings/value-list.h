// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_VALUE_LIST_H
#define THEMIS_VALUE_LIST_H

#include <optional>
#include <string>
#include <vector>

namespace ns3::themis
{

constexpr size_t MAX_RUNS = 100'000;

/// A value, which the user may have written as NAME:=VALUE.
struct NamedValue
{
    std::string text;
    std::string name{};

    /// \throws InputError
    static NamedValue Parse(const std::string& written);
    std::string Spell() const;
};

/// What the text of a setting comes to, with its ranges and the lists within its calls written out.
struct ValueList
{
    struct Value : NamedValue
    {
        std::string pattern; ///< the text, with * for each argument that is swept
        std::vector<std::optional<NamedValue>> arguments; ///< for each of the keys
    };

    /// \param setting its name \throws InputError
    ValueList(const std::string& setting, const std::string& text);

    /// \return whether the values differ in more than their swept arguments
    bool Varies() const;

    std::vector<std::string> written; ///< the parts of the text between its outer commas
    std::vector<std::string> keys;    ///< of the arguments that are swept
    std::vector<Value> values;        ///< the last of those arguments varies fastest
    std::vector<std::string> warnings;
};

} // namespace ns3::themis

#endif // THEMIS_VALUE_LIST_H
