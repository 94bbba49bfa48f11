// SPDX-License-Identifier: GPL-2.0-only

#include "tally.h"

namespace ns3::themis
{

void
Tally::Add(const Charge& charge)
{
    const bool plain = charge.blame.trouble == Blame::Trouble::NONE;
    if (plain && (charge.dimension == dimension || sending + travelling == 0))
    {
        dimension = charge.dimension;
        (charge.part == TimePart::SERIALIZATION ? sending : travelling) += charge.ticks;
        return;
    }
    for (Charge& other : others)
    {
        if (other.part == charge.part && other.dimension == charge.dimension &&
            other.blame.trouble == charge.blame.trouble &&
            (plain || other.blame.port == charge.blame.port))
        {
            other.ticks += charge.ticks;
            return;
        }
    }
    others.push_back(charge);
}

void
Tally::Add(const Tally& other)
{
    Add({other.sending, {}, TimePart::SERIALIZATION, other.dimension});
    Add({other.travelling, {}, TimePart::PROPAGATION, other.dimension});
    for (const Charge& charge : other.others)
    {
        Add(charge);
    }
}

std::vector<Charge>
Tally::List() const
{
    std::vector<Charge> all = others;
    all.push_back({sending, {}, TimePart::SERIALIZATION, dimension});
    all.push_back({travelling, {}, TimePart::PROPAGATION, dimension});
    return all;
}

} // namespace ns3::themis
