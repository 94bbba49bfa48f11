// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_QUANTITY_H
#define THEMIS_QUANTITY_H

#include <optional>
#include <string>
#include <vector>

namespace ns3::themis
{

/// A value whose spelling shows what it is.
struct Measure
{
    enum Kind
    {
        NUMBER,
        BYTES,
        RATE,
        TIME,
    };

    Kind kind;
    long double value; ///< in bytes, bits a second or picoseconds; exact if it is whole
};

/// \return nothing unless the text is a number, a size, a rate or a time
std::optional<Measure> ReadMeasure(const std::string& text);

/**
 * Lists a range such as 1..5, 1MiB..1GiB, 0us..9us:3us or 1..64:x4.
 * \param ofBytes whether a bare number is a size
 * \return nothing if the text is no range, as a path is not \throws InputError for a bad one
 */
std::optional<std::vector<std::string>> ListRange(const std::string& text, bool ofBytes);

} // namespace ns3::themis

#endif // THEMIS_QUANTITY_H
