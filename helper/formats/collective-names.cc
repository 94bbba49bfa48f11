// SPDX-License-Identifier: GPL-2.0-only

#include "collective-names.h"

#include <boost/algorithm/string.hpp>

namespace ns3::themis
{

std::optional<CollectiveKind>
FindCollectiveIn(std::string text)
{
    using Kind = CollectiveKind;
    const auto squeeze = [](std::string& name) {
        boost::to_lower(name);
        boost::erase_all(name, "_");
        boost::erase_all(name, "-");
    };
    squeeze(text);
    for (Kind kind : {Kind::ALL_REDUCE,
                      Kind::REDUCE_SCATTER,
                      Kind::ALL_GATHER,
                      Kind::ALL_TO_ALL,
                      Kind::BROADCAST,
                      Kind::REDUCE,
                      Kind::GATHER,
                      Kind::SCATTER})
    {
        std::string name = ToString(kind);
        squeeze(name);
        if (boost::contains(text, name))
        {
            return kind;
        }
    }
    return std::nullopt;
}

} // namespace ns3::themis
