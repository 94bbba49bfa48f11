// SPDX-License-Identifier: GPL-2.0-only

#include "wording.h"

#include "helper/results/table.h"
#include "model/core/text.h"

namespace ns3::themis
{

std::string
NamePart(const std::string& key)
{
    for (const PartName& name : PART_NAMES)
    {
        if (key == name.key)
        {
            return name.words;
        }
    }
    return key;
}

std::string
SpellTime(double nanoseconds)
{
    constexpr std::array UNITS = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    double value = nanoseconds;
    for (; value >= 999.5 && unit + 1 < UNITS.size(); ++unit)
    {
        value /= 1000;
    }
    return Concat(FormatFixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0), " ", UNITS[unit]);
}

std::string
SpellShare(double nanoseconds, double whole)
{
    return Concat(SpellTime(nanoseconds), " (", FormatFixed(100 * nanoseconds / whole, 0), " %)");
}

std::string
SpellList(const std::vector<std::string>& items)
{
    std::string text;
    for (size_t i = 0; i < items.size(); ++i)
    {
        text += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
    }
    return text;
}

} // namespace ns3::themis
