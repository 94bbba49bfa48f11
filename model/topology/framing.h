// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FRAMING_H
#define THEMIS_FRAMING_H

#include <array>
#include <cstdint>

namespace ns3::themis
{

// What RoCEv2 adds to a packet's payload on the wire.

/// Preamble and gap 20, Ethernet header 14, frame check sequence 4.
constexpr uint32_t ETHERNET_OVERHEAD = 38;
/// IPv4 20, UDP 8, base transport header 12, invariant CRC 4.
constexpr uint32_t ROCE_OVERHEAD = 44;
/// An ACK's payload is its extended transport header.
constexpr uint32_t ACK_PAYLOAD = 4;
/// The shortest Ethernet frame, with its preamble and gap.
constexpr uint32_t PAUSE_WIRE_BYTES = 84;

constexpr uint32_t MIN_PAYLOAD = 64;
constexpr uint32_t DEFAULT_PAYLOAD = 4096;
/// The most that an IPv4 packet can hold after padding.
constexpr uint32_t MAX_PAYLOAD = 65488;

/// \return the wire bytes of one packet, whose payload is padded to a multiple of 4
constexpr uint32_t
GetWireBytes(uint32_t payload)
{
    return ((payload + 3) & ~3U) + ROCE_OVERHEAD + ETHERNET_OVERHEAD;
}

/// \return the wire bytes of a message that is cut into packets of `payload` bytes
constexpr uint64_t
GetWireBytes(uint64_t bytes, uint32_t payload)
{
    const auto rest = static_cast<uint32_t>(bytes % payload);
    return bytes / payload * GetWireBytes(payload) + (rest > 0 ? GetWireBytes(rest) : 0);
}

/// Which headers a packet has. All but the first are Ultra Ethernet's.
enum class Framing : uint8_t
{
    ROCE,
    UET,
    UET_CREDIT, ///< data also asks for credit
    HTSIM,      ///< the sizes of the consortium's simulator, which stand for no real headers
};

/// Bytes on the wire.
struct FrameSizes
{
    uint16_t overhead; ///< of a data packet
    uint16_t ack;
    uint16_t control; ///< a NACK, a probe or a grant
    uint16_t trimmed;
};

/// UET's data has IPv4 20, UDP 8, a reliable request of 12 or 16, and a semantic header of 44. Its
/// ACK has 32 after UDP, and a switch trims to a frame of 128.
constexpr std::array<FrameSizes, 4> FRAME_SIZES = {
    {{82, 86, 86, 0}, {122, 98, 84, 148}, {126, 98, 84, 148}, {64, 64, 64, 64}}};

constexpr const FrameSizes&
GetSizes(Framing framing)
{
    return FRAME_SIZES[static_cast<uint8_t>(framing)];
}

/// UET's semantic header has 14 bits for a packet's payload.
constexpr uint32_t MAX_UET_PAYLOAD = 16383;

} // namespace ns3::themis

#endif // THEMIS_FRAMING_H
