// SPDX-License-Identifier: GPL-2.0-only

#include "xml-tags.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include "ns3/themis-error.h"

#include <filesystem>
#include <fstream>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <memory>

namespace ns3::themis
{

namespace
{

constexpr uint64_t MAX_XML_BYTES = 1 << 30;
/// The library takes time by the square of a tag's attributes.
constexpr uint64_t MAX_TAG_BYTES = 256 << 10;
constexpr uint32_t MAX_XML_DEPTH = 32;
constexpr size_t XML_BUFFER_BYTES = 16 << 10;

/// No exception may pass through the library, so its callbacks leave the first fault here.
struct XmlReading
{
    const std::function<void(const XmlTag&)>& take;
    xmlParserCtxt* parser = nullptr;
    XmlTag tag{};
    uint32_t depth = 0;
    uint64_t idleBytes = 0; ///< read since the last callback
    std::string fault{};

    static XmlReading& Of(void* context)
    {
        auto& reading = *static_cast<XmlReading*>(context);
        reading.idleBytes = 0;
        return reading;
    }

    void Fail(const std::string& cause)
    {
        if (fault.empty())
        {
            fault = Concat(std::max(xmlSAX2GetLineNumber(parser), 1), ": ", cause);
        }
    }
};

const char*
AsText(const xmlChar* text)
{
    return reinterpret_cast<const char*>(text);
}

void
OpenElement(void* context,
            const xmlChar* name,
            const xmlChar* /* prefix */,
            const xmlChar* /* uri */,
            int /* nNamespaces */,
            const xmlChar** /* namespaces */,
            int nAttributes,
            int /* nDefaulted */,
            const xmlChar** attributes)
{
    XmlReading& reading = XmlReading::Of(context);
    XmlTag& tag = reading.tag;
    tag.name = AsText(name);
    tag.depth = reading.depth++;
    tag.line = xmlSAX2GetLineNumber(reading.parser);
    tag.attributes.clear();
    // Each has a name, a prefix, a URI, and the two ends of its value.
    for (int i = 0; i < nAttributes; ++i, attributes += 5)
    {
        tag.attributes.emplace_back(
            AsText(attributes[0]),
            std::string_view(AsText(attributes[3]), attributes[4] - attributes[3]));
    }
    try
    {
        if (tag.depth >= MAX_XML_DEPTH)
        {
            throw InputError(Concat("elements are nested beyond the limit of ", MAX_XML_DEPTH));
        }
        if (reading.fault.empty())
        {
            reading.take(tag);
        }
    }
    catch (const std::exception& error)
    {
        reading.Fail(error.what());
    }
}

xmlSAXHandler
MakeXmlHandler()
{
    xmlSAXHandler handler{};
    handler.initialized = XML_SAX2_MAGIC;
    handler.startElementNs = OpenElement;
    handler.endElementNs = [](void* context, auto...) { --XmlReading::Of(context).depth; };
    handler.characters = [](void* context, auto...) { XmlReading::Of(context); };
    handler.comment = [](void* context, auto...) { XmlReading::Of(context); };
    handler.internalSubset = [](void* context, auto...) {
        XmlReading& reading = XmlReading::Of(context);
        reading.Fail("a DOCTYPE is not allowed, since no entities are expanded; remove it");
        xmlStopParser(reading.parser);
    };
    handler.serror = [](void* context, auto* error) {
        if (error->level < XML_ERR_FATAL)
        {
            return;
        }
        XmlReading& reading = XmlReading::Of(context);
        std::string cause = error->message ? error->message : "";
        cause = cause.substr(0, std::min(cause.find('\n'), FindBadUtf8(cause)));
        // For this code the library always speaks of extra content.
        if (error->code == XML_ERR_DOCUMENT_END && (reading.depth > 0 || reading.tag.line == 0))
        {
            cause = reading.depth > 0 ? "it ends before its elements do" : "it has no element";
        }
        reading.Fail("this is not well-formed XML: " + cause);
    };
    return handler;
}

} // namespace

std::optional<std::string_view>
XmlTag::Find(std::string_view attribute) const
{
    for (const auto& [key, value] : attributes)
    {
        if (key == attribute)
        {
            return value;
        }
    }
    return std::nullopt;
}

void
ReadXmlTags(const std::string& path, const std::function<void(const XmlTag&)>& take)
{
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    std::ifstream stream(error ? "" : path, std::ios::binary);
    if (!stream || size > MAX_XML_BYTES)
    {
        throw InputError(Concat("cannot read ",
                                Quote(path),
                                ": ",
                                error    ? error.message()
                                : stream ? "it is beyond the limit of " + FormatBytes(MAX_XML_BYTES)
                                         : "it cannot be opened"));
    }
    XmlReading reading{take};
    xmlSAXHandler handler = MakeXmlHandler();
    const std::unique_ptr<xmlParserCtxt, void (*)(xmlParserCtxt*)> parser(
        xmlCreatePushParserCtxt(&handler, &reading, nullptr, 0, nullptr),
        xmlFreeParserCtxt);
    reading.parser = parser.get();
    xmlCtxtUseOptions(parser.get(), XML_PARSE_NONET);
    std::vector<char> buffer(XML_BUFFER_BYTES);
    while (stream && reading.fault.empty())
    {
        stream.read(buffer.data(), XML_BUFFER_BYTES);
        reading.idleBytes += stream.gcount();
        if (xmlParseChunk(parser.get(),
                          buffer.data(),
                          static_cast<int>(stream.gcount()),
                          !stream) != 0 &&
            !parser->wellFormed)
        {
            reading.Fail("this is not well-formed XML");
        }
        if (reading.idleBytes > MAX_TAG_BYTES)
        {
            reading.Fail("a tag or a comment is beyond the limit of " + FormatBytes(MAX_TAG_BYTES));
        }
    }
    if (reading.depth > 0 || reading.tag.line == 0)
    {
        reading.Fail("this is not well-formed XML: it cannot be read to its end");
    }
    if (!reading.fault.empty())
    {
        throw InputError(path + ":" + reading.fault);
    }
}

} // namespace ns3::themis
