// SPDX-License-Identifier: GPL-2.0-only

#include "quantity.h"

#include "model/core/path-list.h"
#include "model/core/text.h"
#include "model/core/units.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <iomanip>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_RANGE_VALUES = 10'000;
/// Whole numbers are exact up to here.
constexpr long double LARGEST_MEASURE = 9e18L;
/// Of fractions, since 0.1 and its like have no exact binary form.
constexpr int RANGE_DIGITS = 12;

bool
IsWholeNumber(long double value)
{
    return value == std::floor(value) && value <= LARGEST_MEASURE;
}

std::string
SpellMeasure(Measure::Kind kind, long double value, bool whole)
{
    if (!whole)
    {
        return Concat(std::setprecision(RANGE_DIGITS), value);
    }
    const auto count = static_cast<uint64_t>(std::round(value));
    return kind == Measure::BYTES  ? FormatBytes(count)
           : kind == Measure::RATE ? FormatRate(count)
           : kind == Measure::TIME ? FormatPicoseconds(count)
                                   : std::to_string(count);
}

/// From `first` on, each value is the last one times `factor`, plus `step`.
struct Progression
{
    Measure::Kind kind = Measure::NUMBER;
    long double first = 0;
    long double last = 0;
    long double step = 0;
    long double factor = 1;
    bool whole = false; ///< its values are rounded to the base unit
};

/// \throws InputError with a cause that follows the range's text
Progression
ReadProgression(const Measure& first, const std::string& rest, bool ofBytes)
{
    Progression range{first.kind, first.value};
    const auto read = [&](const std::string& text) {
        const std::optional<Measure> measure = ReadMeasure(boost::trim_copy(text));
        if (!measure)
        {
            throw InputError("is not of the form FIRST..LAST, FIRST..LAST:STEP or "
                             "FIRST..LAST:xFACTOR");
        }
        range.kind = range.kind == Measure::NUMBER ? measure->kind : range.kind;
        return *measure;
    };
    const size_t colon = rest.find(':');
    std::vector<Measure> parts = {first, read(rest.substr(0, colon))};
    range.last = parts[1].value;
    const std::string stride =
        colon == std::string::npos ? "" : boost::trim_copy(rest.substr(colon + 1));
    if (!stride.empty() && (stride[0] == 'x' || stride[0] == 'X'))
    {
        const std::optional<Measure> factor = ReadMeasure(stride.substr(1));
        if (!factor || factor->kind != Measure::NUMBER || factor->value <= 1)
        {
            throw InputError("needs a factor above 1");
        }
        range.factor = factor->value;
    }
    else if (colon != std::string::npos)
    {
        if (range.step = parts.emplace_back(read(stride)).value; range.step == 0)
        {
            throw InputError("needs a step above 0");
        }
    }
    else if (range.kind != Measure::NUMBER || ofBytes)
    {
        range.factor = 2;
    }
    else if (IsWholeNumber(range.first) && IsWholeNumber(range.last))
    {
        range.step = 1;
    }
    else
    {
        throw InputError("needs a step or a factor, as in 0.1..0.5:0.1 or 1e-6..1e-3:x10");
    }
    for (const Measure& part : parts)
    {
        // 1..64MiB would start at one byte, and nobody means that.
        if (part.kind != range.kind && (part.value > 0 || part.kind != Measure::NUMBER) &&
            !(range.kind == Measure::BYTES && part.kind == Measure::NUMBER && part.value >= 1024))
        {
            throw InputError("needs the same kind of unit on each of its numbers");
        }
    }
    if (range.last < range.first)
    {
        throw InputError("must rise");
    }
    if (range.factor > 1 && range.first == 0)
    {
        throw InputError("cannot grow from 0 by a factor; give it a step, as in 0us..9us:3us");
    }
    range.whole = range.kind != Measure::NUMBER ||
                  (range.last <= LARGEST_MEASURE &&
                   (ofBytes || (IsWholeNumber(range.first) && IsWholeNumber(range.step) &&
                                IsWholeNumber(range.factor))));
    return range;
}

std::vector<std::string>
ListProgression(const Progression& range)
{
    const long double limit = range.whole ? range.last + 0.25L : range.last * (1 + 1e-13L);
    std::vector<std::string> values;
    for (size_t i = 0;; ++i)
    {
        const auto count = static_cast<long double>(i);
        const long double value = range.first * std::pow(range.factor, count) + range.step * count;
        if (value > limit)
        {
            return values;
        }
        if (i == MAX_RANGE_VALUES)
        {
            throw InputError(Concat("has more than ",
                                    MAX_RANGE_VALUES,
                                    " values, which is the limit; give it a longer :STEP or an "
                                    ":xFACTOR"));
        }
        if (std::string text = SpellMeasure(range.kind, value, range.whole);
            values.empty() || text != values.back())
        {
            values.push_back(std::move(text));
        }
    }
}

} // namespace

std::optional<Measure>
ReadMeasure(const std::string& text)
{
    if (text.find_first_of("0123456789.") != 0)
    {
        return std::nullopt;
    }
    const bool digits = text.find_first_not_of("0123456789") == std::string::npos;
    const bool bare = text.find_first_not_of("0123456789.eE+-") == std::string::npos;
    for (const auto kind : {Measure::BYTES, Measure::RATE, Measure::TIME})
    {
        try
        {
            if (bare && !digits)
            {
                return {
                    {Measure::NUMBER, ParseFraction(text, 0, std::numeric_limits<double>::max())}};
            }
            const uint64_t value = kind == Measure::BYTES  ? ParseBytes(text)
                                   : kind == Measure::RATE ? ParseRate(text)
                                                           : ParsePicoseconds(text);
            return {{bare ? Measure::NUMBER : kind, static_cast<long double>(value)}};
        }
        catch (const InputError&)
        {
            continue;
        }
    }
    return std::nullopt;
}

std::optional<std::vector<std::string>>
ListRange(const std::string& text, bool ofBytes)
{
    const size_t dots = text.find("..");
    if (dots == std::string::npos || text[dots + 2] == '/')
    {
        return std::nullopt;
    }
    const std::optional<Measure> first = ReadMeasure(boost::trim_copy(text.substr(0, dots)));
    if (!first || NamesFile(text))
    {
        return std::nullopt;
    }
    try
    {
        // 1...5 could end at 5 or at 0.5.
        const std::string rest = text[dots + 2] == '.' ? "" : text.substr(dots + 2);
        return ListProgression(ReadProgression(*first, rest, ofBytes));
    }
    catch (const InputError& error)
    {
        throw InputError(Concat("the range ", Quote(text), " ", error.what()));
    }
}

} // namespace ns3::themis
