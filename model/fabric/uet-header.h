// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_HEADER_H
#define THEMIS_UET_HEADER_H

#include "frame.h"

#include "ns3/header.h"

namespace ns3::themis
{

/// What follows UDP in an Ultra Ethernet packet: the header of the packet delivery sublayer, and on
/// data the semantic sublayer's standard request.
class UetHeader : public Header
{
  public:
    static constexpr uint16_t UDP_PORT = 4793;

    static TypeId GetTypeId();

    UetHeader() = default;
    UetHeader(const Frame& frame, const UetFields& fields);

    TypeId GetInstanceTypeId() const override;
    uint32_t GetSerializedSize() const override;
    void Serialize(Buffer::Iterator at) const override;
    uint32_t Deserialize(Buffer::Iterator at) override;
    void Print(std::ostream& out) const override;

  private:
    /// Appends the low bytes of a value, the highest first.
    void Put(uint64_t value, unsigned bytes);
    void PutRequest(const Frame& frame, const UetFields& fields);
    void PutAck(const Frame& frame, const UetFields& fields);
    /// Appends the numbers that the connection has at its two ends.
    void PutContexts(const Frame& frame);

    std::vector<uint8_t> m_bytes;
};

} // namespace ns3::themis

#endif // THEMIS_UET_HEADER_H
