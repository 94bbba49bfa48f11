// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CHAKRA_FILE_H
#define THEMIS_CHAKRA_FILE_H

#include "ns3/themis-collective-kind.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

struct gzFile_s;

namespace ns3::themis
{

/// By comm_type.
constexpr std::array CHAKRA_COLLECTIVES = {CollectiveKind::ALL_REDUCE,
                                           CollectiveKind::REDUCE,
                                           CollectiveKind::ALL_GATHER,
                                           CollectiveKind::GATHER,
                                           CollectiveKind::SCATTER,
                                           CollectiveKind::BROADCAST,
                                           CollectiveKind::ALL_TO_ALL,
                                           CollectiveKind::REDUCE_SCATTER,
                                           CollectiveKind::REDUCE_SCATTER,
                                           CollectiveKind::BARRIER};

/// \return whether comm_size is one member's part of the buffer
inline bool
HasPartAsInput(CollectiveKind kind)
{
    return kind == CollectiveKind::ALL_GATHER || kind == CollectiveKind::GATHER;
}

/// \return the attribute that names a collective's root
inline const char*
GetRootAttribute(CollectiveKind kind)
{
    return kind == CollectiveKind::BROADCAST || kind == CollectiveKind::SCATTER ? "comm_src"
                                                                                : "comm_dst";
}

/// What the module uses of a node of a Chakra execution trace.
struct ChakraNode
{
    enum Type
    {
        INVALID,
        METADATA,
        LOAD,
        STORE,
        COMPUTE,
        SEND,
        RECEIVE,
        COLLECTIVE
    };

    uint64_t id = 0;
    uint64_t type = INVALID;
    std::string name;
    std::vector<uint64_t> controlNeeds;
    std::vector<uint64_t> dataNeeds;
    uint64_t startMicros = 0;
    uint64_t micros = 0;
    std::string inputs;                       ///< their values, as text
    std::map<std::string, double> numbers;    ///< attributes, of any numeric type
    std::map<std::string, std::string> texts; ///< attributes that are strings
    std::string group;                        ///< pg_name, or the older comm_group
    std::vector<bool> dimensions;             ///< involved_dim
    std::vector<uint64_t> sizes;              ///< themis_sizes

    /// \return a numeric attribute, even if it is stored as a string
    /// \throws InputError if that string is no number
    std::optional<double> Find(const std::string& attribute) const;

    /// \return a whole attribute from 0 to `most` \throws InputError
    uint64_t GetCount(const char* attribute,
                      uint64_t most,
                      std::optional<double> fallback = {}) const;

    bool IsOnCpu() const
    {
        return Find("is_cpu_op").value_or(0) != 0;
    }
};

/// Reads one rank's trace, plain or gzipped, a node at a time. Every member may throw InputError.
class ChakraFile
{
  public:
    explicit ChakraFile(const std::string& path);
    ~ChakraFile();
    ChakraFile(const ChakraFile&) = delete;
    ChakraFile& operator=(const ChakraFile&) = delete;

    enum class Writer
    {
        OTHER,
        PYTORCH,
        STAGE,
        THEMIS
    };

    /// \return what wrote the file, by its metadata. Call it first.
    Writer ReadWriter();

    /// \return false at the end
    bool Read(ChakraNode& node);

    /// \return the file, and the record that was read last
    std::string Locate() const;

  private:
    bool ReadRecord();

    std::string m_path;
    gzFile_s* m_file;
    std::string m_record;
    uint64_t m_records = 0;
    uint64_t m_bytes = 0;       ///< read so far, once unpacked
    uint64_t m_packedBytes = 0; ///< of the whole file
};

} // namespace ns3::themis

#endif // THEMIS_CHAKRA_FILE_H
