// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-file.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>
#include <filesystem>
#include <iomanip>
#include <protozero/pbf_reader.hpp>
#include <zlib.h>

namespace ns3::themis
{

namespace
{

using protozero::pbf_reader;
using WireType = protozero::pbf_wire_type;

constexpr uint64_t MAX_RECORD_BYTES = 64 << 20;
/// Once it is unpacked.
constexpr uint64_t MAX_FILE_BYTES = 4ULL << 30;
/// Beyond its first bytes, a file may unpack to so many times its size. Traces come to under 50.
constexpr uint64_t MAX_EXPANSION = 200;
constexpr uint64_t FIRST_BYTES = 16 << 20;

constexpr uint32_t
Field(uint32_t number, WireType wire = WireType::varint)
{
    return protozero::tag_and_type(number, wire);
}

constexpr uint32_t
Bytes(uint32_t number)
{
    return Field(number, WireType::length_delimited);
}

/// Takes a repeated field's next part, whether it is packed or not.
template <typename T>
void
Append(pbf_reader& message, std::vector<T>& values)
{
    if (message.wire_type() == WireType::varint)
    {
        values.push_back(message.get_uint64());
        return;
    }
    for (uint64_t value : message.get_packed_uint64())
    {
        values.push_back(value);
    }
}

struct NodeAttribute
{
    std::string name;
    std::optional<double> number;
    std::string text;
    std::vector<uint64_t> list;
};

NodeAttribute
ReadAttribute(pbf_reader message)
{
    NodeAttribute attribute;
    while (message.next())
    {
        switch (message.tag_and_type())
        {
        case Bytes(1):
            attribute.name = message.get_string();
            break;
        case Field(3, WireType::fixed64):
            attribute.number = message.get_double();
            break;
        case Field(5, WireType::fixed32):
            attribute.number = message.get_float();
            break;
        case Field(7):
        case Field(9):
        case Field(11):
        case Field(27):
            attribute.number = message.get_int64();
            break;
        case Field(13):
            attribute.number = message.get_uint64();
            break;
        case Field(15):
        case Field(17):
            attribute.number = message.get_sint64();
            break;
        case Field(19, WireType::fixed32):
            attribute.number = message.get_fixed32();
            break;
        case Field(23, WireType::fixed32):
            attribute.number = message.get_sfixed32();
            break;
        case Field(21, WireType::fixed64):
        case Field(25, WireType::fixed64):
            attribute.number = message.get_sfixed64();
            break;
        case Bytes(29):
            attribute.text = message.get_string();
            break;
        case Bytes(14):
        case Bytes(28):
            for (pbf_reader list = message.get_message(); list.next();)
            {
                list.tag_and_type() == Field(1) || list.tag_and_type() == Bytes(1)
                    ? Append(list, attribute.list)
                    : list.skip();
            }
            break;
        default:
            message.skip();
        }
    }
    return attribute;
}

void
ReadNode(pbf_reader message, ChakraNode& node)
{
    while (message.next())
    {
        switch (message.tag_and_type())
        {
        case Field(1):
            node.id = message.get_uint64();
            break;
        case Bytes(2):
            node.name = message.get_string();
            break;
        case Field(3):
            node.type = message.get_uint64();
            break;
        case Field(4):
        case Bytes(4):
            Append(message, node.controlNeeds);
            break;
        case Field(5):
        case Bytes(5):
            Append(message, node.dataNeeds);
            break;
        case Field(6):
            node.startMicros = message.get_uint64();
            break;
        case Field(7):
            node.micros = message.get_uint64();
            break;
        case Bytes(8):
            for (pbf_reader inputs = message.get_message(); inputs.next();)
            {
                inputs.tag_and_type() == Bytes(1) ? void(node.inputs = inputs.get_string())
                                                  : inputs.skip();
            }
            break;
        case Bytes(10):
            if (NodeAttribute attribute = ReadAttribute(message.get_message());
                attribute.name == "pg_name" ||
                (attribute.name == "comm_group" && node.group.empty()))
            {
                node.group = attribute.number ? Concat(std::setprecision(17), *attribute.number)
                                              : attribute.text;
            }
            else if (attribute.name == "involved_dim")
            {
                node.dimensions.assign(attribute.list.begin(), attribute.list.end());
            }
            else if (attribute.name == "themis_sizes")
            {
                node.sizes = std::move(attribute.list);
            }
            else if (attribute.number)
            {
                node.numbers[attribute.name] = *attribute.number;
            }
            else if (!attribute.text.empty())
            {
                node.texts[attribute.name] = std::move(attribute.text);
            }
            break;
        default:
            message.skip();
        }
    }
}

template <typename Parse>
void
Decode(const ChakraFile& file, Parse parse)
{
    try
    {
        parse();
    }
    catch (const protozero::exception&)
    {
        throw InputError(file.Locate() + "it is damaged, or this is no Chakra trace");
    }
}

} // namespace

std::optional<double>
ChakraNode::Find(const std::string& attribute) const
{
    if (const auto text = texts.find(attribute); text != texts.end())
    {
        double value = 0;
        if (!boost::conversion::try_lexical_convert(text->second, value) || !std::isfinite(value))
        {
            throw InputError(Concat(attribute, " must be a number, not ", Quote(text->second)));
        }
        return value;
    }
    const auto found = numbers.find(attribute);
    return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

uint64_t
ChakraNode::GetCount(const char* attribute, uint64_t most, std::optional<double> fallback) const
{
    const std::optional<double> value = Find(attribute) ? Find(attribute) : fallback;
    if (!value || !(*value >= 0 && *value <= static_cast<double>(most)))
    {
        throw InputError(value ? Concat(attribute, " must be from 0 to ", most, ", not ", *value)
                               : Concat("it lacks ", attribute));
    }
    return static_cast<uint64_t>(*value);
}

ChakraFile::ChakraFile(const std::string& path)
    : m_path(path)
{
    std::error_code ignored;
    m_file = std::filesystem::is_regular_file(path, ignored) ? gzopen(path.c_str(), "rb") : nullptr;
    if (!m_file)
    {
        throw InputError("cannot read " + Quote(path));
    }
    m_packedBytes = std::filesystem::file_size(path, ignored);
}

ChakraFile::~ChakraFile()
{
    gzclose(m_file);
}

std::string
ChakraFile::Locate() const
{
    return Concat(m_path, ": record ", m_records, ": ");
}

bool
ChakraFile::ReadRecord()
{
    ++m_records;
    const auto cutOff = [this] {
        return InputError(Locate() + "the file is cut off here, or is no Chakra trace");
    };
    uint64_t length = 0;
    for (int shift = 0, byte = 0x80; byte & 0x80; shift += 7)
    {
        byte = gzgetc(m_file);
        if (int error = Z_OK; byte < 0)
        {
            gzerror(m_file, &error);
            return shift == 0 && error == Z_OK ? false : throw cutOff();
        }
        length |= shift < 56 ? uint64_t{byte & 0x7fU} << shift : ~uint64_t{0};
        if (length > MAX_RECORD_BYTES || m_bytes + length > MAX_FILE_BYTES)
        {
            throw InputError(
                Locate() +
                "it is beyond the limit of 64MiB for a record, or of 4GiB for an unpacked file");
        }
    }
    m_bytes += length + 1;
    if (m_bytes > FIRST_BYTES + MAX_EXPANSION * m_packedBytes)
    {
        throw InputError(
            Concat(Locate(),
                   "the file unpacks to more than ",
                   MAX_EXPANSION,
                   " times its size, which is the limit; if it is a real trace, unpack it first"));
    }
    m_record.resize(length);
    return gzread(m_file, m_record.data(), length) == static_cast<int>(length) ? true
                                                                               : throw cutOff();
}

ChakraFile::Writer
ChakraFile::ReadWriter()
{
    if (!ReadRecord())
    {
        throw InputError(m_path + ": the file is empty");
    }
    Writer writer = Writer::OTHER;
    Decode(*this, [&] {
        for (pbf_reader message(m_record); message.next();)
        {
            const NodeAttribute attribute = message.tag_and_type() == Bytes(2)
                                                ? ReadAttribute(message.get_message())
                                                : (message.skip(), NodeAttribute());
            writer = attribute.name == "pid"                       ? Writer::PYTORCH
                     : attribute.text == "symbolic_tensor_network" ? Writer::STAGE
                     : attribute.name == "themis_release"          ? Writer::THEMIS
                                                                   : writer;
        }
    });
    return writer;
}

bool
ChakraFile::Read(ChakraNode& node)
{
    if (!ReadRecord())
    {
        return false;
    }
    node = {};
    Decode(*this, [&] { ReadNode(pbf_reader(m_record), node); });
    return true;
}

} // namespace ns3::themis
