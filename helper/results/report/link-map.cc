// SPDX-License-Identifier: GPL-2.0-only

#include "link-map.h"

#include "helper/files/json.h"
#include "helper/files/output-file.h"

namespace ns3::themis
{

namespace
{

constexpr int LINK_MAP_FORMAT = 1;

} // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap::Way, from, to, dimension, load, bytes, queue)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap::Worst, way, others)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap::Node, kind, label, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap::Line, ends, bend, links, ways)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap::Picture, caption, nodes, lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap::Spread, dimension, ways, meanLoad, loads, queues)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap::Part, titles, copies, shownCopies, pictures, spreads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkMap, spanNs, parts, busiest, deepest)

std::string
SpellLinkMap(const LinkMap& map)
{
    nlohmann::json json = map;
    json["format"] = LINK_MAP_FORMAT;
    return json.dump() + "\n";
}

std::optional<LinkMap>
ReadLinkMap(const std::filesystem::path& folder)
{
    const std::string text = ReadFile(folder / LINK_MAP_FILE);
    try
    {
        const auto record = ParseJson<nlohmann::json>(ReadFile(folder / "run.json"));
        const auto json = ParseJson<nlohmann::json>(text);
        if (record.at("files").at(LINK_MAP_FILE) == Digest(text) &&
            json.at("format") == LINK_MAP_FORMAT)
        {
            return json.get<LinkMap>();
        }
        return std::nullopt;
    }
    catch (const nlohmann::json::exception&)
    {
        return std::nullopt;
    }
}

} // namespace ns3::themis
