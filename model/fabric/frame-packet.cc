// SPDX-License-Identifier: GPL-2.0-only

#include "frame-packet.h"

#include "roce-headers.h"
#include "uet-header.h"

#include "ns3/ethernet-header.h"
#include "ns3/ipv4-header.h"
#include "ns3/udp-header.h"

#include <zlib.h>

namespace ns3::themis
{

namespace
{

/// The IEEE 802.1p priority of each traffic class. A packet's DSCP is 8 times it.
constexpr std::array<uint8_t, TRAFFIC_CLASSES> PRIORITIES = {6, 7, 3, 4, 1, 2, 5, 0};

constexpr uint16_t ROCE_PORT = 4791;
constexpr uint8_t UDP_PROTOCOL = 17;
constexpr uint16_t IPV4_TYPE = 0x0800;
constexpr uint16_t MAC_CONTROL_TYPE = 0x8808;

/// The lowest numbers are for management.
constexpr uint32_t FIRST_QUEUE_PAIR = 256;
constexpr uint32_t SHORTEST_ETHERNET_PAYLOAD = 46;

BaseTransportHeader
MakeTransportHeader(const Frame& frame)
{
    using Opcode = BaseTransportHeader::Opcode;
    const bool starts = frame.flags & Frame::STARTS_QUANTUM;
    BaseTransportHeader header;
    if (frame.type == FrameType::PROBE)
    {
        header.opcode = Opcode::SEND_ONLY; // Under a number that is used, so it delivers nothing.
    }
    else if (frame.type != FrameType::DATA)
    {
        header.opcode = Opcode::ACKNOWLEDGE;
        header.nak = frame.type == FrameType::NAK;
        header.notification = frame.flags & Frame::CONGESTION;
    }
    else if (frame.flags & Frame::ENDS_QUANTUM)
    {
        header.opcode = starts ? Opcode::SEND_ONLY : Opcode::SEND_LAST;
    }
    else
    {
        header.opcode = starts ? Opcode::SEND_FIRST : Opcode::SEND_MIDDLE;
    }
    header.padding = -frame.payload & 3;
    header.ackRequest = (frame.flags & Frame::WANTS_ACK) || frame.type == FrameType::PROBE;
    header.queuePair = (FIRST_QUEUE_PAIR + frame.source) |
                       (frame.dataClass + DATA_CLASSES * frame.queuePair) % 64 << 18;
    // A NAK names the first packet that is missing.
    header.sequence = (!header.nak       ? frame.sequence
                       : frame.note != 0 ? frame.note >> 32
                                         : frame.sequence + 1) &
                      0xffffff;
    return header;
}

/// \return the CRC of an IP packet after 8 bytes of ones, with ones for all that may change en
/// route
uint32_t
GetInvariantCrc(const Packet& packet)
{
    constexpr size_t START = 8;
    std::vector<uint8_t> bytes(START + packet.GetSize(), 0xff);
    packet.CopyData(&bytes[START], packet.GetSize());
    // Type of service, time to live, both checksums, and the transport header's reserved byte.
    for (size_t offset : {1, 8, 10, 11, 26, 27, 32})
    {
        bytes[START + offset] = 0xff;
    }
    return crc32(0, bytes.data(), bytes.size());
}

/// Puts UDP and IPv4 before a packet.
void
Encapsulate(Packet& packet, const Frame& frame, uint16_t sourcePort, uint16_t port, uint8_t dscp)
{
    UdpHeader udp;
    udp.SetSourcePort(sourcePort);
    udp.SetDestinationPort(port);
    packet.AddHeader(udp);

    Ipv4Header ip;
    ip.SetSource(Ipv4Address(FIRST_NPU_ADDRESS + frame.source));
    ip.SetDestination(Ipv4Address(FIRST_NPU_ADDRESS + frame.destination));
    ip.SetProtocol(UDP_PROTOCOL);
    ip.SetTos(dscp << 2);
    ip.SetTtl(64);
    if (frame.ecn != 0)
    {
        ip.SetEcn(frame.flags & Frame::CONGESTION ? Ipv4Header::ECN_CE
                  : frame.ecn == 1                ? Ipv4Header::ECN_ECT0
                                                  : Ipv4Header::ECN_ECT1);
    }
    ip.SetDontFragment();
    ip.SetPayloadSize(packet.GetSize());
    ip.EnableChecksum();
    packet.AddHeader(ip);
}

Ptr<Packet>
MakeUetPacket(const Frame& frame, const UetFields& fields)
{
    const bool trimmed = frame.type == FrameType::TRIMMED;
    const auto packet =
        Create<Packet>(frame.type == FrameType::DATA || trimmed ? fields.payload : 0);
    packet->AddHeader(UetHeader(frame, fields));
    constexpr uint32_t IP_AND_UDP = 28;
    constexpr uint32_t KEPT = GetSizes(Framing::UET).trimmed - ETHERNET_OVERHEAD - IP_AND_UDP;
    packet->RemoveAtEnd(trimmed ? std::max(packet->GetSize(), KEPT) - KEPT : 0);
    // Trimmed packets have code points of their own, within their priority.
    const uint8_t dscp = 8 * PRIORITIES[frame.trafficClass] + (!trimmed                        ? 0
                                                               : frame.flags & Frame::LAST_HOP ? 2
                                                                                               : 1);
    Encapsulate(*packet, frame, frame.entropy, UetHeader::UDP_PORT, dscp);
    packet->AddAtEnd(
        Create<Packet>(std::max(packet->GetSize(), SHORTEST_ETHERNET_PAYLOAD) - packet->GetSize()));
    return packet;
}

Ptr<Packet>
MakeRocePacket(const Frame& frame)
{
    const BaseTransportHeader transport = MakeTransportHeader(frame);
    InvariantCrcTrailer trailer;
    const auto packet = Create<Packet>(transport.opcode == BaseTransportHeader::ACKNOWLEDGE
                                           ? 0
                                           : frame.payload + transport.padding);
    packet->AddHeader(transport);
    packet->AddTrailer(trailer); // The lengths in the outer headers count it.

    Encapsulate(*packet,
                frame,
                0xc000 | ((frame.source * 127 + frame.destination + frame.entropy) & 0x3fff),
                ROCE_PORT,
                8 * PRIORITIES[frame.trafficClass]);

    packet->RemoveTrailer(trailer);
    trailer.crc = GetInvariantCrc(*packet);
    packet->AddTrailer(trailer);
    return packet;
}

Ptr<Packet>
MakePausePacket(const Frame& frame)
{
    PfcHeader header;
    for (uint8_t trafficClass = 0; trafficClass < TRAFFIC_CLASSES; ++trafficClass)
    {
        header.enabled |= 1U << PRIORITIES[trafficClass];
        header.quanta[PRIORITIES[trafficClass]] = !((frame.sequence >> trafficClass) & 1) ? 0
                                                  : frame.note != 0 ? frame.note
                                                                    : 0xffff;
    }
    const auto packet = Create<Packet>(SHORTEST_ETHERNET_PAYLOAD - header.GetSerializedSize());
    packet->AddHeader(header);
    return packet;
}

} // namespace

Ptr<Packet>
MakePacket(const Frame& frame, Mac48Address from, Mac48Address to, Fabric& fabric)
{
    const bool pause = frame.type == FrameType::PAUSE;
    const Ptr<Packet> packet =
        pause                         ? MakePausePacket(frame)
        : frame.type == FrameType::IP ? fabric.Get(frame.attachment).packet->Copy()
        : frame.IsUet()               ? MakeUetPacket(frame, fabric.uetFields[frame.attachment])
                                      : MakeRocePacket(frame);
    EthernetHeader ethernet;
    ethernet.SetSource(from);
    ethernet.SetDestination(pause ? Mac48Address("01:80:c2:00:00:01") : to);
    ethernet.SetLengthType(pause ? MAC_CONTROL_TYPE : IPV4_TYPE);
    packet->AddHeader(ethernet);
    return packet;
}

uint8_t
GetIpPrecedence(uint8_t dataClass)
{
    return PRIORITIES[DATA_CLASS + 2 * dataClass];
}

uint8_t
FindDataClass(uint8_t priority)
{
    return priority == PRIORITIES[DATA_CLASS + 2]   ? 1
           : priority == PRIORITIES[DATA_CLASS + 4] ? 2
                                                    : 0;
}

} // namespace ns3::themis
