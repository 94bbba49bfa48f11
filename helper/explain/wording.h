// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORDING_H
#define THEMIS_WORDING_H

#include <array>
#include <string>
#include <vector>

namespace ns3::themis
{

/// A part of the time, as summary.json and as a sentence name it.
struct PartName
{
    const char* key;
    const char* words;
};

/// In the order of TimePart.
constexpr std::array<PartName, 8> PART_NAMES = {{{"compute", "compute"},
                                                 {"launch", "launch"},
                                                 {"serialization", "serialisation"},
                                                 {"propagation", "propagation"},
                                                 {"queueing", "queueing"},
                                                 {"pauses", "pauses"},
                                                 {"retransmission", "retransmission"},
                                                 {"waiting", "waiting"}}};

/// \return the words for a key of parts_ns
std::string NamePart(const std::string& key);

/// \return a time to three digits, such as "730 us"
std::string SpellTime(double nanoseconds);

/// \return such as "730 us (36 %)"
std::string SpellShare(double nanoseconds, double whole);

/// \return "a, b and c"
std::string SpellList(const std::vector<std::string>& items);

} // namespace ns3::themis

#endif // THEMIS_WORDING_H
