// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_XML_TAGS_H
#define THEMIS_XML_TAGS_H

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::themis
{

/// The start of an element. Its text lasts only for the call that it is given to.
struct XmlTag
{
    std::string_view name;
    uint32_t depth = 0; ///< 0 for the root
    uint32_t line = 0;
    std::vector<std::pair<std::string_view, std::string_view>> attributes;

    std::optional<std::string_view> Find(std::string_view attribute) const;
};

/**
 * Goes through the elements of an XML file, in constant memory. A document type is refused, so
 * there are no entities to expand, and nothing but the file itself is ever opened.
 * \throws InputError with the file and the line, which it also puts before those of `take`
 */
void ReadXmlTags(const std::string& path, const std::function<void(const XmlTag&)>& take);

} // namespace ns3::themis

#endif // THEMIS_XML_TAGS_H
